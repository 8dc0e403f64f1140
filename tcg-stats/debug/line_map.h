/* Source lines and inlined frames for the addresses of an ELF file, from its DWARF or its separate
 * debug file's. The strings that it gives belong to the LineMap. */
#ifndef DEBUG_LINE_MAP_H
#define DEBUG_LINE_MAP_H

#include "debug/dwarf_file.h"

typedef struct LineMap LineMap;

/* Fails if the file at `path` is not the one with `build_id`, as elf_file_identity gives it. A file
 * with no DWARF opens, and has no lines. `sysroot` may be NULL. */
LineMap *line_map_open(const char *path, const char *build_id, const char *sysroot, GError **error);
void line_map_free(LineMap *map);

const DwarfFile *line_map_file(const LineMap *map);

/* The first damage that reading has met, or NULL. */
const char *line_map_warning(const LineMap *map);

typedef struct {
    const char *file;   /* as the compiler was given it */
    const char *folder; /* where it ran, for a relative `file`; or NULL */
    int line;
    const char *inlined; /* from line_map_frames: the symbol or name of an inlined function */
} LineFrame;

/* For inlined code, this is the innermost line. */
bool line_map_find(LineMap *map, uint64_t address, LineFrame *found);

/* Fills in the innermost line and then each call that it was inlined through, and returns how many.
 * The last has no `inlined`. `room` is at least 1. */
unsigned line_map_frames(LineMap *map, uint64_t address, LineFrame *frames, unsigned room);

typedef void LineVisitor(uint64_t start, uint64_t end, const LineFrame *line, void *context);

/* Visits every row of the line tables, but for code that the linker dropped. */
void line_map_visit(LineMap *map, LineVisitor *visit, void *context);

#endif
