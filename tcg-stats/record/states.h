/* The states of a thread and of a process, as the recording and the store name them. */
#ifndef RECORD_STATES_H
#define RECORD_STATES_H

#include <stdbool.h>

/* What a thread is doing. These values are stored: add at the end. */
#define REC_PHASES(X)           \
    X(CODE, "generated code")   \
    X(TRANSLATE, "translation") \
    X(DISPATCH, "dispatch") X(SYSCALL, "system calls") X(DRAIN, "draining") X(PROBES, "probes")

#define X(name, text) REC_PHASE_##name,
typedef enum { REC_PHASES(X) REC_PHASE_COUNT } RecPhase;
#undef X

/* These phases are only there because the run is recorded. */
static inline bool rec_phase_is_overhead(RecPhase phase)
{
    return phase == REC_PHASE_DRAIN || phase == REC_PHASE_PROBES;
}

/* How a process ended. */
typedef enum { REC_END_EXIT, REC_END_SIGNAL, REC_END_EXEC, REC_END_NONE } RecEnd;

#endif
