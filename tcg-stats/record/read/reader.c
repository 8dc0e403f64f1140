#include "record/read/reader.h"

#include "base/bytes.h"
#include "ir/ir.h"
#include "record/log/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ITEMS_AT_ONCE = 2048 }; /* threads or processes that are in memory */

/* --- Checking entries --- */

static bool process_is_sound(const Recording *recording, const void *entry, size_t size)
{
    (void)recording;
    const RecProcessEntry *process = entry;
    return size > sizeof *process && memchr(process->program, '\0', size - sizeof *process) &&
           process->forked_from < process->id && process->end <= REC_END_NONE;
}

const char *recording_module(const RecModuleEntry *module, Symbols *symbols)
{
    ByteReader rest = bytes_reader(module->functions, module->entry.size - sizeof *module);
    symbols->count = module->function_count;
    symbols->functions = bytes_take(&rest, symbols->count * sizeof(Symbol));
    symbols->names_size = module->names_size;
    symbols->names = bytes_take(&rest, symbols->names_size);
    const char *path = bytes_string(&rest);
    symbols->build_id = bytes_string(&rest);
    bool sound = !rest.failed && symbols->names_size && !symbols->names[symbols->names_size - 1];
    return sound ? path : NULL;
}

static bool module_is_sound(const Recording *recording, const void *entry, size_t size)
{
    (void)recording, (void)size;
    Symbols symbols;
    return recording_module(entry, &symbols) != NULL;
}

static bool jitdump_is_sound(const Recording *recording, const void *entry, size_t size)
{
    (void)recording;
    const RecJitdumpEntry *dump = entry;
    return memchr(dump->path, '\0', size - sizeof *dump) != NULL;
}

bool recording_block_is_sound(const uint8_t *sizes, size_t insns, size_t bytes)
{
    size_t total = 0;
    for (size_t i = 0; i < insns; i++) {
        if (!sizes[i])
            return false;
        total += sizes[i];
    }
    return insns && insns <= IR_MAX_INSNS && total == bytes && bytes <= IR_MAX_BLOCK_BYTES;
}

static bool counter_is_sound(uint32_t counter)
{
    return counter == REC_NO_COUNTER || counter < REC_MAX_COUNTERS;
}

static bool edge_is_sound(const RecEdgePart *edge, int translations)
{
    return edge->from >= REC_OUTSIDE && edge->from < translations && edge->to >= REC_OUTSIDE &&
           edge->to < translations && edge->kind <= REC_EDGE_RETURN &&
           edge->limit < REC_LIMIT_COUNT && counter_is_sound(edge->counter);
}

static bool region_is_sound(const Recording *recording, const void *entry, size_t size)
{
    (void)recording;
    const RecRegionEntry *region = entry;
    int count = region->translation_count;
    ByteReader rest = bytes_reader(region->translations, size - sizeof *region);
    bytes_take(&rest,
               count * sizeof(RecTranslationPart) + region->edge_count * sizeof(RecEdgePart));
    if (rest.failed || !count || !region->first_id || region->first_id > UINT32_MAX - count)
        return false;
    for (int i = 0; i < count; i++) {
        const RecTranslationPart *part = &region->translations[i];
        bytes_take(&rest, part->guest_bytes);
        const uint8_t *sizes = bytes_take(&rest, part->guest_insns);
        if (!sizes || !recording_block_is_sound(sizes, part->guest_insns, part->guest_bytes) ||
            !counter_is_sound(part->counter) || part->misses >= REC_MAX_COUNTERS ||
            part->address >> REC_ADDRESS_BITS)
            return false;
    }
    for (int i = 0; i < region->edge_count; i++)
        if (!edge_is_sound(&recording_edges(region)[i], count))
            return false;
    return true;
}

static bool layout_is_sound(const Recording *recording, const void *entry, size_t size)
{
    (void)recording;
    const RecLayoutEntry *layout = entry;
    return layout->ended_by < REC_LIMIT_COUNT &&
           layout->member_count * sizeof(RecMember) <= size - sizeof *layout;
}

static bool tally_is_sound(const RecTally *tally)
{
    enum { LARGEST_REGISTER_LOG2 = 16 };
    bool is_usual = tally->counter == REC_NO_COUNTER;
    return (tally->shape < 2 * REC_SHAPE_ALONE || (tally->shape == REC_ANY_SHAPE && !is_usual)) &&
           (is_usual || tally->counter <= REC_MAX_COUNTERS - rec_tally_counters(tally)) &&
           tally->register_log2 <= LARGEST_REGISTER_LOG2;
}

static bool tallies_are_sound(const Recording *recording, const void *entry, size_t size)
{
    (void)recording;
    const RecTalliesEntry *list = entry;
    bool sound = list->count * sizeof(RecTally) <= size - sizeof *list;
    for (uint32_t i = 0; sound && i < list->count; i++)
        sound = tally_is_sound(&list->tallies[i]);
    return sound;
}

static bool model_is_sound(const Recording *recording, const void *entry, size_t size)
{
    (void)recording;
    const RecModelEntry *model = entry;
    bool sound = model->site_count <= (size - sizeof *model) / sizeof(ModelSite);
    for (const ModelSite *site = model->sites; sound && site < model->sites + model->site_count;
         site++)
        sound = site->counter < REC_MAX_COUNTERS && site->kind < MISS_KIND_COUNT;
    return sound;
}

static const struct {
    size_t least_size;
    bool (*is_sound)(const Recording *recording, const void *entry, size_t size);
} entry_kinds[REC_ENTRY_KINDS] = {
    [REC_ENTRY_PROCESS] = {sizeof(RecProcessEntry), process_is_sound},
    [REC_ENTRY_THREAD] = {sizeof(RecThreadEntry), NULL},
    [REC_ENTRY_MODULE] = {sizeof(RecModuleEntry), module_is_sound},
    [REC_ENTRY_JITDUMP] = {sizeof(RecJitdumpEntry) + REC_ALIGN, jitdump_is_sound},
    [REC_ENTRY_REGION] = {sizeof(RecRegionEntry), region_is_sound},
    [REC_ENTRY_INVALIDATION] = {sizeof(RecInvalidationEntry), NULL},
    [REC_ENTRY_SITES] = {sizeof(RecSitesEntry) + sizeof(RecSite), NULL},
    [REC_ENTRY_MODEL] = {sizeof(RecModelEntry), model_is_sound},
    [REC_ENTRY_LAYOUT] = {sizeof(RecLayoutEntry), layout_is_sound},
    [REC_ENTRY_CRASH] = {sizeof(RecCrashEntry), NULL},
    [REC_ENTRY_TALLIES] = {sizeof(RecTalliesEntry), tallies_are_sound},
};

/* --- Listing --- */

static void add_item(Recording *recording, unsigned list, uint64_t key, size_t index)
{
    SortKey item = {key, index};
    g_array_append_val(recording->lists[list], item);
}

static bool is_present(const Recording *recording, unsigned epoch)
{
    return epoch == recording->control >> REC_EPOCH_SHIFT;
}

static void list_entry(Recording *recording, const RecEntry *entry, size_t offset)
{
    if (entry->kind != REC_ENTRY_REGION ||
        is_present(recording, ((const RecRegionEntry *)entry)->epoch))
        add_item(recording, entry->kind, *(const uint32_t *)(entry + 1), offset);
    if (entry->kind == REC_ENTRY_THREAD &&
        recording_count(recording, REC_ENTRY_THREAD) % ITEMS_AT_ONCE == 0)
        recording_shrink(recording);
}

static void list_entries(Recording *recording, size_t offset, size_t end)
{
    while (end - offset >= sizeof(RecEntry)) {
        const RecEntry *entry = (const RecEntry *)(recording->bytes + offset);
        if (entry->kind >= REC_ENTRY_KINDS || entry->size > end - offset ||
            entry->size < entry_kinds[entry->kind].least_size || entry->size % REC_ALIGN)
            break;
        if (!entry_kinds[entry->kind].is_sound ||
            entry_kinds[entry->kind].is_sound(recording, entry, entry->size))
            list_entry(recording, entry, offset);
        else
            recording->damaged = true;
        offset += entry->size;
    }
    recording->damaged |= offset != end;
}

static void list_events(Recording *recording, unsigned list, size_t offset, size_t end)
{
    for (; end - offset >= sizeof(RecEvent); offset += sizeof(RecEvent)) {
        const RecEvent *event = (const RecEvent *)(recording->bytes + offset);
        if (list != REC_LIST_SAMPLES || event->translation || is_present(recording, event->offset))
            add_item(recording, list, event->thread, offset);
    }
}

static void list_extent(Recording *recording, RecExtentKind kind, size_t offset, size_t size)
{
    switch (kind) {
    case REC_EXTENT_ENTRIES:
        list_entries(recording, offset, offset + size);
        break;
    case REC_EXTENT_DETAILS:
        add_item(recording, REC_LIST_DETAILS, offset, size);
        break;
    case REC_EXTENT_COUNTS: /* threads and processes lead to these */
    case REC_EXTENT_LOANS:
        break;
    case REC_EXTENT_STOPS:
        list_events(recording, REC_LIST_STOPS, offset, offset + size);
        break;
    case REC_EXTENT_SAMPLES:
        list_events(recording, REC_LIST_SAMPLES, offset, offset + size);
        break;
    case REC_EXTENT_INTERVALS:
        list_events(recording, REC_LIST_INTERVALS, offset, offset + size);
        break;
    case REC_EXTENT_CALL_NODES:
        add_item(recording, REC_LIST_CALL_NODES, offset, size);
        break;
    case REC_EXTENT_ROUTES:
        add_item(recording, REC_LIST_ROUTES, offset, size);
        break;
    default:
        recording->damaged = true;
    }
}

/* The extents' offsets in order, each with its kind and above that the bytes used. They are read
 * with pread, since touching the mapping would bring in the pages around each. */
static GArray *find_extents(Recording *recording, uint64_t offset)
{
    GArray *extents = g_array_new(false, false, sizeof(SortKey));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    while (offset) {
        RecExtent extent;
        if (offset % REC_PAGE || offset > recording->size - REC_PAGE ||
            !g_hash_table_add(seen, GSIZE_TO_POINTER(offset)) ||
            recording_copy(recording, &extent, sizeof extent, offset) != sizeof extent) {
            recording->damaged = true;
            break;
        }
        g_array_append_vals(extents, &(SortKey){offset, (size_t)extent.used << 32 | extent.kind},
                            1);
        offset = extent.previous;
    }
    sort_keys((SortKey *)extents->data, extents->len);
    return extents;
}

static void list_extents(Recording *recording, uint64_t last)
{
    g_autoptr(GArray) extents = find_extents(recording, last);
    const SortKey *offsets = (const SortKey *)extents->data;
    for (unsigned i = 0; i < extents->len; i++) {
        size_t start = offsets[i].key + sizeof(RecExtent);
        size_t limit = i + 1 < extents->len ? offsets[i + 1].key : recording->size;
        size_t used = offsets[i].index >> 32;
        recording->damaged |= used > limit - start;
        list_extent(recording, (uint32_t)offsets[i].index, start, MIN(used, limit - start));
    }
}

/* Of regions whose ids overlap, keeps the first. */
static void drop_overlaps(Recording *recording)
{
    GArray *regions = recording->lists[REC_ENTRY_REGION];
    unsigned kept = 0;
    uint32_t next_id = 0;
    for (unsigned i = 0; i < regions->len; i++) {
        const RecRegionEntry *region = recording_item(recording, REC_ENTRY_REGION, i);
        if (region->first_id < next_id)
            continue;
        next_id = region->first_id + region->translation_count;
        g_array_index(regions, SortKey, kept++) = g_array_index(regions, SortKey, i);
    }
    recording->damaged |= kept != regions->len;
    g_array_set_size(regions, kept);
}

void recording_read(Recording *recording)
{
    uint64_t last = recording->header->last_extent;
    for (unsigned list = 0; list < REC_LISTS; list++) {
        g_clear_pointer(&recording->lists[list], g_array_unref);
        recording->lists[list] = g_array_new(false, false, sizeof(SortKey));
    }
    list_extents(recording, last);
    for (unsigned list = 0; list < REC_LISTS; list++)
        sort_keys((SortKey *)recording->lists[list]->data, recording->lists[list]->len);
    drop_overlaps(recording);
}

ssize_t recording_copy(const Recording *recording, void *bytes, size_t size, uint64_t offset)
{
    if (!recording_was_removed(recording))
        return pread(recording->fd, bytes, size, (off_t)offset);
    offset = MIN(offset, recording->size);
    size = MIN(size, recording->size - offset);
    memcpy(bytes, recording->bytes + offset, size);
    return (ssize_t)size;
}

void recording_shrink(const Recording *recording)
{
    madvise((void *)recording->bytes, recording->size, MADV_DONTNEED);
}

const void *recording_pass(const Recording *recording, unsigned list, size_t place)
{
    if ((place + 1) % ITEMS_AT_ONCE == 0)
        recording_shrink(recording);
    return recording_item(recording, list, place);
}

/* --- Opening --- */

static bool read_header(Recording *recording)
{
    const RecHeader *header = (const RecHeader *)recording->bytes;
    if (memcmp(header->magic, REC_MAGIC, sizeof REC_MAGIC) != 0 ||
        header->facts_size > recording->size - sizeof *header)
        return false;
    ByteReader facts = bytes_reader(header + 1, header->facts_size);
    for (int i = 0; i < REC_FACT_COUNT; i++) {
        const char *fact = bytes_string(&facts);
        recording->facts[i] = fact[0] ? fact : NULL;
    }
    const uint8_t *config = (const uint8_t *)&header->config;
    recording->header = header;
    recording->config = header->config;
    recording->control = header->control;
    recording->config.pt.only[sizeof header->config.pt.only - 1] = '\0';
    recording->config.pt.stop[sizeof header->config.pt.stop - 1] = '\0';
    recording->config.values.only[sizeof header->config.values.only - 1] = '\0';
    return !facts.failed && config[offsetof(RecConfig, values.located)] <= 1 &&
           config[offsetof(RecConfig, count.paused)] <= 1 &&
           config[offsetof(RecConfig, jit)] <= 1 && config[offsetof(RecConfig, exec)] <= 1 &&
           config[offsetof(RecConfig, calls)] <= 1 && header->config.pt.source <= REC_PT_EXTERNAL;
}

/* Returns NULL, or why not. */
static const char *map_log(Recording *recording, const char *folder)
{
    struct stat status;
    recording->fd = rec_log_open(folder, O_RDONLY | O_NONBLOCK);
    if (recording->fd < 0 || fstat(recording->fd, &status) != 0)
        return g_strerror(errno);
    if (status.st_size < (off_t)sizeof(RecHeader))
        return "it is cut short";
    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, recording->fd, 0);
    if (bytes == MAP_FAILED)
        return g_strerror(errno);
    recording->bytes = bytes;
    recording->size = status.st_size;
    return read_header(recording) ? NULL : "it is damaged, or from another version";
}

Recording *recording_open(const char *folder, GError **error)
{
    g_autoptr(Recording) recording = g_new0(Recording, 1);
    const char *cause = map_log(recording, folder);
    if (!cause)
        return g_steal_pointer(&recording);
    (void)fail(error, "%s: cannot read the recording: %s", folder, cause);
    return NULL;
}

Recording *recording_from_memory(const RecLog *log, GError **error)
{
    g_autoptr(Recording) recording = g_new0(Recording, 1);
    recording->fd = -1;
    void *bytes = mremap(log->header, 0, log->capacity, MREMAP_MAYMOVE); /* a second mapping */
    if (bytes != MAP_FAILED) {
        recording->bytes = bytes;
        recording->size = log->capacity;
    }
    if (bytes != MAP_FAILED && read_header(recording))
        return g_steal_pointer(&recording);
    (void)fail(error, "the recording was removed, and what is in memory cannot be read");
    return NULL;
}

void recording_free(Recording *recording)
{
    if (!recording)
        return;
    for (unsigned list = 0; list < REC_LISTS; list++)
        g_clear_pointer(&recording->lists[list], g_array_unref);
    if (recording->bytes)
        munmap((void *)recording->bytes, recording->size);
    if (recording->fd >= 0)
        close(recording->fd);
    g_free(recording);
}

/* --- Finding --- */

static size_t count_below(const Recording *recording, unsigned list, uint64_t key)
{
    const GArray *items = recording->lists[list];
    return sort_count_below((const SortKey *)items->data, items->len, key);
}

RecRange recording_range(const Recording *recording, unsigned list, uint32_t key)
{
    return (RecRange){count_below(recording, list, key),
                      count_below(recording, list, (uint64_t)key + 1)};
}

const void *recording_find(const Recording *recording, unsigned list, uint32_t key)
{
    RecRange range = recording_range(recording, list, key);
    return range.first < range.end ? recording_item(recording, list, range.first) : NULL;
}

bool recording_find_region(const Recording *recording, uint32_t translation, size_t *place)
{
    size_t after = count_below(recording, REC_ENTRY_REGION, (uint64_t)translation + 1);
    if (!after)
        return false;
    *place = after - 1;
    const RecRegionEntry *region = recording_item(recording, REC_ENTRY_REGION, *place);
    return translation - region->first_id < region->translation_count;
}
