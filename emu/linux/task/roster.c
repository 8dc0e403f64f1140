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
    pthread_mutex_unlock(&process->lock);
    if (process->debugger)
        process->debugger->joins(thread);
}

void roster_note_departure(Process *process)
{
    pthread_mutex_lock(&process->lock);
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
