/* Reading and writing guest memory without faulting. */
#ifndef EMU_LINUX_MEMORY_ACCESS_H
#define EMU_LINUX_MEMORY_ACCESS_H

#include "emu/linux/host/host.h"
#include "emu/linux/memory/space.h"

/* How many top bits of a pointer the process has asked system calls to ignore. */
extern _Atomic unsigned access_tag_bits;

/* Without its tag, if it then points into the space. Any other number stays as it is. */
uint64_t access_untag(uint64_t address);

bool copy_in(void *to, uint64_t from, size_t size);
bool copy_out(uint64_t to, const void *from, size_t size);

/* For a system call's last step: `result`, or -EFAULT. Copies nothing after a failure. */
int64_t copy_result(int64_t result, uint64_t to, const void *from, size_t size);

/* For a struct that later kernels may lengthen, of which the guest has `guest_size` bytes. Returns
 * 0, -EFAULT, or -E2BIG if it has set anything beyond `size`. */
int64_t copy_extensible_in(void *to, size_t size, uint64_t from, uint64_t guest_size);

/* Returns the string's length, -EFAULT, or -ENAMETOOLONG if it and its end need more room. */
int64_t copy_string_in(char *to, uint64_t from, size_t room);

#endif
