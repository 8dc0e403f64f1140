#include "store/trace/callers.h"

#include "pt/packets/marker.h"

/* Coroutines can leave calls that never return, and an interpreter make tail calls for ever. An
 * 8 MiB stack has room for no more calls than this. */
enum { MOST_CALLERS = 1 << 19, MOST_TAIL_CALLS = 8 };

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
    g_clear_pointer(&callers->frames_in, g_free);
    callers->last = NULL;
}

static const Caller *caller_at(const Callers *callers, unsigned depth)
{
    return &g_array_index(callers->stack, Caller, depth);
}

static void forget(Callers *callers, unsigned from, unsigned to)
{
    for (unsigned depth = from; depth < to; depth++)
        if (caller_at(callers, depth)->block)
            callers->frames_in[caller_at(callers, depth)->block->function]--;
    g_array_remove_range(callers->stack, from, to - from);
}

static void leave_to(Callers *callers, unsigned depth)
{
    forget(callers, depth, callers->stack->len);
}

static CallersChange push(Callers *callers, CallerKind kind)
{
    unsigned depth = callers->stack->len;
    while (kind == CALLER_JUMPED && depth && caller_at(callers, depth - 1)->kind == kind)
        depth--;
    if (callers->stack->len - depth == MOST_TAIL_CALLS)
        forget(callers, depth, depth + 1);
    bool is_full = callers->stack->len == MOST_CALLERS;
    if (is_full)
        forget(callers, 0, MOST_CALLERS / 2);
    g_array_append_vals(callers->stack, &(Caller){callers->last, kind}, 1);
    if (callers->last)
        callers->frames_in[callers->last->function]++;
    return is_full ? CALLERS_LOST : CALLERS_CALLED;
}

/* How far `to` is past the start of `from`; far, if they are in different modules. */
static uint64_t distance(const Profile *profile, const ProfileBlock *from, const ProfileBlock *to)
{
    return profile_module_of(profile, from) == profile_module_of(profile, to)
               ? to->address - from->address
               : UINT64_MAX;
}

static bool returns_to(const Profile *profile, const ProfileBlock *call, const ProfileBlock *block)
{
    return call && distance(profile, call, block) == call->guest_bytes;
}

/* A return, a longjmp or an exception ends all the calls since the last in the function that it
 * leads to. False if there was none. Only a jump comes back to a function that jumped away. */
static bool leave_for(Callers *callers, const Profile *profile, const ProfileBlock *block,
                      bool jumps)
{
    unsigned depth = callers->stack->len;
    unsigned reach = callers->frames_in[block->function] ? depth : MIN(depth, MOST_TAIL_CALLS + 1);
    while (reach--) {
        const Caller *caller = caller_at(callers, --depth);
        if (!caller->block || (!jumps && caller->kind == CALLER_JUMPED))
            continue;
        if (caller->block->function == block->function ||
            returns_to(profile, caller->block, block)) {
            leave_to(callers, depth);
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
    leave_to(callers, depth);
}

static bool starts_function(const Profile *profile, const ProfileBlock *block)
{
    return profile_function_of(profile, block)->address == block->address;
}

/* After a fault, the rest of the last block is another, or is the same again. But in a recursion a
 * block can also call itself, or return to itself. */
static bool is_rest_of_last(const Callers *callers, const Profile *profile, RecEdgeKind exit,
                            const ProfileBlock *block)
{
    uint64_t offset = distance(profile, callers->last, block);
    unsigned depth = callers->stack->len;
    if (offset)
        return offset < callers->last->guest_bytes;
    if (exit == REC_EDGE_RETURN)
        return !depth || !returns_to(profile, caller_at(callers, depth - 1)->block, block);
    return !starts_function(profile, block);
}

static CallersChange enter_block(Callers *callers, const Profile *profile, const uint8_t *exits,
                                 const ProfileBlock *block)
{
    const ProfileBlock *last = callers->last;
    if (!last) /* the trace starts, or else a handler does */
        return callers->stack->len ? CALLERS_CALLED : CALLERS_BLOCK;
    RecEdgeKind exit = exits[last - profile->blocks];
    if (is_rest_of_last(callers, profile, exit, block))
        return CALLERS_BLOCK;
    if (exit == REC_EDGE_CALL || exit == REC_EDGE_INDIRECT_CALL)
        return push(callers, CALLER_CALLED);
    if (exit == REC_EDGE_RETURN) {
        if (leave_for(callers, profile, block, false))
            return CALLERS_BLOCK;
        leave_calls_of_handler(callers);
        return callers->stack->len ? CALLERS_BLOCK : CALLERS_SURFACED;
    }
    if (last->function == block->function)
        return CALLERS_BLOCK;
    if (starts_function(profile, block))
        return push(callers, CALLER_JUMPED);
    leave_for(callers, profile, block, true);
    return CALLERS_BLOCK;
}

static void resume(Callers *callers)
{
    leave_calls_of_handler(callers);
    unsigned depth = callers->stack->len;
    callers->last = depth ? caller_at(callers, depth - 1)->block : NULL;
    leave_to(callers, MAX(depth, 1) - 1);
}

CallersChange callers_follow(Callers *callers, const Profile *profile, const uint8_t *exits,
                             uint32_t marker)
{
    const ProfileTranslation *translation =
        marker < MARKER_SITE ? profile_translation(profile, marker) : NULL;
    if (!callers->stack) {
        callers->stack = g_array_new(false, false, sizeof(Caller));
        callers->frames_in = g_new0(uint32_t, profile->function_count);
    }
    CallersChange change = CALLERS_SAME;
    if (translation) {
        change = enter_block(callers, profile, exits, &profile->blocks[translation->block]);
        callers->last = &profile->blocks[translation->block];
    } else if (marker == MARKER_SIGNAL) {
        change = push(callers, CALLER_INTERRUPTED) == CALLERS_LOST ? CALLERS_LOST : CALLERS_SAME;
        callers->last = NULL;
    } else if (marker == MARKER_RESUME) {
        resume(callers);
    } else if (marker == MARKER_OUTSIDE) {
        change = CALLERS_LOST;
        leave_to(callers, 0);
        callers->last = NULL;
    }
    return change;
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
    return callers_follow(callers, profile, exits, (uint32_t)event->write.payload);
}
