#include "record/read/counters.h"

static bool read_segment(const Recording *recording, uint64_t word, GArray *list)
{
    enum { PIECE = 2048 };
    uint64_t offset = word - word % REC_PAGE, size = word % REC_PAGE >> 1;
    uint64_t counts[PIECE];
    if (size >= REC_SEGMENT_SIZES || offset > recording->size)
        return false;
    for (uint64_t first = 0; first < UINT64_C(1) << size; first += PIECE) {
        size_t length = MIN(PIECE, UINT64_C(1) << size), bytes = length * sizeof *counts;
        if (recording_copy(recording, counts, bytes, offset + first * sizeof *counts) !=
            (ssize_t)bytes)
            return false;
        for (size_t i = 0; i < length; i++)
            counts_add(list, first + i, counts[i]);
    }
    return true;
}

/* Or NULL. */
static RecCounts *copy_packed(const Recording *recording, uint64_t offset)
{
    RecCounts head;
    if (recording_copy(recording, &head, sizeof head, offset) != sizeof head ||
        head.size > MIN(recording->size - offset, 4 * BYTES_LONGEST_LEB128 * REC_MAX_COUNTERS))
        return NULL;
    size_t size = sizeof head + head.size;
    g_autofree RecCounts *counts = g_malloc(size);
    if (recording_copy(recording, counts, size, offset) != (ssize_t)size)
        return NULL;
    *counts = head;
    return g_steal_pointer(&counts);
}

static ByteReader changes_of(const RecCounts *counts)
{
    return counts ? bytes_reader(counts->changes, counts->size) : (ByteReader){0};
}

static bool read_packed(const Recording *recording, uint64_t offset, GArray *list)
{
    g_autofree RecCounts *counts = copy_packed(recording, offset);
    g_autofree RecCounts *base =
        counts && counts->base ? copy_packed(recording, counts->base) : NULL;
    return counts && (base || !counts->base) &&
           counts_unpack(changes_of(base), changes_of(counts), list);
}

/* A running thread may leave its segment to another while that is being read. */
bool recording_counters(const Recording *recording, const RecThreadEntry *thread, GArray *list)
{
    uint64_t word;
    bool whole;
    do {
        word = thread->counters;
        g_array_set_size(list, 0);
        whole = !word || (word & 1 ? read_segment : read_packed)(recording, word, list);
    } while (word != thread->counters);
    return whole;
}

bool recording_loans(const Recording *recording, const RecProcessEntry *space, GArray *loans)
{
    g_array_set_size(loans, 0);
    RecLoans head;
    uint64_t offset = space->loans, marked = 0;
    for (uint64_t steps = 1; offset; steps++, offset = head.earlier) {
        RecLoan some[REC_MOST_LOANS];
        if (offset == marked ||
            recording_copy(recording, &head, sizeof head, offset) != sizeof head ||
            head.count > REC_MOST_LOANS)
            return false;
        size_t size = head.count * sizeof *some;
        if (recording_copy(recording, some, size, offset + sizeof head) != (ssize_t)size)
            return false;
        for (uint32_t i = head.count; i-- > 0;)
            g_array_append_val(loans, some[i]);
        if (!(steps & (steps - 1))) /* so that a chain that damage has made a ring is noticed */
            marked = offset;
    }
    return true;
}
