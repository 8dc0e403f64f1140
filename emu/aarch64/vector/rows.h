/* The instructions of floating point and Advanced SIMD. The decoder, the disassembler, the rules of
 * what is reserved and the plain meaning all derive from these tables. After its group,
 * a row gives:
 *
 *  - The mnemonic, which gains a 2 where the instruction uses a register's upper half.
 *  - The encoding, from bit 31 down. Most end before Rn and Rd. The first row that fits is taken.
 *  - The sizes of element that it has: b, h, s and d for a vector, and B, H, S and D for a scalar,
 *    which bit 28 chooses. Each list says where the size is encoded. A row with one size has that.
 *  - The shape, which has a letter for each operand, in the order of the text.
 *  - The walk over the elements (decode.h), the operation (operations.h), and its A64vTraits.
 *
 * In a shape, the first three letters are for the destination and two sources.
 *
 *     v  a vector or a scalar of that size    w  of twice the size; beside it a v is half a
 * register s  a scalar, even in a vector's row     S  of twice the size W  half as many lanes,
 * twice the size   p  a pair of lanes q  a whole register                     T  a scalar of the
 * size in bits 16:15 b  a v that is written as bytes         E  an e that is written as bytes e the
 * lane in H, L and M               k  the lane in imm5       j  the lane in imm4 u  the upper
 * doubleword                 t  a table of registers   a  the addend, Ra x  a general register, as
 * wide as sf says        X  as Q says     g  as the size needs =  the destination, which is not
 * written again   -  nothing
 *
 *     r  a count of a right shift     l  of a left shift      B  the size in bits      0  zero
 *     m  a modified immediate         M  a float of 8 bits    f  a count of fraction bits
 *     i  the first byte to extract    n  the flags, if the condition fails      c  the condition
 *
 * A structure's shape starts with its number of registers. L is a lane, and [ the address. */
#ifndef EMU_AARCH64_VECTOR_ROWS_H
#define EMU_AARCH64_VECTOR_ROWS_H

#include "emu/aarch64/vector/rows_float.h"
#include "emu/aarch64/vector/rows_integer.h"
#include "emu/aarch64/vector/rows_memory.h"
#include "emu/aarch64/vector/rows_move.h"

/* G(NAME) stands for the list A64V_NAME_ROWS. */
/* clang-format off */
#define A64V_GROUPS(G) \
    G(SCALAR) G(IMMEDIATE) G(COPY) G(PERMUTE) G(CRYPTO) G(INTEGER) G(SHIFT) G(FLOAT) \
    G(FLOAT_ELEMENT) G(STRUCTURE) G(LANE)
/* clang-format on */

#endif
