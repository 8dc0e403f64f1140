/* The counts that a first translation keeps in every mode: they say when its block is hot, and
 * which way it branches or where it jumps. They lie in each thread's array of counters, so a
 * recording needs no others. */
#include "jit/internal.h"

enum { REGIONS_PER_STEP = 256, MOST_STEPS = 8, MOST_HEATS = 3 };

/* An indirect jump is guarded if it went to the same place as before at least this often. */
static const float LEAST_GUARD_CHANCE = 0.9F;

static RecHeat *heat_of(const JitThread *thread, const Block *block)
{
    return (RecHeat *)&counters_of(thread)[block->heat];
}

/* The more regions there are, the flatter the profile, and the less another repays its making. */
static uint32_t entries_needed(const Jit *jit)
{
    uint64_t steps = MIN(jit->cache.areas[AREA_PROMOTED].count / REGIONS_PER_STEP, MOST_STEPS);
    return MIN((1 + steps * steps) * jit->config.options.hot, INT32_MAX);
}

/* The nth thread to come gets an nth of the entries, so that many short threads also make a block
 * hot. Returns whether it got any. */
static bool grant(JitThread *thread, Block *block)
{
    uint32_t entries = entries_needed(thread->jit) / ++block->visitors;
    RecHeat heat = {.left = (int32_t)entries, .granted = entries | REC_GRANTED};
    if (thread->jit->recording.exec)
        rec_use_counters(thread->rec, block->heat, MOST_HEATS + REC_MISS_COUNTERS);
    __atomic_store(heat_of(thread, block), &heat, __ATOMIC_RELAXED);
    return entries > 0;
}

static bool has_guard_counts(const Jit *jit, const Block *block)
{
    return jit->config.options.guards &&
           (block->last_op == IR_JUMP_TO || block->last_op == IR_CALL_TO);
}

void heat_new(JitThread *thread, Block *block)
{
    Jit *jit = thread->jit;
    unsigned count = block->last_op == IR_BRANCH    ? 2
                     : has_guard_counts(jit, block) ? MOST_HEATS
                                                    : 1;
    block->heat = counters_new_watched(jit, count);
    jit->cache.heat_count += count;
    block->visitors = 0;
    grant(thread, block);
}

bool heat_is_spent(JitThread *thread, Block *block)
{
    if (block->region->promoted || !block->visitors)
        return false;
    const RecHeat *heat = heat_of(thread, block);
    return heat->granted ? heat->left < 0 : !grant(thread, block);
}

float heat_chance(const JitThread *thread, Block *block)
{
    uint64_t entries = block->visitors ? rec_heat_entries(counters_of(thread)[block->heat]) : 0;
    if (entries)
        block->chance = (float)counters_of(thread)[block->heat + 1] / (float)entries;
    return block->chance;
}

uint64_t heat_target(const JitThread *thread, Block *block)
{
    if (!has_guard_counts(thread->jit, block) || !block->visitors ||
        heat_chance(thread, block) < LEAST_GUARD_CHANCE)
        return 0;
    uint64_t target = counters_of(thread)[block->heat + 2];
    return target % thread->jit->config.guest->insn_align ? 0 : target;
}
