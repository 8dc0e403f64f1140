#include "record/trace/trace.h"

#include "record/trace/source.h"

#include <errno.h>

RecMarkers trace_markers(const RecPtConfig *config)
{
    if (config->source == REC_PT_NONE)
        return REC_MARKERS_NONE;
    return config->source == REC_PT_SOFT ? REC_MARKERS_STORES : REC_MARKERS_PTWRITE;
}

TraceWriter *trace_open(const char *folder, const RecPtConfig *config, uint32_t process,
                        uint8_t **cursor)
{
    TraceFiles files;
    trace_files_open(&files, folder, config, process);
    bool software = config->source == REC_PT_SOFT || config->source == REC_PT_TRAP;
    TraceWriter *writer =
        software ? trace_software_new(&files, cursor) : trace_hardware_new(&files);
    trace_phase(writer, REC_PHASE_DISPATCH);
    return writer;
}

bool trace_is_kept(const TraceWriter *writer)
{
    return writer->files.made;
}

static void release(TraceWriter *writer, bool inherited)
{
    writer->source->release(writer, inherited);
    trace_files_close(&writer->files);
    g_free(writer);
}

void trace_close(TraceWriter *writer)
{
    writer->source->finish(writer);
    release(writer, false);
}

void trace_abandon(TraceWriter *writer)
{
    trace_files_after_fork();
    release(writer, true);
}

void trace_flush(TraceWriter *writer)
{
    writer->source->flush(writer);
}

void trace_phase(TraceWriter *writer, RecPhase phase)
{
    int saved = errno;
    writer->source->phase(writer, phase);
    errno = saved;
}

void trace_stop_all(TraceWriter *writer)
{
    writer->files.run->stopping = true;
}

void trace_mark(TraceWriter *writer, uint32_t marker)
{
    int saved = errno;
    writer->source->mark(writer, marker);
    errno = saved;
}

void trace_tick(TraceWriter *writer, const uint8_t *cursor)
{
    int saved = errno;
    writer->source->tick(writer, cursor);
    errno = saved;
}

bool trace_fault(TraceWriter *writer, const void *address)
{
    int saved = errno;
    bool ours = writer->source->fault && writer->source->fault(writer, address);
    errno = saved;
    return ours;
}

void trace_ptwrite(TraceWriter *writer, uint64_t payload, unsigned size)
{
    int saved = errno;
    if (writer->source->ptwrite)
        writer->source->ptwrite(writer, payload, size);
    errno = saved;
}
