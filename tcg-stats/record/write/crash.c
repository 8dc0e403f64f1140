/* Records a crash, as a RecCrashEntry. */
#include "record/write/recorder.h"

#include "base/bytes.h"

static void append_string(GString *out, const char *text)
{
    g_string_append_len(out, text, (gssize)strlen(text) + 1);
}

void rec_crash(RecThread *thread, const RecCrash *crash)
{
    g_autoptr(GString) data = g_string_new(NULL);
    append_string(data, crash->cause);
    append_string(data, crash->registers);
    for (const RecFrame *frame = crash->frames; frame < crash->frames + crash->frame_count;
         frame++) {
        bytes_append_leb128(data, frame->pc);
        append_string(data, frame->module);
        bytes_append_leb128(data, frame->address);
        append_string(data, frame->function);
        append_string(data, frame->file);
        bytes_append_leb128(data, frame->line);
        bytes_append_leb128(data, frame->inlined);
    }
    Recorder *recorder = thread->recorder;
    lock_take(&recorder->lock);
    RecCrashEntry *entry = rec_begin(recorder, REC_ENTRY_CRASH, sizeof *entry + data->len);
    if (entry) {
        *entry = (RecCrashEntry){entry->entry, thread->process, thread->id, crash->frame_count};
        memcpy(entry->data, data->str, data->len);
        rec_entry_end(&recorder->entries, &entry->entry);
    }
    lock_release(&recorder->lock);
}
