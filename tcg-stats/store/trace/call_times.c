#include "store/trace/call_times.h"

#include "pt/packets/marker.h"
#include "store/trace/callers.h"

typedef struct {
    const Profile *profile;
    const uint8_t *exits;
    const ProfileFunction *function;
    CallTimes *times;
    GHashTable *lengths; /* from ns to a number of calls */
    Callers callers;
    GArray *open;    /* of TimedCall, the innermost last */
    TimedCall first; /* as one would be that began at the first block since a gap; or zeros */
    GArray *cut;     /* of TimedCall: the calls that lack their ends, yet to be counted */
    uint64_t stop;   /* when a thread reached the function of stop=, or UINT64_MAX */
} Search;

static void count_call(Search *search, TimedCall call)
{
    CallTimes *times = search->times;
    if (!times->longest.function ||
        call.end - call.start > times->longest.end - times->longest.start)
        times->longest = call;
    if (call.lacks_start || call.lacks_end) {
        times->partial++;
        return;
    }
    void *ns = GSIZE_TO_POINTER(call.end - call.start);
    size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(search->lengths, ns));
    g_hash_table_insert(search->lengths, ns, GSIZE_TO_POINTER(before + 1));
    times->count++;
}

/* Ends the open calls that have `depth` callers or more, at the event with that number and time. */
static void end_calls(Search *search, unsigned depth, uint64_t number, uint64_t time, bool are_cut)
{
    for (GArray *open = search->open; open->len; g_array_set_size(open, open->len - 1)) {
        TimedCall call = g_array_index(open, TimedCall, open->len - 1);
        if (call.depth < depth)
            break;
        call.last = number;
        call.end = MAX(call.start, time);
        call.lacks_end = are_cut;
        if (are_cut)
            g_array_append_val(search->cut, call);
        else
            count_call(search, call);
    }
}

/* A thread learns of stop= only when it wakes, and its wait since then is of no interest. */
static void count_cut_calls(Search *search)
{
    for (unsigned i = 0; i < search->cut->len; i++) {
        TimedCall call = g_array_index(search->cut, TimedCall, i);
        call.end = CLAMP(search->stop, call.start, call.end);
        count_call(search, call);
    }
}

static void cut_calls(Search *search, uint64_t number, uint64_t time)
{
    end_calls(search, 0, number, time, true);
    search->first = (TimedCall){0};
}

/* `here` is a call as it would be if it began at this marker. If the function runs with no caller
 * that is known, the thread has been in it since the last gap. */
static void follow_block(Search *search, TimedCall here, CallersChange change)
{
    const ProfileBlock *block = search->callers.last;
    if (!search->first.function)
        search->first = here;
    end_calls(search, here.depth + (change == CALLERS_BLOCK), here.first, here.start, false);
    if (profile_function_of(search->profile, block) != search->function)
        return;
    if (change == CALLERS_CALLED && block->address == search->function->address) {
        g_array_append_val(search->open, here);
    } else if (!here.depth && !search->open->len) {
        here.first = search->first.first;
        here.start = search->first.start;
        here.lacks_start = true;
        g_array_append_val(search->open, here);
    }
}

/* A thread whose trace ends in a system call waited there until its process ended. */
static void search_thread(Search *search, StoreTrace *trace, unsigned thread)
{
    g_auto(ThreadReader) reader;
    thread_reader_open(&reader, trace, thread, 0, UINT64_MAX);
    uint64_t number = 0, time = 0;
    bool waits = false;
    for (PtEvent event; pt_reader_next(reader.events, &event); number++) {
        CallersChange change =
            callers_take(&search->callers, search->profile, search->exits, &event);
        time = MAX(time, event.time);
        if (event.kind == PT_EVENT_WRITE)
            waits = event.write.payload == MARKER_SYSTEM_CALL;
        if (event.kind == PT_EVENT_GAP && event.gap.reason == PT_GAP_STOP)
            search->stop = MIN(search->stop, time);
        if (change == CALLERS_LOST)
            cut_calls(search, number, time);
        else if (change >= CALLERS_BLOCK)
            follow_block(search,
                         (TimedCall){search->function, thread, callers_depth(&search->callers),
                                     .first = number, .start = event.time,
                                     .interpolated = pt_event_interpolated(&event)},
                         change);
    }
    cut_calls(search, number, waits ? store_trace_process_end(trace, thread) : time);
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
    g_autoptr(GArray) cut = g_array_new(false, false, sizeof(TimedCall));
    CallTimes *times = g_new0(CallTimes, 1);
    Search search = {profile, exits,        function,   times,
                     lengths, .open = open, .cut = cut, .stop = UINT64_MAX};
    for (unsigned thread = 0; thread < trace->threads->len; thread++)
        search_thread(&search, trace, thread);
    count_cut_calls(&search);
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
    if (!times->count)
        return 0;
    const CallLength *length = (const CallLength *)(void *)times->lengths->data;
    for (uint64_t calls = length->calls; 100 * calls < percent * times->count;
         calls += length->calls)
        length++;
    return length->ns;
}
