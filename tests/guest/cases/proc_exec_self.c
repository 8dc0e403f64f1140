// flags: -O2 -static
// Executing /proc/self/exe restarts the program with the given argv[0], arguments and environment.
// Ignored and blocked signals stay so, handlers reset, close-on-exec descriptors close.
#include "check.h"

static void nothing(UNUSED int sig)
{
}

int main(int argc, char **argv)
{
    sigset_t set;
    if (argc == 1) {
        signal(SIGUSR1, SIG_IGN);
        signal(SIGUSR2, nothing);
        sigemptyset(&set);
        sigaddset(&set, SIGSEGV);
        sigprocmask(SIG_BLOCK, &set, NULL);
        dup3(1, 40, 0);
        dup3(1, 41, O_CLOEXEC);
        execle("/proc/self/exe", "renamed", "--help", NULL, (char *[]){"ONLY=this", NULL});
        check("exec", errno, 0);
        return done();
    }
    check("arguments", argc == 2 && !strcmp(argv[0], "renamed") && !strcmp(argv[1], "--help"), 1);
    check("environment", environ[0] && !strcmp(environ[0], "ONLY=this") && !environ[1], 1);
    check("still ignored", signal(SIGUSR1, SIG_DFL) == SIG_IGN, 1);
    check("handler reset", signal(SIGUSR2, SIG_DFL) == SIG_DFL, 1);
    sigprocmask(SIG_BLOCK, NULL, &set);
    check("still blocked", sigismember(&set, SIGSEGV), 1);
    check("kept descriptor", ERR(fcntl(40, F_GETFD)), 0);
    check("closed descriptor", ERR(fcntl(41, F_GETFD)), EBADF);
    return done();
}
