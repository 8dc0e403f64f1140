#include "pt/packets/packet.h"

enum {
    OP_PSBEND = 0x2302,
    OP_MODE_64_BIT = 0x0199,
    MNT_THIRD_BYTE = 0x88,
    PTW_HAS_IP = 0x8000,
    IP_SIX_BYTES = 3 << 5,
    ID_BITS = 24,
    ID_MASK = (1 << ID_BITS) - 1,
};

#define NOTE_MASK ((UINT64_C(1) << PT_NOTE_BITS) - 1)

static const uint8_t psb[PT_PSB_SIZE] = {2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82,
                                         2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82};

const uint8_t *pt_find_psb(const uint8_t *begin, const uint8_t *end)
{
    const uint8_t *found = memmem(begin, end - begin, psb, sizeof psb);
    /* The packet before it can end in the same pattern. */
    while (found && end - found >= PT_PSB_SIZE + 2 && !memcmp(found + PT_PSB_SIZE, psb, 2))
        found += 2;
    return found;
}

PtNote pt_note_read(uint64_t payload, uint64_t *value)
{
    unsigned kind = payload >> PT_NOTE_BITS & 0xf;
    *value = payload & NOTE_MASK;
    return payload >> 56 == PT_NOTE_TAG && kind < PT_NOTE_NONE ? kind : PT_NOTE_NONE;
}

void pt_note_apply(PtContext *context, PtNote kind, uint64_t value)
{
    switch (kind) {
    case PT_NOTE_ORIGIN:
        context->nonce = value >> 8;
        context->source = value >> 4 & 0xf;
        context->timing = value & 0xf;
        break;
    case PT_NOTE_THREAD:
        context->pid = (int32_t)(value >> ID_BITS & ID_MASK) - 1;
        context->tid = (int32_t)(value & ID_MASK) - 1;
        break;
    case PT_NOTE_PROCESS:
        context->process = value;
        break;
    case PT_NOTE_CPU:
        context->cpu = (int32_t)(value & ID_MASK) - 1;
        break;
    default:
        break;
    }
}

uint8_t *pt_put_bytes(uint8_t *out, uint64_t value, size_t size)
{
    memcpy(out, &value, size);
    return out + size;
}

uint8_t *pt_put_tsc(uint8_t *out, uint64_t tsc)
{
    return pt_put_bytes(out, tsc << 8 | PT_OP_TSC, PT_TSC_SIZE);
}

uint8_t *pt_put_ptw(uint8_t *out, uint64_t payload, unsigned size, bool has_ip)
{
    unsigned opcode = size == 4 ? PT_OP_MARKER : PT_OP_VALUE;
    out = pt_put_bytes(out, has_ip ? opcode | PTW_HAS_IP : opcode, 2);
    return size == 4 ? pt_put_bytes(out, payload, 4) : pt_put_bytes(out, payload, 8);
}

uint8_t *pt_put_ip(uint8_t *out, uint8_t opcode, uint64_t ip)
{
    return pt_put_bytes(out, ip << 8 | opcode | IP_SIX_BYTES, 7);
}

uint8_t *pt_put_note(uint8_t *out, PtNote kind, uint64_t value)
{
    uint64_t label = PT_NOTE_TAG << 4 | kind;
    out = pt_put_bytes(out, MNT_THIRD_BYTE << 16 | PT_OP_MNT, 3);
    return pt_put_bytes(out, label << PT_NOTE_BITS | (value & NOTE_MASK), 8);
}

/* One more than the id, so that PT_UNKNOWN is 0. */
static uint64_t id_bits(int32_t id)
{
    return ((uint32_t)id + 1) & ID_MASK;
}

uint8_t *pt_put_cpu(uint8_t *out, int32_t cpu)
{
    return pt_put_note(out, PT_NOTE_CPU, id_bits(cpu));
}

uint8_t *pt_put_ticks(uint8_t *out, PtTicks ticks)
{
    if (ticks.count != 1)
        out = pt_put_note(out, PT_NOTE_TICKS, ticks.count);
    return pt_put_note(out, PT_NOTE_TICK, ticks.ns);
}

uint8_t *pt_put_header(uint8_t *out, const PtContext *context, uint64_t time)
{
    memcpy(out, psb, PT_PSB_SIZE);
    out = pt_put_tsc(out + PT_PSB_SIZE, time);
    out = pt_put_bytes(out, OP_MODE_64_BIT, 2);
    out = pt_put_bytes(out, OP_PSBEND, 2);
    out = pt_put_note(out, PT_NOTE_ORIGIN,
                      (uint64_t)context->nonce << 8 | context->source << 4 | context->timing);
    out =
        pt_put_note(out, PT_NOTE_THREAD, id_bits(context->pid) << ID_BITS | id_bits(context->tid));
    out = pt_put_note(out, PT_NOTE_PROCESS, context->process);
    return pt_put_cpu(out, context->cpu);
}
