/* A borrower is a process that shares its parent's memory, and so the emulator's. It uses the
 * thread-local variables of its *keeper*, a host thread of the parent that sleeps in a vfork until
 * the borrower execs or ends, and then clears up after it. For the guest's vfork that is the
 * calling thread. Otherwise it is an extra one, which the guest does not see, and which stays until
 * the child has ended. */
#include "base/lock.h"
#include "emu/common/log.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/signal/signals.h"
#include "emu/linux/syscall/clone.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/linux/task/hold.h"
#include "emu/linux/task/roster.h"
#include "emu/linux/task/sharers.h"

#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

/* For a parent that goes on as soon as the borrower has started. */
typedef struct {
    sem_t posted;
    int64_t result;
} Answer;

typedef struct {
    CloneRequest request; /* whose parent is good until the answer */
    Answer *_Atomic answer;
    Process *lender;
    Process process;
    Thread thread;
    HiddenTable hidden;
    char *stack;
} Borrower;

static void answer(Borrower *borrower, int64_t result)
{
    Answer *waiting = atomic_exchange(&borrower->answer, NULL);
    if (waiting) {
        waiting->result = result;
        sem_post(&waiting->posted);
    }
}

static int borrower_main(void *data)
{
    Borrower *borrower = data;
    const CloneRequest *request = &borrower->request;
    Process *process = &borrower->process;
    Thread *thread = &borrower->thread;
    lifeline_tie(&process->lifeline);
    host_set_mask(SIG_UNBLOCK, signal_bit(SIGBUS)); /* a write to the recording can raise it */
    if (!process->pid && !(request->flags & CLONE_NEWPID))
        process->pid = getpid();
    if (!thread_attach(thread, borrower->stack, request->parent->jit)) {
        log_error("out of memory for a new process");
        _exit(EXIT_FAILURE);
    }
    signals_block();
    if (!(request->flags & CLONE_FILES))
        log_new_process();
    *thread->cpu = *request->parent->cpu;
    if (request->flags & CLONE_VFORK)
        thread->signals.stack = request->parent->signals.stack;
    clone_start_child(thread, request);
    host_call(SYS_set_tid_address, thread->clear_tid);
    answer(borrower, process->pid);
    syscall_serve(thread);
    g_assert_not_reached();
}

static Borrower *borrower_new(const CloneRequest *request)
{
    char *stack = mmap(NULL, HOST_STACK, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return NULL;
    Process *lender = request->parent->process;
    Borrower *borrower = g_new(Borrower, 1);
    Process *process = &borrower->process;
    lock_take(&lender->lock);
    *borrower = (Borrower){.request = *request,
                           .lender = lender,
                           .process = *lender,
                           .thread = {.process = process, .image = request->parent->image},
                           .hidden = *lender->hidden,
                           .stack = stack};
    borrower->thread.filters = filters_share(request->parent->filters);
    process->actions = request->flags & CLONE_SIGHAND
                           ? g_atomic_rc_box_acquire(lender->actions)
                           : g_atomic_rc_box_dup(SIGNAL_ACTIONS_SIZE, lender->actions);
    lock_release(&lender->lock);
    clone_start_process(process, request);
    process->lender = lender;
    process->proc_texts = NULL;
    if (!(request->flags & CLONE_FILES))
        process->hidden = &borrower->hidden;
    if (process->has_had_threads && !(request->flags & CLONE_PARENT))
        process->lifeline = (Lifeline){LIFELINE_TIED, .parent = getpid()};
    return borrower;
}

/* The lender's threads may have been its tracees, and its end may have reset a shared handler. */
static void restore_lender(const Borrower *borrower)
{
    Process *lender = borrower->lender;
    lock_take(&lender->lock);
    ROSTER_EACH (thread, lender) {
        if (thread->tracer && thread->tracer == borrower->thread.tid) {
            thread->tracer = 0;
            hold_release(thread, HELD_BY_TRACER);
        }
    }
    for (int signal = 1; borrower->request.flags & CLONE_SIGHAND && signal <= SIGNAL_COUNT;
         signal++)
        if (signals_are_fatal(signal))
            signals_install(lender, signal);
    lock_release(&lender->lock);
}

static Process *begin_reaping(const Borrower *borrower)
{
    pthread_mutex_lock(&borrower->lender->reaping);
    hold_begin_clearing(&borrower->thread);
    return borrower->lender;
}

static void end_reaping(Process *lender)
{
    hold_end_clearing();
    pthread_mutex_unlock(&lender->reaping);
}

/* Frees what it needed to run. */
static void borrower_clear(Borrower *borrower)
{
    Process *lender = begin_reaping(borrower);
    sharers_retire(&borrower->process);
    restore_lender(borrower);
    thread_release(&borrower->thread);
    g_atomic_rc_box_release(borrower->process.actions);
    g_clear_pointer(&borrower->process.proc_texts, g_hash_table_unref);
#ifdef __SANITIZE_ADDRESS__
    ASAN_UNPOISON_MEMORY_REGION(borrower->stack, HOST_STACK); /* its frames never returned */
#endif
    munmap(borrower->stack, HOST_STACK);
    lender->borrowers--;
    end_reaping(lender);
}

static void borrower_free(Borrower *borrower)
{
    Process *lender = begin_reaping(borrower);
    if (borrower->process.keeper)
        roster_note_departure(lender);
    sharers_leave(&borrower->process);
    /* Its own borrowers may live on, and share its table of hidden descriptors. */
    if (!borrower->process.borrowers)
        g_free(borrower);
    end_reaping(lender);
}

/* Sleeps for as long as the borrower borrows. The kernel can tell its id before it starts, but not
 * in the same call as a pidfd. */
static int64_t keep(Borrower *borrower)
{
    const CloneRequest *request = &borrower->request;
    bool wants_pidfd = request->flags & CLONE_PIDFD;
    int flags = (int)(request->flags & ~OWN_FLAGS) | CLONE_VFORK;
    Thread *own_thread = thread_self;
    HiddenTable *own_table = hidden_table();
    sharers_join(&borrower->process);
    /* Until the borrower has a Thread, a signal for it would be taken for the keeper's. */
    uint64_t mask = host_set_mask(SIG_BLOCK, UINT64_MAX);
    int64_t pid =
        clone(borrower_main, borrower->stack + HOST_STACK,
              wants_pidfd ? flags : flags | CLONE_PARENT_SETTID, borrower,
              wants_pidfd ? guest_pointer(request->pidfd) : (void *)&borrower->process.pid);
    pid = pid < 0 ? -errno : pid;
    thread_self = own_thread;
    host_set_mask(SIG_SETMASK, mask);
    hidden_use_table(own_table);
    lock_release_abandoned();
    return pid;
}

/* The keeper is the child's parent thread, whose end would send it its parent-death signal. */
static void outlive(pid_t child)
{
    while (waitid(P_PID, child, &(siginfo_t){0}, WEXITED | WNOWAIT | __WALL) != 0 && errno == EINTR)
        continue;
}

static void *keeper_main(void *data)
{
    Borrower *borrower = data;
    host_set_mask(SIG_SETMASK, ~signal_bit(SIGBUS));
    borrower->process.keeper = gettid();
    signals_reclaim_from_libc(borrower->lender);
    int64_t pid = keep(borrower);
    answer(borrower, pid);
    borrower_clear(borrower);
    if (pid > 0)
        outlive((pid_t)pid);
    borrower_free(borrower);
    return NULL;
}

static int64_t start_keeper(Borrower *borrower)
{
    enum { KEEPER_STACK = 256 << 10 };
    Answer waiting = {.result = -EAGAIN};
    sem_init(&waiting.posted, 0, 0);
    borrower->answer = &waiting;
    if (clone_host_thread(borrower->lender, keeper_main, borrower, KEEPER_STACK)) {
        while (sem_wait(&waiting.posted) != 0)
            continue;
    } else {
        borrower_clear(borrower);
        borrower_free(borrower);
    }
    sem_destroy(&waiting.posted);
    return waiting.result;
}

int64_t clone_borrower(const CloneRequest *request)
{
    Thread *parent = request->parent;
    bool waits = request->flags & CLONE_VFORK;
    if (!waits)
        parent->process->has_had_threads = true;
    Borrower *borrower = borrower_new(request);
    if (!borrower)
        return -ENOMEM;
    hold_lock_ending(parent);
    parent->process->borrowers++;
    pthread_mutex_unlock(&parent->process->ending);
    if (!waits)
        return start_keeper(borrower);
    hold_rest(parent);
    int64_t pid = keep(borrower);
    borrower_clear(borrower);
    borrower_free(borrower);
    hold_wake(parent);
    return pid;
}
