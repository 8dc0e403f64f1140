/* A struct drawn field by field, with its holes and cache lines. */
#include "tools/commands/data/tables.h"

#include <inttypes.h>
#include <string.h>

enum { CACHE_LINE = 64, BAR_WIDTH = 12, MAX_LINES = 1000 };

typedef struct {
    char *name; /* NULL for a hole */
    Field field;
    uint64_t reads, writes;
    DataMisses misses;
} Line;

/* A struct is told from another of its name by its module and its size. */
typedef struct {
    const Type *type;
    uint32_t module;
    uint64_t accesses;
} Subject;

static bool is_named(const Type *type, const char *name)
{
    const char *tag = strchr(type->record, ' ');
    return g_str_equal(type->record, name) || g_str_equal(type->name, name) ||
           (tag && g_str_equal(tag + 1, name));
}

static bool is_subject(const Subject *subject, const DataSite *site, const Type *type)
{
    return site->function->module == subject->module && type->record == subject->type->record &&
           type->size == subject->type->size;
}

/* Unless it is asked for by name, only a struct will do. */
static Subject choose_subject(const DataReport *report, const char *name)
{
    g_autoptr(GHashTable) subjects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Subject best = {0};
    for (unsigned i = 0; i < report->sites->len; i++) {
        const DataSite *site = &g_array_index(report->sites, DataSite, i);
        for (unsigned h = 0; h < site->access->holder_count; h++) {
            const Type *type = site->access->holders[h].type;
            if (name ? !is_named(type, name) : type->kind != TYPE_STRUCT)
                continue;
            uint32_t module = site->function->module;
            char *key = g_strdup_printf("%u %" PRIu64 " %s", module, type->size, type->record);
            const Subject *known = g_hash_table_lookup(subjects, key);
            Subject subject = {type, module, site->executions + (known ? known->accesses : 0)};
            g_hash_table_insert(subjects, key, g_memdup2(&subject, sizeof subject));
            if (subject.accesses > best.accesses)
                best = subject;
        }
    }
    return best;
}

static uint64_t end_of(const Line *line)
{
    return line->field.offset + field_size(&line->field);
}

static void add_hole(GArray *lines, uint64_t end)
{
    uint64_t start = 0;
    for (unsigned i = 0; i < lines->len; i++)
        start = MAX(start, end_of(&g_array_index(lines, Line, i)));
    if (start < end) {
        Line hole = {.field = {.offset = start, .bit_size = MIN(end - start, UINT_MAX / 8) * 8}};
        g_array_append_val(lines, hole);
    }
}

/* A struct within it is opened up; an array or a union is one line. */
static void add_lines(GArray *lines, const Type *type, const char *prefix, uint64_t offset,
                      unsigned *steps)
{
    for (unsigned i = 0; i < type->count && ++*steps <= MAX_LINES; i++) {
        Line line = {.field = type->fields[i]};
        const char *own = line.field.name;
        line.field.offset += offset;
        if (line.field.type->kind == TYPE_STRUCT) {
            g_autofree char *inner = g_strconcat(prefix, own, ".", NULL);
            add_lines(lines, line.field.type, inner, line.field.offset, steps);
            continue;
        }
        add_hole(lines, line.field.offset);
        line.name = g_strconcat(prefix, own ?: "(anonymous)", NULL);
        g_array_append_val(lines, line);
    }
}

static void count_site(GArray *lines, const DataSite *site, uint64_t offset)
{
    for (Line *line = (Line *)lines->data; line < (Line *)lines->data + lines->len; line++) {
        bool is_open = line->name && line->field.type->is_open &&
                       line == &g_array_index(lines, Line, lines->len - 1);
        if (line->field.offset < offset + site->access->size &&
            (offset < end_of(line) || is_open)) {
            line->reads += site->access->reads ? site->executions : 0;
            line->writes += site->access->writes ? site->executions : 0;
            line->misses.l1d += site->misses.l1d;
            line->misses.ll += site->misses.ll;
        }
    }
}

static void add_row(const DataReport *report, Table *table, const Line *line)
{
    const Field *field = &line->field;
    uint64_t first = field->offset / CACHE_LINE;
    uint64_t last = (MAX(end_of(line), field->offset + 1) - 1) / CACHE_LINE;
    table_id(table, (int64_t)first);
    table_id(table, (int64_t)(last - first + 1));
    table_id(table, (int64_t)field->offset);
    table_id(table, (int64_t)field_size(field));
    table_text(table, line->name ?: "(hole)");
    if (line->name && field->bit_size)
        table_textf(table, "%s : %u", field->type->name, field->bit_size);
    else
        data_add_name(report, table, line->name ? field->type->name : NULL);
    table_count_if(table, line->name, line->reads);
    table_count_if(table, line->name, line->writes);
    data_add_misses(report, table, line->name, line->misses);
}

static Table *draw(const DataReport *report, const Subject *subject, const GArray *lines,
                   bool with_bars)
{
    const Type *type = subject->type;
    const char *module = report->profile->modules[subject->module].name;
    uint64_t cache_lines = (type->size + CACHE_LINE - 1) / CACHE_LINE;
    g_autofree char *title =
        g_strdup_printf("Layout of %s in %s: %" PRIu64 " bytes, %" PRIu64 " cache line%s",
                        type->record, module, type->size, cache_lines, cache_lines == 1 ? "" : "s");
    Table *table =
        table_new(TABLE_ROWS, "layout", title,
                  "module struct cache_line cache_lines offset size field type reads writes");
    data_miss_columns(report, table);
    table_hide(table, "module struct");
    if (with_bars)
        table_column(table, "heat");
    table_optional(table, "cache_lines heat type");
    uint64_t most = 1;
    for (const Line *line = (Line *)lines->data; line < (Line *)lines->data + lines->len; line++)
        most = line->name ? MAX(most, line->reads + line->writes) : most;
    for (const Line *line = (Line *)lines->data; line < (Line *)lines->data + lines->len; line++) {
        table_text(table, module);
        table_text(table, type->record);
        add_row(report, table, line);
        uint64_t accesses = line->name ? line->reads + line->writes : 0;
        int width = accesses ? 1 + (int)((double)accesses / (double)most * (BAR_WIDTH - 1)) : 0;
        if (with_bars)
            table_textf(table, "%.*s", width, "############");
    }
    return table;
}

static void clear_line(void *line)
{
    g_free(((Line *)line)->name);
}

Table *data_layout(const DataReport *report, const char *name, bool with_bars)
{
    Subject subject = choose_subject(report, name);
    if (!subject.type)
        return NULL;
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Line));
    g_array_set_clear_func(lines, clear_line);
    unsigned steps = 0;
    add_lines(lines, subject.type, "", 0, &steps);
    if (!subject.type->is_open && steps <= MAX_LINES)
        add_hole(lines, subject.type->size);
    for (unsigned i = 0; i < report->sites->len; i++) {
        const DataSite *site = &g_array_index(report->sites, DataSite, i);
        for (unsigned h = 0; h < site->access->holder_count; h++)
            if (is_subject(&subject, site, site->access->holders[h].type))
                count_site(lines, site, site->access->holders[h].offset);
    }
    Table *table = draw(report, &subject, lines, with_bars);
    if (steps > MAX_LINES)
        table_note(table, "only the first %d fields are shown", MAX_LINES);
    return table;
}
