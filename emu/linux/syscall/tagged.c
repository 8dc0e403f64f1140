#include "emu/linux/syscall/tagged.h"

#include "emu/linux/memory/access.h"
#include "emu/linux/task/process.h"

#include <sys/socket.h>
#include <sys/uio.h>

static void *untag(void *pointer)
{
    return guest_pointer(access_untag((uintptr_t)pointer));
}

/* A copy that `copies` owns. What cannot be read is left for the host to refuse. */
static void *copy_array(GPtrArray *copies, uint64_t address, uint64_t count, size_t size)
{
    if (!count || count > UIO_MAXIOV)
        return NULL;
    void *copy = g_malloc(count * size);
    g_ptr_array_add(copies, copy);
    return copy_in(copy, address, count * size) ? copy : NULL;
}

static uint64_t untag_buffers(GPtrArray *copies, uint64_t address, uint64_t count)
{
    struct iovec *buffers = copy_array(copies, address, count, sizeof *buffers);
    for (size_t i = 0; buffers && i < count; i++)
        buffers[i].iov_base = untag(buffers[i].iov_base);
    return buffers ? (uintptr_t)buffers : address;
}

/* Each of `count` structures of `size` bytes starts with a msghdr. */
typedef struct {
    uint64_t address, count;
    size_t size;
    char *copy;
} Messages;

static uint64_t untag_messages(GPtrArray *copies, Messages *messages)
{
    messages->copy = copy_array(copies, messages->address, messages->count, messages->size);
    for (size_t i = 0; messages->copy && i < messages->count; i++) {
        struct msghdr *header = (void *)(messages->copy + i * messages->size);
        header->msg_name = untag(header->msg_name);
        header->msg_control = untag(header->msg_control);
        header->msg_iov =
            guest_pointer(untag_buffers(copies, (uintptr_t)header->msg_iov, header->msg_iovlen));
    }
    return messages->copy ? (uintptr_t)messages->copy : messages->address;
}

/* Gives the guest the lengths and flags that the host wrote, beside its own pointers. */
static void return_messages(const Messages *messages)
{
    for (size_t i = 0; messages->copy && i < messages->count; i++) {
        struct msghdr own, *header = (void *)(messages->copy + i * messages->size);
        uint64_t address = messages->address + i * messages->size;
        if (!copy_in(&own, address, sizeof own))
            return;
        header->msg_name = own.msg_name;
        header->msg_control = own.msg_control;
        header->msg_iov = own.msg_iov;
        copy_out(address, header, messages->size);
    }
}

static bool is_among(const Syscall *call, const char *const *names)
{
    return g_strv_contains(names, call->name);
}

#define IS_AMONG(call, ...) is_among(call, (const char *const[]){__VA_ARGS__, NULL})

int64_t tagged_dispatch_pages(SyscallDispatcher *dispatch, Thread *thread, const Syscall *call,
                              const uint64_t *tagged_args)
{
    const uint64_t address_bits = UINT64_MAX >> thread->image->guest->page_tag_bits;
    if (call->args[0] != 'x' || tagged_args[0] <= address_bits ||
        !IS_AMONG(call, "mprotect", "munmap", "mremap", "madvise", "msync", "mincore", "mlock",
                  "mlock2", "munlock", "mbind"))
        return dispatch(thread, call, tagged_args);
    uint64_t args[SYSCALL_MAX_ARGS];
    memcpy(args, tagged_args, sizeof args);
    args[0] &= address_bits;
    return dispatch(thread, call, args);
}

int64_t tagged_dispatch(SyscallDispatcher *dispatch, Thread *thread, const Syscall *call,
                        const uint64_t *tagged_args)
{
    uint64_t args[SYSCALL_MAX_ARGS];
    memcpy(args, tagged_args, sizeof args);
    for (size_t i = 0; call->args[i]; i++)
        if (strchr("xsPL", call->args[i]))
            args[i] = access_untag(args[i]);
    /* A call that need not return has no structure to copy, and must leave nothing to free. */
    if (call->flags & SYSCALL_LEAVES)
        return dispatch(thread, call, args);

    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
    Messages messages = {0};
    if (IS_AMONG(call, "readv", "writev", "preadv", "pwritev", "preadv2", "pwritev2", "vmsplice",
                 "process_vm_readv", "process_vm_writev"))
        args[1] = untag_buffers(copies, args[1], args[2]);
    else if (IS_AMONG(call, "sendmsg", "recvmsg"))
        messages = (Messages){args[1], 1, sizeof(struct msghdr), NULL};
    else if (IS_AMONG(call, "sendmmsg", "recvmmsg"))
        messages =
            (Messages){args[1], MIN((uint32_t)args[2], UIO_MAXIOV), sizeof(struct mmsghdr), NULL};
    if (messages.count)
        args[1] = untag_messages(copies, &messages);
    int64_t result = dispatch(thread, call, args);
    if (!host_failed(result))
        return_messages(&messages);
    return result;
}
