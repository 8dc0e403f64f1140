/* An ELF file's functions as a linker knows them: each under all its aliases. A Linkage owns its
 * symbols. */
#ifndef TOOLS_ANALYSIS_LINKAGE_H
#define TOOLS_ANALYSIS_LINKAGE_H

#include "store/profile/profile.h"

typedef struct LinkSymbol {
    const char *name;
    uint64_t address, size;
    unsigned local; /* 0 for a global; else its place, from 1, among the locals of this name */
    const struct LinkSymbol *alias;    /* the next at this address, or NULL */
    const struct LinkSymbol *namesake; /* the one before with this name, or NULL */
} LinkSymbol;

typedef struct Linkage Linkage;

Linkage *linkage_open(const char *path, const char *sysroot, GError **error);
/* Fails if the file is not the one that ran. */
Linkage *linkage_open_module(const ProfileModule *module, const char *sysroot, GError **error);
void linkage_free(Linkage *linkage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Linkage, linkage_free)

/* The first symbol at the address, or NULL. */
const LinkSymbol *linkage_at(const Linkage *linkage, uint64_t address);

/* Of the symbols with this name, the one nearest in size; or NULL. */
const LinkSymbol *linkage_named(const Linkage *linkage, const char *name, uint64_t size);

/* The file's code at the address, or NULL if it has not that much. */
const uint8_t *linkage_code(const Linkage *linkage, uint64_t address, uint64_t size);

/* The index of the module that `pattern` names, or -1 if there is none. Several are an error. */
bool linkage_choose_module(const Profile *profile, const char *pattern, int *module,
                           GError **error);

/* Whether the function has no symbol, and so is called sub_ADDRESS. */
bool linkage_is_nameless(const ProfileFunction *function);

#endif
