/* Writing a run's insn_rows, in the caller's transaction. */
#ifndef STORE_SAVE_SAVE_INSNS_H
#define STORE_SAVE_SAVE_INSNS_H

#include "store/profile/profile.h"

void save_insns(Store *store, int run, const Profile *profile);

#endif
