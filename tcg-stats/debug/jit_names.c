#include "debug/jit_names.h"

#include "base/sort.h"
#include "debug/jitdump.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 4096, MOST_NAME_BYTES = 1 << 30 };

typedef struct {
    uint64_t start, end;
    const char *name; /* equal names are one pointer */
} Naming;

struct JitNames {
    GArray *namings; /* in the order that they were written */
    GStringChunk *strings;
    GArray *functions; /* of Symbol */
    GString *text;     /* as Symbols.names */
};

JitNames *jit_names_new(void)
{
    JitNames names = {g_array_new(false, false, sizeof(Naming)), g_string_chunk_new(BUFSIZ),
                      g_array_new(false, false, sizeof(Symbol)), g_string_new_len("", 1)};
    return g_memdup2(&names, sizeof names);
}

void jit_names_free(JitNames *names)
{
    g_array_unref(names->namings);
    g_string_chunk_free(names->strings);
    g_array_unref(names->functions);
    g_string_free(names->text, true);
    g_free(names);
}

/* --- Reading --- */

/* Returns the kept name. */
static const char *add(JitNames *names, uint64_t start, uint64_t size, const char *name)
{
    Naming naming = {start, start + size, g_string_chunk_insert_const(names->strings, name)};
    if (name[0] && size <= UINT32_MAX && naming.end > start)
        g_array_append_val(names->namings, naming);
    return naming.name;
}

/* Steps past it and the spaces after it. */
static bool parse_hex(char **at, uint64_t *number)
{
    char *start = *at;
    *number = g_ascii_strtoull(start, at, 16);
    size_t spaces = strspn(*at, " \t");
    *at += spaces;
    return g_ascii_isxdigit(*start) && spaces;
}

/* A last line with no end is still being written. */
void jit_names_read_map(JitNames *names, FILE *file)
{
    g_autofree char *line = NULL;
    size_t room = 0;
    for (ssize_t length; (length = getline(&line, &room, file)) > 0 && line[length - 1] == '\n';) {
        line[MIN(length - 1, LONGEST_NAME)] = '\0';
        char *at = line;
        uint64_t start;
        uint64_t size;
        if (parse_hex(&at, &start) && parse_hex(&at, &size))
            add(names, start, size, g_strchomp(at));
    }
}

/* `loaded` has each name by its code's index. */
static void read_record(JitNames *names, GHashTable *loaded, const char *bytes, size_t size)
{
    DumpLoad load;
    DumpMove move;
    memcpy(&load, bytes, sizeof load);
    memcpy(&move, bytes, sizeof move);
    if (load.record.kind == DUMP_CODE_LOAD && size > sizeof load) {
        const char *name = add(names, load.code_address, load.code_size, bytes + sizeof load);
        g_hash_table_insert(loaded, GSIZE_TO_POINTER(load.index), (char *)name);
    } else if (move.record.kind == DUMP_CODE_MOVE && size >= sizeof move) {
        const char *name = g_hash_table_lookup(loaded, GSIZE_TO_POINTER(move.index));
        add(names, move.code_address, move.code_size, name ? name : "");
    }
}

void jit_names_read_dump(JitNames *names, FILE *file)
{
    g_autoptr(GHashTable) loaded = g_hash_table_new(NULL, NULL);
    DumpHeader header;
    if (fread(&header, sizeof header, 1, file) != 1 || header.magic != DUMP_MAGIC)
        return;
    char bytes[sizeof(DumpLoad) + LONGEST_NAME + 1] = {0};
    DumpRecord record;
    for (off_t at = header.size;
         fseeko(file, at, SEEK_SET) == 0 && fread(&record, sizeof record, 1, file) == 1 &&
         record.size >= sizeof record;
         at += record.size) {
        size_t size = MIN(record.size, sizeof bytes - 1);
        size_t rest = size - sizeof record;
        memcpy(bytes, &record, sizeof record);
        if (fread(bytes + sizeof record, 1, rest, file) != rest)
            break;
        bytes[size] = '\0';
        read_record(names, loaded, bytes, size);
    }
}

/* --- Functions --- */

/* The addresses from one boundary of any naming to the next. */
typedef struct {
    const Naming *newest; /* or NULL */
    const char *older;
    bool others;
} Piece;

static SortKey *list_boundaries(const GArray *namings, size_t *count)
{
    SortKey *keys = g_new0(SortKey, 2 * (size_t)namings->len);
    for (size_t i = 0; i < namings->len; i++) {
        keys[2 * i].key = g_array_index(namings, Naming, i).start;
        keys[2 * i + 1].key = g_array_index(namings, Naming, i).end;
    }
    sort_keys(keys, 2 * (size_t)namings->len);
    *count = 0;
    for (size_t i = 0; i < 2 * (size_t)namings->len; i++)
        if (!i || keys[i].key != keys[*count - 1].key)
            keys[(*count)++] = keys[i];
    return keys;
}

/* Namings come from the newest. */
static void claim(Piece *piece, const Naming *naming)
{
    if (!piece->newest)
        piece->newest = naming;
    else if (!piece->older && naming->name != piece->newest->name)
        piece->older = naming->name;
    else
        piece->others |= naming->name != piece->newest->name && naming->name != piece->older;
}

static bool named_alike(const Piece *a, const Piece *b)
{
    return a->newest == b->newest && a->older == b->older && a->others == b->others;
}

static void add_function(JitNames *names, const Piece *piece, uint64_t start, uint64_t end)
{
    Symbol function = {start, end - start, names->text->len};
    g_array_append_val(names->functions, function);
    g_string_append(names->text, piece->newest->name);
    if (piece->older)
        g_string_append_printf(names->text, " or %s%s", piece->older,
                               piece->others ? " or others" : "");
    g_string_append_c(names->text, '\0');
}

Symbols jit_names_symbols(JitNames *names)
{
    size_t count;
    g_autofree SortKey *boundaries = list_boundaries(names->namings, &count);
    g_autofree Piece *pieces = g_new0(Piece, count);
    for (size_t i = names->namings->len; i-- > 0;) {
        const Naming *naming = &g_array_index(names->namings, Naming, i);
        for (size_t at = sort_count_below(boundaries, count, naming->start);
             at < count && boundaries[at].key < naming->end; at++)
            claim(&pieces[at], naming);
    }
    /* Nothing claims the last piece, which has no end. */
    for (size_t first = 0, end = 0; first < count && names->text->len < MOST_NAME_BYTES;
         first = end) {
        while (end < count && named_alike(&pieces[first], &pieces[end]))
            end++;
        if (pieces[first].newest)
            add_function(names, &pieces[first], boundaries[first].key, boundaries[end].key);
    }
    return (Symbols){"", (const Symbol *)names->functions->data, names->functions->len,
                     names->text->str, names->text->len};
}
