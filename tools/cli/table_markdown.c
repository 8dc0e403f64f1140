/* A table as GitHub's Markdown, with the columns that text has. Text that could be read as markup,
 * a link, an emoji or a mention goes in a code span. */
#include "tools/cli/cell.h"

#include "base/text.h"

static bool needs_span(const char *plain)
{
    static GRegex *markup;
    if (!markup)
        markup = g_regex_new(
            "www\\.|://|\\bGH-[0-9]|:[a-z+-][a-z0-9+-]*:", G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    return plain[strspn(plain, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " %'()+,-./:;")] ||
           plain[0] == ' ' || g_regex_match(markup, plain, 0, NULL);
}

/* A row is split at each | before its spans are read, so that is escaped even here. */
static void append_span(GString *out, const char *plain, bool in_row)
{
    g_autoptr(GString) fence = g_string_new("`");
    while (strstr(plain, fence->str))
        g_string_append_c(fence, '`');
    g_autoptr(GString) text = g_string_new(plain);
    if (in_row)
        g_string_replace(text, "|", "\\|", 0);
    const char *gap = fence->len > 1 ? " " : "";
    if (text->len)
        g_string_append_printf(out, "%s%s%s%s%s", fence->str, gap, text->str, gap, fence->str);
}

/* What lies between backquotes is code already. */
static void append_prose(GString *out, const char *text)
{
    g_autofree char *plain = text_plain(text);
    for (const char *at = plain; *at;) {
        const char *closing = *at == '`' ? strchr(at + 1, '`') : NULL;
        bool quoted = closing && (!closing[1] || strchr(" ,.;", closing[1]));
        size_t length = quoted ? (size_t)(closing + 1 - at) : MAX(strcspn(at, " "), 1);
        g_autofree char *word = g_strndup(at + quoted, length - (quoted ? 2 : 0));
        if (quoted || (*at != ' ' && needs_span(word)))
            append_span(out, word, false);
        else
            g_string_append(out, word);
        at += length;
    }
}

static void append_heading(GString *out, const char *heading)
{
    append_prose(g_string_append(out, "#### "), heading);
    g_string_append(out, "\n\n");
}

static void append_cell(GString *out, const Cell *cell, bool as_code)
{
    g_autofree char *text = cell_text(cell);
    g_string_append(out, "| ");
    if (cell->kind == CELL_TEXT && !cell->blank && (as_code || needs_span(text)))
        append_span(out, text, true);
    else
        g_string_append(out, text);
    g_string_append_c(out, ' ');
}

typedef struct {
    bool shown, numeric;
    bool as_code; /* one cell needs a span, so all get one, to look alike */
} Layout;

static Layout measure(const Table *table, size_t index)
{
    const Column *column = table_column_at(table, index);
    Layout layout = {.shown = !column->optional || table->streaming};
    for (size_t row = 0; row < table_row_count(table); row++) {
        const Cell *cell = table_cell_at(table, row, index);
        layout.shown |= cell->kind != CELL_NULL && !cell->blank;
        layout.numeric |= cell->kind > CELL_TEXT;
        layout.as_code |= cell->kind == CELL_TEXT && needs_span(cell->text);
    }
    layout.shown &= !column->hidden;
    return layout;
}

static void render_header(const Table *table, const Layout *layouts, GString *out)
{
    g_autoptr(GString) rule = g_string_new(NULL);
    if (table->title)
        append_heading(out, table->title);
    for (size_t i = 0; i < table->columns->len; i++) {
        if (!layouts[i].shown)
            continue;
        const char *name = table_column_at(table, i)->name;
        if (g_regex_match_simple("^[a-z][a-z0-9_]*$", name, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY,
                                 0))
            g_string_append_printf(out, "| %s ", name);
        else
            append_cell(out, &(Cell){CELL_TEXT, .text = name}, true);
        g_string_append(rule, layouts[i].numeric ? "|--:" : "|:--");
    }
    g_string_append_printf(out, "|\n%s|\n", rule->str);
}

/* It is a row of its own, in its column or the nearest before that. */
static void render_remark(const Table *table, const Remark *remark, const Layout *layouts,
                          GString *out)
{
    size_t place = 0;
    size_t shown = 0;
    for (size_t i = 0; i < table->columns->len; i++) {
        place = layouts[i].shown && i <= remark->column ? shown : place;
        shown += layouts[i].shown;
    }
    for (size_t i = 0; i < shown; i++)
        append_cell(out, &(Cell){CELL_TEXT, .text = remark->text, .blank = i != place}, true);
    g_string_append(out, "|\n");
}

void table_flush_markdown(const Table *table, GString *out)
{
    g_autofree Layout *layouts = g_new(Layout, table->columns->len);
    for (size_t i = 0; i < table->columns->len; i++)
        layouts[i] = measure(table, i);
    if (!table->started)
        render_header(table, layouts, out);
    const Remark *remarks = (const Remark *)table->remarks->data;
    for (size_t row = 0, next = 0; row <= table_row_count(table); row++) {
        for (; next < table->remarks->len && remarks[next].row == row; next++)
            render_remark(table, &remarks[next], layouts, out);
        if (row == table_row_count(table))
            break;
        for (size_t i = 0; i < table->columns->len; i++)
            if (layouts[i].shown)
                append_cell(out, table_cell_at(table, row, i), layouts[i].as_code);
        g_string_append(out, "|\n");
    }
}

/* Each section is a table of names and values. */
static void render_record(const Table *table, GString *out)
{
    const char *heading = table->title;
    bool started = false;
    for (size_t i = 0; table_row_count(table) && i < table->columns->len; i++) {
        const Column *column = table_column_at(table, i);
        heading = column->section ? column->section : heading;
        if (!table_shows_field(table, i))
            continue;
        if (heading)
            append_heading(g_string_append(out, started ? "\n" : ""), heading);
        if (heading || !started)
            g_string_append(out, "| name | value |\n|:--|:--|\n");
        heading = NULL;
        started = true;
        g_string_append_printf(out, "| %s ", column->name);
        append_cell(out, table_cell_at(table, 0, i), false);
        g_string_append(out, "|\n");
    }
}

void table_render_markdown(const Table *table, GString *out)
{
    if (table->shape == TABLE_RECORD)
        render_record(table, out);
    else
        table_flush_markdown(table, out);
    for (unsigned i = 0; i < table->notes->len; i++) {
        append_prose(g_string_append_c(out, '\n'), table->notes->pdata[i]);
        g_string_append_c(out, '\n');
    }
}
