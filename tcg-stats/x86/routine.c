/* Running a routine for generated code, and surviving its faults. */
#include "ir/routine.h"

#include "x86/core/context.h"
#include "x86/probes/probes.h"
#include "x86/stubs.h"
#include "x86/x86.h"

#define HIDDEN __attribute__((visibility("hidden")))
extern const char HIDDEN x86_copy_failed[];
bool HIDDEN x86_copy(void *to, const void *from, size_t size);
bool HIDDEN x86_exchange(void *at, uint64_t old[2], const uint64_t fresh[2]);

/* Both leave the stack alone, so that from any of their instructions they can go to
 * x86_copy_failed. */
__asm__(".pushsection .text\n"
        ".macro x86_copy_chunks size, move, reg\n"
        "    jmp 2f\n"
        "1:  \\move (%rsi), \\reg\n"
        "    \\move \\reg, (%rdi)\n"
        "    add $\\size, %rsi\n"
        "    add $\\size, %rdi\n"
        "    sub $\\size, %rdx\n"
        "2:  cmp $\\size, %rdx\n"
        "    jae 1b\n"
        ".endm\n"
        ".type x86_copy, @function\n"
        "x86_copy:\n"
        "    .cfi_startproc\n"
        "    x86_copy_chunks 8, movq, %rax\n"
        "    x86_copy_chunks 4, movl, %eax\n"
        "    x86_copy_chunks 2, movw, %ax\n"
        "    x86_copy_chunks 1, movb, %al\n"
        "    mov $1, %eax\n"
        "    ret\n"
        "x86_exchange:\n"
        "    mov %rbx, %r8\n"
        "    mov (%rdx), %rbx\n"
        "    mov (%rsi), %rax\n"
        "    mov 8(%rdx), %rcx\n"
        "    mov 8(%rsi), %rdx\n"
        "    lock cmpxchg16b (%rdi)\n"
        "    mov %rdx, 8(%rsi)\n"
        "    mov %rax, (%rsi)\n"
        "    mov %r8, %rbx\n"
        "    mov $1, %eax\n"
        "    ret\n"
        "x86_copy_failed:\n"
        "    xor %eax, %eax\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size x86_copy, . - x86_copy\n"
        ".popsection");

bool x86_context_fail_copy(void *context, uint64_t *higher)
{
    greg_t *registers = context_registers(context), *pc = &registers[REG_RIP];
    if (*pc < (greg_t)x86_copy || *pc >= (greg_t)x86_copy_failed)
        return false;
    if (*pc >= (greg_t)x86_exchange)
        registers[REG_RBX] = registers[REG_R8];
    *pc = (greg_t)x86_copy_failed;
    *higher = MAX((uint64_t)registers[REG_RSI], (uint64_t)registers[REG_RDI]);
    return true;
}

static void trace(const IrRoutineCall *call, uint64_t address, uint64_t value, unsigned size)
{
    X86Frame *frame = (X86Frame *)call->cpu; /* its first member */
    const X86ProbeState *probes = x86_probe_state(frame);
    bool has_one_site = frame->guest->helpers[frame->slow_op.aux].element_size;
    probes->trace(frame, probes->routine_site + (has_one_site ? 0 : __builtin_ctz(size)), address,
                  value);
}

static void trace_exchange(const IrRoutineCall *call, uint64_t address, const uint64_t found[2],
                           const uint64_t *stored)
{
    X86Frame *frame = (X86Frame *)call->cpu;
    const X86ProbeState *probes = x86_probe_state(frame);
    const uint64_t *values[] = {found, stored};
    for (size_t writes = 0; writes < G_N_ELEMENTS(values) && values[writes]; writes++) {
        for (size_t i = 0; i < IR_EXCHANGED_WORDS; i++) {
            uint32_t site = probes->exchange_sites[writes][i];
            if (site)
                probes->trace(frame, site, address + i * sizeof *found, values[writes][i]);
        }
    }
}

static void show_model(const IrRoutineCall *call, uint64_t address, size_t size)
{
    X86Frame *frame = (X86Frame *)call->cpu;
    x86_probe_state(frame)->model.range(frame, address, address + size - 1);
}

/* A routine's `copy` and `exchange` have no argument that could hold this. */
static __thread X86Frame *asking;

static bool copy_if_allowed(void *to, const void *from, size_t size)
{
    return asking->may_copy(asking, to, from, size) && x86_copy(to, from, size);
}

static bool exchange_if_allowed(void *at, uint64_t old[2], const uint64_t fresh[2])
{
    return asking->may_copy(asking, at, at, 2 * sizeof *old) && x86_exchange(at, old, fresh);
}

uint64_t x86_run_routine(X86Frame *frame)
{
    static const uint32_t causes[] = {[IR_ROUTINE_DONE] = X86_CAUSE_NONE,
                                      [IR_ROUTINE_ILLEGAL] = IR_CAUSE_ILLEGAL,
                                      [IR_ROUTINE_FAULTED] = X86_CAUSE_SIGNAL};
    IrRoutineCall call = {.cpu = &frame->cpu,
                          .args = {frame->slow_args[0], frame->slow_args[1]},
                          .imm = (uint32_t)frame->slow_args[2],
                          .copy = x86_copy,
                          .exchange = x86_exchange,
                          .announce = x86_probe_state(frame)->model.range ? show_model : NULL};
    if (x86_probe_state(frame)->routine_site) {
        call.trace = trace;
        call.trace_exchange = trace_exchange;
    }
    if (frame->may_copy) {
        asking = frame;
        call.copy = copy_if_allowed;
        call.exchange = exchange_if_allowed;
    }
    uint64_t result = frame->guest->helpers[frame->slow_op.aux].routine(&call);
    x86_probe_state(frame)->routine_site = 0;
    if (call.flags) {
        uint8_t flags = ir_guest_flags(&frame->guest->floats, call.flags);
        _mm_setcsr(_mm_getcsr() | frame->flags_to_host[flags]);
    }
    frame->cause = causes[call.end];
    return result;
}

void x86_replay(X86Frame *frame, const uint8_t *bytes)
{
    frame->guest->replay(&(IrRoutineCall){.cpu = &frame->cpu, .copy = x86_copy}, bytes);
}
