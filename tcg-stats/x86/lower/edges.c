/* The ways into and out of blocks: entries, polls, jumps, links, calls and returns. */
#include "ir/eval.h"
#include "x86/lower/lower.h"
#include "x86/probes/probes.h"

#include <assert.h>

/* An edge that a conditional jump takes at least this often should need no detour. */
static const float OFTEN_ASIDE = 0.25F;

/* In place of an address, which may be 0, for an indirect transfer. */
static const uint64_t TO_RAX = UINT64_MAX;

static Operand address(uint64_t pc)
{
    return immediate((int64_t)pc);
}

/* Goes to `otherwise` unless `target` is `pc`, and returns that jump's displacement. */
static uint8_t *check_target(X86 *x86, Operand target, uint64_t pc, const uint8_t *otherwise)
{
    Operand expected = address(pc);
    if (!fits_int32(expected.value)) {
        Reg scratch = is_reg(target, RAX) ? RCX : RAX;
        asm_move(x86->as, scratch, expected);
        expected = in_reg(scratch);
    }
    asm_alu(x86->as, ALU_CMP, WIDE, target, expected);
    return asm_jump_if(x86->as, CC_NE, otherwise);
}

void emit_lookup(const X86 *x86, Asm *as, bool call)
{
    if (!x86->options.lookup) {
        (call ? asm_call : asm_jump)(as, x86->stubs.miss);
        return;
    }
    unsigned align = x86->guest->insn_align;
    asm_op(as, OP_LOAD, RCX, in_reg(RAX));
    asm_alu(as, ALU_AND, 0, in_reg(RCX), immediate((int64_t)(X86_JUMP_SLOTS - 1) * align));
    asm_op(as, OP_GROUP5, call ? GROUP5_CALL : GROUP5_JMP,
           FRAME_INDEXED(jumps, RCX, __builtin_ctz(sizeof(void *) / align)));
}

/* Faults when another thread, or a signal handler, has protected the poll page. */
static void emit_poll(X86 *x86)
{
    alloc_can_stop(x86);
    asm_op(x86->as, OP_TEST, RAX, in_frame(-8));
}

/* Gives the jump with this displacement a cold stub that comes back to the dispatcher. */
static void add_link(X86 *x86, uint8_t *displacement, uint64_t pc, X86LinkKind kind)
{
    bool was_hot = x86->as == &x86->halves[X86_HOT];
    if (was_hot)
        begin_cold(x86);
    asm_patch(displacement, x86->as->at);
    x86->links[x86->link_count] =
        (X86Link){pc, displacement, x86->as->at, kind, kind == X86_LINK_EXIT ? x86->op->aux : 0};
    asm_move(x86->as, RAX, immediate(x86->plan->first_link + x86->link_count++));
    asm_field(x86->as, FIELD_LINK, 0);
    asm_jump(x86->as, x86->stubs.link);
    if (was_hot)
        end_cold(x86, false);
}

/* --- Entries --- */

void emit_region_entry(X86 *x86, X86Code *code)
{
    const X86Plan *plan = x86->plan;
    uint64_t pc = x86->func->blocks[0].pc;
    ledger_insn(x86, X86_BEFORE_REGION);
    if (plan->indirect_entry) {
        code->checked = x86->as->at;
        check_target(x86, in_reg(RAX), pc, x86->stubs.miss);
    } else if (plan->heat == REC_NO_COUNTER) {
        begin_cold(x86);
        code->checked = x86->as->at;
        check_target(x86, in_reg(RAX), pc, x86->stubs.miss);
        end_cold(x86, true);
    }
    code->entry = x86->as->at;
    if (!plan->blocks[0].polls)
        emit_poll(x86);
    code->polled = x86->as->at;
    if (plan->heat != REC_NO_COUNTER) {
        asm_op(x86->as, OP_GROUP5, GROUP5_DEC, counter_at(plan->heat));
        add_link(x86, asm_jump_if(x86->as, CC_S, NULL), pc, X86_LINK_HOT);
    }
    emit_probes(x86, &plan->entry, &x86->pinned, address(pc));
    if (plan->blocks[0].map != &x86->pinned)
        alloc_conform(x86, plan->blocks[0].map);
}

void emit_block_entry(X86 *x86, unsigned index)
{
    const X86BlockPlan *plan = &x86->plan->blocks[index];
    x86->labels[index] = x86->as->at;
    x86->resumes[index] = NULL;
    ledger_insn(x86, X86_BEFORE_ENTRY);
    alloc_begin_block(x86, index);
    if (x86->plan->members)
        alloc_list_held(x86, x86->plan->members[index].held);
    if (plan->polls)
        emit_poll(x86);
    emit_probes(x86, &plan->probes[X86_AT_BODY], NULL, address(x86->func->blocks[index].pc));
}

void emit_stop(X86 *x86, unsigned cause)
{
    asm_op_imm(x86->as, OP_STORE_IMM, 0, FRAME(cause), cause, 4);
    alloc_can_stop(x86);
    asm_call(x86->as, x86->stubs.stop);
}

/* --- Leaving a region --- */

/* What follows a late call: the same for every way out of one inlined callee. */
static void resume_after(X86 *x86, int caller)
{
    if (x86->resumes[caller]) {
        asm_jump(x86->as, x86->resumes[caller]);
        return;
    }
    uint64_t pc = x86->func->blocks[caller].next.pc;
    x86->resumes[caller] = x86->as->at;
    check_target(x86, in_reg(RAX), pc, x86->stubs.wrong_return);
    add_link(x86, asm_jump(x86->as, NULL), pc, X86_LINK_JUMP);
}

/* Goes to `pc`, which may be TO_RAX. The host's calls that inlining left out, from the block
 * `caller` outwards, are made late, so that the callees' returns will match. */
static void leave(X86 *x86, uint64_t pc, int caller)
{
    int callers[IR_MAX_BLOCKS], count = 0;
    for (; caller != IR_OUTSIDE && x86->options.returns; caller = x86->func->blocks[caller].caller)
        callers[count++] = caller;
    for (int outer = count - 1; outer > 0; outer--) {
        uint8_t *call = asm_call(x86->as, NULL);
        resume_after(x86, callers[outer]);
        asm_patch(call, x86->as->at);
    }
    uint8_t *displacement = pc != TO_RAX ? (count ? asm_call : asm_jump)(x86->as, NULL) : NULL;
    if (!displacement)
        emit_lookup(x86, x86->as, count);
    if (count)
        resume_after(x86, callers[0]);
    if (displacement) /* last, as its stub may follow at once */
        add_link(x86, displacement, pc, count ? X86_LINK_CALL : X86_LINK_JUMP);
}

/* --- Edges --- */

/* One of a block's edges, with all that the plan says of it. */
typedef struct {
    const IrEdge *edge;
    const RegMap *map; /* NULL if its target inherits */
    const X86Probes *probes;
    bool falls; /* its target is the next block in the code */
    int caller; /* if it leaves the region in the middle of an inlined call; else IR_OUTSIDE */
} Way;

static Way way_of(const X86 *x86, unsigned index, X86Place place)
{
    const IrBlock *block = &x86->func->blocks[index];
    const IrEdge *edge = x86_edge_at(block, place);
    int caller = edge->block == IR_OUTSIDE ? block->caller : IR_OUTSIDE;
    if (caller != IR_OUTSIDE &&
        (x86->op->code == IR_RETURN || (x86->op->code == IR_JUMP_TO && place == X86_AT_NEXT)))
        caller = x86->func->blocks[caller].caller;
    return (Way){edge, map_after(x86, x86->plan, edge), &x86->plan->blocks[index].probes[place],
                 edge->block == (int)index + 1, caller};
}

static void aim(X86 *x86, uint8_t *displacement, const IrEdge *edge)
{
    if (edge->block == IR_OUTSIDE)
        add_link(x86, displacement, edge->pc, X86_LINK_JUMP);
    else
        x86->fixups[x86->fixup_count++] = (Fixup){displacement, edge->block};
}

static void bequeath(X86 *x86, Way way)
{
    if (!way.map && !way.falls)
        x86->alloc.inherited[way.edge->block] = x86->alloc.now;
}

/* All that an edge does before its jump. */
static void set_out(X86 *x86, Way way)
{
    if (way.map)
        alloc_conform(x86, way.map);
    emit_probes(x86, way.probes, way.map, address(way.edge->pc));
    bequeath(x86, way);
}

/* An edge that goes on from the end of the code so far. */
static void go_straight(X86 *x86, Way way)
{
    set_out(x86, way);
    if (way.edge->block == IR_OUTSIDE)
        leave(x86, way.edge->pc, way.caller);
    else if (!way.falls)
        aim(x86, asm_jump(x86->as, NULL), way.edge);
}

/* An edge that a conditional jump takes, through cold code if it has anything to do. */
static void go_aside(X86 *x86, Way way, Cc cc)
{
    bool moves = way.map && !alloc_conforms(x86, way.map);
    way.falls = false;
    if (!moves && way.caller == IR_OUTSIDE && !has_probes(way.probes)) {
        bequeath(x86, way);
        aim(x86, asm_jump_if(x86->as, cc, NULL), way.edge);
        return;
    }
    begin_cold_if(x86, cc);
    if (moves) {
        Places before = x86->alloc.now;
        go_straight(x86, way);
        alloc_restore(x86, &before);
    } else if (way.caller != IR_OUTSIDE) {
        go_straight(x86, way);
    } else {
        set_out(x86, way);
        ledger_role(x86, REC_ROLE_COUNTER);
        uint8_t *displacement = asm_jump(x86->as, NULL);
        ledger_role(x86, REC_ROLE_EXIT);
        aim(x86, displacement, way.edge);
    }
    end_cold(x86, false);
}

/* --- Branches --- */

/* The other edge's target is still emitted, so it must have something to inherit. */
static bool emit_decided_branch(X86 *x86, unsigned index)
{
    uint64_t a, b;
    if (x86->plan->heat != REC_NO_COUNTER || !use_constant(x86, 0, &a) || !use_constant(x86, 1, &b))
        return false;
    bool taken = ir_cond_holds(x86->op, a, b);
    ledger_role(x86, REC_ROLE_EXIT);
    alloc_end_op(x86);
    bequeath(x86, way_of(x86, index, taken ? X86_AT_NEXT : X86_AT_TAKEN));
    go_straight(x86, way_of(x86, index, taken ? X86_AT_TAKEN : X86_AT_NEXT));
    return true;
}

static void emit_branch(X86 *x86, unsigned index)
{
    const X86BlockPlan *plan = &x86->plan->blocks[index];
    bool taken_aside = plan->aside == X86_AT_TAKEN;
    Way aside = way_of(x86, index, plan->aside);
    Way straight = way_of(x86, index, taken_aside ? X86_AT_NEXT : X86_AT_TAKEN);
    bool often = x86_edge_chance(&x86->func->blocks[index], aside.edge) >= OFTEN_ASIDE;
    if (aside.map == plan->goal && (often || aside.map == straight.map)) {
        RecRole role = ledger_role(x86, REC_ROLE_EXIT);
        alloc_conform(x86, aside.map);
        ledger_role(x86, role);
    }
    Cc cc = lower_compare(x86);
    alloc_end_op(x86);
    ledger_role(x86, REC_ROLE_EXIT);
    go_aside(x86, aside, taken_aside ? cc : cc ^ 1);
    if (x86->plan->heat != REC_NO_COUNTER) {
        assert(taken_aside);
        asm_op(x86->as, OP_GROUP5, GROUP5_INC, counter_at(x86->plan->heat + 1));
    }
    go_straight(x86, straight);
}

/* --- Transfers --- */

/* Leaves an indirect transfer's target in rax, and the globals as between regions. */
static void load_target(X86 *x86)
{
    alloc_conform(x86, &x86->pinned);
    asm_move(x86->as, RAX, use_place(x86, 0));
}

/* A first translation counts the times that it goes where it last went. */
static void note_target(X86 *x86)
{
    Operand repeats = counter_at(x86->plan->heat + 1), last = counter_at(x86->plan->heat + 2);
    asm_move(x86->as, RCX, last);
    asm_store(x86->as, last, in_reg(RAX));
    asm_alu(x86->as, ALU_XOR, WIDE, in_reg(RCX), in_reg(RAX));
    asm_alu(x86->as, ALU_CMP, WIDE, in_reg(RCX), immediate(1));
    asm_alu(x86->as, ALU_ADC, 0, repeats, immediate(0));
}

/* Leaves the region unless the target is the one expected. */
static void emit_guard(X86 *x86, unsigned index)
{
    const IrBlock *block = &x86->func->blocks[index];
    uint64_t target;
    if (use_constant(x86, 0, &target) && target == block->taken.pc)
        return;
    uint8_t *missed = check_target(x86, use_rm(x86, 0), block->taken.pc, NULL);
    uint8_t *caught = emit_guarded_watch(x86, index);
    ledger_role(x86, REC_ROLE_EXIT);
    begin_cold_from(x86, missed);
    if (caught)
        asm_patch(caught, x86->as->at);
    Places before = x86->alloc.now;
    load_target(x86);
    emit_probes(x86, &x86->plan->blocks[index].probes[X86_AT_MISSED], &x86->pinned, in_reg(RAX));
    emit_watch(x86, index);
    emit_miss_probe(x86, index);
    IrCode code = x86->op->code;
    leave(x86, TO_RAX,
          code == IR_CALL_TO   ? (int)index
          : code == IR_JUMP_TO ? block->caller
                               : IR_OUTSIDE);
    alloc_restore(x86, &before);
    end_cold(x86, false);
}

/* The host's own call, to the `taken` address or else to rax, and the way on when it returns. */
static void emit_call(X86 *x86, unsigned index)
{
    const IrBlock *block = &x86->func->blocks[index];
    if (x86->op->code == IR_CALL || block->taken.pc)
        add_link(x86, asm_call(x86->as, NULL), block->taken.pc, X86_LINK_CALL);
    else
        emit_lookup(x86, x86->as, true);
    check_target(x86, in_reg(RAX), block->next.pc, x86->stubs.wrong_return);
    Way way = way_of(x86, index, X86_AT_NEXT);
    if (way.edge->block == IR_OUTSIDE) {
        emit_probes(x86, way.probes, &x86->pinned, address(way.edge->pc));
        leave(x86, way.edge->pc, way.caller);
        return;
    }
    alloc_start_from(x86, &x86->pinned);
    go_straight(x86, way);
}

static void emit_transfer(X86 *x86, unsigned index)
{
    const IrBlock *block = &x86->func->blocks[index];
    const X86Probes *probes = &x86->plan->blocks[index].probes[X86_AT_TAKEN];
    bool is_direct = x86->op->code == IR_CALL || block->taken.pc;
    bool calls = x86_is_return_point(x86->func, block, X86_AT_NEXT) && x86->options.returns;
    if (is_direct && x86->op->arg[0])
        emit_guard(x86, index);
    ledger_role(x86, REC_ROLE_EXIT);
    if (is_direct) {
        alloc_end_op(x86);
        if (!calls) {
            go_straight(x86, way_of(x86, index, X86_AT_TAKEN));
            return;
        }
        alloc_conform(x86, &x86->pinned);
        emit_probes(x86, probes, &x86->pinned, address(block->taken.pc));
    } else {
        load_target(x86);
        alloc_end_op(x86);
        if (x86->plan->heat != REC_NO_COUNTER && x86->op->code != IR_RETURN && x86->options.guards)
            note_target(x86);
        emit_probes(x86, probes, &x86->pinned, in_reg(RAX));
        emit_watch(x86, index);
        emit_miss_probe(x86, index);
    }
    if (calls)
        emit_call(x86, index);
    else if (x86->op->code == IR_RETURN && x86->options.returns)
        asm_plain(x86->as, OP_RET, RAX);
    else
        leave(x86, TO_RAX, block->caller);
}

void emit_block_exit(X86 *x86, unsigned index)
{
    IrCode code = x86->op->code;
    if (code == IR_BRANCH) {
        if (!emit_decided_branch(x86, index))
            emit_branch(x86, index);
    } else if (code == IR_JUMP || code == IR_NEXT) {
        ledger_role(x86, REC_ROLE_EXIT);
        go_straight(x86, way_of(x86, index, code == IR_JUMP ? X86_AT_TAKEN : X86_AT_NEXT));
    } else if (code == IR_EXIT) {
        Way way = way_of(x86, index, X86_AT_NEXT);
        ledger_role(x86, REC_ROLE_EXIT);
        set_out(x86, way);
        add_link(x86, asm_jump(x86->as, NULL), way.edge->pc, X86_LINK_EXIT);
    } else if (code == IR_TRAP) {
        emit_stop(x86, x86->op->aux);
    } else {
        emit_transfer(x86, index);
    }
}
