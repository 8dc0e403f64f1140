/* The part of a digest that says what ran: processes, threads, executions, events and edges. */
#include "base/bytes.h"
#include "base/large.h"
#include "record/read/flow.h"
#include "store/save/digest.h"
#include "store/save/vectors.h"

typedef struct {
    DigestWork *work;
    size_t *first_edge;    /* by region, into edge_counts */
    uint64_t *edge_counts; /* over all threads */
    GArray *events;
    /* The thread in hand: */
    ProfileThread *thread;
    GString *thread_counts; /* or NULL */
} Counting;

static const RecRegionEntry *region_at(const Counting *counting, size_t place)
{
    return recording_item(counting->work->recording, REC_ENTRY_REGION, place);
}

/* --- Threads --- */

static void list_processes(const Recording *recording, Profile *profile)
{
    size_t count = recording_count(recording, REC_ENTRY_PROCESS);
    profile->processes = g_new(ProfileProcess, count);
    for (size_t i = 0; i < count; i++) {
        const RecProcessEntry *entry = recording_item(recording, REC_ENTRY_PROCESS, i);
        if (recording_find(recording, REC_ENTRY_PROCESS, entry->id) == entry)
            profile->processes[profile->process_count++] =
                (ProfileProcess){entry->id,      entry->parent, entry->pid,  entry->flushes,
                                 entry->program, entry->end,    entry->code, 0};
    }
}

static void add_misses(Counting *counting, const RecRegionEntry *region,
                       const ProfileTranslation *translations, const uint64_t *counters)
{
    const RecModelEntry *model =
        recording_find(counting->work->recording, REC_ENTRY_MODEL, region->first_id);
    for (uint32_t i = 0; model && i < model->site_count; i++) {
        const ModelSite *site = &model->sites[i];
        if (!counters[site->counter] || site->translation >= region->translation_count ||
            site->insn >= region->translations[site->translation].guest_insns)
            continue;
        ProfileEvent event = {.block = translations[site->translation].block,
                              .insn = site->insn,
                              .thread = counting->thread->id};
        event.misses.of[site->kind] = counters[site->counter];
        if (site->kind != MISS_mispredicts)
            event.misses.of[MISS_ll_misses] = counters[site->counter + 1];
        if (site->kind == MISS_l1i_misses)
            event.misses.ll_fetches = counters[site->counter + 1];
        g_array_append_val(counting->events, event);
    }
}

static void add_counts(size_t place, const uint64_t *executions, const uint64_t *edges,
                       const uint64_t *counters, void *context)
{
    Counting *counting = context;
    const RecRegionEntry *region = region_at(counting, place);
    ProfileTranslation *translations =
        &counting->work->profile->translations[counting->work->first_translation[place]];
    for (uint32_t i = 0; i < region->translation_count; i++) {
        translations[i].executions += executions[i];
        counting->thread->retired += executions[i] * region->translations[i].guest_insns;
        if (counting->thread_counts && executions[i]) {
            bytes_append_leb128(counting->thread_counts, translations[i].id);
            bytes_append_leb128(counting->thread_counts, executions[i]);
        }
    }
    for (uint32_t i = 0; i < region->edge_count; i++)
        counting->edge_counts[counting->first_edge[place] + i] += edges[i];
    if (recording_count(counting->work->recording, REC_ENTRY_TALLIES))
        digest_vectors(counting->work, place, counting->thread->id, executions, counters);
    digest_dispatches(counting->work->digest, region, counting->thread->id, edges, counters);
    if (model_is_on(&counting->work->profile->config.model))
        add_misses(counting, region, translations, counters);
}

static void add_event(Counting *counting, unsigned list, const RecEvent *event)
{
    const Profile *profile = counting->work->profile;
    ProfileThread *thread = counting->thread;
    uint32_t insn = event->position;
    uint64_t count = event->count;
    if (list == REC_LIST_SAMPLES && !event->translation && insn < REC_PHASE_COUNT)
        thread->samples[insn] += count;
    const ProfileTranslation *translation = profile_translation(profile, event->translation);
    if (!translation)
        return;

    uint32_t length = profile->blocks[translation->block].guest_insns;
    ProfileEvent added = {
        .block = translation->block, .insn = MIN(insn, length - 1), .thread = thread->id};
    if (list == REC_LIST_SAMPLES) {
        added.samples = count;
        thread->samples[REC_PHASE_CODE] += count;
    } else if (insn < length && profile->config.exec) {
        added.stops = count;
        thread->retired -= MIN(thread->retired, count * (length - insn));
    } else {
        return;
    }
    g_array_append_val(counting->events, added);
}

static void count_thread(Counting *counting, RecFlow *flow, const RecThreadEntry *entry)
{
    const Recording *recording = counting->work->recording;
    Profile *profile = counting->work->profile;
    counting->thread = &profile->threads[profile->thread_count++];
    *counting->thread = (ProfileThread){entry->id, entry->process, entry->tid, 0, {0}};
    if (recording_count(recording, REC_ENTRY_THREAD) > 1) {
        counting->thread_counts = g_string_new(NULL);
        g_ptr_array_add(counting->work->digest->thread_counts, counting->thread_counts);
    }
    if (profile->config.exec)
        counting->work->digest->damaged |= !rec_flow_solve(flow, entry, add_counts, counting);
    for (unsigned list = REC_LIST_STOPS; list <= REC_LIST_SAMPLES; list++) {
        RecRange range = recording_range(recording, list, entry->id);
        for (size_t place = range.first; place < range.end; place++)
            add_event(counting, list, recording_item(recording, list, place));
    }
    ProfileProcess *process = profile_process(profile, entry->process);
    if (process)
        process->retired += counting->thread->retired;
}

static void count_threads(Counting *counting)
{
    const Recording *recording = counting->work->recording;
    g_autoptr(RecFlow) flow = rec_flow_new(recording);
    size_t count = recording_count(recording, REC_ENTRY_THREAD);
    counting->work->profile->threads = g_new(ProfileThread, count);
    for (size_t i = 0; i < count; i++) {
        const RecThreadEntry *entry = recording_item(recording, REC_ENTRY_THREAD, i);
        if (recording_find(recording, REC_ENTRY_THREAD, entry->id) == entry)
            count_thread(counting, flow, entry);
    }
}

/* Orders the events, which came thread by thread, and adds up those that are the same. */
static void merge_events(const GArray *array, Profile *profile)
{
    const ProfileEvent *events = (const ProfileEvent *)array->data;
    g_autofree SortKey *order = g_new(SortKey, array->len);
    for (size_t i = 0; i < array->len; i++)
        order[i] = (SortKey){(uint64_t)events[i].block * IR_MAX_INSNS + events[i].insn, i};
    sort_keys(order, array->len);

    profile->events = g_new(ProfileEvent, array->len);
    ProfileEvent *last = NULL;
    for (size_t i = 0; i < array->len; i++) {
        const ProfileEvent *event = &events[order[i].index];
        if (last && order[i].key == order[i - 1].key && last->thread == event->thread) {
            last->stops += event->stops;
            last->samples += event->samples;
            misses_add(&last->misses, &event->misses);
        } else {
            last = &profile->events[profile->event_count++];
            *last = *event;
        }
    }
}

/* --- Edges --- */

uint32_t digest_block_at(const DigestWork *work, const SortKey *keys, uint64_t key, size_t source)
{
    const ProfileTranslation *translations = work->profile->translations;
    size_t count = work->profile->translation_count;
    size_t low = sort_count_below(keys, count, key);
    if (low == count || keys[low].key != key)
        return 0;

    for (size_t high = sort_count_below(keys, count, key + 1); high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(keys[middle].index <= source ? &low : &high) = middle;
    }
    size_t found = keys[low].index;
    if (translations[found].invalidated && work->invalidated_at[found] < translations[source].id &&
        low + 1 < count && keys[low + 1].key == key)
        found = keys[low + 1].index;
    return translations[found].block + 1;
}

static const SortKey *by_pc(DigestWork *work)
{
    if (work->by_pc)
        return work->by_pc;
    work->by_pc = g_new(SortKey, work->profile->translation_count);
    size_t count = 0;
    for (size_t place = 0; place < recording_count(work->recording, REC_ENTRY_REGION); place++) {
        const RecRegionEntry *region = recording_item(work->recording, REC_ENTRY_REGION, place);
        for (uint32_t i = 0; i < region->translation_count; i++, count++)
            work->by_pc[count] = (SortKey){region->translations[i].pc, count};
    }
    sort_keys(work->by_pc, count);
    return work->by_pc;
}

/* The id of the only block at `place`, or 0. It is sought outwards from the block `near`. */
static uint32_t only_block_at(const DigestWork *work, uint64_t place, size_t near)
{
    const uint64_t *places = work->places;
    size_t count = work->profile->block_count;
    size_t low = near;
    size_t high = near + 1;
    for (size_t step = 2; low && places[low] > place; step *= 4) {
        high = low;
        low -= MIN(step, low);
    }
    for (size_t step = 2; high < count && places[high] <= place; step *= 4) {
        low = high;
        high = MIN(high + step, count);
    }
    for (size_t length = high - low; length > 1; length -= length / 2)
        low += places[low + length / 2] <= place ? length / 2 : 0;
    return places[low] == place && (!low || places[low - 1] != place) ? low + 1 : 0;
}

/* A direct edge nearly always stays in its module, whose addresses hold in every process. */
uint32_t digest_edge_target(DigestWork *work, size_t place, const RecEdgePart *edge)
{
    const RecRegionEntry *region = recording_item(work->recording, REC_ENTRY_REGION, place);
    size_t first = work->first_translation[place];
    if (edge->to != REC_OUTSIDE)
        return work->profile->translations[first + edge->to].block + 1;
    size_t source = first + edge->from;
    uint64_t distance = edge->target - region->translations[edge->from].pc;
    uint32_t from = work->profile->translations[source].block;
    uint32_t block = only_block_at(work, work->places[from] + distance, from);
    if (!block)
        block = digest_block_at(work, work->by_place, work->places[from] + distance, source);
    return block ? block : digest_block_at(work, by_pc(work), edge->target, source);
}

static void add_edge(Digest *digest, uint32_t source, DigestEdge edge)
{
    DigestEdge *edges = (DigestEdge *)digest->edges->data;
    enum { MOST_COMPARED = 64 }; /* a rewritten target is seldom seen again after so many others */
    uint32_t at = digest->first_edge[source];
    for (int compared = 0; at && compared < MOST_COMPARED; at = edges[at].next, compared++) {
        if (edges[at].target == edge.target && edges[at].kind == edge.kind) {
            edges[at].count += edge.count;
            return;
        }
    }
    edge.next = digest->first_edge[source];
    digest->first_edge[source] = digest->edges->len;
    g_array_append_val(digest->edges, edge);
}

static void add_region_edges(Counting *counting, size_t place)
{
    DigestWork *work = counting->work;
    const RecRegionEntry *region = region_at(counting, place);
    const ProfileTranslation *translations =
        &work->profile->translations[work->first_translation[place]];
    for (uint32_t i = 0; i < region->edge_count; i++) {
        const RecEdgePart *edge = &recording_edges(region)[i];
        uint64_t count = counting->edge_counts[counting->first_edge[place] + i];
        if (edge->from == REC_OUTSIDE || edge->kind == REC_EDGE_ENTRY)
            continue;
        uint32_t source = translations[edge->from].block;
        if (edge->kind >= REC_EDGE_INDIRECT_JUMP) {
            work->profile->blocks[source].indirect = edge->kind;
        } else if (count) {
            uint32_t target = digest_edge_target(work, place, edge);
            add_edge(work->digest, source, (DigestEdge){count, target, 0, edge->kind});
            if (target && edge->kind == REC_EDGE_CALL)
                work->called[target - 1] = true;
        }
    }
    if (region->promoted)
        digest_region(work, place, counting->edge_counts + counting->first_edge[place]);
}

void digest_counts(DigestWork *work)
{
    size_t regions = recording_count(work->recording, REC_ENTRY_REGION);
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(ProfileEvent));
    Counting counting = {.work = work, .first_edge = g_new(size_t, regions), .events = events};
    size_t edges = 0;
    for (size_t place = 0; place < regions; place++) {
        counting.first_edge[place] = edges;
        edges += region_at(&counting, place)->edge_count;
    }
    /* Room for them all, so that the array is never copied. */
    work->digest->edges =
        g_array_set_size(g_array_sized_new(false, false, sizeof(DigestEdge), edges + 1), 1);
    counting.edge_counts = large_new0(uint64_t, edges);

    list_processes(work->recording, work->profile);
    count_threads(&counting);
    merge_events(events, work->profile);

    work->called = g_new0(bool, work->profile->block_count);
    work->digest->first_edge = g_new0(uint32_t, work->profile->block_count);
    for (size_t place = 0; place < regions; place++)
        add_region_edges(&counting, place);
    g_free(counting.first_edge);
    g_free(counting.edge_counts);
}
