/* One conversation with gdb: what its requests share, and a handler for each. */
#ifndef EMU_DEBUGGER_GDB_SESSION_H
#define EMU_DEBUGGER_GDB_SESSION_H

#include "emu/debugger/gdb/control.h"
#include "emu/debugger/gdb/packet.h"
#include "emu/debugger/gdb/request.h"

/* The most that one reply gives of memory or a file. Escaping or hex may double it. */
enum { SESSION_MAX_DATA = PACKET_MAX_BYTES / 2 - 32 };

typedef enum {
    SESSION_STOPPED,
    SESSION_RUNNING, /* the reply waits for the next stop */
    SESSION_DETACHING,
    SESSION_KILLING,
} SessionState;

typedef struct {
    Process *process;
    const ProcessImage *image;
    GArray *registers; /* of Register */
    SessionState state;
    bool sends_acks, names_process;
    Stop stop;
    pid_t thread;   /* whose registers are meant */
    int64_t runner; /* what c and s resume */
    StopPoints points;
    uint64_t deliverable;  /* as for control_detach */
    GHashTable *files;     /* a set of the descriptors that gdb has opened */
    uint64_t locals_field; /* the address of the symbol that serve_locals.c asks for, or 0 */
    GString *thread_list;  /* as gdb is reading it */
    GString *reply;        /* empty at the start of each handler */
    GString *console;      /* text for gdb to print before the reply */
} Session;

typedef void RequestHandler(Session *session, const Request *request);

#define X(name, handler, start, form) RequestHandler serve_##handler;
REQUESTS(X)
#undef X

static inline void session_reply(Session *session, bool succeeded)
{
    g_string_assign(session->reply, succeeded ? "OK" : "E01");
}

/* Appends a thread's id to the reply, or to other text, as this gdb wants it. */
void session_put_thread(const Session *session, GString *text, pid_t tid);

#endif
