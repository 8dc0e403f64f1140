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

static bool ask_siblings(const Thread *thread)
{
    Process *process = thread->process;
    pthread_mutex_lock(&process->lock);
    bool are_still = roster_have_departed(process);
    ROSTER_EACH (other, process) {
        if (other != thread) {
            hold_ask(other, HELD_BY_SIBLING);
            are_still &= other->rests;
        }
    }
    pthread_mutex_unlock(&process->lock);
    return are_still;
}

void hold_siblings(const Thread *thread)
{
    wait_until(ask_siblings, thread);
}

void hold_release_siblings(const Thread *thread)
{
    pthread_mutex_lock(&thread->process->lock);
    ROSTER_EACH (other, thread->process)
        hold_release(other, HELD_BY_SIBLING);
    pthread_mutex_unlock(&thread->process->lock);
}

/* --- fork --- */

/* A borrower has one thread, once it has started. */
static bool ask_borrowers(const Thread *thread)
{
    int still = 0;
    for (const Process *other = sharers_lock(); other; other = other->next_sharer) {
        if (other->lender == thread->process && other->threads) {
            hold_ask(other->threads, HELD_BY_LENDER);
            still += other->threads->rests;
        }
    }
    bool are_still = still >= thread->process->borrowers;
    sharers_unlock();
    return are_still;
}

void hold_for_fork(Thread *thread)
{
    hold_lock_ending(thread);
    hold_siblings(thread);
    wait_until(ask_borrowers, thread);
    pthread_mutex_lock(&thread->process->reaping);
    hold_siblings(thread); /* a keeper may have just begun to depart */
}

void hold_release_after_fork(const Thread *thread)
{
    pthread_mutex_unlock(&thread->process->reaping);
    for (const Process *other = sharers_lock(); other; other = other->next_sharer)
        if (other->lender == thread->process && other->threads)
            hold_release(other->threads, HELD_BY_LENDER);
    sharers_unlock();
    hold_release_siblings(thread);
    pthread_mutex_unlock(&thread->process->ending);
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
    pthread_mutex_lock(&process->lock);
    have &= roster_have_departed(process);
    pthread_mutex_unlock(&process->lock);
    return have;
}

void hold_await_departures(const Thread *thread)
{
    if (thread->process->has_had_threads && thread->process->thread_count == 1)
        wait_until(have_departed, thread);
}
