#include "emu/linux/task/hold.h"

#include "emu/linux/host/host.h"
#include "emu/linux/task/roster.h"

#include <linux/futex.h>
#include <unistd.h>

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

/* A thread that has left the roster still frees its memory. The first one stays as a zombie. */
static bool have_departed(const Process *process)
{
    for (size_t i = 0; i < G_N_ELEMENTS(process->departing); i++) {
        pid_t tid = process->departing[i];
        if (tid && tid != getpid() && tgkill(getpid(), tid, 0) == 0)
            return false;
    }
    return true;
}

static bool ask_siblings(const Thread *thread)
{
    Process *process = thread->process;
    pthread_mutex_lock(&process->lock);
    bool are_still = have_departed(process);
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
    for (int waited = 0; !ask_siblings(thread) && waited < HOLD_PATIENCE_MS; waited++)
        g_usleep(1000);
}

void hold_release_siblings(const Thread *thread)
{
    pthread_mutex_lock(&thread->process->lock);
    ROSTER_EACH (other, thread->process)
        hold_release(other, HELD_BY_SIBLING);
    pthread_mutex_unlock(&thread->process->lock);
}
