#include "tools/analysis/sources.h"

#include "debug/line_map.h"
#include "tools/cli/command.h"
#include "tools/cli/progress.h"

#include <stdio.h>
#include <sys/stat.h>

enum { MAX_SOURCE_BYTES = 256 << 20 };

char *sources_folder_option;

typedef struct {
    bool opened;
    LineMap *map;      /* or NULL */
    time_t built;      /* when its file was last written */
    GHashTable *texts; /* from a path to its lines, of which there are none if it is unusable */
} Module;

struct Sources {
    const Profile *profile;
    const char *sysroot;
    Module *modules;
    GHashTable *paths; /* from a LineFrame's file to its path */
    GStringChunk *strings;
    GPtrArray *warnings;
    const char *first_missing; /* source files that were not found share one warning */
    unsigned missing, missing_warning;
};

Sources *sources_new(const Profile *profile, const char *sysroot)
{
    Sources sources = {
        .profile = profile,
        .sysroot = sysroot,
        .modules = g_new0(Module, profile->module_count),
        .paths = g_hash_table_new(NULL, NULL),
        .strings = g_string_chunk_new(BUFSIZ),
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
    return g_memdup2(&sources, sizeof sources);
}

void sources_free(Sources *sources)
{
    for (Module *module = sources->modules;
         module < sources->modules + sources->profile->module_count; module++) {
        if (!module->map)
            continue;
        if (line_map_warning(module->map))
            command_warn("%s", line_map_warning(module->map));
        line_map_free(module->map);
        g_hash_table_unref(module->texts);
    }
    for (unsigned i = 0; i < sources->warnings->len; i++)
        command_warn("%s", (const char *)sources->warnings->pdata[i]);
    g_free(sources->modules);
    g_hash_table_unref(sources->paths);
    g_string_chunk_free(sources->strings);
    g_ptr_array_unref(sources->warnings);
    g_free(sources);
}

const GPtrArray *sources_warnings(const Sources *sources)
{
    return sources->warnings;
}

/* --- Lines --- */

/* NULL if it has no file that can be used. */
static LineMap *map_of(Sources *sources, uint32_t index)
{
    const ProfileModule *recorded = &sources->profile->modules[index];
    Module *module = &sources->modules[index];
    if (module->opened || !recorded->path)
        return module->map;
    module->opened = true;
    g_autoptr(GError) error = NULL;
    module->map = line_map_open(recorded->path, recorded->build_id, sources->sysroot, &error);
    if (!module->map) {
        g_ptr_array_add(sources->warnings,
                        g_strdup_printf("no source lines from %s", error->message));
        return NULL;
    }
    struct stat status;
    module->built = stat(recorded->path, &status) == 0 ? status.st_mtime : 0;
    module->texts = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    return module->map;
}

/* The folder may itself be relative, as in Debian's packages, and libdw has then joined it already
 * to the files that lie in it. */
static char *join_path(const LineFrame *frame)
{
    g_autofree char *folder = g_strconcat(frame->folder ? frame->folder : ".", "/", NULL);
    bool whole = g_path_is_absolute(frame->file) || g_str_has_prefix(frame->file, folder);
    g_autofree char *joined = g_strconcat(whole ? "" : folder, frame->file, NULL);
    g_autofree char *tidy = g_canonicalize_filename(joined, "/");
    bool relative = !g_path_is_absolute(joined);
    return g_strdup(relative && g_str_has_prefix(joined, "../") ? joined : tidy + relative);
}

static SourcePlace place_of(Sources *sources, const LineFrame *frame)
{
    char *path = g_hash_table_lookup(sources->paths, frame->file);
    if (!path) {
        g_autofree char *joined = join_path(frame);
        path = g_string_chunk_insert_const(sources->strings, joined);
        g_hash_table_insert(sources->paths, (char *)frame->file, path);
    }
    return (SourcePlace){path, frame->line, frame->inlined};
}

int sources_compare(const SourcePlace *a, const SourcePlace *b)
{
    int order = g_strcmp0(a->inlined, b->inlined);
    if (!order && a->path != b->path)
        order = g_strcmp0(a->path, b->path);
    return order ? order : a->line - b->line;
}

bool sources_find(Sources *sources, uint32_t module, uint64_t address, SourcePlace *place)
{
    LineMap *map = map_of(sources, module);
    LineFrame frame;
    if (!map || !line_map_find(map, address, &frame))
        return false;
    *place = place_of(sources, &frame);
    return true;
}

unsigned sources_frames(Sources *sources, uint32_t module, uint64_t address,
                        SourcePlace frames[SOURCES_MAX_FRAMES])
{
    LineMap *map = map_of(sources, module);
    LineFrame found[SOURCES_MAX_FRAMES];
    unsigned count = map ? line_map_frames(map, address, found, SOURCES_MAX_FRAMES) : 0;
    for (unsigned i = 0; i < count; i++)
        frames[i] = place_of(sources, &found[i]);
    return count;
}

typedef struct {
    Sources *sources;
    SourceRangeVisitor *visit;
    void *context;
} RangeVisit;

static void pass_range_on(uint64_t start, uint64_t end, const LineFrame *line, void *context)
{
    const RangeVisit *visit = context;
    SourcePlace place = place_of(visit->sources, line);
    visit->visit(start, end, &place, visit->context);
}

void sources_visit_ranges(Sources *sources, uint32_t module, SourceRangeVisitor *visit,
                          void *context)
{
    LineMap *map = map_of(sources, module);
    if (map)
        line_map_visit(map, pass_range_on, &(RangeVisit){sources, visit, context});
}

/* --- Text --- */

static bool is_text_file(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) &&
           status->st_size <= MAX_SOURCE_BYTES;
}

/* The longest end of `path` that names a file in the folder, or NULL. The caller frees it. */
static char *find_in_folder(const char *folder, const char *path)
{
    struct stat status;
    for (const char *end = path; end; end = strchr(end + 1, '/')) {
        g_autofree char *place = g_build_filename(folder, end, NULL);
        if (is_text_file(place, &status))
            return g_steal_pointer(&place);
    }
    return NULL;
}

static void warn_of_missing(Sources *sources, const char *path)
{
    if (!sources->missing++) {
        sources->first_missing = path;
        sources->missing_warning = sources->warnings->len;
        g_ptr_array_add(sources->warnings, NULL);
    }
    char **warning = (char **)&sources->warnings->pdata[sources->missing_warning];
    g_autofree char *more = g_strdup_printf(", nor %u more", sources->missing - 1);
    g_free(*warning);
    *warning = g_strdup_printf("%s: no such source file%s; --source DIR says where to look",
                               sources->first_missing, sources->missing > 1 ? more : "");
}

/* The caller frees it. DWARF from GCC has no checksum of a source file, so its date must do. */
static char *find_source(Sources *sources, const Module *module, const char *path)
{
    char *chosen = sources_folder_option ? find_in_folder(sources_folder_option, path) : NULL;
    if (chosen)
        return chosen;
    struct stat status;
    g_autofree char *place = g_build_filename(sources->sysroot ? sources->sysroot : "", path, NULL);
    if (!is_text_file(place, &status)) {
        g_free(place);
        place = g_strdup(path);
    }
    if (!is_text_file(place, &status))
        warn_of_missing(sources, path);
    else if (status.st_mtime > module->built)
        g_ptr_array_add(
            sources->warnings,
            g_strdup_printf("%s: it is newer than the program; --source DIR shows it anyway",
                            place));
    else
        return g_steal_pointer(&place);
    return NULL;
}

static GPtrArray *read_text(Sources *sources, const Module *module, const char *path)
{
    GPtrArray *lines = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    g_autofree char *place = find_source(sources, module, path);
    g_autofree char *contents = NULL;
    size_t size = 0;
    if (!place || !g_file_get_contents(place, &contents, &size, &error)) {
        if (error)
            g_ptr_array_add(sources->warnings, g_strdup(error->message));
        return lines;
    }
    char *line = g_string_chunk_insert_len(sources->strings, contents, (gssize)size);
    /* As compilers count lines: a byte-order mark is skipped, and LF, CRLF or CR ends one. */
    char *end = line + size;
    for (line += g_str_has_prefix(line, "\ufeff") ? strlen("\ufeff") : 0; line < end;) {
        char *stop = line;
        while (stop < end && *stop != '\n' && *stop != '\r')
            stop++;
        g_ptr_array_add(lines, line);
        line = stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : 1);
        *stop = '\0';
    }
    return lines;
}

const char *sources_text(Sources *sources, uint32_t module, const char *path, int line)
{
    if (!path || !map_of(sources, module))
        return NULL;
    GHashTable *texts = sources->modules[module].texts;
    char *key = g_string_chunk_insert_const(sources->strings, path);
    GPtrArray *lines = g_hash_table_lookup(texts, key);
    if (!lines) {
        lines = read_text(sources, &sources->modules[module], key);
        g_hash_table_insert(texts, key, lines);
    }
    return line > 0 && (unsigned)line <= lines->len ? lines->pdata[line - 1] : NULL;
}

/* --- Totals --- */

typedef struct {
    Sources *sources;
    GArray *totals;
    GHashTable *numbers; /* from a SourcePlace in this function to its total's index plus one */
    uint32_t function;
    Progress *progress;
} Totalling;

static unsigned hash_place(const void *key)
{
    const SourcePlace *place = key;
    return g_direct_hash(place->path) + place->line;
}

static gboolean same_place(const void *left, const void *right)
{
    const SourcePlace *a = left;
    const SourcePlace *b = right;
    return a->path == b->path && a->line == b->line;
}

static void add_insn(const ProfileInsn *insn, void *context)
{
    Totalling *work = context;
    if (insn->function != work->function) {
        work->function = insn->function;
        g_hash_table_remove_all(work->numbers);
        progress_update(work->progress, insn->function);
    }
    SourcePlace place = {0};
    sources_find(work->sources, work->sources->profile->functions[insn->function].module,
                 insn->address, &place);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(work->numbers, &place));
    if (!number) {
        LineTotal total = {.path = place.path,
                           .line = place.line,
                           .function = insn->function,
                           .address = insn->address};
        number = g_array_append_val(work->totals, total)->len;
        g_hash_table_insert(work->numbers, g_memdup2(&place, sizeof place),
                            GUINT_TO_POINTER(number));
    }
    LineTotal *total = &g_array_index(work->totals, LineTotal, number - 1);
    total->executions = MAX(total->executions, insn->executions);
    total->retired += insn->executions;
    total->samples += insn->samples;
    misses_add(&total->misses, &insn->misses);
}

GArray *sources_line_totals(Sources *sources, const ProfileFunction *only)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(hash_place, same_place, g_free, NULL);
    g_auto(Progress) progress =
        progress_start("reading source lines", sources->profile->function_count);
    Totalling work = {sources, g_array_new(false, false, sizeof(LineTotal)), numbers, 0, &progress};
    profile_visit_insns(sources->profile, only, add_insn, &work);
    return work.totals;
}
