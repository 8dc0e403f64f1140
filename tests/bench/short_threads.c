/* short_threads COUNT [cold]: starts and joins COUNT threads, one at a time. With `cold`, it first
 * runs 200,000 other blocks once each. */
#include <pthread.h>
#include <stdlib.h>

static void *work(void *unused)
{
    for (volatile int i = 0; i < 100; i++)
        continue;
    return unused;
}

void cold_blocks(void);

#ifdef __aarch64__
__asm__(".text\ncold_blocks: .rept 200000\n cbz x30, 1f\n1:\n .endr\n ret");
#else
__asm__(".text\ncold_blocks: .rept 200000\n beqz sp, 1f\n1:\n .endr\n ret");
#endif

int main(int argc, char **argv)
{
    if (argc > 2)
        cold_blocks();
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL))
            return 1;
    }
    return 0;
}
