#include "ir/interp.h"

#include "ir/eval.h"
#include "ir/routine.h"
#include "ir/softfloat.h"
#include "ir/vector_eval.h"

#include <stdlib.h>
#include <string.h>

static void *host(uint64_t address)
{
    return (void *)(uintptr_t)address;
}

static uint64_t load(uint64_t address, IrAccess access)
{
    uint64_t value = 0;
    memcpy(&value, host(address), ir_access_bytes(access));
    unsigned unused = 64 - 8 * ir_access_bytes(access);
    return ir_access_signed(access) ? (uint64_t)((int64_t)(value << unused) >> unused) : value;
}

/* An atomic op, a storeif or a cas. The interpreter runs no threads. What stores nothing new
 * writes back what it found, and so faults where a host's would. */
static uint64_t update(const IrOp *op, const uint64_t args[3])
{
    unsigned bytes = ir_memory_bytes(op);
    uint64_t old = load(args[0], __builtin_ctz(bytes));
    bool matches = !memcmp(&old, &args[1], bytes);
    uint64_t fresh = op->code == IR_ATOMIC ? ir_eval_atomic(op->aux, bytes, old, args[1])
                     : matches             ? args[2]
                                           : old;
    memcpy(host(args[0]), &fresh, bytes);
    return op->code == IR_STORE_IF ? matches : old;
}

static void raise_flags(const IrFloatPolicy *policy, unsigned flags, IrCpu *cpu)
{
    cpu->float_flags |= ir_guest_flags(policy, flags);
    if (flags & IR_FLUSHED)
        cpu->vectors[policy->flushed_at] = 1;
}

static uint64_t compute_float(const IrFunc *func, const IrOp *op, const uint64_t args[3],
                              IrCpu *cpu)
{
    IrFloatPolicy policy = ir_policy_in_mode(func->guest->floats, func->float_mode);
    unsigned flags = 0;
    uint64_t result = ir_eval_float(&policy, op, args, policy.rounds[cpu->float_round], &flags);
    raise_flags(&policy, flags, cpu);
    return result;
}

static bool copy(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
    return true;
}

static bool exchange(void *at, uint64_t old[2], const uint64_t fresh[2])
{
    const size_t size = 2 * sizeof *old;
    return memcmp(at, old, size) ? copy(old, at, size) : copy(at, fresh, size);
}

/* False if the instruction is illegal. */
static bool run_routine(const IrGuest *guest, const IrOp *op, const uint64_t args[3], IrCpu *cpu,
                        uint64_t *result)
{
    IrRoutineCall call = {
        .cpu = cpu, .args = {args[0], args[1]}, .imm = op->imm, .copy = copy, .exchange = exchange};
    *result = guest->helpers[op->aux].routine(&call);
    cpu->float_flags |= ir_guest_flags(&guest->floats, call.flags);
    return call.end == IR_ROUTINE_DONE;
}

/* For the ops that cannot leave the block. */
static uint64_t execute(const IrFunc *func, const IrOp *op, const uint64_t args[3], IrCpu *cpu)
{
    const IrGuest *guest = func->guest;
    uint64_t a = args[0];
    uint64_t b = args[1];
    if (ir_family(op) == IR_FAMILY_INTEGER)
        return ir_eval_int(op, a, b, args[2]);
    if (ir_family(op) == IR_FAMILY_IEEE)
        return compute_float(func, op, args, cpu);
    if (ir_family(op) == IR_FAMILY_RAW || ir_family(op) == IR_FAMILY_SIGN)
        return ir_eval_raw(&guest->floats, op, args);
    switch (op->code) {
    case IR_NOP:
    case IR_ELEMENTS:
        return 0;
    case IR_CONST:
        return op->imm;
    case IR_COPY:
        return a;
    case IR_GET:
        return cpu->globals[op->aux];
    case IR_SET:
        return cpu->globals[op->aux] = a;
    case IR_LOAD:
        return load(a + op->imm, op->aux);
    case IR_STORE:
        memcpy(host(a + op->imm), &b, ir_access_bytes(op->aux));
        return 0;
    case IR_ATOMIC:
    case IR_CAS:
        return update(op, args);
    case IR_STORE_IF:
        return a && update(op, args);
    case IR_FENCE:
        __sync_synchronize();
        return 0;
    case IR_GET_FLAGS:
        return cpu->float_flags;
    case IR_SET_FLAGS:
        return cpu->float_flags = a & 31;
    case IR_SET_ROUND:
        return cpu->float_round = a & 3;
    case IR_HELPER:
        return guest->helpers[op->aux].call(a);
    default:
        abort();
    }
}

/* --- Vectors --- */

/* Byte by byte, so that a fault is at the first that cannot be reached. */
static void access_lanes(const IrOp *op, const IrVector args[3], unsigned size, IrVector *result)
{
    volatile uint8_t *memory = host(args[0].words[0] + (uint64_t)op->imm);
    bool loads = ir_op_info[op->code].result == 'w';
    const IrVector *last = &args[loads ? 1 : 2];
    for (int i = 0; i < (int)size; i++) {
        bool is_active = op->code == IR_VLOAD || op->code == IR_VSTORE ? i < op->aux
                         : op->code == IR_VSTORE_TO                    ? i < (int64_t)last->words[0]
                                                                       : last->bytes[i];
        if (is_active && loads)
            result->bytes[i] = memory[i];
        else if (is_active)
            memory[i] = args[1].bytes[i];
    }
}

static IrVector execute_vector(const IrFunc *func, const IrOp *op, const IrVector args[3],
                               IrCpu *cpu)
{
    const IrGuest *guest = func->guest;
    size_t size = guest->vector_bytes();
    IrFloatPolicy policy = ir_policy_in_mode(guest->floats, func->float_mode);
    IrVector result = {0};
    unsigned flags = 0;
    bool is_global = ir_op_info[op->code].aux == IR_AUX_GLOBAL;
    size_t offset = is_global ? (op->aux - guest->global_count) * size : (size_t)op->imm;
    if (op->code == IR_GET || op->code == IR_VREAD)
        memcpy(&result, &cpu->vectors[offset], size);
    else if (op->code == IR_SET || op->code == IR_VWRITE)
        memcpy(&cpu->vectors[offset], args, size);
    else if (op->code == IR_COPY)
        result = args[0];
    else if (op->code == IR_VCONST)
        result = ir_constant_vector(func, op);
    else if (op->code == IR_VSPARE)
        result.words[0] = (uintptr_t)&cpu->spare;
    else if (ir_family(op) == IR_FAMILY_SPANS)
        access_lanes(op, args, size, &result);
    else
        result = ir_eval_vector(guest, &policy, op, args, policy.rounds[cpu->float_round], &flags);
    raise_flags(&policy, flags, cpu);
    return result;
}

/* --- Control --- */

/* For the family ARM: the op after which to go on. */
static const IrOp *choose_arm(const IrOp *op, const uint64_t args[3])
{
    if (op->code == IR_ASSUME && !ir_cond_holds(op, args[0], args[1]))
        return ir_skip_to(op, IR_OTHERWISE);
    return op->code == IR_OTHERWISE ? ir_skip_to(op, IR_REJOIN) : op;
}

/* The mark of the instruction that a mark or an `again` starts. Gives its number in the block. */
static const IrOp *find_mark(const IrFunc *func, const IrBlock *block, const IrOp *op,
                             unsigned *number)
{
    const IrOp *mark = &func->ops[block->first];
    for (*number = 0; mark->imm != op->imm; ++*number)
        mark = ir_skip_to(mark + 1, IR_INSN);
    return mark;
}

/* For an op that leaves its block. `insn` is the mark of its instruction. */
static IrEdge destination(const IrFunc *func, const IrBlock *block, const IrOp *insn,
                          const IrOp *op, const uint64_t args[3])
{
    switch (op->code) {
    case IR_TRAP:
    case IR_TRAP_IF:
        return (IrEdge){.pc = insn->imm, .block = IR_OUTSIDE};
    case IR_LEAVE_IF:
        return (IrEdge){.pc = (uint64_t)insn->imm + insn->aux, .block = IR_OUTSIDE};
    case IR_EXIT:
        return (IrEdge){.pc = block->next.pc, .block = IR_OUTSIDE};
    case IR_NEXT:
        return block->next;
    case IR_JUMP:
    case IR_CALL:
        return block->taken;
    case IR_BRANCH:
        return ir_cond_holds(op, args[0], args[1]) ? block->taken : block->next;
    default:
        return (IrEdge){.pc = args[0] & ~(uint64_t)func->guest->ignored_in_targets,
                        .block = IR_OUTSIDE};
    }
}

static void note_leaving(IrOutcome *outcome, const IrOp *op, uint64_t address)
{
    outcome->by = op->code;
    if (ir_op_info[op->code].aux == IR_AUX_CAUSE)
        outcome->cause = op->aux;
    if (op->code == IR_TRAP_IF)
        outcome->address = address;
    outcome->retired -= op->code == IR_TRAP || op->code == IR_TRAP_IF;
}

static IrEdge run_block(const IrFunc *func, const IrBlock *block, IrCpu *cpu, IrOutcome *outcome)
{
    IrVector values[IR_MAX_BLOCK_OPS]; /* a scalar is the first word */
    uint64_t retired_before = outcome->retired;
    const IrOp *insn = &func->ops[block->first];
    for (IrRef ref = block->first;; ref++) {
        const IrOp *op = &func->ops[ref];
        const IrOpInfo *info = &ir_op_info[op->code];
        IrVector operands[3] = {0}, *result = &values[ref - block->first];
        for (unsigned i = 0; info->operands[i]; i++) {
            if (op->arg[i])
                operands[i] = values[op->arg[i] - block->first];
            else if (info->operands[i] == 'k')
                operands[i].words[0] = op->imm;
        }
        uint64_t args[3] = {operands[0].words[0], operands[1].words[0], operands[2].words[0]};

        bool may_leave = ir_family(op) == IR_FAMILY_GUARD;
        if (info->flags & IR_ENDS || (may_leave && args[0])) {
            note_leaving(outcome, op, args[1]);
            return destination(func, block, insn, op, args);
        }
        if (op->code == IR_INSN || op->code == IR_AGAIN) {
            unsigned number;
            insn = find_mark(func, block, op, &number);
            cpu->pc = op->imm;
            outcome->retired = retired_before + number + 1;
        } else if (ir_family(op) == IR_FAMILY_ARM) {
            ref = (IrRef)(choose_arm(op, args) - func->ops);
        } else if (op->type == IR_VECTOR) {
            *result = execute_vector(func, op, operands, cpu);
        } else if (op->code == IR_ROUTINE) {
            if (run_routine(func->guest, op, args, cpu, result->words))
                continue;
            note_leaving(outcome, &(IrOp){.code = IR_TRAP, .aux = IR_CAUSE_ILLEGAL}, 0);
            return (IrEdge){.pc = insn->imm, .block = IR_OUTSIDE};
        } else if (!may_leave) {
            result->words[0] = execute(func, op, args, cpu);
        }
    }
}

IrOutcome ir_interpret(const IrFunc *func, IrCpu *cpu)
{
    IrOutcome outcome = {0};
    IrEdge edge = {.block = 0};
    while (edge.block != IR_OUTSIDE)
        edge = run_block(func, &func->blocks[edge.block], cpu, &outcome);
    cpu->pc = edge.pc;
    return outcome;
}
