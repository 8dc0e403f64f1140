/* C++ and Rust symbols as their authors wrote them. */
#ifndef DEBUG_DEMANGLE_H
#define DEBUG_DEMANGLE_H

/* With its parameters, and any @SUFFIX kept. NULL for a symbol that is not mangled, or that would
 * grow beyond reading. The caller frees it. */
char *demangle(const char *symbol);

#endif
