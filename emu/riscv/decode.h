/* From bytes to an instruction's fields. It links without the translator, and owns no memory. */
#ifndef EMU_RISCV_DECODE_H
#define EMU_RISCV_DECODE_H

#include "emu/riscv/insns.h"
#include "emu/riscv/isa/extensions.h"
#include "emu/riscv/riscv.h"
#include "ir/softfloat.h"

#define X(name, ...) RV_##name,
typedef enum { RV_ILLEGAL, RV_INSNS(X) RV_OPCODE_COUNT } RvOpcode;
#undef X

enum { RV_ROUND_DYNAMIC = 7 }; /* the rounding modes 0 to 4 are IrRound's */

enum {
    RV_CSR_FFLAGS = 1,
    RV_CSR_FRM,
    RV_CSR_FCSR,
    RV_CSR_VSTART = 8,
    RV_CSR_VXSAT,
    RV_CSR_VXRM,
    RV_CSR_VCSR = 15,
    RV_CSR_CYCLE = 0xc00,
    RV_CSR_TIME,
    RV_CSR_INSTRET,
    RV_CSR_VL = 0xc20,
    RV_CSR_VTYPE,
    RV_CSR_VLENB,
};

/* What the operands of an opcode include. */
enum {
    RV_HAS_IMM = 1 << 0, /* i, o, u, h or z */
    RV_HAS_TARGET = 1 << 1,
    RV_HAS_ROUNDING = 1 << 2,
    RV_IS_EXACT = 1 << 3,
    RV_IS_VECTOR = 1 << 7,
};

/* A compressed instruction has the opcode and fields of the one that it stands for. */
typedef struct {
    uint32_t bits;
    int32_t imm; /* the immediate, the target's distance or the CSR; else 0 */
    uint16_t opcode;
    uint8_t length, traits;
    uint8_t rd, rs1, rs2, rs3; /* from 0 to 31 in either file */
    uint8_t rounding;
} RvInsn;

/* False if the instruction is longer than `size`. Reserved encodings are RV_ILLEGAL. */
bool rv_decode(const uint8_t *bytes, size_t size, RvInsn *insn);

const char *rv_mnemonic(RvOpcode opcode);
const char *rv_operands(RvOpcode opcode);
RvExtension rv_extension(RvOpcode opcode);
InsnClass rv_class(const RvInsn *insn);

/* The extensions that a processor must have to run it. */
RvExtensions rv_needs(const RvInsn *insn);

/* An atomic instruction's aq and rl bits. */
enum { RV_RELEASE = 1, RV_ACQUIRE = 2 };

static inline unsigned rv_ordering(const RvInsn *insn)
{
    return insn->bits >> 25 & 3;
}

/* A fence's two sets. */
enum { RV_WRITES = 1, RV_READS = 2, RV_OUTPUT = 4, RV_INPUT = 8 };

static inline unsigned rv_fence_before(const RvInsn *insn)
{
    return insn->bits >> 24 & 15;
}

static inline unsigned rv_fence_after(const RvInsn *insn)
{
    return insn->bits >> 20 & 15;
}

/* The format that a floating-point instruction names, and that which an fcvt converts from. */
static inline IrFloatFormat rv_format_of(unsigned field)
{
    return field == 2 ? IR_HALF : field == 1 ? IR_DOUBLE : IR_SINGLE;
}

static inline IrFloatFormat rv_format(const RvInsn *insn)
{
    return rv_format_of(insn->bits >> 25 & 3);
}

static inline IrFloatFormat rv_converted_format(const RvInsn *insn)
{
    return rv_format_of(insn->rs2);
}

/* fli's constants, by rs1. One stands for the format's least normal number. */
enum { RV_LEAST_NORMAL = 1 };
extern const double rv_float_constants[32];

#endif
