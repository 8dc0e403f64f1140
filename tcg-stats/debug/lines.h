/* Source lines for the addresses of an ELF file, from its DWARF or its separate debug file's. The
 * strings that it gives belong to the Lines. */
#ifndef DEBUG_LINES_H
#define DEBUG_LINES_H

#include "base/error.h"

#include <stdint.h>

typedef struct Lines Lines;

/* Fails if the file at `path` is not the one with `build_id`, as elf_file_identity gives it. A file
 * with no DWARF opens, and has no lines. `sysroot` may be NULL. */
Lines *lines_open(const char *path, const char *build_id, const char *sysroot, GError **error);
void lines_free(Lines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lines, lines_free)

typedef struct {
    const char *file;   /* as the compiler was given it */
    const char *folder; /* where it ran, for a relative `file`; or NULL */
    int line;
} SourceLine;

/* For inlined code, this is the innermost line. */
bool lines_find(const Lines *lines, uint64_t address, SourceLine *found);

#endif
