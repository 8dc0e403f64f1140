/* A thread's seccomp filters. They judge the guest's call numbers, so the host's kernel never sees
 * them. A Filter never changes; it holds the one that was installed before it, and threads share it
 * by counting references. NULL is the empty chain. */
#ifndef EMU_LINUX_TASK_FILTERS_H
#define EMU_LINUX_TASK_FILTERS_H

#include "emu/linux/task/bpf.h"

#include <linux/seccomp.h>

typedef struct Filter {
    struct Filter *earlier;
    unsigned count;  /* of the chain that starts here */
    unsigned weight; /* of that chain, which Linux limits */
    unsigned length;
    struct sock_filter code[];
} Filter;

/* Makes *chain, a new reference, from `earlier` and a copy of the code. Returns 0 or -errno. */
int filters_add(Filter **chain, Filter *earlier, const struct sock_filter *code, unsigned length);
Filter *filters_share(Filter *chain);
void filters_release(Filter *chain);

/* Whether `chain` is `earlier` with any number of filters added. */
bool filters_extend(const Filter *chain, const Filter *earlier);

/* The harshest of their SECCOMP_RET values, and of equally harsh ones the newest filter's. */
uint32_t filters_judge(const Filter *chain, const struct seccomp_data *call);

/* For exec. The first returns a descriptor that survives it, or -errno; the second closes that. */
int filters_save(const Filter *chain);
Filter *filters_load(int fd);

#endif
