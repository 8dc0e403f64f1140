#include "emu/linux/task/hold.h"

#include "emu/linux/host/host.h"
#include "emu/linux/task/roster.h"
#include "emu/linux/task/sharers.h"

#include <linux/futex.h>
#include <sys/wait.h>

void hold_wake(Thread *thread)
{
    for (;;) {
        thread->rests = false;
        unsigned holders = thread->holders;
        if (!holders)
            return;
        hold_rest(thread);
        host_call(SYS_futex, (uintptr_t)&thread->holders, FUTEX_WAIT_PRIVATE, holders);
    }
}

void hold_sleep(Thread *thread, unsigned microseconds)
{
    hold_rest(thread);
    g_usleep(microseconds);
    hold_wake(thread);
}

void hold_lock_ending(Thread *thread)
{
    hold_rest(thread);
    pthread_mutex_lock(&thread->process->ending);
    hold_wake(thread);
}

void hold_ask(Thread *thread, Holder holder)
{
    if (!(atomic_fetch_or(&thread->holders, holder) & holder))
        jit_interrupt(thread->jit);
}

void hold_release(Thread *thread, Holder holder)
{
    if (atomic_fetch_and(&thread->holders, ~(unsigned)holder) & holder)
        host_call(SYS_futex, (uintptr_t)&thread->holders, FUTEX_WAKE_PRIVATE, 1);
}

static void wait_until(bool (*is_done)(const Thread *thread), const Thread *thread)
{
    enum { FIRST_US = 20, LONGEST_US = 1000 };
    for (int waited = 0, pause = FIRST_US; !is_done(thread) && waited < HOLD_PATIENCE_MS * 1000;
         pause = MIN(2 * pause, LONGEST_US)) {
        g_usleep(pause);
        waited += pause;
    }
}

/* A borrower has no thread until it has started. */
static bool ask_process(Process *process, const Thread *thread, Holder holder)
{
    lock_take(&process->lock);
    bool are_still = process->threads && roster_have_departed(process);
    ROSTER_EACH (other, process) {
        if (other != thread) {
            hold_ask(other, holder);
            are_still &= other->rests;
        }
    }
    lock_release(&process->lock);
    return are_still;
}

static void release_process(Process *process, Holder holder)
{
    lock_take(&process->lock);
    ROSTER_EACH (other, process)
        hold_release(other, holder);
    lock_release(&process->lock);
}

static bool ask_siblings(const Thread *thread)
{
    return ask_process(thread->process, thread, HELD_BY_SIBLING);
}

void hold_siblings(const Thread *thread)
{
    wait_until(ask_siblings, thread);
}

void hold_release_siblings(const Thread *thread)
{
    release_process(thread->process, HELD_BY_SIBLING);
}

/* --- fork --- */

/* These serve the whole address space. A fork takes both locks, in this order. */
static Lock forking, clearing;
static const Thread *_Atomic forker;

/* Whether its threads may never rest again. A borrower that is leaving runs on until its keeper, if
 * it still has one, retires it. */
static bool is_gone(const Process *process)
{
    return process->has_left &&
           (!process->threads || !process->lender || process->lender->has_left);
}

static bool ask_everyone(const Thread *thread)
{
    bool are_still = true;
    for (Process *process = sharers_lock(); process; process = process->next_sharer)
        are_still &= is_gone(process) || ask_process(process, thread, HELD_BY_FORK);
    sharers_unlock();
    return are_still;
}

static void release_everyone(void)
{
    for (Process *process = sharers_lock(); process; process = process->next_sharer)
        release_process(process, HELD_BY_FORK);
    sharers_unlock();
}

void hold_for_fork(Thread *thread)
{
    hold_lock_ending(thread);
    hold_rest(thread);
    lock_take(&forking);
    hold_wake(thread);
    forker = thread;
    wait_until(ask_everyone, thread);
    lock_take(&clearing);
    wait_until(ask_everyone, thread); /* a keeper may have just begun to depart */
}

void hold_end_fork(const Thread *thread, bool is_child)
{
    if (!is_child) {
        release_everyone();
        pthread_mutex_unlock(&thread->process->ending);
    }
    forker = NULL;
    lock_release(&clearing);
    lock_release(&forking);
}

void hold_begin_clearing(const Thread *borrower)
{
    if (atomic_compare_exchange_strong(&forker, &borrower, NULL))
        release_everyone(); /* it was killed in a fork */
    lock_take(&clearing);
}

void hold_end_clearing(void)
{
    lock_release(&clearing);
}

/* --- Departures --- */

static bool has_ended(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 || info.si_pid;
}

/* A keeper notes its departure before its borrower leaves the list. */
static bool have_departed(const Thread *thread)
{
    Process *process = thread->process;
    bool have = true;
    for (const Process *other = sharers_lock(); other; other = other->next_sharer)
        have &= other->lender != process || !other->keeper || !has_ended(other->pid);
    sharers_unlock();
    lock_take(&process->lock);
    have &= roster_have_departed(process);
    lock_release(&process->lock);
    return have;
}

void hold_await_departures(const Thread *thread)
{
    if (thread->process->has_had_threads && thread->process->thread_count == 1)
        wait_until(have_departed, thread);
}
