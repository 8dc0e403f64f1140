// flags: -O2 -g -static -march=armv8.1-a
/* Atomic instructions on 16 bytes. Each function is called once. */
#include "apart.h"

struct __attribute__((aligned(16))) pair {
    long low, high;
} shared = {1, 2};

/* The first casp fails, and so learns what the second must expect. */
APART void swaps(struct pair *pair)
{
    __asm__ volatile("mov x2, 1; mov x3, 0; mov x4, 3; mov x5, 4\n"
                     "casp x2, x3, x4, x5, %0\n"
                     "casp x2, x3, x4, x5, %0"
                     : "+Q"(*pair)
                     :
                     : "x2", "x3", "x4", "x5");
}

APART void exclusives(struct pair *pair)
{
    __asm__ volatile("1: ldxp x2, x3, %0; stxp w4, x3, x2, %0; cbnz w4, 1b"
                     : "+Q"(*pair)
                     :
                     : "x2", "x3", "x4");
}

int main(void)
{
    swaps(&shared);
    exclusives(&shared);
    return shared.low != 4 || shared.high != 3;
}
