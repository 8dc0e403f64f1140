/* What every trace comes down to, whoever recorded it: PTWRITEs, ticks and gaps, each with its
 * thread and time. All of it is plain data. */
#ifndef PT_PACKETS_EVENT_H
#define PT_PACKETS_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Why part of a trace is missing. These values and names are stored: add at the end. */
#define PT_GAPS(X)                                                          \
    X(NONE, "", "")                                                         \
    X(OVERFLOW, "overflow", "the processor dropped packets")                \
    X(TRUNCATED, "truncated", "the kernel's buffer was full")               \
    X(RING, "ring", "the ring kept only the end")                           \
    X(MAX, "max", "the trace reached max=")                                 \
    X(UNWRITTEN, "unwritten", "the trace could not be recorded or written") \
    X(DAMAGED, "damaged", "bad packets, skipped up to the next PSB")        \
    X(START, "start", "bytes before the first PSB")                         \
    X(CUT, "cut", "the trace ends too early")                               \
    X(SAMPLED, "sampled", "between two samples or snapshots")               \
    X(WINDOW, "window", "outside the time that was exported")               \
    X(STOP, "stop", "a thread reached the function of stop=")

#define X(name, ...) PT_GAP_##name,
typedef enum { PT_GAPS(X) PT_GAP_COUNT } PtGap;
#undef X

const char *pt_gap_name(PtGap gap);
const char *pt_gap_meaning(PtGap gap);

/* Where the times of markers come from. These values are stored. */
typedef enum {
    PT_TIMING_MEASURED,     /* the processor's timing packets */
    PT_TIMING_SPARSE,       /* only phases and ticks have one; a PtReader fills in the rest */
    PT_TIMING_INTERPOLATED, /* a sparse trace, filled in */
} PtTiming;

enum { PT_UNKNOWN = -1 };

typedef struct {
    int32_t pid, tid, cpu; /* each may be PT_UNKNOWN */
    uint32_t process;      /* the rest are 0 unless the trace is a run's and says so */
    uint32_t nonce;
    uint16_t source; /* RecPtSource */
    uint16_t timing; /* PtTiming */
} PtContext;

#define PT_NO_CONTEXT ((PtContext){.pid = PT_UNKNOWN, .tid = PT_UNKNOWN, .cpu = PT_UNKNOWN})

typedef struct {
    uint64_t count, ns;
} PtTicks;

static inline void pt_ticks_add(PtTicks *sum, PtTicks more)
{
    sum->count += more.count;
    sum->ns += more.ns;
}

typedef enum {
    PT_EVENT_WRITE,
    PT_EVENT_TICK, /* its time goes to whatever the last marker stood for */
    PT_EVENT_GAP,
    PT_EVENT_MARKERS, /* these two come from a PtDecoder, and never from a PtReader */
    PT_EVENT_TIME,
} PtEventKind;

typedef struct {
    PtEventKind kind;
    PtContext context;
    uint64_t time; /* ns, or 0 if unknown */
    union {
        struct {
            uint64_t payload;
            uint64_t ip; /* 0 if unknown */
            unsigned size;
        } write;
        PtTicks ticks;
        struct {
            PtGap reason;
            uint64_t end;
        } gap;
        struct {
            const uint8_t *packets; /* 4-byte PTWs without IP, back to back: see pt_marker_at */
            size_t count;
        } markers;
    };
} PtEvent;

/* Whether a PT_EVENT_WRITE's time is an estimate. */
bool pt_event_interpolated(const PtEvent *event);

#endif
