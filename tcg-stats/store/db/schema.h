/* The store's tables and views, and how its rows pack their small fields. */
#ifndef STORE_DB_SCHEMA_H
#define STORE_DB_SCHEMA_H

#include "record/log/format.h"
#include "store/db/connection.h"

/* Step N brings a store from format N to N + 1, in its caller's transaction. */
typedef void StoreStep(Store *store);

typedef struct {
    StoreStep *const *steps;
    int format; /* the number of steps */
} StoreSchema;

/* This build's. */
extern const StoreSchema store_schema;

/* Saving a row costs time for each column, so small figures share one. The views in schema.c take
 * them apart with the same numbers. */
enum {
    SHAPE_BYTES_SHIFT = 8, /* block_rows.shape, above guest_insns */
    SHAPE_INDIRECT_SHIFT = 20,
    SHAPE_TRANSLATIONS_SHIFT = 24,

    ORIGIN_PROMOTED = 1, /* the `origin` of a translation */
    ORIGIN_INVALIDATED = 2,
    ORIGIN_SPANNING = 4,
    ORIGIN_MEMBER_SHIFT = 4, /* 16 bits: its id less its region's */
    ORIGIN_PROCESS_SHIFT = 20,

    SIZES_COLUMNS = 3, /* RecSmallMetrics as it lies in memory: four figures to a column */

    EDGE_SOURCE_SHIFT = 4, /* a key in edge_rows.edges, above the kind */
    EDGE_TARGET_SHIFT = 10,
    EDGE_ROW_SOURCES = 1 << (EDGE_TARGET_SHIFT - EDGE_SOURCE_SHIFT),
};

/* call_rows.nodes, joined in order of `part`, are the nodes of every thread's call tree, in LEB128.
 * A root is 0 and its thread. Any other node is how many nodes back its parent is; twice its
 * function's id (0 if none of it ran), plus 1 if it is folded; its calls; and its retired.
 *
 * interval_rows.counts are LEB128 pairs: a block's index less the one before, and its retired. */

_Static_assert(sizeof(RecSmallMetrics) == 20, "a new metric goes last, and into the views");

/* A translation's columns, the same in block_rows and translation_rows. */
#define TRANSLATION_COLUMNS "translation, origin, entries, detail, sizes0, sizes1, sizes2"
enum { TRANSLATION_COLUMN_COUNT = 4 + SIZES_COLUMNS };

#endif
