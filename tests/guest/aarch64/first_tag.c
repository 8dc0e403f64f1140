// flags: -O2 -g -static -march=armv8.1-a
/* Has the function whose number is its first argument make the first access through a pointer with
 * the tag in its second. Nothing else depends on the tag. */
#include "apart.h"

#include <stdint.h>

static _Alignas(64) char memory[256];

#define ACCESS(name, instruction)                                                             \
    APART void name(char *pointer)                                                            \
    {                                                                                         \
        __asm__ volatile("" instruction : : "r"(pointer) : "x2", "x3", "v0", "v1", "memory"); \
    }

ACCESS(t_load, "ldr x2, [%0]")
ACCESS(t_store_across, "stur q0, [%0, 56]")
ACCESS(t_structure, "ld2 {v0.16b, v1.16b}, [%0]")
ACCESS(t_swap_pair, "casp x2, x3, x2, x3, [%0]")

int main(int argc, char **argv)
{
    static void (*const accesses[])(char *) = {t_load, t_store_across, t_structure, t_swap_pair};
    uintptr_t tag = (uintptr_t)(argv[2][0] - '0') << 56;
    for (int i = 0; i < 2; i++)
        accesses[argv[1][0] - '0']((char *)((uintptr_t)memory | tag));
    return argc != 3;
}
