/* perf.data, as a file or in the pipe format, with packets in AUXTRACE records or in samples. */
#include "pt/formats/input.h"
#include "pt/formats/perf_sample.h"
#include "pt/packets/packet.h"

#include <zstd.h>

enum { MOST_EXPANDED = 1 << 30, PIPE_HEADER_SIZE = 16 };

/* The pieces of one cpu's or one thread's buffer. */
typedef struct {
    int32_t cpu, tid;
} BufferKey;

typedef struct {
    BufferKey key;
    PtStream *stream;
    GArray *pieces;
    GArray *offsets;  /* of each piece, in the kernel's ring */
    PtPiece snapshot; /* the last one, whole */
} Buffer;

typedef struct {
    BufferKey key;
    uint64_t offset;
} Truncation;

typedef struct {
    PtInput *input;
    GPtrArray *attrs;
    GHashTable *attr_by_id;
    PerfPtInfo info;
    GHashTable *buffers;
    GArray *switches, *truncations;
    GByteArray *compressed;
    bool too_large; /* they expand to more than MOST_EXPANDED */
    PtGap ending;
} Perf;

/* Copies what there is of a struct that has grown over the years. */
static void take_struct(ByteReader *reader, size_t present, void *into, size_t size)
{
    const void *bytes = bytes_take(reader, present);
    memset(into, 0, size);
    if (bytes)
        memcpy(into, bytes, MIN(present, size));
}

static ByteReader section(ByteReader file, PerfSection place)
{
    bytes_take(&file, place.offset);
    file.left = MIN(file.left, place.size);
    return file;
}

/* --- Events --- */

static void add_attr(Perf *perf, ByteReader bytes, ByteReader ids)
{
    struct perf_event_attr *attr = g_new(struct perf_event_attr, 1);
    take_struct(&bytes, bytes.left, attr, sizeof *attr);
    g_ptr_array_add(perf->attrs, attr);
    while (ids.left >= 8)
        g_hash_table_insert(perf->attr_by_id, GSIZE_TO_POINTER(bytes_number(&ids, 8)), attr);
}

static void read_attr_record(Perf *perf, ByteReader body)
{
    ByteReader size_field = section(body, (PerfSection){offsetof(struct perf_event_attr, size), 4});
    uint64_t size = bytes_number(&size_field, 4);
    add_attr(perf, section(body, (PerfSection){0, size}),
             section(body, (PerfSection){size, UINT64_MAX}));
}

/* Every event keeps its id in the same place, so the first event's layout finds it. */
static PerfSample read_fields(const Perf *perf, ByteReader body,
                              PerfSample (*read)(const struct perf_event_attr *, ByteReader))
{
    static const struct perf_event_attr none;
    PerfSample first = read(perf->attrs->len ? perf->attrs->pdata[0] : &none, body);
    const struct perf_event_attr *attr =
        g_hash_table_lookup(perf->attr_by_id, GSIZE_TO_POINTER(first.id));
    return attr ? read(attr, body) : first;
}

static const struct perf_event_attr *pt_attr(const Perf *perf)
{
    for (unsigned i = 0; i < perf->attrs->len; i++) {
        const struct perf_event_attr *attr = perf->attrs->pdata[i];
        if (attr->type == perf->info.pmu_type)
            return attr;
    }
    return NULL;
}

/* --- Packets --- */

static Buffer *find_buffer(Perf *perf, BufferKey key)
{
    Buffer *buffer = g_hash_table_lookup(perf->buffers, &key);
    if (buffer)
        return buffer;
    buffer = g_new0(Buffer, 1);
    buffer->key = key;
    buffer->pieces = g_array_new(false, false, sizeof(PtPiece));
    buffer->offsets = g_array_new(false, false, sizeof(uint64_t));
    buffer->stream = pt_stream_of_pieces(buffer->pieces);
    buffer->stream->context.cpu = key.cpu;
    buffer->stream->context.tid = key.tid;
    g_hash_table_insert(perf->buffers, &buffer->key, buffer);
    g_ptr_array_add(perf->input->streams, buffer->stream);
    return buffer;
}

static void free_buffer(void *buffer)
{
    g_array_unref(((Buffer *)buffer)->offsets);
    g_free(buffer);
}

static void add_piece(Buffer *buffer, PtPiece piece, uint64_t offset)
{
    g_array_append_val(buffer->pieces, piece);
    g_array_append_val(buffer->offsets, offset);
}

/* How many bytes at the start of `next` were seen in `last`, found by the end of `last` from its
 * final PSB, whose timestamp makes it unique. Zeros at its end may be perf's padding. */
static size_t overlap(const PtPiece *last, const PtPiece *next)
{
    const uint8_t *end = last->data + last->size;
    const uint8_t *tail = NULL;
    for (const uint8_t *at = last->data; (at = pt_find_psb(at, end)); at += PT_PSB_SIZE)
        tail = end - at >= PT_PSB_SIZE + PT_TSC_SIZE ? at : tail;
    if (!tail)
        return 0;
    size_t size = end - tail;
    size_t least = size;
    while (size - least < 7 && !tail[least - 1])
        least--;
    const uint8_t *found = memmem(next->data, next->size, tail, least);
    if (!found)
        return 0;
    size_t start = found - next->data;
    while (least < size && start + least < next->size && !found[least])
        least++;
    return start + least;
}

static void add_snapshot(Buffer *buffer, PtPiece piece)
{
    size_t seen = buffer->snapshot.size ? overlap(&buffer->snapshot, &piece) : 0;
    buffer->snapshot = piece;
    piece.data += seen;
    piece.size -= seen;
    piece.lost = seen ? PT_GAP_NONE : PT_GAP_SAMPLED;
    add_piece(buffer, piece, 0);
}

/* A cpu's buffer is named by the cpu alone. */
static BufferKey ring_key(const Perf *perf, int32_t cpu, int32_t tid)
{
    return perf->info.per_cpu ? (BufferKey){cpu, PT_UNKNOWN} : (BufferKey){PT_UNKNOWN, tid};
}

static void read_auxtrace(Perf *perf, ByteReader body, ByteReader *records)
{
    PerfAuxtrace record;
    take_struct(&body, body.left, &record, sizeof record);
    PtPiece piece = {.size = MIN(record.size, records->left), .reference = record.reference};
    piece.data = bytes_take(records, piece.size);
    if (piece.size < record.size)
        perf->ending = PT_GAP_CUT;
    Buffer *buffer = find_buffer(perf, ring_key(perf, record.cpu, record.tid));
    buffer->stream->context.tid = record.tid; /* until a context switch says otherwise */
    if (perf->info.snapshot)
        add_snapshot(buffer, piece);
    else
        add_piece(buffer, piece, record.offset);
}

static uint64_t time_to_tsc(const PerfPtInfo *info, uint64_t time)
{
    if (!info->time_mult || !time)
        return 0;
    return ((unsigned __int128)(time - info->time_zero) << (info->time_shift & 63)) /
           info->time_mult;
}

static void read_sample(Perf *perf, ByteReader body)
{
    PerfSample sample = read_fields(perf, body, perf_read_sample);
    if (!sample.aux || !sample.aux_size)
        return;
    Buffer *buffer = find_buffer(perf, (BufferKey){sample.cpu, sample.tid});
    buffer->stream->context.pid = sample.pid;
    add_snapshot(buffer, (PtPiece){sample.aux, sample.aux_size,
                                   .reference = time_to_tsc(&perf->info, sample.time)});
}

/* --- Side band --- */

static void read_switch(Perf *perf, const struct perf_event_header *header, ByteReader body)
{
    bool out =
        header->type != PERF_RECORD_ITRACE_START && header->misc & PERF_RECORD_MISC_SWITCH_OUT;
    PerfSample sample = read_fields(perf, body, perf_read_trailer);
    PtSwitch change = {sample.time, sample.pid, out ? PT_UNKNOWN : sample.tid, sample.cpu, 0};
    g_array_append_val(perf->switches, change);
}

static void read_aux(Perf *perf, ByteReader body)
{
    PerfSample sample = read_fields(perf, body, perf_read_trailer);
    Truncation truncation = {ring_key(perf, sample.cpu, sample.tid), bytes_number(&body, 8)};
    truncation.offset += bytes_number(&body, 8);
    if (bytes_number(&body, 8) & PERF_AUX_FLAG_TRUNCATED)
        g_array_append_val(perf->truncations, truncation);
}

/* perf can write one piece across the place, so it is split there. */
static void mark_truncation(Buffer *buffer, uint64_t offset)
{
    for (unsigned i = buffer->pieces->len; i-- > 0;) {
        uint64_t start = g_array_index(buffer->offsets, uint64_t, i);
        if (start >= offset)
            continue;
        PtPiece *piece = &g_array_index(buffer->pieces, PtPiece, i);
        size_t kept = MIN(piece->size, offset - start);
        PtPiece rest = {piece->data + kept, piece->size - kept, PT_GAP_TRUNCATED, 0};
        piece->size = kept;
        g_array_insert_val(buffer->pieces, i + 1, rest);
        g_array_insert_val(buffer->offsets, i + 1, offset);
        return;
    }
}

/* --- Records --- */

static void add_compressed(Perf *perf, const uint8_t *bytes, size_t size)
{
    perf->too_large |= perf->compressed->len > MOST_EXPANDED;
    if (!perf->too_large)
        g_byte_array_append(perf->compressed, bytes, size);
}

static void read_record(Perf *perf, const struct perf_event_header *header, ByteReader body,
                        ByteReader *records)
{
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        read_sample(perf, body);
        break;
    case PERF_RECORD_AUX:
        read_aux(perf, body);
        break;
    case PERF_RECORD_LOST:
        bytes_take(&body, sizeof(uint64_t)); /* the event's id */
        perf->input->lost_records += bytes_number(&body, 8);
        break;
    case PERF_RECORD_ITRACE_START:
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        read_switch(perf, header, body);
        break;
    case PERF_TOOL_ATTR:
        read_attr_record(perf, body);
        break;
    case PERF_TOOL_TRACING_DATA:
        bytes_take(records, bytes_number(&body, 4));
        break;
    case PERF_TOOL_AUXTRACE_INFO:
        take_struct(&body, body.left, &perf->info, sizeof perf->info);
        break;
    case PERF_TOOL_AUXTRACE:
        read_auxtrace(perf, body, records);
        break;
    case PERF_TOOL_COMPRESSED2: {
        uint64_t size = bytes_number(&body, 8);
        add_compressed(perf, body.at, MIN(size, body.left));
        break;
    }
    case PERF_TOOL_COMPRESSED:
        add_compressed(perf, body.at, body.left);
        break;
    default:
        break;
    }
}

static void read_records(Perf *perf, ByteReader records)
{
    while (records.left) {
        struct perf_event_header header;
        take_struct(&records, sizeof header, &header, sizeof header);
        if (!records.failed && header.size < sizeof header) {
            perf->ending = PT_GAP_DAMAGED;
            return;
        }
        size_t size = header.size - sizeof header;
        const void *body = bytes_take(&records, size);
        if (!body) {
            perf->ending = PT_GAP_CUT;
            return;
        }
        read_record(perf, &header, bytes_reader(body, size), &records);
    }
}

/* Returns the size, or a little more than MOST_EXPANDED. `records` may be NULL. */
static size_t expand(Perf *perf, const GByteArray *frames, GByteArray *records)
{
    size_t size = 0;
    ZSTD_DStream *zstd = ZSTD_createDStream();
    ZSTD_inBuffer in = {frames->data, frames->len, 0};
    for (bool more = true; more && size <= MOST_EXPANDED;) {
        uint8_t bytes[1 << 16];
        ZSTD_outBuffer out = {bytes, sizeof bytes, 0};
        if (ZSTD_isError(ZSTD_decompressStream(zstd, &out, &in))) {
            perf->ending = PT_GAP_DAMAGED;
            break;
        }
        size += out.pos;
        if (records)
            g_byte_array_append(records, bytes, out.pos);
        more = in.pos < in.size || out.pos == out.size;
    }
    ZSTD_freeDStream(zstd);
    return size;
}

/* perf record -z puts the kernel's records into one zstd stream. */
static bool read_compressed(Perf *perf, GError **error)
{
    g_autoptr(GByteArray) frames = perf->compressed;
    perf->compressed = g_byte_array_new();
    size_t size = expand(perf, frames, NULL);
    if (perf->too_large || size > MOST_EXPANDED)
        return fail(error, "its compressed records expand to more than %d GiB (record without -z)",
                    MOST_EXPANDED >> 30);
    GByteArray *records = g_byte_array_sized_new(size);
    expand(perf, frames, records);
    read_records(perf, bytes_reader(records->data, records->len));
    g_ptr_array_add(perf->input->buffers, g_byte_array_free_to_bytes(records));
    return true;
}

static bool read_file(Perf *perf, ByteReader file, GError **error)
{
    PerfHeader header;
    ByteReader rest = file;
    take_struct(&rest, MIN(file.left, sizeof header), &header, sizeof header);
    if (header.size == PIPE_HEADER_SIZE) {
        read_records(perf, section(file, (PerfSection){PIPE_HEADER_SIZE, UINT64_MAX}));
        return true;
    }
    if (file.left < sizeof header || header.attr_size <= sizeof(PerfSection))
        return fail(error, "the perf.data header is cut short or damaged");
    for (ByteReader attrs = section(file, header.attrs); attrs.left >= header.attr_size;) {
        size_t size = header.attr_size - sizeof(PerfSection);
        ByteReader attr = bytes_reader(bytes_take(&attrs, size), size);
        PerfSection ids;
        take_struct(&attrs, sizeof ids, &ids, sizeof ids);
        add_attr(perf, attr, section(file, ids));
    }
    /* A perf that was killed has not yet written the size. */
    ByteReader data =
        section(file, (PerfSection){header.data.offset, header.data.size ?: UINT64_MAX});
    if (data.left != header.data.size)
        perf->ending = PT_GAP_CUT;
    read_records(perf, data);
    return true;
}

/* --- Streams --- */

static PtRates read_rates(const PerfPtInfo *info, uint64_t config)
{
    PtRates rates = {
        .tsc_per_crystal = info->tsc_per_crystal,
        .crystal_per_tsc = info->crystal_per_tsc,
        .mtc_period = (config & PT_CONFIG_MTC_PERIOD) >> PT_CONFIG_MTC_PERIOD_SHIFT,
        .tsc_ratio = config & PT_CONFIG_CYC ? info->tsc_ratio : 0,
    };
    if (info->has_time_zero) {
        rates.zero = info->time_zero;
        rates.mult = info->time_mult;
        rates.shift = info->time_shift;
    }
    return rates;
}

static char *missing_options(uint64_t config)
{
    if (config & PT_CONFIG_PTW)
        return NULL;
    bool branches = !(config & PT_CONFIG_PT) || config & PT_CONFIG_BRANCH;
    return g_strconcat("ptw=1,fup_on_ptw=1", branches ? ",branch=0" : "", NULL);
}

static void finish_streams(Perf *perf)
{
    for (unsigned i = 0; i < perf->switches->len; i++) {
        const PtSwitch *change = &g_array_index(perf->switches, PtSwitch, i);
        BufferKey key = ring_key(perf, change->cpu, change->tid);
        const Buffer *buffer = g_hash_table_lookup(perf->buffers, &key);
        if (buffer && (perf->info.per_cpu || change->tid != PT_UNKNOWN))
            pt_stream_add_switch(buffer->stream, *change);
    }
    for (unsigned i = 0; i < perf->truncations->len && !perf->info.snapshot; i++) {
        const Truncation *truncation = &g_array_index(perf->truncations, Truncation, i);
        Buffer *buffer = g_hash_table_lookup(perf->buffers, &truncation->key);
        if (buffer)
            mark_truncation(buffer, truncation->offset);
    }
    const struct perf_event_attr *attr = pt_attr(perf);
    perf->input->missing = attr ? missing_options(attr->config) : NULL;
    GHashTableIter buffers;
    g_hash_table_iter_init(&buffers, perf->buffers);
    for (void *value; g_hash_table_iter_next(&buffers, NULL, &value);) {
        Buffer *buffer = value;
        buffer->stream->rates = read_rates(&perf->info, attr ? attr->config : 0);
        if (perf->ending)
            add_piece(buffer, (PtPiece){.lost = perf->ending}, 0);
    }
}

static unsigned hash_key(const void *key)
{
    const BufferKey *buffer = key;
    return (unsigned)buffer->cpu * 31 + buffer->tid;
}

static int equal_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(BufferKey)) == 0;
}

bool pt_read_perf(PtInput *input, const uint8_t *data, size_t size, GError **error)
{
    Perf perf = {
        .input = input,
        .attrs = g_ptr_array_new_with_free_func(g_free),
        .attr_by_id = g_hash_table_new(NULL, NULL),
        .buffers = g_hash_table_new_full(hash_key, equal_keys, NULL, free_buffer),
        .switches = g_array_new(false, false, sizeof(PtSwitch)),
        .truncations = g_array_new(false, false, sizeof(Truncation)),
        .compressed = g_byte_array_new(),
    };
    bool ok = read_file(&perf, bytes_reader(data, size), error);
    if (ok && perf.compressed->len)
        ok = read_compressed(&perf, error);
    if (ok && perf.ending && !input->streams->len)
        ok = fail(error, "it is cut short or damaged before any Intel PT packet");
    if (ok && perf.info.type != PERF_AUXTRACE_INTEL_PT)
        ok = fail(
            error,
            "no PTWRITE packets: it holds no Intel PT at all (use perf record -e " PERF_PT_EVENT
            ")");
    finish_streams(&perf);
    g_ptr_array_unref(perf.attrs);
    g_hash_table_unref(perf.attr_by_id);
    g_hash_table_unref(perf.buffers);
    g_array_unref(perf.switches);
    g_array_unref(perf.truncations);
    g_byte_array_unref(perf.compressed);
    return ok;
}
