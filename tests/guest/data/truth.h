/* For programs that count their own accesses, to volatile objects so that no compiler adds or drops
 * one. Each use of READ or WRITE prints "NAME READS WRITES", where NAME is a field as `tbstats
 * data` spells it, or else a variable. */
#include <stdio.h>

#if defined __aarch64__ && !defined __clang__
#pragma GCC target("+lse") /* or atomic operations would be calls */
#endif

#define APART __attribute__((noinline))

static struct tally {
    const char *name;
    long counts[2];
} tallies[128];

/* Without the barrier, GCC 12 repeats a loop's last volatile store after the loop. */
static inline void tally_up(struct tally *tally, const char *name, int kind)
{
    tally->name = name;
    tally->counts[kind]++;
    __asm__ volatile("" ::: "memory");
}
#define READ(name, place) (tally_up(&tallies[__COUNTER__], name, 0), (place))
#define WRITE(name, place, value) \
    (tally_up(&tallies[__COUNTER__], name, 1), (void)((place) = (value)))

static void print_tallies(void)
{
    for (const struct tally *tally = tallies; tally < tallies + 128; tally++)
        if (tally->name)
            printf("%s %ld %ld\n", tally->name, tally->counts[0], tally->counts[1]);
}
