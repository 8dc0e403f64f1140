#include "store/trace/records.h"

#include "ir/eval.h"
#include "pt/packets/marker.h"

#include <stdlib.h>
#include <string.h>

/* --- Loading --- */

/* A recording that was cut short can have a site without its translation. */
static bool site_is_sound(const Profile *profile, const RecSite *site)
{
    const ProfileTranslation *translation = profile_translation(profile, site->translation);
    if (!translation || site->insn >= profile->blocks[translation->block].guest_insns)
        return false;
    if (site->kind == REC_VALUE_ARGS || site->kind == REC_VALUE_RETURNS)
        return site->words && site->words <= REC_MAX_WORDS && !(site->flags & ~REC_SITE_LOCATED);
    bool third = site->flags & (REC_SITE_CONDITIONAL | REC_SITE_ATOMIC);
    return site->kind <= REC_VALUE_WRITES && site->words == 2 + third && site->size &&
           site->size <= sizeof(uint64_t) && site->operation < IR_ATOMIC_COUNT;
}

static void load_sites(Store *store, ValueSites *sites)
{
    g_autoptr(sqlite3_stmt) row = store_query(
        store, "SELECT sites FROM site_rows WHERE run = %d ORDER BY part", sites->profile->run);
    while (store_step(store, row)) {
        const uint8_t *bytes = sqlite3_column_blob(row, 0);
        for (size_t i = 0; i < sqlite3_column_bytes(row, 0) / sizeof(RecSite); i++) {
            RecSite site;
            memcpy(&site, bytes + i * sizeof site, sizeof site);
            if (site_is_sound(sites->profile, &site))
                g_array_append_val(sites->sites, site);
        }
    }
}

static void load_biases(Store *store, ValueSites *sites)
{
    g_autoptr(sqlite3_stmt) row = store_query(
        store, "SELECT process, module - 1, bias FROM bias_rows WHERE run = %d ORDER BY process",
        sites->profile->run);
    while (store_step(store, row)) {
        ModuleBias bias = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                           sqlite3_column_int64(row, 2)};
        if (bias.module < sites->profile->module_count)
            g_array_append_val(sites->biases, bias);
    }
}

static void load_loops(Store *store, ValueSites *sites)
{
    const Profile *profile = sites->profile;
    g_autoptr(sqlite3_stmt) row =
        store_query(store,
                    "SELECT source, target, kind = 'call' FROM edges WHERE run = %d"
                    " AND (kind IN ('branch', 'jump') OR kind = 'call' AND source = target)",
                    profile->run);
    while (store_step(store, row)) {
        uint64_t source = sqlite3_column_int64(row, 0);
        uint64_t target = sqlite3_column_int64(row, 1);
        if (source - 1 >= profile->block_count || target - 1 >= profile->block_count)
            continue;
        const ProfileFunction *function =
            profile_function_of(profile, &profile->blocks[source - 1]);
        const ProfileBlock *to = &profile->blocks[target - 1];
        if (profile_function_of(profile, to) == function && to->address == function->address)
            g_hash_table_add(sqlite3_column_int(row, 2) ? sites->recursions : sites->loops,
                             GSIZE_TO_POINTER(source));
    }
}

ValueSites *value_sites_load(Store *store, const Profile *profile, GError **error)
{
    g_autoptr(ValueSites) sites = g_new(ValueSites, 1);
    *sites = (ValueSites){profile,
                          g_array_new(false, false, sizeof(RecSite)),
                          g_array_new(false, false, sizeof(ModuleBias)),
                          g_hash_table_new(NULL, NULL),
                          g_hash_table_new(NULL, NULL),
                          NULL};
    load_sites(store, sites);
    load_biases(store, sites);
    if (profile->config.values.kinds & 1U << REC_VALUE_ARGS)
        load_loops(store, sites);
    return store_ok(store, error) ? g_steal_pointer(&sites) : NULL;
}

void value_sites_free(ValueSites *sites)
{
    g_array_unref(sites->sites);
    g_array_unref(sites->biases);
    g_hash_table_unref(sites->loops);
    g_hash_table_unref(sites->recursions);
    g_free(sites->exits);
    g_free(sites);
}

ProfileInsn value_site_insn(const Profile *profile, const RecSite *site)
{
    ProfileInsn insns[IR_MAX_INSNS];
    uint32_t block = profile_translation(profile, site->translation)->block;
    profile_block_insns(profile, &profile->blocks[block], insns);
    return insns[site->insn];
}

/* --- Records --- */

enum { SIGNALS_KEPT = 8 };

/* How far one thread's trace has come. */
typedef struct {
    uint64_t key;
    uint32_t markers[2]; /* the last two translations, the latest first; a handler's do not count */
    bool left_after[2];  /* each of those: code may have run that the trace does not show */
    uint32_t interrupted[SIGNALS_KEPT]; /* a ring, with the last before each running handler */
    unsigned signals;
    unsigned filled; /* of the record's words; all of them if none is open */
    ValueRecord record;
    RecSyscallWrite rest; /* of a system call's record: the pieces that are still to come */
    Callers callers;
} Track;

static void free_track(void *track)
{
    callers_clear(&((Track *)track)->callers);
    g_free(track);
}

typedef struct {
    const ValueSites *sites;
    unsigned global_count;
    GHashTable *tracks;
    Track *track; /* the latest */
} Walk;

static Track *find_track(Walk *walk, const PtContext *context)
{
    uint64_t key = (uint64_t)context->process << 32 | (uint32_t)context->tid;
    if (!walk->track || walk->track->key != key)
        walk->track = g_hash_table_lookup(walk->tracks, &key);
    if (!walk->track) {
        walk->track = g_new0(Track, 1);
        walk->track->key = key;
        g_hash_table_add(walk->tracks, walk->track);
    }
    return walk->track;
}

static int compare_ids(const void *id, const void *site)
{
    uint32_t wanted = *(const uint32_t *)id;
    uint32_t found = ((const RecSite *)site)->id;
    return (wanted > found) - (wanted < found);
}

static void open_record(const Walk *walk, Track *track, const PtEvent *event)
{
    const GArray *sites = walk->sites->sites;
    uint32_t id = event->write.payload - MARKER_SITE;
    const RecSite registers = {.kind = REC_VALUE_REGS, .words = 1 + walk->global_count};
    const RecSite syscall = {.id = id, .words = sizeof(RecSyscallWrite) / sizeof(uint64_t)};
    const RecSite *site = id == REC_REGS_SITE      ? &registers
                          : id == REC_SYSCALL_SITE ? &syscall
                                                   : NULL;
    if (!site && sites->len)
        site = bsearch(&id, sites->data, sites->len, sizeof(RecSite), compare_ids);
    track->record.site = site ? *site : (RecSite){0};
    track->record.context = event->context;
    track->record.time = event->time;
    track->filled = 0;
    track->rest.size = 0;
}

/* Whether a block that follows itself does so because its first instruction faulted. */
static bool is_tried_again(const ValueSites *sites, const RecSite *site, uint32_t index)
{
    const ProfileBlock *block = &sites->profile->blocks[index];
    return (!block->indirect || block->indirect == REC_EDGE_RETURN) &&
           !g_hash_table_contains(sites->recursions, GUINT_TO_POINTER(index + 1)) &&
           value_site_insn(sites->profile, site).executions < block->executions;
}

/* Of a record of arguments, which is written whenever its function's first block is entered. */
static bool came_by_call(const ValueSites *sites, const Track *track)
{
    const RecSite *site = &track->record.site;
    const ProfileTranslation *before = profile_translation(sites->profile, track->markers[1]);
    if (!before || track->markers[0] != site->translation)
        return true;
    if (g_hash_table_contains(sites->loops, GUINT_TO_POINTER(before->block + 1)))
        return false;
    return track->left_after[1] ||
           before->block != profile_translation(sites->profile, site->translation)->block ||
           !is_tried_again(sites, site, before->block);
}

static void note_marker(Track *track, uint32_t marker)
{
    if (marker < MARKER_SITE) {
        track->markers[1] = track->markers[0];
        track->markers[0] = marker;
        track->left_after[1] = track->left_after[0];
        track->left_after[0] = false;
    } else if (marker == MARKER_SIGNAL) {
        track->interrupted[track->signals++ % SIGNALS_KEPT] = track->markers[0];
        track->markers[0] = 0;
    } else if (marker == MARKER_RESUME) {
        track->markers[0] =
            track->signals ? track->interrupted[--track->signals % SIGNALS_KEPT] : 0;
    } else if (marker == MARKER_OUTSIDE) {
        track->left_after[0] = true;
    }
}

/* The record has the words of a RecSyscallWrite. */
static void expect_pieces(const Walk *walk, Track *track)
{
    const Profile *profile = walk->sites->profile;
    ValueRecord *record = &track->record;
    RecSyscallWrite write;
    memcpy(&write, record->words, sizeof write);
    const ProfileTranslation *translation =
        profile_translation(profile, (uint32_t)write.translation);
    unsigned insns = translation ? profile->blocks[translation->block].guest_insns : 0;
    if (!insns)
        return;
    track->rest = write;
    memcpy(record->syscall, write.name, sizeof write.name);
    record->site = (RecSite){.id = REC_SYSCALL_SITE,
                             .translation = (uint32_t)write.translation,
                             .kind = REC_VALUE_WRITES,
                             .insn = insns - 1,
                             .words = 2};
    track->filled = record->site.words;
}

static void take_piece(Track *track, uint64_t value)
{
    ValueRecord *record = &track->record;
    record->site.size = rec_piece_size(&track->rest);
    record->words[0] = track->rest.address;
    record->words[1] = value;
    track->rest.address += record->site.size;
    track->rest.size -= record->site.size;
}

/* Brings a record that has all its words to the form that ValueRecord describes, or returns false.
 */
static bool finish_record(const Walk *walk, Track *track)
{
    RecSite *site = &track->record.site;
    uint64_t *words = track->record.words;
    if (site->id == REC_SYSCALL_SITE) {
        expect_pieces(walk, track);
        return false;
    }
    if (site->kind == REC_VALUE_REGS) {
        site->translation = words[0];
        track->filled = --site->words;
        memmove(words, words + 1, site->words * sizeof *words);
        return profile_translation(walk->sites->profile, site->translation);
    }
    if (site->kind == REC_VALUE_ARGS)
        return came_by_call(walk->sites, track);
    if (site->flags & REC_SITE_ATOMIC)
        words[1] = ir_eval_atomic(site->operation, site->size, words[2], words[1]);
    return !(site->flags & REC_SITE_CONDITIONAL) || words[2];
}

/* Returns whether the event completes the track's record. Phase markers may lie inside one. */
static bool take_write(const Walk *walk, Track *track, const PtEvent *event)
{
    ValueRecord *record = &track->record;
    uint64_t payload = event->write.payload;
    if (event->write.size == sizeof payload && track->rest.size) {
        take_piece(track, payload);
        return true;
    }
    if (event->write.size == sizeof payload) {
        if (track->filled == record->site.words)
            return false;
        record->words[track->filled++] = payload;
        return track->filled == record->site.words && finish_record(walk, track);
    }
    if (walk->sites->exits) {
        callers_follow(&track->callers, walk->sites->profile, walk->sites->exits, payload);
        record->callers = track->callers.stack;
    }
    note_marker(track, (uint32_t)payload);
    if (payload >= MARKER_SITE && payload < MARKER_NONCE)
        open_record(walk, track, event);
    return false;
}

uint64_t values_visit(const ValueSites *sites, PtReader *reader, unsigned global_count,
                      ValueVisitor *visit, void *context)
{
    g_autoptr(GHashTable) tracks =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, free_track, NULL);
    Walk walk = {sites, global_count, tracks, NULL};
    uint64_t gaps = 0;
    for (PtEvent event; pt_reader_next(reader, &event);) {
        Track *track = find_track(&walk, &event.context);
        if (event.kind == PT_EVENT_GAP) {
            gaps += event.gap.reason != PT_GAP_WINDOW;
            callers_clear(&track->callers);
            *track = (Track){.key = track->key};
        } else if (event.kind == PT_EVENT_WRITE && take_write(&walk, track, &event) &&
                   !visit(&track->record, context)) {
            break;
        }
    }
    return gaps;
}
