#include "tools/analysis/vector_use.h"

#include "store/profile/counts.h"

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

static void add_count(Vectors *vectors, uint32_t block, const VectorCount *stored)
{
    const Profile *profile = vectors->profile;
    if (stored->insn >= profile->blocks[block].guest_insns)
        return;
    ProfileInsn insns[IR_MAX_INSNS];
    profile_block_insns(profile, &profile->blocks[block], insns);
    Count count = {
        .block = block,
        .width = index_of(stored->bits / 8, VECTOR_WIDTHS),
        .group = index_of(stored->eighths, VECTOR_GROUPS),
        .executions = stored->executions,
        .elements = stored->elements,
        .capacity = stored->capacity,
    };
    SortKey key = {place_of(profile, profile->blocks[block].function, insns[stored->insn].address),
                   vectors->counts->len};
    g_array_append_val(vectors->places, key);
    g_array_append_val(vectors->counts, count);
}

static void load_part(Vectors *vectors, const ProfilePart *part)
{
    for (CountCursor cursor = count_cursor(part->counts, COUNT_VECTORS); count_next(&cursor);) {
        VectorCount stored = count_as_vector(&cursor);
        if (stored.block < part->block_count)
            add_count(vectors, profile_part_block(part, stored.block), &stored);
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
        load_part(vectors, &scope->profile->parts[i]);
    sort_keys((SortKey *)vectors->places->data, vectors->places->len);
    return g_steal_pointer(&vectors);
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
        if (count->width < VECTOR_WIDTHS)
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
    static const char *const groups[] = {",mf8", ",mf4", ",mf2", ",m1", ",m2", ",m4", ",m8", ""};
    VectorShape shape = {0};
    uint64_t most = 0;
    for (unsigned width = 0; width < VECTOR_WIDTHS; width++) {
        for (unsigned group = 0; group <= VECTOR_GROUPS; group++) {
            if (use->by_shape[width][group] <= most)
                continue;
            most = use->by_shape[width][group];
            shape.sew = 8U << width;
            shape.lmul = group < VECTOR_GROUPS ? (1 << group) / 8.0 : 0;
            g_snprintf(shape.text, sizeof shape.text, "e%u%s%s", shape.sew, groups[group],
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
    if (shape.lmul)
        table_real(table, shape.lmul, TABLE_ALL_DECIMALS);
    else
        table_null(table);
    table_text(table, shape.text);
    table_real(table, (double)use->elements / (double)use->vector_insns, 1);
    table_percent(table, (double)use->elements, (double)use->capacity);
}
