// flags: -O2 -g -static -pthread
// read() runs over a pointer, and a worker then follows it, while a bystander sleeps.
#include "../cases/check.h"

struct {
    char name[16];
    long *volatile table;
} conf;
long table[4];

static void *stand_by(void *unused)
{
    pause();
    return unused;
}

__attribute__((noinline)) static void *follow(UNUSED void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    printf("%d\n", gettid());
    fflush(stdout);
    return (void *)*conf.table;
}

int main(void)
{
    pthread_t bystander, worker;
    conf.table = table;
    pthread_create(&bystander, NULL, stand_by, NULL);
    if (read(0, &conf, sizeof conf) < 0)
        return 1;
    pthread_create(&worker, NULL, follow, NULL);
    pthread_join(worker, NULL);
}
