#include "pt/packets/encoder.h"

#include "pt/packets/packet.h"

enum {
    PSB_PERIOD = 64 << 10, /* the most that one damaged byte can cost */
    PTWRITE_SIZE = 4,
    EVENT_ROOM = PT_HEADER_ROOM + 64,
};

void pt_encoder_init(PtEncoder *encoder, PtStyle style)
{
    *encoder = (PtEncoder){.style = style, .bytes = g_byte_array_new()};
}

void pt_encoder_clear(PtEncoder *encoder)
{
    g_clear_pointer(&encoder->bytes, g_byte_array_unref);
}

void pt_encoder_restart(PtEncoder *encoder)
{
    g_byte_array_set_size(encoder->bytes, 0);
    encoder->since_header = 0;
    encoder->ticks_at = 0;
}

static uint8_t *put_write(PtStyle style, uint8_t *out, const PtEvent *event)
{
    if (style == PT_STYLE_FLOW)
        out = pt_put_ip(out, PT_OP_TIP_PGE, event->write.ip);
    out = pt_put_ptw(out, event->write.payload, event->write.size, style != PT_STYLE_PLAIN);
    if (style != PT_STYLE_PLAIN)
        out = pt_put_ip(out, PT_OP_FUP, event->write.ip);
    if (style == PT_STYLE_FLOW) {
        out = pt_put_ip(out, PT_OP_FUP, event->write.ip + PTWRITE_SIZE);
        *out++ = PT_OP_TIP_PGD;
    }
    return out;
}

/* The OVF tells other decoders that something is missing. */
static uint8_t *put_gap(PtEncoder *encoder, uint8_t *out, const PtEvent *event)
{
    if (encoder->style == PT_STYLE_IP)
        out = pt_put_bytes(out, PT_OP_OVF, 2);
    out = pt_put_note(out, PT_NOTE_GAP, event->gap.reason);
    encoder->time = event->gap.end;
    return pt_put_tsc(out, encoder->time);
}

static void merge_ticks(PtEncoder *encoder, const PtEvent *event)
{
    uint8_t packets[PT_TSC_SIZE + PT_TICKS_ROOM];
    pt_ticks_add(&encoder->ticks, event->ticks);
    encoder->time = event->time;
    uint8_t *end = pt_put_ticks(pt_put_tsc(packets, event->time), encoder->ticks);
    g_byte_array_set_size(encoder->bytes, encoder->ticks_at);
    g_byte_array_append(encoder->bytes, packets, end - packets);
}

void pt_encoder_put(PtEncoder *encoder, const PtEvent *event)
{
    PtContext context = event->context;
    if (context.timing == PT_TIMING_SPARSE)
        context.timing = PT_TIMING_INTERPOLATED;

    uint8_t packets[EVENT_ROOM];
    uint8_t *out = packets;
    if (!encoder->since_header || encoder->since_header > PSB_PERIOD ||
        memcmp(&context, &encoder->context, sizeof context) != 0) {
        out = pt_put_header(out, &context, event->time);
        *encoder = (PtEncoder){encoder->style, encoder->bytes, context, .time = event->time};
    }
    if (event->kind != PT_EVENT_TICK) {
        if (event->time != encoder->time)
            out = pt_put_tsc(out, event->time);
        encoder->time = event->time;
        encoder->ticks_at = 0;
        out = event->kind == PT_EVENT_GAP ? put_gap(encoder, out, event)
                                          : put_write(encoder->style, out, event);
    }
    g_byte_array_append(encoder->bytes, packets, out - packets);
    encoder->since_header += out - packets;

    if (event->kind == PT_EVENT_TICK) {
        if (!encoder->ticks_at) {
            encoder->ticks_at = encoder->bytes->len;
            encoder->ticks = (PtTicks){0};
        }
        merge_ticks(encoder, event);
    }
}
