/* Finding a store's runs. */
#include "record/trace/config.h"
#include "store/db/run_root.h"
#include "store/db/store.h"

#include <string.h>

bool store_names_run_number(const char *text)
{
    return text[0] && !text[strspn(text, "0123456789")];
}

static StoreRun *read_run(sqlite3_stmt *row)
{
    StoreRun *run = g_new0(StoreRun, 1);
    int column = 0;
    run->run = sqlite3_column_int(row, column++);
    char **texts[] = {&run->uuid,  &run->label,   &run->command, &run->arch,
                      &run->state, &run->sysroot, &run->dialect, &run->counted};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = g_strdup(store_text(row, column++));
    run->config.jit = sqlite3_column_int(row, column++);
    run->config.exec = sqlite3_column_int(row, column++);
    run->config.sample_hz = sqlite3_column_int(row, column++);
    run->config.calls = sqlite3_column_int(row, column++);
    run->config.bbv = sqlite3_column_int64(row, column++);
    model_parse(store_text(row, column++), &run->config.model, NULL);

    RecValuesConfig *values = &run->config.values;
    values->kinds = sqlite3_column_int(row, column++);
    values->located = sqlite3_column_int(row, column++);
    g_strlcpy(values->only, store_text(row, column++), sizeof values->only);

    RecPtConfig *pt = &run->config.pt;
    const char *source_name = store_text(row, column++);
    for (RecPtSource source = REC_PT_NONE; source <= REC_PT_EXTERNAL; source++)
        if (g_strcmp0(trace_source_name(source), source_name) == 0)
            pt->source = source;
    pt->ring = sqlite3_column_int64(row, column++);
    pt->max = sqlite3_column_int64(row, column++);
    g_strlcpy(pt->only, store_text(row, column), sizeof pt->only);
    return run;
}

static StoreRun *with_root(Store *store, StoreRun *run)
{
    run->root = run_root_find(store, run->run);
    if (run->root) {
        g_autofree char *inner = run->sysroot;
        run->sysroot = g_strconcat(run->root, inner, NULL);
    }
    return run;
}

StoreRun *store_find_run(Store *store, const char *which, GError **error)
{
    bool by_number = which && store_names_run_number(which);
    g_autoptr(sqlite3_stmt) row =
        store_query(store,
                    "SELECT run, ifnull(uuid, ''), label, ifnull(command, ''), ifnull(arch, ''),"
                    " ifnull(state, ''), sysroot, ifnull(dialect, ''), counted,"
                    " jit, exec, sample_hz, calls, bbv,"
                    " ifnull(model, ''), vartrace, vartrace_located, ifnull(vartrace_only, ''), "
                    "pt_source, pt_ring, pt_max, "
                    "ifnull(pt_only, '') FROM run_rows"
                    " WHERE %Q IS NULL OR %s = %Q ORDER BY run DESC LIMIT 1",
                    which, by_number ? "run" : "label", which);
    if (store_step(store, row))
        return with_root(store, read_run(row));
    if (which)
        store_fail(store, "no run %s '%s'; `tbstats runs` lists them",
                   by_number ? "has the number" : "has the label", which);
    store_fail(store, "the store has no runs");
    store_ok(store, error);
    return NULL;
}

void store_run_free(StoreRun *run)
{
    if (!run)
        return;
    g_free(run->uuid);
    g_free(run->label);
    g_free(run->command);
    g_free(run->arch);
    g_free(run->state);
    g_free(run->sysroot);
    g_free(run->root);
    g_free(run->dialect);
    g_free(run->counted);
    g_free(run);
}

bool store_run_is_provisional(Store *store, int run)
{
    return store_number(
        store, "SELECT state = 'running' OR provisional FROM run_rows WHERE run = %d", run);
}

GStrv store_run_tables(Store *store)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(sqlite3_stmt) row =
        store_query(store, "SELECT name FROM sqlite_schema WHERE type = 'table'"
                           " AND (name GLOB '*_rows' OR name GLOB 'pt_*')");
    while (store_step(store, row))
        if (sqlite3_table_column_metadata(store_connection(store), "main", store_text(row, 0),
                                          "run", NULL, NULL, NULL, NULL, NULL) == SQLITE_OK)
            g_strv_builder_add(names, store_text(row, 0));
    return g_strv_builder_end(names);
}
