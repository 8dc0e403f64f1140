// riscv_hwprobe as Linux's documentation describes it.
#include "check.h"

enum {
    HWPROBE = 258,
    WHICH_CPUS = 1,
    BASE = 3,
    EXTENSIONS = 4,
    FREQUENCY = 8,
    FD = 1,
    VECTORS = 4
};

static int probe(long *pair, size_t set_size, u64 *set, int flags)
{
    return ERR(syscall(HWPROBE, pair, 1, set_size, set, flags));
}

static u64 which(long key, long value, u64 set)
{
    return probe((long[]){key, value}, sizeof set, &set, WHICH_CPUS) ? ~0UL : set;
}

int main(void)
{
    long pair[2] = {FREQUENCY};
    check("the clock", probe(pair, 0, NULL, 0) ?: pair[1], 1000000000);
    check("one processor", probe(pair, 8, &(u64){1}, 0), 0);
    check("no processor", probe(pair, 8, &(u64){0}, 0), EINVAL);
    check("a bad set", probe(pair, 8, (u64 *)8, 0), EFAULT);
    check("a bad flag", probe(pair, 0, NULL, 2), EINVAL);
    check("which, with no set", probe(pair, 0, NULL, WHICH_CPUS), EINVAL);
    check("which have floats", which(EXTENSIONS, FD, 1), 1);
    check("which of all", which(BASE, 1, 0) & 1, 1);
    check("which have vectors", which(EXTENSIONS, FD | VECTORS, 1), 0);
    check("which have another clock", which(FREQUENCY, 0, 1), 0);
    check("which have an unknown key", which(999, 0, 1), 0);
    return done();
}
