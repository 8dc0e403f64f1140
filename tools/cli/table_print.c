/* Printing tables in the chosen format. */
#include "tools/cli/cell.h"

#include "base/text.h"
#include "tools/cli/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool uses_markdown;

void table_use_markdown(void)
{
    uses_markdown = true;
}

TableStyle table_stdout_style(Format format)
{
    enum { USUAL_WIDTH = 80 };
    TableStyle style = {.format = format, .markdown = uses_markdown};
    if (uses_markdown || !isatty(STDOUT_FILENO))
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
    if (style.markdown) {
        table_render_markdown(table, out);
    } else if (style.format == FORMAT_TABLE) {
        table_render_text(table, style, out);
    } else if (style.format == FORMAT_CSV) {
        table_render_csv(table, out);
    } else {
        table_render_json(table, out);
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
    if (uses_markdown)
        table_flush_markdown(table, out);
    else if (format == FORMAT_TABLE)
        table_flush_text(table, table_stdout_style(format), out);
    else if (format == FORMAT_CSV)
        table_render_csv(table, out);
    else
        table_flush_json(table, out);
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
            table_render(tables[i], table_stdout_style(format), out);
        } else if (format == FORMAT_JSON) {
            text_append_json(tables[i]->name, g_string_append(out, out->len ? ",\n" : "{\n"));
            table_render_json(tables[i], g_string_append(out, ": "));
        }
    }
    if (format == FORMAT_JSON)
        g_string_append(out, out->len ? "\n}\n" : "{}\n");
    else if (format == FORMAT_CSV)
        table_render_csv(csv, out);
    print_out(out);
}
