// flags: -O2 -static
// An instruction's count covers every entry that runs through it, and excludes runs cut short by an
// earlier fault.
//
// count: outer 100
// count: inner 130
// count: pre_load 50
// count: post_load 10
#include "check.h"
#include "pick.h"

long outer(long), inner(long), pre_load(const void *);
__asm__(".text; .globl outer,inner,pre_load,post_load;" PICK(
    "outer: addi a0,a0,1; inner: addi a0,a0,2; ret;"
    "pre_load: li a1,4; lw a0,0(a0); post_load: add a0,a0,a1; ret",
    "outer: add x0,x0,1; inner: add x0,x0,2; ret;"
    "pre_load: mov x1,4; ldr w0,[x0]; post_load: add x0,x0,x1; ret"));
static sigjmp_buf env;

static void fault(UNUSED int sig, UNUSED siginfo_t *si, UNUSED void *uc)
{
    siglongjmp(env, 1);
}

int main(void)
{
    volatile long sum = 0;
    for (int i = 0; i < 130; i++)
        sum = i < 100 ? outer(sum) : inner(sum);
    check("two entries", sum, 360);
    char *good = pages(1, PROT_READ), *bad = pages(1, PROT_NONE);
    on_signal(SIGSEGV, fault, 0);
    sum = 0;
    for (volatile int i = 0; i < 50; i++)
        if (!sigsetjmp(env, 1))
            sum += pre_load(i % 5 ? bad : good);
    check("completed loads", sum, 40);
    return done();
}
