// flags: -O2 -static
// Fills its table of descriptors, and then works in a child and in a thread. With an argument it
// ends by executing that program.
#include "../cases/check.h"

__attribute__((noinline)) void *work(void *unused)
{
    for (int i = 0; i < 100000; i++)
        __asm__ volatile(".globl counted\ncounted: nop");
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    while (fcntl(1, F_DUPFD_CLOEXEC, 0) >= 0)
        continue;
    pid_t child = fork();
    if (!child)
        _exit(work(NULL) != NULL);
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    check("child", reap(child), 0);
    if (argc > 1)
        execv(argv[1], argv + 1);
    return done();
}
