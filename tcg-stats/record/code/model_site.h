/* What a region says of its probes for -model. */
#ifndef RECORD_CODE_MODEL_SITE_H
#define RECORD_CODE_MODEL_SITE_H

#include "record/model.h"

/* A place in a region where the model is asked. That of a first-level cache has a second counter,
 * for the last level. */
typedef struct {
    uint32_t counter;
    uint8_t translation, insn; /* indexes, in the region and in the block */
    uint8_t kind;              /* MissKind, but never MISS_ll_misses */
} ModelSite;

#endif
