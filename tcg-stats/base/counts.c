#include "base/counts.h"

#include "base/hash.h"

#include <zstd.h>

void counts_tidy(GArray *list)
{
    SortKey *counts = (SortKey *)list->data;
    unsigned kept = 0;
    sort_keys(counts, list->len);
    for (unsigned i = 0; i < list->len;) {
        SortKey sum = counts[i];
        for (i++; i < list->len && counts[i].key == sum.key; i++)
            sum.index += counts[i].index;
        if (sum.index)
            counts[kept++] = sum;
    }
    g_array_set_size(list, kept);
}

/* --- Compressing --- */

enum { PLAIN, COMPRESSED };

static void compress_changes(GString *packed)
{
    enum { LEAST_WORTH_IT = 16 << 10 };
    size_t size = packed->len - 1;
    g_autofree void *frame = size >= LEAST_WORTH_IT ? g_malloc(size) : NULL;
    size_t stored = frame ? ZSTD_compress(frame, size, packed->str + 1, size, 1) : 0;
    if (frame && !ZSTD_isError(stored)) {
        g_string_append_c(g_string_truncate(packed, 0), COMPRESSED);
        g_string_append_len(packed, frame, (gssize)stored);
    }
}

/* Has the reader give the changes themselves. Returns the memory that it then borrows, or NULL. */
static void *expand_changes(ByteReader *packed)
{
    enum { LARGEST = 1 << 30 };
    if (!packed->left || bytes_number(packed, 1) == PLAIN)
        return NULL;
    unsigned long long size = ZSTD_getFrameContentSize(packed->at, packed->left);
    void *changes = size <= LARGEST ? g_try_malloc(size) : NULL;
    bool whole = changes && ZSTD_decompress(changes, size, packed->at, packed->left) == size;
    *packed = whole ? bytes_reader(changes, size) : (ByteReader){.failed = true};
    return changes;
}

/* --- Packing --- */

#define NO_KEY UINT64_MAX

enum { SHORTEST_CHANGE = 2, LONGEST_CHANGE = 2 * BYTES_LONGEST_LEB128 };

/* A place in packed changes. */
typedef struct {
    ByteReader rest;
    uint64_t key; /* NO_KEY at the end, and so before the start */
    uint64_t difference;
} Cursor;

static inline void advance(Cursor *cursor)
{
    if (!cursor->rest.left) {
        cursor->key = NO_KEY;
        return;
    }
    uint64_t least = cursor->key + 1;
    uint64_t skipped = bytes_leb128(&cursor->rest);
    uint64_t doubled = bytes_leb128(&cursor->rest);
    cursor->rest.failed |= skipped >= NO_KEY - least;
    cursor->key = cursor->rest.failed ? NO_KEY : least + skipped;
    cursor->difference = doubled >> 1 ^ -(doubled & 1);
}

static Cursor first_change(ByteReader bytes)
{
    Cursor cursor = {bytes, NO_KEY, 0};
    advance(&cursor);
    return cursor;
}

/* The difference at `key`, which the cursor has not passed. It then passes it. */
static inline uint64_t take_change(Cursor *cursor, uint64_t key)
{
    if (cursor->key != key)
        return 0;
    uint64_t difference = cursor->difference;
    advance(cursor);
    return difference;
}

size_t counts_pack(const SortKey *counts, size_t length, ByteReader base, GString *out)
{
    G_GNUC_UNUSED g_autofree void *expanded = expand_changes(&base);
    g_string_set_size(out, 1 + (length + base.left / SHORTEST_CHANGE) * LONGEST_CHANGE);
    uint8_t *next = (uint8_t *)out->str;
    *next++ = PLAIN;
    uint64_t least = 0;
    size_t changes = 0;
    Cursor old = first_change(base);
    for (size_t i = 0; i < length || old.key != NO_KEY;) {
        SortKey new = i < length &&counts[i].key <= old.key ? counts[i++] : (SortKey){old.key, 0};
        uint64_t difference = new.index - take_change(&old, new.key);
        if (!difference)
            continue;
        next = bytes_put_leb128(next, new.key - least);
        next = bytes_put_leb128(next, difference << 1 ^ -(difference >> 63));
        least = new.key + 1;
        changes++;
    }
    g_string_truncate(out, next - (uint8_t *)out->str);
    compress_changes(out);
    return old.rest.failed ? SIZE_MAX : changes;
}

bool counts_unpack(ByteReader base, ByteReader changes, GArray *list)
{
    G_GNUC_UNUSED g_autofree void *expanded_base = expand_changes(&base);
    G_GNUC_UNUSED g_autofree void *expanded_changes = expand_changes(&changes);
    g_array_set_size(list, (base.left + changes.left) / SHORTEST_CHANGE);
    SortKey *counts = (SortKey *)list->data;
    unsigned length = 0;
    Cursor old = first_change(base), new = first_change(changes);
    for (uint64_t key; (key = MIN(old.key, new.key)) != NO_KEY;) {
        uint64_t count = take_change(&old, key) + take_change(&new, key);
        if (count)
            counts[length++] = (SortKey){key, count};
    }
    g_array_set_size(list, length);
    return !old.rest.failed && !new.rest.failed;
}

/* --- Adding up --- */

static SortKey *find_slot(const CountSums *sums, uint64_t key)
{
    size_t at = hash_bits(key, sums->bits);
    while (sums->slots[at].key && sums->slots[at].key != key)
        at = (at + 1) % ((size_t)1 << sums->bits);
    return &sums->slots[at];
}

static void grow_sums(CountSums *sums)
{
    enum { FIRST_BITS = 8 };
    CountSums old = *sums;
    sums->bits = old.slots ? old.bits + 1 : FIRST_BITS;
    sums->slots = g_new0(SortKey, (size_t)1 << sums->bits);
    for (size_t i = 0; old.slots && i < (size_t)1 << old.bits; i++)
        if (old.slots[i].key)
            *find_slot(sums, old.slots[i].key) = old.slots[i];
    g_free(old.slots);
}

void count_sums_add(CountSums *sums, uint64_t key, uint64_t count)
{
    if (!sums->slots || sums->used >= ((size_t)1 << sums->bits) / 2)
        grow_sums(sums);
    SortKey *slot = find_slot(sums, key + 1);
    sums->used += !slot->key;
    *slot = (SortKey){key + 1, slot->index + count};
}

GArray *count_sums_take(CountSums *sums)
{
    GArray *list = g_array_sized_new(false, false, sizeof(SortKey), sums->used);
    for (size_t i = 0; sums->slots && i < (size_t)1 << sums->bits; i++)
        counts_add(list, sums->slots[i].key - 1, sums->slots[i].index);
    g_free(sums->slots);
    *sums = (CountSums){0};
    counts_tidy(list);
    return list;
}

/* --- Choosing bases --- */

static uint64_t hash_keys(const SortKey *counts, size_t length)
{
    uint64_t hash = length;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ hash >> 32 ^ counts[i].key) * HASH_FACTOR;
    return hash;
}

static void remember(struct CountBase *slot, uint64_t handle, uint32_t keys)
{
    slot->handle = handle;
    slot->keys = keys;
    slot->changes = 0;
}

/* The best base has the same keys. Failing that, it is the family's latest of about this length.
 * A list becomes a base itself if that is smaller, or if the old one has cost several times as
 * much in changes: so lists that drift, or that start otherwise than they go on, stay cheap. */
uint64_t counts_keep(const CountShelf *shelf, const GArray *list, const char *family,
                     uint64_t first_unlike)
{
    enum { PATIENCE = 4 };
    const SortKey *counts = (const SortKey *)list->data;
    size_t alike = sort_count_below(counts, list->len, first_unlike), unlike = list->len - alike;
    uint64_t keys = hash_keys(counts, alike);
    struct CountBase *slots = shelf->bases->slots;
    struct CountBase *same = &slots[hash_bits(keys, COUNT_BASE_BITS)];
    struct CountBase *similar =
        &slots[hash_bits(g_str_hash(family) + g_bit_storage(alike), COUNT_BASE_BITS)];
    struct CountBase *slot = same->handle && same->keys == (uint32_t)keys ? same : similar;

    g_autoptr(GString) packed = g_string_new(NULL);
    uint64_t base = slot->handle;
    size_t changes =
        base ? counts_pack(counts, list->len, shelf->get(shelf->context, base), packed) : SIZE_MAX;
    size_t cost = changes - unlike;
    if (cost > alike ||
        (cost && atomic_fetch_add(&slot->changes, cost) + cost > PATIENCE * alike)) {
        counts_pack(counts, alike, (ByteReader){0}, packed);
        base = shelf->put(shelf->context, 0, packed);
        remember(same, base, (uint32_t)keys);
        remember(similar, base, (uint32_t)keys);
        changes = counts_pack(unlike ? counts + alike : NULL, unlike, (ByteReader){0}, packed);
    }
    return base && changes ? shelf->put(shelf->context, base, packed) : base;
}
