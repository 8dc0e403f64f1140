/* Writing a run's insn_rows and opcode_rows, in the caller's transaction. */
#ifndef STORE_SAVE_SAVE_INSNS_H
#define STORE_SAVE_SAVE_INSNS_H

#include "ir/insn_class.h"
#include "store/profile/profile.h"

/* The store knows no processor, so a program that saves runs first says how to read each guest's
 * instructions. Those of any other `arch` get no opcodes. It keeps the static string. */
void save_insns_learn(const char *arch, InsnDescriber *describe);
/* That of the run's guest, or NULL. */
InsnDescriber *save_insns_describer(Store *store, int run);

void save_insns(Store *store, int run, const Profile *profile);

#endif
