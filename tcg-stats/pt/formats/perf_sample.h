/* The fields of perf's records whose layout depends on the event. Results borrow the record. */
#ifndef PT_FORMATS_PERF_SAMPLE_H
#define PT_FORMATS_PERF_SAMPLE_H

#include "base/bytes.h"
#include "pt/capture/perf_format.h"

typedef struct {
    int32_t pid, tid, cpu; /* or PT_UNKNOWN */
    uint64_t time, id;
    const uint8_t *aux;
    size_t aux_size;
} PerfSample;

/* The body of a PERF_RECORD_SAMPLE. */
PerfSample perf_read_sample(const struct perf_event_attr *attr, ByteReader body);

/* The fields that end the body of every other record from the kernel. */
PerfSample perf_read_trailer(const struct perf_event_attr *attr, ByteReader body);

#endif
