#include "ir/vector_eval.h"

#include "ir/crypto.h"
#include "ir/softfloat.h"

#include <glib.h>
#include <string.h>

typedef struct {
    const IrFloatPolicy *policy;
    const IrOp *op;
    const IrVector *args;
    IrAccess lane;
    unsigned width, count; /* a lane's bits, and how many lanes there are */
    IrRound round;
    unsigned *flags;
} Lanes;

static uint64_t extend(uint64_t value, unsigned width, bool is_signed)
{
    unsigned unused = 64 - width;
    return is_signed ? (uint64_t)((int64_t)(value << unused) >> unused) : value << unused >> unused;
}

uint64_t ir_lane(const IrVector *vector, IrAccess lane, unsigned index)
{
    uint64_t value = 0;
    size_t size = ir_access_bytes(lane);
    memcpy(&value, &vector->bytes[index * size], size);
    return extend(value, 8 * size, ir_access_signed(lane));
}

void ir_set_lane(IrVector *vector, IrAccess lane, unsigned index, uint64_t value)
{
    size_t size = ir_access_bytes(lane);
    memcpy(&vector->bytes[index * size], &value, size);
}

static uint64_t saturate(const Lanes *lanes, int64_t value)
{
    bool is_signed = ir_access_signed(lanes->lane);
    int64_t most = (INT64_C(1) << (lanes->width - is_signed)) - 1;
    return (uint64_t)CLAMP(value, is_signed ? ~most : 0, most);
}

static uint64_t shift_right(const Lanes *lanes, uint64_t value, uint64_t count)
{
    if (ir_access_signed(lanes->lane))
        return (uint64_t)((int64_t)value >> MIN(count, 63));
    return count < lanes->width ? value >> count : 0;
}

/* For the ops whose every lane is a function of the same lane of the operands. */
static uint64_t combine(const Lanes *lanes, uint64_t a, uint64_t b, uint64_t c)
{
    bool is_signed = ir_access_signed(lanes->lane);
    uint64_t count = lanes->args[1].words[0] % lanes->width;
    switch (lanes->op->code) {
    /* clang-format off */
    case IR_VAND:      return a & b;
    case IR_VOR:       return a | b;
    case IR_VXOR:      return a ^ b;
    case IR_VCLEAR:    return ~a & b;
    case IR_VSELECT:   return a ? b : c;
    case IR_VEQ:       return -(uint64_t)(a == b);
    case IR_VGT:       return -(uint64_t)((int64_t)a > (int64_t)b);
    case IR_VADD:      return a + b;
    case IR_VSUB:      return a - b;
    case IR_VADD_SAT:  return saturate(lanes, (int64_t)(a + b));
    case IR_VSUB_SAT:  return saturate(lanes, (int64_t)(a - b));
    case IR_VMIN:      return (int64_t)a < (int64_t)b ? a : b;
    case IR_VMAX:      return (int64_t)a > (int64_t)b ? a : b;
    case IR_VABS:      return (int64_t)a < 0 ? -a : a;
    case IR_VMEAN:     return (a + b + 1) / 2;
    case IR_VMUL:      return a * b;
    case IR_VMULH:     return a * b >> lanes->width;
    case IR_VMULW:     return extend(a, 32, is_signed) * extend(b, 32, is_signed);
    case IR_VMULF:     return (a * b + (1 << 14)) >> 15;
    case IR_VSHL:      return a << count;
    case IR_VSHR:      return shift_right(lanes, a, count);
    case IR_VSHL_EACH: return b < lanes->width ? a << b : 0;
    case IR_VSHR_EACH: return shift_right(lanes, a, b);
    default:           g_assert_not_reached();
        /* clang-format on */
    }
}

/* Lane number `index` of the two operands, one after the other, that have `count` lanes each. */
static uint64_t of_both(const Lanes *lanes, IrAccess lane, unsigned count, unsigned index)
{
    return ir_lane(&lanes->args[index / count], lane, index % count);
}

/* The lanes are the result's. */
static uint64_t dot(const Lanes *lanes, unsigned i)
{
    IrAccess lane = lanes->op->aux;
    uint64_t sum = 0;
    for (unsigned j = 2 * i; j < 2 * i + 2; j++)
        sum += ir_lane(&lanes->args[0], lane, j) * ir_lane(&lanes->args[1], lane | IR_S8, j);
    return lane == IR_U8 ? (uint64_t)CLAMP((int64_t)sum, INT16_MIN, INT16_MAX) : sum;
}

static uint64_t distance(const IrVector args[2], unsigned word)
{
    uint64_t sum = 0;
    for (unsigned i = 8 * word; i < 8 * word + 8; i++)
        sum += ABS(args[0].bytes[i] - args[1].bytes[i]);
    return sum;
}

static uint64_t integer_lane(const Lanes *lanes, unsigned i)
{
    const IrVector *args = lanes->args;
    IrAccess lane = lanes->lane;
    unsigned count = lanes->count, imm = (unsigned)lanes->op->imm;
    unsigned in_row = 8 * IR_ROW_BYTES / lanes->width, column = i % in_row, row = i - column;
    uint64_t b = ir_lane(&args[1], lane, i);
    switch (lanes->op->code) {
    case IR_VSPLAT:
    case IR_VFSPLAT:
        return args[0].words[0];
    case IR_VSCALAR:
        return i ? 0 : args[0].words[0];
    case IR_VDOT:
        return dot(lanes, i);
    case IR_VDISTANCE:
        return distance(args, i / 8) >> i % 8 * 8;
    case IR_VWORDS:
        return i < IR_ROW_BYTES ? args[i / 8].bytes[i % 8] : 0;
    case IR_VPREFIX:
        return -(uint64_t)(i < (int64_t)(args[0].words[0] + (uint64_t)lanes->op->imm));
    case IR_VWIDEN:
        return ir_lane(&args[0], lane - 1, imm * count + i);
    case IR_VPACK:
        return saturate(lanes, (int64_t)of_both(lanes, (lane | IR_S8) + 1, count / 2, i));
    case IR_VCHOP:
        return of_both(lanes, lane + 1, count / 2, i);
    case IR_VPERMUTE:
        return ir_lane(&args[0], lane, b % count);
    case IR_VSHUFFLE:
        return b > INT8_MAX ? 0 : args[0].bytes[row + b % in_row];
    case IR_VALIGN:
        return args[(column + imm) / in_row].bytes[row + (column + imm) % in_row];
    case IR_VZIP:
        return ir_lane(&args[i % 2], lane, row + (imm * in_row + column) / 2);
    case IR_VROWS:
        return of_both(lanes, lane, count, (row ? imm / 4 : imm % 4) * in_row + column);
    default:
        return combine(lanes, ir_lane(&args[0], lane, i), b, ir_lane(&args[2], lane, i));
    }
}

static uint64_t canonical(const Lanes *lanes, uint64_t value)
{
    bool is_double = lanes->lane == IR_U64;
    uint64_t infinity = is_double ? UINT64_C(0x7ff) << 52 : UINT64_C(0xff) << 23;
    bool is_nan = extend(value, lanes->width - 1, false) > infinity;
    return is_nan ? lanes->policy->default_nan[is_double] : value;
}

static uint64_t converted_lane(const Lanes *lanes, unsigned i)
{
    bool widens = lanes->op->code == IR_VFWIDEN;
    IrWidening how = (IrWidening)lanes->op->imm;
    if (!widens && i >= lanes->count / 2)
        return 0;
    IrFloatFormat to = (IrFloatFormat)lanes->lane, from = widens ? to - 1 : to + 1;
    IrFloatOp op = {.code = IR_FCONVERT, .format = to, .from = from, .round = lanes->round};
    IrFloatPolicy policy = *lanes->policy;
    policy.flushes &= from != IR_HALF && to != IR_HALF;
    uint64_t args[3] = {
        ir_lane(lanes->args, (IrAccess)from, how & IR_WIDEN_HIGH ? lanes->count + i : i)};
    uint64_t result = ir_soft_float(&policy, op, args, lanes->flags);
    return how & IR_WIDEN_KEEPING_NANS ? ir_widen_nan(from, to, args[0]) ?: result : result;
}

static uint64_t float_lane(const Lanes *lanes, unsigned i)
{
    static const uint8_t scalars[IR_CODE_COUNT] = {
        [IR_VFADD] = IR_FADD,         [IR_VFSUB] = IR_FSUB,     [IR_VFMUL] = IR_FMUL,
        [IR_VFDIV] = IR_FDIV,         [IR_VFSQRT] = IR_FSQRT,   [IR_VFMA] = IR_FMA,
        [IR_VFMIN] = IR_FMIN,         [IR_VFMAX] = IR_FMAX,     [IR_VFEQ] = IR_FEQ,
        [IR_VFLT] = IR_FLT,           [IR_VFLE] = IR_FLE,       [IR_VFTOINT] = IR_FTOINT,
        [IR_VFFROMINT] = IR_FFROMINT, [IR_VFROUND] = IR_FROUND,
    };
    IrCode code = lanes->op->code;
    unsigned imm = (unsigned)lanes->op->imm;
    IrFloatOp op = {scalars[code], (IrFloatFormat)lanes->lane, 0, lanes->round, imm, 0};
    uint64_t args[3];
    for (int j = 0; j < 3; j++)
        args[j] = ir_lane(&lanes->args[j], lanes->lane, i);
    if (code == IR_VFCANON)
        return canonical(lanes, args[0]);
    if (code == IR_VFWIDEN || code == IR_VFNARROW)
        return converted_lane(lanes, i);
    if (code == IR_VFROUND) {
        op.round = imm / 2 == IR_ROUND_CURRENT ? op.round : imm / 2;
        op.imm = imm % 2;
    } else if (op.code == IR_FTOINT || op.code == IR_FFROMINT) {
        op.round = code == IR_VFTOINT && imm ? IR_ROUND_ZERO : op.round;
        op.imm = IR_S32;
        if (code == IR_VFFROMINT && lanes->lane == IR_U64)
            args[0] = ir_lane(lanes->args, IR_S32, imm * lanes->count + i);
    }
    uint64_t result = ir_soft_float(lanes->policy, op, args, lanes->flags);
    return code >= IR_VFEQ && code <= IR_VFLE ? -result : result;
}

IrVector ir_eval_vector(const IrGuest *guest, const IrFloatPolicy *policy, const IrOp *op,
                        const IrVector args[3], IrRound current, unsigned *flags)
{
    if (ir_family(op) == IR_FAMILY_CRYPTO)
        return ir_eval_crypto(op, args);
    IrAccess lane = ir_op_info[op->code].aux == IR_AUX_ACCESS ? op->aux : IR_U8;
    lane += op->code == IR_VWIDEN || op->code == IR_VDOT;
    unsigned size = ir_access_bytes(lane);
    Lanes lanes = {policy, op, args, lane, 8 * size, guest->vector_bytes() / size, current, flags};
    IrVector result = {0};
    if (op->code == IR_VEXTRACT || op->code == IR_VLOW) {
        result.words[0] = ir_lane(args, lane, (unsigned)op->imm);
        return result;
    }
    for (unsigned i = 0; i < lanes.count; i++) {
        if (op->code == IR_VBITS)
            result.words[0] |= ir_lane(args, lane, i) >> (lanes.width - 1) << i;
        else if (ir_family(op) == IR_FAMILY_REALS)
            ir_set_lane(&result, op->code == IR_VFTOINT ? IR_U32 : lane, i, float_lane(&lanes, i));
        else
            ir_set_lane(&result, lane, i, integer_lane(&lanes, i));
    }
    return result;
}
