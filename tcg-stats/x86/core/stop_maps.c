/* Stop maps: where code can stop, how to work out each global that is not where the pinned map
 * says. They cost no instruction, and so a write that nothing else sees is free. */
#include "ir/eval.h"
#include "x86/core/alloc.h"

static uint16_t word_at(Operand place)
{
    if (place.kind == OPERAND_IMM)
        return X86_FROM_IMM;
    size_t offset = place.kind == OPERAND_REG
                        ? offsetof(X86Frame, regs) + place.reg * sizeof(uint64_t)
                        : (size_t)(place.value + X86_BIAS);
    return (uint16_t)(offset / sizeof(uint64_t));
}

static X86Fix describe_vector(X86 *x86, unsigned global)
{
    IrRef name = x86->alloc.now.current[global];
    unsigned bytes = x86->vector_bytes;
    if (name && is_pending(x86, name)) {
        bytes = ir_access_bytes(op_of(x86, name)->aux);
        name = value_of(x86, name)->from[0];
    }
    Operand place = name ? place_of(x86, name) : any_home(x86, global);
    bool is_constant = place.kind == OPERAND_NEAR;
    if (place.kind == OPERAND_REG)
        place = saved_vector(place.reg);
    return (X86Fix){.global = global,
                    .code = IR_COPY,
                    .type = IR_VECTOR,
                    .aux = bytes,
                    .from = {is_constant ? X86_FROM_IMM : 0},
                    .imm = place.value + (is_constant ? 0 : X86_BIAS)};
}

static X86Fix describe(X86 *x86, unsigned global)
{
    IrRef name = x86->alloc.now.current[global];
    if (ir_is_vector_global(x86->guest, global))
        return describe_vector(x86, global);
    if (!name || !is_pending(x86, name)) {
        Operand place = name ? place_of(x86, name) : home_of(global);
        return (X86Fix){.global = global,
                        .code = IR_COPY,
                        .from = {word_at(place), X86_FROM_IMM},
                        .imm = place.kind == OPERAND_IMM ? place.value : 0};
    }
    const IrOp *op = op_of(x86, name);
    const IrRef *from = value_of(x86, name)->from;
    Operand second = from[1] ? place_of(x86, from[1]) : immediate(op->imm);
    return (X86Fix){.global = global,
                    .code = op->code,
                    .type = op->type,
                    .aux = op->aux,
                    .from = {word_at(place_of(x86, from[0])), word_at(second)},
                    .imm = second.kind == OPERAND_IMM ? second.value : 0};
}

void alloc_can_stop(X86 *x86)
{
    const Places *now = &x86->alloc.now;
    IrSet unusual = now->stale & ~x86->pinned.stale;
    FOR_EACH_IN (reg, misplaced(x86, &x86->pinned))
        unusual |= ir_bit(x86->pinned.global[reg]);
    X86Fix fixes[IR_MAX_GLOBALS];
    unsigned count = 0;
    IR_EACH (global, unusual)
        fixes[count++] = describe(x86, global);
    if (count)
        fixes[count - 1].is_last = true;
    ledger_can_stop(x86, fixes, count);
}

static uint64_t evaluate(const X86Frame *frame, const X86Fix *fix)
{
    uint64_t args[3] = {(uint64_t)fix->imm, (uint64_t)fix->imm};
    for (int i = 0; i < 2; i++)
        if (fix->from[i] != X86_FROM_IMM)
            memcpy(&args[i], (const uint8_t *)frame + fix->from[i] * sizeof(uint64_t),
                   sizeof args[i]);
    IrOp op = {.code = fix->code, .type = fix->type, .aux = fix->aux};
    if (ir_family(&op) == IR_FAMILY_INTEGER)
        return ir_eval_int(&op, args[0], args[1], 0);
    return op.code == IR_COPY ? args[0] : ir_eval_raw(&frame->guest->floats, &op, args);
}

static const void *vector_of(const X86Frame *frame, const X86Fix *fix)
{
    return (const void *)((fix->from[0] == X86_FROM_IMM ? 0 : (intptr_t)frame) + fix->imm);
}

static void put_home(const X86 *x86, X86Frame *frame, unsigned global, const IrVector *value)
{
    Operand home = any_home(x86, global);
    memcpy((uint8_t *)frame + X86_BIAS + home.value, value, home.vector_bytes ?: sizeof(uint64_t));
}

void recover_globals(const X86 *x86, X86Frame *frame, const X86Fix *fixes)
{
    IrVector values[IR_MAX_GLOBALS];
    unsigned count = 0;
    for (bool more = fixes; more; more = !fixes[count++].is_last) {
        values[count] = (IrVector){0};
        if (fixes[count].type == IR_VECTOR)
            memcpy(&values[count], vector_of(frame, &fixes[count]), fixes[count].aux);
        else
            values[count].words[0] = evaluate(frame, &fixes[count]);
    }
    FOR_EACH_IN (reg, x86->pinned.used) {
        unsigned global = x86->pinned.global[reg];
        if (ir_is_vector_global(x86->guest, global))
            put_home(x86, frame, global, &frame->vector_regs[reg - XMM0]);
        else
            frame->cpu.globals[global] = frame->regs[reg];
    }
    while (count--)
        put_home(x86, frame, fixes[count].global, &values[count]);
}
