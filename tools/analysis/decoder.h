/* What tbstats knows of each guest processor: how to read its instructions, and its calling
 * convention. decoder.c is the only file in tools/ that names a guest. */
#ifndef TOOLS_ANALYSIS_DECODER_H
#define TOOLS_ANALYSIS_DECODER_H

#include "ir/insn_class.h"
#include "naming/abi.h"
#include "store/profile/profile.h"

enum { DECODER_TEXT = 80 }; /* room for any instruction */

typedef struct {
    const char *arch; /* IrGuest.name */
    size_t (*disassemble)(const uint8_t *bytes, size_t size, uint64_t pc, char *text, size_t room);
    /* The instruction's name in the manual, without aliases or compressed forms. It is static. */
    const char *(*opcode)(const ProfileInsn *insn);
    /* The opcode's extension, as the manual names it but in lower case. It is static. */
    const char *(*extension)(const ProfileInsn *insn);
    InsnClass (*class)(const ProfileInsn *insn);
    unsigned (*access)(const ProfileInsn *insn); /* INSN_MASKED and so on */
    /* Whether it is a direct jump, branch or call, and to where. */
    bool (*target)(const ProfileInsn *insn, uint64_t *address);
    const Abi *abi;
    InsnDescriber *describe; /* the opcode, extension and class at once */
} Decoder;

const Decoder *decoder_find(const StoreRun *run, GError **error);

/* Its name, or NULL. No two guests use one number for different calls. */
const char *decoder_system_call(unsigned number);

/* Before any recording is saved. */
void decoder_teach_saving(void);

#endif
