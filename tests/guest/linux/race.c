// For the sanitizers. Two threads count together, with no lock if the word is "race". With
// "overflow" the first then writes past a block. It also maps memory, which must have a shadow.
#include "../cases/check.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int is_careful;
static int turn;
static long *volatile counter;

/* A relaxed access orders the threads in time, and in no way that excuses a race. */
static void *count(void *own_turn)
{
    while (__atomic_load_n(&turn, __ATOMIC_RELAXED) != (long)own_turn)
        sched_yield();
    if (is_careful)
        pthread_mutex_lock(&lock);
    ++*counter;
    if (is_careful)
        pthread_mutex_unlock(&lock);
    __atomic_store_n(&turn, 1, __ATOMIC_RELAXED);
    return NULL;
}

int main(int argc, char **argv)
{
    const char *word = argc > 1 ? argv[1] : "";
    is_careful = strcmp(word, "race") != 0;
    counter = calloc(1, sizeof *counter);
    memset(pages(256, RW), 1, 256 * PAGE);
    pthread_t other;
    pthread_create(&other, NULL, count, (void *)1);
    count(NULL);
    pthread_join(other, NULL);
    printf("%ld\n", *counter);
    fflush(stdout);
    if (!strcmp(word, "overflow"))
        counter[1] = 1;
    free(counter);
    return 0;
}
