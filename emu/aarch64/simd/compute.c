/* From an instruction that touches no memory to its kernel. */
#include "emu/aarch64/simd/inline.h"

/* An operation that has none is left to the routine. */
static Kernel *kernel_for(A64vOperation operation)
{
    switch (operation) {
    /* clang-format off */
    case A64V_MOVE ... A64V_EOR:            return a64s_logic;
    case A64V_BSL ... A64V_BIF:             return a64s_choose_bits;
    case A64V_ADD ... A64V_SUB:
    case A64V_MAX ... A64V_MIN:             return a64s_combine;
    case A64V_NEG:                          return a64s_negate;
    case A64V_ABS:                          return a64s_absolute;
    case A64V_ABD:                          return a64s_distance;
    case A64V_HALF_ADD ... A64V_HALF_SUB:   return a64s_halve;
    case A64V_ADD_HIGH ... A64V_SUB_HIGH:   return a64s_high_half;
    case A64V_EQ ... A64V_TEST:             return a64s_compare;
    case A64V_SHL:                          return a64s_shift_left;
    case A64V_SHR:                          return a64s_shift_right;
    case A64V_SHIFT:                        return a64s_shift_each;
    case A64V_SLI ... A64V_SRI:             return a64s_shift_in;
    case A64V_MUL ... A64V_DMUL:            return a64s_multiply;
    case A64V_DMUL_HIGH ... A64V_NEG_DMUL_HIGH: return a64s_multiply_fractions;
    case A64V_PMUL:                         return a64s_carryless;
    case A64V_DOT:                          return a64s_dot;
    case A64V_CLS ... A64V_RBIT:            return a64s_count_bits;
    case A64V_REV16 ... A64V_REV64:         return a64s_reverse;
    case A64V_UZP1 ... A64V_ZIP2:           return a64s_permute;
    case A64V_EXT:                          return a64s_extract;
    case A64V_TBL ... A64V_TBX:             return a64s_look_up;
    case A64V_AESE ... A64V_AESD:           return a64s_aes_round;
    case A64V_AESMC ... A64V_AESIMC:        return a64s_aes_mix;
    case A64V_SHA1C ... A64V_SHA1M:         return a64s_sha1_rounds;
    case A64V_SHA1H ... A64V_SHA1SU1:       return a64s_sha1_words;
    case A64V_SHA256H ... A64V_SHA256H2:    return a64s_sha256_rounds;
    case A64V_SHA256SU0 ... A64V_SHA256SU1: return a64s_sha256_words;
    default:                                return NULL;
        /* clang-format on */
    }
}

static bool only_moves(const A64vInsn *insn)
{
    if (insn->operation == A64V_FMOV)
        return true;
    bool narrows = insn->n.place != A64V_GENERAL && insn->d.size < insn->n.size;
    return insn->operation == A64V_MOVE && !narrows && !a64v_has(insn, A64V_ADDS);
}

static bool emit_insn(Neon *s)
{
    const A64vInsn *insn = s->insn;
    if (only_moves(insn)) {
        a64s_move(s);
        return true;
    }
    if (a64v_is_float(insn))
        return a64s_float(s);
    s->lane =
        MIN(MAX(insn->d.size, insn->n.size), IR_U64) | (has_trait(s, A64V_SIGNED) ? IR_S8 : 0);
    Kernel *kernel = kernel_for(insn->operation);
    IrRef value = kernel ? kernel(s) : 0;
    if (value)
        a64s_write(s, insn->d, insn->walk == A64V_WHOLE ? value : a64s_finish(s, value));
    return value;
}

static bool are_basic(const IrFunc *func, unsigned first)
{
    for (unsigned ref = first; ref < func->op_count; ref++)
        if (!ir_is_basic(func->ops[ref].code))
            return false;
    return func->op_count - first < IR_MAX_INSN_OPS;
}

bool a64s_compute(A64Translator *t, const A64vInsn *insn)
{
    Neon s = neon_for(t, insn);
    unsigned first = t->func->op_count;
    if (a64s_has_room(&s) && emit_insn(&s) &&
        (t->source->simd != IR_SIMD_NONE || are_basic(t->func, first)))
        return true;
    t->func->op_count = first;
    a64s_forget(&s);
    return false;
}
