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

enum { OP_ADD8 = 0x00, OP_ALU8_IMM = 0x80, OP_GROUP4 = 0xfe };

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

/* Puts the line that holds rax first in its row, and moves those that were ahead of it down. Which
 * way has a line is hard to predict, so no jump depends on it. Returns the jump that a hit takes; a
 * miss is counted, and goes on. */
static uint8_t *emit_search(Asm *as, Rows rows, unsigned counter)
{
    asm_alu(as, ALU_AND, WIDE, in_reg(RAX), immediate(-(int64_t)rows.line));
    asm_move(as, RCX, in_reg(RAX));
    asm_alu(as, ALU_AND, 0, in_reg(RCX), immediate(rows.mask));
    asm_op(as, OP_LEA | WIDE, RCX, in_table(rows.offset, RCX, rows.scale));
    asm_op(as, OP_UNARY | WIDE, UNARY_NEG, in_reg(RAX));
    asm_move(as, RDX, at_base(RCX, 0));
    asm_store(as, at_base(RCX, 0), in_reg(RAX));
    for (unsigned way = 1; way < rows.ways; way++) {
        /* rdx has been displaced, and changes places with this way unless it is the line itself. */
        Operand place = at_base(RCX, way * (int64_t)sizeof(uint64_t));
        asm_move(as, RBX, place);
        asm_alu(as, ALU_CMP, WIDE, in_reg(RDX), in_reg(RAX));
        asm_op(as, OP_CMOV | WIDE | CC_NE, RBX, in_reg(RDX));
        asm_op(as, OP_CMOV | WIDE | CC_NE, RDX, place);
        asm_store(as, place, in_reg(RBX));
    }
    asm_alu(as, ALU_CMP, WIDE, in_reg(RDX), in_reg(RAX));
    uint8_t *hit = asm_jump_if(as, CC_E, NULL);
    asm_op(as, OP_LOAD, RAX, STATE(counter));
    asm_op(as, OP_GROUP5 | WIDE, GROUP5_INC, at_index(RBP, RAX, 3, counter_at(counter).value));
    return hit;
}

/* Returns a jump that is taken if rax has a tag in its top byte. The host refuses such an address,
 * and IrGuest.mend_fault has the access made again without it. Only that one may count. */
static uint8_t *jump_if_tagged(Asm *as)
{
    asm_move(as, RCX, in_reg(RAX));
    asm_op_imm(as, OP_SHIFT_IMM | WIDE, SHIFT_SHL, in_reg(RCX), CHAR_BIT, 1);
    asm_op_imm(as, OP_SHIFT_IMM | WIDE, SHIFT_SAR, in_reg(RCX), CHAR_BIT, 1);
    asm_alu(as, ALU_CMP, WIDE, in_reg(RCX), in_reg(RAX));
    return asm_jump_if(as, CC_NE, NULL);
}

/* Asks for the line that holds rax, and leaves that address in `line`. A stub runs on the return
 * stack, which can be dropped at any push, so it neither pushes nor calls. */
static void emit_line(const X86 *x86, Asm *as, ModelLevel level)
{
    const Model *model = &x86->options.model;
    for (size_t i = 0; i < G_N_ELEMENTS(stub_regs); i++)
        asm_store(as, kept_at(i), in_reg(stub_regs[i]));
    asm_store(as, STATE(line), in_reg(RAX));
    uint8_t *tagged = level == MODEL_L1D && x86->guest->mend_fault ? jump_if_tagged(as) : NULL;
    uint8_t *hit = emit_search(as, rows_of(model, level), 0);
    asm_move(as, RAX, STATE(line));
    uint8_t *later_hit = emit_search(as, rows_of(model, MODEL_LL), 1);
    asm_patch(later_hit, as->at);
    asm_patch(hit, as->at);
    if (tagged)
        asm_patch(tagged, as->at);
    for (size_t i = 0; i < G_N_ELEMENTS(stub_regs); i++)
        asm_move(as, stub_regs[i], kept_at(i));
}

static const uint8_t *emit_one_line(const X86 *x86, Asm *as, ModelLevel level)
{
    const uint8_t *entry = as->at;
    emit_line(x86, as, level);
    asm_plain(as, OP_RET, RAX);
    return entry;
}

/* For the bytes of data from rax to `last`. */
static const uint8_t *emit_lines(const X86 *x86, Asm *as)
{
    const uint8_t *entry = as->at;
    emit_line(x86, as, MODEL_L1D);
    asm_move(as, RAX, STATE(line));
    asm_alu(as, ALU_OR, WIDE, in_reg(RAX),
            immediate(x86->options.model.caches[MODEL_L1D].line - 1));
    asm_alu(as, ALU_ADD, WIDE, in_reg(RAX), immediate(1));
    asm_alu(as, ALU_CMP, WIDE, STATE(last), in_reg(RAX));
    asm_jump_if(as, CC_NS, entry); /* by the difference, as an address may wrap */
    asm_plain(as, OP_RET, RAX);
    return entry;
}

/* No access is longer than the least line, so an aligned one lies in one line. */
static const uint8_t *emit_sized(Asm *as, unsigned bytes, const uint8_t *line, const uint8_t *lines)
{
    const uint8_t *entry = as->at;
    asm_op_imm(as, OP_UNARY8, UNARY_TEST, in_reg(RAX), bytes - 1, 1);
    asm_jump_if(as, CC_E, line);
    asm_store(as, STATE(last), in_reg(RAX));
    asm_alu(as, ALU_ADD, WIDE, STATE(last), immediate(bytes - 1));
    asm_jump(as, lines);
    return entry;
}

void emit_model_stubs(X86 *x86, Asm *as)
{
    X86Stubs *stubs = &x86->stubs;
    stubs->model_fetch = emit_one_line(x86, as, MODEL_L1I);
    const uint8_t *line = emit_one_line(x86, as, MODEL_L1D), *data = emit_lines(x86, as);
    stubs->model_access[0] = line;
    for (unsigned i = 1; i < G_N_ELEMENTS(stubs->model_access); i++)
        stubs->model_access[i] = emit_sized(as, 1U << i, line, data);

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

/* For an address that is known, and bytes that lie in one line. */
static void emit_known(X86 *x86, const ModelSite *site, ModelLevel level, uint64_t address)
{
    Rows rows = rows_of(&x86->options.model, level);
    uint64_t line = address & -(uint64_t)rows.line;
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
    asm_call(x86->as, level == MODEL_L1I ? x86->stubs.model_fetch : x86->stubs.model_access[0]);
    end_rare(x86, skip);
}

static void add_address(Asm *as, Operand address)
{
    if (address.reg != NO_REG)
        asm_op(as, OP_LEA | WIDE, RAX, at_index(RAX, address.reg, 0, address.value));
    if (address.index != NO_REG)
        asm_op(
            as, OP_LEA | WIDE, RAX,
            at_index(RAX, address.index, address.scale, address.reg == NO_REG ? address.value : 0));
}

static void emit_access(X86 *x86, const ModelSite *site)
{
    Asm *as = x86->as;
    Rows rows = rows_of(&x86->options.model, MODEL_L1D);
    unsigned bytes = ir_memory_bytes(x86->op);
    Operand address;
    bool is_direct = alloc_peek_address(x86, &address);
    bool skips_zero = x86->op->code == IR_STORE_IF; /* for which address 0 means no access */
    if (is_direct && address.reg == NO_REG && address.index == NO_REG) {
        is_direct = false;
        if (!skips_zero && (uint64_t)address.value % rows.line + bytes <= rows.line) {
            emit_known(x86, site, MODEL_L1D, (uint64_t)address.value);
            return;
        }
    }
    if (is_direct)
        asm_op(as, OP_LEA, RAX, address);
    else
        set_address_aside(x86); /* and leaves it in rax */
    asm_alu(as, ALU_AND, 0, in_reg(RAX), immediate(rows.mask));
    asm_move(as, RAX, in_table(rows.offset, RAX, rows.scale));
    if (is_direct)
        add_address(as, address);
    else
        asm_alu(as, ALU_ADD, WIDE, in_reg(RAX), PROBE(traced_address));
    asm_alu(as, ALU_CMP, WIDE, in_reg(RAX), immediate(rows.line - bytes));
    uint8_t *skip = begin_rare(x86, CC_A);
    name_site(x86, site);
    asm_op(x86->as, (is_direct ? OP_LEA : OP_LOAD) | WIDE, RAX,
           is_direct ? address : PROBE(traced_address));
    uint8_t *no_access = NULL;
    if (skips_zero) {
        asm_op(x86->as, OP_TEST | WIDE, RAX, in_reg(RAX));
        no_access = asm_skip_if(x86->as, CC_E);
    }
    asm_call(x86->as, x86->stubs.model_access[__builtin_ctz(bytes)]);
    if (no_access)
        asm_land(x86->as, no_access);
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
            emit_known(x86, site, MODEL_L1I, address);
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
    asm_op(x86->as, OP_ADD8, RAX, in_reg(RAX));
    if (taken)
        asm_alu(x86->as, ALU_OR, 0, in_reg(RAX), immediate(1));
    asm_op(x86->as, OP_STORE, RAX, STATE(history));
}
