#include "store/db/upgrade.h"

#include "store/db/schema.h"

/* Format 1 packed small figures into `shape`, `origin` and `sizes0` to `sizes2`, kept a block's
 * most executed translation in the block's row, and had edges in JSON objects with packed keys. */
static const char unpack_format_1[] =
    "DROP TABLE IF EXISTS sqlite_stat1;"
    "ALTER TABLE block_rows RENAME TO packed_blocks;"
    "ALTER TABLE translation_rows RENAME TO packed_translations;"
    "ALTER TABLE edge_rows RENAME TO packed_edges;"

    "CREATE TABLE block_rows (run, block, function, addr, guest_insns, guest_bytes, indirect,"
    "  translation, executions, retired, samples, translations, invalidations, spanning,"
    "  PRIMARY KEY (run, block)) WITHOUT ROWID;"
    "INSERT INTO block_rows SELECT run, block, function, addr, shape & 255, shape >> 8 & 4095,"
    "  nullif(shape >> 20 & 15, 0), translation, executions,"
    "  executions * (shape & 255) - ifnull(unretired, 0),"
    "  CASE WHEN sample_hz THEN ifnull(samples, 0) END,"
    "  shape >> 24, ifnull(invalidations, 0), ifnull(spanning, 0)"
    "  FROM packed_blocks LEFT JOIN block_extra_rows USING (run, block)"
    "  LEFT JOIN run_rows USING (run);"

    "CREATE TABLE translation_rows (run, translation, block, process, region, promoted,"
    "  invalidated, spanning, executions, detail, ops, ops_opt, host_bytes, host_insns,"
    "  cold_bytes, probe_bytes, spills, syncs, fills, helper_calls,"
    "  PRIMARY KEY (run, translation)) WITHOUT ROWID;"
    "INSERT INTO translation_rows SELECT run, translation, block, origin >> 20,"
    "  translation - (origin >> 4 & 65535), origin & 1, origin >> 1 & 1, origin >> 2 & 1,"
    "  entries, nullif(detail, 0),"
    "  sizes0 & 65535, sizes0 >> 16 & 65535, sizes0 >> 32 & 65535, sizes0 >> 48 & 65535,"
    "  sizes1 & 65535, sizes1 >> 16 & 65535, sizes1 >> 32 & 65535, sizes1 >> 48 & 65535,"
    "  sizes2 & 65535, sizes2 >> 16 & 65535"
    "  FROM (SELECT * FROM packed_translations UNION ALL"
    "    SELECT run, block, translation, origin, entries, detail, sizes0, sizes1, sizes2"
    "    FROM packed_blocks)"
    "  ORDER BY run, translation;"

    "CREATE TABLE edge_rows (run, source, edge, target, kind, count,"
    "  PRIMARY KEY (run, source, edge)) WITHOUT ROWID;"
    "INSERT INTO edge_rows SELECT run, source,"
    "  row_number() OVER (PARTITION BY run, source ORDER BY part, member), target, kind, count"
    "  FROM (SELECT run, first_source + (j.key >> 4 & 63) AS source, e.rowid AS part,"
    "    j.id AS member, nullif(j.key >> 10, 0) AS target, j.key & 15 AS kind, j.value AS count"
    "    FROM packed_edges e, json_each(edges) j);"

    "DROP TABLE packed_blocks; DROP TABLE block_extra_rows; DROP TABLE packed_translations;"
    "DROP TABLE packed_edges;";

/* The statements that take the rows from each format to the next, where any must move: new tables,
 * views and last columns come from schema_define. A released step never changes. */
static const char *const steps[STORE_FORMAT] = {[1] = unpack_format_1};

void upgrade_store(Store *store, int format)
{
    /* So that views, the user's own among them, do not follow a table that is renamed. */
    store_exec(store, "PRAGMA legacy_alter_table = ON");
    for (int from = format; format > 0 && from < STORE_FORMAT; from++)
        store_exec(store, "%s", steps[from] ?: "");
    schema_define(store);
}
