/* The intermediate representation. An IrFunc is a graph of blocks, one for each guest block, over
 * one array of ops. An op's index names its value, which is used only later in the same block;
 * state passes between blocks in *globals*, the guest's registers.
 *
 * An IrFunc has a fixed size and owns no other memory, so one is reused for every translation. */
#ifndef IR_IR_H
#define IR_IR_H

#include "ir/ops.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    IR_MAX_GLOBALS = 128,
    IR_MAX_BLOCKS = 128,
    IR_MAX_OPS = 16384,
    IR_MAX_INSNS = 64,    /* guest instructions in a block */
    IR_MAX_INSN_OPS = 32, /* for one guest instruction, unless it is made of vector ops */
    IR_MAX_BLOCK_OPS = 5000,
    IR_MAX_BLOCK_BYTES = 256,
    IR_VECTOR_GLOBALS = 33,
    IR_ROW_BYTES = 16,
    IR_MAX_GUESSES = 31,
    IR_VECTOR_BYTES = 33 * 128,
};

typedef enum {
    IR_VOID,
    IR_I8,
    IR_I16,
    IR_I32,
    IR_I64,
    IR_F32,
    IR_F64,
    IR_VECTOR,
    IR_TYPE_COUNT
} IrType;
typedef enum { IR_CLASS_INT, IR_CLASS_FLOAT, IR_CLASS_COUNT } IrClass;

/* clang-format off */
#define X(name, ...) IR_##name,
typedef enum { IR_OPS(X) IR_CODE_COUNT } IrCode;
typedef enum { IR_CONDS(X) IR_COND_COUNT } IrCond;
typedef enum { IR_ACCESSES(X) IR_ACCESS_COUNT } IrAccess;
#undef X
#define X(name, text) IR_ATOMIC_##name,
typedef enum { IR_ATOMICS(X) IR_ATOMIC_COUNT } IrAtomic;
#undef X
#define X(name, text) IR_TEST_##name,
typedef enum { IR_TESTS(X) IR_TEST_COUNT } IrTest;
#undef X
#define X(name, text) IR_ROUND_##name,
typedef enum { IR_ROUNDS(X) IR_ROUND_COUNT } IrRound;
#undef X
#define X(name, text) IR_CAUSE_##name,
typedef enum { IR_CAUSES(X) IR_CAUSE_COUNT } IrCause;
#undef X
/* clang-format on */

typedef enum { IR_NEGATE_ADDEND = 1, IR_NEGATE_PRODUCT = 2 } IrFusedSigns;

/* What fmin and fmax make of a number and a NaN: IEEE's minimumNumber, minNum and minimum. */
typedef enum { IR_NUMBER_WINS, IR_SIGNALLING_WINS, IR_NAN_WINS } IrExtremeNans;

/* As a word, each order compares with IR_ORDER_EQUAL as its floats do, and the last overflows. */
#define IR_ORDER_NONE UINT32_C(0x80000000)
typedef enum { IR_ORDER_LESS, IR_ORDER_EQUAL, IR_ORDER_GREATER } IrOrder;
typedef enum {
    IR_IS_LESS = 1,
    IR_IS_EQUAL = 2,
    IR_IS_GREATER = 4,
    IR_IS_UNORDERED = 8
} IrRelations;

/* IEEE's flags, as ir/softfloat.h gives them. */
typedef enum {
    IR_INEXACT = 1,
    IR_UNDERFLOW = 2,
    IR_OVERFLOW = 4,
    IR_DIVIDE_BY_ZERO = 8,
    IR_INVALID = 16,
    IR_FLUSHED = 32, /* an operand was: see IrFloatPolicy.flushes */
} IrFloatFlags;

enum { IR_FLAG_COUNT = 5 };

/* A guest's choices in floating point. */
typedef struct {
    uint64_t default_nan[2]; /* of f32, boxed, and of f64 */
    bool boxes_with_ones;    /* in a global, the half above an f32 is all ones, and not zeros */
    /* A NaN result is the first signalling operand made quiet, or else the first quiet one, with an
     * fma's addend first. Otherwise it is the default NaN, but see IR_ANY_NAN. */
    bool propagates_nans;
    bool tiny_before_rounding;
    bool nan_converts_to_zero;        /* and not to the largest integer */
    uint8_t flag_bits[IR_FLAG_COUNT]; /* in IrCpu.float_flags, for each of IrFloatFlags in turn */
    uint8_t rounds[4];                /* the IrRound that each IrCpu.float_round stands for */
    /* Subnormal operands count as zero, and set the byte at `flushed_at` in IrCpu.vectors. A tiny
     * result is zero, and raises underflow but not inexact. Only IR_FLUSHES turns this on. */
    bool flushes;
    uint16_t flushed_at;
} IrFloatPolicy;

/* How a block's mode departs from a policy of propagating NaNs and tininess before rounding. */
typedef enum { IR_FLUSHES = 1, IR_DEFAULT_NANS = 2 } IrFloatMode;

static inline IrFloatPolicy ir_policy_in_mode(IrFloatPolicy policy, IrFloatMode mode)
{
    policy.flushes = mode & IR_FLUSHES;
    policy.propagates_nans &= !(mode & IR_DEFAULT_NANS);
    return policy;
}

#define IR_UPPER_HALF UINT64_C(0xffffffff00000000)

static inline uint64_t ir_box(const IrFloatPolicy *policy, uint64_t single)
{
    return policy->boxes_with_ones ? single | IR_UPPER_HALF : (uint32_t)single;
}

/* From IrFloatFlags to the guest's. */
uint8_t ir_guest_flags(const IrFloatPolicy *policy, unsigned flags);

/* The bytes past the guest's size of vector are zero. */
typedef union {
    uint8_t bytes[2 * IR_ROW_BYTES];
    uint64_t words[4];
} IrVector;

/* An op's index. Op 0 is a nop in no block, so 0 means absent. */
typedef uint16_t IrRef;

typedef struct {
    uint8_t code; /* IrCode */
    uint8_t type; /* IrType */
    uint8_t aux;
    IrRef arg[3];
    int64_t imm;
} IrOp;

typedef struct {
    const char *name;
    const char *operands;
    char result;
    uint8_t types;
    uint8_t aux; /* IrAux */
    uint8_t flags;
    uint8_t family; /* IrFamily */
    uint8_t memory; /* IR_READS and so on */
} IrOpInfo;

extern const IrOpInfo ir_op_info[IR_CODE_COUNT];

enum { IR_OUTSIDE = -1 };

typedef struct {
    uint64_t pc;
    int block;    /* the block of this IrFunc that it leads to, or IR_OUTSIDE */
    float weight; /* how often it is expected to be followed, for each entry to the IrFunc */
} IrEdge;

typedef struct {
    uint64_t pc;
    IrRef first, end; /* its ops: an `insn` first, and one IR_ENDS op, at end - 1 */
    IrEdge taken, next;
    float weight;
    /* A call whose `taken` edge stays in the function is *inlined*. In its callee's blocks this is
     * the block of that call; elsewhere IR_OUTSIDE. */
    int caller;
} IrBlock;

typedef struct IrGuest IrGuest;

/* Entered at block 0. */
typedef struct {
    const IrGuest *guest;
    unsigned block_count, op_count;
    IrFloatMode float_mode; /* of all its blocks; `translate` may set it */
    IrBlock blocks[IR_MAX_BLOCKS];
    IrOp ops[IR_MAX_OPS];
} IrFunc;

/* Sets of globals and of blocks, one bit for each. */
typedef unsigned __int128 IrSet;

static inline IrSet ir_bit(unsigned index)
{
    return (IrSet)1 << index;
}

#define IR_EACH(member, set)                                                                  \
    for (IrSet member##_rest = (set); member##_rest; member##_rest &= member##_rest - 1)      \
        for (uint32_t member = ir_first_bit(member##_rest), member##_once = 1; member##_once; \
             member##_once = 0)

/* The lowest member of a set that is not empty. */
static inline unsigned ir_first_bit(IrSet set)
{
    return (uint64_t)set ? (unsigned)__builtin_ctzll((uint64_t)set)
                         : 64 + (unsigned)__builtin_ctzll((uint64_t)(set >> 64));
}

/* One guest thread's processor. */
typedef struct {
    uint64_t globals[IR_MAX_GLOBALS];
    uint8_t vectors[IR_VECTOR_BYTES]; /* the vector registers, laid out as the guest likes */
    uint64_t spare[8];                /* for `vspare` */
    uint64_t pc;
    uint8_t float_flags, float_round; /* numbered as the IrFloatPolicy says */
    /* Once the guest sets `tallied`, and reads its mode anew, `retired` gains each block's
     * instructions as the block is entered. Those that then do not retire are taken off again. */
    bool tallied;
    uint64_t retired;
} IrCpu;

/* What a block has been reached with: first IrGuest.guess, and then what it has learnt. */
typedef struct {
    uint32_t count;
    uint32_t values[IR_MAX_GUESSES];
} IrGuesses;

/* What a front end may do with vector ops, beside the basic ones. It uses routines for the rest. */
typedef enum { IR_SIMD_NONE, IR_SIMD_NO_ACCESSES, IR_SIMD_ALL } IrSimd;

/* Guest code for a front end to translate. */
typedef struct {
    uint64_t pc;
    uint32_t mode;
    const uint8_t *bytes;
    size_t size;        /* what can be fetched; the block ends before an instruction that cannot */
    unsigned max_insns; /* 1 to IR_MAX_INSNS */
    /* These change the ops, but not what they do, nor where the block ends. */
    IrSimd simd;
    const IrGuesses *guesses; /* needed unless `simd` is IR_SIMD_NONE */
} IrSource;

typedef struct {
    const char *name;
    IrClass class;
} IrGlobal;

typedef struct IrRoutineCall IrRoutineCall;

/* A C function. That of a `helper` op sees no guest state and does no floating point; for that of a
 * `routine` op, see ir/routine.h. */
typedef struct {
    const char *name;
    uint64_t (*call)(uint64_t);
    uint64_t (*routine)(IrRoutineCall *call);
    /* Of a routine that loads or stores *elements*, from about the address in its first argument:
     * IR_READS or IR_WRITES, and their bytes, or 0 if only the routine can tell. One that makes an
     * `exchange` there is IR_M_EXCHANGE or IR_M_TRY, and each word counts as an access. */
    uint8_t memory, element_size;
} IrHelper;

/* All that the translator knows of a guest processor. */
struct IrGuest {
    const char *name;
    const IrGlobal *globals;
    unsigned global_count;
    const IrHelper *helpers;
    unsigned helper_count;
    IrSet routine_reads;       /* the globals that a routine may read */
    const uint8_t *favourites; /* the globals that most deserve a host register, best first */
    unsigned favourite_count;
    unsigned stack_pointer;      /* a global */
    unsigned goroutine;          /* the global in which Go keeps the running goroutine */
    unsigned insn_align;         /* 2, 4 or 8 */
    unsigned ignored_in_targets; /* the low bits of an address that an indirect jump drops */
    IrFloatPolicy floats;

    /* NULL for a guest without vector ops. Otherwise the size of its vectors, which must not change
     * while it has a JIT. The IR_VECTOR_GLOBALS globals that follow the others are vectors, and lie
     * one after another in IrCpu.vectors. A routine may read and write them. */
    unsigned (*vector_bytes)(void);
    /* NULL, or the state that changes too often to be a mode, but that an arm may assume. */
    uint32_t (*guess)(const IrCpu *cpu);
    /* NULL, or for a guest whose vector accesses fault lane by lane. After one of the family SPANS
     * has faulted, it does the instruction in `bytes` again as a routine would, up to its fault. */
    void (*replay)(IrRoutineCall *call, const uint8_t *bytes);
    /* NULL, or for a guest that says which code has changed, and then leaves by `leaveif`. Takes
     * the range out of `cpu`, and is false if there is none. */
    bool (*take_changed_code)(IrCpu *cpu, uint64_t *start, uint64_t *end);
    /* NULL, or told of a fault or a failed fetch at `address`. True if it has changed the mode or
     * the pc, so that the instruction is to be tried again. */
    bool (*mend_fault)(IrCpu *cpu, uint64_t address);

    /* The state that translation depends on. It is below 1,024, and changes only at `exit`, at
     * `leaveif` and outside generated code. */
    uint32_t (*mode)(const IrCpu *cpu);
    /* Appends one block to `func` and returns its length in bytes. Returns 0, appending nothing,
     * if the first instruction cannot be fetched. The same source gives the same block. */
    size_t (*translate)(IrFunc *func, const IrSource *source);
    /* Writes one instruction as "mnemonic operands" and returns its length, or 0 if it is cut. */
    size_t (*disassemble)(const uint8_t *bytes, size_t size, uint64_t pc, char *text, size_t room);
};

/* Building. ir_begin_block needs room for IR_MAX_BLOCK_OPS more ops. */
void ir_reset(IrFunc *func, const IrGuest *guest);
void ir_begin_block(IrFunc *func, uint64_t pc);

static inline IrRef ir_emit(IrFunc *func, IrOp op)
{
    func->ops[func->op_count] = op;
    return (IrRef)func->op_count++;
}

/* Closes the block with an IR_ENDS op. Both edges start as IR_OUTSIDE; an unused one has pc 0. */
void ir_end_block(IrFunc *func, IrOp op, uint64_t taken, uint64_t next);

/* The block's ops, less nops, instruction marks and later arms. */
unsigned ir_count_ops(const IrFunc *func, const IrBlock *block);

static inline const IrOp *ir_last_op(const IrFunc *func, const IrBlock *block)
{
    return &func->ops[block->end - 1];
}

/* The next op with this code, which there must be. */
static inline const IrOp *ir_skip_to(const IrOp *op, IrCode code)
{
    while (op->code != code)
        op++;
    return op;
}

static inline bool ir_same_op(const IrOp *a, const IrOp *b)
{
    return a->code == b->code && a->type == b->type && a->aux == b->aux && a->arg[0] == b->arg[0] &&
           a->arg[1] == b->arg[1] && a->arg[2] == b->arg[2] && a->imm == b->imm;
}

static inline IrFamily ir_family(const IrOp *op)
{
    return ir_op_info[op->code].family;
}

static inline bool ir_is_mark(const IrOp *op)
{
    return ir_family(op) == IR_FAMILY_MARK;
}

static inline unsigned ir_memory(const IrOp *op)
{
    return ir_op_info[op->code].memory;
}

/* Whether it needs a vfcanon, unless NaNs propagate. Halves never do. */
static inline bool ir_gives_any_nans(const IrOp *vector_op)
{
    return ir_op_info[vector_op->code].flags & IR_ANY_NAN && vector_op->aux != IR_U16;
}

static inline bool ir_is_call(const IrOp *op)
{
    return op->code == IR_CALL || op->code == IR_CALL_TO;
}

/* A call, a return or an indirect jump. */
static inline bool ir_is_transfer(IrCode code)
{
    return ir_op_info[code].family == IR_FAMILY_TRANSFER;
}

/* How many low bits of an operand decide the low `needed` bits of the op's result. */
unsigned ir_bits_read(const IrOp *op, int operand, unsigned needed);

/* The condition that holds of (b, a) when `cond` holds of (a, b). */
IrCond ir_swap_cond(IrCond cond);

static inline bool fits_int32(int64_t value)
{
    return value == (int32_t)value;
}

static inline IrClass ir_type_class(IrType type)
{
    return type >= IR_F32 ? IR_CLASS_FLOAT : IR_CLASS_INT;
}

static inline IrClass ir_result_class(const IrOp *op)
{
    char result = ir_op_info[op->code].result;
    if (result == 'v')
        return ir_type_class(op->type);
    return result == 'f' || result == 'w' ? IR_CLASS_FLOAT : IR_CLASS_INT;
}

static inline bool ir_gives_vector(const IrOp *op)
{
    char result = ir_op_info[op->code].result;
    return op->type == IR_VECTOR && (result == 'v' || result == 'w');
}

static inline bool ir_is_vector_global(const IrGuest *guest, unsigned global)
{
    return global >= guest->global_count;
}

static inline IrSet ir_vector_globals(const IrGuest *guest)
{
    return guest->vector_bytes ? (ir_bit(IR_VECTOR_GLOBALS) - 1) << guest->global_count : 0;
}

static inline IrClass ir_global_class(const IrGuest *guest, unsigned global)
{
    return ir_is_vector_global(guest, global) ? IR_CLASS_FLOAT : guest->globals[global].class;
}

/* The type with which a global is read and written. */
IrType ir_global_type(const IrGuest *guest, unsigned global);

/* The lanes that a vector op may have, as a mask of 1 << IrAccess. */
unsigned ir_lanes(IrCode code);

/* The value of a `vconst`. */
IrVector ir_constant_vector(const IrFunc *func, const IrOp *op);

static inline unsigned ir_access_bytes(IrAccess access)
{
    return 1U << (access & 3);
}

/* How much an op that reads or writes memory touches. */
static inline unsigned ir_memory_bytes(const IrOp *op)
{
    if (ir_op_info[op->code].aux == IR_AUX_ACCESS)
        return ir_access_bytes(op->aux);
    if (op->type == IR_VECTOR)
        return op->aux;
    return 1U << (op->type - IR_I8);
}

static inline bool ir_access_signed(IrAccess access)
{
    return access >= IR_S8;
}

#endif
