/* Tells files apart, and a file from what it was before it was written. */
#ifndef BASE_FILE_IDENTITY_H
#define BASE_FILE_IDENTITY_H

#include "base/hash.h"

#include <sys/stat.h>

/* A hash; 0 if the descriptor is bad. */
static inline uint64_t file_identity(int fd)
{
    struct stat file;
    if (fstat(fd, &file) != 0)
        return 0;
    const uint64_t facts[] = {file.st_dev,         file.st_ino,          file.st_size,
                              file.st_mtim.tv_sec, file.st_mtim.tv_nsec, file.st_ctim.tv_nsec};
    uint64_t hash = 0;
    for (unsigned i = 0; i < sizeof facts / sizeof *facts; i++)
        hash = hash_mix(hash, facts[i]);
    return hash;
}

#endif
