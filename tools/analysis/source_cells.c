#include "tools/analysis/source_cells.h"

#include "base/names.h"
#include "debug/demangle.h"

enum { TAB_STOP = 4, DEEPEST_INDENT = 8 };

char *source_spaced(const char *text)
{
    GString *spaced = g_string_new(NULL);
    for (; *text; text++) {
        bool blank = g_ascii_isspace(*text);
        do
            g_string_append_c(spaced, blank ? ' ' : *text);
        while (*text == '\t' && spaced->len % TAB_STOP);
    }
    return g_strchomp(g_string_free(spaced, false));
}

char *source_brief_name(const char *inlined)
{
    g_autofree char *name = inlined ? demangle(inlined) : NULL;
    return inlined ? name_bare(name ? name : inlined) : NULL;
}

void source_name_cell(Table *table, const char *inlined)
{
    g_autofree char *name = inlined ? demangle(inlined) : NULL;
    table_text(table, name ? name : inlined);
}

void source_place_cells(Table *table, const char *path, int line)
{
    table_text(table, path);
    if (path)
        table_id(table, line);
    else
        table_null(table);
}

void source_line_cells(Table *table, const char *path, int line, Format format)
{
    if (format != FORMAT_TABLE || !path) {
        source_place_cells(table, path, line);
        return;
    }
    g_autofree char *name = g_path_get_basename(path);
    table_text(table, path);
    table_textf(table, "%s:%d", name, line);
}

static void remark_on(const SourceTrail *trail, Table *table, const char *column, unsigned depth)
{
    const SourcePlace *place = &trail->frames[trail->count - 1 - depth];
    const char *text = sources_text(trail->sources, trail->module, place->path, place->line);
    g_autofree char *spaced = source_spaced(text ? text : "");
    g_autofree char *file = g_path_get_basename(place->path);
    g_autofree char *name = source_brief_name(place->inlined);
    table_remark(table, column, LOOK_SOURCE, "%*s%s:%d%s%s  %s",
                 (int)MIN(depth, DEEPEST_INDENT) * 2, "", file, place->line, name ? " in " : "",
                 name ? name : "", g_strchug(spaced));
}

void source_trail_follow(SourceTrail *trail, Table *table, const char *column, uint64_t address)
{
    SourceTrail before = *trail;
    trail->count = sources_frames(trail->sources, trail->module, address, trail->frames);
    unsigned same = 0;
    while (same < MIN(trail->count, before.count) &&
           sources_compare(&trail->frames[trail->count - 1 - same],
                           &before.frames[before.count - 1 - same]) == 0)
        same++;
    if (same && same == trail->count && before.count > same)
        same--; /* back from an inlined call */
    for (unsigned depth = same; depth < trail->count; depth++)
        remark_on(trail, table, column, depth);
    if (before.count && !trail->count)
        table_remark(table, column, LOOK_SOURCE, "(no line)");
}

void source_trail_cells(const SourceTrail *trail, Table *table)
{
    SourcePlace place = trail->count ? trail->frames[0] : (SourcePlace){0};
    source_place_cells(table, place.path, place.line);
    source_name_cell(table, place.inlined);
    g_autoptr(GString) calls = g_string_new(NULL);
    for (unsigned i = 1; i < trail->count; i++)
        g_string_append_printf(calls, "%s%s:%d", i > 1 ? "; " : "", trail->frames[i].path,
                               trail->frames[i].line);
    table_text(table, calls->len ? calls->str : NULL);
}
