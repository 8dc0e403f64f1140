#include "store/trace/call_times.h"

#include "store/trace/callers.h"

typedef struct {
    const Profile *profile;
    const uint8_t *exits;
    const ProfileFunction *function;
    CallTimes *times;
    GHashTable *lengths; /* from ns to a number of calls */
    Callers callers;
    GArray *open; /* of TimedCall, the innermost last */
} Search;

static void drop_open_calls(Search *search)
{
    search->times->unfinished += search->open->len;
    g_array_set_size(search->open, 0);
}

static void finish(Search *search, TimedCall call)
{
    CallTimes *times = search->times;
    void *ns = GSIZE_TO_POINTER(call.end - call.start);
    size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(search->lengths, ns));
    g_hash_table_insert(search->lengths, ns, GSIZE_TO_POINTER(before + 1));
    if (!times->count++ || call.end - call.start > times->longest.end - times->longest.start)
        times->longest = call;
}

/* `here` is a call as it would be if it began at this marker. */
static void follow_block(Search *search, TimedCall here, unsigned depth_before)
{
    GArray *open = search->open;
    const ProfileBlock *block = search->callers.last;
    for (; open->len; g_array_set_size(open, open->len - 1)) {
        TimedCall call = g_array_index(open, TimedCall, open->len - 1);
        if (call.depth <= here.depth)
            break;
        call.last = here.first;
        call.end = MAX(call.start, here.start);
        finish(search, call);
    }
    if (here.depth > depth_before && block->address == search->function->address &&
        profile_function_of(search->profile, block) == search->function)
        g_array_append_val(open, here);
}

static void search_thread(Search *search, StoreTrace *trace, unsigned thread)
{
    g_auto(ThreadReader) reader;
    thread_reader_open(&reader, trace, thread, 0, UINT64_MAX);
    unsigned depth = 0;
    PtEvent event;
    for (uint64_t number = 0; pt_reader_next(reader.events, &event); number++) {
        CallersChange change =
            callers_take(&search->callers, search->profile, search->exits, &event);
        if (change == CALLERS_LOST) {
            drop_open_calls(search);
            depth = callers_depth(&search->callers);
        } else if (change == CALLERS_BLOCK) {
            TimedCall here = {.thread = thread,
                              .depth = callers_depth(&search->callers),
                              .first = number,
                              .start = event.time,
                              .interpolated = pt_event_interpolated(&event)};
            follow_block(search, here, depth);
            depth = here.depth;
        }
    }
    drop_open_calls(search);
    callers_clear(&search->callers);
}

static int shortest_first(const void *left, const void *right)
{
    const CallLength *a = left;
    const CallLength *b = right;
    return (a->ns > b->ns) - (a->ns < b->ns);
}

static void add_length(void *ns, void *calls, void *lengths)
{
    g_array_append_vals(lengths, &(CallLength){GPOINTER_TO_SIZE(ns), GPOINTER_TO_SIZE(calls)}, 1);
}

CallTimes *call_times_find(const Profile *profile, const uint8_t *exits, StoreTrace *trace,
                           const ProfileFunction *function)
{
    g_autoptr(GHashTable) lengths = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(TimedCall));
    CallTimes *times = g_new0(CallTimes, 1);
    Search search = {profile, exits, function, times, lengths, .open = open};
    for (unsigned thread = 0; thread < trace->threads->len; thread++)
        search_thread(&search, trace, thread);
    times->lengths = g_array_new(false, false, sizeof(CallLength));
    g_hash_table_foreach(lengths, add_length, times->lengths);
    g_array_sort(times->lengths, shortest_first);
    return times;
}

void call_times_free(CallTimes *times)
{
    g_array_unref(times->lengths);
    g_free(times);
}

uint64_t call_times_percentile(const CallTimes *times, unsigned percent)
{
    const CallLength *length = (const CallLength *)(void *)times->lengths->data;
    for (uint64_t calls = length->calls; 100 * calls < percent * times->count;
         calls += length->calls)
        length++;
    return length->ns;
}
