/* Processes that run the same code in different orders. The arguments are steps:
 *
 *   work N        prints a sum over the kinds of code below, in an order and amounts that N decides
 *   long          prints a sum over some thousands of blocks
 *   answer        prints what answer() returns
 *   patch         makes answer() return what other_answer() does
 *   poke N        if N is 1, does that through /proc/self/mem, which needs no flush of the cache
 *   fork ( ... )  has a child do those steps; so do `exec`, `spawn` and `thread`
 *   beside ( ... )      as `exec`, but goes on at once, until a step `wait`
 *   killed US ( ... )   as `exec`, but kills the child after so many microseconds
 *   run PATH ( ... )    as `exec`, of another program
 *   again         execs itself, to do the remaining steps
 *   copy FROM TO  writes over a file, and keeps its inode and its time
 *   close, setuid N, and pause, which prints the pid and reads a line */
#define _GNU_SOURCE
#include "apart.h"

#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef ANSWER
#define ANSWER 1
#endif

enum { PAGE = 4096, MOST_WORDS = 64 };

static const char *self;

static void check(int holds, const char *what)
{
    if (!holds) {
        perror(what);
        _exit(1);
    }
}

/* --- Kinds of code --- */

APART static uint64_t branches(uint64_t x)
{
    switch (x % 7) {
    case 0:
        return x * 3;
    case 1:
        return x >> 3;
    case 2:
        return x ^ 0x123456789abc;
    case 3:
        return x / 11;
    case 4:
        return ~x;
    default:
        return x + 1;
    }
}

APART static uint64_t floats(uint64_t x)
{
    double value = (double)(x % 1000) - 500;
    return (uint64_t)(int64_t)(__builtin_fabs(value) * 1.5 + (float)value / 3);
}

APART static uint64_t recursion(uint64_t x)
{
    return x % 4 ? recursion(x - 1) * 5 + branches(x) : x;
}

static __thread sigjmp_buf recovery;

static void recover(int number)
{
    siglongjmp(recovery, number);
}

APART static uint64_t faults(uint64_t x)
{
    static uint64_t cell = 9;
    uint64_t *volatile address = x % 512 ? &cell : NULL;
    if (sigsetjmp(recovery, 0))
        return 77;
    return x + *address;
}

#ifdef __riscv
static __thread uint8_t seen[16];

/* The handler sees a vector that is only a constant in the code where the fault is. */
#define VECTORS(name, constant)                                                                    \
    APART static uint64_t name(uint64_t x)                                                         \
    {                                                                                              \
        uint64_t *volatile address = x % 512 ? &x : NULL;                                          \
        uint8_t *out = seen;                                                                       \
        if (!sigsetjmp(recovery, 0))                                                               \
            __asm__ volatile(".option push\n.option arch, +v\n"                                    \
                             "vsetivli zero, 16, e8, m1, ta, ma\n vid.v v1\n vadd.vi v2, v1, %1\n" \
                             "vse8.v v2, (%2)\n vmv.v.i v3, %1\n ld zero, (%0)\n.option pop"       \
                             :                                                                     \
                             : "r"(address), "i"(constant), "r"(out)                               \
                             : "memory");                                                          \
        uint64_t left;                                                                             \
        __asm__ volatile(".option push\n.option arch, +v\n vsetvli zero, %1, e8, m1, ta, ma\n"     \
                         "vadd.vv v3, v3, v2\n vmv.x.s %0, v3\n.option pop"                        \
                         : "=r"(left)                                                              \
                         : "r"(1 + x % 5));                                                        \
        return x * seen[x % 16] + left;                                                            \
    }
#else
typedef uint8_t Bytes __attribute__((vector_size(16)));

#define VECTORS(name, constant)                         \
    APART static uint64_t name(uint64_t x)              \
    {                                                   \
        volatile Bytes bytes = (Bytes){0} + (uint8_t)x; \
        bytes = (bytes ^ (constant)) >> 1;              \
        return x * bytes[x % 16];                       \
    }
#endif

VECTORS(some_vectors, 5)
VECTORS(other_vectors, 11)

APART static uint64_t work(unsigned n)
{
    static uint64_t (*const kinds[])(uint64_t) = {branches, floats,       recursion,
                                                  faults,   some_vectors, other_vectors};
    enum { KINDS = sizeof kinds / sizeof *kinds };
    uint64_t sum = 0;
    for (unsigned k = 0; k < KINDS; k++)
        for (unsigned i = 0; i < 4200 + 100 * n; i++)
            sum = sum * 31 + kinds[(n % 2 ? n + KINDS - k : n + k) % KINDS](i + n);
    return sum;
}

#define TIMES_4(text) text text text text
#define TIMES_2048(text) TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(text text)))))

APART static uint64_t many_blocks(void)
{
    static volatile uint64_t sum = 1;
    TIMES_2048(sum = branches(sum);)
    return sum;
}

enum { ANSWER_BYTES = 8 };

APART __attribute__((aligned(ANSWER_BYTES))) static int answer(void)
{
    return ANSWER;
}

APART __attribute__((aligned(ANSWER_BYTES))) static int other_answer(void)
{
    return 7;
}

static void patch(void)
{
    char *code = (char *)answer, *page = code - (uintptr_t)code % PAGE;
    check(mprotect(page, 2 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0, "mprotect");
    memcpy(code, (char *)other_answer, ANSWER_BYTES);
    check(mprotect(page, 2 * PAGE, PROT_READ | PROT_EXEC) == 0, "mprotect");
    __builtin___clear_cache(code, code + ANSWER_BYTES);
}

static void poke(int changes)
{
    static int (*const sources[])(void) = {answer, other_answer};
    int memory = open("/proc/self/mem", O_WRONLY);
    check(pwrite(memory, sources[changes], ANSWER_BYTES, (off_t)answer) == ANSWER_BYTES, "poke");
    close(memory);
}

/* --- Steps --- */

static void copy(const char *from, const char *to)
{
    static char bytes[4 << 20];
    struct stat before;
    int in = open(from, O_RDONLY), out = open(to, O_WRONLY);
    ssize_t size = read(in, bytes, sizeof bytes);
    check(fstat(out, &before) == 0 && size > 0 && write(out, bytes, size) == size, "copy");
    futimens(out, (struct timespec[]){before.st_atim, before.st_mtim});
    close(in);
    close(out);
}

static void *do_steps(void *steps);

/* Copies the steps in brackets, and returns the word after them. */
static char **take_group(char **word, char **group)
{
    for (int depth = 1; ++word, depth += (**word == '(') - (**word == ')');)
        *group++ = *word;
    *group = NULL;
    return word + 1;
}

static char **start_child(const char *how, char **word)
{
    const char *operand = **word == '(' ? self : *word++;
    char *argv[MOST_WORDS] = {(char *)(strcmp(how, "run") ? self : operand)};
    word = take_group(word, argv + 1);
    pthread_t thread;
    pid_t child;
    int status = 0;
    if (!strcmp(how, "thread")) {
        check(!pthread_create(&thread, NULL, do_steps, argv + 1) && !pthread_join(thread, NULL),
              how);
        return word;
    }
    if (!strcmp(how, "spawn")) {
        check(posix_spawn(&child, self, NULL, NULL, argv, environ) == 0, how);
    } else if ((child = fork()) == 0) {
        if (strcmp(how, "fork"))
            check(execv(argv[0], argv) == 0, argv[0]);
        _exit(do_steps(argv + 1) != NULL);
    }
    if (!strcmp(how, "beside"))
        return word;
    if (!strcmp(how, "killed") && usleep(atoi(operand)) == 0)
        kill(child, SIGKILL);
    check(waitpid(child, &status, 0) == child && (!status || !strcmp(how, "killed")), how);
    return word;
}

static void *do_steps(void *steps)
{
    for (char **word = steps; *word;) {
        const char *step = *word++;
        if (!strcmp(step, "work")) {
            dprintf(1, "%lx\n", work(atoi(*word++)));
        } else if (!strcmp(step, "long")) {
            dprintf(1, "%lx\n", many_blocks());
        } else if (!strcmp(step, "answer")) {
            dprintf(1, "%d\n", answer());
        } else if (!strcmp(step, "patch")) {
            patch();
        } else if (!strcmp(step, "poke")) {
            poke(atoi(*word++));
        } else if (!strcmp(step, "copy")) {
            copy(word[0], word[1]);
            word += 2;
        } else if (!strcmp(step, "wait")) {
            for (int status; wait(&status) > 0;)
                check(!status, step);
        } else if (!strcmp(step, "close")) {
            closefrom(3);
        } else if (!strcmp(step, "setuid")) {
            check(setuid(atoi(*word++)) == 0, step);
        } else if (!strcmp(step, "pause")) {
            dprintf(1, "pid %d\n", getpid());
            check(read(0, &(char){0}, 1) == 1, step);
        } else if (!strcmp(step, "again")) {
            word[-1] = (char *)self;
            check(execv(self, word - 1) == 0, step);
        } else {
            word = start_child(step, word);
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    self = argv[0];
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover, .sa_flags = SA_NODEFER}, NULL);
    return argc < 2 || do_steps(argv + 1) != NULL;
}
