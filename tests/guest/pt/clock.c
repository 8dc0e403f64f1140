// flags: -O2 -g -static -fno-ipa-icf
/* Two functions with the same instructions and counts, of which one misses the cache. Prints the
 * CPU time of each in ns, by this program's own clock. Usage: clock TURN_US TOTAL_MS
 *
 * They take turns, and the clock is read between them: a system call about every TURN_US.
 * What reading it costs is measured in each round, and left out. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LINKS = 1 << 24, SPACING = 16, NEAR_LINKS = 1 << 10 };
enum { LONGEST_READING = 50000 }; /* ns; one that takes longer was interrupted */

static uint32_t near_links[NEAR_LINKS], far_links[LINKS];
static volatile uint32_t one = 1;

/* The divisions keep the faster one's share well above nothing. */
#define SLOWLY(value) ((value) / one / one / one / one / one / one)
#define WALK(name)                                                                          \
    __attribute__((noinline)) uint32_t name(const uint32_t *links, uint32_t at, long steps) \
    {                                                                                       \
        for (long i = 0; i < steps; i++)                                                    \
            at = SLOWLY(SLOWLY(SLOWLY(links[at])));                                         \
        return at;                                                                          \
    }

WALK(walk_near)
WALK(walk_far)

/* One cycle through a link in every cache line. */
static void link_up(uint32_t *links, uint32_t count)
{
    for (uint32_t line = 0; line < count / SPACING; line++)
        links[line * SPACING] = (line * 1664525 + 1013904223) % (count / SPACING) * SPACING;
}

static long cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long turn = strtol(argv[1], NULL, 10) * 1000;
    long total = strtol(argv[2], NULL, 10) * 1000000;
    link_up(near_links, NEAR_LINKS);
    link_up(far_links, LINKS);
    uint32_t near = 0;
    uint32_t far = 0;
    long near_time = 0;
    long far_time = 0;
    long steps = 100;
    for (long start = cpu_time(); near_time + far_time < total;) {
        near = walk_near(near_links, near, steps);
        long middle = cpu_time();
        far = walk_far(far_links, far, steps);
        long end = cpu_time();
        long after = cpu_time();
        long reading = after - end < LONGEST_READING ? after - end : LONGEST_READING;
        near_time += middle - start - reading;
        far_time += end - middle - reading;
        steps += end - start < 2 * turn ? steps / 8 + 1 : -steps / 8;
        start = after;
    }
    printf("%ld %ld %u\n", near_time, far_time, near + far);
    return 0;
}
