/* tbemu starts a guest process: a run's first, from the command line, or one that a guest exec'd.
 */
#include "debug/demangle.h"
#include "emu/common/hidden.h"
#include "emu/common/log.h"
#include "emu/debugger/crash.h"
#include "emu/debugger/gdb/listener.h"
#include "emu/debugger/gdb/stub.h"
#include "emu/guest.h"
#include "emu/linux/exec/emulator.h"
#include "emu/linux/exec/first_program.h"
#include "emu/linux/exec/handoff.h"
#include "emu/linux/exec/sharing.h"
#include "emu/linux/exec/stack_end.h"
#include "emu/linux/files/opened.h"
#include "emu/linux/files/path.h"
#include "emu/linux/host/host.h"
#include "emu/linux/host/room.h"
#include "emu/linux/memory/space.h"
#include "emu/linux/observe/calls.h"
#include "emu/linux/observe/code_log.h"
#include "emu/linux/observe/module.h"
#include "emu/linux/observe/perf.h"
#include "emu/linux/observe/sampler.h"
#include "emu/linux/observe/sites.h"
#include "emu/linux/proc/texts.h"
#include "emu/linux/process_end.h"
#include "emu/linux/signal/signals.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/linux/task/roster.h"
#include "emu/linux/task/sharers.h"
#include "emu/linux/thread.h"
#include "emu/options.h"
#include "ir/pack.h"
#include "store/db/wait.h"
#include "store/save/run.h"
#include "store/save/save_insns.h"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

/* QEMU's status for an ELF file that cannot be loaded. Its other failures give EXIT_FAILURE. */
enum { EXIT_CANNOT_LOAD = 255 };

typedef struct {
    Handoff handoff;
    ProgramStart start;
    Program program;
    int failure_status;
    int gdb; /* its connection, or -1 */
} Startup;

/* They last as long as the process, also if its first thread exits early. */
static ProcessImage image;
static const char *cpu_name;
static Process process = {
    .ending = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
    .reaping = PTHREAD_MUTEX_INITIALIZER,
    .thread_count = 1,
};
static Thread first_thread = {.process = &process, .image = &image};

/* --- The JIT's hooks --- */

static bool is_traced(uint64_t pc)
{
    CodePlace place;
    module_locate(pc, &place);
    return demangle_matches(rec_config(image.recorder)->pt.only, place.function);
}

static void on_translated(const RecRegion *region)
{
    code_log_region(&image, region);
    perf_region(region);
}

static void on_entering(const IrCpu *cpu, uint32_t mode, const void *host_code)
{
    code_log_entry(thread_self, cpu, mode, host_code);
}

static bool choose_site(uint64_t pc, RecSite *site, RecWord *words)
{
    return sites_choose(&image, pc, site, words);
}

static bool start_jit(GError **error)
{
    static char signal_stack[THREAD_SIGNAL_STACK];
    bool wants_regions =
        code_log_wants_regions() || image.settings.perfmap || image.settings.jitdump;
    JitConfig config = {
        .guest = image.guest->ir,
        .processor = image.settings.cpu,
        .options = image.settings.jit,
        .hooks.fetch = module_fetch,
        .hooks.traced = image.recorder && *rec_config(image.recorder)->pt.only ? is_traced : NULL,
        .hooks.choose_site = choose_site,
        .hooks.starts_function = calls_starts_function,
        .hooks.translated = wants_regions ? on_translated : NULL,
        .hooks.entering = code_log_wants_entries() ? on_entering : NULL,
        .recorder = image.recorder,
        .one_insn = image.settings.one_insn,
        .nochain = log_enabled(LOG_NOCHAIN),
    };
    if (image.recorder)
        config.hooks.same_function = calls_same_function;
    image.jit = jit_new(&config, error);
    space_set_jit(image.jit);
    return image.jit && (thread_attach(&first_thread, signal_stack, NULL) ||
                         fail(error, "out of memory for a thread"));
}

/* --- The program --- */

/* -cpu must suit the first program. Another guest's takes it if it can, and else its default. */
static bool choose_cpu(bool is_first, GError **error)
{
    const Guest *guest = image.guest;
    cpu_name = *image.settings.cpu ? image.settings.cpu : guest->default_cpu;
    if (is_first)
        return guest->parse_cpu(cpu_name, &image.model, error);
    if (guest->parse_cpu(cpu_name, &image.model, NULL))
        return true;
    cpu_name = guest->default_cpu;
    return guest->parse_cpu(cpu_name, &image.model, error);
}

static bool refuse_program(Startup *startup, int status, GError **error)
{
    startup->failure_status = status;
    g_prefix_error(error, "%s: ", startup->start.name);
    return false;
}

/* The file chooses the guest, and the guest the size of the address space. */
static bool open_program(Startup *startup, GError **error)
{
    int fd = startup->handoff.program_fd;
    ElfHeaders elf;
    ElfVerdict verdict = elf_read(fd, guests, &elf);
    if (verdict != ELF_GOOD) {
        (void)fail(error, "%s", elf.problem);
        return refuse_program(startup, verdict == ELF_NOT_ELF ? EXIT_FAILURE : EXIT_CANNOT_LOAD,
                              error);
    }
    image.guest = elf.guest;
    if (startup->handoff.changes_guest)
        settings_choose_sysroot(&image.settings, image.guest->ir->name);
    if (!space_init(stack_end_for(&elf, startup->start.environment), error))
        return false;
    if (program_open(&startup->program, &image, fd, error) < 0)
        return refuse_program(startup, EXIT_CANNOT_LOAD, error);
    if (!path_of_descriptor(fd, image.program) && !realpath(startup->start.name, image.program))
        g_strlcpy(image.program, startup->start.name, sizeof image.program);
    return true;
}

static bool load_program(Startup *startup, GError **error)
{
    if (!program_load(&startup->program, &startup->start, &image, &first_thread, error))
        return refuse_program(startup, EXIT_CANNOT_LOAD, error);
    program_close(&startup->program);
    hidden_copy(HIDDEN_PROGRAM, startup->handoff.program_fd);
    close(startup->handoff.program_fd);
    prctl(PR_SET_NAME, basename(startup->start.name));
    proc_publish(&image);
    return true;
}

/* --- A run's first process --- */

/* Without a `launch`, the run is like that of the recording, which is another guest's. Returns the
 * new recording, which the caller frees. */
static char *add_run(const Launch *launch, char **argv, GError **error)
{
    g_autofree char *command = options_quote(argv, g_strv_length(argv));
    g_autofree char *dialect = ir_dialect_text(image.guest->ir);
    StoreRunInfo info = {
        .command = command,
        .arch = image.guest->ir->name,
        .cpu = cpu_name,
        .sysroot = settings_sysroot(&image.settings),
        .dialect = dialect,
    };
    if (!launch)
        return store_run_begin_beside(image.settings.recording, info, error);
    info.label = launch->label;
    info.options = launch->as_given;
    info.config = launch->record;
    return store_run_begin(launch->store, &info, error);
}

static bool begin_run(const Launch *launch, GError **error)
{
    g_autofree char *recording = add_run(launch, launch->argv, error);
    if (!recording)
        return false;
    g_strlcpy(image.settings.recording, recording, sizeof image.settings.recording);
    if (launch->pt_note)
        log_printf("tbemu: %s\n", launch->pt_note);
    return true;
}

/* Ctrl-C must still end this, and leave no run behind. */
static bool wait_for_gdb(Startup *startup, const char *place, GError **error)
{
    startup->gdb = listener_accept(place, error);
    g_prefix_error(error, "-g: ");
    return startup->gdb >= 0;
}

static bool start_first(Startup *startup, char **argv, GError **error)
{
    static Launch launch;
    Handoff *handoff = &startup->handoff;
    if (!options_parse(argv, &launch, error))
        return false;
    if (launch.nothing_to_run)
        exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    *handoff = (Handoff){.hold_fd = -1,
                         .filters_fd = -1,
                         .is_first = true,
                         .repeatable = {.is_on = launch.repeatable, .random = launch.seed}};
    image.settings = launch.settings;
    handoff->signal_mask = host_set_mask(SIG_BLOCK, 0);
    limits_read(&handoff->limits);
    limits_lift();
    startup->start = (ProgramStart){launch.program, launch.argv, launch.environment};
    if (!first_program_open(&image, &startup->start, launch.has_sysroot, &handoff->program_fd,
                            error))
        return false;
    emulator_find(&image.settings, argv);
    if (image.settings.jitdump && !getcwd(image.settings.folder, sizeof image.settings.folder))
        return fail(error, "-jitdump: cannot name the current folder: %s", g_strerror(errno));
    bool needs_log = launch.log_path || launch.log_items || launch.statistics;
    if (!open_program(startup, error) || !choose_cpu(true, error) ||
        (needs_log && !log_open(launch.log_path, launch.log_items, error)) ||
        !perf_start(&image.settings, false, error) ||
        (launch.gdb && *launch.gdb && !wait_for_gdb(startup, launch.gdb, error)) ||
        (launch.statistics && !begin_run(&launch, error)))
        return false;
    if (launch.argv0)
        launch.argv[0] = (char *)launch.argv0;
    return true;
}

/* --- Every process --- */

/* A run is of one guest, so this process leaves its run and begins another in the same store. */
static void change_run(Startup *startup)
{
    g_autoptr(GError) error = NULL;
    hidden_close(HIDDEN_RECORDING); /* the old run's */
    g_autofree char *recording = add_run(NULL, startup->start.argv, &error);
    if (!recording)
        log_error("%s; %s is not recorded", error->message, image.program);
    close(startup->handoff.hold_fd);
    startup->handoff.hold_fd = -1;
    startup->handoff.parent = 0;
    process_leave_run(&image.settings);
    g_strlcpy(image.settings.recording, recording ?: "", sizeof image.settings.recording);
}

static bool start_after_exec(Startup *startup, char **argv, GError **error)
{
    startup->start = (ProgramStart){.name = startup->handoff.name, .argv = argv};
    if (!handoff_read(&startup->handoff, &startup->start.environment, error))
        return false;
    /* binfmt_misc adds words of its own, and can open the program once more. */
    startup->start.argv += g_strv_length(argv) - startup->handoff.argc;
    if (getauxval(AT_EXECFD))
        close((int)getauxval(AT_EXECFD));
    image.settings = startup->handoff.settings;
    if (startup->handoff.filters_fd >= 0)
        first_thread.filters = filters_load(startup->handoff.filters_fd);
    root_adopt(&process, &startup->handoff.root);
    opened_as(startup->handoff.program_fd, startup->handoff.file);
    log_adopt(&startup->handoff.log);
    perf_restart(&image.settings, startup->handoff.has_perf_files);
    if (!open_program(startup, error) || !choose_cpu(false, error))
        return false;
    if (startup->handoff.changes_guest && *image.settings.recording)
        change_run(startup);
    return true;
}

/* Without samples, the timer may still be needed to look for `tbstats control`. */
static unsigned tick_rate(const RecConfig *config)
{
    enum { CONTROL_RATE = 100 };
    return config->sample_hz ?: rec_can_be_controlled(config) ? CONTROL_RATE : 0;
}

/* Only a run's first process is stopped by a recording that cannot be opened: in any other, the
 * guest has begun, and its result must not change. */
static bool join_recording(const Handoff *handoff, GError **error)
{
    g_autofree char *program = g_strconcat(handoff->root.path, image.program, NULL);
    if (*image.settings.recording)
        image.recorder = rec_open(image.settings.recording, handoff->parent, program, error);
    if (handoff->hold_fd >= 0)
        close(handoff->hold_fd);
    if (*error && (handoff->parent || handoff->changes_guest)) {
        log_error("%s; %s is not recorded, so the run is truncated", (*error)->message,
                  image.program);
        image.settings.recording[0] = '\0';
        g_clear_error(error);
    }
    sampler_init(image.recorder ? tick_rate(rec_config(image.recorder)) : 0);
    return !*error;
}

static bool start(Startup *startup, char **argv, GError **error)
{
    const Handoff *handoff = &startup->handoff;
    image.guests = guests;
    image.explain_crash = crash_explain;
    process.hidden = hidden_table();
    bool by_exec = handoff_is_waiting();
    if (!(by_exec ? start_after_exec : start_first)(startup, argv, error))
        return false;
    host_set_mask(SIG_BLOCK, UINT64_MAX);
    room_init();
    if (!join_recording(handoff, error) || !start_jit(error))
        return false;
    if (by_exec)
        sharing_after_exec(image.jit, handoff->library_fd);
    process.is_first = handoff->is_first;
    process.limits = handoff->limits;
    first_thread.signals.mask = handoff->signal_mask;
    signals_init(&process);
    repeatable_load(handoff->repeatable);
    if (repeatable_is_on())
        image.guest->set_clock(repeatable_now);
    if (!load_program(startup, error))
        return false;
    limits_restore(&process.limits);
    return startup->gdb < 0 || stub_start(&first_thread, startup->gdb, error);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    static Startup startup = {.failure_status = EXIT_FAILURE, .gdb = -1};
    GError *error = NULL;
    store_announce_waits(log_error);
    for (const Guest *const *guest = guests; *guest; guest++)
        save_insns_learn((*guest)->ir->name, (*guest)->describe);
    if (!start(&startup, argv, &error)) {
        log_error("%s", error->message);
        if (first_thread.cpu)
            process_exit(&first_thread, startup.failure_status);
        _exit(startup.failure_status);
    }
    roster_join(&first_thread);
    sharers_start(&process);
    syscall_serve(&first_thread);
    /* The other threads go on, and the last of them ends the process. */
    thread_release(&first_thread);
    host_call(SYS_exit, 0);
}
