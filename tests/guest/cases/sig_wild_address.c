// flags: -O2 -static
// A fault gives the address that was asked for, also one that x86-64 cannot express.
#include "check.h"

static sigjmp_buf back;
static volatile u64 fault_address, fault_kind;

static void on_fault(int sig, siginfo_t *info, UNUSED void *context)
{
    fault_address = (u64)info->si_addr;
    fault_kind = sig << 8 | info->si_code;
    siglongjmp(back, 1);
}

/* Each base register lives in another host register, or in none. */
#define ACCESSES(X)                               \
    X(lb, "a5", "lb t0, 0(a5)", 0)                \
    X(lhu, "a4", "lhu t0, -8(a4)", -8)            \
    X(lw, "a0", "lw t0, 2040(a0)", 2040)          \
    X(ld, "a3", "ld a3, -2048(a3)", -2048)        \
    X(ld_unused, "a2", "ld zero, 16(a2)", 16)     \
    X(flw, "a1", "flw ft0, 4(a1)", 4)             \
    X(fld, "s1", "fld fa5, 1000(s1)", 1000)       \
    X(sb, "s2", "sb a5, 1(s2)", 1)                \
    X(sh, "s0", "sh zero, 130(s0)", 130)          \
    X(sw, "t3", "sw t3, -4(t3)", -4)              \
    X(sd, "s11", "sd a0, 0(s11)", 0)              \
    X(fsw, "a6", "fsw fa4, 8(a6)", 8)             \
    X(fsd, "a2", "fsd ft11, -136(a2)", -136)      \
    X(lr, "a1", "lr.d t0, (a1)", 0)               \
    X(amoadd, "a5", "amoadd.w t0, a4, (a5)", 0)   \
    X(amoswap, "s1", "amoswap.d t0, a4, (s1)", 0) \
    X(amomax, "t4", "amomax.d t0, a4, (t4)", 0)   \
    X(jump, "a5", "jalr zero, 6(a5)", 6)          \
    X(call, "a4", "jalr ra, 0(a4)", 0)            \
    X(ret, "ra", "ret", 0)

/* NOLINTBEGIN(bugprone-macro-parentheses): a clobber cannot have them */
#define X(name, base, text, offset)                             \
    static void do_##name(u64 address)                          \
    {                                                           \
        __asm__ volatile("mv " base ", %0\n" text               \
                         :                                      \
                         : "r"(address)                         \
                         : base, "t0", "ft0", "fa5", "memory"); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
ACCESSES(X)
#undef X

static void do_constant(UNUSED u64 address)
{
    __asm__ volatile("li t0, 0x41\nslli t0, t0, 56\nld t0, 8(t0)" : : : "t0");
}

static void expect(const char *name, void (*access)(u64), u64 address, u64 want)
{
    fault_address = fault_kind = 0;
    if (!sigsetjmp(back, 1))
        access(address);
    check(name, fault_kind == (SIGSEGV << 8 | SEGV_MAPERR) ? fault_address : fault_kind, want);
}

int main(void)
{
    const u64 wild[] = {0x8000000000001000, 0xffff800000001000, 0x4141414141414140};
    on_signal(SIGSEGV, on_fault, 0);
    on_signal(SIGBUS, on_fault, 0);
    for (int i = 0; i < 3; i++) {
        quiet = i < 2;
#define X(name, base, text, offset) expect(#name, do_##name, wild[i], wild[i] + (offset));
        ACCESSES(X)
    }
    expect("constant", do_constant, 0, 0x4100000000000008);
    return done();
}
