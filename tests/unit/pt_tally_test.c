/* Counting, folding and ranking, on cases that can be worked out by hand. */
#include "base/rank.h"
#include "pt/analysis/fold.h"
#include "pt/analysis/tally.h"
#include "pt/packets/marker.h"
#include "pt/packets/packet.h"
#include "record/states.h"

#include <math.h>

#define TICK(ns) (UINT64_C(1) << 32 | (ns))
#define GAP (UINT64_C(2) << 32)

static PtTally *tally_of(const uint64_t *items, size_t count, uint32_t last_id)
{
    g_autofree uint8_t *packets = g_malloc(PT_HEADER_ROOM + count * PT_NOTE_SIZE);
    uint8_t *end = pt_put_header(packets, &(PtContext){.nonce = 1}, 1);
    for (size_t i = 0; i < count; i++) {
        if (items[i] == GAP)
            end = pt_put_note(end, PT_NOTE_GAP, PT_GAP_OVERFLOW);
        else if (items[i] >> 32)
            end = pt_put_ticks(end, (PtTicks){1, (uint32_t)items[i]});
        else
            end = pt_put_ptw(end, items[i], 4, false);
    }
    g_autoptr(PtStream) stream = pt_stream_of_bytes(packets, end - packets);
    PtTally *tally = pt_tally_new(last_id);
    pt_tally_stream(tally, stream, &(PtHistory){0});
    return tally;
}

static uint64_t count_of(const PtTally *tally, uint32_t first, uint32_t second, uint32_t third)
{
    uint64_t count = 0;
    for (size_t i = 0; i < tally->sequence_slots; i++) {
        const PtSequence *slot = &tally->sequences[i];
        if (slot->first == first && slot->second == second && slot->third == third)
            count += slot->count;
    }
    return count;
}

static void test_time_goes_to_the_last_marker(void)
{
    const uint64_t items[] = {
        1,           2,  TICK(10),    MARKER_SITE, TICK(1), MARKER_PHASE | REC_PHASE_SYSCALL,
        TICK(200),   3,  GAP,         TICK(3000),  1,       MARKER_OUTSIDE,
        TICK(40000), 99, TICK(500000)};
    g_autoptr(PtTally) tally = tally_of(items, G_N_ELEMENTS(items), 3);
    g_assert_cmpuint(tally->ticks[1].ns + tally->ticks[3].ns, ==, 0);
    g_assert_cmpuint(tally->ticks[2].ns, ==, 11);
    g_assert_cmpuint(tally->other_ticks[PT_OTHER_PHASES + REC_PHASE_SYSCALL].ns, ==, 200);
    g_assert_cmpuint(tally->other_ticks[PT_OTHER_GAP].ns, ==, 3000);
    g_assert_cmpuint(tally->other_ticks[PT_OTHER_OUTSIDE].ns, ==, 40000);
    g_assert_cmpuint(tally->other_ticks[PT_OTHER_UNKNOWN].ns, ==, 500000);
    g_assert_cmpuint(tally->other_markers[PT_OTHER_UNKNOWN], ==, 1);
    /* A sequence goes on through a system call, and not through a gap. */
    g_assert_cmpuint(count_of(tally, 1, 2, 3), ==, 1);
    g_assert_cmpuint(count_of(tally, 0, 0, 1), ==, 2);
    g_assert_cmpuint(tally->sequence_count, ==, 3);
}

static void test_tables_grow_and_merge(void)
{
    enum { IDS = 20000, COUNT = 3 * IDS };
    g_autofree uint64_t *items = g_new(uint64_t, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        items[i] = i % IDS + 1;
    g_autoptr(PtTally) tally = tally_of(items, 10, IDS);
    g_autoptr(PtTally) more = tally_of(items, COUNT, IDS);
    pt_tally_merge(tally, more);
    g_assert_cmpuint(tally->sequence_count, ==, IDS + 2);
    g_assert_cmpuint(count_of(tally, 1, 2, 3), ==, 4);
    g_assert_cmpuint(count_of(tally, IDS, 1, 2), ==, 2);
}

/* One letter at a time, so that every loop spans many reads. */
static bool read_letter(void *text, GArray *items)
{
    GString *letters = text;
    if (!letters->len)
        return false;
    g_array_append_vals(items, &(uint32_t){letters->str[letters->len - 1]}, 1);
    g_string_truncate(letters, letters->len - 1);
    return true;
}

static void assert_folds(const char *text, size_t most, const char *expected)
{
    g_autoptr(GString) letters = g_string_new(text);
    g_autoptr(GArray) rows = pt_fold(read_letter, letters, most);
    g_autoptr(GString) found = g_string_new(NULL);
    for (unsigned i = 0; i < rows->len; i++) {
        const PtFoldRow *row = &g_array_index(rows, PtFoldRow, i);
        g_string_append_printf(found, row->repeats > 1 && !row->place ? "(%c" : "%c", row->item);
        if (row->repeats > 1 && row->place + 1 == row->length)
            g_string_append_printf(found, ")%" G_GUINT64_FORMAT, row->repeats);
    }
    g_assert_cmpstr(found->str, ==, expected);
}

static void test_loops_fold(void)
{
    assert_folds("", 5, "");
    assert_folds("abcdef", 3, "def");
    assert_folds("xaaaay", 9, "x(a)4y");
    assert_folds("xabababcd", 9, "x(ab)3cd");
    assert_folds("baabaabaa", 9, "(baa)3");
    assert_folds("abcabc", 2, "bc");
    g_autofree char *long_loop = g_strnfill(5001, 'a');
    long_loop[0] = 'x';
    assert_folds(long_loop, 2, "x(a)5000");
}

static void test_ranks(void)
{
    const double x[] = {1, 2, 3, 4, 5};
    g_assert_cmpfloat(rank_correlation(x, (double[]){1, 10, 100, 1e3, 1e9}, 5), ==, 1);
    g_assert_cmpfloat(rank_correlation(x, (double[]){5, 4, 3, 2, 1}, 5), ==, -1);
    /* The ranks of y are 1, 2, 3.5, 5 and 3.5. */
    g_assert_cmpfloat_with_epsilon(rank_correlation(x, (double[]){5, 6, 7, 8, 7}, 5), 8 / sqrt(95),
                                   1e-12);
    g_assert_true(isnan(rank_correlation(x, (double[]){0, 0, 0, 0, 0}, 5)));
    g_assert_true(isnan(rank_correlation(x, x, 2)));
    g_assert_cmpfloat(rank_median((double[]){9, 1, 4, 2}, 4), ==, 3);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tally/time-goes-to-the-last-marker", test_time_goes_to_the_last_marker);
    g_test_add_func("/tally/tables-grow-and-merge", test_tables_grow_and_merge);
    g_test_add_func("/tally/loops-fold", test_loops_fold);
    g_test_add_func("/tally/ranks", test_ranks);
    return g_test_run();
}
