// flags: -O2 -static
// "threads N" keeps up to N threads alive at once. "mappings" makes as many mappings as it can.
// Either then runs much new code, and prints how many it had.
#include "../cases/check.h"
#include "pick.h"
#include <semaphore.h>

static sem_t arrived, released;

__attribute__((noinline)) static void count(void)
{
    __asm__ volatile(".globl counted\ncounted: nop");
}

/* Enough blocks for each thread's counters to be moved twice. */
__attribute__((noinline)) static void new_code(void)
{
    __asm__ volatile(".rept 6000\n" ASM_JUMP " 1f\n1:\n.endr");
}

static void *work(void *unused)
{
    count();
    sem_post(&arrived);
    sem_wait(&released);
    count();
    return unused;
}

static int start_threads(pthread_t *threads, int wanted)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    for (int i = 0; i < wanted; i++) {
        if ((errno = pthread_create(&threads[i], &small, work, NULL)))
            return i;
        sem_wait(&arrived);
    }
    return wanted;
}

static int make_mappings(void)
{
    int made = 0;
    char *first = (char *)(1L << 29);
    while (mmap(first + 2 * made * PAGE, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
           MAP_FAILED)
        made++;
    count();
    return made;
}

int main(int argc, char **argv)
{
    int wanted = argc > 2 ? atoi(argv[2]) : 0;
    pthread_t *threads = calloc(wanted + 1, sizeof *threads);
    int started = start_threads(threads, wanted), had = wanted ? started : make_mappings();
    int error = wanted && had == wanted ? 0 : errno;
    new_code();
    for (int i = 0; i < started; i++)
        sem_post(&released);
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    printf("%d %s\n", had, error ? strerrorname_np(error) : "all");
}
