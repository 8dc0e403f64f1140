/* The table of what the guest has mapped, in order of address. It makes no system call and has no
 * lock; space.c provides both. Pointers into it last until the next change. */
#ifndef EMU_LINUX_MEMORY_MAPPINGS_H
#define EMU_LINUX_MEMORY_MAPPINGS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Module Module;

typedef struct {
    uint64_t start, end;
    int prot;
    bool shared;
    bool was_code;  /* it has been executable, so the JIT may hold translations of it */
    Module *module; /* or NULL */
    uint64_t bias;  /* a run-time address less its ELF address */
} Mapping;

typedef struct {
    Mapping *items;
    size_t count, room;
} Mappings;

/* The index of the first mapping that ends after `address`, or the count. */
size_t mappings_search(const Mappings *table, uint64_t address);
/* The mapping that holds `address`, or NULL. */
const Mapping *mappings_at(const Mappings *table, uint64_t address);

bool mappings_are_free(const Mappings *table, uint64_t start, uint64_t end);
/* Where the run of mapped pages from `start` stops, `end` at most. */
uint64_t mappings_reach(const Mappings *table, uint64_t start, uint64_t end);
/* The highest free `size` bytes in [low, high), or 0. */
uint64_t mappings_find_gap(const Mappings *table, uint64_t low, uint64_t high, uint64_t size);

/* Each returns whether any page that it changed had been code. */
bool mappings_remove(Mappings *table, uint64_t start, uint64_t end);
bool mappings_put(Mappings *table, Mapping mapping);
bool mappings_protect(Mappings *table, uint64_t start, uint64_t end, int prot);

bool mappings_have_code(const Mappings *table, uint64_t start, uint64_t end);

#endif
