/* Sets the back end up, and drives the lowering of a region. */
#include "x86/lower/lower.h"
#include "x86/probes/probes.h"
#include "x86/stubs.h"
#include "x86/x86.h"

#include <assert.h>

static void choose_registers(X86 *x86)
{
    /* rcx and rdx come first: shifts, division and indirect jumps need them. */
    static const Reg integer[] = {RCX, RDX, RBX, RSI, RDI, R8, R9, R10, R11, R12, R13, R14};
    memcpy(x86->classes[IR_CLASS_INT].regs, integer, sizeof integer);
    x86->classes[IR_CLASS_INT].count = MIN(sizeof integer, x86->options.regs);
    x86->classes[IR_CLASS_INT].temps = 2;
    x86->classes[IR_CLASS_INT].loop_temps = 1;
    for (int i = 0; i < 15; i++)
        x86->classes[IR_CLASS_FLOAT].regs[i] = XMM0 + 1 + i;
    x86->classes[IR_CLASS_FLOAT].count = CLAMP(x86->options.regs, 4, 15); /* for a vfma */
    x86->classes[IR_CLASS_FLOAT].temps = 5;
    x86->classes[IR_CLASS_FLOAT].loop_temps = 3;
}

static void pin_favourites(X86 *x86)
{
    const IrGuest *guest = x86->guest;
    unsigned pinned[IR_CLASS_COUNT] = {0};
    memset(x86->pinned.global, NO_GLOBAL, sizeof x86->pinned.global);
    for (unsigned i = 0; i < guest->favourite_count && x86->options.pin; i++) {
        if (ir_is_vector_global(guest, guest->favourites[i]) && !x86->vector_bytes)
            continue;
        IrClass class = ir_global_class(guest, guest->favourites[i]);
        unsigned next = x86->classes[class].temps + pinned[class]++;
        if (next < x86->classes[class].count)
            map_assign(&x86->pinned, x86->classes[class].regs[next], guest->favourites[i], true);
    }
}

X86 *x86_new(const IrGuest *guest, X86Options options, uint8_t *stubs, GError **error)
{
    if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt")) {
        (void)fail(error,
                   "this processor lacks SSE4.2 or POPCNT; x86-64-v2 is the least that works");
        return NULL;
    }
    X86 *x86 = g_new0(X86, 1);
    x86->guest = guest;
    x86->options = options;
    /* Every processor with BMI2 also has LZCNT and F16C. */
    x86->options.v3 &= __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                       __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    x86->options.aes &= __builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul");
    unsigned vector_bytes = guest->vector_bytes ? guest->vector_bytes() : 0;
    x86->vector_bytes = x86->options.v3 || vector_bytes == IR_ROW_BYTES ? vector_bytes : 0;
    x86->pool.base = stubs + X86_STUB_BYTES;
    x86->ledger.fixes = g_array_new(false, false, sizeof(X86Fix));
    choose_registers(x86);
    pin_favourites(x86);
    alloc_init(x86);
    x86_emit_stubs(x86, stubs);
    return x86;
}

void x86_free(X86 *x86)
{
    if (!x86)
        return;
    g_array_unref(x86->ledger.fixes);
    g_array_unref(x86->alloc.spills);
    vector_pool_clear(&x86->pool);
    g_free(x86);
}

bool x86_has_vectors(const X86 *x86)
{
    return x86->vector_bytes && x86->options.v3;
}

bool x86_is_full(const X86 *x86)
{
    return vector_pool_is_full(&x86->pool);
}

void x86_flush(X86 *x86)
{
    vector_pool_clear(&x86->pool);
}

static void lower_op(X86 *x86)
{
    switch (ir_family(x86->op)) {
    case IR_FAMILY_MOVE:
        alloc_move_op(x86);
        break;
    case IR_FAMILY_INTEGER:
        lower_int(x86);
        break;
    case IR_FAMILY_MEMORY:
    case IR_FAMILY_GUARD:
        lower_memory(x86);
        break;
    case IR_FAMILY_RAW:
    case IR_FAMILY_SIGN:
    case IR_FAMILY_IEEE:
    case IR_FAMILY_STATE:
        if (x86->op->code == IR_ELEMENTS)
            emit_elements_probe(x86);
        else
            lower_float(x86);
        break;
    case IR_FAMILY_LANES:
        lower_lanes(x86);
        break;
    case IR_FAMILY_REALS:
        lower_reals(x86);
        break;
    case IR_FAMILY_CRYPTO:
        lower_crypto(x86);
        break;
    case IR_FAMILY_SPANS:
        lower_spans(x86);
        break;
    case IR_FAMILY_ARM:
    case IR_FAMILY_MARK:
    case IR_FAMILY_LOCAL:
    case IR_FAMILY_TRANSFER:
        g_assert_not_reached();
    }
}

static void emit_ops(X86 *x86, unsigned index)
{
    const IrBlock *block = &x86->func->blocks[index];
    unsigned packed = 0;
    int insn = 0;
    for (IrRef ref = block->first; ref < block->end; ref++) {
        x86->ref = ref;
        x86->op = &x86->func->ops[ref];
        if (x86->op->code == IR_NOP)
            continue;
        ledger_span(x86, REC_ROLE_OP, packed++);
        if (x86->plan->model)
            model_before_op(x86);
        if (x86->plan->sites)
            sites_before_op(x86);
        if (x86->op->code == IR_INSN) {
            ledger_insn(x86, insn++);
        } else if (x86->op->code == IR_AGAIN) {
            ledger_insn(x86, x86->op->aux);
        } else if (ir_family(x86->op) == IR_FAMILY_ARM) {
            lower_arm(x86);
        } else if (ref == block->end - 1) {
            emit_block_exit(x86, index);
        } else {
            if (!x86->plan->defers || !alloc_defer(x86))
                lower_op(x86);
            alloc_end_op(x86);
            if (x86->plan->sites)
                sites_after_op(x86);
        }
    }
}

X86Code x86_emit(X86 *x86, const IrFunc *func, const X86Plan *plan, uint8_t *const start[2],
                 RecTranslation *translations)
{
    const Ledger *ledger = &x86->ledger;
    X86Code code = {.links = x86->links};
    x86->func = func;
    x86->plan = plan;
    x86->fixup_count = x86->link_count = x86->next_site = x86->next_model_site = 0;
    x86->fields.count = 0;
    Fields *fields = plan->movable ? &x86->fields : NULL;
    for (int half = 0; half < 2; half++)
        x86->halves[half] = (Asm){.at = start[half], .v3 = x86->options.v3, .fields = fields};
    x86->as = &x86->halves[X86_HOT];
    x86->ref = 0;
    ledger_begin_region(x86);
    alloc_survey(x86);
    alloc_begin_region(x86);

    for (unsigned i = 0; i < func->block_count; i++) {
        ledger_begin_block(x86, i, &translations[i]);
        if (i == 0)
            emit_region_entry(x86, &code);
        emit_block_entry(x86, i);
        emit_ops(x86, i);
        ledger_end_block(x86);
    }
    for (unsigned i = 0; i < x86->fixup_count; i++)
        asm_patch(x86->fixups[i].displacement, x86->labels[x86->fixups[i].block]);

    for (int half = 0; half < 2; half++) {
        code.end[half] = x86->halves[half].at;
        assert(code.end[half] - start[half] < X86_MAX_REGION_BYTES);
        code.points[half] = ledger->points[half];
        code.point_count[half] = ledger->point_count[half];
    }
    code.link_count = x86->link_count;
    code.fixes = (const X86Fix *)ledger->fixes->data;
    code.fix_count = ledger->fixes->len;
    return code;
}
