#include "store/db/schema.h"

#include "record/code/region.h"
#include "record/model.h"

typedef struct {
    const char *name, *body;
} Definition;

/* clang-format off */
#define METRIC_COLUMN(name) "  " #name " INTEGER,\n"

/* SQLite keeps the comments, so they are what the sqlite3 shell's .schema shows. */
static const Definition tables[] = {
    /* Earlier versions read this one, so it may never change. */
    {"format_history", "(\n"
     "  -- The version of tcg-stats that brought the store to each format.\n"
     "  format INTEGER PRIMARY KEY, version TEXT\n"
     ")"},

    {"run_rows", "(\n"
     "  -- Every other table has a column `run`, and its ids count from 1 within that run.\n"
     "  -- What a run did not record is NULL. The tables are private: query the views.\n"
     "  run INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, label TEXT, command TEXT,\n"
     "  arch TEXT, cpu TEXT, options TEXT, sysroot TEXT, version TEXT,\n"
     "  started_us INTEGER, ended_us INTEGER, -- since 1970\n"
     "  jit INTEGER, exec INTEGER, -- whether metrics, and counts, were recorded\n"
     "  sample_hz INTEGER, -- 0 without samples\n"
     "  pt_source TEXT, pt_ring INTEGER, pt_max INTEGER, pt_only TEXT, -- from -pt\n"
     "  state TEXT NOT NULL, exit_status INTEGER, signal INTEGER, retired INTEGER,\n"
     "  dialect TEXT, -- the names of ops, registers and helpers in the run's IR\n"
     "  calls INTEGER, bbv INTEGER, -- from -calls and -bbv\n"
     "  vartrace INTEGER, vartrace_located INTEGER, vartrace_only TEXT, -- from -vartrace\n"
     "  provisional INTEGER, -- whether the run's recording may yet replace its rows\n"
     "  counted TEXT, -- from -count, with 'control' if that was used; NULL for the whole run\n"
     "  model TEXT -- from -model, in full\n"
     ")"},

    {"program_rows", "(\n"
     "  run INTEGER, program INTEGER, path TEXT,\n"
     "  PRIMARY KEY (run, program)\n"
     ") WITHOUT ROWID"},

    {"process_rows", "(\n"
     "  run INTEGER, process INTEGER, pid INTEGER, parent INTEGER, program INTEGER,\n"
     "  ending INTEGER, code INTEGER, -- see the view `processes`\n"
     "  flushes INTEGER, retired INTEGER,\n"
     "  PRIMARY KEY (run, process)\n"
     ") WITHOUT ROWID"},

    {"thread_rows", "(\n"
     "  run INTEGER, thread INTEGER, process INTEGER, tid INTEGER, retired INTEGER,\n"
     "  samples INTEGER,\n"
     "  list INTEGER, -- its counts, in count_rows; NULL for a run's only thread\n"
     "  table_misses INTEGER, wrong_returns INTEGER, failed_guards INTEGER,\n"
     "  PRIMARY KEY (run, thread)\n"
     ") WITHOUT ROWID"},

    {"count_rows", "(\n"
     "  -- What threads counted, by translation and instruction. Threads that did the same have one\n"
     "  -- list. List 0 adds them all up, but for the executions, which translation_rows has.\n"
     "  run INTEGER, list INTEGER,\n"
     "  base INTEGER, -- a list with no base, to which this one only adds its changes; or NULL\n"
     "  changes BLOB, -- see base/counts.h, and store/profile/counts.h for the keys\n"
     "  PRIMARY KEY (run, list)\n"
     ")"},

    {"phase_rows", "(\n"
     "  -- The phases that the run's samples can be in.\n"
     "  run INTEGER, phase INTEGER, name TEXT,\n"
     "  PRIMARY KEY (run, phase)\n"
     ") WITHOUT ROWID"},

    {"phase_sample_rows", "(\n"
     "  -- Only where there are any.\n"
     "  run INTEGER, thread INTEGER, phase INTEGER, samples INTEGER,\n"
     "  PRIMARY KEY (run, thread, phase)\n"
     ") WITHOUT ROWID"},

    {"crash_rows", "(\n"
     "  run INTEGER, process INTEGER, thread INTEGER, cause TEXT, registers TEXT,\n"
     "  PRIMARY KEY (run, process)\n"
     ") WITHOUT ROWID"},

    {"frame_rows", "(\n"
     "  -- The backtrace of each crash, the innermost call first.\n"
     "  run INTEGER, process INTEGER, frame INTEGER, pc INTEGER, module TEXT, addr INTEGER,\n"
     "  function TEXT, file TEXT, line INTEGER, inlined INTEGER,\n"
     "  PRIMARY KEY (run, process, frame)\n"
     ") WITHOUT ROWID"},

    {"module_rows", "(\n"
     "  run INTEGER, module INTEGER, name TEXT, path TEXT, build_id TEXT,\n"
     "  PRIMARY KEY (run, module)\n"
     ") WITHOUT ROWID"},

    {"function_rows", "(\n"
     "  -- In order of module and address, as blocks are.\n"
     "  run INTEGER, function INTEGER, module INTEGER, name TEXT, addr INTEGER, size INTEGER,\n"
     "  retired INTEGER, calls INTEGER, samples INTEGER, first_call INTEGER,\n"
     "  PRIMARY KEY (run, function)\n"
     ") WITHOUT ROWID"},

    {"block_rows", "(\n"
     "  -- Guest code, once for all the processes that ran it.\n"
     "  run INTEGER, block INTEGER, function INTEGER, addr INTEGER,\n"
     "  guest_insns INTEGER, guest_bytes INTEGER,\n"
     "  indirect INTEGER, -- the kind of edge by which it leaves, if that is indirect\n"
     "  translation INTEGER, -- its most executed one\n"
     "  executions INTEGER, retired INTEGER, samples INTEGER,\n"
     "  translations INTEGER, invalidations INTEGER, spanning INTEGER,\n"
     "  PRIMARY KEY (run, block)\n"
     ") WITHOUT ROWID"},

    {"code_rows", "(\n"
     "  -- Joined in order of `part`: each block's guest bytes, and then its instructions' sizes.\n"
     "  run INTEGER, part INTEGER, code BLOB,\n"
     "  PRIMARY KEY (run, part)\n"
     ")"},

    {"translation_rows", "(\n"
     "  run INTEGER, translation INTEGER, block INTEGER,\n"
     "  process INTEGER, -- the one that made it\n"
     "  region INTEGER, -- the first of the translations that were compiled together\n"
     "  promoted INTEGER, invalidated INTEGER, spanning INTEGER, executions INTEGER,\n"
     "  detail INTEGER, -- where its IR and host code are: see detail_rows\n"
     REC_METRICS(METRIC_COLUMN)
     "  PRIMARY KEY (run, translation)\n"
     ") WITHOUT ROWID"},

    {"detail_rows", "(\n"
     "  -- Translations' IR and host code. That of one begins `detail - start` bytes into the\n"
     "  -- row with the greatest `start` that is not above its `detail`.\n"
     "  run INTEGER, start INTEGER, details BLOB,\n"
     "  PRIMARY KEY (run, start)\n"
     ")"},

    {"edge_rows", "(\n"
     "  run INTEGER, source INTEGER,\n"
     "  edge INTEGER, -- counts from 1 among those of the source\n"
     "  target INTEGER, kind INTEGER, count INTEGER, -- see the view `edges`\n"
     "  PRIMARY KEY (run, source, edge)\n"
     ") WITHOUT ROWID"},

    {"region_rows", "(\n"
     "  -- Promoted regions. Each has the id of its first translation.\n"
     "  run INTEGER, region INTEGER, block INTEGER, blocks INTEGER, entries INTEGER,\n"
     "  side_exits INTEGER, ended_by INTEGER, -- see the view `regions`\n"
     "  members BLOB, -- a RecMember for each block: its depth of inlining, and its registers\n"
     "  PRIMARY KEY (run, region)\n"
     ")"},

    {"region_edge_rows", "(\n"
     "  -- The edges of promoted translations that were taken, as in edge_rows.\n"
     "  run INTEGER, translation INTEGER, edge INTEGER, target INTEGER,\n"
     "  member INTEGER, -- the translation that it leads to, if it stays in the region\n"
     "  kind INTEGER,\n"
     "  left_out INTEGER, -- why its target is not in the region, as for region_rows.ended_by\n"
     "  count INTEGER,\n"
     "  PRIMARY KEY (run, translation, edge)\n"
     ") WITHOUT ROWID"},

    {"dispatch_rows", "(\n"
     "  -- Only for translations whose indirect transfer ever went a slow way.\n"
     "  run INTEGER, translation INTEGER,\n"
     "  table_misses INTEGER, wrong_returns INTEGER, failed_guards INTEGER,\n"
     "  PRIMARY KEY (run, translation)\n"
     ") WITHOUT ROWID"},

    {"miss_rows", "(\n"
     "  -- With -model: the misses of each instruction that had any.\n"
     "  run INTEGER, function INTEGER, addr INTEGER,\n"
     MISS_KINDS(METRIC_COLUMN)
     "  PRIMARY KEY (run, function, addr)\n"
     ") WITHOUT ROWID"},

    {"insn_rows", "(\n"
     "  -- Many instructions of a function to a row, each known by its offset from `addr`.\n"
     "  run INTEGER, function INTEGER, addr INTEGER,\n"
     "  executions TEXT, -- JSON: {\"COUNT\": [INSN, ...], ...}, in which a count may come again\n"
     "  samples TEXT, -- JSON: {\"OFFSET\": SAMPLES, ...}, for those that have any\n"
     "  stride INTEGER, -- an INSN is OFFSET * stride + its opcode, or if this is NULL, OFFSET\n"
     "  PRIMARY KEY (run, function, addr)\n"
     ") WITHOUT ROWID"},

    {"opcode_rows", "(\n"
     "  run INTEGER, opcode INTEGER, name TEXT, class TEXT, extension TEXT,\n"
     "  PRIMARY KEY (run, opcode)\n"
     ") WITHOUT ROWID"},

    {"vector_rows", "(\n"
     "  -- What was done at a block's vector instruction under one vtype. `insn` counts from 0.\n"
     "  run INTEGER, block INTEGER, insn INTEGER,\n"
     "  sew INTEGER, eighths INTEGER, -- LMUL in eighths; both are 0 if vtype was illegal\n"
     "  function INTEGER, addr INTEGER, opcode TEXT,\n"
     "  executions INTEGER, elements INTEGER, capacity INTEGER,\n"
     "  PRIMARY KEY (run, block, insn, sew, eighths)\n"
     ") WITHOUT ROWID"},

    {"call_rows", "(\n"
     "  -- Joined in order of `part`: the nodes of every thread's call tree, in LEB128. A root is\n"
     "  -- 0 and its thread. Any other node is: how many nodes back its parent is; twice its\n"
     "  -- function (0 if none of it ran), plus 1 if it is folded; its calls; and its retired.\n"
     "  run INTEGER, part INTEGER, nodes BLOB,\n"
     "  PRIMARY KEY (run, part)\n"
     ")"},

    {"interval_rows", "(\n"
     "  -- With -bbv: each thread's intervals, which count from 0.\n"
     "  run INTEGER, thread INTEGER, number INTEGER,\n"
     "  counts BLOB, -- LEB128 pairs: a block less the one before (at first, 1), and its retired\n"
     "  PRIMARY KEY (run, thread, number)\n"
     ")"},

    {"site_rows", "(\n"
     "  -- With -vartrace: the places where values were recorded, as an array of RecSite.\n"
     "  run INTEGER, part INTEGER, sites BLOB,\n"
     "  PRIMARY KEY (run, part)\n"
     ")"},

    {"bias_rows", "(\n"
     "  -- With -vartrace: what a process adds to a module's addresses.\n"
     "  run INTEGER, process INTEGER, module INTEGER, bias INTEGER,\n"
     "  PRIMARY KEY (run, process, module, bias)\n"
     ") WITHOUT ROWID"},

    {"pt_run", "(\n"
     "  run INTEGER PRIMARY KEY,\n"
     "  nonce INTEGER NOT NULL, -- the number by which a trace names its run\n"
     "  edition INTEGER NOT NULL, -- changes whenever the trace is replaced\n"
     "  tallied INTEGER NOT NULL DEFAULT 0 -- whether pt_block and pt_gap are filled\n"
     ")"},

    {"pt_thread", "(\n"
     "  -- These threads are numbered apart from those of thread_rows.\n"
     "  run INTEGER NOT NULL, thread INTEGER NOT NULL, process INTEGER, pid INTEGER, tid INTEGER,\n"
     "  start_ns INTEGER,\n"
     "  PRIMARY KEY (run, thread)\n"
     ") WITHOUT ROWID"},

    {"pt_chunk", "(\n"
     "  -- A thread's Intel PT packets, in order of `seq`.\n"
     "  run INTEGER NOT NULL, thread INTEGER NOT NULL, seq INTEGER NOT NULL,\n"
     "  size INTEGER NOT NULL, end_ns INTEGER NOT NULL,\n"
     "  frame BLOB NOT NULL, -- zstd, of `size` bytes\n"
     "  UNIQUE (run, thread, seq)\n"
     ")"},

    {"pt_block", "(\n"
     "  run INTEGER NOT NULL, block INTEGER NOT NULL, markers INTEGER, ticks INTEGER,\n"
     "  time_ns INTEGER,\n"
     "  PRIMARY KEY (run, block)\n"
     ") WITHOUT ROWID"},

    {"pt_gap", "(\n"
     "  run INTEGER NOT NULL, process INTEGER, tid INTEGER, reason TEXT, start_ns INTEGER,\n"
     "  end_ns INTEGER\n"
     ")"},
};

/* Scripts rely on the order of a view's columns, so the first metrics keep their places, and any
 * that REC_METRICS has after these go at the end. */
enum { FIRST_METRICS = 10 };
#define LATER_METRICS "<later metrics>"

#define INDIRECT_KINDS "WHEN 5 THEN 'indirect-jump' WHEN 6 THEN 'indirect-call' WHEN 7 THEN 'return'"
#define LIMIT_NAME(name, number, text) "\n    WHEN " #number " THEN '" text "'"
#define LIMIT_NAMES REC_LIMITS(LIMIT_NAME)
#define INSN_OFFSET "o.value / ifnull(i.stride, 1)"
#define JOIN_MODULE "  LEFT JOIN module_rows m ON m.run = f.run AND m.module = f.module"

/* SQLite takes `run = N` to choose ten rows, so it would read a whole run's rows again for each row
 * of a join on other columns than the key. A view that is grouped it reads once, and indexes. */
#define GROUP_BY_KEY(key) "\n-- Each group is one row. This lets a join index the view on any column.\n" \
                        "GROUP BY " key

static const Definition views[] = {
    {"runs",
     "SELECT run, uuid, label, command, arch, cpu, version, options, pt_source, state,\n"
     "  exit_status, signal, retired, datetime(started_us / 1000000, 'unixepoch') AS started,\n"
     "  (ended_us - started_us) / 1e6 AS seconds, nullif(sample_hz, 0) AS sample_hz, counted,\n"
     "  model\n"
     "FROM run_rows"},

    {"modules", "SELECT run, name AS module, path, build_id FROM module_rows"},

    {"processes",
     "SELECT run, process, pid, parent, path AS program, retired,\n"
     "  CASE ending WHEN 0 THEN 'exit' WHEN 1 THEN 'signal' WHEN 2 THEN 'exec' END AS ended_by,\n"
     "  CASE ending WHEN 0 THEN code END AS exit_status,\n"
     "  CASE ending WHEN 1 THEN code END AS signal, flushes\n"
     "FROM process_rows LEFT JOIN program_rows USING (run, program)"},

    {"threads",
     "SELECT run, process, thread, tid, retired, samples, table_misses, wrong_returns,\n"
     "  failed_guards\n"
     "FROM thread_rows"},

    {"phases",
     "SELECT t.run, t.thread, p.name AS phase, ifnull(s.samples, 0) AS samples\n"
     "FROM thread_rows t JOIN phase_rows p ON p.run = t.run\n"
     "  LEFT JOIN phase_sample_rows s\n"
     "    ON s.run = t.run AND s.thread = t.thread AND s.phase = p.phase"},

    {"crashes", "SELECT run, process, thread, cause, registers FROM crash_rows"},

    {"backtraces",
     "SELECT run, process, frame, pc, module, addr, function, file, line, inlined\n"
     "FROM frame_rows"},

    {"functions",
     "SELECT f.run, m.name AS module, f.name AS function, addr, retired, calls, samples,\n"
     "  first_call\n"
     "FROM function_rows f\n" JOIN_MODULE GROUP_BY_KEY("f.run, f.function")},

    {"blocks",
     "SELECT b.run, b.block, m.name AS module, b.addr, f.name AS function, guest_insns,\n"
     "  guest_bytes, b.executions, b.retired, b.samples, translations, invalidations, b.spanning,\n"
     "  ops, ops_opt, host_bytes, host_insns, cold_bytes, spills, syncs, fills, helper_calls,\n"
     "  CASE indirect " INDIRECT_KINDS "\n"
     "  END AS indirect" LATER_METRICS "\n"
     "FROM block_rows b\n"
     "  LEFT JOIN translation_rows t ON t.run = b.run AND t.translation = b.translation\n"
     "  LEFT JOIN function_rows f ON f.run = b.run AND f.function = b.function\n" JOIN_MODULE},

    {"translations",
     "SELECT run, process, translation, block, region, executions, ops, ops_opt, host_bytes,\n"
     "  host_insns, cold_bytes, probe_bytes, spills, syncs, fills, helper_calls, promoted,\n"
     "  invalidated" LATER_METRICS "\n"
     "FROM translation_rows t" GROUP_BY_KEY("run, translation")},

    {"insns",
     "SELECT f.run, m.name AS module, CAST(i.addr + " INSN_OFFSET " AS INT) AS addr,\n"
     "  f.name AS function,\n"
     "  CASE WHEN f.retired IS NOT NULL THEN CAST(j.key AS INT) END AS executions,\n"
     "  CASE WHEN i.samples = '{}' THEN 0 WHEN i.samples IS NOT NULL\n"
     "    THEN ifnull((SELECT value FROM json_each(i.samples) WHERE key + 0 = " INSN_OFFSET "), 0)\n"
     "  END AS samples, k.name AS opcode, k.class, k.extension\n"
     "FROM function_rows f\n" JOIN_MODULE "\n"
     "  JOIN insn_rows i ON i.run = f.run AND i.function = f.function,\n"
     "  json_each(i.executions) j, json_each(j.value) o\n"
     "  LEFT JOIN opcode_rows k ON k.run = i.run AND k.opcode = o.value % i.stride\n"
     "-- This gives no row. It makes a join unpack the view once and index it, where SQLite would\n"
     "-- otherwise unpack it for each row of the other table. The casts let that index serve.\n"
     "UNION ALL SELECT CAST(0 AS INT), CAST('' AS TEXT), CAST(0 AS INT), CAST('' AS TEXT), 0, 0,\n"
     "  CAST('' AS TEXT), CAST('' AS TEXT), CAST('' AS TEXT) WHERE 0"},

    {"vector_insns",
     "SELECT v.run, m.name AS module, v.addr, f.name AS function, opcode, nullif(sew, 0) AS sew,\n"
     "  nullif(eighths, 0) / 8.0 AS lmul, sum(executions) AS executions,\n"
     "  sum(elements) AS elements, sum(capacity) AS capacity\n"
     "FROM vector_rows v\n"
     "  LEFT JOIN function_rows f ON f.run = v.run AND f.function = v.function\n" JOIN_MODULE "\n"
     "GROUP BY v.run, v.function, v.addr, opcode, v.sew, eighths"},

    {"misses",
     "SELECT f.run, m.name AS module, i.addr, f.name AS function, l1i_misses, l1d_misses,\n"
     "  ll_misses, mispredicts\n"
     "FROM miss_rows i\n"
     "  JOIN function_rows f ON f.run = i.run AND f.function = i.function\n" JOIN_MODULE
     GROUP_BY_KEY("i.run, i.function, i.addr")},

    {"edges",
     "SELECT run, source, target,\n"
     "  CASE kind WHEN 1 THEN 'fallthrough' WHEN 2 THEN 'branch' WHEN 3 THEN 'jump'\n"
     "    WHEN 4 THEN 'call' " INDIRECT_KINDS "\n"
     "  END AS kind, count\n"
     "FROM edge_rows" GROUP_BY_KEY("run, source, edge")},

    {"regions",
     "SELECT run, region, block, blocks, entries, side_exits,\n"
     "  CASE ended_by" LIMIT_NAMES "\n"
     "  END AS ended_by\n"
     "FROM region_rows" GROUP_BY_KEY("run, region")},

    {"dispatches",
     "SELECT run, block, sum(table_misses) AS table_misses, sum(wrong_returns) AS wrong_returns,\n"
     "  sum(failed_guards) AS failed_guards\n"
     "FROM dispatch_rows JOIN translation_rows USING (run, translation) GROUP BY run, block"},

    {"pt_blocks", "SELECT run, block, markers, ticks, time_ns FROM pt_block"},

    {"pt_gaps", "SELECT run, process, tid, reason, start_ns, end_ns FROM pt_gap"},
};
/* clang-format on */

/* SQLite's manual, under ALTER TABLE, allows the text to be replaced when no stored byte changes.
 * Copying the rows instead would take as long, and as much room, as the store's traces. */
static void define_table(Store *store, const Definition *table)
{
    g_autofree char *text = g_strdup_printf("CREATE TABLE %s %s", table->name, table->body);
    if (store_number(store, "SELECT 1 FROM sqlite_schema WHERE name = %Q", table->name))
        store_exec(store,
                   "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = %Q WHERE name = %Q;"
                   " PRAGMA writable_schema = RESET",
                   text, table->name);
    else
        store_exec(store, "%s", text);
}

static void define_view(Store *store, const Definition *view)
{
#define X(name) ", t." #name,
    static const char *const metrics[] = {REC_METRICS(X) NULL};
#undef X
    g_autofree char *later = g_strjoinv("", (char **)metrics + FIRST_METRICS);
    g_autoptr(GString) body = g_string_new(view->body);
    g_string_replace(body, LATER_METRICS, later, 0);
    store_exec(store, "DROP VIEW IF EXISTS %s; CREATE VIEW %s AS\n%s", view->name, view->name,
               body->str);
}

void schema_define(Store *store)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        define_table(store, &tables[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        define_view(store, &views[i]);
}
