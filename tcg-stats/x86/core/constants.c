/* Constant vectors, which lie after the stubs, each of them once. */
#include "x86/core/backend.h"

#include <assert.h>

/* A vprefix loads from among these, so many bytes before the ones end. */
typedef struct {
    uint8_t ones[IR_MAX_PREFIX], zeros[IR_MAX_PREFIX + sizeof(IrVector)];
} Ramp;

/* Beside one for each op, a region needs only a few. */
enum { MOST_FOR_REGION = (IR_MAX_OPS + 64) * sizeof(IrVector) };

/* A gap must not look like the constant that an earlier trial left there. */
enum { GAP_BYTE = 0xa5 };

static guint hash_vector(const void *key)
{
    const uint64_t *words = ((const IrVector *)key)->words;
    return (guint)((words[0] + 3 * words[1] + 5 * words[2]) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean are_equal(const void *a, const void *b)
{
    return !memcmp(a, b, sizeof(IrVector));
}

/* A guest that uses no vectors never touches the memory. */
static void prepare(VectorPool *pool)
{
    if (pool->known)
        return;
    pool->known = g_hash_table_new(hash_vector, are_equal);
    memset(pool->base, UINT8_MAX, IR_MAX_PREFIX);
    pool->used = sizeof(Ramp);
}

const IrVector *vector_constant(X86 *x86, const IrVector *value)
{
    VectorPool *pool = &x86->pool;
    prepare(pool);
    IrVector *found = g_hash_table_lookup(pool->known, value);
    if (!found) {
        assert(pool->used + pool->gap < X86_POOL_BYTES);
        memset(pool->base + pool->used, GAP_BYTE, pool->gap);
        pool->used += pool->gap;
        found = memcpy(pool->base + pool->used, value, sizeof *value);
        pool->used += sizeof *value;
        g_hash_table_add(pool->known, found);
    }
    return found;
}

Operand vector_repeating(X86 *x86, uint64_t word)
{
    return at_near(vector_constant(x86, &(IrVector){.words = {word, word, word, word}}));
}

const uint8_t *vector_end_of_ones(X86 *x86)
{
    prepare(&x86->pool);
    return x86->pool.base + offsetof(Ramp, zeros);
}

const IrVector *vector_constant_at(const VectorPool *pool, const uint8_t *address)
{
    const uint8_t *first = pool->base + sizeof(Ramp);
    if (address < first || address >= pool->base + pool->used)
        return NULL;
    return (const IrVector *)first + (size_t)(address - first) / sizeof(IrVector);
}

bool vector_pool_is_full(const VectorPool *pool)
{
    return pool->used + MOST_FOR_REGION > X86_POOL_BYTES;
}

void vector_pool_clear(VectorPool *pool)
{
    g_clear_pointer(&pool->known, g_hash_table_unref);
    pool->used = 0;
}

VectorPool vector_pool_begin_trial(VectorPool *pool)
{
    VectorPool before = *pool;
    pool->known = pool->known ? g_hash_table_new(hash_vector, are_equal) : NULL;
    pool->gap = sizeof(IrVector);
    return before;
}

void vector_pool_end_trial(VectorPool *pool, VectorPool before)
{
    vector_pool_clear(pool);
    *pool = before;
}
