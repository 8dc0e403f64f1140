/* libdw runs the tables' programs, and gives each rule as a DWARF expression. */
#include "debug/call_frames.h"

#include <stdlib.h>

enum { STACK_DEPTH = 16 };

struct CallFrames {
    Dwarf_CFI *eh_frame, *debug_frame; /* each may be NULL; the second is the DwarfFile's */
};

CallFrames *call_frames_new(const DwarfFile *file)
{
    CallFrames *frames = g_new(CallFrames, 1);
    *frames = (CallFrames){dwarf_getcfi_elf(file->module->elf), dwarf_getcfi(file->dwarf)};
    return frames;
}

void call_frames_free(CallFrames *frames)
{
    dwarf_cfi_end(frames->eh_frame);
    g_free(frames);
}

/* --- Expressions --- */

typedef struct {
    const FrameMachine *machine;
    const FrameRegisters *callee;
    uint64_t frame_address;
    uint64_t stack[STACK_DEPTH];
    unsigned depth;
    bool failed;
} Evaluation;

static void push(Evaluation *state, uint64_t value)
{
    state->failed |= state->depth == STACK_DEPTH;
    if (!state->failed)
        state->stack[state->depth++] = value;
}

static uint64_t pop(Evaluation *state)
{
    state->failed |= !state->depth;
    return state->depth ? state->stack[--state->depth] : 0;
}

static uint64_t register_value(Evaluation *state, uint64_t number)
{
    state->failed |= !frame_knows(state->callee, number);
    return state->failed ? 0 : state->callee->values[number];
}

static uint64_t load(Evaluation *state, uint64_t address)
{
    uint64_t word = 0;
    state->failed |= !state->machine->read(&word, address, sizeof word);
    return word;
}

static uint64_t combine(Evaluation *state, uint8_t atom)
{
    uint64_t right = pop(state), left = pop(state);
    switch (atom) {
    /* clang-format off */
    case DW_OP_plus:  return left + right;
    case DW_OP_minus: return left - right;
    case DW_OP_mul:   return left * right;
    case DW_OP_and:   return left & right;
    /* clang-format on */
    default:
        state->failed = true;
        return 0;
    }
}

static uint64_t result_of(Evaluation *state, const Dwarf_Op *op)
{
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return op->atom - DW_OP_lit0;
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return op->number;
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return register_value(state, op->atom - DW_OP_breg0) + op->number;
    switch (op->atom) {
    /* clang-format off */
    case DW_OP_call_frame_cfa: return state->frame_address;
    case DW_OP_regx:           return register_value(state, op->number);
    case DW_OP_bregx:          return register_value(state, op->number) + op->number2;
    case DW_OP_plus_uconst:    return pop(state) + op->number;
    case DW_OP_deref:          return load(state, pop(state));
    case DW_OP_stack_value:    return pop(state);
    default:                   return combine(state, op->atom);
        /* clang-format on */
    }
}

static uint64_t evaluate(Evaluation *state, const Dwarf_Op *ops, size_t count)
{
    state->depth = 0;
    state->failed = false;
    for (size_t i = 0; i < count; i++)
        push(state, result_of(state, &ops[i]));
    return pop(state);
}

/* --- Frames --- */

static CallerSearch find_register(Evaluation *state, Dwarf_Frame *rules, int number,
                                  uint64_t *value)
{
    Dwarf_Op room[3], *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_register(rules, number, room, &ops, &count) != 0)
        return CALLER_LOST;
    if (!count && ops)
        return CALLER_NONE;
    if (!count) { /* it is unchanged */
        *value = evaluate(state, &(Dwarf_Op){.atom = DW_OP_regx, .number = (unsigned)number}, 1);
    } else {
        *value = evaluate(state, ops, count);
        if (ops[count - 1].atom != DW_OP_stack_value && ops[count - 1].atom != DW_OP_regx)
            *value = load(state, *value);
    }
    return state->failed ? CALLER_LOST : CALLER_FOUND;
}

static CallerSearch apply(Dwarf_Frame *rules, Evaluation *state, FrameRegisters *caller)
{
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_cfa(rules, &ops, &count) != 0)
        return CALLER_LOST;
    state->frame_address = evaluate(state, ops, count);
    if (state->failed)
        return CALLER_LOST;
    *caller = (FrameRegisters){0};
    for (int number = 0; number < FRAME_REGISTERS; number++) {
        uint64_t value;
        if (find_register(state, rules, number, &value) == CALLER_FOUND)
            frame_set(caller, (unsigned)number, value);
    }
    frame_set(caller, state->machine->stack_pointer, state->frame_address);
    return find_register(state, rules, dwarf_frame_info(rules, NULL, NULL, NULL), &caller->pc);
}

CallerSearch call_frames_unwind(const CallFrames *frames, const FrameMachine *machine,
                                uint64_t address, const FrameRegisters *callee,
                                FrameRegisters *caller)
{
    Dwarf_Frame *rules = NULL;
    if (dwarf_cfi_addrframe(frames->eh_frame, address, &rules) != 0 &&
        dwarf_cfi_addrframe(frames->debug_frame, address, &rules) != 0)
        return CALLER_UNDESCRIBED;
    CallerSearch result = apply(rules, &(Evaluation){.machine = machine, .callee = callee}, caller);
    free(rules);
    return result;
}
