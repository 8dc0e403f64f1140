/* How the elements that vector instructions work on are counted. */
#ifndef RECORD_CODE_ELEMENTS_H
#define RECORD_CODE_ELEMENTS_H

#include <stdint.h>

/* A *shape* holds log2 of an element's bytes in bits 4:3. Bits 2:0 are the signed log2 of how many
 * registers make one operand, so that REC_NO_SHAPE is free for a thread that has chosen none. */
enum { REC_SHAPE_COUNT = 32, REC_NO_SHAPE = 4 };

#endif
