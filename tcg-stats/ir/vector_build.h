/* Emitting vector ops, for front ends. What the op table lacks for some lanes is made up here of
 * what it has. Each function appends to the IrFunc and returns the result. No call in a front end
 * may have two arguments that emit ops, since C leaves their order open. */
#ifndef IR_VECTOR_BUILD_H
#define IR_VECTOR_BUILD_H

#include "ir/ir.h"

/* Ops on 64-bit integers, which counts, addresses and the bits of masks need. */
static inline IrRef ir_scalar(IrFunc *func, IrCode code, IrRef a, IrRef b)
{
    return ir_emit(func, (IrOp){code, IR_I64, 0, {a, b}, 0});
}

static inline IrRef ir_scalar_imm(IrFunc *func, IrCode code, IrRef a, int64_t imm)
{
    return ir_emit(func, (IrOp){code, IR_I64, 0, {a}, imm});
}

static inline IrRef ir_constant(IrFunc *func, uint64_t value)
{
    return ir_scalar_imm(func, IR_CONST, 0, (int64_t)value);
}

/* False for a vector op that is not one of the basic ones. */
bool ir_is_basic(IrCode code);

/* One vector op as it stands. The lane's sign is dropped where the op has no use for it, and the
 * lane where it has none. */
IrRef ir_vop(IrFunc *func, IrCode code, IrAccess lane, IrRef a, IrRef b, int64_t imm);
IrRef ir_vselect(IrFunc *func, IrRef mask, IrRef if_set, IrRef otherwise);

static inline IrRef ir_vbitwise(IrFunc *func, IrCode code, IrRef a, IrRef b)
{
    return ir_vop(func, code, IR_U8, a, b, 0);
}

/* Constants: any; one value in every lane; and the mask of so many bytes, or all or none. */
IrRef ir_vtable(IrFunc *func, const IrVector *value);
IrRef ir_vrepeat(IrFunc *func, IrAccess lane, uint64_t value);
IrRef ir_vprefix(IrFunc *func, int bytes);

/* For any lanes: a bitwise op, an op from veq to vmulh but vmean, or a shift of each lane by a
 * count that is below its width. */
IrRef ir_lanewise(IrFunc *func, IrCode code, IrAccess lane, IrRef a, IrRef b);
IrRef ir_lanewise_imm(IrFunc *func, IrCode code, IrAccess lane, IrRef a, uint64_t b);
/* vshl or vshr for any lanes, by a count that is below their width. */
IrRef ir_vshift(IrFunc *func, IrCode code, IrAccess lane, IrRef a, IrRef count);
IrRef ir_vshift_imm(IrFunc *func, IrCode code, IrAccess lane, IrRef a, unsigned count);

/* The low halves of the lanes of `a` and then of `b`, which are twice as wide as `lane`. It is
 * quicker if they are known to fit, as `lane` is signed or not. */
IrRef ir_vnarrow(IrFunc *func, IrAccess lane, IrRef a, IrRef b, bool fit);
/* The bytes from `offset` on, which is below a vector's size, of `a` followed by `b`. */
IrRef ir_vwindow(IrFunc *func, IrRef a, IrRef b, unsigned offset);
/* The mask that has a lane for each low bit of an integer. */
IrRef ir_vmask(IrFunc *func, IrAccess lane, IrRef bits);

/* Between lanes and scalars, a word at a time, for what has no vector op. */
IrRef ir_take_lane(IrFunc *func, IrAccess lane, IrRef vector, unsigned index);

/* It starts as zeros, and so are the lanes that it is not given. */
typedef struct {
    IrRef words[4];
} IrAssembly;

void ir_put_lane(IrFunc *func, IrAssembly *assembly, IrAccess lane, unsigned index, IrRef value);
IrRef ir_assemble(IrFunc *func, const IrAssembly *assembly);

static inline IrAccess ir_unsigned(IrAccess lane)
{
    return lane & IR_U64;
}

static inline IrAccess ir_signed(IrAccess lane)
{
    return lane | IR_S8;
}

static inline unsigned ir_lane_bits(IrAccess lane)
{
    return 8 * ir_access_bytes(lane);
}

static inline uint64_t ir_lane_ones(IrAccess lane)
{
    return UINT64_MAX >> (64 - ir_lane_bits(lane));
}

static inline uint64_t ir_lane_sign(IrAccess lane)
{
    return UINT64_C(1) << (ir_lane_bits(lane) - 1);
}

#endif
