/* Hardware capture, on a stand-in for the processor and the kernel whose AUX ring behaves as
 * perf_event_open(2) says. The last test uses the real ones, where there are any. */
#include "pt/capture/capture.h"
#include "pt/formats/input.h"
#include "pt/packets/marker.h"
#include "pt/packets/packet.h"
#include "record/read/trace.h"
#include "record/trace/config.h"
#include "record/trace/trace.h"
#include "tests/unit/pt_support.h"

#include <errno.h>

#define GOLDMONT "../shared/pt-traces/ptwrite-goldmont.data"

enum { PAGE = 4096, FD = 600, EVENT_ID = 77, PSB_PERIOD = 2048 };

typedef struct {
    bool hides_ptwrite; /* from CPUID, and runs it all the same */
    bool amd, virtual, no_pt, no_ptwrite, no_driver;
    int open_error;
    long paranoid;
    size_t lockable; /* 0 for 1 MiB */
} Machine;

static struct {
    Machine machine;
    struct perf_event_attr attr;
    bool open, enabled, overwrite;
    bool mute; /* it does not say that it has stopped */
    size_t largest_map;
    bool silent; /* it writes no packets of its own: the test feeds it a whole trace */
    PtRates rates;
    struct perf_event_mmap_page *page;
    size_t records_size;
    uint8_t *aux;
    uint64_t written, since_psb;
} fake;

/* --- The stand-in --- */

static void add_record(uint32_t type, const void *body, size_t size)
{
    struct perf_event_header header = {type, 0, sizeof header + size};
    uint8_t record[64];
    memcpy(mempcpy(record, &header, sizeof header), body, size);
    if (fake.page->data_head + header.size - fake.page->data_tail >= fake.records_size)
        return;
    for (size_t i = 0; i < header.size; i++)
        ((uint8_t *)fake.page)[PAGE + fake.page->data_head++ % fake.records_size] = record[i];
}

/* The head moves only when tracing stops, or at the watermark. */
static void publish(uint64_t flags)
{
    const uint64_t body[] = {fake.page->aux_head, fake.written - fake.page->aux_head, flags};
    fake.page->aux_head = fake.overwrite ? fake.written % fake.page->aux_size : fake.written;
    if (!fake.overwrite)
        add_record(PERF_RECORD_AUX, body, sizeof body);
}

static void feed(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size && fake.enabled; i++) {
        if (!fake.overwrite && fake.written - fake.page->aux_tail == fake.page->aux_size) {
            fake.enabled = false;
            publish(fake.mute ? 0 : PERF_AUX_FLAG_TRUNCATED);
            return;
        }
        fake.aux[fake.written++ % fake.page->aux_size] = bytes[i];
        if (!fake.overwrite && fake.written - fake.page->aux_head >= fake.attr.aux_watermark)
            publish(0);
    }
}

static void fake_ptwrite(uint32_t payload)
{
    uint8_t packets[64];
    uint8_t *end = packets;
    if (fake.since_psb >= PSB_PERIOD) {
        for (int i = 0; i < PT_PSB_SIZE / 2; i++)
            end = pt_put_bytes(end, 0x8202, 2);
        end = pt_put_bytes(pt_put_tsc(end, 1000 + fake.written), 0x2302, 2);
        fake.since_psb = 0;
    }
    end = pt_put_ptw(end, payload, 4, false);
    fake.since_psb += end - packets;
    if (!fake.silent)
        feed(packets, end - packets);
}

static PtCpuid fake_cpuid(uint32_t leaf)
{
    const Machine *machine = &fake.machine;
    PtCpuid leaves[0x16] = {
        [1].ecx = (uint32_t)machine->virtual << 31,
        [7].ebx = !machine->no_pt << 25,
        [0x14].ebx = !(machine->no_pt || machine->no_ptwrite) << 4,
        [0x15] = {.eax = fake.rates.crystal_per_tsc, .ebx = fake.rates.tsc_per_crystal},
    };
    memcpy(&leaves[0].ebx, machine->amd ? "Auth" : "Genu", 4);
    return leaves[leaf];
}

static bool fake_read_number(const char *path, G_GNUC_UNUSED int base, long *number)
{
    *number = g_str_has_suffix(path, "paranoid")      ? fake.machine.paranoid
              : g_str_has_suffix(path, "mtc_periods") ? 0x249
                                                      : 1;
    return !fake.machine.no_driver;
}

static int fake_open(const struct perf_event_attr *attr)
{
    errno = fake.machine.open_error;
    fake.attr = *attr;
    fake.written = 0;
    fake.open = !errno;
    return fake.open ? FD : -1;
}

static int fake_control(int fd, unsigned long request, void *argument)
{
    if (fd != FD || !fake.open)
        return -1;
    if (request == PERF_EVENT_IOC_ID) {
        *(uint64_t *)argument = EVENT_ID;
        return 0;
    }
    if (request == PERF_EVENT_IOC_DISABLE && fake.enabled)
        publish(0);
    fake.enabled = request == PERF_EVENT_IOC_ENABLE;
    fake.since_psb = PSB_PERIOD;
    return 0;
}

static bool fake_ptwrite_traps(void)
{
    return !fake.machine.hides_ptwrite && !fake_cpuid(0x14).ebx;
}

static uint64_t fake_lockable(void)
{
    return fake.machine.lockable ?: 1 << 20;
}

static void *fake_map(G_GNUC_UNUSED int fd, size_t offset, size_t size, bool writable)
{
    if (!offset) {
        fake.records_size = size - PAGE;
        fake.page = g_malloc0(size);
        fake.page->cap_user_time_zero = 1;
        fake.page->time_zero = fake.rates.zero;
        fake.page->time_mult = fake.rates.mult;
        fake.page->time_shift = fake.rates.shift;
        return fake.page;
    }
    g_assert_cmpuint(offset, ==, fake.page->aux_offset);
    g_assert_cmpuint(size, ==, fake.page->aux_size);
    g_assert_cmpuint(size & (size - 1), ==, 0);
    errno = EPERM;
    fake.overwrite = !writable;
    fake.aux = size > fake_lockable() ? NULL : g_malloc0(size);
    fake.largest_map = MAX(fake.largest_map, size);
    return fake.aux;
}

static void fake_unmap(void *memory, G_GNUC_UNUSED size_t size)
{
    g_free(memory);
}

static void fake_close(G_GNUC_UNUSED int fd)
{
    g_assert_true(fake.open);
    fake.open = fake.enabled = false;
}

static const PtKernel *host;

static void use_machine(Machine machine)
{
    static const PtKernel kernel = {fake_cpuid,         fake_read_number, fake_open,  fake_control,
                                    fake_map,           fake_unmap,       fake_close, fake_ptwrite,
                                    fake_ptwrite_traps, fake_lockable};
    memset(&fake, 0, sizeof fake);
    fake.machine = machine;
    pt_kernel = &kernel;
}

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
        {{.no_pt = true, .virtual = true}, "pt_mode=1"},
        {{.no_ptwrite = true}, "no PTWRITE"},
        {{.no_driver = true}, "no intel_pt events"},
        {{.open_error = EACCES, .paranoid = 3}, "kernel.perf_event_paranoid=2"},
        {{.open_error = EPERM, .paranoid = 2}, "seccomp"},
        {{.open_error = EBUSY}, "in use"},
        {{.lockable = PAGE}, "ulimit -l"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        use_machine(cases[i].machine);
        assert_refused("hw", cases[i].words);
        g_autofree char *note = g_strdup_printf("-pt auto chose soft: *%s*", cases[i].words);
        assert_parses("auto", REC_PT_SOFT, note);
        g_assert_false(fake.open);
    }
}

static void test_sources_on_a_capable_machine(void)
{
    use_machine((Machine){0});
    assert_parses("auto", REC_PT_HW, "-pt auto chose hw*");
    g_assert_cmphex(fake.attr.config, ==, 0xd601);
    g_assert_true(fake.attr.exclude_kernel && fake.attr.exclude_hv && !fake.attr.inherit);
    assert_parses("hw,cyc", REC_PT_HW, "");
    g_assert_cmphex(fake.attr.config, ==, 0xd603);
    assert_parses("external", REC_PT_EXTERNAL,
                  "*perf record -e intel_pt/ptw=1,branch=0/u*pt import*");
    assert_refused("trap", "would not trap");
    assert_refused("hw,ring=16M", "lower ring=");
    assert_refused("external,ring=1M", "--snapshot");
}

static void test_trap_goes_by_what_the_processor_does(void)
{
    use_machine((Machine){.no_pt = true, .virtual = true});
    assert_parses("trap", REC_PT_TRAP, "");
    fake.machine.hides_ptwrite = true;
    assert_refused("trap", "would not trap");
}

static void test_each_thread_leaves_memory_for_the_next(void)
{
    use_machine((Machine){.lockable = 8 << 20});
    PtCapture captures[2];
    for (int lap = 0; lap < 2; lap++) {
        for (int i = 0; i < 2; i++) {
            g_assert_true(pt_capture_open(&captures[i], (PtCaptureOptions){0}, NULL));
            g_assert_cmpuint(captures[i].aux_size, ==, (2 << 20) >> i);
        }
        for (int i = 0; i < 2; i++)
            pt_capture_close(&captures[i]);
    }
    g_assert_cmpuint(fake.largest_map, ==, 2 << 20);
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
    use_machine((Machine){0});
    const char *folder = begin((RecPtConfig){0});
    enter(1, 200000, 5000);
    g_assert_cmpuint(fake.written, >, 4 * fake.page->aux_size);
    g_autoptr(GArray) events = finish(folder);
    assert_gaps(events, "");
    g_assert_cmpuint(count_jumps(events, 200000), ==, 0);
    g_assert_false(fake.open);
}

static void test_full_ring_is_a_gap_and_restarts(const void *how)
{
    use_machine((Machine){0});
    const char *folder = begin((RecPtConfig){0});
    fake.mute = g_str_equal(how, "mute");
    for (int i = 0; g_str_equal(how, "record lost") && i < 3000; i++)
        add_record(PERF_RECORD_THROTTLE, (uint64_t[3]){0}, sizeof(uint64_t[3]));
    enter(1, 110000, 100000);
    g_autoptr(GArray) events = finish(folder);
    assert_gaps(events, "truncated");
    g_assert_cmpuint(count_jumps(events, 110000), ==, 1);
}

static void test_an_event_that_never_ran_is_a_gap(void)
{
    for (uint64_t ring = 0; ring <= 100000; ring += 100000) {
        use_machine((Machine){0});
        fake.silent = true;
        g_autoptr(GArray) events = finish(begin((RecPtConfig){.ring = ring}));
        assert_gaps(events, "unwritten");
    }
}

static void test_snapshot_keeps_the_end(const void *count)
{
    uint32_t last = GPOINTER_TO_UINT(count);
    use_machine((Machine){0});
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

static void test_switches_give_the_cpu(void)
{
    use_machine((Machine){0});
    const char *folder = begin((RecPtConfig){0});
    for (uint32_t id = 1; id <= 3000; id++) { /* more than the ring of records holds */
        const uint64_t body[] = {5 | UINT64_C(5) << 32, 1000 + fake.written, id % 7};
        add_record(PERF_RECORD_SWITCH, body, sizeof body);
        fake.since_psb = PSB_PERIOD;
        enter(id, id, 100);
    }
    g_autoptr(GArray) events = finish(folder);
    g_assert_cmpuint(count_jumps(events, 3000), ==, 0);
    for (unsigned i = 0; i < events->len; i++)
        if (EVENT(events, i)->write.payload < MARKER_SITE)
            g_assert_cmpint(EVENT(events, i)->context.cpu, ==, EVENT(events, i)->write.payload % 7);
}

static void test_lost_tail_is_a_gap(void)
{
    use_machine((Machine){0});
    const char *folder = begin((RecPtConfig){0});
    enter(1, 50000, 5000);
    g_autoptr(GArray) killed = events_of_recording(folder);
    assert_gaps(killed, "cut");
    fake.open = false; /* the guest has closed the descriptor */
    g_autoptr(GArray) closed = finish(folder);
    assert_gaps(closed, "cut");
}

/* Sends `packets` through the ring, and returns their writes. */
static GArray *replay(const GByteArray *packets, PtRates rates)
{
    use_machine((Machine){0});
    fake.silent = true;
    fake.rates = rates;
    const char *folder = begin((RecPtConfig){0});
    for (size_t at = 0; at < packets->len; at += 9973) {
        feed(packets->data + at, MIN(9973, packets->len - at));
        trace_tick(writer, NULL);
    }
    g_assert_cmpuint(fake.written, >, 2 * fake.page->aux_size);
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
    g_test_add_data_func("/capture/full-ring/said", "said", test_full_ring_is_a_gap_and_restarts);
    g_test_add_data_func("/capture/full-ring/mute", "mute", test_full_ring_is_a_gap_and_restarts);
    g_test_add_data_func("/capture/full-ring/record-lost", "record lost",
                         test_full_ring_is_a_gap_and_restarts);
    g_test_add_func("/capture/never-ran", test_an_event_that_never_ran_is_a_gap);
    g_test_add_data_func("/capture/snapshot/short", GUINT_TO_POINTER(5000),
                         test_snapshot_keeps_the_end);
    g_test_add_data_func("/capture/snapshot/unwrapped", GUINT_TO_POINTER(20000),
                         test_snapshot_keeps_the_end);
    g_test_add_data_func("/capture/snapshot/wrapped", GUINT_TO_POINTER(90000),
                         test_snapshot_keeps_the_end);
    g_test_add_func("/capture/switches", test_switches_give_the_cpu);
    g_test_add_func("/capture/lost-tail", test_lost_tail_is_a_gap);
    g_test_add_func("/capture/fed-from-trap-mode", test_ring_fed_from_trap_mode);
    g_test_add_func("/capture/fed-from-real-hardware", test_ring_fed_from_real_hardware);
    g_test_add_func("/capture/this-machine", test_this_machine);
    return g_test_run();
}
