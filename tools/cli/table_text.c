/* A table as aligned text. */
#include "tools/cli/cell.h"

#include "base/names.h"
#include "base/text.h"

enum {
    GAP = 2,
    NARROWEST_TEXT = 12,
    COMFORTABLE_TEXT = 28, /* text is cut to this before any column is left out */
    WIDEST_NAME = 100,     /* even where there is no limit */
    DOTS = sizeof ".." - 1,
};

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

static void append_styled(GString *out, const char *text, TableStyle style, Look look)
{
    static const char *const codes[] = {[LOOK_FAINT] = "2",
                                        [LOOK_BOLD] = "1",
                                        [LOOK_SOURCE] = "36",
                                        [LOOK_WARM] = "33",
                                        [LOOK_HOT] = "31"};
    if (style.colour && look != LOOK_PLAIN && text[0])
        g_string_append_printf(out, "\033[%sm%s\033[m", codes[look], text);
    else
        g_string_append(out, text);
}

/* Plain text that starts `indent` columns in, over as many lines as it needs. */
static void append_wrapped(GString *out, const char *text, unsigned indent, TableStyle style,
                           Look look)
{
    unsigned room = style.width ? MAX(style.width, indent + NARROWEST_TEXT) - indent : G_MAXUINT;
    g_auto(GStrv) lines = text_wrap(text, room);
    for (char **line = lines; *line; line++) {
        pad(out, line == lines ? 0 : indent);
        append_styled(out, *line, style, look);
        end_line(out);
    }
}

static void append_heading(GString *out, const char *heading, TableStyle style)
{
    g_autofree char *plain = text_plain(heading);
    append_wrapped(out, plain, 0, style, LOOK_BOLD);
}

/* What a cut text keeps. */
typedef enum { KEEP_START, KEEP_END, KEEP_NAME, KEEP_COMMAND } Keep;

static Keep keep_of(const Column *column)
{
    static const char *const names[] = {"function", "caller", "callee", NULL};
    static const char *const paths[] = {"file", "path", "program", NULL};
    if (g_str_equal(column->name, "command"))
        return KEEP_COMMAND;
    if (column->holds_names || g_strv_contains(names, column->name))
        return KEEP_NAME;
    return g_strv_contains(paths, column->name) ? KEEP_END : KEEP_START;
}

static char *cut_end(const char *text, unsigned width)
{
    return g_strdup_printf("%.*s..", (int)(text_head_end(text, width - DOTS) - text), text);
}

/* The program's folders go first, and then the last arguments. */
static char *cut_command(const char *text, unsigned width)
{
    const char *slash = text[0] == '\'' ? NULL : memrchr(text, '/', strcspn(text, " "));
    if (!slash || slash - text < DOTS)
        return cut_end(text, width);
    const char *tail = text_tail(text, width - DOTS);
    g_autofree char *rest = tail <= slash + 1 ? g_strdup(tail) : cut_end(slash + 1, width - DOTS);
    return g_strconcat("..", rest, NULL);
}

/* The caller frees it. */
static char *cut(const char *text, unsigned width, Keep keep)
{
    if (text_width(text) <= width)
        return g_strdup(text);
    if (keep == KEEP_NAME)
        return name_fit(text, width);
    if (keep == KEEP_END)
        return g_strconcat("..", text_tail(text, width - DOTS), NULL);
    return keep == KEEP_COMMAND ? cut_command(text, width) : cut_end(text, width);
}

/* --- Rows --- */

typedef struct {
    unsigned width;
    bool shown, numeric, filled;
    Keep keep;
} Layout;

static Layout *measure(const Table *table)
{
    Layout *layouts = g_new0(Layout, table->columns->len);
    for (size_t i = 0; i < table->columns->len; i++) {
        const Column *column = table_column_at(table, i);
        Layout *layout = &layouts[i];
        g_autofree char *name = text_plain(column->name);
        unsigned name_width = text_width(name);
        layout->width = MAX(name_width, column->width);
        for (size_t row = 0; !column->hidden && row < table_row_count(table); row++) {
            const Cell *cell = table_cell_at(table, row, i);
            g_autofree char *text = cell_text(cell);
            unsigned width = text_width(text);
            layout->width = MAX(layout->width, width);
            layout->numeric |= cell->kind > CELL_TEXT;
            layout->filled |= cell->kind != CELL_NULL && !cell->blank;
        }
        layout->keep = keep_of(column);
        if (layout->keep == KEEP_NAME && !table->streaming)
            layout->width = MIN(layout->width, WIDEST_NAME);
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

/* From the last to go to the first, takes back each optional column that there is room for. */
static void choose_optional(const Table *table, Layout *layouts, unsigned width)
{
    g_autofree Layout **by_turn = g_new0(Layout *, table->optional_count + 1);
    for (size_t i = 0; i < table->columns->len; i++) {
        unsigned turn = table_column_at(table, i)->optional;
        if (turn && layouts[i].shown) {
            by_turn[turn] = &layouts[i];
            layouts[i].shown = false;
        }
    }
    for (unsigned turn = table->optional_count; turn > 0; turn--) {
        if (!by_turn[turn])
            continue;
        by_turn[turn]->shown = true;
        by_turn[turn]->shown = row_width(table, layouts, COMFORTABLE_TEXT) <= width;
    }
}

/* Returns how many columns had to go that were not optional. */
static unsigned fit(const Table *table, Layout *layouts, unsigned width)
{
    choose_optional(table, layouts, width);
    unsigned lost = 0;
    for (size_t i = table->columns->len;
         i-- > 1 && row_width(table, layouts, NARROWEST_TEXT) > width;) {
        lost += layouts[i].shown;
        layouts[i].shown = false;
    }
    unsigned longest = MAX(width, NARROWEST_TEXT);
    while (longest > NARROWEST_TEXT && row_width(table, layouts, longest) > width)
        longest--;
    for (size_t i = 0; i < table->columns->len; i++)
        if (!layouts[i].numeric)
            layouts[i].width = MIN(layouts[i].width, longest);
    return lost;
}

/* Takes `whole`. */
static void append_cell(GString *out, char *whole, const Layout *layout, TableStyle style,
                        Look look)
{
    g_autofree char *text = cut(whole, layout->width, layout->keep);
    unsigned spare = layout->width - text_width(text);
    pad(out, layout->numeric ? spare : 0);
    append_styled(out, text, style, look);
    pad(out, (layout->numeric ? 0 : spare) + GAP);
    g_free(whole);
}

static void render_header(const Table *table, const Layout *layouts, TableStyle style, GString *out)
{
    if (table->title)
        append_heading(out, table->title, style);
    for (size_t i = 0; i < table->columns->len; i++)
        if (layouts[i].shown)
            append_cell(out, text_plain(table_column_at(table, i)->name), &layouts[i], style,
                        LOOK_BOLD);
    end_line(out);
}

static void render_remark(const Remark *remark, const Layout *layouts, TableStyle style,
                          GString *out)
{
    unsigned indent = 0;
    for (size_t i = 0; i < remark->column; i++)
        indent += layouts[i].shown ? layouts[i].width + GAP : 0;
    unsigned width = style.width ? MAX(style.width, NARROWEST_TEXT) : G_MAXUINT;
    indent = MIN(indent, width - NARROWEST_TEXT);
    g_autofree char *text = cut(remark->text, width - indent, KEEP_START);
    pad(out, indent);
    append_styled(out, text, style, remark->look);
    end_line(out);
}

static void render_row(const Table *table, size_t row, const Layout *layouts, TableStyle style,
                       GString *out)
{
    for (size_t i = 0; i < table->columns->len; i++) {
        const Cell *cell = table_cell_at(table, row, i);
        if (layouts[i].shown)
            append_cell(out, cell_text(cell), &layouts[i], style,
                        cell->kind == CELL_NULL ? LOOK_FAINT : cell->look);
    }
    end_line(out);
}

static void render_rows(const Table *table, TableStyle style, GString *out)
{
    g_autofree Layout *layouts = measure(table);
    unsigned lost = style.width && !table->streaming ? fit(table, layouts, style.width) : 0;
    if (!table->started)
        render_header(table, layouts, style, out);
    const Remark *remarks = (const Remark *)table->remarks->data;
    for (size_t row = 0, next = 0; row <= table_row_count(table); row++) {
        for (; next < table->remarks->len && remarks[next].row == row; next++)
            render_remark(&remarks[next], layouts, style, out);
        if (row < table_row_count(table))
            render_row(table, row, layouts, style, out);
    }
    g_autofree char *note =
        g_strdup_printf("no room for %s; a pipe gets all", text_amount(lost, "more column").text);
    if (lost)
        append_wrapped(out, note, 0, style, LOOK_FAINT);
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

static void render_record(const Table *table, TableStyle style, GString *out)
{
    size_t count = table_row_count(table) ? table->columns->len : 0;
    unsigned name_width = 0;
    for (size_t i = 0; i < count; i++)
        if (table_shows_field(table, i))
            name_width = MAX(name_width, strlen(table_column_at(table, i)->name));

    const char *heading = table->title;
    for (size_t i = 0; i < count; i++) {
        const Column *column = table_column_at(table, i);
        heading = column->section ? column->section : heading;
        if (!table_shows_field(table, i))
            continue;
        if (heading)
            append_heading(g_string_append(out, i ? "\n" : ""), g_steal_pointer(&heading), style);
        g_autofree char *text = cell_text(table_cell_at(table, 0, i));
        g_string_append_printf(out, "  %-*s  ", (int)name_width, column->name);
        append_wrapped(out, text, name_width + 2 * GAP, style, table_cell_at(table, 0, i)->look);
    }
}

void table_render_text(const Table *table, TableStyle style, GString *out)
{
    if (table->shape == TABLE_RECORD)
        render_record(table, style, out);
    else
        render_rows(table, style, out);
    for (unsigned i = 0; i < table->notes->len; i++)
        append_wrapped(out, table->notes->pdata[i], 0, style, LOOK_FAINT);
}
