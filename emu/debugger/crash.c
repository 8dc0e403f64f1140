#include "emu/debugger/crash.h"

#include "base/descriptors.h"
#include "base/text.h"
#include "debug/demangle.h"
#include "emu/common/log.h"
#include "emu/debugger/backtrace.h"
#include "emu/debugger/core.h"

#include <inttypes.h>

enum { REGISTERS_IN_A_LINE = 4 };

typedef struct {
    Thread *thread;
    const siginfo_t *info;
    const char *cause;
} Crash;

/* The general ones: in columns for the user, and in `brief` as a RecCrash has them. */
static void list_registers(const Thread *thread, GString *text, GString *brief)
{
    const ProcessImage *image = thread->image;
    g_autoptr(GArray) registers = registers_list(image->guest->registers, image->model.features);
    const Register *first = (const Register *)registers->data;
    for (unsigned i = 0; i < registers->len; i++) {
        uint64_t value = 0;
        if (strcmp(first[i].row->feature, first->row->feature) != 0)
            break;
        register_read(&first[i], thread->cpu, &value);
        g_string_append_printf(text, "%s  %-4s %016" PRIx64, i % REGISTERS_IN_A_LINE ? "" : "\n",
                               first[i].name, value);
        g_string_append_printf(brief, "%s%s=0x%" PRIx64, i ? " " : "", first[i].name, value);
    }
}

static void list_frame(GString *text, unsigned number, const RecFrame *frame)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *name = demangle(frame->function);
    g_string_printf(line, "  #%-2u 0x%" PRIx64 " in %s%s", number, frame->pc,
                    name
                        ?: *frame->function ? frame->function
                                            : "??",
                    frame->inlined ? " [inlined]" : "");
    if (*frame->file)
        g_string_append_printf(line, " at %s:%u", frame->file, frame->line);
    else if (*frame->module)
        g_string_append_printf(line, " (%s:0x%" PRIx64 ")", frame->module, frame->address);
    g_autofree char *plain = text_plain(line->str);
    g_string_append_printf(text, "\n%s", plain);
}

static void report(const Crash *crash)
{
    const Thread *thread = crash->thread;
    g_autoptr(Backtrace) trace = backtrace_new(thread->image, thread->cpu);
    const RecFrame *frames = (const RecFrame *)trace->frames->data;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) registers = g_string_new(NULL);
    list_registers(thread, text, registers);
    for (unsigned i = 0; i < trace->frames->len; i++)
        list_frame(text, i, &frames[i]);
    if (trace->cut_short)
        g_string_append_printf(text, "\n  (%s)", trace->cut_short);
    log_error("%s: registers and backtrace:%s", basename(thread->image->program), text->str);
    if (thread->rec)
        rec_crash(thread->rec,
                  &(RecCrash){crash->cause, registers->str, frames, trace->frames->len});
}

static void explain(void *data)
{
    const Crash *crash = data;
    report(crash);
    g_autoptr(GError) error = NULL;
    g_autofree char *core = core_write(crash->thread, crash->info, &error);
    g_autofree char *outcome = text_plain(error ? error->message : core ?: "");
    if (core || error)
        log_error("%s%s", core ? "core dumped to " : "no core file: ", outcome);
}

void crash_explain(Thread *thread, const siginfo_t *info, const char *cause)
{
    with_spare_descriptors(explain, &(Crash){thread, info, cause});
}
