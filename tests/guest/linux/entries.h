// How many entries a folder has, apart from . and ..
#ifndef ENTRIES_H
#define ENTRIES_H

#include <dirent.h>

static inline int count_entries(const char *path)
{
    int count = -2;
    DIR *folder = opendir(path);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

#endif
