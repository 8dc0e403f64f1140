// A process whose threads and borrowers come and go: what a fork beside them inherits, and what is
// left of them once they have ended.
#include "cases/check.h"
#include "linux/entries.h"

#include <sched.h>
#include <stdatomic.h>

enum { READERS = 3, ROUNDS = 10 };

static atomic_int started, is_over, forks;

static pid_t start(int (*work)(void *), void *data, int flags)
{
    return clone(work, pages(16, RW) + 16 * PAGE, CLONE_VM | SIGCHLD | flags, data);
}

static const char *read_file(const char *path)
{
    static char text[1 << 16];
    int fd = open(path, O_RDONLY);
    ssize_t size = read(fd, text, sizeof text - 1);
    text[size < 0 ? 0 : size] = '\0';
    close(fd);
    return text;
}

static int count_threads(void)
{
    return atoi(strstr(read_file("/proc/self/status"), "Threads:") + strlen("Threads:"));
}

// The emulator allocates memory and opens another file for each of these reads.
static int keep_reading(void *fd)
{
    char text[100];
    started++;
    while (!is_over)
        syscall(SYS_pread64, *(int *)fd, text, sizeof text, 0);
    return 0;
}

static void *thread_reads(void *fd)
{
    keep_reading(fd);
    return NULL;
}

// How many children were left with another descriptor, or with a lock that was taken.
static int fork_children(int flags, int descriptors)
{
    int failed = 0;
    for (int i = 0; i < ROUNDS; i++) {
        pid_t pid = (pid_t)syscall(SYS_clone, SIGCHLD | flags, 0, 0, 0, 0);
        if (!pid)
            _exit(count_threads() != 1 || count_entries("/proc/self/fd") != descriptors);
        failed += reap(pid) != 0;
        usleep(1000);
    }
    return failed;
}

static int borrower_forks(void *descriptors)
{
    return fork_children(CLONE_FS, *(int *)descriptors);
}

static int keep_forking(void *unused UNUSED)
{
    for (;; forks++) {
        pid_t pid = (pid_t)syscall(SYS_clone, SIGCHLD | CLONE_FS, 0, 0, 0, 0);
        if (!pid)
            _exit(0);
        reap(pid);
    }
    return 0;
}

// Each has run all its code first, so that the emulator is not inside malloc for it.
static int kill_forkers(void)
{
    int killed = 0;
    for (int i = 0; i < ROUNDS; i++) {
        forks = 0;
        pid_t victim = start(keep_forking, NULL, 0);
        while (forks < 2)
            usleep(100);
        usleep(i * 170);
        kill(victim, SIGKILL);
        killed += reap(victim) == 0x100 + SIGKILL;
    }
    return killed;
}

static void fork_beside_readers(int kills)
{
    pthread_t threads[READERS];
    int fd = open("/proc/self/statm", O_RDONLY), descriptors = count_entries("/proc/self/fd");
    for (int i = 0; i < READERS; i++)
        pthread_create(&threads[i], NULL, thread_reads, &fd);
    pid_t borrower = start(keep_reading, &fd, CLONE_FILES);
    while (started <= READERS)
        sched_yield();
    check("fork", fork_children(0, descriptors), 0);
    check("  with flags", fork_children(CLONE_FS, descriptors), 0);
    check("  from a vfork child",
          reap(start(borrower_forks, &descriptors, CLONE_VFORK | CLONE_FILES)), 0);
    pid_t rival = start(borrower_forks, &descriptors, CLONE_FILES);
    check("  beside a borrower that forks", fork_children(CLONE_FS, descriptors), 0);
    check("  and from it", reap(rival), 0);
    if (kills)
        check("  and killed meanwhile", kill_forkers(), ROUNDS);
    is_over = 1;
    for (int i = 0; i < READERS; i++)
        pthread_join(threads[i], NULL);
    check("the borrower", reap(borrower), 0);
    close(fd);
}

static int borrower_ends(void *unused UNUSED)
{
    return 0;
}

static void *thread_ends(void *unused UNUSED)
{
    return NULL;
}

static void run_thread(void *(*work)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
}

// A container may forbid unshare, with another error.
static int has_company(int way)
{
    return way == 0   ? ERR(unshare(CLONE_THREAD)) == EINVAL
           : way == 1 ? count_threads() != 1
                      : count_entries("/proc/self/task") != 1;
}

// Linux itself counts a joined thread for an instant longer, so only the emulator can be held to
// it.
static void be_alone_again(int after_threads)
{
    int wrong = 0;
    for (int i = 0; i < 9 * ROUNDS; i++) {
        reap(start(borrower_ends, NULL, 0));
        wrong += has_company(i % 3);
        if (after_threads) {
            run_thread(thread_ends);
            wrong += has_company(i % 3);
        }
    }
    check("alone again", wrong, 0);
}

static void *read_in_own_table(void *unused UNUSED)
{
    char byte = 0;
    if (syscall(SYS_close_range, ~0U, ~0U, CLOSE_RANGE_UNSHARE) == 0 || unshare(CLONE_FILES) == 0)
        check("a thread's own file", read(open("/dev/zero", O_RDONLY), &byte, 1), 1);
    return NULL;
}

static int use_two_tables(void)
{
    run_thread(read_in_own_table);
    return strstr(read_file("/proc/self/maps"), ".so") != NULL;
}

int main(int argc, char **argv)
{
    const char *task = argc > 1 ? argv[1] : "";
    be_alone_again(!strcmp(task, "join"));
    pid_t pid = fork();
    if (!pid)
        _exit(use_two_tables());
    check("  is not another's with its number", reap(pid), 0);
    fork_beside_readers(!strcmp(task, "kill"));
    return done();
}
