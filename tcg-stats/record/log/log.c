#include "record/log/log.h"

#include "base/soft_limit.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOG_NAME "log"
#define GOES_ON "; the program goes on, but its profile is truncated\n"
#define NO_SPACE "no space left for the recording, or its disk has failed"
#define FULL_CAPACITY (UINT64_C(64) << 30)

enum {
    DENSE_CAPACITY = 256 << 20, /* where files cannot be sparse */
    SPARSE_PROBE = 1 << 20,
    LEAST_ROOM = 16 * REC_PAGE, /* after the header */
    LARGEST_EXTENT = 256 << 10,
    LARGEST_ENTRY = 1 << 30,
};

/* Keeps a new run alive between rec_log_create and rec_log_join. */
static void *creator_hold;

static RecLog *joined;

int rec_log_open(const char *folder, int flags)
{
    char path[PATH_MAX];
    if (!rec_file_path(path, folder, LOG_NAME))
        return -1;
    return flags & O_CREAT ? rec_open_file(path) : rec_open_existing(path, flags);
}

bool rec_log_is_gone(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, LOG_NAME, NULL);
    return access(path, F_OK) != 0 && errno == ENOENT;
}

bool rec_log_is_unused(const char *folder)
{
    int fd = rec_log_open(folder, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return errno == ENOENT;
    RecHeader header = {0};
    bool readable = read(fd, &header, offsetof(RecHeader, module_slots)) >= 0;
    close(fd);
    bool ours = memcmp(header.magic, REC_MAGIC, sizeof REC_MAGIC) == 0;
    return readable && (ours ? !header.processes : !header.magic[0]);
}

int rec_log_hold(const char *folder)
{
    int fd = rec_log_open(folder, O_RDONLY);
    if (fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, LOCK_SH)) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

bool rec_log_is_alive(int fd)
{
    if (flock(fd, LOCK_EX | LOCK_NB) != 0)
        return true;
    flock(fd, LOCK_UN);
    return false;
}

/* A lock belongs to the open file, which a mapping keeps open whatever the guest closes. */
static void *map_hold(const char *folder)
{
    int fd = rec_log_hold(folder);
    if (fd < 0)
        return NULL;
    void *hold = mmap(NULL, REC_PAGE, PROT_NONE, MAP_SHARED, fd, 0);
    close(fd);
    return hold == MAP_FAILED ? NULL : hold;
}

static void drop_hold(void **hold)
{
    if (*hold)
        munmap(*hold, REC_PAGE);
    *hold = NULL;
}

/* Gives the file its final size, within the limits on file size and address space. */
static bool set_capacity(int fd, uint64_t least)
{
    uint64_t capacity = MIN(soft_limit(RLIMIT_FSIZE), soft_limit(RLIMIT_AS) / 16);
    capacity = MIN(capacity, FULL_CAPACITY) / REC_PAGE * REC_PAGE;
    if (capacity < least) {
        errno = EFBIG;
        return false;
    }
    struct stat status;
    if (ftruncate(fd, (off_t)MIN(capacity, SPARSE_PROBE)) != 0 || fstat(fd, &status) != 0)
        return false;
    if (status.st_blocks * S_BLKSIZE >= status.st_size)
        capacity = MIN(capacity, DENSE_CAPACITY);
    return ftruncate(fd, (off_t)capacity) == 0;
}

static GString *header_text(const RecConfig *config, const char *const facts[REC_FACT_COUNT])
{
    GString *text = g_string_new(NULL);
    memset(g_string_set_size(text, sizeof(RecHeader))->str, 0, sizeof(RecHeader));
    for (int i = 0; i < REC_FACT_COUNT; i++)
        g_string_append_c(g_string_append(text, facts[i] ? facts[i] : ""), '\0');
    RecHeader *header = (RecHeader *)text->str;
    memcpy(header->magic, REC_MAGIC, sizeof REC_MAGIC);
    header->config = *config;
    header->control = config->count.paused ? REC_CONTROL_PAUSED : 0;
    header->started_us = g_get_real_time();
    header->first_pid = getpid();
    header->facts_size = text->len - sizeof *header;
    header->allocated[REC_AREA_FRONT] = rec_round_up(text->len, REC_PAGE);
    return text;
}

static bool write_header(const char *folder, const GString *header)
{
    int fd = rec_log_open(folder, O_RDWR | O_CREAT);
    if (fd < 0)
        return false;
    bool written = set_capacity(fd, header->len + LEAST_ROOM);
    for (size_t done = 0; written && done < header->len;) {
        ssize_t size = TEMP_FAILURE_RETRY(write(fd, header->str + done, header->len - done));
        written = size > 0;
        done += size;
    }
    return close(fd) == 0 && written;
}

bool rec_log_create(const char *folder, const RecConfig *config,
                    const char *const facts[REC_FACT_COUNT], GError **error)
{
    g_autoptr(GString) header = header_text(config, facts);
    drop_hold(&creator_hold);
    if (rec_mark(folder, REC_MARK_WHOLE) && write_header(folder, header) &&
        (creator_hold = map_hold(folder)))
        return true;
    return fail(error, "%s: cannot make the recording: %s", folder, g_strerror(errno));
}

/* The log goes first, so that what a killed process leaves cannot be taken for a recording. */
void rec_log_remove(const char *folder)
{
    g_autofree char *log = g_build_filename(folder, LOG_NAME, NULL);
    if (unlink(log) != 0 && errno != ENOENT)
        return;
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        unlink(path);
    }
    rmdir(folder);
}

/* Has the kernel find disk space for the pages, so that a full disk is an error here and not a
 * SIGBUS later. Before Linux 5.14 it takes a system call that writes to each page: adding zero. */
static bool claim_pages(uint8_t *start, uint64_t size)
{
    if (TEMP_FAILURE_RETRY(madvise(start, size, MADV_POPULATE_WRITE)) == 0)
        return true;
    if (errno != EINVAL)
        return false;
    for (uint8_t *page = start; page < start + size; page += REC_PAGE)
        if (syscall(SYS_futex, page, FUTEX_WAKE_OP, 0, 0, page, FUTEX_OP(FUTEX_OP_ADD, 0, 0, 0)) <
            0)
            return false;
    return true;
}

static bool map_whole(RecLog *log, const char *folder)
{
    int fd = rec_log_open(folder, O_RDWR);
    if (fd < 0)
        return false;
    struct stat status;
    void *start = MAP_FAILED;
    errno = EINVAL;
    if (fstat(fd, &status) == 0 && status.st_size >= (off_t)sizeof(RecHeader))
        start = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (start == MAP_FAILED)
        return false;
    log->header = start;
    log->capacity = status.st_size;
    log->mode = status.st_mode & ACCESSPERMS;
    return true;
}

bool rec_log_join(RecLog *log, const char *folder, GError **error)
{
    *log = (RecLog){.hold = map_hold(folder)};
    const char *cause = NULL;
    if (!log->hold || !map_whole(log, folder))
        cause = g_strerror(errno);
    else if (memcmp(log->header->magic, REC_MAGIC, sizeof REC_MAGIC) != 0)
        cause = "it was made by another version";
    else if (log->header->processes && !claim_pages((uint8_t *)log->header, REC_PAGE))
        cause = NO_SPACE; /* after an exec there is no handler yet for SIGBUS */
    drop_hold(&creator_hold);
    if (cause) {
        rec_log_clear(log);
        return fail(error, "%s: cannot open the recording: %s", folder, cause);
    }
    joined = log;
    log->folder = g_strdup(folder);
    log->full_notice = g_strdup_printf("tbemu: %s: " NO_SPACE GOES_ON, folder);
    log->limit_notice =
        g_strdup_printf("tbemu: %s: the recording has reached its size limit%s" GOES_ON, folder,
                        log->capacity < FULL_CAPACITY ? " (see ulimit -f and -v)" : "");
    return true;
}

const RecLog *rec_log_joined(void)
{
    return joined;
}

void rec_log_leave(RecLog *log)
{
    drop_hold(&log->hold);
}

void rec_log_clear(RecLog *log)
{
    rec_log_leave(log);
    if (log->header)
        munmap(log->header, log->capacity);
    if (joined == log)
        joined = NULL;
    g_free(log->folder);
    g_free(log->full_notice);
    g_free(log->limit_notice);
}

void rec_log_give_up(RecLog *log, const char *notice)
{
    int saved_errno = errno;
    log->given_up = true;
    if (!atomic_exchange(&log->header->truncated, true))
        (void)!write(STDERR_FILENO, notice, strlen(notice));
    errno = saved_errno;
}

static bool make_private(uint8_t *page)
{
    void *copy = mmap(NULL, REC_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return copy != MAP_FAILED && mremap(memcpy(copy, page, REC_PAGE), REC_PAGE, REC_PAGE,
                                        MREMAP_MAYMOVE | MREMAP_FIXED, page) != MAP_FAILED;
}

_Static_assert(offsetof(RecHeader, module_slots) <= REC_PAGE,
               "the first page has all the counters");

static bool give_up_page(RecLog *log, uint8_t *page)
{
    uint8_t *header = (uint8_t *)log->header;
    log->given_up = true;
    rec_unmark(log->folder, REC_MARK_WHOLE);
    if (!make_private(page) || (!claim_pages(header, REC_PAGE) && !make_private(header)))
        return false;
    rec_log_give_up(log, log->full_notice);
    return true;
}

bool rec_log_rescue(void *address)
{
    static _Atomic pid_t rescuer; /* its process, since a fork may come while it works */
    if (!joined)
        return false;
    int saved_errno = errno;
    uint8_t *page = (uint8_t *)address - (uintptr_t)address % REC_PAGE;
    while (atomic_exchange(&rescuer, getpid()) == getpid())
        sched_yield();
    bool rescued = claim_pages(page, REC_PAGE) || give_up_page(joined, page);
    rescuer = 0;
    errno = saved_errno;
    return rescued;
}

uint64_t rec_log_allocate(RecLog *log, RecArea area, uint64_t size)
{
    if (log->given_up)
        return 0;
    int saved_errno = errno;
    uint64_t half = log->capacity / 2 / REC_PAGE * REC_PAGE;
    uint64_t before = atomic_fetch_add(&log->header->allocated[area], size);
    uint64_t offset = area == REC_AREA_FRONT ? before : half + before;
    /* It may have given up since, and then counted in a private copy of the header. */
    if (log->given_up || before + size > half || !claim_pages(rec_log_at(log, offset), size)) {
        rec_log_give_up(log, before + size > half ? log->limit_notice : log->full_notice);
        offset = 0;
    }
    errno = saved_errno;
    return offset;
}

/* --- Spares --- */

/* Pages that another process claimed may need space again, and a process that has just been exec'd
 * has no handler yet for SIGBUS. */
static bool claim_or_give_up(RecLog *log, uint8_t *start, size_t size)
{
    int saved_errno = errno;
    size_t lead = (uintptr_t)start % REC_PAGE;
    bool claimed = claim_pages(start - lead, rec_round_up(lead + size, REC_PAGE));
    if (!claimed)
        rec_log_give_up(log, log->full_notice);
    errno = saved_errno;
    return claimed;
}

static uint64_t with_top(uint64_t spares, uint32_t page)
{
    return ((spares >> 32) + 1) << 32 | page;
}

/* A process that has given up may have private copies of pages, so it neither gives nor takes. */
void rec_log_give_spare(RecLog *log, RecSpares *spares, void *pages)
{
    uint32_t page = ((uint8_t *)pages - (uint8_t *)log->header) / REC_PAGE;
    for (uint64_t before = *spares; !log->given_up;) {
        *(_Atomic uint32_t *)pages = (uint32_t)before;
        if (!log->given_up && atomic_compare_exchange_weak(spares, &before, with_top(before, page)))
            return;
    }
}

void *rec_log_take_spare(RecLog *log, RecSpares *spares)
{
    for (uint64_t before = *spares; (uint32_t)before && !log->given_up;) {
        _Atomic uint32_t *link = rec_log_at(log, (uint64_t)(uint32_t)before * REC_PAGE);
        if (!atomic_compare_exchange_weak(spares, &before, with_top(before, *link)))
            continue;
        if (log->given_up || !claim_or_give_up(log, (void *)link, sizeof *link))
            return NULL;
        *link = 0;
        return (void *)link;
    }
    return NULL;
}

/* --- Streams --- */

static bool continue_spare(RecLog *log, RecStream *stream, size_t needed)
{
    RecExtent *extent = (int)stream->kind < REC_SPARE_KINDS
                            ? rec_log_take_spare(log, &log->header->spare_extents[stream->kind])
                            : NULL;
    if (!extent)
        return false;
    *stream = (RecStream){stream->kind, extent, extent->size, sizeof *extent + extent->used};
    return needed <= stream->size - stream->used &&
           claim_or_give_up(log, (uint8_t *)extent + stream->used, needed);
}

static bool start_extent(RecLog *log, RecStream *stream, size_t needed)
{
    enum { LEAST_ITEMS = 8 }; /* for an extent to be worth more room than its first needs */
    uint64_t size = rec_round_up(sizeof(RecExtent) + needed, REC_PAGE);
    if (needed <= LARGEST_EXTENT / LEAST_ITEMS)
        size = MAX(size, MIN(2 * (uint64_t)stream->size, LARGEST_EXTENT));
    bool is_bulky = stream->kind == REC_EXTENT_DETAILS || stream->kind == REC_EXTENT_COUNTS ||
                    stream->kind == REC_EXTENT_LOANS;
    RecArea area = is_bulky ? REC_AREA_BACK : REC_AREA_FRONT;
    uint64_t offset = size <= LARGEST_ENTRY ? rec_log_allocate(log, area, size) : 0;
    if (!offset) {
        rec_log_give_up(log, log->limit_notice); /* silent if allocating has given up */
        return false;
    }
    RecExtent *extent = rec_log_at(log, offset);
    extent->size = size;
    extent->kind = stream->kind;
    extent->previous = log->header->last_extent;
    while (!atomic_compare_exchange_weak(&log->header->last_extent, &extent->previous, offset))
        continue;
    *stream = (RecStream){stream->kind, extent, size, sizeof *extent};
    return true;
}

bool rec_stream_grow(RecLog *log, RecStream *stream, size_t needed)
{
    RecStream old = *stream, new = old;
    if (!continue_spare(log, &new, needed) && !start_extent(log, &new, needed))
        return false;
    *stream = new;
    /* A finished extent stays in the page cache, but no longer counts as this process's memory. */
    if (old.size >= LARGEST_EXTENT && old.kind != REC_EXTENT_CALL_NODES)
        madvise(old.extent, old.size, MADV_DONTNEED);
    return true;
}

void rec_stream_retire(RecLog *log, RecStream *stream)
{
    RecExtent *extent = stream->extent;
    *stream = (RecStream){.kind = stream->kind};
    if (extent)
        rec_log_give_spare(log, &log->header->spare_extents[stream->kind], extent);
}
