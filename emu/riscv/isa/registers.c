#include "emu/riscv/isa/registers.h"

/* clang-format off */
#define INT(name) {#name, IR_CLASS_INT},
#define FLOAT(name) {#name, IR_CLASS_FLOAT},
const IrGlobal rv_globals[RV_GLOBAL_COUNT] = {
    RV_INT_REGISTERS(INT) RV_FLOAT_REGISTERS(FLOAT) INT(frm) INT(lr_address) INT(lr_value)
    INT(vl) INT(vtype) INT(vstart) INT(vxrm) INT(pmlen)
};
#undef INT
#undef FLOAT
/* clang-format on */
