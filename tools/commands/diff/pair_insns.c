/* Two runs' instructions, paired by source line, opcode, class or extension. */
#include "tools/commands/diff/diff.h"

#include "base/names.h"
#include "base/text.h"
#include "tools/analysis/ranking.h"
#include "tools/analysis/source_cells.h"

#include <stdlib.h>

/* How one function changed within one row. */
typedef struct {
    unsigned row, function; /* indexes of InsnRow and DiffRow */
    int64_t delta;
} Share;

typedef struct {
    const Comparison *comparison;
    DiffUnit unit;
    Metric key;
    int side; /* in hand */
    Sources *sources[SIDES];
    GHashTable *paths[SIDES]; /* from each path that ran to the one that its rows are under */
    GString *text;
    GHashTable *row_numbers; /* by text, from 1 */
    GArray *rows, *shares;
    GHashTable *share_numbers; /* by share_key, from 1 */
} Pairing;

/* --- Source files. Two builds are often made in two folders. --- */

static GHashTable *list_paths(const Scope *scope, Sources *sources)
{
    GHashTable *paths = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) totals = sources_line_totals(sources, NULL);
    for (unsigned i = 0; i < totals->len; i++) {
        const LineTotal *total = &g_array_index(totals, LineTotal, i);
        if (total->path && scope->functions[total->function])
            g_hash_table_add(paths, (char *)total->path);
    }
    return paths;
}

/* How many of their last parts are the same. */
static unsigned shared_parts(const char *a, const char *b)
{
    unsigned parts = 0;
    size_t i = strlen(a);
    size_t j = strlen(b);
    for (; i && j && a[i - 1] == b[j - 1]; i--, j--)
        parts += a[i - 1] == '/';
    return parts + ((!i && j && b[j - 1] == '/') || (!j && i && a[i - 1] == '/'));
}

/* Of the paths that only `theirs` has, the one that ends most like this; NULL if it is not one. */
static const char *likest_path(const char *path, GHashTable *ours, GHashTable *theirs)
{
    const char *best = NULL;
    unsigned most = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, theirs);
    for (void *other; g_hash_table_iter_next(&each, &other, NULL);) {
        unsigned parts = shared_parts(path, other);
        if (!parts || parts < most || g_hash_table_contains(ours, other))
            continue;
        best = parts > most ? other : NULL;
        most = parts;
    }
    return best;
}

/* A's paths give way to B's. */
static bool pair_paths(Pairing *pairing, GError **error)
{
    for (int side = 0; side < SIDES; side++) {
        const Scope *scope = pairing->comparison->scopes[side];
        pairing->sources[side] =
            sources_new(scope->profile, comparison_run(pairing->comparison, side)->sysroot);
        pairing->paths[side] = list_paths(scope, pairing->sources[side]);
        if (!g_hash_table_size(pairing->paths[side]))
            return fail(error, "none of %s's code has source lines: " SOURCES_ADVICE,
                        side_name(side));
    }
    GHashTable *a = pairing->paths[SIDE_A];
    GHashTable *b = pairing->paths[SIDE_B];
    g_autofree void **paths = g_hash_table_get_keys_as_array(a, NULL);
    for (void **path = paths; *path; path++) {
        const char *partner = g_hash_table_contains(b, *path) ? NULL : likest_path(*path, a, b);
        if (partner && likest_path(partner, b, a) == *path)
            g_hash_table_insert(a, *path, (char *)partner);
    }
    return true;
}

/* --- Rows --- */

static unsigned row_of(Pairing *pairing, const char *name, int line)
{
    g_string_printf(pairing->text, "%d %s", line, name ? name : "");
    unsigned number =
        GPOINTER_TO_UINT(g_hash_table_lookup(pairing->row_numbers, pairing->text->str));
    if (!number) {
        number =
            g_array_append_vals(pairing->rows, &(InsnRow){.name = g_strdup(name), .line = line}, 1)
                ->len;
        g_hash_table_insert(pairing->row_numbers, g_strdup(pairing->text->str),
                            GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static unsigned find_row(Pairing *pairing, const ProfileInsn *insn)
{
    const Comparison *comparison = pairing->comparison;
    int side = pairing->side;
    if (pairing->unit != DIFF_BY_LINE)
        return row_of(pairing,
                      rank_kind_of(comparison->decoders[side],
                                   (InsnKind)(pairing->unit - DIFF_BY_OPCODE), insn),
                      0);
    SourcePlace place;
    uint32_t module = comparison->scopes[side]->profile->functions[insn->function].module;
    if (!sources_find(pairing->sources[side], module, insn->address, &place))
        return row_of(pairing, NULL, 0);
    return row_of(pairing, g_hash_table_lookup(pairing->paths[side], place.path), place.line);
}

/* GLib hashes only the low half, so both indexes go into that. */
static void *share_key(unsigned row, unsigned function)
{
    return GSIZE_TO_POINTER(((uint64_t)row << 32) + (function ^ row << 16));
}

static Share *find_share(Pairing *pairing, unsigned row, unsigned function)
{
    void *key = share_key(row, function);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(pairing->share_numbers, key));
    if (!number) {
        number = g_array_append_vals(pairing->shares, &(Share){row, function, 0}, 1)->len;
        g_hash_table_insert(pairing->share_numbers, key, GUINT_TO_POINTER(number));
    }
    return &g_array_index(pairing->shares, Share, number - 1);
}

static void add_insn(const ProfileInsn *insn, void *context)
{
    Pairing *pairing = context;
    int side = pairing->side;
    unsigned function = pairing->comparison->function_rows[side][insn->function];
    if (!function)
        return;
    unsigned row = find_row(pairing, insn);
    Figures *figures = &g_array_index(pairing->rows, InsnRow, row).figures[side];
    uint64_t before = figures->sums[pairing->key];
    figures_add_insn(figures, pairing->comparison->decoders[side], insn);
    int64_t gain = (int64_t)(figures->sums[pairing->key] - before);
    find_share(pairing, row, function - 1)->delta += side == SIDE_B ? gain : -gain;
}

/* --- The functions behind each row's change --- */

static int compare_shares(const void *left, const void *right)
{
    const Share *a = left;
    const Share *b = right;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    return (llabs(a->delta) < llabs(b->delta)) - (llabs(a->delta) > llabs(b->delta));
}

static void append_share(const Comparison *comparison, GString *text, const Share *share)
{
    const DiffRow *row = &g_array_index(comparison->rows, DiffRow, share->function);
    g_autofree char *name = diff_row_name(row);
    g_autofree char *bare = name_bare(name);
    g_string_append(text, text->len ? ", " : "");
    if (comparison->calls[SIDE_A].joined)
        g_string_append_printf(text, "%s:", comparison_module(comparison, row));
    g_string_append_printf(text, "%s %c%s", bare, share->delta < 0 ? '-' : '+',
                           text_count(llabs(share->delta)).text);
}

/* The largest few, of one row's shares in order. */
static char *describe_shares(const Comparison *comparison, const Share *first, const Share *end)
{
    enum { MOST_NAMED = 3, SMALLEST_PART = 20 };
    g_autoptr(GString) text = g_string_new(NULL);
    unsigned others = 0;
    for (const Share *share = first; share < end && share->delta; share++) {
        if (share < first + MOST_NAMED &&
            llabs(share->delta) >= llabs(first->delta) / SMALLEST_PART)
            append_share(comparison, text, share);
        else
            others++;
    }
    if (others)
        g_string_append_printf(text, ", %s more", text_count(others).text);
    return text->len ? g_strdup(text->str) : NULL;
}

static void describe_rows(const Pairing *pairing)
{
    g_array_sort(pairing->shares, compare_shares);
    const Share *shares = (const Share *)pairing->shares->data;
    for (unsigned first = 0, end = 0; first < pairing->shares->len; first = end) {
        while (end < pairing->shares->len && shares[end].row == shares[first].row)
            end++;
        g_array_index(pairing->rows, InsnRow, shares[first].row).functions =
            describe_shares(pairing->comparison, &shares[first], &shares[end]);
    }
}

static void clear_row(void *row)
{
    g_free(((InsnRow *)row)->name);
    g_free(((InsnRow *)row)->functions);
}

GArray *diff_pair_insns(const Comparison *comparison, DiffUnit unit, Metric key, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GHashTable) row_numbers =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) share_numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(InsnRow));
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(Share));
    g_array_set_clear_func(rows, clear_row);
    Pairing pairing = {.comparison = comparison,
                       .unit = unit,
                       .key = key,
                       .text = text,
                       .row_numbers = row_numbers,
                       .rows = rows,
                       .shares = shares,
                       .share_numbers = share_numbers};
    bool ready = unit != DIFF_BY_LINE || pair_paths(&pairing, error);
    for (; ready && pairing.side < SIDES; pairing.side++)
        scope_visit_insns(comparison->scopes[pairing.side], add_insn, &pairing);
    describe_rows(&pairing);
    for (int side = 0; side < SIDES; side++) {
        g_clear_pointer(&pairing.paths[side], g_hash_table_unref);
        g_clear_pointer(&pairing.sources[side], sources_free);
    }
    return ready ? g_steal_pointer(&rows) : NULL;
}
