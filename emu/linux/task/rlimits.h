/* Resource limits. Those that would starve the emulator are kept here instead of in the host's
 * kernel: the guest's memory limits apply to its own memory alone, and for descriptors and file
 * size the host gets only the soft limit, so that it can be lifted to save the run. */
#ifndef EMU_LINUX_TASK_RLIMITS_H
#define EMU_LINUX_TASK_RLIMITS_H

#include "emu/linux/memory/space.h"

#include <sys/resource.h>

/* Only the entries of the limits that are kept here mean anything. */
typedef struct {
    struct rlimit of[RLIM_NLIMITS];
} Limits;

void limits_read(Limits *limits);
/* Whether a number is that of a limit that is kept here. */
bool limits_keep(uint32_t resource);
/* Changes such a limit. Returns 0, or setrlimit's -errno. */
int64_t limits_set(Limits *limits, int resource, struct rlimit limit);
SpaceQuota limits_quota(const Limits *limits);

/* Raises the host's soft limits on descriptors and file size as far as they go. */
void limits_lift(void);
/* Lowers them to the guest's again. */
void limits_restore(const Limits *limits);
/* Gives the host every one, for a host program. */
void limits_impose(const Limits *limits);

#endif
