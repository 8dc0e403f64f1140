#include "debug/line_map.h"

#include "debug/split.h"

enum { NONE = -1 };

/* An inlined call. */
typedef struct {
    Dwarf_Die die;
    int caller; /* the index of the call that it lies in, or NONE */
} Call;

/* A stretch of a call's code. Two either nest or lie apart. */
typedef struct {
    Extent extent;
    int call;
    int outer; /* the index of the stretch that it lies in, or NONE */
} Stretch;

typedef struct {
    Dwarf_Die die;
    const char *folder;
    GArray *calls, *stretches; /* NULL until a frame is asked for */
} Unit;

typedef struct {
    Extent extent;
    Unit *unit;
} UnitRange;

struct LineMap {
    DwarfFile *file;
    GPtrArray *units;
    GArray *ranges; /* libdw's own index needs .debug_aranges, which clang leaves out */
};

static void free_unit(void *pointer)
{
    Unit *unit = pointer;
    g_clear_pointer(&unit->calls, g_array_unref);
    g_clear_pointer(&unit->stretches, g_array_unref);
    g_free(unit);
}

static void index_units(LineMap *map)
{
    g_autoptr(GArray) extents = g_array_new(false, false, sizeof(Extent));
    Dwarf_Die die;
    for (Dwarf_CU *each = NULL;
         dwarf_get_units(map->file->dwarf, each, &each, NULL, NULL, &die, NULL) == 0;) {
        die_extents(map->file, &die, g_array_set_size(extents, 0));
        if (!extents->len)
            continue;
        Unit *unit = g_new(Unit, 1);
        *unit = (Unit){.die = die, .folder = die_string(&die, DW_AT_comp_dir)};
        g_ptr_array_add(map->units, unit);
        for (unsigned i = 0; i < extents->len; i++) {
            UnitRange range = {g_array_index(extents, Extent, i), unit};
            g_array_append_val(map->ranges, range);
        }
    }
    extents_sort(map->ranges);
}

LineMap *line_map_open(const char *path, const char *build_id, const char *sysroot, GError **error)
{
    DwarfFile *file = dwarf_file_open(path, build_id, sysroot, error);
    if (!file)
        return NULL;
    LineMap *map = g_new(LineMap, 1);
    *map = (LineMap){file, g_ptr_array_new_with_free_func(free_unit),
                     g_array_new(false, false, sizeof(UnitRange))};
    if (file->dwarf)
        index_units(map);
    return map;
}

void line_map_free(LineMap *map)
{
    g_ptr_array_unref(map->units);
    g_array_unref(map->ranges);
    dwarf_file_free(map->file);
    g_free(map);
}

const DwarfFile *line_map_file(const LineMap *map)
{
    return map->file;
}

const char *line_map_warning(const LineMap *map)
{
    return dwarf_file_warning(map->file);
}

/* --- Lines --- */

static Unit *unit_at(const LineMap *map, uint64_t address)
{
    const UnitRange *range = extents_find(map->ranges, address);
    return range ? range->unit : NULL;
}

static bool read_row(const Unit *unit, Dwarf_Line *row, LineFrame *found)
{
    *found = (LineFrame){.file = dwarf_linesrc(row, NULL, NULL), .folder = unit->folder};
    return found->file && dwarf_lineno(row, &found->line) == 0 && found->line > 0;
}

bool line_map_find(LineMap *map, uint64_t address, LineFrame *found)
{
    Unit *unit = unit_at(map, address);
    return unit && read_row(unit, dwarf_getsrc_die(&unit->die, address), found);
}

static void visit_unit(const LineMap *map, Unit *unit, LineVisitor *visit, void *context)
{
    Dwarf_Lines *rows = NULL;
    size_t count = 0;
    if (dwarf_getsrclines(&unit->die, &rows, &count) != 0)
        return;
    for (size_t i = 0; i + 1 < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr start;
        Dwarf_Addr end;
        bool is_end;
        LineFrame line;
        if (dwarf_lineendsequence(row, &is_end) == 0 && !is_end &&
            dwarf_lineaddr(row, &start) == 0 &&
            dwarf_lineaddr(dwarf_onesrcline(rows, i + 1), &end) == 0 &&
            read_row(unit, row, &line) && unit_at(map, start) == unit)
            visit(start, end, &line, context);
    }
}

void line_map_visit(LineMap *map, LineVisitor *visit, void *context)
{
    for (unsigned i = 0; i < map->units->len; i++)
        visit_unit(map, map->units->pdata[i], visit, context);
}

/* --- Inlined frames --- */

static int add_call(DwarfFile *file, Unit *unit, Call call)
{
    int index = (int)unit->calls->len;
    g_array_append_val(unit->calls, call);
    g_autoptr(GArray) extents = g_array_new(false, false, sizeof(Extent));
    die_extents(file, &call.die, extents);
    if (die_open_extent(file, &call.die, &(Extent){0}))
        dwarf_file_lacks(file, "the assembler left lengths out of its split DWARF, so some inlined "
                               "calls are not shown; build without -gsplit-dwarf");
    for (unsigned i = 0; i < extents->len; i++) {
        Stretch stretch = {g_array_index(extents, Extent, i), index, NONE};
        g_array_append_val(unit->stretches, stretch);
    }
    return index;
}

static void find_calls(DwarfFile *file, Unit *unit)
{
    Call path[MAX_SCOPE_DEPTH + 1] = {{.caller = NONE}};
    Dwarf_Die top = unit->die;
    if (!split_follow(file, &top) || !die_first(file, &top, &path[0].die))
        return;
    for (int depth = 0; depth >= 0;) {
        Call *at = &path[depth];
        int tag = dwarf_tag(&at->die);
        int inner = tag == DW_TAG_inlined_subroutine ? add_call(file, unit, *at)
                    : tag == DW_TAG_subprogram       ? NONE
                                                     : at->caller;
        if (depth == MAX_SCOPE_DEPTH)
            dwarf_file_too_deep(file, "scopes", MAX_SCOPE_DEPTH);
        if (depth < MAX_SCOPE_DEPTH && die_first(file, &at->die, &at[1].die))
            path[++depth].caller = inner;
        else
            while (depth >= 0 && !die_next(file, &path[depth].die))
                depth--;
    }
}

/* From the stretch at `index` outwards, the first that reaches past `address`. */
static int stretch_holding(const Unit *unit, int index, uint64_t address)
{
    const Stretch *stretches = (const Stretch *)unit->stretches->data;
    while (index != NONE && stretches[index].extent.end <= address)
        index = stretches[index].outer;
    return index;
}

/* The sort is stable, so of two stretches that start together the caller's comes first. */
static void index_calls(DwarfFile *file, Unit *unit)
{
    unit->calls = g_array_new(false, false, sizeof(Call));
    unit->stretches = g_array_new(false, false, sizeof(Stretch));
    find_calls(file, unit);
    extents_sort(unit->stretches);
    for (int i = 0; i < (int)unit->stretches->len; i++) {
        Stretch *stretch = &g_array_index(unit->stretches, Stretch, i);
        stretch->outer = stretch_holding(unit, i - 1, stretch->extent.start);
    }
}

static int innermost_call(const Unit *unit, uint64_t address)
{
    const Stretch *stretches = (const Stretch *)unit->stretches->data;
    int started = 0;
    for (int high = (int)unit->stretches->len; started < high;) {
        int middle = started + (high - started) / 2;
        if (stretches[middle].extent.start <= address)
            started = middle + 1;
        else
            high = middle;
    }
    int index = stretch_holding(unit, started - 1, address);
    return index == NONE ? NONE : stretches[index].call;
}

static bool read_caller(Unit *unit, Dwarf_Die *call, LineFrame *caller)
{
    Dwarf_Files *files = NULL;
    if (dwarf_getsrcfiles(&unit->die, &files, NULL) != 0)
        return false;
    *caller = (LineFrame){
        .file = dwarf_filesrc(files, die_number(call, DW_AT_call_file, SIZE_MAX), NULL, NULL),
        .folder = unit->folder,
        .line = (int)MIN(die_number(call, DW_AT_call_line, 0), INT_MAX),
    };
    return caller->file != NULL;
}

static const char *callee_name(Dwarf_Die *call)
{
    const char *symbol = die_string(call, DW_AT_linkage_name);
    const char *name = die_string(call, DW_AT_name);
    return symbol && symbol[0] == '_' && g_ascii_isupper(symbol[1]) ? symbol : name ? name : "?";
}

unsigned line_map_frames(LineMap *map, uint64_t address, LineFrame *frames, unsigned room)
{
    Unit *unit = unit_at(map, address);
    if (!unit || !read_row(unit, dwarf_getsrc_die(&unit->die, address), frames))
        return 0;
    if (!unit->calls)
        index_calls(map->file, unit);
    unsigned count = 1;
    for (int index = innermost_call(unit, address); index != NONE && count < room; count++) {
        Call *call = &g_array_index(unit->calls, Call, index);
        if (!read_caller(unit, &call->die, &frames[count]))
            break;
        frames[count - 1].inlined = callee_name(&call->die);
        index = call->caller;
    }
    return count;
}
