/* The software writer, driven as generated code drives it. */
#include "pt/packets/marker.h"
#include "pt/packets/packet.h"
#include "record/trace/format.h"
#include "record/trace/trace.h"
#include "tests/unit/pt_support.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MANY = 600000 }; /* several segments */

static TraceWriter *writer;
static uint8_t *volatile cursor;
static sigjmp_buf again;
static uint32_t next_id;
static volatile uint64_t ticks_given;

static void on_fault(int signal, siginfo_t *info, G_GNUC_UNUSED void *context)
{
    if (!trace_fault(writer, info->si_addr))
        _exit(signal);
    siglongjmp(again, 1);
}

static void on_tick(G_GNUC_UNUSED int signal)
{
    trace_tick(writer, cursor);
    ticks_given++;
}

static const char *begin(RecPtConfig config)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaddset(&action.sa_mask, SIGALRM);
    sigaction(SIGSEGV, &action, NULL);
    const char *folder = scratch_recording();
    config.source = REC_PT_SOFT;
    writer = trace_open(folder, &config, 1, (uint8_t **)&cursor);
    next_id = 1;
    ticks_given = 0;
    return folder;
}

/* Enters translations 1, 2, 3 and so on, with a tick after every `tick_every`. */
static void enter_until(uint32_t last, uint32_t tick_every)
{
    sigsetjmp(again, true);
    for (; next_id <= last; next_id++) {
        uint64_t packet = (uint64_t)next_id << 16 | PT_OP_MARKER;
        __asm__ volatile("mov %1, (%0)" : : "r"(cursor), "r"(packet) : "memory");
        cursor += PT_MARKER_SIZE;
        if (tick_every && next_id % tick_every == 0)
            on_tick(0);
    }
}

/* Asserts that the ids count up to `last`, and returns how many there are. */
static unsigned count_ids(const GArray *events, uint32_t last)
{
    g_autoptr(GArray) ids = events_ids(events);
    for (unsigned i = 0; i < ids->len; i++)
        g_assert_cmpuint(g_array_index(ids, uint32_t, i), ==, last - ids->len + 1 + i);
    return ids->len;
}

static GArray *finish(const char *folder)
{
    trace_close(writer);
    GArray *events = events_of_recording(folder);
    for (unsigned i = 1; i < events->len; i++)
        g_assert_cmpuint(EVENT(events, i)->time, >=, EVENT(events, i - 1)->time);
    return events;
}

/* More ticks than a segment can hold end it early. */
static void test_ticks_follow_their_marker(const void *period)
{
    unsigned every = GPOINTER_TO_UINT(period);
    uint32_t last = MIN(MANY, every * 3 * TRACE_TICK_ROOM);
    const char *folder = begin((RecPtConfig){0});
    enter_until(last, every);
    g_autoptr(GArray) events = finish(folder);
    assert_gaps(events, "");
    g_assert_cmpuint(count_ids(events, last), ==, last);
    uint64_t ticks = 0;
    for (unsigned i = 1; i < events->len; i++)
        if (EVENT(events, i)->kind == PT_EVENT_TICK && EVENT(events, i)->ticks.count)
            g_assert_cmpuint(EVENT(events, i - 1)->write.payload, ==, ++ticks * every);
    g_assert_cmpuint(ticks, ==, last / every);
}

static void test_a_timer_interrupts_anything(void)
{
    const char *folder = begin((RecPtConfig){0});
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    for (uint32_t id = 10; id <= MANY; id += 10) {
        enter_until(id, 0);
        trace_phase(writer, REC_PHASE_SYSCALL);
        trace_phase(writer, REC_PHASE_CODE);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    g_autoptr(GArray) events = finish(folder);
    assert_gaps(events, "");
    g_assert_cmpuint(count_ids(events, MANY), ==, MANY);
    g_assert_cmpuint(events_ticks(events).count, >, 0);
    g_assert_cmpuint(events_ticks(events).count, <=, ticks_given);
}

static void test_ring_keeps_its_size(const void *size)
{
    const char *folder = begin((RecPtConfig){.ring = GPOINTER_TO_UINT(size)});
    enter_until(2 * MANY, 1000);
    g_autoptr(GArray) events = finish(folder);
    assert_gaps(events, "ring");
    unsigned room = GPOINTER_TO_UINT(size) / PT_MARKER_SIZE;
    g_assert_cmpuint(count_ids(events, 2 * MANY), <=, room);
    g_assert_cmpuint(count_ids(events, 2 * MANY), >=, room - 5);
    g_assert_cmpuint(events_ticks(events).count, ==, ticks_given);
}

static void test_roomy_ring_has_no_gap(void)
{
    const char *folder = begin((RecPtConfig){.ring = 16 << 20});
    enter_until(MANY, 0);
    g_autoptr(GArray) events = finish(folder);
    assert_gaps(events, "");
    g_assert_cmpuint(count_ids(events, MANY), ==, MANY);
}

static void test_max_keeps_the_start(void)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, 0);
        g_test_trap_assert_passed();
        g_test_trap_assert_stderr("*: warning: the trace stops here: it has reached max=*");
        return;
    }
    const char *folder = begin((RecPtConfig){.max = 1500000});
    enter_until(MANY, 1000);
    g_autoptr(GArray) events = finish(folder);
    assert_gaps(events, "max");
    g_autoptr(GArray) ids = events_ids(events);
    g_assert_cmpuint(count_ids(events, ids->len), <=, 250000);
    g_assert_cmpuint(ids->len, >, 250000 - 20);
    g_assert_cmpuint(events_ticks(events).count, ==, ticks_given);
}

/* Runs `prepare` and MANY markers in a child that is then killed. */
static GArray *record_and_kill(RecPtConfig config, void (*prepare)(void))
{
    const char *folder = begin(config);
    pid_t child = fork();
    if (child == 0) {
        if (prepare)
            prepare();
        enter_until(MANY, 0);
        raise(SIGKILL);
    }
    int status;
    waitpid(child, &status, 0);
    g_assert_cmpint(status, ==, SIGKILL);
    trace_abandon(writer);
    return events_of_recording(folder);
}

static void test_tail_survives_sigkill(void)
{
    g_autoptr(GArray) events = record_and_kill((RecPtConfig){.ring = 60000}, NULL);
    g_assert_cmpuint(count_ids(events, MANY), >, 9990);
}

static void act_like_a_daemon(void)
{
    g_assert_cmpint(chdir("/"), ==, 0);
    closefrom(0);
    const int resources[] = {RLIMIT_NOFILE, RLIMIT_FSIZE};
    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++) {
        struct rlimit limit;
        getrlimit(resources[i], &limit);
        setrlimit(resources[i], &(struct rlimit){0, limit.rlim_max});
    }
}

static void test_guest_cannot_harm_it(void)
{
    g_autoptr(GArray) events = record_and_kill((RecPtConfig){0}, act_like_a_daemon);
    assert_gaps(events, "");
    g_assert_cmpuint(count_ids(events, MANY), ==, MANY);
}

static void forbid_writing(void)
{
    close(STDERR_FILENO);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
}

static void test_failed_write_is_a_gap(void)
{
    g_autoptr(GArray) events = record_and_kill((RecPtConfig){0}, forbid_writing);
    assert_gaps(events, "unwritten");
    g_autoptr(GArray) ids = events_ids(events);
    g_assert_cmpuint(count_ids(events, ids->len), >, TRACE_PACKET_ROOM / PT_MARKER_SIZE - 10);
}

static void test_other_faults_are_not_ours(void)
{
    begin((RecPtConfig){0});
    g_assert_false(trace_fault(writer, NULL));
    g_assert_false(trace_fault(writer, cursor + TRACE_PACKET_ROOM));
    trace_close(writer);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/trace/ticks/rare", GUINT_TO_POINTER(1000),
                         test_ticks_follow_their_marker);
    g_test_add_data_func("/trace/ticks/crowded", GUINT_TO_POINTER(2),
                         test_ticks_follow_their_marker);
    g_test_add_func("/trace/timer-interrupts-anything", test_a_timer_interrupts_anything);
    g_test_add_data_func("/trace/ring/small", GUINT_TO_POINTER(4096), test_ring_keeps_its_size);
    g_test_add_data_func("/trace/ring/large", GUINT_TO_POINTER(2 << 20), test_ring_keeps_its_size);
    g_test_add_func("/trace/ring/roomy", test_roomy_ring_has_no_gap);
    g_test_add_func("/trace/max-keeps-the-start", test_max_keeps_the_start);
    g_test_add_func("/trace/tail-survives-sigkill", test_tail_survives_sigkill);
    g_test_add_func("/trace/guest-cannot-harm-it", test_guest_cannot_harm_it);
    g_test_add_func("/trace/failed-write-is-a-gap", test_failed_write_is_a_gap);
    g_test_add_func("/trace/other-faults", test_other_faults_are_not_ours);
    return g_test_run();
}
