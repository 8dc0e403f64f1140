// flags: -O2 -static
// Allocators and WebAssembly engines reserve far more than they use.
#include "../cases/check.h"

/* Whether so many GiB can be reserved, and the last page then used. */
static int reserve(u64 gib)
{
    char *start =
        mmap(NULL, gib << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    char *last = start + (gib << 30) - PAGE;
    return start != MAP_FAILED && mprotect(last, PAGE, RW) == 0 && getcwd(last, PAGE) &&
           *last == '/';
}

int main(void)
{
    int memories = 0;
    check("one table of 256 GiB", reserve(256), 1);
    while (memories < 64 && reserve(8))
        memories++;
    check("memories of 8 GiB", memories, 64);
    check("a heap of 1 TiB", reserve(1024), 1);
    return done();
}
