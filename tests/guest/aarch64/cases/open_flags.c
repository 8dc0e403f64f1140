// flags: -O2 -static
// Four flags of open have other values than on x86-64, going in and coming out, and arm64 has the
// system call renameat.
#include "cases/check.h"
#include <linux/openat2.h>

enum { LARGE_FILE = 0400000 }; /* the kernel's; libc's is 0 */
enum { ALL_FOUR = O_DIRECTORY | O_NOFOLLOW | O_DIRECT | LARGE_FILE };

static long open_how(const char *path, u64 flags, u64 resolve)
{
    struct open_how how = {.flags = flags, .resolve = resolve};
    return syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
}

int main(void)
{
    close(creat("file", 0600));
    check("symlink", symlink("file", "link"), 0);
    check("O_DIRECTORY on a file", ERR(open("file", O_DIRECTORY)), ENOTDIR);
    check("O_NOFOLLOW on a link", ERR(open("link", O_NOFOLLOW)), ELOOP);
    check("O_LARGEFILE on a link", ERR(open("link", LARGE_FILE)), 0);
    check("O_TMPFILE on a file", ERR(open("file", O_TMPFILE | O_RDWR, 0600)), ENOTDIR);
    check("openat2, O_DIRECTORY", ERR(open_how("file", O_DIRECTORY, 0)), ENOTDIR);
    check("openat2, O_NOFOLLOW", ERR(open_how("link", O_NOFOLLOW, RESOLVE_BENEATH)), ELOOP);
    check("F_GETFL", fcntl(open(".", O_DIRECTORY | O_NOFOLLOW), F_GETFL), ALL_FOUR & ~O_DIRECT);

    int ends[2];
    check("pipe2 with O_DIRECTORY", ERR(pipe2(ends, O_DIRECTORY)), EINVAL);
    check("pipe2 with O_DIRECT", ERR(pipe2(ends, O_DIRECT)), 0);
    check("its flags", fcntl(ends[1], F_GETFL) & ALL_FOUR, O_DIRECT);
    fcntl(ends[1], F_SETFL, O_DIRECTORY);
    check("F_SETFL takes it off", fcntl(ends[1], F_GETFL) & ALL_FOUR, 0);
    fcntl(ends[1], F_SETFL, O_DIRECT);
    check("and puts it on", fcntl(ends[1], F_GETFL) & ALL_FOUR, O_DIRECT);

    check("renameat", ERR(syscall(SYS_renameat, AT_FDCWD, "link", AT_FDCWD, "moved", -1)), 0);
    check("it moved the link itself", ERR(open("moved", O_NOFOLLOW)), ELOOP);
    check("RISC-V's hwprobe", ERR(syscall(258, 0, 0, 0, 0, 0)), ENOSYS);
    return done();
}
