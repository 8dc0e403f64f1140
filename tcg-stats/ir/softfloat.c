/* Each op unpacks its operands, computes a result that is exact or has a sticky lowest bit, and
 * rounds it once. */
#include "ir/softfloat.h"

#include <stdlib.h>

typedef unsigned __int128 Wide;

/* Where aligned significands have their leading bit: a sum still fits, and the 106 bits of a
 * product leave room below for the sticky bit. */
enum { LEADING_BIT = 125 };

typedef struct {
    int fraction_bits;
    int min_exponent; /* of a normal number */
    uint64_t sign, infinity;
} Format;

static const Format formats[] = {
    [IR_HALF] = {10, -14, UINT64_C(1) << 15, UINT64_C(0x1f) << 10},
    [IR_SINGLE] = {23, -126, UINT64_C(1) << 31, UINT64_C(0xff) << 23},
    [IR_DOUBLE] = {52, -1022, UINT64_C(1) << 63, UINT64_C(0x7ff) << 52},
};

typedef enum { ZERO, FINITE, INFINITE, QUIET_NAN, SIGNALLING_NAN } Kind;

/* A FINITE number is significand * 2^exponent, and not zero. */
typedef struct {
    Wide significand;
    int exponent;
    Kind kind;
    bool negative;
} Number;

typedef struct {
    const IrFloatPolicy *policy;
    const Format *format;
    IrRound round;
    int scale;
    unsigned flags;
    bool gives_nan; /* which one is chosen last, since that is seldom needed */
} Context;

static int bit_length(Wide value)
{
    uint64_t high = (uint64_t)(value >> 64);
    return high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll((uint64_t)value);
}

static bool is_nan(Number x)
{
    return x.kind >= QUIET_NAN;
}

static uint64_t quiet_bit(const Format *format)
{
    return UINT64_C(1) << (format->fraction_bits - 1);
}

static uint64_t magnitude_bits(const Format *format, uint64_t bits)
{
    return bits & (format->sign - 1);
}

static Number unpack(const Format *format, uint64_t bits)
{
    uint64_t magnitude = magnitude_bits(format, bits);
    Number x = {.kind = FINITE, .negative = bits & format->sign};
    if (magnitude > format->infinity) {
        x.kind = bits & quiet_bit(format) ? QUIET_NAN : SIGNALLING_NAN;
    } else if (magnitude == format->infinity) {
        x.kind = INFINITE;
    } else if (magnitude == 0) {
        x.kind = ZERO;
    } else {
        uint64_t field = magnitude >> format->fraction_bits;
        uint64_t steps = field ? field - 1 : 0; /* taking these away leaves the hidden bit */
        x.significand = magnitude - (steps << format->fraction_bits);
        x.exponent = format->min_exponent + (int)steps - format->fraction_bits;
    }
    return x;
}

static Number invalid(Context *context)
{
    context->flags |= IR_INVALID;
    return (Number){.kind = QUIET_NAN};
}

/* Whether either is a NaN. A signalling one is invalid. */
static bool either_nan(Context *context, Number a, Number b)
{
    if (a.kind == SIGNALLING_NAN || b.kind == SIGNALLING_NAN)
        context->flags |= IR_INVALID;
    return is_nan(a) || is_nan(b);
}

static Wide shift_right_sticky(Wide value, int count)
{
    if (count >= 128)
        return value != 0;
    return value >> count | (value >> count << count != value);
}

/* The magnitude of x in whole multiples of 2^unit, which must fit in 126 bits. */
static Wide round_to_unit(IrRound round, Number x, int unit, bool *inexact)
{
    int excess = unit - 2 - x.exponent;
    Wide quarters =
        excess > 0 ? shift_right_sticky(x.significand, excess) : x.significand << -excess;
    *inexact = quarters & 3;
    if (round == IR_ROUND_ODD)
        return quarters >> 2 | *inexact;
    switch (round) {
    case IR_ROUND_NEAREST:
        return (quarters + 1 + (quarters >> 2 & 1)) >> 2;
    case IR_ROUND_AWAY:
        return (quarters + 2) >> 2;
    default:
        return (quarters + (round == (x.negative ? IR_ROUND_DOWN : IR_ROUND_UP) ? 3 : 0)) >> 2;
    }
}

/* Whether x is below the least normal number: as it is, or when rounded to the full precision. */
static bool is_tiny(const Context *context, Number x, int leading)
{
    const Format *format = context->format;
    if (context->policy->tiny_before_rounding)
        return leading < format->min_exponent;
    bool inexact;
    Wide rounded = round_to_unit(context->round, x, leading - format->fraction_bits, &inexact);
    return leading + (int)(rounded >> (format->fraction_bits + 1)) < format->min_exponent;
}

static uint64_t round_magnitude(Context *context, Number x)
{
    const Format *format = context->format;
    int leading = x.exponent + bit_length(x.significand) - 1;
    if (context->policy->flushes && leading < format->min_exponent) {
        context->flags |= IR_UNDERFLOW;
        return 0;
    }
    int exponent = leading > format->min_exponent ? leading : format->min_exponent;
    bool inexact;
    Wide rounded = round_to_unit(context->round, x, exponent - format->fraction_bits, &inexact);
    /* The hidden bit, and any carry out of it, add themselves to the exponent field. */
    Wide bits = ((Wide)(exponent - format->min_exponent) << format->fraction_bits) + rounded;

    if (bits >= format->infinity) {
        context->flags |= IR_OVERFLOW | IR_INEXACT;
        bool inward = context->round == IR_ROUND_ZERO || context->round == IR_ROUND_ODD ||
                      context->round == (x.negative ? IR_ROUND_UP : IR_ROUND_DOWN);
        return format->infinity - inward;
    }
    if (inexact)
        context->flags |= IR_INEXACT | (is_tiny(context, x, leading) ? IR_UNDERFLOW : 0);
    return (uint64_t)bits;
}

static uint64_t pack(Context *context, Number x)
{
    const Format *format = context->format;
    context->gives_nan = either_nan(context, x, x);
    uint64_t bits = x.negative ? format->sign : 0;
    x.exponent += context->scale;
    if (x.kind == FINITE)
        return bits | round_magnitude(context, x);
    return x.kind == INFINITE ? bits | format->infinity : bits;
}

static Number align(Number x)
{
    int count = LEADING_BIT + 1 - bit_length(x.significand);
    x.significand <<= count;
    x.exponent -= count;
    return x;
}

static Number negate_if(Number x, bool condition)
{
    x.negative ^= condition;
    return x;
}

static Number cancelled(const Context *context)
{
    return (Number){.kind = ZERO, .negative = context->round == IR_ROUND_DOWN};
}

static Number add_aligned(const Context *context, Number a, Number b)
{
    bool a_larger =
        a.exponent != b.exponent ? a.exponent > b.exponent : a.significand > b.significand;
    Number sum = a_larger ? a : b;
    Number smaller = a_larger ? b : a;
    Wide part = shift_right_sticky(smaller.significand, sum.exponent - smaller.exponent);
    sum.significand += a.negative == b.negative ? part : -part;
    return sum.significand ? sum : cancelled(context);
}

static Number add(Context *context, Number a, Number b)
{
    if (either_nan(context, a, b))
        return (Number){.kind = QUIET_NAN};
    if (a.kind != b.kind)
        return a.kind > b.kind ? a : b;
    if (a.kind == FINITE)
        return add_aligned(context, align(a), align(b));
    if (a.negative == b.negative)
        return a;
    return a.kind == ZERO ? cancelled(context) : invalid(context);
}

static Number multiply(Context *context, Number a, Number b)
{
    if (either_nan(context, a, b))
        return (Number){.kind = QUIET_NAN};
    bool zero = a.kind == ZERO || b.kind == ZERO;
    bool infinite = a.kind == INFINITE || b.kind == INFINITE;
    if (zero && infinite)
        return invalid(context);
    Kind kind = zero ? ZERO : infinite ? INFINITE : FINITE;
    return (Number){a.significand * b.significand, a.exponent + b.exponent, kind,
                    a.negative != b.negative};
}

static Number divide(Context *context, Number a, Number b)
{
    if (either_nan(context, a, b))
        return (Number){.kind = QUIET_NAN};
    bool negative = a.negative != b.negative;
    if (a.kind == FINITE && b.kind == FINITE) {
        a = align(a);
        Wide quotient = a.significand / b.significand;
        quotient |= quotient * b.significand != a.significand;
        return (Number){quotient, a.exponent - b.exponent, FINITE, negative};
    }
    if (a.kind == b.kind)
        return invalid(context);
    if (a.kind == FINITE && b.kind == ZERO)
        context->flags |= IR_DIVIDE_BY_ZERO;
    return (Number){.kind = a.kind > b.kind ? INFINITE : ZERO, .negative = negative};
}

static Number square_root(Context *context, Number x)
{
    if (is_nan(x) || x.kind == ZERO)
        return x;
    if (x.negative)
        return invalid(context);
    if (x.kind == INFINITE)
        return x;

    x = align(x);
    int odd = x.exponent & 1;
    Wide square = x.significand << odd;
    uint64_t root = 0;
    for (uint64_t bit = UINT64_C(1) << 63; bit; bit >>= 1)
        if ((Wide)(root | bit) * (root | bit) <= square)
            root |= bit;
    return (Number){root | ((Wide)root * root != square), (x.exponent - odd) / 2, FINITE, false};
}

static Number round_to_whole(Context *context, Number x, bool tells_inexact)
{
    if (x.kind != FINITE || x.exponent >= 0)
        return x;
    bool inexact;
    Wide whole = round_to_unit(context->round, x, 0, &inexact);
    context->flags |= inexact && tells_inexact ? IR_INEXACT : 0;
    return (Number){whole, 0, whole ? FINITE : ZERO, x.negative};
}

static Number from_integer(uint64_t value, IrAccess access)
{
    unsigned unused = 64 - 8 * ir_access_bytes(access);
    value <<= unused;
    value = ir_access_signed(access) ? (uint64_t)((int64_t)value >> unused) : value >> unused;
    bool negative = ir_access_signed(access) && (int64_t)value < 0;
    return (Number){negative ? -value : value, 0, value ? FINITE : ZERO, negative};
}

static uint64_t to_integer(Context *context, Number x, IrAccess access)
{
    unsigned width = 8 * ir_access_bytes(access);
    bool is_signed = ir_access_signed(access);
    bool negative = x.negative && !is_nan(x);
    uint64_t largest = UINT64_MAX >> (64 - width + is_signed);
    uint64_t limit = !negative ? largest : is_signed ? largest + 1 : 0;
    if (is_nan(x) && context->policy->nan_converts_to_zero)
        limit = 0;

    bool inexact = false;
    x.exponent += context->scale;
    Wide magnitude = x.kind == ZERO ? 0 : ~(Wide)0;
    if (x.kind == FINITE && x.exponent < 64)
        magnitude = round_to_unit(context->round, x, 0, &inexact);
    if (magnitude > limit) {
        context->flags |= IR_INVALID;
        magnitude = limit;
    } else if (inexact) {
        context->flags |= IR_INEXACT;
    }
    return negative ? -(uint64_t)magnitude : (uint64_t)magnitude;
}

/* An integer that sorts as the number does, with -0 just below +0. */
static int64_t rank(const Format *format, uint64_t bits)
{
    int64_t magnitude = (int64_t)magnitude_bits(format, bits);
    return bits & format->sign ? ~magnitude : magnitude;
}

static uint64_t extreme(Context *context, const IrFloatOp *op, const uint64_t args[3], Number a,
                        Number b)
{
    const Format *format = context->format;
    if (either_nan(context, a, b)) {
        bool nan_wins = op->imm == IR_NAN_WINS ||
                        (op->imm == IR_SIGNALLING_WINS && context->flags & IR_INVALID);
        return pack(context, is_nan(a) == nan_wins ? a : b);
    }
    bool less = rank(format, args[0]) < rank(format, args[1]);
    return pack(context, less == (op->code == IR_FMIN) ? a : b);
}

static IrRelations relate(Context *context, bool is_quiet, const uint64_t args[3], Number a,
                          Number b)
{
    if (either_nan(context, a, b)) {
        context->flags |= is_quiet ? 0 : IR_INVALID;
        return IR_IS_UNORDERED;
    }
    int64_t left = rank(context->format, args[0]);
    int64_t right = rank(context->format, args[1]);
    if (left == right || (a.kind == ZERO && b.kind == ZERO))
        return IR_IS_EQUAL;
    return left < right ? IR_IS_LESS : IR_IS_GREATER;
}

static uint64_t compare(Context *context, const IrFloatOp *op, const uint64_t args[3], Number a,
                        Number b)
{
    bool is_quiet =
        op->code == IR_FEQ || op->code == IR_FMASK || (op->code == IR_FORDER && !op->imm);
    IrRelations relation = relate(context, is_quiet, args, a, b);
    switch (op->code) {
    case IR_FORDER:
        return relation == IR_IS_UNORDERED ? IR_ORDER_NONE : (unsigned)__builtin_ctz(relation);
    case IR_FMASK:
        return relation & op->imm ? 2 * context->format->sign - 1 : 0;
    default:
        return relation == IR_IS_EQUAL ? op->code != IR_FLT
                                       : relation == IR_IS_LESS && op->code != IR_FEQ;
    }
}

static const Format *operand_format(const IrFloatOp *op)
{
    return &formats[op->code == IR_FCONVERT ? op->from : op->format];
}

/* A NaN's sign, and as much of its payload as the other format holds. */
static uint64_t move_nan(const Format *from, const Format *to, uint64_t bits)
{
    uint64_t payload = bits << (64 - from->fraction_bits) >> (64 - to->fraction_bits);
    return (bits & from->sign ? to->sign : 0) | to->infinity | payload;
}

static uint64_t convert_nan(const Format *from, const Format *to, uint64_t bits)
{
    return move_nan(from, to, bits) | quiet_bit(to);
}

uint64_t ir_widen_nan(IrFloatFormat from, IrFloatFormat to, uint64_t bits)
{
    return is_nan(unpack(&formats[from], bits)) ? move_nan(&formats[from], &formats[to], bits) : 0;
}

static bool is_infinity_times_zero(const Format *format, const uint64_t args[3])
{
    Kind a = unpack(format, args[0]).kind, b = unpack(format, args[1]).kind;
    return (a == INFINITE && b == ZERO) || (a == ZERO && b == INFINITE);
}

static size_t count_floats(const IrFloatOp *op)
{
    const char *operands = ir_op_info[op->code].operands;
    return operands[0] != 'f' ? 0 : operands[1] != 'f' ? 1 : operands[2] != 'f' ? 2 : 3;
}

/* An fma's invalid product outranks a quiet addend. */
static uint64_t choose_nan(const Context *context, const IrFloatOp *op, const uint64_t args[3])
{
    const Format *format = operand_format(op);
    size_t count = context->policy->propagates_nans ? count_floats(op) : 0;
    Kind least = count == 3 && is_infinity_times_zero(format, args) ? SIGNALLING_NAN : QUIET_NAN;
    for (Kind kind = SIGNALLING_NAN; kind >= least; kind--) {
        for (size_t i = 0; i < count; i++) {
            uint64_t bits = args[op->code == IR_FMA ? (i + 2) % 3 : i];
            if (unpack(format, bits).kind == kind)
                return convert_nan(format, context->format, bits);
        }
    }
    return convert_nan(&formats[IR_DOUBLE], context->format, context->policy->default_nan[1]);
}

/* Flushes the operands, and gives those of an fma their signs. */
static void prepare(Context *context, const IrFloatOp *op, uint64_t args[3])
{
    const Format *format = operand_format(op);
    size_t count = context->policy->flushes ? count_floats(op) : 0;
    for (size_t i = 0; i < count; i++) {
        if (magnitude_bits(format, args[i]) && !(args[i] & format->infinity)) {
            args[i] &= format->sign;
            context->flags |= IR_FLUSHED;
        }
    }
    if (op->code == IR_FMA) {
        args[0] ^= op->imm & IR_NEGATE_PRODUCT ? format->sign : 0;
        args[2] ^= op->imm & IR_NEGATE_ADDEND ? format->sign : 0;
    }
}

static uint64_t compute(Context *context, const IrFloatOp *op, const uint64_t args[3])
{
    Number a = unpack(context->format, args[0]);
    Number b = unpack(context->format, args[1]);
    switch (op->code) {
    case IR_FADD:
    case IR_FSUB:
        return pack(context, add(context, a, negate_if(b, op->code == IR_FSUB)));
    case IR_FMUL:
        return pack(context, multiply(context, a, b));
    case IR_FDIV:
        return pack(context, divide(context, a, b));
    case IR_FSQRT:
        return pack(context, square_root(context, a));
    case IR_FROUND:
        return pack(context, round_to_whole(context, a, op->imm));
    case IR_FMA:
        return pack(context,
                    add(context, multiply(context, a, b), unpack(context->format, args[2])));
    case IR_FMIN:
    case IR_FMAX:
        return extreme(context, op, args, a, b);
    case IR_FEQ:
    case IR_FLT:
    case IR_FLE:
    case IR_FORDER:
    case IR_FMASK:
        return compare(context, op, args, a, b);
    case IR_FCONVERT:
        return pack(context, unpack(operand_format(op), args[0]));
    case IR_FTOINT:
        return to_integer(context, a, (IrAccess)op->imm);
    case IR_FFROMINT:
        return pack(context, from_integer(args[0], (IrAccess)op->imm));
    default:
        abort();
    }
}

/* Flat, so that Numbers stay in registers. */
__attribute__((flatten)) uint64_t ir_soft_float(const IrFloatPolicy *policy, IrFloatOp op,
                                                const uint64_t args[3], unsigned *flags)
{
    Context context = {
        .policy = policy, .format = &formats[op.format], .round = op.round, .scale = op.scale};
    uint64_t operands[3] = {args[0], args[1], args[2]};
    prepare(&context, &op, operands);
    uint64_t result = compute(&context, &op, operands);
    *flags |= context.flags;
    return context.gives_nan ? choose_nan(&context, &op, operands) : result;
}

uint64_t ir_eval_float(const IrFloatPolicy *policy, const IrOp *op, const uint64_t args[3],
                       IrRound current, unsigned *flags)
{
    bool single = op->type == IR_F32;
    IrFloatOp soft = {
        .code = op->code,
        .format = single ? IR_SINGLE : IR_DOUBLE,
        .from = single ? IR_DOUBLE : IR_SINGLE,
        .round = op->aux == IR_ROUND_CURRENT ? current : op->aux,
        .imm = (unsigned)op->imm,
    };
    uint64_t result = ir_soft_float(policy, soft, args, flags);
    return single && ir_result_class(op) == IR_CLASS_FLOAT ? ir_box(policy, result) : result;
}
