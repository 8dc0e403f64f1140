#include "record/code/detail.h"

#include "base/bytes.h"

/* A detail is a Head, the sizes of its parts but the first as LEB128 numbers, and the parts. */
enum { SPANS, IR, IR_OPT, HOT, COLD, PARTS };

typedef struct __attribute__((packed)) {
    uint64_t pc : 48, hot_address : 48;
    int32_t cold_distance;
    uint16_t spans_size;
} Head;

/* A span is LEB128 numbers: the step from the last span's op above its role and half; its bytes
 * above its instructions; and those by themselves if they are many. */
enum { ROLE_SHIFT = 1, ROLE_MASK = 7, STEP_SHIFT = 4, BYTES_SHIFT = 2, MANY = 3 };
enum { LEAST_SPAN = 2, LONGEST_SPAN = 9, LONGEST_SIZE = 3 };

static uint8_t *write_spans(const RecTranslation *translation, uint8_t *out)
{
    uint16_t op = 0;
    const RecSpan *end = translation->spans + translation->span_count;
    for (const RecSpan *span = translation->spans; span < end; op = span++->op) {
        uint16_t step = span->op - op;
        out = bytes_put_leb128(out, step << STEP_SHIFT | span->role << ROLE_SHIFT | span->cold);
        out = bytes_put_leb128(out, span->bytes << BYTES_SHIFT | MIN(span->insns, MANY));
        if (span->insns >= MANY)
            out = bytes_put_leb128(out, span->insns);
    }
    return out;
}

static uint32_t read_spans(ByteReader reader, RecSpan *spans)
{
    uint32_t count = 0;
    for (uint16_t op = 0; reader.left >= LEAST_SPAN; count++) {
        uint64_t first = bytes_leb128(&reader), second = bytes_leb128(&reader);
        op += first >> STEP_SHIFT;
        spans[count] = (RecSpan){
            .op = op,
            .bytes = second >> BYTES_SHIFT,
            .insns = (second & MANY) == MANY ? bytes_leb128(&reader) : second & MANY,
            .role = first >> ROLE_SHIFT & ROLE_MASK,
            .cold = first & 1,
        };
    }
    return count;
}

static void list_parts(const RecTranslation *translation, RecBytes parts[PARTS])
{
    parts[SPANS] = (RecBytes){NULL, translation->span_count * LONGEST_SPAN};
    parts[IR] = translation->ir;
    parts[IR_OPT] = translation->ir_opt;
    parts[HOT] = translation->hot;
    parts[COLD] = translation->cold;
}

size_t rec_detail_room(const RecTranslation *translation)
{
    RecBytes parts[PARTS];
    list_parts(translation, parts);
    size_t size = sizeof(Head) + (size_t)PARTS * LONGEST_SIZE;
    for (int i = 0; i < PARTS; i++) {
        if (parts[i].size > UINT16_MAX)
            return 0;
        size += parts[i].size;
    }
    return translation->span_count ? size : 0;
}

size_t rec_detail_write(const RecTranslation *translation, uint8_t *detail)
{
    RecBytes parts[PARTS];
    list_parts(translation, parts);
    Head *head = (Head *)detail;
    head->pc = translation->pc;
    head->hot_address = (uintptr_t)translation->hot.data;
    head->cold_distance = (int32_t)((uintptr_t)translation->cold.data - head->hot_address);
    uint8_t *spans = detail + sizeof *head;
    for (int i = IR; i < PARTS; i++)
        spans = bytes_put_leb128(spans, parts[i].size);
    uint8_t *out = write_spans(translation, spans);
    head->spans_size = out - spans;
    for (int i = IR; i < PARTS; i++)
        if (parts[i].size)
            out = mempcpy(out, parts[i].data, parts[i].size);
    return out - detail;
}

/* Finds the parts of the detail that starts `bytes`, and returns its head, or NULL if it is cut. */
static const Head *take_apart(const uint8_t *bytes, size_t size, RecBytes parts[PARTS])
{
    ByteReader reader = bytes_reader(bytes, size);
    const Head *head = bytes_take(&reader, sizeof *head);
    parts[SPANS].size = head ? head->spans_size : 0;
    for (int i = IR; i < PARTS; i++)
        parts[i].size = (uint16_t)bytes_leb128(&reader);
    for (int i = 0; i < PARTS; i++)
        parts[i].data = bytes_take(&reader, parts[i].size);
    return reader.failed ? NULL : head;
}

RecDetail *rec_detail_read(const uint8_t *bytes, size_t size)
{
    RecBytes parts[PARTS];
    const Head *head = take_apart(bytes, size, parts);
    if (!head)
        return NULL;
    size = parts[COLD].data + parts[COLD].size - bytes;
    size_t most_spans = parts[SPANS].size / LEAST_SPAN;
    RecDetail *detail = g_malloc(sizeof *detail + most_spans * sizeof(RecSpan) + size);
    RecSpan *spans = (RecSpan *)(detail + 1);
    const uint8_t *copy = memcpy(spans + most_spans, bytes, size);
    for (int i = 0; i < PARTS; i++)
        parts[i].data = copy + (parts[i].data - bytes);
    uint64_t hot_address = head->hot_address;
    *detail = (RecDetail){
        .pc = head->pc,
        .ir = parts[IR],
        .ir_opt = parts[IR_OPT],
        .host = {parts[HOT], parts[COLD], hot_address, hot_address + head->cold_distance, spans,
                 read_spans(bytes_reader(parts[SPANS].data, parts[SPANS].size), spans)},
    };
    return detail;
}
