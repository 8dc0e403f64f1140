#include "emu/debugger/gdb/control.h"

#include "emu/linux/process_end.h"
#include "emu/linux/signal/signals.h"
#include "emu/linux/task/hold.h"

#include <unistd.h>

/* Only the parent of a vfork child, or a wait that no signal ends, takes this long over a nudge. */
enum { PATIENCE_MS = 3000 };

typedef enum { ORDER_HOLD, ORDER_CONTINUE, ORDER_STEP } Order;

/* A guest thread. */
typedef struct {
    Thread *thread;
    enum { RUNNING, IN_CALL, PARKED } state;
    Order order, plan;
    bool is_nudged;
    uint64_t step_from;
    bool has_stepped;
    uint64_t watched_at; /* the pc of the access that it last stopped before, or 0 */
    bool owes_stop;      /* a system call has written to `written` */
    JitWatch written;
    siginfo_t info;    /* of the last signal that it stopped with */
    bool holds_signal; /* that one is neither delivered nor dropped yet */
    int signal;        /* to deliver when it goes on, or 0 */
    uint64_t sent;     /* signals that it has been given, and is not to stop with again */
} Debuggee;

static struct {
    Jit *jit;
    GMutex lock; /* for all of this, and of each Debuggee */
    GCond resumed, changed;
    GPtrArray *threads;
    bool is_attached, is_running, is_doomed;
    Order new_order, new_plan; /* for threads that have yet to start */
    Stop stop;                 /* unless it is running */
    uint64_t passed;
    /* As the JIT has them, with no `accesses` in those that gdb has removed. */
    JitWatch watches[JIT_MAX_WATCHES];
    unsigned watch_count;
} control;

static __thread Debuggee *self;

#define LOCKED G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&control.lock)

static Debuggee *debuggee_at(unsigned index)
{
    return control.threads->pdata[index];
}

static bool has_ended(void)
{
    return !control.is_running &&
           (control.stop.kind == STOP_EXITED || control.stop.kind == STOP_KILLED);
}

static void stop_all(Stop stop)
{
    if (!control.is_attached)
        return;
    control.stop = stop;
    control.is_running = false;
    for (unsigned i = 0; i < control.threads->len; i++) {
        Debuggee *each = debuggee_at(i);
        each->order = ORDER_HOLD;
        if (each != self && each->state == RUNNING)
            jit_interrupt(each->thread->jit);
    }
    g_cond_signal(&control.changed);
}

/* --- On a guest thread --- */

/* A thread that has been told to hold may not, as another's stop came first. */
static void stop_here(StopKind kind, int code, JitWatch watch)
{
    if (self->order != ORDER_HOLD)
        stop_all((Stop){kind, self->thread->tid, code, watch});
}

static _Noreturn void die(void)
{
    control.is_doomed = false;
    self->order = ORDER_CONTINUE;
    g_mutex_unlock(&control.lock);
    process_die(self->thread, &(siginfo_t){.si_signo = SIGKILL});
}

/* It rests meanwhile, or a thread that ends the process would wait for it. */
static void sleep_until_resumed(void)
{
    hold_rest(self->thread);
    g_cond_wait(&control.resumed, &control.lock);
    g_mutex_unlock(&control.lock);
    hold_wake(self->thread);
    g_mutex_lock(&control.lock);
}

/* With the lock held. Returns whether it had to wait. */
static bool wait_for_order(void)
{
    bool waits = self->order == ORDER_HOLD;
    while (self->order == ORDER_HOLD) {
        if (control.is_doomed)
            die();
        self->state = PARKED;
        g_cond_signal(&control.changed);
        sleep_until_resumed();
    }
    self->state = RUNNING;
    self->is_nudged = false;
    if (waits) {
        self->step_from = self->thread->cpu->pc;
        self->has_stepped = false;
    }
    return waits;
}

/* One can start while all count as stopped, even between the plans and control_resume. */
static void joins(Thread *thread)
{
    LOCKED;
    self = g_new0(Debuggee, 1);
    self->thread = thread;
    self->order = control.is_running ? control.new_order : ORDER_HOLD;
    self->plan = control.new_plan;
    g_ptr_array_add(control.threads, self);
}

static void leaves(Thread *thread G_GNUC_UNUSED)
{
    LOCKED;
    wait_for_order();
    g_ptr_array_remove(control.threads, self);
    g_clear_pointer(&self, g_free);
    for (unsigned i = 0; i < control.threads->len; i++)
        if (debuggee_at(i)->order != ORDER_HOLD)
            return;
    stop_all((Stop){.kind = STOP_IDLE});
}

/* After a call that gdb has made in the guest, it gives back the signal that it had stopped with.
 */
static void send_signal(Thread *thread)
{
    siginfo_t info = {.si_signo = self->signal, .si_code = SI_USER};
    info.si_pid = getpid();
    info.si_uid = getuid();
    signals_post(thread, self->signal == self->info.si_signo ? &self->info : &info);
    self->sent |= signal_bit(self->signal);
    self->signal = 0;
}

/* A step also ends after a system call, and at the start of a signal's handler. */
static bool holds(Thread *thread)
{
    LOCKED;
    if (self->owes_stop && self->order != ORDER_HOLD) {
        self->owes_stop = false;
        stop_here(STOP_WATCHED, SIGTRAP, self->written);
    } else if (self->order == ORDER_STEP &&
               (self->has_stepped || thread->cpu->pc != self->step_from)) {
        stop_here(STOP_SIGNAL, SIGTRAP, (JitWatch){0});
    }
    bool has_waited = wait_for_order(), has_signal = self->signal != 0;
    if (has_signal)
        send_signal(thread);
    return has_waited || has_signal;
}

typedef JitExit Runner(JitThread *thread);

static Runner *choose_runner(const Thread *thread)
{
    LOCKED;
    bool steps_over =
        self->watched_at && self->watched_at == thread->cpu->pc && !control.watch_count;
    self->watched_at = 0;
    return steps_over ? jit_step_past : self->order == ORDER_STEP ? jit_step : jit_run;
}

/* A stop that loses the race with another thread's is met again when the thread goes on. */
static JitExit run(Thread *thread)
{
    JitExit exit = choose_runner(thread)(thread->jit);
    LOCKED;
    self->has_stepped = exit.kind == JIT_EXIT_STEPPED;
    if (!jit_is_debug_stop(&exit))
        return exit;
    bool is_breakpoint = exit.kind == JIT_EXIT_BREAKPOINT;
    JitWatch watch = is_breakpoint ? (JitWatch){0} : control.watches[exit.address];
    if (!control.is_attached || !(is_breakpoint || watch.accesses))
        return exit;
    self->watched_at = is_breakpoint ? 0 : thread->cpu->pc;
    stop_here(is_breakpoint ? STOP_SIGNAL : STOP_WATCHED, SIGTRAP, watch);
    return (JitExit){.kind = JIT_EXIT_INTERRUPT};
}

static void calls(Thread *thread G_GNUC_UNUSED)
{
    LOCKED;
    self->state = IN_CALL;
    if (!control.is_running)
        g_cond_signal(&control.changed);
}

static void wrote(const Thread *thread G_GNUC_UNUSED, uint64_t address, uint64_t size)
{
    LOCKED;
    for (unsigned i = 0; size && i < control.watch_count; i++) {
        const JitWatch *watch = &control.watches[i];
        if (watch->accesses & IR_WRITES && address < watch->start + watch->size &&
            watch->start < address + size) {
            self->owes_stop = true;
            self->written = *watch;
        }
    }
}

/* gdb must hear of any signal during a step, or it takes the handler for the step's end. */
static bool allows(Thread *thread G_GNUC_UNUSED, const siginfo_t *info)
{
    LOCKED;
    uint64_t bit = signal_bit(info->si_signo);
    wait_for_order();
    bool is_known = (self->sent | (self->order == ORDER_STEP ? 0 : control.passed)) & bit;
    self->sent &= ~bit;
    if (is_known || !control.is_attached)
        return true;
    self->info = *info;
    self->holds_signal = true;
    stop_here(STOP_SIGNAL, info->si_signo, (JitWatch){0});
    wait_for_order();
    self->holds_signal = false;
    if (self->signal != info->si_signo)
        return false;
    self->signal = 0;
    return true;
}

/* gdb is told nothing of an exec, which may yet fail. If it does not, the connection closes. */
static void ends(Thread *thread G_GNUC_UNUSED, RecEnd how, int code)
{
    LOCKED;
    wait_for_order();
    if (how == REC_END_EXEC)
        return;
    stop_here(how == REC_END_EXIT ? STOP_EXITED : STOP_KILLED, code, (JitWatch){0});
    while (control.is_attached)
        g_cond_wait(&control.resumed, &control.lock);
}

void control_attach(Thread *thread)
{
    static const Debugger debugger = {joins, leaves, holds, run, calls, wrote, allows, ends};
    control.jit = thread->image->jit;
    control.threads = g_ptr_array_new();
    control.is_attached = true;
    control.stop = (Stop){STOP_SIGNAL, gettid(), .code = SIGTRAP};
    thread->process->debugger = &debugger;
}

/* --- On the stub's thread --- */

static Debuggee *find(pid_t tid)
{
    for (unsigned i = 0; i < control.threads->len; i++)
        if (debuggee_at(i)->thread->tid == tid)
            return debuggee_at(i);
    return NULL;
}

static bool has_stopped(void)
{
    for (unsigned i = 0; i < control.threads->len; i++)
        if (debuggee_at(i)->state == RUNNING)
            return has_ended();
    return !control.is_running && control.threads->len;
}

static int64_t deadline_in(int milliseconds)
{
    return g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
}

bool control_wait(Stop *stop, int milliseconds)
{
    LOCKED;
    int64_t deadline = deadline_in(milliseconds);
    while (!has_stopped() && g_cond_wait_until(&control.changed, &control.lock, deadline))
        continue;
    *stop = control.stop;
    return has_stopped();
}

void control_interrupt(pid_t tid)
{
    LOCKED;
    if (control.is_running)
        stop_all((Stop){STOP_SIGNAL, (find(tid) ?: debuggee_at(0))->thread->tid, .code = SIGINT});
}

GArray *control_threads(void)
{
    LOCKED;
    GArray *tids = g_array_new(false, false, sizeof(pid_t));
    for (unsigned i = 0; i < control.threads->len; i++)
        g_array_append_val(tids, debuggee_at(i)->thread->tid);
    return tids;
}

/* A call that is given up is made again when the thread goes on, and retires only once. */
static bool park(Debuggee *debuggee)
{
    if (debuggee->state != PARKED && !debuggee->is_nudged) {
        debuggee->is_nudged = true;
        signals_nudge(getpid(), debuggee->thread->tid);
        int64_t deadline = deadline_in(PATIENCE_MS);
        while (debuggee->state != PARKED &&
               g_cond_wait_until(&control.changed, &control.lock, deadline))
            continue;
    }
    return debuggee->state == PARKED;
}

IrCpu *control_registers(pid_t tid)
{
    LOCKED;
    Debuggee *debuggee = find(tid);
    return debuggee && park(debuggee) ? debuggee->thread->cpu : NULL;
}

bool control_siginfo(pid_t tid, siginfo_t *info)
{
    LOCKED;
    const Debuggee *debuggee = find(tid);
    if (debuggee)
        *info = debuggee->info;
    return debuggee != NULL;
}

bool control_plan(pid_t tid, bool steps, int signal)
{
    LOCKED;
    Debuggee *debuggee = find(tid);
    if (!debuggee || debuggee->plan != ORDER_HOLD)
        return debuggee != NULL;
    debuggee->plan = steps ? ORDER_STEP : ORDER_CONTINUE;
    if (signal) {
        park(debuggee);
        debuggee->signal = signal;
    }
    return true;
}

void control_plan_new_threads(void)
{
    LOCKED;
    control.new_plan = ORDER_CONTINUE;
}

/* gdb steps over an access with all its watches removed. Translating everything twice more for that
 * would make each hit slow, so the JIT keeps them for the while. */
static void set_watches(const GArray *watches)
{
    bool steps_over = control.stop.kind == STOP_WATCHED && !watches->len;
    if (!steps_over)
        jit_set_watches(control.jit, (const JitWatch *)watches->data, watches->len);
    LOCKED;
    for (unsigned i = 0; i < JIT_MAX_WATCHES; i++)
        control.watches[i] = i < watches->len ? g_array_index(watches, JitWatch, i) : (JitWatch){0};
    control.watch_count = watches->len;
}

void control_resume(const StopPoints *points)
{
    g_autoptr(GArray) all = g_array_copy(points->breakpoints[0]);
    g_array_append_vals(all, points->breakpoints[1]->data, points->breakpoints[1]->len);
    jit_set_breakpoints(control.jit, (const uint64_t *)all->data, all->len);
    set_watches(points->watches);
    LOCKED;
    control.passed = points->passed;
    control.is_running = true;
    control.new_order = control.new_plan;
    control.new_plan = ORDER_HOLD;
    for (unsigned i = 0; i < control.threads->len; i++) {
        debuggee_at(i)->order = debuggee_at(i)->plan;
        debuggee_at(i)->plan = ORDER_HOLD;
    }
    g_cond_broadcast(&control.resumed);
}

void control_detach(uint64_t deliverable)
{
    g_mutex_lock(&control.lock);
    bool goes_on = !has_ended();
    g_mutex_unlock(&control.lock);
    if (goes_on) {
        jit_set_breakpoints(control.jit, NULL, 0);
        jit_set_watches(control.jit, NULL, 0);
    }
    LOCKED;
    control.is_attached = false;
    control.is_running = !has_ended();
    control.new_order = ORDER_CONTINUE;
    for (unsigned i = 0; control.is_running && i < control.threads->len; i++) {
        Debuggee *each = debuggee_at(i);
        if (each->holds_signal && each->order == ORDER_HOLD)
            each->signal = deliverable & signal_bit(each->info.si_signo) ? each->info.si_signo : 0;
        each->order = ORDER_CONTINUE;
    }
    g_cond_broadcast(&control.resumed);
}

void control_kill(void)
{
    LOCKED;
    control.is_attached = false;
    control.is_doomed = true;
    for (unsigned i = 0; i < control.threads->len; i++)
        if (debuggee_at(i)->state == IN_CALL)
            signals_nudge(getpid(), debuggee_at(i)->thread->tid);
    g_cond_broadcast(&control.resumed);
}
