/* The text of the instructions of base/insns.h, as objdump prints it but for its comments. */
#ifndef EMU_AARCH64_BASE_TEXT_H
#define EMU_AARCH64_BASE_TEXT_H

#include "emu/aarch64/base/decode.h"

void a64_base_text(const A64Row *row, uint32_t word, uint64_t pc, char *text, size_t room);

#endif
