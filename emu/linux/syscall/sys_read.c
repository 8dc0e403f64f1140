/* The calls that read a file. They are the host's, but for the texts of /proc and, under
 * -repeatable, random bytes. */
#include "emu/linux/memory/access.h"
#include "emu/linux/proc/place.h"
#include "emu/linux/proc/texts.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/linux/task/repeatable.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

enum { OWN_POSITION = -1 };

/* The rest of a text, from a position in its file. */
typedef struct {
    int fd;
    int64_t position;
    bool moves; /* that is the descriptor's own */
    const char *bytes;
    size_t size;
} Reading;

static Reading begin_reading(GBytes *text, int fd, int64_t position)
{
    Reading reading = {fd, position, .moves = position == OWN_POSITION};
    if (reading.moves)
        reading.position = lseek(fd, 0, SEEK_CUR);
    const char *bytes = g_bytes_get_data(text, &reading.size);
    size_t skipped = MIN((size_t)reading.position, reading.size);
    reading.bytes = bytes ? bytes + skipped : "";
    reading.size -= skipped;
    return reading;
}

/* Moves the position by reading the host's text, as far as that goes: a seek would have the host
 * make all that lies before it again. Returns `result`. */
static int64_t end_reading(const Reading *reading, int64_t result)
{
    char unused[GUEST_PAGE];
    int64_t left = reading->moves ? result : 0;
    for (ssize_t size = 1; left > 0 && size > 0; left -= MAX(size, 0))
        size = read(reading->fd, unused, MIN((size_t)left, sizeof unused));
    if (left > 0)
        lseek(reading->fd, reading->position + result, SEEK_SET);
    return result;
}

static int64_t read_text(GBytes *text, int fd, int64_t position, const struct iovec *parts,
                         size_t count)
{
    Reading reading = begin_reading(text, fd, position);
    size_t done = 0;
    for (size_t i = 0; i < count && done < reading.size; i++) {
        size_t size = MIN(parts[i].iov_len, reading.size - done);
        if (size && !copy_out((uintptr_t)parts[i].iov_base, reading.bytes + done, size))
            return end_reading(&reading, done ? (int64_t)done : -EFAULT);
        done += size;
    }
    return end_reading(&reading, (int64_t)done);
}

static int64_t read_one(Thread *thread, long number, const uint64_t *args, int64_t position)
{
    g_autoptr(GBytes) text = proc_text(thread, (int)args[0], position);
    if (!text)
        return syscall_forward(thread, number, args);
    return read_text(text, (int)args[0], position, &(struct iovec){guest_pointer(args[1]), args[2]},
                     1);
}

/* The array can be a copy of the emulator's, from which tags have been taken. */
static int64_t read_many(Thread *thread, long number, const uint64_t *args, int64_t position)
{
    g_autoptr(GBytes) text = args[2] <= UIO_MAXIOV && position >= OWN_POSITION
                                 ? proc_text(thread, (int)args[0], position)
                                 : NULL;
    if (!text)
        return syscall_forward(thread, number, args);
    g_autofree struct iovec *parts = g_new0(struct iovec, args[2]);
    if (host_copy(parts, guest_pointer(args[1]), args[2] * sizeof *parts))
        return -EFAULT;
    return read_text(text, (int)args[0], position, parts, args[2]);
}

static bool is_random_device(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISCHR(status.st_mode) &&
           (status.st_rdev == makedev(1, 8) || status.st_rdev == makedev(1, 9));
}

int64_t sys_read(Thread *thread, const uint64_t *args)
{
    int64_t result = read_one(thread, SYS_read, args, OWN_POSITION);
    if (repeatable_is_on() && result > 0 && is_random_device((int)args[0]))
        repeatable_overwrite(args[1], (uint64_t)result);
    return result;
}

int64_t sys_pread64(Thread *thread, const uint64_t *args)
{
    return (int64_t)args[3] < 0 ? -EINVAL : read_one(thread, SYS_pread64, args, (int64_t)args[3]);
}

int64_t sys_readv(Thread *thread, const uint64_t *args)
{
    return read_many(thread, SYS_readv, args, OWN_POSITION);
}

int64_t sys_preadv(Thread *thread, const uint64_t *args)
{
    return (int64_t)args[3] < 0 ? -EINVAL : read_many(thread, SYS_preadv, args, (int64_t)args[3]);
}

int64_t sys_preadv2(Thread *thread, const uint64_t *args)
{
    return read_many(thread, SYS_preadv2, args, (int64_t)args[3]);
}

/* --- From one file to another --- */

typedef struct {
    int from, to;
    uint64_t position; /* the guest's address of one, or 0 */
    uint64_t size;
} Transfer;

/* Linux does not let a process's files be spliced, nor any file but to a pipe. */
static bool can_transfer(long number, Transfer transfer)
{
    ProcPlace place;
    return proc_place_of_descriptor(&place, transfer.from) && !place.tid &&
           (number != SYS_splice || fcntl(transfer.to, F_GETPIPE_SZ) > 0);
}

static int64_t transfer(Thread *thread, long number, const uint64_t *args, Transfer transfer)
{
    int64_t position = OWN_POSITION;
    bool is_valid = !transfer.position ||
                    (copy_in(&position, transfer.position, sizeof position) && position >= 0);
    g_autoptr(GBytes) text = is_valid ? proc_text(thread, transfer.from, position) : NULL;
    if (!text)
        return syscall_forward(thread, number, args);
    if (!can_transfer(number, transfer))
        return -EINVAL;
    Reading reading = begin_reading(text, transfer.from, position);
    int64_t result = end_reading(&reading, blocking_call(thread, SYS_write, transfer.to,
                                                         (uintptr_t)reading.bytes,
                                                         MIN(transfer.size, reading.size)));
    position += result;
    return transfer.position ? copy_result(result, transfer.position, &position, sizeof position)
                             : result;
}

int64_t sys_sendfile(Thread *thread, const uint64_t *args)
{
    return transfer(thread, SYS_sendfile, args,
                    (Transfer){(int)args[1], (int)args[0], args[2], args[3]});
}

int64_t sys_splice(Thread *thread, const uint64_t *args)
{
    return transfer(thread, SYS_splice, args,
                    (Transfer){(int)args[0], (int)args[2], args[1], args[4]});
}
