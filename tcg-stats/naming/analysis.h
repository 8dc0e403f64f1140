/* What the files of the naming analysis share. A function's instructions are read as IR (body.c).
 * Values flow through them until nothing changes (flow.c, step.c), starting from the registers that
 * DWARF describes. Each access's address is then looked up (lookup.c) and described (describe.c).
 *
 * An Analysis lasts while one function is analysed. Sites and Origins last as long as the Namer. */
#ifndef NAMING_ANALYSIS_H
#define NAMING_ANALYSIS_H

#include "debug/symbols.h"
#include "naming/image.h"
#include "naming/naming.h"
#include "naming/value.h"

struct Namer {
    const Abi *abi;
    DwarfFile *file;
    Variables *variables;
    Symbols *symbols;
    Image *image;
    IrFunc *ir;             /* scratch */
    GHashTable *sites;      /* by address */
    GHashTable *analysed;   /* the entries of functions */
    GHashTable *signatures; /* by entry */
};

/* An access, with what namer_explain needs. */
typedef struct {
    Access access;
    const char *function;
    Value target;
    unsigned ahead; /* as in Found */
} Site;

enum { MAX_SLOTS = 96, MAX_POINTERS = 128, MAX_CASES = 4096, ALLOWANCE = 20000000 };

/* Code is translated as if it were this much higher, so that addresses made from the program
 * counter can be told from other constants. */
#define CODE_BIAS (INT64_C(1) << 46)

typedef struct {
    Value slots[MAX_SLOTS]; /* see Analysis.slots */
    Value registers[];
} State;

/* That an instruction stores a value with no type, known by its id, in a place that has one. */
typedef struct {
    uint32_t id;
    const Origin *place; /* NULL if it does not */
} Stored;

typedef struct {
    Extent extent;
    unsigned first_op, op_count; /* in Analysis.ops; an op's arguments count from the first, as 1 */
    uint64_t taken;              /* where it jumps or calls to, or 0 */
    IrSet unseen_writes;         /* registers that it changes with no `set` */
    bool continues;              /* to the next instruction, perhaps after a call */
    bool is_target, is_reached;
    bool is_stale;       /* `state` has changed since it was last followed */
    State *state;        /* of a target that has been reached */
    GPtrArray *pointers; /* the Locations of pointers that are in registers here, or NULL */
    GPtrArray *cases;    /* the Insns that it jumps to, from cases_find; or NULL */
    unsigned bound;      /* if not 0, a comparison has just shown some number to be below this */
    Stored stored[2];    /* by its first two accesses */
} Insn;

/* Eight bytes of the frame that hold no variable for good, and whose contents are followed. */
typedef struct {
    int64_t offset;
    int saves; /* the caller's register that is saved in it, or -1 */
} Slot;

typedef struct {
    Namer *namer;
    const char *name;
    Function *function; /* NULL without DWARF */
    uint64_t entry;
    GArray *insns, *ops;
    GPtrArray *in_memory; /* Locations */
    Slot slots[MAX_SLOTS];
    unsigned slot_count;
    GHashTable *origins;
    GPtrArray *walked;  /* the Types whose pointers the function moves as through an array */
    GPtrArray *cast;    /* the Types that it shows to be the beginnings of larger ones */
    GHashTable *tables; /* the addresses of its jump tables */
    GHashTable *stored; /* by a value's id, the Origin that types it; NULL if stores disagree */
    bool has_learnt;    /* a type or a target, without which the flow so far may be wrong */
    int64_t allowance;  /* of work */

    /* The instruction being followed. */
    Insn *insn;
    const IrOp *access; /* the op, and how many accesses of the instruction came before */
    unsigned ordinal;
    bool reads_case; /* see cases_find */
    Site *site;      /* the last to be described */
    unsigned bound;  /* the latest Insn.bound on the way here */
    State *state;
    bool is_final; /* the states no longer change, and sites are being described */
} Analysis;

/* --- body.c --- */

/* Appends the instructions of some code. False if the function is then too large. */
bool body_read(Analysis *analysis, Extent code);
/* Marks the targets of jumps, and attaches the function's locations. */
void body_link(Analysis *analysis);
/* The instruction that starts at `address`, or NULL. */
Insn *body_find(const Analysis *analysis, uint64_t address);
/* The instruction that entry `index` of a jump table leads to, or NULL. */
Insn *body_case(const Analysis *analysis, uint64_t table, unsigned entry_size, unsigned index);
/* The instruction that it goes on to, perhaps after a call; or NULL. */
Insn *body_next(const Analysis *analysis, Insn *insn);

static inline const IrOp *body_ops(const Analysis *analysis, const Insn *insn)
{
    return &g_array_index(analysis->ops, IrOp, insn->first_op);
}

static inline const IrOp *body_last_op(const Analysis *analysis, const Insn *insn)
{
    return &body_ops(analysis, insn)[insn->op_count - 1];
}

/* Fills in `size`, `reads` and `writes`. */
void access_from_op(const IrOp *op, Access *access);

/* --- cases.c --- */

/* Whether the current access reads a jump table at `table`. If so, the jump gets its `cases`. */
bool cases_find(Analysis *analysis, uint64_t table);
/* Sets Insn.bound after the current branch, if that tests flags against a small constant. `values`
 * are those of its ops. */
void cases_note_bound(Analysis *analysis, const Value *values);

/* --- flow.c --- */

/* What a register holds if it may hold either. */
Value flow_merge(Analysis *analysis, Value old, Value new);
/* Describes every site. False, with none described, if that is too much work. */
bool flow_run(Analysis *analysis);

/* --- step.c --- */

/* Applies the current instruction to the current state. Returns where an indirect jump goes. */
Value step(Analysis *analysis);

/* --- pointer.c --- */

const Origin *origin_of(Analysis *analysis, Origin origin);
/* The pointer that a Location in Insn.pointers says its register holds. */
Value pointer_from_location(Analysis *analysis, const Location *location);
/* Gives the registers at the entry what the calling convention says of them. */
void pointer_bind_arguments(Analysis *analysis, Value *registers);
/* Gives the registers what DWARF says of them at the current instruction. */
void pointer_bind(Analysis *analysis);
/* Notes it if a pointer has moved by whole elements, given that it points to a `type`. */
void pointer_note_walk(Analysis *analysis, const Value *pointer, const Type *type);
/* Notes that a pointer to a `type` has been used for something else. */
void pointer_note_cast(Analysis *analysis, const Type *type);
/* Whether Analysis.walked or Analysis.cast has the type. */
bool types_contain(const GPtrArray *types, const Type *type);

/* --- stored.c --- */

/* Whether a value could be a pointer to anything. */
bool stored_is_untyped(const Value *value);
/* Notes that the current instruction stores a value. `place` is NULL unless that is in a pointer.
 */
void stored_note(Analysis *analysis, const Value *value, const Origin *place);
/* Makes Analysis.stored from what a round has noted. */
void stored_learn(Analysis *analysis);
/* Gives a value the type of the place in which it is stored, if there is one. */
void stored_apply(const Analysis *analysis, Value *value);

/* --- signature.c --- */

const Signature *signature_of(Namer *namer, Function *function);

/* --- lookup.c --- */

/* What is at an address. */
typedef struct {
    AccessClass class;
    Loss loss;          /* if it is unknown */
    const char *detail; /* for a class with no name */
    Value target;
    const Variable *variable; /* unless it is reached through a pointer */
    const Location *location; /* of a local one */
    bool from_symbol;
    bool is_address;  /* of the variable, which is kept elsewhere */
    unsigned ahead;   /* elements by which the constant part fell short of the array */
    char element[24]; /* "[2]" or "[]", after a pointer to the first of several */
    Part part;
} Found;

/* Of `probe`, only the size and kind are given. */
void lookup(Analysis *analysis, Value target, Probe probe, Found *found);
/* Whether two addresses with the same base lie in one array. */
bool lookup_same_array(Analysis *analysis, Value old, Value new);

/* --- describe.c --- */

/* The text belongs to the Namer. */
const char *describe_expression(const Analysis *analysis, const Found *found);
/* Makes the Site of the current access. */
void describe_site(Analysis *analysis, const Found *found);

#endif
