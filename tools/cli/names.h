/* Shorter forms of C++ and Rust names, for reading and for typing. The caller frees each result. */
#ifndef TOOLS_CLI_NAMES_H
#define TOOLS_CLI_NAMES_H

#include <stdbool.h>

/* With ".." for what lies in more than `depth` pairs of <> or (): at 0, `list<..>::sort(..)`. */
char *name_elide(const char *name, unsigned depth);

/* Without template arguments, parameters or anything after those: `list::sort`. */
char *name_bare(const char *name);

/* Whether `typed` is the name, bare or with its parameters, less any outer scopes. */
bool name_abbreviates(const char *typed, const char *name);

/* The most of a plain name that fits in `width` columns, at least 8. It keeps its end, which has
 * the innermost scope and any offset. */
char *name_fit(const char *name, unsigned width);

#endif
