// flags: -O2 -static
// What x86 has no counterpart for: dc zva that is not aligned down or disagrees with DCZID_EL0,
// a pointer's top byte taken as part of the address, and code kept after ic ivau.
#include "cases/check.h"
#define TAGGED(p) ((u64)(p) | 0xb4UL << 56)
static char *data;
static uint32_t *code;

static void zero_block(void)
{
    u64 id, zeros = 0;
    asm("mrs %0, dczid_el0" : "=r"(id));
    u64 size = 4 << (id & 15);
    check("dc zva is allowed", id & 16, 0);
    memset(data, 1, 2 * PAGE);
    asm volatile("dc zva, %0" : : "r"(TAGGED(data + size + 3)) : "memory");
    for (int i = 0; i < 2 * PAGE; i++)
        zeros += !data[i];
    check("it clears one aligned block", zeros == size && !data[size] && !data[2 * size - 1], 1);
}

static void top_byte(void)
{
    u64 p = TAGGED(data), got;
    asm volatile("str %1, [%0], #8" : "+r"(p) : "r"(0x77UL) : "memory");
    check("store through a tag", *(u64 *)data, 0x77);
    check("write-back keeps the tag", p - (u64)data, TAGGED(8));
    asm volatile("ldr %0, [%1, %2]" : "=r"(got) : "r"(data), "r"(TAGGED(0)) : "memory");
    check("a tag that comes from the index", got, 0x77);
    __atomic_fetch_add((u64 *)TAGGED(data), 1, __ATOMIC_SEQ_CST);
    check("atomic through a tag", *(volatile u64 *)data, 0x78);
}

/* The manual's sequence, with no system call. ic ivau names a line, not the word that changed. */
static u64 rewrite_and_run(int n)
{
    code[1] = 0xd2800000 | n << 5; /* mov x0, #n */
    asm volatile("dc cvau, %0\n dsb ish\n ic ivau, %0\n dsb ish\n isb"
                 :
                 : "r"(code + 3)
                 : "memory");
    return ((u64(*)(void))code)();
}

static void checks(void)
{
    zero_block();
    top_byte();
    check("new code", rewrite_and_run(1), 1);
    check("newer code", rewrite_and_run(2), 2);
}

int main(void)
{
    data = pages(2, RW);
    code = (uint32_t *)pages(1, RW | PROT_EXEC);
    code[0] = 0xd503201f, code[2] = 0xd65f03c0; /* nop, ret */
    repeat(checks);
    return done();
}
