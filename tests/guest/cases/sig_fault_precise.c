// flags: -O2 -static
// A fault in mid-block reports its own pc, address and cause. Earlier instructions have taken
// effect, later ones have not, and the handler's edits to the context are honoured.
#include "check.h"
#include "pick.h"
#include <ucontext.h>

static volatile struct {
    u64 sig, code, addr, pc, t0, t1;
} seen;

#define PC PICK(__gregs[0], pc)
#define REGISTERS PICK(__gregs, regs) /* t0 and t1 are x5 and x6 */
#define BEFORE                                                              \
    PICK(".option push; .option norvc; lla %0,1f; li t0,1; li t1,0x33; 1:", \
         "adr %0,1f; mov x5,1; mov x6,0x33; 1:")
#define AFTER PICK("; li t0,2; mv %1,t1; .option pop", "; mov x5,2; mov %1,x6")

static void fault(int sig, siginfo_t *si, void *ctx)
{
    mcontext_t *m = &((ucontext_t *)ctx)->uc_mcontext;
    seen.sig = sig, seen.code = si->si_code, seen.addr = (u64)si->si_addr;
    seen.pc = m->PC, seen.t0 = m->REGISTERS[5], seen.t1 = m->REGISTERS[6];
    m->PC += 4;
    m->REGISTERS[6] = 0x55;
}

// A cause of 0 leaves the cause and address unchecked.
#define T(why, insn, at, wantsig, cause)                               \
    do {                                                               \
        u64 pc, t1;                                                    \
        seen.sig = 0;                                                  \
        __asm__ volatile(BEFORE insn AFTER                             \
                         : "=&r"(pc), "=r"(t1)                         \
                         : "r"(at)                                     \
                         : "x5", "x6", "memory");                      \
        check(why, seen.sig, wantsig);                                 \
        if (cause) {                                                   \
            check("  si_code", seen.code, cause);                      \
            check("  si_addr error", seen.addr - (u64)(at), 0);        \
        }                                                              \
        check("  pc error", seen.pc - pc, 0);                          \
        check("  t0, t1 at the fault", seen.t0 << 8 | seen.t1, 0x133); \
        check("  t1 afterwards", t1, 0x55);                            \
    } while (0)

static char *none, *ro, *gone, *past_end;

static void one_round(void)
{
    T("load, unmapped", PICK("ld t1,0(%2)", "ldr x6,[%2]"), gone + 24, SIGSEGV, SEGV_MAPERR);
    T("load, no access", PICK("lbu t1,0(%2)", "ldrb w6,[%2]"), none + 3, SIGSEGV, SEGV_ACCERR);
    T("load into x0", PICK("lw zero,0(%2)", "ldr wzr,[%2]"), none, SIGSEGV, SEGV_ACCERR);
    T("store, read-only", PICK("sd t1,0(%2)", "str x6,[%2]"), ro + 8, SIGSEGV, SEGV_ACCERR);
    T("amo, read-only", PICK("amoadd.d t1,t0,(%2)", ".arch_extension lse; ldadd x5,x6,[%2]"), ro,
      SIGSEGV, SEGV_ACCERR);
    T("load past end of file", PICK("ld t1,0(%2)", "ldr x6,[%2]"), past_end, SIGBUS, BUS_ADRERR);
    T("load, impossible address", PICK("ld t1,0(%2)", "ldr x6,[%2]"), 0x4141414141414140, SIGSEGV,
      0);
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
