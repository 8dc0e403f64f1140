// flags: -O2 -static
// Discarded and regrown memory reads as zero; placement flags and mremap keep their promises.
#include "check.h"

int main(void)
{
    const int anon = MAP_PRIVATE | MAP_ANONYMOUS;
    char *p = pages(4, RW);
    memset(p, 0x5a, 4 * PAGE);
    check("MADV_DONTNEED", ERR(madvise(p + PAGE, PAGE, MADV_DONTNEED)), 0);
    check("discarded page", p[PAGE] | p[2 * PAGE - 1], 0);
    check("its neighbours", p[PAGE - 1] & p[2 * PAGE], 0x5a);
    check("NOREPLACE, occupied", ERR(mmap(p, PAGE, RW, anon | MAP_FIXED_NOREPLACE, -1, 0)), EEXIST);
    check("hint, occupied", mmap(p, PAGE, RW, anon, -1, 0) != p && p[0] == 0x5a, 1);
    munmap(p + 2 * PAGE, PAGE);
    check("mprotect on a hole", ERR(mprotect(p + 2 * PAGE, PAGE, RW)), ENOMEM);
    check("NOREPLACE, free",
          mmap(p + 2 * PAGE, PAGE, PROT_READ, anon | MAP_FIXED_NOREPLACE, -1, 0) == p + 2 * PAGE,
          1);
    check("zero length", ERR(mmap(NULL, 0, RW, anon, -1, 0)), EINVAL);
    check("unaligned munmap", ERR(munmap(p + 1, PAGE)), EINVAL);
    check("grow, blocked", ERR(mremap(p, 2 * PAGE, 8 * PAGE, 0)), ENOMEM);
    char *q = mremap(p, 2 * PAGE, 8 * PAGE, MREMAP_MAYMOVE);
    check("grow, moved", q != MAP_FAILED && q[0] == 0x5a && q[8 * PAGE - 1] == 0, 1);

    char *top = sbrk(4 * PAGE);
    memset(top, 0x5a, 4 * PAGE);
    check("shrink and regrow the break", sbrk(-4 * PAGE) != (void *)-1 && sbrk(4 * PAGE) == top, 1);
    check("regrown page", *(volatile char *)(top + 2 * PAGE), 0);
    return done();
}
