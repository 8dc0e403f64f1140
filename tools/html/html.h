/* What the parts of `tbstats html` share. They write one JSON object, which the scripts in
 * tools/page/ turn into the page. A Page borrows all that it points to. */
#ifndef TOOLS_HTML_HTML_H
#define TOOLS_HTML_HTML_H

#include "tools/analysis/scope.h"
#include "tools/analysis/sources.h"
#include "tools/analysis/vector_use.h"
#include "tools/cli/cell.h"

enum { LONG_TABLE = 1000, SHORT_TABLE = 100 }; /* rows */

typedef struct WholeNames WholeNames;

typedef struct {
    const Invocation *call;
    const Scope *scope; /* it, the next two and `named_blocks` are NULL in a comparison */
    Sources *sources;
    const Vectors *vectors;
    bool with_source;   /* false keeps the text of source files off the page */
    GString *data;      /* the object so far */
    WholeNames *names;  /* of those that were shortened so far */
    bool *named_blocks; /* for each of the profile's: a table names it, so its code is wanted */
} Page;

/* Each writes the members of one kind of page: for a run, for joined runs, and for the two operands
 * of the call. */
bool html_gather(const Page *page, GError **error);
bool html_gather_suite(const Page *page, GError **error);
bool html_gather_comparison(const Page *page, GError **error);

/* In bytes. With the scripts and the style, the page then stays under 5 MB. */
static inline size_t html_room_left(const Page *page)
{
    enum { DATA_ROOM = 4600 * 1000 };
    return DATA_ROOM - MIN(DATA_ROOM, page->data->len);
}

/* --- JSON that can sit in a script element (json.c). Each adds the comma that it needs. --- */

/* Both return `out`, for the value. */
GString *html_separate(GString *out);
GString *html_key(GString *out, const char *key);
/* Adds a value, or the start of one, that is JSON already. */
void html_put(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
void html_count(GString *out, uint64_t count);
/* Any bytes, as text_plain shows them. NULL gives null. */
void html_text(GString *out, const char *text);
/* The same, for what there is much of: a very long text ends in an ellipsis. */
void html_short_text(GString *out, const char *text);

/* --- Values that are made of those --- */

/* `command` prints the table, less "tbstats" and the options that choose the run. */
void html_table(const Page *page, GString *out, const Table *table, const char *command);

WholeNames *whole_names_new(void);
void whole_names_free(WholeNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WholeNames, whole_names_free)
/* The name of a function, block or type: its text, or if it is long [a shorter form, its place in
 * "names", any offset that follows]. The first to come get the room there; the others get 0. */
void html_name(const Page *page, GString *out, const char *name);

/* A line of source, or NULL if the page may not or cannot have it. */
const char *html_line_text(const Page *page, uint32_t module, const char *path, int line);
/* Starts [line, text. */
void html_open_line(GString *out, int line, const char *text);
/* The lines of each function: an empty list if it has none, and null if they had no room. */
void html_sources(const Page *page, GString *out, const GPtrArray *functions, size_t room);

/* A space and the word, as a shell reads it and as plain text. */
void html_append_word(GString *out, const char *value);

const Cell *html_cell_named(const Table *table, size_t row, const char *name);
/* The ProfileFunction of each row. The caller frees the array. */
GPtrArray *html_functions_in(const Table *table, const Profile *profile);

/* --- Members of the object --- */

/* Takes the table, which may be NULL. */
void html_add_table(const Page *page, const char *key, Table *taken, const char *command);

typedef Table *Ranking(const Invocation *, const Scope *, const char *by, uint64_t rows, GError **);

/* "NAME_BY". Gives the table, which the caller frees. */
Table *html_add_ranking(const Page *page, const char *name, Ranking *rank, const char *by,
                        unsigned rows, GError **error);
/* "top_class", "top_extension" and "top_opcode", if instructions were counted. */
bool html_add_kinds(const Page *page, GError **error);
/* "runOptions" and "scopeOptions": what the page adds to each command. */
void html_add_options(const Page *page);
/* "warnings": those so far. */
void html_add_warnings(const Page *page);
/* "coverage": how many functions and blocks make up each share of the instructions. */
void html_add_coverage(const Page *page);
/* "flame": the call tree, less its thinnest branches. */
bool html_add_flame(const Page *page, GError **error);
/* "regions": the blocks and exits of those with these ids, which are uint32_t. */
bool html_add_regions(const Page *page, const GArray *ids, GError **error);
/* "names": the whole text of each name that has been shortened. */
void html_add_names(const Page *page);
/* "code": the source and the blocks of `functions`, the hottest first, and the blocks that tables
 * have named, in about `room` bytes. */
bool html_add_code(const Page *page, const GPtrArray *functions, size_t room, GError **error);

#endif
