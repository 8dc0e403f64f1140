// flags: -O1 -g -static
/* Replaces its code with a copy at the same address, in the way that its argument names, and then
 * calls hot. With "other", the code that it puts there is not the same. */
#define _GNU_SOURCE
#include "apart.h"

#include "pick.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

extern char __executable_start[]; // NOLINT(bugprone-reserved-identifier): the linker's name

struct {
    volatile int turns;
} counter;

/* Nothing that replaces it lies in its page. */
APART __attribute__((section("apart"), aligned(PAGE))) void hot(void)
{
    while (counter.turns < 1000)
        counter.turns++;
}

static void *copy_of(const void *code, size_t size)
{
    return memcpy(mmap(NULL, size, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0), code, size);
}

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    char *page = (char *)hot;
    char *start = __executable_start;
    size_t size = page + PAGE - start;
    if (!strcmp(way, "mremap")) {
        void *copy = copy_of(start, size);
        mprotect(copy, size, PROT_READ | PROT_EXEC);
        if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != start)
            return 1;
    } else if (!strcmp(way, "memfd")) {
        int fd = memfd_create("text", 0);
        if (write(fd, start, size) != (ssize_t)size ||
            mmap(start, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0) != start)
            return 1;
    } else if (strcmp(way, "stay")) {
        void *copy = copy_of(page, PAGE);
        size_t kept = strcmp(way, "code-only") ? PAGE : 64;
        int is_other = !strcmp(way, "other");
        munmap(page, PAGE);
        if (mmap(page, PAGE, PROT_READ | PROT_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) != page)
            return 1;
        memcpy(page, copy, kept);
        if (is_other)
            *(uint32_t *)page = RET_WORD;
        mprotect(page, PAGE, PROT_READ | PROT_EXEC);
    }
    __builtin___clear_cache(page, page + PAGE);
    hot();
    _exit(0);
}
