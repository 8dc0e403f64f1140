// flags: -O2 -static -march=armv8.2-a
// What a handler learns of a fault: its address, without a tag, and the syndrome, by which
// sanitizers and collectors tell a read from a write.
#include "cases/check.h"
#include <ucontext.h>

enum { READ = 0x92000000, WRITE = 0x92000040, FETCH = 0x82000000 };
enum { UNMAPPED = 0x07, FORBIDDEN = 0x0f, MISALIGNED = 0x21 };

static sigjmp_buf back;
static u64 seen_code, seen_address, seen_fault_address, seen_syndrome;

static void handler(int sig, siginfo_t *info, void *context)
{
    mcontext_t *m = &((ucontext_t *)context)->uc_mcontext;
    struct esr_context *fault = (void *)(m->__reserved + sizeof(struct fpsimd_context));
    seen_code = sig << 8 | info->si_code;
    seen_address = (u64)info->si_addr;
    seen_fault_address = m->fault_address;
    seen_syndrome = fault->head.magic == ESR_MAGIC ? fault->esr : 0;
    siglongjmp(back, 1);
}

static void expect(const char *what, u64 code, const char *address, u64 syndrome)
{
    check(what, seen_code, code);
    check("  si_addr", seen_address - (u64)address, 0);
    check("  fault_address", seen_fault_address - (syndrome ? (u64)address : 0), 0);
    check("  syndrome", seen_syndrome, syndrome);
}

#define TRY(text, pointer, code, address, syndrome)                  \
    do {                                                             \
        seen_code = 0;                                               \
        if (!sigsetjmp(back, 1))                                     \
            asm volatile("mov x9, %0\n" text                         \
                         :                                           \
                         : "r"(pointer)                              \
                         : "x0", "x1", "x9", "x30", "v0", "memory"); \
        expect(text, code, address, syndrome);                       \
    } while (0)

static char *area, *hole, *constant;
extern const char undefined[];
asm(".text; undefined: udf #0");

static void faults(void)
{
    const u64 unmapped = SIGSEGV << 8 | SEGV_MAPERR, forbidden = SIGSEGV << 8 | SEGV_ACCERR;
    const u64 tag = 0x5aUL << 56;
    TRY("ldr x0, [x9, #8]", hole, unmapped, hole + 8, READ | UNMAPPED);
    TRY("str x0, [x9]", hole + tag, unmapped, hole, WRITE | UNMAPPED);
    TRY("str q0, [x9]", constant, forbidden, constant, WRITE | FORBIDDEN);
    TRY("ld1 {v0.4s}, [x9]", hole, unmapped, hole, READ | UNMAPPED);
    TRY("st1 {v0.4s}, [x9]", hole, unmapped, hole, WRITE | UNMAPPED);
    TRY("stlr x0, [x9]", hole, unmapped, hole, WRITE | UNMAPPED);
    TRY("ldxr x0, [x9]", hole, unmapped, hole, READ | UNMAPPED);
    TRY("dc zva, x9", hole, unmapped, hole, WRITE | UNMAPPED);
    TRY("ldadd x0, x1, [x9]", constant, forbidden, constant, WRITE | FORBIDDEN);
    TRY("ldxr x0, [x9]", area + 4, SIGBUS << 8 | BUS_ADRALN, area + 4, READ | MISALIGNED);
    TRY("blr x9", hole, unmapped, hole, FETCH | UNMAPPED);
    TRY("blr x9", area, forbidden, area, FETCH | FORBIDDEN);
    TRY("blr x9", undefined, SIGILL << 8 | ILL_ILLOPC, undefined, 0);
}

int main(void)
{
    area = memset(pages(3, RW), 1, 3 * PAGE);
    constant = area + PAGE;
    hole = area + 2 * PAGE;
    mprotect(constant, PAGE, PROT_READ);
    munmap(hole, PAGE);
    on_signal(SIGSEGV, handler, 0);
    on_signal(SIGBUS, handler, 0);
    on_signal(SIGILL, handler, 0);
    faults();
    return done();
}
