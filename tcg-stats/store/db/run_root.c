#include "store/db/run_root.h"

#include "debug/elf_file.h"
#include "store/db/connection.h"

#include <string.h>

static bool is_module(const char *path, const char *build_id)
{
    g_autoptr(ElfFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? elf_file_open(path, NULL) : NULL;
    g_autofree char *identity = file ? elf_file_identity(file) : NULL;
    return g_strcmp0(identity, build_id) == 0;
}

/* The run's first program stands for all its files. */
char *run_root_find(Store *store, int run)
{
    g_autoptr(sqlite3_stmt) row =
        store_query(store,
                    "SELECT path, build_id FROM module_rows WHERE run = %d AND path LIKE '/%%'"
                    " AND build_id NOT NULL ORDER BY module LIMIT 1",
                    run);
    if (!store_step(store, row))
        return NULL;
    const char *path = store_text(row, 0), *build_id = store_text(row, 1);
    g_autofree char *root = g_strdup(store_real_path(store));
    for (char *slash; (slash = strrchr(root, '/')) && slash != root;) {
        *slash = '\0';
        g_autofree char *inside = g_strconcat(root, path, NULL);
        if (is_module(inside, build_id))
            return is_module(path, build_id) ? NULL : g_steal_pointer(&root);
    }
    return NULL;
}
