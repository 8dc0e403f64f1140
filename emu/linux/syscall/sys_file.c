/* The calls on files that the host cannot take as they are. */
#include "emu/linux/exec/sharing.h"
#include "emu/linux/files/opened.h"
#include "emu/linux/files/path.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/proc/exe.h"
#include "emu/linux/syscall/syscall.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>

/* The kernel's values: libc's O_LARGEFILE is 0. */
static const uint32_t host_open_flags[OPEN_FLAG_COUNT] = {
    [OPEN_DIRECT] = O_DIRECT,
    [OPEN_LARGE_FILE] = 0100000,
    [OPEN_DIRECTORY] = O_DIRECTORY,
    [OPEN_NO_FOLLOW] = O_NOFOLLOW,
};

static uint64_t renumber(uint64_t flags, const uint32_t *from, const uint32_t *to)
{
    uint64_t others = flags, renumbered = 0;
    for (OpenFlag flag = 0; from && to && flag < OPEN_FLAG_COUNT; flag++) {
        others &= ~(uint64_t)from[flag];
        renumbered |= flags & from[flag] ? to[flag] : 0;
    }
    return others | renumbered;
}

uint64_t syscall_open_flags(const Guest *guest, uint64_t flags)
{
    return renumber(flags, guest->open_flags, host_open_flags);
}

int64_t sys_fcntl(Thread *thread, const uint64_t *args)
{
    const Guest *guest = thread->image->guest;
    int command = (int)args[1];
    int64_t result =
        blocking_call(thread, SYS_fcntl, args[0], args[1],
                      command == F_SETFL ? syscall_open_flags(guest, args[2]) : args[2]);
    return command == F_GETFL && !host_failed(result)
               ? (int64_t)renumber((uint64_t)result, host_open_flags, guest->open_flags)
               : result;
}

static bool open_follows(uint64_t flags)
{
    return !(flags & O_NOFOLLOW) && (flags & (O_CREAT | O_EXCL | O_PATH)) != (O_CREAT | O_EXCL);
}

int64_t sys_openat(Thread *thread, const uint64_t *args)
{
    Path path;
    int64_t result = path_read(&path, thread->image, (int)args[0], args[1], open_follows(args[2]));
    if (host_failed(result))
        return result;
    result = blocking_call(thread, SYS_openat, args[0], (uintptr_t)path.host, args[2], args[3]);
    return sharing_after_open(thread, opened_as((int)result, path.host), args[2]);
}

int64_t sys_openat2(Thread *thread, const uint64_t *args)
{
    struct open_how how = {0};
    Path path;
    int64_t result =
        args[3] < sizeof how ? -EINVAL : copy_extensible_in(&how, sizeof how, args[2], args[3]);
    if (host_failed(result))
        return result;
    how.flags = syscall_open_flags(thread->image->guest, how.flags);
    /* A call that restricts how its path is resolved gets no help with it. */
    bool is_looked_up = !how.resolve && path_read(&path, thread->image, (int)args[0], args[1],
                                                  open_follows(how.flags)) == 0;
    result =
        blocking_call(thread, SYS_openat2, args[0], is_looked_up ? (uintptr_t)path.host : args[1],
                      (uintptr_t)&how, sizeof how);
    return sharing_after_open(thread, (int)result, how.flags);
}

int64_t sys_readlinkat(Thread *thread, const uint64_t *args)
{
    Path path;
    int64_t result = path_read(&path, thread->image, (int)args[0], args[1], false);
    if (host_failed(result))
        return result;
    char name[PATH_MAX];
    if (!proc_exe_read(thread->image, (int)args[0], path.guest, name))
        return blocking_call(thread, SYS_readlinkat, args[0], (uintptr_t)path.host, args[2],
                             args[3]);
    if ((int)args[3] <= 0)
        return -EINVAL;
    size_t size = MIN(strlen(name), (uint32_t)args[3]);
    return copy_result((int64_t)size, args[2], name, size);
}

int64_t sys_linkat(Thread *thread, const uint64_t *args)
{
    Path old;
    int64_t result =
        path_read(&old, thread->image, (int)args[0], args[1], args[4] & AT_SYMLINK_FOLLOW);
    return result
               ?: blocking_call(thread, SYS_linkat, args[0], (uintptr_t)old.host, args[2], args[3],
                                args[4]);
}

/* The host's folder comes first, so that what a guest then writes in /var/tmp or in its home does
 * not land in the sysroot's empty one. */
int64_t sys_chdir(Thread *thread, const uint64_t *args)
{
    Path path;
    int64_t result = syscall_forward(thread, SYS_chdir, args);
    if (result == -ENOENT && path_read(&path, thread->image, AT_FDCWD, args[0], true) == 0)
        return blocking_call(thread, SYS_chdir, (uintptr_t)path.host);
    return result;
}

static int64_t give_stat(int64_t result, const struct stat *host, uint64_t address)
{
    struct {
        uint64_t device, inode;
        uint32_t mode, links, user, group;
        uint64_t special_device, padding;
        int64_t size;
        int32_t block_size, more_padding;
        int64_t blocks;
        struct timespec accessed, modified, changed;
        uint64_t unused;
    } guest = {
        .device = host->st_dev,
        .inode = host->st_ino,
        .mode = host->st_mode,
        .links = (uint32_t)host->st_nlink,
        .user = host->st_uid,
        .group = host->st_gid,
        .special_device = host->st_rdev,
        .size = host->st_size,
        .block_size = (int32_t)host->st_blksize,
        .blocks = host->st_blocks,
        .accessed = host->st_atim,
        .modified = host->st_mtim,
        .changed = host->st_ctim,
    };
    return copy_result(result, address, &guest, sizeof guest);
}

int64_t sys_newfstatat(Thread *thread, const uint64_t *args)
{
    struct stat host = {0};
    return give_stat(
        blocking_call(thread, SYS_newfstatat, args[0], args[1], (uintptr_t)&host, args[3]), &host,
        args[2]);
}

int64_t sys_fstat(Thread *thread, const uint64_t *args)
{
    struct stat host = {0};
    return give_stat(blocking_call(thread, SYS_fstat, args[0], (uintptr_t)&host), &host, args[1]);
}
