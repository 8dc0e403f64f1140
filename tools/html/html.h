/* What the parts of `tbstats html` share. They write one JSON object, which the scripts in
 * tools/page/ turn into the page. A Page borrows all that it points to. */
#ifndef TOOLS_HTML_HTML_H
#define TOOLS_HTML_HTML_H

#include "tools/analysis/scope.h"
#include "tools/analysis/sources.h"

typedef struct {
    const Invocation *call;
    const Scope *scope;
    Sources *sources;
    bool with_source; /* false keeps the text of source files off the page */
    GString *data;    /* the object so far */
} Page;

/* Writes the whole object. */
bool html_gather(const Page *page, GError **error);

/* --- JSON that can sit in a script element (json.c). Each adds the comma that it needs. --- */

/* Returns `out`, for the value. */
GString *html_key(GString *out, const char *key);
/* Adds a value, or the start of one, that is JSON already. */
void html_put(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
void html_count(GString *out, uint64_t count);
/* Any bytes, as text_plain shows them. NULL gives null. */
void html_text(GString *out, const char *text);
/* The same, for what there is much of: a very long text ends in an ellipsis. */
void html_short_text(GString *out, const char *text);
/* `command` prints the table, less "tbstats" and the options that choose the run. */
void html_table(GString *out, const Table *table, const char *command);

/* --- Members of the object --- */

/* "coverage": how many functions and blocks make up each share of the instructions. */
void html_add_coverage(const Page *page);
/* "flame": the call tree, less its thinnest branches. */
bool html_add_flame(const Page *page, GError **error);
/* "code": the source and the blocks of `functions`, the hottest first, in about `room` bytes. */
bool html_add_code(const Page *page, const GPtrArray *functions, size_t room, GError **error);

#endif
