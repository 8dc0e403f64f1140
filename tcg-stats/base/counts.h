/* Lists of counts by key, and a way to keep very many that are alike.
 *
 * A *list* is a GArray of SortKey whose `index` is a count. It is *tidy* if its keys ascend and no
 * count is 0. Packed, it is its *changes* from another list, its *base*, which is packed as changes
 * from nothing. Each change is two LEB128 numbers: how many keys it skips, and the difference of
 * the counts, doubled, and with all bits flipped if it is negative. They follow a byte of 0, or
 * if they are many, are in a zstd frame after a byte of 1. The store keeps these bytes. */
#ifndef BASE_COUNTS_H
#define BASE_COUNTS_H

#include "base/bytes.h"
#include "base/sort.h"

#include <stdatomic.h>

static inline GArray *counts_new(void)
{
    return g_array_new(false, false, sizeof(SortKey));
}

static inline void counts_add(GArray *list, uint64_t key, uint64_t count)
{
    if (count)
        g_array_append_vals(list, &(SortKey){key, count}, 1);
}

/* Sorts the list, and adds up the counts of each key. */
void counts_tidy(GArray *list);

/* Replaces `out` by the changes that make the `length` tidy counts from `base`. Returns how many
 * there are, or SIZE_MAX if the base cannot be read. */
size_t counts_pack(const SortKey *counts, size_t length, ByteReader base, GString *out);

/* Replaces `list` by a tidy one. If the bytes are damaged, it has what came before, and this
 * returns false. */
bool counts_unpack(ByteReader base, ByteReader changes, GArray *list);

/* --- Adding up many lists, in memory that grows only with the keys --- */

typedef struct {
    SortKey *slots; /* a hash table of keys plus one; 0 is a free slot */
    unsigned bits;
    size_t used;
} CountSums;

void count_sums_add(CountSums *sums, uint64_t key, uint64_t count);
/* Returns a tidy list, and leaves `sums` as it started: zeros. */
GArray *count_sums_take(CountSums *sums);

/* --- Choosing bases --- */

enum { COUNT_BASE_BITS = 9 };

/* The bases that have been kept lately. It starts as zeros, and processes may share it. */
typedef struct {
    struct CountBase {
        _Atomic uint64_t handle;
        _Atomic uint32_t keys;    /* a hash of them */
        _Atomic uint32_t changes; /* from it, in all lists so far */
    } slots[1 << COUNT_BASE_BITS];
} CountBases;

/* Where packed lists are kept, each under a handle that is not 0. */
typedef struct {
    CountBases *bases;
    /* Returns the handle, or 0 on failure. `base` is a handle, or 0 for none. */
    uint64_t (*put)(void *context, uint64_t base, const GString *changes);
    /* The bytes need last only until the next call. */
    ByteReader (*get)(void *context, uint64_t handle);
    void *context;
} CountShelf;

/* Keeps a tidy list, and returns its handle, which an equal list may have too; or 0 on failure.
 * Lists of one `family` are likely to be alike, but not in their keys from `first_unlike` on. */
uint64_t counts_keep(const CountShelf *shelf, const GArray *list, const char *family,
                     uint64_t first_unlike);

#endif
