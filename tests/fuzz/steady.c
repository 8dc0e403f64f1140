/* Preloaded into the tbemu that records seeds, so that two runs write the same bytes. It replaces
 * what a recording takes from the machine: times, ids, random numbers and the order of processes.
 * It serves a guest with one thread and one child. */
#include <dlfcn.h>
#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Above any true pid, so that a signal sent to it reaches nobody. */
static pid_t own_pid = 1 << 23;

pid_t getpid(void)
{
    return own_pid;
}

pid_t gettid(void)
{
    return own_pid;
}

int sched_getcpu(void)
{
    return 0;
}

/* The child ends before the parent goes on. */
pid_t fork(void)
{
    pid_t (*next)(void) = dlsym(RTLD_NEXT, "fork");
    pid_t child = next();
    siginfo_t info;
    if (child > 0)
        TEMP_FAILURE_RETRY(waitid(P_PID, child, &info, WEXITED | WNOWAIT));
    own_pid += child == 0;
    return child;
}

/* Each reading is a microsecond after the last. */
int clock_gettime(G_GNUC_UNUSED clockid_t id, struct timespec *tp)
{
    static long readings;
    readings++;
    *tp = (struct timespec){1 + readings / G_USEC_PER_SEC, readings % G_USEC_PER_SEC * 1000};
    return 0;
}

gint64 g_get_real_time(void)
{
    return G_USEC_PER_SEC;
}

gint32 g_random_int_range(gint32 begin, G_GNUC_UNUSED gint32 end)
{
    return begin;
}

__attribute__((constructor)) static void seed_sqlite(void)
{
    sqlite3_test_control(SQLITE_TESTCTRL_PRNG_SEED, 1, NULL);
}

gchar *g_uuid_string_random(void)
{
    return g_strdup("00000000-0000-4000-8000-000000000000");
}

/* A program is the same file, whenever it was built. */
int fstat(int fd, struct stat *buf)
{
    int result = fstatat(fd, "", buf, AT_EMPTY_PATH);
    if (result == 0 && S_ISREG(buf->st_mode) && buf->st_mode & S_IXUSR)
        *buf = (struct stat){.st_mode = buf->st_mode, .st_size = buf->st_size};
    return result;
}
