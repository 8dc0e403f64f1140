/* The arms of a block: see `assume` in ir/ops.h. The first is hot code and the others are cold.
 * They meet with the globals wherever the first has left them, so that it pays little for them. */
#include "x86/lower/lower.h"

static void lower_assume(X86 *x86)
{
    Arms *arms = &x86->arms;
    Cc holds = lower_compare(x86);
    alloc_end_op(x86);
    arms->failed = asm_jump_if(x86->as, holds ^ 1, NULL);
    arms->at_failure = x86->alloc.now;
    memcpy(arms->fates_at_failure, x86->alloc.fates, sizeof arms->fates_at_failure);
}

static void end_arm(X86 *x86)
{
    Arms *arms = &x86->arms;
    if (in_later_arm(x86)) {
        alloc_conform(x86, &arms->meeting);
        asm_jump(x86->as, x86->halves[X86_HOT].at);
        return;
    }
    alloc_map_here(x86, &arms->meeting);
    alloc_conform(x86, &arms->meeting);
    arms->goal = x86->alloc.goal;
    memcpy(arms->fates_at_meeting, x86->alloc.fates, sizeof arms->fates_at_meeting);
    begin_cold(x86);
    arms->is_later = true;
}

static void begin_later_arm(X86 *x86)
{
    Arms *arms = &x86->arms;
    asm_patch(arms->failed, x86->as->at);
    alloc_restore(x86, &arms->at_failure);
    alloc_expect(x86, &arms->meeting, arms->fates_at_failure);
}

static void meet(X86 *x86)
{
    Arms *arms = &x86->arms;
    arms->is_later = false;
    end_cold(x86, false);
    alloc_start_from(x86, &arms->meeting);
    alloc_expect(x86, arms->goal, arms->fates_at_meeting);
}

static void lower_learn(X86 *x86)
{
    asm_store(x86->as, FRAME(value), use_reg_or_imm(x86, 0));
    asm_move(x86->as, RAX, FRAME(learn));
    asm_call(x86->as, x86->stubs.call_c);
    alloc_end_op(x86);
}

void lower_arm(X86 *x86)
{
    IrCode code = x86->op->code;
    if (code == IR_ASSUME) {
        lower_assume(x86);
    } else if (code == IR_LEARN) {
        lower_learn(x86);
    } else {
        end_arm(x86);
        (code == IR_OTHERWISE ? begin_later_arm : meet)(x86);
    }
}
