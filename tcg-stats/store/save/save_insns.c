/* Saves instructions and edges, many to a row, as the JSON objects that their views unpack. */
#include "store/save/save_insns.h"
#include "store/db/rows.h"
#include "store/db/schema.h"

#include <string.h>

/* Filled to a size at which SQLite still keeps a row within its page. */
enum { OBJECT_FULL = 3000, LONGEST_MEMBER = 2 * sizeof "18446744073709551615" + sizeof ",\"\":[]" };

typedef struct {
    size_t length; /* 0 if it has no member */
    char text[OBJECT_FULL + LONGEST_MEMBER];
} Object;

/* Writes 0 to 9,999 without branches, and up to three more bytes after it. */
static char *put_group(char *out, unsigned number, bool padded)
{
    uint32_t digits =
        number / 1000 | number / 100 % 10 << 8 | number / 10 % 10 << 16 | number % 10 << 24;
    unsigned zeros = padded ? 0 : __builtin_ctz(digits | 1 << 24) / 8;
    digits = (digits | 0x30303030) >> 8 * zeros;
    memcpy(out, &digits, sizeof digits);
    return out + sizeof digits - zeros;
}

static char *put_decimal(char *out, uint64_t number)
{
    enum { GROUP = 10000, MOST_GROUPS = 5 };
    unsigned groups[MOST_GROUPS], count = 0;
    for (; number >= GROUP; number /= GROUP)
        groups[count++] = number % GROUP;
    out = put_group(out, number, false);
    while (count)
        out = put_group(out, groups[--count], true);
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
    InsnRow row = {.rows = rows_new(store, "insn_rows", run, 4, 0), .config = &profile->config};
    profile_visit_insns(profile, NULL, add_insn, &row);
    end_insn_row(&row);
    rows_clear(&row.rows);
}

static void end_edge_row(Rows *rows, size_t first_source, Object *object)
{
    if (!object->length)
        return;
    rows_number(rows, first_source + 1);
    rows_text(rows, close_object(object));
}

void save_edges(Store *store, int run, const Digest *digest)
{
    g_auto(Rows) rows = rows_new(store, "edge_rows", run, 2, 0);
    const DigestEdge *edges = (const DigestEdge *)digest->edges->data;
    Object object = {0};
    size_t first = 0;
    for (size_t source = 0; source < digest->profile->block_count; source++) {
        for (uint32_t at = digest->first_edge[source]; at; at = edges[at].next) {
            if (source - first >= EDGE_ROW_SOURCES || object.length >= OBJECT_FULL) {
                end_edge_row(&rows, first, &object);
                first = source;
            }
            uint64_t key = (uint64_t)edges[at].target << EDGE_TARGET_SHIFT |
                           (source - first) << EDGE_SOURCE_SHIFT | edges[at].kind;
            add_member(&object, key, edges[at].count);
        }
    }
    end_edge_row(&rows, first, &object);
}
