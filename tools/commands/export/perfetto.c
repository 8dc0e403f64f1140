/* A timeline in the JSON trace event format, which Perfetto opens. Each thread's stack is rebuilt
 * from its markers, and each stay on the stack is a slice. */
#include "base/text.h"
#include "pt/packets/marker.h"
#include "record/trace/config.h"
#include "tools/analysis/decoder.h"
#include "tools/analysis/edges.h"
#include "tools/cli/progress.h"
#include "tools/commands/export/export.h"

#include <inttypes.h>

enum { EVENTS_PER_UPDATE = 1 << 16 };

typedef struct {
    uint64_t start, end;
    const char *name;
    const ProfileFunction *function; /* NULL for a phase or a gap */
    uint32_t track, depth;
} Slice;

/* Where a signal found a thread. */
typedef struct {
    unsigned depth;
    const ProfileBlock *last;
} Interruption;

/* A thread of one process. */
typedef struct {
    uint32_t number; /* from 1 */
    PtContext context;
    GArray *stack;            /* of Slice, whose ends are not yet known */
    const ProfileBlock *last; /* or NULL */
    uint64_t now;
    GArray *interruptions;   /* the innermost last */
    const char *system_call; /* the name of the one that comes next, or NULL */
} Track;

typedef struct {
    const Export *export;
    const bool *calls; /* by block: whether it ends in a call */
    GPtrArray *tracks;
    GHashTable *by_thread;
    GArray *slices;
    uint64_t shortest; /* that can still be among the longest */
    uint64_t total;
    bool interpolated;
} Timeline;

/* --- Keeping the longest slices --- */

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* So a slice always comes before those inside it. */
static int longest_first(const void *left, const void *right)
{
    const Slice *a = left;
    const Slice *b = right;
    int order = COMPARE(b->end - b->start, a->end - a->start);
    return order ? order : COMPARE(a->depth, b->depth);
}

static int earliest_first(const void *left, const void *right)
{
    int order = COMPARE(((const Slice *)left)->start, ((const Slice *)right)->start);
    return order ? order : longest_first(left, right);
}

static void prune(Timeline *timeline)
{
    uint64_t most = timeline->export->slices;
    if (timeline->slices->len <= most)
        return;
    g_array_sort(timeline->slices, longest_first);
    const Slice *last = &g_array_index(g_array_set_size(timeline->slices, most), Slice, most - 1);
    timeline->shortest = last->end - last->start;
}

/* --- Following a thread --- */

static Slice *frame_at(const Track *track, unsigned depth)
{
    return &g_array_index(track->stack, Slice, depth);
}

static void push(Track *track, const char *name, const ProfileFunction *function)
{
    Slice slice = {track->now, 0, name, function, track->number, track->stack->len};
    g_array_append_val(track->stack, slice);
}

static void pop_to(Timeline *timeline, Track *track, unsigned depth)
{
    while (track->stack->len > depth) {
        Slice slice = *frame_at(track, track->stack->len - 1);
        g_array_remove_index_fast(track->stack, track->stack->len - 1);
        slice.end = track->now;
        timeline->total++;
        if (slice.end - slice.start >= timeline->shortest)
            g_array_append_val(timeline->slices, slice);
        if (timeline->slices->len >= 2 * timeline->export->slices)
            prune(timeline);
    }
}

static void end_phase(Timeline *timeline, Track *track)
{
    if (track->stack->len && !frame_at(track, track->stack->len - 1)->function)
        pop_to(timeline, track, track->stack->len - 1);
}

/* A return goes to the nearest frame of its function, which also follows longjmp and exceptions.
 * Any other change of function but a call, such as a tail call, takes the place of the last. */
static void enter(Timeline *timeline, Track *track, const ProfileBlock *block)
{
    const Profile *profile = timeline->export->profile;
    const ProfileFunction *function = profile_function_of(profile, block);
    const ProfileBlock *last = track->last;
    track->last = block;
    end_phase(timeline, track);
    if (!last || timeline->calls[last - profile->blocks]) {
        push(track, function->name, function);
        return;
    }
    unsigned top = track->stack->len - 1;
    for (unsigned depth = last->indirect == REC_EDGE_RETURN ? top : 0; depth > 0; depth--) {
        if (frame_at(track, depth - 1)->function == function) {
            pop_to(timeline, track, depth);
            return;
        }
    }
    if (frame_at(track, top)->function != function) {
        pop_to(timeline, track, top);
        push(track, function->name, function);
    }
}

/* Nothing is known of the calls in a gap, or in code that was not traced. */
static void forget(Timeline *timeline, Track *track)
{
    pop_to(timeline, track, 0);
    track->last = NULL;
    g_array_set_size(track->interruptions, 0);
}

static const Interruption *last_interruption(const Track *track)
{
    const GArray *all = track->interruptions;
    return all->len ? &g_array_index(all, Interruption, all->len - 1) : NULL;
}

/* A handler that is no longer on the stack was left by longjmp, and will not return. */
static void drop_left_handlers(Timeline *timeline, Track *track)
{
    end_phase(timeline, track);
    while (last_interruption(track) && last_interruption(track)->depth >= track->stack->len)
        g_array_set_size(track->interruptions, track->interruptions->len - 1);
}

/* The handler goes on top of the stack, as if it were called. */
static void interrupt(Timeline *timeline, Track *track)
{
    drop_left_handlers(timeline, track);
    g_array_append_vals(track->interruptions, &(Interruption){track->stack->len, track->last}, 1);
    track->last = NULL;
}

static void resume(Timeline *timeline, Track *track)
{
    drop_left_handlers(timeline, track);
    const Interruption *interruption = last_interruption(track);
    if (!interruption) {
        forget(timeline, track);
        return;
    }
    pop_to(timeline, track, interruption->depth);
    track->last = interruption->last;
    g_array_set_size(track->interruptions, track->interruptions->len - 1);
}

static void follow_marker(Timeline *timeline, Track *track, uint32_t payload)
{
    const Profile *profile = timeline->export->profile;
    const ProfileTranslation *translation =
        payload < MARKER_SITE ? profile_translation(profile, payload) : NULL;
    if (translation) {
        enter(timeline, track, &profile->blocks[translation->block]);
    } else if (payload == MARKER_OUTSIDE) {
        forget(timeline, track);
        push(track, pt_other_name(PT_OTHER_OUTSIDE), NULL);
    } else if (payload == MARKER_SIGNAL) {
        interrupt(timeline, track);
    } else if (payload == MARKER_RESUME) {
        resume(timeline, track);
    } else if (marker_is_call(payload)) {
        track->system_call = decoder_system_call(payload - MARKER_CALL);
    } else if (payload >= MARKER_PHASE) {
        uint32_t phase = marker_number(payload);
        end_phase(timeline, track);
        /* Dispatch surrounds every other phase, and would only crowd the picture. */
        if (phase == REC_PHASE_SYSCALL && track->system_call)
            push(track, track->system_call, NULL);
        else if (phase < REC_PHASE_COUNT && phase != REC_PHASE_CODE && phase != REC_PHASE_DISPATCH)
            push(track, profile_phase_name(phase), NULL);
    }
}

static Track *track_of(Timeline *timeline, const PtContext *context)
{
    void *key = GSIZE_TO_POINTER((uint64_t)context->process << 32 | (uint32_t)context->tid);
    Track *track = g_hash_table_lookup(timeline->by_thread, key);
    if (!track) {
        track = g_new(Track, 1);
        *track = (Track){timeline->tracks->len + 1,
                         *context,
                         g_array_new(false, false, sizeof(Slice)),
                         NULL,
                         0,
                         g_array_new(false, false, sizeof(Interruption)),
                         NULL};
        g_ptr_array_add(timeline->tracks, track);
        g_hash_table_insert(timeline->by_thread, key, track);
    }
    return track;
}

static void track_free(void *track)
{
    g_array_unref(((Track *)track)->stack);
    g_array_unref(((Track *)track)->interruptions);
    g_free(track);
}

static void follow(Timeline *timeline, const PtEvent *event)
{
    Track *track = track_of(timeline, &event->context);
    track->now = MAX(track->now, event->time);
    if (event->kind == PT_EVENT_GAP) {
        forget(timeline, track);
        if (event->gap.reason == PT_GAP_WINDOW || !track->now)
            return;
        push(track, pt_other_name(PT_OTHER_GAP), NULL);
        track->now = MAX(track->now, event->gap.end);
        forget(timeline, track);
    } else if (event->kind == PT_EVENT_WRITE && event->write.size == 4 && track->now) {
        timeline->interpolated |= pt_event_interpolated(event);
        follow_marker(timeline, track, event->write.payload);
    }
}

/* --- Writing --- */

static void put_string(FILE *out, const char *text)
{
    g_autofree char *plain = text_plain(text);
    g_autoptr(GString) json = g_string_new(NULL);
    text_append_json(plain, json);
    fputs(json->str, out);
}

/* A process keeps its pid through exec, so ours are numbered as in the processes view. */
static void start_event(FILE *out, const char *phase, const Track *track)
{
    fprintf(out, "{\"ph\":\"%s\",\"pid\":%" PRIu32 ",\"tid\":%" PRId32 ",\"name\":", phase,
            MAX(track->context.process, 1), track->context.tid);
}

static void put_slice(const Timeline *timeline, const Slice *slice)
{
    const Export *export = timeline->export;
    uint64_t length = slice->end - slice->start;
    start_event(export->out, "X", timeline->tracks->pdata[slice->track - 1]);
    put_string(export->out, slice->name);
    fputs(",\"cat\":", export->out);
    put_string(export->out,
               slice->function ? export->profile->modules[slice->function->module].name : "tbemu");
    fprintf(export->out, ",\"ts\":%" PRIu64 ".%03u,\"dur\":%" PRIu64 ".%03u}", slice->start / 1000,
            (unsigned)(slice->start % 1000), length / 1000, (unsigned)(length % 1000));
}

static void put_timeline(const Timeline *timeline, const char *source)
{
    FILE *out = timeline->export->out;
    fprintf(out,
            "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"source\":\"%s\",\"interpolated\":%s},"
            "\"traceEvents\":[",
            source, timeline->interpolated ? "true" : "false");
    for (unsigned i = 0; i < timeline->tracks->len; i++) {
        const Track *track = timeline->tracks->pdata[i];
        const ProfileProcess *process =
            profile_process(timeline->export->profile, MAX(track->context.process, 1));
        g_autofree char *program = g_path_get_basename(process ? process->program : "tbemu");
        g_autofree char *name = g_strdup_printf("%s (%s trace)", program, source);
        fputs(i ? ",\n" : "\n", out);
        start_event(out, "M", track);
        fputs("\"process_name\",\"args\":{\"name\":", out);
        put_string(out, name);
        fputs("}}", out);
    }
    for (unsigned i = 0; i < timeline->slices->len; i++) {
        fputs(",\n", out);
        put_slice(timeline, &g_array_index(timeline->slices, Slice, i));
    }
    fputs("\n]}\n", out);
}

static bool read_trace(Timeline *timeline, GError **error)
{
    Invocation *call = timeline->export->call;
    g_auto(TracedRun) run = {0};
    g_autoptr(GPtrArray) streams = NULL;
    g_autoptr(PtReader) reader = NULL;
    if (!traced_run_open(&run, call, error) ||
        !(reader = pt_read_run(run.trace, &timeline->export->choice, &streams, error)))
        return false;
    g_auto(Progress) progress = progress_start("reading the trace", 0);
    uint64_t count = 0;
    for (PtEvent event; pt_reader_next(reader, &event);) {
        follow(timeline, &event);
        if (++count % EVENTS_PER_UPDATE == 0)
            progress_update(&progress, count);
    }
    for (unsigned i = 0; i < timeline->tracks->len; i++)
        forget(timeline, timeline->tracks->pdata[i]);
    return store_ok(call->store, error) &&
           (timeline->total || fail(error, "the trace has no events in that time"));
}

bool export_perfetto(const Export *export, GError **error)
{
    g_autoptr(GArray) edges = edges_load(export->call->store, export->profile, error);
    if (!edges)
        return false;
    g_autofree bool *calls = edges_calling_blocks(export->profile, edges);
    g_autoptr(GPtrArray) tracks = g_ptr_array_new_with_free_func(track_free);
    g_autoptr(GHashTable) by_thread = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) slices = g_array_new(false, false, sizeof(Slice));
    Timeline timeline = {export, calls, tracks, by_thread, slices, 0, 0, false};
    if (!read_trace(&timeline, error))
        return false;
    prune(&timeline);
    g_array_sort(slices, earliest_first);
    const char *source = trace_source_name(export->call->run->config.pt.source);
    put_timeline(&timeline, source);
    command_warn("%s%s of %s of a %s trace%s", slices->len < timeline.total ? "the longest " : "",
                 text_count(slices->len).text, text_amount(timeline.total, "slice").text, source,
                 timeline.interpolated ? "; their times are interpolated" : "");
    return true;
}
