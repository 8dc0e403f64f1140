#include "emu/riscv/routines.h"

#include "emu/riscv/decode.h"
#include "emu/riscv/isa/helpers.h"
#include "emu/riscv/translate.h"

static RvInsn insn_of(const IrRoutineCall *call)
{
    RvInsn insn;
    rv_decode((const uint8_t *)&call->imm, sizeof call->imm, &insn);
    return insn;
}

static bool is_nan(uint64_t bits, IrFloatFormat format)
{
    enum { NAN_CLASSES = 0x300 };
    return rv_float_class(bits, format) & NAN_CLASSES;
}

/* The low bits of a double's whole part, however large that is. */
static uint64_t whole_part_wrapped(uint64_t bits)
{
    enum { FRACTION_BITS = 52, BIAS = 1023 };
    const uint64_t hidden = UINT64_C(1) << FRACTION_BITS;
    uint64_t significand = hidden | bits % hidden;
    int shift = (int)(bits << 1 >> (1 + FRACTION_BITS)) - BIAS - FRACTION_BITS;
    if (shift <= -64 || shift >= 64)
        return 0;
    uint64_t magnitude = shift < 0 ? significand >> -shift : significand << shift;
    return bits >> 63 ? -magnitude : magnitude;
}

/* Most of Zfa's instructions are older ones, but for what they do with a NaN or a large number. */
static uint64_t compute_variant(IrFloatOp op, const uint64_t args[3], unsigned *flags)
{
    const IrFloatPolicy *policy = &riscv_guest.floats;
    bool unordered = is_nan(args[0], op.format) || is_nan(args[1], op.format);
    if (unordered && (op.code == IR_FLT || op.code == IR_FLE))
        op.code = IR_FEQ;
    if (unordered && (op.code == IR_FMIN || op.code == IR_FMAX))
        op.code = IR_FADD;
    uint64_t result = ir_soft_float(policy, op, args, flags);
    return op.code == IR_FTOINT ? whole_part_wrapped(args[0]) : result;
}

uint64_t rv_run_soft_float(IrRoutineCall *call)
{
    RvInsn insn = insn_of(call);
    IrOp row = rv_row_op(insn.opcode);
    IrFloatOp op = {
        .code = row.code,
        .format = rv_format(&insn),
        .from = rv_converted_format(&insn),
        .round = insn.rounding == RV_ROUND_DYNAMIC ? call->cpu->globals[RV_FRM] : insn.rounding,
        .imm = row.aux,
    };
    const uint64_t args[] = {call->args[0], call->args[1], call->args[1] >> 16};
    uint64_t result = rv_extension(insn.opcode) == RV_EXT_ZFA
                          ? compute_variant(op, args, &call->flags)
                          : ir_soft_float(&riscv_guest.floats, op, args, &call->flags);
    if (ir_op_info[op.code].result == 'f')
        return rv_box(result, op.format);
    bool is_word = op.code == IR_FTOINT && ir_access_bytes(op.imm) == sizeof(int32_t);
    return is_word ? (uint64_t)(int32_t)result : result;
}

/* The row's aux is the lowest bit of the product that is wanted. */
uint64_t rv_run_carryless(IrRoutineCall *call)
{
    unsigned __int128 product = 0;
    for (uint64_t rest = call->args[1]; rest; rest &= rest - 1)
        product ^= (unsigned __int128)call->args[0] << __builtin_ctzll(rest);
    return (uint64_t)(product >> rv_row_op(insn_of(call).opcode).aux);
}
