/* One thread's memory as generated code sees it, through rbp. The JIT maps it:
 *
 *     | the tables of -model | poll page | X86Frame | guard page | return stack | counters ... |
 *
 * rbp points 120 bytes into the frame, so that one-byte displacements reach both the first 31
 * globals and the poll page. rsp is in the return stack, r15 is the trace cursor in every mode, and
 * rax and xmm0 are scratch within one op. */
#ifndef X86_CORE_FRAME_H
#define X86_CORE_FRAME_H

#include "ir/ir.h"
#include "x86/core/asm.h"

enum {
    X86_PAGE = 4096,
    X86_JUMP_SLOTS = 1 << 15,
    X86_PROBE_BYTES = 9 << 10,
    X86_RETURN_STACK_BYTES = 512 << 10,
};

/* Why generated code came back. */
typedef enum {
    X86_LEFT_LINK, /* `value` is a link's index */
    X86_LEFT_MISS, /* `value` is the target of an indirect jump */
    X86_LEFT_STOP, /* at `stopped_at`, with the host's registers in `regs` */
} X86Left;

/* Beside an IrCause in X86Frame.cause. */
enum { X86_CAUSE_LEAVE = IR_CAUSE_COUNT, X86_CAUSE_SIGNAL, X86_CAUSE_NONE };

typedef struct X86Frame X86Frame;

struct X86Frame { /* NOLINT(clang-analyzer-optin.performance.Padding): the busiest come first */
    IrCpu cpu;
    const IrGuest *guest;
    void *owner;
    /* Returns the entry for the indirect jump to `value`, or NULL to come back. It runs
     * with the guest's MXCSR, so it does no floating point. */
    const uint8_t *(*find)(X86Frame *frame);
    void (*learn)(X86Frame *frame); /* the same, for a `learn` op whose operand is in `value` */
    /* NULL, or asked before each of a routine's copies, which fails if it is refused. */
    bool (*may_copy)(X86Frame *frame, const void *to, const void *from, size_t size);

    uint8_t *cursor;
    const uint8_t **return_top, **return_base;
    void *host_stack;
    uint64_t value;
    uint32_t cause;
    const uint8_t *stopped_at;
    const uint8_t *caller; /* while generated code calls C: where that returns to */
    uint64_t regs[REG_COUNT];

    struct {
        uint8_t code, type : 4, float_mode : 4, aux, imm;
    } slow_op;
    uint64_t slow_args[3];
    IrVector slow_vectors[3]; /* the first is also the result */
    _Alignas(sizeof(IrVector)) IrVector vector_regs[REG_COUNT - XMM0];

    uint32_t mxcsr;       /* as it last was; no flag that it has can be clear there */
    uint32_t control;     /* MXCSR less its flags */
    uint32_t controls[4]; /* by IrCpu.float_round */
    uint8_t flags_to_guest[64], flags_to_host[32];

    _Alignas(uint64_t) uint8_t probes[X86_PROBE_BYTES]; /* see x86/probes/probes.h */
    uint64_t spills[IR_MAX_OPS];
    const uint8_t *_Atomic jumps[X86_JUMP_SLOTS]; /* checked entries, by x86_jump_slot */
    _Alignas(sizeof(IrVector)) IrVector vector_spills[IR_MAX_OPS];
};

enum {
    X86_BIAS = 120,
    X86_GUARD_OFFSET = (sizeof(X86Frame) + X86_PAGE - 1) / X86_PAGE * X86_PAGE,
    X86_COUNTERS_OFFSET = X86_GUARD_OFFSET + X86_PAGE + X86_RETURN_STACK_BYTES,
};

#define X86_CURSOR R15

static inline Operand in_frame(ptrdiff_t offset)
{
    return at_base(RBP, offset - X86_BIAS);
}

#define FRAME(field) in_frame(offsetof(X86Frame, field))
#define FRAME_INDEXED(field, index, scale) \
    at_index(RBP, index, scale, (ptrdiff_t)offsetof(X86Frame, field) - X86_BIAS)

static inline Operand home_of(unsigned global)
{
    return in_frame((ptrdiff_t)(offsetof(X86Frame, cpu.globals) + global * sizeof(uint64_t)));
}

static inline Operand saved_vector(Reg reg)
{
    return in_frame((ptrdiff_t)(offsetof(X86Frame, vector_regs) + (reg - XMM0) * sizeof(IrVector)));
}

static inline Operand counter_at(uint32_t counter)
{
    return in_frame(X86_COUNTERS_OFFSET + (ptrdiff_t)(counter * sizeof(uint64_t)));
}

static inline unsigned x86_jump_slot(const IrGuest *guest, uint64_t pc)
{
    return (pc >> __builtin_ctz(guest->insn_align)) % X86_JUMP_SLOTS;
}

#endif
