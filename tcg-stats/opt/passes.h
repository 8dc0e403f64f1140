/* What the optimiser's passes share. */
#ifndef OPT_PASSES_H
#define OPT_PASSES_H

#include "opt/opt.h"

/* What is known of a value's bits. */
typedef struct {
    uint64_t zeros, ones;
    unsigned signs; /* how many leading bits are equal: at least 1 */
} Bits;

#define BITS_UNKNOWN ((Bits){.signs = 1})

/* What is known of the globals at one point. */
typedef struct {
    IrSet known;
    Bits of[IR_MAX_GLOBALS];
} GlobalBits;

struct Opt {
    OptPasses passes;
    IrFunc *func;
    Bits bits[IR_MAX_OPS];
    uint16_t uses[IR_MAX_OPS];   /* from opt_remove_dead on */
    uint8_t needed[IR_MAX_OPS];  /* how many low bits the users read */
    IrRef last_user[IR_MAX_OPS]; /* for opt_number; it may be left from another IrFunc */
    GlobalBits at_entry[IR_MAX_BLOCKS];
};

/* Forwards: copies, constants and known bits, also from block to block. */
void opt_propagate(Opt *opt);
/* Backwards: unused values, overwritten globals and extensions whose new bits nobody reads. */
void opt_remove_dead(Opt *opt, const IrBlock *block);
/* Joins ops with the one op that uses them, and folds additions into addresses. */
void opt_combine(Opt *opt, const IrBlock *block);
/* Makes 32-bit ops of those whose upper half is not read. */
void opt_narrow(Opt *opt, const IrBlock *block);

/* For opt_propagate, on one op whose operands' bits are known. */
void opt_fold(Opt *opt, IrOp *op);
Bits opt_result_bits(const Opt *opt, const IrOp *op);
void opt_use_bits(const Opt *opt, IrOp *op);
void opt_number(Opt *opt, IrRef ref);

Bits bits_of_constant(uint64_t value);
Bits bits_meet(Bits a, Bits b);

static inline bool bits_constant(Bits bits)
{
    return (bits.zeros | bits.ones) == UINT64_MAX;
}

static inline void become_copy(IrOp *op, IrRef of)
{
    IrType type = ir_result_class(op) == IR_CLASS_FLOAT ? IR_F64 : IR_I64;
    *op = (IrOp){.code = IR_COPY, .type = ir_gives_vector(op) ? IR_VECTOR : type, .arg = {of}};
}

static inline void look_through_copies(const IrOp *ops, IrOp *op)
{
    for (int i = 0; i < 3; i++)
        if (ops[op->arg[i]].code == IR_COPY)
            op->arg[i] = ops[op->arg[i]].arg[0];
}

static inline void become_constant(IrOp *op, uint64_t value)
{
    *op = (IrOp){.code = IR_CONST, .type = IR_I64, .imm = (int64_t)value};
}

static inline void become_extension(IrOp *op, IrCode code, unsigned width, IrRef of)
{
    *op = (IrOp){.code = code, .type = IR_I64, .aux = (uint8_t)width, .arg = {of}};
}

static inline void become_nop(IrOp *op)
{
    *op = (IrOp){.code = IR_NOP};
}

static inline bool is_extension_width(int64_t width)
{
    return width == 8 || width == 16 || width == 32;
}

static inline uint64_t low_mask(unsigned width)
{
    return width >= 64 ? UINT64_MAX : (UINT64_C(1) << width) - 1;
}

/* Whether `op` is the 64-bit op `code` with an immediate second operand. */
static inline bool is_with_imm(const IrOp *op, IrCode code)
{
    return op->code == code && op->type == IR_I64 && !op->arg[1];
}

#endif
