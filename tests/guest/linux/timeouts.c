// Each wait runs out after 20 ms, and the milliseconds that it took by the clock are printed.
#include "cases/check.h"

#include <linux/futex.h>
#include <mqueue.h>
#include <stdbool.h>
#include <sys/sem.h>
#include <time.h>

static const struct timespec length = {0, 20000000};
static struct timespec start, end;

static void begin(void)
{
    clock_gettime(CLOCK_REALTIME, &start);
    long nanoseconds = start.tv_nsec + length.tv_nsec;
    end = (struct timespec){start.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static void report(const char *name, long result)
{
    bool is_missing = result < 0 && errno == ENOSYS;
    clock_gettime(CLOCK_REALTIME, &end);
    if (!is_missing)
        printf("%s %ld\n", name,
               (end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000);
    begin();
}

int main(void)
{
    uint32_t word = 0;
    sigset_t none;
    sigemptyset(&none);
    int semaphore = semget(IPC_PRIVATE, 1, 0600);
    char name[32], message[8];
    snprintf(name, sizeof name, "/timeouts-%d", getpid());
    mqd_t queue =
        mq_open(name, O_CREAT | O_RDWR, 0600, &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 8});
    mq_unlink(name);

    begin();
    report("sigtimedwait", sigtimedwait(&none, NULL, &length));
    report("semtimedop", semtimedop(semaphore, &(struct sembuf){0, -1, 0}, 1, &length));
    report("futex",
           syscall(SYS_futex, &word, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 0, &end, 0, -1));
    report("futex_waitv",
           syscall(SYS_futex_waitv, &(struct futex_waitv){0, (u64)&word, FUTEX_32, 0}, 1, 0, &end,
                   CLOCK_REALTIME));
    if (queue >= 0) {
        report("mq_timedreceive", mq_timedreceive(queue, message, sizeof message, NULL, &end));
        report("mq_timedsend", mq_send(queue, "", 1, 0) + mq_timedsend(queue, "", 1, 0, &end));
    }
    return semctl(semaphore, 0, IPC_RMID);
}
