/* A server with three workers and a fault, which its argument chooses:
 *     0  one request sleeps for 80 ms while it holds the lock
 *     1  strcpy overruns a name into conf->table, and the next lookup crashes
 *     2  read does the same */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { WORKERS = 3, REQUESTS = 6000, FAULTY_REQUEST = 2000, TABLE_SIZE = 1024 };

static struct {
    char name[16];
    long limit;
    long *table;
} * conf;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long fault, table[TABLE_SIZE];
static const char *volatile new_name = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

APART long parse(long id)
{
    unsigned long hash = id;
    for (int i = 0; i < 200; i++)
        hash = hash * 31 + (hash >> 7 & 1 ? i : 3);
    return (long)(hash % TABLE_SIZE);
}

APART long lookup(long key)
{
    pthread_mutex_lock(&lock);
    long value = conf->table[key];
    pthread_mutex_unlock(&lock);
    return value;
}

APART void flush_log(void)
{
    usleep(80000);
}

APART void rename_conf(const char *name)
{
    strcpy(conf->name, name); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
}

APART void reload(const char *name)
{
    int ends[2];
    size_t size = strlen(name) + 1;
    if (pipe(ends) != 0 || write(ends[1], name, size) < 0 || read(ends[0], conf->name, size) < 0)
        perror("reload");
}

APART long handle(long worker, long id)
{
    long value = lookup(parse(id));
    if (worker != WORKERS - 1 || id != FAULTY_REQUEST)
        return value;
    if (fault == 0) {
        pthread_mutex_lock(&lock);
        flush_log();
        pthread_mutex_unlock(&lock);
    } else if (fault == 1) {
        rename_conf(new_name);
    } else {
        reload(new_name);
    }
    return value;
}

static void *work(void *number)
{
    char name[16];
    long sum = 0;
    snprintf(name, sizeof name, "worker-%d", (char)(long)number);
    pthread_setname_np(pthread_self(), name);
    for (long id = 0; id < REQUESTS; id++)
        sum += handle((long)number, id);
    return (void *)sum;
}

int main(int argc, char **argv)
{
    pthread_t workers[WORKERS];
    fault = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    conf = calloc(1, sizeof *conf);
    conf->table = table;
    for (long i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, work, (void *)i);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    return 0;
}
