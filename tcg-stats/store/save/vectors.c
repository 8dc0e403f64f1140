#include "store/save/vectors.h"

#include "store/db/rows.h"

/* One thread's time in one region. */
typedef struct {
    DigestWork *work;
    const ProfileTranslation *translations;
    uint32_t thread;
    const uint64_t *counters;
} Visit;

static void add_count(const Visit *visit, const RecTally *tally, unsigned shape,
                      uint64_t executions, uint64_t elements)
{
    unsigned bits = rec_shape_bits(shape), eighths = rec_shape_eighths(shape);
    uint64_t subject = count_vector(visit->translations[tally->translation].block, tally->insn,
                                    eighths ? shape : REC_NO_SHAPE);
    const uint64_t figures[] = {
        [VECTOR_EXECUTIONS] = executions,
        [VECTOR_ELEMENTS] = elements,
        [VECTOR_CAPACITY] = executions * ((eighths << tally->register_log2) / 8 / bits),
    };
    for (unsigned i = 0; executions && i < G_N_ELEMENTS(figures); i++)
        digest_count(visit->work, COUNT_VECTORS, subject, i, figures[i]);
}

/* Returns its executions. */
static uint64_t add_counted(const Visit *visit, const RecTally *tally)
{
    uint64_t executions = 0;
    for (unsigned i = 0; i < rec_tally_counters(tally); i += REC_TALLY_PAIR) {
        const uint64_t *pair = visit->counters + tally->counter + i;
        add_count(visit, tally, tally->shape == REC_ANY_SHAPE ? i / REC_TALLY_PAIR : tally->shape,
                  pair[REC_TALLY_EXECUTIONS], pair[REC_TALLY_ELEMENTS]);
        executions += pair[REC_TALLY_EXECUTIONS];
    }
    return executions;
}

/* Adds, for each instruction, the times that the translation was left before it retired. */
static void add_stops(const Visit *visit, uint32_t id, uint64_t missed[IR_MAX_INSNS])
{
    const Recording *recording = visit->work->recording;
    RecRange range = recording_range(recording, REC_LIST_STOPS, visit->thread);
    for (size_t place = range.first; place < range.end; place++) {
        const RecEvent *stop = recording_item(recording, REC_LIST_STOPS, place);
        if (stop->translation == id)
            for (uint32_t insn = stop->position; insn < IR_MAX_INSNS; insn++)
                missed[insn] += stop->count;
    }
}

static void add_translation(const Visit *visit, const RecTally *first, const RecTally *end,
                            uint64_t executions)
{
    const ProfileTranslation *translation = &visit->translations[first->translation];
    unsigned length = visit->work->profile->blocks[translation->block].guest_insns;
    uint64_t unusual[IR_MAX_INSNS] = {0};
    add_stops(visit, translation->id, unusual);
    for (const RecTally *tally = first; tally < end; tally++)
        if (tally->insn < length && tally->counter != REC_NO_COUNTER)
            unusual[tally->insn] += add_counted(visit, tally);
    for (const RecTally *tally = first; tally < end; tally++) {
        if (tally->insn < length && tally->counter == REC_NO_COUNTER) {
            uint64_t usual = executions - MIN(executions, unusual[tally->insn]);
            add_count(visit, tally, tally->shape, usual, usual * tally->length);
        }
    }
}

void digest_vectors(DigestWork *work, size_t place, uint32_t thread, const uint64_t *executions,
                    const uint64_t *counters)
{
    const RecRegionEntry *region = recording_item(work->recording, REC_ENTRY_REGION, place);
    const RecTalliesEntry *entry =
        recording_find(work->recording, REC_ENTRY_TALLIES, region->first_id);
    if (!entry)
        return;
    Visit visit = {work, &work->profile->translations[work->first_translation[place]], thread,
                   counters};
    const RecTally *last = entry->tallies + entry->count;
    for (const RecTally *first = entry->tallies, *end = first; first < last; first = end) {
        while (end < last && end->translation == first->translation)
            end++;
        if (first->translation < region->translation_count && executions[first->translation])
            add_translation(&visit, first, end, executions[first->translation]);
    }
}

/* --- Saving --- */

static void save_count(Rows *rows, const Profile *profile, const VectorCount *count,
                       InsnDescriber *describe)
{
    ProfileInsn insns[IR_MAX_INSNS];
    profile_block_insns(profile, &profile->blocks[count->block], insns);
    const ProfileInsn *insn = &insns[count->insn];
    rows_number(rows, count->block + 1);
    rows_number(rows, count->insn);
    rows_number(rows, count->bits);
    rows_number(rows, count->eighths);
    rows_number(rows, insn->function + 1);
    rows_number(rows, (int64_t)insn->address);
    rows_text(rows, describe ? describe(insn->bytes, insn->size).opcode : NULL);
    rows_number(rows, (int64_t)count->executions);
    rows_number(rows, (int64_t)count->elements);
    rows_number(rows, (int64_t)count->capacity);
}

void save_vectors(Store *store, int run, const Digest *digest, InsnDescriber *describe)
{
    CountCursor cursor = count_cursor(digest->counts, COUNT_VECTORS);
    if (cursor.next == cursor.end)
        return;
    g_auto(Rows) rows = rows_new(store, "vector_rows", run, 0);
    while (count_next(&cursor)) {
        VectorCount count = count_as_vector(&cursor);
        save_count(&rows, digest->profile, &count, describe);
    }
}
