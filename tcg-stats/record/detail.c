#include "record/detail.h"

#include <string.h>

/* The parts follow the head in this order. */
enum { SPANS, IR, IR_OPT, HOT, COLD, PARTS };

typedef struct __attribute__((packed)) {
    uint64_t pc, hot_address, cold_address;
    uint16_t sizes[PARTS];
} Head;

_Static_assert(sizeof(RecSpan) == 8, "spans are stored as they lie in memory");

static void list_parts(const RecTranslation *translation, RecBytes parts[PARTS])
{
    parts[SPANS] =
        (RecBytes){(const uint8_t *)translation->spans, translation->span_count * sizeof(RecSpan)};
    parts[IR] = translation->ir;
    parts[IR_OPT] = translation->ir_opt;
    parts[HOT] = translation->hot;
    parts[COLD] = translation->cold;
}

size_t rec_detail_size(const RecTranslation *translation)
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

void rec_detail_write(const RecTranslation *translation, uint8_t *out)
{
    RecBytes parts[PARTS];
    list_parts(translation, parts);
    Head *head = (Head *)out;
    head->pc = translation->pc;
    head->hot_address = (uintptr_t)translation->hot.data;
    head->cold_address = (uintptr_t)translation->cold.data;
    out += sizeof *head;
    for (int i = 0; i < PARTS; i++) {
        head->sizes[i] = parts[i].size;
        if (parts[i].size)
            out = mempcpy(out, parts[i].data, parts[i].size);
    }
}

bool rec_detail_matches(const RecTranslation *translation, const uint8_t *detail)
{
    RecBytes parts[PARTS];
    list_parts(translation, parts);
    const Head *head = (const Head *)detail;
    detail += sizeof *head;
    for (int i = 0; i < HOT; detail += parts[i++].size)
        if (head->sizes[i] != parts[i].size ||
            (parts[i].size && memcmp(detail, parts[i].data, parts[i].size) != 0))
            return false;
    return head->pc == translation->pc;
}

size_t rec_detail_measure(const uint8_t *bytes, size_t size)
{
    size_t total = sizeof(Head);
    for (int i = 0; i < PARTS && total <= size; i++)
        total += ((const Head *)bytes)->sizes[i];
    return total <= size ? total : 0;
}

RecDetail *rec_detail_read(const uint8_t *bytes, size_t size)
{
    size = rec_detail_measure(bytes, size);
    if (!size)
        return NULL;
    const Head *head = (const Head *)bytes;
    RecDetail *detail = g_malloc(sizeof *detail + size);
    uint8_t *copy = memcpy(detail + 1, head + 1, size - sizeof *head);

    uint32_t span_count = head->sizes[SPANS] / sizeof(RecSpan);
    for (uint32_t i = 0; i < span_count; i++)
        copy[i * sizeof(RecSpan) + offsetof(RecSpan, cold)] &= 1; /* no other value is a bool */
    RecBytes parts[PARTS];
    for (int i = 0; i < PARTS; i++) {
        parts[i] = (RecBytes){copy, head->sizes[i]};
        copy += head->sizes[i];
    }
    *detail = (RecDetail){
        .pc = head->pc,
        .ir = parts[IR],
        .ir_opt = parts[IR_OPT],
        .host = {parts[HOT], parts[COLD], head->hot_address, head->cold_address,
                 (const RecSpan *)parts[SPANS].data, span_count},
    };
    return detail;
}
