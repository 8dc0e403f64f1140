#include "store/db/store.h"

#include "base/version.h"
#include "store/db/schema.h"
#include "store/db/upgrade.h"

static bool upgrade(Store *store, StoreFormat wanted, GError **error)
{
    if (store_read_only(store))
        store_begin_in_copy(store);
    else
        store_begin(store);
    int format = store_format(store); /* another process may have been first */
    if (format < wanted.number) {
        wanted.upgrade(store, format);
        store_exec(store,
                   "INSERT INTO format_history VALUES (%d, %Q);"
                   " PRAGMA application_id = %d; PRAGMA user_version = %d",
                   wanted.number, TCG_STATS_VERSION, STORE_APPLICATION_ID, wanted.number);
    }
    if (store_commit(store, error))
        return true;
    if (format > 0 && format < wanted.number)
        g_prefix_error(error, "cannot upgrade from store format %d: ", format);
    return false;
}

Store *store_open_with(const char *path, StoreMode mode, StoreFormat wanted, GError **error)
{
    g_autoptr(Store) store = store_connect(path, mode, wanted.number, error);
    if (!store)
        return NULL;
    int format = store_format(store);
    if (format == 0 && mode == STORE_EXISTING)
        store_fail(store, "the store is empty");
    if (!store_ok(store, error) || (format < wanted.number && !upgrade(store, wanted, error)))
        return NULL;
    return g_steal_pointer(&store);
}

Store *store_open(const char *path, StoreMode mode, GError **error)
{
    return store_open_with(path, mode, (StoreFormat){STORE_FORMAT, upgrade_store}, error);
}
