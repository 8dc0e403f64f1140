// flags: -O2 -static
// Makes each call on each path that it is given, and prints what came of it. With -c ROOT it first
// makes that its root, and with -d FOLDER the paths start from a descriptor on that folder.
#include "../cases/check.h"

static int folder = AT_FDCWD;

static void tell(const char *call, long result, const char *text)
{
    printf(" %s=%s", call, result < 0 ? strerror(errno) : text);
}

static void tell_kind(const char *call, const char *path, int flags)
{
    struct stat status = {0};
    int result = fstatat(folder, path, &status, flags);
    tell(call, result,
         S_ISDIR(status.st_mode)   ? "folder"
         : S_ISLNK(status.st_mode) ? "link"
                                   : "file");
}

static void look_at(const char *path)
{
    char text[64] = "", target[64] = "";
    int fd = openat(folder, path, O_RDONLY);
    tell("read", fd < 0 ? fd : read(fd, text, sizeof text - 1), text);
    tell_kind("stat", path, 0);
    tell_kind("lstat", path, AT_SYMLINK_NOFOLLOW);
    tell("readlink", readlinkat(folder, path, target, sizeof target - 1), target);
}

/* A word is a path, or starts with what to do to one. */
static void act(const char *word)
{
    const char *path = word + 1;
    printf("%s:", word);
    if (*word == '+')
        tell("create", openat(folder, path, O_WRONLY | O_CREAT, 0600), "done");
    else if (*word == '!')
        tell("create anew", openat(folder, path, O_WRONLY | O_CREAT | O_EXCL, 0600), "done");
    else if (*word == '=')
        tell("link", linkat(folder, path, folder, "hard", AT_SYMLINK_FOLLOW), "done");
    else if (*word == '~')
        printf(" removed=%d", unlinkat(folder, path, AT_REMOVEDIR) == 0);
    else
        look_at(word);
    putchar('\n');
}

int main(int argc, char **argv)
{
    for (int option; (option = getopt(argc, argv, "+c:d:")) != -1;) {
        if (option == 'c' && chroot(optarg) != 0)
            return 2;
        if (option == 'd' && (folder = open(optarg, O_DIRECTORY)) < 0)
            return 3;
    }
    for (int i = optind; i < argc; i++)
        act(argv[i]);
    return 0;
}
