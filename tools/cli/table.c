#include "tools/cli/cell.h"

#include "base/text.h"
#include "tools/cli/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* --- Building --- */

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

static void mark_columns(Table *table, const char *columns, bool hide)
{
    g_auto(GStrv) names = g_strsplit(columns, " ", -1);
    for (char **name = names; *name; name++) {
        for (size_t i = 0; i < table->columns->len; i++) {
            Column *column = table_column_at(table, i);
            if (!g_str_equal(column->name, *name))
                continue;
            if (hide)
                column->hidden = true;
            else
                column->optional = ++table->optional_count;
        }
    }
}

void table_hide(Table *table, const char *columns)
{
    mark_columns(table, columns, true);
}

void table_optional(Table *table, const char *columns)
{
    mark_columns(table, columns, false);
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

/* --- CSV and JSON --- */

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

static void render_csv(const Table *table, GString *out)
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

/* Invalid UTF-8 becomes U+FFFD. With < escaped, the result can sit in an HTML script element. */
static void append_json_text(const char *text, GString *out)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_c(out, '"');
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '"' || character == '\\')
            g_string_append_printf(out, "\\%c", *at);
        else if (character == '<' || (character <= G_MAXUINT16 && !g_unichar_isprint(character)))
            g_string_append_printf(out, "\\u%04x", character);
        else
            g_string_append_unichar(out, character);
    }
    g_string_append_c(out, '"');
}

static void append_json_cell(const Cell *cell, GString *out)
{
    if (cell->kind == CELL_NULL)
        g_string_append(out, "null");
    else if (cell->kind == CELL_TEXT)
        append_json_text(cell->text, out);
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
        append_json_text(table_column_at(table, i)->name, out);
        append_json_cell(table_cell_at(table, row, i), g_string_append(out, ": "));
    }
    g_string_append_c(out, '}');
}

/* Leaves the array open. */
static void append_json_rows(const Table *table, GString *out)
{
    g_string_append(out, table->started ? "" : "[");
    for (size_t row = 0; row < table_row_count(table); row++)
        append_json_row(table, row, g_string_append(out, row || table->started ? ",\n  " : "\n  "));
}

static void append_json(const Table *table, GString *out)
{
    if (table->shape == TABLE_RECORD) {
        append_json_row(table, 0, out);
        return;
    }
    append_json_rows(table, out);
    g_string_append(out, table->started || table_row_count(table) ? "\n]" : "]");
}

/* --- Printing --- */

TableStyle table_stdout_style(Format format)
{
    enum { USUAL_WIDTH = 80 };
    TableStyle style = {.format = format};
    if (!isatty(STDOUT_FILENO))
        return style;
    const char *no_colour = g_getenv("NO_COLOR");
    const char *columns = g_getenv("COLUMNS");
    struct winsize size;
    style.colour = !(no_colour && no_colour[0]) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    style.width = columns ? g_ascii_strtoull(columns, NULL, 10) : 0;
    if (!style.width)
        style.width =
            ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
    return style;
}

void table_render(const Table *table, TableStyle style, GString *out)
{
    if (style.format == FORMAT_TABLE) {
        table_render_text(table, style, out);
    } else if (style.format == FORMAT_CSV) {
        render_csv(table, out);
    } else {
        append_json(table, out);
        g_string_append_c(out, '\n');
    }
}

static void print_notes_aside(const Table *table, Format format)
{
    for (unsigned i = 0; format != FORMAT_TABLE && i < table->notes->len; i++)
        fprintf(stderr, "tbstats: %s\n", (const char *)table->notes->pdata[i]);
}

static void print_out(const GString *out)
{
    progress_wipe();
    fwrite(out->str, 1, out->len, stdout);
}

void table_print(const Table *table, Format format)
{
    g_autoptr(GString) out = g_string_new(NULL);
    table_render(table, table_stdout_style(format), out);
    print_out(out);
    print_notes_aside(table, format);
}

void table_flush(Table *table, Format format)
{
    if (!table_row_count(table))
        return;
    g_autoptr(GString) out = g_string_new(NULL);
    table->streaming = true;
    if (format == FORMAT_TABLE)
        table_flush_text(table, table_stdout_style(format), out);
    else if (format == FORMAT_CSV)
        render_csv(table, out);
    else
        append_json_rows(table, out);
    print_out(out);
    g_array_set_size(table->remarks, 0);
    table->started = true;
    g_array_set_size(table->cells, 0);
    g_string_chunk_clear(table->cell_strings);
}

void table_print_all(Table *const *tables, size_t count, const Table *csv, Format format)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        if (!tables[i])
            continue;
        print_notes_aside(tables[i], format);
        if (format == FORMAT_TABLE) {
            g_string_append(out, out->len ? "\n" : "");
            table_render_text(tables[i], table_stdout_style(format), out);
        } else if (format == FORMAT_JSON) {
            append_json_text(tables[i]->name, g_string_append(out, out->len ? ",\n" : "{\n"));
            append_json(tables[i], g_string_append(out, ": "));
        }
    }
    if (format == FORMAT_JSON)
        g_string_append(out, out->len ? "\n}\n" : "{}\n");
    else if (format == FORMAT_CSV)
        render_csv(csv, out);
    print_out(out);
}
