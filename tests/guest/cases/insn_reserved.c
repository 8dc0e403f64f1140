// flags: -O2 -static
// Compressed hints change nothing. Reserved encodings and rounding modes raise SIGILL at
// their own address: the ISA permits other handling, but this is what programs expect.
#include "check.h"

static sigjmp_buf env;
static void *volatile where, *volatile fault;

static void trap(int sig, siginfo_t *si, UNUSED void *uc)
{
    fault = si->si_addr;
    siglongjmp(env, sig);
}

// Yields 0 if a0 came through unchanged, else the signal if it named the right address, else -1.
#define T(why, setup, insn, want)                                                      \
    do {                                                                               \
        volatile long got = sigsetjmp(env, 1);                                         \
        if (!got)                                                                      \
            __asm__ volatile("lla t0,1f; sd t0,0(%1); mv a0,sp;" setup "; 1:" insn ";" \
                             "sub t0,a0,sp; snez t0,t0; neg %0,t0"                     \
                             : "=r"(got)                                               \
                             : "r"(&where)                                             \
                             : "t0", "a0", "a2", "ft0", "memory");                     \
        else if (fault != where)                                                       \
            got = -1;                                                                  \
        __asm__ volatile("fsrm zero");                                                 \
        check(why, got, want);                                                         \
    } while (0)

static void one_round(void)
{
    T("c.nop 1", "", ".2byte 0x0005", 0);
    T("c.addi a0,0", "", ".2byte 0x0501", 0);
    T("c.li x0,1", "", ".2byte 0x4005", 0);
    T("c.lui x0,2", "", ".2byte 0x6009", 0);
    T("c.mv x0,a0", "", ".2byte 0x802a", 0);
    T("c.add x0,a0", "", ".2byte 0x902a", 0);
    T("c.slli x0,1", "", ".2byte 0x0006", 0);
    T("c.slli a0,0", "", ".2byte 0x0502", 0);
    T("c.srli a0,0", "", ".2byte 0x8101", 0);
    T("c.srai a0,0", "", ".2byte 0x8501", 0);
    T("all zero", "", ".2byte 0x0000", SIGILL);
    T("c.addi4spn a2,0", "", ".2byte 0x0010", SIGILL);
    T("c.addi16sp 0", "", ".2byte 0x6101", SIGILL);
    T("c.lui a0,0", "", ".2byte 0x6501", SIGILL);
    T("c.addiw x0", "", ".2byte 0x2001", SIGILL);
    T("c.lwsp x0", "", ".2byte 0x4002", SIGILL);
    T("c.ldsp x0", "", ".2byte 0x6002", SIGILL);
    T("c.jr x0", "", ".2byte 0x8002", SIGILL);
    T("lr.w with rs2 set", "", ".4byte 0x1015252f", SIGILL);
    T("slliw by 32", "", ".4byte 0x0205151b", SIGILL);
    T("fadd.s rm=5", "", ".4byte 0x00005053", SIGILL);
    T("fadd.s dyn, frm=6", "fsrmi 6", "fadd.s ft0,ft0,ft0,dyn", SIGILL);
    T("fadd.s rne, frm=6", "fsrmi 6", "fadd.s ft0,ft0,ft0,rne", 0);
    T("machine CSR", "", "csrr a0,mscratch", SIGILL);
    T("c.ebreak", "", ".2byte 0x9002", SIGTRAP);
}

int main(void)
{
    on_signal(SIGILL, trap, 0);
    on_signal(SIGTRAP, trap, 0);
    repeat(one_round);
    return done();
}
