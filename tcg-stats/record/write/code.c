/* What the recorder writes about code: the modules that it comes from, and its translations. */
#include "base/file_identity.h"
#include "record/code/detail.h"
#include "record/write/recorder.h"

#include <string.h>

/* --- Modules --- */

/* The run's slot for the file, claimed if it had none; `spare` if the table is full. */
static RecModuleSlot *find_slot(RecHeader *header, uint64_t file, RecModuleSlot *spare)
{
    for (unsigned probe = 0; file && probe < REC_MODULE_SLOTS; probe++) {
        RecModuleSlot *slot = &header->module_slots[(file + probe) % REC_MODULE_SLOTS];
        uint64_t holder = 0;
        if (atomic_compare_exchange_strong(&slot->file, &holder, file) || holder == file)
            return slot;
    }
    return spare;
}

static void write_module(Recorder *recorder, uint32_t id, const char *path, const Symbols *symbols)
{
    size_t table_size = symbols->count * sizeof(Symbol);
    size_t text_size = symbols->names_size + strlen(path) + 1 + strlen(symbols->build_id) + 1;
    lock_take(&recorder->lock);
    RecModuleEntry *entry =
        rec_begin(recorder, REC_ENTRY_MODULE, sizeof *entry + table_size + text_size);
    if (entry) {
        entry->id = id;
        entry->function_count = symbols->count;
        entry->names_size = symbols->names_size;
        if (table_size)
            memcpy(entry->functions, symbols->functions, table_size);
        char *text =
            mempcpy(entry->functions + symbols->count, symbols->names, symbols->names_size);
        stpcpy(stpcpy(text, path) + 1, symbols->build_id);
        rec_entry_end(&recorder->entries, &entry->entry);
    }
    lock_release(&recorder->lock);
}

/* Symbols are read now, by the run's first process to map the file, since by the time of saving it
 * may have been rebuilt or removed. Two that race give it two ids, which saving merges. */
uint32_t rec_module(Recorder *recorder, int fd, const char *path)
{
    static const Symbols none = {.build_id = "", .names = "", .names_size = 1};
    recorder->mappings++;
    RecModuleSlot own = {0};
    RecModuleSlot *slot = find_slot(recorder->log.header, file_identity(fd), &own);
    if (slot->id)
        return slot->id;
    uint32_t id = ++recorder->log.header->modules;
    if (id > REC_MAX_MODULES) {
        rec_log_give_up(&recorder->log, "tbemu: too many modules; the profile is truncated\n");
        return 0;
    }
    g_autoptr(Symbols) symbols = symbols_read(fd, path, recorder->sysroot, NULL);
    write_module(recorder, id, path, symbols ? symbols : &none);
    slot->id = id;
    return id;
}

void rec_jitdump(Recorder *recorder, const char *path)
{
    size_t size = strlen(path) + 1;
    lock_take(&recorder->lock);
    RecJitdumpEntry *entry = rec_begin(recorder, REC_ENTRY_JITDUMP, sizeof *entry + size);
    if (entry) {
        memcpy(entry->path, path, size);
        rec_entry_end(&recorder->entries, &entry->entry);
    }
    lock_release(&recorder->lock);
}

/* --- Translations --- */

uint32_t rec_new_ids(Recorder *recorder, uint32_t count)
{
    return atomic_fetch_add(&recorder->log.header->translations, count) + 1;
}

/* Returns its offset in the log, or 0. */
static uint64_t write_detail(Recorder *recorder, const RecTranslation *translation)
{
    size_t room = recorder->config.jit ? rec_detail_room(translation) : 0;
    uint8_t *out = room ? rec_stream_reserve(&recorder->log, &recorder->details, room) : NULL;
    if (!out)
        return 0;
    rec_stream_commit(&recorder->details, rec_detail_write(translation, out));
    return out - (uint8_t *)recorder->log.header;
}

static RecTranslationPart translation_part(const RecTranslation *translation, uint64_t detail)
{
    return (RecTranslationPart){
        .pc = translation->pc,
        .address = translation->origin.address,
        .detail = detail,
        .module = translation->origin.module,
        .counter = translation->counter,
        .misses = translation->misses,
        .metrics = translation->metrics,
        .guest_bytes = translation->guest.size,
        .guest_insns = translation->insn_sizes.size,
        .spanning = translation->spanning,
    };
}

static size_t region_size(const RecRegion *region)
{
    size_t size = sizeof(RecRegionEntry) + region->edge_count * sizeof(RecEdgePart);
    for (uint32_t i = 0; i < region->translation_count; i++)
        size += sizeof(RecTranslationPart) + region->translations[i].guest.size +
                region->translations[i].insn_sizes.size;
    return size;
}

static void fill_region(RecRegionEntry *entry, RecThread *thread, const RecRegion *region)
{
    entry->first_id = region->first_id;
    entry->process = thread->process;
    entry->translation_count = region->translation_count;
    entry->edge_count = region->edge_count;
    entry->promoted = region->promoted;
    entry->heated = region->heated;
    entry->epoch = thread->epoch;

    RecEdgePart *edges = (RecEdgePart *)(entry->translations + region->translation_count);
    for (uint32_t i = 0; i < region->edge_count; i++) {
        const RecEdge *edge = &region->edges[i];
        edges[i] = (RecEdgePart){edge->target, edge->counter, edge->from,
                                 edge->to,     edge->kind,    edge->limit};
    }
    void *code = edges + region->edge_count;
    for (uint32_t i = 0; i < region->translation_count; i++) {
        const RecTranslation *each = &region->translations[i];
        entry->translations[i] = translation_part(each, write_detail(thread->recorder, each));
        code = mempcpy(code, each->guest.data, each->guest.size);
        code = mempcpy(code, each->insn_sizes.data, each->insn_sizes.size);
    }
}

static void write_layout(Recorder *recorder, const RecRegion *region)
{
    size_t size = region->translation_count * sizeof(RecMember);
    RecLayoutEntry *entry = rec_begin(recorder, REC_ENTRY_LAYOUT, sizeof *entry + size);
    if (!entry)
        return;
    entry->first_id = region->first_id;
    entry->ended_by = region->ended_by;
    entry->member_count = region->translation_count;
    memcpy(entry->members, region->members, size);
    rec_entry_end(&recorder->entries, &entry->entry);
}

void rec_region(RecThread *thread, const RecRegion *region)
{
    Recorder *recorder = thread->recorder;
    lock_take(&recorder->lock);
    RecRegionEntry *entry = recorder->out_of_counters
                                ? NULL
                                : rec_begin(recorder, REC_ENTRY_REGION, region_size(region));
    if (entry) {
        fill_region(entry, thread, region);
        rec_entry_end(&recorder->entries, &entry->entry);
        if (region->members)
            write_layout(recorder, region);
    }
    lock_release(&recorder->lock);
}

void rec_tallies(Recorder *recorder, uint32_t first_id, const RecTally *tallies, uint32_t count)
{
    lock_take(&recorder->lock);
    RecTalliesEntry *entry =
        rec_begin(recorder, REC_ENTRY_TALLIES, sizeof *entry + count * sizeof *tallies);
    if (entry) {
        entry->first_id = first_id;
        entry->count = count;
        memcpy(entry->tallies, tallies, count * sizeof *tallies);
        rec_entry_end(&recorder->entries, &entry->entry);
    }
    lock_release(&recorder->lock);
}

void rec_invalidate(Recorder *recorder, uint32_t first_id)
{
    lock_take(&recorder->lock);
    RecInvalidationEntry *entry = rec_begin(recorder, REC_ENTRY_INVALIDATION, sizeof *entry);
    if (entry) {
        entry->first_id = first_id;
        entry->last_id = recorder->log.header->translations;
        rec_entry_end(&recorder->entries, &entry->entry);
    }
    lock_release(&recorder->lock);
}

void rec_flush(Recorder *recorder)
{
    lock_take(&recorder->lock);
    if (recorder->process_entry)
        recorder->process_entry->flushes++;
    lock_release(&recorder->lock);
}

/* --- Loans --- */

uint32_t rec_space(const Recorder *recorder)
{
    return recorder->out_of_counters || recorder->log.given_up ? 0 : recorder->process;
}

static void add_room_for_loans(Recorder *recorder)
{
    enum { FEWEST = 4 };
    uint32_t room = recorder->loans ? MIN(2 * recorder->loans->room, REC_MOST_LOANS) : FEWEST;
    size_t size = sizeof(RecLoans) + room * sizeof(RecLoan);
    RecProcessEntry *process = recorder->process_entry;
    lock_take(&recorder->lock);
    RecLoans *loans =
        process ? rec_stream_reserve(&recorder->log, &recorder->loan_stream, size) : NULL;
    if (loans) {
        *loans = (RecLoans){.earlier = process->loans, .room = room};
        rec_stream_commit(&recorder->loan_stream, size);
        process->loans = (uint8_t *)loans - (uint8_t *)recorder->log.header;
    }
    recorder->loans = loans;
    lock_release(&recorder->lock);
}

/* Regions are mostly borrowed in the order in which they were made, and then one loan serves. */
void rec_borrow(Recorder *recorder, RecLoan loan)
{
    if (recorder->out_of_counters)
        return;
    RecLoans *entry = recorder->loans;
    RecLoan *last = entry && entry->count ? &entry->loans[entry->count - 1] : NULL;
    if (last && last->lender == loan.lender && last->first + last->count == loan.first &&
        last->lenders_first + last->count == loan.lenders_first) {
        last->count += loan.count;
        return;
    }
    if (!entry || entry->count == entry->room)
        add_room_for_loans(recorder);
    entry = recorder->loans;
    if (entry) {
        entry->loans[entry->count] = loan;
        atomic_store_explicit(&entry->count, entry->count + 1, memory_order_release);
    }
}

/* --- Sites --- */

uint32_t rec_new_sites(Recorder *recorder, uint32_t count)
{
    return atomic_fetch_add(&recorder->log.header->sites, count) + 1;
}

void rec_sites(Recorder *recorder, const RecSite *sites, uint32_t count)
{
    lock_take(&recorder->lock);
    RecSitesEntry *entry =
        rec_begin(recorder, REC_ENTRY_SITES, sizeof *entry + count * sizeof *sites);
    if (entry) {
        memcpy(entry->sites, sites, count * sizeof *sites);
        rec_entry_end(&recorder->entries, &entry->entry);
    }
    lock_release(&recorder->lock);
}

void rec_model_sites(Recorder *recorder, uint32_t first_id, const ModelSite *sites, uint32_t count)
{
    lock_take(&recorder->lock);
    RecModelEntry *entry =
        rec_begin(recorder, REC_ENTRY_MODEL, sizeof *entry + count * sizeof *sites);
    if (entry) {
        entry->first_id = first_id;
        entry->site_count = count;
        memcpy(entry->sites, sites, count * sizeof *sites);
        rec_entry_end(&recorder->entries, &entry->entry);
    }
    lock_release(&recorder->lock);
}
