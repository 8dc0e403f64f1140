// flags: -O2 -g -static -nostdlib -mno-relax -fno-pie -no-pie
/* A little of everything that -model sees. No function saves a register, since -vartrace would
 * leave that out. */
#include "apart.h"

#include <stdint.h>

enum { WORDS = 1024 };

uint64_t words[WORDS];
static uint32_t shared;

#define LEAF(name, body)                                          \
    APART __attribute__((aligned(128))) uint64_t name(uint64_t x) \
    {                                                             \
        body;                                                     \
        return x;                                                 \
    }

/* An access of any size at any address, so that some lie in two lines. */
#define UNALIGNED(insn) \
    __asm__ volatile(insn " %0, 3(%1)" : "+r"(x) : "r"((char *)words + x % 8000) : "memory")

LEAF(load_doubleword, UNALIGNED("ld"))
LEAF(load_word, UNALIGNED("lw"))
LEAF(store_half, UNALIGNED("sh"))
LEAF(store_byte, UNALIGNED("sb"))
LEAF(add_atomically, x += __atomic_fetch_add(&shared, 1, __ATOMIC_RELAXED))
LEAF(stride, for (unsigned i = x % 7; i < WORDS; i += 97) words[i] += x)
LEAF(count_bits, for (uint64_t rest = x >> 54; rest; rest >>= 1) if (rest & 1) words[rest]++)
LEAF(
    choose, switch (x >> 40 & 7) {
case 0:
    words[1] += x;
    break;
case 1:
    words[200] ^= x;
    break;
case 2:
    words[300] -= 3;
    break;
case 3:
    words[400] |= x;
    break;
case 4:
    words[500] *= x;
    break;
case 5:
    words[600] >>= 1;
    break;
    })

uint64_t (*const leaves[])(uint64_t) = {load_doubleword, load_word, store_half, store_byte,
                                        add_atomically,  stride,    count_bits, choose};

LEAF(next, x = x * 6364136223846793005U + 1442695040888963407U)

__asm__(".globl _start; .type _start, @function\n"
        "_start: li s0, 1; li s1, 900; lla s2, leaves\n"
        "1: mv a0, s0; jal next; mv s0, a0\n"
        "srli a5, a0, 61; slli a5, a5, 3; add a5, a5, s2; ld a5, 0(a5); jalr a5\n"
        "srli a0, s0, 9; jal load_word\n"
        "addi s1, s1, -1; bnez s1, 1b\n"
        "li a0, 0; li a7, 93; ecall\n"
        ".size _start, . - _start");
