/* A walk follows the code from a function's start to the pc, and keeps each register's value as one
 * that it had at the start plus a constant. That gives the size of the frame, and where registers
 * were saved. With no symbol, the start is sought among the instructions before the pc that lower
 * the stack pointer. */
#include "emu/debugger/prologue.h"

#include "emu/linux/memory/access.h"
#include "ir/eval.h"

enum {
    MOST_BLOCKS = 2000, /* of one walk */
    MOST_WALKS = 6,
    FARTHEST_START = 32 << 10,
    LONGEST_LEAD = 32, /* bytes of a function that may come before it lowers the stack pointer */
    LONGEST_INSN = 4,
};

/* `offset` more than what a register held at the start, or than zero. */
enum { UNKNOWN = -2, CONSTANT = -1 };
typedef struct {
    int base; /* a DWARF number, or one of those */
    uint64_t offset;
} Value;

typedef struct {
    uint64_t pc;
    Value registers[FRAME_REGISTERS];
    int64_t slots[FRAME_REGISTERS]; /* where each was saved, from the first stack pointer; or 0 */
} State;

typedef struct {
    const Abi *abi;
    int numbers[IR_MAX_GLOBALS]; /* by global: its DWARF number, or UNKNOWN */
    int stack_pointer, return_address;
    uint64_t goal, handler_return;
    bool has_called;
    /* The cases of a switch and the handlers of exceptions cannot be reached. With this, they are
     * taken to have the frame of the first call or indirect jump. */
    bool may_guess;
    IrFunc func;
    Value values[IR_MAX_BLOCK_OPS + 1];
} Walker;

static const Value unknown = {UNKNOWN, 0};

static size_t translate(Walker *walker, uint64_t pc, unsigned max_insns)
{
    uint8_t bytes[IR_MAX_BLOCK_BYTES];
    size_t room = MIN(sizeof bytes, (size_t)max_insns * LONGEST_INSN);
    IrSource source = {
        pc, 0, bytes, space_fetch(pc, bytes, room).size, max_insns, IR_SIMD_NONE, &(IrGuesses){0}};
    ir_reset(&walker->func, walker->abi->ir);
    return walker->abi->ir->translate(&walker->func, &source);
}

static const IrOp *last_op(const Walker *walker)
{
    return ir_last_op(&walker->func, &walker->func.blocks[0]);
}

/* --- One block --- */

static Value operand(const Walker *walker, const IrOp *op, int index)
{
    return op->arg[index] ? walker->values[op->arg[index]] : (Value){CONSTANT, (uint64_t)op->imm};
}

static Value compute(const Walker *walker, const IrOp *op)
{
    Value a = operand(walker, op, 0), b = operand(walker, op, 1), c = operand(walker, op, 2);
    if (a.base == CONSTANT && b.base == CONSTANT && c.base == CONSTANT)
        return (Value){CONSTANT, ir_eval_int(op, a.offset, b.offset, c.offset)};
    if (op->type == IR_I64 && op->code == IR_ADD && (a.base == CONSTANT || b.base == CONSTANT))
        return (Value){a.base == CONSTANT ? b.base : a.base, a.offset + b.offset};
    if (op->type == IR_I64 && op->code == IR_SUB && b.base == CONSTANT)
        return (Value){a.base, a.offset - b.offset};
    return unknown;
}

/* The word in the frame that an op accesses, or 0. */
static int64_t slot_of(const Walker *walker, const IrOp *op)
{
    Value address = operand(walker, op, 0);
    int64_t slot = (int64_t)(address.offset + (uint64_t)op->imm);
    bool is_word = op->type == IR_I64 && ir_memory_bytes(op) == sizeof(uint64_t);
    return is_word && address.base == walker->stack_pointer && slot < 0 ? slot : 0;
}

static Value load(const State *state, int64_t slot)
{
    for (int i = 0; slot && i < FRAME_REGISTERS; i++)
        if (state->slots[i] == slot)
            return (Value){i, 0};
    return unknown;
}

static Value execute(const Walker *walker, State *state, const IrOp *op)
{
    int number = ir_op_info[op->code].aux == IR_AUX_GLOBAL ? walker->numbers[op->aux] : UNKNOWN;
    if (op->code == IR_SET && number != UNKNOWN)
        state->registers[number] = operand(walker, op, 0);
    if (op->code == IR_STORE) {
        Value stored = operand(walker, op, 1);
        if (stored.base >= 0 && !stored.offset && !state->slots[stored.base])
            state->slots[stored.base] = slot_of(walker, op);
    }
    if (op->code == IR_GET && number != UNKNOWN)
        return state->registers[number];
    if (op->code == IR_CONST || op->code == IR_COPY)
        return operand(walker, op, 0);
    if (op->code == IR_LOAD)
        return load(state, slot_of(walker, op));
    return ir_family(op) == IR_FAMILY_INTEGER ? compute(walker, op) : unknown;
}

static void forget_unpreserved(const Walker *walker, State *state)
{
    for (unsigned global = 0; global < IR_MAX_GLOBALS; global++)
        if (walker->numbers[global] != UNKNOWN &&
            walker->numbers[global] != walker->stack_pointer &&
            !(walker->abi->preserved & ir_bit(global)))
            state->registers[walker->numbers[global]] = unknown;
    state->registers[walker->return_address] = unknown;
}

/* Runs the block that was last translated. True if it reached the goal, where it then stopped. */
static bool run_block(Walker *walker, State *state)
{
    const IrBlock *block = &walker->func.blocks[0];
    for (IrRef ref = block->first; ref < block->end; ref++) {
        const IrOp *op = &walker->func.ops[ref];
        if (op->code == IR_INSN && (uint64_t)op->imm == walker->goal && !walker->has_called)
            return true;
        walker->values[ref] = execute(walker, state, op);
    }
    if (!ir_is_call(last_op(walker)))
        return false;
    forget_unpreserved(walker, state);
    return block->next.pc == walker->goal;
}

/* --- A function --- */

static State state_at_start(uint64_t pc)
{
    State state = {.pc = pc};
    for (int i = 0; i < FRAME_REGISTERS; i++)
        state.registers[i] = (Value){i, 0};
    return state;
}

static void go_on(GArray *waiting, GHashTable *seen, State *state, uint64_t pc)
{
    state->pc = pc;
    if (pc && g_hash_table_add(seen, GSIZE_TO_POINTER(pc)))
        g_array_append_vals(waiting, state, 1);
}

static bool walk(Walker *walker, uint64_t start, State *found)
{
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(State));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    State state = state_at_start(start);
    bool has_guess = false;
    go_on(waiting, seen, &state, start);
    for (unsigned i = 0; i < MIN(waiting->len, MOST_BLOCKS); i++) {
        state = g_array_index(waiting, State, i);
        if (!translate(walker, state.pc, IR_MAX_INSNS))
            continue;
        if (run_block(walker, &state)) {
            *found = state;
            return true;
        }
        const IrOp *last = last_op(walker);
        if (walker->may_guess && !has_guess && state.slots[walker->return_address] &&
            (ir_is_call(last) || last->code == IR_JUMP_TO)) {
            *found = state;
            has_guess = true;
        }
        go_on(waiting, seen, &state, walker->func.blocks[0].next.pc);
        go_on(waiting, seen, &state, ir_is_call(last) ? 0 : walker->func.blocks[0].taken.pc);
    }
    return has_guess;
}

/* --- The caller --- */

static bool follows_call(Walker *walker, uint64_t pc)
{
    unsigned align = walker->abi->ir->insn_align;
    for (unsigned size = align; size <= LONGEST_INSN; size += align)
        if (translate(walker, pc - size, 1) == size && ir_is_call(last_op(walker)))
            return true;
    return pc == walker->handler_return;
}

/* It points at the top of the frame, or at where it was saved; or just above the return address,
 * if a variadic function has put its arguments on top. */
static bool is_frame_pointer(const Walker *walker, const State *state, int number)
{
    Value value = state->registers[number];
    int64_t slot = (int64_t)value.offset;
    return state->slots[number] && value.base == walker->stack_pointer &&
           (!slot || slot == state->slots[number] ||
            slot == state->slots[walker->return_address] + (int64_t)sizeof(uint64_t));
}

/* `anchor` is a register that has stayed at a known distance from the top of the frame. */
static bool find_caller_by(Walker *walker, const State *state, int anchor,
                           const FrameRegisters *callee, FrameRegisters *caller)
{
    if (state->registers[anchor].base != walker->stack_pointer || !frame_knows(callee, anchor))
        return false;
    uint64_t top = callee->values[anchor] - state->registers[anchor].offset;
    bool has_frame = top != callee->values[walker->stack_pointer];
    *caller = (FrameRegisters){0};
    for (int i = 0; i < FRAME_REGISTERS; i++) {
        uint64_t value = callee->values[i];
        bool is_kept = state->registers[i].base == i && !state->registers[i].offset;
        /* Another path may have changed it, so its slot is better, until the frame is given up. */
        bool is_saved = state->slots[i] && (!is_kept || has_frame);
        if (is_saved ? copy_in(&value, top + state->slots[i], sizeof value)
                     : is_kept && frame_knows(callee, i))
            frame_set(caller, i, value);
    }
    frame_set(caller, walker->stack_pointer, top);
    caller->pc = caller->values[walker->return_address];
    return frame_knows(caller, walker->return_address) && follows_call(walker, caller->pc);
}

/* A frame pointer is better than the stack pointer, which alloca moves on some paths only. */
static bool find_caller(Walker *walker, const State *state, const FrameRegisters *callee,
                        FrameRegisters *caller)
{
    for (int i = 0; i < FRAME_REGISTERS; i++)
        if (is_frame_pointer(walker, state, i) && find_caller_by(walker, state, i, callee, caller))
            return true;
    return find_caller_by(walker, state, walker->stack_pointer, callee, caller);
}

static bool lowers_stack_pointer(Walker *walker, uint64_t pc)
{
    State state = state_at_start(pc);
    if (!translate(walker, pc, 1))
        return false;
    run_block(walker, &state);
    Value after = state.registers[walker->stack_pointer];
    return after.base == walker->stack_pointer && (int64_t)after.offset < 0;
}

/* The size of a large frame is in a register, which may have been loaded before `start`. */
static bool try_start(Walker *walker, uint64_t start, const FrameRegisters *callee, State *state,
                      FrameRegisters *caller)
{
    for (unsigned lead = 0; lead <= LONGEST_LEAD; lead += walker->abi->ir->insn_align) {
        bool reaches = walk(walker, start - lead, state);
        if (reaches && find_caller(walker, state, callee, caller))
            return true;
        if (!lead && !(reaches && state->registers[walker->stack_pointer].base == UNKNOWN))
            break;
    }
    return false;
}

/* A large frame is made in two steps, of which only the first saves the return address. So a start
 * that does not save it is taken only if none before it will do. */
static bool search(Walker *walker, const FrameRegisters *callee, FrameRegisters *caller)
{
    unsigned align = walker->abi->ir->insn_align, walks = 0;
    bool found = false;
    uint8_t byte;
    for (uint64_t start = callee->pc - align;
         callee->pc - start <= FARTHEST_START && walks < MOST_WALKS &&
         space_fetch(start, &byte, 1).size;
         start -= align) {
        State state;
        FrameRegisters candidate;
        if (!lowers_stack_pointer(walker, start))
            continue;
        walks++;
        if (!try_start(walker, start, callee, &state, &candidate))
            continue;
        bool saves = state.slots[walker->return_address];
        if (saves || !found)
            *caller = candidate;
        found = true;
        if (saves)
            break;
    }
    return found;
}

/* For a frame that was interrupted where no walk leads. It is a leaf's, unless the function before
 * it has saved the very return address that it has. */
static bool guess_innermost(Walker *walker, const FrameRegisters *callee, FrameRegisters *caller)
{
    State leaf = state_at_start(callee->pc);
    walker->may_guess = true;
    return (search(walker, callee, caller) &&
            caller->pc == callee->values[walker->return_address]) ||
           find_caller(walker, &leaf, callee, caller);
}

bool prologue_unwind(const Abi *abi, uint64_t start, bool has_called, uint64_t handler_return,
                     const FrameRegisters *callee, FrameRegisters *caller)
{
    g_autofree Walker *walker = g_new0(Walker, 1);
    walker->abi = abi;
    walker->goal = callee->pc;
    walker->has_called = has_called;
    walker->handler_return = handler_return;
    for (unsigned global = 0; global < IR_MAX_GLOBALS; global++)
        walker->numbers[global] = UNKNOWN;
    for (int number = 0; number < FRAME_REGISTERS; number++)
        walker->numbers[abi->dwarf_register(number)] = number;
    walker->stack_pointer = walker->numbers[abi->stack_pointer];
    walker->return_address = walker->numbers[abi->return_address];

    State state;
    walker->may_guess = true;
    if (start && walk(walker, start, &state))
        return find_caller(walker, &state, callee, caller);
    walker->may_guess = has_called;
    return search(walker, callee, caller) ||
           (!has_called && guess_innermost(walker, callee, caller));
}
