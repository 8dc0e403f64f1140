/* A command's table as a value of the page's data. */
#include "tools/html/html.h"

#include "tools/cli/cell.h"

#include <inttypes.h>

/* Its first cell that is not null, or NULL. */
static const Cell *first_filled(const Table *table, size_t column)
{
    for (size_t row = 0; row < table_row_count(table); row++)
        if (table_cell_at(table, row, column)->kind != CELL_NULL)
            return table_cell_at(table, row, column);
    return NULL;
}

static bool is_blank(const Table *table, size_t column)
{
    for (size_t row = 0; row < table_row_count(table); row++)
        if (table_cell_at(table, row, column)->kind != CELL_NULL &&
            !table_cell_at(table, row, column)->blank)
            return false;
    return true;
}

static const char *kind_name(const Cell *cell)
{
    switch (cell ? cell->kind : CELL_NULL) {
    case CELL_NULL:
        return "null";
    case CELL_TEXT:
        return "text";
    case CELL_ADDRESS:
        return "address";
    case CELL_ID:
        return "id";
    case CELL_PERCENT:
        return "percent";
    default:
        return "number";
    }
}

static void add_column(GString *out, const Table *table, size_t index)
{
    const Column *column = table_column_at(table, index);
    const Cell *cell = first_filled(table, index);
    html_put(out, "{");
    html_text(html_key(out, "name"), column->name);
    html_text(html_key(out, "kind"), kind_name(cell));
    html_count(html_key(out, "decimals"), cell ? MAX(cell->decimals, 0) : 0);
    html_put(html_key(out, "signed"), cell && cell->with_sign ? "true" : "false");
    html_text(html_key(out, "section"), column->section);
    html_put(html_key(out, "hidden"),
             column->hidden || is_blank(table, index) ? "true}" : "false}");
}

static bool holds_names(const Column *column)
{
    static const char *const names[] = {"function", "first",  "second", "third",
                                        "source",   "target", "struct", "field",
                                        "variable", "type",   NULL};
    return g_strv_contains(names, column->name);
}

static void add_cell(const Page *page, GString *out, const Table *table, size_t row, size_t index)
{
    const Column *column = table_column_at(table, index);
    const Cell *cell = table_cell_at(table, row, index);
    if (cell->kind == CELL_ID && g_str_has_suffix(column->name, "block"))
        page->named_blocks[cell->number - 1] = true;

    if (cell->kind == CELL_NULL)
        html_text(out, NULL);
    else if (cell->kind == CELL_ADDRESS)
        html_put(out, "\"0x%" PRIx64 "\"", cell->number);
    else if (cell->kind != CELL_TEXT)
        cell_append_number(cell, html_separate(out));
    else if (table->shape == TABLE_RECORD)
        html_text(out, cell->text);
    else if (holds_names(column))
        html_name(page, out, cell->text);
    else
        html_short_text(out, cell->text);
}

void html_table(const Page *page, GString *out, const Table *table, const char *command)
{
    html_put(out, "{");
    html_text(html_key(out, "name"), table->name);
    html_text(html_key(out, "title"), table->title);
    html_text(html_key(out, "command"), command);
    html_put(html_key(out, "record"), table->shape == TABLE_RECORD ? "true" : "false");
    html_put(html_key(out, "columns"), "[");
    for (size_t i = 0; i < table->columns->len; i++)
        add_column(out, table, i);
    html_put(html_key(g_string_append_c(out, ']'), "rows"), "[");
    for (size_t row = 0; row < table_row_count(table); row++) {
        html_put(out, "[");
        for (size_t i = 0; i < table->columns->len; i++)
            add_cell(page, out, table, row, i);
        g_string_append_c(out, ']');
    }
    html_put(html_key(g_string_append_c(out, ']'), "notes"), "[");
    for (unsigned i = 0; i < table->notes->len; i++)
        html_text(out, table->notes->pdata[i]);
    g_string_append(out, "]}");
}
