#include "emu/linux/exec/handoff.h"

#include "base/parse.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The strings of the environment follow this. */
typedef struct {
    size_t size; /* of this struct, against a tbemu that was replaced while it ran */
    Handoff handoff;
} Header;

int handoff_write(const Handoff *handoff, char *const *environment)
{
    size_t size = sizeof(Header);
    for (char *const *variable = environment; *variable; variable++)
        size += strlen(*variable) + 1;
    g_autofree Header *header = g_malloc(size);
    *header = (Header){sizeof(Header), *handoff};
    char *end = (char *)(header + 1);
    for (char *const *variable = environment; *variable; variable++)
        end = stpcpy(end, *variable) + 1;

    int fd = memfd_create("handoff", 0);
    if (fd < 0)
        return -errno;
    if (write(fd, header, size) == (ssize_t)size)
        return fd;
    close(fd);
    return -ENOMEM;
}

bool handoff_is_waiting(void)
{
    return secure_getenv(HANDOFF_VARIABLE) != NULL;
}

bool handoff_read(Handoff *handoff, char ***environment, GError **error)
{
    uint64_t fd = 0;
    struct stat status;
    Header header;
    if (!parse_number(secure_getenv(HANDOFF_VARIABLE), 0, INT_MAX, &fd, NULL) ||
        fstat((int)fd, &status) != 0 ||
        pread((int)fd, &header, sizeof header, 0) != sizeof header || header.size != sizeof header)
        return fail(error, HANDOFF_VARIABLE " is set, but not by this version of tbemu");
    *handoff = header.handoff;
    unsetenv(HANDOFF_VARIABLE);

    size_t size = (size_t)status.st_size - sizeof header;
    char *strings = g_malloc0(size + 1);
    ssize_t length = pread((int)fd, strings, size, sizeof header);
    close((int)fd);
    GPtrArray *variables = g_ptr_array_new();
    for (char *variable = strings; variable < strings + length; variable += strlen(variable) + 1)
        g_ptr_array_add(variables, variable);
    g_ptr_array_add(variables, NULL);
    *environment = (char **)g_ptr_array_free(variables, false);
    return true;
}
