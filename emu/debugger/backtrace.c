#include "emu/debugger/backtrace.h"

#include "debug/line_map.h"
#include "emu/debugger/prologue.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/observe/module.h"
#include "emu/linux/signal/signals.h"

enum { MOST_CALLS = 100, MOST_INLINED = 32, LONGEST_NAME = 1024 };

/* A module's debug information. Both are NULL if its file cannot be read. */
typedef struct {
    LineMap *lines;
    CallFrames *frames;
} ModuleInfo;

typedef struct {
    const ProcessImage *image;
    Backtrace *trace;
    GHashTable *modules; /* of ModuleInfo, by Module */
    FrameMachine machine;
    FrameRegisters frame;
    bool has_called; /* its pc is a return address, so its code is just before that */
} Unwinder;

static void free_info(void *pointer)
{
    ModuleInfo *info = pointer;
    g_clear_pointer(&info->frames, call_frames_free);
    g_clear_pointer(&info->lines, line_map_free);
    g_free(info);
}

static const ModuleInfo *info_at(Unwinder *unwinder, uint64_t pc)
{
    static const ModuleInfo none;
    Mapping mapping;
    RecOrigin origin;
    const Symbols *symbols = module_symbols_at(pc, &origin);
    if (!symbols || !module_find(pc, &mapping))
        return &none;
    Module *module = mapping.module;
    ModuleInfo *info = g_hash_table_lookup(unwinder->modules, module);
    if (info)
        return info;
    info = g_new(ModuleInfo, 1);
    info->lines = line_map_open(module->path, symbols->build_id, module->sysroot, NULL);
    info->frames = info->lines ? call_frames_new(line_map_file(info->lines)) : NULL;
    g_hash_table_insert(unwinder->modules, module, info);
    return info;
}

/* --- Naming a frame --- */

static const char *keep(Backtrace *trace, const char *text)
{
    return g_string_chunk_insert_len(trace->strings, text, (gssize)strnlen(text, LONGEST_NAME));
}

static void add_frames(Unwinder *unwinder, const CodePlace *place, const ModuleInfo *info)
{
    Backtrace *trace = unwinder->trace;
    LineFrame lines[MOST_INLINED];
    unsigned count =
        info->lines ? line_map_frames(info->lines, place->address, lines, MOST_INLINED) : 0;
    for (unsigned i = 0; i < MAX(count, 1); i++) {
        bool inlined = i + 1 < count;
        RecFrame frame = {
            .pc = unwinder->frame.pc,
            .address = place->address + unwinder->has_called,
            .module = keep(trace, place->module ?: ""),
            .function = keep(trace, inlined ? lines[i].inlined : place->function),
            .file = keep(trace, count ? lines[i].file : ""),
            .line = count ? (uint32_t)lines[i].line : 0,
            .inlined = inlined,
        };
        g_array_append_val(trace->frames, frame);
    }
}

/* --- From a frame to the next --- */

static void start_from(Unwinder *unwinder, const IrCpu *cpu)
{
    const Abi *abi = unwinder->image->guest->abi;
    unwinder->frame = (FrameRegisters){.pc = cpu->pc};
    unwinder->has_called = false;
    for (unsigned number = 0; number < FRAME_REGISTERS; number++) {
        unsigned global = (unsigned)abi->dwarf_register(number);
        frame_set(&unwinder->frame, number, cpu->globals[global]);
        if (global == abi->stack_pointer)
            unwinder->machine.stack_pointer = number;
    }
}

static CallerSearch leave_handler(Unwinder *unwinder)
{
    RecFrame frame = {unwinder->frame.pc, 0, "", BACKTRACE_SIGNAL, "", 0, false};
    g_array_append_val(unwinder->trace->frames, frame);
    _Alignas(16) uint8_t saved[GUEST_MAX_SIGNAL_FRAME] = {0};
    if (!copy_in(saved, unwinder->frame.values[unwinder->machine.stack_pointer],
                 unwinder->image->model.signal_frame_size))
        return CALLER_LOST;
    IrCpu cpu = {0};
    SignalContext context;
    unwinder->image->guest->leave_handler(saved, &cpu, &context);
    start_from(unwinder, &cpu);
    return CALLER_FOUND;
}

/* Only a function that has called none can share its caller's stack pointer. */
static bool is_further_out(const Unwinder *unwinder, const FrameRegisters *caller)
{
    unsigned stack_pointer = unwinder->machine.stack_pointer;
    uint64_t from = unwinder->frame.values[stack_pointer], to = caller->values[stack_pointer];
    return to > from || (to == from && !unwinder->has_called);
}

static CallerSearch leave_function(Unwinder *unwinder)
{
    const ProcessImage *image = unwinder->image;
    uint64_t pc = unwinder->frame.pc - unwinder->has_called;
    const ModuleInfo *info = info_at(unwinder, pc);
    CodePlace place;
    module_locate(pc, &place);
    add_frames(unwinder, &place, info);

    FrameRegisters caller;
    CallerSearch result = info->frames
                              ? call_frames_unwind(info->frames, &unwinder->machine, place.address,
                                                   &unwinder->frame, &caller)
                              : CALLER_UNDESCRIBED;
    if (result == CALLER_UNDESCRIBED &&
        prologue_unwind(image->guest->abi, *place.function ? pc - place.offset : 0,
                        unwinder->has_called, image->sigreturn, &unwinder->frame, &caller))
        result = CALLER_FOUND;
    if (result != CALLER_FOUND)
        return result;
    if (!caller.pc || !is_further_out(unwinder, &caller))
        return caller.pc ? CALLER_LOST : CALLER_NONE;
    unwinder->frame = caller;
    unwinder->has_called = true;
    return CALLER_FOUND;
}

Backtrace *backtrace_new(const ProcessImage *image, const IrCpu *cpu)
{
    static const char *const reasons[] = {
        [CALLER_FOUND] = "there are more callers",
        [CALLER_NONE] = NULL,
        [CALLER_LOST] = "the stack is damaged from here on",
        [CALLER_UNDESCRIBED] = "its caller cannot be found",
    };
    Backtrace *trace = g_new(Backtrace, 1);
    trace->frames = g_array_new(false, false, sizeof(RecFrame));
    trace->strings = g_string_chunk_new(LONGEST_NAME);
    g_autoptr(GHashTable) modules = g_hash_table_new_full(NULL, NULL, NULL, free_info);
    Unwinder unwinder = {image, trace, modules, .machine.read = copy_in};
    start_from(&unwinder, cpu);
    CallerSearch result = CALLER_FOUND;
    for (int calls = 0; result == CALLER_FOUND && calls < MOST_CALLS; calls++)
        result = signals_is_sigreturn(image->guest, unwinder.frame.pc) ? leave_handler(&unwinder)
                                                                       : leave_function(&unwinder);
    trace->cut_short = reasons[result];
    return trace;
}

void backtrace_free(Backtrace *trace)
{
    g_array_unref(trace->frames);
    g_string_chunk_free(trace->strings);
    g_free(trace);
}
