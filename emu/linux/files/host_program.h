/* Programs of the host's own processor, which a guest can execute. */
#ifndef EMU_LINUX_FILES_HOST_PROGRAM_H
#define EMU_LINUX_FILES_HOST_PROGRAM_H

#include <stdbool.h>

bool host_program_is(int fd);

/* Returns 0, or the -errno with which the host's kernel is sure to refuse it. */
int host_program_check(int fd);

/* The guest's LD_* variables are about the guest's libraries. This keeps only those that tbemu's
 * own loader had. */
void host_program_trim_environment(char **environment);

#endif
