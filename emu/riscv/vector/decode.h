/* From a vector instruction's bits to its fields. It links without the translator, and owns no
 * memory. */
#ifndef EMU_RISCV_VECTOR_DECODE_H
#define EMU_RISCV_VECTOR_DECODE_H

#include "emu/riscv/isa/extensions.h"
#include "emu/riscv/vector/insns.h"

#include <stdbool.h>
#include <stdint.h>

#define X(name, ...) RVV_##name,
typedef enum { RVV_ILLEGAL, RVV_INSNS(X) RVV_OP_COUNT } RvvOp;
#undef X

/* A computation's funct3: the manual's OPIVV, OPFVV and so on. */
typedef enum { RVV_IV, RVV_FV, RVV_MV, RVV_II, RVV_IX, RVV_FF, RVV_MX, RVV_CONFIG } RvvForm;

typedef enum { RVV_COMPUTES, RVV_LOADS, RVV_STORES, RVV_SETS } RvvKind;

typedef enum {
    RVV_UIMM = 1 << 0,     /* its immediate is unsigned */
    RVV_INDEX = 1 << 1,    /* its scalar is an index: unsigned, and not cut to SEW */
    RVV_CARRY = 1 << 2,    /* v0 is an operand, and masks nothing */
    RVV_READS_VD = 1 << 3, /* a multiply-add */
    RVV_CLIPS = 1 << 4,    /* it can set vxsat */
    RVV_AT_0 = 1 << 5,     /* it is illegal unless vstart is 0 */
    RVV_APART = 1 << 6,    /* vd may overlap no source */
    RVV_TO_INT = 1 << 7,   /* though its form is a float's, vd holds integers */
    RVV_FROM_INT = 1 << 8, /* and vs2 does */
    RVV_HIGH = 1 << 9,     /* at 64 bits it needs V itself */
    RVV_ZVFHMIN = 1 << 10, /* at 16 bits it needs no more than that */
    RVV_ZVKB = 1 << 11,
    RVV_ZVBB = 1 << 12,
} RvvTraits;

enum { RVV_VD, RVV_VS2, RVV_VS1, RVV_OPERAND_COUNT };

typedef struct {
    char mnemonic[20], encoding[24]; /* as in insns.h */
    char shape[RVV_OPERAND_COUNT + 1];
    uint8_t kind;  /* RvvKind */
    uint8_t forms; /* a bit for each funct3 */
    uint16_t traits;
} RvvRow;

extern const RvvRow rvv_rows[RVV_OP_COUNT];

typedef struct {
    uint32_t bits;
    RvvOp op;
    RvvForm form;         /* unless it is an access */
    uint8_t vd, vs2, vs1; /* or rd, rs2 and rs1; a store's vs3 is vd */
    uint8_t count;        /* of a segment's fields, or of whole registers; else 1 */
    uint8_t width;        /* in an access's encoding: log2 of bytes */
    bool masked;          /* v0 is read, as a mask or as RVV_CARRY says */
    int32_t imm;          /* of the form RVV_II; or the vtype of a vsetvli or vsetivli */
} RvvInsn;

/* False, and RVV_ILLEGAL, if no vtype would make it an instruction. */
bool rvv_decode(uint32_t bits, RvvInsn *insn);

/* The least extension that has it. Its elements' types may need more. */
RvExtension rvv_extension(const RvvInsn *insn);

static inline const RvvRow *rvv_row(const RvvInsn *insn)
{
    return &rvv_rows[insn->op];
}

static inline bool rvv_has(const RvvInsn *insn, RvvTraits traits)
{
    return rvv_row(insn)->traits & traits;
}

static inline bool rvv_is_float(const RvvInsn *insn)
{
    return rvv_row(insn)->kind == RVV_COMPUTES && (insn->form == RVV_FV || insn->form == RVV_FF);
}

/* Whether a computation has a scalar or an immediate in the place of vs1. */
static inline bool rvv_has_scalar(const RvvInsn *insn)
{
    return insn->form >= RVV_II;
}

#endif
