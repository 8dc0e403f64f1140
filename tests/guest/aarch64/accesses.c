/* What naming meets only on AArch64. Each function is called once, but for `choose`. */
#include "apart.h"

#include <stdint.h>

struct span {
    long start, end;
    struct span *next, *previous;
};

struct hits {
    long by_case[3], last;
    int others;
};

struct span first = {1, 2, &first, &first}, second;
struct hits hits;
_Alignas(64) __thread long per_thread[4];
_Alignas(16) int32_t samples[8];
volatile double result;

/* Both halves of a pair, of which the second leads on. */
APART long pairs(struct span *from, struct span *to)
{
    to->end = from->next->start;
    to->start = from->previous->end;
    return 0;
}

APART void copies(struct span *to, const struct span *from)
{
    *to = *from;
}

APART double twice(double x)
{
    return 2 * x;
}

APART double saves(double a, double b)
{
    return twice(twice(a) + b) + a + b;
}

APART void thread_local(int i)
{
    per_thread[i]++;
}

APART void lanes(int32_t *values)
{
    typedef int32_t Four __attribute__((vector_size(16)));
    for (int i = 0; i < 8; i += 4)
        *(Four *)(values + i) = -*(Four *)(values + i);
}

APART struct hits *find(void)
{
    return &hits;
}

/* Only the jump table leads to the cases, and no variable has the pointer that they use. */
APART void choose(unsigned n)
{
    char *bytes = (char *)find();
#define CASE(n, statement)                 \
    case n:                                \
        ((struct hits *)bytes)->statement; \
        __asm__ volatile("// " #n);        \
        break;
    switch (n) {
        CASE(0, by_case[0]++)
        CASE(1, by_case[1] += 2)
        CASE(2, by_case[2] ^= 3)
        CASE(3, last = 4)
        CASE(4, others--)
        CASE(5, by_case[0] *= 6)
        CASE(6, by_case[1] |= 7)
        CASE(7, by_case[2] -= 8)
        CASE(8, last >>= 9)
        CASE(9, others *= 10)
        CASE(10, by_case[0] &= 11)
        CASE(11, by_case[1] = 12)
    default:
        break;
    }
}

int main(void)
{
    pairs(&first, &second);
    copies(&second, &first);
    result = saves(result, result + 2);
    thread_local(1);
    lanes(samples);
    for (unsigned n = 0; n < 13; n++)
        choose(n);
    return 0;
}
