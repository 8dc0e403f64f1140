/* What the inline translations of vector instructions share.
 *
 * A *piece* is as much of a register group as one IR vector holds: a register, or 32 bytes of a
 * longer one. An instruction is translated piece by piece. Its *body* is the elements below vl, and
 * those of them that its mask enables are *active*. All others keep their values. */
#ifndef EMU_RISCV_SIMD_INLINE_H
#define EMU_RISCV_SIMD_INLINE_H

#include "emu/riscv/simd/known.h"
#include "emu/riscv/simd/scalars.h"
#include "emu/riscv/vector/layout.h"
#include "ir/vector_build.h"

#include <glib.h>

enum {
    REGISTER_PIECES = RV_MAX_VLEN / 8 / sizeof(IrVector),
    GROUP_PIECES = 8 * REGISTER_PIECES,
    MASK_WORDS = RV_MAX_VLEN / 64,
    CACHED_PREFIXES = 2,
};

/* A number of elements. */
typedef struct {
    unsigned most;
    IrRef ref;    /* its value, or 0 if that is `most` */
    unsigned key; /* not 0; lengths with the same key are equal */
} Length;

/* What a piece was last made of, which is good for as long as the same part of it is the body. */
typedef struct {
    IrRef whole;
    unsigned extent; /* names that part; 0 for none */
    IrRef body, raw; /* each is right in the body, but the second may have any quiet NaNs */
    IrRef rest;      /* right outside the body */
} Piece;

/* Other forms of the body of a register that holds a mask. */
typedef struct {
    unsigned key; /* of vl */
    int width;    /* of the lanes */
    IrRef lanes[GROUP_PIECES], words[MASK_WORDS];
} Mask;

/* Values that earlier instructions of the arm have made; 0 where there is none. */
typedef struct {
    Piece pieces[(RVV_REGISTERS + 1) * REGISTER_PIECES];
    Mask masks[RVV_REGISTERS];
    struct {
        unsigned key;
        IrRef ref;
    } prefixes[IR_U64 + 1][CACHED_PREFIXES];
} Cached;

typedef struct SimdRow SimdRow;

typedef struct {
    IrFunc *func;
    unsigned size; /* of a piece, in bytes */
    Known known;
    unsigned vl_changes;
    Cached cached;

    /* The instruction in hand: */
    RvvInsn insn;
    const SimdRow *row;
    RvvType type;
    RvvGroup groups[RVV_OPERAND_COUNT];
    Length vl;
    bool masked;
    bool within_page; /* the arm has assumed that its access lies in one page */
    unsigned last_op; /* it may start no more pieces after this */
    IrRef splat;      /* of its scalar */
} Simd;

/* The result's piece number `i`, at the widest of the instruction's widths. */
typedef IrRef Kernel(Simd *s, IrAccess lane, unsigned i);

/* False, perhaps after emitting ops, if the routine must do it after all. */
typedef bool Walk(Simd *s);

typedef enum {
    SIMD_A_SIGNED = 1 << 0, /* vs2, and so the lanes of the work */
    SIMD_B_SIGNED = 1 << 1, /* vs1 */
    SIMD_SIGNED = SIMD_A_SIGNED | SIMD_B_SIGNED,
    SIMD_SWAPS = 1 << 2,      /* vs1 is the op's first operand */
    SIMD_INVERTS = 1 << 3,    /* the op's result */
    SIMD_TIMES_VD = 1 << 4,   /* a multiply-add whose addend is vs2 */
    SIMD_ROUNDS = 1 << 5,     /* by vxrm */
    SIMD_TRUNCATES = 1 << 6,  /* a float, whatever frm is */
    SIMD_WORKS_WIDE = 1 << 7, /* at twice SEW, though no operand is so wide */
    SIMD_ANY_TYPE = 1 << 8,   /* it depends on neither vtype nor vl */
    SIMD_NEGATES_ADDEND = 1 << 9,
    SIMD_NEGATES_PRODUCT = 1 << 10,
} SimdFlags;

struct SimdRow {
    Walk *walk;
    Kernel *kernel;
    uint8_t code; /* IrCode */
    uint16_t flags;
};

/* rows.c. One with no walk is left to the routine. */
extern const SimdRow simd_rows[RVV_OP_COUNT];

static inline bool has_flag(const Simd *s, SimdFlags flags)
{
    return s->row->flags & flags;
}

static inline bool has_room(const Simd *s)
{
    return s->func->op_count <= s->last_op;
}

/* How many pieces have some of the body, if its elements have this width. */
static inline unsigned body_pieces(const Simd *s, int width)
{
    return ((s->vl.most << width) + s->size - 1) / s->size;
}

static inline unsigned register_pieces(const Simd *s)
{
    return rvv_vlenb() / s->size;
}

/* pieces.c */
IrRef read_whole(Simd *s, unsigned reg, unsigned i);
void write_whole(Simd *s, unsigned reg, unsigned i, IrRef value);
/* What is outside the body may be anything. With `raw`, so may the payload of a NaN. */
IrRef read_body(Simd *s, RvvGroup group, unsigned i, bool raw);
void write_active(Simd *s, RvvGroup group, unsigned i, IrRef value);
/* Writes element 0 of vd, unless vl is 0. */
void write_first(Simd *s, IrRef value);
/* The mask of piece `i` of so many elements, or 0 for all of it. */
IrRef prefix_of(Simd *s, Length length, int width, unsigned i);
/* The mask of a piece's active elements, or 0 if all are; and a value that is zero elsewhere. */
IrRef active_lanes(Simd *s, int width, unsigned i);
IrRef only_active(Simd *s, int width, unsigned i, IrRef value);
/* The scalar or immediate that stands for vs1, as an integer; and whether its value is known. */
IrRef scalar_operand(Simd *s);
bool known_scalar(const Simd *s, uint64_t *value);
/* Piece `i` of vs2, vs1 or vd, extended to these lanes as the row says. */
IrRef operand(Simd *s, int which, IrAccess lane, unsigned i);

/* masks.c. What is outside the body may be anything, but for active_word, which is 0 if all of the
 * body's bits are active and its length is known. */
IrRef mask_lanes(Simd *s, unsigned reg, int width, unsigned i);
IrRef active_word(Simd *s, unsigned word);
Walk simd_compare, simd_mask_logic, simd_count_mask, simd_find_first, simd_mark_first;

/* integer.c */
Walk simd_each, simd_reduce, simd_divide;
Kernel simd_binary, simd_copy, simd_merge, simd_carry, simd_multiply_add, simd_multiply_mixed,
    simd_shift, simd_rotate, simd_reverse_bytes, simd_count_ones, simd_index;
/* The low bits of the scalar that say how far to shift such lanes. */
IrRef shift_count(Simd *s, IrAccess lane);
/* Combines a piece's lanes, of which those past so many bytes make no difference, into the first.
 */
IrRef fold_lanes(Simd *s, IrCode code, IrAccess lane, IrRef value, unsigned bytes);

/* fixed.c */
Walk simd_each_by_scalar;
Kernel simd_saturate, simd_average, simd_scale, simd_clip, simd_multiply_fractions;

/* float.c */
Walk simd_convert, simd_sum_floats, simd_reduce_floats;
Kernel simd_real, simd_fused, simd_sign, simd_widen_float;

/* permute.c */
Walk simd_move_whole, simd_extract, simd_insert, simd_slide, simd_gather;

/* access.c */
Walk simd_access, simd_access_whole, simd_access_mask;

#endif
