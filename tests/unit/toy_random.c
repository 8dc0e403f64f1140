/* Random programs for the toy guest. Ops are drawn from the op table, so a new one is tested too.
 */
#include "ir/syntax.h"
#include "ir/vector_build.h"
#include "ir/vector_eval.h"
#include "tests/unit/edge_values.h"
#include "tests/unit/toy_guest.h"

enum { MAX_BLOCKS = 12, MAX_INSNS = 48, INSN_BYTES = 4, MAX_FUEL = 40 };

typedef struct {
    IrRef refs[IR_MAX_BLOCK_OPS];
    unsigned count;
} Pool;

typedef struct {
    GRand *rand;
    uint64_t pcs[MAX_BLOCKS + 1]; /* the last is outside the program */
    unsigned block_count, block;
    unsigned registers; /* how many of each class the program uses */
    unsigned reach;     /* how far back in a pool an operand may be */
    bool uses_floats, uses_vectors, may_stop;
    Pool pools[IR_CLASS_COUNT], vectors; /* the values that may be used */
} Maker;

static unsigned below(Maker *maker, unsigned count)
{
    return random_below(maker->rand, count);
}

static IrRef emit(IrCode code, unsigned aux, IrRef a, IrRef b, int64_t imm)
{
    return ir_emit(&toy_program, (IrOp){code, IR_I64, aux, {a, b}, imm});
}

static IrRef constant(uint64_t value)
{
    return emit(IR_CONST, 0, 0, 0, (int64_t)value);
}

static IrRef get(unsigned global)
{
    return emit(IR_GET, global, 0, 0, 0);
}

static IrRef choose(IrRef condition, IrRef if_set, uint64_t otherwise)
{
    IrRef if_zero = constant(otherwise);
    return ir_emit(&toy_program, (IrOp){IR_SELECT, IR_I64, 0, {condition, if_set, if_zero}, 0});
}

static IrOp access_register(Maker *maker, IrCode code, IrClass kind, IrRef value)
{
    unsigned global = (kind == IR_CLASS_INT ? TOY_R0 : TOY_F0) + below(maker, maker->registers);
    return (IrOp){code, kind == IR_CLASS_INT ? IR_I64 : IR_F64, global, {value}, 0};
}

static IrRef keep(Maker *maker, IrRef ref)
{
    const IrOp *op = &toy_program.ops[ref];
    Pool *pool = ir_gives_vector(op) ? &maker->vectors : &maker->pools[ir_result_class(op)];
    return pool->refs[pool->count++] = ref;
}

static uint64_t any_float(Maker *maker)
{
    return below(maker, 2) ? edge_float(maker->rand, IR_F64)
                           : ir_box(&toy_guest.floats, edge_float(maker->rand, IR_F32));
}

static IrRef any_value(Maker *maker, IrClass kind)
{
    const Pool *pool = &maker->pools[kind];
    unsigned choice = below(maker, 8);
    if (choice < 4 && pool->count)
        return pool->refs[pool->count - 1 - below(maker, MIN(pool->count, maker->reach))];
    if (choice < 7)
        return keep(maker, ir_emit(&toy_program, access_register(maker, IR_GET, kind, 0)));
    if (kind == IR_CLASS_INT)
        return constant(edge_integer(maker->rand));
    IrRef bits = constant(any_float(maker));
    return ir_emit(&toy_program, (IrOp){IR_FLOAT, IR_F64, 0, {bits}, 0});
}

static IrRef any_vector(Maker *maker);

static IrRef float_operand(Maker *maker, const IrOp *op)
{
    bool is_narrow = op->type == IR_VECTOR ? op->aux == IR_U32
                                           : (op->type == IR_F32) != (op->code == IR_FCONVERT);
    if (maker->uses_vectors && below(maker, 3) == 0) {
        bool reads_half = is_narrow && op->code != IR_UNBOX && below(maker, 4);
        return ir_vop(&toy_program, IR_VLOW, reads_half ? IR_U32 : IR_U64, any_vector(maker), 0, 0);
    }
    IrRef value = any_value(maker, IR_CLASS_FLOAT);
    bool is_single = (op->type == IR_F32) != (op->code == IR_FCONVERT);
    if (!is_single || below(maker, 2))
        return value;
    return ir_emit(&toy_program, (IrOp){IR_UNBOX, IR_F32, 0, {value}, 0});
}

/* As a front end must: gives a result an upper half, and a NaN a payload, that can be relied on. */
static IrRef finish(IrRef ref)
{
    const IrOp *op = &toy_program.ops[ref];
    bool any_nan = ir_op_info[op->code].flags & IR_ANY_NAN && !toy_guest.floats.propagates_nans;
    if (!any_nan && (op->type != IR_F32 || ir_result_class(op) != IR_CLASS_FLOAT))
        return ref;
    return ir_emit(&toy_program, (IrOp){any_nan ? IR_FCANON : IR_BOX, op->type, 0, {ref}, 0});
}

static IrRef operand(Maker *maker, IrOp *op, char letter)
{
    if (letter == 'f')
        return float_operand(maker, op);
    if (letter == 'k' && below(maker, 2)) {
        op->imm = (int64_t)edge_integer(maker->rand);
        return 0;
    }
    return any_value(maker, letter == 'v' ? ir_type_class(op->type) : IR_CLASS_INT);
}

/* Not zero when the fuel is at one low level, in the programs that may stop. */
static IrRef stop_condition(Maker *maker)
{
    unsigned level = maker->may_stop ? below(maker, MAX_FUEL / 4) : MAX_FUEL + 1;
    return emit(IR_CMP, IR_EQ, get(TOY_FUEL), 0, level);
}

/* A multiple of 8 well inside the first quarter of memory, or now and then one that faults. */
static IrRef pointer(Maker *maker)
{
    IrRef address = emit(IR_ADD, 0, get(TOY_MEM), 0, 256);
    if (below(maker, 2)) {
        IrRef index = emit(IR_AND, 0, any_value(maker, IR_CLASS_INT), 0, 0x18);
        unsigned scale = below(maker, 4);
        address = emit(scale ? IR_ADD_SCALED : IR_ADD, scale, index, address, 0);
    }
    if (below(maker, 8))
        return keep(maker, address);
    IrRef goes_on = emit(IR_XOR, 0, stop_condition(maker), 0, 1);
    return choose(goes_on, address, TOY_MEMORY + TOY_MEMORY_SIZE + 256);
}

static void choose_address(Maker *maker, IrOp *op)
{
    uint64_t offset = g_rand_int_range(maker->rand, -140, 140);
    uint64_t shift = edge_integer(maker->rand);
    switch (below(maker, 12)) {
    case 0:
        offset += TOY_MEMORY + 256;
        break;
    case 1:
        op->arg[0] = constant(TOY_MEMORY + 256 - shift);
        offset += shift;
        break;
    case 2:
        op->arg[0] = emit(IR_ADD, 0, pointer(maker), 0, (int64_t)-shift);
        offset += shift;
        break;
    default:
        op->arg[0] = pointer(maker);
    }
    op->imm = (int64_t)offset;
    if (op->type != IR_I64)
        op->aux = op->type == IR_F32 ? IR_U32 : IR_U64;
}

static void choose_cas_operands(Maker *maker, IrOp *op)
{
    op->arg[0] = pointer(maker);
    op->arg[1] =
        below(maker, 2) ? emit(IR_LOAD, IR_U64, op->arg[0], 0, 0) : any_value(maker, IR_CLASS_INT);
    if (below(maker, 2))
        op->arg[0] = choose(any_value(maker, IR_CLASS_INT), op->arg[0], 0);
}

/* Fills in whatever the op table does not describe. */
static void choose_particulars(Maker *maker, IrOp *op)
{
    static const IrAccess integers[] = {IR_S32, IR_U32, IR_S64, IR_U64};
    switch (op->code) {
    case IR_CONST:
    case IR_DIV:
    case IR_DIVU:
        op->imm = (int64_t)edge_integer(maker->rand);
        break;
    case IR_ADD_SCALED:
        op->aux = 1 + below(maker, 3);
        break;
    case IR_SEXT:
    case IR_ZEXT:
        op->aux = below(maker, 2) ? 32 : 8 << below(maker, 2);
        break;
    case IR_LOAD:
    case IR_STORE:
        choose_address(maker, op);
        break;
    case IR_ATOMIC:
        op->arg[0] = pointer(maker);
        break;
    case IR_STORE_IF:
        choose_cas_operands(maker, op);
        break;
    case IR_CAS:
        choose_cas_operands(maker, op);
        op->arg[0] = pointer(maker);
        break;
    case IR_HOLDS:
        if (below(maker, 2))
            op->arg[0] =
                emit(IR_CONST, 0, 0, 0, (int32_t)g_rand_int(maker->rand) >> below(maker, 32));
        break;
    case IR_FMA:
        op->imm = below(maker, 4);
        break;
    case IR_FMIN:
    case IR_FMAX:
        op->imm = below(maker, IR_NAN_WINS + 1);
        break;
    case IR_FMASK:
        op->imm = below(maker, 16);
        break;
    case IR_FORDER:
    case IR_FROUND:
        op->imm = below(maker, 2);
        break;
    case IR_FTOINT:
    case IR_FFROMINT:
        op->imm = integers[below(maker, 4)];
        break;
    case IR_HELPER:
    case IR_ROUTINE:
        op->aux = op->code == IR_ROUTINE;
        op->imm = op->code == IR_ROUTINE ? g_rand_int(maker->rand) : 0;
        break;
    case IR_TRAP_IF:
        op->aux = IR_CAUSE_MISALIGNED;
        /* fall through */
    case IR_LEAVE_IF:
        op->arg[0] = stop_condition(maker);
        break;
    default:
        break;
    }
}

static IrOp any_op(Maker *maker, IrCode code)
{
    const IrOpInfo *info = &ir_op_info[code];
    IrOp op = {.code = code};
    do
        op.type = below(maker, IR_F64 + 1);
    while (!(info->types & 1U << op.type));

    unsigned words = 0;
    while (ir_word(&toy_guest, info->aux, words))
        words++;
    op.aux = words ? below(maker, words) : 0;
    if (info->aux == IR_AUX_ROUND && below(maker, 2))
        op.aux = IR_ROUND_CURRENT;

    choose_particulars(maker, &op);
    for (unsigned i = 0; info->operands[i]; i++)
        if (!op.arg[i] && info->operands[i] != 'a')
            op.arg[i] = operand(maker, &op, info->operands[i]);
    return op;
}

static IrCode any_code(Maker *maker)
{
    for (;;) {
        IrCode code = below(maker, IR_VCONST);
        const IrOpInfo *info = &ir_op_info[code];
        if (info->family != IR_FAMILY_MARK && info->family != IR_FAMILY_ARM && code != IR_FCANON &&
            info->aux != IR_AUX_GLOBAL && !(info->flags & IR_ENDS) &&
            (maker->uses_floats || !(info->types & IR_T_FLOAT) || info->family == IR_FAMILY_MEMORY))
            return code;
    }
}

/* One step of the arithmetic that the optimiser has rules for. */
static IrRef common_step(Maker *maker, IrRef value)
{
    static const IrCode codes[] = {IR_SHL, IR_SHL, IR_SHR, IR_SAR, IR_ADD,  IR_ADD,
                                   IR_SUB, IR_AND, IR_OR,  IR_MUL, IR_SEXT, IR_ZEXT};
    static const int64_t imms[] = {0, 1, 2, 3, 30, 31, 32, 32, 33, 48, 56, 63, 0xff, -1, INT32_MAX};
    IrOp op = {codes[below(maker, G_N_ELEMENTS(codes))], IR_I64, 0, {value}, 0};
    if (op.code == IR_SEXT || op.code == IR_ZEXT) {
        choose_particulars(maker, &op);
        return ir_emit(&toy_program, op);
    }
    op.type = below(maker, 8) ? IR_I64 : IR_I32;
    if (below(maker, op.code == IR_ADD ? 2 : 6))
        op.imm = imms[below(maker, G_N_ELEMENTS(imms))];
    else
        op.arg[1] = any_value(maker, IR_CLASS_INT);
    return ir_emit(&toy_program, op);
}

/* A chain in which each value has one use. */
static IrRef common_chain(Maker *maker)
{
    IrRef value = below(maker, 4) ? any_value(maker, IR_CLASS_INT)
                                  : ir_emit(&toy_program, any_op(maker, IR_LOAD));
    bool is_integer = ir_result_class(&toy_program.ops[value]) == IR_CLASS_INT;
    for (unsigned steps = is_integer ? 1 + below(maker, 4) : 0; steps; steps--)
        value = common_step(maker, value);
    return value;
}

static void exchange_registers(Maker *maker)
{
    IrClass kind = below(maker, IR_CLASS_COUNT);
    IrOp first = access_register(maker, IR_GET, kind, 0);
    IrOp second = access_register(maker, IR_GET, kind, 0);
    IrRef a = ir_emit(&toy_program, first);
    IrRef b = ir_emit(&toy_program, second);
    ir_emit(&toy_program, (IrOp){IR_SET, first.type, first.aux, {b}, 0});
    ir_emit(&toy_program, (IrOp){IR_SET, second.type, second.aux, {a}, 0});
}

/* --- Condition flags --- */

static void set_flags(Maker *maker)
{
    IrRef left = any_value(maker, IR_CLASS_INT), right = any_value(maker, IR_CLASS_INT);
    emit(IR_SET, TOY_FLAGS_LEFT, left, 0, 0);
    emit(IR_SET, TOY_FLAGS_RIGHT, right, 0, 0);
    emit(IR_SET, TOY_FLAGS_KIND, constant(below(maker, 2)), 0, 0);
}

/* 1 if a condition holds of the flags. It is one comparison wherever their kind is known. */
static IrRef read_flags(Maker *maker)
{
    IrCond cond = below(maker, IR_COND_COUNT);
    IrRef left = get(TOY_FLAGS_LEFT), right = get(TOY_FLAGS_RIGHT);
    IrRef of_and = emit(IR_CMP, cond, emit(IR_AND, 0, left, right, 0), 0, 0);
    IrRef of_sub = emit(IR_CMP, cond, left, right, 0);
    IrRef kind = get(TOY_FLAGS_KIND);
    return ir_emit(&toy_program, (IrOp){IR_SELECT, IR_I64, 0, {kind, of_and, of_sub}, 0});
}

/* --- Vectors --- */

static IrVector any_lanes(Maker *maker)
{
    IrVector vector = {0};
    unsigned kind = below(maker, 6);
    IrAccess lane = kind == 0 ? IR_U32 : kind == 1 ? IR_U64 : kind - 2;
    for (unsigned i = 0; i < toy_vector_bytes / ir_access_bytes(lane); i++)
        ir_set_lane(&vector, lane, i,
                    kind < 2 ? edge_float(maker->rand, IR_F32 + kind) : edge_integer(maker->rand));
    return vector;
}

static IrRef access_vector(Maker *maker, IrCode code, IrRef value)
{
    unsigned global = TOY_GLOBAL_COUNT + below(maker, maker->registers);
    return ir_emit(&toy_program, (IrOp){code, IR_VECTOR, global, {value}, 0});
}

static IrRef any_vector(Maker *maker)
{
    const Pool *pool = &maker->vectors;
    unsigned choice = below(maker, 8);
    if (choice < 4 && pool->count)
        return pool->refs[pool->count - 1 - below(maker, MIN(pool->count, maker->reach))];
    if (choice < 7)
        return keep(maker, access_vector(maker, IR_GET, 0));
    IrVector constant = any_lanes(maker);
    return ir_vtable(&toy_program, &constant);
}

static IrRef any_mask(Maker *maker, IrAccess lane)
{
    int bytes = (int)(below(maker, toy_vector_bytes + 1) & -ir_access_bytes(lane));
    if (below(maker, 3))
        return ir_vmask(&toy_program, lane, any_value(maker, IR_CLASS_INT));
    return ir_vprefix(&toy_program, bytes);
}

/* A whole number of lanes, in bytes, from below none to more than all. */
static IrRef any_extent(Maker *maker, IrAccess lane)
{
    IrRef bytes = emit(IR_AND, 0, any_value(maker, IR_CLASS_INT), 0, 64 - ir_access_bytes(lane));
    return emit(IR_SUB, 0, bytes, 0, 8);
}

/* Only whole accesses fault, since a host may report any lane's address for the others. Those also
 * go to the very end of memory. */
static void choose_vector_address(Maker *maker, IrOp *op)
{
    if (op->code == IR_VLOAD || op->code == IR_VSTORE) {
        op->aux = toy_vector_bytes >> below(maker, 2) * below(maker, 5);
        op->arg[0] = pointer(maker);
        op->imm = g_rand_int_range(maker->rand, -140, 140);
        return;
    }
    unsigned last = op->code == IR_VLOAD_IF ? 1 : 2;
    unsigned room = below(maker, toy_vector_bytes) & -ir_access_bytes(op->aux);
    op->arg[0] = get(TOY_MEM);
    op->imm = below(maker, 300);
    op->arg[last] =
        op->code == IR_VSTORE_TO ? any_extent(maker, op->aux) : any_mask(maker, op->aux);
    if (op->code != IR_VSTORE_TO && below(maker, 2)) {
        IrRef inside = ir_vprefix(&toy_program, (int)room);
        op->arg[last] = ir_vbitwise(&toy_program, IR_VAND, op->arg[last], inside);
        op->imm = TOY_MEMORY_SIZE - room;
    }
}

static void choose_vector_particulars(Maker *maker, IrOp *op)
{
    static const uint8_t imm_counts[IR_CODE_COUNT] = {
        [IR_VALIGN] = 16,  [IR_VROWS] = 16, [IR_VFMA] = 4, [IR_VFMIN] = 3, [IR_VFMAX] = 3,
        [IR_VFROUND] = 12, [IR_VCLMUL] = 4, [IR_VAES] = 4, [IR_VSHA1] = 4, [IR_VFWIDEN] = 4};
    op->imm = ir_op_info[op->code].flags & IR_IMM ? below(maker, 2) : 0;
    if (*ir_op_info[op->code].operands == 'a')
        choose_vector_address(maker, op);
    else if (op->code == IR_VREAD || op->code == IR_VWRITE)
        op->imm = IR_VECTOR_BYTES - toy_vector_bytes - below(maker, 64);
    else if (op->code == IR_VEXTRACT)
        op->imm = below(maker, toy_vector_bytes / ir_access_bytes(op->aux));
    else if (imm_counts[op->code])
        op->imm = below(maker, imm_counts[op->code]);
    else if (op->code == IR_VPREFIX)
        op->arg[0] = any_extent(maker, IR_U8);
    else if (op->code == IR_VSELECT)
        op->arg[0] = any_mask(maker, below(maker, 4));
}

static IrCode any_vector_code(Maker *maker)
{
    static const IrCode basics[] = {IR_VREAD,    IR_VWRITE, IR_VSCALAR, IR_VWORDS,
                                    IR_VEXTRACT, IR_VLOAD,  IR_VSTORE};
    if (!toy_may_use_vectors)
        return basics[below(maker, G_N_ELEMENTS(basics))];
    for (;;) {
        IrCode code = IR_VCONST + 1 + below(maker, IR_CODE_COUNT - IR_VCONST - 1);
        if (code != IR_VFCANON && code != IR_VSPARE && code != IR_VLOW &&
            (toy_vector_bytes > IR_ROW_BYTES ? ir_op_info[code].family != IR_FAMILY_CRYPTO
                                             : code != IR_VROWS))
            return code;
    }
}

/* A vector that is only moved: by a copy, or through the spare memory. */
static IrRef moved_vector(Maker *maker)
{
    IrRef value = any_vector(maker);
    if (below(maker, 2))
        return ir_emit(&toy_program, (IrOp){IR_COPY, IR_VECTOR, 0, {value}, 0});
    IrRef spare = ir_vop(&toy_program, IR_VSPARE, 0, 0, 0, 0);
    ir_emit(&toy_program, (IrOp){IR_VSTORE, IR_VECTOR, toy_vector_bytes, {spare, value}, 0});
    return ir_emit(&toy_program, (IrOp){IR_VLOAD, IR_VECTOR, toy_vector_bytes, {spare}, 0});
}

static void make_vector_insn(Maker *maker)
{
    IrOp op = {.code = any_vector_code(maker), .type = IR_VECTOR};
    const IrOpInfo *info = &ir_op_info[op.code];
    while (ir_lanes(op.code) &&
           !(ir_lanes(op.code) >> (op.aux = below(maker, IR_ACCESS_COUNT)) & 1))
        ;
    choose_vector_particulars(maker, &op);
    for (unsigned i = 0; info->operands[i]; i++)
        if (!op.arg[i])
            op.arg[i] = info->operands[i] == 'w' ? any_vector(maker)
                                                 : operand(maker, &op, info->operands[i]);
    IrRef ref = below(maker, 12) ? ir_emit(&toy_program, op) : moved_vector(maker);
    const IrOp *made = &toy_program.ops[ref];
    if (ir_gives_any_nans(made) && !toy_guest.floats.propagates_nans)
        ref = ir_vop(&toy_program, IR_VFCANON, made->aux, ref, 0, 0);
    if (ir_gives_vector(made) && below(maker, 4))
        access_vector(maker, IR_SET, keep(maker, ref));
    else if (ir_op_info[made->code].result == 'i')
        ir_emit(&toy_program, access_register(maker, IR_SET, IR_CLASS_INT, keep(maker, ref)));
}

/* As a guest does whose floats lie in its vectors. */
static void set_scalar(Maker *maker, IrRef value)
{
    IrAccess lane = toy_program.ops[value].type == IR_F32 ? IR_U32 : IR_U64;
    if (!toy_guest.floats.propagates_nans)
        value = finish(value);
    access_vector(maker, IR_SET, keep(maker, ir_vop(&toy_program, IR_VSCALAR, lane, value, 0, 0)));
}

/* --- Blocks --- */

static void make_insn(Maker *maker)
{
    if (maker->uses_vectors && below(maker, 3)) {
        make_vector_insn(maker);
        return;
    }
    unsigned choice = below(maker, 24);
    if (choice == 0) {
        exchange_registers(maker);
        return;
    }
    if (choice == 1) {
        set_flags(maker);
        return;
    }
    IrRef ref = choice == 2   ? read_flags(maker)
                : choice < 12 ? common_chain(maker)
                              : ir_emit(&toy_program, any_op(maker, any_code(maker)));
    if (ir_op_info[toy_program.ops[ref].code].result == '-')
        return;
    if (maker->uses_vectors && ir_result_class(&toy_program.ops[ref]) == IR_CLASS_FLOAT &&
        below(maker, 2)) {
        set_scalar(maker, ref);
        return;
    }
    ref = keep(maker, finish(ref));
    const IrOp *op = &toy_program.ops[ref];
    if (below(maker, 4))
        ir_emit(&toy_program, access_register(maker, IR_SET, ir_result_class(op), ref));
}

static IrRef burn_fuel(void)
{
    IrRef fuel = emit(IR_SUB, 0, get(TOY_FUEL), 0, 1);
    emit(IR_SET, TOY_FUEL, fuel, 0, 0);
    return fuel;
}

static uint64_t later_pc(Maker *maker)
{
    unsigned block = maker->block + 1 + below(maker, 3);
    return maker->pcs[MIN(block, maker->block_count - 1)];
}

static uint64_t earlier_pc(Maker *maker)
{
    return maker->pcs[below(maker, maker->block + 1)];
}

static IrRef indirect_target(Maker *maker, IrCode code)
{
    IrRef has_fuel = emit(IR_CMP, IR_GT, burn_fuel(), 0, 0);
    IrRef target =
        code == IR_RETURN ? get(TOY_LINK) : constant(maker->pcs[below(maker, maker->block_count)]);
    return choose(has_fuel, target, later_pc(maker) + below(maker, 2));
}

static void end_block(Maker *maker)
{
    static const IrCode ends[] = {IR_NEXT,    IR_EXIT,    IR_JUMP,   IR_CALL,   IR_CALL,
                                  IR_JUMP_TO, IR_CALL_TO, IR_RETURN, IR_RETURN, IR_BRANCH,
                                  IR_BRANCH,  IR_BRANCH,  IR_BRANCH, IR_BRANCH};
    uint64_t next = maker->pcs[maker->block + 1];
    if (maker->block + 1 == maker->block_count || below(maker, 8) == 0) {
        IrOp loop = {IR_BRANCH, IR_I64, IR_GT, {burn_fuel()}, 0};
        ir_end_block(&toy_program, loop, earlier_pc(maker), next);
        return;
    }
    IrOp op = any_op(maker, ends[below(maker, G_N_ELEMENTS(ends))]);
    if (op.code == IR_EXIT)
        op.aux = below(maker, 2) ? IR_CAUSE_SYSCALL : IR_CAUSE_CODE_CHANGED;
    if (op.code == IR_BRANCH && below(maker, 2)) {
        IrRef tested = below(maker, 2) ? read_flags(maker)
                                       : common_step(maker, any_value(maker, IR_CLASS_INT));
        op = (IrOp){IR_BRANCH, IR_I64, below(maker, 2), {tested}, 0};
    }
    if (ir_is_transfer(op.code) && op.code != IR_CALL)
        op.arg[0] = indirect_target(maker, op.code);
    if (op.code == IR_CALL || op.code == IR_CALL_TO)
        emit(IR_SET, TOY_LINK, constant(next), 0, 0);
    unsigned edges = ir_op_edges(op.code);
    ir_end_block(&toy_program, op, edges & IR_HAS_TAKEN ? later_pc(maker) : 0,
                 edges & IR_HAS_NEXT ? next : 0);
}

static void forget_values(Maker *maker)
{
    maker->pools[IR_CLASS_INT].count = maker->pools[IR_CLASS_FLOAT].count = 0;
    maker->vectors.count = 0;
}

static void mark(const Maker *maker, IrCode code, unsigned index)
{
    int64_t pc = (int64_t)(maker->pcs[maker->block] + (uint64_t)index * INSN_BYTES);
    ir_emit(&toy_program, (IrOp){code, IR_VOID, code == IR_INSN ? INSN_BYTES : index, {0}, pc});
}

/* Unlike a real guest's, each arm does something else. */
static void make_arms(Maker *maker, unsigned first, unsigned end)
{
    for (unsigned arm = 0, last = 1 + below(maker, 2); arm <= last; arm++) {
        for (unsigned index = first; index < end; index++) {
            mark(maker, arm ? IR_AGAIN : IR_INSN, index);
            if (index == first && arm < last)
                ir_emit(&toy_program, any_op(maker, IR_ASSUME));
            else if (index == first && below(maker, 4) == 0)
                emit(IR_LEARN, 0, constant(below(maker, 2)), 0, 0);
            make_insn(maker);
        }
        ir_emit(&toy_program, (IrOp){.code = arm < last ? IR_OTHERWISE : IR_REJOIN});
        forget_values(maker);
    }
}

static void make_block(Maker *maker)
{
    ir_begin_block(&toy_program, maker->pcs[maker->block]);
    forget_values(maker);
    unsigned last = (maker->pcs[maker->block + 1] - maker->pcs[maker->block]) / INSN_BYTES - 1;
    for (unsigned index = 0, count; index < last; index += count) {
        count = below(maker, 16) ? 1 : 1 + below(maker, MIN(last - index, 6));
        if (count > 1) {
            make_arms(maker, index, index + count);
        } else {
            mark(maker, IR_INSN, index);
            make_insn(maker);
        }
    }
    mark(maker, IR_INSN, last);
    end_block(maker);
}

static void link_edge(const Maker *maker, IrEdge *edge)
{
    for (unsigned i = 0; i < maker->block_count; i++)
        if (maker->pcs[i] == edge->pc)
            edge->block = (int)i;
}

static void choose_start(Maker *maker, IrCpu *cpu)
{
    *cpu = (IrCpu){.pc = maker->pcs[0], .float_round = below(maker, IR_ROUND_AWAY)};
    for (unsigned i = 0; i < TOY_FUEL; i++)
        cpu->globals[i] = i < TOY_F0 ? edge_integer(maker->rand) : any_float(maker);
    for (size_t i = 0; i < IR_VECTOR_GLOBALS; i++) {
        IrVector vector = any_lanes(maker);
        memcpy(&cpu->vectors[i * toy_vector_bytes], &vector, toy_vector_bytes);
    }
    cpu->globals[TOY_FUEL] = 1 + below(maker, below(maker, 2) ? MAX_FUEL : 3);
    cpu->globals[TOY_LINK] = cpu->pc;
    cpu->globals[TOY_MEM] = TOY_MEMORY;
}

void toy_randomise(GRand *rand, IrCpu *start)
{
    static const uint64_t origins[] = {0x10000, 0x10fe0, 0x7fffffc0, 0x3f00000000};
    Maker maker = {.rand = rand};
    maker.block_count = 1 + below(&maker, MAX_BLOCKS);
    maker.registers = 2 + below(&maker, TOY_FUEL - TOY_F0 - 1);
    maker.reach = 1U << below(&maker, 7);
    maker.uses_floats = below(&maker, 3);
    maker.uses_vectors =
        below(&maker, 2) && (toy_may_use_vectors || toy_vector_bytes == IR_ROW_BYTES);
    maker.may_stop = below(&maker, 2);
    maker.pcs[0] = origins[below(&maker, G_N_ELEMENTS(origins))];
    unsigned most_insns = MAX_INSNS >> below(&maker, 5);
    for (unsigned i = 0; i < maker.block_count; i++)
        maker.pcs[i + 1] = maker.pcs[i] + INSN_BYTES * (1 + below(&maker, most_insns));

    ir_reset(&toy_program, &toy_guest);
    if (toy_guest.floats.propagates_nans && below(&maker, 2))
        toy_program.float_mode = below(&maker, 4);
    for (maker.block = 0; maker.block < maker.block_count; maker.block++) {
        make_block(&maker);
        link_edge(&maker, &toy_program.blocks[maker.block].taken);
        link_edge(&maker, &toy_program.blocks[maker.block].next);
    }
    choose_start(&maker, start);
}
