/* Each check returns what is wrong, or NULL. */
#include "ir/verify.h"

#include "ir/syntax.h"

#include <inttypes.h>

/* The state of a walk through one block. */
typedef struct {
    const IrFunc *func;
    const IrBlock *block;
    uint64_t next_pc;
    unsigned insns;
    bool has_set, has_leave_if; /* so far in this instruction */
    IrRef oldest;               /* the first op whose value may still be used */
    /* Within arms: the instruction in hand and the first, from 1; and what this arm has had. */
    unsigned insn, first_insn;
    bool in_later_arm, has_assumed;
} Walk;

static const char *check_operand(const Walk *walk, IrRef ref, char letter, IrRef arg)
{
    if (!letter)
        return arg ? "it has too many operands" : NULL;
    if (!arg)
        return letter == 'k' || letter == 'a' ? NULL : "an operand is missing";
    if (arg < walk->block->first || arg >= ref)
        return "an operand is not made earlier in the block";
    if (arg < walk->oldest)
        return "an operand is made in another arm";

    const IrOp *source = &walk->func->ops[arg];
    if (ir_op_info[source->code].result == '-')
        return "an operand has no value";
    const IrOp *user = &walk->func->ops[ref];
    if (user->code == IR_FCANON &&
        (!(ir_op_info[source->code].flags & IR_ANY_NAN) || source->type != user->type))
        return "its operand is not arithmetic of its own type";
    if (user->code == IR_VCONST && source->code != IR_CONST)
        return "an operand is not a constant";
    bool wants_vector = letter == 'w' || (letter == 'v' && user->type == IR_VECTOR);
    IrClass wanted = letter == 'f' || letter == 'w' ? IR_CLASS_FLOAT : IR_CLASS_INT;
    if (letter == 'v')
        wanted = ir_type_class(user->type);
    return ir_result_class(source) == wanted && ir_gives_vector(source) == wants_vector
               ? NULL
               : "an operand has the wrong class";
}

static const char *check_operands(const Walk *walk, IrRef ref)
{
    const IrOp *op = &walk->func->ops[ref];
    const char *letters = ir_op_info[op->code].operands;
    const char *problem = NULL;
    for (unsigned i = 0; i < G_N_ELEMENTS(op->arg) && !problem; i++) {
        problem = check_operand(walk, ref, *letters, op->arg[i]);
        letters += *letters != '\0';
    }
    return problem;
}

/* What an op's `imm`, if it is not any number, must be below. */
static uint64_t vector_imm_limit(const IrOp *op, unsigned bytes)
{
    switch (op->code) {
    /* clang-format off */
    case IR_VREAD:
    case IR_VWRITE:   return IR_VECTOR_BYTES - bytes + 1;
    case IR_VEXTRACT: return bytes / ir_access_bytes(op->aux);
    case IR_VALIGN:   return IR_ROW_BYTES;
    case IR_VROWS:    return bytes > IR_ROW_BYTES ? 16 : 0;
    case IR_VFROUND:  return IR_WHOLE(IR_ROUND_COUNT, 0);
    case IR_VFMIN:
    case IR_VFMAX:    return IR_NAN_WINS + 1;
    case IR_VCLMUL:
    case IR_VAES:
    case IR_VSHA1:
    case IR_VFWIDEN:
    case IR_VFMA:     return 4;
    default:          return 2;
        /* clang-format on */
    }
}

static const char *check_vector_fields(const IrGuest *guest, const IrOp *op)
{
    const IrOpInfo *info = &ir_op_info[op->code];
    unsigned bytes = guest->vector_bytes();
    if (info->aux == IR_AUX_ACCESS ? !(ir_lanes(op->code) >> op->aux & 1) : !info->aux && op->aux)
        return "it cannot have those lanes";
    if (info->aux == IR_AUX_NUMBER && (__builtin_popcount(op->aux) != 1 || op->aux > bytes))
        return "it cannot move that many bytes";
    if (info->family == IR_FAMILY_CRYPTO && bytes != IR_ROW_BYTES)
        return "the guest's vectors are too long for it";
    bool is_free = op->code == IR_VCONST || op->code == IR_VPREFIX || *info->operands == 'a';
    bool fits =
        !(info->flags & IR_IMM) || is_free || (uint64_t)op->imm < vector_imm_limit(op, bytes);
    return fits ? NULL : "its imm is out of range";
}

static const char *check_fields(const IrGuest *guest, const IrOp *op)
{
    IrAux kind = ir_op_info[op->code].aux;
    if (kind > IR_AUX_NUMBER && !ir_word(guest, kind, op->aux))
        return "its aux is out of range";
    if (op->code >= IR_VCONST)
        return guest->vector_bytes ? check_vector_fields(guest, op) : "the guest has no vectors";
    switch (op->code) {
    case IR_GET:
    case IR_SET:
        return ir_global_type(guest, op->aux) == op->type ? NULL : "the global has the wrong class";
    case IR_HELPER:
        return guest->helpers[op->aux].call ? NULL : "its helper is a routine";
    case IR_ROUTINE:
        return guest->helpers[op->aux].routine ? NULL : "its helper is no routine";
    case IR_ADD_SCALED:
        return op->aux >= 1 && op->aux <= 3 ? NULL : "the scale is not 1, 2 or 3";
    case IR_SEXT:
    case IR_ZEXT:
        return op->aux == 8 || op->aux == 16 || op->aux == 32 ? NULL
                                                              : "the width is not 8, 16 or 32";
    case IR_LOAD:
    case IR_STORE:
        return op->type == IR_I64 || op->aux == (op->type == IR_F32 ? IR_U32 : IR_U64)
                   ? NULL
                   : "the access does not suit the type";
    case IR_FMA:
        return op->imm & ~(IR_NEGATE_ADDEND | IR_NEGATE_PRODUCT) ? "the signs are unknown" : NULL;
    case IR_FMIN:
    case IR_FMAX:
        return (uint64_t)op->imm > IR_NAN_WINS ? "the rule for NaNs is unknown" : NULL;
    case IR_FMASK:
        return op->imm & ~15 ? "the relations are unknown" : NULL;
    case IR_FORDER:
    case IR_FROUND:
        return op->imm & ~1 ? "imm is neither 0 nor 1" : NULL;
    case IR_FTOINT:
    case IR_FFROMINT:
        return (uint64_t)op->imm < IR_ACCESS_COUNT && ir_access_bytes((IrAccess)op->imm) >= 4
                   ? NULL
                   : "the integer is not of 32 or 64 bits";
    default:
        return NULL;
    }
}

static const char *check_mark(Walk *walk, const IrOp *op)
{
    if ((uint64_t)op->imm != walk->next_pc)
        return "its address does not follow on";
    if (op->aux == 0)
        return "the instruction has no bytes";
    if (walk->in_later_arm)
        return "a later arm has a mark";
    walk->insn++;
    walk->next_pc += op->aux;
    walk->has_set = walk->has_leave_if = false;
    if (++walk->insns > IR_MAX_INSNS || walk->next_pc - walk->block->pc > IR_MAX_BLOCK_BYTES)
        return "the block is too long";
    return NULL;
}

static const char *check_arms(Walk *walk, const IrOp *op)
{
    walk->has_set = walk->has_leave_if = false;
    if (op->code == IR_AGAIN)
        return walk->in_later_arm && op->aux == walk->insn++ ? NULL : "it is out of turn";
    if (op->code == IR_ASSUME) {
        if (walk->has_assumed)
            return "its arm already has one";
        walk->first_insn = walk->in_later_arm ? walk->first_insn : walk->insn;
        walk->has_assumed = true;
        return walk->insn == walk->first_insn ? NULL : "it is not in its arm's first instruction";
    }
    bool is_last = op->code == IR_REJOIN;
    if (is_last ? walk->has_assumed || !walk->in_later_arm : !walk->has_assumed)
        return "every arm but the last needs an assume";
    if (walk->insn != walk->insns)
        return "the arm lacks an instruction";
    walk->insn = is_last ? walk->insns : walk->first_insn - 1;
    walk->in_later_arm = !is_last;
    walk->has_assumed = false;
    walk->oldest = (IrRef)(op - walk->func->ops);
    return NULL;
}

static const char *check_place(Walk *walk, const IrOp *op, bool is_last)
{
    unsigned flags = ir_op_info[op->code].flags;
    if (is_last != ((flags & IR_ENDS) != 0))
        return is_last ? "it cannot end a block" : "it must end the block";
    if (op->code == IR_INSN)
        return check_mark(walk, op);
    if (walk->insns == 0)
        return "the block does not start with a mark";
    if (op->code >= IR_ASSUME && op->code <= IR_AGAIN)
        return check_arms(walk, op);
    if (is_last && (walk->has_assumed || walk->in_later_arm))
        return "it ends the block within an arm";
    if (op->code == IR_NOP || is_last)
        return NULL;
    if (walk->has_leave_if)
        return "it follows the instruction's leaveif";
    if (walk->has_set && flags & IR_STOPS && op->code != IR_LEAVE_IF)
        return "it can stop after the instruction has set a global";
    /* A vector access may stop part of the way, as it would on the guest's processor. */
    walk->has_set |= op->code == IR_SET && op->type != IR_VECTOR &&
                     !(walk->func->guest->routine_reads & ir_bit(op->aux));
    walk->has_leave_if = op->code == IR_LEAVE_IF;
    return NULL;
}

static const char *check_op(Walk *walk, IrRef ref)
{
    const IrOp *op = &walk->func->ops[ref];
    if (op->code >= IR_CODE_COUNT)
        return "its code is unknown";
    const char *problem = check_place(walk, op, ref + 1 == walk->block->end);
    if (problem || op->code == IR_NOP)
        return problem;
    if (op->type >= IR_TYPE_COUNT || !(ir_op_info[op->code].types & 1U << op->type))
        return "it cannot have that type";
    problem = check_operands(walk, ref);
    return problem ? problem : check_fields(walk->func->guest, op);
}

static const char *check_edge(const IrFunc *func, IrEdge edge, bool used)
{
    if (!used)
        return edge.block == IR_OUTSIDE ? NULL : "an unused edge leads to a block";
    if (edge.block == IR_OUTSIDE)
        return NULL;
    if ((unsigned)edge.block >= func->block_count)
        return "an edge leads to no block";
    return func->blocks[edge.block].pc == edge.pc ? NULL
                                                  : "an edge and its block differ in address";
}

static bool verify_block(const IrFunc *func, unsigned index, GError **error)
{
    const IrBlock *block = &func->blocks[index];
    if (block->first == 0 || block->end <= block->first || block->end > func->op_count ||
        block->end - block->first > IR_MAX_BLOCK_OPS)
        return fail(error, "b%u: its range of ops is wrong", index);

    Walk walk = {.func = func, .block = block, .next_pc = block->pc};
    for (IrRef ref = block->first; ref < block->end; ref++) {
        const char *problem = check_op(&walk, ref);
        unsigned code = func->ops[ref].code;
        if (problem)
            return fail(error, "b%u at 0x%" PRIx64 ", op %u (%s): %s", index, block->pc, ref,
                        code < IR_CODE_COUNT ? ir_op_info[code].name : "?", problem);
    }

    unsigned edges = ir_op_edges(ir_last_op(func, block)->code);
    if (ir_is_transfer(ir_last_op(func, block)->code))
        edges |= IR_HAS_TAKEN | (block->caller == IR_OUTSIDE ? 0 : IR_HAS_NEXT);
    const char *problem = check_edge(func, block->taken, edges & IR_HAS_TAKEN);
    if (!problem)
        problem = check_edge(func, block->next, edges & IR_HAS_NEXT);
    return !problem || fail(error, "b%u at 0x%" PRIx64 ": %s", index, block->pc, problem);
}

bool ir_verify(const IrFunc *func, GError **error)
{
    if (func->block_count == 0 || func->block_count > IR_MAX_BLOCKS || func->op_count > IR_MAX_OPS)
        return fail(error, "the IR cannot have %u blocks and %u ops", func->block_count,
                    func->op_count);
    for (unsigned i = 0; i < func->block_count; i++)
        if (!verify_block(func, i, error))
            return false;
    return true;
}
