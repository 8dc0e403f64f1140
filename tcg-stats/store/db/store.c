#include "store/db/store.h"

#include "base/version.h"

static void take_steps(Store *store, const StoreSchema *schema, int format)
{
    while (format < schema->format) {
        schema->steps[format++](store);
        store_exec(store,
                   "INSERT INTO format_history VALUES (%d, %Q);"
                   " PRAGMA application_id = %d; PRAGMA user_version = %d",
                   format, TCG_STATS_VERSION, STORE_APPLICATION_ID, format);
    }
}

static bool upgrade(Store *store, const StoreSchema *schema, int format, GError **error)
{
    if (store_read_only(store))
        store_begin_in_copy(store);
    else
        store_begin(store);
    take_steps(store, schema, store_format(store)); /* another process may have taken some */
    if (store_commit(store, error))
        return true;
    if (format > 0)
        g_prefix_error(error, "cannot upgrade from store format %d: ", format);
    return false;
}

Store *store_open_with(const char *path, StoreMode mode, const StoreSchema *schema, GError **error)
{
    g_autoptr(Store) store = store_connect(path, mode, schema->format, error);
    if (!store)
        return NULL;
    int format = store_format(store);
    if (format == 0 && mode == STORE_EXISTING)
        store_fail(store, "the store is empty");
    if (!store_ok(store, error) ||
        (format < schema->format && !upgrade(store, schema, format, error)))
        return NULL;
    return g_steal_pointer(&store);
}

Store *store_open(const char *path, StoreMode mode, GError **error)
{
    return store_open_with(path, mode, &store_schema, error);
}
