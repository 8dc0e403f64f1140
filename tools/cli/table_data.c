/* A table as CSV or JSON. */
#include "tools/cli/cell.h"

#include "base/text.h"

#include <inttypes.h>

/* A spreadsheet takes text that starts with = + - or @ for a formula, unless an apostrophe leads.
 */
static void append_csv_text(const char *text, GString *out)
{
    g_autofree char *plain = text_plain(text);
    bool quoted = strpbrk(plain, ",\"") != NULL;
    if (quoted)
        g_string_append_c(out, '"');
    if (plain[0] && strchr("=+-@", plain[0]))
        g_string_append_c(out, '\'');
    for (const char *at = plain; *at; at++) {
        if (*at == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *at);
    }
    if (quoted)
        g_string_append_c(out, '"');
}

void table_render_csv(const Table *table, GString *out)
{
    size_t columns = table->columns->len;
    for (size_t i = 0; !table->started && i < columns; i++) {
        append_csv_text(table_column_at(table, i)->name, out);
        g_string_append_c(out, i + 1 < columns ? ',' : '\n');
    }
    for (size_t i = 0; i < table_row_count(table) * columns; i++) {
        const Cell *cell = table_cell_at(table, i / columns, i % columns);
        if (cell->kind == CELL_TEXT)
            append_csv_text(cell->text, out);
        else if (cell->kind != CELL_NULL)
            cell_append_number(cell, out);
        g_string_append_c(out, (i + 1) % columns ? ',' : '\n');
    }
}

static void append_json_cell(const Cell *cell, GString *out)
{
    if (cell->kind == CELL_NULL)
        g_string_append(out, "null");
    else if (cell->kind == CELL_TEXT)
        text_append_json(cell->text, out);
    else if (cell->kind == CELL_ADDRESS)
        g_string_append_printf(out, "\"0x%" PRIx64 "\"", cell->number);
    else
        cell_append_number(cell, out);
}

static void append_json_row(const Table *table, size_t row, GString *out)
{
    g_string_append_c(out, '{');
    for (size_t i = 0; row < table_row_count(table) && i < table->columns->len; i++) {
        g_string_append(out, i ? ", " : "");
        text_append_json(table_column_at(table, i)->name, out);
        append_json_cell(table_cell_at(table, row, i), g_string_append(out, ": "));
    }
    g_string_append_c(out, '}');
}

void table_flush_json(const Table *table, GString *out)
{
    g_string_append(out, table->started ? "" : "[");
    for (size_t row = 0; row < table_row_count(table); row++)
        append_json_row(table, row, g_string_append(out, row || table->started ? ",\n  " : "\n  "));
}

void table_render_json(const Table *table, GString *out)
{
    if (table->shape == TABLE_RECORD) {
        append_json_row(table, 0, out);
        return;
    }
    table_flush_json(table, out);
    g_string_append(out, table->started || table_row_count(table) ? "\n]" : "]");
}
