/* Accounts for every byte as it is emitted: which op and guest instruction it belongs to, and where
 * the globals are wherever it can stop. */
#include "x86/core/backend.h"

#include <assert.h>

static void close_span(X86 *x86, int half)
{
    Ledger *ledger = &x86->ledger;
    const Asm *as = &x86->halves[half];
    unsigned bytes = (unsigned)(as->at - ledger->accounted[half].at);
    unsigned insns = as->insns - ledger->accounted[half].insns;
    ledger->accounted[half] = *as;
    assert(ledger->span_count < MAX_SPANS);
    ledger->spans[ledger->span_count++] =
        (RecSpan){ledger->op, (uint16_t)bytes, (uint16_t)insns, ledger->role, half == X86_COLD};
    if (rec_role_is_probe(ledger->role)) {
        metrics(x86)->probe_bytes += bytes;
        return;
    }
    metrics(x86)->host_bytes += bytes;
    metrics(x86)->host_insns += insns;
    metrics(x86)->cold_bytes += half == X86_COLD ? bytes : 0;
}

/* Starts a point for what is emitted next in the current half, unless the last one will do. */
static void add_point(X86 *x86, X86Point point)
{
    Ledger *ledger = &x86->ledger;
    int half = x86->as != x86->halves;
    unsigned *count = &ledger->point_count[half];
    point.offset = (uint32_t)(x86->as->at - ledger->start[half]);
    point.probe = rec_role_is_probe(ledger->role);
    if (*count) {
        const X86Point *last = &ledger->points[half][*count - 1];
        if (last->block == point.block && last->insn == point.insn && last->fixes == point.fixes &&
            last->probe == point.probe)
            return;
        *count -= last->offset == point.offset;
    }
    assert(*count < MAX_POINTS);
    ledger->points[half][(*count)++] = point;
}

void ledger_span(X86 *x86, RecRole role, unsigned op)
{
    Ledger *ledger = &x86->ledger;
    bool toggles = rec_role_is_probe(role) != rec_role_is_probe(ledger->role);
    if (x86->halves[X86_HOT].at != ledger->accounted[X86_HOT].at)
        close_span(x86, X86_HOT);
    if (x86->halves[X86_COLD].at != ledger->accounted[X86_COLD].at)
        close_span(x86, X86_COLD);
    ledger->role = role;
    ledger->op = (uint16_t)op;
    int half = x86->as != x86->halves;
    if (toggles && ledger->point_count[half])
        add_point(x86, ledger->points[half][ledger->point_count[half] - 1]);
}

RecRole ledger_role(X86 *x86, RecRole role)
{
    RecRole before = x86->ledger.role;
    ledger_span(x86, role, x86->ledger.op);
    return before;
}

void ledger_begin_region(X86 *x86)
{
    Ledger *ledger = &x86->ledger;
    for (int half = 0; half < 2; half++) {
        ledger->start[half] = x86->halves[half].at;
        ledger->accounted[half] = x86->halves[half];
        ledger->point_count[half] = 0;
    }
    ledger->span_count = ledger->fixes->len = 0;
    ledger->point = (X86Point){0};
}

void ledger_begin_block(X86 *x86, unsigned block, RecTranslation *translation)
{
    Ledger *ledger = &x86->ledger;
    ledger->translation = translation;
    ledger->role = REC_ROLE_ENTRY;
    ledger->op = 0;
    ledger->point.block = block;
    translation->hot.data = x86->halves[X86_HOT].at;
    translation->cold.data = x86->halves[X86_COLD].at;
    translation->spans = &ledger->spans[ledger->span_count];
}

void ledger_end_block(X86 *x86)
{
    Ledger *ledger = &x86->ledger;
    RecTranslation *translation = ledger->translation;
    ledger_role(x86, REC_ROLE_ENTRY);
    translation->hot.size = (uint32_t)(x86->halves[X86_HOT].at - translation->hot.data);
    translation->cold.size = (uint32_t)(x86->halves[X86_COLD].at - translation->cold.data);
    translation->span_count = (uint32_t)(&ledger->spans[ledger->span_count] - translation->spans);
}

void ledger_insn(X86 *x86, int insn)
{
    x86->ledger.point.insn = insn;
    add_point(x86, x86->ledger.point);
}

/* A list ends with its only `is_last`, so the end of the last one can serve again. */
void ledger_can_stop(X86 *x86, const X86Fix *fixes, unsigned count)
{
    GArray *all = x86->ledger.fixes;
    if (count && (count > all->len || memcmp(&g_array_index(all, X86Fix, all->len - count), fixes,
                                             count * sizeof *fixes) != 0))
        g_array_append_vals(all, fixes, count);
    x86->ledger.point.fixes = count ? all->len - count + 1 : 0;
    add_point(x86, x86->ledger.point);
}

void begin_cold(X86 *x86)
{
    if (in_later_arm(x86)) {
        x86->arms.over_cold = asm_jump(x86->as, NULL);
        return;
    }
    assert(x86->as == &x86->halves[X86_HOT]);
    x86->as = &x86->halves[X86_COLD];
    add_point(x86, x86->ledger.point);
}

void begin_cold_from(X86 *x86, uint8_t *displacement)
{
    begin_cold(x86);
    asm_patch(displacement, x86->as->at);
}

void begin_cold_if(X86 *x86, Cc cc)
{
    if (in_later_arm(x86))
        x86->arms.over_cold = asm_jump_if(x86->as, cc ^ 1, NULL);
    else
        begin_cold_from(x86, asm_jump_if(x86->as, cc, NULL));
}

void end_cold(X86 *x86, bool resume)
{
    if (in_later_arm(x86)) {
        asm_patch(x86->arms.over_cold, x86->as->at);
        return;
    }
    if (resume)
        asm_jump(x86->as, x86->halves[X86_HOT].at);
    x86->as = &x86->halves[X86_HOT];
}
