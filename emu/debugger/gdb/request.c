#include "emu/debugger/gdb/request.h"

#include "emu/debugger/gdb/packet.h"

#include <string.h>

typedef struct {
    const char *at, *end;
    Request *request;
} Parser;

static bool skip(Parser *parser, char wanted)
{
    bool is_next = parser->at < parser->end && *parser->at == wanted;
    parser->at += is_next;
    return is_next;
}

static int next_digit(const Parser *parser)
{
    return parser->at < parser->end ? g_ascii_xdigit_value(*parser->at) : -1;
}

static bool take_number(Parser *parser, uint64_t *number)
{
    const char *start = parser->at;
    for (*number = 0; next_digit(parser) >= 0; parser->at++) {
        if (*number >> 60)
            return false;
        *number = *number << 4 | (unsigned)next_digit(parser);
    }
    return parser->at > start;
}

static bool add_number(Parser *parser)
{
    uint64_t number;
    bool taken = take_number(parser, &number);
    g_array_append_val(parser->request->numbers, number);
    return taken;
}

static bool take_id(Parser *parser, int64_t *id)
{
    uint64_t number;
    if (skip(parser, '-')) {
        *id = THREAD_ALL;
        return skip(parser, '1');
    }
    bool taken = take_number(parser, &number) && number <= INT32_MAX;
    *id = (int64_t)number;
    return taken;
}

/* TID, pPID or pPID.TID. There is one process, so its id says nothing. */
static bool take_thread(Parser *parser, int64_t *thread)
{
    if (!skip(parser, 'p'))
        return take_id(parser, thread);
    if (!take_id(parser, thread))
        return false;
    *thread = THREAD_ALL;
    return !skip(parser, '.') || take_id(parser, thread);
}

static bool add_hex(Parser *parser)
{
    for (int high; (high = next_digit(parser)) >= 0; parser->at++) {
        parser->at++;
        if (next_digit(parser) < 0)
            return false;
        g_string_append_c(parser->request->data, (char)(high << 4 | next_digit(parser)));
    }
    return true;
}

static bool add_binary(Parser *parser)
{
    for (; parser->at < parser->end; parser->at++) {
        bool is_escaped = skip(parser, PACKET_ESCAPE);
        if (parser->at == parser->end)
            return false;
        g_string_append_c(parser->request->data, *parser->at ^ (is_escaped ? PACKET_ESCAPED : 0));
    }
    return true;
}

static bool add_text(Parser *parser, const char *end)
{
    g_string_append_len(parser->request->data, parser->at, end - parser->at);
    parser->at = end;
    return true;
}

/* gdb may leave a ; at the end. */
static bool add_list(Parser *parser)
{
    while (parser->at < parser->end)
        if (!add_number(parser) || !(skip(parser, ';') || parser->at == parser->end))
            return false;
    return true;
}

static bool add_actions(Parser *parser)
{
    while (skip(parser, ';')) {
        RequestAction action = {.thread = THREAD_ALL};
        bool has_signal = skip(parser, 'C') || (action.steps = skip(parser, 'S'));
        bool known = has_signal ? take_number(parser, &action.signal)
                                : skip(parser, 'c') || (action.steps = skip(parser, 's'));
        if (!known || (skip(parser, ':') && !take_thread(parser, &action.thread)))
            return false;
        g_array_append_val(parser->request->actions, action);
    }
    return parser->request->actions->len > 0;
}

static bool take_part(Parser *parser, char form)
{
    switch (form) {
    /* clang-format off */
    case 'x': return add_number(parser);
    case 't': return take_thread(parser, &parser->request->thread);
    case 'h': return add_hex(parser);
    case 'b': return add_binary(parser);
    case 's': return add_text(parser, parser->end);
    case 'w': return add_text(parser, memchr(parser->at, ':', parser->end - parser->at) ?: parser->end);
    case 'l': return add_list(parser);
    case 'a': return add_actions(parser);
    default:  return skip(parser, form);
        /* clang-format on */
    }
}

static RequestKind parse(Parser *parser)
{
#define X(name, handler, start, form) {start, form},
    static const struct {
        const char *start, *form;
    } requests[] = {REQUESTS(X)};
#undef X
    size_t size = parser->end - parser->at;
    for (RequestKind kind = 0; kind < REQUEST_UNKNOWN; kind++) {
        const char *form = requests[kind].form;
        size_t length = strlen(requests[kind].start);
        /* With no form it is a whole name, as qC is beside qCRC. */
        if (length > size || (!*form && length < size) ||
            memcmp(parser->at, requests[kind].start, length) != 0)
            continue;
        for (parser->at += length; *form; form++)
            if (!take_part(parser, *form))
                return REQUEST_MALFORMED;
        return parser->at == parser->end ? kind : REQUEST_MALFORMED;
    }
    return REQUEST_UNKNOWN;
}

void request_parse(Request *request, const char *text, size_t size)
{
    *request = (Request){.numbers = g_array_new(false, false, sizeof(uint64_t)),
                         .data = g_string_new(NULL),
                         .actions = g_array_new(false, false, sizeof(RequestAction))};
    request->kind = parse(&(Parser){text, text + size, request});
}

void request_clear(Request *request)
{
    g_array_unref(request->numbers);
    g_string_free(request->data, true);
    g_array_unref(request->actions);
}
