#include "pt/formats/perf_sample.h"

#include "pt/packets/event.h"

static const PerfSample no_sample = {.pid = PT_UNKNOWN, .tid = PT_UNKNOWN, .cpu = PT_UNKNOWN};

static uint64_t words(uint64_t flags)
{
    return __builtin_popcountll(flags);
}

static void skip(ByteReader *body, uint64_t count, uint64_t size)
{
    bytes_take(body, MIN(count, UINT32_MAX) * size);
}

/* Those of `type` that samples and trailers share, which come in this order in both. */
static PerfSample read_identity(uint64_t type, ByteReader *body)
{
    PerfSample sample = no_sample;
    if (type & PERF_SAMPLE_TID) {
        sample.pid = (int32_t)bytes_number(body, 4);
        sample.tid = (int32_t)bytes_number(body, 4);
    }
    if (type & PERF_SAMPLE_TIME)
        sample.time = bytes_number(body, 8);
    skip(body, words(type & PERF_SAMPLE_ADDR), 8);
    if (type & PERF_SAMPLE_ID)
        sample.id = bytes_number(body, 8);
    skip(body, words(type & PERF_SAMPLE_STREAM_ID), 8);
    if (type & PERF_SAMPLE_CPU)
        sample.cpu = (int32_t)bytes_number(body, 8);
    return sample;
}

static void skip_counters(uint64_t format, ByteReader *body)
{
    uint64_t count = format & PERF_FORMAT_GROUP ? bytes_number(body, 8) : 1;
    skip(body, words(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)),
         8);
    skip(body, count, 8 + 8 * words(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST)));
}

static void skip_registers(uint64_t mask, ByteReader *body)
{
    if (bytes_number(body, 8) != PERF_SAMPLE_REGS_ABI_NONE)
        skip(body, words(mask), 8);
}

static void skip_to_aux(const struct perf_event_attr *attr, ByteReader *body)
{
    uint64_t type = attr->sample_type;
    skip(body, words(type & PERF_SAMPLE_PERIOD), 8);
    if (type & PERF_SAMPLE_READ)
        skip_counters(attr->read_format, body);
    if (type & PERF_SAMPLE_CALLCHAIN)
        skip(body, bytes_number(body, 8), 8);
    if (type & PERF_SAMPLE_RAW)
        skip(body, bytes_number(body, 4), 1);
    if (type & PERF_SAMPLE_BRANCH_STACK) {
        size_t counters = 8 * words(attr->branch_sample_type & PERF_BRANCH_HAS_COUNTERS);
        skip(body, bytes_number(body, 8), sizeof(struct perf_branch_entry) + counters);
        skip(body, words(attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX), 8);
    }
    if (type & PERF_SAMPLE_REGS_USER)
        skip_registers(attr->sample_regs_user, body);
    if (type & PERF_SAMPLE_STACK_USER) {
        uint64_t size = bytes_number(body, 8);
        skip(body, size ? size + 8 : 0, 1);
    }
    skip(body,
         words(type & (PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION)),
         8);
    if (type & PERF_SAMPLE_REGS_INTR)
        skip_registers(attr->sample_regs_intr, body);
    skip(body,
         words(type & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE |
                       PERF_SAMPLE_CODE_PAGE_SIZE)),
         8);
}

PerfSample perf_read_sample(const struct perf_event_attr *attr, ByteReader body)
{
    uint64_t type = attr->sample_type;
    uint64_t identifier = type & PERF_SAMPLE_IDENTIFIER ? bytes_number(&body, 8) : 0;
    skip(&body, words(type & PERF_SAMPLE_IP), 8);
    PerfSample sample = read_identity(type, &body);
    sample.id = identifier ? identifier : sample.id;
    if (type & PERF_SAMPLE_AUX) {
        skip_to_aux(attr, &body);
        sample.aux_size = bytes_number(&body, 8);
        sample.aux = bytes_take(&body, sample.aux_size);
    }
    return sample;
}

PerfSample perf_read_trailer(const struct perf_event_attr *attr, ByteReader body)
{
    uint64_t type =
        attr->sample_type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                             PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    if (!attr->sample_id_all || body.left < 8 * words(type))
        return no_sample;
    bytes_take(&body, body.left - 8 * words(type));
    PerfSample sample = read_identity(type, &body);
    if (type & PERF_SAMPLE_IDENTIFIER)
        sample.id = bytes_number(&body, 8);
    return sample;
}
