#include "x86/core/asm.h"

#include <assert.h>
#include <string.h>

enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1 };
enum { JUMP = 0xe9, TEST_EAX = 0xa9 };

static void put8(Asm *as, unsigned byte)
{
    *as->at++ = (uint8_t)byte;
}

/* Writes past the value, into room that the next instruction will use. */
static void put(Asm *as, int64_t value, unsigned bytes)
{
    memcpy(as->at, &value, sizeof value);
    as->at += bytes;
}

static bool fits_int8(int64_t value)
{
    return value == (int8_t)value;
}

static unsigned rex_bits(Opcode opcode, int reg, Operand rm)
{
    unsigned bits = (opcode & WIDE ? REX_W : 0) | (reg & 8 ? REX_R : 0);
    if (rm.reg != NO_REG && rm.reg & 8)
        bits |= REX_B;
    if (rm.kind == OPERAND_MEM && rm.index != NO_REG && rm.index & 8)
        bits |= REX_X;
    return bits;
}

static void put_opcode(Asm *as, Opcode opcode, unsigned rex)
{
    static const uint8_t prefixes[] = {0, 0x66, 0xf3, 0xf2};
    unsigned prefix = opcode >> 10 & 3, map = opcode >> 8 & 3;
    as->insns++;
    if (opcode & LOCK)
        put8(as, 0xf0);
    if (prefix)
        put8(as, prefixes[prefix]);
    if (rex)
        put8(as, REX | rex);
    if (map)
        put8(as, 0x0f);
    if (map > 1)
        put8(as, map == 2 ? 0x38 : 0x3a);
    put8(as, opcode);
}

static void put_memory(Asm *as, unsigned reg_field, Operand rm)
{
    assert(rm.value == (int32_t)rm.value && rm.index != RSP);
    bool has_base = rm.reg != NO_REG;
    unsigned base = has_base ? rm.reg & 7 : RBP;
    unsigned mod = !has_base || (!rm.value && base != RBP) ? 0 : fits_int8(rm.value) ? 1 : 2;
    if (rm.index != NO_REG || !has_base || base == RSP) {
        put8(as, mod << 6 | reg_field | RSP);
        put8(as, (unsigned)rm.scale << 6 | (rm.index == NO_REG ? RSP : rm.index & 7) << 3 | base);
    } else {
        put8(as, mod << 6 | reg_field | base);
    }
    put(as, rm.value, mod == 1 ? 1 : mod == 2 || !has_base ? 4 : 0);
    if (mod == 2 && rm.reg == RBP)
        asm_field(as, FIELD_FRAME, 0);
}

static void put_operands(Asm *as, int reg, Operand rm, unsigned imm_bytes)
{
    unsigned reg_field = ((unsigned)reg & 7) << 3;
    if (rm.kind == OPERAND_REG) {
        put8(as, 0xc0 | reg_field | (rm.reg & 7));
    } else if (rm.kind == OPERAND_MEM) {
        put_memory(as, reg_field, rm);
    } else {
        assert(rm.kind == OPERAND_NEAR);
        put8(as, reg_field | RBP);
        put(as, rm.value - (intptr_t)(as->at + 4 + imm_bytes), 4);
        asm_field(as, FIELD_RELATIVE, imm_bytes);
    }
}

void asm_plain(Asm *as, Opcode opcode, Reg reg_in_opcode)
{
    put_opcode(as, opcode | (reg_in_opcode & 7), rex_bits(opcode, 0, in_reg(reg_in_opcode)));
}

void asm_op_imm(Asm *as, Opcode opcode, int reg, Operand rm, int64_t imm, unsigned imm_bytes)
{
    unsigned rex = rex_bits(opcode, reg, rm);
    /* Without a REX prefix, byte registers 4 to 7 are ah to bh. */
    if ((opcode & BYTE_REG && reg >= RSP) ||
        (opcode & BYTE_RM && rm.kind == OPERAND_REG && rm.reg >= RSP))
        rex |= REX;
    put_opcode(as, opcode, rex);
    put_operands(as, reg, rm, imm_bytes);
    put(as, imm, imm_bytes);
}

void asm_op(Asm *as, Opcode opcode, int reg, Operand rm)
{
    asm_op_imm(as, opcode, reg, rm, 0, 0);
}

static void put_vex_opcode(Asm *as, Opcode opcode, Reg reg, Reg second, Operand rm)
{
    unsigned rex = rex_bits(opcode, reg, rm), map = opcode >> 8 & 3;
    unsigned tail = (~(unsigned)second & 15) << 3 | (opcode & YMM ? 4 : 0) | (opcode >> 10 & 3);
    as->insns++;
    if (map == 1 && !(rex & ~REX_R)) {
        put8(as, 0xc5);
        put8(as, (rex ? 0 : 0x80) | tail);
    } else {
        put8(as, 0xc4);
        put8(as, (~rex & 7) << 5 | map);
        put8(as, (rex & REX_W ? 0x80 : 0) | tail);
    }
    put8(as, opcode);
}

void asm_vex(Asm *as, Opcode opcode, Reg reg, Reg second, Operand rm)
{
    put_vex_opcode(as, opcode, reg, second, rm);
    put_operands(as, reg, rm, 0);
}

void asm_vex_imm8(Asm *as, Opcode opcode, Reg reg, Reg second, Operand rm, unsigned imm)
{
    put_vex_opcode(as, opcode, reg, second, rm);
    put_operands(as, reg, rm, 1);
    put8(as, imm);
}

void asm_imm8(Asm *as, unsigned imm)
{
    put8(as, imm);
}

void asm_alu(Asm *as, Alu alu, Opcode width, Operand to, Operand from)
{
    if (from.kind == OPERAND_IMM) {
        bool small = fits_int8(from.value);
        asm_op_imm(as, (small ? 0x83 : 0x81) | width, (int)alu, to, from.value, small ? 1 : 4);
    } else if (from.kind == OPERAND_REG) {
        asm_op(as, (alu << 3 | 1) | width, from.reg, to);
    } else {
        assert(to.kind == OPERAND_REG);
        asm_op(as, (alu << 3 | 3) | width, to.reg, from);
    }
}

void asm_shift(Asm *as, Shift shift, Opcode width, Reg reg, unsigned count)
{
    asm_op_imm(as, OP_SHIFT_IMM | width, (int)shift, in_reg(reg), count, 1);
}

static void move_immediate(Asm *as, Reg to, int64_t value)
{
    bool narrow = value == (uint32_t)value;
    if (!narrow && value == (int32_t)value) {
        asm_op_imm(as, OP_STORE_IMM | WIDE, 0, in_reg(to), value, 4);
        return;
    }
    asm_plain(as, 0xb8 | (narrow ? 0 : WIDE), to);
    put(as, value, narrow ? 4 : 8);
}

static void move_vector(Asm *as, Opcode opcode, Reg reg, Operand other, unsigned bytes)
{
    asm_sse(as, opcode | (bytes > 16 ? YMM : 0), reg, other);
}

void asm_move(Asm *as, Reg to, Operand from)
{
    bool from_xmm = from.kind == OPERAND_REG && from.reg >= XMM0;
    if (is_reg(from, to))
        return;
    if (from.kind == OPERAND_IMM)
        move_immediate(as, to, from.value);
    else if (from.vector_bytes && to >= XMM0)
        move_vector(as, OP_MOVUPS, to, from, from.vector_bytes);
    else if (to < XMM0 && from_xmm)
        asm_sse(as, OP_MOVD_OUT | WIDE, from.reg, in_reg(to));
    else if (to < XMM0)
        asm_op(as, OP_LOAD | WIDE, to, from);
    else if (from.kind == OPERAND_REG)
        asm_sse(as, from_xmm ? OP_MOVAPS : OP_MOVD_IN | WIDE, to, from);
    else
        asm_sse(as, OP_MOVQ_LOAD, to, from);
}

void asm_move_sized(Asm *as, Opcode width, Reg to, Operand from)
{
    if (width)
        asm_move(as, to, from);
    else if (from.kind == OPERAND_IMM)
        asm_move(as, to, immediate((uint32_t)from.value));
    else
        asm_op(as, OP_LOAD, to, from);
}

void asm_store(Asm *as, Operand to, Operand from)
{
    if (from.kind == OPERAND_IMM)
        asm_op_imm(as, OP_STORE_IMM | WIDE, 0, to, from.value, 4);
    else if (from.reg < XMM0)
        asm_op(as, OP_STORE | WIDE, from.reg, to);
    else if (from.vector_bytes)
        move_vector(as, OP_MOVUPS_STORE, from.reg, to, from.vector_bytes);
    else
        asm_sse(as, OP_MOVQ_STORE, from.reg, to);
}

void asm_vzeroupper(Asm *as)
{
    as->insns++;
    put(as, 0x77f8c5, 3);
}

void asm_sse(Asm *as, Opcode opcode, Reg reg, Operand rm)
{
    if (as->v3)
        asm_vex(as, opcode, reg, XMM0, rm);
    else
        asm_op(as, opcode, reg, rm);
}

void asm_sse3(Asm *as, Opcode opcode, Reg to, Reg first, Operand rm)
{
    if (as->v3) {
        asm_vex(as, opcode, to, first, rm);
        return;
    }
    assert(to == first || !is_reg(rm, to));
    asm_move(as, to, in_reg(first));
    asm_op(as, opcode, to, rm);
}

void asm_patch(uint8_t *displacement, const void *target)
{
    /* One store, so that a thread running the jump sees the old target or the new. */
    typedef int32_t __attribute__((aligned(1), may_alias)) Unaligned;
    *(volatile Unaligned *)displacement = (int32_t)((intptr_t)target - (intptr_t)displacement - 4);
}

/* `test eax, imm32` is as long as the jump, so one byte makes either into the other. */
void asm_relink(uint8_t *displacement, const void *target)
{
    volatile uint8_t *opcode = displacement - 1;
    asm_patch(displacement, target);
    if (*opcode == JUMP || *opcode == TEST_EAX)
        *opcode = target == displacement + sizeof(int32_t) ? TEST_EAX : JUMP;
}

static uint8_t *relative(Asm *as, Opcode opcode, const void *target)
{
    put_opcode(as, opcode, 0);
    uint8_t *displacement = as->at;
    put(as, target ? (intptr_t)target - (intptr_t)displacement - 4 : 0, 4);
    asm_field(as, FIELD_RELATIVE, 0);
    return displacement;
}

uint8_t *asm_jump(Asm *as, const void *target)
{
    return relative(as, JUMP, target);
}

uint8_t *asm_jump_if(Asm *as, Cc cc, const void *target)
{
    return relative(as, MAP_0F | 0x80 | cc, target);
}

uint8_t *asm_call(Asm *as, const void *target)
{
    return relative(as, 0xe8, target);
}

uint8_t *asm_skip_if(Asm *as, Cc cc)
{
    put_opcode(as, 0x70 | cc, 0);
    return as->at++;
}

void asm_land(const Asm *as, uint8_t *skip)
{
    assert(fits_int8(as->at - skip - 1));
    *skip = (uint8_t)(as->at - skip - 1);
}
