#include "store/profile/counts.h"

CountCursor count_cursor(const GArray *list, CountKind kind)
{
    const SortKey *counts = (const SortKey *)list->data;
    return (CountCursor){.list = list,
                         .kind = kind,
                         .next = sort_count_below(counts, list->len, count_key(kind, 0, 0)),
                         .end = sort_count_below(counts, list->len, count_key(kind + 1, 0, 0))};
}

bool count_next(CountCursor *cursor)
{
    if (cursor->next >= cursor->end)
        return false;
    const SortKey *counts = (const SortKey *)cursor->list->data;
    unsigned bits = count_figure_bits(cursor->kind);
    cursor->subject = (counts[cursor->next].key - count_key(cursor->kind, 0, 0)) >> bits;
    memset(cursor->figures, 0, sizeof cursor->figures);
    for (; cursor->next < cursor->end; cursor->next++) {
        uint64_t figure = counts[cursor->next].key - count_key(cursor->kind, cursor->subject, 0);
        if (figure >> bits)
            break;
        cursor->figures[figure] = counts[cursor->next].index;
    }
    return true;
}

VectorCount count_as_vector(const CountCursor *cursor)
{
    uint64_t insn = cursor->subject >> COUNT_SHAPE_BITS;
    unsigned shape = (uint8_t)cursor->subject, eighths = rec_shape_eighths(shape);
    return (VectorCount){.block = insn >> COUNT_INSN_BITS,
                         .insn = insn % (1 << COUNT_INSN_BITS),
                         .bits = eighths ? rec_shape_bits(shape) : 0,
                         .eighths = shape & REC_SHAPE_ALONE ? 0 : eighths,
                         .executions = cursor->figures[VECTOR_EXECUTIONS],
                         .elements = cursor->figures[VECTOR_ELEMENTS],
                         .capacity = cursor->figures[VECTOR_CAPACITY]};
}

/* --- Events --- */

static ProfileEvent event_at(const CountCursor *cursor)
{
    ProfileEvent event = {.block = cursor->subject >> COUNT_INSN_BITS,
                          .insn = cursor->subject % (1 << COUNT_INSN_BITS)};
    if (cursor->kind == COUNT_SAMPLES) {
        event.samples = cursor->figures[0];
    } else {
        event.stops = cursor->figures[EVENT_STOPS];
        event.misses.ll_fetches = cursor->figures[EVENT_LL_FETCHES];
        memcpy(event.misses.of, &cursor->figures[EVENT_MISSES], sizeof event.misses.of);
    }
    return event;
}

bool profile_set_events(Profile *profile, const GArray *list)
{
    CountCursor cursors[] = {count_cursor(list, COUNT_EVENTS), count_cursor(list, COUNT_SAMPLES)};
    bool more[] = {count_next(&cursors[0]), count_next(&cursors[1])};
    bool sound = true;
    GArray *events = g_array_new(false, false, sizeof(ProfileEvent));
    while (more[0] || more[1]) {
        int lower = !more[0] || (more[1] && cursors[1].subject < cursors[0].subject);
        ProfileEvent event = event_at(&cursors[lower]);
        if (cursors[lower].subject >> COUNT_INSN_BITS < profile->block_count &&
            event.insn < profile->blocks[event.block].guest_insns)
            g_array_append_val(events, event);
        else
            sound = false;
        more[lower] = count_next(&cursors[lower]);
    }
    g_free(profile->events);
    profile->event_count = events->len;
    profile->events = (ProfileEvent *)g_array_free(events, false);
    return sound;
}

/* --- Loading --- */

/* A list is its base and its changes, so each base is read once however many lists have it. */
static void add_lists(Store *store, int run, const GArray *numbers, CountSums *sums, GArray *bases)
{
    g_autoptr(sqlite3_stmt) row =
        store_query(store, "SELECT base, changes FROM count_rows WHERE run = %d AND list = ?", run);
    g_autoptr(GArray) changes = counts_new();
    for (unsigned i = 0; i < numbers->len; i++) {
        const SortKey *wanted = &g_array_index(numbers, SortKey, i);
        sqlite3_bind_int64(row, 1, (int64_t)wanted->key);
        while (store_step(store, row)) {
            const void *bytes = sqlite3_column_blob(row, 1);
            if (!counts_unpack((ByteReader){0}, bytes_reader(bytes, sqlite3_column_bytes(row, 1)),
                               changes))
                store_fail(store, "the counts of run %d are damaged", run);
            for (unsigned k = 0; k < changes->len; k++) {
                const SortKey *change = &g_array_index(changes, SortKey, k);
                count_sums_add(sums, change->key, change->index * wanted->index);
            }
            if (bases && sqlite3_column_int64(row, 0))
                counts_add(bases, sqlite3_column_int64(row, 0), wanted->index);
        }
    }
}

GArray *counts_load(Store *store, int run, const GArray *numbers)
{
    CountSums sums = {0};
    g_autoptr(GArray) bases = counts_new();
    add_lists(store, run, numbers, &sums, bases);
    counts_tidy(bases);
    add_lists(store, run, bases, &sums, NULL);
    return count_sums_take(&sums);
}
