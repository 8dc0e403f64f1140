/* A suite of three programs: -DKERNEL names the function that one runs. */
#include "apart.h"

#include <stdlib.h>

#ifndef KERNEL
#define KERNEL rotates
#endif

static unsigned table[64];

APART unsigned rotates(unsigned turns)
{
    unsigned x = 1;
    for (unsigned i = 0; i < turns; i++)
        x = (x << 5 | x >> 27) + i;
    return x;
}

APART unsigned lookups(unsigned turns)
{
    unsigned at = 0;
    for (unsigned i = 0; i < turns; i++)
        at = (table[at]++ + i) % 64;
    return at;
}

APART unsigned divides(unsigned turns)
{
    unsigned sum = 0;
    for (unsigned i = 1; i <= turns; i++)
        sum += turns / i;
    return sum;
}

int main(int argc, char **argv)
{
    int turns = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 10000;
    if (turns < 0)
        abort();
    KERNEL(turns);
    return 0;
}
