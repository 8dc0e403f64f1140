// flags: -O2 -static
// A fault in mid-block reports its own pc, address and cause. Earlier instructions have taken
// effect, later ones have not, and the handler's edits to the context are honoured.
#include "check.h"
#include <ucontext.h>

static volatile struct {
    u64 sig, code, addr, pc, t0, t1;
} seen;

static void fault(int sig, siginfo_t *si, void *ctx)
{
    unsigned long *r = ((ucontext_t *)ctx)->uc_mcontext.__gregs;
    seen.sig = sig, seen.code = si->si_code, seen.addr = (u64)si->si_addr;
    seen.pc = r[0], seen.t0 = r[5], seen.t1 = r[6];
    r[0] += 4;
    r[6] = 0x55;
}

// A cause of 0 leaves the cause and address unchecked.
#define T(why, insn, at, wantsig, cause)                                                        \
    do {                                                                                        \
        u64 pc, t1;                                                                             \
        seen.sig = 0;                                                                           \
        __asm__ volatile(".option push; .option norvc; lla %0,1f; li t0,1; li t1,0x33; 1:" insn \
                         "; li t0,2; mv %1,t1; .option pop"                                     \
                         : "=&r"(pc), "=r"(t1)                                                  \
                         : "r"(at)                                                              \
                         : "t0", "t1", "memory");                                               \
        check(why, seen.sig, wantsig);                                                          \
        if (cause) {                                                                            \
            check("  si_code", seen.code, cause);                                               \
            check("  si_addr error", seen.addr - (u64)(at), 0);                                 \
        }                                                                                       \
        check("  pc error", seen.pc - pc, 0);                                                   \
        check("  t0, t1 at the fault", seen.t0 << 8 | seen.t1, 0x133);                          \
        check("  t1 afterwards", t1, 0x55);                                                     \
    } while (0)

static char *none, *ro, *gone, *past_end;

static void one_round(void)
{
    T("load, unmapped", "ld t1,0(%2)", gone + 24, SIGSEGV, SEGV_MAPERR);
    T("load, no access", "lbu t1,0(%2)", none + 3, SIGSEGV, SEGV_ACCERR);
    T("load into x0", "lw zero,0(%2)", none, SIGSEGV, SEGV_ACCERR);
    T("store, read-only", "sd t1,0(%2)", ro + 8, SIGSEGV, SEGV_ACCERR);
    T("amo, read-only", "amoadd.d t1,t0,(%2)", ro, SIGSEGV, SEGV_ACCERR);
    T("load past end of file", "ld t1,0(%2)", past_end, SIGBUS, BUS_ADRERR);
    T("load, impossible address", "ld t1,0(%2)", 0x4141414141414140, SIGSEGV, 0);
}

int main(void)
{
    on_signal(SIGSEGV, fault, 0);
    on_signal(SIGBUS, fault, 0);
    past_end = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    none = pages(3, PROT_NONE), ro = pages(1, PROT_READ), gone = none + PAGE;
    munmap(gone, PAGE);
    repeat(one_round);
    return done();
}
