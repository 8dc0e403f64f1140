// flags: -O1 -g -static -nostdlib -ffreestanding -mno-relax -Wl,-n,--build-id
// aarch64 flags: -O1 -g -static -nostdlib -ffreestanding -mno-outline-atomics -Wl,-n,--build-id
/* A little of everything that a run records, in few bytes. It waits for its input to end. */
#include "freestanding.h"

#include <linux/signal.h>

static struct pair {
    long key;
    double weights[2];
    unsigned flag : 3;
} pairs[4];

static long weigh(struct pair *pair)
{
    pair->weights[pair->key & 1] += (double)pair->flag++ / 3;
    return __atomic_add_fetch(&pair->key, 1, __ATOMIC_SEQ_CST);
}

static long (*volatile step)(struct pair *) = weigh;

int main(void)
{
    int is_child = system_call(__NR_clone, SIGCHLD, 0, 0, 0) == 0;
    long sum = 0;
    for (int i = 0; i < 6; i++)
        sum += step(&pairs[i % 4]);
    if (is_child)
        return (int)step((struct pair *)sum); /* a fault */
    system_call(__NR_wait4, -1, 0, 0, 0);
    write_out("\n", 1);
    system_call(__NR_read, 0, (long)&sum, 1, 0);
    return 0;
}
