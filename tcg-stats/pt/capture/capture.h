/* Hardware capture for one thread: a perf event and its two rings, reached through
 * pt/capture/kernel.h. The caller owns the PtCapture. Draining allocates nothing, so a signal
 * handler may do it. */
#ifndef PT_CAPTURE_CAPTURE_H
#define PT_CAPTURE_CAPTURE_H

#include "base/error.h"
#include "pt/capture/kernel.h"
#include "pt/decode/stream.h"

/* Each fails with the reason and its remedy. The first checks only the processor; the second also
 * opens an event, as pt_capture_open would. */
bool pt_check_processor(GError **error);

typedef struct {
    uint64_t snapshot; /* keep only the last so many bytes, and give them at the end; or 0 */
    bool cycles;       /* CYC packets */
} PtCaptureOptions;

bool pt_check_capture(PtCaptureOptions options, GError **error);

/* For the -m of perf record: the largest buffers that this user may lock. The caller frees it. */
char *pt_perf_buffers(void);

typedef struct {
    int fd, tid;
    uint64_t id;
    struct perf_event_mmap_page *page; /* the ring of records follows it */
    const uint8_t *aux;
    size_t aux_size;
    uint64_t given; /* the bytes of packets that the sink has had */
    uint64_t snapshot;
    PtGap lost;   /* before the next bytes */
    bool overran; /* since it was last enabled */
    PtRates rates;
} PtCapture;

/* Starts tracing the calling thread. */
bool pt_capture_open(PtCapture *capture, PtCaptureOptions options, GError **error);
void pt_capture_close(PtCapture *capture);
/* In a fork child, which inherits the descriptor and not the rings. */
void pt_capture_abandon(PtCapture *capture);

typedef struct {
    void (*packets)(void *self, const PtPiece *piece);
    void (*switched)(void *self, const PtSwitch *change);
    void *self;
} PtCaptureSink;

/* Whether the rings are full enough to be worth draining. */
bool pt_capture_due(const PtCapture *capture);

/* For the traced thread alone: empties the rings, and restarts the event. A ring that was full
 * gives a gap. Of a snapshot, it gives only the switches. */
void pt_capture_drain(PtCapture *capture, const PtCaptureSink *sink);

/* Stops tracing and gives all that is left, or the whole snapshot. */
void pt_capture_stop(PtCapture *capture, const PtCaptureSink *sink);
void pt_capture_resume(PtCapture *capture);

#endif
