/* Guest instructions to IR, plainly: get the sources, compute, set the destination. Whatever can
 * stop comes before the first `set`. No call has two arguments that emit ops, since C leaves their
 * order open. */
#include "emu/riscv/translate.h"

#include "emu/riscv/decode.h"

#include <glib.h>

enum { RV_NEGATE_BOTH = IR_NEGATE_ADDEND | IR_NEGATE_PRODUCT };

typedef struct {
    IrFunc *func;
    RvMode mode;
    RvInsn insn;
    uint64_t pc;
    IrOp op; /* the code, type and aux from the instruction's row */
    struct {
        uint64_t next_pc, value;
        unsigned rd;
    } auipc; /* the block's latest */
    bool ended;
} Translator;

/* Building blocks */

static IrRef emit(Translator *t, IrCode code, IrRef a, IrRef b)
{
    return ir_emit(t->func, (IrOp){.code = code, .type = IR_I64, .arg = {a, b}});
}

static IrRef emit_imm(Translator *t, IrCode code, IrRef a, int64_t imm)
{
    return ir_emit(t->func, (IrOp){.code = code, .type = IR_I64, .arg = {a}, .imm = imm});
}

static IrRef emit_aux(Translator *t, IrCode code, unsigned aux, IrRef a, IrRef b)
{
    return ir_emit(t->func, (IrOp){.code = code, .type = IR_I64, .aux = aux, .arg = {a, b}});
}

static IrRef emit_float(Translator *t, IrCode code, IrRef a, IrRef b)
{
    return ir_emit(t->func, (IrOp){.code = code, .type = t->op.type, .arg = {a, b}});
}

/* The row's own op, with the instruction's immediate. */
static IrOp row_op(const Translator *t, IrRef a, IrRef b)
{
    return (IrOp){t->op.code, t->op.type, t->op.aux, {a, b}, t->insn.imm};
}

static IrRef emit_row(Translator *t, IrRef a, IrRef b)
{
    return ir_emit(t->func, row_op(t, a, b));
}

static IrRef constant(Translator *t, uint64_t value)
{
    return emit_imm(t, IR_CONST, 0, (int64_t)value);
}

static IrRef get(Translator *t, unsigned global)
{
    return emit_aux(t, global == RV_X0 ? IR_CONST : IR_GET, global, 0, 0);
}

static void set(Translator *t, unsigned global, IrRef value)
{
    if (global != RV_X0)
        emit_aux(t, IR_SET, global, value, 0);
}

static IrRef get_float_bits(Translator *t, unsigned number)
{
    return ir_emit(t->func, (IrOp){.code = IR_GET, .type = IR_F64, .aux = RV_F0 + number});
}

static IrRef get_float(Translator *t, unsigned number, IrType type)
{
    IrRef value = get_float_bits(t, number);
    if (type == IR_F64)
        return value;
    return ir_emit(t->func, (IrOp){.code = IR_UNBOX, .type = IR_F32, .arg = {value}});
}

static void set_float_bits(Translator *t, IrRef value)
{
    ir_emit(t->func, (IrOp){IR_SET, IR_F64, RV_F0 + t->insn.rd, {value}, 0});
}

/* Writes rd in the file that suits the value. The result of an i32 op is sign-extended, that of an
 * f32 op is boxed, and a NaN that arithmetic makes is the canonical one. */
static void set_rd(Translator *t, IrRef value)
{
    const IrOp *op = &t->func->ops[value];
    if (op->type == IR_I32)
        set(t, t->insn.rd, emit_aux(t, IR_SEXT, 32, value, 0));
    else if (ir_result_class(op) == IR_CLASS_INT)
        set(t, t->insn.rd, value);
    else if (ir_op_info[op->code].flags & IR_ANY_NAN)
        set_float_bits(t, emit_float(t, IR_FCANON, value, 0));
    else
        set_float_bits(t, t->op.type == IR_F32 ? emit_float(t, IR_BOX, value, 0) : value);
}

/* rs2, or absent where the immediate takes its place. */
static IrRef second(Translator *t)
{
    return t->insn.traits & RV_HAS_IMM ? 0 : get(t, t->insn.rs2);
}

static uint64_t next_pc(const Translator *t)
{
    return t->pc + t->insn.length;
}

static void end(Translator *t, IrOp op, uint64_t taken, uint64_t next)
{
    ir_end_block(t->func, op, taken, next);
    t->ended = true;
}

static void illegal(Translator *t)
{
    end(t, (IrOp){.code = IR_TRAP, .aux = IR_CAUSE_ILLEGAL}, 0, 0);
}

/* Integers */

static void upper(Translator *t)
{
    set_rd(t, constant(t, t->insn.imm));
}

static void upper_pc(Translator *t)
{
    t->auipc.next_pc = next_pc(t);
    t->auipc.value = t->pc + t->insn.imm;
    t->auipc.rd = t->insn.rd;
    set_rd(t, constant(t, t->auipc.value));
}

static void unary(Translator *t)
{
    set_rd(t, emit_row(t, get(t, t->insn.rs1), 0));
}

static IrRef combine_with_second(Translator *t, IrRef first)
{
    return emit_row(t, first, second(t));
}

static void binary(Translator *t)
{
    set_rd(t, combine_with_second(t, get(t, t->insn.rs1)));
}

static void quotient(Translator *t)
{
    IrRef dividend = get(t, t->insn.rs1);
    IrOp op = row_op(t, dividend, get(t, t->insn.rs2));
    op.imm = -1; /* for a divisor of zero */
    set_rd(t, ir_emit(t->func, op));
}

/* For ops whose low word does not depend on the operands' high words. */
static void low_word(Translator *t)
{
    set_rd(t, emit_aux(t, IR_SEXT, 32, combine_with_second(t, get(t, t->insn.rs1)), 0));
}

static void from_word(Translator *t)
{
    set_rd(t, combine_with_second(t, emit_aux(t, IR_ZEXT, 32, get(t, t->insn.rs1), 0)));
}

static void inverted(Translator *t)
{
    IrRef a = get(t, t->insn.rs1);
    set_rd(t, emit_row(t, a, emit_imm(t, IR_XOR, get(t, t->insn.rs2), -1)));
}

/* Read as unsigned, a negative rs1 is 2^64 too large, which adds rs2 to the high half. */
static void mulhsu(Translator *t)
{
    IrRef a = get(t, t->insn.rs1);
    IrRef b = get(t, t->insn.rs2);
    IrRef excess = emit(t, IR_AND, emit_imm(t, IR_SAR, a, 63), b);
    set_rd(t, emit(t, IR_SUB, emit(t, IR_MULHU, a, b), excess));
}

static void one_bit(Translator *t)
{
    IrRef a = get(t, t->insn.rs1);
    IrRef index = second(t);
    bool clears = t->op.code == IR_AND;
    uint64_t mask = clears ? ~UINT64_C(1) : 1;
    if (index)
        set_rd(t, emit_row(t, a, emit(t, clears ? IR_ROL : IR_SHL, constant(t, mask), index)));
    else
        set_rd(t, emit_imm(t, t->op.code, a, (int64_t)(UINT64_C(1) << t->insn.imm) ^ -clears));
}

static void test_bit(Translator *t)
{
    set_rd(t, emit_imm(t, IR_AND, combine_with_second(t, get(t, t->insn.rs1)), 1));
}

static IrRef choose(Translator *t, IrRef condition, IrRef if_set, IrRef if_zero)
{
    return ir_emit(t->func, (IrOp){IR_SELECT, IR_I64, 0, {condition, if_set, if_zero}, 0});
}

static void zero_if(Translator *t)
{
    IrRef value = get(t, t->insn.rs1);
    IrRef condition = get(t, t->insn.rs2);
    IrRef zero = constant(t, 0);
    bool if_zero = t->op.aux == IR_EQ;
    set_rd(t, choose(t, condition, if_zero ? value : zero, if_zero ? zero : value));
}

/* Control. Only ra makes calls and returns: the manual lets t0 link too, but GCC also jumps through
 * t0 for sibling calls and switch tables. */

static void link_rd(Translator *t)
{
    if (t->insn.rd != RV_X0)
        set_rd(t, constant(t, next_pc(t)));
}

static void jump_directly(Translator *t, uint64_t target)
{
    bool calls = t->insn.rd == RV_RA;
    link_rd(t);
    end(t, (IrOp){.code = calls ? IR_CALL : IR_JUMP}, target, calls ? next_pc(t) : 0);
}

static void jump(Translator *t)
{
    jump_directly(t, t->pc + t->insn.imm);
}

static void jump_to(Translator *t)
{
    const RvInsn *insn = &t->insn;
    if (insn->rs1 != RV_X0 && insn->rs1 == t->auipc.rd && t->auipc.next_pc == t->pc) {
        jump_directly(t, (t->auipc.value + insn->imm) & ~UINT64_C(1));
        return;
    }
    IrRef target = get(t, insn->rs1);
    if (insn->imm)
        target = emit_imm(t, IR_ADD, target, insn->imm);
    link_rd(t);
    IrCode code = insn->rd == RV_RA ? IR_CALL_TO : insn->rs1 == RV_RA ? IR_RETURN : IR_JUMP_TO;
    end(t, (IrOp){.code = code, .type = IR_I64, .arg = {target}}, 0,
        code == IR_CALL_TO ? next_pc(t) : 0);
}

static void branch(Translator *t)
{
    IrOp op = t->op;
    op.arg[0] = get(t, t->insn.rs1);
    op.arg[1] = get(t, t->insn.rs2);
    end(t, op, t->pc + t->insn.imm, next_pc(t));
}

static void stop(Translator *t)
{
    end(t, t->op, 0, t->op.code == IR_EXIT ? next_pc(t) : 0);
}

/* Memory */

static void store(Translator *t)
{
    IrRef base = get(t, t->insn.rs1);
    emit_row(t, base, t->op.type == IR_I64 ? get(t, t->insn.rs2) : get_float_bits(t, t->insn.rs2));
}

static void nothing(G_GNUC_UNUSED Translator *t)
{
}

static void order_stores_before_loads(Translator *t)
{
    ir_emit(t->func, (IrOp){.code = IR_FENCE});
}

static void fence(Translator *t)
{
    if (rv_fence_before(&t->insn) & (RV_WRITES | RV_OUTPUT) &&
        rv_fence_after(&t->insn) & (RV_READS | RV_INPUT))
        order_stores_before_loads(t);
}

static IrRef aligned_address(Translator *t)
{
    IrRef address = get(t, t->insn.rs1);
    IrRef excess = emit_imm(t, IR_AND, address, t->op.type == IR_I32 ? 3 : 7);
    emit_aux(t, IR_TRAP_IF, IR_CAUSE_MISALIGNED, excess, address);
    return address;
}

static void atomic(Translator *t)
{
    set_rd(t, combine_with_second(t, aligned_address(t)));
}

static void reserve(Translator *t)
{
    IrRef address = aligned_address(t);
    if (rv_ordering(&t->insn) == (RV_ACQUIRE | RV_RELEASE))
        order_stores_before_loads(t);
    IrRef value = emit_aux(t, IR_LOAD, t->op.aux, address, 0);
    set_rd(t, value);
    set(t, RV_RESERVED_VALUE, value);
    set(t, RV_RESERVED_ADDRESS, address);
}

/* sc succeeds if memory still holds what lr read. */
static void commit(Translator *t)
{
    IrRef address = aligned_address(t);
    IrRef matches = emit_aux(t, IR_CMP, IR_EQ, address, get(t, RV_RESERVED_ADDRESS));
    IrRef zero = constant(t, 0);
    IrOp op = t->op;
    op.arg[0] = choose(t, matches, address, zero);
    op.arg[1] = get(t, RV_RESERVED_VALUE);
    op.arg[2] = get(t, t->insn.rs2);
    set_rd(t, emit_imm(t, IR_XOR, ir_emit(t->func, op), 1));
    set(t, RV_RESERVED_ADDRESS, zero);
}

/* Floating point */

static IrRound rounding(const Translator *t)
{
    if (t->insn.traits & RV_IS_EXACT)
        return IR_ROUND_CURRENT;
    if (t->insn.rounding != RV_ROUND_DYNAMIC)
        return t->insn.rounding;
    return t->mode == RV_MODE_TIES_AWAY ? IR_ROUND_AWAY : IR_ROUND_CURRENT;
}

/* The rounding mode takes the aux field, so the row's aux is the op's imm. */
static IrOp float_op(const Translator *t)
{
    IrRound round = t->insn.traits & RV_HAS_ROUNDING ? rounding(t) : 0;
    return (IrOp){.code = t->op.code, .type = t->op.type, .aux = round, .imm = t->op.aux};
}

static void real(Translator *t)
{
    const uint8_t sources[] = {t->insn.rs1, t->insn.rs2, t->insn.rs3};
    IrOp op = float_op(t);
    for (unsigned i = 0; i < G_N_ELEMENTS(sources) && ir_op_info[op.code].operands[i]; i++)
        op.arg[i] = get_float(t, sources[i], op.type);
    set_rd(t, ir_emit(t->func, op));
}

/* Even an unsigned word is sign-extended. */
static void to_word(Translator *t)
{
    IrOp op = float_op(t);
    op.arg[0] = get_float(t, t->insn.rs1, op.type);
    set_rd(t, emit_aux(t, IR_SEXT, 32, ir_emit(t->func, op), 0));
}

static void convert(Translator *t)
{
    IrOp op = float_op(t);
    IrType other = op.type == IR_F32 ? IR_F64 : IR_F32;
    op.arg[0] = op.code == IR_FFROMINT ? get(t, t->insn.rs1) : get_float(t, t->insn.rs1, other);
    set_rd(t, ir_emit(t->func, op));
}

/* The row's op is what the instruction does when both sources are the same. */
static void sign(Translator *t)
{
    IrCode code = t->op.code;
    IrRef a = get_float(t, t->insn.rs1, t->op.type);
    if (t->insn.rs1 == t->insn.rs2) {
        set_rd(t, code == IR_COPY ? a : emit_float(t, code, a, 0));
        return;
    }
    IrRef b = get_float(t, t->insn.rs2, t->op.type);
    if (code == IR_FNEG)
        b = emit_float(t, IR_FNEG, b, 0);
    set_rd(t, emit_float(t, code == IR_FABS ? IR_FXORSIGN : IR_FSIGN, a, b));
}

static void classify(Translator *t)
{
    IrRef bits = emit(t, IR_BITS, get_float(t, t->insn.rs1, t->op.type), 0);
    set_rd(t, emit_aux(t, IR_HELPER, t->op.aux, bits, 0));
}

static void to_bits(Translator *t)
{
    IrRef bits = emit(t, IR_BITS, get_float_bits(t, t->insn.rs1), 0);
    set_rd(t, t->op.type == IR_F32 ? emit_aux(t, IR_SEXT, 32, bits, 0) : bits);
}

static void from_bits(Translator *t)
{
    IrOp op = {.code = IR_FLOAT, .type = IR_F64, .arg = {get(t, t->insn.rs1)}};
    set_rd(t, ir_emit(t->func, op));
}

/* Control and status registers */

static IrRef read_csr(Translator *t)
{
    switch (t->insn.imm) {
    case RV_CSR_FFLAGS:
        return emit(t, IR_GET_FLAGS, 0, 0);
    case RV_CSR_FRM:
        return get(t, RV_FRM);
    case RV_CSR_FCSR: {
        IrRef frm = emit_imm(t, IR_SHL, get(t, RV_FRM), RV_FRM_SHIFT);
        return emit(t, IR_OR, frm, emit(t, IR_GET_FLAGS, 0, 0));
    }
    default:
        return emit_aux(t, IR_HELPER, RV_CLOCK, constant(t, 0), 0);
    }
}

static void write_frm(Translator *t, IrRef value)
{
    /* How frm compares with ties-away when it means another mode. */
    static const IrCond changed[] = {
        [RV_MODE_USUAL] = IR_GEU, [RV_MODE_TIES_AWAY] = IR_NE, [RV_MODE_BAD_ROUNDING] = IR_LEU};
    IrRef frm = emit_imm(t, IR_AND, value, RV_FRM_MASK);
    set(t, RV_FRM, frm);
    emit(t, IR_SET_ROUND, frm, 0);
    IrOp compare = {IR_CMP, IR_I64, changed[t->mode], {frm}, IR_ROUND_AWAY};
    emit(t, IR_LEAVE_IF, ir_emit(t->func, compare), 0);
}

static void write_csr(Translator *t, IrRef value)
{
    if (t->insn.imm != RV_CSR_FRM)
        emit(t, IR_SET_FLAGS, value, 0);
    if (t->insn.imm != RV_CSR_FFLAGS)
        write_frm(t, t->insn.imm == RV_CSR_FCSR ? emit_imm(t, IR_SHR, value, RV_FRM_SHIFT) : value);
}

/* The row's op is COPY to replace the register, OR to set bits and AND to clear them. */
static void csr(Translator *t)
{
    const RvInsn *insn = &t->insn;
    bool replaces = t->op.code == IR_COPY;
    bool writes = replaces || insn->rs1 != 0;
    bool is_float = insn->imm >= RV_CSR_FFLAGS && insn->imm <= RV_CSR_FCSR;
    bool is_counter = insn->imm >= RV_CSR_CYCLE && insn->imm <= RV_CSR_INSTRET;
    if (!is_float && (!is_counter || writes)) {
        illegal(t);
        return;
    }
    if (!writes) {
        set_rd(t, read_csr(t));
        return;
    }

    IrRef value = insn->traits & RV_HAS_IMM ? constant(t, insn->rs1) : get(t, insn->rs1);
    if (t->op.code == IR_AND)
        value = emit_imm(t, IR_XOR, value, -1);
    if (!replaces || insn->rd != RV_X0) {
        IrRef old = read_csr(t);
        set_rd(t, old);
        value = replaces ? value : emit(t, t->op.code, old, value);
    }
    write_csr(t, value);
}

/* Blocks */

#define X(name, mnemonic, encoding, operands, handler, code, type, aux) \
    {handler, IR_##code, IR_##type, aux},
static const struct {
    void (*handler)(Translator *t);
    uint8_t code, type, aux;
} rows[RV_OPCODE_COUNT] = {{illegal, IR_NOP, IR_VOID, 0}, RV_INSNS(X)};
#undef X

static void translate_insn(Translator *t)
{
    const RvInsn *insn = &t->insn;
    ir_emit(t->func, (IrOp){.code = IR_INSN, .aux = insn->length, .imm = (int64_t)t->pc});
    unsigned row = insn->opcode;
    if (t->mode == RV_MODE_BAD_ROUNDING && insn->traits & RV_HAS_ROUNDING &&
        insn->rounding == RV_ROUND_DYNAMIC)
        row = RV_ILLEGAL;
    t->op = (IrOp){.code = rows[row].code, .type = rows[row].type, .aux = rows[row].aux};
    rows[row].handler(t);
}

size_t rv_translate(IrFunc *func, const IrSource *source)
{
    Translator t = {.func = func, .mode = source->mode, .pc = source->pc};
    if (!rv_decode(source->bytes, source->size, &t.insn))
        return 0;
    ir_begin_block(func, source->pc);
    size_t length = 0;
    for (unsigned count = 1; !t.ended; count++) {
        translate_insn(&t);
        length += t.insn.length;
        t.pc += t.insn.length;
        if (!t.ended && (count == source->max_insns ||
                         !rv_decode(source->bytes + length, source->size - length, &t.insn)))
            end(&t, (IrOp){.code = IR_NEXT}, 0, t.pc);
    }
    return length;
}
