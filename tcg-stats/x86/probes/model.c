/* The probes of -model, which simulate its caches and its predictors. They use only rax and the
 * flags, and look at where the allocator has a value without changing that.
 *
 * A cache has a row for each set, with its lines from the most recently used on. A line is kept as
 * its negated address, so that adding an address gives the offset into it. Most accesses are to the
 * first line of their row, and so change nothing: a probe tests for that, and leaves the rest to a
 * stub. An empty way holds line 0, which no guest has. */
#include "x86/probes/probes.h"

#define STATE(field) PROBE(model.field)

enum {
    HISTORY_BITS = 8,
    BRANCH_BITS = 14, /* a branch's first two-bit counter; the history is added to that */
    TARGET_BITS = 12,
    BRANCH_BYTES = (1 << BRANCH_BITS) + (1 << HISTORY_BITS),
    TARGET_BYTES = sizeof(uint64_t) << TARGET_BITS,
    SURELY_TAKEN = 3,
};

enum { OP_ALU8_IMM = 0x80, OP_GROUP4 = 0xfe };

/* --- The tables --- */

/* An address's row lies at `offset` in the frame, plus its bits in `mask` shifted by `scale`. */
typedef struct {
    ptrdiff_t offset;
    uint32_t mask, line, ways;
    unsigned scale;
} Rows;

enum { BRANCHES_AT = -X86_PAGE - BRANCH_BYTES, TARGETS_AT = BRANCHES_AT - TARGET_BYTES };

static Rows rows_of(const Model *model, ModelLevel level)
{
    Rows rows = {.offset = TARGETS_AT};
    for (const ModelCache *cache = model->caches; cache <= &model->caches[level]; cache++) {
        uint32_t way_bytes = cache->size / cache->ways;
        rows = (Rows){rows.offset, way_bytes - cache->line, cache->line, cache->ways, 0};
        while (cache->line << rows.scale < cache->ways * sizeof(uint64_t))
            rows.scale++;
        rows.offset -= (ptrdiff_t)way_bytes << rows.scale;
    }
    return rows;
}

size_t x86_model_bytes(const Model *model)
{
    if (!model_is_on(model))
        return 0;
    return (size_t)(-rows_of(model, MODEL_LL).offset - 1) / X86_PAGE * X86_PAGE;
}

static Operand in_table(ptrdiff_t offset, Reg index, unsigned scale)
{
    return at_index(RBP, index, scale, offset - X86_BIAS);
}

static uint32_t hash_of(uint64_t pc, unsigned bits)
{
    return (uint32_t)(pc * 0x9e3779b1) >> (32 - bits);
}

/* --- The stubs --- */

static const Reg stub_regs[] = {RCX, RDX, RBX};

static Operand kept_at(size_t index)
{
    return in_frame((ptrdiff_t)(PROBE_OFFSET(model.kept) + index * sizeof(uint64_t)));
}

/* Puts the line that holds rax first in its row, and moves those that were ahead of it down. On a
 * hit it takes one of the jumps that it adds to `hits`; on a miss it counts that, and goes on. */
static void emit_search(Asm *as, Rows rows, unsigned counter, GPtrArray *hits)
{
    asm_alu(as, ALU_AND, WIDE, in_reg(RAX), immediate(-(int64_t)rows.line));
    asm_move(as, RCX, in_reg(RAX));
    asm_alu(as, ALU_AND, 0, in_reg(RCX), immediate(rows.mask));
    asm_op(as, OP_LEA | WIDE, RCX, in_table(rows.offset, RCX, rows.scale));
    asm_op(as, OP_UNARY | WIDE, UNARY_NEG, in_reg(RAX));
    Reg before = RAX;
    for (unsigned way = 0; way < rows.ways; way++) {
        Reg here = way % 2 ? RBX : RDX;
        Operand place = at_base(RCX, way * (int64_t)sizeof(uint64_t));
        asm_move(as, here, place);
        asm_store(as, place, in_reg(before));
        asm_alu(as, ALU_CMP, WIDE, in_reg(here), in_reg(RAX));
        g_ptr_array_add(hits, asm_jump_if(as, CC_E, NULL));
        before = here;
    }
    asm_op(as, OP_LOAD, RAX, STATE(counter));
    asm_op(as, OP_GROUP5 | WIDE, GROUP5_INC, at_index(RBP, RAX, 3, counter_at(counter).value));
}

/* The stub for the bytes from rax to `last`. It runs on the return stack, which can be dropped at
 * any push, so it neither pushes nor calls. */
static const uint8_t *emit_lines(const Model *model, Asm *as, ModelLevel level)
{
    const uint8_t *entry = as->at;
    Rows first = rows_of(model, level);
    g_autoptr(GPtrArray) hits = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(stub_regs); i++)
        asm_store(as, kept_at(i), in_reg(stub_regs[i]));
    asm_alu(as, ALU_AND, WIDE, in_reg(RAX), immediate(-(int64_t)first.line));
    const uint8_t *next_line = as->at;
    asm_store(as, STATE(line), in_reg(RAX));
    emit_search(as, first, 0, hits);
    asm_move(as, RAX, STATE(line));
    emit_search(as, rows_of(model, MODEL_LL), 1, hits);
    for (unsigned i = 0; i < hits->len; i++)
        asm_patch(hits->pdata[i], as->at);

    asm_move(as, RAX, STATE(line));
    asm_alu(as, ALU_ADD, WIDE, in_reg(RAX), immediate(first.line));
    asm_alu(as, ALU_CMP, WIDE, STATE(last), in_reg(RAX));
    asm_jump_if(as, CC_NS, next_line); /* by the difference, as an address may wrap */
    for (size_t i = 0; i < G_N_ELEMENTS(stub_regs); i++)
        asm_move(as, stub_regs[i], kept_at(i));
    asm_plain(as, OP_RET, RAX);
    return entry;
}

static const uint8_t *emit_sized(Asm *as, unsigned bytes, const uint8_t *lines)
{
    const uint8_t *entry = as->at;
    asm_alu(as, ALU_ADD, WIDE, in_reg(RAX), immediate(bytes - 1));
    asm_store(as, STATE(last), in_reg(RAX));
    asm_alu(as, ALU_SUB, WIDE, in_reg(RAX), immediate(bytes - 1));
    asm_jump(as, lines);
    return entry;
}

void emit_model_stubs(X86 *x86, Asm *as)
{
    X86Stubs *stubs = &x86->stubs;
    stubs->model_fetch = as->at;
    asm_store(as, STATE(last), in_reg(RAX));
    emit_lines(&x86->options.model, as, MODEL_L1I);
    const uint8_t *data = emit_lines(&x86->options.model, as, MODEL_L1D);
    for (unsigned i = 0; i < G_N_ELEMENTS(stubs->model_access); i++)
        stubs->model_access[i] = emit_sized(as, 1U << i, data);

    stubs->model_range = as->at;
    asm_plain(as, OP_PUSH_REG, RBP);
    asm_op(as, OP_LEA | WIDE, RBP, at_base(RDI, X86_BIAS));
    asm_move(as, RAX, in_reg(RSI));
    asm_store(as, STATE(last), in_reg(RDX));
    asm_call(as, data);
    asm_plain(as, OP_POP_REG, RBP);
    asm_plain(as, OP_RET, RAX);
}

/* --- Probes --- */

/* What runs if the condition holds is cold code, or is jumped over if this is cold code already. */
static uint8_t *begin_rare(X86 *x86, Cc cc)
{
    if (x86->as == &x86->halves[X86_COLD])
        return asm_skip_if(x86->as, cc ^ 1);
    begin_cold_if(x86, cc);
    return NULL;
}

static void end_rare(X86 *x86, uint8_t *skip)
{
    if (skip)
        asm_land(x86->as, skip);
    else
        end_cold(x86, true);
}

static void name_site(X86 *x86, const ModelSite *site)
{
    asm_op_imm(x86->as, OP_STORE_IMM, 0, STATE(counter), site->counter, 4);
    asm_field(x86->as, FIELD_COUNTER, 0);
}

static void emit_fetch(X86 *x86, const ModelSite *site, uint64_t line)
{
    Rows rows = rows_of(&x86->options.model, MODEL_L1I);
    Operand kept = immediate((int64_t)-line);
    if (!fits_int32(kept.value)) {
        asm_move(x86->as, RAX, kept);
        kept = in_reg(RAX);
    }
    asm_alu(x86->as, ALU_CMP, WIDE,
            in_frame(rows.offset + (ptrdiff_t)((line & rows.mask) << rows.scale)), kept);
    uint8_t *skip = begin_rare(x86, CC_NE);
    name_site(x86, site);
    asm_move(x86->as, RAX, immediate((int64_t)line));
    asm_call(x86->as, x86->stubs.model_fetch);
    end_rare(x86, skip);
}

/* The register to which the op adds its `imm`, if that is how its address can be had; or NO_REG. */
static Reg base_of_access(X86 *x86)
{
    const IrOp *op = x86->op;
    return op->arg[0] && fits_int32(op->imm) ? alloc_peek_reg(x86, op->arg[0]) : NO_REG;
}

static void load_address(X86 *x86, Reg base)
{
    if (base == NO_REG)
        asm_move(x86->as, RAX, PROBE(traced_address));
    else
        asm_op(x86->as, OP_LEA | WIDE, RAX, at_base(base, x86->op->imm));
}

static void emit_access(X86 *x86, const ModelSite *site)
{
    Rows rows = rows_of(&x86->options.model, MODEL_L1D);
    unsigned bytes = ir_memory_bytes(x86->op);
    Reg base = base_of_access(x86);
    if (base == NO_REG)
        set_address_aside(x86);
    load_address(x86, base);
    asm_alu(x86->as, ALU_AND, 0, in_reg(RAX), immediate(rows.mask));
    asm_move(x86->as, RAX, in_table(rows.offset, RAX, rows.scale));
    if (base == NO_REG)
        asm_alu(x86->as, ALU_ADD, WIDE, in_reg(RAX), PROBE(traced_address));
    else
        asm_op(x86->as, OP_LEA | WIDE, RAX, at_index(RAX, base, 0, x86->op->imm));
    asm_alu(x86->as, ALU_CMP, WIDE, in_reg(RAX), immediate(rows.line - bytes));
    uint8_t *skip = begin_rare(x86, CC_A);
    name_site(x86, site);
    load_address(x86, base);
    asm_call(x86->as, x86->stubs.model_access[__builtin_ctz(bytes)]);
    end_rare(x86, skip);
}

static void emit_target(X86 *x86, const ModelSite *site, uint64_t pc)
{
    Operand last = in_frame(TARGETS_AT + hash_of(pc, TARGET_BITS) * (ptrdiff_t)sizeof(uint64_t));
    asm_move(x86->as, RAX, alloc_peek(x86, x86->op->arg[0]));
    asm_alu(x86->as, ALU_CMP, WIDE, last, in_reg(RAX));
    asm_store(x86->as, last, in_reg(RAX));
    asm_op_imm(x86->as, OP_STORE_IMM, 0, in_reg(RAX), 0, 4); /* this keeps the flags */
    asm_op(x86->as, OP_SETCC | CC_NE, 0, in_reg(RAX));
    asm_alu(x86->as, ALU_ADD, WIDE, counter_at(site->counter), in_reg(RAX));
}

void model_before_op(X86 *x86)
{
    const X86ModelSites *sites = x86->plan->model;
    while (x86->next_model_site < sites->count && sites->ops[x86->next_model_site] == x86->ref) {
        const ModelSite *site = &sites->items[x86->next_model_site];
        uint64_t address = sites->addresses[x86->next_model_site++];
        RecRole role = ledger_role(x86, REC_ROLE_COUNTER);
        if (site->kind == MISS_l1i_misses)
            emit_fetch(x86, site, address);
        else if (x86->op->code == IR_ROUTINE)
            name_site(x86, site);
        else if (site->kind == MISS_l1d_misses)
            emit_access(x86, site);
        else if (x86->op->code != IR_BRANCH)
            emit_target(x86, site, address);
        ledger_role(x86, role);
    }
}

/* A counter that is already at the outcome's end stays as it is. One of 2 or 3 predicts taken. */
void emit_outcome(X86 *x86, X86Outcome outcome)
{
    const X86ModelSites *sites = x86->plan->model;
    unsigned index = x86->next_model_site - 1;
    Operand wrong = counter_at(sites->items[index].counter);
    Operand bits =
        in_table(BRANCHES_AT + (ptrdiff_t)hash_of(sites->addresses[index], BRANCH_BITS), RAX, 0);
    bool taken = outcome == X86_TAKEN;
    asm_op(x86->as, OP_LOAD, RAX, STATE(history));
    asm_op_imm(x86->as, OP_ALU8_IMM, ALU_CMP, bits, taken ? SURELY_TAKEN : 0, 1);
    uint8_t *skip = begin_rare(x86, CC_NE);
    asm_op_imm(x86->as, OP_ALU8_IMM, ALU_CMP, bits, SURELY_TAKEN - 1, 1);
    asm_alu(x86->as, taken ? ALU_ADC : ALU_SBB, WIDE, wrong, immediate(taken ? 0 : -1));
    asm_op(x86->as, OP_GROUP4, taken ? GROUP5_INC : GROUP5_DEC, bits);
    end_rare(x86, skip);
    _Static_assert(HISTORY_BITS == 8, "the history is cut to a byte");
    asm_op(x86->as, OP_LEA, RAX, at_index(RAX, RAX, 0, taken));
    asm_op(x86->as, OP_MOVZX8, RAX, in_reg(RAX));
    asm_op(x86->as, OP_STORE, RAX, STATE(history));
}
