/* The front end, and what it shares with the rest of riscv_guest. */
#ifndef EMU_RISCV_TRANSLATE_H
#define EMU_RISCV_TRANSLATE_H

#include "emu/riscv/riscv.h"

/* IrSource.mode: what frm means for an instruction with dynamic rounding. */
typedef enum { RV_MODE_USUAL, RV_MODE_TIES_AWAY, RV_MODE_BAD_ROUNDING } RvMode;

/* Added to that while vstart is not 0, so that other code need never test or clear it. */
enum { RV_MODE_RESUMING = 4 };

/* RV_MASKED_BITS is in the mode too, from this bit up. */
enum { RV_MODE_MASKED_SHIFT = 3 };

enum { RV_ANY_WIDTH = 4 };

/* Indexes into IrGuest.helpers. */
enum {
    RV_CLASSIFY_S,
    RV_CLASSIFY_D,
    RV_CLASSIFY_H,
    RV_SOFT_FLOAT,
    RV_CARRYLESS,
    RV_ORC_BYTES,
    RV_CLOCK,
    RV_VECTOR,
    RV_VECTOR_LOADS, /* by the elements' width, and then one for any */
    RV_VECTOR_STORES = RV_VECTOR_LOADS + RV_ANY_WIDTH + 1,
    RV_LAST_VECTOR_STORE = RV_VECTOR_STORES + RV_ANY_WIDTH,
    RV_READ_VXSAT,
    RV_WRITE_VXSAT,
    RV_INSTRET,
    RV_HELPER_COUNT
};

/* fcsr holds the flags, and frm above them. */
enum { RV_FRM_SHIFT = 5, RV_FRM_MASK = 7 };

/* The code, type and aux in an opcode's row. */
IrOp rv_row_op(unsigned opcode);

/* IrGuest.translate. */
size_t rv_translate(IrFunc *func, const IrSource *source);

#endif
