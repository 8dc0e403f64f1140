/* The register allocator's insides. It works as the ops are lowered, in the order of the code.
 *
 * Every value has a *name*: the op that made it, or a number above those for a value that a global
 * came in with. Each global has a current value, and a `set` only changes which. The global's home
 * holds that value unless the global is *stale*. A value can be in several registers, homes and a
 * spill slot at once. A constant is nowhere until it is needed, and so is a *deferred* op: its
 * operands are kept instead. */
#ifndef X86_CORE_VALUES_H
#define X86_CORE_VALUES_H

#include "x86/core/region.h"

#include <glib.h>

enum { ENTRY_NAMES = IR_MAX_OPS };

/* Chances are out of CERTAIN. */
enum { LIKELY = 128, CERTAIN = 255 };

/* What will become of a global's value. */
typedef struct {
    uint8_t read;   /* the chance that a `get` reads it */
    uint8_t leaves; /* that it is still the global's where a RegMap must hold */
} Fate;

/* The ways in which a user can do without an op's result, by taking its operands instead. */
enum {
    AS_GLOBAL = 1 << 0,   /* a stop map or a side exit works it out */
    AS_ADDRESS = 1 << 1,  /* a sum, in an addressing mode */
    AS_TEST = 1 << 2,     /* an `and` that is compared with zero */
    AS_LOW_HALF = 1 << 3, /* an extension, a box or a vscalar, whose upper half is not read */
    AS_SINGLE = 1 << 4,   /* an fcanon, where any quiet NaN will do */
    AS_DOUBLE = 1 << 5,
    AS_LOW_WORD = 1 << 6, /* a vscalar of a double, whose zeros are not read */
    AS_VECTOR = 1 << 7,   /* a vlow, where the rest of the vector does no harm */
    AS_CHOICE = 1 << 8,   /* a comparison, for a select */
    /* The operand simply stands in: */
    AS_SAME = AS_LOW_HALF | AS_SINGLE | AS_DOUBLE | AS_LOW_WORD | AS_VECTOR,
};

enum { HINT_NONE, HINT_USERS, HINT_OWN };

typedef struct {
    /* Where it is, on the path in hand: */
    IrSet owners;  /* the globals whose current value it is */
    IrSet leaners; /* those whose current value is a deferred op on it */
    uint32_t regs; /* a bit for each that holds it */
    uint16_t slot; /* from 1; 0 for none */

    uint16_t uses; /* still to come in this block */
    IrRef same;    /* if not 0, this op is another name for that value */
    IrRef from[2]; /* of a deferred op: its operands' names */
    bool deferred; /* so each use of this op also counts as one of those */
    bool is_float, is_vector;
    uint8_t filled; /* if not 0, an SSE register that holds it has zeros after so many bytes */

    /* From the survey: */
    uint16_t refused; /* the AS_ ways that some user cannot take */
    uint8_t hinted;
    uint8_t hint; /* the global that it will become, or that its last user will */
    Fate fate;    /* of that global; or of a get's or a set's, after the op */
} Value;

/* Where everything is. It passes along an edge to a block that has no other way in. */
typedef struct {
    IrRef holds[REG_COUNT];
    /* 0 for a value that is only at home and has no name yet, or if stale for one that is dead. */
    IrRef current[IR_MAX_GLOBALS];
    IrSet stale;
    uint32_t disturbed;  /* the pinned registers that may not hold their globals */
    uint32_t last_spill; /* from 1, in Allocator.spills; 0 for none */
} Places;

typedef struct {
    IrRef name;
    uint16_t slot;
    uint32_t previous; /* on the same path */
} Spill;

typedef struct {
    Places now;
    const RegMap *goal; /* the map that must most likely hold next */
    Reg goal_of[IR_MAX_GLOBALS];
    uint32_t locked; /* registers that may not be taken just now */
    IrRef used_at[REG_COUNT];
    unsigned name_count;
    unsigned global_count; /* less the vector ones, in a region that has no use for them */
    GArray *spills;
    Fate fates[IR_MAX_GLOBALS];
    Fate fates_at_start[IR_MAX_BLOCKS][IR_MAX_GLOBALS];
    /* By op: the globals that are overwritten before anything after it can see them. */
    IrSet unseen[IR_MAX_OPS];
    Places inherited[IR_MAX_BLOCKS];
    Reg pinned_of[IR_MAX_GLOBALS];
    /* How every region starts. Its pinned globals are named from ENTRY_NAMES on. */
    Places entry_places;
    Value entry_values[REG_COUNT];
    unsigned entry_count;
    Value values[UINT16_MAX];
} Allocator;

#endif
