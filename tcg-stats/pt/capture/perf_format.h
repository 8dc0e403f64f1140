/* The parts of perf's file format, and of the intel_pt event, that linux/perf_event.h lacks. */
#ifndef PT_CAPTURE_PERF_FORMAT_H
#define PT_CAPTURE_PERF_FORMAT_H

#include <linux/perf_event.h>
#include <stdint.h>

/* Bits of perf_event_attr.config. */
enum {
    PT_CONFIG_PT = 1 << 0, /* without it, branches are traced whatever the rest says */
    PT_CONFIG_CYC = 1 << 1,
    PT_CONFIG_FUP_ON_PTW = 1 << 5,
    PT_CONFIG_MTC = 1 << 9,
    PT_CONFIG_TSC = 1 << 10,
    PT_CONFIG_NORETCOMP = 1 << 11,
    PT_CONFIG_PTW = 1 << 12,
    PT_CONFIG_BRANCH = 1 << 13,
    PT_CONFIG_MTC_PERIOD_SHIFT = 14,
    PT_CONFIG_MTC_PERIOD = 15 << PT_CONFIG_MTC_PERIOD_SHIFT,
};

#define PERF_MAGIC "PERFILE2"
#define PERF_PT_EVENT "intel_pt/ptw=1,fup_on_ptw=1,branch=0/u"

typedef struct {
    uint64_t offset, size;
} PerfSection;

/* A pipe has only the first two members. */
typedef struct {
    char magic[8];
    uint64_t size;
    uint64_t attr_size; /* of a perf_event_attr and the PerfSection of its ids */
    PerfSection attrs, data, unused;
    uint64_t features[4];
} PerfHeader;

/* Records that perf makes, not the kernel. */
enum {
    PERF_TOOL_ATTR = 64,
    PERF_TOOL_TRACING_DATA = 66,
    PERF_TOOL_AUXTRACE_INFO = 70,
    PERF_TOOL_AUXTRACE = 71,
    PERF_TOOL_COMPRESSED = 81,
    PERF_TOOL_COMPRESSED2 = 83,
};

enum { PERF_AUXTRACE_INTEL_PT = 1 };

/* PERF_SAMPLE_BRANCH_COUNTERS, from Linux 6.8: a word for each branch follows the branches. */
enum { PERF_BRANCH_HAS_COUNTERS = 1 << 19 };

/* The body of an AUXTRACE_INFO record. Older files end after per_cpu. */
typedef struct {
    uint32_t type, unused;
    uint64_t pmu_type;
    uint64_t time_shift, time_mult, time_zero, has_time_zero;
    uint64_t tsc_bit, noretcomp_bit;
    uint64_t has_switches, snapshot, per_cpu;
    uint64_t mtc_bit, mtc_period_bits, tsc_per_crystal, crystal_per_tsc;
    uint64_t cyc_bit, tsc_ratio, filter_size;
} PerfPtInfo;

/* The body of an AUXTRACE record. `size` bytes of packets follow the record. */
typedef struct {
    uint64_t size, offset, reference;
    uint32_t index;
    int32_t tid, cpu;
    uint32_t unused;
} PerfAuxtrace;

/* A PERF_RECORD_SWITCH_CPU_WIDE, as LLDB asks for them. */
typedef struct {
    struct perf_event_header header;
    int32_t other_pid, other_tid;
    int32_t pid, tid;
    uint64_t time;
} PerfSwitch;

#endif
