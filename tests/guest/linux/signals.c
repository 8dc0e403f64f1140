// Masks, queues, alternate stacks and waits. The host's kernel gives the same output.
#include "cases/check.h"

#include <poll.h>
#include <sys/signalfd.h>

static volatile int seen[8], seen_count;
static sigset_t mask_in_handler;
static sigjmp_buf escape;
static char alternate[1 << 16];

static void note(UNUSED int sig, siginfo_t *info, UNUSED void *context)
{
    seen[seen_count++ % 8] = info->si_value.sival_int;
    sigprocmask(SIG_BLOCK, NULL, &mask_in_handler);
}

static sigset_t set_of(int sig)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, sig);
    return set;
}

static void block(int how, int sig)
{
    sigset_t set = set_of(sig);
    sigprocmask(how, &set, NULL);
}

static void real_time_signals_queue(int sig)
{
    on_signal(sig, note, 0);
    block(SIG_BLOCK, sig);
    seen_count = 0;
    for (int i = 1; i <= 3; i++)
        sigqueue(getpid(), sig, (union sigval){i});
    check("held back", seen_count, 0);
    block(SIG_UNBLOCK, sig);
    check("queued in order", seen_count << 12 | seen[0] << 8 | seen[1] << 4 | seen[2], 0x3123);
    check("blocked in its handler", sigismember(&mask_in_handler, sig), 1);
}

// The emulator needs some of these for itself.
static void any_signal_can_wait(int sig)
{
    sigset_t set = set_of(sig), none, now;
    sigemptyset(&none);
    on_signal(sig, note, 0);
    block(SIG_BLOCK, sig);
    seen_count = 0;
    kill(getpid(), sig);
    sigpending(&now);
    check("pending", sigismember(&now, sig), 1);
    check("sleep is whole", ERR(usleep(1000)), 0);
    check("sigwaitinfo", sigwaitinfo(&set, NULL), sig);
    raise(sig);
    check("sigsuspend", ERR(sigsuspend(&none)), EINTR);
    raise(sig);
    check("ppoll", ERR(ppoll(NULL, 0, NULL, &none)), EINTR);
    sigprocmask(SIG_BLOCK, NULL, &now);
    check("handled twice, blocked again", seen_count << 4 | sigismember(&now, sig), 0x21);
    raise(sig);
    signal(sig, SIG_IGN);
    sigpending(&now);
    check("ignoring discards it", sigismember(&now, sig), 0);
    block(SIG_UNBLOCK, sig);
    signal(sig, SIG_DFL);
}

// Time samples come by this signal too.
static void none_is_lost(int sig)
{
    on_signal(sig, note, 0);
    seen_count = 0;
    for (int i = 0; i < 2000; i++) {
        syscall(SYS_tkill, gettid(), sig);
        syscall(SYS_tgkill, getpid(), gettid(), sig);
        pthread_sigqueue(pthread_self(), sig, (union sigval){i});
    }
    check("none is lost", seen_count, 6000);
    check("  nor its value", seen[(seen_count - 1) % 8], 1999);
}

static void action_flags(void)
{
    on_signal(SIGUSR1, note, SA_RESETHAND | SA_NODEFER);
    raise(SIGUSR1);
    check("SA_NODEFER", sigismember(&mask_in_handler, SIGUSR1), 0);
    check("SA_RESETHAND", signal(SIGUSR1, SIG_DFL) == SIG_DFL, 1);
    check("SIGKILL has no action", ERR(signal(SIGKILL, SIG_IGN)), EINVAL);

    sigset_t set = set_of(SIGUSR2);
    struct signalfd_siginfo info = {0};
    block(SIG_BLOCK, SIGUSR2);
    raise(SIGUSR2);
    check("signalfd", read(signalfd(-1, &set, 0), &info, sizeof info) > 0 ? info.ssi_signo : 0,
          SIGUSR2);
}

static void overflowed(UNUSED int sig, UNUSED siginfo_t *info, UNUSED void *context)
{
    stack_t stack;
    sigaltstack(NULL, &stack);
    check("on the alternate stack", (size_t)((char *)&stack - alternate) < sizeof alternate, 1);
    check("SS_ONSTACK", stack.ss_flags, SS_ONSTACK);
    check("cannot be changed there", ERR(sigaltstack(&(stack_t){0, SS_DISABLE, 0}, NULL)), EPERM);
    siglongjmp(escape, 1);
}

static void nest(int sig, UNUSED siginfo_t *info, void *context)
{
    check("a frame never says SS_ONSTACK", ((ucontext_t *)context)->uc_stack.ss_flags, 0);
    if (sig == SIGUSR1)
        raise(SIGHUP);
}

static __attribute__((noinline)) long descend(long depth)
{
    volatile long kept = depth;
    return depth < 0 ? 0 : descend(depth + 1) + kept;
}

static void *overflow_stack(UNUSED void *argument)
{
    sigaltstack(&(stack_t){alternate, 0, sizeof alternate}, NULL);
    for (volatile int round = 0; round < 2; round++)
        if (!sigsetjmp(escape, 1))
            check("never returns", descend(0), 0);
    return NULL;
}

static int death_of(void (*cause)(void))
{
    pid_t pid = fork();
    if (!pid) {
        cause();
        _exit(0);
    }
    return reap(pid);
}

static void fault_while_blocked(void)
{
    block(SIG_BLOCK, SIGSEGV);
    *(volatile char *)pages(1, PROT_NONE) = 1;
}

static void overflow_with_no_room(void)
{
    on_signal(SIGSEGV, note, 0);
    check("never returns", descend(0), 0);
}

static void terminate(void)
{
    raise(SIGTERM);
}

static void stop_and_continue(void)
{
    int status = 0;
    pid_t pid = fork();
    if (!pid)
        _exit(raise(SIGSTOP) + 7);
    waitpid(pid, &status, WUNTRACED);
    check("stopped", WIFSTOPPED(status), 1);
    kill(pid, SIGCONT);
    check("continued", reap(pid), 7);
}

// A wake-up that is lost between a signal's arrival and the start of a call would hang this.
static int wake[2];
static void wake_reader(UNUSED int sig, UNUSED siginfo_t *info, UNUSED void *context)
{
    failures += write(wake[1], "", 1) != 1;
}

static void restart_has_no_race(void)
{
    char byte;
    int bytes = pipe(wake);
    on_signal(SIGALRM, wake_reader, SA_RESTART);
    for (int i = 0; i < 3000; i++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1 + i % 9}, NULL);
        bytes += read(wake[0], &byte, 1);
    }
    check("every read ended", bytes, 3000);
}

int main(void)
{
    real_time_signals_queue(SIGRTMIN);
    real_time_signals_queue(SIGRTMAX);
    any_signal_can_wait(SIGUSR1);
    any_signal_can_wait(SIGSEGV);
    any_signal_can_wait(SIGSTKFLT);
    none_is_lost(SIGSTKFLT);
    action_flags();
    on_signal(SIGSEGV, overflowed, SA_ONSTACK);
    overflow_stack(NULL);
    on_signal(SIGUSR1, nest, SA_ONSTACK);
    on_signal(SIGHUP, nest, SA_ONSTACK);
    raise(SIGUSR1);
    pthread_t thread;
    pthread_create(&thread, NULL, overflow_stack, NULL);
    pthread_join(thread, NULL);
    check("a blocked fault kills", death_of(fault_while_blocked), 0x100 + SIGSEGV);
    check("no room for the frame", death_of(overflow_with_no_room), 0x100 + SIGSEGV);
    check("default action", death_of(terminate), 0x100 + SIGTERM);
    stop_and_continue();
    restart_has_no_race();
    return done();
}
