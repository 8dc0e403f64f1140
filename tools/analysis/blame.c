#include "tools/analysis/blame.h"

#include "base/text.h"
#include "tools/cli/progress.h"

typedef struct {
    CodeReader *reader;
    const Regions *regions;
    Culprit culprit;
    GArray *rows;
    GHashTable *numbers; /* from a row's key to its index plus one */
    GHashTable *exits;   /* from the name of a block's last op to that of its exit's row */
    /* The translation in hand: */
    const ProfileTranslation *translation;
    const RecDetail *detail;
    const GArray *ops; /* of IrLine, optimised */
    GArray *shares;    /* of Share */
    GArray *samples;   /* of uint64_t, by span */
} Blaming;

/* One row's part in the cost of the translation in hand. */
typedef struct {
    unsigned row;
    uint64_t cost;
} Share;

/* The key is from code_key, or else the name, which outlives the work. */
static unsigned row_for(Blaming *work, const void *key, const char *name)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(work->numbers, key));
    if (!number) {
        Blame row = {.name = g_intern_string(name), .block = work->translation->block};
        number = g_array_append_val(work->rows, row)->len;
        g_hash_table_insert(work->numbers, (void *)key, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static unsigned named_row(Blaming *work, const char *name)
{
    return row_for(work, name, name);
}

static Blame *row_at(const Blaming *work, unsigned index)
{
    return &g_array_index(work->rows, Blame, index);
}

static uint64_t *samples_in(const Blaming *work, const RecSpan *span)
{
    return &g_array_index(work->samples, uint64_t, span - work->detail->host.spans);
}

/* A tick comes after the instruction that was slow, so it goes to the span before its offset, or at
 * the start of the code to the first. NULL if there is only probes' code. */
static const RecSpan *span_before(const HostCode *host, int32_t offset)
{
    bool cold = offset < 0;
    uint32_t at = 0, sampled = cold ? ~offset : offset;
    const RecSpan *found = NULL;
    for (const RecSpan *span = host->spans; span < host->spans + host->span_count; span++) {
        if (span->cold == cold && !rec_role_is_probe(span->role) && (!found || at < sampled))
            found = span;
        at += span->cold == cold ? span->bytes : 0;
    }
    return found;
}

static void place_samples(Blaming *work)
{
    size_t count;
    const HostSample *rows = regions_samples_of(work->regions, work->translation->id, &count);
    for (size_t i = 0; i < count; i++) {
        const RecSpan *span = span_before(&work->detail->host, rows[i].offset);
        if (span)
            *samples_in(work, span) += rows[i].samples;
    }
}

static bool is_charged(const Blaming *work, const RecSpan *span)
{
    return !rec_role_is_probe(span->role) && (!span->cold || *samples_in(work, span));
}

static void charge(Blaming *work, unsigned index, const RecSpan *span)
{
    uint64_t executions = work->translation->executions;
    Blame *row = row_at(work, index);
    row->samples += *samples_in(work, span);
    if (span->cold)
        return;
    row->cost += executions * span->bytes;
    row->host_insns += executions * span->insns;

    unsigned at = 0;
    while (at < work->shares->len && g_array_index(work->shares, Share, at).row != index)
        at++;
    if (at == work->shares->len)
        g_array_append_vals(work->shares, &(Share){.row = index}, 1);
    Share *share = &g_array_index(work->shares, Share, at);
    share->cost += executions * span->bytes;
    if (share->cost > row->block_cost) {
        row->block_cost = share->cost;
        row->block = work->translation->block;
    }
}

/* --- Code --- */

static const void *code_key(const Blaming *work, const ProfileBlock *block)
{
    if (work->culprit == BLAME_REGION)
        return GUINT_TO_POINTER(work->translation->promoted ? work->translation->region : 0);
    return work->culprit == BLAME_BLOCK ? (const void *)block : GUINT_TO_POINTER(block->function);
}

/* Runs of every format have the samples of whole blocks, so those are used where they will do. */
static uint64_t samples_of_code(const Blaming *work, const ProfileBlock *block)
{
    const ProfileTranslation *best = &work->reader->profile->translations[block->best];
    if (work->culprit != BLAME_REGION)
        return work->translation == best ? block->samples : 0;
    return regions_total_samples(work->regions, work->translation->id);
}

static void blame_code(Blaming *work)
{
    const ProfileTranslation *translation = work->translation;
    const ProfileBlock *block = &work->reader->profile->blocks[translation->block];
    uint64_t executions = translation->executions;
    unsigned index = row_for(work, code_key(work, block), NULL);
    Blame *row = row_at(work, index);
    row->region = translation->promoted ? translation->region : 0;
    row->samples += samples_of_code(work, block);
    dispatches_add(&row->dispatches,
                   &work->regions->dispatches[translation - work->reader->profile->translations]);
    row->promoted_insns += translation->promoted ? executions * block->guest_insns : 0;
    row->executions += executions;
    row->guest_insns += executions * block->guest_insns;
    row->ops_opt += executions * translation->metrics.ops_opt;
    row->spills += executions * translation->metrics.spills;
    row->syncs += executions * translation->metrics.syncs;
    row->fills += executions * translation->metrics.fills;
    row->helper_calls += executions * translation->metrics.helper_calls;
    const HostCode *host = &work->detail->host;
    for (const RecSpan *span = host->spans; span < host->spans + host->span_count; span++) {
        if (!is_charged(work, span))
            continue;
        charge(work, index, span);
        row->exit_cost += span->role == REC_ROLE_EXIT ? executions * span->bytes : 0;
    }
}

/* --- Opcodes and ops --- */

static const IrLine *op_at(const Blaming *work, unsigned index)
{
    return &g_array_index(work->ops, IrLine, MIN(index, work->ops->len - 1));
}

static const char *exit_name(Blaming *work)
{
    const char *last = op_at(work, G_MAXUINT)->name;
    if (!g_hash_table_contains(work->exits, last))
        g_hash_table_insert(work->exits, (char *)last, g_strdup_printf("[exit %s]", last));
    return g_hash_table_lookup(work->exits, last);
}

/* `rows` has the row of each of the translation's ops. */
static void charge_spans(Blaming *work, const unsigned *rows)
{
    bool counted[REC_ROLE_COUNTER] = {[REC_ROLE_OP] = true};
    const HostCode *host = &work->detail->host;
    for (const RecSpan *span = host->spans; span < host->spans + host->span_count; span++) {
        if (!is_charged(work, span))
            continue;
        unsigned index = rows[MIN(span->op, work->ops->len - 1)];
        if (span->role != REC_ROLE_OP)
            index = named_row(work, span->role == REC_ROLE_EXIT ? exit_name(work) : "[entry]");
        if (!counted[span->role] && !span->cold)
            row_at(work, index)->executions += work->translation->executions;
        counted[span->role] |= !span->cold;
        charge(work, index, span);
    }
}

static void blame_opcodes(Blaming *work)
{
    const ProfileBlock *block = &work->reader->profile->blocks[work->translation->block];
    uint64_t executions = work->translation->executions;
    ProfileInsn insns[IR_MAX_INSNS];
    unsigned insn_rows[IR_MAX_INSNS] = {0};
    profile_block_insns(work->reader->profile, block, insns);
    for (unsigned i = 0; i < block->guest_insns; i++) {
        insn_rows[i] = named_row(work, g_intern_string(work->reader->decoder->opcode(&insns[i])));
        row_at(work, insn_rows[i])->executions += executions;
        row_at(work, insn_rows[i])->guest_insns += executions;
    }
    g_autofree unsigned *rows = g_new0(unsigned, work->ops->len);
    for (unsigned i = 0; i < work->ops->len; i++) {
        const IrLine *op = op_at(work, i);
        rows[i] = insn_rows[MIN(op->insn, IR_MAX_INSNS - 1)];
        row_at(work, rows[i])->ops_opt += op->is_mark || op->is_unusual ? 0 : executions;
    }
    charge_spans(work, rows);
}

static void blame_ops(Blaming *work)
{
    g_autofree unsigned *rows = g_new0(unsigned, work->ops->len);
    for (unsigned i = 0; i < work->ops->len; i++) {
        const IrLine *op = op_at(work, i);
        rows[i] = named_row(work, op->name);
        row_at(work, rows[i])->executions +=
            op->is_mark || op->is_unusual ? 0 : work->translation->executions;
    }
    charge_spans(work, rows);
}

/* --- Helpers --- */

/* The IR does not say which float ops the back end left to C, so the host code must. */
/* One routine serves many instructions, so it goes by their opcodes. */
static const char *helper_name(const Blaming *work, const IrLine *op)
{
    if (!g_str_equal(op->name, ir_op_info[IR_ROUTINE].name))
        return op->helper ? op->helper : op->name;
    const ProfileBlock *block = &work->reader->profile->blocks[work->translation->block];
    ProfileInsn insns[IR_MAX_INSNS];
    profile_block_insns(work->reader->profile, block, insns);
    const ProfileInsn *insn = &insns[MIN(op->insn, block->guest_insns - 1U)];
    return g_intern_string(work->reader->decoder->opcode(insn));
}

static bool blame_helpers(Blaming *work, GError **error)
{
    const HostCode *host = &work->detail->host;
    g_autoptr(GArray) lines = listing_lines(host, error);
    for (unsigned i = 0; lines && i < lines->len; i++) {
        const HostLine *line = &g_array_index(lines, HostLine, i);
        if (line->span.cold || line->span.role != REC_ROLE_OP ||
            line->span.op + 1U >= work->ops->len || !g_str_has_prefix(line->text, "call "))
            continue;
        const IrLine *op = op_at(work, line->span.op);
        unsigned index = named_row(work, helper_name(work, op));
        row_at(work, index)->executions += work->translation->executions;
        for (const RecSpan *span = host->spans; span < host->spans + host->span_count; span++)
            if (is_charged(work, span) && span->role == REC_ROLE_OP && span->op == line->span.op)
                charge(work, index, span);
    }
    return lines != NULL;
}

/* --- All translations --- */

/* One that needed no host code at all may have no detail. */
static bool blame_translation(Blaming *work, const ProfileTranslation *translation, GError **error)
{
    g_autofree RecDetail *detail = translation->detail
                                       ? detail_read(work->reader->details, translation, error)
                                       : g_new0(RecDetail, 1);
    if (!detail)
        return false;
    work->translation = translation;
    work->detail = detail;
    g_array_set_size(work->shares, 0);
    g_array_set_size(g_array_set_size(work->samples, 0), detail->host.span_count);
    if (culprit_is_code(work->culprit)) {
        blame_code(work);
        return true;
    }
    place_samples(work);
    g_autoptr(GArray) ops =
        translation->detail
            ? ir_outline(work->reader->dialect, detail->ir_opt.data, detail->ir_opt.size, error)
            : g_array_new(false, false, sizeof(IrLine));
    if (!(work->ops = ops))
        return false;
    if (work->culprit == BLAME_HELPER)
        return blame_helpers(work, error);
    (work->culprit == BLAME_OPCODE ? blame_opcodes : blame_ops)(work);
    return true;
}

GArray *blame_all(const Scope *scope, CodeReader *reader, const Regions *regions, Culprit culprit,
                  GError **error)
{
    const Profile *profile = scope->profile;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Blame));
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(Share));
    g_autoptr(GArray) samples = g_array_new(false, true, sizeof(uint64_t));
    g_autoptr(GHashTable) numbers = culprit_is_code(culprit)
                                        ? g_hash_table_new(NULL, NULL)
                                        : g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) exits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_auto(Progress) progress = progress_start("reading translations", profile->translation_count);
    Blaming work = {reader,  regions, culprit,          rows,
                    numbers, exits,   .shares = shares, .samples = samples};
    size_t unkept = 0;
    for (size_t i = 0; i < profile->translation_count; i++) {
        const ProfileTranslation *translation = &profile->translations[i];
        if (!translation->executions ||
            !scope_has_block(scope, &profile->blocks[translation->block]) ||
            (culprit == BLAME_HELPER && !translation->metrics.helper_calls))
            continue;
        progress_update(&progress, i);
        if (!translation->detail && translation->metrics.host_bytes)
            unkept++;
        else if (!blame_translation(&work, translation, error))
            return NULL;
    }
    if (unkept)
        command_warn("this leaves out %s whose code was not kept",
                     text_amount(unkept, "translation").text);
    for (unsigned i = rows->len; i-- > 0;)
        if (!row_at(&work, i)->executions && !row_at(&work, i)->cost && !row_at(&work, i)->samples)
            g_array_remove_index(rows, i); /* the row of the instruction marks */
    return g_steal_pointer(&rows);
}
