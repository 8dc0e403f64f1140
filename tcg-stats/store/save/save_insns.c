/* Instructions go many to a row, as the JSON objects that the view `insns` unpacks. */
#include "store/save/save_insns.h"

#include "store/db/rows.h"

#include <string.h>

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
    uint32_t function;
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
}

static void add_insn(const ProfileInsn *insn, void *context)
{
    InsnRow *row = context;
    if (insn->function != row->function ||
        row->executions.length + row->samples.length >= OBJECT_FULL)
        end_insn_row(row);
    if (!row->executions.length) {
        row->function = insn->function;
        row->address = insn->address;
    }
    add_element(&row->executions, !row->executions.length || insn->executions != row->last_count,
                insn->executions, insn->address - row->address);
    row->last_count = insn->executions;
    if (insn->samples)
        add_member(&row->samples, insn->address - row->address, insn->samples);
}

void save_insns(Store *store, int run, const Profile *profile)
{
    InsnRow row = {.rows = rows_new(store, "insn_rows", run, 0), .config = &profile->config};
    profile_visit_insns(profile, NULL, add_insn, &row);
    end_insn_row(&row);
    rows_clear(&row.rows);
}
