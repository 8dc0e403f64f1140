/* The framing of gdb's remote protocol: "$TEXT#CHECKSUM", and the bytes between packets. */
#ifndef EMU_DEBUGGER_GDB_PACKET_H
#define EMU_DEBUGGER_GDB_PACKET_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { PACKET_MAX_BYTES = 1 << 16 }; /* of text */

typedef enum {
    PACKET_NOT_YET,
    PACKET_WHOLE,
    PACKET_BAD,       /* its checksum is wrong */
    PACKET_TOO_LONG,  /* it is sound, but its end was dropped */
    PACKET_INTERRUPT, /* Ctrl-C */
    PACKET_RESEND,    /* gdb did not get the last reply */
} PacketEvent;

/* It starts as zeros. */
typedef struct {
    enum { PACKET_OUTSIDE, PACKET_IN_TEXT, PACKET_AT_SUM, PACKET_IN_SUM } place;
    uint8_t sum;
    char sum_digit;
    bool overflowed;
    size_t size;
    char text[PACKET_MAX_BYTES + 1]; /* after PACKET_WHOLE, with a zero after it */
} PacketReader;

PacketEvent packet_read(PacketReader *reader, uint8_t byte);

/* Replaces `out` with a packet of `text`. */
void packet_frame(GString *out, const GString *text);

/* Append bytes to a packet's text: as hex digits, or escaped. */
void packet_put_hex(GString *text, const void *bytes, size_t size);
void packet_put_binary(GString *text, const void *bytes, size_t size);

enum { PACKET_ESCAPE = '}', PACKET_ESCAPED = 0x20 };

#endif
