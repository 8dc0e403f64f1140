/* Source lines in tables. The caller frees the strings that these return. */
#ifndef TOOLS_ANALYSIS_SOURCE_CELLS_H
#define TOOLS_ANALYSIS_SOURCE_CELLS_H

#include "tools/analysis/sources.h"
#include "tools/cli/table.h"

#define SOURCES_ADVICE "build with -g, or put the debug file under the sysroot"

/* With spaces for tabs. */
char *source_spaced(const char *text);

/* The bare name of a SourcePlace.inlined, or NULL for NULL. */
char *source_brief_name(const char *inlined);

/* Fills a cell with the whole name of a SourcePlace.inlined. */
void source_name_cell(Table *table, const char *inlined);

/* Fills the cells file and line, with nulls if `path` is NULL. */
void source_place_cells(Table *table, const char *path, int line);

/* The same, but in text, which hides the file, the line is "NAME:LINE". */
void source_line_cells(Table *table, const char *path, int line, Format format);

/* The source of a listing's instructions, as it changes from one to the next. Start it with its
 * first two members. */
typedef struct {
    Sources *sources;
    uint32_t module;
    unsigned count;
    SourcePlace frames[SOURCES_MAX_FRAMES]; /* of the latest instruction */
} SourceTrail;

/* Moves on to an instruction, and puts each frame that is new in a remark under `column`. */
void source_trail_follow(SourceTrail *trail, Table *table, const char *column, uint64_t address);

/* `inlined_at` is the calls that the line was inlined through, from the innermost. */
#define SOURCE_TRAIL_COLUMNS "file line inlined inlined_at"

/* Fills those cells for the latest instruction. */
void source_trail_cells(const SourceTrail *trail, Table *table);

#endif
