/* A translation's *detail*: its IR before and after optimisation, its host code and its spans, as
 * one string of bytes. The store keeps these bytes as they are, so their layout is fixed. */
#ifndef RECORD_CODE_DETAIL_H
#define RECORD_CODE_DETAIL_H

#include "record/code/listing.h"

/* The room that writing it needs; 0 if it has no detail, or one too large to keep. */
size_t rec_detail_room(const RecTranslation *translation);
/* Returns its size. */
size_t rec_detail_write(const RecTranslation *translation, uint8_t *detail);

/* It owns all that it points to. */
typedef struct {
    uint64_t pc; /* the block's run-time address */
    RecBytes ir, ir_opt;
    HostCode host;
} RecDetail;

/* A copy of the detail that starts `bytes`, which the caller frees with g_free; NULL if it is cut.
 */
RecDetail *rec_detail_read(const uint8_t *bytes, size_t size);

#endif
