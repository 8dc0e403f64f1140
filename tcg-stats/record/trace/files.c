#include "record/trace/files.h"
#include "base/lock.h"

#include "base/clock.h"
#include "base/descriptors.h"
#include "pt/packets/compress.h"
#include "pt/packets/marker.h"
#include "record/log/folder.h"
#include "record/trace/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
    RECORD_ROOM = sizeof(TraceRecord) + PT_FRAME_ROOM(TRACE_CHUNK_ROOM),
    WORK_SIZE = PT_COMPRESSOR_SIZE + RECORD_ROOM,
};

void *trace_reserve(void *at, size_t size, int protection)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0);
    void *memory = mmap(at, size, protection, flags, -1, 0);
    if (memory == MAP_FAILED)
        g_error("no address space for a trace buffer");
    return memory;
}

/* --- Access. The guest's soft limits are the process's, so they are lifted for a moment. --- */

static const int resources[] = {RLIMIT_NOFILE, RLIMIT_FSIZE};
/* Signal handlers take it too, but never one that interrupts its holder. A lock that spins would
 * starve the holder when there are hundreds of threads. */
static Lock lifting;

typedef struct {
    int fd;
    struct rlimit limits[G_N_ELEMENTS(resources)];
    bool lifted;
} Access;

static void lift_limits(Access *access)
{
    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++) {
        struct rlimit *limit = &access->limits[i];
        getrlimit(resources[i], limit);
        setrlimit(resources[i], &(struct rlimit){limit->rlim_max, limit->rlim_max});
    }
    access->lifted = true;
}

static bool may_grow_to(uint64_t size)
{
    struct rlimit limit;
    errno = EFBIG;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

/* Opens a file that is to grow to `size`, which must not raise SIGXFSZ. */
static Access begin_access(const char *path, uint64_t size)
{
    lock_take(&lifting);
    Access access = {.fd = -1};
    for (;;) {
        if (may_grow_to(size))
            access.fd = rec_open_file(path);
        if (access.fd >= 0 || access.lifted)
            return access;
        lift_limits(&access);
    }
}

static void end_access(const Access *access)
{
    int cause = errno;
    if (access->fd >= 0)
        close(access->fd);
    for (size_t i = 0; access->lifted && i < G_N_ELEMENTS(resources); i++)
        setrlimit(resources[i], &access->limits[i]);
    lock_release(&lifting);
    errno = cause;
}

void trace_files_after_fork(void)
{
    lock_release(&lifting);
}

typedef struct Change Change;

/* Something to do to `size` bytes at `offset` in a file. */
struct Change {
    bool (*make)(const Change *change, int fd);
    const char *path;
    uint64_t offset, size;
    void *memory;
    int error; /* its result: an errno, or 0 */
};

static void try_change(void *data)
{
    Change *change = data;
    Access access = begin_access(change->path, change->offset + change->size);
    change->error = access.fd >= 0 && change->make(change, access.fd) ? 0 : errno ?: EIO;
    end_access(&access);
}

static bool change_file(Change change)
{
    try_change(&change);
    if (change.error == EMFILE)
        with_spare_descriptors(try_change, &change);
    errno = change.error;
    return !change.error;
}

/* The blocks are allocated first, so that a full disk cannot raise SIGBUS later. */
static bool map_part(const Change *change, int fd)
{
    while ((errno = posix_fallocate(fd, (off_t)change->offset, (off_t)change->size)) == EINTR)
        continue;
    return !errno && mmap(change->memory, change->size, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_FIXED, fd, (off_t)change->offset) != MAP_FAILED;
}

static bool write_part(const Change *change, int fd)
{
    for (uint64_t done = 0; done < change->size;) {
        ssize_t written =
            TEMP_FAILURE_RETRY(pwrite(fd, (const char *)change->memory + done, change->size - done,
                                      (off_t)(change->offset + done)));
        if (written <= 0)
            return false;
        done += written;
    }
    return true;
}

static bool map_file(const char *path, off_t offset, off_t size, void *at)
{
    return change_file((Change){map_part, path, offset, size, .memory = at});
}

static bool write_at(const char *path, uint8_t *bytes, size_t size, uint64_t offset)
{
    return change_file((Change){write_part, path, offset, size, .memory = bytes});
}

/* --- The files --- */

/* The run's first thread does this, while it is the only one. */
static void start_run(TraceRun *run, const RecPtConfig *config)
{
    run->epoch = clock_read_ns(CLOCK_MONOTONIC) - 1;
    run->source = config->source;
    run->ring = config->ring;
    run->nonce = g_random_int_range(1, (int32_t)marker_number(UINT32_MAX));
}

void trace_files_open(TraceFiles *files, const char *folder, const RecPtConfig *config,
                      uint32_t process)
{
    *files = (TraceFiles){.config = *config};
    files->run = trace_reserve(NULL, TRACE_PAGE, PROT_READ | PROT_WRITE);
    files->head = trace_reserve(NULL, TRACE_PAGE, PROT_READ | PROT_WRITE);
    files->work = trace_reserve(NULL, WORK_SIZE, PROT_READ | PROT_WRITE);

    g_autofree char *run_path = g_strdup_printf(TRACE_RUN_FILE, folder);
    bool made = map_file(run_path, 0, TRACE_PAGE, files->run);
    if (!files->run->nonce)
        start_run(files->run, config);
    unsigned number = __atomic_add_fetch(&files->run->threads, 1, __ATOMIC_RELAXED);
    files->buffer_path = g_strdup_printf(TRACE_BUFFER_FILE, folder, number);
    files->log_path = g_strdup_printf(TRACE_LOG_FILE, folder, number);
    files->made = made && map_file(files->buffer_path, 0, TRACE_PAGE, files->head);
    if (!files->made)
        trace_files_stop(files, PT_GAP_UNWRITTEN, strerrordesc_np(errno));
    files->head->context = (PtContext){
        .pid = getpid(),
        .tid = gettid(),
        .cpu = PT_UNKNOWN,
        .process = process,
        .nonce = files->run->nonce,
        .source = config->source,
    };
}

void trace_files_close(TraceFiles *files)
{
    munmap(files->run, TRACE_PAGE);
    munmap(files->head, TRACE_PAGE);
    munmap(files->work, WORK_SIZE);
    g_free(files->buffer_path);
    g_free(files->log_path);
}

bool trace_files_map_segment(const TraceFiles *files, unsigned index, TraceSegment *at)
{
    const off_t size = sizeof *at;
    return map_file(files->buffer_path, TRACE_PAGE + index * size, size, at);
}

void trace_files_drop_segments(const TraceFiles *files)
{
    (void)!truncate(files->buffer_path, TRACE_PAGE); /* or else they go with the recording */
}

bool trace_files_append(TraceFiles *files, TraceRecord record, const void *bytes)
{
    PtCompressor *compressor = (PtCompressor *)files->work;
    if (!files->log_size)
        pt_compressor_init(compressor);
    uint8_t *out = files->work + PT_COMPRESSOR_SIZE;
    record.stored = pt_compress(compressor, out + sizeof record, bytes, record.size);
    memcpy(out, &record, sizeof record);
    if (!write_at(files->log_path, out, sizeof record + record.stored, files->log_size)) {
        trace_files_stop(files, PT_GAP_UNWRITTEN, strerrordesc_np(errno));
        return false;
    }
    files->log_size += sizeof record + record.stored;
    return true;
}

uint64_t trace_files_charge(const TraceFiles *files, uint64_t size)
{
    uint64_t used = __atomic_fetch_add(&files->run->used, size, __ATOMIC_RELAXED);
    uint64_t max = files->config.max ? files->config.max : UINT64_MAX;
    uint64_t room = max - MIN(used, max);
    if (size > room)
        trace_files_stop(files, PT_GAP_MAX, "it has reached max= (raise that, or use ring=)");
    return MIN(size, room);
}

void trace_files_stop(const TraceFiles *files, PtGap reason, const char *cause)
{
    if (!files->head->stopped)
        files->head->stopped = reason;
    if (__atomic_fetch_or(&files->run->warned, 1U << reason, __ATOMIC_RELAXED) >> reason & 1)
        return;
    const char *parts[] = {program_invocation_short_name,
                           ": warning: the trace stops here: ", cause, "\n"};
    struct iovec line[G_N_ELEMENTS(parts)];
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        line[i] = (struct iovec){(void *)parts[i], strlen(parts[i])};
    (void)!writev(STDERR_FILENO, line, G_N_ELEMENTS(line));
}
