/* Emitting the scalar ops that vector instructions need. */
#ifndef EMU_RISCV_SIMD_SCALARS_H
#define EMU_RISCV_SIMD_SCALARS_H

#include "emu/riscv/isa/registers.h"
#include "ir/vector_build.h"

static inline IrRef scalar_aux(IrFunc *func, IrCode code, unsigned aux, IrRef a, IrRef b)
{
    return ir_emit(func, (IrOp){code, IR_I64, aux, {a, b}, 0});
}

static inline IrRef get_global(IrFunc *func, unsigned global)
{
    return global == RV_X0 ? ir_constant(func, 0) : scalar_aux(func, IR_GET, global, 0, 0);
}

static inline void set_global(IrFunc *func, unsigned global, IrRef value)
{
    if (global != RV_X0)
        scalar_aux(func, IR_SET, global, value, 0);
}

static inline IrRef scalar_select(IrFunc *func, IrRef condition, IrRef if_set, IrRef if_zero)
{
    return ir_emit(func, (IrOp){IR_SELECT, IR_I64, 0, {condition, if_set, if_zero}, 0});
}

static inline IrRef as_float(IrFunc *func, IrRef bits)
{
    return ir_emit(func, (IrOp){IR_FLOAT, IR_F64, 0, {bits}, 0});
}

#endif
