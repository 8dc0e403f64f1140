/* Recursion, calls through pointers, and branches that depend on the data. */
#include "freestanding.h"

enum { COUNT = 150 };

typedef int Before(uint32_t a, uint32_t b);

static int ascending(uint32_t a, uint32_t b)
{
    return a < b;
}

static int by_last_digits(uint32_t a, uint32_t b)
{
    return a % 1000 < b % 1000;
}

static void swap(uint32_t *a, uint32_t *b)
{
    uint32_t kept = *a;
    *a = *b;
    *b = kept;
}

static __attribute__((noinline)) void sort(uint32_t *items, int count, Before *before)
{
    if (count < 2)
        return;
    int split = 0;
    for (int i = 0; i < count - 1; i++)
        if (before(items[i], items[count - 1]))
            swap(&items[i], &items[split++]);
    swap(&items[split], &items[count - 1]);
    sort(items, split, before);
    sort(items + split + 1, count - split - 1, before);
}

int main(void)
{
    static uint32_t items[COUNT];
    uint64_t random = 1;
    for (int i = 0; i < COUNT; i++)
        items[i] = next_random(&random);
    sort(items, COUNT, ascending);
    print_hex(items[COUNT / 2]);
    sort(items, COUNT, by_last_digits);
    print_hex(items[COUNT / 2]);
    return 0;
}
