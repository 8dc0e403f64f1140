/* The members that the data of every kind of page can have. */
#include "tools/html/html.h"

#include "base/text.h"
#include "tools/analysis/locate.h"
#include "tools/commands/tables.h"

/* --- The options that choose the same run in another command --- */

void html_append_word(GString *out, const char *value)
{
    g_string_append_c(out, ' ');
    g_autofree char *plain = text_plain(value);
    if (value[0] && !value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-./@_")]) {
        g_string_append(out, value);
    } else if (g_str_equal(plain, value)) {
        g_autofree char *quoted = g_shell_quote(value);
        g_string_append(out, quoted);
    } else {
        g_autofree char *escaped = g_strescape(value, NULL);
        g_autoptr(GString) inside = g_string_new(escaped);
        g_string_replace(inside, "'", "\\'", 0);
        g_string_append_printf(out, "$'%s'", inside->str);
    }
}

static void append_option(GString *out, const char *option, const char *value)
{
    if (!value)
        return;
    html_append_word(out, option);
    html_append_word(out, value);
}

void html_add_options(const Page *page)
{
    const Invocation *call = page->call;
    g_autoptr(GString) options = g_string_new(NULL);
    if (!g_str_equal(call->store_path, STORE_DEFAULT_PATH))
        append_option(options, "-i", call->store_path);
    if (page->scope && page->scope->profile->run)
        g_string_append_printf(options, " --run %d", call->run->run);
    html_text(html_key(page->data, "runOptions"), options->str);

    g_string_truncate(options, 0);
    append_option(options, "--process", scope_options.process);
    append_option(options, "--thread", scope_options.thread);
    html_text(html_key(page->data, "scopeOptions"), options->str);
}

/* --- Tables --- */

void html_add_table(const Page *page, const char *key, Table *taken, const char *command)
{
    g_autoptr(Table) table = taken;
    if (table)
        html_table(page, html_key(page->data, key), table, command);
}

Table *html_add_ranking(const Page *page, const char *name, Ranking *rank, const char *by,
                        unsigned rows, GError **error)
{
    Table *table = rank(page->call, page->scope, by, rows, error);
    g_autofree char *key = g_strdup_printf("%s_%s", name, by);
    g_autofree char *command = g_strdup_printf("%s --by %s -n %u%s", name, by, rows,
                                               page->call->joined ? " --run all" : "");
    if (table)
        html_table(page, html_key(page->data, key), table, command);
    return table;
}

bool html_add_kinds(const Page *page, GError **error)
{
    static const char *const kinds[] = {"class", "extension", "opcode"};
    for (size_t i = 0; page->scope->profile->config.exec && i < G_N_ELEMENTS(kinds); i++) {
        g_autoptr(Table) table =
            html_add_ranking(page, "top", top_table, kinds[i], LONG_TABLE, error);
        if (!table)
            return false;
    }
    return true;
}

const Cell *html_cell_named(const Table *table, size_t row, const char *name)
{
    size_t column = 0;
    while (!g_str_equal(table_column_at(table, column)->name, name))
        column++;
    return table_cell_at(table, row, column);
}

GPtrArray *html_functions_in(const Table *table, const Profile *profile)
{
    GPtrArray *functions = g_ptr_array_new();
    for (size_t row = 0; row < table_row_count(table); row++) {
        uint32_t module = 0;
        while (!g_str_equal(profile->modules[module].name,
                            html_cell_named(table, row, "module")->text))
            module++;
        uint64_t address = html_cell_named(table, row, "addr")->number;
        g_ptr_array_add(functions, (void *)locate_function_at(profile, module, address));
    }
    return functions;
}

void html_add_warnings(const Page *page)
{
    const GPtrArray *lists[] = {command_warnings(),
                                page->sources ? sources_warnings(page->sources) : NULL};
    html_put(html_key(page->data, "warnings"), "[");
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (unsigned each = 0; lists[i] && each < MIN(lists[i]->len, SHORT_TABLE); each++)
            html_short_text(page->data, lists[i]->pdata[each]);
    g_string_append_c(page->data, ']');
}
