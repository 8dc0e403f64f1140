/* Vector loads and stores. The host can mask only lanes of 32 and 64 bits. Narrower ones are loaded
 * together with their neighbours where those are in the same page, but are never stored so, since
 * another thread may own the neighbours. */
#include "x86/lower/vector.h"

/* clang-format off */
enum {
    OP_PMASKMOV_LOAD = V_38 | 0x8c, OP_PMASKMOV_STORE = V_38 | 0x8e, OP_PINSRB = V_3A | 0x20,
    OP_PINSRW = V_0F | 0xc4, OP_BLSR = MAP_0F38 | 0xf3, BLSR_FIELD = 1, SHIFT_BYTES_RIGHT = 3,
};
/* clang-format on */

static Operand sized(Operand place, unsigned bytes)
{
    place.vector_bytes = (uint8_t)bytes;
    return place;
}

/* Fills the rest of the register with zeros. It may use xmm0. */
static void load_bytes(Asm *as, Reg to, Operand address, unsigned bytes)
{
    if (bytes >= sizeof(uint64_t)) {
        asm_move(as, to, sized(address, bytes < IR_ROW_BYTES ? 0 : bytes));
    } else if (bytes == sizeof(uint32_t)) {
        asm_sse(as, OP_MOVD_IN, to, address);
    } else {
        Reg work = as->v3 ? to : XMM0;
        asm_sse3(as, OP_XORPS, XMM0, XMM0, in_reg(XMM0));
        asm_sse3(as, bytes == 1 ? OP_PINSRB : OP_PINSRW, work, XMM0, address);
        asm_imm8(as, 0);
        asm_move(as, to, in_reg(work));
    }
}

static void store_bytes(Asm *as, Operand address, Reg from, unsigned bytes)
{
    if (bytes >= sizeof(uint64_t)) {
        asm_store(as, address, sized(in_reg(from), bytes < IR_ROW_BYTES ? 0 : bytes));
    } else if (bytes == sizeof(uint32_t)) {
        asm_sse(as, OP_MOVD_OUT, from, address);
    } else {
        asm_sse(as, bytes == 1 ? OP_PEXTRB : OP_PEXTRW, from, address);
        asm_imm8(as, 0);
    }
}

static void lower_load(X86 *x86)
{
    Operand address = use_address(x86);
    load_bytes(x86->as, define_after_fault(x86), address, x86->op->aux);
    define_zeros_after(x86, x86->op->aux);
}

static void lower_store(X86 *x86)
{
    Reg value = use_reg(x86, 1);
    Operand address = use_address(x86);
    alloc_can_stop(x86);
    store_bytes(x86->as, address, value, x86->op->aux);
}

/* --- Under a mask --- */

/* Copies the lanes that `bits`, which has one for each byte, selects. Both operands have an index
 * register, the same one, which this sets. */
static void copy_lanes(X86 *x86, Operand to, Operand from, Reg bits)
{
    Asm *as = x86->as;
    unsigned bytes = 1U << lane_size(x86);
    asm_alu(as, ALU_AND, 0, in_reg(bits), immediate(bytes == 1 ? -1 : 0x55555555));
    uint8_t *none = asm_skip_if(as, CC_E);
    const uint8_t *again = as->at;
    asm_op(as, OP_TZCNT, to.index, in_reg(bits));
    load_bytes(as, XMM0, from, bytes);
    store_bytes(as, to, XMM0, bytes);
    asm_vex(as, OP_BLSR, (Reg)BLSR_FIELD, bits, in_reg(bits));
    asm_jump_if(as, CC_NE, again);
    asm_land(as, none);
}

/* With no lane to load, it reads the frame instead. */
static void load_narrow_lanes(X86 *x86)
{
    Asm *as = x86->as;
    int64_t last = x86->vector_bytes - 1;
    Reg bits = clobber_any(x86, IR_CLASS_INT), index = clobber_any(x86, IR_CLASS_INT);
    Reg mask = use_reg(x86, 1);
    asm_op(as, OP_LEA | WIDE, RAX, use_address(x86));
    asm_alu(as, ALU_ADD, WIDE, in_reg(RAX), immediate(last));
    alloc_can_stop(x86);
    asm_op_imm(as, OP_UNARY, UNARY_TEST, in_reg(RAX), X86_PAGE - x86->vector_bytes, 4);
    uint8_t *near_edge = asm_jump_if(as, CC_E, NULL);
    vex(x86, OP_PTEST, mask, XMM0, in_reg(mask));
    asm_op(as, OP_CMOV | CC_E | WIDE, RAX, in_reg(RBP));
    vex(x86, OP_PAND, XMM0, mask, at_base(RAX, -last));

    begin_cold_from(x86, near_edge);
    vex(x86, OP_PMOVMSKB, bits, XMM0, in_reg(mask));
    copy_lanes(x86, FRAME_INDEXED(slow_vectors, index, 0), at_index(RAX, index, 0, -last), bits);
    vex(x86, OP_PAND, XMM0, mask, FRAME(slow_vectors));
    end_cold(x86, true);
    define_from_scratch(x86);
}

static void store_narrow_lanes(X86 *x86)
{
    Asm *as = x86->as;
    Reg bits = clobber_any(x86, IR_CLASS_INT), index = clobber_any(x86, IR_CLASS_INT);
    Operand value = whole(x86, in_reg(use_reg(x86, 1)));
    Reg mask = use_reg(x86, 2);
    asm_op(as, OP_LEA | WIDE, RAX, use_address(x86));
    alloc_can_stop(x86);
    vex(x86, OP_PMOVMSKB, bits, XMM0, in_reg(mask));
    asm_alu(as, ALU_CMP, 0, in_reg(bits),
            immediate(x86->vector_bytes > IR_ROW_BYTES ? -1 : UINT16_MAX));
    uint8_t *some = asm_jump_if(as, CC_NE, NULL);
    asm_store(as, at_base(RAX, 0), value);

    begin_cold_from(x86, some);
    asm_store(x86->as, FRAME(slow_vectors), value);
    copy_lanes(x86, at_index(RAX, index, 0, 0), FRAME_INDEXED(slow_vectors, index, 0), bits);
    end_cold(x86, true);
}

static void load_wide_lanes(X86 *x86)
{
    Reg mask = use_reg(x86, 1);
    Operand address = use_address(x86);
    alloc_can_stop(x86);
    vex(x86, OP_PMASKMOV_LOAD, XMM0, mask, address);
    define_from_scratch(x86);
}

static void store_wide_lanes(X86 *x86)
{
    Reg value = use_reg(x86, 1), mask = use_reg(x86, 2);
    Operand address = use_address(x86);
    alloc_can_stop(x86);
    vex(x86, OP_PMASKMOV_STORE | (lane_size(x86) == IR_U64 ? WIDE : 0), value, mask, address);
}

/* --- The first so many bytes --- */

/* Stores the bottom of xmm0 at rax, and moves both on past it. */
static void store_piece(X86 *x86, unsigned bytes)
{
    Asm *as = x86->as;
    store_bytes(as, at_base(RAX, 0), XMM0, bytes);
    if (bytes == 1U << lane_size(x86))
        return;
    if (bytes == IR_ROW_BYTES)
        asm_vex(as, OP_EXTRACT_ROW, XMM0, XMM0, in_reg(XMM0));
    else
        asm_vex(as, OP_SHIFT_XMM, XMM0 + SHIFT_BYTES_RIGHT, XMM0, in_reg(XMM0));
    asm_imm8(as, bytes == IR_ROW_BYTES ? 1 : bytes);
    asm_op(as, OP_LEA | WIDE, RAX, at_base(RAX, bytes));
}

/* A piece for each bit of the count. */
static void lower_store_to(X86 *x86)
{
    Asm *as = x86->as;
    uint64_t known;
    bool is_known = use_constant(x86, 2, &known) && known < x86->vector_bytes;
    Operand count = is_known ? immediate(0) : in_reg(use_reg(x86, 2));
    Operand value = whole(x86, in_reg(use_reg(x86, 1)));
    asm_op(as, OP_LEA | WIDE, RAX, use_address(x86));
    alloc_can_stop(x86);
    uint8_t *none = NULL, *all = NULL;
    if (!is_known) {
        asm_alu(as, ALU_CMP, WIDE, count, immediate(x86->vector_bytes));
        uint8_t *some = asm_skip_if(as, CC_L);
        asm_store(as, at_base(RAX, 0), value);
        all = asm_jump(as, NULL);
        asm_land(as, some);
        asm_op(as, OP_TEST | WIDE, count.reg, count);
        none = asm_jump_if(as, CC_LE, NULL);
    }
    asm_move(as, XMM0, value);
    for (unsigned bytes = x86->vector_bytes / 2; bytes >> lane_size(x86); bytes /= 2) {
        if (!is_known)
            asm_op_imm(as, OP_UNARY8, UNARY_TEST, count, bytes, 1);
        uint8_t *skip = is_known ? NULL : asm_skip_if(as, CC_E);
        if (skip || known & bytes)
            store_piece(x86, bytes);
        if (skip)
            asm_land(as, skip);
    }
    if (!is_known) {
        asm_patch(all, as->at);
        asm_patch(none, as->at);
    }
}

void lower_spans(X86 *x86)
{
    bool is_narrow = lane_size(x86) < IR_U32;
    switch (x86->op->code) {
    /* clang-format off */
    case IR_VLOAD:     lower_load(x86); break;
    case IR_VSTORE:    lower_store(x86); break;
    case IR_VLOAD_IF:  (is_narrow ? load_narrow_lanes : load_wide_lanes)(x86); break;
    case IR_VSTORE_IF: (is_narrow ? store_narrow_lanes : store_wide_lanes)(x86); break;
    case IR_VSTORE_TO: lower_store_to(x86); break;
    case IR_VSPARE:    asm_op(x86->as, OP_LEA | WIDE, define(x86), FRAME(cpu.spare)); break;
    default:           g_assert_not_reached();
        /* clang-format on */
    }
}
