/* The probes of -vartrace, which stand between ops. They look at where the allocator has a value
 * and never change that, and use only rax, xmm0 and the flags, which are dead there. */
#include "x86/probes/probes.h"

enum { PREFIX_DS = 0x3e, SHIFT_BYTES_LEFT = 7 };

/* --- Packets --- */

/* Each packet is one store, so that it can be run again after a fault has moved the cursor. Zeros
 * follow it, which mark the end of the trace. */
static void advance(Asm *as, unsigned bytes)
{
    asm_op(as, OP_LEA | WIDE, X86_CURSOR, at_base(X86_CURSOR, bytes));
}

static void put_site(X86 *x86, uint32_t id)
{
    Asm *as = x86->as;
    if (x86->options.ptwrite) {
        asm_move(as, RAX, immediate(MARKER_SITE + id));
        asm_op(as, OP_PTWRITE, STATE_PTWRITE, in_reg(RAX));
        return;
    }
    asm_move(as, RAX, immediate(PT_OP_MARKER | (int64_t)(MARKER_SITE + id) << 16));
    asm_store(as, at_base(X86_CURSOR, 0), in_reg(RAX));
    advance(as, PT_MARKER_SIZE);
}

static void put_word(X86 *x86, Operand word)
{
    Asm *as = x86->as;
    if (x86->options.ptwrite) {
        asm_move(as, RAX, word);
        asm_op(as, OP_PTWRITE | WIDE, STATE_PTWRITE, in_reg(RAX));
        return;
    }
    if (word.kind == OPERAND_IMM) {
        asm_move(as, RAX, word);
        word = in_reg(RAX);
    }
    bool in_integer = word.kind == OPERAND_REG && word.reg < XMM0;
    asm_sse(as, in_integer ? OP_MOVD_IN | WIDE : OP_MOVQ_LOAD, XMM0, word);
    asm_sse(as, OP_SHIFT_XMM, XMM0 + SHIFT_BYTES_LEFT, in_reg(XMM0));
    asm_imm8(as, PT_VALUE_SIZE - sizeof(uint64_t));
    asm_sse3(as, OP_ORPS, XMM0, XMM0, at_near(x86->stubs.value_packet));
    asm_sse(as, OP_MOVUPS_STORE, XMM0, at_base(X86_CURSOR, 0));
    advance(as, PT_VALUE_SIZE);
}

/* --- Arguments and results --- */

/* The prefix does nothing, but tells x86_context_skip_peek that a fault is not the guest's. */
static Operand peek_at_stack(X86 *x86, int32_t offset)
{
    asm_move(x86->as, RAX, alloc_peek_global(x86, x86->guest->stack_pointer));
    asm_op(x86->as, OP_LEA | WIDE, RAX, at_base(RAX, offset));
    asm_imm8(x86->as, PREFIX_DS);
    asm_move(x86->as, RAX, at_base(RAX, 0));
    return in_reg(RAX);
}

static Operand high_word(Asm *as, Operand vector)
{
    if (vector.kind != OPERAND_REG) {
        vector.value += sizeof(uint64_t);
        return vector;
    }
    asm_sse(as, OP_PEXTRD | WIDE, vector.reg, in_reg(RAX));
    asm_imm8(as, 1);
    return in_reg(RAX);
}

static void put_pieces(X86 *x86, const RecSite *site, const RecWord *words)
{
    for (const RecWord *word = words; word < words + site->words; word++) {
        Operand place = word->on_stack ? peek_at_stack(x86, word->stack_offset)
                                       : alloc_peek_global(x86, word->global);
        put_word(x86, word->is_high ? high_word(x86->as, place) : place);
    }
}

/* --- Accesses --- */

/* An access may overwrite its own operands, and may fault. So they wait in the frame, and are
 * written to the trace once it is done. */
static void set_aside(Asm *as, Operand slot, Operand value)
{
    if (value.kind != OPERAND_REG) {
        asm_move(as, RAX, value);
        value = in_reg(RAX);
    }
    asm_store(as, slot, value);
}

void set_address_aside(X86 *x86)
{
    Asm *as = x86->as;
    Operand base = x86->op->arg[0] ? alloc_peek(x86, x86->op->arg[0]) : immediate(0);
    int64_t offset = x86->op->imm;
    if (base.kind == OPERAND_IMM) {
        base.value = (int64_t)((uint64_t)base.value + (uint64_t)offset);
    } else if (!fits_int32(offset)) {
        set_aside(as, PROBE(traced_address), base);
        asm_move(as, RAX, immediate(offset));
        asm_alu(as, ALU_ADD, WIDE, in_reg(RAX), PROBE(traced_address));
        base = in_reg(RAX);
    } else if (offset) {
        Reg reg = base.kind == OPERAND_REG ? base.reg : RAX;
        asm_move(as, reg, base);
        asm_op(as, OP_LEA | WIDE, RAX, at_base(reg, offset));
        base = in_reg(RAX);
    }
    set_aside(as, PROBE(traced_address), base);
}

/* A conditional write ends with whether it was made. */
static Operand was_exchanged(X86 *x86)
{
    asm_move(x86->as, RAX, alloc_peek(x86, x86->ref));
    asm_op(x86->as, at_size_of(x86->op, OP_CMP), RAX, FRAME(value));
    asm_op(x86->as, OP_SETCC | CC_E, 0, in_reg(RAX));
    asm_op(x86->as, OP_MOVZX8, RAX, in_reg(RAX));
    return in_reg(RAX);
}

static void put_access(X86 *x86, const RecSite *site)
{
    put_word(x86, PROBE(traced_address));
    if (site->kind == REC_VALUE_WRITES)
        put_word(x86, PROBE(traced_value));
    if (site->kind == REC_VALUE_WRITES && x86->op->code == IR_CAS)
        put_word(x86, was_exchanged(x86));
    else if (ir_op_info[x86->op->code].result != '-')
        put_word(x86, alloc_peek(x86, x86->ref));
}

/* The vector is still in the register that it was loaded to, or stored from. */
static void put_vector_word(X86 *x86, bool is_second)
{
    const IrOp *op = x86->op;
    Operand vector = alloc_peek(x86, op->code == IR_VLOAD ? x86->ref : op->arg[1]);
    if (is_second)
        asm_alu(x86->as, ALU_ADD, WIDE, PROBE(traced_address), immediate(sizeof(uint64_t)));
    put_word(x86, PROBE(traced_address));
    put_word(x86, is_second ? high_word(x86->as, vector) : vector);
}

/* --- Sites --- */

static void put_record(X86 *x86, unsigned index)
{
    const X86Sites *sites = x86->plan->sites;
    RecSite *site = &x86->plan->sites->items[index];
    const uint8_t *start = x86->as->at;
    put_site(x86, site->id);
    if (sites->words[index])
        put_pieces(x86, site, sites->words[index]);
    else if (x86->op->type == IR_VECTOR)
        put_vector_word(x86, site->flags & REC_SITE_HIGH);
    else
        put_access(x86, site);
    site->bytes += x86->as->at - start;
}

static bool is_due(const X86 *x86, unsigned index)
{
    return index < x86->plan->sites->count && x86->plan->sites->ops[index] == x86->ref;
}

/* Any of its sites may have been left out. */
static void announce_exchange(X86 *x86)
{
    uint32_t ids[2][IR_EXCHANGED_WORDS] = {0};
    for (unsigned i = x86->next_site; is_due(x86, i); i++) {
        const RecSite *site = &x86->plan->sites->items[i];
        ids[site->kind == REC_VALUE_WRITES][rec_site_ordinal(site)] = site->id;
    }
    for (unsigned writes = 0; writes < G_N_ELEMENTS(ids); writes++) {
        for (unsigned word = 0; word < IR_EXCHANGED_WORDS; word++)
            asm_op_imm(x86->as, OP_STORE_IMM, 0, PROBE(exchange_sites[writes][word]),
                       ids[writes][word], 4);
    }
}

/* The routine writes the records, one for each element. */
static void announce_routine(X86 *x86, RecSite *first)
{
    const uint8_t *start = x86->as->at;
    asm_store(x86->as, PROBE(routine_site), immediate(first->id));
    if (x86->guest->helpers[x86->op->aux].memory & IR_LOCKS)
        announce_exchange(x86);
    first->bytes += x86->as->at - start;
    while (is_due(x86, x86->next_site))
        x86->next_site++;
}

void sites_before_op(X86 *x86)
{
    X86Sites *sites = x86->plan->sites;
    unsigned index = x86->next_site;
    if (!is_due(x86, index))
        return;
    RecRole role = ledger_role(x86, REC_ROLE_VALUE);
    if (sites->words[index]) {
        put_record(x86, x86->next_site++);
    } else if (x86->op->code == IR_ROUTINE) {
        announce_routine(x86, &sites->items[index]);
    } else {
        const uint8_t *start = x86->as->at;
        const IrOp *op = x86->op;
        set_address_aside(x86);
        if (ir_memory(op) & IR_WRITES && op->type != IR_VECTOR)
            set_aside(x86->as, PROBE(traced_value), alloc_peek(x86, op->arg[op->arg[2] ? 2 : 1]));
        if (op->code == IR_CAS)
            set_aside(x86->as, FRAME(value), alloc_peek(x86, op->arg[1]));
        sites->items[index].bytes += x86->as->at - start;
    }
    ledger_role(x86, role);
}

void sites_after_op(X86 *x86)
{
    while (is_due(x86, x86->next_site)) {
        RecRole role = ledger_role(x86, REC_ROLE_VALUE);
        put_record(x86, x86->next_site++);
        ledger_role(x86, role);
    }
}
