// flags: -O2 -static
// A vfork child shares its parent's memory and holds the parent until it exits.
// posix_spawn depends on both to report a failed exec.
#include "check.h"
#include <spawn.h>

static volatile int note;

int main(void)
{
    volatile int *shared = mmap(NULL, PAGE, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t pid = vfork();
    if (!pid) {
        usleep(100000);
        *shared = note = 1;
        _exit(9);
    }
    check("parent waited", *shared, 1);
    check("child status", reap(pid), 9);
    check("child's store is visible", note, 1);
    char *argv[] = {"absent", NULL};
    int err = posix_spawn(&pid, "/nonexistent/absent", NULL, NULL, argv, environ);
    check("posix_spawn error", err, ENOENT);
    if (!err)
        reap(pid);
    return done();
}
