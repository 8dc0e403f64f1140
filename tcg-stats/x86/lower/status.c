/* Tests of status flags (ir/status.h). The host's flags are set as its own subtraction would leave
 * them, so with the carry inverted, and one table of conditions then serves every operation. */
#include "ir/status.h"

#include "x86/lower/lower.h"

#include <assert.h>

enum { OP_SAHF = 0x9e, OP_CMC = 0xf5, OP_STC = 0xf9, OP_ADD8_IMM = 0x80 | BYTE_RM };
enum { STUB_SHIFT = 5 };

/* From NZCV at IR_HOW_GIVEN_SHIFT in rax. One product copies N, Z and C to where `sahf` wants them,
 * and leaves V in bit 0, from which an addition overflows. */
static void load_given(Asm *as)
{
    asm_shift(as, SHIFT_SHR, 0, RAX, IR_HOW_GIVEN_SHIFT);
    asm_alu(as, ALU_AND, 0, in_reg(RAX), immediate(15));
    asm_op_imm(as, OP_IMUL_IMM, RAX, in_reg(RAX), 1 << 12 | 1 << 7 | 1, 4);
    asm_alu(as, ALU_AND, 0, in_reg(RAX), immediate(0xc101));
    asm_op_imm(as, OP_ADD8_IMM, ALU_ADD, in_reg(RAX), INT8_MAX, 1);
    asm_plain(as, OP_SAHF, RAX);
    asm_plain(as, OP_CMC, RAX);
}

/* With `a` in rax. */
static void compute(Asm *as, unsigned how, Operand b)
{
    Opcode width = how & IR_HOW_NARROW ? 0 : WIDE;
    unsigned operation = how & IR_HOW_OPERATION;
    if (operation >= IR_HOW_AND) {
        asm_alu(as, ALU_AND, width, in_reg(RAX), b);
        asm_plain(as, OP_STC, RAX);
        return;
    }
    if (how & IR_HOW_RESULT)
        asm_alu(as, operation == IR_HOW_ADD ? ALU_SUB : ALU_ADD, width, in_reg(RAX), b);
    if (operation == IR_HOW_SUB) {
        asm_alu(as, ALU_CMP, width, in_reg(RAX), b);
        return;
    }
    if (how & IR_HOW_CARRY)
        asm_plain(as, OP_STC, RAX);
    asm_alu(as, how & IR_HOW_CARRY ? ALU_ADC : ALU_ADD, width, in_reg(RAX), b);
    asm_plain(as, OP_CMC, RAX);
}

void emit_status_stubs(X86 *x86, Asm *as)
{
    x86->stubs.status = as->at;
    for (unsigned how = 0; how < IR_HOW_FORMS; how++) {
        uint8_t *next = as->at + (1 << STUB_SHIFT);
        if (how & IR_HOW_COMPUTED) {
            asm_move(as, RAX, in_reg(RDX));
            if (how & IR_HOW_SMALL)
                asm_shift(as, SHIFT_SAR, WIDE, RCX, IR_HOW_SMALL_SHIFT);
            compute(as, how, how & IR_HOW_SMALL ? in_reg(RCX) : FRAME(value));
        } else {
            asm_move_sized(as, 0, RAX, in_reg(RCX));
            load_given(as);
        }
        asm_plain(as, OP_RET, RAX);
        assert(as->at <= next);
        as->at = next;
    }
}

static void call_stub(X86 *x86)
{
    Asm *as = x86->as;
    clobber(x86, RCX);
    clobber(x86, RDX);
    asm_move(as, RAX, use_place(x86, 2));
    asm_store(as, FRAME(value), in_reg(RAX));
    asm_move(as, RAX, use_place(x86, 0));
    asm_alu(as, ALU_AND, 0, in_reg(RAX), immediate(IR_HOW_FORMS - 1));
    asm_shift(as, SHIFT_SHL, 0, RAX, STUB_SHIFT);
    asm_op(as, OP_LEA | WIDE, RCX, at_near(x86->stubs.status));
    asm_alu(as, ALU_ADD, WIDE, in_reg(RAX), in_reg(RCX));
    asm_move(as, RCX, use_place(x86, 0));
    asm_move(as, RDX, use_place(x86, 1));
    asm_op(as, OP_GROUP5, GROUP5_CALL, in_reg(RAX));
}

void lower_holds(X86 *x86)
{
    static const uint8_t even_tests[] = {CC_E, CC_AE, CC_S, CC_O, CC_A, CC_GE, CC_G};
    uint64_t how;
    if (use_constant(x86, 0, &how) && how & IR_HOW_COMPUTED && fits_int32((int64_t)how)) {
        Operand b =
            how & IR_HOW_SMALL ? immediate((int64_t)how >> IR_HOW_SMALL_SHIFT) : use_any(x86, 2);
        asm_move(x86->as, RAX, use_place(x86, 1));
        compute(x86->as, how % IR_HOW_FORMS, b);
    } else {
        call_stub(x86);
    }
    unsigned test = x86->op->aux;
    asm_op(x86->as, OP_SETCC | (even_tests[test / 2] ^ test % 2), 0, in_reg(RAX));
    asm_op(x86->as, OP_MOVZX8, define(x86), in_reg(RAX));
}
