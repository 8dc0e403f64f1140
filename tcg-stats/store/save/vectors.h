/* The part of a digest that says how many elements vector instructions worked on. */
#ifndef STORE_SAVE_VECTORS_H
#define STORE_SAVE_VECTORS_H

#include "ir/insn_class.h"
#include "store/save/digest.h"

/* Adds what one thread did in the region at `place`; the arrays are those of a RecFlowVisitor. */
void digest_vectors(DigestWork *work, size_t place, uint32_t thread, const uint64_t *executions,
                    const uint64_t *counters);

/* Without `describe` the rows have no opcode. */
void save_vectors(Store *store, int run, const Digest *digest, InsnDescriber *describe);

#endif
