/* C++ and Rust symbols as their authors wrote them. */
#ifndef DEBUG_DEMANGLE_H
#define DEBUG_DEMANGLE_H

#include <stdbool.h>

/* With its parameters, and any @SUFFIX kept. NULL for a symbol that is not mangled, or that would
 * grow beyond reading. The caller frees it. */
char *demangle(const char *symbol);

/* Whether the glob matches the symbol or its demangled name: whole, less its parameters, or less
 * its template arguments and anonymous namespaces too. Other scopes must be given, or `begin` would
 * be that of every container. */
bool demangle_matches(const char *glob, const char *symbol);

#endif
