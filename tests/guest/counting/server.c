// flags: -O2 -g -static -pthread
/* Serves requests of one byte from standard input, and answers each with a line. A digit calls
 * `work` that many thousand times, `t` has another thread do 5,000, `[` and `]` call `begin` and
 * `end`, and `s` starts a thread that calls `spin` for ever. */
#include "apart.h"

#include <pthread.h>
#include <unistd.h>

APART void work(void)
{
}
APART void spin(void)
{
}
APART void begin(void)
{
}
APART void end(void)
{
}

static void *serve(void *thousands)
{
    for (long i = 0; i < 1000 * (long)thousands; i++)
        work();
    return NULL;
}

static void *spinner(void *unused)
{
    for (spin(), write(1, "\n", 1);;)
        spin();
    return unused;
}

int main(void)
{
    pthread_t thread;
    for (char request; read(0, &request, 1) == 1;) {
        if (request == 's') {
            pthread_create(&thread, NULL, spinner, NULL);
            continue;
        }
        if (request == 't' && !pthread_create(&thread, NULL, serve, (void *)5))
            pthread_join(thread, NULL);
        else if (request == '[' || request == ']')
            (request == '[' ? begin : end)();
        else
            serve((void *)(long)(request - '0'));
        write(1, "\n", 1);
    }
    return 0;
}
