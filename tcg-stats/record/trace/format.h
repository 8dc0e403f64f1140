/* A run's trace files, in its recording's folder. The writer and the reader are one build.
 *
 *     trace           a TraceRun
 *     trace.N.buffer  thread N's TraceHead, on a page of its own, and then its TraceSegments
 *     trace.N.log     its TraceRecords, each followed by its bytes
 */
#ifndef RECORD_TRACE_FORMAT_H
#define RECORD_TRACE_FORMAT_H

#include "pt/decode/clock.h"
#include "pt/packets/packet.h"
#include "record/config.h"

#define TRACE_RUN_FILE "%s/trace"
#define TRACE_BUFFER_FILE "%s/trace.%u.buffer"
#define TRACE_LOG_FILE "%s/trace.%u.log"

enum {
    TRACE_PAGE = 4096,
    TRACE_PACKET_ROOM = 1 << 20,
    TRACE_TICK_ROOM = 8180,
};

typedef struct {
    uint64_t epoch; /* CLOCK_MONOTONIC at time 0 of a software trace */
    uint64_t used;  /* bytes counted against max= */
    uint32_t nonce;
    uint32_t threads;          /* they count from 1 */
    uint32_t warned;           /* a bit for each PtGap */
    _Atomic uint32_t stopping; /* 1 once a thread has reached stop= */
    RecPtSource source;
    uint64_t ring;
} TraceRun;

typedef struct {
    PtContext context;
    PtGap stopped;        /* why the trace ends before the thread did */
    uint64_t start, last; /* the first and the latest time at which the thread was seen */
    PtTicks overwritten;  /* in segments that the ring used again */
    PtTicks late;         /* after it stopped */
    PtRates rates;        /* these two are for hardware */
    bool drained;
} TraceHead;

/* A timer's signal can interrupt the writing of a packet, so ticks are noted aside. */
typedef struct {
    uint32_t offset; /* in the packets */
    int32_t cpu;
    uint64_t time;
    PtTicks ticks;
} TraceTick;

typedef struct {
    uint64_t sequence; /* from 1 in its thread; 0 while it is not valid */
    uint64_t start;
    int32_t cpu;
    uint32_t limit; /* packets from here on are past max= */
    uint32_t tick_count;
    TraceTick ticks[TRACE_TICK_ROOM];
    uint8_t spare[PT_HEADER_ROOM]; /* so that a header can be put just before the packets */
    /* PTW, TSC and MNT packets, up to a zero byte: the cursor is lost if the process is killed. */
    _Alignas(TRACE_PAGE) uint8_t packets[TRACE_PACKET_ROOM];
} TraceSegment;

typedef enum {
    TRACE_RECORD_CHUNK,    /* a segment, rendered and compressed */
    TRACE_RECORD_HARDWARE, /* a PtPiece, compressed */
    TRACE_RECORD_SWITCHES, /* PtSwitches, compressed */
} TraceRecordKind;

typedef struct {
    TraceRecordKind kind;
    PtGap lost;
    uint32_t size, stored; /* before and after compression */
    uint64_t sequence;     /* of the segment, or of the hardware's snapshot */
    uint64_t end_time;
} TraceRecord;

#endif
