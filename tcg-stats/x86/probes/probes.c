/* Counters, markers and reports of transfers. They are added to code whose registers and layout are
 * already decided, and are accounted apart from it. */
#include "x86/probes/probes.h"

static void emit_marker(X86 *x86, uint32_t id, bool keep_rax)
{
    Asm *as = x86->as;
    if (x86->options.ptwrite) {
        asm_move(as, keep_rax ? RCX : RAX, in_reg(RAX));
        asm_move(as, RAX, immediate(id));
        asm_op(as, OP_PTWRITE, STATE_PTWRITE, in_reg(RAX));
        asm_move(as, RAX, in_reg(keep_rax ? RCX : RAX));
        return;
    }
    Operand packet = immediate(PT_OP_MARKER | (int64_t)id << 16);
    if (!fits_int32(packet.value)) {
        asm_move(as, keep_rax ? RCX : RAX, packet);
        packet = in_reg(keep_rax ? RCX : RAX);
    }
    asm_store(as, at_base(X86_CURSOR, 0), packet);
    asm_alu(as, ALU_ADD, WIDE, in_reg(X86_CURSOR), immediate(PT_MARKER_SIZE));
}

static void add_to_total(X86 *x86, Operand total, int count)
{
    if (count)
        asm_alu(x86->as, ALU_ADD, WIDE, total, immediate(count));
}

Reg probe_global(Asm *as, const RegMap *map, unsigned global)
{
    Reg reg = reg_in_map(map, global);
    if (reg == NO_REG)
        asm_move(as, reg = RCX, home_of(global));
    return reg;
}

static Operand kept(Reg reg)
{
    return in_frame((ptrdiff_t)(PROBE_OFFSET(kept_regs) + reg * sizeof(uint64_t)));
}

static void store_global(X86 *x86, Operand to, unsigned global)
{
    Operand from = alloc_peek_global(x86, global);
    if (from.kind != OPERAND_REG) {
        asm_move(x86->as, RAX, from);
        from = in_reg(RAX);
    }
    asm_store(x86->as, to, from);
}

/* The stubs use rcx and rdx, and look for `globals` where the pinned map has them. This makes that
 * so within a region, and returns the registers that must be put back. */
static uint32_t lend_registers(X86 *x86, const RegMap *map, const unsigned *globals, int count)
{
    const Places *now = &x86->alloc.now;
    const Operand lent[] = {PROBE(lent[0]), PROBE(lent[1])};
    Reg moved[] = {NO_REG, NO_REG};
    uint32_t regs = 0;
    FOR_EACH_IN (reg, 1U << RCX | 1U << RDX)
        regs |= (map ? map->used & 1U << reg : alloc_is_busy(x86, reg)) ? 1U << reg : 0;
    for (int i = 0; i < count; i++) {
        Reg reg = reg_in_map(&x86->pinned, globals[i]);
        if (reg == NO_REG && now->stale & ir_bit(globals[i])) {
            store_global(x86, home_of(globals[i]), globals[i]);
        } else if (reg != NO_REG &&
                   (!now->holds[reg] || now->holds[reg] != now->current[globals[i]])) {
            store_global(x86, lent[i], globals[i]);
            moved[i] = reg;
            regs |= 1U << reg;
        }
    }
    FOR_EACH_IN (reg, regs)
        asm_store(x86->as, kept(reg), in_reg(reg));
    for (int i = 0; i < count; i++)
        if (moved[i] != NO_REG)
            asm_move(x86->as, moved[i], lent[i]);
    return regs;
}

static uint32_t prepare_for_stubs(X86 *x86, const X86Probes *probes, const RegMap *map)
{
    const unsigned globals[] = {x86->guest->stack_pointer, x86->guest->goroutine};
    if (map == &x86->pinned || (!probes->reports && !probes->fall_count))
        return 0;
    int count = probes->kind == REC_EDGE_INDIRECT_JUMP ? 2 : probes->kind != REC_EDGE_ENTRY;
    return lend_registers(x86, map, globals, count);
}

static void emit_report(X86 *x86, const X86Probes *probes, Operand target)
{
    Asm *as = x86->as;
    bool entry = probes->kind == REC_EDGE_ENTRY;
    if (!entry && probes->kind < REC_EDGE_CALL)
        asm_store(as, PROBE(transfer.stack_pointer),
                  in_reg(probe_global(as, &x86->pinned, x86->guest->stack_pointer)));
    if (!entry)
        asm_move(as, RAX, target);
    if (entry || probes->kind >= REC_EDGE_INDIRECT_JUMP)
        asm_move(as, RDX, immediate(probes->reports));
    asm_call(as, x86->stubs.follow[probes->kind]);
}

/* Reports each as a jump that stays in its frame. Keeps rax. */
static void emit_falls(X86 *x86, const X86Probes *probes)
{
    Asm *as = x86->as;
    for (const X86Fall *fall = probes->falls; fall < probes->falls + probes->fall_count; fall++) {
        asm_store(as, PROBE(kept_target), in_reg(RAX));
        add_to_total(x86, PROBE(calls.uncharged), fall->untallied);
        asm_store(as, PROBE(transfer.stack_pointer), immediate(0));
        asm_move(as, RAX, immediate((int64_t)fall->pc));
        asm_call(as, x86->stubs.follow[REC_EDGE_FALLTHROUGH]);
        add_to_total(x86, PROBE(calls.uncharged), -fall->untallied);
        asm_move(as, RAX, PROBE(kept_target));
    }
}

/* Keeps one of the two totals, and makes it true for the report if that is one that reads it. */
static void emit_total(X86 *x86, Operand total, bool reads, const X86Probes *probes, Operand target)
{
    int untallied = probes->reports && reads ? probes->untallied : 0;
    add_to_total(x86, total, probes->retires + untallied);
    if (probes->reports && reads)
        emit_report(x86, probes, target);
    add_to_total(x86, total, -untallied);
}

bool has_probes(const X86Probes *probes)
{
    return probes->counter != REC_NO_COUNTER || probes->marker || probes->reports ||
           probes->retires || probes->fall_count || probes->tallies || probes->outcome;
}

void emit_probes(X86 *x86, const X86Probes *probes, const RegMap *map, Operand target)
{
    if (!has_probes(probes))
        return;
    RecRole role = ledger_role(x86, REC_ROLE_MARKER);
    if (probes->marker)
        emit_marker(x86, probes->marker, is_reg(target, RAX));
    ledger_role(x86, REC_ROLE_COUNTER);
    if (probes->counter != REC_NO_COUNTER)
        asm_op(x86->as, OP_GROUP5 | WIDE, GROUP5_INC, counter_at(probes->counter));
    add_to_total(x86, FRAME(cpu.retired), probes->tallies);
    if (probes->outcome)
        emit_outcome(x86, probes->outcome);
    uint32_t lent = prepare_for_stubs(x86, probes, map);
    emit_falls(x86, probes);
    bool entry = probes->kind == REC_EDGE_ENTRY;
    if (x86->options.calls)
        emit_total(x86, PROBE(calls.uncharged), !entry, probes, target);
    if (x86->options.entries)
        emit_total(x86, PROBE(retired), entry, probes, target);
    FOR_EACH_IN (reg, lent)
        asm_move(x86->as, reg, kept(reg));
    ledger_role(x86, role);
}

void emit_miss_probe(X86 *x86, unsigned index)
{
    if (!x86->options.misses)
        return;
    RecRole role = ledger_role(x86, REC_ROLE_COUNTER);
    asm_move(x86->as, RDX, immediate(x86->plan->blocks[index].misses));
    asm_field(x86->as, FIELD_COUNTER, 0);
    ledger_role(x86, role);
}

void emit_miss_count(const X86 *x86, Asm *as, RecMiss miss)
{
    if (x86->options.misses)
        asm_op(as, OP_GROUP5 | WIDE, GROUP5_INC, at_index(RBP, RDX, 3, counter_at(miss).value));
}
