#include "tools/analysis/traced_run.h"

#include "base/parse.h"
#include "base/text.h"
#include "pt/packets/marker.h"
#include "tools/analysis/decoder.h"
#include "tools/analysis/locate.h"

#include <math.h>

bool pt_open_run(Invocation *call, GError **error)
{
    return command_open_run(call, error) && (call->run->config.pt.source != REC_PT_NONE ||
                                             command_lacks(call, "PT trace", "-pt auto", error));
}

PtInput *pt_open_file(const char *path, GError **error)
{
    PtInput *input = pt_input_open(path, error);
    if (input && input->lost_records)
        command_warn("perf lost %s, so events may have the wrong thread and gaps may go unreported "
                     "(give perf record a larger -m)",
                     text_amount(input->lost_records, "record").text);
    return input;
}

bool traced_run_open(TracedRun *run, Invocation *call, GError **error)
{
    if (!pt_open_run(call, error))
        return false;
    run->trace = store_trace_open(call->store, call->run->run);
    if (!store_ok(call->store, error))
        return false;
    if (!run->trace->threads->len && call->run->config.pt.source == REC_PT_EXTERNAL)
        return fail(error, "run %d has no trace yet: add it with tbstats pt import perf.data",
                    call->run->run);
    if (!run->trace->threads->len && g_str_equal(call->run->state, "running"))
        return fail(error, "run %d has no trace in the store yet", call->run->run);
    if (!run->trace->threads->len)
        return fail(error, "run %d has no trace: tbemu could not write it", call->run->run);
    run->profile = profile_load(call->store, call->run, error);
    return run->profile;
}

static void show_progress(void *progress, uint64_t fetched)
{
    progress_update(progress, fetched);
}

void pt_show_progress(StoreTrace *trace, Progress *progress, const char *what)
{
    *progress = progress_start(what, trace->size);
    trace->on_fetch = show_progress;
    trace->context = progress;
}

void traced_run_clear(TracedRun *run)
{
    g_clear_pointer(&run->profile, profile_free);
    g_clear_pointer(&run->trace, store_trace_free);
}

/* --- Names --- */

char *pt_block_name(const Profile *profile, uint32_t block)
{
    const ProfileBlock *found = &profile->blocks[block];
    return locate_describe(profile_function_of(profile, found), found->address);
}

const char *pt_other_name(unsigned other)
{
    static const char *const names[PT_OTHER_PHASES] = {
        [PT_OTHER_GAP] = "gaps",
        [PT_OTHER_UNKNOWN] = "unknown ids",
        [PT_OTHER_OUTSIDE] = "outside only=",
    };
    if (other < PT_OTHER_PHASES)
        return names[other];
    unsigned phase = other - PT_OTHER_PHASES;
    bool marked = phase != REC_PHASE_CODE && phase != REC_PHASE_PROBES && phase < REC_PHASE_COUNT;
    return marked ? profile_phase_name(phase) : NULL;
}

void pt_name_marker(const void *profile, uint32_t payload, GString *name)
{
    const ProfileTranslation *translation = profile_translation(profile, payload);
    const char *other = pt_other_name(PT_OTHER_UNKNOWN);
    if (translation) {
        g_autofree char *block = pt_block_name(profile, translation->block);
        g_string_assign(name, block);
        return;
    }
    if (payload >= MARKER_PHASE)
        other = pt_other_name(PT_OTHER_PHASES + marker_number(payload));
    else if (marker_is_call(payload))
        other = decoder_system_call(payload - MARKER_CALL) ?: "system call";
    else if (payload == MARKER_OUTSIDE)
        other = pt_other_name(PT_OTHER_OUTSIDE);
    else if (payload == MARKER_SIGNAL || payload == MARKER_RESUME)
        other = payload == MARKER_SIGNAL ? "signal" : "return from signal";
    else if (payload == MARKER_FATAL)
        other = "fatal signal";
    else if (payload >= MARKER_SITE && payload < MARKER_NONCE)
        other = "value";
    g_string_truncate(name, 0);
    if (other)
        g_string_printf(name, "[%s]", other);
}

/* --- Choosing events --- */

static bool parse_time(const char *option, const char *text, uint64_t start, uint64_t *time,
                       GError **error)
{
    static const struct {
        const char *name;
        uint64_t ns;
    } units[] = {{"", 1},      {"ns", 1},       {"us", 1000},
                 {"µs", 1000}, {"ms", 1000000}, {"s", 1000000000}};
    if (!text)
        return true;
    const char *digits = text + (*text == '+');
    char *end;
    uint64_t whole = g_ascii_strtoull(digits, &end, 10);
    double fraction = *end == '.' ? g_ascii_strtod(end, &end) : 0;
    for (size_t i = 0; g_ascii_isdigit(*digits) && fraction < 1 && i < G_N_ELEMENTS(units); i++) {
        if (g_str_equal(end, units[i].name) && whole < INT64_MAX / units[i].ns) {
            *time = (*text == '+' ? start : 0) + whole * units[i].ns +
                    (uint64_t)llround(fraction * (double)units[i].ns);
            return true;
        }
    }
    return fail_usage(error, "%s: '%s' is not a time, such as 1500000, 1.5ms or +20us", option,
                      text);
}

bool pt_parse_choice(const PtChoice *choice, uint64_t start, PtSelection *selection, GError **error)
{
    *selection = (PtSelection){0, UINT64_MAX, PT_UNKNOWN};
    uint64_t tid;
    if (choice->tid) {
        if (!parse_number(choice->tid, 0, INT32_MAX, &tid, error)) {
            g_prefix_error(error, "--tid: ");
            return false;
        }
        selection->tid = (int32_t)tid;
    }
    return parse_time("--from", choice->from, start, &selection->from, error) &&
           parse_time("--to", choice->to, start, &selection->to, error) &&
           (selection->from <= selection->to || fail_usage(error, "--from is later than --to"));
}

/* A thread's trace opens before its program is loaded, which can take milliseconds. */
static uint64_t first_event_time(StoreTrace *trace)
{
    g_autoptr(GPtrArray) streams = store_trace_streams(trace, 0);
    g_autoptr(PtReader) reader = pt_reader_new(streams);
    PtEvent event;
    return pt_reader_next(reader, &event) ? event.time : 0;
}

bool pt_parse_run_choice(StoreTrace *trace, const PtChoice *choice, PtSelection *selection,
                         GError **error)
{
    uint64_t start = choice->from || choice->to ? first_event_time(trace) : 0;
    return pt_parse_choice(choice, start, selection, error);
}

PtReader *pt_read_run(StoreTrace *trace, const PtChoice *choice, GPtrArray **streams,
                      GError **error)
{
    PtSelection selection;
    if (!pt_parse_run_choice(trace, choice, &selection, error))
        return NULL;
    *streams = store_trace_streams(trace, selection.from);
    for (unsigned i = (*streams)->len; selection.tid != PT_UNKNOWN && i-- > 0;)
        if (((const PtStream *)(*streams)->pdata[i])->context.tid != selection.tid)
            g_ptr_array_remove_index(*streams, i);
    if (!(*streams)->len) {
        (void)fail(error, "the trace has no thread %d", selection.tid);
        return NULL;
    }
    PtReader *reader = pt_reader_new(*streams);
    pt_reader_set_window(reader, selection.from, selection.to);
    return reader;
}
