#include "ir/interp.h"

#include "ir/eval.h"
#include "ir/routine.h"
#include "ir/softfloat.h"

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

static bool compare_and_swap(IrType type, uint64_t address, uint64_t old, uint64_t fresh)
{
    if (type == IR_I32)
        return __sync_bool_compare_and_swap((uint32_t *)host(address), old, fresh);
    return __sync_bool_compare_and_swap((uint64_t *)host(address), old, fresh);
}

static uint64_t update_atomically(const IrOp *op, uint64_t address, uint64_t operand)
{
    bool narrow = op->type == IR_I32;
    for (;;) {
        uint64_t old = load(address, narrow ? IR_S32 : IR_U64);
        uint64_t fresh = ir_eval_atomic(op->aux, narrow, old, operand);
        if (compare_and_swap(op->type, address, old, fresh))
            return narrow ? (uint32_t)old : old;
    }
}

static uint64_t compute_float(const IrFloatPolicy *policy, const IrOp *op, const uint64_t args[3],
                              IrCpu *cpu)
{
    unsigned flags = 0;
    uint64_t result = ir_eval_float(policy, op, args, policy->rounds[cpu->float_round], &flags);
    cpu->float_flags |= ir_guest_flags(policy, flags);
    return result;
}

static bool copy(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
    return true;
}

/* False if the instruction is illegal. */
static bool run_routine(const IrGuest *guest, const IrOp *op, const uint64_t args[3], IrCpu *cpu,
                        uint64_t *result)
{
    IrRoutineCall call = {.cpu = cpu, .args = {args[0], args[1]}, .imm = op->imm, .copy = copy};
    *result = guest->helpers[op->aux].routine(&call);
    cpu->float_flags |= ir_guest_flags(&guest->floats, call.flags);
    return call.end == IR_ROUTINE_DONE;
}

/* For the ops that cannot leave the block. */
static uint64_t execute(const IrGuest *guest, const IrOp *op, const uint64_t args[3], IrCpu *cpu)
{
    uint64_t a = args[0];
    uint64_t b = args[1];
    if (ir_family(op) == IR_FAMILY_INTEGER)
        return ir_eval_int(op, a, b, args[2]);
    if (ir_family(op) == IR_FAMILY_IEEE)
        return compute_float(&guest->floats, op, args, cpu);
    if (ir_family(op) == IR_FAMILY_RAW || ir_family(op) == IR_FAMILY_SIGN)
        return ir_eval_raw(&guest->floats, op, a, b);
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
        return update_atomically(op, a, b);
    case IR_STORE_IF:
        return a && compare_and_swap(op->type, a, b, args[2]);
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
        return (IrEdge){.pc = args[0] & -(uint64_t)func->guest->insn_align, .block = IR_OUTSIDE};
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
    uint64_t values[IR_MAX_BLOCK_OPS];
    const IrOp *insn = &func->ops[block->first];
    for (IrRef ref = block->first;; ref++) {
        const IrOp *op = &func->ops[ref];
        const IrOpInfo *info = &ir_op_info[op->code];
        uint64_t args[3] = {0};
        for (unsigned i = 0; info->operands[i]; i++) {
            if (op->arg[i])
                args[i] = values[op->arg[i] - block->first];
            else if (info->operands[i] == 'k')
                args[i] = op->imm;
        }

        bool may_leave = ir_family(op) == IR_FAMILY_GUARD;
        if (info->flags & IR_ENDS || (may_leave && args[0])) {
            note_leaving(outcome, op, args[1]);
            return destination(func, block, insn, op, args);
        }
        if (op->code == IR_INSN) {
            insn = op;
            cpu->pc = op->imm;
            outcome->retired++;
        } else if (op->code == IR_ROUTINE) {
            if (run_routine(func->guest, op, args, cpu, &values[ref - block->first]))
                continue;
            note_leaving(outcome, &(IrOp){.code = IR_TRAP, .aux = IR_CAUSE_ILLEGAL}, 0);
            return (IrEdge){.pc = insn->imm, .block = IR_OUTSIDE};
        } else if (!may_leave) {
            values[ref - block->first] = execute(func->guest, op, args, cpu);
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
