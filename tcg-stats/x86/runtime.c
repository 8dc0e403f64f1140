/* The C side of running generated code: the frame, MXCSR, slow ops and signal contexts. */
#include "ir/softfloat.h"
#include "ir/vector_eval.h"
#include "x86/core/context.h"
#include "x86/probes/probes.h"
#include "x86/stubs.h"
#include "x86/x86.h"

#include <xmmintrin.h>

void x86_init_frame(const X86 *x86, X86Frame *frame)
{
    static const struct {
        uint8_t host, ir;
    } flags[] = {
        {_MM_EXCEPT_INVALID, IR_INVALID},   {_MM_EXCEPT_DIV_ZERO, IR_DIVIDE_BY_ZERO},
        {_MM_EXCEPT_OVERFLOW, IR_OVERFLOW}, {_MM_EXCEPT_UNDERFLOW, IR_UNDERFLOW},
        {_MM_EXCEPT_INEXACT, IR_INEXACT},
    };
    static const uint32_t rounds[] = {
        [IR_ROUND_NEAREST] = _MM_ROUND_NEAREST,
        [IR_ROUND_ZERO] = _MM_ROUND_TOWARD_ZERO,
        [IR_ROUND_DOWN] = _MM_ROUND_DOWN,
        [IR_ROUND_UP] = _MM_ROUND_UP,
    };
    const IrFloatPolicy *policy = &x86->guest->floats;
    for (unsigned host = 0; host <= MXCSR_FLAGS; host++) {
        for (unsigned i = 0; i < G_N_ELEMENTS(flags); i++)
            frame->flags_to_guest[host] |=
                host & flags[i].host ? ir_guest_flags(policy, flags[i].ir) : 0;
        if (!(host & _MM_EXCEPT_DENORM))
            frame->flags_to_host[frame->flags_to_guest[host]] = (uint8_t)host;
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(frame->controls); i++)
        frame->controls[i] = MXCSR_DEFAULT | rounds[policy->rounds[i]];
    frame->guest = x86->guest;
    x86_init_probes(x86, frame);

    /* The stack's one lasting entry catches a return that no call made. */
    frame->return_base = (const uint8_t **)((uint8_t *)frame + X86_COUNTERS_OFFSET) - 1;
    *frame->return_base = x86->stubs.wrong_return;
    x86_drop_returns(frame);
}

void x86_drop_returns(X86Frame *frame)
{
    frame->return_top = frame->return_base;
}

const uint8_t *x86_no_entry(const X86 *x86)
{
    return x86->stubs.miss;
}

static uint8_t current_round(const X86Frame *frame)
{
    uint8_t round = 0;
    while (frame->controls[round] != frame->control)
        round++;
    return round;
}

X86Left x86_run(const X86 *x86, X86Frame *frame, const uint8_t *entry)
{
    frame->control = frame->controls[frame->cpu.float_round & 3];
    frame->mxcsr = frame->control | frame->flags_to_host[frame->cpu.float_flags & 31];
    X86Left why = x86->stubs.enter(frame, entry);
    /* C code needs the default rounding; it cannot see the flags. */
    if (frame->control != MXCSR_DEFAULT)
        _mm_setcsr(MXCSR_DEFAULT);
    frame->cpu.float_flags = frame->flags_to_guest[frame->mxcsr & MXCSR_FLAGS];
    frame->cpu.float_round = current_round(frame);
    return why;
}

uint64_t x86_run_slow_op(X86Frame *frame)
{
    IrOp op = {.code = frame->slow_op.code,
               .type = frame->slow_op.type,
               .aux = frame->slow_op.aux,
               .imm = frame->slow_op.imm};
    if (op.code == IR_HELPER)
        return frame->guest->helpers[op.aux].call(frame->slow_args[0]);
    unsigned flags = 0;
    IrFloatPolicy policy = ir_policy_in_mode(frame->guest->floats, frame->slow_op.float_mode);
    IrRound round = policy.rounds[current_round(frame)];
    uint64_t result = 0;
    if (op.type == IR_VECTOR)
        *frame->slow_vectors =
            ir_eval_vector(frame->guest, &policy, &op, frame->slow_vectors, round, &flags);
    else
        result = ir_eval_float(&policy, &op, frame->slow_args, round, &flags);
    if (flags & IR_FLUSHED)
        frame->cpu.vectors[policy.flushed_at] = 1;
    if (flags) {
        frame->mxcsr = _mm_getcsr() | frame->flags_to_host[ir_guest_flags(&policy, flags)];
        _mm_setcsr(frame->mxcsr);
    }
    return result;
}

void x86_recover(const X86 *x86, X86Frame *frame, const X86Fix *fixes)
{
    recover_globals(x86, frame, fixes);
}

const uint8_t *x86_context_pc(const void *context)
{
    return (const uint8_t *)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}

bool x86_stub_has_cursor(const X86 *x86, const uint8_t *pc)
{
    return pc >= x86->stubs.cursor_loaded;
}

bool x86_stub_is_probe(const X86 *x86, const uint8_t *pc)
{
    return pc >= x86->stubs.probes && pc < x86->stubs.wrong_return;
}

uint8_t *x86_context_cursor(void *context)
{
    return (uint8_t *)context_registers(context)[REG_R15];
}

void x86_context_set_cursor(void *context, const uint8_t *cursor)
{
    context_registers(context)[REG_R15] = (greg_t)cursor;
}

/* The upper halves follow the older state, in the layout of `xsave`. They are left out if zero. */
static void save_vectors(X86Frame *frame, const struct _libc_fpstate *state)
{
    enum { PARTS_PRESENT = 512, UPPER_HALVES = 576, HAS_UPPER_HALVES = 4 };
    const uint8_t *bytes = (const uint8_t *)state;
    bool has_upper = __builtin_cpu_supports("avx") && bytes[PARTS_PRESENT] & HAS_UPPER_HALVES;
    for (size_t i = 0; i < G_N_ELEMENTS(frame->vector_regs); i++) {
        IrVector *vector = &frame->vector_regs[i];
        *vector = (IrVector){0};
        memcpy(vector, &state->_xmm[i], IR_ROW_BYTES);
        if (has_upper)
            memcpy(&vector->bytes[IR_ROW_BYTES], &bytes[UPPER_HALVES + i * IR_ROW_BYTES],
                   IR_ROW_BYTES);
    }
}

void x86_context_save(X86Frame *frame, void *context)
{
    static const uint8_t numbers[16] = {
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    };
    save_vectors(frame, ((ucontext_t *)context)->uc_mcontext.fpregs);
    for (int i = 0; i < 16; i++) {
        frame->regs[i] = (uint64_t)context_registers(context)[numbers[i]];
        frame->regs[XMM0 + i] = frame->vector_regs[i].words[0];
    }
}

void x86_context_stop(const X86 *x86, X86Frame *frame, void *context)
{
    x86_context_save(frame, context);
    frame->cause = X86_CAUSE_SIGNAL;
    frame->stopped_at = x86_context_pc(context);
    context_registers(context)[REG_RIP] = (greg_t)x86->stubs.stopped;
}

void x86_context_drop_returns(const X86Frame *frame, void *context)
{
    context_registers(context)[REG_RSP] = (greg_t)frame->return_base;
}
