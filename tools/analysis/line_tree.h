/* A function's counts by source line, with the lines of inlined code under the calls that they came
 * from. It borrows its strings from the Sources. */
#ifndef TOOLS_ANALYSIS_LINE_TREE_H
#define TOOLS_ANALYSIS_LINE_TREE_H

#include "tools/analysis/sources.h"

typedef struct {
    SourcePlace place; /* a NULL path for the root, and for code that has no line */
    /* With the code inlined at this line: */
    uint64_t executions; /* of the most-executed instruction */
    uint64_t retired, samples;
    Misses misses;
    GPtrArray *inner; /* of LineTree, by inlined function, file and line */
} LineTree;

/* The root holds the lines of the function itself. */
LineTree *line_tree_new(Sources *sources, const Profile *profile, const ProfileFunction *function);
void line_tree_free(LineTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineTree, line_tree_free)

#endif
