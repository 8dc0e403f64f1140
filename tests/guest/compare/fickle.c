/* Does as much work as the clocks and each source of random bytes tell it to. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/time.h>
#include <time.h>

static void spin(uint64_t seed)
{
    for (volatile uint64_t left = seed % 9973; left; left--)
        ;
}

int main(void)
{
    uint64_t bytes = 0;
    memcpy(&bytes, (const void *)getauxval(AT_RANDOM), sizeof bytes);
    spin(bytes);
    if (getrandom(&bytes, sizeof bytes, 0) < 0)
        return 1;
    spin(bytes);
    FILE *device = fopen("/dev/urandom", "r");
    if (!device || fread(&bytes, sizeof bytes, 1, device) != 1 || fclose(device) != 0)
        return 1;
    spin(bytes);

    const clockid_t clocks[] = {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID};
    for (size_t i = 0; i < sizeof clocks / sizeof *clocks; i++) {
        struct timespec now;
        clock_gettime(clocks[i], &now);
        spin(now.tv_nsec);
    }
    struct timeval day;
    gettimeofday(&day, NULL);
    spin(day.tv_usec);
    spin((uintptr_t)&day);
    return 0;
}
