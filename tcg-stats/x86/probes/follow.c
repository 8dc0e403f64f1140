/* The stubs that follow the guest's transfers for -calls, as record/calls/transfer.h describes, and
 * note its blocks for -bbv. Each is called by a probe, and uses only rcx and rdx. */
#include "x86/probes/probes.h"

#define CALLS(field) PROBE(calls.field)
#define FIELD(base, type, field) at_base(base, offsetof(type, field))

typedef struct {
    X86 *x86;
    Asm *as;
    const uint8_t *uncounted, *counted; /* these leave the transfer to C, before its route is
                                           counted and after */
} Follower;

static void increment(Asm *as, Operand count)
{
    asm_op(as, OP_GROUP5 | WIDE, GROUP5_INC, count);
}

static void require_equal(const Follower *self, Operand a, Reg b)
{
    asm_alu(self->as, ALU_CMP, WIDE, a, in_reg(b));
    asm_jump_if(self->as, CC_NE, self->counted);
}

/* The guest's stack pointer between regions, in rcx unless it has a register. */
static Reg stack_pointer(const Follower *self)
{
    return probe_global(self->as, &self->x86->pinned, self->x86->guest->stack_pointer);
}

/* `saved` says that the probe has given the stack pointer. The translation comes in edx. */
static void emit_slow_ways(Follower *self, RecEdgeKind kind, bool saved)
{
    Asm *as = self->as;
    self->counted = as->at;
    asm_move(as, RDX, immediate(0));
    self->uncounted = as->at;
    asm_op(as, OP_STORE, RDX, PROBE(transfer.translation));
    asm_op_imm(as, OP_STORE_IMM, 0, PROBE(transfer.kind), kind, 4);
    asm_store(as, PROBE(transfer.target), in_reg(RAX));
    if (!saved)
        asm_store(as, PROBE(transfer.stack_pointer), in_reg(stack_pointer(self)));
    if (kind == REC_EDGE_INDIRECT_JUMP) {
        Reg goroutine = probe_global(as, &self->x86->pinned, self->x86->guest->goroutine);
        asm_store(as, PROBE(transfer.goroutine), in_reg(goroutine));
    }
    asm_move(as, RAX, immediate((intptr_t)x86_run_follow));
    asm_jump(as, self->x86->stubs.call_c);
}

/* Where the two keys of a cache's items lie. */
typedef struct {
    size_t target, from;
    Opcode from_width;
} Keys;

static const Keys route_keys = {offsetof(RecRoute, target), offsetof(RecRoute, translation), 0};
static const Keys step_keys = {offsetof(RecStep, target), offsetof(RecStep, from), WIDE};

/* The rest of a search: its second try, which stands after the stub. */
typedef struct {
    const Keys *keys;
    Operand items;
    uint8_t *failed[2];
    const uint8_t *found, *missing;
} Search;

static void compare_keys(Asm *as, const Keys *keys, uint8_t *failed[2], const uint8_t *otherwise)
{
    asm_alu(as, ALU_CMP, WIDE, at_base(RCX, (int64_t)keys->target), in_reg(RAX));
    failed[0] = asm_jump_if(as, CC_NE, otherwise);
    asm_alu(as, ALU_CMP, keys->from_width, at_base(RCX, (int64_t)keys->from), in_reg(RDX));
    failed[1] = asm_jump_if(as, CC_NE, otherwise);
}

/* Points rcx at the item for rdx and rax, in the RecCache at this place in the frame. */
static Search begin_search(Asm *as, size_t cache, const Keys *keys, const uint8_t *missing)
{
    Search search = {keys, in_frame((ptrdiff_t)(cache + offsetof(RecCache, items))),
                     .missing = missing};
    asm_op_imm(as, OP_IMUL_IMM, RCX, in_reg(RDX), REC_CACHE_FACTOR, 4);
    asm_alu(as, ALU_ADD, 0, in_reg(RCX), in_reg(RAX));
    asm_op_imm(as, OP_IMUL_IMM, RCX, in_reg(RCX), REC_CACHE_FACTOR, 4);
    asm_shift(as, SHIFT_SHR, 0, RCX, REC_CACHE_SHIFT);
    asm_alu(as, ALU_AND, 0, in_reg(RCX), in_frame((ptrdiff_t)(cache + offsetof(RecCache, mask))));
    asm_alu(as, ALU_ADD, WIDE, in_reg(RCX), search.items);
    compare_keys(as, keys, search.failed, NULL);
    search.found = as->at;
    return search;
}

static void end_search(Asm *as, Search search)
{
    asm_patch(search.failed[0], as->at);
    asm_patch(search.failed[1], as->at);
    asm_alu(as, ALU_SUB, WIDE, in_reg(RCX), search.items);
    asm_alu(as, ALU_XOR, 0, in_reg(RCX), immediate(REC_CACHE_ITEM));
    asm_alu(as, ALU_ADD, WIDE, in_reg(RCX), search.items);
    compare_keys(as, search.keys, search.failed, search.missing);
    asm_jump(as, search.found);
}

static Search count_route(const Follower *self)
{
    Search search =
        begin_search(self->as, PROBE_OFFSET(calls.routes), &route_keys, self->uncounted);
    increment(self->as, FIELD(RCX, RecRoute, count));
    return search;
}

/* Leaves the running node in rdx. */
static void charge(Asm *as)
{
    asm_move(as, RDX, CALLS(node));
    asm_move(as, RCX, CALLS(uncharged));
    asm_alu(as, ALU_ADD, WIDE, FIELD(RDX, RecCallNode, retired), in_reg(RCX));
    asm_store(as, CALLS(uncharged), immediate(0));
}

/* Leaves the node that it leads to in rdx. */
static Search take_step(const Follower *self, size_t cache)
{
    Asm *as = self->as;
    Search search = begin_search(as, cache, &step_keys, self->counted);
    asm_move(as, RDX, FIELD(RCX, RecStep, to));
    asm_move(as, RCX, FIELD(RCX, RecStep, calls));
    increment(as, at_base(RCX, 0));
    asm_store(as, CALLS(node), in_reg(RDX));
    return search;
}

/* An indirect call counts its route, and goes on as a direct one. */
static void emit_calls(Follower *self, const uint8_t **stubs)
{
    Asm *as = self->as;
    emit_slow_ways(self, REC_EDGE_CALL, false);
    stubs[REC_EDGE_INDIRECT_CALL] = as->at;
    Search route = count_route(self);

    stubs[REC_EDGE_CALL] = as->at;
    asm_move(as, RDX, CALLS(top));
    asm_alu(as, ALU_CMP, WIDE, in_reg(RDX), CALLS(last));
    asm_jump_if(as, CC_E, self->counted);
    asm_store(as, at_base(RDX, sizeof(RecCallFrame) + offsetof(RecCallFrame, stack_pointer)),
              in_reg(stack_pointer(self)));
    asm_move(as, RCX, CALLS(node));
    asm_store(as, at_base(RDX, sizeof(RecCallFrame) + offsetof(RecCallFrame, caller)), in_reg(RCX));
    charge(as);
    Search step = take_step(self, PROBE_OFFSET(calls.calls));
    asm_alu(as, ALU_ADD, WIDE, CALLS(top), immediate(sizeof(RecCallFrame)));
    asm_plain(as, OP_RET, RAX);
    end_search(as, route);
    end_search(as, step);
}

/* The first frame never matches, since its caller is no function. */
static void emit_return(Follower *self, const uint8_t **stubs)
{
    Asm *as = self->as;
    emit_slow_ways(self, REC_EDGE_RETURN, false);
    stubs[REC_EDGE_RETURN] = as->at;
    Search route = count_route(self);
    asm_move(as, RCX, FIELD(RCX, RecRoute, function));
    asm_move(as, RDX, CALLS(top));
    asm_move(as, RDX, FIELD(RDX, RecCallFrame, caller));
    require_equal(self, FIELD(RDX, RecCallNode, function), RCX);
    charge(as);
    asm_move(as, RDX, CALLS(top));
    require_equal(self, FIELD(RDX, RecCallFrame, stack_pointer), stack_pointer(self));
    asm_move(as, RCX, FIELD(RDX, RecCallFrame, caller));
    asm_store(as, CALLS(node), in_reg(RCX));
    asm_alu(as, ALU_SUB, WIDE, in_reg(RDX), immediate(sizeof(RecCallFrame)));
    asm_store(as, CALLS(top), in_reg(RDX));
    asm_plain(as, OP_RET, RAX);
    end_search(as, route);
}

/* Ends the stub, unless the stack pointer has left the top frame. */
static void take_jump(const Follower *self, Reg stack_pointer)
{
    Asm *as = self->as;
    asm_move(as, RDX, CALLS(top));
    asm_alu(as, ALU_CMP, WIDE, in_reg(stack_pointer), FIELD(RDX, RecCallFrame, stack_pointer));
    asm_jump_if(as, CC_A, self->counted);
    charge(as);
    Search step = take_step(self, PROBE_OFFSET(calls.jumps));
    asm_plain(as, OP_RET, RAX);
    end_search(as, step);
}

/* A direct jump can stand in a loop with a map of its own, so its probe saves the stack pointer. */
static void emit_jumps(Follower *self, const uint8_t **stubs)
{
    Asm *as = self->as;
    emit_slow_ways(self, REC_EDGE_INDIRECT_JUMP, false);
    stubs[REC_EDGE_INDIRECT_JUMP] = as->at;
    Search route = count_route(self);
    asm_op_imm(as, OP_UNARY, UNARY_TEST, FIELD(RCX, RecRoute, offset), REC_ROUTE_STAYS, 4);
    uint8_t *leaves = asm_jump_if(as, CC_E, NULL);
    asm_plain(as, OP_RET, RAX);
    asm_patch(leaves, as->at);
    take_jump(self, stack_pointer(self));
    end_search(as, route);

    emit_slow_ways(self, REC_EDGE_JUMP, true);
    stubs[REC_EDGE_JUMP] = stubs[REC_EDGE_BRANCH] = stubs[REC_EDGE_FALLTHROUGH] = as->at;
    asm_move(as, RCX, PROBE(transfer.stack_pointer));
    take_jump(self, RCX);
}

static void emit_entry(const Follower *self, const uint8_t **stubs)
{
    Asm *as = self->as;
    stubs[REC_EDGE_ENTRY] = as->at;
    asm_move(as, RCX, PROBE(next_entry));
    asm_store(as, FIELD(RCX, RecBlockEntry, translation), in_reg(RDX));
    asm_move(as, RDX, PROBE(retired));
    asm_store(as, FIELD(RCX, RecBlockEntry, retired), in_reg(RDX));
    asm_alu(as, ALU_ADD, WIDE, in_reg(RCX), immediate(sizeof(RecBlockEntry)));
    asm_store(as, PROBE(next_entry), in_reg(RCX));
    asm_alu(as, ALU_CMP, WIDE, in_reg(RCX), PROBE(entries_end));
    uint8_t *full = asm_skip_if(as, CC_E);
    asm_plain(as, OP_RET, RAX);
    asm_land(as, full);
    asm_move(as, RAX, immediate((intptr_t)x86_run_drain));
    asm_jump(as, self->x86->stubs.call_c);
}

void emit_probe_stubs(X86 *x86, Asm *as)
{
    static const uint64_t value_packet[2] = {PT_OP_VALUE};
    as->at += -(uintptr_t)as->at % sizeof value_packet;
    x86->stubs.value_packet = as->at;
    as->at = mempcpy(as->at, value_packet, sizeof value_packet);

    Follower self = {.x86 = x86, .as = as};
    emit_calls(&self, x86->stubs.follow);
    emit_return(&self, x86->stubs.follow);
    emit_jumps(&self, x86->stubs.follow);
    emit_entry(&self, x86->stubs.follow);
    emit_watch_stubs(x86, as);
    if (model_is_on(&x86->options.model))
        emit_model_stubs(x86, as);
}
