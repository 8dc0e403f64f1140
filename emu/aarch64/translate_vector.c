/* Floating point and Advanced SIMD, inline where they can be, and else as calls of their routines.
 */
#include "emu/aarch64/simd/simd.h"
#include "emu/aarch64/translate.h"
#include "emu/aarch64/vector/decode.h"
#include "record/code/elements.h"

static void translate_access(A64Translator *t, const A64vInsn *insn)
{
    IrRef base = get(t, insn->n.number), address = untagged(t, base);
    unsigned first = insn->operation == A64V_LOAD ? A64_HELP_VECTOR_LOADS : A64_HELP_VECTOR_STORES;
    if (!a64s_access(t, insn, address))
        emit_routine(t, first + insn->size, address, address);
    if (insn->m.place == A64V_GENERAL)
        set(t, insn->n.number, emit(t, IR_ADD, IR_I64, base, get(t, insn->m.number)));
    else if (insn->m.place == A64V_IMMEDIATE)
        set(t, insn->n.number, emit_imm(t, IR_ADD, IR_I64, base, a64v_access_bytes(insn)));
}

static void call_compute(A64Translator *t, const A64vInsn *insn)
{
    IrRef argument = insn->n.place == A64V_GENERAL
                         ? get_x(t, insn->n.number)
                         : ir_emit(t->func, a64_condition(t, insn->condition));
    IrRef result = emit_routine(t, A64_HELP_VECTOR, argument, argument);
    if (insn->d.place == A64V_GENERAL)
        set_x(t, insn->d.number, result);
    else if (insn->d.place == A64V_NOWHERE)
        a64_give_status(t, emit_imm(t, IR_SHL, IR_I64, result, IR_HOW_GIVEN_SHIFT));
}

void a64_translate_vector(A64Translator *t)
{
    A64vInsn insn;
    if (!a64v_decode(t->word, &insn) || !a64_runs(a64v_extension(&insn))) {
        undefined(t);
        return;
    }
    if (a64v_is_access(&insn))
        translate_access(t, &insn);
    else if (!a64s_compute(t, &insn))
        call_compute(t, &insn);
    if (insn_class_is_vector(a64v_class(&insn))) {
        IrRef shape = constant(t, a64v_shape(&insn) | REC_SHAPE_ALONE);
        ir_emit(t->func,
                (IrOp){IR_ELEMENTS, IR_I64, A64V_REGISTER_LOG2, {shape}, a64v_elements(&insn)});
    }
}
