/* Writing Intel PT packets. Each pt_put function writes at `out`, which must have room, and returns
 * the end of what it wrote. All are safe in a signal handler.
 *
 * What has no packet of its own goes into a *note*: an MNT packet, which other decoders skip. So
 * our streams are valid PT that says by itself whose it is, how it was made and what it lacks. */
#ifndef PT_PACKETS_PACKET_H
#define PT_PACKETS_PACKET_H

#include "pt/packets/event.h"

#include <string.h>

enum {
    PT_PSB_SIZE = 16,
    PT_MARKER_SIZE = 6,
    PT_VALUE_SIZE = 10,
    PT_TSC_SIZE = 8,
    PT_NOTE_SIZE = 11,
    PT_HEADER_ROOM = 80, /* enough for pt_put_header */
    PT_TICKS_ROOM = 2 * PT_NOTE_SIZE,
};

/* A packet's first byte, or its first two as a little-endian number. */
enum {
    PT_OP_TSC = 0x19,
    PT_OP_TIP_PGD = 0x01,
    PT_OP_TIP_PGE = 0x11,
    PT_OP_FUP = 0x1d,
    PT_OP_MARKER = 0x1202,
    PT_OP_VALUE = 0x3202,
    PT_OP_MNT = 0xc302,
    PT_OP_OVF = 0xf302,
};

/* The first PSB in [begin, end), or NULL. */
const uint8_t *pt_find_psb(const uint8_t *begin, const uint8_t *end);

/* A note's payload is PT_NOTE_TAG in 8 bits, its kind in 4 and a value. These are stored. */
enum { PT_NOTE_TAG = 0x74, PT_NOTE_BITS = 52 };

typedef enum {
    PT_NOTE_ORIGIN, /* nonce << 8 | source << 4 | timing. Such a stream's TSC counts ns */
    PT_NOTE_THREAD, /* (pid + 1) << 24 | (tid + 1) */
    PT_NOTE_PROCESS,
    PT_NOTE_CPU,   /* cpu + 1 */
    PT_NOTE_TICK,  /* ns since the last tick */
    PT_NOTE_TICKS, /* how many ticks the next PT_NOTE_TICK stands for, if not one */
    PT_NOTE_GAP,   /* a PtGap, which lasts until the next TSC */
    PT_NOTE_NONE,
} PtNote;

/* The kind of note in an MNT payload, or PT_NOTE_NONE. */
PtNote pt_note_read(uint64_t payload, uint64_t *value);

/* Applies a note of one of the first four kinds. */
void pt_note_apply(PtContext *context, PtNote kind, uint64_t value);

/* The low `size` bytes of `value`. */
uint8_t *pt_put_bytes(uint8_t *out, uint64_t value, size_t size);
uint8_t *pt_put_tsc(uint8_t *out, uint64_t tsc);
/* `size` is 4 or 8. With `has_ip`, a FUP must follow. */
uint8_t *pt_put_ptw(uint8_t *out, uint64_t payload, unsigned size, bool has_ip);
/* A FUP or TIP.PGE. */
uint8_t *pt_put_ip(uint8_t *out, uint8_t opcode, uint64_t ip);
uint8_t *pt_put_note(uint8_t *out, PtNote kind, uint64_t value);
uint8_t *pt_put_cpu(uint8_t *out, int32_t cpu);
uint8_t *pt_put_ticks(uint8_t *out, PtTicks ticks);
/* A PSB+ and the notes that give the context: all that decoding needs to start here. */
uint8_t *pt_put_header(uint8_t *out, const PtContext *context, uint64_t time);

static inline uint16_t pt_opcode_at(const uint8_t *packet)
{
    uint16_t opcode;
    memcpy(&opcode, packet, sizeof opcode);
    return opcode;
}

static inline uint64_t pt_tsc_at(const uint8_t *packet)
{
    uint64_t bytes;
    memcpy(&bytes, packet, sizeof bytes);
    return bytes >> 8;
}

static inline uint32_t pt_marker_at(const uint8_t *packets, size_t index)
{
    uint32_t payload;
    memcpy(&payload, packets + index * PT_MARKER_SIZE + 2, sizeof payload);
    return payload;
}

#endif
