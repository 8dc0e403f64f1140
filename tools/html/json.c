#include "tools/html/html.h"

#include "base/text.h"
#include "tools/cli/cell.h"

#include <inttypes.h>

enum { LONGEST_SHORT_TEXT = 400 }; /* bytes */

static GString *separate(GString *out)
{
    if (out->len && !strchr("[{:", out->str[out->len - 1]))
        g_string_append_c(out, ',');
    return out;
}

GString *html_key(GString *out, const char *key)
{
    html_text(out, key);
    return g_string_append_c(out, ':');
}

void html_put(GString *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_string_append_vprintf(separate(out), format, args);
    va_end(args);
}

void html_count(GString *out, uint64_t count)
{
    html_put(out, "%" PRIu64, count);
}

static void add_text(GString *out, const char *text, size_t longest)
{
    if (!text) {
        html_put(out, "null");
        return;
    }
    g_autofree char *plain = text_plain(text);
    if (strlen(plain) > longest) {
        *g_utf8_prev_char(plain + longest + 1) = '\0';
        g_autofree char *head = plain;
        plain = g_strconcat(head, "\u2026", NULL);
    }
    text_append_json(plain, separate(out));
}

void html_text(GString *out, const char *text)
{
    add_text(out, text, SIZE_MAX);
}

void html_short_text(GString *out, const char *text)
{
    add_text(out, text, LONGEST_SHORT_TEXT);
}

/* --- Tables --- */

/* Its first cell that is not null, or NULL. */
static const Cell *first_filled(const Table *table, size_t column)
{
    for (size_t row = 0; row < table_row_count(table); row++)
        if (table_cell_at(table, row, column)->kind != CELL_NULL)
            return table_cell_at(table, row, column);
    return NULL;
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
    html_put(html_key(out, "hidden"), column->hidden || !cell ? "true}" : "false}");
}

static void add_cell(GString *out, const Cell *cell, TableShape shape)
{
    if (cell->kind == CELL_NULL)
        html_text(out, NULL);
    else if (cell->kind == CELL_TEXT)
        (shape == TABLE_RECORD ? html_text : html_short_text)(out, cell->text);
    else if (cell->kind == CELL_ADDRESS)
        html_put(out, "\"0x%" PRIx64 "\"", cell->number);
    else
        cell_append_number(cell, separate(out));
}

void html_table(GString *out, const Table *table, const char *command)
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
            add_cell(out, table_cell_at(table, row, i), table->shape);
        g_string_append_c(out, ']');
    }
    html_put(html_key(g_string_append_c(out, ']'), "notes"), "[");
    for (unsigned i = 0; i < table->notes->len; i++)
        html_text(out, table->notes->pdata[i]);
    g_string_append(out, "]}");
}
