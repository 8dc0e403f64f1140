#include "pt/capture/capture.h"

#include "pt/capture/perf_format.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define PMU "/sys/bus/event_source/devices/intel_pt/"
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

enum {
    PAGE = 4096,
    RECORDS_SIZE = 4 * PAGE,
    RECORDS_MAP = PAGE + RECORDS_SIZE,
    MOST_AUX = 32 << 20,
    LEAST_AUX = 128 << 10,
    MOST_STEP = 256 << 10,
    LEAST_SNAPSHOT = 4 << 10, /* twice the distance between PSBs, where decoding can start */
    MTC_PERIOD = 3,           /* a tick about every 400 ns */
};

#define MOST_SNAPSHOT (UINT64_C(2) << 30) /* the kernel lists its pages in one allocation */

static _Atomic uint64_t locked; /* by all of this process's rings */

/* --- Can it work here? --- */

static bool in_virtual_machine(void)
{
    return pt_kernel->cpuid(1).ecx >> 31;
}

static bool host_has_pt(void)
{
    return pt_kernel->cpuid(7).ebx >> 25 & 1;
}

static bool host_has_ptwrite(void)
{
    return pt_kernel->cpuid(0x14).ebx >> 4 & 1;
}

bool pt_check_processor(GError **error)
{
    PtCpuid vendor = pt_kernel->cpuid(0);
    if (memcmp(&vendor.ebx, "Genu", 4) != 0)
        return fail(error, "this processor is not an Intel one, so it has no Intel PT");
    if (!host_has_pt() && in_virtual_machine())
        return fail(error, "this virtual machine hides Intel PT (run on its host)");
    if (!host_has_pt())
        return fail(error, "this processor has no Intel PT");
    if (!host_has_ptwrite())
        return fail(error, "this processor has Intel PT but no PTWRITE, which needs Alder Lake, "
                           "Sapphire Rapids, Goldmont Plus or later");
    return true;
}

bool pt_check_capture(PtCaptureOptions options, GError **error)
{
    PtCapture capture;
    if (!pt_check_processor(error) || !pt_capture_open(&capture, options, error))
        return false;
    pt_capture_close(&capture);
    return true;
}

/* perf locks a ring of records and one of packets for each cpu. */
char *pt_perf_buffers(void)
{
    enum { RECORDS_KIB = 256, MOST_KIB = 128 << 10 };
    uint64_t each = pt_kernel->lockable() / (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) >> 10;
    unsigned kib = MOST_KIB;
    while (kib > LEAST_AUX >> 10 && kib + RECORDS_KIB + (PAGE >> 10) > each)
        kib /= 2;
    return g_strdup_printf("%dK,%uK", RECORDS_KIB, kib);
}

/* --- The event --- */

static long capability(const char *path)
{
    long value;
    return pt_kernel->read_number(path, 16, &value) ? value : 0;
}

static bool choose_config(PtCaptureOptions options, struct perf_event_attr *attr, PtRates *rates,
                          GError **error)
{
    long number;
    if (!pt_kernel->read_number(PMU "type", 10, &number))
        return fail(error, "the kernel has no intel_pt events (it needs CONFIG_PERF_EVENTS, and "
                           "/sys mounted)");
    attr->type = number;
    if (!capability(PMU "caps/ptwrite"))
        return fail(error, "the kernel's intel_pt driver does not offer PTWRITE (use Linux 5.13 or "
                           "later)");
    attr->config = PT_CONFIG_PT | PT_CONFIG_TSC | PT_CONFIG_PTW;

    long periods = capability(PMU "caps/mtc") ? capability(PMU "caps/mtc_periods") : 0;
    int period = g_bit_nth_lsf(periods, MTC_PERIOD - 1);
    if (period >= 0) {
        PtCpuid crystal = pt_kernel->cpuid(0x15);
        attr->config |= PT_CONFIG_MTC | (uint64_t)period << PT_CONFIG_MTC_PERIOD_SHIFT;
        rates->mtc_period = period;
        rates->tsc_per_crystal = crystal.ebx;
        rates->crystal_per_tsc = crystal.eax;
    }
    if (options.cycles) {
        if (!capability(PMU "caps/psb_cyc") ||
            !pt_kernel->read_number(PMU "max_nonturbo_ratio", 10, &number))
            return fail(error, "this processor writes no CYC packets (leave out cyc)");
        attr->config |= PT_CONFIG_CYC;
        rates->tsc_ratio = number;
    }
    return true;
}

static bool explain_refusal(int cause, GError **error)
{
    long level;
    bool denied = cause == EACCES || cause == EPERM;
    if (denied && pt_kernel->read_number(PARANOID, 10, &level) && level > 2)
        return fail(error,
                    "perf_event_paranoid is %ld, which forbids tracing (run sysctl "
                    "kernel.perf_event_paranoid=2)",
                    level);
    if (denied || cause == ENOSYS)
        return fail(error, "perf_event_open is blocked (allow it in the container's seccomp "
                           "profile, or add CAP_PERFMON)");
    if (cause == EINVAL)
        return fail(error, "the kernel refuses the event (it needs Linux 5.13 or later)");
    if (cause == EBUSY)
        return fail(error, "Intel PT is in use by another program (stop it; under perf record, "
                           "use -pt external)");
    return fail(error, "perf_event_open: %s", g_strerror(cause));
}

static bool map_rings(PtCapture *capture, size_t aux_size)
{
    capture->page = pt_kernel->map(capture->fd, 0, RECORDS_MAP, true);
    if (!capture->page)
        return false;
    capture->page->aux_offset = RECORDS_MAP;
    capture->page->aux_size = aux_size;
    capture->aux = pt_kernel->map(capture->fd, RECORDS_MAP, aux_size, !capture->snapshot);
    if (!capture->aux)
        return false;
    capture->aux_size = aux_size;
    locked += RECORDS_MAP + aux_size;
    return true;
}

/* Large rings share one half of the locked memory, each taking half of what is left of that. The
 * other half is for later threads, at the least size. */
static size_t affordable_aux(void)
{
    uint64_t half = pt_kernel->lockable() / 2, taken = locked;
    size_t size = MOST_AUX;
    while (size > LEAST_AUX && taken + 2 * size > half)
        size /= 2;
    return size;
}

static size_t least_aux(PtCaptureOptions options)
{
    size_t size = LEAST_AUX;
    while (size < options.snapshot)
        size *= 2;
    return size;
}

/* The kernel moves the head once in so many bytes, and can stop only at a multiple of it. */
static size_t step_of(size_t aux_size)
{
    return MIN(aux_size / 8, MOST_STEP);
}

static bool explain_unmapped(int cause, PtCaptureOptions options, GError **error)
{
    if (cause == EPERM)
        return fail(error,
                    "each thread's trace buffer needs %zu KiB of locked memory (raise ulimit -l "
                    "or kernel.perf_event_mlock_kb%s)",
                    (least_aux(options) + RECORDS_MAP) >> 10,
                    options.snapshot ? ", or lower ring=" : "");
    return fail(error, "cannot map the trace buffer: %s", g_strerror(cause));
}

/* Other processes may hold some of the locked memory, so smaller rings are tried too. */
static bool open_event(PtCapture *capture, struct perf_event_attr attr, PtCaptureOptions options,
                       GError **error)
{
    int cause = 0;
    size_t least = least_aux(options);
    for (size_t size = options.snapshot ? least : affordable_aux(); size >= least; size /= 2) {
        attr.aux_watermark = options.snapshot ? 0 : step_of(size);
        capture->fd = pt_kernel->open(&attr);
        if (capture->fd < 0) {
            explain_refusal(errno, error);
            return false;
        }
        pt_kernel->control(capture->fd, PERF_EVENT_IOC_ID, &capture->id);
        if (map_rings(capture, size))
            return true;
        cause = errno;
        pt_capture_close(capture);
    }
    explain_unmapped(cause, options, error);
    return false;
}

/* The guest may have closed the descriptor, and opened something else under its number. */
static bool descriptor_is_ours(const PtCapture *capture)
{
    uint64_t id;
    return pt_kernel->control(capture->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == capture->id;
}

/* The event lives while its rings are mapped, and its own thread needs no descriptor for this. */
static bool set_enabled(const PtCapture *capture, bool enabled)
{
    if (descriptor_is_ours(capture))
        return pt_kernel->control(capture->fd,
                                  enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
                                  NULL) == 0;
    return gettid() == capture->tid && pt_kernel->enable_own(enabled) == 0;
}

static bool start_event(PtCapture *capture, GError **error)
{
    if (!set_enabled(capture, true))
        return explain_refusal(errno, error);
    if (!capture->page->cap_user_time_zero)
        return fail(error, "the kernel does not relate the TSC to time, since it has a virtual "
                           "machine's clock or found the TSC unstable (run on the host, or see "
                           "dmesg for the cause)");
    capture->rates.zero = capture->page->time_zero;
    capture->rates.mult = capture->page->time_mult;
    capture->rates.shift = capture->page->time_shift;
    return true;
}

bool pt_capture_open(PtCapture *capture, PtCaptureOptions options, GError **error)
{
    if (options.snapshot && (options.snapshot < LEAST_SNAPSHOT || options.snapshot > MOST_SNAPSHOT))
        return fail(error, "the processor's ring= is from %dK to %" PRIu64 "G",
                    LEAST_SNAPSHOT >> 10, MOST_SNAPSHOT >> 30);
    *capture = (PtCapture){.tid = gettid(), .snapshot = options.snapshot};
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .sample_id_all = 1,
        .context_switch = 1,
        /* A task may have one PT event, and a vfork child's stays mapped in its parent. */
        .remove_on_exec = 1,
    };
    if (!choose_config(options, &attr, &capture->rates, error) ||
        !open_event(capture, attr, options, error))
        return false;
    if (start_event(capture, error))
        return true;
    pt_capture_close(capture);
    return false;
}

void pt_capture_abandon(PtCapture *capture)
{
    if (capture->aux)
        locked -= RECORDS_MAP + capture->aux_size;
    if (descriptor_is_ours(capture))
        pt_kernel->close(capture->fd);
}

void pt_capture_close(PtCapture *capture)
{
    if (capture->aux)
        pt_kernel->unmap((void *)capture->aux, capture->aux_size);
    if (capture->page)
        pt_kernel->unmap(capture->page, RECORDS_MAP);
    pt_capture_abandon(capture);
}

/* An event that met a full ring is left marked, to be turned off without a word when its thread is
 * next switched out. Only disabling it while it runs takes the mark away. */
void pt_capture_resume(PtCapture *capture)
{
    set_enabled(capture, true);
    if (capture->overran) {
        set_enabled(capture, false);
        set_enabled(capture, true);
    }
    capture->overran = false;
}

/* --- The rings ---
 *
 * The driver marks where the processor must stop only as it starts it, from aux_tail at that
 * moment. So aux_tail moves only while the event is disabled, and only to multiples of the step.
 * The processor then stops when the ring is full and never before, which the head shows even if the
 * record that says so is lost or never written. */

/* A PERF_RECORD_SWITCH, or the start of another. */
typedef struct {
    struct perf_event_header header;
    int32_t pid, tid;
    uint64_t time;
    int32_t cpu;
} Record;

static void copy_record(const PtCapture *capture, uint64_t at, Record *record)
{
    const uint8_t *ring = (const uint8_t *)capture->page + PAGE;
    for (size_t i = 0; i < sizeof *record; i++)
        ((uint8_t *)record)[i] = ring[(at + i) % RECORDS_SIZE];
}

/* Gives the `size` bytes from `start`, as two pieces if they wrap. */
static void give(PtCapture *capture, const PtCaptureSink *sink, uint64_t start, size_t size)
{
    while (size) {
        size_t at = start % capture->aux_size;
        PtPiece piece = {capture->aux + at, MIN(size, capture->aux_size - at), capture->lost, 0};
        sink->packets(sink->self, &piece);
        capture->lost = PT_GAP_NONE;
        start += piece.size;
        size -= piece.size;
    }
}

static void give_gap(const PtCaptureSink *sink, PtGap reason)
{
    sink->packets(sink->self, &(PtPiece){.lost = reason});
}

static void give_switches(const PtCapture *capture, const PtCaptureSink *sink)
{
    struct perf_event_mmap_page *page = capture->page;
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
    Record record;
    for (uint64_t at = page->data_tail; at < head; at += MAX(record.header.size, 8)) {
        copy_record(capture, at, &record);
        if (record.header.type == PERF_RECORD_SWITCH &&
            !(record.header.misc & PERF_RECORD_MISC_SWITCH_OUT))
            sink->switched(sink->self,
                           &(PtSwitch){record.time, record.pid, record.tid, record.cpu, 0});
    }
    __atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
}

static uint64_t aux_head(const PtCapture *capture)
{
    return __atomic_load_n(&capture->page->aux_head, __ATOMIC_ACQUIRE);
}

static void give_packets(PtCapture *capture, const PtCaptureSink *sink)
{
    uint64_t head = aux_head(capture);
    give(capture, sink, capture->given, head - capture->given);
    capture->given = head;
}

/* While the event is disabled. The kernel also takes a ring with one free byte to be full. */
static void make_room(PtCapture *capture, const PtCaptureSink *sink)
{
    if (aux_head(capture) - capture->page->aux_tail >= capture->aux_size - 1) {
        give_packets(capture, sink);
        give_gap(sink, PT_GAP_TRUNCATED);
        capture->overran = true;
    }
    uint64_t tail = capture->given - capture->given % step_of(capture->aux_size);
    __atomic_store_n(&capture->page->aux_tail, tail, __ATOMIC_RELEASE);
}

static bool packets_are_due(const PtCapture *capture)
{
    return !capture->snapshot &&
           aux_head(capture) - capture->page->aux_tail >= step_of(capture->aux_size);
}

bool pt_capture_due(const PtCapture *capture)
{
    const volatile struct perf_event_mmap_page *page = capture->page;
    return page->data_head - page->data_tail >= RECORDS_SIZE / 4 || packets_are_due(capture);
}

/* The packets are given while the event still runs, so that the trace shows how long that takes. */
void pt_capture_drain(PtCapture *capture, const PtCaptureSink *sink)
{
    give_switches(capture, sink);
    if (!packets_are_due(capture))
        return;
    give_packets(capture, sink);
    set_enabled(capture, false);
    make_room(capture, sink);
    pt_capture_resume(capture);
}

/* Nothing says whether a snapshot has wrapped, but the ring starts as zeros, and a trace never has
 * a page of them. */
static void give_snapshot(PtCapture *capture, const PtCaptureSink *sink)
{
    size_t head = aux_head(capture) % capture->aux_size;
    size_t unused = MAX(head, capture->aux_size - PAGE);
    while (unused < capture->aux_size && !capture->aux[unused])
        unused++;
    bool wrapped = unused < capture->aux_size;
    size_t size = MIN(wrapped ? capture->aux_size : head, capture->snapshot);
    capture->lost = wrapped || size < head ? PT_GAP_RING : PT_GAP_NONE;
    give(capture, sink, head + capture->aux_size - size, size);
}

void pt_capture_stop(PtCapture *capture, const PtCaptureSink *sink)
{
    bool stopped = set_enabled(capture, false);
    give_switches(capture, sink);
    if (capture->snapshot) {
        give_snapshot(capture, sink);
    } else {
        give_packets(capture, sink);
        make_room(capture, sink);
    }
    if (!stopped)
        give_gap(sink, PT_GAP_CUT);
    else if (!aux_head(capture) && !memcmp(capture->aux, capture->aux + 1, PAGE))
        give_gap(sink, PT_GAP_UNWRITTEN); /* the event never ran */
}
