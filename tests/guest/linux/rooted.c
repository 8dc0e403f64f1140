// flags: -O2 -g -static
// Does what its words say, in order, with one argument each but for exec, which takes the rest.
#include "../apart.h"
#include "../cases/check.h"
#include <sys/mount.h>

APART void counted(void)
{
    __asm__ volatile("");
}

static int count(const char *times)
{
    for (long left = strtol(times, NULL, 10); left > 0; left--)
        counted();
    return 0;
}

static int pivot(const char *root)
{
    return mount(root, root, NULL, MS_BIND, NULL) || chdir(root) ||
           syscall(SYS_pivot_root, ".", ".") || umount2(".", MNT_DETACH);
}

static int close_from(const char *first)
{
    return (int)syscall(SYS_close_range, strtol(first, NULL, 10), ~0U, 0);
}

/* Says which of the descriptors from the fourth on are open. */
static int list_below(const char *limit)
{
    for (int fd = 3; fd < strtol(limit, NULL, 10); fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("%d is open\n", fd);
    return fflush(stdout);
}

static const struct {
    const char *word;
    int (*act)(const char *argument);
} acts[] = {{"count", count}, {"chroot", chroot},    {"pivot", pivot},
            {"cd", chdir},    {"close", close_from}, {"list", list_below}};

/* As Go starts a program in another root: the child shares its parent's memory until then. */
static int spawn_in(const char *root, char **argv)
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0)
        _exit(chroot(root) || execv(argv[0], argv)); // NOLINT(clang-analyzer-unix.Vfork)
    return reap(child);
}

int main(UNUSED int argc, char **argv)
{
    puts(argv[0]);
    fflush(stdout);
    for (char **word = argv + 1; *word; word += 2) {
        int failed = 1;
        if (!strcmp(*word, "spawn"))
            return spawn_in(word[1], word + 2);
        if (!strcmp(*word, "exec"))
            execv(word[1], word + 2);
        if (!strcmp(*word, "fexec"))
            fexecve(open(word[1], O_RDONLY | O_CLOEXEC), word + 2, environ);
        for (size_t i = 0; i < sizeof acts / sizeof *acts; i++)
            if (!strcmp(*word, acts[i].word))
                failed = acts[i].act(word[1]);
        if (failed) {
            perror(*word);
            return 1;
        }
    }
    return 0;
}
