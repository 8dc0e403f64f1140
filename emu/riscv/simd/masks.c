/* Masks. A register has a bit for each element, where vector ops want a lane, and tests want an
 * integer. The forms in which a mask has been made are kept for the instructions that follow. */
#include "emu/riscv/simd/inline.h"

static Mask *mask_of(Simd *s, unsigned reg)
{
    Mask *mask = &s->cached.masks[reg];
    if (mask->key != s->vl.key)
        *mask = (Mask){.key = s->vl.key};
    return mask;
}

static unsigned piece_words(const Simd *s)
{
    return s->size / sizeof(uint64_t);
}

static unsigned body_words(const Simd *s)
{
    return (s->vl.most + 63) / 64;
}

static unsigned mask_pieces(const Simd *s)
{
    return (body_words(s) + piece_words(s) - 1) / piece_words(s);
}

static IrRef take_word(Simd *s, IrRef piece, unsigned word)
{
    return ir_take_lane(s->func, IR_U64, piece, word % piece_words(s));
}

static IrRef mask_word(Simd *s, unsigned reg, unsigned word)
{
    IrRef *ref = &mask_of(s, reg)->words[word];
    return *ref = *ref ?: take_word(s, read_whole(s, reg, word / piece_words(s)), word);
}

IrRef mask_lanes(Simd *s, unsigned reg, int width, unsigned i)
{
    Mask *mask = mask_of(s, reg);
    if (mask->width != width)
        memset(mask->lanes, 0, sizeof mask->lanes);
    mask->width = width;
    unsigned first = i * s->size >> width;
    if (!mask->lanes[i]) {
        IrRef bits = ir_scalar_imm(s->func, IR_SHR, mask_word(s, reg, first / 64), first % 64);
        mask->lanes[i] = ir_vmask(s->func, width, bits);
    }
    return mask->lanes[i];
}

/* --- The body --- */

static uint64_t known_body_word(const Simd *s, unsigned word)
{
    int bits = (int)s->vl.most - 64 * (int)word;
    return bits >= 64 ? UINT64_MAX : bits > 0 ? (UINT64_C(1) << bits) - 1 : 0;
}

/* The bits of a piece of a mask that are outside the body. */
static IrRef tail_bits(Simd *s, unsigned i)
{
    IrVector table;
    for (unsigned j = 0, word = i * piece_words(s); j < G_N_ELEMENTS(table.words); j++, word++)
        table.words[j] = s->vl.ref ? UINT64_C(64) * word : ~known_body_word(s, word);
    IrRef constants = ir_vtable(s->func, &table);
    if (!s->vl.ref)
        return constants;
    IrRef vl = ir_vop(s->func, IR_VSPLAT, IR_U64, s->vl.ref, 0, 0);
    IrRef counts = ir_vop(s->func, IR_VSUB_SAT, IR_U16, vl, constants, 0);
    return ir_vop(s->func, IR_VSHL_EACH, IR_U64, ir_vrepeat(s->func, IR_U64, UINT64_MAX), counts,
                  0);
}

static IrRef body_word(Simd *s, unsigned word)
{
    if (!s->vl.ref)
        return ir_constant(s->func, known_body_word(s, word));
    if (s->vl.most < 64)
        return ir_scalar_imm(s->func, IR_SUB,
                             ir_scalar(s->func, IR_SHL, ir_constant(s->func, 1), s->vl.ref), 1);
    return ir_scalar_imm(s->func, IR_XOR, take_word(s, tail_bits(s, word / piece_words(s)), word),
                         -1);
}

IrRef active_word(Simd *s, unsigned word)
{
    if (!s->masked)
        return s->vl.ref ? body_word(s, word) : 0;
    IrRef body = body_word(s, word);
    return ir_scalar(s->func, IR_AND, body, mask_word(s, 0, word));
}

/* The bits of a mask's word that are both set and active. */
static IrRef active_ones(Simd *s, unsigned reg, unsigned word)
{
    IrRef active = active_word(s, word) ?: body_word(s, word);
    return ir_scalar(s->func, IR_AND, active, mask_word(s, reg, word));
}

/* --- Writing --- */

static void write_bits(Simd *s, unsigned i, IrRef bits)
{
    IrFunc *func = s->func;
    unsigned reg = s->insn.vd;
    IrRef old = read_whole(s, reg, i);
    if (!s->masked && !s->vl.ref && s->vl.most % 8 == 0) {
        IrRef body = prefix_of(s, (Length){.most = s->vl.most / 8}, 0, i);
        write_whole(s, reg, i, body ? ir_vselect(func, body, bits, old) : bits);
        return;
    }
    IrRef changes = ir_vbitwise(func, IR_VXOR, old, bits);
    changes = ir_vbitwise(func, IR_VCLEAR, tail_bits(s, i), changes);
    if (s->masked)
        changes = ir_vbitwise(func, IR_VAND, changes, read_whole(s, 0, i));
    write_whole(s, reg, i, ir_vbitwise(func, IR_VXOR, old, changes));
}

static void keep_forms(Simd *s, const Mask *made)
{
    if (!s->masked)
        s->cached.masks[s->insn.vd] = *made;
}

static void write_words(Simd *s, const Mask *made)
{
    for (size_t i = 0; i < mask_pieces(s); i++) {
        IrAssembly assembly = {0};
        memcpy(assembly.words, &made->words[i * piece_words(s)], piece_words(s) * sizeof(IrRef));
        write_bits(s, i, ir_assemble(s->func, &assembly));
    }
    keep_forms(s, made);
}

/* --- Instructions --- */

bool simd_compare(Simd *s)
{
    int width = s->type.sew;
    IrAccess lane = has_flag(s, SIMD_A_SIGNED) ? ir_signed(width) : (IrAccess)width;
    Mask made = {.key = s->vl.key, .width = width};
    for (unsigned i = 0; i < body_pieces(s, width); i++) {
        if (!has_room(s))
            return false;
        made.lanes[i] = s->row->kernel(s, lane, i);
        unsigned first = i * s->size >> width;
        IrRef bits = ir_vop(s->func, IR_VBITS, width, made.lanes[i], 0, 0);
        IrRef *word = &made.words[first / 64];
        *word = *word ? ir_scalar(s->func, IR_OR, *word,
                                  ir_scalar_imm(s->func, IR_SHL, bits, first % 64))
                      : bits;
    }
    write_words(s, &made);
    return true;
}

static IrRef apply_logic(Simd *s, IrRef a, IrRef b)
{
    bool swaps = has_flag(s, SIMD_SWAPS);
    IrRef result = ir_vbitwise(s->func, s->row->code, swaps ? b : a, swaps ? a : b);
    return has_flag(s, SIMD_INVERTS) ? ir_lanewise_imm(s->func, IR_VXOR, IR_U64, result, UINT64_MAX)
                                     : result;
}

bool simd_mask_logic(Simd *s)
{
    const Mask *a = mask_of(s, s->insn.vs2), *b = mask_of(s, s->insn.vs1);
    Mask made = {.key = s->vl.key, .width = a->width};
    for (unsigned i = 0; i < GROUP_PIECES && a->width == b->width; i++)
        if (a->lanes[i] && b->lanes[i])
            made.lanes[i] = apply_logic(s, a->lanes[i], b->lanes[i]);
    for (unsigned i = 0; i < mask_pieces(s); i++) {
        IrRef first = read_whole(s, s->insn.vs2, i);
        write_bits(s, i, apply_logic(s, first, read_whole(s, s->insn.vs1, i)));
    }
    keep_forms(s, &made);
    return true;
}

bool simd_count_mask(Simd *s)
{
    IrRef sum = ir_constant(s->func, 0);
    for (unsigned word = 0; word < body_words(s); word++)
        sum = ir_scalar(s->func, IR_ADD,
                        ir_scalar(s->func, IR_POPCOUNT, active_ones(s, s->insn.vs2, word), 0), sum);
    set_global(s->func, s->insn.vd, sum);
    return true;
}

bool simd_find_first(Simd *s)
{
    IrRef found = ir_constant(s->func, UINT64_MAX);
    for (int64_t word = body_words(s); word--;) {
        IrRef ones = active_ones(s, s->insn.vs2, word);
        IrRef index =
            ir_scalar_imm(s->func, IR_ADD, ir_scalar(s->func, IR_CTZ, ones, 0), 64 * word);
        found = scalar_select(s->func, ones, index, found);
    }
    set_global(s->func, s->insn.vd, found);
    return true;
}

/* vmsbf, vmsif and vmsof. Taking 1 away changes the bits up to the first that is set. */
bool simd_mark_first(Simd *s)
{
    IrFunc *func = s->func;
    Mask made = {.key = s->vl.key};
    IrRef borrow = ir_constant(func, 1);
    for (unsigned word = 0; word < body_words(s); word++) {
        IrRef ones = active_ones(s, s->insn.vs2, word);
        IrRef marks = ir_scalar(func, IR_XOR, ones, ir_scalar(func, IR_SUB, ones, borrow));
        if (s->insn.op != RVV_MSIF)
            marks = ir_scalar(func, IR_AND, marks,
                              ir_scalar_imm(func, IR_XOR, ones, -(s->insn.op == RVV_MSBF)));
        made.words[word] = marks;
        borrow = scalar_aux(func, IR_CMP, IR_LTU, ones, borrow);
    }
    write_words(s, &made);
    return true;
}
