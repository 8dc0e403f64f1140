/* Drives the recorder as the JIT would, saves, and reads the result through the store's views. */
#include "record/write/recorder.h"
#include "store/profile/detail.h"
#include "store/save/digest.h"
#include "store/save/pending.h"
#include "store/save/run.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNTERS = 2048 }; /* in each segment */

typedef struct {
    RecThread *thread;
    uint64_t *counters;
} Thread;

typedef struct {
    char *dir, *store, *folder;
    Recorder *recorder;
    Thread main;
} Run;

static Thread new_thread(Run *run, RecThread *vfork_parent)
{
    static uint8_t *cursor;
    RecThread *thread =
        rec_thread_new(run->recorder, (RecThreadMemory){&cursor, NULL}, vfork_parent);
    return (Thread){thread, rec_counter_pages(thread, COUNTERS)};
}

static void begin(Run *run, const void *unused)
{
    (void)unused;
    run->dir = g_dir_make_tmp("tcg-stats-XXXXXX", NULL);
    run->store = g_build_filename(run->dir, "store.db", NULL);
    StoreRunInfo info = {.command = "test",
                         .config = {.jit = true, .exec = true, .sample_hz = 250}};
    run->folder = store_run_begin(run->store, &info, NULL);
    g_assert_nonnull(run->folder);
    run->recorder = rec_open(run->folder, 0, "test", NULL);
    run->main = new_thread(run, NULL);
}

static void clean_up(Run *run, const void *unused)
{
    (void)unused;
    rec_thread_free(run->main.thread);
    rec_close(run->recorder);
    g_assert_cmpint(g_unlink(run->store), ==, 0);
    g_assert_cmpint(g_rmdir(run->dir), ==, 0); /* so the recording is gone */
    g_free(run->dir);
    g_free(run->store);
    g_free(run->folder);
}

static void finish(Run *run)
{
    g_autofree char *report = NULL;
    g_autoptr(GError) error = NULL;
    rec_end(run->main.thread, REC_END_EXIT, 0);
    rec_release(run->recorder);
    store_run_end(run->folder, 0, &report, &error);
    g_assert_no_error(error);
}

/* `expected` has a comma between columns, a space between rows, and - for NULL. */
static void expect(const Run *run, const char *sql, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(Store) store = store_open(run->store, STORE_EXISTING, NULL);
    g_assert_true(pending_save(store, (PendingSave){0}, NULL));
    g_autoptr(sqlite3_stmt) row = store_query(store, "%s", sql);
    while (store_step(store, row))
        for (int i = 0; i < sqlite3_column_count(row); i++)
            g_string_append_printf(text, "%c%s", i ? ',' : ' ',
                                   store_text(row, i) ? store_text(row, i) : "-");
    store_ok(store, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(g_strchug(text->str), ==, expected);
}

/* A block of four-byte instructions. */
static RecTranslation block_at(uint64_t pc, uint32_t insns, const char *code, uint32_t counter)
{
    static const uint8_t sizes[] = {4, 4, 4, 4};
    static const uint8_t host[] = {0x90, 0xf3, 0x0f, 0xae, 0xe0, 0xc3};
    static const RecSpan spans[] = {{0, 1, 1, REC_ROLE_OP, false},
                                    {0, 4, 1, REC_ROLE_MARKER, false},
                                    {1, 1, 1, REC_ROLE_EXIT, true}};
    return (RecTranslation){
        .pc = pc,
        .origin = {REC_ANONYMOUS, pc},
        .guest = {(const uint8_t *)code, 4 * insns},
        .insn_sizes = {sizes, insns},
        .counter = counter,
        .metrics = {1, 2, 3, 70000, 5, 6, 7, 4000000000, 9, 10},
        .hot = {host, 5},
        .cold = {host + 5, 1},
        .ir = {(const uint8_t *)"before", 6},
        .spans = spans,
        .span_count = G_N_ELEMENTS(spans),
    };
}

#define CODE "aaaaaaaaaaaaaaaa"

typedef struct {
    uint32_t id, counter;
} Lone;

/* A block that jumps to `target`, with one counter. */
static Lone add_lone(Run *run, uint64_t pc, uint32_t insns, const char *code, uint64_t target)
{
    Lone lone = {rec_new_ids(run->recorder, 1), rec_new_counters(run->recorder, 1)};
    RecTranslation block = block_at(pc, insns, code, lone.counter);
    const RecEdge edges[] = {{REC_OUTSIDE, 0, REC_EDGE_ENTRY, 0, REC_NO_COUNTER, 0},
                             {0, REC_OUTSIDE, REC_EDGE_JUMP, 0, REC_NO_COUNTER, target}};
    rec_region(run->main.thread, &(RecRegion){lone.id, false, &block, 1, edges, 2, false, 0, NULL});
    return lone;
}

static void test_loop_is_solved_from_three_counters(Run *run, const void *unused)
{
    (void)unused;
    uint32_t id = rec_new_ids(run->recorder, 3);
    uint32_t counter = rec_new_counters(run->recorder, 3);
    const RecTranslation blocks[] = {block_at(100, 2, CODE, REC_NO_COUNTER),
                                     block_at(108, 3, CODE, REC_NO_COUNTER),
                                     block_at(120, 1, CODE, REC_NO_COUNTER)};
    const RecEdge edges[] = {
        {REC_OUTSIDE, 0, REC_EDGE_ENTRY, 0, REC_NO_COUNTER, 0},
        {0, 1, REC_EDGE_FALLTHROUGH, 0, counter, 108},
        {0, 2, REC_EDGE_BRANCH, 0, REC_NO_COUNTER, 120},
        {1, 2, REC_EDGE_FALLTHROUGH, 0, REC_NO_COUNTER, 120},
        {2, 0, REC_EDGE_BRANCH, 0, counter + 1, 100},
        {2, REC_OUTSIDE, REC_EDGE_FALLTHROUGH, 0, counter + 2, 124},
    };
    rec_region(run->main.thread,
               &(RecRegion){id, true, blocks, 3, edges, G_N_ELEMENTS(edges), false, 0, NULL});
    /* Entered five times. It was left twice at the end, twice by a fault in the second block's
     * second instruction, and once by an interrupt on the way round. */
    run->main.counters[counter] = 30;
    run->main.counters[counter + 1] = 98;
    run->main.counters[counter + 2] = 2;
    rec_stop(run->main.thread, id + 1, 1);
    rec_stop(run->main.thread, id + 1, 1);
    rec_stop(run->main.thread, id, REC_BEFORE_ENTRY);
    finish(run);

    expect(run, "SELECT addr, executions, retired FROM blocks",
           "100,102,204 108,30,86 120,100,100");
    expect(run, "SELECT executions FROM insns ORDER BY addr", "102 102 30 28 28 100");
    expect(run, "SELECT source, target, kind, count FROM edges ORDER BY 1, 2",
           "1,2,fallthrough,30 1,3,branch,72 2,3,fallthrough,28 3,-,fallthrough,2 3,1,branch,98");
    expect(run, "SELECT translation, region, promoted FROM translations", "1,1,1 2,1,1 3,1,1");
    expect(run, "SELECT state, r.retired, p.retired FROM runs r, processes p", "complete,390,390");
}

static void test_overlapping_blocks_add_up(Run *run, const void *unused)
{
    (void)unused;
    Lone whole = add_lone(run, 100, 3, CODE, 104);
    Lone tail = add_lone(run, 104, 2, CODE, 104);
    run->main.counters[whole.counter] = 1;
    run->main.counters[tail.counter] = 10;
    rec_sample(run->main.thread, whole.id, 2, 0, NULL);
    rec_sample(run->main.thread, tail.id, 1, 0, NULL);
    rec_phase(run->main.thread, REC_PHASE_SYSCALL);
    rec_sample(run->main.thread, 0, 0, 0, NULL);
    finish(run);

    expect(run, "SELECT addr, executions, samples FROM insns", "100,1,0 104,11,0 108,11,2");
    expect(run, "SELECT module, function, retired, calls, samples, first_call FROM functions",
           "[anonymous],sub_64,23,1,2,1");
    expect(run, "SELECT phase, samples FROM phases WHERE samples",
           "generated code,2 system calls,1");
}

static void test_counts_of_every_length_survive(Run *run, const void *unused)
{
    (void)unused;
    g_autoptr(GString) wanted = g_string_new(NULL);
    uint64_t pc = 100;
    for (uint64_t power = 10; power <= INT64_MAX / 10; power *= 10) {
        for (uint64_t count = power - 1; count <= power; count++, pc += 4) {
            run->main.counters[add_lone(run, pc, 1, CODE, pc).counter] = count;
            g_string_append_printf(wanted, "%s%" G_GUINT64_FORMAT, wanted->len ? " " : "", count);
        }
    }
    finish(run);
    expect(run, "SELECT executions FROM insns ORDER BY addr", wanted->str);
    expect(run, "SELECT count FROM edges ORDER BY source", wanted->str);
}

static void test_metrics_and_detail_survive(Run *run, const void *unused)
{
    (void)unused;
    add_lone(run, 100, 1, CODE, 0);
    finish(run);
#define X(name) #name ", "
    expect(run, "SELECT " REC_METRICS(X) "executions FROM translations",
           "1,2,3,70000,5,6,7,4000000000,9,10,0");
#undef X

    g_autoptr(Store) store = store_open(run->store, STORE_EXISTING, NULL);
    g_autoptr(StoreRun) saved = store_find_run(store, NULL, NULL);
    g_autoptr(Profile) profile = profile_load(store, saved, NULL);
    g_autoptr(DetailReader) reader = detail_reader_new(store, saved->run);
    g_autofree RecDetail *detail = detail_read(reader, &profile->translations[0], NULL);
    g_assert_cmpmem(detail->ir.data, detail->ir.size, "before", 6);
    g_autoptr(GArray) lines = listing_lines(&detail->host, NULL);
    g_assert_cmpuint(lines->len, ==, 3);
    g_assert_cmpstr(g_array_index(lines, HostLine, 0).text, ==, "nop");
    g_assert_cmpstr(g_array_index(lines, HostLine, 1).text, ==, "ptwrite eax");
    g_assert_cmpstr(g_array_index(lines, HostLine, 2).text, ==, "ret");
}

static void test_rewritten_code_makes_new_blocks(Run *run, const void *unused)
{
    (void)unused;
    const char *versions[] = {"aaaa", "bbbb", "aaaa"};
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        Lone caller = add_lone(run, 50, 1, CODE, 100);
        Lone callee = add_lone(run, 100, 1, versions[i], 0);
        run->main.counters[caller.counter] = run->main.counters[callee.counter] = 1U << i;
        rec_invalidate(run->recorder, caller.id);
        rec_invalidate(run->recorder, callee.id);
        rec_flush(run->recorder);
    }
    finish(run);
    expect(run, "SELECT addr, executions, translations, invalidations FROM blocks",
           "50,7,3,3 100,5,2,2 100,2,1,1");
    expect(run, "SELECT target, count FROM edges WHERE source = 1 ORDER BY 1", "2,5 3,2");
    expect(run, "SELECT flushes FROM processes", "3");
}

static void test_threads_keep_their_own_counts(Run *run, const void *unused)
{
    (void)unused;
    Thread early = new_thread(run, NULL);
    Lone lone = add_lone(run, 100, 2, CODE, 0);
    early.counters[lone.counter] = 2;
    rec_counter_pages(early.thread, 2 * COUNTERS)[lone.counter] += 3;
    rec_thread_free(early.thread);
    Thread late = new_thread(run, NULL);
    g_assert_cmpuint(late.counters[lone.counter], ==, 0);
    late.counters[lone.counter] = 70;
    Thread vforked = new_thread(run, run->main.thread);
    vforked.counters[lone.counter] = 900;
    rec_end(vforked.thread, REC_END_EXEC, 0);
    rec_thread_free(vforked.thread);
    finish(run);
    rec_thread_free(late.thread);
    expect(run, "SELECT process, retired FROM threads ORDER BY thread", "1,0 1,10 1,140 2,1800");
    expect(run, "SELECT executions, state FROM blocks, runs", "975,complete");
}

/* The child and the parent each go on to give the same counter to a block of their own. */
static void fork_and_count(Run *run, bool killed)
{
    Lone shared = add_lone(run, 100, 1, CODE, 0);
    run->main.counters[shared.counter] = 3;
    rec_fork_prepare(run->main.thread);
    pid_t child = fork();
    if (child == 0) {
        rec_fork_child(run->main.thread);
        run->main.counters = rec_counter_pages(run->main.thread, COUNTERS);
        run->main.counters[shared.counter] += 40;
        run->main.counters[add_lone(run, 200, 1, CODE, 0).counter] = 500;
        if (killed)
            raise(SIGKILL);
        rec_end(run->main.thread, REC_END_EXIT, 7);
        _exit(0);
    }
    rec_fork_parent(run->main.thread);
    waitpid(child, NULL, 0);
    run->main.counters[add_lone(run, 300, 1, CODE, 0).counter] = 6000;
    finish(run);
    expect(run, "SELECT process, executions FROM translations ORDER BY translation",
           "1,43 2,500 1,6000");
    expect(run, "SELECT process, parent, retired FROM processes", "1,-,6003 2,1,540");
}

static void test_fork(Run *run, const void *unused)
{
    (void)unused;
    fork_and_count(run, false);
    expect(run, "SELECT state, exit_status FROM runs", "complete,0");
}

static void test_killed_child(Run *run, const void *unused)
{
    (void)unused;
    fork_and_count(run, true);
    expect(run, "SELECT state, exit_status FROM runs", "killed,0");
}

static uint32_t borrow(Run *run, uint32_t lender, Lone lone)
{
    uint32_t counter = rec_new_counters(run->recorder, 1);
    rec_borrow(run->recorder, (RecLoan){counter, 1, lender, lone.counter});
    return counter;
}

/* The child knows nothing of the blocks but their counters, and takes them in another order. */
static void test_borrowed_counters(Run *run, const void *unused)
{
    enum { BLOCKS = 12 };
    (void)unused;
    uint32_t lender = rec_space(run->recorder);
    Lone lones[BLOCKS];
    for (unsigned i = 0; i < BLOCKS; i++)
        lones[i] = add_lone(run, 100 + 4 * i, 1, CODE, 0);
    if (fork() == 0) {
        run->recorder = rec_open(run->folder, lender, "child", NULL);
        Thread child = run->main = new_thread(run, NULL);
        child.counters[add_lone(run, 200, 1, CODE, 0).counter] = 500;
        for (unsigned i = 0; i < BLOCKS; i++) {
            unsigned block = i < BLOCKS / 2 ? BLOCKS - 1 - i : i - BLOCKS / 2;
            child.counters[borrow(run, lender, lones[block])] = 1 + block;
        }
        raise(SIGKILL);
    }
    wait(NULL);
    run->main.counters[lones[0].counter] = 1000;
    finish(run);
    expect(run, "SELECT executions FROM translations ORDER BY translation",
           "1001 2 3 4 5 6 7 8 9 10 11 12 500");
    expect(run, "SELECT retired FROM processes", "1000 578");
}

static void test_live_view_is_replaced(Run *run, const void *unused)
{
    (void)unused;
    const char *sql = "SELECT state, executions FROM runs, blocks";
    Lone lone = add_lone(run, 100, 1, CODE, 0);
    run->main.counters[lone.counter] = 1;
    expect(run, sql, "running,1");
    run->main.counters[lone.counter] = 2;
    int hold = rec_hold(run->recorder);
    finish(run);
    expect(run, sql, "running,2");
    close(hold);
    expect(run, sql, "complete,2");
}

/* Overwrites a few words that are in use. Returns what the file held. */
static GBytes *damage(int fd, GRand *random)
{
    RecHeader header;
    g_assert_cmpint(pread(fd, &header, sizeof header, 0), ==, sizeof header);
    size_t size = header.allocated[REC_AREA_FRONT];
    size_t words = size / sizeof(uint32_t);
    uint32_t *contents = g_malloc(size);
    g_assert_cmpint(pread(fd, contents, size, 0), ==, size);
    for (int done = 0; done < 3;) {
        size_t at = g_rand_int_range(random, 0, (int)words);
        if (!contents[at] && !contents[MAX(at, 1) - 1])
            continue;
        const uint32_t values[] = {0, UINT32_MAX, contents[at] + 1, contents[at] - 8,
                                   g_rand_int(random)};
        const uint32_t *value = &values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))];
        done += pwrite(fd, value, sizeof *value, (off_t)(at * sizeof *value)) > 0;
    }
    return g_bytes_new_take(contents, size);
}

static void test_damage_is_survived(Run *run, const void *unused)
{
    (void)unused;
    int self = open("/proc/self/exe", O_RDONLY);
    g_assert_cmpuint(rec_module(run->recorder, self, "self"), ==,
                     rec_module(run->recorder, self, "self"));
    close(self);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 400; i++) {
        Lone lone = add_lone(run, 100 + 4 * (i % 300), 1 + i % 4, CODE, 100);
        run->main.counters[lone.counter] = i;
        rec_stop(run->main.thread, lone.id, i % 3 - 1);
        rec_sample(run->main.thread, lone.id, 0, 0, NULL);
    }
    rec_thread_free(new_thread(run, run->main.thread).thread);

    int fd = rec_log_open(run->folder, O_RDWR);
    int noticed = 0;
    for (int round = 0; round < 300; round++) {
        g_autoptr(GBytes) whole = damage(fd, random);
        g_autoptr(Recording) recording = recording_open(run->folder, NULL);
        if (recording) {
            recording_read(recording);
            noticed += recording->damaged;
            g_autoptr(Digest) digest = digest_new(recording, NULL, NULL);
            g_assert_cmpuint(digest->profile->translation_count, <=, 400);
        }
        size_t size;
        const void *bytes = g_bytes_get_data(whole, &size);
        g_assert_cmpint(pwrite(fd, bytes, size, 0), ==, size);
    }
    close(fd);
    g_assert_cmpint(noticed, >, 0);
    finish(run);
}

static void test_limit_of_modules(Run *run, const void *unused)
{
    (void)unused;
    run->recorder->log.header->modules = REC_MAX_MODULES - 1;
    g_assert_cmpuint(rec_module(run->recorder, -1, "last"), ==, REC_MAX_MODULES);
    g_assert_false(run->recorder->log.header->truncated);
    g_assert_cmpuint(rec_module(run->recorder, -1, "extra"), ==, REC_ANONYMOUS);
    finish(run);
    expect(run, "SELECT state, module FROM runs, modules", "truncated,last");
}

static void test_limit_of_counters(Run *run, const void *unused)
{
    (void)unused;
    Lone first = add_lone(run, 0x1000, 1, CODE, 0);
    run->main.counters[first.counter] = 7;
    uint32_t given = 0;
    while (!run->recorder->log.header->truncated)
        given = rec_new_counters(run->recorder, 1000);
    g_assert_cmpuint(given, >, 33000000);
    uint32_t late = add_lone(run, 0x2000, 1, CODE, 0).counter;
    g_assert_cmpuint(late, !=, first.counter);
    finish(run);
    expect(run, "SELECT state, executions FROM runs, blocks", "truncated,7");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(name) g_test_add("/record/" #name, Run, NULL, begin, test_##name, clean_up)
    ADD(loop_is_solved_from_three_counters);
    ADD(overlapping_blocks_add_up);
    ADD(counts_of_every_length_survive);
    ADD(metrics_and_detail_survive);
    ADD(rewritten_code_makes_new_blocks);
    ADD(threads_keep_their_own_counts);
    ADD(fork);
    ADD(killed_child);
    ADD(borrowed_counters);
    ADD(live_view_is_replaced);
    ADD(damage_is_survived);
    ADD(limit_of_modules);
    ADD(limit_of_counters);
    return g_test_run();
}
