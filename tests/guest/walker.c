/* "list FOLDER" prints every path in it, and "remove FOLDER" removes it with all that it holds. */
#define _GNU_SOURCE
#include <ftw.h>
#include <stdio.h>
#include <string.h>

static int (*action)(const char *path);

static int visit(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return action(path) < 0;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    action = strcmp(argv[1], "remove") == 0 ? remove : puts;
    return nftw(argv[2], visit, 16, FTW_DEPTH | FTW_PHYS) != 0;
}
