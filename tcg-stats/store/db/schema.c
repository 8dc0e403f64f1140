#include "store/db/schema.h"

/* clang-format off */
#define TRANSLATION_DEFINITIONS                                                                    \
    "translation INTEGER, origin, entries INTEGER, detail, sizes0, sizes1, sizes2"

static const char tables[] =
    /* The tcg-stats that took each step. Earlier ones read this, so no step may change it. */
    "CREATE TABLE format_history (format INTEGER PRIMARY KEY, version TEXT);\n"

    "CREATE TABLE run_rows (run INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, label TEXT,\n"
    "  command TEXT, arch TEXT, cpu TEXT, options TEXT, sysroot TEXT, version TEXT,\n"
    "  started_us INTEGER, ended_us INTEGER, jit INTEGER, exec INTEGER, sample_hz INTEGER,\n"
    "  pt_source TEXT, pt_ring INTEGER, pt_max INTEGER, pt_only TEXT,\n"
    "  state TEXT NOT NULL, exit_status INTEGER, signal INTEGER, retired INTEGER, dialect TEXT,\n"
    "  calls INTEGER, bbv INTEGER, vartrace INTEGER, vartrace_located INTEGER, vartrace_only TEXT);\n"

    "CREATE TABLE process_rows (run INTEGER, process INTEGER, pid INTEGER, parent INTEGER,\n"
    "  program TEXT, ending INTEGER, code INTEGER, flushes INTEGER, retired INTEGER,\n"
    "  PRIMARY KEY (run, process)) WITHOUT ROWID;\n"

    /* `counts` is Digest.thread_counts, or NULL for a run's only thread. */
    "CREATE TABLE thread_rows (run INTEGER, thread INTEGER, process INTEGER, tid INTEGER,\n"
    "  retired INTEGER, samples INTEGER, counts BLOB, PRIMARY KEY (run, thread));\n"

    "CREATE TABLE phase_rows (run INTEGER, thread INTEGER, phase INTEGER, name TEXT,\n"
    "  samples INTEGER, PRIMARY KEY (run, thread, phase)) WITHOUT ROWID;\n"

    "CREATE TABLE module_rows (run INTEGER, module INTEGER, name TEXT, path TEXT, build_id TEXT,\n"
    "  PRIMARY KEY (run, module)) WITHOUT ROWID;\n"

    "CREATE TABLE function_rows (run INTEGER, function INTEGER, module INTEGER, name TEXT,\n"
    "  addr INTEGER, size INTEGER, retired INTEGER, calls INTEGER, samples INTEGER,\n"
    "  first_call INTEGER, PRIMARY KEY (run, function)) WITHOUT ROWID;\n"

    /* A block's row also holds its most-executed translation; translation_rows has the others. */
    "CREATE TABLE block_rows (run INTEGER, block INTEGER, " TRANSLATION_DEFINITIONS ",\n"
    "  function INTEGER, addr INTEGER, shape, executions INTEGER,\n"
    "  PRIMARY KEY (run, block)) WITHOUT ROWID;\n"

    /* Joined in order of `part`: each block's guest bytes, and then its instructions' sizes. */
    "CREATE TABLE code_rows (run INTEGER, part INTEGER, code BLOB, PRIMARY KEY (run, part));\n"

    /* Only for the few blocks in which one of these is not 0. `unretired` is executions times
     * guest_insns, less retired. */
    "CREATE TABLE block_extra_rows (run INTEGER, block INTEGER, unretired INTEGER,\n"
    "  samples INTEGER, invalidations INTEGER, spanning INTEGER,\n"
    "  PRIMARY KEY (run, block)) WITHOUT ROWID;\n"

    "CREATE TABLE translation_rows (run INTEGER, block INTEGER, " TRANSLATION_DEFINITIONS ",\n"
    "  PRIMARY KEY (run, translation)) WITHOUT ROWID;\n"

    "CREATE TABLE event_rows (run INTEGER, block INTEGER, insn INTEGER, thread INTEGER,\n"
    "  stops INTEGER, samples INTEGER, PRIMARY KEY (run, block, insn, thread)) WITHOUT ROWID;\n"

    /* The next two hold many rows of their views in each of their own, as JSON objects.
     * `executions` has a count, and the offsets that had it, for each run of instructions. The other
     * two lead from an offset, or from an edge's key, to a count. */
    "CREATE TABLE insn_rows (run INTEGER, function INTEGER, addr INTEGER, executions TEXT,\n"
    "  samples TEXT, PRIMARY KEY (run, function, addr)) WITHOUT ROWID;\n"

    "CREATE TABLE edge_rows (run INTEGER, first_source INTEGER, edges TEXT);\n"
    "CREATE INDEX edge_rows_by_source ON edge_rows (run, first_source);\n"

    "CREATE TABLE call_rows (run INTEGER, part INTEGER, nodes BLOB, PRIMARY KEY (run, part));\n"

    "CREATE TABLE interval_rows (run INTEGER, thread INTEGER, number INTEGER, counts BLOB,\n"
    "  PRIMARY KEY (run, thread, number));\n"

    /* The value sites of one translation after another, as RecSites lie in memory. */
    "CREATE TABLE site_rows (run INTEGER, part INTEGER, sites BLOB, PRIMARY KEY (run, part));\n"

    /* With -vartrace: what a process adds to a module's addresses. */
    "CREATE TABLE bias_rows (run INTEGER, process INTEGER, module INTEGER, bias INTEGER,\n"
    "  PRIMARY KEY (run, process, module, bias)) WITHOUT ROWID;\n"

    /* A translation's `detail`, less `start`, is its place in `details`. */
    "CREATE TABLE detail_rows (run INTEGER, start INTEGER, details BLOB,\n"
    "  PRIMARY KEY (run, start));\n";

#define SIZES_BEFORE_PROBES                                                                        \
    "  sizes0 & 65535 AS ops, sizes0 >> 16 & 65535 AS ops_opt,\n"                                  \
    "  sizes0 >> 32 & 65535 AS host_bytes, sizes0 >> 48 & 65535 AS host_insns,\n"                  \
    "  sizes1 & 65535 AS cold_bytes,\n"
#define SIZES_AFTER_PROBES                                                                         \
    "  sizes1 >> 32 & 65535 AS spills, sizes1 >> 48 & 65535 AS syncs,\n"                           \
    "  sizes2 & 65535 AS fills, sizes2 >> 16 & 65535 AS helper_calls"
#define TRANSLATION_SELECT                                                                         \
    "SELECT run, CAST(origin >> 20 AS INT) AS process, translation, block,\n"                      \
    "  CAST(translation - (origin >> 4 & 65535) AS INT) AS region, entries AS executions,\n"      \
    SIZES_BEFORE_PROBES "  sizes1 >> 16 & 65535 AS probe_bytes,\n" SIZES_AFTER_PROBES ",\n"        \
    "  origin & 1 AS promoted, origin >> 1 & 1 AS invalidated\n"
#define INDIRECT_KINDS "WHEN 5 THEN 'indirect-jump' WHEN 6 THEN 'indirect-call' WHEN 7 THEN 'return'"
#define JOIN_MODULE "LEFT JOIN module_rows m ON m.run = f.run AND m.module = f.module"

static const char views[] =
    "CREATE VIEW runs AS SELECT run, uuid, label, command, arch, cpu, version, options,\n"
    "  pt_source, state, exit_status, signal, retired,\n"
    "  datetime(started_us / 1000000, 'unixepoch') AS started,\n"
    "  (ended_us - started_us) / 1e6 AS seconds, nullif(sample_hz, 0) AS sample_hz\n"
    "FROM run_rows;\n"

    "CREATE VIEW modules AS SELECT run, name AS module, path, build_id FROM module_rows;\n"

    "CREATE VIEW processes AS SELECT run, process, pid, parent, program, retired,\n"
    "  CASE ending WHEN 0 THEN 'exit' WHEN 1 THEN 'signal' WHEN 2 THEN 'exec' END AS ended_by,\n"
    "  CASE ending WHEN 0 THEN code END AS exit_status,\n"
    "  CASE ending WHEN 1 THEN code END AS signal, flushes\n"
    "FROM process_rows;\n"

    "CREATE VIEW threads AS SELECT run, process, thread, tid, retired, samples FROM thread_rows;\n"

    "CREATE VIEW phases AS SELECT run, thread, name AS phase, samples FROM phase_rows;\n"

    "CREATE VIEW functions AS SELECT f.run, m.name AS module, f.name AS function, addr, retired,\n"
    "  calls, samples, first_call\n"
    "FROM function_rows f " JOIN_MODULE ";\n"

    "CREATE VIEW blocks AS SELECT b.run, b.block, m.name AS module, b.addr, f.name AS function,\n"
    "  shape & 255 AS guest_insns, shape >> 8 & 4095 AS guest_bytes, executions,\n"
    "  executions * (shape & 255) - ifnull(x.unretired, 0) AS retired,\n"
    "  CASE WHEN r.sample_hz THEN ifnull(x.samples, 0) END AS samples,\n"
    "  shape >> 24 AS translations, ifnull(x.invalidations, 0) AS invalidations,\n"
    "  ifnull(x.spanning, 0) AS spanning,\n"
    SIZES_BEFORE_PROBES SIZES_AFTER_PROBES ",\n"
    "  CASE shape >> 20 & 15 " INDIRECT_KINDS " END AS indirect\n"
    "FROM block_rows b LEFT JOIN function_rows f ON f.run = b.run AND f.function = b.function\n"
    "  " JOIN_MODULE "\n"
    "  LEFT JOIN block_extra_rows x ON x.run = b.run AND x.block = b.block\n"
    "  LEFT JOIN run_rows r ON r.run = b.run;\n"

    "CREATE VIEW translations AS " TRANSLATION_SELECT "FROM block_rows\n"
    "UNION ALL " TRANSLATION_SELECT "FROM translation_rows;\n"

    /* The last SELECT gives no row. It makes a join expand the view once and index it, where SQLite
     * would otherwise expand it for each row of the other table. The casts let that index serve. */
    "CREATE VIEW insns AS SELECT f.run, m.name AS module, CAST(i.addr + o.value AS INT) AS addr,\n"
    "  f.name AS function,\n"
    "  CASE WHEN f.retired IS NOT NULL THEN CAST(j.key AS INT) END AS executions,\n"
    "  CASE WHEN i.samples = '{}' THEN 0 WHEN i.samples IS NOT NULL\n"
    "    THEN ifnull((SELECT value FROM json_each(i.samples) WHERE key + 0 = o.value), 0)\n"
    "  END AS samples\n"
    "FROM function_rows f " JOIN_MODULE "\n"
    "  JOIN insn_rows i ON i.run = f.run AND i.function = f.function, json_each(i.executions) j,\n"
    "  json_each(j.value) o\n"
    "UNION ALL SELECT CAST(0 AS INT), CAST('' AS TEXT), CAST(0 AS INT), CAST('' AS TEXT), 0, 0\n"
    "  WHERE 0;\n"

    "CREATE VIEW edges AS SELECT run, CAST(first_source + (j.key >> 4 & 63) AS INT) AS source,\n"
    "  CAST(nullif(j.key >> 10, 0) AS INT) AS target,\n"
    "  CASE j.key & 15 WHEN 1 THEN 'fallthrough' WHEN 2 THEN 'branch' WHEN 3 THEN 'jump'\n"
    "    WHEN 4 THEN 'call' " INDIRECT_KINDS " END AS kind,\n"
    "  j.value AS count\n"
    "FROM edge_rows, json_each(edges) j;\n";

static const char trace_tables[] =
    /* `edition` changes whenever the run's trace is replaced. */
    "CREATE TABLE pt_run(run INTEGER PRIMARY KEY, nonce INTEGER NOT NULL,"
    " edition INTEGER NOT NULL, tallied INTEGER NOT NULL DEFAULT 0);"
    "CREATE TABLE pt_thread(run INTEGER NOT NULL, thread INTEGER NOT NULL, process INTEGER,"
    " pid INTEGER, tid INTEGER, start_ns INTEGER, PRIMARY KEY(run, thread)) WITHOUT ROWID;"
    "CREATE TABLE pt_chunk(run INTEGER NOT NULL, thread INTEGER NOT NULL, seq INTEGER NOT NULL,"
    " size INTEGER NOT NULL, end_ns INTEGER NOT NULL, frame BLOB NOT NULL,"
    " UNIQUE(run, thread, seq));"
    "CREATE TABLE pt_block(run INTEGER NOT NULL, block INTEGER NOT NULL, markers INTEGER,"
    " ticks INTEGER, time_ns INTEGER, PRIMARY KEY(run, block)) WITHOUT ROWID;"
    "CREATE TABLE pt_gap(run INTEGER NOT NULL, process INTEGER, tid INTEGER, reason TEXT,"
    " start_ns INTEGER, end_ns INTEGER);"
    "CREATE VIEW pt_blocks AS SELECT run, block, markers, ticks, time_ns FROM pt_block;"
    "CREATE VIEW pt_gaps AS SELECT run, process, tid, reason, start_ns, end_ns FROM pt_gap;";

/* Left to guess, SQLite takes `run = N` to choose ten rows, and plans joins that take quadratic
 * time. These are a large run's proportions: all rows, then rows for each prefix of the key. */
static const char proportions[] =
    "ANALYZE run_rows; INSERT INTO sqlite_stat1 VALUES\n"
    "  ('block_rows', 'block_rows', '200000 100000 1'),\n"
    "  ('translation_rows', 'translation_rows', '100000 50000 1'),\n"
    "  ('function_rows', 'function_rows', '10000 5000 1'),\n"
    "  ('insn_rows', 'insn_rows', '10000 5000 2 1'),\n"
    "  ('edge_rows', 'edge_rows_by_source', '4000 2000 1'),\n"
    "  ('pt_block', 'pt_block', '200000 100000 1');\n";
/* clang-format on */

static void create(Store *store)
{
    store_exec(store, "%s%s%s%s", tables, views, trace_tables, proportions);
}

/* A released step never changes: add another. */
static StoreStep *const steps[] = {create};

const StoreSchema store_schema = {steps, G_N_ELEMENTS(steps)};
