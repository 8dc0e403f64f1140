#include "emu/debugger/gdb/packet.h"

enum { CONTROL_C = 3 };

static PacketEvent finish(PacketReader *reader, char digit)
{
    int high = g_ascii_xdigit_value(reader->sum_digit), low = g_ascii_xdigit_value(digit);
    reader->place = PACKET_OUTSIDE;
    reader->text[reader->size] = '\0';
    if (high < 0 || low < 0 || (high << 4 | low) != reader->sum)
        return PACKET_BAD;
    return reader->overflowed ? PACKET_TOO_LONG : PACKET_WHOLE;
}

PacketEvent packet_read(PacketReader *reader, uint8_t byte)
{
    if (byte == '$') { /* which no text holds, so a packet that was cut short is dropped */
        reader->place = PACKET_IN_TEXT;
        reader->size = reader->sum = 0;
        reader->overflowed = false;
    } else if (reader->place == PACKET_OUTSIDE) {
        return byte == CONTROL_C ? PACKET_INTERRUPT : byte == '-' ? PACKET_RESEND : PACKET_NOT_YET;
    } else if (reader->place == PACKET_IN_SUM) {
        return finish(reader, (char)byte);
    } else if (reader->place == PACKET_AT_SUM) {
        reader->sum_digit = (char)byte;
        reader->place = PACKET_IN_SUM;
    } else if (byte == '#') {
        reader->place = PACKET_AT_SUM;
    } else {
        reader->sum += byte;
        reader->overflowed = reader->size == PACKET_MAX_BYTES;
        if (!reader->overflowed)
            reader->text[reader->size++] = (char)byte;
    }
    return PACKET_NOT_YET;
}

void packet_frame(GString *out, const GString *text)
{
    uint8_t sum = 0;
    for (size_t i = 0; i < text->len; i++)
        sum += (uint8_t)text->str[i];
    g_string_append_len(g_string_assign(out, "$"), text->str, (gssize)text->len);
    g_string_append_printf(out, "#%02x", sum);
}

void packet_put_hex(GString *text, const void *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (const uint8_t *byte = bytes; size--; byte++) {
        g_string_append_c(text, digits[*byte >> 4]);
        g_string_append_c(text, digits[*byte & 15]);
    }
}

void packet_put_binary(GString *text, const void *bytes, size_t size)
{
    for (const char *byte = bytes; size--; byte++) {
        bool is_special = *byte == '$' || *byte == '#' || *byte == '*' || *byte == PACKET_ESCAPE;
        if (is_special)
            g_string_append_c(text, PACKET_ESCAPE);
        g_string_append_c(text, is_special ? *byte ^ PACKET_ESCAPED : *byte);
    }
}
