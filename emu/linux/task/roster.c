#include "emu/linux/task/roster.h"

#include <unistd.h>

void roster_join(Thread *thread)
{
    Process *process = thread->process;
    pthread_mutex_lock(&process->lock);
    thread->tid = gettid();
    thread->newer = NULL;
    thread->older = process->threads;
    if (thread->older)
        thread->older->newer = thread;
    process->threads = thread;
    for (size_t i = 0; i < G_N_ELEMENTS(process->departing); i++)
        if (process->departing[i] == thread->tid) /* ids are used again */
            process->departing[i] = 0;
    pthread_mutex_unlock(&process->lock);
    if (process->debugger)
        process->debugger->joins(thread);
}

void roster_note_departure(Process *process)
{
    pthread_mutex_lock(&process->lock);
    if (gettid() == getpid())
        process->has_zombie = true;
    else
        process->departing[process->departures++ % G_N_ELEMENTS(process->departing)] = gettid();
    pthread_mutex_unlock(&process->lock);
}

void roster_leave(Thread *thread)
{
    Process *process = thread->process;
    if (process->debugger)
        process->debugger->leaves(thread);
    roster_note_departure(process);
    pthread_mutex_lock(&process->lock);
    *(thread->newer ? &thread->newer->older : &process->threads) = thread->older;
    if (thread->older)
        thread->older->newer = thread->newer;
    pthread_mutex_unlock(&process->lock);
}

bool roster_have_departed(Process *process)
{
    for (size_t i = 0; i < G_N_ELEMENTS(process->departing); i++) {
        if (process->departing[i] && tgkill(getpid(), process->departing[i], 0) == 0)
            return false;
        process->departing[i] = 0;
    }
    return true;
}
