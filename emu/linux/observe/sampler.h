/* Time samples: a timer for each thread, which the guest cannot notice. */
#ifndef EMU_LINUX_OBSERVE_SAMPLER_H
#define EMU_LINUX_OBSERVE_SAMPLER_H

#include "emu/linux/task/process.h"

/* The kernel looks at CPU-time timers only at its own tick. Higher rates use wall time. */
enum { SAMPLER_CPU_CLOCK_RATE = 250 };

/* Before any thread starts. 0 is for no samples. */
void sampler_init(unsigned samples_a_second);
/* A signal set with SAMPLER_SIGNAL, or an empty one if there are no samples. */
uint64_t sampler_signals(void);

/* On the thread itself. A fork child has no timer, and starts its own. */
void sampler_start(Thread *thread);
void sampler_stop(Thread *thread);

/* Around a system call, which a tick must not cut short. */
void sampler_hold(void);
void sampler_release(Thread *thread);

/* For the handler of a fault that the JIT has dealt with, which may have drained the trace. */
void sampler_after_fault(Thread *thread, int signal);
/* For the signal handler; false if the signal is not a tick. */
bool sampler_tick(Thread *thread, const siginfo_t *info, void *context);

#endif
