// flags: -O2 -static
// A system call retires once however signals fall, and again only when a wait is restarted.
// count: quick_ecall 100000
// count: waiting_ecall 2
#include "check.h"
#include "pick.h"

static int ends[2];
static volatile int ticks;

static void tick(UNUSED int sig, UNUSED siginfo_t *info, UNUSED void *context)
{
    ticks += getppid() != 0;
}

static void feed(UNUSED int sig, UNUSED siginfo_t *info, UNUSED void *context)
{
    failures += write(ends[1], "", 1) != 1;
}

static int is_asleep(pid_t pid)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    FILE *file = fopen(text, "r");
    int asleep = fgets(text, sizeof text, file) && strstr(text, ") S ");
    fclose(file);
    return asleep;
}

int main(void)
{
    long pid = getpid(), right = 0;
    on_signal(SIGALRM, tick, 0);
    tick_every(100);
    for (int i = 0; i < 100000; i++)
        right += LABELLED_CALL("quick_ecall:", SYS_getpid, 0, 0, 0, 0) == pid;
    tick_every(0);
    check("results", right, 100000);
    check("signals came", ticks > 0, 1);

    volatile char *about_to_read = mmap(NULL, PAGE, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    char byte;
    check("pipe", pipe(ends), 0);
    on_signal(SIGUSR1, feed, SA_RESTART);
    if (!fork()) {
        while (!*about_to_read || !is_asleep(pid))
            usleep(1000);
        _exit(kill(pid, SIGUSR1));
    }
    *about_to_read = 1;
    check("restarted read", LABELLED_CALL("waiting_ecall:", SYS_read, ends[0], (long)&byte, 1, 0),
          1);
    wait(NULL);
    return done();
}
