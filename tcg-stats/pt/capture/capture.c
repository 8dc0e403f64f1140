#include "pt/capture/capture.h"

#include "pt/capture/perf_format.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#define PMU "/sys/bus/event_source/devices/intel_pt/"
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

enum {
    PAGE = 4096,
    RECORDS_SIZE = 16 * PAGE,
    MOST_AUX = 32 << 20,
    LEAST_AUX = 128 << 10,
    WATERMARK = LEAST_AUX / 2,
    LARGEST_RECORD = 128,
    MTC_PERIOD = 3, /* a tick about every 400 ns */
};

static _Atomic uint64_t locked; /* by all of this process's AUX rings */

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
        return fail(error, "this virtual machine hides Intel PT (run on its host, or load "
                           "kvm_intel there with pt_mode=1)");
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
        return fail(error, "the kernel's intel_pt driver does not offer PTWRITE (use Linux 4.14 or "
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
    if (cause == EBUSY)
        return fail(error, "Intel PT is in use by another program (stop it; under perf record, "
                           "use -pt external)");
    return fail(error, "perf_event_open: %s", g_strerror(cause));
}

static bool map_aux(PtCapture *capture, size_t size)
{
    capture->page->aux_offset = PAGE + RECORDS_SIZE;
    capture->page->aux_size = size;
    capture->aux = pt_kernel->map(capture->fd, PAGE + RECORDS_SIZE, size, !capture->snapshot);
    capture->aux_size = capture->aux ? size : 0;
    locked += capture->aux_size;
    return capture->aux;
}

/* A quarter of the locked memory that is left, which leaves room for more threads. Trying larger
 * sizes to find the limit would starve a thread that starts at the same moment. */
static bool map_affordable_aux(PtCapture *capture)
{
    uint64_t lockable = pt_kernel->lockable(), taken = locked;
    uint64_t share = (lockable - MIN(taken, lockable)) / 4;
    for (size_t size = MOST_AUX; size > LEAST_AUX; size /= 2)
        if (size <= share && map_aux(capture, size))
            return true;
    return map_aux(capture, LEAST_AUX);
}

static bool map_rings(PtCapture *capture, GError **error)
{
    size_t least = LEAST_AUX;
    while (least < capture->snapshot)
        least *= 2;
    capture->page = pt_kernel->map(capture->fd, 0, PAGE + RECORDS_SIZE, true);
    if (capture->page &&
        (capture->snapshot ? map_aux(capture, least) : map_affordable_aux(capture)))
        return true;
    if (errno == EPERM)
        return fail(error,
                    "each thread's trace buffer needs %zu KiB of locked memory (raise ulimit -l "
                    "or kernel.perf_event_mlock_kb%s)",
                    (least + PAGE + RECORDS_SIZE) >> 10,
                    capture->snapshot ? ", or lower ring=" : "");
    return fail(error, "cannot map the trace buffer: %s", g_strerror(errno));
}

/* The guest may have closed the descriptor, and opened something else under its number. */
static bool descriptor_is_ours(const PtCapture *capture)
{
    uint64_t id;
    return pt_kernel->control(capture->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == capture->id;
}

static void control(const PtCapture *capture, unsigned long request)
{
    if (descriptor_is_ours(capture))
        pt_kernel->control(capture->fd, request, NULL);
}

bool pt_capture_open(PtCapture *capture, PtCaptureOptions options, GError **error)
{
    *capture = (PtCapture){.snapshot = options.snapshot};
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .sample_id_all = 1,
        .context_switch = 1,
        /* The head moves only at a watermark, and must do so long before the ring is full. */
        .aux_watermark = options.snapshot ? 0 : WATERMARK,
    };
    if (!choose_config(options, &attr, &capture->rates, error))
        return false;
    capture->fd = pt_kernel->open(&attr);
    if (capture->fd < 0)
        return explain_refusal(errno, error);
    pt_kernel->control(capture->fd, PERF_EVENT_IOC_ID, &capture->id);
    if (!map_rings(capture, error)) {
        pt_capture_close(capture);
        return false;
    }
    if (pt_kernel->control(capture->fd, PERF_EVENT_IOC_ENABLE, NULL) < 0) {
        int cause = errno;
        pt_capture_close(capture);
        return explain_refusal(cause, error);
    }
    if (!capture->page->cap_user_time_zero) {
        pt_capture_close(capture);
        return fail(error, "the kernel does not relate the TSC to time (use the tsc clocksource)");
    }
    capture->rates.zero = capture->page->time_zero;
    capture->rates.mult = capture->page->time_mult;
    capture->rates.shift = capture->page->time_shift;
    return true;
}

void pt_capture_abandon(PtCapture *capture)
{
    locked -= capture->aux_size;
    if (descriptor_is_ours(capture))
        pt_kernel->close(capture->fd);
}

void pt_capture_close(PtCapture *capture)
{
    if (capture->aux)
        pt_kernel->unmap((void *)capture->aux, capture->aux_size);
    if (capture->page)
        pt_kernel->unmap(capture->page, PAGE + RECORDS_SIZE);
    pt_capture_abandon(capture);
}

void pt_capture_resume(PtCapture *capture)
{
    control(capture, PERF_EVENT_IOC_ENABLE);
}

/* --- The rings --- */

typedef struct {
    struct perf_event_header header;
    union {
        struct {
            uint64_t offset, size, flags;
        } aux;
        struct {
            int32_t pid, tid;
            uint64_t time;
            int32_t cpu;
        } id; /* all that the other records of interest need, and all that a switch has */
    };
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

static void drain_aux(PtCapture *capture, const PtCaptureSink *sink, uint64_t head)
{
    uint64_t tail = capture->page->aux_tail;
    if (head <= tail)
        return;
    give(capture, sink, tail, head - tail);
    __atomic_store_n(&capture->page->aux_tail, head, __ATOMIC_RELEASE);
}

static void give_gap(const PtCaptureSink *sink, PtGap reason)
{
    sink->packets(sink->self, &(PtPiece){.lost = reason});
}

/* Returns whether the kernel stopped the event. */
static bool take_record(PtCapture *capture, const PtCaptureSink *sink, const Record *record)
{
    if (record->header.type == PERF_RECORD_SWITCH &&
        !(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT)) {
        PtSwitch change = {record->id.time, record->id.pid, record->id.tid, record->id.cpu, 0};
        sink->switched(sink->self, &change);
    }
    if (record->header.type != PERF_RECORD_AUX || capture->snapshot ||
        !(record->aux.flags & PERF_AUX_FLAG_TRUNCATED))
        return false;
    drain_aux(capture, sink, record->aux.offset + record->aux.size);
    give_gap(sink, PT_GAP_TRUNCATED);
    return true;
}

/* The kernel says nothing when it finds the AUX ring full as it switches to the thread, nor when it
 * has no room for the record: PERF_RECORD_LOST comes only with a later one, and a stopped event has
 * none. It stops up to a watermark short of full. */
static bool may_have_stopped_silently(const PtCapture *capture, uint64_t records, uint64_t packets)
{
    uint64_t margin = records > RECORDS_SIZE - LARGEST_RECORD ? WATERMARK : 1;
    return !capture->snapshot && packets >= capture->aux_size - margin;
}

static bool drain_rings(PtCapture *capture, const PtCaptureSink *sink)
{
    struct perf_event_mmap_page *page = capture->page;
    /* Read first, so that a truncation before this point has its record below. */
    uint64_t aux_head = __atomic_load_n(&page->aux_head, __ATOMIC_ACQUIRE);
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
    bool suspect =
        may_have_stopped_silently(capture, head - page->data_tail, aux_head - page->aux_tail);
    bool stopped = false;
    Record record;
    for (uint64_t at = page->data_tail; at < head; at += MAX(record.header.size, 8)) {
        copy_record(capture, at, &record);
        stopped |= take_record(capture, sink, &record);
    }
    __atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
    if (!capture->snapshot)
        drain_aux(capture, sink, aux_head);
    if (suspect && !stopped)
        give_gap(sink, PT_GAP_TRUNCATED);
    return stopped || suspect;
}

bool pt_capture_due(const PtCapture *capture)
{
    const volatile struct perf_event_mmap_page *page = capture->page;
    return page->data_head - page->data_tail >= RECORDS_SIZE / 4 ||
           (!capture->snapshot && page->aux_head - page->aux_tail >= WATERMARK);
}

void pt_capture_drain(PtCapture *capture, const PtCaptureSink *sink)
{
    if (drain_rings(capture, sink))
        pt_capture_resume(capture);
}

/* Nothing says whether a snapshot has wrapped, but the ring starts as zeros, and a trace never has
 * a page of them. */
static void give_snapshot(PtCapture *capture, const PtCaptureSink *sink)
{
    size_t head = __atomic_load_n(&capture->page->aux_head, __ATOMIC_ACQUIRE) % capture->aux_size;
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
    bool can_stop = descriptor_is_ours(capture);
    control(capture, PERF_EVENT_IOC_DISABLE);
    drain_rings(capture, sink);
    if (capture->snapshot)
        give_snapshot(capture, sink);
    if (!can_stop)
        give_gap(sink, PT_GAP_CUT);
    /* While another program traces the whole cpu, our event opens and is never scheduled. */
    else if (!capture->page->aux_head && !memcmp(capture->aux, capture->aux + 1, PAGE))
        give_gap(sink, PT_GAP_UNWRITTEN);
}
