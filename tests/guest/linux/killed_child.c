// flags: -O2 -static
// Kills each of many vfork children while it is running new code. With an argument, a second thread
// runs new code meanwhile.
#include "../cases/check.h"
#include "pick.h"

enum { CHILDREN = 40, BLOCKS = 500, BLOCK_BYTES = 4 };

extern char new_code[];
__asm__(".pushsection .text\n" PICK(".option push\n.option norvc\n",
                                    "") ".p2align 2\n"
                                        "new_code: .rept 80\n.rept 499\n" ASM_JUMP
                                        " 1f\n1:\n.endr\nret\n.endr\n" PICK(".option pop\n",
                                                                            "") ".popsection");

static void run_part(int part)
{
    ((void (*)(void))(new_code + part * BLOCKS * BLOCK_BYTES))();
}

static void *run_other_parts(void *unused)
{
    for (int part = CHILDREN; part < 2 * CHILDREN; part++)
        run_part(part);
    return unused;
}

static void kill_each(int channel)
{
    for (pid_t victim, i = 0; read(channel, &victim, sizeof victim) > 0; i++) {
        usleep(i * 37 % 500);
        kill(victim, SIGKILL);
    }
    _exit(0);
}

static __attribute__((noinline)) int start_victim(int channel, int part)
{
    pid_t child = vfork();
    if (child)
        return child;
    write(channel, &(pid_t){getpid()}, sizeof(pid_t));
    run_part(part);
    for (;;)
        getppid();
}

int main(int argc, UNUSED char **argv)
{
    int ends[2], killed = 0;
    pthread_t thread;
    pipe(ends);
    pid_t killer = fork();
    if (!killer) {
        close(ends[1]);
        kill_each(ends[0]);
    }
    if (argc > 1)
        pthread_create(&thread, NULL, run_other_parts, NULL);
    for (int part = 0; part < CHILDREN; part++) {
        killed += reap(start_victim(ends[1], part)) == 0x100 + SIGKILL;
        run_part(part);
        __asm__ volatile(".globl counted\ncounted: nop");
    }
    if (argc > 1)
        pthread_join(thread, NULL);
    close(ends[1]);
    check("killer", reap(killer), 0);
    check("killed", killed, CHILDREN);
    return done();
}
