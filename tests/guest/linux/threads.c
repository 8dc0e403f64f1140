// Threads with locks, cancellation, fork and exit. The host's kernel gives the same output.
#include "cases/check.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/prctl.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long total;
static sem_t ready;

static pthread_t start(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, argument))
        abort();
    return thread;
}

static void *finish(pthread_t thread)
{
    void *result = NULL;
    pthread_join(thread, &result);
    return result;
}

static void *add(UNUSED void *argument)
{
    for (int i = 0; i < 2000; i++) {
        pthread_mutex_lock(&lock);
        total++;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static void *die_holding(void *mutex)
{
    pthread_mutex_lock(mutex);
    sem_post(&ready);
    usleep(10000);
    return NULL;
}

static void robust_locks(void)
{
    pthread_mutex_t *mutex = mmap(NULL, PAGE, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(mutex, &attributes);
    pthread_t thread = start(die_holding, mutex);
    sem_wait(&ready);
    check("its thread died", pthread_mutex_lock(mutex), EOWNERDEAD);
    finish(thread);
    pthread_mutex_consistent(mutex);
    pthread_mutex_unlock(mutex);
    pid_t pid = fork();
    if (!pid)
        _exit(pthread_mutex_lock(mutex));
    reap(pid);
    check("its process died", pthread_mutex_lock(mutex), EOWNERDEAD);
}

static void *sleep_for_ever(UNUSED void *argument)
{
    for (;;)
        pause();
    return NULL;
}

static void *spin_for_ever(UNUSED void *argument)
{
    // NOLINTNEXTLINE(cert-pos47-c): the signal must reach a loop with no cancellation point
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    sem_post(&ready);
    for (;;)
        __asm__ volatile("");
    return NULL;
}

static void *allocate_for_ever(UNUSED void *argument)
{
    for (;;) {
        munmap(pages(1, RW | PROT_EXEC), PAGE);
        usleep(1);
    }
    return NULL;
}

static void *outlive_main(void *main_thread)
{
    finish(*(pthread_t *)main_thread);
    exit(5);
}

static void *exec_again(void *program)
{
    execl(program, program, "exit", NULL);
    abort();
}

static void *exit_group(UNUSED void *argument)
{
    _exit(6);
}

// Runs `body` on a third thread of a new process, whose second is busy.
static int status_of(void *(*body)(void *), void *argument)
{
    static pthread_t main_thread;
    pid_t pid = fork();
    if (pid)
        return reap(pid);
    main_thread = pthread_self();
    start(spin_for_ever, NULL);
    sem_wait(&ready);
    start(body, argument ? argument : &main_thread);
    pthread_exit(NULL);
}

static int ends[2];

static void *lend_memory(UNUSED void *argument)
{
    // NOLINTBEGIN(clang-analyzer-*fork): Linux lets the child make calls
    if (!vfork()) {
        sem_post(&ready);
        usleep(50000);
        _exit(write(ends[1], "x", 1) != 1);
    }
    // NOLINTEND(clang-analyzer-*fork)
    return NULL;
}

// Whether a vfork child goes on when another thread of its parent does `end`.
static int child_survives(void *(*end)(void *), void *argument)
{
    if (pipe(ends))
        abort();
    pid_t pid = fork();
    if (!pid) {
        start(lend_memory, NULL);
        sem_wait(&ready);
        end(argument);
    }
    reap(pid);
    return poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 10000);
}

static int death_signal(void)
{
    int sig = -1;
    prctl(PR_GET_PDEATHSIG, &sig);
    return sig;
}

// The emulator uses this signal itself, in the vfork child of a process with threads.
static int death_signal_after_exec(char *program, int sig)
{
    // NOLINTBEGIN(clang-analyzer-*fork): Linux lets the child make calls
    pid_t pid = vfork();
    if (!pid) {
        if (death_signal() == 0 && (!sig || prctl(PR_SET_PDEATHSIG, sig) == 0) &&
            death_signal() == sig)
            execl(program, program, "death", "signal", NULL);
        _exit(99);
    }
    // NOLINTEND(clang-analyzer-*fork)
    return reap(pid);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return argc > 2 ? death_signal() : 7;
    sem_init(&ready, 0, 0);
    for (int round = 0; round < 10; round++) {
        pthread_t threads[8];
        for (int i = 0; i < 8; i++)
            threads[i] = start(add, NULL);
        for (int i = 0; i < 8; i++)
            finish(threads[i]);
    }
    check("total", total, 160000);
    robust_locks();

    pthread_t sleeper = start(sleep_for_ever, NULL), spinner = start(spin_for_ever, NULL);
    sem_wait(&ready);
    check("setuid reaches every thread", ERR(setuid(getuid())), 0);
    pthread_cancel(sleeper);
    pthread_cancel(spinner);
    check("cancelled asleep", finish(sleeper) == PTHREAD_CANCELED, 1);
    check("cancelled in a loop", finish(spinner) == PTHREAD_CANCELED, 1);

    start(allocate_for_ever, NULL);
    int sum = 0;
    for (int i = 0; i < 20; i++) {
        pid_t pid = fork();
        if (!pid)
            _exit(finish(start(add, NULL)) ? 0 : i);
        sum += reap(pid);
    }
    check("forks beside a busy thread", sum, 190);
    check("main leaves first", status_of(outlive_main, NULL), 5);
    check("exit from a thread", status_of(exit_group, NULL), 6);
    check("exec from a thread", status_of(exec_again, argv[0]), 7);
    check("a vfork child outlives an exit", child_survives(exit_group, NULL), 1);
    check("a vfork child outlives an exec", child_survives(exec_again, argv[0]), 1);
    check("no parent-death signal", death_signal_after_exec(argv[0], 0), 0);
    check("the guest's own", death_signal_after_exec(argv[0], SIGHUP), SIGHUP);
    return done();
}
