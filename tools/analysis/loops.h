/* The loops of a function, as stretches of its code. */
#ifndef TOOLS_ANALYSIS_LOOPS_H
#define TOOLS_ANALYSIS_LOOPS_H

#include "tools/analysis/decoder.h"

/* From the target of a backward branch or jump to that instruction, which the target leads to. The
 * branch need never have been taken. Of several with one `first`, the longest is the loop. */
typedef struct {
    uint64_t first, last;
} Loop;

/* An array of Loop, the shortest first, which the caller frees. */
GArray *loops_find(const Profile *profile, const ProfileFunction *function, const Decoder *decoder);

/* The index of the shortest loop that holds the address, or -1. */
int loops_innermost(const GArray *loops, uint64_t address);

#endif
