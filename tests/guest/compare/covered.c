/* Counts the outcomes of its own conditions, and prints them as LINE FALSE TRUE. */
#include "apart.h"

#include <stdio.h>
#include <stdlib.h>

#ifndef LIMIT
#define LIMIT 100
#endif

enum { LINES = 64 };

static long outcomes[LINES][2];

APART static int note(int line, int holds)
{
    outcomes[line][holds]++;
    return holds;
}

#define NOTED(condition) note(__LINE__, condition)

APART static long collatz(long n)
{
    long steps = 0;
    while (NOTED(n != 1)) {
        if (NOTED(n % 2 == 0))
            n = labs(n / 2);
        else
            n = note(0, 1) + 3 * n;
        steps++;
    }
    return steps;
}

int unused(int n)
{
    if (NOTED(n > 3))
        return puts("never");
    return 0;
}

int main(int argc, char **argv)
{
    long start = strtol(argv[argc - 1], NULL, 10);
    if (NOTED(start > LIMIT))
        collatz(start);
    else
        fputs("too small\n", stderr);
    for (int line = 1; line < LINES; line++)
        printf("%d %ld %ld\n", line, outcomes[line][0], outcomes[line][1]);
    return 0;
}
