/* The ELF files that the guest has mapped as code, and names for addresses in them. Modules last as
 * long as the process. */
#ifndef EMU_LINUX_OBSERVE_MODULE_H
#define EMU_LINUX_OBSERVE_MODULE_H

#include "debug/symbols.h"
#include "emu/linux/memory/space.h"
#include "emu/linux/task/process.h"

struct Module {
    char *path;
    const char *sysroot; /* where its debug files may be, or NULL */
    uint32_t id;         /* in the recording, or REC_ANONYMOUS without one */
    uint64_t file;       /* its file_identity */
    Symbols *symbols;
    bool symbols_read;
    Module *next;
};

/* space_mmap for a thread. It finds the request's module, if that maps code of an ELF file. */
int64_t module_mmap(const Thread *thread, MapRequest request);

/* The mapping at `pc`, if that holds a module's code or a copy of it in the same place. */
bool module_find(uint64_t pc, Mapping *mapping);

/* JitHooks.fetch. */
size_t module_fetch(uint64_t pc, uint8_t *bytes, size_t room, JitCodeInfo *info);

/* The symbols of the module at `pc`, or NULL. Fills in *origin either way. */
const Symbols *module_symbols_at(uint64_t pc, RecOrigin *origin);

/* Where a guest address is. */
typedef struct {
    const char *module;   /* its file name, or NULL for anonymous code */
    uint64_t address;     /* the ELF address, or the run-time one for anonymous code */
    const char *function; /* or empty. It may point to `scratch`, so do not copy the struct */
    uint64_t offset;      /* in the function */
    SymbolScratch scratch;
} CodePlace;

/* Reads a module's symbols the first time that it is asked about. */
void module_locate(uint64_t pc, CodePlace *place);

#endif
