/* Exclusive, ordered and atomic accesses. Those of 16 bytes are left to base/routines.c. */
#include "emu/aarch64/base/forms.h"

enum { DOUBLE_WORD = 3, QUAD_WORD = 4 };

/* log2 of all the bytes accessed. */
static unsigned whole_size(const A64Translator *t)
{
    return a64_atomic_size(t->word) + a64_is_atomic_pair(t->word);
}

static IrType whole_type(const A64Translator *t)
{
    return IR_I8 + whole_size(t);
}

static bool is_pair_of_words(const A64Translator *t)
{
    return a64_is_atomic_pair(t->word) && whole_size(t) == DOUBLE_WORD;
}

static IrRef aligned_address(A64Translator *t)
{
    IrRef address = untagged(t, get(t, reg(t, A64_RN)));
    IrRef excess = emit_imm(t, IR_AND, IR_I64, address, (1 << whole_size(t)) - 1);
    emit_aux(t, IR_TRAP_IF, IR_CAUSE_MISALIGNED, excess, address);
    return address;
}

/* The first 8 bytes of what two registers stand for, where the second counts only in a pair. */
static IrRef joined(A64Translator *t, unsigned first, unsigned second)
{
    IrRef low = get_x(t, first);
    if (!is_pair_of_words(t))
        return low;
    IrRef high = emit_imm(t, IR_SHL, IR_I64, get_x(t, second), 32);
    return emit(t, IR_OR, IR_I64, emit_aux(t, IR_ZEXT, 32, low, 0), high);
}

static void set_split(A64Translator *t, unsigned first, unsigned second, IrRef value)
{
    if (is_pair_of_words(t)) {
        set_x(t, first, emit_aux(t, IR_ZEXT, 32, value, 0));
        set_x(t, second, emit_imm(t, IR_SHR, IR_I64, value, 32));
    } else {
        set_x(t, first, value);
    }
}

static bool is_op(const A64Translator *t)
{
    return whole_size(t) != QUAD_WORD;
}

/* `second` is the register with the second half of a pair. */
static IrRef call_routine(A64Translator *t, unsigned helper, IrRef address, IrRef value,
                          unsigned second)
{
    set(t, A64_SECOND_HALF, get_x(t, second));
    return emit_routine(t, helper, address, value);
}

/* --- Exclusives --- */

void a64_translate_clear_exclusive(A64Translator *t)
{
    set(t, A64_EXCLUSIVE, constant(t, 0));
}

/* Two double words are read one by one. The manual makes them atomic only if the store succeeds. */
void a64_translate_load_exclusive(A64Translator *t)
{
    IrRef address = aligned_address(t);
    bool has_two = !is_op(t);
    IrRef value = emit_aux(t, IR_LOAD, has_two ? IR_U64 : whole_size(t), address, 0);
    if (has_two) {
        IrRef second = ir_emit(t->func, (IrOp){IR_LOAD, IR_I64, IR_U64, {address}, 8});
        set_x(t, reg(t, A64_RT2), second);
        set(t, A64_EXPECTED + 1, second);
    }
    set_split(t, reg(t, A64_RT), reg(t, A64_RT2), value);
    set(t, A64_EXPECTED, value);
    set(t, A64_EXCLUSIVE, address);
}

/* It succeeds if memory still holds what was read. One that fails makes no access, so no fault
 * would tell of a tag. */
void a64_translate_store_exclusive(A64Translator *t)
{
    IrRef address = without_tag(t, aligned_address(t));
    IrRef matches = emit_aux(t, IR_CMP, IR_EQ, address, get(t, A64_EXCLUSIVE));
    address = choose(t, matches, address, constant(t, 0));
    IrRef value = joined(t, reg(t, A64_RT), reg(t, A64_RT2)), stored;
    if (is_op(t))
        stored = ir_emit(
            t->func,
            (IrOp){IR_STORE_IF, whole_type(t), 0, {address, get(t, A64_EXPECTED), value}, 0});
    else
        stored = call_routine(t, A64_HELP_STORE_PAIR, address, value, reg(t, A64_RT2));
    set_x(t, reg(t, A64_RS), emit_imm(t, IR_XOR, IR_I64, stored, 1));
    a64_translate_clear_exclusive(t);
}

/* --- Acquire and release --- */

void a64_translate_load_acquire(A64Translator *t)
{
    set_result(t, emit_aux(t, IR_LOAD, whole_size(t), aligned_address(t), 0));
}

/* A later ldar must not pass it. */
void a64_translate_store_release(A64Translator *t)
{
    IrRef address = aligned_address(t);
    emit_aux(t, IR_STORE, whole_size(t), address, source(t, A64_RT));
    ir_emit(t->func, (IrOp){.code = IR_FENCE});
}

/* --- LSE --- */

void a64_translate_compare_and_swap(A64Translator *t)
{
    unsigned rs = reg(t, A64_RS), rt = reg(t, A64_RT);
    IrRef address = aligned_address(t), expected = joined(t, rs, rs + 1),
          value = joined(t, rt, rt + 1);
    if (is_op(t)) {
        IrOp cas = {IR_CAS, whole_type(t), 0, {address, expected, value}, 0};
        set_split(t, rs, rs + 1, ir_emit(t->func, cas));
        return;
    }
    set(t, A64_EXPECTED, expected);
    set(t, A64_EXPECTED + 1, get_x(t, rs + 1));
    IrRef old = call_routine(t, A64_HELP_SWAP_PAIR, address, value, rt + 1);
    IrRef offset = constant(t, A64_HIGH_WORD_AT);
    set_x(t, rs + 1, emit_routine(t, A64_HELP_READ_WORD, offset, offset));
    set_x(t, rs, old);
    a64_translate_clear_exclusive(t);
}

void a64_translate_update(A64Translator *t)
{
    static const IrAtomic atomics[] = {IR_ATOMIC_ADD,  IR_ATOMIC_AND, IR_ATOMIC_XOR,
                                       IR_ATOMIC_OR,   IR_ATOMIC_MAX, IR_ATOMIC_MIN,
                                       IR_ATOMIC_MAXU, IR_ATOMIC_MINU};
    IrAtomic atomic = a64_bit(t->word, 15) ? IR_ATOMIC_SWAP : atomics[a64_field(t->word, 12, 3)];
    IrRef address = aligned_address(t), operand = source(t, A64_RS);
    if (atomic == IR_ATOMIC_AND) /* the instruction clears bits */
        operand = emit_imm(t, IR_XOR, IR_I64, operand, -1);
    set_result(t,
               ir_emit(t->func, (IrOp){IR_ATOMIC, whole_type(t), atomic, {address, operand}, 0}));
}
