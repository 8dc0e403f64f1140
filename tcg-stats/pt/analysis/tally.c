#include "pt/analysis/tally.h"

#include "pt/decode/decoder.h"
#include "pt/packets/packet.h"

/* The table stays this empty, because a collision is a mispredicted branch. */
enum { FIRST_SLOTS = 1 << 12, SLOTS_PER_SEQUENCE = 4 };

static int compare_places(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
    const PtPlace *a = left;
    const PtPlace *b = right;
    if (a->process != b->process)
        return a->process < b->process ? -1 : 1;
    if (a->tid != b->tid)
        return a->tid < b->tid ? -1 : 1;
    return (a->cpu > b->cpu) - (a->cpu < b->cpu);
}

PtTally *pt_tally_new(uint32_t last_id)
{
    PtTally *tally = g_new0(PtTally, 1);
    tally->last_id = last_id;
    tally->sequence_slots = FIRST_SLOTS;
    tally->sequences = g_new0(PtSequence, FIRST_SLOTS);
    tally->ticks = g_new0(PtTicks, (size_t)last_id + 1);
    tally->places = g_tree_new_full(compare_places, NULL, g_free, NULL);
    tally->gaps = g_array_new(false, false, sizeof(PtEvent));
    return tally;
}

void pt_tally_free(PtTally *tally)
{
    g_free(tally->sequences);
    g_free(tally->ticks);
    g_tree_unref(tally->places);
    g_array_unref(tally->gaps);
    g_free(tally);
}

bool pt_history_is_known(const PtHistory *history)
{
    return history->second || history->broken;
}

/* --- Sequences --- */

/* Its slot, or the free one where it belongs. */
static inline PtSequence *find_slot(PtSequence *slots, size_t slot_count, uint32_t first,
                                    uint32_t second, uint32_t third)
{
    uint64_t hash = ((uint64_t)first << 42 ^ (uint64_t)second << 21 ^ third) * 0x9e3779b97f4a7c15;
    for (size_t at = hash >> (64 - __builtin_ctzll(slot_count));;
         at = (at + 1) & (slot_count - 1)) {
        PtSequence *slot = &slots[at];
        bool same = !((slot->first ^ first) | (slot->second ^ second) | (slot->third ^ third));
        if (G_LIKELY(same) || !slot->count)
            return slot;
    }
}

static void add_sequences(PtTally *tally, const PtSequence *sequences, size_t count);

static void grow(PtTally *tally)
{
    g_autofree PtSequence *old = tally->sequences;
    size_t old_slots = tally->sequence_slots;
    tally->sequence_slots *= 2;
    tally->sequences = g_new0(PtSequence, tally->sequence_slots);
    tally->sequence_count = 0;
    add_sequences(tally, old, old_slots);
}

static void add_sequences(PtTally *tally, const PtSequence *sequences, size_t count)
{
    /* Sequences that come in the order of their hashes would pile up in a smaller table. */
    while (tally->sequence_slots < count)
        grow(tally);
    for (const PtSequence *new = sequences; new < sequences + count; new ++) {
        if (!new->count)
            continue;
        PtSequence *slot =
            find_slot(tally->sequences, tally->sequence_slots, new->first, new->second, new->third);
        uint64_t before = slot->count;
        *slot = *new;
        slot->count += before;
        if (!before && ++tally->sequence_count * SLOTS_PER_SEQUENCE > tally->sequence_slots)
            grow(tally);
    }
}

/* Counts markers up to the first that is not a translation's, and returns how many. */
static size_t count_translations(PtTally *tally, const uint8_t *packets, size_t count,
                                 PtHistory *history)
{
    const uint32_t last_id = tally->last_id;
    PtSequence *slots = tally->sequences;
    size_t slot_count = tally->sequence_slots;
    uint32_t first = history->second;
    uint32_t second = history->third;
    size_t i = 0;
    for (; i < count; i++) {
        uint32_t third = pt_marker_at(packets, i);
        if (third - 1 >= last_id)
            break;
        PtSequence *slot = find_slot(slots, slot_count, first, second, third);
        if (G_LIKELY(slot->count)) {
            slot->count++;
        } else {
            add_sequences(tally, &(PtSequence){first, second, third, 1}, 1);
            slots = tally->sequences;
            slot_count = tally->sequence_slots;
        }
        first = second;
        second = third;
    }
    history->second = first;
    history->third = second;
    history->in_translation |= i > 0;
    return i;
}

/* --- Events --- */

static void enter_other(PtTally *tally, unsigned other, PtHistory *history)
{
    tally->other_markers[other]++;
    if (other < PT_OTHER_PHASES)
        *history = (PtHistory){.now = history->now, .broken = true};
    history->other = other;
    history->in_translation = false;
}

/* A call lasts from its phase's marker to that of dispatch. */
static void time_call(PtTally *tally, uint32_t phase, PtHistory *history)
{
    if (phase == MARKER_SYSTEM_CALL)
        history->call_start = history->call_start ?: history->now;
    if (!history->call || !history->call_start || phase != MARKER_DISPATCH)
        return;
    PtCalls *calls = &tally->calls[history->call - MARKER_CALL];
    uint64_t wall_ns = history->now - MIN(history->now, history->call_start);
    calls->wall_ns += wall_ns;
    calls->longest_ns = MAX(calls->longest_ns, wall_ns);
    history->call = 0;
}

static void begin_call(PtTally *tally, uint32_t payload, PtHistory *history)
{
    tally->calls[payload - MARKER_CALL].count++;
    history->call = payload;
    history->call_start = 0;
}

static void count_other(PtTally *tally, uint32_t payload, PtHistory *history)
{
    if (payload >= MARKER_PHASE)
        time_call(tally, payload, history);
    if (marker_is_call(payload))
        begin_call(tally, payload, history);
    else if (payload == MARKER_OUTSIDE)
        enter_other(tally, PT_OTHER_OUTSIDE, history);
    else if (payload >= MARKER_SIGNAL && payload <= MARKER_FATAL)
        *history = (PtHistory){.other = history->other,
                               .call = history->call,
                               .now = history->now,
                               .call_start = history->call_start,
                               .broken = true};
    else if (payload >= MARKER_PHASE && marker_number(payload) < PT_OTHER_COUNT - PT_OTHER_PHASES)
        enter_other(tally, PT_OTHER_PHASES + marker_number(payload), history);
    else if (payload < MARKER_SITE || payload >= MARKER_OUTSIDE)
        enter_other(tally, PT_OTHER_UNKNOWN, history);
}

static uint64_t count_markers(PtTally *tally, const uint8_t *packets, size_t count,
                              PtHistory *history)
{
    uint64_t known = 0;
    for (size_t i = 0; i < count;) {
        size_t run = count_translations(tally, packets + i * PT_MARKER_SIZE, count - i, history);
        known += run;
        i += run;
        if (i < count)
            count_other(tally, pt_marker_at(packets, i++), history);
    }
    return known;
}

static PtPlace *find_place(PtTally *tally, PtPlace key)
{
    PtPlace *place = g_tree_lookup(tally->places, &key);
    if (!place) {
        place = g_new(PtPlace, 1);
        *place = (PtPlace){key.process, key.tid, .cpu = key.cpu};
        g_tree_insert(tally->places, place, place);
    }
    return place;
}

static void count_event(PtTally *tally, const PtEvent *event, PtPlace *place, PtHistory *history)
{
    uint8_t packet[PT_MARKER_SIZE];
    history->now = event->time;
    switch (event->kind) {
    case PT_EVENT_MARKERS:
        place->markers +=
            count_markers(tally, event->markers.packets, event->markers.count, history);
        break;
    case PT_EVENT_WRITE:
        if (event->write.size != 4) {
            tally->values++;
            break;
        }
        pt_put_ptw(packet, event->write.payload, 4, false);
        place->markers += count_markers(tally, packet, 1, history);
        break;
    case PT_EVENT_TICK:
        pt_ticks_add(&place->ticks, event->ticks);
        pt_ticks_add(history->in_translation ? &tally->ticks[history->third]
                                             : &tally->other_ticks[history->other],
                     event->ticks);
        break;
    case PT_EVENT_GAP:
        g_array_append_val(tally->gaps, *event);
        enter_other(tally, PT_OTHER_GAP, history);
        break;
    case PT_EVENT_TIME:
        break;
    }
}

/* `place` is that of the event before, or NULL. Returns this one's. */
static PtPlace *add_event(PtTally *tally, const PtEvent *event, PtPlace *place, PtHistory *history)
{
    const PtContext *context = &event->context;
    PtPlace key = {context->process, context->tid, .cpu = context->cpu};
    if (!place || compare_places(place, &key, NULL) != 0)
        place = find_place(tally, key);
    tally->source = MAX(tally->source, context->source);
    count_event(tally, event, place, history);
    return place;
}

void pt_tally_stream(PtTally *tally, PtStream *stream, PtHistory *history)
{
    g_autoptr(PtDecoder) decoder = pt_decoder_new(stream, true);
    PtPlace *place = NULL;
    for (PtEvent event; pt_decoder_next(decoder, &event);)
        if (event.kind != PT_EVENT_TIME)
            place = add_event(tally, &event, place, history);
}

void pt_tally_reader(PtTally *tally, PtReader *reader)
{
    PtHistory history = {0};
    PtPlace *place = NULL;
    for (PtEvent event; pt_reader_next(reader, &event);)
        if (event.kind != PT_EVENT_GAP || event.gap.reason != PT_GAP_WINDOW)
            place = add_event(tally, &event, place, &history);
}

void pt_tally_merge(PtTally *tally, const PtTally *more)
{
    add_sequences(tally, more->sequences, more->sequence_slots);
    for (size_t id = 0; id <= tally->last_id; id++)
        pt_ticks_add(&tally->ticks[id], more->ticks[id]);
    for (size_t i = 0; i < PT_OTHER_COUNT; i++) {
        pt_ticks_add(&tally->other_ticks[i], more->other_ticks[i]);
        tally->other_markers[i] += more->other_markers[i];
    }
    for (size_t i = 0; i < MARKER_CALL_NUMBERS; i++) {
        tally->calls[i].count += more->calls[i].count;
        tally->calls[i].wall_ns += more->calls[i].wall_ns;
        tally->calls[i].longest_ns = MAX(tally->calls[i].longest_ns, more->calls[i].longest_ns);
    }
    for (GTreeNode *node = g_tree_node_first(more->places); node; node = g_tree_node_next(node)) {
        const PtPlace *from = g_tree_node_key(node);
        PtPlace *place = find_place(tally, *from);
        place->markers += from->markers;
        pt_ticks_add(&place->ticks, from->ticks);
    }
    g_array_append_vals(tally->gaps, more->gaps->data, more->gaps->len);
    tally->values += more->values;
    tally->source = MAX(tally->source, more->source);
}
