#include "record/write/follow.h"

#include "pt/packets/marker.h"
#include "record/write/recorder.h"

void rec_follow_start(RecThread *thread, const RecThread *parent)
{
    Recorder *recorder = thread->recorder;
    if (recorder->config.calls)
        thread->follower =
            follower_new(thread->memory.calls, recorder->stacks, &recorder->log,
                         &thread->call_streams, thread->id, parent ? parent->follower : NULL);
    if (recorder->config.bbv)
        thread->intervals = intervals_new(&recorder->log, &thread->interval_stream, thread->id,
                                          recorder->config.bbv);
}

void rec_follow_restart(RecThread *thread)
{
    if (thread->follower)
        thread->follower = follower_restart(thread->follower, thread->id);
    if (thread->intervals)
        intervals_restart(thread->intervals, thread->id);
}

void rec_follow_end(RecThread *thread)
{
    g_clear_pointer(&thread->follower, follower_free);
    g_clear_pointer(&thread->intervals, intervals_free);
}

void rec_transfers_start(RecThread *thread, RecLocator *locate, uint64_t pc)
{
    if (thread->follower)
        follower_start(thread->follower, locate, pc, thread->recorder->mappings);
}

void rec_transfers_resume(RecThread *thread)
{
    follower_resume(thread->follower, thread->recorder->mappings);
}

void rec_transfers_pause(RecThread *thread)
{
    follower_charge(thread->follower);
}

void rec_transfer(RecThread *thread, const RecTransfer *transfer)
{
    follower_transfer(thread->follower, transfer);
}

void rec_may_switch_stacks(RecThread *thread, uint64_t pc)
{
    follower_note_switch(thread->follower, pc);
}

void rec_code_unmapped(Recorder *recorder)
{
    recorder->mappings++;
}

void rec_signal_enter(RecThread *thread, uint64_t pc, uint64_t frame)
{
    if (thread->held)
        return;
    if (thread->follower)
        follower_signal_enter(thread->follower, pc, frame);
    if (thread->trace)
        trace_mark(thread->trace, MARKER_SIGNAL);
}

void rec_signal_leave(RecThread *thread, uint64_t pc, uint64_t frame)
{
    if (thread->held)
        return;
    if (thread->follower)
        follower_signal_leave(thread->follower, pc, frame);
    if (thread->trace)
        trace_mark(thread->trace, MARKER_RESUME);
}

void rec_block_entries(RecThread *thread, const RecBlockEntry *entries, size_t count,
                       uint64_t retired)
{
    intervals_add(thread->intervals, entries, count, retired);
}
