/* The end of a long sequence, with its loops folded. It is read backwards, only as far as needed
 * and in bounded memory, so a loop's count is exact however long it ran. */
#ifndef PT_ANALYSIS_FOLD_H
#define PT_ANALYSIS_FOLD_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { PT_FOLD_LONGEST_LOOP = 64 };

typedef struct {
    uint32_t item;
    unsigned place, length; /* in its loop, from 0; the length is 1 outside one */
    uint64_t repeats;
} PtFoldRow;

/* Appends the uint32_t items that come before those already given, the latest first, or returns
 * false at the sequence's start. */
typedef bool PtFoldReader(void *self, GArray *items);

/* At most `rows` PtFoldRows, the earliest first. The caller frees them. */
GArray *pt_fold(PtFoldReader *earlier, void *self, size_t rows);

#endif
