/* How well a run's code used its vector instructions. */
#ifndef TOOLS_ANALYSIS_VECTOR_USE_H
#define TOOLS_ANALYSIS_VECTOR_USE_H

#include "tools/analysis/decoder.h"
#include "tools/analysis/scope.h"

enum { VECTOR_WIDTHS = 4, VECTOR_GROUPS = 7 };

/* The totals of some instructions. docs/metrics.md defines them. */
typedef struct {
    uint64_t retired, vector_insns, vsets, elements, capacity;
    uint64_t accesses, masked, strided, indexed;
    /* By log2 of bytes, and of eighths; the last is for a processor with no groups. */
    uint64_t by_shape[VECTOR_WIDTHS][VECTOR_GROUPS + 1];
} VectorUse;

/* The counts of a scope's chosen threads. It borrows the scope. */
typedef struct Vectors Vectors;

Vectors *vectors_load(const Invocation *call, const Scope *scope, GError **error);
void vectors_free(Vectors *vectors);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vectors, vectors_free)

bool vectors_ran(const Vectors *vectors);

/* Adds an instruction with the counts that it had in `block`, or if that is NULL in all. */
void vector_use_add(VectorUse *use, const Vectors *vectors, const ProfileBlock *block,
                    const ProfileInsn *insn);

typedef struct {
    unsigned sew;                 /* 0 if there is none */
    double lmul;                  /* 0 if there are no groups */
    char text[sizeof "e64,mf8+"]; /* as an assembler has it, and "+" if there were others too */
} VectorShape;

/* The one under which most of the instructions ran. */
VectorShape vector_use_shape(const VectorUse *use);

/* Text shows `shape` in place of the first two. */
#define VECTOR_USE_COLUMNS "sew lmul shape mean_vl fill"

/* Fills those cells. They are blank if there is no vector instruction. */
void vector_use_cells(Table *table, const VectorUse *use);

#endif
