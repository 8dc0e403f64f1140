#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <unistd.h>

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    fuzz_start();
    return 0;
}

void fuzz_write(const char *path, const void *data, size_t size)
{
    unlink(path); /* ext4 would flush a file that is truncated and written again */
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size)
        g_error("cannot write %s", path);
    close(fd);
}

void fuzz_verdict(bool accepted, GError **error)
{
    g_assert_true(accepted ? !*error : *error && *(*error)->message);
    g_clear_error(error);
}
