/* A guest whose code is IR: its front end hands over the blocks of one IrFunc. It has the integer
 * globals r0 to r23, fuel, link and mem, the float globals f0 to f19, vectors, and the helper mix.
 *
 * It is unlike RISC-V where it can be. It has condition flags, kept as the operands of the last
 * instruction that set them, in flags_left and flags_right, and that instruction's ToyFlagsKind, in
 * flags_kind. Its NaNs propagate, and its flags and rounding modes have numbers of their own. */
#ifndef TESTS_UNIT_TOY_GUEST_H
#define TESTS_UNIT_TOY_GUEST_H

#include "ir/ir.h"

#include <glib.h>

enum {
    TOY_R0 = 0,
    TOY_F0 = 24,
    TOY_FUEL = 44,
    TOY_LINK,
    TOY_MEM,
    TOY_FLAGS_LEFT,
    TOY_FLAGS_RIGHT,
    TOY_FLAGS_KIND,
    TOY_GLOBAL_COUNT,
};

typedef enum { TOY_FLAGS_OF_SUB, TOY_FLAGS_OF_AND } ToyFlagsKind;

/* Where programs expect their data. The page after it must fault. */
enum { TOY_MEMORY = 0x10000000, TOY_MEMORY_SIZE = 4096 };

extern IrGuest toy_guest;

/* toy_guest starts with the first. A test may give it the second, which is RISC-V's. */
extern const IrFloatPolicy toy_floats, toy_boxing_floats;

/* Of its vectors: 16 or 32; and whether random programs may have more than the basic ops. */
extern unsigned toy_vector_bytes;
extern bool toy_may_use_vectors;

/* The program, which tests fill in. Only the addresses of its blocks can be fetched. */
extern IrFunc toy_program;

/* The length in bytes of the program's block at `pc`, or 0. */
size_t toy_block_size(uint64_t pc);

/* Makes toy_program a random graph of blocks with every kind of op, and gives it a random start. It
 * ends by itself: each way back burns fuel. Some programs trap or fault as the fuel runs out. */
void toy_randomise(GRand *rand, IrCpu *start);

#endif
