/* Random IR under probes. The store's counts, most of which are derived from others, must be the
 * interpreter's, through faults, traps, promotions and flushes; and probes must not change the code
 * that they measure. */
#include "ir/pack.h"
#include "store/save/run.h"
#include "tests/unit/jit_rig.h"
#include "tests/unit/toy_run.h"

#include <glib/gstdio.h>
#include <sqlite3.h>

enum { PROGRAMS = 200 };

typedef struct {
    int64_t pc, executions, retired;
} Counts;

/* By address. Blocks of different programs share an entry. */
static GHashTable *interpreted;

static void count_block(uint64_t pc, unsigned retired)
{
    Counts *counts = g_hash_table_lookup(interpreted, &pc);
    if (!counts) {
        counts = g_new0(Counts, 1);
        counts->pc = (int64_t)pc;
        g_hash_table_add(interpreted, counts);
    }
    counts->executions++;
    counts->retired += retired;
}

/* Leaves the rig open. */
static void run_programs(const char *switches, Recorder *recorder)
{
    g_hash_table_remove_all(interpreted);
    rig_open(&toy_guest, switches, toy_fetch, recorder);
    g_autoptr(GRand) rand = g_rand_new_with_seed(g_str_hash(switches));
    for (unsigned i = 0; i < PROGRAMS; i++) {
        IrCpu start;
        ToyEnd wanted;
        ToyEnd got;
        toy_randomise(rand, &start);
        toy_interpret(&start, &wanted);
        toy_compile_and_run(&start, &got);
        g_assert_cmpmem(got.cpu.globals, sizeof got.cpu.globals, wanted.cpu.globals,
                        sizeof wanted.cpu.globals);
    }
}

static RecMetrics record(const char *store, const char *switches, RecPtSource source)
{
    g_autofree char *dialect = ir_dialect_text(&toy_guest);
    StoreRunInfo info = {
        .command = "random",
        .arch = toy_guest.name,
        .cpu = toy_guest.name,
        .options = switches,
        .dialect = dialect,
        .config = {.jit = true, .exec = true, .pt = {.source = source, .max = UINT64_MAX}},
    };
    g_autoptr(GError) error = NULL;
    g_autofree char *recording = store_run_begin(store, &info, &error);
    g_assert_no_error(error);
    Recorder *recorder = rec_open(recording, 0, info.command, &error);
    g_assert_no_error(error);

    run_programs(switches, recorder);
    rec_end(jit_rec_thread(rig.thread), REC_END_EXIT, 0);
    rig_close();
    rec_release(recorder);
    g_autofree char *report = NULL;
    store_run_end(recording, 0, &report, &error);
    g_assert_no_error(error);
    rec_close(recorder);
    return rig.totals;
}

static void check_counts(const char *store)
{
    static const char query[] = "SELECT addr, sum(executions), sum(retired) FROM blocks"
                                " WHERE executions > 0 GROUP BY addr";
    sqlite3 *db;
    sqlite3_stmt *rows;
    g_assert_cmpint(sqlite3_open(store, &db), ==, SQLITE_OK);
    g_assert_cmpint(sqlite3_prepare_v2(db, query, -1, &rows, NULL), ==, SQLITE_OK);
    unsigned count = 0;
    for (; sqlite3_step(rows) == SQLITE_ROW; count++) {
        int64_t pc = sqlite3_column_int64(rows, 0);
        const Counts *wanted = g_hash_table_lookup(interpreted, &pc);
        g_assert_nonnull(wanted);
        g_assert_cmpint(sqlite3_column_int64(rows, 1), ==, wanted->executions);
        g_assert_cmpint(sqlite3_column_int64(rows, 2), ==, wanted->retired);
    }
    g_assert_cmpuint(count, ==, g_hash_table_size(interpreted));
    sqlite3_finalize(rows);
    sqlite3_close(db);
}

static void test_probes(const void *switches)
{
    static const RecPtSource sources[] = {REC_PT_NONE, REC_PT_SOFT};
    run_programs(switches, NULL);
    rig_close();
    RecMetrics before = rig.totals;

    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *store = g_build_filename(folder, "store.db", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        RecMetrics probed = record(store, switches, sources[i]);
        check_counts(store);
        g_assert_no_errno(g_remove(store));
        g_assert_cmpuint(probed.probe_bytes, >, before.probe_bytes);
        before.probe_bytes = probed.probe_bytes;
#define X(name) g_assert_cmpuint(probed.name, ==, before.name);
        REC_METRICS(X)
#undef X
    }
    g_assert_no_errno(g_rmdir(folder));
}

int main(int argc, char **argv)
{
    static const char *const switch_sets[] = {
        "hot=0", "hot=3", "regions=off", "nochain", "cache=16K,hot=3", "regs=3,returns=off,hot=1",
    };
    g_test_init(&argc, &argv, NULL);
    toy_init();
    toy_block_ran = count_block;
    interpreted = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(switch_sets); i++) {
        g_autofree char *path = g_strconcat("/jit-counts/", switch_sets[i], NULL);
        g_test_add_data_func(path, switch_sets[i], test_probes);
    }
    return g_test_run();
}
