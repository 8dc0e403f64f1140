/* What gdb sends: bytes that are framed as packets, and the text of one packet. */
#include "emu/debugger/gdb/packet.h"
#include "emu/debugger/gdb/request.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

void fuzz_start(void)
{
}

/* A handler takes for granted as many numbers as its form has. */
static void check_request(const char *text, size_t size)
{
#define X(name, handler, start, form) form,
    static const char *const forms[] = {REQUESTS(X)};
#undef X
    g_autofree char *exact = g_memdup2(text, size); /* so that reading past it is caught */
    g_auto(Request) request;
    request_parse(&request, exact ?: "", size);
    if (request.kind >= REQUEST_UNKNOWN)
        return;
    unsigned numbers = 0;
    for (const char *part = forms[request.kind]; *part; part++)
        numbers += *part == 'x';
    if (!strchr(forms[request.kind], 'l'))
        g_assert_cmpuint(request.numbers->len, ==, numbers);
    g_assert_cmpuint(request.data->len, <=, size);
    g_assert_true(request.thread >= THREAD_ALL && request.thread <= INT32_MAX);
    g_assert_true((request.actions->len > 0) == (request.kind == REQUEST_resume));
}

static PacketEvent feed(PacketReader *reader, const void *data, size_t size)
{
    PacketEvent event = PACKET_NOT_YET;
    for (const uint8_t *byte = data; size--; byte++) {
        event = packet_read(reader, *byte);
        if (event == PACKET_WHOLE)
            check_request(reader->text, reader->size);
    }
    return event;
}

/* Whatever came before it, a sound packet gives its bytes back. */
static void check_round_trip(PacketReader *reader, const char *start, const uint8_t *data,
                             size_t size)
{
    g_autoptr(GString) text = g_string_new(start);
    g_autoptr(GString) packet = g_string_new(NULL);
    (*start == 'X' ? packet_put_binary : packet_put_hex)(text, data, size);
    packet_frame(packet, text);
    bool fits = text->len <= PACKET_MAX_BYTES;
    g_assert_cmpint(feed(reader, packet->str, packet->len), ==,
                    fits ? PACKET_WHOLE : PACKET_TOO_LONG);
    g_auto(Request) request;
    request_parse(&request, reader->text, reader->size);
    if (fits)
        g_assert_cmpmem(request.data->str, request.data->len, data, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree PacketReader *reader = g_new0(PacketReader, 1);
    check_request((const char *)data, size);
    feed(reader, data, size);
    check_round_trip(reader, "X0,0:", data, size);
    check_round_trip(reader, "M0,0:", data, size);
    return 0;
}
