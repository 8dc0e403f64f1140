/* The part of ptrace that a leak checker needs: a borrower stops its lender's threads, and reads
 * their registers. The host's kernel knows nothing of it. */
#include "emu/common/log.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/linux/task/hold.h"
#include "emu/linux/task/roster.h"
#include "emu/linux/task/sharers.h"

#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int64_t Request(Thread *tracee, const uint64_t *args);

static bool is_traced(const Thread *tracee)
{
    return tracee->tracer == getpid();
}

static bool has_stop_to_report(const Thread *tracee)
{
    return is_traced(tracee) && !tracee->stop_is_reported;
}

/* Does the request under the lender's lock, for its thread `tid`, or with -1 for any that has a
 * stop to report. */
static int64_t ask(const Thread *thread, pid_t tid, Request *request, const uint64_t *args)
{
    int64_t result = -ESRCH;
    sharers_lock();
    Process *lender = thread->process->lender;
    if (lender && !lender->has_left) {
        lock_take(&lender->lock);
        Thread *tracee = lender->threads;
        while (tracee && (tid == -1 ? !has_stop_to_report(tracee) : tracee->tid != tid))
            tracee = tracee->older;
        result = tracee ? request(tracee, args) : result;
        lock_release(&lender->lock);
    }
    sharers_unlock();
    return result;
}

/* --- Requests --- */

static int64_t seize(Thread *tracee, const uint64_t *args G_GNUC_UNUSED)
{
    if (tracee->tracer)
        return -EPERM;
    tracee->tracer = getpid();
    tracee->stop_is_reported = false;
    hold_ask(tracee, HELD_BY_TRACER);
    return 0;
}

static int64_t check_rest(Thread *tracee, const uint64_t *args G_GNUC_UNUSED)
{
    return tracee->rests ? 0 : -EAGAIN;
}

static int64_t attach(Thread *thread, pid_t tid)
{
    thread->process->has_traced = true;
    int64_t result = ask(thread, tid, seize, NULL);
    if (result == -ESRCH && host_call(SYS_tkill, tid, 0) != -ESRCH)
        return -EPERM;
    if (result != 0)
        return result;
    while ((result = ask(thread, tid, check_rest, NULL)) == -EAGAIN)
        hold_sleep(thread, 50);
    return result;
}

static int64_t detach(Thread *tracee, const uint64_t *args)
{
    if (!is_traced(tracee))
        return -ESRCH;
    if (args[3] > SIGNAL_COUNT)
        return -EIO;
    if (args[3])
        host_call(SYS_tkill, tracee->tid, args[3]);
    tracee->tracer = 0;
    hold_release(tracee, HELD_BY_TRACER);
    return 0;
}

static int64_t kill_tracee(Thread *tracee, const uint64_t *args G_GNUC_UNUSED)
{
    return is_traced(tracee) ? host_call(SYS_tkill, tracee->tid, SIGKILL) : -ESRCH;
}

/* The sets are those of a core file. */
static int64_t give_registers(Thread *tracee, const uint64_t *args)
{
    const ProcessImage *image = tracee->image;
    const RegisterNote *note = image->guest->registers->notes;
    struct iovec room;
    if (!is_traced(tracee))
        return -ESRCH;
    if (!copy_in(&room, args[3], sizeof room))
        return -EFAULT;
    while (note->names && note->type != args[2])
        note++;
    g_autoptr(GArray) registers = registers_list(image->guest->registers, image->model.features);
    g_autoptr(GByteArray) set = g_byte_array_new();
    if (!note->names || !registers_append_note(set, registers, note, tracee->cpu))
        return -EINVAL;
    room.iov_len = MIN(room.iov_len, set->len);
    int64_t result = copy_result(0, (uintptr_t)room.iov_base, set->data, room.iov_len);
    return copy_result(result, args[3], &room, sizeof room);
}

int64_t sys_ptrace(Thread *thread, const uint64_t *args)
{
    pid_t tid = MAX((pid_t)args[1], 0);
    if (!thread->process->borrows_memory)
        return log_unsupported(-ENOSYS, "ptrace request", args[0]);
    switch (args[0]) {
    case PTRACE_ATTACH:
        return tid ? attach(thread, tid) : -ESRCH;
    case PTRACE_GETREGSET:
        return ask(thread, tid, give_registers, args);
    case PTRACE_DETACH:
        return ask(thread, tid, detach, args);
    case PTRACE_KILL:
        return ask(thread, tid, kill_tracee, args);
    default:
        return log_unsupported(-ENOSYS, "ptrace request", args[0]);
    }
}

/* --- Waiting --- */

static int64_t report_stop(Thread *tracee, const uint64_t *args)
{
    if (!has_stop_to_report(tracee))
        return -ESRCH;
    tracee->stop_is_reported = true;
    int64_t result = tracee->tid;
    if (args[1])
        result = copy_result(result, args[1], &(int){W_STOPCODE(SIGSTOP)}, sizeof(int));
    return args[3] ? copy_result(result, args[3], &(struct rusage){0}, sizeof(struct rusage))
                   : result;
}

int64_t sys_wait4(Thread *thread, const uint64_t *args)
{
    int64_t result =
        thread->process->has_traced ? ask(thread, (pid_t)args[0], report_stop, args) : -ESRCH;
    return result == -ESRCH ? syscall_forward(thread, SYS_wait4, args) : result;
}
