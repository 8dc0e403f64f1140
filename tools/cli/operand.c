#include "tools/cli/operand.h"

#include "tools/cli/joined.h"

/* Paths and labels may both hold an @, so the store is the longest start that is a file. Returns
 * its length, or -1. */
static gssize existing_start(const char *text)
{
    for (gssize length = (gssize)strlen(text); length > 0; length--) {
        if (text[length] && text[length] != '@')
            continue;
        g_autofree char *start = g_strndup(text, length);
        if (g_file_test(start, G_FILE_TEST_IS_REGULAR))
            return length;
    }
    return -1;
}

/* A label is often the name of the program, so only a store is preferred to it. */
static bool is_run(const Invocation *call, const char *text)
{
    g_autoptr(Store) named = store_open(text, STORE_EXISTING, NULL);
    if (named || store_names_run_number(text))
        return !named;
    g_autoptr(Store) store = store_open(call->store_path, STORE_EXISTING, NULL);
    g_autoptr(StoreRun) run = store ? store_find_run(store, text, NULL) : NULL;
    return run != NULL;
}

bool operand_open(Operand *operand, const Invocation *call, const char *text, GError **error)
{
    gssize length = existing_start(text);
    const char *which = NULL;
    if (is_run(call, text)) {
        length = 0;
        which = text;
    } else {
        length = length < 0 ? (gssize)strcspn(text, "@") : length;
        which = text[length] ? text + length + 1 : NULL;
    }
    operand->path = length ? g_strndup(text, length) : g_strdup(call->store_path);
    operand->call =
        (Invocation){.store_path = operand->path, .which_run = which, .format = call->format};
    return (which ? command_open_store_for_run : command_open_store)(&operand->call, error);
}

void operand_clear(Operand *operand)
{
    joined_close(&operand->call);
    g_clear_pointer(&operand->call.store, store_close);
    g_clear_pointer(&operand->path, g_free);
}

GPtrArray *operand_runs(const Operand *operand, GError **error)
{
    Store *store = operand->call.store;
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)store_run_free);
    const char *which = operand->call.which_run;
    g_autoptr(sqlite3_stmt) row = which
                                      ? store_query(store, "SELECT %Q", which)
                                      : store_query(store, "SELECT run FROM run_rows ORDER BY run");
    while (store_step(store, row)) {
        StoreRun *run = store_find_run(store, store_text(row, 0), error);
        if (!run)
            return NULL;
        g_ptr_array_add(runs, run);
    }
    return store_ok(store, error) ? g_steal_pointer(&runs) : NULL;
}
