/* What tbstats knows of each guest processor: how to read its instructions. */
#ifndef TOOLS_DECODER_H
#define TOOLS_DECODER_H

#include "store/profile.h"

typedef struct {
    const char *arch; /* IrGuest.name */
    size_t (*disassemble)(const uint8_t *bytes, size_t size, uint64_t pc, char *text, size_t room);
    /* The instruction's name in the manual, without aliases or compressed forms. It is static. */
    const char *(*opcode)(const ProfileInsn *insn);
} Decoder;

const Decoder *decoder_find(const StoreRun *run, GError **error);

#endif
