/* The parts of `tbstats order`: merging runs into one order, writing it for a linker, and checking
 * a program against it. An Ordering owns its entries, and copies what it is given. */
#ifndef TOOLS_COMMANDS_ORDER_ORDER_H
#define TOOLS_COMMANDS_ORDER_ORDER_H

#include "tools/analysis/linkage.h"
#include "tools/cli/table.h"

#include <stdio.h>

/* --- Merging (methods.c) --- */

#define ORDER_METHODS(X) X(call_order) X(call_order_fair) X(frequency) X(alphabetical)

#define X(name) ORDER_##name,
typedef enum { ORDER_METHODS(X) } OrderMethod;
#undef X

typedef struct {
    char *symbol;
    uint64_t size, calls;
    GPtrArray *successors; /* the entry that came next, in each run */
    GPtrArray *aliases;    /* its other names, as strings */
} OrderEntry;

typedef struct {
    GPtrArray *entries; /* in order of first call, the earlier runs first */
    GHashTable *by_symbol;
    GPtrArray *starts; /* the first entry of each run */
} Ordering;

Ordering *ordering_new(void);
void ordering_free(Ordering *ordering);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ordering, ordering_free)

/* Adds the named functions of the module that ran. `linkage`, which gives aliases, may be NULL. */
void ordering_add_run(Ordering *ordering, const Profile *profile, uint32_t module,
                      const Linkage *linkage);

/* The entries in the method's order. The array borrows them. */
GPtrArray *ordering_arrange(const Ordering *ordering, OrderMethod method);

/* --- Writing (write.c) --- */

void order_write_lld(const GPtrArray *entries, FILE *out);
void order_write_ld(const GPtrArray *entries, FILE *out);

/* --- Checking (verify.c) --- */

typedef struct OrderCheck OrderCheck;

OrderCheck *order_check_new(const char *program, GError **error);
void order_check_free(OrderCheck *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrderCheck, order_check_free)

/* Notes the pages that the run touched, unless it is of another build than the first. */
void order_check_add_run(OrderCheck *check, const Profile *profile, uint32_t module);
Table *order_check_table(const OrderCheck *check, const GPtrArray *entries);

#endif
