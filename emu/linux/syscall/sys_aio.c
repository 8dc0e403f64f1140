/* The kernel's asynchronous I/O. A context is the address of its ring of events, which libaio reads
 * for itself, so the ring is moved into the guest's address space. */
#include "emu/linux/memory/access.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/linux/task/repeatable.h"

#include <linux/aio_abi.h>
#include <sys/mman.h>

/* The ring's second word is its number of events, and its header is as large as one. */
static uint64_t ring_size(uint64_t ring)
{
    uint32_t header[2] = {0};
    host_copy(header, guest_pointer(ring), sizeof header);
    return page_up((header[1] + UINT64_C(1)) * sizeof(struct io_event));
}

/* Returns its new address, or -errno. The host's kernel renames the context to match. */
static int64_t move_ring(const Thread *thread, uint64_t ring)
{
    uint64_t size = ring_size(ring);
    MapRequest request = {0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, .fd = -1};
    int64_t place = space_mmap(request, limits_quota(&thread->process->limits));
    if (host_failed(place))
        return place;
    int64_t result = host_call(SYS_mremap, ring, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place);
    if (host_failed(result))
        space_munmap(place, size);
    return result;
}

int64_t sys_io_setup(Thread *thread, const uint64_t *args)
{
    uint64_t ring = 0;
    if (!copy_in(&ring, args[1], sizeof ring) || !copy_out(args[1], &ring, sizeof ring))
        return -EFAULT;
    int64_t result = host_call(SYS_io_setup, args[0], (uintptr_t)&ring);
    if (host_failed(result))
        return result;
    int64_t context = move_ring(thread, ring);
    if (!host_failed(context))
        return copy_result(0, args[1], &context, sizeof context);
    host_call(SYS_io_destroy, ring);
    return -ENOMEM;
}

int64_t sys_io_destroy(Thread *thread, const uint64_t *args)
{
    uint64_t size = ring_size(args[0]);
    int64_t result = syscall_forward(thread, SYS_io_destroy, args);
    if (result == 0)
        space_munmap(args[0], size);
    return result;
}

static bool names_hidden(uint64_t list_entry)
{
    uint64_t address = 0;
    struct iocb request;
    return copy_in(&address, list_entry, sizeof address) &&
           copy_in(&request, address, sizeof request) && hidden_is((int)request.aio_fildes);
}

/* The kernel stops at the first bad request, and fails only if that is the very first. */
int64_t sys_io_submit(Thread *thread, const uint64_t *args)
{
    int64_t count = (int64_t)args[1], good = 0;
    int64_t most = MIN(count, (int64_t)(ring_size(args[0]) / sizeof(struct io_event)));
    while (good < most && !names_hidden(args[2] + good * sizeof(uint64_t)))
        good++;
    if (good >= most)
        return syscall_forward(thread, SYS_io_submit, args);
    return blocking_call(thread, SYS_io_submit, args[0], good, args[2]) ?: -EBADF;
}

static int64_t wait_for_events(Thread *thread, const uint64_t *args, const uint64_t guest_mask[2])
{
    uint64_t mask = 0, host_mask[2] = {(uintptr_t)&mask, sizeof mask};
    const uint64_t host[] = {args[0], args[1], args[2],
                             args[3], args[4], guest_mask[0] ? (uintptr_t)host_mask : 0};
    int64_t deadline = repeatable_timeout(args[4]);
    int64_t count =
        syscall_wait_masked(thread, guest_mask[0] ? SYS_io_pgetevents : SYS_io_getevents, host,
                            guest_mask[0], guest_mask[1], &mask);
    if (count >= 0 && count < (int64_t)args[1])
        repeatable_reach(deadline);
    return count;
}

int64_t sys_io_getevents(Thread *thread, const uint64_t *args)
{
    return wait_for_events(thread, args, (uint64_t[2]){0});
}

int64_t sys_io_pgetevents(Thread *thread, const uint64_t *args)
{
    uint64_t guest_mask[2] = {0};
    if (args[5] && !copy_in(guest_mask, args[5], sizeof guest_mask))
        return -EFAULT;
    return wait_for_events(thread, args, guest_mask);
}
