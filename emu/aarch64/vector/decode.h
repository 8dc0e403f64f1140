/* From the bits of a floating-point or Advanced SIMD instruction to its operation and operands. It
 * links without the translator, and owns no memory. A *size* is log2 of an element's bytes. */
#ifndef EMU_AARCH64_VECTOR_DECODE_H
#define EMU_AARCH64_VECTOR_DECODE_H

#include "emu/aarch64/isa/extensions.h"
#include "emu/aarch64/vector/operations.h"
#include "ir/insn_class.h"
#include "ir/softfloat.h"

#define X(name, ...) A64V_##name,
typedef enum { A64V_OPERATIONS(X) A64V_LOAD, A64V_STORE, A64V_OPERATION_COUNT } A64vOperation;
#undef X

typedef enum {
    A64V_EACH,   /* element i is from element i of each operand; in memory, register by register */
    A64V_PAIRS,  /* a and b are neighbours, through n's lanes and then m's */
    A64V_ACROSS, /* a and b are the results for the lower and the upper half of n's lanes */
    A64V_WHOLE,  /* each register is one element */
    A64V_FIELDS, /* memory holds structures, with a field for each register */
    A64V_REPEAT, /* it holds one, which goes to every lane */
} A64vWalk;

typedef enum {
    A64V_SIGNED = 1 << 0,    /* the sources are, or the integer of a conversion is */
    A64V_ROUNDS = 1 << 1,    /* half of the last place is added before a right shift */
    A64V_ADDS = 1 << 2,      /* the result is d plus the operation's */
    A64V_SUBTRACTS = 1 << 3, /* or d minus it */
    A64V_SAT_S = 1 << 4,     /* the result saturates as a signed number, as which d is read */
    A64V_SAT_U = 1 << 5,     /* or as an unsigned one */
    /* A rounding mode other than FPCR's: see A64vInsn.round. */
    A64V_ROUND_SHIFT = 6,
    A64V_TO_EVEN = (IR_ROUND_NEAREST + 1) << A64V_ROUND_SHIFT,
    A64V_TO_ZERO = (IR_ROUND_ZERO + 1) << A64V_ROUND_SHIFT,
    A64V_TO_MINUS = (IR_ROUND_DOWN + 1) << A64V_ROUND_SHIFT,
    A64V_TO_PLUS = (IR_ROUND_UP + 1) << A64V_ROUND_SHIFT,
    A64V_TO_AWAY = (IR_ROUND_AWAY + 1) << A64V_ROUND_SHIFT,
    A64V_TO_ODD = (IR_ROUND_ODD + 1) << A64V_ROUND_SHIFT,
} A64vTraits;

/* As in rows.h. */
typedef struct {
    char mnemonic[10], encoding[37], sizes[9], shape[6];
    uint8_t group, walk, operation;
    uint16_t traits;
} A64vRow;

/* A write to a vector register clears all above the last lane written, unless it is to A64V_LANE.
 */
typedef enum {
    A64V_NOWHERE,   /* reads as 0; as a destination, the condition flags */
    A64V_LANES,     /* element i is lane `first` + i */
    A64V_SCALAR,    /* the one element is lane 0 */
    A64V_LANE,      /* every element is lane `first` */
    A64V_GENERAL,   /* every element is a w or x register; 31 is zero, but in an address sp */
    A64V_IMMEDIATE, /* every element is A64vInsn.imm */
} A64vPlace;

typedef struct {
    uint8_t place, number, size;
    uint8_t first;     /* of A64V_LANES, it is 0 but in the upper half of a "2" instruction */
    uint8_t lanes;     /* how many from `first` on */
    uint8_t registers; /* in a table or a list of structures, which wraps after v31; else 1 */
} A64vOperand;

enum { A64V_ALWAYS = 14 /* a condition */, A64V_WHOLE_SIZE = 4 };

typedef struct {
    uint32_t bits;
    const A64vRow *row;
    A64vOperation operation;
    A64vWalk walk;
    uint8_t size;  /* the row's; of the narrower elements, where there are two */
    uint8_t count; /* of the elements that it writes to a register */
    bool upper;    /* its mnemonic gains a 2 */
    bool scalar;   /* the row's size is a capital */
    /* The destination, which a store reads, and the sources. An access has its base in n, and in m
     * what it then adds to that. */
    A64vOperand d, n, m;
    A64vOperand addend; /* where the operation's d is from: Ra, or else the destination */
    uint64_t imm;       /* as an element; or ext's first byte */
    IrRound round;      /* IR_ROUND_CURRENT for FPCR's; it may be IR_ROUND_ODD */
    uint8_t condition, nzcv;
} A64vInsn;

/* Whether the word lies in these instructions' part of the encodings. */
static inline bool a64v_owns(uint32_t bits)
{
    return (bits & 0x0e000000) == 0x0e000000 || (bits & 0xbe000000) == 0x0c000000;
}

/* False if it is undefined, whichever extensions are on. */
bool a64v_decode(uint32_t bits, A64vInsn *insn);

A64Extension a64v_extension(const A64vInsn *insn);
InsnClass a64v_class(const A64vInsn *insn);

/* For the `elements` op of an instruction in a vector class: see record/code/elements.h. */
enum { A64V_REGISTER_LOG2 = 7 };
unsigned a64v_shape(const A64vInsn *insn);
unsigned a64v_elements(const A64vInsn *insn);

static inline bool a64v_has(const A64vInsn *insn, A64vTraits traits)
{
    return insn->row->traits & traits;
}

static inline bool a64v_is_access(const A64vInsn *insn)
{
    return insn->operation >= A64V_LOAD;
}

static inline bool a64v_is_float(const A64vInsn *insn)
{
    return insn->operation >= A64V_FMOV && !a64v_is_access(insn);
}

/* How many bytes of memory an access moves. */
static inline unsigned a64v_access_bytes(const A64vInsn *insn)
{
    return insn->d.registers * (insn->walk == A64V_REPEAT ? 1 : insn->count) << insn->size;
}

#endif
