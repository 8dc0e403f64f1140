#include "ir/eval.h"

#include "ir/status.h"

#include <stdlib.h>

/* Sign extension keeps both the signed and the unsigned order of 32-bit values. */
bool ir_cond_holds(const IrOp *op, uint64_t a, uint64_t b)
{
    if (op->type == IR_I32) {
        a = (int32_t)a;
        b = (int32_t)b;
    }
    IrCond cond = op->aux;
    bool opposite = cond & 1;
    switch (cond & ~1U) {
    case IR_EQ:
        return (a == b) != opposite;
    case IR_LT:
        return ((int64_t)a < (int64_t)b) != opposite;
    case IR_GT:
        return ((int64_t)a > (int64_t)b) != opposite;
    case IR_LTU:
        return (a < b) != opposite;
    case IR_GTU:
        return (a > b) != opposite;
    default:
        abort();
    }
}

static uint64_t low_bits(uint64_t value, unsigned width)
{
    return value & UINT64_MAX >> (64 - width);
}

static int64_t as_signed(uint64_t value, unsigned width)
{
    return (int64_t)(value << (64 - width)) >> (64 - width);
}

static uint64_t rotate_left(uint64_t value, uint64_t count, unsigned width)
{
    return value << (count & (width - 1)) | value >> (-count & (width - 1));
}

static uint64_t signed_quotient(int64_t a, int64_t b)
{
    return b == -1 ? -(uint64_t)a : (uint64_t)(a / b);
}

static uint32_t crc32c(uint32_t crc, uint64_t data, unsigned bytes)
{
    for (unsigned bit = 0; bit < 8 * bytes; bit++)
        crc = crc >> 1 ^ ((crc ^ data >> bit) & 1 ? 0x82f63b78 : 0);
    return crc;
}

/* The operands are zero-extended from `width` bits, and the result's upper bits may be anything. */
static uint64_t compute(const IrOp *op, uint64_t a, uint64_t b, uint64_t c, unsigned width)
{
    switch (op->code) {
    case IR_ADD:
        return a + b;
    case IR_SUB:
        return a - b;
    case IR_AND:
        return a & b;
    case IR_OR:
        return a | b;
    case IR_XOR:
        return a ^ b;
    case IR_NEG:
        return -a;
    case IR_ADD_SCALED:
        return (a << op->aux) + b;
    case IR_SHL:
        return a << (b & (width - 1));
    case IR_SHR:
        return a >> (b & (width - 1));
    case IR_SAR:
        return as_signed(a, width) >> (b & (width - 1));
    case IR_ROL:
        return rotate_left(a, b, width);
    case IR_ROR:
        return rotate_left(a, -b, width);
    case IR_MUL:
        return a * b;
    case IR_MULH:
        return (uint64_t)((__int128)(int64_t)a * (int64_t)b >> 64);
    case IR_MULHU:
        return (uint64_t)((unsigned __int128)a * b >> 64);
    case IR_DIV:
        return b ? signed_quotient(as_signed(a, width), as_signed(b, width)) : (uint64_t)op->imm;
    case IR_DIVU:
        return b ? a / b : (uint64_t)op->imm;
    case IR_REM:
        return b ? a - b * signed_quotient(as_signed(a, width), as_signed(b, width)) : a;
    case IR_REMU:
        return b ? a % b : a;
    case IR_SEXT:
        return as_signed(a, op->aux);
    case IR_ZEXT:
        return low_bits(a, op->aux);
    case IR_CLZ:
        return a ? __builtin_clzll(a) - (64 - width) : width;
    case IR_CTZ:
        return a ? (unsigned)__builtin_ctzll(a) : width;
    case IR_POPCOUNT:
        return __builtin_popcountll(a);
    case IR_BSWAP:
        return __builtin_bswap64(a) >> (64 - width);
    case IR_CRC32C:
        return crc32c((uint32_t)a, b, ir_access_bytes(op->aux));
    case IR_CMP:
        return ir_cond_holds(op, a, b);
    case IR_PICK:
        return ir_cond_holds(op, a, b) ? a : b;
    case IR_SELECT:
        return a ? b : c;
    case IR_HOLDS:
        return ir_test_holds(op->aux, ir_status(a, b, c));
    default:
        abort();
    }
}

uint64_t ir_eval_int(const IrOp *op, uint64_t a, uint64_t b, uint64_t c)
{
    unsigned width = op->type == IR_I32 ? 32 : 64;
    return low_bits(compute(op, low_bits(a, width), low_bits(b, width), c, width), width);
}

static bool is_nan(IrType type, uint64_t bits)
{
    return type == IR_F32 ? (uint32_t)bits << 1 > 0xffU << 24 : bits << 1 > UINT64_C(0x7ff) << 53;
}

uint64_t ir_eval_raw(const IrFloatPolicy *policy, const IrOp *op, const uint64_t args[3])
{
    uint64_t a = args[0], b = args[1];
    bool single = op->type == IR_F32;
    uint64_t sign = UINT64_C(1) << (single ? 31 : 63);
    switch (op->code) {
    case IR_BITS:
    case IR_FLOAT:
        return a;
    case IR_BOX:
        return ir_box(policy, a);
    case IR_UNBOX:
        return a == ir_box(policy, a) ? a : policy->default_nan[0];
    case IR_FCANON:
        return is_nan(op->type, a) ? policy->default_nan[!single] : single ? ir_box(policy, a) : a;
    case IR_FNEG:
        return a ^ sign;
    case IR_FABS:
        return a & ~sign;
    case IR_FSIGN:
        return (a & ~sign) | (b & sign);
    case IR_FXORSIGN:
        return a ^ (b & sign);
    case IR_FSELECT:
        return a & sign ? b : args[2];
    default:
        abort();
    }
}

uint64_t ir_eval_atomic(IrAtomic atomic, unsigned bytes, uint64_t old, uint64_t operand)
{
    static const IrOp updates[IR_ATOMIC_COUNT] = {
        [IR_ATOMIC_ADD] = {IR_ADD, IR_I64},
        [IR_ATOMIC_AND] = {IR_AND, IR_I64},
        [IR_ATOMIC_OR] = {IR_OR, IR_I64},
        [IR_ATOMIC_XOR] = {IR_XOR, IR_I64},
        [IR_ATOMIC_MIN] = {IR_PICK, IR_I64, IR_LT},
        [IR_ATOMIC_MAX] = {IR_PICK, IR_I64, IR_GT},
        [IR_ATOMIC_MINU] = {IR_PICK, IR_I64, IR_LTU},
        [IR_ATOMIC_MAXU] = {IR_PICK, IR_I64, IR_GTU},
    };
    unsigned spare = 64 - 8 * bytes;
    if (atomic == IR_ATOMIC_SWAP)
        return operand;
    return ir_eval_int(&updates[atomic], old << spare, operand << spare, 0) >> spare;
}
