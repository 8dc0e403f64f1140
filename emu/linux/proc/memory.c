#include "emu/linux/proc/memory.h"

#include "emu/linux/proc/lines.h"

#include <inttypes.h>

enum { NAME_COLUMN = 73, KIB = 1024 };

/* A line of maps, "START-END PERMISSIONS OFFSET DEVICE INODE NAME". In smaps, lines of "Key: value"
 * follow each. */
typedef struct {
    uint64_t start, end;
    bool is_writable, is_code, is_shared, has_disk;
    const char *name;
    int length; /* up to the name's padding */
} Area;

static bool parse_area(const char *line, Area *area)
{
    if (!g_ascii_isxdigit(line[0]) || g_ascii_isupper(line[0]))
        return false;
    char *rest = NULL;
    *area = (Area){.start = strtoull(line, &rest, 16)};
    area->end = strtoull(rest + 1, &rest, 16);
    area->is_writable = rest[2] == 'w';
    area->is_code = rest[3] == 'x';
    area->is_shared = rest[4] == 's';
    (void)strtoull(rest + strlen(" rwxp"), &rest, 16);
    area->has_disk = strtoull(rest, &rest, 16) != 0;
    (void)strtoull(strchr(rest, ' '), &rest, 10);
    area->length = (int)(rest - line);
    area->name = rest + strspn(rest, " ");
    return true;
}

static bool is_stack(const ImageBounds *bounds, const Area *area)
{
    return area->start <= bounds->stack_pointer && bounds->stack_pointer < area->end;
}

static const char *name_of(const Subject *subject, const Area *area)
{
    const ImageBounds *bounds = &subject->image.bounds;
    if (*area->name)
        return area->name;
    if (is_stack(bounds, area))
        return "[stack]";
    return area->start < subject->heap_end && area->end > bounds->heap ? "[heap]" : "";
}

void proc_print_maps(GString *out, const Subject *subject, char **lines)
{
    for (Area area; *lines; lines++) {
        if (!parse_area(*lines, &area)) {
            g_string_append_printf(out, "%s\n", *lines);
            continue;
        }
        const char *name = name_of(subject, &area);
        g_string_append_printf(out, "%-*.*s %s\n", *name ? NAME_COLUMN - 1 : 0, area.length, *lines,
                               name);
    }
}

/* A line is "START POLICY", the name of the heap or the stack, and then "anon=PAGES" and more. */
void proc_print_numa_maps(GString *out, const Subject *subject, char **lines)
{
    g_auto(GStrv) areas = proc_areas_beside(subject->place, "maps", subject->image.bounds.limit);
    Area area = {.name = ""};
    for (char **next = areas; *lines; lines++) {
        uint64_t start = strtoull(*lines, NULL, 16);
        while (area.end <= start && *next)
            parse_area(*next++, &area);
        const char *name = area.start == start && !*area.name ? name_of(subject, &area) : "";
        const char *pairs = strstr(*lines, " anon=") ?: strchr(*lines, '\0');
        g_string_append_len(out, *lines, pairs - *lines);
        if (*name)
            g_string_append_printf(out, " %.*s", (int)strlen(name) - 2, name + 1);
        g_string_append_printf(out, "%s\n", pairs);
    }
}

/* --- Sums over smaps --- */

typedef enum { ANONYMOUS, FILE_BACKED, SHARED_MEMORY, KIND_COUNT } PageKind;

typedef struct {
    MemoryUse use;
    uint64_t start, end;
    uint64_t proportional[KIND_COUNT];
    GHashTable *by_key;
} Sums;

static void add_area(Sums *sums, const Subject *subject, const Area *area)
{
    uint64_t size = (area->end - area->start) / KIB;
    sums->start = sums->end ? sums->start : area->start;
    sums->end = area->end;
    sums->use.size += size;
    if (is_stack(&subject->image.bounds, area))
        sums->use.stack += size;
    else if (area->is_writable && !area->is_shared)
        sums->use.data += size;
    else if (area->is_code && !area->is_writable)
        sums->use.library_code += size;
}

static uint64_t sum_of(const Sums *sums, const char *key)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(sums->by_key, key));
}

/* smaps does not say which of a private file's pages have been copied, so those count as a file's.
 */
static PageKind kind_of(const Area *area)
{
    return area->name[0] != '/'                 ? ANONYMOUS
           : area->is_shared && !area->has_disk ? SHARED_MEMORY
                                                : FILE_BACKED;
}

static void add_figure(Sums *sums, const Area *area, char *line)
{
    char *colon = strchr(line, ':');
    uint64_t value = colon ? strtoull(colon + 1, NULL, 10) : 0;
    if (!value)
        return;
    *colon = '\0';
    g_hash_table_insert(sums->by_key, line, GSIZE_TO_POINTER(sum_of(sums, line) + value));
    if (strcmp(line, "Pss") == 0)
        sums->proportional[kind_of(area)] += value;
    if (strcmp(line, "Rss") == 0 && kind_of(area) == SHARED_MEMORY)
        sums->use.shared_memory += value;
}

/* The keys of sums->by_key lie in `lines`. */
static void add_up(Sums *sums, const Subject *subject, char **lines)
{
    Area area = {.name = ""};
    for (; *lines; lines++) {
        if (parse_area(*lines, &area))
            add_area(sums, subject, &area);
        else
            add_figure(sums, &area, *lines);
    }
}

MemoryUse proc_memory_use(const Subject *subject)
{
    const ImageBounds *bounds = &subject->image.bounds;
    g_auto(GStrv) lines = proc_areas_beside(subject->place, "smaps", bounds->limit);
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    Sums sums = {.by_key = by_key};
    add_up(&sums, subject, lines);
    MemoryUse use = sums.use;
    use.program_code =
        MIN((page_up(bounds->code_end) - page_down(bounds->code)) / KIB, use.library_code);
    use.library_code -= use.program_code;
    use.resident = sum_of(&sums, "Rss");
    use.anonymous = sum_of(&sums, "Anonymous");
    use.swapped = sum_of(&sums, "Swap");
    return use;
}

void proc_print_rollup(GString *out, const Subject *subject, char **lines)
{
    static char *const kinds[KIND_COUNT] = {"Pss_Anon", "Pss_File", "Pss_Shmem"};
    g_auto(GStrv) areas = proc_areas_beside(subject->place, "smaps", subject->image.bounds.limit);
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    Sums sums = {.by_key = by_key};
    add_up(&sums, subject, areas);
    for (PageKind kind = 0; kind < KIND_COUNT; kind++)
        g_hash_table_insert(by_key, kinds[kind], GSIZE_TO_POINTER(sums.proportional[kind]));
    g_autofree char *range =
        g_strdup_printf("%08" PRIx64 "-%08" PRIx64 " ---p 00000000 00:00 0", sums.start, sums.end);
    for (Area area; *lines; lines++) {
        if (parse_area(*lines, &area)) {
            g_string_append_printf(out, "%-*s%s\n", NAME_COLUMN, range, area.name);
            continue;
        }
        g_autofree char *key = g_strndup(*lines, strcspn(*lines, ":"));
        g_string_append_printf(out, "%s:%*" PRIu64 " kB\n", key, 23 - (int)strlen(key),
                               sum_of(&sums, key));
    }
}
