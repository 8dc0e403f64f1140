#include "emu/linux/syscall/clone.h"

#include "emu/common/log.h"
#include "emu/linux/exec/sharing.h"
#include "emu/linux/host/room.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/observe/perf.h"
#include "emu/linux/observe/sampler.h"
#include "emu/linux/proc/texts.h"
#include "emu/linux/signal/signals.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/linux/task/repeatable.h"
#include "emu/linux/task/roster.h"
#include "emu/linux/task/sharers.h"
#include "jit/debug.h"

#include <semaphore.h>
#include <unistd.h>

/* What the host's threads always share. */
#define THREAD_FLAGS (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)

static void store_tid(const CloneRequest *request, uint64_t flag, uint64_t address, int64_t tid)
{
    if (request->flags & flag)
        copy_out(address, &(int32_t){(int32_t)tid}, sizeof(int32_t));
}

void clone_start_child(Thread *child, const CloneRequest *request)
{
    const Guest *guest = child->image->guest;
    uint64_t *registers = child->cpu->globals;
    registers[guest->syscall_result] = 0;
    if (request->stack)
        registers[guest->stack_pointer] = request->stack;
    if (request->flags & CLONE_SETTLS)
        registers[guest->thread_pointer] = request->tls;
    child->clear_tid = request->flags & CLONE_CHILD_CLEARTID ? request->child_tid : 0;
    child->robust_list = 0;
    child->signals.mask = request->parent->signals.mask;
    store_tid(request, CLONE_CHILD_SETTID, request->child_tid, gettid());
    if (request->flags & CLONE_VM)
        store_tid(request, CLONE_PARENT_SETTID, request->parent_tid,
                  child->process->pid ?: gettid());
    if (request->flags & CLEAR_HANDLERS)
        signals_clear_handlers(child->process, UINT64_MAX);
    roster_join(child);
}

void clone_start_process(Process *process, const CloneRequest *request)
{
    lock_release(&process->lock); /* it is a copy of the parent's, which was taken */
    process->ending = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_mutex_init(&process->reaping, NULL);
    process->threads = NULL;
    process->debugger = NULL;
    process->stub = 0;
    process->thread_count = 1;
    memset(process->departing, 0, sizeof process->departing);
    process->borrowers = 0;
    process->is_first = false;
    process->borrows_memory = request->flags & CLONE_VM;
    process->has_left = process->has_traced = process->has_zombie = false;
    process->lender = NULL;
    process->pid = process->keeper = 0;
    process->shares_descriptors = request->flags & CLONE_FILES;
    process->has_had_threads = process->borrows_memory && process->has_had_threads;
    process->lifeline = (Lifeline){0};
}

/* --- Threads --- */

typedef struct {
    const CloneRequest *request;
    sem_t started;
    int64_t result;
} ThreadStart;

static void *own_stack_end(void)
{
    pthread_attr_t attributes;
    void *lowest = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return NULL;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return lowest;
}

/* Once the child is in the roster, it gets any filter that is added for all threads. */
static void inherit_filters(Thread *child, const Thread *parent)
{
    lock_take(&parent->process->lock);
    if (!child->filters)
        child->filters = filters_share(parent->filters);
    child->owes_no_new_privileges |= parent->owes_no_new_privileges;
    lock_release(&parent->process->lock);
}

static void *thread_main(void *data)
{
    ThreadStart *start = data;
    const CloneRequest *request = start->request;
    Thread thread = {.process = request->parent->process, .image = request->parent->image};
    signals_block();
    int unshared = (int)(~request->flags & (CLONE_FS | CLONE_FILES));
    void *signal_stack = own_stack_end();
    bool attached = signal_stack && (!unshared || unshare(unshared) == 0) &&
                    thread_attach(&thread, signal_stack, NULL);
    if (attached) {
        *thread.cpu = *request->parent->cpu;
        clone_start_child(&thread, request);
        inherit_filters(&thread, request->parent);
        thread.process->thread_count++;
        signals_reclaim_from_libc(thread.process);
    }
    start->result = attached ? gettid() : -ENOMEM;
    sem_post(&start->started);
    if (attached)
        syscall_serve(&thread);
    thread_release(&thread);
    return NULL;
}

bool clone_host_thread(Process *process, void *(*main)(void *data), void *data, size_t stack_size)
{
    pthread_attr_t attributes;
    pthread_t id;
    process->has_had_threads = true;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    bool runs = pthread_create(&id, &attributes, main, data) == 0;
    pthread_attr_destroy(&attributes);
    return runs;
}

static int64_t clone_thread(const CloneRequest *request)
{
    ThreadStart start = {.request = request, .result = -EAGAIN};
    sem_init(&start.started, 0, 0);
    if (clone_host_thread(request->parent->process, thread_main, &start, HOST_STACK))
        while (sem_wait(&start.started) != 0)
            continue;
    sem_destroy(&start.started);
    return start.result;
}

/* --- fork --- */

/* libc's fork brings its list of threads up to date, but takes no flags. */
static int64_t host_fork(const CloneRequest *request)
{
    uint64_t flags = request->flags & ~OWN_FLAGS;
    if (flags != SIGCHLD)
        return host_call(SYS_clone, flags, 0, request->pidfd);
    pid_t pid = fork();
    return pid < 0 ? -errno : pid;
}

/* The child drops its parent's pending signals, and must not lose one that is sent to it first. */
static int64_t fork_without_signals(const CloneRequest *request)
{
    host_set_mask(SIG_BLOCK, UINT64_MAX);
    int64_t pid = host_fork(request);
    if (pid == 0)
        request->parent->signals.pending = 0;
    signals_block();
    return pid;
}

static int64_t clone_process(const CloneRequest *request)
{
    Thread *thread = request->parent;
    uint64_t child_seed = repeatable_next_seed();
    bool has_company = thread->process->has_had_threads;
    if (has_company)
        hold_for_fork(thread);
    jit_fork_prepare(thread->jit);
    lock_take(&thread->process->lock);
    space_lock();
    int64_t pid = fork_without_signals(request);
    space_unlock();
    if (pid != 0) {
        lock_release(&thread->process->lock);
        jit_fork_parent(thread->jit);
        if (has_company)
            hold_end_fork(thread, false);
        if (pid > 0)
            store_tid(request, CLONE_PARENT_SETTID, request->parent_tid, pid);
        return pid;
    }
    if (has_company)
        hold_end_fork(thread, true);
    jit_fork_child(thread->jit);
    space_after_fork();
    if (thread->process->debugger) {
        jit_set_breakpoints(thread->image->jit, NULL, 0);
        jit_set_watches(thread->image->jit, NULL, 0);
    }
    thread->rec = jit_rec_thread(thread->jit);
    thread->holders = 0;
    thread->tracer = 0;
    clone_start_process(thread->process, request);
    sharers_start(thread->process);
    if (!(request->flags & CLONE_FILES))
        log_new_process();
    clone_start_child(thread, request);
    repeatable_seed(child_seed);
    perf_restart(&thread->image->settings, false);
    sampler_start(thread);
    return 0;
}

/* --- The system calls --- */

typedef int64_t Cloner(const CloneRequest *request);

static Cloner *choose_cloner(const CloneRequest *request)
{
    uint64_t flags = request->flags & ~(OWN_FLAGS | CSIGNAL | CLONE_SYSVSEM);
    bool borrowing = request->parent->process->borrows_memory;
    if ((flags | CLONE_FS | CLONE_FILES) == THREAD_FLAGS)
        return borrowing ? NULL : clone_thread;
    if (flags & CLONE_THREAD)
        return NULL;
    if (!(flags & CLONE_VM))
        return flags & CLONE_SIGHAND ? NULL : clone_process;
    bool cannot_learn_id = flags & CLONE_PIDFD && flags & CLONE_NEWPID && !(flags & CLONE_VFORK);
    return cannot_learn_id ? NULL : clone_borrower;
}

/* Whether the emulator has room for another thread or borrower. The first refusal says why,
 * since the guest alone would not have met the limit. */
static bool has_room_for_thread(const ProcessImage *image)
{
    enum { MOST_MAPPINGS = 24, USUAL_BYTES = 24 << 20 };
    static atomic_bool told;
    uint64_t ring = image->recorder ? rec_config(image->recorder)->pt.ring : 0;
    Room room = room_ask(MOST_MAPPINGS, USUAL_BYTES + ring);
    if (room != ROOM_ENOUGH && !atomic_exchange(&told, true))
        log_error("%s: no room for another thread: raise %s", basename(image->program),
                  room == ROOM_NO_MAPPINGS ? "vm.max_map_count" : "ulimit -v");
    return room == ROOM_ENOUGH;
}

static int64_t run_clone(const CloneRequest *request)
{
    Cloner *cloner = choose_cloner(request);
    if (!cloner)
        return log_unsupported(-EINVAL, "clone flags", request->flags);
    if (request->flags & CLONE_VM && !has_room_for_thread(request->parent->image))
        return -EAGAIN;
    if (!signals_quiesce(request->parent))
        return HOST_RESTART;
    if (!(request->flags & CLONE_THREAD))
        sharing_before_fork(request->parent);
    if (request->flags & CLONE_FILES && !(request->flags & CLONE_THREAD))
        request->parent->process->shares_descriptors = true;
    if (!(request->flags & CLONE_FILES) != !(request->flags & CLONE_THREAD))
        proc_distrust_numbers(request->parent->process);
    int64_t result = cloner(request);
    signals_unblock(request->parent);
    return result;
}

int64_t sys_clone(Thread *thread, const uint64_t *args)
{
    return run_clone(&(CloneRequest){
        .flags = (uint32_t)args[0],
        .stack = args[1],
        .parent_tid = args[2],
        .pidfd = args[2],
        .tls = args[3],
        .child_tid = args[4],
        .parent = thread,
    });
}

int64_t sys_clone3(Thread *thread, const uint64_t *args)
{
    struct {
        uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls;
        uint64_t set_tid, set_tid_size, cgroup;
    } in = {0};
    if (args[1] < offsetof(typeof(in), set_tid))
        return -EINVAL;
    int64_t result = copy_extensible_in(&in, sizeof in, args[0], args[1]);
    if (result < 0)
        return result;
    if (in.exit_signal > SIGNAL_COUNT || !in.stack != !in.stack_size || in.flags & CLONE_DETACHED ||
        (in.exit_signal && in.flags & (CLONE_THREAD | CLONE_PARENT)) ||
        (in.flags & CLONE_SIGHAND && in.flags & CLEAR_HANDLERS))
        return -EINVAL;
    if (in.set_tid_size || in.flags & ~(CLEAR_HANDLERS | (UINT32_MAX & ~CSIGNAL)))
        return log_unsupported(-ENOSYS, "clone3 flags", in.flags);
    return run_clone(&(CloneRequest){
        .flags = in.flags | in.exit_signal,
        .stack = in.stack + in.stack_size,
        .parent_tid = in.parent_tid,
        .pidfd = in.pidfd,
        .tls = in.tls,
        .child_tid = in.child_tid,
        .parent = thread,
    });
}

int64_t sys_unshare(Thread *thread, const uint64_t *args)
{
    hold_await_departures(thread);
    if (args[0] & CLONE_FILES)
        proc_distrust_numbers(thread->process);
    return syscall_forward(thread, SYS_unshare, args);
}
