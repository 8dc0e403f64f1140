/* From the words that name a block on a command line to the block itself. */
#ifndef TOOLS_LOCATE_H
#define TOOLS_LOCATE_H

#include "store/profile.h"

#define LOCATE_BLOCK_HELP                                                                \
    "BLOCK is tb:ID, [MODULE:]ADDRESS or [MODULE:]FUNCTION[+OFFSET]. An address is in\n" \
    "hex, as objdump shows it. It means the block that starts there, or else the one\n"  \
    "that holds it."

/* Gives NULL and an error, which lists the candidates if there are several. */
const ProfileBlock *locate_block(const Profile *profile, const char *text, GError **error);

/* "FUNCTION+0xOFFSET", or just the name at its start. The caller frees it. */
char *locate_describe(const ProfileFunction *function, uint64_t address);

#endif
