/* Prints what a program can learn of its processor. */
#include <stdint.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { HWPROBE = 258, EXTENSIONS = 4, ZERO_BLOCK_SIZE = 6, FLUSH_BLOCK_SIZE = 12 };

int main(void)
{
    uint64_t pairs[][2] = {{EXTENSIONS, 0}, {ZERO_BLOCK_SIZE, 0}, {FLUSH_BLOCK_SIZE, 0}};
    FILE *info = fopen("/proc/cpuinfo", "r");
    if (!info || syscall(HWPROBE, pairs, 3, 0, NULL, 0))
        return 1;
    char line[1024], isa[1024] = "";
    while (fgets(line, sizeof line, info) && sscanf(line, "isa : %1023s", isa) != 1)
        continue;
    printf("%lx %#lx %lu %lu %s\n", getauxval(AT_HWCAP), pairs[0][1], pairs[1][1], pairs[2][1],
           isa);
    return 0;
}
