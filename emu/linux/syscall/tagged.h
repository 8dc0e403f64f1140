/* System calls of a process whose pointers may have tags: see access_tag_bits. The host's kernel
 * takes no tags, so it is given copies of the structures that hold pointers. */
#ifndef EMU_LINUX_SYSCALL_TAGGED_H
#define EMU_LINUX_SYSCALL_TAGGED_H

#include "emu/common/system_call.h"

typedef int64_t SyscallDispatcher(Thread *thread, const Syscall *call, const uint64_t *args);

int64_t tagged_dispatch(SyscallDispatcher *dispatch, Thread *thread, const Syscall *call,
                        const uint64_t *args);
/* For a process that has not asked for tags: see Guest.page_tag_bits. */
int64_t tagged_dispatch_pages(SyscallDispatcher *dispatch, Thread *thread, const Syscall *call,
                              const uint64_t *args);

#endif
