/* Filling a table. */
#include "tools/cli/cell.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

static const char *keep(Table *table, const char *text)
{
    return text ? g_string_chunk_insert(table->strings, text) : NULL;
}

Table *table_new(TableShape shape, const char *name, const char *title, const char *columns)
{
    enum { STRING_BLOCK = 4096 };
    Table *table = g_new0(Table, 1);
    table->shape = shape;
    table->strings = g_string_chunk_new(STRING_BLOCK);
    table->cell_strings = g_string_chunk_new(STRING_BLOCK);
    table->name = keep(table, name);
    table->title = keep(table, title);
    table->columns = g_array_new(false, false, sizeof(Column));
    table->cells = g_array_new(false, false, sizeof(Cell));
    table->remarks = g_array_new(false, false, sizeof(Remark));
    table->notes = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) names = g_strsplit(columns ? columns : "", " ", -1);
    for (char **each = names; *each; each++)
        table_column(table, *each);
    return table;
}

void table_free(Table *table)
{
    if (!table)
        return;
    g_array_unref(table->columns);
    g_array_unref(table->cells);
    g_array_unref(table->remarks);
    g_ptr_array_unref(table->notes);
    g_string_chunk_free(table->strings);
    g_string_chunk_free(table->cell_strings);
    g_free(table);
}

void table_column(Table *table, const char *name)
{
    Column column = {.name = keep(table, name), .section = table->next_section};
    table->next_section = NULL;
    g_array_append_val(table->columns, column);
}

Table *table_field(Table *table, const char *name)
{
    table_column(table, name);
    return table;
}

void table_section(Table *table, const char *title)
{
    table->next_section = keep(table, title);
}

typedef enum { MARK_HIDDEN, MARK_OPTIONAL, MARK_NAMES } Mark;

static void mark_columns(Table *table, const char *columns, Mark mark)
{
    g_auto(GStrv) names = g_strsplit(columns, " ", -1);
    for (char **name = names; *name; name++) {
        for (size_t i = 0; i < table->columns->len; i++) {
            Column *column = table_column_at(table, i);
            if (!g_str_equal(column->name, *name))
                continue;
            column->hidden |= mark == MARK_HIDDEN;
            column->holds_names |= mark == MARK_NAMES;
            if (mark == MARK_OPTIONAL)
                column->optional = ++table->optional_count;
        }
    }
}

void table_hide(Table *table, const char *columns)
{
    mark_columns(table, columns, MARK_HIDDEN);
}

void table_optional(Table *table, const char *columns)
{
    mark_columns(table, columns, MARK_OPTIONAL);
}

void table_names(Table *table, const char *columns)
{
    mark_columns(table, columns, MARK_NAMES);
}

/* The index of the first column of that name, or the count of columns. */
static size_t find_column(const Table *table, const char *name)
{
    size_t i = 0;
    while (i < table->columns->len && !g_str_equal(table_column_at(table, i)->name, name))
        i++;
    return i;
}

void table_keep(Table *table, const char *column)
{
    size_t i = find_column(table, column);
    if (i < table->columns->len) {
        table_column_at(table, i)->hidden = false;
        table_column_at(table, i)->optional = 0;
    }
}

static Cell *latest_cell(const Table *table)
{
    return &g_array_index(table->cells, Cell, table->cells->len - 1);
}

static void add(Table *table, Cell cell)
{
    g_array_append_val(table->cells, cell);
}

void table_null(Table *table)
{
    add(table, (Cell){.kind = CELL_NULL});
}

void table_text(Table *table, const char *text)
{
    if (text)
        add(table, (Cell){CELL_TEXT, .text = g_string_chunk_insert(table->cell_strings, text)});
    else
        table_null(table);
}

void table_textf(Table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    table_text(table, text);
}

void table_id(Table *table, int64_t number)
{
    add(table, (Cell){.kind = CELL_ID, .number = number});
}

void table_count(Table *table, uint64_t count)
{
    table_count_if(table, true, count);
}

void table_count_if(Table *table, bool recorded, uint64_t count)
{
    add(table, (Cell){.kind = recorded ? CELL_COUNT : CELL_NULL, .number = count});
}

void table_address(Table *table, uint64_t address)
{
    add(table, (Cell){.kind = CELL_ADDRESS, .number = address, .look = LOOK_FAINT});
}

void table_real(Table *table, double number, int decimals)
{
    add(table, (Cell){isfinite(number) ? CELL_REAL : CELL_NULL, decimals, .real = number});
}

void table_percent(Table *table, double part, double whole)
{
    double percent = whole == 0 ? NAN : 100 * part / whole;
    add(table, (Cell){isfinite(percent) ? CELL_PERCENT : CELL_NULL, 2, .real = percent});
}

void table_delta(Table *table, int64_t difference)
{
    add(table, (Cell){.kind = CELL_COUNT, .number = difference, .with_sign = true});
}

void table_change(Table *table, double part, double whole)
{
    table_percent(table, part, whole);
    latest_cell(table)->with_sign = true;
}

void table_share(Table *table, uint64_t part, uint64_t whole)
{
    enum { HOT_ONE_IN = 20, WARM_ONE_IN = 100 };
    table_percent(table, (double)part, (double)whole);
    latest_cell(table)->blank = part == 0;
    if (part > whole / WARM_ONE_IN)
        table_look(table, part > whole / HOT_ONE_IN ? LOOK_HOT : LOOK_WARM);
}

void table_blanks(Table *table, const char *columns)
{
    for (const char *at = columns; at; at = strchr(at + 1, ' '))
        add(table, (Cell){.kind = CELL_NULL, .blank = true});
}

void table_look(Table *table, Look look)
{
    latest_cell(table)->look = look;
}

void table_blank_latest(Table *table)
{
    latest_cell(table)->blank = true;
}

void table_remark(Table *table, const char *column, Look look, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *plain = text_plain(text);
    Remark remark = {table_row_count(table), find_column(table, column), look,
                     g_string_chunk_insert(table->cell_strings, plain)};
    g_array_append_val(table->remarks, remark);
}

void table_note(Table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *note = g_strdup_vprintf(format, args);
    va_end(args);
    g_ptr_array_add(table->notes, text_plain(note));
}

size_t table_row_count(const Table *table)
{
    return table->columns->len ? table->cells->len / table->columns->len : 0;
}

void cell_append_number(const Cell *cell, GString *out)
{
    if (cell->kind == CELL_ADDRESS)
        g_string_append_printf(out, "0x%" PRIx64, cell->number);
    else if (cell->kind == CELL_ID || (cell->kind == CELL_COUNT && cell->with_sign))
        g_string_append_printf(out, "%" PRId64, (int64_t)cell->number);
    else if (cell->kind == CELL_COUNT)
        g_string_append_printf(out, "%" PRIu64, cell->number);
    else if (cell->decimals == TABLE_ALL_DECIMALS)
        g_string_append_printf(out, "%.15g", cell->real);
    else
        g_string_append_printf(out, "%.*f", cell->decimals, cell->real);
}

char *cell_text(const Cell *cell)
{
    if (cell->blank || cell->kind == CELL_NULL)
        return g_strdup(cell->blank ? "" : "-");
    if (cell->kind == CELL_TEXT)
        return text_plain(cell->text);
    if (cell->kind == CELL_COUNT) {
        bool negative = cell->with_sign && (int64_t)cell->number < 0;
        const char *sign = negative ? "-" : cell->with_sign && cell->number ? "+" : "";
        return g_strconcat(sign, text_count(negative ? -cell->number : cell->number).text, NULL);
    }
    GString *text = g_string_new(cell->with_sign && cell->real > 0 ? "+" : "");
    cell_append_number(cell, text);
    return g_string_free(g_string_append(text, cell->kind == CELL_PERCENT ? "%" : ""), false);
}

bool table_shows_field(const Table *table, size_t column)
{
    const Column *field = table_column_at(table, column);
    const Cell *cell = table_cell_at(table, 0, column);
    return !field->hidden && !(field->optional && (cell->kind == CELL_NULL || cell->blank));
}
