/* Names for the memory accesses of a run's modules. It borrows the Profile and the StoreRun, and
 * owns all that it gives. A module's file is read when first needed; one that is missing, has
 * changed since the run or has damaged debug information gives one warning. */
#ifndef TOOLS_ANALYSIS_DATA_NAMES_H
#define TOOLS_ANALYSIS_DATA_NAMES_H

#include "naming/naming.h"
#include "store/profile/profile.h"

typedef struct DataNames DataNames;

/* NULL, with an error, if this version does not know the run's processor. */
DataNames *data_names_new(const Profile *profile, const StoreRun *run, GError **error);
/* Also prints the warnings on standard error. */
void data_names_free(DataNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataNames, data_names_free)

const Abi *data_names_abi(const DataNames *names);

/* NULL for anonymous code, and if the file cannot be used. */
Namer *data_names_module(DataNames *names, uint32_t index);

/* The first of the instruction's accesses, or NULL. Without the module's file, its class is
 * unknown. */
const Access *data_names_access(DataNames *names, const ProfileInsn *insn);

/* "{ xy->max_y, struct xyarray }", "{ save ra }" or "{ ? }" for each access, or NULL. */
const char *data_names_label(DataNames *names, const ProfileInsn *insn);

/* The name with "<...>" for each long list of template arguments. The caller frees it. */
char *data_abbreviate(const char *name);

#endif
