/* The recorder's processes and threads, and what a thread reports of itself. */
#include "record/write/recorder.h"

#include "base/bytes.h"
#include "base/soft_limit.h"
#include "pt/packets/marker.h"

#include <fcntl.h>
#include <unistd.h>

/* --- Processes --- */

/* Gives the process an id, and a space of its own unless it has one. Returns its entry, or NULL. */
static RecProcessEntry *add_process(Recorder *recorder, RecProcessEntry *process)
{
    process->id = ++recorder->log.header->processes;
    process->space = process->space ? process->space : process->id;
    process->pid = getpid();
    process->end = REC_END_NONE;
    size_t name_size = strlen(recorder->program) + 1;
    RecProcessEntry *entry = rec_begin(recorder, REC_ENTRY_PROCESS, sizeof *entry + name_size);
    if (!entry)
        return NULL;
    process->entry = entry->entry;
    *entry = *process;
    memcpy(entry->program, recorder->program, name_size);
    rec_entry_end(&recorder->entries, &entry->entry);
    return entry;
}

static void start_space(Recorder *recorder, RecProcessEntry *process)
{
    lock_release(&recorder->lock);
    recorder->entries = (RecStream){.kind = REC_EXTENT_ENTRIES};
    recorder->details = (RecStream){.kind = REC_EXTENT_DETAILS};
    recorder->counts = (RecStream){.kind = REC_EXTENT_COUNTS};
    recorder->loan_stream = (RecStream){.kind = REC_EXTENT_LOANS};
    recorder->loans = NULL;
    recorder->process_entry = add_process(recorder, process);
    recorder->process = process->id;
}

static const char *find_sysroot(const RecHeader *header)
{
    ByteReader facts = bytes_reader(header + 1, header->facts_size);
    for (int i = 0; i < REC_FACT_SYSROOT; i++)
        bytes_string(&facts);
    const char *sysroot = bytes_string(&facts);
    return sysroot[0] ? sysroot : NULL;
}

static void free_thread(void *data)
{
    RecThread *thread = data;
    g_array_unref(thread->used);
    g_free(thread);
}

Recorder *rec_open(const char *path, uint32_t parent, const char *program, GError **error)
{
    g_autofree Recorder *recorder = g_new0(Recorder, 1);
    if (!rec_log_join(&recorder->log, path, error))
        return NULL;
    recorder->config = recorder->log.header->config;
    recorder->sysroot = find_sysroot(recorder->log.header);
    recorder->addresses_are_limited = soft_limit(RLIMIT_AS) != RLIM_INFINITY;
    recorder->folder = g_strdup(path);
    recorder->program = g_strdup(program);
    recorder->stacks = stacks_new();
    recorder->threads = g_ptr_array_new();
    recorder->spare_threads = g_ptr_array_new_with_free_func(free_thread);
    recorder->unwatched = rec_lines_new();
    start_space(recorder, &(RecProcessEntry){.parent = parent, .by_exec = parent != 0});
    return g_steal_pointer(&recorder);
}

void rec_close(Recorder *recorder)
{
    g_assert(recorder->threads->len == 0);
    rec_log_clear(&recorder->log);
    g_ptr_array_unref(recorder->threads);
    g_ptr_array_unref(recorder->spare_threads);
    g_array_unref(recorder->unwatched);
    stacks_free(recorder->stacks);
    g_free(recorder->folder);
    g_free(recorder->program);
    g_free(recorder);
}

const RecConfig *rec_config(const Recorder *recorder)
{
    return &recorder->config;
}

const char *rec_folder(const Recorder *recorder)
{
    return recorder->folder;
}

RecMarkers rec_markers(const Recorder *recorder)
{
    return trace_markers(&recorder->config.pt);
}

uint32_t rec_process(const RecThread *thread)
{
    return thread->process;
}

static void retire_events(RecThread *thread)
{
    rec_stream_retire(&thread->recorder->log, &thread->stops.stream);
    rec_stream_retire(&thread->recorder->log, &thread->samples.stream);
}

/* The other threads can still take samples, so they keep their streams. */
void rec_leave_space(RecThread *thread, bool may_resume)
{
    Recorder *recorder = thread->recorder;
    if (!may_resume && recorder->log.header->processes == 1)
        return; /* no process can follow */
    lock_take(&recorder->lock);
    for (unsigned i = 0; i < recorder->threads->len; i++)
        rec_counters_retire(recorder->threads->pdata[i], may_resume);
    for (unsigned i = 0; i < recorder->spare_threads->len; i++) {
        rec_counters_retire(recorder->spare_threads->pdata[i], false);
        retire_events(recorder->spare_threads->pdata[i]);
    }
    retire_events(thread);
    rec_stream_retire(&recorder->log, &recorder->entries);
    rec_stream_retire(&recorder->log, &recorder->details);
    rec_stream_retire(&recorder->log, &recorder->counts);
    rec_stream_retire(&recorder->log, &recorder->loan_stream);
    lock_release(&recorder->lock);
}

void rec_end(RecThread *thread, RecEnd how, int code)
{
    Recorder *recorder = thread->recorder;
    if (how == REC_END_SIGNAL && thread->trace)
        trace_mark(thread->trace, MARKER_FATAL);
    lock_take(&recorder->lock);
    for (unsigned i = 0; how != REC_END_NONE && i < recorder->threads->len; i++) {
        const RecThread *each = recorder->threads->pdata[i];
        if (each->trace && each->process == thread->process)
            trace_flush(each->trace);
    }
    RecProcessEntry *entry = thread->process_entry;
    if (entry) {
        entry->code = code;
        entry->ended_us = g_get_real_time();
        atomic_thread_fence(memory_order_release);
        entry->end = how;
    }
    lock_release(&recorder->lock);
}

int rec_hold(Recorder *recorder)
{
    int fd = rec_log_hold(recorder->folder);
    if (fd >= 0)
        fcntl(fd, F_SETFD, 0);
    return fd;
}

void rec_release(Recorder *recorder)
{
    rec_log_leave(&recorder->log);
}

/* --- Threads --- */

static void forget_storage(RecThread *thread)
{
    thread->segment = (RecSegment){0};
    g_array_set_size(thread->used, 0);
    thread->stops = (RecEvents){.stream.kind = REC_EXTENT_STOPS};
    thread->samples = (RecEvents){.stream.kind = REC_EXTENT_SAMPLES};
    thread->call_streams =
        (CallStreams){{.kind = REC_EXTENT_CALL_NODES}, {.kind = REC_EXTENT_ROUTES}};
    thread->interval_stream = (RecStream){.kind = REC_EXTENT_INTERVALS};
}

/* Needs the lock. */
static void add_thread(RecThread *thread, uint32_t process, RecProcessEntry *process_entry)
{
    Recorder *recorder = thread->recorder;
    thread->id = ++recorder->log.header->threads;
    thread->process = process;
    thread->process_entry = process_entry;
    RecThreadEntry *entry = thread->entry = rec_begin(recorder, REC_ENTRY_THREAD, sizeof *entry);
    if (entry) {
        *entry = (RecThreadEntry){entry->entry, thread->id, process, gettid(), 0, 0};
        rec_entry_end(&recorder->entries, &entry->entry);
    }
    g_ptr_array_add(recorder->threads, thread);

    const RecPtConfig *pt = &recorder->config.pt;
    thread->trace = pt->source == REC_PT_NONE
                        ? NULL
                        : trace_open(recorder->folder, pt, process, thread->memory.cursor);
    if (thread->trace && !trace_is_kept(thread->trace))
        recorder->log.header->truncated = true;
}

static RecThread *take_thread(Recorder *recorder)
{
    GPtrArray *spare = recorder->spare_threads;
    if (spare->len)
        return g_ptr_array_steal_index_fast(spare, spare->len - 1);
    RecThread *thread = g_new0(RecThread, 1);
    thread->recorder = recorder;
    thread->used = rec_lines_new();
    forget_storage(thread);
    return thread;
}

RecThread *rec_thread_new(Recorder *recorder, RecThreadMemory memory, RecThread *vfork_parent)
{
    lock_take(&recorder->lock);
    RecThread *thread = take_thread(recorder);
    thread->memory = memory;
    thread->phase = REC_PHASE_DISPATCH;
    thread->held = false;
    thread->epoch = 0;
    if (vfork_parent) {
        RecProcessEntry child = {.parent = vfork_parent->process, .space = recorder->process};
        RecProcessEntry *entry = add_process(recorder, &child);
        add_thread(thread, child.id, entry);
    } else {
        add_thread(thread, recorder->process, recorder->process_entry);
    }
    lock_release(&recorder->lock);
    rec_follow_start(thread, vfork_parent);
    return thread;
}

void rec_thread_free(RecThread *thread)
{
    Recorder *recorder = thread->recorder;
    lock_take(&recorder->lock);
    TraceWriter *trace = g_steal_pointer(&thread->trace);
    if (trace)
        trace_close(trace);
    rec_follow_end(thread);
    rec_counters_collect(thread);
    thread->entry = NULL;
    g_ptr_array_remove_fast(recorder->threads, thread);
    g_ptr_array_add(recorder->spare_threads, thread);
    lock_release(&recorder->lock);
}

void rec_fork_prepare(RecThread *thread)
{
    lock_take(&thread->recorder->lock);
    stacks_lock(thread->recorder->stacks);
}

void rec_fork_parent(RecThread *thread)
{
    stacks_unlock(thread->recorder->stacks);
    lock_release(&thread->recorder->lock);
}

void rec_fork_child(RecThread *thread)
{
    Recorder *recorder = thread->recorder;
    stacks_unlock(recorder->stacks);
    for (unsigned i = 0; i < recorder->threads->len; i++) {
        RecThread *each = recorder->threads->pdata[i];
        if (each->trace)
            trace_abandon(g_steal_pointer(&each->trace));
        if (each != thread) /* Its follower may have been changing, and so cannot be freed. */
            free_thread(each);
    }
    g_ptr_array_set_size(recorder->threads, 0);
    g_ptr_array_set_size(recorder->spare_threads, 0);
    forget_storage(thread);

    start_space(recorder, &(RecProcessEntry){.parent = thread->process,
                                             .forked_from = recorder->process,
                                             .inherited_counters = recorder->counter_count});
    add_thread(thread, recorder->process, recorder->process_entry);
    rec_follow_restart(thread);
    if (thread->trace && thread->phase != REC_PHASE_DISPATCH)
        trace_phase(thread->trace, thread->phase);
}

/* --- The counted part --- */

const _Atomic uint32_t *rec_control(const Recorder *recorder)
{
    return &recorder->log.header->control;
}

_Atomic uint32_t *rec_control_answer(RecThread *thread)
{
    return thread->entry ? &thread->entry->obeys : NULL;
}

void rec_count_stop(RecThread *thread)
{
    if (thread->trace && !thread->held)
        trace_mark(thread->trace, MARKER_OUTSIDE);
    thread->held = true;
}

void rec_count_start(RecThread *thread, uint64_t pc, unsigned epoch)
{
    if (thread->follower && thread->held)
        follower_start_again(thread->follower, pc);
    thread->epoch = (uint16_t)epoch;
    thread->held = false;
}

/* --- What a thread reports --- */

static void count_event(RecThread *thread, RecEvents *events, uint32_t translation, int position,
                        int offset)
{
    RecEvent **recent = &events->recent[(translation * 31 + position + offset) % REC_EVENT_SLOTS];
    RecEvent *event = *recent;
    if (event && event->translation == translation && event->position == position &&
        event->offset == offset && event->thread == thread->id) {
        event->count++;
        return;
    }
    event = rec_stream_reserve(&thread->recorder->log, &events->stream, sizeof *event);
    if (!event)
        return;
    *event = (RecEvent){1, thread->id, translation, position, offset};
    rec_stream_commit(&events->stream, sizeof *event);
    *recent = event;
}

void rec_stop(RecThread *thread, uint32_t translation, int retired)
{
    count_event(thread, &thread->stops, translation, retired, 0);
}

/* `position` is the instruction of a translation, or with none a phase. */
static void count_sample(RecThread *thread, uint32_t translation, int position, int offset)
{
    if (!thread->held)
        count_event(thread, &thread->samples, translation, position,
                    translation ? offset : thread->epoch);
}

RecPhase rec_phase(RecThread *thread, RecPhase phase)
{
    RecPhase before = thread->phase;
    thread->phase = phase;
    if (thread->trace)
        trace_phase(thread->trace, phase);
    return before;
}

void rec_system_call(RecThread *thread, uint64_t number)
{
    if (thread->trace)
        trace_mark(thread->trace, MARKER_CALL + MIN(number, MARKER_CALL_NUMBERS - 1));
    rec_phase(thread, REC_PHASE_SYSCALL);
}

void rec_end_trace(RecThread *thread)
{
    if (thread->trace)
        trace_stop_all(thread->trace);
}

void rec_sample(RecThread *thread, uint32_t translation, unsigned insn, int offset,
                const uint8_t *cursor)
{
    /* Code that the JIT generated for no block only leads from one to the next. */
    RecPhase phase = thread->phase == REC_PHASE_CODE ? REC_PHASE_DISPATCH : thread->phase;
    count_sample(thread, translation, translation ? (int)insn : (int)phase, offset);
    if (thread->trace)
        trace_tick(thread->trace, cursor);
}

void rec_sample_probe(RecThread *thread, const uint8_t *cursor)
{
    count_sample(thread, 0, REC_PHASE_PROBES, 0);
    if (thread->trace)
        trace_tick(thread->trace, cursor);
}

void rec_sample_draining(RecThread *thread)
{
    count_sample(thread, 0, REC_PHASE_DRAIN, 0);
}

bool rec_trace_fault(RecThread *thread, const void *address)
{
    return thread->trace && trace_fault(thread->trace, address);
}

void rec_trace_ptwrite(RecThread *thread, uint64_t payload, unsigned size)
{
    if (thread->trace)
        trace_ptwrite(thread->trace, payload, size);
}

static void write_word(RecThread *thread, uint64_t word, unsigned size)
{
    RecPtSource source = thread->recorder->config.pt.source;
    if (source == REC_PT_SOFT || source == REC_PT_TRAP)
        rec_trace_ptwrite(thread, word, size);
    else if (size == sizeof word)
        __asm__ volatile("ptwrite %0" : : "a"(word));
    else
        __asm__ volatile("ptwrite %0" : : "a"((uint32_t)word));
}

void rec_trace_access(RecThread *thread, uint32_t site, uint64_t address, uint64_t value)
{
    write_word(thread, MARKER_SITE + site, sizeof site);
    write_word(thread, address, sizeof address);
    write_word(thread, value, sizeof value);
}

void rec_trace_registers(RecThread *thread, uint32_t translation, const uint64_t *globals,
                         unsigned count)
{
    write_word(thread, MARKER_SITE + REC_REGS_SITE, sizeof(uint32_t));
    write_word(thread, translation, sizeof *globals);
    for (unsigned i = 0; i < count; i++)
        write_word(thread, globals[i], sizeof *globals);
}

void rec_trace_syscall_write(RecThread *thread, RecSyscallWrite write, const uint8_t *bytes)
{
    uint64_t header[sizeof write / sizeof(uint64_t)];
    if (thread->held)
        return;
    memcpy(header, &write, sizeof write);
    write_word(thread, MARKER_SITE + REC_SYSCALL_SITE, sizeof(uint32_t));
    for (size_t i = 0; i < G_N_ELEMENTS(header); i++)
        write_word(thread, header[i], sizeof *header);
    while (write.size) {
        uint64_t word = 0;
        unsigned size = rec_piece_size(&write);
        memcpy(&word, bytes, size);
        write_word(thread, word, sizeof word);
        bytes += size;
        write.address += size;
        write.size -= size;
    }
}
