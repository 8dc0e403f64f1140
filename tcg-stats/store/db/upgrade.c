#include "store/db/upgrade.h"

#include "base/counts.h"
#include "store/db/schema.h"

/* Format 1 packed small figures into `shape`, `origin` and `sizes0` to `sizes2`, kept a block's
 * most executed translation in the block's row, and had edges in JSON objects with packed keys. It
 * had a row for each thread wherever threads counted, and a path in each process's. */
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
    "DROP TABLE packed_edges;"

    "ALTER TABLE process_rows RENAME TO old_processes;"
    "ALTER TABLE thread_rows RENAME TO old_threads;"
    "ALTER TABLE phase_rows RENAME TO old_phases;"

    "CREATE TABLE program_rows (run, program, path, PRIMARY KEY (run, program)) WITHOUT ROWID;"
    "INSERT INTO program_rows SELECT run, row_number() OVER (PARTITION BY run ORDER BY program),"
    "  program FROM (SELECT DISTINCT run, program FROM old_processes);"
    "CREATE TABLE process_rows (run, process, pid, parent, program, ending, code, flushes, retired,"
    "  PRIMARY KEY (run, process)) WITHOUT ROWID;"
    "INSERT INTO process_rows SELECT run, process, pid, parent,"
    "  dense_rank() OVER (PARTITION BY run ORDER BY program), ending, code, flushes, retired"
    "  FROM old_processes;"

    "CREATE TABLE phase_rows (run, phase, name, PRIMARY KEY (run, phase)) WITHOUT ROWID;"
    "INSERT INTO phase_rows SELECT run, phase, name FROM old_phases GROUP BY run, phase;"
    "CREATE TABLE phase_sample_rows (run, thread, phase, samples,"
    "  PRIMARY KEY (run, thread, phase)) WITHOUT ROWID;"
    "INSERT INTO phase_sample_rows SELECT run, thread, phase, samples FROM old_phases WHERE "
    "samples;"

    "CREATE TABLE thread_rows (run, thread, process, tid, retired, samples, list,"
    "  PRIMARY KEY (run, thread)) WITHOUT ROWID;"
    "INSERT INTO thread_rows SELECT run, thread, process, tid, retired, samples, thread"
    "  FROM old_threads;"
    "CREATE VIEW old_events AS"
    "  SELECT run, thread, (3 << 60) + (((block - 1) << 6) + insn << 3) AS key, stops AS count"
    "  FROM event_rows UNION ALL"
    "  SELECT run, thread, (4 << 60) + ((block - 1) << 6) + insn, samples FROM event_rows;"
    "CREATE TABLE count_rows (run, list, base, changes, PRIMARY KEY (run, list));"
    "INSERT INTO count_rows SELECT run, 0, NULL, pack_counts(key, count) FROM old_events"
    "  GROUP BY run;"
    "INSERT INTO count_rows SELECT run, thread, NULL, pack_counts(key, count)"
    "  FROM (SELECT * FROM old_events UNION ALL SELECT run, thread, NULL, counts FROM old_threads)"
    "  GROUP BY run, thread;"

    "DROP VIEW old_events; DROP TABLE old_processes; DROP TABLE old_threads;"
    "DROP TABLE old_phases; DROP TABLE event_rows;";

/* The aggregate pack_counts(KEY, COUNT). With a NULL key, the count is LEB128 pairs of both. */
static void add_to_pack(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values)
{
    GArray **list = sqlite3_aggregate_context(context, sizeof(void *));
    if (!list) {
        sqlite3_result_error_nomem(context);
        return;
    }
    *list = *list ?: counts_new();
    if (sqlite3_value_type(values[0]) != SQLITE_NULL) {
        counts_add(*list, sqlite3_value_int64(values[0]), sqlite3_value_int64(values[1]));
        return;
    }
    const void *pairs = sqlite3_value_blob(values[1]);
    for (ByteReader rest = bytes_reader(pairs, sqlite3_value_bytes(values[1])); rest.left;) {
        uint64_t key = bytes_leb128(&rest);
        counts_add(*list, key, bytes_leb128(&rest));
    }
}

static void finish_pack(sqlite3_context *context)
{
    GArray **held = sqlite3_aggregate_context(context, 0);
    if (!held)
        return;
    g_autoptr(GArray) list = *held;
    g_autoptr(GString) packed = g_string_new(NULL);
    counts_tidy(list);
    counts_pack((const SortKey *)list->data, list->len, (ByteReader){0}, packed);
    sqlite3_result_blob64(context, packed->str, packed->len, SQLITE_TRANSIENT);
}

/* The statements that take the rows from each format to the next, where any must move: new tables,
 * views and last columns come from schema_define. A released step never changes. */
static const char *const steps[STORE_FORMAT] = {[1] = unpack_format_1};

void upgrade_store(Store *store, int format)
{
    /* So that views, the user's own among them, do not follow a table that is renamed. */
    store_exec(store, "PRAGMA legacy_alter_table = ON");
    sqlite3_create_function(store_connection(store), "pack_counts", 2, SQLITE_UTF8, NULL, NULL,
                            add_to_pack, finish_pack);
    for (int from = format; format > 0 && from < STORE_FORMAT; from++)
        store_exec(store, "%s", steps[from] ?: "");
    schema_define(store);
}
