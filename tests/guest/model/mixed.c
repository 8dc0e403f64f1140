// flags: -O2 -g -static -nostdlib -mno-relax -fno-pie -no-pie
// aarch64 flags: -O2 -g -static -nostdlib -fno-pie -no-pie -march=armv8.1-a
/* A little of everything that -model sees. No function saves a register, since -vartrace would
 * leave that out. */
#include "apart.h"
#include "pick.h"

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
#define UNALIGNED(riscv, aarch64)                                  \
    __asm__ volatile(PICK(riscv " %0, 3(%1)", aarch64 ", [%1, 3]") \
                     : "+r"(x)                                     \
                     : "r"((char *)words + x % 8000)               \
                     : "memory")

LEAF(load_doubleword, UNALIGNED("ld", "ldur %0"))
LEAF(load_word, UNALIGNED("lw", "ldursw %0"))
LEAF(store_half, UNALIGNED("sh", "sturh %w0"))
LEAF(store_byte, UNALIGNED("sb", "sturb %w0"))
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
#ifdef __aarch64__
        "_start: mov x19, 1; mov x20, 900; adrp x21, leaves; add x21, x21, :lo12:leaves\n"
        "1: mov x0, x19; bl next; mov x19, x0\n"
        "lsr x5, x0, 61; ldr x5, [x21, x5, lsl 3]; blr x5\n"
        "lsr x0, x19, 9; bl load_word\n"
        "subs x20, x20, 1; b.ne 1b\n"
        "mov x0, 0; mov x8, 93; svc 0\n"
#else
        "_start: li s0, 1; li s1, 900; lla s2, leaves\n"
        "1: mv a0, s0; jal next; mv s0, a0\n"
        "srli a5, a0, 61; slli a5, a5, 3; add a5, a5, s2; ld a5, 0(a5); jalr a5\n"
        "srli a0, s0, 9; jal load_word\n"
        "addi s1, s1, -1; bnez s1, 1b\n"
        "li a0, 0; li a7, 93; ecall\n"
#endif
        ".size _start, . - _start");
