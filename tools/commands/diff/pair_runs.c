/* Which run of one store is which of the other. */
#include "tools/commands/diff/diff.h"

static void clear_pair(void *pair)
{
    g_free(((RunPair *)pair)->label);
}

/* Made if it is new. */
static RunPair *pair_for(GArray *pairs, const char *label)
{
    unsigned at = 0;
    while (at < pairs->len && g_strcmp0(g_array_index(pairs, RunPair, at).label, label) != 0)
        at++;
    if (at == pairs->len)
        g_array_append_vals(pairs, &(RunPair){.label = g_strdup(label)}, 1);
    return &g_array_index(pairs, RunPair, at);
}

static bool add_runs(GArray *pairs, Store *store, int side, GError **error)
{
    g_autoptr(sqlite3_stmt) row =
        store_query(store, "SELECT label, max(run) FROM run_rows GROUP BY label ORDER BY 2");
    while (store_step(store, row))
        pair_for(pairs, store_text(row, 0))->runs[side] = sqlite3_column_int(row, 1);
    return store_ok(store, error);
}

static bool share_a_label(const GArray *pairs)
{
    for (unsigned i = 0; i < pairs->len; i++) {
        const RunPair *pair = &g_array_index(pairs, RunPair, i);
        if (pair->label && pair->runs[SIDE_A] && pair->runs[SIDE_B])
            return true;
    }
    return false;
}

GArray *diff_pair_runs(const Operand operands[SIDES], GError **error)
{
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(RunPair));
    g_array_set_clear_func(pairs, clear_pair);
    if (operands[SIDE_A].call.which_run || operands[SIDE_B].call.which_run)
        return g_steal_pointer(&pairs);
    if (!add_runs(pairs, operands[SIDE_B].call.store, SIDE_B, error) ||
        !add_runs(pairs, operands[SIDE_A].call.store, SIDE_A, error))
        return NULL;
    if (pairs->len == 1 || !share_a_label(pairs))
        g_array_set_size(pairs, 0);
    return g_steal_pointer(&pairs);
}
