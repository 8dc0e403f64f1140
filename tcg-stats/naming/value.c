/* Arithmetic keeps a constant apart from an index, because compilers fold a field's offset into
 * the index: p->a[i] may become p + ((i + 2) << 3). They do so only at an address's full width, so
 * a narrower operation's constant is the program's own, and stays in the index. */
#include "naming/value.h"

#include "debug/type_part.h"

static Value unknown_multiple(uint64_t stride, uint64_t address)
{
    Value value = value_unknown(LOST_ARITHMETIC, address);
    value.stride = stride && stride <= INT64_MAX ? (int64_t)stride : 1;
    return value;
}

static Value as_number(Value value, uint64_t address)
{
    return value.kind == VALUE_NUMBER ? value : unknown_multiple(1, address);
}

/* What a number is certain to be a multiple of. */
static uint64_t factor_of(Value number)
{
    return common_stride(magnitude(number.stride), magnitude(number.offset));
}

static Value scale(Value number, uint64_t factor)
{
    Value scaled = number;
    scaled.offset = (int64_t)(number.offset * factor);
    if (__builtin_mul_overflow(number.stride, (int64_t)factor, &scaled.stride))
        return unknown_multiple(1, number.since);
    scaled.loss = LOST_ARITHMETIC;
    return scaled;
}

/* `number` is added to an address or to another number. */
static Value add_number(Value base, Value number)
{
    /* Of two unknown numbers, the one that was not scaled is likelier to be the pointer. */
    if (base.kind == VALUE_NUMBER && number.stride &&
        (!base.stride || magnitude(number.stride) < magnitude(base.stride))) {
        Value swapped = base;
        base = number;
        number = swapped;
    }
    base.offset = wrapping_add(base.offset, number.offset);
    if (!number.stride)
        return base;
    base.is_choice = number.is_choice && (base.is_choice || !base.stride);
    if (base.kind == VALUE_NUMBER && base.id && base.id == number.id) {
        base.stride = wrapping_add(base.stride, number.stride);
    } else {
        base.stride = (int64_t)common_stride(magnitude(base.stride), magnitude(number.stride));
        base.id = 0;
    }
    return base;
}

static Value add(Value a, Value b, uint64_t address)
{
    if (a.kind == VALUE_CASE || b.kind == VALUE_CASE)
        return a.kind == VALUE_CASE ? a : b;
    if (a.kind == VALUE_NUMBER && b.kind != VALUE_NUMBER)
        return add(b, a, address);
    if (b.kind == VALUE_NUMBER && a.kind == VALUE_DISTANCE)
        return a;
    /* Nothing but the frame is reached downwards, so this is the program's own, as in a[c - 'a'].
     */
    if (value_is_address(&a) && a.kind != VALUE_FRAME && b.stride > 0 && b.offset < 0 &&
        b.offset % b.stride == 0)
        b.offset = 0;
    if (b.kind == VALUE_NUMBER && (a.kind == VALUE_NUMBER || value_is_address(&a)))
        return add_number(a, b);
    return unknown_multiple(1, address);
}

static Value subtract(Value a, Value b, uint64_t address)
{
    if (value_is_address(&b) || b.kind == VALUE_DISTANCE) {
        bool one_object = a.kind == VALUE_POINTER && b.kind == a.kind && a.origin == b.origin;
        return one_object ? unknown_multiple(1, address) : value_at(VALUE_DISTANCE, 0);
    }
    if (a.kind == VALUE_FRAME && !value_is_constant(&b)) /* alloca */
        return unknown_multiple(1, address);
    return add(a, scale(as_number(b, address), -1), address);
}

static Value shift_right(Value number, unsigned count, uint64_t address)
{
    uint64_t factor = factor_of(number);
    if (factor >> count << count != factor)
        return unknown_multiple(1, address);
    Value shifted = unknown_multiple(factor >> count, address);
    shifted.id = number.stride > 0 && !number.offset ? number.id : 0;
    return shifted;
}

static Value fold(const IrOp *op, uint64_t a, uint64_t b, uint64_t address)
{
    unsigned unused = 64 - op->aux;
    switch (op->code) {
    case IR_SEXT:
        return value_at(VALUE_NUMBER, (int64_t)(a << unused) >> unused);
    case IR_ZEXT:
        return value_at(VALUE_NUMBER, (int64_t)(a << unused >> unused));
    case IR_AND:
        return value_at(VALUE_NUMBER, (int64_t)(a & b));
    case IR_OR:
        return value_at(VALUE_NUMBER, (int64_t)(a | b));
    default:
        return unknown_multiple(1, address);
    }
}

/* Operations whose result is never an address. */
static Value compute_number(const IrOp *op, Value a, Value b, uint64_t address)
{
    unsigned count = b.offset & (op->type == IR_I32 ? 31 : 63);
    bool by_constant = value_is_constant(&b);
    switch (op->code) {
    case IR_SHL:
        return by_constant ? scale(a, UINT64_C(1) << count) : unknown_multiple(1, address);
    case IR_MUL:
        if (by_constant || value_is_constant(&a))
            return by_constant ? scale(a, b.offset) : scale(b, a.offset);
        return unknown_multiple(MAX(factor_of(a), factor_of(b)), address);
    case IR_SHR:
    case IR_SAR:
        return by_constant ? shift_right(a, count, address) : unknown_multiple(1, address);
    case IR_AND: {
        if (by_constant && value_is_constant(&a))
            return fold(op, a.offset, b.offset, address);
        uint64_t left = factor_of(a);
        uint64_t right = factor_of(b);
        return unknown_multiple(MAX(left & -left, right & -right), address);
    }
    default:
        if (by_constant && value_is_constant(&a))
            return fold(op, a.offset, b.offset, address);
        /* An extension keeps the number that it is of, as a shift by 0 does. */
        return op->code == IR_SEXT || op->code == IR_ZEXT ? shift_right(a, 0, address)
                                                          : unknown_multiple(1, address);
    }
}

static Value compute_wide(const IrOp *op, Value a, Value b, uint64_t address)
{
    switch (op->code) {
    case IR_COPY:
        return a;
    case IR_ADD:
        return value_is_constant(&b) && !b.offset   ? a
               : value_is_constant(&a) && !a.offset ? b
                                                    : add(a, b, address);
    case IR_SUB:
        return subtract(a, b, address);
    case IR_ADD_SCALED:
        return add(scale(as_number(a, address), 1U << op->aux), b, address);
    case IR_SEXT:
        if (a.kind == VALUE_CASE)
            return a;
        /* fall through */
    default:
        return compute_number(op, as_number(a, address), as_number(b, address), address);
    }
}

Value value_compute(const IrOp *op, Value a, Value b, uint64_t address)
{
    if (op->type != IR_I32)
        return compute_wide(op, a, b, address);
    Value result = compute_wide(op, as_number(a, address), as_number(b, address), address);
    return result.stride && result.offset ? unknown_multiple(factor_of(result), address) : result;
}

Value value_as_address(const Image *image, Value value)
{
    /* The upper part of an address may be rounded to either side of its section. */
    const uint64_t slack = 1 << 12;
    if (value.kind != VALUE_NUMBER || !image->is_fixed || !image->sections->len)
        return value;
    const Section *first = &g_array_index(image->sections, Section, 0);
    if ((uint64_t)value.offset + slack >= MAX(first->extent.start, 2 * slack) &&
        (uint64_t)value.offset < first[image->sections->len - 1].extent.end + slack) {
        value.kind = VALUE_STATIC;
        value.id = 0;
    }
    return value;
}
