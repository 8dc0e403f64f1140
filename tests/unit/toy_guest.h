/* A guest whose code is IR: its front end hands over the blocks of one IrFunc. It has the integer
 * globals r0 to r23, fuel, link and mem, the float globals f0 to f19, and the helper mix. */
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
    TOY_GLOBAL_COUNT,
};

/* Where programs expect their data. The page after it must fault. */
enum { TOY_MEMORY = 0x10000000, TOY_MEMORY_SIZE = 4096 };

extern const IrGuest toy_guest;

/* The program, which tests fill in. Only the addresses of its blocks can be fetched. */
extern IrFunc toy_program;

/* The length in bytes of the program's block at `pc`, or 0. */
size_t toy_block_size(uint64_t pc);

/* Makes toy_program a random graph of blocks with every kind of op, and gives it a random start. It
 * ends by itself: each way back burns fuel. Some programs trap or fault as the fuel runs out. */
void toy_randomise(GRand *rand, IrCpu *start);

#endif
