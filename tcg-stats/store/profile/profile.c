#include "store/profile/profile.h"

#include "base/sort.h"

#include <stdlib.h>

Profile *profile_new(const RecConfig *config)
{
    enum { STRING_BLOCK = 64 << 10 };
    Profile *profile = g_new0(Profile, 1);
    profile->config = *config;
    profile->strings = g_string_chunk_new(STRING_BLOCK);
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    for (size_t i = 0; i < profile->part_count; i++) {
        g_free(profile->parts[i].functions);
        g_free(profile->parts[i].blocks);
        g_array_unref(profile->parts[i].counts);
    }
    g_free(profile->parts);
    g_free(profile->modules);
    g_free(profile->functions);
    g_free(profile->blocks);
    g_free(profile->translations);
    g_free(profile->events);
    g_free(profile->code);
    g_free(profile->processes);
    g_free(profile->threads);
    g_string_chunk_free(profile->strings);
    g_free(profile);
}

ProfileName profile_name(const Profile *profile)
{
    ProfileName name;
    if (profile->part_count > 1)
        g_snprintf(name.text, sizeof name.text, "%zu runs", profile->part_count);
    else
        g_snprintf(name.text, sizeof name.text, "run %d",
                   profile->part_count ? profile->parts[0].run : profile->run);
    return name;
}

const char *profile_phase_name(RecPhase phase)
{
#define X(name, text) text,
    static const char *const names[] = {REC_PHASES(X)};
#undef X
    return names[phase];
}

/* --- Finding --- */

static int compare_ids(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Among items that start with their id. Ids mostly count from 1 with no gap. */
static void *find_id(void *items, size_t count, size_t size, uint32_t id)
{
    if (id && id <= count && *(uint32_t *)((char *)items + (id - 1) * size) == id)
        return (char *)items + (id - 1) * size;
    return count ? bsearch(&id, items, count, size, compare_ids) : NULL;
}

ProfileTranslation *profile_translation(const Profile *profile, uint32_t id)
{
    return find_id(profile->translations, profile->translation_count, sizeof(ProfileTranslation),
                   id);
}

ProfileProcess *profile_process(const Profile *profile, uint32_t id)
{
    return find_id(profile->processes, profile->process_count, sizeof(ProfileProcess), id);
}

ProfileThread *profile_thread(const Profile *profile, uint32_t id)
{
    return find_id(profile->threads, profile->thread_count, sizeof(ProfileThread), id);
}

size_t profile_first_block(const Profile *profile, uint32_t module, uint64_t address)
{
    size_t low = 0;
    size_t high = profile->block_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const ProfileBlock *block = &profile->blocks[middle];
        uint32_t its_module = profile_function_of(profile, block)->module;
        if (its_module < module || (its_module == module && block->address < address))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* --- Instructions --- */

Misses profile_block_misses(const Profile *profile, const ProfileBlock *block)
{
    Misses sum = {0};
    for (uint32_t i = 0; i < block->event_count; i++)
        misses_add(&sum, &profile->events[block->first_event + i].misses);
    return sum;
}

void profile_block_insns(const Profile *profile, const ProfileBlock *block,
                         ProfileInsn insns[IR_MAX_INSNS])
{
    const uint8_t *sizes = block->code + block->guest_bytes;
    const ProfileFunction *functions = profile->functions;
    uint32_t function = block->function;
    uint32_t offset = 0;
    for (unsigned i = 0; i < block->guest_insns; i++) {
        uint64_t address = block->address + offset;
        while (address - functions[function].address >= functions[function].size &&
               function + 1 < profile->function_count)
            function++;
        insns[i] = (ProfileInsn){.address = address,
                                 .bytes = block->code + offset,
                                 .size = sizes[i],
                                 .function = function,
                                 .first_id = block->first_id,
                                 .executions = block->executions};
        offset += sizes[i];
    }
    for (uint32_t i = 0; i < block->event_count; i++) {
        const ProfileEvent *event = &profile->events[block->first_event + i];
        insns[event->insn].samples += event->samples;
        misses_add(&insns[event->insn].misses, &event->misses);
        for (unsigned later = event->insn; event->stops && later < block->guest_insns; later++)
            insns[later].executions -= MIN(event->stops, insns[later].executions);
    }
}

/* Adds up overlapping blocks. As they come in order of address, only instructions within one
 * block's length of the latest can still change. */
typedef struct {
    ProfileInsn pending[IR_MAX_BLOCK_BYTES]; /* by address, modulo the length; size 0 for none */
    uint64_t start, end;
    const ProfileFunction *only;
    ProfileInsnVisitor *visit;
    void *context;
} Window;

static void pass_on_before(Window *window, uint64_t address)
{
    for (uint64_t at = window->start; at < MIN(address, window->end); at++) {
        ProfileInsn *insn = &window->pending[at % IR_MAX_BLOCK_BYTES];
        if (insn->size && (!window->only || at - window->only->address < window->only->size))
            window->visit(insn, window->context);
        insn->size = 0;
    }
    window->start = address;
}

static void add_block(Window *window, const Profile *profile, const ProfileBlock *block)
{
    ProfileInsn insns[IR_MAX_INSNS];
    profile_block_insns(profile, block, insns);
    pass_on_before(window, block->address);
    window->end = MAX(window->end, block->address + block->guest_bytes);
    for (unsigned i = 0; i < block->guest_insns; i++) {
        ProfileInsn *sum = &window->pending[insns[i].address % IR_MAX_BLOCK_BYTES];
        if (!sum->size) {
            *sum = insns[i];
            continue;
        }
        sum->executions += insns[i].executions;
        sum->samples += insns[i].samples;
        misses_add(&sum->misses, &insns[i].misses);
        sum->first_id = MIN(sum->first_id, insns[i].first_id);
    }
}

static void visit_blocks(Window *window, const Profile *profile, uint32_t module, uint64_t from,
                         uint64_t to)
{
    size_t end = profile_first_block(profile, module, to);
    window->start = window->end = 0;
    for (size_t i = profile_first_block(profile, module, from); i < end; i++)
        add_block(window, profile, &profile->blocks[i]);
    pass_on_before(window, UINT64_MAX);
}

void profile_visit_insns(const Profile *profile, const ProfileFunction *only,
                         ProfileInsnVisitor *visit, void *context)
{
    Window window = {.only = only, .visit = visit, .context = context};
    if (only)
        visit_blocks(&window, profile, only->module,
                     only->address - MIN(only->address, IR_MAX_BLOCK_BYTES),
                     only->address + only->size);
    for (uint32_t module = 0; !only && module < profile->module_count; module++)
        visit_blocks(&window, profile, module, 0, UINT64_MAX);
}

/* --- Totals --- */

static void total_translations(Profile *profile)
{
    for (size_t i = 0; i < profile->block_count; i++) {
        ProfileBlock *block = &profile->blocks[i];
        block->translations = block->invalidations = block->spanning = block->event_count = 0;
        block->executions = block->retired = block->samples = 0;
    }
    for (size_t i = 0; i < profile->translation_count; i++) {
        const ProfileTranslation *translation = &profile->translations[i];
        ProfileBlock *block = &profile->blocks[translation->block];
        if (!block->translations++) {
            block->first_id = translation->id;
            block->best = i;
        } else if (translation->executions > profile->translations[block->best].executions) {
            block->best = i;
        }
        block->executions += translation->executions;
        block->invalidations += translation->invalidated;
        block->spanning += translation->spanning;
    }
    for (size_t i = 0; i < profile->event_count; i++) {
        ProfileBlock *block = &profile->blocks[profile->events[i].block];
        if (!block->event_count++)
            block->first_event = i;
    }
}

/* Until the ranking, first_call holds the id of the translation that first ran the function. */
static void count_call(const Profile *profile, ProfileFunction *function, uint64_t executions,
                       uint32_t first_id)
{
    function->calls += executions;
    if ((executions || !profile->config.exec) &&
        (!function->first_call || first_id < function->first_call))
        function->first_call = first_id;
}

static void total_each_insn(Profile *profile, ProfileBlock *block)
{
    ProfileInsn insns[IR_MAX_INSNS];
    profile_block_insns(profile, block, insns);
    for (unsigned i = 0; i < block->guest_insns; i++) {
        const ProfileInsn *insn = &insns[i];
        ProfileFunction *function = &profile->functions[insn->function];
        block->retired += insn->executions;
        block->samples += insn->samples;
        function->retired += insn->executions;
        function->samples += insn->samples;
        misses_add(&function->misses, &insn->misses);
        misses_add(&profile->misses, &insn->misses);
        if (insn->address == function->address)
            count_call(profile, function, insn->executions, insn->first_id);
    }
}

static void total_block(Profile *profile, ProfileBlock *block)
{
    ProfileFunction *function = &profile->functions[block->function];
    if (block->event_count ||
        block->address + block->guest_bytes > function->address + function->size) {
        total_each_insn(profile, block);
    } else {
        block->retired = block->executions * block->guest_insns;
        function->retired += block->retired;
        if (block->address == function->address)
            count_call(profile, function, block->executions, block->first_id);
    }
    profile->retired += block->retired;
    profile->samples += block->samples;
}

static void rank_first_calls(Profile *profile)
{
    g_autofree SortKey *order = g_new(SortKey, profile->function_count);
    size_t count = 0;
    for (size_t i = 0; i < profile->function_count; i++)
        if (profile->functions[i].first_call)
            order[count++] = (SortKey){profile->functions[i].first_call, i};
    sort_keys(order, count);
    for (size_t rank = 0; rank < count; rank++)
        profile->functions[order[rank].index].first_call = rank + 1;
}

void profile_total(Profile *profile)
{
    total_translations(profile);
    profile->retired = profile->samples = 0;
    profile->misses = (Misses){0};
    for (size_t i = 0; i < profile->function_count; i++) {
        ProfileFunction *function = &profile->functions[i];
        function->retired = function->calls = function->samples = function->first_call = 0;
        function->misses = (Misses){0};
    }
    for (size_t i = 0; i < profile->block_count; i++)
        total_block(profile, &profile->blocks[i]);
    rank_first_calls(profile);
}
