// Seccomp filters: each action, what threads and programs inherit, and random programs, which
// the kernel must judge and run alike.
#include "cases/check.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <stddef.h>
#include <sys/prctl.h>

#if defined __riscv
#define ARCH AUDIT_ARCH_RISCV64
#elif defined __aarch64__
#define ARCH AUDIT_ARCH_AARCH64
#else
#define ARCH AUDIT_ARCH_X86_64
#endif

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define COUNT(array) (sizeof(array) / sizeof *(array))

static long install(struct sock_filter *code, unsigned length, int flags)
{
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){length, code});
}

static long judge_getppid(uint32_t verdict, int flags)
{
    struct sock_filter code[] = {
        LOAD(arch),      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCH, 0, 3),
        LOAD(nr),        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
        RETURN(verdict), RETURN(SECCOMP_RET_ALLOW),
    };
    return install(code, COUNT(code), flags);
}

static int try_getppid(void)
{
    return ERR(syscall(SYS_getppid, 0x55));
}

static int in_child(int (*work)(uint32_t), uint32_t argument)
{
    pid_t pid = fork();
    if (!pid)
        _exit(work(argument));
    return reap(pid);
}

static int act(uint32_t verdict)
{
    return judge_getppid(verdict, 0) ? 100 : try_getppid();
}

static void on_trap(int signal UNUSED, siginfo_t *info, void *context UNUSED)
{
    _exit(info->si_code == 1 && info->si_syscall == SYS_getppid && info->si_arch == ARCH &&
                  (u64)info->si_call_addr - (u64)syscall < 100
              ? info->si_errno
              : 101);
}

static int act_with_handler(uint32_t verdict)
{
    on_signal(SIGSYS, on_trap, 0);
    return act(verdict);
}

static int act_after_another(uint32_t verdict)
{
    judge_getppid(SECCOMP_RET_ERRNO | 5, 0);
    return act(verdict);
}

static void *thread_acts(void *verdict)
{
    return (void *)(u64)(act((u64)verdict) + 1);
}

static int act_in_thread(uint32_t verdict)
{
    pthread_t thread;
    void *result = NULL;
    pthread_create(&thread, NULL, thread_acts, (void *)(u64)verdict);
    pthread_join(thread, &result);
    return (int)(u64)result + try_getppid();
}

static sem_t ready, go;

static void *thread_waits(void *has_own)
{
    if (has_own)
        judge_getppid(SECCOMP_RET_ERRNO | 1, 0);
    sem_post(&ready);
    sem_wait(&go);
    return (void *)(u64)try_getppid();
}

static int synchronise(uint32_t has_own)
{
    pthread_t thread;
    void *result = NULL;
    judge_getppid(SECCOMP_RET_ERRNO | 2, 0);
    pthread_create(&thread, NULL, thread_waits, (void *)(u64)has_own);
    sem_wait(&ready);
    long refused = judge_getppid(SECCOMP_RET_ERRNO | 3, SECCOMP_FILTER_FLAG_TSYNC);
    sem_post(&go);
    pthread_join(thread, &result);
    return (refused > 0 ? 0x40 : 0) + (int)(u64)result * 8 + try_getppid();
}

static void *thread_sleeps(void *tid)
{
    *(volatile pid_t *)tid = gettid();
    for (;;)
        pause();
    return NULL;
}

static const char *status_of(pid_t tid)
{
    static char text[4096];
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/status", tid);
    ssize_t size = read(open(path, O_RDONLY), text, sizeof text - 1);
    text[size < 0 ? 0 : size] = '\0';
    return text;
}

static int drop_privileges_of_sleeper(uint32_t unused UNUSED)
{
    static volatile pid_t tid;
    pthread_create(&(pthread_t){0}, NULL, thread_sleeps, (void *)&tid);
    while (!tid || !strstr(status_of(tid), "sleeping"))
        usleep(1000);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    judge_getppid(SECCOMP_RET_ALLOW, SECCOMP_FILTER_FLAG_TSYNC);
    return strstr(status_of(tid), "NoNewPrivs:\t1") != NULL;
}

static int count_filters(void)
{
    char text[4096] = "", *line = NULL;
    if (read(open("/proc/self/status", O_RDONLY), text, sizeof text - 1) > 0)
        line = strstr(text, "Seccomp_filters:");
    return line ? atoi(strchr(line, '\t')) : 0;
}

static int execute(uint32_t unused UNUSED)
{
    char before[16];
    snprintf(before, sizeof before, "%d", count_filters());
    judge_getppid(SECCOMP_RET_ERRNO | 6, 0);
    judge_getppid(SECCOMP_RET_ERRNO | 7, 0);
    execl("/proc/self/exe", "seccomp", before, NULL);
    return 100;
}

static int be_strict(uint32_t call)
{
    if (prctl(PR_GET_SECCOMP) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT))
        return 9; // a container has a filter already
    syscall(call, 1, "", 0);
    return (int)syscall(SYS_exit, 9);
}

static void actions(void)
{
    check("allow", in_child(act, SECCOMP_RET_ALLOW), 0);
    check("log", in_child(act, SECCOMP_RET_LOG), 0);
    check("errno", in_child(act, SECCOMP_RET_ERRNO | EPERM), EPERM);
    check("  at most", in_child(act, SECCOMP_RET_ERRNO | 0x5000), 0xff);
    check("  that the kernel keeps for itself", in_child(act, SECCOMP_RET_ERRNO | 513), 1);
    check("trace", in_child(act, SECCOMP_RET_TRACE), ENOSYS);
    check("notify", in_child(act, SECCOMP_RET_USER_NOTIF), ENOSYS);
    check("trap", in_child(act_with_handler, SECCOMP_RET_TRAP | 9), 9);
    check("kill", in_child(act_with_handler, SECCOMP_RET_KILL_THREAD), 0x100 + SIGSYS);
    check("unknown", in_child(act, 0x12340000), 0x100 + SIGSYS);
    check("kill a thread", in_child(act_in_thread, SECCOMP_RET_KILL_THREAD), 0);
    check("kill from a thread", in_child(act_in_thread, SECCOMP_RET_KILL_PROCESS), 0x100 + SIGSYS);
    check("a thread's own", in_child(act_in_thread, SECCOMP_RET_ERRNO | 3), 4);
    check("the harsher wins", in_child(act_after_another, SECCOMP_RET_ALLOW), 5);
    check("  or the newer", in_child(act_after_another, SECCOMP_RET_ERRNO | 6), 6);
    check("for all threads", in_child(synchronise, 0), 3 * 8 + 3);
    check("  unless one has its own", in_child(synchronise, 1), 0x40 + 1 * 8 + 2);
    check("after exec", in_child(execute, 0), 0x27);
    check("strict", in_child(be_strict, SYS_write), 9);
    check("  kills", in_child(be_strict, SYS_getpid) % 0x100, SIGKILL);
}

static void refusals(void)
{
    uint32_t action = SECCOMP_RET_TRAP;
    check("available", ERR(syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action)), 0);
    action++;
    check("  or not", ERR(syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action)), EOPNOTSUPP);
    check("no program", ERR(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL)), EFAULT);
    check("no code", ERR(install((void *)8, 1, 0)), EFAULT);
    check("empty", ERR(install((void *)8, 0, 0)), EINVAL);
    check("too long", ERR(install((void *)8, BPF_MAXINSNS + 1, 0)), EINVAL);
    check("unknown flag", ERR(judge_getppid(0, 1 << 20)), EINVAL);
    check("unknown operation", ERR(syscall(SYS_seccomp, 99, 0, 0)), EINVAL);
    check("unknown mode", ERR(prctl(PR_SET_SECCOMP, 99)), EINVAL);
}

static uint32_t random_below(uint32_t limit)
{
    static u64 state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(state >> 32) % limit;
}

// Most are valid. None reads the call's number or address, which differ between processors.
static struct sock_filter random_insn(void)
{
    static const uint8_t codes[] = {
        BPF_LD | BPF_ABS,  BPF_LD | BPF_IMM,   BPF_LD | BPF_MEM,  BPF_LD | BPF_LEN,
        BPF_LDX | BPF_IMM, BPF_LDX | BPF_MEM,  BPF_LDX | BPF_LEN, BPF_ST,
        BPF_STX,           BPF_MISC | BPF_TXA, BPF_MISC | BPF_TAX};
    uint32_t kind = random_below(20), source = random_below(2) * BPF_X;
    uint16_t code = kind < 8    ? codes[random_below(COUNT(codes))]
                    : kind < 15 ? BPF_ALU | random_below(11) << 4 | source
                    : kind < 19 ? BPF_JMP | random_below(5) << 4 | source
                                : random_below(0x110);
    uint32_t k = random_below(4) ? random_below(3) : random_below(2) ? random_below(40) : -kind;
    if (code == (BPF_LD | BPF_ABS))
        k = 16 + 2 * random_below(26);
    if (code == BPF_RET || code == (BPF_RET | BPF_A))
        code = BPF_MISC;
    return (struct sock_filter){code, random_below(3), random_below(3), k};
}

// Each filter judges only the call of getppid whose last argument is its own number.
static int run_random_programs(uint32_t count)
{
    enum { HEAD = 10, BODY = 4 };
    for (uint32_t number = 1; number <= count; number++) {
        struct sock_filter code[] = {
            LOAD(nr),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 2),
            LOAD(args[5]),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 1, 0),
            RETURN(SECCOMP_RET_ALLOW),
            LOAD(args[1]),
            BPF_STMT(BPF_ST, 0),
            BPF_STMT(BPF_ALU | BPF_OR | BPF_K, 0x41),
            BPF_STMT(BPF_MISC | BPF_TAX, 0),
            LOAD(args[2]),
            [HEAD + BODY] = BPF_STMT(BPF_ALU | BPF_XOR | BPF_K, 0x111),
            BPF_STMT(BPF_ALU | BPF_XOR | BPF_K, 0x2222),
            BPF_STMT(BPF_ALU | BPF_MUL | BPF_K, 0x9e3779b1),
            BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 21),
            BPF_STMT(BPF_ALU | BPF_OR | BPF_K, SECCOMP_RET_ERRNO),
            BPF_STMT(BPF_RET | BPF_A, 0),
        };
        int x_may_be_zero = 0, may_skip_end = 0;
        for (int i = 0; i < BODY; i++) {
            struct sock_filter insn = random_insn();
            if (insn.code == (BPF_ALU | BPF_DIV | BPF_X) && x_may_be_zero) // that would kill
                insn.code = BPF_ALU | BPF_ADD | BPF_X;
            x_may_be_zero |= BPF_CLASS(insn.code) == BPF_LDX || insn.code == BPF_MISC;
            may_skip_end |= insn.code == (BPF_JMP | BPF_JA) && insn.k > 2 && insn.k < 10;
            code[HEAD + i] = insn;
        }
        if (!may_skip_end && install(code, COUNT(code), 0) == 0)
            printf("%u:%d ", number,
                   ERR(syscall(SYS_getppid, 0x1234567890abcdef, 0x87654321L, 77L, -5L, 1L << 40,
                               (long)number)));
    }
    return puts("") < 0 || fflush(stdout);
}

static int divide_by_zero(uint32_t unused UNUSED)
{
    struct sock_filter code[] = {BPF_STMT(BPF_ALU | BPF_DIV | BPF_X, 0), RETURN(SECCOMP_RET_ALLOW)};
    return (int)install(code, COUNT(code), 0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return (count_filters() - atoi(argv[1])) * 0x10 * (prctl(PR_GET_SECCOMP) == 2) +
               try_getppid();
    check("privileges of other threads", in_child(drop_privileges_of_sleeper, 0), 1);
    check("no new privileges", ERR(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)), 0);
    actions();
    refusals();
    check("division by zero", in_child(divide_by_zero, 0), 0x100 + SIGSYS);
    check("random programs", in_child(run_random_programs, 1000), 0);
    return done();
}
