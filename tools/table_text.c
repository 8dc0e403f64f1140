/* A table as aligned text. */
#include "tools/cell.h"

#include "base/text.h"

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define PLAIN "\033[m"

enum {
    GAP = 2,
    NARROWEST_TEXT = 12,
    COMFORTABLE_TEXT = 32, /* text is cut to this before any column is left out */
};

static unsigned character_width(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    if (character < 0x80)
        return 1;
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

static unsigned width_of(const char *text)
{
    unsigned width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

/* The caller frees it. */
static char *cell_text(const Cell *cell)
{
    if (cell->kind == CELL_NULL)
        return g_strdup("-");
    if (cell->kind == CELL_TEXT)
        return text_plain(cell->text);
    if (cell->kind == CELL_COUNT)
        return g_strdup(text_count(cell->number).text);
    GString *text = g_string_new(NULL);
    cell_append_number(cell, text);
    return g_string_free(g_string_append(text, cell->kind == CELL_PERCENT ? "%" : ""), false);
}

static void pad(GString *out, unsigned count)
{
    while (count--)
        g_string_append_c(out, ' ');
}

static void end_line(GString *out)
{
    while (out->len && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

static void append_styled(GString *out, const char *text, TableStyle style, const char *look)
{
    if (style.colour && look)
        g_string_append_printf(out, "%s%s" PLAIN, look, text);
    else
        g_string_append(out, text);
}

static void append_heading(GString *out, const char *heading, TableStyle style)
{
    g_autofree char *plain = text_plain(heading);
    append_styled(out, plain, style, BOLD);
    end_line(out);
}

/* Shortens the text in place to `width`, ending it with two dots. */
static void cut(char *text, unsigned width)
{
    if (width_of(text) <= width)
        return;
    for (unsigned used = 0; used + character_width(text) + 2 <= width;
         text = g_utf8_next_char(text))
        used += character_width(text);
    g_strlcpy(text, "..", sizeof "..");
}

/* --- Rows --- */

typedef struct {
    unsigned width;
    bool shown, numeric, filled;
} Layout;

static Layout *measure(const Table *table)
{
    Layout *layouts = g_new0(Layout, table->columns->len);
    for (size_t i = 0; i < table->columns->len; i++) {
        const Column *column = table_column_at(table, i);
        Layout *layout = &layouts[i];
        g_autofree char *name = text_plain(column->name);
        unsigned name_width = width_of(name);
        layout->width = MAX(name_width, column->width);
        for (size_t row = 0; !column->hidden && row < table_row_count(table); row++) {
            const Cell *cell = table_cell_at(table, row, i);
            g_autofree char *text = cell_text(cell);
            unsigned width = width_of(text);
            layout->width = MAX(layout->width, width);
            layout->numeric |= cell->kind > CELL_TEXT;
            layout->filled |= cell->kind != CELL_NULL;
        }
        layout->shown =
            !column->hidden && (layout->filled || !column->optional || table->streaming);
    }
    return layouts;
}

/* The width of a row if no text were wider than `longest`. */
static unsigned row_width(const Table *table, const Layout *layouts, unsigned longest)
{
    unsigned width = 0;
    for (size_t i = 0; i < table->columns->len; i++)
        if (layouts[i].shown)
            width += (width ? GAP : 0) +
                     (layouts[i].numeric ? layouts[i].width : MIN(layouts[i].width, longest));
    return width;
}

static void fit(const Table *table, Layout *layouts, unsigned width)
{
    for (unsigned turn = 1;
         turn <= table->optional_count && row_width(table, layouts, COMFORTABLE_TEXT) > width;
         turn++)
        for (size_t i = 0; i < table->columns->len; i++)
            layouts[i].shown &= table_column_at(table, i)->optional != turn;

    unsigned longest = MAX(width, NARROWEST_TEXT);
    while (longest > NARROWEST_TEXT && row_width(table, layouts, longest) > width)
        longest--;
    for (size_t i = 0; i < table->columns->len; i++)
        if (!layouts[i].numeric)
            layouts[i].width = MIN(layouts[i].width, longest);
}

/* Takes `text`. */
static void append_cell(GString *out, char *text, const Layout *layout, TableStyle style,
                        const char *look)
{
    cut(text, layout->width);
    unsigned spare = layout->width - width_of(text);
    pad(out, layout->numeric ? spare : 0);
    append_styled(out, text, style, look);
    pad(out, (layout->numeric ? 0 : spare) + GAP);
    g_free(text);
}

static void render_header(const Table *table, const Layout *layouts, TableStyle style, GString *out)
{
    if (table->title)
        append_heading(out, table->title, style);
    for (size_t i = 0; i < table->columns->len; i++)
        if (layouts[i].shown)
            append_cell(out, text_plain(table_column_at(table, i)->name), &layouts[i], style, BOLD);
    end_line(out);
}

static void render_rows(const Table *table, TableStyle style, GString *out)
{
    g_autofree Layout *layouts = measure(table);
    if (style.width && !table->streaming)
        fit(table, layouts, style.width);
    if (!table->started)
        render_header(table, layouts, style, out);
    for (size_t row = 0; row < table_row_count(table); row++) {
        for (size_t i = 0; i < table->columns->len; i++) {
            const Cell *cell = table_cell_at(table, row, i);
            bool faint = cell->kind == CELL_NULL || cell->kind == CELL_ADDRESS;
            if (layouts[i].shown)
                append_cell(out, cell_text(cell), &layouts[i], style, faint ? FAINT : NULL);
        }
        end_line(out);
    }
}

void table_flush_text(Table *table, TableStyle style, GString *out)
{
    g_autofree Layout *layouts = measure(table);
    for (size_t i = 0; i < table->columns->len; i++)
        table_column_at(table, i)->width = layouts[i].width;
    render_rows(table, style, out);
}

unsigned table_text_width(const Table *table)
{
    g_autofree Layout *layouts = measure(table);
    return row_width(table, layouts, G_MAXUINT);
}

/* --- Records --- */

static bool field_is_shown(const Table *table, size_t i)
{
    const Column *column = table_column_at(table, i);
    return !column->hidden && !(column->optional && table_cell_at(table, 0, i)->kind == CELL_NULL);
}

static void render_record(const Table *table, TableStyle style, GString *out)
{
    size_t count = table_row_count(table) ? table->columns->len : 0;
    unsigned name_width = 0;
    for (size_t i = 0; i < count; i++)
        if (field_is_shown(table, i))
            name_width = MAX(name_width, strlen(table_column_at(table, i)->name));

    const char *heading = table->title;
    for (size_t i = 0; i < count; i++) {
        const Column *column = table_column_at(table, i);
        heading = column->section ? column->section : heading;
        if (!field_is_shown(table, i))
            continue;
        if (heading)
            append_heading(g_string_append(out, i ? "\n" : ""), g_steal_pointer(&heading), style);
        g_autofree char *text = cell_text(table_cell_at(table, 0, i));
        g_string_append_printf(out, "  %-*s  %s", (int)name_width, column->name, text);
        end_line(out);
    }
}

void table_render_text(const Table *table, TableStyle style, GString *out)
{
    if (table->shape == TABLE_RECORD)
        render_record(table, style, out);
    else
        render_rows(table, style, out);
    for (unsigned i = 0; i < table->notes->len; i++) {
        append_styled(out, table->notes->pdata[i], style, FAINT);
        end_line(out);
    }
}
