/* Decoded instructions, kept for the routines, which are given only the word at each execution. The
 * table is static, and any thread may use it. */
#ifndef EMU_AARCH64_VECTOR_RECALL_H
#define EMU_AARCH64_VECTOR_RECALL_H

#include "emu/aarch64/vector/decode.h"

/* Of a word that decodes. It returns `spare`, filled in, if the table has no room. */
const A64vInsn *a64v_recall(uint32_t bits, A64vInsn *spare);

#endif
