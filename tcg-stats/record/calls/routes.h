/* One thread's counts of indirect transfers, by translation and target. Generated code counts in a
 * small cache, and what falls out of that is added to a hash table. Both lie in the log. */
#ifndef RECORD_CALLS_ROUTES_H
#define RECORD_CALLS_ROUTES_H

#include "record/calls/transfer.h"
#include "record/log/log.h"

typedef struct {
    RecLog *log;
    RecStream *stream;
    RecCache *cache;
    size_t evictions; /* from this cache */
    RecRoute *table;  /* or NULL */
    unsigned bits;
    size_t used;
    RecRoute spare[2]; /* the cache, if the log has no room for one */
} Routes;

/* Starts an empty cache and table. Earlier ones keep their counts. */
void routes_start(Routes *routes, RecLog *log, RecStream *stream, RecCache *cache);

/* Puts a route that the cache lacks into it. */
void routes_add(Routes *routes, RecRoute route);

#endif
