/* The requests that choose threads, set what stops them, resume them and end the session. */
#include "emu/debugger/gdb/session.h"

#include "emu/linux/memory/space.h"

#include <inttypes.h>
#include <unistd.h>

/* --- Signals --- */

/* gdb's numbers are much as BSD's. */
static unsigned gdb_number(int signal)
{
    enum { FIRST_REAL_TIME = 32, GDB_33 = 45, GDB_32 = 77, GDB_64 = 78, GDB_UNKNOWN = 143 };
    static const uint8_t numbers[FIRST_REAL_TIME] = {
        [SIGHUP] = 1,   [SIGINT] = 2,    [SIGQUIT] = 3,  [SIGILL] = 4,   [SIGTRAP] = 5,
        [SIGABRT] = 6,  [SIGFPE] = 8,    [SIGKILL] = 9,  [SIGBUS] = 10,  [SIGSEGV] = 11,
        [SIGSYS] = 12,  [SIGPIPE] = 13,  [SIGALRM] = 14, [SIGTERM] = 15, [SIGURG] = 16,
        [SIGSTOP] = 17, [SIGTSTP] = 18,  [SIGCONT] = 19, [SIGCHLD] = 20, [SIGTTIN] = 21,
        [SIGTTOU] = 22, [SIGIO] = 23,    [SIGXCPU] = 24, [SIGXFSZ] = 25, [SIGVTALRM] = 26,
        [SIGPROF] = 27, [SIGWINCH] = 28, [SIGUSR1] = 30, [SIGUSR2] = 31, [SIGPWR] = 32,
    };
    if (signal < FIRST_REAL_TIME)
        return numbers[signal] ?: GDB_UNKNOWN;
    if (signal == FIRST_REAL_TIME || signal == SIGNAL_COUNT)
        return signal == SIGNAL_COUNT ? GDB_64 : GDB_32;
    return GDB_33 + signal - (FIRST_REAL_TIME + 1);
}

/* 0 for one that Linux lacks. */
static int linux_number(uint64_t number)
{
    int signal = SIGNAL_COUNT;
    while (signal && gdb_number(signal) != number)
        signal--;
    return signal;
}

static uint64_t signal_set(const Request *request)
{
    uint64_t set = 0;
    for (unsigned i = 0; i < request->numbers->len; i++) {
        int signal = linux_number(request_number(request, i));
        set |= signal ? signal_bit(signal) : 0;
    }
    return set;
}

void serve_pass_signals(Session *session, const Request *request)
{
    session->points.passed = signal_set(request);
    session_reply(session, true);
}

void serve_program_signals(Session *session, const Request *request)
{
    session->deliverable = signal_set(request);
    session_reply(session, true);
}

/* --- Threads --- */

void session_put_thread(const Session *session, GString *text, pid_t tid)
{
    if (session->names_process)
        g_string_append_printf(text, "p%x.", getpid());
    g_string_append_printf(text, "%x", tid);
}

static bool is_alive(int64_t thread)
{
    siginfo_t info;
    return control_siginfo((pid_t)thread, &info);
}

void serve_is_alive(Session *session, const Request *request)
{
    session_reply(session, is_alive(request->thread));
}

void serve_choose_thread(Session *session, const Request *request)
{
    bool is_one = request->thread > THREAD_ANY;
    if (is_one && is_alive(request->thread))
        session->thread = (pid_t)request->thread;
    session_reply(session, !is_one || session->thread == request->thread);
}

void serve_choose_runner(Session *session, const Request *request)
{
    session->runner = request->thread;
    session_reply(session, true);
}

void serve_current_thread(Session *session, const Request *request G_GNUC_UNUSED)
{
    session_put_thread(session, g_string_assign(session->reply, "QC"), session->thread);
}

void serve_first_threads(Session *session, const Request *request G_GNUC_UNUSED)
{
    g_autoptr(GArray) tids = control_threads();
    for (unsigned i = 0; i < tids->len; i++)
        session_put_thread(session, g_string_append_c(session->reply, i ? ',' : 'm'),
                           g_array_index(tids, pid_t, i));
}

void serve_more_threads(Session *session, const Request *request G_GNUC_UNUSED)
{
    g_string_assign(session->reply, "l");
}

/* --- Breakpoints and watchpoints --- */

/* By the number in a Z packet. The first two are breakpoints. */
static const struct {
    unsigned accesses;
    const char *reason;
} point_kinds[] = {
    {0}, {0}, {IR_WRITES, "watch"}, {IR_READS, "rwatch"}, {IR_READS | IR_WRITES, "awatch"}};

/* A request that is repeated must do nothing more, so each starts by removing its like. */
static void change_point(Session *session, const Request *request, bool inserts)
{
    uint64_t kind = request_number(request, 0);
    if (kind >= G_N_ELEMENTS(point_kinds))
        return;
    JitWatch point = {request_number(request, 1), request_number(request, 2),
                      point_kinds[kind].accesses};
    GArray *list = point.accesses ? session->points.watches : session->points.breakpoints[kind];
    for (unsigned i = 0; i < list->len; i++)
        if (point.accesses ? jit_is_same_watch(&g_array_index(list, JitWatch, i), &point)
                           : g_array_index(list, uint64_t, i) == point.start)
            g_array_remove_index(list, i);
    bool fits = !point.accesses ||
                (point.size && list->len < JIT_MAX_WATCHES && space_holds(point.start, point.size));
    if (inserts && fits)
        g_array_append_vals(list, point.accesses ? (void *)&point : &point.start, 1);
    session_reply(session, fits || !inserts);
}

void serve_insert(Session *session, const Request *request)
{
    change_point(session, request, true);
}

void serve_remove(Session *session, const Request *request)
{
    change_point(session, request, false);
}

/* --- Running and stopping --- */

void serve_why(Session *session, const Request *request G_GNUC_UNUSED)
{
    const Stop *stop = &session->stop;
    GString *reply = session->reply;
    if (stop->kind == STOP_IDLE) {
        g_string_assign(reply, "N");
    } else if (stop->kind == STOP_EXITED || stop->kind == STOP_KILLED) {
        bool exited = stop->kind == STOP_EXITED;
        g_string_printf(reply, "%c%02x", exited ? 'W' : 'X',
                        exited ? (unsigned)stop->code : gdb_number(stop->code));
        if (session->names_process)
            g_string_append_printf(reply, ";process:%x", getpid());
    } else {
        g_string_printf(reply, "T%02xthread:", gdb_number(stop->code));
        session_put_thread(session, reply, stop->tid);
        g_string_append_c(reply, ';');
        for (size_t i = 0; stop->kind == STOP_WATCHED && i < G_N_ELEMENTS(point_kinds); i++)
            if (point_kinds[i].accesses == stop->watch.accesses)
                g_string_append_printf(reply, "%s:%" PRIx64 ";", point_kinds[i].reason,
                                       stop->watch.start);
    }
}

static bool plan(const RequestAction *action)
{
    int signal = linux_number(action->signal);
    if (action->thread > THREAD_ANY)
        return control_plan((pid_t)action->thread, action->steps, signal);
    control_plan_new_threads();
    g_autoptr(GArray) tids = control_threads();
    for (unsigned i = 0; i < tids->len; i++)
        control_plan(g_array_index(tids, pid_t, i), action->steps, signal);
    return true;
}

static void resume(Session *session, const RequestAction *actions, size_t count)
{
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= plan(&actions[i]);
    if (!any) {
        session_reply(session, false);
        return;
    }
    control_resume(&session->points);
    session->state = SESSION_RUNNING;
}

void serve_list_actions(Session *session, const Request *request G_GNUC_UNUSED)
{
    g_string_assign(session->reply, "vCont;c;C;s;S");
}

void serve_resume(Session *session, const Request *request)
{
    resume(session, (const RequestAction *)request->actions->data, request->actions->len);
}

/* c, C, s and S. The other threads run too, unless Hc has chosen one. */
static void resume_chosen(Session *session, const Request *request, bool steps)
{
    bool is_alone = session->runner > THREAD_ANY;
    const RequestAction actions[] = {
        {steps, request->numbers->len ? request_number(request, 0) : 0,
         is_alone ? session->runner : session->thread},
        {.thread = THREAD_ALL},
    };
    resume(session, actions, is_alone ? 1 : 2);
}

void serve_go(Session *session, const Request *request)
{
    resume_chosen(session, request, false);
}

void serve_step(Session *session, const Request *request)
{
    resume_chosen(session, request, true);
}

void serve_detach(Session *session, const Request *request G_GNUC_UNUSED)
{
    session->state = SESSION_DETACHING;
    session_reply(session, true);
}

void serve_kill(Session *session, const Request *request G_GNUC_UNUSED)
{
    session->state = SESSION_KILLING;
    session_reply(session, true);
}
