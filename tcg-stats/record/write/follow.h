/* What a thread reports for -calls and -bbv. Only its own thread calls these for a RecThread. */
#ifndef RECORD_WRITE_FOLLOW_H
#define RECORD_WRITE_FOLLOW_H

#include "record/calls/intervals.h"
#include "record/calls/transfer.h"
#include "record/write/record.h"

/* The thread is about to run its first instruction, at `pc`. A vfork child starts with its parent's
 * stack. */
void rec_transfers_start(RecThread *thread, RecLocator *locate, uint64_t pc);

/* Before the thread enters generated code, and after it has come back. */
void rec_transfers_resume(RecThread *thread);
void rec_transfers_pause(RecThread *thread);

/* A transfer that the caches do not have. */
void rec_transfer(RecThread *thread, const RecTransfer *transfer);

/* Before it runs: the block at `pc` sets the stack pointer from elsewhere. */
void rec_may_switch_stacks(RecThread *thread, uint64_t pc);

/* Code was unmapped, while no thread was in generated code. */
void rec_code_unmapped(Recorder *recorder);

/* A signal handler starts at `pc`; or has ended, and the thread goes on at `pc`. `frame` is the
 * stack pointer with which the handler starts. */
void rec_signal_enter(RecThread *thread, uint64_t pc, uint64_t frame);
void rec_signal_leave(RecThread *thread, uint64_t pc, uint64_t frame);

/* The blocks that the thread has entered since the last call, and its instructions so far. */
void rec_block_entries(RecThread *thread, const RecBlockEntry *entries, size_t count,
                       uint64_t retired);

#endif
