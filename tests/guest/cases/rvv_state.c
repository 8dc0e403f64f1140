// flags: -O2 -static -march=rv64gcv
// Vector state lost or trusted where it should not be: a fault in the middle of a segment, a store
// that is resumed, a handler that writes nonsense into its frame, and a signal at any moment.
#include "check.h"

#include <ucontext.h>

struct record {
    uint32_t magic, size;
    u64 vstart, vl, vtype;
};

enum { RECORD_AT = 32 * 8 + 520, FIRST_TWO = 0x0201 };

static char *edge; /* the first byte that cannot be accessed */
static volatile u64 seen_vstart, seen_address, seen_before, ticks;

static struct record *record_of(void *context)
{
    return (void *)((char *)&((ucontext_t *)context)->uc_mcontext + RECORD_AT);
}

static void on_fault(UNUSED int sig, siginfo_t *info, void *context)
{
    seen_vstart = record_of(context)->vstart;
    seen_address = (char *)info->si_addr - edge;
    seen_before = edge[-1];
    mprotect(edge, PAGE, RW);
}

static void skip(UNUSED int sig, siginfo_t *info, void *context)
{
    seen_address = (u64)info->si_addr;
    ((ucontext_t *)context)->uc_mcontext.__gregs[REG_PC] += 4;
}

static void on_trap(UNUSED int sig, UNUSED siginfo_t *info, void *context)
{
    record_of(context)->vl = 1UL << 40;
    ((ucontext_t *)context)->uc_mcontext.__gregs[REG_PC] += 4;
}

static void on_tick(UNUSED int sig, UNUSED siginfo_t *info, UNUSED void *context)
{
    __asm__ volatile("vsetvli t0, zero, e8, m8, ta, ma\n vmv.v.i v8, -1" : : : "t0");
    ticks++;
}

static void checks(void)
{
    u64 vl, value;
    memcpy(edge - 7, (char[]){1, 9, 9, 2, 9, 9, 3}, 7);
    mprotect(edge, PAGE, PROT_NONE);
    __asm__ volatile("vsetivli zero, 8, e8, m1, tu, mu\n vmv.v.i v1, 0\n vlseg3e8ff.v v1, (%2)\n"
                     "csrr %0, vl\n vsetivli zero, 1, e16, m1, ta, ma\n vmv.x.s %1, v1"
                     : "=&r"(vl), "=r"(value)
                     : "r"(edge - 7)
                     : "memory");
    check("fault-only-first: whole segments before the fault", vl, 2);
    check("and their first fields", value, FIRST_TWO);

    seen_vstart = 99;
    __asm__ volatile("vsetivli zero, 8, e8, m1, tu, mu\n vmv.v.i v0, 7\n vle8.v v1, (%0), v0.t"
                     :
                     : "r"(edge - 3)
                     : "memory");
    check("inactive elements do not fault", seen_vstart, 99);

    __asm__ volatile("vsetivli zero, 4, e8, m1, ta, ma\n vid.v v1\n vadd.vi v1, v1, 4\n"
                     "vsse8.v v1, (%0), %1"
                     :
                     : "r"(edge - 4), "r"(3)
                     : "memory");
    check("a strided store: vstart at the fault", seen_vstart, 2);
    check("its address", seen_address, 2);
    check("the element before it was stored", seen_before, 5);
    check("and the last one is afterwards", edge[5], 7);

    u64 vlmax;
    __asm__ volatile("vsetvli %1, zero, e32, m2, ta, ma\n .4byte 0x00100073\n csrr %0, vl"
                     : "=r"(vl), "=r"(vlmax)
                     :
                     : "memory");
    check("a frame's vl is cut to VLMAX", vl == vlmax, 1);
}

/* v8 counts the turns in every element, while a handler overwrites it. */
static void check_ticks(void)
{
    u64 turns = 0, least, most;
    tick_every(200);
    __asm__ volatile("vsetvli t0, zero, e32, m2, ta, ma\n vmv.v.i v8, 0\n li t1, 50\n"
                     "1: vadd.vi v8, v8, 1\n addiw %0, %0, 1\n ld t0, (%3)\n bltu t0, t1, 1b\n"
                     "vredminu.vs v1, v8, v8\n vmv.x.s %1, v1\n"
                     "vredmaxu.vs v1, v8, v8\n vmv.x.s %2, v1"
                     : "+&r"(turns), "=r"(least), "=r"(most)
                     : "r"(&ticks)
                     : "t0", "t1", "memory");
    tick_every(0);
    check("signals leave a loop's vectors alone", least == turns && most == turns, 1);
}

static void *use_vectors(void *result)
{
    __asm__ volatile("csrr t0, vxrm\n sd t0, (%0)\n csrwi vxrm, 1"
                     :
                     : "r"(result)
                     : "t0", "memory");
    return NULL;
}

/* As under QEMU, a system call destroys nothing, so a new process or thread starts with a copy. */
static void check_children(void)
{
    u64 inherited = 0, kept;
    __asm__ volatile("csrwi vxrm, 2");
    pid_t child = fork();
    if (!child) {
        use_vectors(&inherited);
        _exit((int)inherited);
    }
    check("a child process inherits vxrm", reap(child), 2);
    pthread_t thread;
    pthread_create(&thread, NULL, use_vectors, &inherited);
    pthread_join(thread, NULL);
    __asm__ volatile("csrr %0, vxrm" : "=r"(kept));
    check("so does a thread", inherited, 2);
    check("whose change is its own", kept, 2);
}

int main(void)
{
    edge = pages(2, RW) + PAGE;
    on_signal(SIGSEGV, on_fault, 0);
    on_signal(SIGTRAP, on_trap, 0);
    on_signal(SIGALRM, on_tick, SA_RESTART);
    repeat(checks);
    on_signal(SIGSEGV, skip, 0);
    __asm__ volatile("vsetivli zero, 8, e8, m1, ta, ma\n vle8.v v1, (%0)"
                     :
                     : "r"(1UL << 60)
                     : "memory");
    check("a wild address is reported", seen_address, 1UL << 60);
    check_ticks();
    check_children();
    return done();
}
