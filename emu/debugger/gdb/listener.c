#include "emu/debugger/gdb/listener.h"

#include "base/parse.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, G_CSET_DIGITS)];
}

static bool bind_port(int fd, const char *text, GError **error)
{
    const int on = 1;
    uint64_t port = 0;
    if (!parse_number(text, 1, UINT16_MAX, &port, error))
        return false;
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return bind(fd, (struct sockaddr *)&address, sizeof address) == 0 ||
           fail(error, "cannot listen on port %s: %s", text, g_strerror(errno));
}

/* A tbemu that is killed while it waits leaves its socket. One that is in use refuses a datagram
 * socket for its type, and so its listener sees nothing of the question. */
static bool is_left_over(const struct sockaddr_un *address)
{
    struct stat status;
    if (lstat(address->sun_path, &status) != 0 || !S_ISSOCK(status.st_mode))
        return false;
    int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool is_dead = connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
                   errno == ECONNREFUSED;
    close(probe);
    return is_dead;
}

static bool bind_path(int fd, const char *path, GError **error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *colon = strrchr(path, ':');
    if (colon && !strchr(path, '/') && is_number(colon + 1))
        return fail_usage(error, "give only the port, %s: it is always on the loopback address",
                          colon + 1);
    if (strstr(path, ",suspend="))
        return fail_usage(error, "suspend= is not supported: the program always waits for gdb");
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
        return fail_usage(error, "a socket's path has at most %zu bytes",
                          sizeof address.sun_path - 1);
    if (is_left_over(&address))
        unlink(path);
    return (fchmod(fd, S_IRUSR | S_IWUSR) == 0 &&
            bind(fd, (struct sockaddr *)&address, sizeof address) == 0) ||
           fail(error, "%s: cannot listen there: %s", path, g_strerror(errno));
}

int listener_accept(const char *place, GError **error)
{
    bool is_port = is_number(place);
    int fd = socket(is_port ? AF_INET : AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), connection = -1;
    if (fd < 0) {
        (void)fail(error, "cannot make a socket: %s", g_strerror(errno));
        return -1;
    }
    if ((is_port ? bind_port : bind_path)(fd, place, error)) {
        if (listen(fd, 1) != 0 || (connection = accept4(fd, NULL, NULL, SOCK_CLOEXEC)) < 0)
            (void)fail(error, "%s: cannot wait for gdb: %s", place, g_strerror(errno));
        if (!is_port)
            unlink(place);
    }
    close(fd);
    return connection;
}
