#include "emu/linux/process_end.h"
#include "base/descriptors.h"
#include "emu/linux/observe/sampler.h"
#include "emu/linux/signal/signals.h"

#include "base/large.h"
#include "emu/common/log.h"
#include "emu/linux/exec/root.h"
#include "emu/linux/host/core_status.h"
#include "emu/linux/host/host.h"
#include "emu/linux/observe/code_log.h"
#include "emu/linux/task/hold.h"
#include "emu/linux/task/sharers.h"
#include "store/save/run.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* After process_rejoin, a mapping that keeps the run alive, whatever the guest closes. */
static void *hold = MAP_FAILED;

/* Whether all its borrowers can go on without it. One that is ending, or soon will as a vfork child
 * does, is better waited for. */
static bool release_borrowers(const Process *process, bool asks)
{
    int released = 0;
    for (Process *other = sharers_lock(); other; other = other->next_sharer)
        if (other->lender == process && !other->has_left)
            released += lifeline_ask(&other->lifeline, asks && other->threads ? other->pid : 0,
                                     signals_nudge);
    sharers_unlock();
    return released >= process->borrowers;
}

static bool others_stay(const Process *process)
{
    bool stay = process->borrowers;
    for (const Process *other = sharers_lock(); other; other = other->next_sharer)
        stay |= !other->has_left;
    sharers_unlock();
    return stay;
}

/* Those that stay in the address space must find none of its locks taken. The kernel lets only its
 * last user unshare it. */
static void leave_address_space(Thread *thread)
{
    enum { GRACE_MS = 20 };
    Process *process = thread->process;
    for (int waited = 0;
         waited < HOLD_PATIENCE_MS && !release_borrowers(process, waited >= GRACE_MS); waited++)
        hold_sleep(thread, 1000);
    pthread_mutex_lock(&process->reaping);
    process->has_left = true;
    process->is_last =
        !others_stay(process) && (!process->borrows_memory || unshare(CLONE_VM) == 0);
    if (!process->is_last)
        hold_siblings(thread);
}

void process_stop(Thread *thread, RecEnd how, int code)
{
    Process *process = thread->process;
    signals_block();
    if (process->debugger)
        process->debugger->ends(thread, how, code);
    lifeline_end(&process->lifeline);
    hold_lock_ending(thread);
    sampler_stop(thread);
    leave_address_space(thread);
    if (!thread->rec)
        return;
    bool freezes = process->is_last || !process->borrows_memory;
    if (freezes)
        jit_freeze(thread->image->jit);
    if (process->is_last)
        rec_leave_space(thread->rec, how == REC_END_EXEC);
    rec_end(thread->rec, how, code);
    if (freezes && !process->is_last)
        jit_thaw(thread->image->jit);
}

void process_resume(Thread *thread)
{
    if (thread->rec) {
        rec_end(thread->rec, REC_END_NONE, 0);
        if (thread->process->is_last)
            jit_thaw(thread->image->jit);
    }
    thread->process->has_left = false;
    hold_release_siblings(thread);
    pthread_mutex_unlock(&thread->process->reaping);
    sampler_start(thread);
    pthread_mutex_unlock(&thread->process->ending);
    signals_unblock(thread);
}

typedef struct {
    const Settings *settings;
    char *report;
    GError *error;
} Saving;

static void save_run(void *data)
{
    Saving *saving = data;
    store_run_end(saving->settings->recording, saving->settings->hottest, &saving->report,
                  &saving->error);
}

void process_leave_run(const Settings *settings)
{
    Saving saving = {settings, NULL, NULL};
    with_spare_descriptors(save_run, &saving);
    if (saving.error)
        log_error("%s", saving.error->message);
    else if (saving.report && log_is_open())
        log_printf("%s\n", g_strchomp(saving.report));
    g_clear_error(&saving.error);
    g_free(saving.report);
}

bool process_save(Thread *thread)
{
    /* Another process of the address space has the same recorder. */
    if (!thread->image->recorder || !thread->process->is_last)
        return false;
    const Settings *settings = &thread->image->settings;
    limits_lift();
    rec_release(thread->image->recorder);
    if (hold != MAP_FAILED)
        munmap(hold, 1);
    hold = MAP_FAILED;
    if (root_hides_recording(settings)) {
        if (thread->process->is_first)
            log_error("the store is outside the guest's root; the next tbstats will save the run");
        return false;
    }
    process_leave_run(settings);
    return !g_file_test(settings->recording, G_FILE_TEST_EXISTS);
}

void process_rejoin(const Thread *thread)
{
    int fd = thread->image->recorder && thread->process->is_last ? rec_hold(thread->image->recorder)
                                                                 : -1;
    if (fd < 0)
        return;
    hold = mmap(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0);
    close(fd);
}

/* For a process that will not resume. */
static void save_for_good(Thread *thread)
{
    if (thread->image->recorder && thread->process->is_last) {
        jit_release_memory(thread->image->jit);
        large_heap();
    }
    process_save(thread);
}

void process_exit(Thread *thread, int status)
{
    process_stop(thread, REC_END_EXIT, status & 0xff);
    save_for_good(thread);
    _exit(status);
}

/* A signal that programs use to end each other is no news, unless it cuts a profile short. */
static bool is_worth_telling(const Thread *thread, int signal)
{
    return signals_dump_core(signal) ||
           (thread->image->recorder && thread->process->is_first && signal != SIGPIPE);
}

static void explain_crash(Thread *thread, const siginfo_t *info, const char *cause)
{
    if (!thread->rec && thread->process->is_last) /* or process_stop has done it */
        jit_freeze(thread->image->jit);
    limits_lift();
    thread->image->explain_crash(thread, info, cause);
}

static void tell_death(Thread *thread, const siginfo_t *info)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    g_autofree char *shown = g_strescape(name, NULL);
    g_autofree char *who = thread->process->has_had_threads
                               ? g_strdup_printf("thread %d (%s): ", gettid(), shown)
                               : g_strdup("");
    g_autofree char *what = signals_describe(info);
    g_autofree char *where = code_log_describe(thread->image->guest, thread->cpu->pc);
    g_autofree char *cause = g_strdup_printf("%skilled by %s at %s", who, what, where);
    log_error("%s: %s", basename(thread->image->program), cause);
    if (thread->image->explain_crash && signals_dump_core(info->si_signo))
        explain_crash(thread, info, cause);
}

/* The host's core file would be the emulator's. Before Linux 5.16 it also kills all who share the
 * address space. */
static void limit_host_dump(const Process *process, int signal)
{
    if (process->is_last && signals_dump_core(signal) && core_status_prepare())
        return;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (process->is_last)
        prctl(PR_SET_DUMPABLE, 0);
}

void process_die(Thread *thread, const siginfo_t *info)
{
    int signal = info->si_signo;
    process_stop(thread, REC_END_SIGNAL, signal);
    if (is_worth_telling(thread, signal))
        tell_death(thread, info);
    save_for_good(thread);
    limit_host_dump(thread->process, signal);
    host_set_action(signal, (uintptr_t)SIG_DFL, 0);
    host_call(SYS_tgkill, getpid(), gettid(), signal);
    host_set_mask(SIG_UNBLOCK, signal_bit(signal));
    _exit(128 + signal); /* the first process of a pid namespace cannot signal itself */
}
