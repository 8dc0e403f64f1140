#include "emu/linux/files/proc_exe.h"

#include "emu/common/hidden.h"
#include "emu/linux/files/path.h"

#include <unistd.h>

const char *proc_exe_name(const ProcessImage *image, char buffer[PATH_MAX])
{
    return path_of_descriptor(hidden_get(HIDDEN_PROGRAM), buffer) ? buffer : image->program;
}

const char *proc_exe_file(const ProcessImage *image, char buffer[PATH_MAX])
{
    snprintf(buffer, PATH_MAX, "/proc/thread-self/fd/%d", hidden_get(HIDDEN_PROGRAM));
    return access(buffer, F_OK) == 0 ? buffer : image->program;
}
