/* The steps of ciphers and hashes: each is one instruction, or else is left to C. */
#include "x86/lower/checks.h"
#include "x86/lower/vector.h"

#include <cpuid.h>

/* clang-format off */
enum {
    OP_PCLMUL = V_3A | 0x44, OP_AESENC = V_38 | 0xdc, OP_SHA1RNDS4 = MAP_0F3A | 0xcc,
    OP_SHA256RNDS2 = MAP_0F38 | 0xcb, OP_SHA256MSG1 = MAP_0F38 | 0xcc, OP_SHA256MSG2 = MAP_0F38 | 0xcd,
};
/* clang-format on */

/* Asked only when needed, since a virtual machine takes long to answer. */
static bool host_has_sha(void)
{
    static enum { UNKNOWN, LACKS, HAS } answer;
    unsigned eax, ebx, ecx, edx;
    if (answer == UNKNOWN)
        answer = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && ebx & bit_SHA ? HAS : LACKS;
    return answer == HAS;
}

static void lower_with_vex(X86 *x86)
{
    unsigned imm = (unsigned)x86->op->imm;
    Reg a = use_reg(x86, 0);
    Operand b = use_rm(x86, 1);
    if (x86->op->code == IR_VAES)
        vex(x86, OP_AESENC + imm, define(x86), a, b);
    else
        vex_imm(x86, OP_PCLMUL, define(x86), a, b, (imm & 1) | (imm & 2) << 3);
}

/* These overwrite their first operand, and take any third in xmm0. */
static void lower_sha(X86 *x86, Opcode opcode)
{
    Checked op = use_operands(x86);
    Reg spare = clobber_any(x86, IR_CLASS_FLOAT), result = define(x86);
    Reg work = result == op.args[1] ? spare : result;
    if (op.count == 3)
        asm_move(x86->as, XMM0, in_reg(op.args[2]));
    asm_move(x86->as, work, in_reg(op.args[0]));
    asm_op(x86->as, opcode, work, in_reg(op.args[1]));
    if (opcode == OP_SHA1RNDS4)
        asm_imm8(x86->as, (unsigned)x86->op->imm);
    asm_move(x86->as, result, in_reg(work));
}

void lower_crypto(X86 *x86)
{
    IrCode code = x86->op->code;
    bool is_sha = code != IR_VAES && code != IR_VCLMUL;
    bool is_fast = is_sha ? x86->options.sha && host_has_sha() : x86->options.aes;
    switch (is_fast ? code : IR_HELPER) {
    /* clang-format off */
    case IR_VAES:
    case IR_VCLMUL:   lower_with_vex(x86); break;
    case IR_VSHA1:    lower_sha(x86, OP_SHA1RNDS4); break;
    case IR_VSHA2:    lower_sha(x86, OP_SHA256RNDS2); break;
    case IR_VSHA2_S0: lower_sha(x86, OP_SHA256MSG1); break;
    case IR_VSHA2_S1: lower_sha(x86, OP_SHA256MSG2); break;
    default:          lower_in_c(x86); break;
        /* clang-format on */
    }
}
