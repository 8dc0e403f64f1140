/* What gdb can ask, and the parser of a packet's text. A Request owns its arrays. */
#ifndef EMU_DEBUGGER_GDB_REQUEST_H
#define EMU_DEBUGGER_GDB_REQUEST_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A request is the first of these that its text starts with. In the form of the rest:
 *     x  a number in hex         t  a thread               h  bytes in hex
 *     b  escaped bytes, to the end                         s  any text, to the end
 *     l  numbers with ; between  a  actions, as for vCont  w  a word, up to a colon
 * and any other character stands for itself. */
/* clang-format off */
#define REQUESTS(X)                                                                                \
    /* name            handler          start                    form */                           \
    X(features,        features,        "qSupported",            "s")                              \
    X(stop_acks,       stop_acks,       "QStartNoAckMode",       "")                               \
    X(attached,        attached,        "qAttached",             "s")                              \
    X(why,             why,             "?",                     "")                               \
    X(monitor,         monitor,         "qRcmd,",                "h")                              \
    X(read_target,     read_target,     "qXfer:features:read:",  "w:x,x")                          \
    X(read_auxv,       read_auxv,       "qXfer:auxv:read:",      "w:x,x")                          \
    X(read_program,    read_program,    "qXfer:exec-file:read:", "w:x,x")                          \
    X(read_siginfo,    read_siginfo,    "qXfer:siginfo:read:",   "w:x,x")                          \
    X(read_threads,    read_threads,    "qXfer:threads:read:",   "w:x,x")                          \
    X(offer_symbols,   offer_symbols,   "qSymbol::",             "h")                              \
    X(symbol,          symbol,          "qSymbol:",              "x:h")                            \
    X(find_local,      find_local,      "qGetTLSAddr:",          "t,x,x")                          \
    X(first_threads,   first_threads,   "qfThreadInfo",          "")                               \
    X(more_threads,    more_threads,    "qsThreadInfo",          "")                               \
    X(current_thread,  current_thread,  "qC",                    "")                               \
    X(is_alive,        is_alive,        "T",                     "t")                              \
    X(choose_thread,   choose_thread,   "Hg",                    "t")                              \
    X(choose_runner,   choose_runner,   "Hc",                    "t")                              \
    X(read_registers,  read_registers,  "g",                     "")                               \
    X(write_registers, write_registers, "G",                     "h")                              \
    X(read_register,   read_register,   "p",                     "x")                              \
    X(write_register,  write_register,  "P",                     "x=h")                            \
    X(read_memory,     read_memory,     "m",                     "x,x")                            \
    X(write_memory,    write_memory,    "M",                     "x,x:h")                          \
    X(write_binary,    write_memory,    "X",                     "x,x:b")                          \
    X(insert,          insert,          "Z",                     "x,x,x")                          \
    X(remove,          remove,          "z",                     "x,x,x")                          \
    X(pass_signals,    pass_signals,    "QPassSignals:",         "l")                              \
    X(program_signals, program_signals, "QProgramSignals:",      "l")                              \
    X(list_actions,    list_actions,    "vCont?",                "")                               \
    X(resume,          resume,          "vCont",                 "a")                              \
    X(go,              go,              "c",                     "")                               \
    X(go_signal,       go,              "C",                     "x")                              \
    X(step,            step,            "s",                     "")                               \
    X(step_signal,     step,            "S",                     "x")                              \
    X(detach,          detach,          "D",                     "s")                              \
    X(kill,            kill,            "k",                     "")                               \
    X(kill_process,    kill,            "vKill;",                "x")                              \
    X(file_system,     file_system,     "vFile:setfs:",          "x")                              \
    X(file_open,       file_open,       "vFile:open:",           "h,x,x")                          \
    X(file_read,       file_read,       "vFile:pread:",          "x,x,x")                          \
    X(file_status,     file_status,     "vFile:fstat:",          "x")                              \
    X(file_close,      file_close,      "vFile:close:",          "x")

#define X(name, handler, start, form) REQUEST_##name,
typedef enum { REQUESTS(X) REQUEST_UNKNOWN, REQUEST_MALFORMED } RequestKind;
#undef X
/* clang-format on */

enum { THREAD_ANY = 0, THREAD_ALL = -1 };

typedef struct {
    bool steps;
    uint64_t signal; /* in gdb's numbers, or 0 */
    int64_t thread;
} RequestAction;

typedef struct {
    RequestKind kind;
    int64_t thread;
    GArray *numbers; /* of uint64_t, in order */
    GString *data;   /* the bytes, text or word */
    GArray *actions; /* of RequestAction */
} Request;

void request_parse(Request *request, const char *text, size_t size);
void request_clear(Request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static inline uint64_t request_number(const Request *request, unsigned index)
{
    return g_array_index(request->numbers, uint64_t, index);
}

#endif
