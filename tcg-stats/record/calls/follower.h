/* Follows one thread's transfers: those that generated code leaves to it, and signals. It owns the
 * shadow stack, and the caches that spare it most transfers. */
#ifndef RECORD_CALLS_FOLLOWER_H
#define RECORD_CALLS_FOLLOWER_H

#include "record/calls/stacks.h"

typedef struct Follower Follower;

typedef struct {
    RecStream nodes, routes;
} CallStreams;

/* Fills in `state`. With a `parent`, it starts from that one's stack, with nothing counted. */
Follower *follower_new(RecCalls *state, Stacks *stacks, RecLog *log, CallStreams *streams,
                       uint32_t thread, const Follower *parent);
/* In a fork child: frees a follower, and returns one that has it as its parent. */
Follower *follower_restart(Follower *follower, uint32_t thread);
void follower_free(Follower *follower);

/* Before the thread's first instruction, and before it enters generated code. `mappings` changes
 * whenever an address may have come to be in another function. */
void follower_start(Follower *follower, RecLocator *locate, uint64_t pc, uint32_t mappings);
void follower_resume(Follower *follower, uint32_t mappings);

/* The thread has run unfollowed, so its stack is no longer known. It goes on at `pc`. */
void follower_start_again(Follower *follower, uint64_t pc);

/* Adds RecCalls.uncharged to the running context. */
void follower_charge(Follower *follower);

/* The code at `pc` sets the stack pointer from elsewhere. */
void follower_note_switch(Follower *follower, uint64_t pc);

void follower_transfer(Follower *follower, const RecTransfer *transfer);

/* A signal handler starts at `pc`; or has ended, and the thread goes on at `pc`. `frame` is the
 * stack pointer with which the handler starts. */
void follower_signal_enter(Follower *follower, uint64_t pc, uint64_t frame);
void follower_signal_leave(Follower *follower, uint64_t pc, uint64_t frame);

#endif
