/* Instructions go many to a row, as the JSON objects that the view `insns` unpacks. */
#include "store/save/save_insns.h"

#include "base/hash.h"
#include "store/db/rows.h"

#include <string.h>

/* --- Opcodes. Each that a run holds gets a number, from 1, in order of appearance. --- */

enum { CACHE_BITS = 15 };

static GHashTable *describers; /* by arch */

void save_insns_learn(const char *arch, InsnDescriber *describe)
{
    if (!describers)
        describers = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(describers, (char *)arch, (void *)describe);
}

typedef struct {
    InsnDescriber *describe; /* or NULL */
    Rows rows;
    GHashTable *numbers; /* by opcode_key */
    struct {
        uint32_t word, number;
    } cache[1 << CACHE_BITS]; /* most instructions are the same word as an earlier one */
} Opcodes;

InsnDescriber *save_insns_describer(Store *store, int run)
{
    g_autoptr(sqlite3_stmt) row =
        store_query(store, "SELECT ifnull(arch, '') FROM run_rows WHERE run = %d", run);
    return describers && store_step(store, row)
               ? g_hash_table_lookup(describers, store_text(row, 0))
               : NULL;
}

/* One opcode can have several classes, as a jump that may be a call has. */
static void *opcode_key(InsnDescription description)
{
    return GSIZE_TO_POINTER((uintptr_t)description.opcode * INSN_CLASS_COUNT + description.class);
}

static uint32_t decode_opcode(Opcodes *opcodes, const ProfileInsn *insn)
{
    InsnDescription description = opcodes->describe(insn->bytes, insn->size);
    uint32_t number =
        GPOINTER_TO_UINT(g_hash_table_lookup(opcodes->numbers, opcode_key(description)));
    if (number)
        return number;
    number = g_hash_table_size(opcodes->numbers) + 1;
    g_hash_table_insert(opcodes->numbers, opcode_key(description), GUINT_TO_POINTER(number));
    rows_number(&opcodes->rows, number);
    rows_text(&opcodes->rows, description.opcode);
    rows_text(&opcodes->rows, insn_class_name(description.class));
    rows_text(&opcodes->rows, description.extension);
    return number;
}

/* 0 if it is not known. */
static uint32_t opcode_of(Opcodes *opcodes, const ProfileInsn *insn)
{
    if (!opcodes->describe)
        return 0;
    uint16_t halves[2];
    if (insn->size < sizeof halves[0] || insn->size > sizeof halves)
        return decode_opcode(opcodes, insn);
    /* A short instruction gives one half twice, which spares a branch that would often be wrong. */
    memcpy(&halves[0], insn->bytes, sizeof halves[0]);
    memcpy(&halves[1], insn->bytes + insn->size - sizeof halves[1], sizeof halves[1]);
    uint32_t word = halves[0] | (uint32_t)halves[1] << 16;
    size_t slot = hash_bits(word, CACHE_BITS);
    if (opcodes->cache[slot].word != word || !opcodes->cache[slot].number) {
        opcodes->cache[slot].word = word;
        opcodes->cache[slot].number = decode_opcode(opcodes, insn);
    }
    return opcodes->cache[slot].number;
}

/* --- Rows --- */

/* Filled to a size at which SQLite still keeps a row within its page. */
enum { OBJECT_FULL = 3000, LONGEST_MEMBER = 2 * sizeof "18446744073709551615" + sizeof ",\"\":[]" };

typedef struct {
    size_t length; /* 0 if it has no member */
    char text[OBJECT_FULL + LONGEST_MEMBER];
} Object;

/* A large program has a million of these, and printf would add a twentieth to its run. */
static char *put_decimal(char *out, uint64_t number)
{
    if (number >= 10)
        out = put_decimal(out, number / 10);
    *out++ = (char)('0' + number % 10);
    return out;
}

/* Returns where its value goes. */
static char *begin_member(Object *object, uint64_t key)
{
    char *out = object->text + object->length;
    *out++ = object->length ? ',' : '{';
    *out++ = '"';
    return stpcpy(put_decimal(out, key), "\":");
}

static void add_member(Object *object, uint64_t key, uint64_t count)
{
    object->length = put_decimal(begin_member(object, key), count) - object->text;
}

/* For an object of arrays, in which a key can come again: adds to the last, or starts another. */
static void add_element(Object *object, bool starts, uint64_t key, uint64_t element)
{
    char *out = starts ? begin_member(object, key) : object->text + object->length - 1;
    *out++ = starts ? '[' : ',';
    out = put_decimal(out, element);
    *out++ = ']';
    object->length = out - object->text;
}

/* Its text, which lasts until the next member is added; that starts a new object. */
static const char *close_object(Object *object)
{
    stpcpy(object->text + object->length, object->length ? "}" : "{}");
    object->length = 0;
    return object->text;
}

typedef struct {
    Rows rows;
    const RecConfig *config;
    Opcodes *opcodes;
    uint32_t function;
    uint32_t stride; /* above the numbers of its opcodes, and no larger, to spare digits */
    uint64_t address, last_count;
    Object executions, samples;
} InsnRow;

static void end_insn_row(InsnRow *row)
{
    if (!row->executions.length)
        return;
    const char *samples = close_object(&row->samples);
    rows_number(&row->rows, row->function + 1);
    rows_number(&row->rows, row->address);
    rows_text(&row->rows, close_object(&row->executions));
    rows_text(&row->rows, row->config->sample_hz ? samples : NULL);
    rows_number(&row->rows, row->stride);
}

static void add_insn(const ProfileInsn *insn, void *context)
{
    InsnRow *row = context;
    uint32_t opcode = opcode_of(row->opcodes, insn);
    if (insn->function != row->function || opcode >= row->stride ||
        row->executions.length + row->samples.length >= OBJECT_FULL)
        end_insn_row(row);
    if (!row->executions.length) {
        row->function = insn->function;
        row->address = insn->address;
        row->stride = g_hash_table_size(row->opcodes->numbers) + 1;
    }
    add_element(&row->executions, !row->executions.length || insn->executions != row->last_count,
                insn->executions, (insn->address - row->address) * row->stride + opcode);
    row->last_count = insn->executions;
    if (insn->samples)
        add_member(&row->samples, insn->address - row->address, insn->samples);
}

void save_insns(Store *store, int run, const Profile *profile)
{
    g_autofree Opcodes *opcodes = g_new0(Opcodes, 1);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    opcodes->describe = save_insns_describer(store, run);
    opcodes->rows = rows_new(store, "opcode_rows", run, 0);
    opcodes->numbers = numbers;
    InsnRow row = {.rows = rows_new(store, "insn_rows", run, 0),
                   .config = &profile->config,
                   .opcodes = opcodes};
    profile_visit_insns(profile, NULL, add_insn, &row);
    end_insn_row(&row);
    rows_clear(&row.rows);
    rows_clear(&opcodes->rows);
}
