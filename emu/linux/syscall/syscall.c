#include "emu/linux/syscall/syscall.h"
#include "emu/linux/observe/sampler.h"
#include "emu/linux/observe/sites.h"
#include "emu/linux/signal/signals.h"
#include "emu/linux/syscall/descriptors.h"
#include "emu/linux/syscall/outputs.h"
#include "emu/linux/syscall/seccomp.h"
#include "emu/linux/syscall/tagged.h"
#include "emu/linux/thread.h"

#include "emu/common/hidden.h"
#include "emu/common/log.h"
#include "emu/linux/files/path.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/observe/strace.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>

#ifndef SYS_fchmodat2
#define SYS_fchmodat2 452
#endif

static const Syscall table[] = {
#define HOST(number, name, args) [number] = {#name, args, NULL, 0, SYS_##name},
#define FLAGGED(number, name, args, flags) [number] = {#name, args, sys_##name, flags, 0},
#define OWN(number, name, args) FLAGGED(number, name, args, 0)
#define MISSING(number, name) [number] = {#name, "", NULL, SYSCALL_MISSING, 0},
    SYSCALLS(HOST, OWN, FLAGGED) MISSING_SYSCALLS(MISSING)};

static const Syscall *find(const Guest *guest, uint64_t number)
{
    return number < G_N_ELEMENTS(table) && table[number].name ? &table[number]
                                                              : guest->find_syscall(number);
}

static int64_t refuse(const Syscall *call, uint64_t number)
{
    if (log_enabled(LOG_UNIMP))
        log_printf("Unsupported syscall: %" PRIu64 "%s%s%s\n", number, call ? " (" : "",
                   call ? call->name : "", call ? ")" : "");
    return -ENOSYS;
}

static int64_t invoke(Thread *thread, const Syscall *call, const uint64_t *args)
{
    return call->handler ? call->handler(thread, args)
                         : syscall_forward(thread, call->host_number, args);
}

static int64_t invoke_with_paths(Thread *thread, const Syscall *call, uint64_t *args)
{
    Path paths[2], *path = paths;
    const char *flags = strchr(call->args, 'a');
    bool follows = !flags || !(args[flags - call->args] & AT_SYMLINK_NOFOLLOW);
    for (size_t i = 0; call->args[i]; i++) {
        if ((call->args[i] != 'P' && call->args[i] != 'L') || !args[i])
            continue;
        int folder = i && call->args[i - 1] == 'd' ? (int)args[i - 1] : AT_FDCWD;
        int64_t result =
            path_read(path, thread->image, folder, args[i], follows && call->args[i] == 'P');
        if (host_failed(result))
            return result;
        args[i] = (uintptr_t)path++->host;
    }
    return invoke(thread, call, args);
}

/* Linux restarts the others whatever the handler's flags. */
static bool can_fail_by_signal(const Syscall *call, const uint64_t *args)
{
    int command = (int)args[1] & FUTEX_CMD_MASK;
    if (call->handler == sys_futex)
        return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
    return !(call->flags & SYSCALL_LEAVES);
}

static int64_t dispatch_untagged(Thread *thread, const Syscall *call, const uint64_t *guest_args)
{
    uint64_t args[SYSCALL_MAX_ARGS];
    memcpy(args, guest_args, sizeof args);
    bool has_paths = false;
    for (size_t i = 0; call->args[i]; i++) {
        if ((call->args[i] == 'f' || call->args[i] == 'd') && hidden_is((int)args[i]))
            args[i] = (uint64_t)-1;
        if (call->args[i] == 'O')
            args[i] = syscall_open_flags(thread->image->guest, args[i]);
        has_paths |= call->args[i] == 'P' || call->args[i] == 'L';
    }
    thread->signals.restart_is_open = false;
    int64_t result = has_paths ? invoke_with_paths(thread, call, args) : invoke(thread, call, args);
    if (result == HOST_RESTART && thread->signals.restart_is_open &&
        can_fail_by_signal(call, args) && signals_forbid_restart(thread)) {
        thread->signals.broke_wait = false;
        return -EINTR;
    }
    /* The host can be interrupted by a reserved signal that the guest blocks or ignores. */
    if (result == -EINTR && thread->signals.attention && !signals_are_due(thread))
        return HOST_RESTART;
    return result;
}

static int64_t dispatch(Thread *thread, const Syscall *call, const uint64_t *args)
{
    if (access_tag_bits)
        return tagged_dispatch(dispatch_untagged, thread, call, args);
    return thread->image->guest->page_tag_bits
               ? tagged_dispatch_pages(dispatch_untagged, thread, call, args)
               : dispatch_untagged(thread, call, args);
}

/* A call that finds no free descriptor has had no effect, and can be made again. */
static int64_t dispatch_beside_hidden(Thread *thread, const Syscall *call, uint64_t number,
                                      const uint64_t *args)
{
    descriptors_make_way(thread, number, args);
    int64_t result = dispatch(thread, call, args);
    while (result == -EMFILE && descriptors_free_last(thread, number, args))
        result = dispatch(thread, call, args);
    return result;
}

static int64_t dispatch_and_trace(Thread *thread, const Syscall *call, uint64_t number,
                                  const uint64_t *args)
{
    bool is_traced = sites_want_call(thread);
    if (!is_traced && !thread->process->debugger)
        return dispatch_beside_hidden(thread, call, number, args);
    MadeCall made = {
        .thread = thread, .name = call->name, .is_traced = is_traced, .number = number};
    memcpy(made.args, args, sizeof made.args);
    outputs_prepare(&made);
    made.result = dispatch_beside_hidden(thread, call, number, args);
    outputs_trace(&made);
    return made.result;
}

/* Makes the call that the thread's registers ask for. False if the thread has ended. */
static bool make_call(Thread *thread)
{
    const Guest *guest = thread->image->guest;
    uint64_t *registers = thread->cpu->globals, number = registers[guest->syscall_number];
    const Syscall *call = find(guest, number);
    StraceLine line;
    if (log_enabled(LOG_STRACE))
        strace_begin(&line, call, number, &registers[guest->syscall_args]);

    if (thread->rec)
        rec_system_call(thread->rec, number);
    sampler_hold();
    int64_t result = 0;
    if (seccomp_allows(thread, &result))
        result = !call || call->flags & SYSCALL_MISSING
                     ? refuse(call, number)
                     : dispatch_and_trace(thread, call, number, &registers[guest->syscall_args]);
    sampler_release(thread);
    lifeline_check(&thread->process->lifeline);
    if (thread->rec)
        rec_phase(thread->rec, REC_PHASE_DISPATCH);

    if (result == SYSCALL_THREAD_ENDED || result == SYSCALL_NO_RESULT)
        return result == SYSCALL_NO_RESULT;
    if (log_enabled(LOG_STRACE))
        strace_end(&line, call, result);
    if (result == HOST_RESTART)
        thread_restart_call(thread);
    else
        registers[guest->syscall_result] = (uint64_t)result;
    return true;
}

void syscall_serve(Thread *thread)
{
    thread_begin(thread);
    do
        thread_run_to_call(thread);
    while (make_call(thread));
}
