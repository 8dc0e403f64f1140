#include "record/calls/call_stack.h"

#include <string.h>

enum {
    FIRST_FRAMES = 16,
    MOST_FRAMES = 1 << 22,
    /* How far below a frame of another stack, such as a signal's, a return looks for its own. */
    FOREIGN_FRAMES = 256,
    /* Stack pointers that are no more bytes apart than this are on one stack. */
    NEAR = 1024,
};

/* --- Shadow stacks --- */

static size_t depth_of(const CallStack *stack)
{
    return (size_t)(stack->state->top - stack->shadow->frames);
}

/* One that has copies of `count` frames. */
static ShadowStack *new_shadow(const CallStack *stack, const RecCallFrame *frames, size_t count)
{
    size_t room = count + FIRST_FRAMES;
    ShadowStack *shadow = g_new(ShadowStack, 1);
    *shadow = (ShadowStack){g_new(RecCallFrame, room), count, room, .root = stack->tree.root};
    shadow->frames[0] = (RecCallFrame){UINT64_MAX, stack->tree.root};
    if (count)
        memcpy(shadow->frames + 1, frames, count * sizeof *frames);
    return shadow;
}

/* It may come from another thread. */
static void use_shadow(CallStack *stack, ShadowStack *shadow)
{
    for (size_t i = 0; shadow->root != stack->tree.root && i <= shadow->depth; i++)
        shadow->frames[i].caller = contexts_adopt(&stack->tree, shadow->frames[i].caller);
    shadow->root = stack->tree.root;
    stack->shadow = shadow;
    stack->state->top = shadow->frames + shadow->depth;
    stack->state->last = shadow->frames + shadow->room - 1;
}

static void switch_to(CallStack *stack, ShadowStack *shadow)
{
    stack->shadow->depth = depth_of(stack);
    stacks_suspend(stack->stacks, stack->shadow);
    use_shadow(stack, shadow);
}

/* Calls that never return must not take all memory, so in the end the oldest are forgotten. */
static void grow(CallStack *stack)
{
    ShadowStack *shadow = stack->shadow;
    shadow->depth = depth_of(stack);
    if (shadow->room < MOST_FRAMES) {
        shadow->room *= 2;
        shadow->frames = g_renew(RecCallFrame, shadow->frames, shadow->room);
    } else {
        shadow->depth /= 2;
        memmove(shadow->frames + 1, shadow->frames + shadow->room - shadow->depth,
                shadow->depth * sizeof(RecCallFrame));
    }
    use_shadow(stack, shadow);
}

static void push(CallStack *stack, uint64_t stack_pointer)
{
    RecCalls *state = stack->state;
    if (state->top == state->last)
        grow(stack);
    *++state->top = (RecCallFrame){stack_pointer, state->node};
}

/* Goes back to the frame's caller. If the frames above it may lie on another stack, they are kept,
 * since a coroutine can start with a call. */
static void pop(CallStack *stack, RecCallFrame *frame)
{
    RecCalls *state = stack->state;
    const RecCallFrame *near = frame;
    while (near < state->top && near->stack_pointer - near[1].stack_pointer <= NEAR)
        near++;
    if (near < state->top && !stack->shadow->goroutine)
        stacks_suspend(stack->stacks, new_shadow(stack, near + 1, (size_t)(state->top - near)));
    state->node = frame->caller;
    state->top = frame - 1;
}

/* The guest has copied its stack, and the top frame now lies at `stack_pointer`. */
static void move_frames(CallStack *stack, uint64_t stack_pointer)
{
    uint64_t distance = stack_pointer - stack->state->top->stack_pointer;
    for (RecCallFrame *frame = stack->state->top; distance && frame > stack->shadow->frames;
         frame--)
        frame->stack_pointer += distance;
}

void call_stack_init(CallStack *stack, RecCalls *state, Stacks *stacks, RecLog *log,
                     RecStream *stream, uint32_t thread)
{
    *stack = (CallStack){.state = state, .stacks = stacks};
    contexts_init(&stack->tree, log, stream, thread);
    *state = (RecCalls){.node = stack->tree.root};
    use_shadow(stack, new_shadow(stack, NULL, 0));
}

void call_stack_clear(CallStack *stack)
{
    stacks_drop(stack->stacks, stack->shadow);
    contexts_clear(&stack->tree);
}

void call_stack_inherit(CallStack *stack, const CallStack *from)
{
    stacks_drop(stack->stacks, stack->shadow);
    use_shadow(stack, new_shadow(from, from->shadow->frames + 1, depth_of(from)));
    stack->shadow->goroutine = from->shadow->goroutine;
    stack->state->node = contexts_adopt(&stack->tree, from->state->node);
}

void call_stack_forget(CallStack *stack)
{
    stack->state->top = stack->shadow->frames;
    stack->state->node = stack->tree.root;
}

/* --- Calls and jumps on one stack --- */

static uint64_t *arrive(CallStack *stack, Arrival arrival)
{
    stack->state->node = arrival.node;
    ++*arrival.calls;
    return arrival.calls;
}

static uint64_t *call(CallStack *stack, Callee callee, uint64_t stack_pointer)
{
    push(stack, stack_pointer);
    return arrive(stack, contexts_call(&stack->tree, stack->state->node, callee));
}

static bool goes_to_caller(const CallStack *stack, Callee callee)
{
    return callee_may_resume(callee) && context_holds(stack->state->top->caller, callee);
}

/* A jump into the middle of a function of the same chain comes back from its cold part, or from a
 * routine that saves its registers. One into the middle of the caller is a return. */
static uint64_t *jump(CallStack *stack, Callee callee)
{
    RecCalls *state = stack->state;
    RecCallNode *back = contexts_find_in_chain(&stack->tree, state->node, callee);
    if (back == state->node ||
        (back && (callee_may_resume(callee) || state->node->flags & REC_CALL_INTERRUPTS))) {
        state->node = back;
        return &state->uncounted;
    }
    if (goes_to_caller(stack, callee)) {
        pop(stack, state->top);
        return NULL;
    }
    callee.flags |= state->node->flags & REC_CALL_GO_RESUMES;
    return arrive(stack, contexts_jump(&stack->tree, state->node, callee));
}

/* --- Changes of stack --- */

/* Goes on at the bottom of an empty stack. Whatever starts a function there has called it, but is
 * not charged for it. */
static void start_stack(CallStack *stack, Callee callee)
{
    if (!callee_may_resume(callee))
        arrive(stack, contexts_call(&stack->tree, stack->state->node, callee));
    if (depth_of(stack))
        switch_to(stack, new_shadow(stack, NULL, 0));
    stack->state->node = contexts_call(&stack->tree, stack->tree.root, callee).node;
}

typedef bool FrameTest(const CallStack *stack, const RecCallFrame *frame, uint64_t stack_pointer,
                       Callee callee);

static bool is_its_call(const CallStack *stack, const RecCallFrame *frame, uint64_t stack_pointer,
                        Callee callee)
{
    (void)stack;
    return frame->stack_pointer == stack_pointer && context_holds(frame->caller, callee);
}

/* Whether the stack pointer is in the part of the guest's stack from which the call was made. A
 * coroutine's stack may be an array that ends just where an outer call's frame begins. */
static bool is_made_there(const CallStack *stack, const RecCallFrame *frame, uint64_t stack_pointer,
                          Callee callee)
{
    if (stack_pointer <= frame->stack_pointer || stack_pointer >= frame[-1].stack_pointer)
        return stack_pointer == frame->stack_pointer &&
               (frame == stack->state->top || callee_may_resume(callee));
    return stack_pointer - frame->stack_pointer <= NEAR ||
           (callee.offset && contexts_find_in_chain(&stack->tree, frame->caller, callee));
}

static RecCallFrame *find_frame(const CallStack *stack, FrameTest *test, uint64_t stack_pointer,
                                Callee callee)
{
    unsigned above = 0;
    for (RecCallFrame *frame = stack->state->top;
         frame > stack->shadow->frames && above < FOREIGN_FRAMES; frame--) {
        if (test(stack, frame, stack_pointer, callee))
            return frame;
        above += frame->stack_pointer > stack_pointer;
    }
    return NULL;
}

/* The call that a transfer ends, or NULL. If a suspended stack has it, changes to that. */
static RecCallFrame *find_call(CallStack *stack, Callee callee, uint64_t stack_pointer)
{
    RecCallFrame *frame = find_frame(stack, is_its_call, stack_pointer, callee);
    if (!frame && stack->shadow->goroutine && goes_to_caller(stack, callee)) {
        move_frames(stack, stack_pointer);
        frame = find_frame(stack, is_its_call, stack_pointer, callee);
    }
    if (frame)
        return frame;
    ShadowStack *suspended =
        callee_may_resume(callee) ? stacks_take(stack->stacks, stack_pointer, callee) : NULL;
    if (suspended)
        switch_to(stack, suspended);
    return find_frame(stack, suspended ? is_its_call : is_made_there, stack_pointer, callee);
}

/* A transfer that may end any number of frames, as longjmp does, or lead to another stack. */
static void land(CallStack *stack, Callee callee, uint64_t stack_pointer, bool returns)
{
    bool just_below = stack->state->top->stack_pointer - stack_pointer <= NEAR;
    RecCallFrame *frame = find_call(stack, callee, stack_pointer);
    bool stays =
        frame || just_below || goes_to_caller(stack, callee) || (!returns && !depth_of(stack));
    if (frame)
        pop(stack, frame);
    if (stays)
        jump(stack, callee);
    else
        start_stack(stack, callee);
}

/* Go's scheduler has a stack of its own. Another thread may resume the goroutine while this one is
 * still there. */
static void leave_goroutine(CallStack *stack, Callee callee, uint64_t stack_pointer)
{
    RecCalls *state = stack->state;
    if (state->node->flags & REC_CALL_STUB) {
        state->top -= !(state->node->flags & REC_CALL_JUMPED) && depth_of(stack);
        state->node = contexts_parent(&stack->tree, state->node);
    }
    push(stack, stack_pointer);
    start_stack(stack, callee);
}

static void resume_goroutine(CallStack *stack, const RecTransfer *transfer, Callee callee)
{
    if (!stack->shadow->goroutine)
        stack->state->top = stack->shadow->frames; /* the scheduler's calls never return */
    ShadowStack *suspended = stacks_take_goroutine(stack->stacks, transfer->goroutine);
    if (suspended && callee.offset) {
        switch_to(stack, suspended);
        land(stack, callee, transfer->stack_pointer, true);
    } else {
        if (suspended) /* it has ended, and Go is reusing its record */
            stacks_drop(stack->stacks, suspended);
        start_stack(stack, callee);
    }
    stack->shadow->goroutine = transfer->goroutine;
}

/* --- Transfers --- */

void call_stack_start(CallStack *stack, Callee callee)
{
    if (stack->state->node == stack->tree.root)
        arrive(stack, contexts_call(&stack->tree, stack->tree.root, callee));
}

/* A jump can change stacks only from a function that switches, and then only to an address that it
 * was given. Generated code sees by itself when one has left the top frame. */
static bool may_leave_frame(const CallStack *stack, const RecTransfer *transfer)
{
    const RecCalls *state = stack->state;
    if (transfer->stack_pointer >= state->top->stack_pointer)
        return transfer->stack_pointer > state->top->stack_pointer;
    return transfer->kind == REC_EDGE_INDIRECT_JUMP &&
           stacks_is_switcher(stack->stacks, state->node->function);
}

uint64_t *call_stack_transfer(CallStack *stack, const RecTransfer *transfer, Callee callee)
{
    RecEdgeKind kind = transfer->kind;
    uint64_t stack_pointer = transfer->stack_pointer, *calls = NULL;
    bool may_leave_goroutine = callee.flags & REC_CALL_GO_LEAVES;
    if (may_leave_goroutine && stack->shadow->goroutine && !callee.offset)
        leave_goroutine(stack, callee, stack_pointer);
    else if (kind == REC_EDGE_CALL || kind == REC_EDGE_INDIRECT_CALL)
        calls = call(stack, callee, stack_pointer);
    else if (kind == REC_EDGE_RETURN)
        land(stack, callee, stack_pointer, true);
    else if (kind == REC_EDGE_INDIRECT_JUMP && stack->state->node->flags & REC_CALL_GO_RESUMES)
        resume_goroutine(stack, transfer, callee);
    else if (!context_holds(stack->state->node, callee) && may_leave_frame(stack, transfer))
        land(stack, callee, stack_pointer, false);
    else
        calls = jump(stack, callee);
    return may_leave_goroutine ? NULL : calls;
}

void call_stack_enter_signal(CallStack *stack, Callee handler, uint64_t stack_pointer)
{
    push(stack, stack_pointer);
    call(stack, handler, stack_pointer);
}

/* A handler can make it seem that the interrupted function called another, as Go's does. */
void call_stack_leave_signal(CallStack *stack, Callee callee, uint64_t stack_pointer)
{
    RecCallFrame *frame = find_frame(stack, is_made_there, stack_pointer, callee);
    if (frame)
        pop(stack, frame);
    callee.flags |= REC_CALL_INTERRUPTS;
    jump(stack, callee);
}
