#include "pt/decode/decoder.h"

#include "pt/packets/packet.h"

#include <intel-pt.h>

enum {
    WINDOW_SIZE = 64 << 10,
    QUEUE_SIZE = 6, /* the most events that one packet gives */
};

struct PtDecoder {
    PtStream *stream;
    PtPiece piece; /* what is not yet in the window */
    size_t at, size;
    struct pt_packet_decoder *packets; /* over the window; NULL while that is empty */

    PtContext context;
    PtClock clock;
    uint64_t last_ip;
    uint64_t tick_count;
    unsigned next_switch;
    bool fast_lane, synced, ended;
    bool ours;   /* it has notes, so it holds only packets that we write */
    bool padded; /* the last packet was a PAD */

    bool write_waits; /* for its FUP */
    bool gap_waits;   /* for the time of its end */
    PtEvent write, gap;
    PtTicks held; /* that came while a write waited */
    PtEvent queue[QUEUE_SIZE];
    unsigned queued, taken;
    uint8_t window[]; /* WINDOW_SIZE bytes, of which a short stream touches few */
};

bool pt_decoder_exists(void)
{
    return true;
}

PtDecoder *pt_decoder_new(PtStream *stream, bool fast_lane)
{
    PtDecoder *decoder = g_malloc(sizeof *decoder + WINDOW_SIZE);
    memset(decoder, 0, sizeof *decoder);
    decoder->stream = stream;
    decoder->fast_lane = fast_lane;
    decoder->context = stream->context;
    decoder->clock.rates = stream->rates;
    decoder->tick_count = 1;
    return decoder;
}

void pt_decoder_free(PtDecoder *decoder)
{
    pt_pkt_free_decoder(decoder->packets);
    g_free(decoder);
}

/* --- Events --- */

static void follow_switches(PtDecoder *decoder, uint64_t time, bool writes)
{
    GArray *switches = decoder->stream->switches;
    for (; switches && decoder->next_switch < switches->len; decoder->next_switch++) {
        const PtSwitch *change = &g_array_index(switches, PtSwitch, decoder->next_switch);
        if (change->time > time && !(writes && change->vacated && change->vacated < time))
            break;
        decoder->context.pid = change->pid;
        decoder->context.tid = change->tid;
        decoder->context.cpu = change->cpu;
    }
}

static PtEvent event_now(PtDecoder *decoder, PtEventKind kind)
{
    uint64_t time = pt_clock_now(&decoder->clock);
    follow_switches(decoder, time, kind == PT_EVENT_WRITE || kind == PT_EVENT_MARKERS);
    return (PtEvent){.kind = kind, .context = decoder->context, .time = time};
}

static void enqueue(PtDecoder *decoder, const PtEvent *event)
{
    g_assert(decoder->queued < QUEUE_SIZE);
    decoder->queue[decoder->queued++] = *event;
}

/* A PTW whose FUP never comes still happened; only its IP is unknown. */
static void finish_write(PtDecoder *decoder)
{
    if (!decoder->write_waits)
        return;
    decoder->write_waits = false;
    enqueue(decoder, &decoder->write);
    if (decoder->held.count) {
        PtEvent event = event_now(decoder, PT_EVENT_TICK);
        event.ticks = decoder->held;
        enqueue(decoder, &event);
        decoder->held = (PtTicks){0};
    }
}

static void finish_gap(PtDecoder *decoder)
{
    if (!decoder->gap_waits)
        return;
    PtEvent now = event_now(decoder, PT_EVENT_GAP);
    PtEvent *gap = &decoder->gap;
    if (!gap->time) /* nothing came before it to say whose it is */
        gap->context = now.context;
    gap->gap.end = MAX(now.time, gap->time);
    enqueue(decoder, gap);
    decoder->gap_waits = false;
}

/* Losses with nothing between them are one gap, which has the first one's reason. */
static void start_gap(PtDecoder *decoder, PtGap reason)
{
    finish_write(decoder);
    if (!decoder->gap_waits) {
        decoder->gap = event_now(decoder, PT_EVENT_GAP);
        decoder->gap.gap.reason = reason;
        decoder->gap_waits = true;
    }
    decoder->last_ip = 0;
}

static void lose_sync(PtDecoder *decoder, PtGap reason)
{
    start_gap(decoder, reason);
    pt_clock_lose(&decoder->clock);
    decoder->synced = false;
}

static void emit(PtDecoder *decoder, const PtEvent *event)
{
    finish_write(decoder);
    finish_gap(decoder);
    enqueue(decoder, event);
}

static void emit_ticks(PtDecoder *decoder, PtTicks ticks)
{
    PtEvent event = event_now(decoder, PT_EVENT_TICK);
    event.ticks = ticks;
    emit(decoder, &event);
}

/* --- Packets --- */

static uint64_t expand_ip(PtDecoder *decoder, const struct pt_packet_ip *packet)
{
    uint64_t kept = 0;
    uint64_t ip = packet->ip;
    switch (packet->ipc) {
    case pt_ipc_suppressed:
        return 0;
    case pt_ipc_update_16:
        kept = UINT64_MAX << 16;
        break;
    case pt_ipc_update_32:
        kept = UINT64_MAX << 32;
        break;
    case pt_ipc_update_48:
        kept = UINT64_MAX << 48;
        break;
    case pt_ipc_sext_48:
        ip = (int64_t)(ip << 16) >> 16;
        break;
    case pt_ipc_full:
        break;
    }
    decoder->last_ip = (decoder->last_ip & kept) | ip;
    return decoder->last_ip;
}

static void take_ptw(PtDecoder *decoder, const struct pt_packet_ptw *packet)
{
    finish_write(decoder);
    finish_gap(decoder);
    decoder->write = event_now(decoder, PT_EVENT_WRITE);
    decoder->write.write.payload = packet->payload;
    decoder->write.write.size = pt_ptw_size(packet->plc);
    decoder->write_waits = true;
    if (!packet->ip)
        finish_write(decoder);
}

static void take_note(PtDecoder *decoder, uint64_t payload)
{
    uint64_t value;
    PtNote kind = pt_note_read(payload, &value);
    const PtContext *first = &decoder->stream->context;
    switch (kind) {
    case PT_NOTE_TICK:
        emit_ticks(decoder, (PtTicks){decoder->tick_count, value});
        decoder->tick_count = 1;
        break;
    case PT_NOTE_TICKS:
        decoder->tick_count = value;
        break;
    case PT_NOTE_GAP:
        start_gap(decoder, PT_GAP_DAMAGED);
        if (value > PT_GAP_NONE && value < PT_GAP_COUNT)
            decoder->gap.gap.reason = value; /* and not that of the OVF before it */
        break;
    case PT_NOTE_CPU:
        if (first->cpu == PT_UNKNOWN || first->tid != PT_UNKNOWN)
            pt_note_apply(&decoder->context, kind, value);
        finish_gap(decoder); /* this note ends a header */
        break;
    default:
        decoder->ours |= kind == PT_NOTE_ORIGIN;
        pt_note_apply(&decoder->context, kind, value);
    }
}

static void take_timing(PtDecoder *decoder, const struct pt_packet *packet)
{
    PtTicks ticks = {.count = 1};
    if (!pt_clock_packet(&decoder->clock, packet, &ticks.ns))
        return;
    if (decoder->write_waits)
        pt_ticks_add(&decoder->held, ticks);
    else
        emit_ticks(decoder, ticks);
}

static void take_tsc(PtDecoder *decoder, const struct pt_packet *packet)
{
    decoder->clock.may_go_back |= decoder->ours; /* a raw file can hold several threads */
    take_timing(decoder, packet);
    if (decoder->ours)
        finish_gap(decoder);
    if (decoder->context.timing == PT_TIMING_SPARSE) {
        PtEvent event = event_now(decoder, PT_EVENT_TIME);
        emit(decoder, &event);
    }
}

static void take_packet(PtDecoder *decoder, const struct pt_packet *packet)
{
    switch (packet->type) {
    case ppt_ptw:
        take_ptw(decoder, &packet->payload.ptw);
        break;
    case ppt_fup:
        decoder->write.write.ip = expand_ip(decoder, &packet->payload.ip);
        finish_write(decoder);
        break;
    case ppt_tip:
    case ppt_tip_pge:
    case ppt_tip_pgd:
        expand_ip(decoder, &packet->payload.ip);
        break;
    case ppt_psb:
        finish_write(decoder);
        decoder->last_ip = 0;
        break;
    case ppt_ovf:
        start_gap(decoder, PT_GAP_OVERFLOW);
        break;
    case ppt_mnt:
        take_note(decoder, packet->payload.mnt.payload);
        break;
    case ppt_tsc:
        take_tsc(decoder, packet);
        break;
    default:
        take_timing(decoder, packet);
    }
}

/* Most random bytes are valid packets, but few are packets that we write. */
static bool plausible(const PtDecoder *decoder, enum pt_packet_type type)
{
    const uint32_t after_padding = 1U << ppt_pad | 1U << ppt_psb;
    const uint32_t written = after_padding | 1U << ppt_psbend | 1U << ppt_tsc | 1U << ppt_mode |
                             1U << ppt_mnt | 1U << ppt_ptw | 1U << ppt_fup | 1U << ppt_tip_pge |
                             1U << ppt_tip_pgd | 1U << ppt_ovf;
    if (!decoder->ours)
        return type != ppt_unknown;
    return type < 32 && (decoder->padded ? after_padding : written) >> type & 1;
}

/* --- The window. Each step returns false if it needs more bytes. --- */

static bool step_fast(PtDecoder *decoder)
{
    if (!decoder->fast_lane || decoder->write_waits || decoder->gap_waits ||
        (decoder->ours && decoder->padded))
        return false;
    const uint8_t *packets = decoder->window + decoder->at;
    size_t most = (decoder->size - decoder->at) / PT_MARKER_SIZE;
    size_t count = 0;
    while (count < most && pt_opcode_at(packets + count * PT_MARKER_SIZE) == PT_OP_MARKER)
        count++;
    if (!count)
        return false;
    PtEvent event = event_now(decoder, PT_EVENT_MARKERS);
    event.markers.packets = packets;
    event.markers.count = count;
    enqueue(decoder, &event);
    decoder->at += count * PT_MARKER_SIZE;
    decoder->padded = false;
    return true;
}

static bool step_libipt(PtDecoder *decoder)
{
    if (decoder->at == decoder->size)
        return false;
    struct pt_packet packet;
    pt_pkt_sync_set(decoder->packets, decoder->at);
    int size = pt_pkt_next(decoder->packets, &packet, sizeof packet);
    if (size == -pte_eos && decoder->size - decoder->at < PT_PSB_SIZE)
        return false;
    if (size <= 0 || !plausible(decoder, packet.type)) {
        lose_sync(decoder, PT_GAP_DAMAGED);
        decoder->at++;
        return true;
    }
    decoder->at += size;
    decoder->padded = packet.type == ppt_pad;
    take_packet(decoder, &packet);
    return true;
}

static void skip_to(PtDecoder *decoder, size_t end)
{
    while (decoder->at < end && !decoder->window[decoder->at])
        decoder->at++;
    if (decoder->at < end)
        start_gap(decoder, PT_GAP_START);
    decoder->at = MAX(decoder->at, end);
}

static bool step_to_psb(PtDecoder *decoder)
{
    const uint8_t *end = decoder->window + decoder->size;
    const uint8_t *psb = pt_find_psb(decoder->window + decoder->at, end);
    if (!psb) {
        skip_to(decoder, decoder->size - MIN(decoder->size, PT_PSB_SIZE - 1));
        return false;
    }
    skip_to(decoder, psb - decoder->window);
    decoder->synced = end - psb >= PT_PSB_SIZE + 2; /* or the pattern may yet go on */
    return decoder->synced;
}

static void finish_stream(PtDecoder *decoder)
{
    if (decoder->synced && decoder->at < decoder->size)
        start_gap(decoder, PT_GAP_CUT);
    skip_to(decoder, decoder->size);
    finish_write(decoder);
    finish_gap(decoder);
    decoder->ended = true;
}

static void next_piece(PtDecoder *decoder)
{
    PtPiece *piece = &decoder->piece;
    if (!decoder->stream->read(decoder->stream, piece)) {
        finish_stream(decoder);
        return;
    }
    if (piece->reference)
        decoder->clock.reference = piece->reference;
    if (piece->lost) {
        lose_sync(decoder, piece->lost);
        decoder->at = decoder->size;
    }
}

static void refill(PtDecoder *decoder)
{
    PtPiece *piece = &decoder->piece;
    if (!piece->size) {
        next_piece(decoder);
        return;
    }
    size_t left = decoder->size - decoder->at;
    size_t more = MIN(piece->size, WINDOW_SIZE - left);
    memmove(decoder->window, decoder->window + decoder->at, left);
    memcpy(decoder->window + left, piece->data, more);
    piece->data += more;
    piece->size -= more;
    decoder->at = 0;
    decoder->size = left + more;

    struct pt_config config;
    pt_config_init(&config);
    config.begin = decoder->window;
    config.end = decoder->window + decoder->size;
    pt_pkt_free_decoder(decoder->packets);
    decoder->packets = pt_pkt_alloc_decoder(&config);
    if (!decoder->packets)
        g_error("out of memory");
}

bool pt_decoder_next(PtDecoder *decoder, PtEvent *event)
{
    if (decoder->taken == decoder->queued)
        decoder->taken = decoder->queued = 0;
    while (!decoder->queued) {
        if (decoder->ended)
            return false;
        bool moved =
            decoder->synced ? step_fast(decoder) || step_libipt(decoder) : step_to_psb(decoder);
        if (!moved)
            refill(decoder);
    }
    *event = decoder->queue[decoder->taken++];
    return true;
}
