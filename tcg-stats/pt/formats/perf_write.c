/* perf.data with one intel_pt event, a buffer for each thread, and a TSC that counts ns. */
#include "pt/capture/perf_format.h"
#include "pt/formats/tracks.h"

#include <string.h>

enum { PMU_TYPE = 8, EVENT_ID = 1, COMM_SIZE = 16 };

typedef struct {
    PerfHeader header;
    uint64_t id; /* perf decodes nothing, and says nothing, for an event without one */
    struct perf_event_attr attr;
    PerfSection ids;
} Preamble;

/* What sample_type puts at the end of the kernel's records. */
typedef struct {
    int32_t pid, tid;
    uint64_t time, id;
} Trailer;

typedef struct {
    const PtExport *export;
    FILE *out;
    const char *image_path;
    uint64_t data_size;
} Writer;

static void write_data(Writer *writer, const void *bytes, size_t size)
{
    fwrite(bytes, 1, size, writer->out);
    writer->data_size += size;
}

static void write_header(Writer *writer, uint32_t type, size_t body_size)
{
    struct perf_event_header header = {type, PERF_RECORD_MISC_USER, sizeof header + body_size};
    write_data(writer, &header, sizeof header);
}

/* A record of fixed fields, a name and a trailer. */
static void write_named(Writer *writer, uint32_t type, const void *fields, size_t size,
                        const char *name, const PtContext *thread)
{
    static const char zeros[8];
    size_t length = strlen(name);
    size_t padding = sizeof zeros - length % sizeof zeros;
    Trailer trailer = {thread->pid, thread->tid, 0, EVENT_ID};
    write_header(writer, type, size + length + padding + sizeof trailer);
    write_data(writer, fields, size);
    write_data(writer, name, length);
    write_data(writer, zeros, padding);
    write_data(writer, &trailer, sizeof trailer);
}

static void introduce_thread(Writer *writer, const PtContext *thread)
{
    struct {
        int32_t pid, tid;
        uint64_t address, size, offset;
    } map = {thread->pid, thread->tid, PT_IMAGE_ADDRESS, pt_image_code_size(&writer->export->image),
             PT_IMAGE_OFFSET};
    char name[COMM_SIZE];
    g_strlcpy(name, writer->export->program, sizeof name);
    write_named(writer, PERF_RECORD_COMM, &map, 2 * sizeof(int32_t), name, thread);
    write_named(writer, PERF_RECORD_MMAP, &map, sizeof map, writer->image_path, thread);
}

static void write_track(void *self, PtTrack *track)
{
    Writer *writer = self;
    GByteArray *packets = track->encoder.bytes;
    if (!track->offset)
        introduce_thread(writer, &track->first);
    while (packets->len % 8)
        g_byte_array_append(packets, (const uint8_t *)"", 1);
    PerfAuxtrace record = {
        .size = packets->len,
        .offset = track->offset,
        .reference = MAX(track->encoder.time, 1), /* with 0, perf silently decodes nothing */
        .index = track->index,
        .tid = track->key,
        .cpu = PT_UNKNOWN,
    };
    write_header(writer, PERF_TOOL_AUXTRACE, sizeof record);
    write_data(writer, &record, sizeof record);
    write_data(writer, packets->data, packets->len);
}

static void write_info(Writer *writer)
{
    PerfPtInfo info = {
        .type = PERF_AUXTRACE_INTEL_PT,
        .pmu_type = PMU_TYPE,
        .time_mult = 1,
        .has_time_zero = true,
        .tsc_bit = PT_CONFIG_TSC,
        .noretcomp_bit = PT_CONFIG_NORETCOMP,
        .mtc_bit = PT_CONFIG_MTC,
        .mtc_period_bits = PT_CONFIG_MTC_PERIOD,
        .cyc_bit = PT_CONFIG_CYC,
    };
    write_header(writer, PERF_TOOL_AUXTRACE_INFO, sizeof info);
    write_data(writer, &info, sizeof info);
}

static void write_preamble(Writer *writer)
{
    const size_t attr_size = sizeof(struct perf_event_attr) + sizeof(PerfSection);
    Preamble preamble = {
        .header = {PERF_MAGIC, sizeof(PerfHeader), attr_size,
                   .attrs = {offsetof(Preamble, attr), attr_size},
                   .data = {sizeof preamble, writer->data_size}},
        .id = EVENT_ID,
        .attr =
            {
                .type = PMU_TYPE,
                .size = sizeof preamble.attr,
                .config = PT_CONFIG_PT | PT_CONFIG_TSC | PT_CONFIG_PTW | PT_CONFIG_FUP_ON_PTW,
                .sample_period = 1,
                .sample_type =
                    PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_IDENTIFIER,
                .exclude_kernel = 1,
                .exclude_hv = 1,
                .sample_id_all = 1,
            },
        .ids = {offsetof(Preamble, id), sizeof preamble.id},
    };
    if (!ferror(writer->out) && fseek(writer->out, 0, SEEK_SET) == 0)
        fwrite(&preamble, 1, sizeof preamble, writer->out);
}

void pt_export_perf(PtExport *export, FILE *out, const char *image_path)
{
    g_autofree char *absolute = g_canonicalize_filename(image_path, NULL);
    Writer writer = {export, out, absolute, 0};
    g_auto(PtTracks) tracks = {export, PT_STYLE_IP, write_track, .self = &writer};
    pt_tracks_init(&tracks);
    write_preamble(&writer);
    write_info(&writer);
    pt_tracks_by_thread(&tracks);
    write_preamble(&writer);
}
