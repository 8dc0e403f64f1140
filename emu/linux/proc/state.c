#include "emu/linux/proc/state.h"

#include "emu/linux/proc/lines.h"
#include "emu/linux/proc/memory.h"

#include <inttypes.h>

enum { KIB_IN_PAGE = GUEST_PAGE / 1024 };

static uint64_t signals_with(const Subject *subject, bool handler)
{
    uint64_t set = 0;
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++) {
        uint64_t action = subject->actions[signal].handler;
        if (handler ? action > (uintptr_t)SIG_IGN : action == (uintptr_t)SIG_IGN)
            set |= signal_bit(signal);
    }
    return set;
}

static uint64_t signals_pending(const Subject *subject, uint64_t in_host)
{
    const Thread *thread = &subject->thread;
    uint64_t tick = thread->sampler.running ? signal_bit(SAMPLER_SIGNAL) : 0;
    return (in_host & ~tick) | thread->signals.pending;
}

static uint64_t signals_blocked(const Subject *subject)
{
    const ThreadSignals *signals = &subject->thread.signals;
    return signals->is_waiting ? signals->wait_mask : signals->mask;
}

static unsigned count_threads(const Subject *subject)
{
    return MAX(subject->process.thread_count, 1) + subject->process.has_zombie;
}

/* --- stat and statm --- */

static void set_fields(char **fields, unsigned first, const uint64_t *values, size_t count)
{
    for (char **field = fields + first - STAT_STATE; count--; field++) {
        g_free(*field);
        *field = g_strdup_printf("%" PRIu64, *values++);
    }
}

#define SET_FIELDS(fields, first, ...)                         \
    set_fields(fields, first, (const uint64_t[]){__VA_ARGS__}, \
               G_N_ELEMENTS(((const uint64_t[]){__VA_ARGS__})))

static void mend_stat(char **fields, const Subject *subject)
{
    const ProcessImage *image = &subject->image;
    const ImageBounds *bounds = &image->bounds;
    MemoryUse use = proc_memory_use(subject);
    SET_FIELDS(fields, STAT_SIZE, use.size * 1024);
    SET_FIELDS(fields, STAT_RESIDENT, use.resident / KIB_IN_PAGE);
    if (!subject->is_whole)
        return;
    SET_FIELDS(fields, STAT_THREADS, count_threads(subject));
    SET_FIELDS(fields, STAT_CODE, bounds->code, bounds->code_end, bounds->stack_pointer);
    SET_FIELDS(fields, STAT_PENDING,
               signals_pending(subject, proc_stat_field(fields, STAT_PENDING)) & INT32_MAX,
               signals_blocked(subject) & INT32_MAX, signals_with(subject, false) & INT32_MAX,
               signals_with(subject, true) & INT32_MAX);
    SET_FIELDS(fields, STAT_DATA, bounds->data, bounds->data_end, bounds->heap, image->arguments,
               image->environment, image->environment, image->environment_end);
}

void proc_print_stat(GString *out, const Subject *subject, char **lines)
{
    g_auto(GStrv) fields = proc_stat_fields(lines, out);
    if (!fields)
        return;
    mend_stat(fields, subject);
    g_autofree char *mended = g_strjoinv(" ", fields);
    g_string_append_printf(out, "%s\n", mended);
}

void proc_print_statm(GString *out, const Subject *subject, char **lines G_GNUC_UNUSED)
{
    MemoryUse use = proc_memory_use(subject);
    g_string_append_printf(out, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " 0 %" PRIu64 " 0\n",
                           use.size / KIB_IN_PAGE, use.resident / KIB_IN_PAGE,
                           (use.resident - use.anonymous) / KIB_IN_PAGE,
                           use.program_code / KIB_IN_PAGE, (use.data + use.stack) / KIB_IN_PAGE);
}

/* --- status --- */

static uint64_t host_value(char **lines, const char *key, int base)
{
    return strtoull(proc_value(lines, key) ?: "", NULL, base);
}

/* How far the host's figure has fallen from its peak. */
static uint64_t fall(char **lines, const char *peak, const char *now)
{
    return MAX(host_value(lines, peak, 10), host_value(lines, now, 10)) -
           host_value(lines, now, 10);
}

G_GNUC_PRINTF(3, 4) static void set_value(char **lines, const char *key, const char *format, ...)
{
    while (*lines && !g_str_has_prefix(*lines, key))
        lines++;
    if (!*lines)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *value = g_strdup_vprintf(format, args);
    va_end(args);
    g_free(*lines);
    *lines = g_strconcat(key, "\t", value, NULL);
}

static void mend_memory(char **lines, const Subject *subject)
{
    MemoryUse use = proc_memory_use(subject);
    const struct {
        const char *key;
        uint64_t kib;
    } rows[] = {
        {"VmPeak:", use.size + fall(lines, "VmPeak:", "VmSize:")},
        {"VmSize:", use.size},
        {"VmHWM:", use.resident + fall(lines, "VmHWM:", "VmRSS:")},
        {"VmRSS:", use.resident},
        {"RssAnon:", use.anonymous},
        {"RssFile:", use.resident - use.anonymous - use.shared_memory},
        {"RssShmem:", use.shared_memory},
        {"VmData:", use.data},
        {"VmStk:", use.stack},
        {"VmExe:", use.program_code},
        {"VmLib:", use.library_code},
        {"VmSwap:", use.swapped},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        set_value(lines, rows[i].key, "%8" PRIu64 " kB", rows[i].kib);
}

static void mend_signals(char **lines, const Subject *subject)
{
    set_value(lines, "SigPnd:", "%016" PRIx64,
              signals_pending(subject, host_value(lines, "SigPnd:", 16)));
    set_value(lines, "SigBlk:", "%016" PRIx64, signals_blocked(subject));
    set_value(lines, "SigIgn:", "%016" PRIx64, signals_with(subject, false));
    set_value(lines, "SigCgt:", "%016" PRIx64, signals_with(subject, true));
}

/* The host's filters apply too. */
static void mend_seccomp(char **lines, const Subject *subject)
{
    if (subject->thread.owes_no_new_privileges)
        set_value(lines, "NoNewPrivs:", "1");
    if (subject->filter_count || subject->thread.is_strict)
        set_value(lines, "Seccomp:", "%d",
                  subject->filter_count ? SECCOMP_MODE_FILTER : SECCOMP_MODE_STRICT);
    set_value(lines, "Seccomp_filters:", "%" PRIu64,
              host_value(lines, "Seccomp_filters:", 10) + subject->filter_count);
}

void proc_print_status(GString *out, const Subject *subject, char **lines)
{
    mend_memory(lines, subject);
    if (subject->is_whole) {
        set_value(lines, "Threads:", "%u", count_threads(subject));
        mend_signals(lines, subject);
        mend_seccomp(lines, subject);
    }
    if (subject->thread.tracer)
        set_value(lines, "TracerPid:", "%d", subject->thread.tracer);
    for (; *lines; lines++)
        if (!g_str_has_prefix(*lines, "x86_"))
            g_string_append_printf(out, "%s\n", *lines);
}

/* --- The rest --- */

enum { LIMIT_NAME_WIDTH = 26, LIMIT_WIDTH = 21 };

static void print_limit(GString *out, rlim_t limit)
{
    if (limit == RLIM_INFINITY)
        g_string_append_printf(out, "%-*s", LIMIT_WIDTH, "unlimited");
    else
        g_string_append_printf(out, "%-*lu", LIMIT_WIDTH, limit);
}

/* A heading, and then a line for each resource in turn. */
void proc_print_limits(GString *out, const Subject *subject, char **lines)
{
    const size_t units = LIMIT_NAME_WIDTH + 2 * LIMIT_WIDTH;
    for (uint32_t resource = -1; *lines; lines++, resource++) {
        bool is_kept = limits_keep(resource) && strlen(*lines) > units;
        if (is_kept) {
            g_string_append_len(out, *lines, LIMIT_NAME_WIDTH);
            print_limit(out, subject->process.limits.of[resource].rlim_cur);
            print_limit(out, subject->process.limits.of[resource].rlim_max);
        }
        g_string_append_printf(out, "%s\n", *lines + (is_kept ? units : 0));
    }
}

/* "running", or a call's number and arguments, or -1 for none; and then the stack pointer and pc.
 */
void proc_print_syscall(GString *out, const Subject *subject, char **lines)
{
    const Guest *guest = &subject->guest;
    const uint64_t *registers = subject->cpu.globals;
    if (!*lines || strcmp(*lines, "running") == 0) {
        g_string_append(out, "running\n");
        return;
    }
    bool in_call = **lines != '-';
    g_string_append_printf(out, "%d", in_call ? (int)registers[guest->syscall_number] : -1);
    for (unsigned i = 0; in_call && i < SYSCALL_MAX_ARGS; i++)
        g_string_append_printf(out, " 0x%" PRIx64, registers[guest->syscall_args + i]);
    g_string_append_printf(out, " 0x%" PRIx64 " 0x%" PRIx64 "\n", registers[guest->stack_pointer],
                           subject->cpu.pc);
}

/* Each timer's lines start with its id. */
void proc_print_timers(GString *out, const Subject *subject, char **lines)
{
    for (bool is_hidden = false; *lines; lines++) {
        if (g_str_has_prefix(*lines, "ID:"))
            is_hidden = subject_has_id(subject->timers, (int)host_value(lines, "ID:", 10));
        if (!is_hidden)
            g_string_append_printf(out, "%s\n", *lines);
    }
}
