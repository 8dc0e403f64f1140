/* The part of a digest that goes through the threads one by one, and adds up what each counted. */
#include "record/read/flow.h"
#include "store/save/digest.h"
#include "store/save/vectors.h"

typedef struct {
    DigestWork *work;
    RecFlow *flow;
    bool is_alone;             /* the run has only one thread */
    CountSums totals;          /* unless it is alone */
    uint64_t *process_retired; /* by place in the recording's list */
    /* Of the thread in hand: */
    DigestThread digested;
    GArray *counts; /* all of DigestWork.counts together */
} Counting;

static void add_misses(DigestWork *work, const RecRegionEntry *region,
                       const ProfileTranslation *translations, const uint64_t *counters)
{
    const RecModelEntry *model = recording_find(work->recording, REC_ENTRY_MODEL, region->first_id);
    for (uint32_t i = 0; model && i < model->site_count; i++) {
        const ModelSite *site = &model->sites[i];
        if (!counters[site->counter] || site->translation >= region->translation_count ||
            site->insn >= region->translations[site->translation].guest_insns)
            continue;
        uint64_t insn = count_insn(translations[site->translation].block, site->insn);
        digest_count(work, COUNT_EVENTS, insn, EVENT_MISSES + site->kind, counters[site->counter]);
        if (site->kind != MISS_mispredicts)
            digest_count(work, COUNT_EVENTS, insn, EVENT_MISSES + MISS_ll_misses,
                         counters[site->counter + 1]);
        if (site->kind == MISS_l1i_misses)
            digest_count(work, COUNT_EVENTS, insn, EVENT_LL_FETCHES, counters[site->counter + 1]);
    }
}

static void add_region(size_t place, const uint64_t *executions, const uint64_t *edges,
                       const uint64_t *counters, void *context)
{
    Counting *counting = context;
    DigestWork *work = counting->work;
    const RecRegionEntry *region = recording_item(work->recording, REC_ENTRY_REGION, place);
    ProfileTranslation *translations = &work->profile->translations[work->first_translation[place]];
    for (uint32_t i = 0; i < region->translation_count; i++) {
        translations[i].executions += executions[i];
        counting->digested.thread.retired += executions[i] * region->translations[i].guest_insns;
        if (!counting->is_alone)
            digest_count(work, COUNT_EXECUTIONS, region->first_id + i, 0, executions[i]);
    }
    for (uint32_t i = 0; i < region->edge_count; i++)
        work->edge_counts[work->first_edge_count[place] + i] += edges[i];
    if (recording_count(work->recording, REC_ENTRY_TALLIES))
        digest_vectors(work, place, counting->digested.thread.id, executions, counters);
    digest_dispatches(work, region, edges, counters, &counting->digested.dispatches);
    if (model_is_on(&work->profile->config.model))
        add_misses(work, region, translations, counters);
}

static void add_event(DigestWork *work, ProfileThread *thread, unsigned list, const RecEvent *event)
{
    const Profile *profile = work->profile;
    uint32_t insn = event->position;
    uint64_t count = event->count;
    if (list == REC_LIST_SAMPLES && !event->translation && insn < REC_PHASE_COUNT)
        thread->samples[insn] += count;
    const ProfileTranslation *translation = profile_translation(profile, event->translation);
    if (!translation)
        return;

    uint32_t length = profile->blocks[translation->block].guest_insns;
    uint64_t subject = count_insn(translation->block, MIN(insn, length - 1));
    if (list == REC_LIST_SAMPLES) {
        digest_count(work, COUNT_SAMPLES, subject, 0, count);
        digest_count(work, COUNT_HOST_SAMPLES, count_host_insn(translation->id, event->offset), 0,
                     count);
        thread->samples[REC_PHASE_CODE] += count;
    } else if (insn < length && profile->config.exec) {
        digest_count(work, COUNT_EVENTS, subject, EVENT_STOPS, count);
        thread->retired -= MIN(thread->retired, count * (length - insn));
    }
}

/* The kinds are sorted apart, since their keys then differ in far fewer bits. */
static void gather_counts(Counting *counting)
{
    g_array_set_size(counting->counts, 0);
    for (CountKind kind = 0; kind < COUNT_KINDS; kind++) {
        GArray *list = counting->work->counts[kind];
        counts_tidy(list);
        for (unsigned i = 0; !counting->is_alone && kind != COUNT_EXECUTIONS && i < list->len;
             i++) {
            const SortKey *count = &g_array_index(list, SortKey, i);
            count_sums_add(&counting->totals, count->key, count->index);
        }
        g_array_append_vals(counting->counts, list->data, list->len);
        g_array_set_size(list, 0);
    }
}

static void count_thread(Counting *counting, const RecThreadEntry *entry)
{
    DigestWork *work = counting->work;
    const Recording *recording = work->recording;
    DigestThread *digested = &counting->digested;
    *digested = (DigestThread){.thread = {entry->id, entry->process, entry->tid, 0, {0}},
                               .program = "",
                               .counts = counting->is_alone ? NULL : counting->counts};
    if (work->profile->config.exec)
        work->digest->damaged |= !rec_flow_solve(counting->flow, entry, add_region, counting);
    for (unsigned list = REC_LIST_STOPS; list <= REC_LIST_SAMPLES; list++) {
        RecRange range = recording_range(recording, list, entry->id);
        for (size_t place = range.first; place < range.end; place++)
            add_event(work, &digested->thread, list, recording_item(recording, list, place));
    }
    gather_counts(counting);

    RecRange process = recording_range(recording, REC_ENTRY_PROCESS, digested->thread.process);
    if (process.first < process.end) {
        const RecProcessEntry *its = recording_item(recording, REC_ENTRY_PROCESS, process.first);
        digested->program = its->program;
        counting->process_retired[process.first] += digested->thread.retired;
    }
    if (work->sink)
        work->sink->thread(work->sink->context, digested);
}

static void list_processes(const Counting *counting)
{
    const DigestWork *work = counting->work;
    for (size_t i = 0; i < recording_count(work->recording, REC_ENTRY_PROCESS); i++) {
        const RecProcessEntry *entry = recording_pass(work->recording, REC_ENTRY_PROCESS, i);
        if (recording_find(work->recording, REC_ENTRY_PROCESS, entry->id) != entry)
            continue;
        ProfileProcess process = {entry->id,      entry->parent, entry->pid,  entry->flushes,
                                  entry->program, entry->end,    entry->code, 0};
        process.retired = counting->process_retired[i];
        work->digest->process_count++;
        if (work->sink)
            work->sink->process(work->sink->context, &process);
    }
}

void digest_threads(DigestWork *work)
{
    const Recording *recording = work->recording;
    size_t count = recording_count(recording, REC_ENTRY_THREAD);
    g_autoptr(RecFlow) flow = rec_flow_new(recording);
    g_autoptr(GArray) counts = counts_new();
    g_autofree uint64_t *retired = g_new0(uint64_t, recording_count(recording, REC_ENTRY_PROCESS));
    Counting counting = {.work = work,
                         .flow = flow,
                         .is_alone = count == 1,
                         .process_retired = retired,
                         .counts = counts};
    for (CountKind kind = 0; kind < COUNT_KINDS; kind++)
        work->counts[kind] = counts_new();
    for (size_t i = 0; i < count; i++) {
        const RecThreadEntry *entry = recording_pass(recording, REC_ENTRY_THREAD, i);
        if (recording_find(recording, REC_ENTRY_THREAD, entry->id) == entry)
            count_thread(&counting, entry);
    }
    for (CountKind kind = 0; kind < COUNT_KINDS; kind++)
        g_array_unref(work->counts[kind]);
    list_processes(&counting);
    work->digest->counts =
        counting.is_alone ? g_array_ref(counts) : count_sums_take(&counting.totals);
    profile_set_events(work->profile, work->digest->counts);
}
