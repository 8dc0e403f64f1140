/* A recording's log as a file: making it, telling whether its run is alive, and appending to it.
 *
 * The file is sparse and has its final size from the start, so that a writer needs no descriptor,
 * path or resource limit once it has mapped it. Disk space is claimed before each page is used. */
#ifndef RECORD_LOG_LOG_H
#define RECORD_LOG_LOG_H

#include "record/log/folder.h"
#include "record/log/format.h"

/* Every recording starts with this mark. It is removed if part of the run is lost and the disk is
 * too full to say so in the log's header: a full disk still lets a file be removed. */
#define REC_MARK_WHOLE "whole"

/* Makes the log in the empty `folder`. The run counts as alive from now until
 * this process has joined it and left it, or has ended. A fact may be NULL. */
bool rec_log_create(const char *folder, const RecConfig *config,
                    const char *const facts[REC_FACT_COUNT], GError **error);

/* Removes the folder and the files in it. */
void rec_log_remove(const char *folder);
bool rec_log_is_gone(const char *folder);

/* Whether it is certain that the folder holds no log that a process has joined. */
bool rec_log_is_unused(const char *folder);

/* A close-on-exec descriptor for the log, or -1 and errno. */
int rec_log_open(const char *folder, int flags);

/* A descriptor that keeps the run alive for as long as it, or a mapping of it, exists; or -1. */
int rec_log_hold(const char *folder);

/* Whether any process holds the run whose log is open at `fd`. */
bool rec_log_is_alive(int fd);

typedef struct {
    RecHeader *header; /* the start of the file */
    uint64_t capacity;
    char *folder;
    mode_t mode; /* of the file, and so of the store */
    void *hold;  /* a mapping that keeps the run alive, also in fork children; or NULL */
    char *full_notice, *limit_notice; /* ready for a signal handler to write */
    _Atomic bool given_up;
} RecLog;

bool rec_log_join(RecLog *log, const char *folder, GError **error);
/* The log that this process has joined, and not cleared; or NULL. */
const RecLog *rec_log_joined(void);
/* Stops keeping the run alive. The log can still be written, but may not be read again. */
void rec_log_leave(RecLog *log);
void rec_log_clear(RecLog *log);

/* The rest are safe in a signal handler, and keep errno. */

/* Marks the run truncated and stops this process from adding to the log. The first in the run to do
 * so writes `notice` to standard error. */
void rec_log_give_up(RecLog *log, const char *notice);

/* For SIGBUS from a write to a mapping of one of the recording's files. A copy-on-write file system
 * needs new space to write a page again, however it was claimed. If there is still none, this gives
 * up, and makes the page a private copy. Returns whether the write can be tried again. */
bool rec_log_rescue(void *address);

/* The offset of `size` zero bytes, a multiple of REC_PAGE, that are safe to write; or 0. */
uint64_t rec_log_allocate(RecLog *log, RecArea area, uint64_t size);

static inline void *rec_log_at(const RecLog *log, uint64_t offset)
{
    return (uint8_t *)log->header + offset;
}

/* Hands on whole pages that this process has finished with, and takes some that another has; or
 * gives NULL. The first four bytes must be zero, and are zero again. */
void rec_log_give_spare(RecLog *log, RecSpares *spares, void *pages);
void *rec_log_take_spare(RecLog *log, RecSpares *spares);

/* One writer's series of extents. It starts as zeros and a kind. */
typedef struct {
    RecExtentKind kind;
    RecExtent *extent;
    uint32_t size, used; /* of the extent, its header included */
} RecStream;

bool rec_stream_grow(RecLog *log, RecStream *stream, size_t needed);
/* Leaves the rest of its extent to other writers. It may go on, in another. */
void rec_stream_retire(RecLog *log, RecStream *stream);

/* Room for `size` bytes, which are zero, and unseen until they are committed; or NULL. */
static inline void *rec_stream_reserve(RecLog *log, RecStream *stream, size_t size)
{
    if (size > stream->size - stream->used && !rec_stream_grow(log, stream, size))
        return NULL;
    return (uint8_t *)stream->extent + stream->used;
}

static inline void rec_stream_commit(RecStream *stream, size_t size)
{
    stream->used += size;
    atomic_store_explicit(&stream->extent->used, stream->used - sizeof(RecExtent),
                          memory_order_release);
}

/* Reserves an entry in a stream of them, and fills in its RecEntry. */
static inline void *rec_entry_begin(RecLog *log, RecStream *stream, RecEntryKind kind, size_t size)
{
    size = rec_round_up(size, REC_ALIGN);
    RecEntry *entry = rec_stream_reserve(log, stream, size);
    if (entry)
        *entry = (RecEntry){kind, size};
    return entry;
}

static inline void rec_entry_end(RecStream *stream, const RecEntry *entry)
{
    rec_stream_commit(stream, entry->size);
}

#endif
