// Does what its arguments say, in order, for tests that look at the emulator from outside.
#include "cases/spin.h"
#include "pick.h"

#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>

SPIN(counted);

static char **words;

static void spin(void)
{
    counted(atol(*words++));
}

static void print_arguments(void)
{
    printf("%s\n", program_invocation_name);
    while (*words)
        puts(*words++);
}

static void print_variable(void)
{
    puts(getenv(*words++) ?: "unset");
}

static void print_system(void)
{
    struct utsname names;
    uname(&names);
    const u64 event_stream = PICK(0, 4); /* of which Linux tells, and QEMU does not */
    printf("%s %s %#lx\n", names.machine, names.release, getauxval(AT_HWCAP) & ~event_stream);
}

static void print_file(void)
{
    FILE *file = fopen(*words++, "r");
    for (int c; file && (c = getc(file)) != EOF;)
        putchar(c);
}

static void probe(void)
{
    long pairs[] = {4, 0, 999, 1};
    long result = syscall(258, pairs, 2, 0, 0, 0);
    printf("%ld %#lx %ld\n", result, pairs[1], pairs[2]);
}

static void print_seed(void)
{
    printf("%lx\n", *(u64 *)getauxval(AT_RANDOM));
}

static void print_chance(void)
{
    u64 values[3] = {0};
    struct timespec now;
    if (getrandom(values, 8, 0) + read(open("/dev/urandom", O_RDONLY), values + 1, 8) != 16)
        abort();
    clock_gettime(CLOCK_REALTIME, &now);
    __asm__ volatile(PICK("rdtime %0", "mrs %0, cntvct_el0") : "=r"(values[2]));
    printf("%lx %lx %lu %ld.%ld %ld\n", values[0], values[1], values[2], now.tv_sec, now.tv_nsec,
           clock());
}

// Sleeps until a time 50 ms from now, and prints the milliseconds that passed.
static void sleep_until(void)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    long nanoseconds = start.tv_nsec + 50000000;
    end = (struct timespec){start.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%ld\n", (end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000);
}

static void use_stack(void)
{
    volatile char large[atol(*words++)];
    for (long i = (long)sizeof large - 1; i >= 0; i -= PAGE)
        large[i] = 1;
}

static void reserve(void)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    printf("%p\n", mmap(NULL, atol(*words++), PROT_NONE, flags, -1, 0));
}

static void take_descriptors(void)
{
    int null = open("/dev/null", O_WRONLY);
    for (int fd = 0; fd < 1100; fd++)
        dup2(null, fd);
    for (int fd = 0; fd < 1100; fd++)
        close(fd);
    close_range(0, ~0U, 0);
}

static void starve(void)
{
    const int resources[] = {RLIMIT_NOFILE, RLIMIT_FSIZE, RLIMIT_DATA};
    for (int i = 0; i < 3; i++)
        setrlimit(resources[i], &(struct rlimit){i == 2 ? 1 << 20 : 0, i == 2 ? 1 << 20 : 0});
    if (chdir("/"))
        abort();
}

static void run(void)
{
    execv(*words, words);
    perror("execv");
    exit(127);
}

static void try_to_run(void)
{
    char *program = *words++;
    execl(program, program, NULL);
}

static void do_nothing(UNUSED int sig, UNUSED siginfo_t *info, UNUSED void *context)
{
}

// From now on, a signal that is harmless to any program comes each millisecond.
static void pester(void)
{
    timer_t timer;
    on_signal(SIGURG, do_nothing, SA_RESTART);
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGURG}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL);
}

// The child does the rest, and the parent exits with its status.
static void fork_and_wait(void)
{
    pid_t pid = fork();
    if (pid)
        exit(reap(pid));
}

static void become_daemon(void)
{
    if (daemon(1, 0))
        abort();
}

// Waits until a file exists, for half a minute at most.
static void await(void)
{
    for (int i = 0; i < 3000 && access(*words, F_OK); i++)
        usleep(10000);
    words++;
}

static void touch(void)
{
    close(creat(*words++, 0600));
}

static void send_signal(void)
{
    raise(atoi(*words++));
}

static void unknown_call(void)
{
    syscall(9999);
}

static void store_to_null(void)
{
    __asm__ volatile(PICK(".option push; .option norvc; bad_store: sw zero, 8(zero); .option pop",
                          "mov x0, 0; bad_store: str wzr, [x0, 8]")
                     :
                     :
                     : PICK("zero", "x0"));
}

static void illegal(void)
{
    __asm__ volatile("bad_instruction: " PICK(".4byte 0x1234500b", ".inst 0x0234500b"));
}

static void jump_to_data(void)
{
    ((void (*)(void))(void *)&words)();
}

static void quit(void)
{
    exit(atoi(*words));
}

static const struct {
    const char *name;
    void (*act)(void);
} actions[] = {
    {"spin", spin},
    {"args", print_arguments},
    {"getenv", print_variable},
    {"uname", print_system},
    {"cat", print_file},
    {"hwprobe", probe},
    {"seed", print_seed},
    {"chance", print_chance},
    {"sleep", sleep_until},
    {"stack", use_stack},
    {"reserve", reserve},
    {"descriptors", take_descriptors},
    {"starve", starve},
    {"exec", run},
    {"try", try_to_run},
    {"pester", pester},
    {"fork", fork_and_wait},
    {"daemon", become_daemon},
    {"await", await},
    {"touch", touch},
    {"raise", send_signal},
    {"unknown", unknown_call},
    {"null", store_to_null},
    {"illegal", illegal},
    {"data", jump_to_data},
    {"exit", quit},
};

int main(UNUSED int argc, char **argv)
{
    for (words = argv + 1; *words; fflush(stdout)) {
        size_t i = 0;
        while (strcmp(actions[i].name, *words) != 0)
            if (++i == sizeof actions / sizeof *actions)
                abort();
        words++;
        actions[i].act();
    }
    return 0;
}
