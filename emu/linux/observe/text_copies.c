#include "emu/linux/observe/text_copies.h"

#include "emu/linux/host/host.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where a module's code has been mapped. */
typedef struct Original {
    uint64_t start, size, offset, bias;
    Module *module;
    const char *path;
    GMappedFile *file; /* NULL until it is needed, or if it cannot be had */
    bool opened;
    struct Original *next;
} Original;

/* The latest first. Under the space's lock. */
static Original *originals;

void text_copies_expect(const MapRequest *request, const char *path, uint64_t address)
{
    Original new = {address,         page_up(request->size),
                    request->offset, address - request->elf_address,
                    request->module, .path = path};
    space_lock();
    const Original *old = originals;
    while (old && (old->module != new.module || old->start != new.start || old->size != new.size ||
                   old->offset != new.offset))
        old = old->next;
    new.next = originals;
    if (!old)
        originals = g_memdup2(&new, sizeof new);
    space_unlock();
}

/* A program may copy only as far as its code goes, so the page may end in zeros. */
static bool is_copy(Original *original, uint64_t address, const uint8_t *page)
{
    if (!original->opened)
        original->file = g_mapped_file_new(original->path, false, NULL);
    original->opened = true;
    size_t size = GUEST_PAGE;
    while (size && !page[size - 1])
        size--;
    uint64_t offset = original->offset + address - original->start;
    uint8_t in_file[GUEST_PAGE];
    return size && original->file && offset + size <= g_mapped_file_get_length(original->file) &&
           !host_copy(in_file, g_mapped_file_get_contents(original->file) + offset, size) &&
           !memcmp(in_file, page, size);
}

/* From `first` on, the next that has held `address`. Once listed, an Original's place is fixed. */
static Original *holder(Original *first, uint64_t address)
{
    while (first && address - first->start >= first->size)
        first = first->next;
    return first;
}

static Original *first_holder(uint64_t address)
{
    space_lock();
    Original *first = originals;
    space_unlock();
    return holder(first, address);
}

/* From `first` on, the one of which `page` at `address` is a copy, or NULL. */
static const Original *match(Original *first, uint64_t address, const uint8_t *page)
{
    space_lock();
    while (first && !is_copy(first, address, page))
        first = holder(first->next, address);
    space_unlock();
    return first;
}

bool text_copies_is_one(const MapRequest *request)
{
    Original *first = request->flags & MAP_FIXED ? first_holder(request->address) : NULL;
    struct stat status;
    uint8_t page[GUEST_PAGE] = {0};
    return first && fstat(request->fd, &status) == 0 && !status.st_nlink &&
           pread(request->fd, page, sizeof page, (off_t)request->offset) > 0 &&
           match(first, request->address, page);
}

bool text_copies_find(uint64_t pc, Mapping *mapping)
{
    uint64_t address = page_down(pc);
    Original *first = first_holder(address);
    uint8_t page[GUEST_PAGE];
    if (!first || host_copy(page, guest_pointer(address), sizeof page))
        return false;
    const Original *original = match(first, address, page);
    if (original) {
        mapping->module = original->module;
        mapping->bias = original->bias;
    }
    return original != NULL;
}
