/* A run's counts added up by block, function, line, module or kind of instruction. */
#ifndef TOOLS_ANALYSIS_RANKING_H
#define TOOLS_ANALYSIS_RANKING_H

#include "tools/analysis/decoder.h"
#include "tools/analysis/scope.h"
#include "tools/analysis/sources.h"

/* It points into the Profile. What does not apply to its kind is NULL or 0. */
typedef struct {
    const ProfileBlock *block;
    const ProfileFunction *function;
    const char *module;
    const char *kind; /* an opcode, class or extension */
    const char *path; /* it and `line` are those of a LineTotal */
    int line;
    uint64_t executions, retired, samples;
    Misses misses;
    uint32_t blocks, translations;
    double hot_bytes, insns; /* h/g is their ratio */
} Ranked;

/* Each gives an array of Ranked, for the scope's code, in no order of rank. */
GArray *rank_blocks(const Scope *scope);
GArray *rank_functions(const Scope *scope);
/* A line that is in several functions of a module is one row, with the function where it retired
 * most. Each function's code that has no line is a row too. */
GArray *rank_lines(const Scope *scope, Sources *sources);
GArray *rank_modules(const Scope *scope);

typedef enum { KIND_OPCODE, KIND_CLASS, KIND_EXTENSION } InsnKind;

/* It is static. */
const char *rank_kind_of(const Decoder *decoder, InsnKind kind, const ProfileInsn *insn);
GArray *rank_kinds(const Scope *scope, const Decoder *decoder, InsnKind kind);

#endif
