#include "emu/linux/task/roster.h"

#include <unistd.h>

void roster_join(Thread *thread)
{
    Process *process = thread->process;
    lock_take(&process->lock);
    thread->tid = gettid();
    thread->newer = NULL;
    thread->older = process->threads;
    if (thread->older)
        thread->older->newer = thread;
    process->threads = thread;
    for (size_t i = 0; i < G_N_ELEMENTS(process->departing); i++)
        if (process->departing[i] == thread->tid) /* ids are used again */
            process->departing[i] = 0;
    lock_release(&process->lock);
    if (process->debugger)
        process->debugger->joins(thread);
}

void roster_note_departure(Process *process)
{
    lock_take(&process->lock);
    process->departing_from = getpid();
    if (gettid() == process->departing_from)
        process->has_zombie = true;
    else
        process->departing[process->departures++ % G_N_ELEMENTS(process->departing)] = gettid();
    lock_release(&process->lock);
}

void roster_leave(Thread *thread)
{
    Process *process = thread->process;
    if (process->debugger)
        process->debugger->leaves(thread);
    roster_note_departure(process);
    lock_take(&process->lock);
    *(thread->newer ? &thread->newer->older : &process->threads) = thread->older;
    if (thread->older)
        thread->older->newer = thread->newer;
    lock_release(&process->lock);
}

bool roster_have_departed(Process *process)
{
    for (size_t i = 0; i < G_N_ELEMENTS(process->departing); i++) {
        if (process->departing[i] && tgkill(process->departing_from, process->departing[i], 0) == 0)
            return false;
        process->departing[i] = 0;
    }
    return true;
}
