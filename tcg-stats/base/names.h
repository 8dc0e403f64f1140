/* Names as people read and type them: globs, and shorter forms of C++ and Rust names. The caller
 * frees each string. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include <stdbool.h>

/* With ".." for what lies in more than `depth` pairs of <> or (): at 0, `list<..>::sort(..)`. */
char *name_elide(const char *name, unsigned depth);

/* Without template arguments, parameters or anything after those: `list::sort`. */
char *name_bare(const char *name);

/* Whether `typed` is the name, bare or with its parameters, less any outer scopes. */
bool name_abbreviates(const char *typed, const char *name);

/* Whether the glob matches. A name that holds * or [ can also be given as it is. A NULL glob
 * matches any name, and a NULL name no glob. */
bool name_matches(const char *glob, const char *name);

/* The most of a plain name that fits in `width` columns, at least 8. It keeps its end, which has
 * the innermost scope and any offset. */
char *name_fit(const char *name, unsigned width);

#endif
