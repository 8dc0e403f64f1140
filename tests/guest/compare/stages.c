// flags: -O1 -g -static -ffunction-sections -fno-toplevel-reorder
/* Each letter of the argument calls the stage of that name. Stages are a page apart, unless a
 * linker leaves out the fillers between them. */
#include "pick.h"

#include <stdio.h>

static volatile unsigned total;

#define FILLER(name)                                           \
    void filler_##name(void)                                   \
    {                                                          \
        __asm__(".fill 1024, 4, " PICK("0x13", "0xd503201f")); \
    }
#define STAGE(name, amount)                           \
    __attribute__((noinline)) void stage_##name(void) \
    {                                                 \
        total = total * 3 + (amount);                 \
    }                                                 \
    FILLER(name)

STAGE(a, 1)
STAGE(b, 2)
STAGE(c, 3)
STAGE(d, 4)
STAGE(e, 5)

/* Reports call this stage_f, but its section is named after its definition. */
__attribute__((noinline)) void stage_with_a_long_name(void)
{
    total += 6;
}
void stage_f(void) __attribute__((alias("stage_with_a_long_name")));

int main(int argc, char **argv)
{
    static void (*const stages[])(void) = {stage_a, stage_b, stage_c, stage_d, stage_e, stage_f};
    for (const char *letter = argc > 1 ? argv[1] : ""; *letter; letter++)
        stages[*letter - 'a']();
    printf("%u\n", total);
    return 0;
}
