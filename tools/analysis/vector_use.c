#include "tools/analysis/vector_use.h"

#include "base/sort.h"
#include "store/db/connection.h"

typedef struct {
    uint32_t block;
    uint8_t width, group; /* indexes into VectorUse.by_shape; VECTOR_WIDTHS for no shape */
    uint64_t executions, elements, capacity;
} Count;

struct Vectors {
    const Profile *profile;
    const Decoder *decoder;
    GArray *counts;
    GArray *places; /* of SortKey: the counts, by module and address */
};

static uint64_t place_of(const Profile *profile, uint32_t function, uint64_t address)
{
    return rec_place(profile->functions[function].module, address);
}

/* log2 of a power of two below 2^count; else `count`. */
static unsigned index_of(int64_t power, unsigned count)
{
    unsigned index = 0;
    while (index < count && power != 1 << index)
        index++;
    return index;
}

static void load_part(Vectors *vectors, Store *store, const Scope *scope, const ProfilePart *part)
{
    enum { BLOCK, THREAD, ADDRESS, BYTES, EIGHTHS, EXECUTIONS, ELEMENTS, CAPACITY };
    const Profile *profile = scope->profile;
    g_autoptr(sqlite3_stmt) row = store_query(
        store,
        "SELECT block - 1, thread, addr, sew / 8, eighths, executions, elements, capacity "
        "FROM vector_rows WHERE run = %d AND block BETWEEN 1 AND %llu",
        part->run, (unsigned long long)part->block_count);
    while (store_step(store, row)) {
        const ProfileThread *thread =
            profile_thread(profile, sqlite3_column_int64(row, THREAD) + part->threads_before);
        if (!thread || !scope->threads[thread - profile->threads])
            continue;
        Count count = {
            .block = profile_part_block(part, sqlite3_column_int64(row, BLOCK)),
            .width = index_of(sqlite3_column_int64(row, BYTES), VECTOR_WIDTHS),
            .group = index_of(sqlite3_column_int64(row, EIGHTHS), VECTOR_GROUPS),
            .executions = sqlite3_column_int64(row, EXECUTIONS),
            .elements = sqlite3_column_int64(row, ELEMENTS),
            .capacity = sqlite3_column_int64(row, CAPACITY),
        };
        SortKey key = {place_of(profile, profile->blocks[count.block].function,
                                sqlite3_column_int64(row, ADDRESS)),
                       vectors->counts->len};
        g_array_append_val(vectors->places, key);
        g_array_append_val(vectors->counts, count);
    }
}

Vectors *vectors_load(const Invocation *call, const Scope *scope, GError **error)
{
    g_autoptr(Vectors) vectors = g_new(Vectors, 1);
    *vectors = (Vectors){scope->profile, decoder_find(call->run, error),
                         g_array_new(false, false, sizeof(Count)),
                         g_array_new(false, false, sizeof(SortKey))};
    if (!vectors->decoder)
        return NULL;
    for (size_t i = 0; i < scope->profile->part_count; i++)
        load_part(vectors, call->store, scope, &scope->profile->parts[i]);
    sort_keys((SortKey *)vectors->places->data, vectors->places->len);
    return store_ok(call->store, error) ? g_steal_pointer(&vectors) : NULL;
}

void vectors_free(Vectors *vectors)
{
    g_array_unref(vectors->counts);
    g_array_unref(vectors->places);
    g_free(vectors);
}

bool vectors_ran(const Vectors *vectors)
{
    return vectors->counts->len;
}

static void add_counts(VectorUse *use, const Vectors *vectors, const ProfileBlock *block,
                       uint64_t place)
{
    const SortKey *keys = (const SortKey *)vectors->places->data;
    size_t total = vectors->places->len;
    for (size_t i = sort_count_below(keys, total, place); i < total && keys[i].key == place; i++) {
        const Count *count = &g_array_index(vectors->counts, Count, keys[i].index);
        if (block && block != &vectors->profile->blocks[count->block])
            continue;
        use->vector_insns += count->executions;
        use->elements += count->elements;
        use->capacity += count->capacity;
        if (count->width < VECTOR_WIDTHS && count->group < VECTOR_GROUPS)
            use->by_shape[count->width][count->group] += count->executions;
    }
}

void vector_use_add(VectorUse *use, const Vectors *vectors, const ProfileBlock *block,
                    const ProfileInsn *insn)
{
    uint64_t executions = insn->executions;
    InsnClass class = vectors->decoder->class(insn);
    use->retired += executions;
    if (class == INSN_VECTOR_CONFIG)
        use->vsets += executions;
    else if (insn_class_is_vector(class))
        add_counts(use, vectors, block, place_of(vectors->profile, insn->function, insn->address));
    if (class != INSN_VECTOR_LOAD && class != INSN_VECTOR_STORE)
        return;
    unsigned access = vectors->decoder->access(insn);
    use->accesses += executions;
    use->masked += access & INSN_MASKED ? executions : 0;
    use->strided += access & INSN_STRIDED ? executions : 0;
    use->indexed += access & INSN_INDEXED ? executions : 0;
}

VectorShape vector_use_shape(const VectorUse *use)
{
    static const char *const groups[VECTOR_GROUPS] = {"mf8", "mf4", "mf2", "m1", "m2", "m4", "m8"};
    VectorShape shape = {0};
    uint64_t most = 0;
    for (unsigned width = 0; width < VECTOR_WIDTHS; width++) {
        for (unsigned group = 0; group < VECTOR_GROUPS; group++) {
            if (use->by_shape[width][group] <= most)
                continue;
            most = use->by_shape[width][group];
            shape.sew = 8U << width;
            shape.lmul = (1 << group) / 8.0;
            g_snprintf(shape.text, sizeof shape.text, "e%u,%s%s", shape.sew, groups[group],
                       most < use->vector_insns ? "+" : "");
        }
    }
    return shape;
}

void vector_use_cells(Table *table, const VectorUse *use)
{
    VectorShape shape = vector_use_shape(use);
    if (!shape.sew) {
        table_blanks(table, VECTOR_USE_COLUMNS);
        return;
    }
    table_id(table, shape.sew);
    table_real(table, shape.lmul, TABLE_ALL_DECIMALS);
    table_text(table, shape.text);
    table_real(table, (double)use->elements / (double)use->vector_insns, 1);
    table_percent(table, (double)use->elements, (double)use->capacity);
}
