#include "record/detail.h"

#include "base/bytes.h"

/* The parts follow the head in this order. */
enum { SPANS, IR, IR_OPT, HOT, COLD, PARTS };

typedef struct __attribute__((packed)) {
    uint64_t pc, hot_address, cold_address;
    uint16_t sizes[PARTS];
} Head;

/* A span is three LEB128 numbers: the step from the last span's op above its role and half, its
 * bytes, and its instructions. */
enum { ROLE_SHIFT = 1, ROLE_MASK = 7, STEP_SHIFT = 4, LEAST_SPAN = 3, LONGEST_SPAN = 9 };

static uint8_t *write_spans(const RecTranslation *translation, uint8_t *out)
{
    uint16_t op = 0;
    for (uint32_t i = 0; i < translation->span_count; i++) {
        const RecSpan *span = &translation->spans[i];
        uint16_t step = span->op - op;
        op = span->op;
        out = bytes_put_leb128(out, step << STEP_SHIFT | span->role << ROLE_SHIFT | span->cold);
        out = bytes_put_leb128(bytes_put_leb128(out, span->bytes), span->insns);
    }
    return out;
}

static uint32_t read_spans(ByteReader reader, RecSpan *spans)
{
    uint32_t count = 0;
    for (uint16_t op = 0; reader.left >= LEAST_SPAN; count++) {
        uint64_t first = bytes_leb128(&reader);
        op += first >> STEP_SHIFT;
        spans[count] =
            (RecSpan){.op = op, .role = first >> ROLE_SHIFT & ROLE_MASK, .cold = first & 1};
        spans[count].bytes = bytes_leb128(&reader);
        spans[count].insns = bytes_leb128(&reader);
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
    size_t size = sizeof(Head);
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
    head->cold_address = (uintptr_t)translation->cold.data;
    uint8_t *out = write_spans(translation, detail + sizeof *head);
    head->sizes[SPANS] = out - (detail + sizeof *head);
    for (int i = IR; i < PARTS; i++) {
        head->sizes[i] = parts[i].size;
        if (parts[i].size)
            out = mempcpy(out, parts[i].data, parts[i].size);
    }
    return out - detail;
}

bool rec_details_match(const uint8_t *a, const uint8_t *b)
{
    const Head *first = (const Head *)a, *second = (const Head *)b;
    size_t size = 0;
    for (int i = 0; i < HOT; size += first->sizes[i++])
        if (first->sizes[i] != second->sizes[i])
            return false;
    return first->pc == second->pc && !memcmp(first + 1, second + 1, size);
}

/* The size of the detail that starts `bytes`, or 0 if it is cut. */
static size_t measure(const uint8_t *bytes, size_t size)
{
    size_t total = sizeof(Head);
    for (int i = 0; i < PARTS && total <= size; i++)
        total += ((const Head *)bytes)->sizes[i];
    return total <= size ? total : 0;
}

RecDetail *rec_detail_read(const uint8_t *bytes, size_t size)
{
    size = measure(bytes, size);
    if (!size)
        return NULL;
    const Head *head = (const Head *)bytes;
    size_t most_spans = head->sizes[SPANS] / LEAST_SPAN;
    RecDetail *detail = g_malloc(sizeof *detail + most_spans * sizeof(RecSpan) + size);
    RecSpan *spans = (RecSpan *)(detail + 1);
    const uint8_t *copy = memcpy(spans + most_spans, head + 1, size - sizeof *head);
    RecBytes parts[PARTS];
    for (int i = 0; i < PARTS; i++) {
        parts[i] = (RecBytes){copy, head->sizes[i]};
        copy += head->sizes[i];
    }
    *detail = (RecDetail){
        .pc = head->pc,
        .ir = parts[IR],
        .ir_opt = parts[IR_OPT],
        .host = {parts[HOT], parts[COLD], head->hot_address, head->cold_address, spans,
                 read_spans(bytes_reader(parts[SPANS].data, parts[SPANS].size), spans)},
    };
    return detail;
}
