// flags: -O2 -static
// The calls that only name pages always ignore an address's top byte. The others do once the
// program has asked, and until it executes another.
#include "cases/check.h"
#include <sys/prctl.h>
#include <sys/uio.h>

#define TAGGED(p) ((char *)((u64)(p) | 0xb4UL << 56))

static long control(void)
{
    return prctl(PR_GET_TAGGED_ADDR_CTRL, 0, 0, 0, 0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return (int)control();
    char *page = memcpy(pages(2, RW), "/", 2), resident[1];
    int ends[2];
    check("pipe", pipe(ends), 0);
    check("at first", control(), 0);
    check("write", ERR(write(ends[1], TAGGED(page), 1)), EFAULT);
    check("access", ERR(access(TAGGED(page), F_OK)), EFAULT);
    check("mprotect", ERR(mprotect(TAGGED(page), PAGE, RW)), 0);
    check("madvise", ERR(madvise(TAGGED(page), PAGE, MADV_WILLNEED)), 0);
    check("munmap", ERR(munmap(TAGGED(page + PAGE), PAGE)), 0);
    check("it is gone", ERR(mincore(page + PAGE, PAGE, (unsigned char *)resident)), ENOMEM);

    check("tag checks", ERR(prctl(PR_SET_TAGGED_ADDR_CTRL, PR_MTE_TCF_SYNC, 0, 0, 0)), EINVAL);
    check("asking", ERR(prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0)), 0);
    check("then", control(), PR_TAGGED_ADDR_ENABLE);
    check("write", ERR(write(ends[1], TAGGED(page), 1)), 0);
    check("access", ERR(access(TAGGED(page), F_OK)), 0);
    struct iovec buffer = {TAGGED(page + 1), 1};
    check("readv", readv(ends[0], (struct iovec *)TAGGED(&buffer), 1), 1);
    check("what it read", page[1], '/');

    pid_t child = fork();
    if (!child)
        _exit((int)control());
    check("after fork", reap(child), PR_TAGGED_ADDR_ENABLE);
    child = fork();
    if (!child)
        _exit(execl(TAGGED(argv[0]), argv[0], TAGGED("again"), NULL));
    check("after exec", reap(child), 0);
    check("PR_SVE_GET_VL", ERR(prctl(PR_SVE_GET_VL)), EINVAL);
    return done();
}
