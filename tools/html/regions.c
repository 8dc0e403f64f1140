/* What the rows of the page's table of regions open to. */
#include "tools/html/html.h"

#include "tools/commands/show_region.h"

enum { BLOCKS_OF_A_REGION = 24 };

static void add_part(const Page *page, const char *key, const Table *table, const char *command)
{
    if (table)
        html_table(page, html_key(page->data, key), table, command);
}

bool html_add_regions(const Page *page, const GArray *ids, GError **error)
{
    const Scope *scope = page->scope;
    Store *store = page->call->store;
    g_autoptr(CodeReader) reader = code_reader_new(store, page->call->run, scope->profile, error);
    g_autoptr(Regions) regions = reader ? regions_load(store, scope->profile, error) : NULL;
    if (!regions)
        return false;
    const RegionReport report = {scope, regions, reader, FORMAT_TABLE, BLOCKS_OF_A_REGION};
    html_put(html_key(page->data, "regions"), "[");
    for (unsigned i = 0; i < ids->len; i++) {
        uint32_t id = g_array_index(ids, uint32_t, i);
        g_auto(RegionTables) tables =
            region_tables_new(&report, profile_translation(scope->profile, id));
        g_autofree char *command =
            g_strdup_printf("show " REGION_PREFIX "%u -n %d", id, BLOCKS_OF_A_REGION);
        html_put(page->data, "{");
        html_count(html_key(page->data, "id"), id);
        add_part(page, "about", tables.about, command);
        add_part(page, "blocks", tables.blocks, command);
        add_part(page, "exits", tables.exits, command);
        g_string_append_c(page->data, '}');
    }
    g_string_append_c(page->data, ']');
    return true;
}
