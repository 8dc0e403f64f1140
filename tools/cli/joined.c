#include "tools/cli/joined.h"

/* What this leaves out, such as a trace, cannot be joined. */
static void keep_shared(RecConfig *shared, const RecConfig *config)
{
    shared->jit &= config->jit;
    shared->exec &= config->exec;
    shared->calls &= config->calls;
    if (shared->sample_hz != config->sample_hz)
        shared->sample_hz = 0;
    if (!model_equal(&shared->model, &config->model))
        shared->model = (Model){0};
}

static StoreRun *stand_in(const GPtrArray *runs, GError **error)
{
    const StoreRun *first = runs->pdata[0];
    RecConfig shared = {.jit = true,
                        .exec = true,
                        .calls = true,
                        .sample_hz = first->config.sample_hz,
                        .model = first->config.model};
    const char *sysroot = NULL;
    const char *state = first->state;
    const char *counted = first->counted;
    for (unsigned i = 0; i < runs->len; i++) {
        const StoreRun *run = runs->pdata[i];
        if (!g_str_equal(run->arch, first->arch)) {
            (void)fail(error,
                       "run %d is of %s and run %d of %s, so they cannot be joined; give each "
                       "guest a store, or copy its runs to one with `tbstats merge STORE@RUN...`",
                       first->run, first->arch, run->run, run->arch);
            return NULL;
        }
        keep_shared(&shared, &run->config);
        counted = g_strcmp0(run->counted, counted) == 0 ? counted : "not alike in all runs";
        sysroot = run->sysroot ? run->sysroot : sysroot;
        state = g_str_equal(run->state, "complete") ? state : run->state;
    }
    StoreRun all = {.uuid = g_strdup(""),
                    .command = g_strdup_printf("%u runs", runs->len),
                    .arch = g_strdup(first->arch),
                    .state = g_strdup(state),
                    .sysroot = g_strdup(sysroot),
                    .counted = g_strdup(counted),
                    .dialect = g_strdup(""),
                    .config = shared};
    return g_memdup2(&all, sizeof all);
}

bool joined_open(Invocation *call, const int *numbers, size_t count, GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)store_run_free);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *number = g_strdup_printf("%d", numbers[i]);
        Invocation one = *call;
        one.which_run = number;
        if (!command_open_run(&one, error))
            return false;
        g_ptr_array_add(runs, one.run);
    }
    call->run = count == 1 ? g_ptr_array_steal_index(runs, 0) : stand_in(runs, error);
    if (call->run && count > 1)
        call->joined = g_steal_pointer(&runs);
    return call->run != NULL;
}

bool joined_open_chosen(Invocation *call, GError **error)
{
    if (call->run || !(call->takes & TAKES_JOINED) || g_strcmp0(call->which_run, JOINED_ALL) != 0)
        return command_open_run(call, error);
    if (!command_open_store(call, error))
        return false;
    if (store_number(call->store, "SELECT 1 FROM run_rows WHERE label = %Q", JOINED_ALL)) {
        command_warn("%s: a run has the label 'all', so --run all means that one",
                     call->store_path);
        return command_open_run(call, error);
    }
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int));
    g_autoptr(sqlite3_stmt) row = store_query(call->store, "SELECT run FROM run_rows ORDER BY run");
    while (store_step(call->store, row))
        g_array_append_vals(numbers, &(int){sqlite3_column_int(row, 0)}, 1);
    if (!numbers->len)
        store_fail(call->store, "the store has no runs");
    return store_ok(call->store, error) &&
           joined_open(call, (const int *)numbers->data, numbers->len, error);
}

void joined_close(Invocation *call)
{
    g_clear_pointer(&call->run, store_run_free);
    g_clear_pointer(&call->joined, g_ptr_array_unref);
}
