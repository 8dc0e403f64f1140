#include "store/trace/callers.h"

#include "pt/packets/marker.h"

/* Coroutines can leave calls that never return, and an interpreter make tail calls for ever. */
enum { MOST_CALLERS = 4096, MOST_TAIL_CALLS = 8 };

uint8_t *callers_load_exits(Store *store, const Profile *profile)
{
    uint8_t *exits = g_new(uint8_t, profile->block_count + 1);
    for (size_t i = 0; i < profile->block_count; i++)
        exits[i] = profile->blocks[i].indirect;
    g_autoptr(sqlite3_stmt) row = store_query(
        store, "SELECT source FROM edges WHERE run = %d AND kind = 'call'", profile->run);
    while (store_step(store, row)) {
        uint64_t index = (uint64_t)sqlite3_column_int64(row, 0) - 1;
        if (index < profile->block_count)
            exits[index] = REC_EDGE_CALL;
    }
    return exits;
}

void callers_clear(Callers *callers)
{
    g_clear_pointer(&callers->stack, g_array_unref);
    callers->last = NULL;
}

static const Caller *caller_at(const Callers *callers, unsigned depth)
{
    return &g_array_index(callers->stack, Caller, depth);
}

static void push(Callers *callers, CallerKind kind)
{
    unsigned depth = callers->stack->len;
    while (kind == CALLER_JUMPED && depth && caller_at(callers, depth - 1)->kind == kind)
        depth--;
    if (callers->stack->len - depth == MOST_TAIL_CALLS)
        g_array_remove_index(callers->stack, depth);
    if (callers->stack->len == MOST_CALLERS)
        g_array_remove_range(callers->stack, 0, MOST_CALLERS / 2);
    g_array_append_vals(callers->stack, &(Caller){callers->last, kind}, 1);
}

/* How far `to` is past the start of `from`; far, if they are in different modules. */
static uint64_t distance(const Profile *profile, const ProfileBlock *from, const ProfileBlock *to)
{
    return profile_module_of(profile, from) == profile_module_of(profile, to)
               ? to->address - from->address
               : UINT64_MAX;
}

/* A return, a longjmp or an exception ends all the calls since the last in the function that it
 * leads to. False if there was none. Only a jump comes back to a function that jumped away. */
static bool leave_for(Callers *callers, const Profile *profile, const ProfileBlock *block,
                      bool jumps)
{
    for (unsigned depth = callers->stack->len; depth-- > 0;) {
        const ProfileBlock *call = caller_at(callers, depth)->block;
        if (!jumps && caller_at(callers, depth)->kind == CALLER_JUMPED)
            continue;
        if (call && (call->function == block->function ||
                     distance(profile, call, block) == call->guest_bytes)) {
            g_array_set_size(callers->stack, depth);
            return true;
        }
    }
    return false;
}

static void leave_calls_of_handler(Callers *callers)
{
    unsigned depth = callers->stack->len;
    while (depth && caller_at(callers, depth - 1)->kind != CALLER_INTERRUPTED)
        depth--;
    g_array_set_size(callers->stack, depth);
}

static void enter_block(Callers *callers, const Profile *profile, const uint8_t *exits,
                        const ProfileBlock *block)
{
    const ProfileBlock *last = callers->last;
    /* After a fault, the rest of a block is another. */
    if (!last || distance(profile, last, block) < last->guest_bytes)
        return;
    RecEdgeKind exit = exits[last - profile->blocks];
    if (exit == REC_EDGE_CALL || exit == REC_EDGE_INDIRECT_CALL) {
        push(callers, CALLER_CALLED);
    } else if (exit == REC_EDGE_RETURN) {
        if (!leave_for(callers, profile, block, false))
            leave_calls_of_handler(callers);
    } else if (last->function != block->function) {
        if (profile_function_of(profile, block)->address == block->address)
            push(callers, CALLER_JUMPED);
        else
            leave_for(callers, profile, block, true);
    }
}

static void resume(Callers *callers)
{
    leave_calls_of_handler(callers);
    unsigned depth = callers->stack->len;
    callers->last = depth ? caller_at(callers, depth - 1)->block : NULL;
    g_array_set_size(callers->stack, MAX(depth, 1) - 1);
}

void callers_follow(Callers *callers, const Profile *profile, const uint8_t *exits, uint32_t marker)
{
    const ProfileTranslation *translation =
        marker < MARKER_SITE ? profile_translation(profile, marker) : NULL;
    if (marker == MARKER_OUTSIDE)
        callers_clear(callers);
    if (!callers->stack)
        callers->stack = g_array_new(false, false, sizeof(Caller));
    if (translation) {
        enter_block(callers, profile, exits, &profile->blocks[translation->block]);
        callers->last = &profile->blocks[translation->block];
    } else if (marker == MARKER_SIGNAL) {
        push(callers, CALLER_INTERRUPTED);
        callers->last = NULL;
    } else if (marker == MARKER_RESUME) {
        resume(callers);
    }
}

CallersChange callers_take(Callers *callers, const Profile *profile, const uint8_t *exits,
                           const PtEvent *event)
{
    if (event->kind == PT_EVENT_GAP) {
        callers_clear(callers);
        return CALLERS_LOST;
    }
    if (event->kind != PT_EVENT_WRITE || event->write.size != sizeof(uint32_t))
        return CALLERS_SAME;
    uint32_t marker = (uint32_t)event->write.payload;
    bool was_full = callers_depth(callers) == MOST_CALLERS;
    callers_follow(callers, profile, exits, marker);
    if (marker == MARKER_OUTSIDE || (was_full && callers_depth(callers) == MOST_CALLERS / 2 + 1))
        return CALLERS_LOST;
    return marker < MARKER_SITE && callers->last ? CALLERS_BLOCK : CALLERS_SAME;
}
