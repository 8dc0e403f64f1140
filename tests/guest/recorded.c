/* Does the things that a recording must survive, as its arguments say, in order:
 *     N         call work() N times
 *     say       print "ready"
 *     wait      wait for a byte, or the end, on standard input
 *     fork      fork and wait; the child does the rest, and the parent nothing more
 *     daemon    the same without waiting, and the child closes its output
 *     spawn     posix_spawn this program to do the rest, and wait
 *     exec      exec this program to do the rest
 *     thread    do the rest in another thread
 *     shut      close every descriptor, change directory and lower the limits
 *     drop      become the user nobody, or else exit
 *     sprawl    run thousands of different blocks
 *     flood     run 200,000 different blocks
 *     umask     let new files have no permissions
 *     exit      end the process, whichever thread this is
 *     crash     die by SIGSEGV */
#include "pick.h"

#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char program[] = "/proc/self/exe";
static int *volatile nowhere;

__attribute__((noinline)) void work(void)
{
    __asm__ volatile("nop");
}

__attribute__((noinline)) void sprawl(void)
{
    __asm__ volatile(".rept 8000\n" PICK("addi t0, t0, 1\n xor t0, t0, sp\n",
                                         "add x5, x5, 1\n eor x5, x5, x29\n") ASM_JUMP
                     " 1f\n1:\n.endr" ::
                         : "x5");
}

static void flood(void)
{
    enum { COUNT = 200000 };
    unsigned *code = mmap(NULL, COUNT * sizeof *code, PROT_READ | PROT_WRITE | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < COUNT; i++)
        code[i] = RET_WORD;
    __builtin___clear_cache((char *)code, (char *)(code + COUNT));
    for (int i = 0; i < COUNT; i++)
        ((void (*)(void))(code + i))();
}

static void shut(void)
{
    const struct rlimit none = {0, 0};
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
    if (chdir("/") || setrlimit(RLIMIT_NOFILE, &none) || setrlimit(RLIMIT_FSIZE, &none))
        exit(1);
}

static void *obey(void *words);

/* Returns whether the word handed the rest to another process or thread. */
static int hand_on(char **word)
{
    pid_t child;
    pthread_t thread;
    if (!strcmp(*word, "fork"))
        return fork() && wait(NULL);
    if (!strcmp(*word, "daemon"))
        return fork() || close(STDOUT_FILENO) || close(STDERR_FILENO);
    if (!strcmp(*word, "spawn"))
        return !posix_spawn(&child, program, NULL, NULL, word, NULL) && wait(NULL);
    if (!strcmp(*word, "exec"))
        return execv(program, word);
    if (!strcmp(*word, "thread"))
        return !pthread_create(&thread, NULL, obey, word + 1) && !pthread_join(thread, NULL);
    return 0;
}

static void *obey(void *words)
{
    for (char **word = words; *word && !hand_on(word); word++) {
        for (long count = strtol(*word, NULL, 10); count > 0; count--)
            work();
        if (!strcmp(*word, "say") && puts("ready") >= 0)
            fflush(stdout);
        else if (!strcmp(*word, "wait"))
            getchar();
        else if (!strcmp(*word, "shut"))
            shut();
        else if (!strcmp(*word, "exit") || (!strcmp(*word, "drop") && (getuid() || setuid(65534))))
            exit(0);
        else if (!strcmp(*word, "sprawl"))
            sprawl();
        else if (!strcmp(*word, "flood"))
            flood();
        else if (!strcmp(*word, "umask"))
            umask(0777);
        else if (!strcmp(*word, "crash"))
            *nowhere = 0;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    obey(argv + (argc > 0));
    return 0;
}
