// flags: -O2 -static
// A signal frame must carry NZCV, FPCR, FPSR and whole vector registers both ways. A handler may
// move its records, a damaged frame is refused, and sigaction has a restorer.
#include "cases/check.h"
#include <sys/auxv.h>
#include <ucontext.h>
static u64 seen_magic, seen_nzcv, seen_fpcr, seen_high;

static void handler(int sig UNUSED, siginfo_t *info UNUSED, void *context)
{
    mcontext_t *m = &((ucontext_t *)context)->uc_mcontext;
    struct fpsimd_context *f = (void *)m->__reserved;
    seen_magic = f->head.magic, seen_nzcv = m->pstate >> 28 & 15, seen_fpcr = f->fpcr,
    seen_high = f->vregs[20] >> 64;
    m->pc += 4;
    m->pstate ^= 15UL << 28;
    f->vregs[21] = (__uint128_t)0x99 << 64;
    asm volatile("movi v20.2d, #0\n msr fpcr, xzr\n msr fpsr, xzr" : : : "v20");
}

static void signal_frame(void)
{
    u64 nzcv, fpcr, fpsr, kept, edited;
    asm volatile("dup v20.2d, %5\n msr fpcr, %6\n msr fpsr, %7\n cmp %5, %5\n"
                 "brk #0\n"
                 "mrs %0, nzcv\n mrs %1, fpcr\n mrs %2, fpsr\n mov %3, v20.d[1]\n mov %4, "
                 "v21.d[1]\n msr fpcr, xzr"
                 : "=r"(nzcv), "=r"(fpcr), "=r"(fpsr), "=r"(kept), "=r"(edited)
                 : "r"(0x55UL), "r"(0x1400000UL), "r"(0x8000010UL)
                 : "v20", "v21", "cc", "memory");
    check("frame: first record", seen_magic, FPSIMD_MAGIC);
    check("frame: NZCV", seen_nzcv, 6);
    check("frame: FPCR", seen_fpcr, 0x1400000);
    check("frame: upper half of v20", seen_high, 0x55);
    check("restored FPCR", fpcr, 0x1400000);
    check("restored FPSR", fpsr, 0x8000010);
    check("restored v20", kept, 0x55);
    check("edited NZCV", nzcv >> 28, 9);
    check("edited v21", edited, 0x99);
}

static void step_over(int sig UNUSED, siginfo_t *info, void *context)
{
    mcontext_t *m = &((ucontext_t *)context)->uc_mcontext;
    u64 *caller = *(u64 **)__builtin_frame_address(0);
    check("the ucontext follows the siginfo", (char *)context - (char *)info, 128);
    check("x29 leads to a record above the frame", (char *)caller - (char *)info, 4688);
    check("it has x29 and x30", caller[0] == m->regs[29] && caller[1] == m->regs[30], 1);
    check("a breakpoint's address", info->si_code == TRAP_BRKPT && (u64)info->si_addr == m->pc, 1);
    m->pc += 4;
}

typedef enum { MOVED, NO_FLOATS, SHORT_FLOATS, UNKNOWN_RECORD, NO_END, KERNEL_MODE } Change;
static Change change;

static void change_frame(int sig UNUSED, siginfo_t *info UNUSED, void *context)
{
    mcontext_t *m = &((ucontext_t *)context)->uc_mcontext;
    struct fpsimd_context *floats = (void *)m->__reserved;
    struct _aarch64_ctx *end = (void *)(floats + 1);
    m->pc += 4;
    if (change == MOVED) {
        floats = memmove(m->__reserved + 32, floats, sizeof *floats);
        memset(floats + 1, 0, sizeof *end);
        *(struct _aarch64_ctx *)m->__reserved = (struct _aarch64_ctx){ESR_MAGIC, 32};
        floats->vregs[9] = 7;
    } else if (change == NO_FLOATS) {
        floats->head = (struct _aarch64_ctx){0};
    } else if (change == SHORT_FLOATS) {
        floats->head.size -= 16;
    } else if (change == KERNEL_MODE) {
        m->pstate |= 5;
    } else {
        *end = (struct _aarch64_ctx){change == NO_END ? ESR_MAGIC : 0x1234, 4096 - sizeof *floats};
    }
}

static int status_after(Change wanted)
{
    change = wanted;
    pid_t child = fork();
    if (child)
        return reap(child);
    u64 v9;
    asm volatile("brk #1\n fmov %0, d9" : "=r"(v9) : : "v9", "memory");
    _exit((int)v9);
}

volatile int restored;
void restorer(void);
asm(".text; restorer: adrp x0, restored; mov w1, #1; str w1, [x0, :lo12:restored]\n"
    "mov x8, #139; svc #0");

static void do_nothing(int sig UNUSED)
{
}

static void restorers(void)
{
    enum { HAS_RESTORER = 0x04000000 };
    struct {
        void (*handler)(int);
        u64 flags;
        void (*restorer)(void);
        u64 mask;
    } action = {do_nothing, 0, restorer, 0x30}, old;
    syscall(SYS_rt_sigaction, SIGUSR1, &action, NULL, 8);
    raise(SIGUSR1);
    check("a restorer without its flag", restored, 0);
    action.flags = HAS_RESTORER;
    syscall(SYS_rt_sigaction, SIGUSR1, &action, NULL, 8);
    raise(SIGUSR1);
    check("a restorer with it", restored, 1);
    syscall(SYS_rt_sigaction, SIGUSR1, NULL, &old, 8);
    check("sigaction gives all back", memcmp(&old, &action, sizeof old), 0);
}

int main(void)
{
    on_signal(SIGTRAP, handler, 0);
    repeat(signal_frame);
    on_signal(SIGTRAP, step_over, 0);
    asm volatile("brk #0" : : : "memory");

    on_signal(SIGTRAP, change_frame, 0);
    check("floats after another record", status_after(MOVED), 7);
    check("no floats", status_after(NO_FLOATS), 0x100 + SIGSEGV);
    check("too few floats", status_after(SHORT_FLOATS), 0x100 + SIGSEGV);
    check("an unknown record", status_after(UNKNOWN_RECORD), 0x100 + SIGSEGV);
    check("records with no end", status_after(NO_END), 0x100 + SIGSEGV);
    check("the kernel's mode", status_after(KERNEL_MODE), 0x100 + SIGSEGV);

    restorers();
    check("AT_MINSIGSTKSZ", getauxval(AT_MINSIGSTKSZ), 4720);
    check("a small stack", ERR(sigaltstack(&(stack_t){pages(2, RW), 0, 5119}, NULL)), ENOMEM);
    check("the smallest", ERR(sigaltstack(&(stack_t){pages(2, RW), 0, 5120}, NULL)), 0);
    return done();
}
