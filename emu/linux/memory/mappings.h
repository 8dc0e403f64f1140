/* The table of what the guest has mapped, in order of address. Finding a mapping or a gap takes
 * logarithmic time. It makes no system call and has no lock; space.c provides both. Pointers into
 * it last until the next change. */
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
    bool grows;     /* MAP_GROWSDOWN */
    Module *module; /* or NULL */
    uint64_t bias;  /* a run-time address less its ELF address */
} Mapping;

/* So much below a stack is kept free, as on Linux. */
#define MAPPINGS_STACK_GAP (UINT64_C(1) << 20)

/* All zeros is an empty one. */
typedef struct {
    struct MappingNode *root;
    uint64_t bytes; /* of all its mappings */
} Mappings;

/* The first mapping that ends after `address`, or NULL. */
const Mapping *mappings_next(const Mappings *table, uint64_t address);
/* The mapping that holds `address`, or NULL. */
const Mapping *mappings_at(const Mappings *table, uint64_t address);
/* Where the last mapping that ends at or below `address` ends, or 0. */
uint64_t mappings_floor(const Mappings *table, uint64_t address);

/* A loop over the mappings that have a byte in [from, to), which must not change the table. */
#define MAPPINGS_EACH(m, table, from, to)                                           \
    for (const Mapping *(m) = mappings_next(table, from); (m) && (m)->start < (to); \
         (m) = mappings_next(table, (m)->end))

bool mappings_are_free(const Mappings *table, uint64_t start, uint64_t end);
/* Where the run of mapped pages from `start` stops, `end` at most. */
uint64_t mappings_reach(const Mappings *table, uint64_t start, uint64_t end);
/* The highest free `size` bytes in [low, high) that leave their gap to mappings that grow, or 0. */
uint64_t mappings_find_gap(const Mappings *table, uint64_t low, uint64_t high, uint64_t size);

/* Each returns whether any page that it changed had been code. */
bool mappings_remove(Mappings *table, uint64_t start, uint64_t end);
bool mappings_put(Mappings *table, Mapping mapping);
bool mappings_protect(Mappings *table, uint64_t start, uint64_t end, int prot);

/* The mapping that starts at `start` has grown down to `new_start`, over free pages. */
void mappings_extend(Mappings *table, uint64_t start, uint64_t new_start);

bool mappings_have_code(const Mappings *table, uint64_t start, uint64_t end);

#endif
