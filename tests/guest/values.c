/* Passes, returns, reads and writes values of many types, and prints each as it knows it to be:
 * "KIND VARIABLE VALUE", with the value as `tbstats vars` should give it. Only the functions named
 * t_ are to be traced. */
#include "apart.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

#ifdef __aarch64__
#pragma GCC target("+lse") /* or atomic operations would be calls */
#endif

#define TRUTH(format, ...) printf(format "\n", ##__VA_ARGS__)

enum colour { RED, GREEN, BLUE };

struct meta {
    int hits;
    signed char bias;
    unsigned short port;
};

struct entry {
    const struct entry *next;
    struct meta meta;
    enum colour colour;
    bool live;
    float weight;
    double score;
};

struct mixed {
    float x;
    int n;
};

struct entry entry;
long table[8];
atomic_int tickets;

APART int f2(int a, int b)
{
    return b - a;
}

APART int t_difference(int a, int b)
{
    return b - a;
}

APART double t_reals(float f, long n, double d)
{
    return f * (float)n + d;
}

APART enum colour t_narrow(short s, unsigned char u, bool b, enum colour c, const long *p)
{
    return s && u && b && p ? c : RED;
}

APART long t_many(long a, long b, long c, long d, long e, long f, long g, long h, int ninth,
                  long tenth)
{
    return a + b + c + d + e + f + g + h + ninth + tenth;
}

APART struct mixed t_structs(struct mixed m)
{
    return (struct mixed){m.x * 2, -m.n};
}

APART void t_hit(struct entry *e, int by)
{
    e->meta.hits += by;
}

APART void t_fill(void)
{
    volatile struct entry *all = &entry;
    all->next = &entry;
    all->meta.bias = -3;
    all->meta.port = 65000;
    all->colour = BLUE;
    all->live = true;
    all->weight = 0.5F;
    all->score = -2.25;
}

APART double t_weigh(const struct entry *e)
{
    return e->weight;
}

/* Its load overwrites its own base register, and its loop starts at its first instruction. */
APART const struct entry *t_last(const struct entry *e, int steps)
{
    do
        e = e->next;
    while (--steps);
    return e;
}

APART int t_take(int more)
{
    return atomic_fetch_add(&tickets, more);
}

APART int t_local(int n)
{
    volatile int kept = n * 3;
    return kept;
}

static void calls(void)
{
    TRUTH("arg a 2\narg b 1\nreturn t_difference() %d", t_difference(2, 1));
    TRUTH("arg f 1.5\narg n -4\narg d 0.25\nreturn t_reals() %g", t_reals(1.5F, -4, 0.25));
    t_narrow(-7, 200, true, GREEN, &table[2]);
    TRUTH("arg s -7\narg u 200\narg b true\narg c GREEN\narg p %p <table+0x10>", (void *)&table[2]);
    TRUTH("return t_narrow() GREEN");
    for (int i = 0; i < 8; i++)
        TRUTH("arg %c %d", 'a' + i, i + 1);
    TRUTH("arg ninth -9\narg tenth 10\nreturn t_many() %ld",
          t_many(1, 2, 3, 4, 5, 6, 7, 8, -9, 10));
    t_structs((struct mixed){1.25F, 6});
    TRUTH("arg m {x = 1.25, n = 6}\nreturn t_structs() {x = 2.5, n = -6}");
}

static void accesses(void)
{
    for (int i = 0; i < 3000; i++) {
        TRUTH("arg e %p <entry>\narg by %d\nread hits %d", (void *)&entry, i % 3, entry.meta.hits);
        t_hit(&entry, i % 3);
        TRUTH("write hits %d", entry.meta.hits);
    }
    t_fill();
    TRUTH("write next %p <entry>\nwrite bias -3\nwrite port 65000", (void *)&entry);
    TRUTH("write colour BLUE\nwrite live true\nwrite weight 0.5\nwrite score -2.25");
    TRUTH("arg e %p <entry>\nread weight 0.5\nreturn t_weigh() %g", (void *)&entry,
          t_weigh(&entry));
    TRUTH("arg e %p <entry>\narg steps 3", (void *)&entry);
    for (int i = 0; i < 3; i++)
        TRUTH("read next %p <entry>", (void *)&entry);
    TRUTH("return t_last() %p <entry>", (void *)t_last(&entry, 3));
    for (int i = 0; i < 2; i++)
        TRUTH("arg more -5\nread tickets %d\nwrite tickets %d\nreturn t_take() %d", -5 * i,
              -5 * i - 5, t_take(-5));
    TRUTH("arg n 14\nreturn t_local() %d", t_local(14));
}

int main(void)
{
    calls();
    accesses();
    return f2(2, 1) + 1;
}
