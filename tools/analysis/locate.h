/* From the words that name code on a command line to the code itself, and back. */
#ifndef TOOLS_ANALYSIS_LOCATE_H
#define TOOLS_ANALYSIS_LOCATE_H

#include "store/profile/profile.h"
#include "tools/cli/table.h"

#define LOCATE_BLOCK_HELP                                                                \
    "BLOCK is tb:ID, [MODULE:]ADDRESS or [MODULE:]FUNCTION[+OFFSET]. An address is in\n" \
    "hex, as objdump shows it. It means the block that starts there, or else the one\n"  \
    "that holds it."

#define LOCATE_FUNCTION_HELP                                                             \
    "FUNCTION is [MODULE:]NAME, or any address or tb:ID within it. A C++ or Rust name\n" \
    "may leave out its parameters, template arguments and outer scopes."

/* Gives NULL and an error, which lists the candidates if there are several. */
const ProfileBlock *locate_block(const Profile *profile, const char *text, GError **error);

/* The same for the function that holds what the text names. */
const ProfileFunction *locate_function(const Profile *profile, const char *text, GError **error);

/* The same for the instruction that starts at the place. */
bool locate_insn(const Profile *profile, const char *text, ProfileInsn *insn, GError **error);

/* In hex, with or without 0x. */
bool locate_parse_address(const char *text, uint64_t *address);

/* The function that holds an address, if any of it ran; else NULL. */
const ProfileFunction *locate_function_at(const Profile *profile, uint32_t module,
                                          uint64_t address);

/* Fills the cells block, module, addr and function, which in text has the offset. Joined runs
 * have no block ids. */
void locate_block_cells(Table *table, const Profile *profile, uint32_t block, Format format);

/* "FUNCTION+0xOFFSET", or just the name at its start. The caller frees it. */
char *locate_describe(const ProfileFunction *function, uint64_t address);

#endif
