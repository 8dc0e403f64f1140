#include "jit/library/library.h"

#include "base/hash.h"
#include "base/soft_limit.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_BYTES = 1 << 30,
    LEAST_BYTES = 4 << 20,
    SHARE_OF_ADDRESSES = 16, /* under ulimit -v, it gets one part in so many */
    SHARE_ON_TRUST = 16,     /* it takes any family until one part in so many is used */
    LIST_COUNT = 1 << 18,
    FAMILY_BITS = 12,
    ITEM_ALIGN = 8,
    LEAST_ITEM = 128,
    PAGE = 4096,
    CLAIM_STEP = 64 << 10,
};

/* Items are named by their offsets in the file, and 0 is none. */
typedef struct {
    _Atomic uint64_t used;  /* bytes of items; it can pass what there is room for */
    _Atomic uint32_t users; /* the last number that an address space was given */
    _Atomic uint32_t lists[LIST_COUNT];
    _Atomic uint32_t families[1 << FAMILY_BITS]; /* lists of Family */
} Header;

typedef struct {
    LibraryItem item;
    uint64_t family;
    uint32_t first_user;
} Family;

struct Library {
    Header *header;
    size_t size;
    size_t claimed; /* new items that end by here have memory */
    uint32_t user;
    bool is_trusted; /* it came early, so that all its items are wanted */
    LibraryItem *last_added;
    uint8_t *taken; /* a bit for each LEAST_ITEM bytes */
};

int library_create(void)
{
    uint64_t size = MIN(soft_limit(RLIMIT_FSIZE), soft_limit(RLIMIT_AS) / SHARE_OF_ADDRESSES);
    size = MIN(size, MOST_BYTES) / CLAIM_STEP * CLAIM_STEP;
    int fd = size < LEAST_BYTES ? -1 : memfd_create("tbemu library", MFD_CLOEXEC);
    if (fd < 0 || (fchmod(fd, S_IRUSR | S_IWUSR) == 0 && ftruncate(fd, (off_t)size) == 0 &&
                   fallocate(fd, 0, 0, sizeof(Header)) == 0))
        return fd;
    close(fd);
    return -1;
}

static void add_user(Library *library)
{
    library->user = ++library->header->users;
    library->is_trusted = library->header->used < library->size / SHARE_ON_TRUST;
    library->last_added = NULL;
}

Library *library_open(int fd)
{
    struct stat file;
    if (fstat(fd, &file) != 0 || file.st_size < LEAST_BYTES || file.st_size > MOST_BYTES ||
        (uint64_t)file.st_size > soft_limit(RLIMIT_AS) / SHARE_OF_ADDRESSES)
        return NULL;
    void *header = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (header == MAP_FAILED)
        return NULL;
    Library *library = g_new(Library, 1);
    *library = (Library){.header = header,
                         .size = file.st_size,
                         .taken = g_malloc0(file.st_size / LEAST_ITEM / CHAR_BIT + 1)};
    add_user(library);
    return library;
}

void library_close(Library *library)
{
    munmap(library->header, library->size);
    g_free(library->taken);
    g_free(library);
}

void library_after_fork(Library *library)
{
    add_user(library);
}

static LibraryItem *item_at(const Library *library, uint32_t offset)
{
    return offset ? (LibraryItem *)((uint8_t *)library->header + offset) : NULL;
}

static size_t bit_of(const Library *library, const LibraryItem *item)
{
    return (size_t)((const uint8_t *)item - (const uint8_t *)library->header) / LEAST_ITEM;
}

void library_take(Library *library, const LibraryItem *item)
{
    size_t bit = bit_of(library, item);
    library->taken[bit / CHAR_BIT] |= 1U << bit % CHAR_BIT;
}

/* Where memory is not overcommitted, a lack of it is an error here and not a SIGBUS later. */
static bool claim(Library *library, size_t start, size_t end)
{
    if (end <= library->claimed)
        return true;
    start = start / PAGE * PAGE;
    end = (end + CLAIM_STEP - 1) / CLAIM_STEP * CLAIM_STEP;
    if (madvise((uint8_t *)library->header + start, end - start, MADV_POPULATE_WRITE) != 0 &&
        errno != EINVAL)
        return false;
    library->claimed = end;
    return true;
}

/* Returns the copy's offset, or 0 if there is no room. */
static uint32_t add_to_list(Library *library, _Atomic uint32_t *list, const LibraryItem *item,
                            size_t size)
{
    size_t room = MAX((size + ITEM_ALIGN - 1) / ITEM_ALIGN * ITEM_ALIGN, LEAST_ITEM);
    uint64_t offset = sizeof(Header) + atomic_fetch_add(&library->header->used, room);
    if (offset + room > library->size || !claim(library, offset, offset + room))
        return 0;
    LibraryItem *copy = item_at(library, (uint32_t)offset);
    memcpy(copy + 1, item + 1, size - sizeof *item);
    library_take(library, copy);

    for (uint32_t latest = *list;;) {
        copy->in_list = latest;
        if (atomic_compare_exchange_weak(list, &latest, (uint32_t)offset))
            return (uint32_t)offset;
    }
}

bool library_wants(Library *library, uint64_t family)
{
    if (library->header->used >= library->size)
        return false;
    _Atomic uint32_t *list = &library->header->families[hash_bits(family, FAMILY_BITS)];
    for (const LibraryItem *at = item_at(library, *list); at; at = library_next(library, at)) {
        const Family *known = (const Family *)at;
        if (known->family == family)
            return library->is_trusted || known->first_user != library->user;
    }
    Family new = {.family = family, .first_user = library->user};
    add_to_list(library, list, &new.item, sizeof new);
    return library->is_trusted;
}

void library_add(Library *library, uint64_t key, const LibraryItem *item, size_t size,
                 bool in_sequence)
{
    uint32_t offset = add_to_list(library, &library->header->lists[key % LIST_COUNT], item, size);
    if (!offset || !in_sequence)
        return;
    if (library->last_added)
        atomic_store_explicit(&library->last_added->successor, offset, memory_order_release);
    library->last_added = item_at(library, offset);
}

const LibraryItem *library_first(const Library *library, uint64_t key)
{
    return item_at(library, library->header->lists[key % LIST_COUNT]);
}

const LibraryItem *library_next(const Library *library, const LibraryItem *item)
{
    return item_at(library, item->in_list);
}

bool library_is_taken(const Library *library, const LibraryItem *item)
{
    size_t bit = bit_of(library, item);
    return library->taken[bit / CHAR_BIT] >> bit % CHAR_BIT & 1;
}

const LibraryItem *library_successor(const Library *library, const LibraryItem *item)
{
    return item_at(library, item->successor);
}
