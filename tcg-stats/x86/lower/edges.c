/* The ways into and out of blocks: entries, polls, jumps, links, calls and returns. */
#include "x86/lower/lower.h"
#include "x86/probes/probes.h"

#include <assert.h>

static Operand address(uint64_t pc)
{
    return immediate((int64_t)pc);
}

/* Goes to `otherwise` unless rax is `pc`. Returns that jump's displacement. */
static uint8_t *check_target(X86 *x86, uint64_t pc, const uint8_t *otherwise)
{
    Operand expected = address(pc);
    if (!fits_int32(expected.value)) {
        asm_move(x86->as, RCX, expected);
        expected = in_reg(RCX);
    }
    asm_alu(x86->as, ALU_CMP, WIDE, in_reg(RAX), expected);
    return asm_jump_if(x86->as, CC_NE, otherwise);
}

void emit_lookup(const X86 *x86, Asm *as, bool call)
{
    if (!x86->options.lookup) {
        (call ? asm_call : asm_jump)(as, x86->stubs.miss);
        return;
    }
    asm_op(as, OP_LOAD, RCX, in_reg(RAX));
    asm_alu(as, ALU_AND, 0, in_reg(RCX), immediate((int64_t)(X86_JUMP_SLOTS - 1) << 1));
    asm_op(as, OP_GROUP5, call ? GROUP5_CALL : GROUP5_JMP, FRAME_INDEXED(jumps, RCX, 2));
}

/* Faults when another thread, or a signal handler, has protected the poll page. */
static void emit_poll(X86 *x86, const RegMap *map)
{
    ledger_can_stop(x86, map);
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
    asm_jump(x86->as, x86->stubs.link);
    if (was_hot)
        end_cold(x86, false);
}

void emit_region_entry(X86 *x86, X86Code *code)
{
    const X86Plan *plan = x86->plan;
    uint64_t pc = x86->func->blocks[0].pc;
    ledger_insn(x86, X86_BEFORE_REGION);
    if (plan->indirect_entry) {
        code->checked = x86->as->at;
        check_target(x86, pc, x86->stubs.miss);
    } else if (plan->heat == REC_NO_COUNTER) {
        begin_cold(x86);
        code->checked = x86->as->at;
        check_target(x86, pc, x86->stubs.miss);
        end_cold(x86, true);
    }
    code->entry = x86->as->at;
    if (!plan->blocks[0].polls)
        emit_poll(x86, &x86->pinned);
    code->polled = x86->as->at;
    if (plan->heat != REC_NO_COUNTER) {
        asm_op(x86->as, OP_GROUP5, GROUP5_DEC, counter_at(plan->heat));
        add_link(x86, asm_jump_if(x86->as, CC_S, NULL), pc, X86_LINK_HOT);
    }
    emit_probes(x86, &plan->entry, &x86->pinned, address(pc));
    emit_remap(x86, &x86->pinned, &plan->blocks[0].map);
}

void emit_block_entry(X86 *x86, unsigned index)
{
    const X86BlockPlan *plan = &x86->plan->blocks[index];
    x86->labels[index] = x86->as->at;
    ledger_insn(x86, X86_BEFORE_ENTRY);
    if (plan->polls)
        emit_poll(x86, &plan->map);
    emit_probes(x86, &plan->probes[X86_AT_BODY], &plan->map, address(x86->func->blocks[index].pc));
}

void emit_stop(X86 *x86, unsigned cause)
{
    asm_op_imm(x86->as, OP_STORE_IMM, 0, FRAME(cause), cause, 4);
    ledger_can_stop(x86, &x86->alloc.now);
    asm_call(x86->as, x86->stubs.stop);
}

/* One of a block's edges, with all that the plan says of it. */
typedef struct {
    const IrEdge *edge;
    const RegMap *to;
    const X86Probes *probes;
    bool falls;      /* its target is the next block in the code */
    uint64_t resume; /* if it leaves the region in the middle of an inlined call; else 0 */
} Way;

static Way way_of(const X86 *x86, unsigned index, X86Place place)
{
    const IrBlock *block = &x86->func->blocks[index];
    const IrEdge *edge = x86_edge_at(block, place);
    bool returns = x86->op->code == IR_RETURN || x86->op->code == IR_JUMP_TO;
    return (Way){edge, map_after(x86, x86->plan, edge), &x86->plan->blocks[index].probes[place],
                 edge->block == (int)index + 1,
                 edge->block == IR_OUTSIDE && !returns ? block->resume : 0};
}

static void aim(X86 *x86, uint8_t *displacement, const IrEdge *edge)
{
    if (edge->block == IR_OUTSIDE)
        add_link(x86, displacement, edge->pc, X86_LINK_JUMP);
    else
        x86->fixups[x86->fixup_count++] = (Fixup){displacement, edge->block};
}

/* All that an edge does before its jump. */
static void set_out(X86 *x86, Way way, const RegMap *from)
{
    emit_remap(x86, from, way.to);
    emit_probes(x86, way.probes, way.to, address(way.edge->pc));
}

/* The host's call that inlining left out is made late, so that the callee's return will match. */
static void call_late(X86 *x86, Way way)
{
    uint8_t *call = asm_call(x86->as, NULL);
    check_target(x86, way.resume, x86->stubs.wrong_return);
    add_link(x86, asm_jump(x86->as, NULL), way.resume, X86_LINK_JUMP);
    add_link(x86, call, way.edge->pc, X86_LINK_JUMP); /* last, as its stub may follow at once */
}

static void arrive(X86 *x86, Way way)
{
    if (way.resume)
        call_late(x86, way);
    else if (!way.falls)
        aim(x86, asm_jump(x86->as, NULL), way.edge);
}

/* An edge that goes on from the end of the hot code. */
static void go_straight(X86 *x86, Way way, const RegMap *from)
{
    set_out(x86, way, from);
    arrive(x86, way);
}

/* An edge that a conditional jump takes, through cold code if it has anything to do. */
static void go_aside(X86 *x86, Way way, const RegMap *from, Cc cc)
{
    bool remaps = !same_map(from, way.to);
    if (!remaps && !way.resume && !has_probes(way.probes)) {
        aim(x86, asm_jump_if(x86->as, cc, NULL), way.edge);
        return;
    }
    begin_cold_if(x86, cc);
    set_out(x86, way, from);
    if (way.resume) {
        call_late(x86, way);
    } else {
        ledger_role(x86, remaps ? REC_ROLE_EXIT : REC_ROLE_COUNTER);
        uint8_t *displacement = asm_jump(x86->as, NULL);
        ledger_role(x86, REC_ROLE_EXIT);
        aim(x86, displacement, way.edge);
    }
    end_cold(x86, false);
}

static void emit_branch(X86 *x86, unsigned index)
{
    const X86BlockPlan *plan = &x86->plan->blocks[index];
    bool taken_aside = plan->aside == X86_AT_TAKEN;
    Cc cc = lower_compare(x86);
    ledger_role(x86, REC_ROLE_EXIT);
    emit_remap(x86, &x86->alloc.now, &plan->map);
    go_aside(x86, way_of(x86, index, plan->aside), &plan->map, taken_aside ? cc : cc ^ 1);
    if (x86->plan->heat != REC_NO_COUNTER) {
        assert(taken_aside);
        asm_op(x86->as, OP_GROUP5, GROUP5_INC, counter_at(x86->plan->heat + 1));
    }
    go_straight(x86, way_of(x86, index, taken_aside ? X86_AT_NEXT : X86_AT_TAKEN), &plan->map);
}

/* An inlined call or its return. Their probes need the pinned map, like those of any other. */
static void go_within(X86 *x86, Way way, Operand target)
{
    emit_probes(x86, way.probes, &x86->pinned, target);
    emit_remap(x86, &x86->pinned, way.to);
    arrive(x86, way);
}

static void emit_inlined_return(X86 *x86, unsigned index)
{
    Way way = way_of(x86, index, X86_AT_NEXT);
    begin_cold_from(x86, check_target(x86, way.edge->pc, NULL));
    emit_probes(x86, &x86->plan->blocks[index].probes[X86_AT_TAKEN], &x86->pinned, in_reg(RAX));
    emit_lookup(x86, x86->as, false);
    end_cold(x86, false);
    go_within(x86, way, in_reg(RAX));
}

/* An indirect jump out of an inlined callee also makes its call late. */
static void leave_region(X86 *x86, unsigned index)
{
    const IrOp *op = x86->op;
    const IrBlock *block = &x86->func->blocks[index];
    bool calls = (ir_is_call(op) || block->resume) && x86->options.returns;
    emit_probes(x86, &x86->plan->blocks[index].probes[X86_AT_TAKEN], &x86->pinned,
                op->arg[0] ? in_reg(RAX) : address(block->taken.pc));
    if (op->code == IR_CALL)
        add_link(x86, (calls ? asm_call : asm_jump)(x86->as, NULL), block->taken.pc, X86_LINK_JUMP);
    else if (op->code == IR_RETURN && x86->options.returns)
        asm_plain(x86->as, OP_RET, RAX);
    else
        emit_lookup(x86, x86->as, calls);
    if (calls) {
        check_target(x86, block->next.pc, x86->stubs.wrong_return);
        go_straight(x86, way_of(x86, index, X86_AT_NEXT), &x86->pinned);
    }
}

static void emit_transfer(X86 *x86, unsigned index)
{
    const IrBlock *block = &x86->func->blocks[index];
    if (x86->op->arg[0])
        asm_move(x86->as, RAX, use_any(x86, 0));
    ledger_role(x86, REC_ROLE_EXIT);
    emit_remap(x86, &x86->alloc.now, &x86->pinned);
    if (block->taken.block != IR_OUTSIDE)
        go_within(x86, way_of(x86, index, X86_AT_TAKEN), address(block->taken.pc));
    else if (x86->op->code == IR_RETURN && block->resume)
        emit_inlined_return(x86, index);
    else
        leave_region(x86, index);
}

void emit_block_exit(X86 *x86, unsigned index)
{
    IrCode code = x86->op->code;
    if (code == IR_BRANCH) {
        emit_branch(x86, index);
    } else if (code == IR_JUMP || code == IR_NEXT) {
        ledger_role(x86, REC_ROLE_EXIT);
        go_straight(x86, way_of(x86, index, code == IR_JUMP ? X86_AT_TAKEN : X86_AT_NEXT),
                    &x86->alloc.now);
    } else if (code == IR_EXIT) {
        Way way = way_of(x86, index, X86_AT_NEXT);
        ledger_role(x86, REC_ROLE_EXIT);
        set_out(x86, way, &x86->alloc.now);
        add_link(x86, asm_jump(x86->as, NULL), way.edge->pc, X86_LINK_EXIT);
    } else if (code == IR_TRAP) {
        emit_stop(x86, x86->op->aux);
    } else {
        emit_transfer(x86, index);
    }
}
