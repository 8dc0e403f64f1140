#include "store/save/save_crashes.h"

#include "base/bytes.h"
#include "store/db/rows.h"

/* Returns whether there was any. */
static bool add_text(Rows *rows, ByteReader *data)
{
    const char *text = bytes_string(data);
    rows_text(rows, *text ? text : NULL);
    return *text;
}

static void save_frames(Store *store, int run, const RecCrashEntry *crash, ByteReader *data)
{
    g_auto(Rows) rows = rows_new(store, "frame_rows", run, 0);
    for (uint32_t i = 0; i < crash->frame_count && data->left; i++) {
        rows_number(&rows, crash->process);
        rows_number(&rows, i);
        rows_number(&rows, (int64_t)bytes_leb128(data));
        bool in_module = add_text(&rows, data);
        rows_number_if(&rows, in_module, (int64_t)bytes_leb128(data));
        add_text(&rows, data);
        bool has_source = add_text(&rows, data);
        rows_number_if(&rows, has_source, (uint32_t)bytes_leb128(data));
        rows_number(&rows, bytes_leb128(data) != 0);
    }
}

void save_crashes(Store *store, int run, const Recording *recording)
{
    for (size_t place = 0; place < recording_count(recording, REC_ENTRY_CRASH); place++) {
        const RecCrashEntry *crash = recording_item(recording, REC_ENTRY_CRASH, place);
        if (crash != recording_find(recording, REC_ENTRY_CRASH, crash->process))
            continue; /* only damage gives a process two */
        ByteReader data = bytes_reader(crash->data, crash->entry.size - sizeof *crash);
        g_auto(Rows) rows = rows_new(store, "crash_rows", run, 0);
        rows_number(&rows, crash->process);
        rows_number(&rows, crash->thread);
        add_text(&rows, &data);
        add_text(&rows, &data);
        save_frames(store, run, crash, &data);
    }
}
