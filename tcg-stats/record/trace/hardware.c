/* The writer for `hw` and `external`. The processor writes the packets, so this only adds the
 * markers that are not blocks, and for `hw` drains the kernel's rings into the log. */
#include "pt/capture/capture.h"
#include "pt/packets/marker.h"
#include "record/trace/source.h"

#include <sched.h>
#include <stdatomic.h>

enum { SWITCH_BATCH = 256 };

typedef struct {
    TraceWriter writer;
    bool capturing;
    PtCapture capture;
    PtCaptureSink sink;
    atomic_flag draining;
    uint64_t snapshots;
    RecPhase phase;
    PtSwitch switches[SWITCH_BATCH];
    unsigned switch_count;
} Hardware;

/* A snapshot keeps only the end, so this is said again at every tick. */
static void identify(const Hardware *self)
{
    const PtContext *context = &self->writer.files.head->context;
    pt_kernel->ptwrite(MARKER_NONCE | context->nonce);
    pt_kernel->ptwrite(MARKER_PROCESS | context->process);
}

static void mark_phase(const Hardware *self, RecPhase phase)
{
    uint32_t marker = trace_phase_marker(&self->writer, phase);
    if (marker)
        pt_kernel->ptwrite(marker);
}

static void save_packets(void *data, const PtPiece *piece)
{
    Hardware *self = data;
    TraceFiles *files = &self->writer.files;
    TraceRecord record = {TRACE_RECORD_HARDWARE, .lost = piece->lost, .sequence = self->snapshots};
    size_t at = 0;
    do {
        if (files->head->stopped)
            return;
        record.size = trace_files_charge(files, MIN(piece->size - at, TRACE_PACKET_ROOM));
        trace_files_append(files, record, record.size ? piece->data + at : NULL);
        record.lost = PT_GAP_NONE;
        at += record.size;
    } while (at < piece->size);
}

static void save_switches(Hardware *self)
{
    TraceRecord record = {TRACE_RECORD_SWITCHES, .size = self->switch_count * sizeof(PtSwitch)};
    if (record.size)
        trace_files_append(&self->writer.files, record, self->switches);
    self->switch_count = 0;
}

static void add_switch(void *data, const PtSwitch *change)
{
    Hardware *self = data;
    self->switches[self->switch_count++] = *change;
    if (self->switch_count == SWITCH_BATCH)
        save_switches(self);
}

/* Returns whether it has marked a phase of its own. */
static bool drain_if_due(Hardware *self)
{
    TraceFiles *files = &self->writer.files;
    if (!self->capturing || files->head->stopped || atomic_flag_test_and_set(&self->draining))
        return false;
    bool due = !files->head->drained && pt_capture_due(&self->capture);
    if (due) {
        mark_phase(self, REC_PHASE_DRAIN);
        pt_capture_drain(&self->capture, &self->sink);
        save_switches(self);
    }
    atomic_flag_clear(&self->draining);
    return due;
}

/* With `draining` set. */
static void end_capture(Hardware *self)
{
    TraceFiles *files = &self->writer.files;
    if (files->head->drained)
        return;
    self->snapshots += files->config.ring != 0;
    pt_capture_stop(&self->capture, &self->sink);
    save_switches(self);
    files->head->drained = true;
}

static void stop_if_due(Hardware *self)
{
    TraceFiles *files = &self->writer.files;
    if (!trace_files_must_stop(files) || atomic_flag_test_and_set(&self->draining))
        return;
    end_capture(self);
    files->head->stopped = PT_GAP_STOP;
    atomic_flag_clear(&self->draining);
}

static void hardware_phase(TraceWriter *writer, RecPhase phase)
{
    Hardware *self = (Hardware *)writer;
    const TraceHead *head = writer->files.head;
    if (phase == REC_PHASE_CODE && head->drained && !head->stopped) { /* an exec has failed */
        pt_capture_resume(&self->capture);
        writer->files.head->drained = false;
    }
    drain_if_due(self);
    self->phase = phase;
    mark_phase(self, phase);
    stop_if_due(self);
}

static void hardware_mark(G_GNUC_UNUSED TraceWriter *writer, uint32_t marker)
{
    pt_kernel->ptwrite(marker);
}

static void hardware_tick(TraceWriter *writer, G_GNUC_UNUSED const uint8_t *cursor)
{
    Hardware *self = (Hardware *)writer;
    if (drain_if_due(self))
        mark_phase(self, self->phase);
    identify(self);
    stop_if_due(self);
}

static void hardware_flush(TraceWriter *writer)
{
    Hardware *self = (Hardware *)writer;
    if (!self->capturing)
        return;
    while (atomic_flag_test_and_set(&self->draining))
        sched_yield();
    end_capture(self);
    atomic_flag_clear(&self->draining);
}

static void hardware_release(TraceWriter *writer, bool inherited)
{
    Hardware *self = (Hardware *)writer;
    if (!self->capturing)
        return;
    self->capturing = false;
    if (inherited)
        pt_capture_abandon(&self->capture);
    else
        pt_capture_close(&self->capture);
}

static void start_capture(Hardware *self)
{
    TraceFiles *files = &self->writer.files;
    PtCaptureOptions options = {files->config.ring, files->config.cycles};
    g_autoptr(GError) error = NULL;
    self->capturing = pt_capture_open(&self->capture, options, &error);
    if (error)
        trace_files_stop(files, PT_GAP_UNWRITTEN, error->message);
    self->sink = (PtCaptureSink){save_packets, add_switch, self};
    files->head->rates = self->capture.rates;
    files->head->context.cpu = sched_getcpu();
}

TraceWriter *trace_hardware_new(const TraceFiles *files)
{
    static const TraceSource source = {
        .finish = hardware_flush,
        .release = hardware_release,
        .flush = hardware_flush,
        .phase = hardware_phase,
        .mark = hardware_mark,
        .tick = hardware_tick,
    };
    Hardware *self = g_new0(Hardware, 1);
    self->writer = (TraceWriter){&source, *files};
    if (files->config.source == REC_PT_HW)
        start_capture(self);
    identify(self);
    return &self->writer;
}
