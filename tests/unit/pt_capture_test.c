/* Hardware capture, on the stand-in for the processor and the kernel. The last tests use the real
 * ones, as far as this machine has them. */
#include "emu/linux/syscall/syscall.h"
#include "pt/capture/capture.h"
#include "pt/formats/input.h"
#include "pt/packets/marker.h"
#include "pt/packets/packet.h"
#include "record/read/trace.h"
#include "record/trace/config.h"
#include "record/trace/trace.h"
#include "tests/unit/pt_driver.h"
#include "tests/unit/pt_support.h"

#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

#define GOLDMONT "../shared/pt-traces/ptwrite-goldmont.data"

enum { PAGE = 4096 };

static const PtKernel *host;

/* --- Choosing a source --- */

static void assert_parses(const char *text, RecPtSource source, const char *note_pattern)
{
    RecPtConfig config;
    g_autofree char *note = NULL;
    g_autoptr(GError) error = NULL;
    trace_config_parse(text, &config, &note, &error);
    g_assert_no_error(error);
    g_assert_cmpint(config.source, ==, source);
    g_assert_true(g_pattern_match_simple(note_pattern, note ? note : ""));
}

static void assert_refused(const char *text, const char *words)
{
    RecPtConfig config;
    char *note;
    g_autoptr(GError) error = NULL;
    g_assert_false(trace_config_parse(text, &config, &note, &error));
    if (!strstr(error->message, words))
        g_assert_cmpstr(error->message, ==, words);
}

static void test_each_obstacle_has_its_message(void)
{
    static const struct {
        Machine machine;
        const char *words;
    } cases[] = {
        {{.amd = true, .no_pt = true}, "not an Intel"},
        {{.no_pt = true}, "processor has no Intel PT"},
        {{.no_pt = true, .virtual = true}, "(run on its host)"},
        {{.no_ptwrite = true}, "no PTWRITE"},
        {{.no_driver = true}, "no intel_pt events"},
        {{.open_error = EACCES, .paranoid = 3}, "kernel.perf_event_paranoid=2"},
        {{.open_error = EPERM, .paranoid = 2}, "seccomp"},
        {{.open_error = EINVAL}, "Linux 5.13"},
        {{.unstable_clock = true}, "found the TSC unstable"},
        {{.open_error = EBUSY}, "in use"},
        {{.lockable = PAGE}, "ulimit -l"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        driver_start(cases[i].machine);
        assert_refused("hw", cases[i].words);
        g_autofree char *note = g_strdup_printf("-pt auto chose soft: *%s*", cases[i].words);
        assert_parses("auto", REC_PT_SOFT, note);
        g_assert_false(driver_has_events());
    }
}

static void test_sources_on_a_capable_machine(void)
{
    driver_start((Machine){0});
    assert_parses("auto", REC_PT_HW, "-pt auto chose hw*");
    g_assert_cmphex(driver.event->attr.config, ==, 0xd601);
    g_assert_true(driver.event->attr.exclude_kernel && driver.event->attr.exclude_hv &&
                  !driver.event->attr.inherit);
    assert_parses("hw,cyc", REC_PT_HW, "");
    g_assert_cmphex(driver.event->attr.config, ==, 0xd603);
    assert_parses("external", REC_PT_EXTERNAL,
                  "*perf record -e intel_pt/ptw=1,branch=0/u*pt import*");
    assert_refused("trap", "would not trap");
    assert_refused("hw,ring=16M", "lower ring=");
    assert_refused("external,ring=1M", "--snapshot");
}

static void test_ring_sizes_that_hardware_cannot_use(void)
{
    driver_start((Machine){.lockable = SIZE_MAX / 2});
    assert_refused("hw,ring=1K", "ring= is from 4K to 2G");
    assert_refused("hw,ring=3G", "ring= is from 4K to 2G");
    assert_parses("auto,ring=3G", REC_PT_SOFT, "*chose soft*4K to 2G");
    assert_parses("hw,ring=4K", REC_PT_HW, "");
}

static void test_perf_gets_the_largest_buffers_that_fit(void)
{
    size_t cpus = sysconf(_SC_NPROCESSORS_ONLN);
    driver_start((Machine){.lockable = cpus * (4096 + 260) << 10});
    assert_parses("external", REC_PT_EXTERNAL, "*/u -m 256K,4096K -- tbemu*");
    driver.machine.lockable -= PAGE * cpus;
    assert_parses("external", REC_PT_EXTERNAL, "*/u -m 256K,2048K -- tbemu*");
}

static void test_trap_goes_by_what_the_processor_does(void)
{
    driver_start((Machine){.no_pt = true, .virtual = true});
    assert_parses("trap", REC_PT_TRAP, "");
    driver.machine.hides_ptwrite = true;
    assert_refused("trap", "would not trap");
}

/* The limits are the usual ones, on eight cpus. */
static void test_each_thread_leaves_memory_for_the_next(void)
{
    enum { THREADS = 48 };
    driver_start((Machine){.lockable = (8192 + 8 * 516) << 10});
    PtCapture captures[THREADS];
    for (int lap = 0; lap < 2; lap++) {
        for (driver.task = 1; driver.task <= THREADS; driver.task++)
            g_assert_true(pt_capture_open(&captures[driver.task - 1], (PtCaptureOptions){0}, NULL));
        g_assert_cmpuint(captures[0].aux_size, ==, 2 << 20);
        for (int i = 0; i < THREADS; i++)
            pt_capture_close(&captures[i]);
    }
    driver.machine.locked = driver.machine.lockable - (300 << 10); /* by other processes */
    g_assert_true(pt_capture_open(&captures[0], (PtCaptureOptions){0}, NULL));
    g_assert_cmpuint(captures[0].aux_size, ==, 256 << 10);
    pt_capture_close(&captures[0]);
    g_assert_false(driver_has_events());
}

static void test_a_spawned_child_is_traced_after_its_exec(void)
{
    driver_start((Machine){0});
    PtCapture in_parent, after_exec;
    g_assert_true(pt_capture_open(&in_parent, (PtCaptureOptions){0}, NULL));
    g_assert_false(pt_capture_open(&after_exec, (PtCaptureOptions){0}, NULL));
    driver_exec();
    g_assert_true(pt_capture_open(&after_exec, (PtCaptureOptions){0}, NULL));
    pt_capture_close(&in_parent);
    pt_capture_close(&after_exec);
}

/* --- Capturing --- */

static TraceWriter *writer;

static const char *begin(RecPtConfig config)
{
    const char *folder = scratch_recording();
    config.source = REC_PT_HW;
    writer = trace_open(folder, &config, 1, NULL);
    return folder;
}

static void enter(uint32_t first, uint32_t last, uint32_t tick_every)
{
    for (uint32_t id = first; id <= last; id++) {
        pt_kernel->ptwrite(id);
        if (tick_every && id % tick_every == 0)
            trace_tick(writer, NULL);
    }
}

static GArray *finish(const char *folder)
{
    trace_close(writer);
    return events_of_recording(folder);
}

/* The number of places at which the ids do not count up by one. */
static unsigned count_jumps(const GArray *events, uint32_t last)
{
    g_autoptr(GArray) ids = events_ids(events);
    const uint32_t *id = (const uint32_t *)(void *)ids->data;
    g_assert_cmpuint(id[ids->len - 1], ==, last);
    unsigned jumps = 0;
    for (unsigned i = 0; i < ids->len; i++)
        jumps += id[i] != (i ? id[i - 1] : 0) + 1;
    return jumps;
}

static void test_ring_wraps_without_loss(void)
{
    driver_start((Machine){0});
    const char *folder = begin((RecPtConfig){0});
    enter(1, 200000, 5000);
    g_assert_cmpuint(driver.event->written, >, 4 * driver.event->page->aux_size);
    g_autoptr(GArray) events = finish(folder);
    assert_gaps(events, "");
    g_assert_cmpuint(count_jumps(events, 200000), ==, 0);
    g_assert_false(driver_has_events());
}

/* Each writes until the ring is full, in one of the ways that the driver tells of differently. */
static void fill_and_be_told(void)
{
    enter(1, 100000, 0);
}

static void fill_with_no_room_for_records(void)
{
    for (int i = 0; i < 3000; i++)
        driver_record(PERF_RECORD_THROTTLE, 0, (uint64_t[3]){0}, sizeof(uint64_t[3]));
    fill_and_be_told();
}

static void fill_but_for_a_byte_and_switch(void)
{
    enter(1, 1000, 0);
    while (driver.event->written < driver.event->page->aux_size - 1)
        driver_feed((const uint8_t[]){0}, 1);
    driver_switch(0);
    enter(1001, 100000, 0);
}

static void test_full_ring_is_a_gap_and_restarts(void)
{
    void (*const fills[])(void) = {fill_and_be_told, fill_with_no_room_for_records,
                                   fill_but_for_a_byte_and_switch};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(fills); i++) {
        driver_start((Machine){.disables_late = i % 2});
        const char *folder = begin((RecPtConfig){0});
        fills[i / 2]();
        trace_tick(writer, NULL);
        enter(100001, 105000, 0);
        driver_switch(0);
        enter(105001, 110000, 0);
        g_autoptr(GArray) events = finish(folder);
        assert_gaps(events, "truncated");
        g_assert_cmpuint(count_jumps(events, 110000), ==, 1);
    }
}

/* Asserts that ids are missing only where there is a gap, and returns how many are not missing. */
static unsigned count_kept(const GArray *events)
{
    unsigned kept = 0;
    uint32_t last = 0;
    bool after_gap = false;
    for (unsigned i = 0; i < events->len; i++) {
        const PtEvent *event = EVENT(events, i);
        after_gap |= event->kind == PT_EVENT_GAP;
        if (event->kind != PT_EVENT_WRITE || event->write.payload >= MARKER_SITE)
            continue;
        g_assert_cmpuint(event->write.payload, >, last);
        g_assert_true(after_gap || event->write.payload == last + 1);
        last = event->write.payload;
        after_gap = false;
        kept++;
    }
    return kept;
}

typedef struct {
    const char *name;
    unsigned least, most; /* bytes between two ticks, as percentages of the ring */
    unsigned kept;        /* the least percentage of the markers */
    bool closes;          /* the guest closes the descriptor */
} Load;

static const Load loads[] = {
    {"light", 0, 15, 100, false},     {"heavy", 30, 70, 100, false},
    {"marginal", 70, 110, 90, false}, {"excessive", 120, 180, 55, false},
    {"bursts", 0, 200, 60, false},    {"closed", 0, 200, 60, true},
};

static void run_under_load(const Load *load, bool disables_late)
{
    driver_start((Machine){.disables_late = disables_late, .lockable = 300 << 10});
    const char *folder = begin((RecPtConfig){0});
    driver.event->has_descriptor = !load->closes;
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    uint32_t percent = driver.event->page->aux_size / PT_MARKER_SIZE / 100, id = 0;
    for (int tick = 0; tick < 40; tick++) {
        uint32_t count =
            g_rand_int_range(chance, (int)(load->least * percent), (int)(load->most * percent));
        for (uint32_t end = id + count; id < end;) {
            pt_kernel->ptwrite(++id);
            if (g_rand_int_range(chance, 0, 20000) == 0)
                driver_switch(0);
        }
        trace_tick(writer, NULL);
    }
    enter(id + 1, id + 1000, 0);
    id += 1000;
    g_autoptr(GArray) events = finish(folder);
    g_assert_cmpuint(count_kept(events), >=, (uint64_t)id * load->kept / 100);
    g_autoptr(GArray) gaps = events_of_kind(events, PT_EVENT_GAP);
    g_assert_cmpuint(count_jumps(events, id), ==, gaps->len);
}

static void test_trace_goes_on_to_the_end(const void *load)
{
    run_under_load(load, false);
    run_under_load(load, true);
}

static void test_an_event_that_never_ran_is_a_gap(void)
{
    for (uint64_t ring = 0; ring <= 100000; ring += 100000) {
        driver_start((Machine){0});
        driver.machine.silent = true;
        g_autoptr(GArray) events = finish(begin((RecPtConfig){.ring = ring}));
        assert_gaps(events, "unwritten");
    }
}

static void test_snapshot_keeps_the_end(const void *count)
{
    uint32_t last = GPOINTER_TO_UINT(count);
    driver_start((Machine){0});
    const char *folder = begin((RecPtConfig){.ring = 100000});
    enter(1, last / 2, 1000);
    trace_flush(writer); /* an exec that fails */
    trace_phase(writer, REC_PHASE_CODE);
    enter(last / 2 + 1, last, 1000);
    g_autoptr(GArray) events = finish(folder);
    g_autoptr(GArray) ids = events_ids(events);
    bool fits = last < 16000;
    assert_gaps(events, fits ? "" : "ring");
    g_assert_cmpuint(count_jumps(events, last), ==, !fits);
    g_assert_cmpuint(ids->len, >=, MIN(last, 16000));
    g_assert_cmpuint(ids->len, <=, 100000 / PT_MARKER_SIZE);
}

static void test_snapshot_ends_at_a_stop(void)
{
    driver_start((Machine){0});
    const char *folder = begin((RecPtConfig){.ring = 100000});
    enter(1, 5000, 1000);
    trace_stop_all(writer);
    trace_phase(writer, REC_PHASE_TRANSLATE);
    trace_phase(writer, REC_PHASE_CODE);
    enter(5001, 90000, 1000);
    g_autoptr(GArray) events = finish(folder);
    g_autoptr(GArray) ids = events_ids(events);
    assert_gaps(events, "stop");
    g_assert_cmpuint(ids->len, ==, 5000);
    g_assert_cmpuint(count_jumps(events, 5000), ==, 0);
}

static void test_switches_give_the_cpu(void)
{
    driver_start((Machine){0});
    const char *folder = begin((RecPtConfig){0});
    for (uint32_t id = 1; id <= 3000; id++) { /* more than the ring of records holds */
        driver_switch((int)id % 7);
        enter(id, id, 100);
    }
    g_autoptr(GArray) events = finish(folder);
    g_assert_cmpuint(count_jumps(events, 3000), ==, 0);
    for (unsigned i = 0; i < events->len; i++)
        if (EVENT(events, i)->write.payload < MARKER_SITE)
            g_assert_cmpint(EVENT(events, i)->context.cpu, ==, EVENT(events, i)->write.payload % 7);
}

static void *flush(G_GNUC_UNUSED void *unused)
{
    trace_flush(writer);
    return NULL;
}

static void test_lost_tail_is_a_gap(void)
{
    driver_start((Machine){0});
    const char *folder = begin((RecPtConfig){0});
    enter(1, 50000, 5000);
    g_autoptr(GArray) killed = events_of_recording(folder);
    assert_gaps(killed, "cut");
    driver.event->has_descriptor = false; /* the guest closes it, and another thread exits */
    g_thread_join(g_thread_new("exiting", flush, NULL));
    g_autoptr(GArray) closed = finish(folder);
    assert_gaps(closed, "cut");
}

/* Sends `packets` through the ring, and returns their writes. */
static GArray *replay(const GByteArray *packets, PtRates rates)
{
    driver_start((Machine){0});
    driver.machine.silent = true;
    driver.machine.rates = rates;
    const char *folder = begin((RecPtConfig){0});
    for (size_t at = 0; at < packets->len; at += 9973) {
        driver_feed(packets->data + at, MIN(9973, packets->len - at));
        trace_tick(writer, NULL);
    }
    g_assert_cmpuint(driver.event->written, >, 2 * driver.event->page->aux_size);
    return finish(folder);
}

static void append_chunk(void *all, G_GNUC_UNUSED const PtContext *thread, const PtChunk *chunk)
{
    g_assert_true(pt_chunk_expand(chunk->frame, chunk->frame_size, all));
}

static void test_ring_fed_from_trap_mode(void)
{
    const char *folder = scratch_recording();
    uint8_t *cursor;
    writer = trace_open(folder, &(RecPtConfig){.source = REC_PT_TRAP}, 1, &cursor);
    for (uint32_t id = 1; id <= 150000; id++)
        trace_ptwrite(writer, id, 4);
    trace_close(writer);
    g_autoptr(GByteArray) packets = g_byte_array_new();
    g_assert_true(trace_read(folder, &(PtChunkSink){append_chunk, packets}, &(uint32_t){0}, NULL));

    g_autoptr(GArray) direct = events_of_bytes(packets);
    g_autoptr(GArray) captured = replay(packets, (PtRates){0});
    g_assert_cmpuint(count_jumps(captured, 150000), ==, 0);
    assert_same_events(captured, direct);
}

static void test_ring_fed_from_real_hardware(void)
{
    g_autoptr(PtInput) input = pt_input_open(GOLDMONT, NULL);
    if (!input) {
        g_test_skip(GOLDMONT " is absent");
        return;
    }
    /* The samples' bytes in a row: where two do not join, that is damage to get over. */
    PtStream *samples = input->streams->pdata[0];
    g_autoptr(GByteArray) packets = g_byte_array_new();
    for (PtPiece piece; samples->read(samples, &piece);)
        g_byte_array_append(packets, piece.data, piece.size);
    g_autoptr(GPtrArray) streams = pt_streams_new();
    PtStream *whole = pt_stream_of_bytes(packets->data, packets->len);
    whole->rates = samples->rates;
    g_ptr_array_add(streams, whole);

    g_autoptr(GArray) direct = events_of_streams(streams);
    g_autoptr(GArray) captured = replay(packets, samples->rates);
    g_autoptr(GArray) expected = events_of_kind(direct, PT_EVENT_WRITE);
    g_autoptr(GArray) writes = events_of_kind(captured, PT_EVENT_WRITE);
    g_assert_cmpuint(writes->len, >, 80000);
    for (unsigned i = 0; i < writes->len; i++)
        EVENT(writes, i)->context = PT_NO_CONTEXT;
    assert_same_events(writes, expected);
    g_assert_cmpuint(events_ticks(captured).count, ==, events_ticks(direct).count);
    g_assert_cmpuint(events_ticks(captured).ns, ==, events_ticks(direct).ns);
}

/* --- The real kernel --- */

/* A software event of this thread, which only its mapping holds; or NULL, and the test is skipped.
 */
static struct perf_event_mmap_page *map_real_event(void)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof attr,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .exclude_kernel = 1,
                                   .comm = 1,
                                   .remove_on_exec = 1};
    int fd = host->open(&attr);
    if (fd < 0) {
        g_test_skip("perf_event_open is not permitted here");
        return NULL;
    }
    struct perf_event_mmap_page *page = host->map(fd, 0, 2 * (size_t)PAGE, true);
    g_assert_nonnull(page);
    host->close(fd);
    return page;
}

/* Only an enabled event records that its thread is named. */
static bool is_enabled(const volatile struct perf_event_mmap_page *page)
{
    uint64_t before = page->data_head;
    prctl(PR_SET_NAME, "pt_capture_test");
    return page->data_head != before;
}

static void test_only_we_turn_an_event_off(void)
{
    struct perf_event_mmap_page *page = map_real_event();
    if (!page)
        return;
    const uint64_t args[SYSCALL_MAX_ARGS] = {PR_TASK_PERF_EVENTS_DISABLE};
    static Process process;
    static Thread guest = {.process = &process};
    g_assert_cmpint(sys_prctl(&guest, args), ==, 0);
    g_assert_true(is_enabled(page));
    for (int enabled = 0; enabled <= 1; enabled++) {
        g_assert_cmpint(host->enable_own(enabled), ==, 0);
        g_assert_cmpint(is_enabled(page), ==, enabled);
    }
    host->unmap(page, 2 * (size_t)PAGE);
}

static void test_this_machine(void)
{
    pt_kernel = host;
    g_autoptr(GError) why = NULL;
    if (!pt_check_capture((PtCaptureOptions){0}, &why)) {
        g_test_skip(why->message);
        return;
    }
    const char *folder = begin((RecPtConfig){0});
    for (uint32_t id = 1; id <= 2000; id++) {
        enter(id, id, 100);
        g_usleep(1); /* slowly enough for no overflow, and with context switches */
    }
    g_autoptr(GArray) events = finish(folder);
    assert_gaps(events, "");
    g_assert_cmpuint(count_jumps(events, 2000), ==, 0);
    g_assert_cmpuint(events_ticks(events).ns, >, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    host = pt_kernel;
    g_test_add_func("/capture/obstacles", test_each_obstacle_has_its_message);
    g_test_add_func("/capture/capable-machine", test_sources_on_a_capable_machine);
    g_test_add_func("/capture/ring-wraps", test_ring_wraps_without_loss);
    g_test_add_func("/capture/trap", test_trap_goes_by_what_the_processor_does);
    g_test_add_func("/capture/locked-memory", test_each_thread_leaves_memory_for_the_next);
    g_test_add_func("/capture/ring-sizes", test_ring_sizes_that_hardware_cannot_use);
    g_test_add_func("/capture/perf-buffers", test_perf_gets_the_largest_buffers_that_fit);
    g_test_add_func("/capture/spawn", test_a_spawned_child_is_traced_after_its_exec);
    g_test_add_func("/capture/full-ring", test_full_ring_is_a_gap_and_restarts);
    for (size_t i = 0; i < G_N_ELEMENTS(loads); i++) {
        g_autofree char *path = g_strconcat("/capture/load/", loads[i].name, NULL);
        g_test_add_data_func(path, &loads[i], test_trace_goes_on_to_the_end);
    }
    g_test_add_func("/capture/never-ran", test_an_event_that_never_ran_is_a_gap);
    g_test_add_data_func("/capture/snapshot/short", GUINT_TO_POINTER(5000),
                         test_snapshot_keeps_the_end);
    g_test_add_data_func("/capture/snapshot/unwrapped", GUINT_TO_POINTER(20000),
                         test_snapshot_keeps_the_end);
    g_test_add_data_func("/capture/snapshot/wrapped", GUINT_TO_POINTER(90000),
                         test_snapshot_keeps_the_end);
    g_test_add_func("/capture/snapshot/stopped", test_snapshot_ends_at_a_stop);
    g_test_add_func("/capture/switches", test_switches_give_the_cpu);
    g_test_add_func("/capture/lost-tail", test_lost_tail_is_a_gap);
    g_test_add_func("/capture/fed-from-trap-mode", test_ring_fed_from_trap_mode);
    g_test_add_func("/capture/fed-from-real-hardware", test_ring_fed_from_real_hardware);
    g_test_add_func("/capture/prctl", test_only_we_turn_an_event_off);
    g_test_add_func("/capture/this-machine", test_this_machine);
    return g_test_run();
}
