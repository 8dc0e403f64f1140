/* execve of guest programs, scripts and host programs. Whatever can fail is tried before the
 * process is stopped, so that the guest gets the error. */
#include "base/descriptors.h"
#include "emu/common/hidden.h"
#include "emu/common/log.h"
#include "emu/linux/exec/emulator.h"
#include "emu/linux/exec/handoff.h"
#include "emu/linux/exec/loader.h"
#include "emu/linux/exec/sharing.h"
#include "emu/linux/files/host_program.h"
#include "emu/linux/files/path.h"
#include "emu/linux/files/script.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/proc/exe.h"
#include "emu/linux/process_end.h"
#include "emu/linux/signal/signals.h"
#include "emu/linux/syscall/syscall.h"
#include "store/save/run.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

/* Linux's limits. */
enum { MAX_STRING = 128 << 10, MAX_STRINGS = 6 << 20 };

/* How a host's interpreter is told of its script. */
typedef struct {
    char host_path[PATH_MAX + 32];
    char **word; /* the one of argv that names it */
} ScriptName;

typedef struct {
    const ProcessImage *image;
    ScriptChain chain;        /* with argv */
    char **environment;       /* its strings and argv's are the guest's, where they lie */
    char **host_environment;  /* room for ours and one more */
    char name[PATH_MAX + 32]; /* for AT_EXECFN */
    int folder, flags;        /* with `path`, the file that is to run */
    Path path;
    int fd; /* open on it, or -1 if it is the host's and cannot be read */
    bool changes_guest;
    ScriptName script_names[SCRIPT_MAX_DEPTH];
} Exec;

/* --- Arguments --- */

static int64_t string_size(uint64_t address)
{
    char chunk[1024];
    for (int64_t size = 0; size < MAX_STRING; size += sizeof chunk) {
        int64_t length = copy_string_in(chunk, address + size, sizeof chunk);
        if (length != -ENAMETOOLONG)
            return length < 0 ? length : size + length + 1;
    }
    return -E2BIG;
}

/* Checks an array of strings, takes its size from *room, and returns its length or -errno. */
static int64_t count_strings(uint64_t array, int64_t *room)
{
    for (int64_t count = 0; array; count++) {
        uint64_t string = 0;
        if (!copy_in(&string, array + count * sizeof string, sizeof string))
            return -EFAULT;
        if (!string)
            return count;
        int64_t size = string_size(string);
        if (size < 0)
            return size;
        if ((*room -= size + (int64_t)sizeof string) < 0)
            return -E2BIG;
    }
    return 0;
}

static int64_t read_arguments(Thread *thread, Exec *exec, uint64_t argv, uint64_t environment)
{
    rlim_t stack = thread->process->limits.of[RLIMIT_STACK].rlim_cur;
    int64_t room = (int64_t)CLAMP(stack / 4, MAX_STRING, MAX_STRINGS);
    int64_t argc = count_strings(argv, &room);
    int64_t envc = argc < 0 ? argc : count_strings(environment, &room);
    if (envc < 0)
        return envc;
    /* An empty argv gets one word. */
    char **words =
        g_new0(char *, SCRIPT_MAX_WORDS + (argc + 2) + (envc + 1) + (g_strv_length(environ) + 2));
    thread->exec_memory = words;
    exec->chain.argv = words + SCRIPT_MAX_WORDS;
    exec->environment = exec->chain.argv + argc + 2;
    exec->host_environment = exec->environment + envc + 1;
    exec->chain.argv[0] = "";
    bool copied = copy_in(exec->chain.argv, argv, argc * sizeof(char *)) &&
                  copy_in(exec->environment, environment, envc * sizeof(char *));
    for (char **string = exec->chain.argv; copied && string < exec->environment + envc; string++)
        *string = guest_pointer(access_untag((uintptr_t)*string));
    return copied ? 0 : -EFAULT;
}

/* --- Finding what to run --- */

/* A name for the file that needs no folder descriptor. */
static void name_file(const Exec *exec, const char *path, char *name, size_t room)
{
    if (exec->folder == AT_FDCWD || path[0] == '/')
        g_strlcpy(name, path, room);
    else
        g_snprintf(name, room, "/dev/fd/%d%s%s", exec->folder, *path ? "/" : "", path);
}

/* Only exec can tell. Linux opens the file before it reads argv, apart from 5.9 to 6.7, and this
 * argv cannot be read. */
static bool is_being_written(const Exec *exec)
{
    return host_call(SYS_execveat, exec->folder, (uintptr_t)exec->path.host, UINT64_MAX, 0,
                     exec->flags) == -ETXTBSY;
}

/* Opens anew the file that exec->folder is open on. Without /proc, a copy of that must do. */
static int reopen(const Exec *exec)
{
    char name[32];
    snprintf(name, sizeof name, "/proc/thread-self/fd/%d", exec->folder);
    int fd = open(name, O_RDONLY | O_CLOEXEC);
    return fd < 0 && errno != EACCES ? fcntl(exec->folder, F_DUPFD_CLOEXEC, 0) : fd;
}

static int open_file(Exec *exec)
{
    struct stat status;
    if (!(exec->flags & AT_SYMLINK_NOFOLLOW) &&
        proc_exe_follow_links(exec->image, exec->folder, exec->path.host, exec->path.buffer))
        exec->path.host = exec->path.buffer;
    const char *name = exec->path.host;
    if (fstatat(exec->folder, exec->path.host, &status, exec->flags) != 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return S_ISLNK(status.st_mode) ? -ELOOP : -EACCES;
    if (faccessat(exec->folder, name, X_OK, AT_EACCESS | (*name ? 0 : AT_EMPTY_PATH)) != 0)
        return -errno;
    if (is_being_written(exec))
        return -ETXTBSY;
    exec->fd = *name ? openat(exec->folder, name, O_RDONLY | O_CLOEXEC) : reopen(exec);
    return exec->fd < 0 && errno != EACCES ? -errno : 0;
}

static void close_file(Exec *exec)
{
    if (exec->fd >= 0)
        close(exec->fd);
    exec->fd = -1;
}

/* Whether the file's name needs a descriptor that the exec closes. */
static bool loses_name(const Exec *exec)
{
    return exec->folder != AT_FDCWD && exec->path.guest[0] != '/' &&
           fcntl(exec->folder, F_GETFD) == FD_CLOEXEC;
}

/* A ScriptOpener, whose `fd` is exec->fd. */
static int open_interpreter(void *context, const char *interpreter, char **word,
                            int *fd G_GNUC_UNUSED)
{
    Exec *exec = context;
    if (loses_name(exec))
        return -ENOENT;
    ScriptName *script = &exec->script_names[exec->chain.count];
    script->word = word;
    name_file(exec, exec->path.host, script->host_path, sizeof script->host_path);
    exec->folder = AT_FDCWD;
    exec->flags = 0;
    path_look_up(&exec->path, exec->image, AT_FDCWD, interpreter, true);
    close_file(exec);
    return open_file(exec);
}

static int find_program(Exec *exec)
{
    exec->chain.name = exec->name;
    return open_file(exec) ?: script_follow(&exec->chain, &exec->fd, open_interpreter, exec);
}

/* --- Running it --- */

static void admit_loss(const Exec *exec, int64_t result)
{
    g_autoptr(GError) error = NULL;
    log_error("%s: %s; the run was saved for this exec, so the rest is not recorded and the run is "
              "truncated",
              exec->name, g_strerror((int)-result));
    if (!store_run_truncate(exec->image->settings.recording, &error))
        log_error("%s", error->message);
}

static int64_t run_host_program(Thread *thread, Exec *exec)
{
    for (unsigned i = 0; i < exec->chain.count; i++)
        *exec->script_names[i].word = exec->script_names[i].host_path;
    if (thread->filters)
        log_unsupported(0, "seccomp filters on a host program", thread->filters->count);
    host_program_trim_environment(exec->environment);
    bool finished = process_save(thread);
    /* A handler could not be counted then, so a signal is now the new program's. */
    uint64_t given_up = finished ? ~thread->signals.mask : 0;
    SignalAction actions[SIGNAL_COUNT + 1];
    Process replaced = {.actions = memcpy(actions, thread->process->actions, sizeof actions)};
    signals_clear_handlers(&replaced, given_up);
    limits_impose(&thread->process->limits);
    lifeline_untie(&thread->process->lifeline);
    host_set_mask(SIG_SETMASK, thread->signals.mask);
    int64_t result =
        blocking_call(thread, SYS_execveat, exec->folder, (uintptr_t)exec->path.host,
                      (uintptr_t)exec->chain.argv, (uintptr_t)exec->environment, exec->flags);
    host_set_mask(SIG_BLOCK, UINT64_MAX);
    limits_lift();
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        if (given_up & signal_bit(signal))
            signals_install(thread->process, signal);
    if (!finished)
        process_rejoin(thread);
    else if (result != HOST_RESTART)
        admit_loss(exec, result);
    return result;
}

static int64_t run_emulator(const Thread *thread, Exec *exec, const Handoff *handoff)
{
    int fd = handoff_write(handoff, exec->environment);
    if (fd < 0)
        return fd;
    char variable[sizeof HANDOFF_VARIABLE + 16];
    snprintf(variable, sizeof variable, HANDOFF_VARIABLE "=%d", fd);
    exec->host_environment[0] = variable;
    memcpy(exec->host_environment + 1, environ, g_strv_length(environ) * sizeof(char *));
    lifeline_untie(&thread->process->lifeline);
    int64_t result =
        emulator_exec(&exec->image->settings, exec->fd, exec->chain.argv, exec->host_environment);
    close(fd);
    return result;
}

static int64_t run_guest_program(Thread *thread, Exec *exec)
{
    const Process *process = thread->process;
    int filters_fd = thread->filters ? filters_save(thread->filters) : -1;
    if (thread->filters && filters_fd < 0)
        return filters_fd;
    Handoff handoff = {
        .filters_fd = filters_fd,
        .program_fd = exec->fd,
        .settings = thread->image->settings,
        .log = log_save(),
        .hold_fd = thread->rec ? rec_hold(thread->image->recorder) : -1,
        .library_fd = hidden_get(HIDDEN_LIBRARY),
        .parent = thread->rec ? rec_process(thread->rec) : 0,
        .is_first = process->is_first,
        .changes_guest = exec->changes_guest,
        .has_perf_files = !process->borrows_memory,
        .signal_mask = thread->signals.mask,
        .limits = process->limits,
        .repeatable = repeatable_save(),
        .argc = g_strv_length(exec->chain.argv),
    };
    g_strlcpy(handoff.name, exec->name, sizeof handoff.name);
    g_strlcpy(handoff.file, exec->path.host, sizeof handoff.file);
    root_save(process, &handoff.root);
    fcntl(handoff.program_fd, F_SETFD, 0);
    fcntl(handoff.log.fd, F_SETFD, 0);
    fcntl(handoff.library_fd, F_SETFD, 0);
    int64_t result = run_emulator(thread, exec, &handoff);
    fcntl(handoff.log.fd, F_SETFD, FD_CLOEXEC);
    fcntl(handoff.library_fd, F_SETFD, FD_CLOEXEC);
    root_adopt(NULL, &handoff.root);
    if (handoff.hold_fd >= 0)
        close(handoff.hold_fd);
    if (filters_fd >= 0)
        close(filters_fd);
    return result;
}

static int check_guest_program(Exec *exec)
{
    Program program;
    int result = program_open(&program, exec->image, exec->fd, NULL);
    exec->changes_guest = result == 0 && program.main.guest != exec->image->guest;
    program_close(&program);
    return result;
}

static bool is_for_host(const Exec *exec)
{
    return exec->fd < 0 || host_program_is(exec->fd);
}

static int find_and_check(Exec *exec)
{
    return find_program(exec)
               ?: is_for_host(exec) ? host_program_check(exec->fd)
                                    : check_guest_program(exec);
}

static int64_t run(Thread *thread, Exec *exec)
{
    int refusal = find_and_check(exec);
    if (refusal)
        return refusal;
    bool for_host = is_for_host(exec);
    if (!signals_quiesce(thread))
        return HOST_RESTART;
    if (!for_host)
        sharing_before_exec(thread);
    process_stop(thread, REC_END_EXEC,
                 for_host || exec->changes_guest ? STORE_EXEC_LEAVES : STORE_EXEC_JOINS);
    signals_hand_over(thread);
    int64_t result = for_host ? run_host_program(thread, exec) : run_guest_program(thread, exec);
    lifeline_tie(&thread->process->lifeline);
    signals_take_back(thread);
    process_resume(thread);
    return result;
}

/* --- With a table of descriptors that is full, or that another process shares ---
 *
 * Starting tbemu takes descriptors. Linux gives an exec a table of its own and closes some of them,
 * so we can do that early, once a rehearsal on a copy of the table has shown that it will succeed.
 */

/* Returns whether there is enough room then. */
static bool close_doomed(const Exec *exec)
{
    enum { WANTED = 32, NEEDED = 6 };
    const char *name = basename(exec->path.host);
    int named = g_ascii_isdigit(*name) ? (int)strtol(name, NULL, 10) : -1; /* as in /dev/fd */
    int room = 0;
    for (int fd = getdtablesize() - 1; fd >= 0 && room < WANTED; fd--) {
        int flags = fcntl(fd, F_GETFD);
        bool closes = flags == FD_CLOEXEC && !hidden_is(fd) && fd != exec->folder && fd != named;
        room += flags < 0 || (closes && close(fd) == 0);
    }
    return room >= NEEDED;
}

typedef struct {
    Exec *exec;
    int result;
} Rehearsal;

static void rehearse_apart(void *data)
{
    Rehearsal *rehearsal = data;
    if (close_doomed(rehearsal->exec))
        rehearsal->result = find_and_check(rehearsal->exec);
    close_file(rehearsal->exec);
}

static int64_t rehearse(Thread *thread G_GNUC_UNUSED, Exec *exec)
{
    Rehearsal rehearsal = {exec, -EMFILE};
    with_copy_of_descriptors(rehearse_apart, &rehearsal);
    return rehearsal.result;
}

/* Neither a handler nor another thread must see the descriptors go. */
static int64_t make_room_and_run(Thread *thread, Exec *exec)
{
    if (!signals_quiesce(thread))
        return HOST_RESTART;
    hold_lock_ending(thread);
    hold_siblings(thread);
    if (thread->process->shares_descriptors)
        unshare(CLONE_FILES);
    close_doomed(exec);
    int64_t result = run(thread, exec);
    hold_release_siblings(thread);
    pthread_mutex_unlock(&thread->process->ending);
    signals_unblock(thread);
    return result;
}

/* --- The system calls --- */

static int64_t attempt(Thread *thread, const uint64_t *args,
                       int64_t (*action)(Thread *thread, Exec *exec))
{
    Exec exec = {.image = thread->image, .folder = (int)args[0], .flags = (int)args[4], .fd = -1};
    int64_t result = path_read(&exec.path, exec.image, exec.folder, args[1],
                               !(exec.flags & AT_SYMLINK_NOFOLLOW));
    if (result == 0) {
        name_file(&exec, exec.path.guest, exec.name, sizeof exec.name);
        result = read_arguments(thread, &exec, args[2], args[3]);
    }
    if (result == 0)
        result = action(thread, &exec);
    close_file(&exec);
    g_clear_pointer(&thread->exec_memory, g_free);
    return result;
}

int64_t sys_execveat(Thread *thread, const uint64_t *args)
{
    if ((int)args[4] & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW))
        return -EINVAL;
    limits_lift();
    bool is_plain = !thread->process->shares_descriptors && has_spare_descriptors();
    int64_t result = is_plain ? 0 : attempt(thread, args, rehearse);
    if (result == 0 || result == -EMFILE)
        result = attempt(thread, args, is_plain || result ? run : make_room_and_run);
    limits_restore(&thread->process->limits);
    return result;
}

int64_t sys_execve(Thread *thread, const uint64_t *args)
{
    return sys_execveat(thread, (uint64_t[]){(uint64_t)AT_FDCWD, args[0], args[1], args[2], 0});
}
