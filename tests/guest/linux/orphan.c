// A vfork child kills its parent and then maps and runs new code. For each argument the parent has
// a thread that does the same, and so often holds the emulator's locks.
#include "cases/check.h"
#include "pick.h"

static void change_code(void)
{
    const uint32_t ret = RET_WORD;
    char *page = memcpy(pages(1, RW | PROT_EXEC), &ret, sizeof ret);
    ((void (*)(void))page)();
    munmap(page, PAGE);
}

static void *keep_busy(UNUSED void *argument)
{
    for (;;)
        change_code();
    return NULL;
}

int main(int argc, UNUSED char **argv)
{
    pthread_t thread;
    for (int i = 1; i < argc; i++)
        pthread_create(&thread, NULL, keep_busy, NULL);
    pid_t parent = getpid();
    // NOLINTBEGIN(clang-analyzer-*fork): Linux lets the child make calls
    if (!vfork()) {
        // A change of user clears the parent-death signal. Only root can make one.
        syscall(SYS_setresgid, -1, 1, -1);
        usleep(10000);
        kill(parent, SIGKILL);
        while (getppid() == parent)
            usleep(1000);
        change_code();
        _exit(write(STDOUT_FILENO, "alive\n", 6) != 6);
    }
    // NOLINTEND(clang-analyzer-*fork)
    return 1;
}
