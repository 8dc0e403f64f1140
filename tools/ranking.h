/* A run's counts added up by block, function, module or opcode. */
#ifndef TOOLS_RANKING_H
#define TOOLS_RANKING_H

#include "tools/decoder.h"
#include "tools/scope.h"

/* It points into the Profile. What does not apply to its kind is NULL or 0. */
typedef struct {
    const ProfileBlock *block;
    const ProfileFunction *function;
    const char *module, *opcode;
    uint64_t retired, samples;
    uint32_t blocks, translations;
    double hot_bytes, insns; /* h/g is their ratio */
} Ranked;

/* Each gives an array of Ranked, for the scope's code, in no order of rank. */
GArray *rank_blocks(const Scope *scope);
GArray *rank_functions(const Scope *scope);
GArray *rank_modules(const Scope *scope);
GArray *rank_opcodes(const Scope *scope, const Decoder *decoder);

#endif
