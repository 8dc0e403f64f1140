/* The host's kernel knows which mappings have files and which pages were written, so it is asked.
 */
#include "emu/debugger/core_memory.h"

#include "emu/linux/memory/access.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGES_AT_ONCE = 4096 };

/* Bits of an entry in pagemap. */
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_SWAPPED (UINT64_C(1) << 62)
#define PAGE_OF_FILE (UINT64_C(1) << 61)

typedef struct {
    uint64_t first, entries[PAGES_AT_ONCE];
    bool is_read;
} PageStates;

/* Whether the page has contents of its own. One that the kernel does not tell of is taken to. */
static bool is_written(const CoreMemory *memory, PageStates *states, uint64_t address)
{
    uint64_t page = address / GUEST_PAGE;
    if (!states->is_read || page - states->first >= PAGES_AT_ONCE) {
        states->first = page;
        states->is_read = pread(memory->pagemap, states->entries, sizeof states->entries,
                                (off_t)(page * sizeof(uint64_t))) == sizeof states->entries;
    }
    uint64_t entry = states->entries[page - states->first];
    return !states->is_read || (entry & (PAGE_PRESENT | PAGE_SWAPPED) && !(entry & PAGE_OF_FILE));
}

static bool has_written_page(const CoreMemory *memory, const CoreSegment *segment)
{
    PageStates states = {0};
    for (uint64_t address = segment->start; address < segment->end; address += GUEST_PAGE)
        if (is_written(memory, &states, address))
            return true;
    return false;
}

/* An ELF file's first page has its build id. */
static uint64_t bytes_to_keep(const CoreMemory *memory, const CoreSegment *segment)
{
    char magic[SELFMAG];
    if (!(segment->flags & PF_R))
        return 0;
    if (!segment->path || g_str_has_suffix(segment->path, " (deleted)") ||
        has_written_page(memory, segment))
        return segment->end - segment->start;
    bool is_elf = !segment->offset && copy_in(magic, segment->start, sizeof magic) &&
                  memcmp(magic, ELFMAG, SELFMAG) == 0;
    return is_elf ? GUEST_PAGE : 0;
}

/* From "START-END rwxp OFFSET DEVICE INODE   PATH". */
static void add_segment(CoreMemory *memory, const char *line)
{
    char *rest = NULL;
    CoreSegment segment = {.start = g_ascii_strtoull(line, &rest, 16)};
    Mapping mapping;
    if (*rest != '-' || !space_find(segment.start, &mapping))
        return;
    segment.end = g_ascii_strtoull(rest + 1, &rest, 16);
    segment.offset = g_ascii_strtoull(rest + strlen(" rwxp "), &rest, 16);
    segment.path = g_strdup(strchr(rest, '/'));
    segment.is_sparse = !segment.path && !mapping.shared;
    segment.flags = (mapping.prot ? PF_R : 0) | (mapping.prot & PROT_WRITE ? PF_W : 0) |
                    (mapping.prot & PROT_EXEC ? PF_X : 0);
    segment.kept = bytes_to_keep(memory, &segment);
    g_array_append_val(memory->segments, segment);
}

static void clear_segment(void *segment)
{
    g_free(((CoreSegment *)segment)->path);
}

bool core_memory_open(CoreMemory *memory, GError **error)
{
    memory->segments = g_array_new(false, false, sizeof(CoreSegment));
    g_array_set_clear_func(memory->segments, clear_segment);
    memory->pagemap = open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    g_autofree char *maps = NULL;
    if (!g_file_get_contents("/proc/thread-self/maps", &maps, NULL, error))
        return false;
    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));)
        add_segment(memory, line);
    return true;
}

void core_memory_close(CoreMemory *memory)
{
    g_array_unref(memory->segments);
    if (memory->pagemap >= 0)
        close(memory->pagemap);
}

bool core_memory_visit(const CoreMemory *memory, const CoreSegment *segment, CorePageVisitor *visit,
                       void *context)
{
    static const uint8_t zeros[GUEST_PAGE];
    uint8_t page[GUEST_PAGE];
    PageStates states = {0};
    for (uint64_t offset = 0; offset < segment->kept; offset += GUEST_PAGE) {
        uint64_t address = segment->start + offset;
        if ((!segment->is_sparse || is_written(memory, &states, address)) &&
            copy_in(page, address, sizeof page) && memcmp(page, zeros, sizeof page) != 0 &&
            !visit(offset, page, context))
            return false;
    }
    return true;
}
