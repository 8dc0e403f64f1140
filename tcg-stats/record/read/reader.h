/* Reading a recording, which may be live, cut short or damaged. Only items that are whole and make
 * sense by themselves are listed; an id in one may still refer to nothing. A Recording owns all
 * that it points to. */
#ifndef RECORD_READ_READER_H
#define RECORD_READ_READER_H

#include "base/sort.h"
#include "record/log/log.h"

/* The lists: one for each RecEntryKind, keyed by the entry's first field, and these. */
enum {
    REC_LIST_STOPS = REC_ENTRY_KINDS, /* RecEvents, keyed by thread */
    REC_LIST_SAMPLES,
    REC_LIST_DETAILS,    /* stretches of whole details, keyed by offset; `index` is their size */
    REC_LIST_CALL_NODES, /* stretches of RecCallNodes, in the same way */
    REC_LIST_ROUTES,     /* and of RecRoutes */
    REC_LIST_INTERVALS,  /* RecEvents, keyed by thread */
    REC_LISTS,
};

typedef struct {
    int fd;
    const uint8_t *bytes;
    size_t size;
    const RecHeader *header;
    RecConfig config;
    uint32_t control;                  /* as it was on opening; its epoch is the one that is read */
    const char *facts[REC_FACT_COUNT]; /* NULL for none */
    GArray *lists[REC_LISTS];          /* of SortKey, in order; `index` is an offset in the log */
    bool damaged;                      /* something was left out */
} Recording;

/* Reads only the header, so it is cheap. */
Recording *recording_open(const char *folder, GError **error);
/* The same for the log that this process has joined, if its file has been removed. */
Recording *recording_from_memory(const RecLog *log, GError **error);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

static inline bool recording_was_removed(const Recording *recording)
{
    return recording->fd < 0;
}

/* Fills the lists with what has been written so far. */
void recording_read(Recording *recording);

/* As pread. Read through `bytes`, the pages would count as this process's memory. */
ssize_t recording_copy(const Recording *recording, void *bytes, size_t size, uint64_t offset);

/* Gives back the memory that reading has taken so far. Pointers into the log stay good. */
void recording_shrink(const Recording *recording);

static inline size_t recording_count(const Recording *recording, unsigned list)
{
    return recording->lists[list]->len;
}

static inline const void *recording_item(const Recording *recording, unsigned list, size_t place)
{
    return recording->bytes + g_array_index(recording->lists[list], SortKey, place).index;
}

/* As recording_item, in a pass through all the threads or processes, which may be very many. It
 * calls recording_shrink now and then. */
const void *recording_pass(const Recording *recording, unsigned list, size_t place);

/* As recording_item, for a list of stretches. */
static inline const void *recording_stretch(const Recording *recording, unsigned list, size_t place)
{
    return recording->bytes + g_array_index(recording->lists[list], SortKey, place).key;
}

typedef struct {
    size_t first, end;
} RecRange;

/* The places of the items whose key is `key`. */
RecRange recording_range(const Recording *recording, unsigned list, uint32_t key);

/* The first item whose key is `key`, or NULL. */
const void *recording_find(const Recording *recording, unsigned list, uint32_t key);

/* Finds the place of the region that holds a translation. */
bool recording_find_region(const Recording *recording, uint32_t translation, size_t *place);

static inline const RecEdgePart *recording_edges(const RecRegionEntry *region)
{
    return (const RecEdgePart *)(region->translations + region->translation_count);
}

/* Each translation's guest bytes and then its instructions' sizes, one translation after another.
 */
static inline const uint8_t *recording_code(const RecRegionEntry *region)
{
    return (const uint8_t *)(recording_edges(region) + region->edge_count);
}

/* Whether instructions of these sizes make a block of `bytes` bytes. */
bool recording_block_is_sound(const uint8_t *sizes, size_t insns, size_t bytes);

/* Points *symbols into a module's entry, and returns the module's path; NULL if it is damaged. */
const char *recording_module(const RecModuleEntry *module, Symbols *symbols);

#endif
