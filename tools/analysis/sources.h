/* A run's code as source: the line and inlined frames of an address, a line's text, and totals by
 * line. It borrows the Profile and the sysroot, and owns every string that it gives.
 *
 * A module's file is read when first needed. One that is missing or has changed since the run, and
 * a source file that is missing or newer than its module, gives nothing, and a warning. */
#ifndef TOOLS_ANALYSIS_SOURCES_H
#define TOOLS_ANALYSIS_SOURCES_H

#include "store/profile/profile.h"

typedef struct Sources Sources;

/* `sysroot` is StoreRun.sysroot. */
Sources *sources_new(const Profile *profile, const char *sysroot);
/* Also prints the warnings on standard error. */
void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

/* The warnings so far, as strings. */
const GPtrArray *sources_warnings(const Sources *sources);

/* For a Command's options, if it shows source text. */
extern char *sources_folder_option;
/* clang-format off */
#define SOURCES_OPTION                                                                             \
    {"source", 0, 0, G_OPTION_ARG_FILENAME, &sources_folder_option,                                \
     "take source files from here, whatever their date", "DIR"}
/* clang-format on */

typedef struct {
    const char *path; /* joined to the compiler's folder; equal paths are one pointer */
    int line;
    const char *inlined; /* from sources_frames: the inlined function that the line is in */
} SourcePlace;

/* An order by inlined function, path and line. */
int sources_compare(const SourcePlace *a, const SourcePlace *b);

/* For inlined code, this is the innermost line. */
bool sources_find(Sources *sources, uint32_t module, uint64_t address, SourcePlace *place);

enum { SOURCES_MAX_FRAMES = 64 };

/* Returns how many frames it filled in, the innermost first. Each later one is the call of the one
 * before. The last is in the function that holds the address, so its `inlined` is NULL. */
unsigned sources_frames(Sources *sources, uint32_t module, uint64_t address,
                        SourcePlace frames[SOURCES_MAX_FRAMES]);

/* The line without its end, as any bytes; or NULL. */
const char *sources_text(Sources *sources, uint32_t module, const char *path, int line);

/* The addresses from `start` up to `end`, which are equal for a line whose code is gone. */
typedef void SourceRangeVisitor(uint64_t start, uint64_t end, const SourcePlace *place,
                                void *context);

/* Visits a module's whole line table, with the code that never ran. */
void sources_visit_ranges(Sources *sources, uint32_t module, SourceRangeVisitor *visit,
                          void *context);

/* A line within one function. Code that has no line has a NULL path. */
typedef struct {
    const char *path;
    int line;
    uint32_t function;
    uint64_t address;    /* of its first instruction */
    uint64_t executions; /* of its most-executed instruction */
    uint64_t retired, samples;
    Misses misses;
} LineTotal;

/* An array of LineTotal, by function and then address, for the code that was translated. `only` is
 * a function to keep to, or NULL. */
GArray *sources_line_totals(Sources *sources, const ProfileFunction *only);

#endif
