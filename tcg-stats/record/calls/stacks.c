#include "record/calls/stacks.h"

#include "base/lock.h"

/* A coroutine that setjmp saved goes on a few frames below the one that left it. */
enum { KEYED_FRAMES = 8 };

struct Stacks {
    Lock lock;
    GHashTable *suspended; /* by the stack pointers of their last frames, or else by goroutine */
    GHashTable *switchers;
};

static void free_if_lost(ShadowStack *stack)
{
    if (stack->suspended && !stack->keys) {
        g_free(stack->frames);
        g_free(stack);
    }
}

static void drop_key(void *stack)
{
    ((ShadowStack *)stack)->keys--;
    free_if_lost(stack);
}

static void make_tables(Stacks *stacks)
{
    stacks->suspended = g_hash_table_new_full(NULL, NULL, NULL, drop_key);
    stacks->switchers = g_hash_table_new(NULL, NULL);
}

Stacks *stacks_new(void)
{
    Stacks *stacks = g_new0(Stacks, 1);
    make_tables(stacks);
    return stacks;
}

void stacks_free(Stacks *stacks)
{
    g_hash_table_unref(stacks->suspended);
    g_hash_table_unref(stacks->switchers);
    g_free(stacks);
}

void stacks_lock(Stacks *stacks)
{
    if (lock_take(&stacks->lock))
        make_tables(stacks);
}

void stacks_unlock(Stacks *stacks)
{
    lock_release(&stacks->lock);
}

static size_t key_count(const ShadowStack *stack)
{
    return stack->goroutine ? 1 : MIN(stack->depth, KEYED_FRAMES);
}

static const RecCallFrame *keyed_frame(const ShadowStack *stack, size_t index)
{
    return &stack->frames[stack->depth - index];
}

static void *key_at(const ShadowStack *stack, size_t index)
{
    return GSIZE_TO_POINTER(stack->goroutine ? stack->goroutine
                                             : keyed_frame(stack, index)->stack_pointer);
}

void stacks_suspend(Stacks *stacks, ShadowStack *stack)
{
    stacks_lock(stacks);
    for (size_t i = 0; i < key_count(stack); i++) {
        if (g_hash_table_lookup(stacks->suspended, key_at(stack, i)) != stack) {
            g_hash_table_insert(stacks->suspended, key_at(stack, i), stack);
            stack->keys++;
        }
    }
    stack->suspended = true;
    free_if_lost(stack);
    stacks_unlock(stacks);
}

void stacks_drop(Stacks *stacks, ShadowStack *stack)
{
    g_clear_pointer(&stack->frames, g_free);
    stack->depth = stack->goroutine = 0;
    stacks_suspend(stacks, stack);
}

static bool expects(const ShadowStack *stack, uint64_t stack_pointer, Callee callee)
{
    for (size_t i = 0; !stack->goroutine && i < key_count(stack); i++) {
        const RecCallFrame *frame = keyed_frame(stack, i);
        if (frame->stack_pointer == stack_pointer && context_holds(frame->caller, callee))
            return true;
    }
    return false;
}

/* With no callee, `key` is a goroutine. */
static ShadowStack *take(Stacks *stacks, uint64_t key, const Callee *callee)
{
    stacks_lock(stacks);
    ShadowStack *stack = g_hash_table_lookup(stacks->suspended, GSIZE_TO_POINTER(key));
    bool found = stack && stack->suspended &&
                 (callee ? expects(stack, key, *callee) : stack->goroutine == key);
    if (found)
        stack->suspended = false;
    stacks_unlock(stacks);
    return found ? stack : NULL;
}

ShadowStack *stacks_take(Stacks *stacks, uint64_t stack_pointer, Callee callee)
{
    return take(stacks, stack_pointer, &callee);
}

ShadowStack *stacks_take_goroutine(Stacks *stacks, uint64_t goroutine)
{
    return take(stacks, goroutine, NULL);
}

void stacks_note_switcher(Stacks *stacks, uint64_t function)
{
    stacks_lock(stacks);
    g_hash_table_add(stacks->switchers, GSIZE_TO_POINTER(function));
    stacks_unlock(stacks);
}

bool stacks_is_switcher(Stacks *stacks, uint64_t function)
{
    stacks_lock(stacks);
    bool found = g_hash_table_contains(stacks->switchers, GSIZE_TO_POINTER(function));
    stacks_unlock(stacks);
    return found;
}
