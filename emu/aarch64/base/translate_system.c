/* Hints, barriers, cache maintenance and system registers. */
#include "emu/aarch64/base/forms.h"

#include <glib.h>

void a64_translate_nothing(G_GNUC_UNUSED A64Translator *t)
{
}

/* The host keeps every order but that of a store before a load, which only full barriers ask for.
 */
void a64_translate_order(A64Translator *t)
{
    enum { LOADS = 1, STORES = 2 };
    if (field(t, 8, 2) != LOADS && field(t, 8, 2) != STORES)
        ir_emit(t->func, (IrOp){.code = IR_FENCE});
}

/* dsb is what makes `ic ivau` take effect, in every thread. */
void a64_translate_complete(A64Translator *t)
{
    a64_translate_order(t);
    emit(t, IR_LEAVE_IF, IR_I64, get(t, A64_STALE_END), 0);
}

/* --- Caches --- */

static IrRef line_of(A64Translator *t, IrRef address)
{
    return emit_imm(t, IR_AND, IR_I64, address, -A64_CACHE_LINE);
}

/* There is no cache, but the memory must be there. Gives the address. */
static IrRef touch(A64Translator *t)
{
    IrRef address = untagged(t, source(t, A64_RT));
    emit_aux(t, IR_LOAD, IR_U8, address, 0);
    return address;
}

void a64_translate_clean_line(A64Translator *t)
{
    touch(t);
}

void a64_translate_invalidate_line(A64Translator *t)
{
    IrRef start = line_of(t, touch(t)), after = emit_imm(t, IR_ADD, IR_I64, start, A64_CACHE_LINE);
    IrRef old_end = get(t, A64_STALE_END);
    IrRef lowest = emit_aux(t, IR_PICK, IR_LTU, start, get(t, A64_STALE_START));
    set(t, A64_STALE_START, choose(t, old_end, lowest, start));
    set(t, A64_STALE_END, emit_aux(t, IR_PICK, IR_GTU, after, old_end));
}

/* The first store faults if any does. */
void a64_translate_zero_line(A64Translator *t)
{
    IrRef line = line_of(t, untagged(t, source(t, A64_RT))), zero = constant(t, 0);
    for (int offset = 0; offset < A64_CACHE_LINE; offset += sizeof(uint64_t))
        ir_emit(t->func, (IrOp){IR_STORE, IR_I64, IR_U64, {line, zero}, offset});
}

/* --- System registers --- */

static bool reads(const A64Translator *t)
{
    return bit(t, 21);
}

static IrRef masked_source(A64Translator *t, uint32_t mask)
{
    return emit_imm(t, IR_AND, IR_I32, source(t, A64_RT), mask);
}

static IrRef ask(A64Translator *t, unsigned helper, IrRef value)
{
    return emit_routine(t, helper, value, value);
}

void a64_translate_set_ssbs(A64Translator *t)
{
    set(t, A64_SSBS, constant(t, bit(t, 8) ? A64_SSBS_BIT : 0));
}

void a64_translate_move_ssbs(A64Translator *t)
{
    if (reads(t))
        set_result(t, get(t, A64_SSBS));
    else
        set(t, A64_SSBS, masked_source(t, A64_SSBS_BIT));
}

void a64_translate_move_tpidr(A64Translator *t)
{
    if (reads(t))
        set_result(t, get(t, A64_TPIDR));
    else
        set(t, A64_TPIDR, source(t, A64_RT));
}

void a64_translate_move_nzcv(A64Translator *t)
{
    static const IrTest flags[] = {IR_TEST_MI, IR_TEST_EQ, IR_TEST_CS, IR_TEST_VS};
    if (!reads(t)) {
        IrRef nzcv = masked_source(t, 15U << A64_NZCV_SHIFT);
        a64_give_status(t, emit_imm(t, IR_SHR, IR_I32, nzcv, A64_NZCV_SHIFT - IR_HOW_GIVEN_SHIFT));
        return;
    }
    IrRef how = get(t, A64_STATUS_HOW), a = get(t, A64_STATUS_A), b = get(t, A64_STATUS_B),
          nzcv = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        IrRef flag = ir_emit(t->func, (IrOp){IR_HOLDS, IR_I64, flags[i], {how, a, b}, 0});
        nzcv = nzcv ? emit_aux(t, IR_ADD_SCALED, 1, nzcv, flag) : flag;
    }
    set_result(t, emit_imm(t, IR_SHL, IR_I64, nzcv, A64_NZCV_SHIFT));
}

void a64_translate_move_fpcr(A64Translator *t)
{
    if (reads(t)) {
        set_result(t, get(t, A64_FPCR));
        return;
    }
    IrRef fpcr = masked_source(t, a64_fpcr_mask());
    set(t, A64_FPCR, fpcr);
    emit(t, IR_SET_ROUND, IR_I64, emit_imm(t, IR_SHR, IR_I64, fpcr, A64_FPCR_ROUND_SHIFT), 0);
    IrRef mode = emit_imm(t, IR_SHR, IR_I64, fpcr, A64_MODE_FPCR_SHIFT);
    IrRef changes = emit_imm(t, IR_XOR, IR_I64, mode, t->source->mode);
    emit(t, IR_LEAVE_IF, IR_I64, emit_imm(t, IR_AND, IR_I64, changes, A64_MODE_OF_FPCR), 0);
}

/* The host keeps IEEE's flags, and routines the others. */
void a64_translate_move_fpsr(A64Translator *t)
{
    if (reads(t)) {
        IrRef others = ask(t, A64_HELP_READ_FPSR, constant(t, 0));
        set_result(t, emit(t, IR_OR, IR_I64, others, emit(t, IR_GET_FLAGS, IR_I64, 0, 0)));
    } else {
        IrRef fpsr = source(t, A64_RT);
        ask(t, A64_HELP_WRITE_FPSR, fpsr);
        emit(t, IR_SET_FLAGS, IR_I64, fpsr, 0);
    }
}

void a64_translate_read_zero(A64Translator *t)
{
    set_result(t, constant(t, 0));
}

void a64_translate_read_frequency(A64Translator *t)
{
    set_result(t, constant(t, 1000000000)); /* the clock counts nanoseconds */
}

void a64_translate_read_clock(A64Translator *t)
{
    set_result(t, emit_aux(t, IR_HELPER, A64_HELP_CLOCK, constant(t, 0), 0));
}

void a64_translate_read_cache_type(A64Translator *t)
{
    set_result(t, constant(t, a64_config.cache_type));
}

void a64_translate_read_line_size(A64Translator *t)
{
    set_result(t, constant(t, __builtin_ctz(A64_CACHE_LINE / sizeof(uint32_t))));
}

/* Linux shows the three that name the processor, and all from the third row on. */
void a64_translate_read_id(A64Translator *t)
{
    unsigned id = field(t, 5, 6);
    if (id >= A64_ID(2, 0) || id == A64_ID(0, 0) || id == A64_ID(0, 5) || id == A64_ID(0, 6))
        set_result(t, constant(t, a64_config.ids[id]));
    else
        undefined(t);
}
