// flags: -O2 -static -pthread
// sc stores only under a matching reservation and always consumes it. Word atomics
// sign-extend, ignore the operand's upper half, and stay atomic across threads.
#include "check.h"

static u64 cell[2048], total;
// Runs code with t1 = the cell's address, t2 = operand; checks t0 and the cell afterwards.
#define T(why, before, operand, code, want, after)                          \
    do {                                                                    \
        u64 r;                                                              \
        cell[0] = cell[1024] = before;                                      \
        __asm__ volatile("mv t1,%1; mv t2,%2;" code "; mv %0,t0"            \
                         : "=r"(r)                                          \
                         : "r"(cell), "r"((u64)(operand)), "r"(cell + 1024) \
                         : "t0", "t1", "t2", "memory");                     \
        check(why, r, want);                                                \
        check("  memory", cell[0], after);                                  \
    } while (0)

#define PAIR "1: lr.d t0,(t1); sc.d t0,t0,(t1); bnez t0,1b;"
static void one_round(void)
{
    T("lr.w sign", 0x80000003, 0, "lr.w t0,(t1)", 0xffffffff80000003, 0x80000003);
    T("sc after sc", 7, 9, PAIR "sc.d t0,t2,(t1); snez t0,t0", 1, 7);
    T("sc far from lr", 7, 9, "lr.d t0,(%3); sc.d t0,t2,(t1); snez t0,t0", 1, 7);
    T("failed sc consumes", 7, 9, "lr.d t0,(t1); sc.d t0,t2,(%3); sc.d t0,t2,(t1); snez t0,t0", 1,
      7);
    T("newer lr replaces", 7, 9, "lr.d t0,(t1); lr.d t0,(%3); sc.d t0,t2,(t1); snez t0,t0", 1, 7);
    T("lr rd is rs1", 7, 9, "1: mv t0,t1; lr.d t0,(t0); sc.d t0,t2,(t1); bnez t0,1b", 0, 9);
    T("sc.w over negative", -1, 9, "1: lr.w t0,(t1); sc.w t0,t2,(t1); bnez t0,1b", 0,
      0xffffffff00000009);
    T("amo rd is rs2", 7, 9, "amoadd.d t2,t2,(t1); mv t0,t2", 7, 16);
    T("amomin.w", 7, 0xfffffffe, "amomin.w t0,t2,(t1)", 7, 0xfffffffe);
    T("amomaxu.w", 0x80000000, 0x700000001, "amomaxu.w t0,t2,(t1)", 0xffffffff80000000, 0x80000000);
}

static void *add(void *amo)
{
    for (int i = 0; i < 500000; i++)
        if (amo)
            __asm__ volatile("amoadd.d zero,%1,(%0)" : : "r"(&total), "r"(1) : "memory");
        else
            __asm__ volatile("1: lr.d t0,(%0); addi t0,t0,1; sc.d t0,t0,(%0); bnez t0,1b"
                             :
                             : "r"(&total)
                             : "t0", "memory");
    return NULL;
}

int main(void)
{
    pthread_t t[4];
    repeat(one_round);
    for (long i = 0; i < 4; i++)
        pthread_create(&t[i], NULL, add, (void *)(i & 1));
    for (int i = 0; i < 4; i++)
        pthread_join(t[i], NULL);
    check("contended total", total, 2000000);
    return done();
}
