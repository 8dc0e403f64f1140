#include "emu/debugger/gdb/stub.h"

#include "emu/debugger/gdb/session.h"
#include "emu/linux/signal/signals.h"

#include <semaphore.h>
#include <sys/socket.h>
#include <unistd.h>

/* While the guest runs, the stub waits for it, and looks this often for a word from gdb. */
enum { LISTENING_MS = 20 };

typedef struct {
    Session session;
    int fd;
    PacketReader reader;
    GString *sent; /* the last packet */
    sem_t started;
    int start_error;
} Stub;

/* --- The session's own requests --- */

void serve_features(Session *session, const Request *request)
{
    session->names_process = strstr(request->data->str, "multiprocess+") != NULL;
    g_string_printf(session->reply,
                    "PacketSize=%x;QStartNoAckMode+;QPassSignals+;QProgramSignals+;multiprocess+;"
                    "vContSupported+;qXfer:features:read+;qXfer:auxv:read+;qXfer:exec-file:read+;"
                    "qXfer:siginfo:read+;qXfer:threads:read+",
                    PACKET_MAX_BYTES);
}

void serve_stop_acks(Session *session, const Request *request G_GNUC_UNUSED)
{
    session->sends_acks = false;
    session_reply(session, true);
}

/* As under QEMU, gdb then kills the guest when it quits. */
void serve_attached(Session *session, const Request *request G_GNUC_UNUSED)
{
    g_string_assign(session->reply, "0");
}

/* --- Packets --- */

/* A connection that has failed is noticed at the next read. */
static void send_all(const Stub *stub, const char *bytes, size_t size)
{
    while (size) {
        ssize_t sent = send(stub->fd, bytes, size, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        bytes += MAX(sent, 0);
        size -= MAX(sent, 0);
    }
}

static void send_packet(Stub *stub, const GString *text)
{
    packet_frame(stub->sent, text);
    send_all(stub, stub->sent->str, stub->sent->len);
}

static void send_reply(Stub *stub)
{
    Session *session = &stub->session;
    g_autoptr(GString) part = g_string_new(NULL);
    for (size_t done = 0; done < session->console->len; done += SESSION_MAX_DATA) {
        packet_put_hex(g_string_assign(part, "O"), session->console->str + done,
                       MIN(session->console->len - done, SESSION_MAX_DATA));
        send_packet(stub, part);
    }
    send_packet(stub, session->reply);
    g_string_truncate(session->console, 0);
    g_string_truncate(session->reply, 0);
}

static void answer(Stub *stub, bool is_whole)
{
#define X(name, handler, start, form) serve_##handler,
    static RequestHandler *const handlers[] = {REQUESTS(X)};
#undef X
    Session *session = &stub->session;
    g_auto(Request) request;
    request_parse(&request, stub->reader.text, stub->reader.size);
    signals_block(); /* a fault's signal that was meant for the guest may have been blocked since */
    if (!is_whole || request.kind == REQUEST_MALFORMED)
        session_reply(session, false);
    else if (request.kind != REQUEST_UNKNOWN)
        handlers[request.kind](session, &request);
    if (session->state != SESSION_RUNNING)
        send_reply(stub);
}

/* A running guest can only be interrupted. */
static void take_byte(Stub *stub, uint8_t byte)
{
    const Session *session = &stub->session;
    PacketEvent event = packet_read(&stub->reader, byte);
    bool is_packet = event == PACKET_WHOLE || event == PACKET_TOO_LONG;
    if (session->sends_acks && (is_packet || event == PACKET_BAD))
        send_all(stub, is_packet ? "+" : "-", 1);
    if (session->sends_acks && event == PACKET_RESEND)
        send_all(stub, stub->sent->str, stub->sent->len);
    if (event == PACKET_INTERRUPT)
        control_interrupt(session->thread);
    if (is_packet && session->state == SESSION_STOPPED)
        answer(stub, event == PACKET_WHOLE);
}

static void listen_to_gdb(Stub *stub, int flags)
{
    uint8_t bytes[4096];
    ssize_t size = recv(stub->fd, bytes, sizeof bytes, flags);
    if (size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN))
        stub->session.state = SESSION_DETACHING;
    for (ssize_t i = 0; i < size; i++)
        take_byte(stub, bytes[i]);
}

/* --- The conversation --- */

static void note_stop(Session *session)
{
    bool has_ended = session->stop.kind == STOP_EXITED || session->stop.kind == STOP_KILLED;
    session->state = has_ended ? SESSION_DETACHING : SESSION_STOPPED;
    session->thread = session->stop.tid ?: session->thread;
}

static void converse(Stub *stub)
{
    Session *session = &stub->session;
    while (!control_wait(&session->stop, LISTENING_MS))
        continue;
    note_stop(session);
    while (session->state == SESSION_STOPPED || session->state == SESSION_RUNNING) {
        if (session->state == SESSION_RUNNING && control_wait(&session->stop, LISTENING_MS)) {
            note_stop(session);
            serve_why(session, NULL);
            send_reply(stub);
        } else {
            listen_to_gdb(stub, session->state == SESSION_RUNNING ? MSG_DONTWAIT : 0);
        }
    }
    if (session->state == SESSION_KILLING)
        control_kill();
    else
        control_detach(session->deliverable);
}

/* Its copies of the guest's descriptors would keep pipes open. Containers often refuse unshare, and
 * Linux before 5.9 has no close_range. */
static bool keep_only(int fd)
{
    if (unshare(CLONE_FILES) != 0 && close_range(UINT_MAX, UINT_MAX, CLOSE_RANGE_UNSHARE) != 0)
        return false;
    for (int other = 0; other < fd; other++)
        close(other);
    closefrom(fd + 1);
    return true;
}

static void *stub_main(void *data)
{
    Stub *stub = data;
    signals_block();
    int error = stub->start_error = keep_only(stub->fd) ? 0 : errno;
    stub->session.process->stub = gettid();
    sem_post(&stub->started);
    if (!error)
        converse(stub);
    stub->session.process->stub = 0;
    return NULL;
}

static Session new_session(Process *process, const ProcessImage *image)
{
    return (Session){
        .process = process,
        .image = image,
        .registers = registers_list(image->guest->registers, image->model.features),
        .sends_acks = true,
        .points = {{g_array_new(false, false, sizeof(uint64_t)),
                    g_array_new(false, false, sizeof(uint64_t))},
                   g_array_new(false, false, sizeof(JitWatch)),
                   0},
        .deliverable = UINT64_MAX,
        .files = g_hash_table_new(NULL, NULL),
        .thread_list = g_string_new(NULL),
        .reply = g_string_new(NULL),
        .console = g_string_new(NULL),
    };
}

bool stub_start(Thread *thread, int connection, GError **error)
{
    static Stub stub;
    stub.session = new_session(thread->process, thread->image);
    stub.fd = connection;
    stub.sent = g_string_new(NULL);
    sem_init(&stub.started, 0, 0);
    control_attach(thread);
    pthread_t id;
    int failure = pthread_create(&id, NULL, stub_main, &stub);
    if (!failure) {
        pthread_detach(id);
        while (sem_wait(&stub.started) != 0)
            continue;
        failure = stub.start_error;
    }
    close(connection);
    signals_reclaim_from_libc(thread->process);
    if (failure)
        thread->process->debugger = NULL;
    return !failure || fail(error, "-g: cannot start the stub: %s", g_strerror(failure));
}
