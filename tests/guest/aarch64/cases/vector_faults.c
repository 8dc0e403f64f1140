// A vector access that runs into a forbidden page faults there once, with its base register as it
// was. When the handler has opened the page, it does all that it would have done undisturbed.
#include "cases/check.h"
#include <ucontext.h>

enum { BYTES = 64 };

typedef struct {
    uint8_t registers[BYTES], memory[2 * BYTES];
    const uint8_t *base;
} Outcome;

static uint8_t *edge;
static u64 faults, fault_page, base_at_fault;

static void handler(UNUSED int sig, siginfo_t *info, void *context)
{
    faults++;
    fault_page = (u64)info->si_addr & -PAGE;
    base_at_fault = ((ucontext_t *)context)->uc_mcontext.regs[9];
    mprotect(edge, PAGE, RW);
}

static void prepare(Outcome *outcome, int protection)
{
    for (int i = 0; i < BYTES; i++)
        outcome->registers[i] = 0x80 + i;
    for (int i = -BYTES; i < BYTES; i++)
        edge[i] = BYTES + i;
    faults = 0;
    mprotect(edge, PAGE, protection);
}

static void judge(const char *text, const Outcome outcomes[2], const uint8_t *start)
{
    int is_precise = faults == 1 && fault_page == (u64)edge && base_at_fault == (u64)start;
    check(text,
          is_precise && memcmp(outcomes[0].registers, outcomes[1].registers, BYTES) == 0 &&
              memcmp(outcomes[0].memory, outcomes[1].memory, sizeof outcomes->memory) == 0 &&
              outcomes[0].base == outcomes[1].base,
          1);
}

#define TRY(text, before)                                                       \
    do {                                                                        \
        Outcome outcomes[2];                                                    \
        for (int i = 0; i < 2; i++) {                                           \
            prepare(&outcomes[i], i ? PROT_NONE : RW);                          \
            __asm__ volatile("mov x9, %2; ld1 {v0.16b-v3.16b}, [%1]; " text     \
                             "; st1 {v0.16b-v3.16b}, [%1]; mov %0, x9"          \
                             : "=r"(outcomes[i].base)                           \
                             : "r"(outcomes[i].registers), "r"(edge - (before)) \
                             : "x9", "v0", "v1", "v2", "v3", "memory");         \
            memcpy(outcomes[i].memory, edge - BYTES, sizeof outcomes->memory);  \
        }                                                                       \
        judge(text, outcomes, edge - (before));                                 \
    } while (0)

static void try_each(void)
{
    TRY("ld1 {v0.16b-v3.16b}, [x9], 64", 40);
    TRY("ld2 {v0.4h, v1.4h}, [x9], 16", 7);
    TRY("ld3 {v1.16b-v3.16b}, [x9], x9", 32);
    TRY("ld4 {v0.2d-v3.2d}, [x9]", 63);
    TRY("ld3 {v0.s-v2.s}[3], [x9], 12", 6);
    TRY("ld4r {v0.4h-v3.4h}, [x9], 8", 4);
    TRY("ldp q0, q1, [x9], 32", 20);
    TRY("st1 {v0.8b-v2.8b}, [x9], 24", 16);
    TRY("st3 {v0.8h-v2.8h}, [x9], 48", 33);
    TRY("st4 {v0.b-v3.b}[9], [x9], 4", 1);
    TRY("stp q2, q3, [x9, 16]!", 40);
}

int main(void)
{
    edge = (uint8_t *)mmap(NULL, 2 * PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + PAGE;
    on_signal(SIGSEGV, handler, 0);
    repeat(try_each);
    return done();
}
