/* The scalar instructions of RVA23 that Debian 12's QEMU lacks, each on every pair of some edge
 * values. The expected sums of their results and flags are QEMU 10's. */
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

#define HALF(bits) (0xffffffffffff0000 | (bits))
#define SINGLE(bits) (0xffffffff00000000 | (bits))

static const uint64_t values[] = {
    0,
    0x8000000000000000,
    1,
    0x3fe0000000000000,
    0xc004000000000000,
    0x400c000000000000,
    0x41dfffffffe00000,
    0xc1e0000000200000,
    0x4330000000000001,
    0x4520000000123457,
    0x7ff0000000000000,
    0x7ff0000000000001,
    0xfff8000000000000,
    0x40effe0000000000,
    SINGLE(0),
    SINGLE(0x80000000),
    SINGLE(0xbf000000),
    SINGLE(0x40200000),
    SINGLE(0x33000001),
    SINGLE(0x4b7fffff),
    SINGLE(0xff800000),
    SINGLE(0x7f800001),
    SINGLE(0x7fc00000),
    HALF(0),
    HALF(0x8000),
    HALF(0x8001),
    HALF(0x3800),
    HALF(0xc100),
    HALF(0x7bff),
    HALF(0x7c00),
    HALF(0x7c01),
    HALF(0xfe00),
};

/* Registers are a0 and a1, or fa0 and fa1; a2 points to memory. `varies` is a field that is tried
 * with each value below `count`. */
static const struct {
    const char *name;
    uint32_t word, varies, count;
} cases[] = {
    {"fli.s", 0xf0100553, 15, 32},
    {"fli.d", 0xf2100553, 15, 32},
    {"fli.h", 0xf4100553, 15, 32},
    {"fminm", 0x28b52553, 25, 3},
    {"fmaxm", 0x28b53553, 25, 3},
    {"fleq", 0xa0b54553, 25, 3},
    {"fltq", 0xa0b55553, 25, 3},
    {"fround.s", 0x40450553, 12, 5},
    {"fround.d", 0x42450553, 12, 5},
    {"fround.h", 0x44450553, 12, 5},
    {"froundnx.s", 0x40550553, 12, 5},
    {"froundnx.d", 0x42550553, 12, 5},
    {"froundnx.h", 0x44550553, 12, 5},
    {"fcvtmod.w.d", 0xc2851553, 0, 1},
    {"c.zext.b to c.not", 0x9d61, 2, 6},
    {"c.mul", 0x9d4d, 0, 1},
    {"c.lbu", 0x8208, 5, 4},
    {"c.lhu and c.lh", 0x8608, 5, 4},
    {"c.sb", 0x8a0c, 5, 4},
    {"c.sh", 0x8e0c, 5, 2},
    {"c.mop", 0x6081, 8, 8},
    {"mop.r", 0x81c54573, 20, 4},
    {"mop.rr", 0x82b54573, 26, 4},
    {"cbo.zero", 0x0046200f, 0, 1},
    {"wrs", 0x00d00073, 24, 2},
    {"prefetch", 0x00056013, 20, 4},
};

static _Alignas(64) uint64_t memory[24];

static uint64_t mix(uint64_t sum, uint64_t value)
{
    sum = (sum ^ value) * 0x9e3779b97f4a7c15;
    return sum ^ sum >> 29;
}

static uint64_t try(const void *code, uint64_t sum, uint64_t first, uint64_t second)
{
    for (unsigned i = 0; i < sizeof memory / sizeof *memory; i++)
        memory[i] = mix(first, i);
    register uint64_t a0 __asm__("a0") = first;
    register uint64_t a1 __asm__("a1") = second;
    register void *a2 __asm__("a2") = memory + 9;
    uint64_t real, flags;
    __asm__ volatile("fmv.d.x fa0, a0; fmv.d.x fa1, a1; fsflags zero; jalr %3;"
                     "fmv.x.d %1, fa0; frflags %2"
                     : "+r"(a0), "=r"(real), "=r"(flags)
                     : "r"(code), "r"(a1), "r"(a2)
                     : "ra", "fa0", "fa1", "memory");
    sum = mix(mix(mix(sum, a0), real), flags);
    for (unsigned i = 0; i < sizeof memory / sizeof *memory; i++)
        sum = mix(sum, memory[i]);
    return sum;
}

int main(void)
{
    enum { C_NOP = 1, RET = 0x8067, VALUES = sizeof values / sizeof *values };
    uint32_t *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (unsigned i = 0; i < sizeof cases / sizeof *cases; i++) {
        uint64_t sum = 0;
        for (uint32_t field = 0; field < cases[i].count; field++, code += 2) {
            uint32_t word = cases[i].word | field << cases[i].varies;
            code[0] = (word & 3) == 3 ? word : word | C_NOP << 16;
            code[1] = RET;
            __builtin___clear_cache((char *)code, (char *)(code + 2));
            for (unsigned pair = 0; pair < VALUES * VALUES; pair++)
                sum = try(code, sum, values[pair / VALUES], values[pair % VALUES]);
        }
        printf("%s %016lx\n", cases[i].name, sum);
    }
    return 0;
}
