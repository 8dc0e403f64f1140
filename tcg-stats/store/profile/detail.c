#include "store/profile/detail.h"

#include <string.h>

struct DetailReader {
    Store *store;
    int run;
    uint64_t start;
    size_t size;
    uint8_t bytes[DETAIL_LARGEST_STRETCH];
};

DetailReader *detail_reader_new(Store *store, int run)
{
    DetailReader *reader = g_new0(DetailReader, 1);
    reader->store = store;
    reader->run = run;
    return reader;
}

void detail_reader_free(DetailReader *reader)
{
    g_free(reader);
}

static void load_stretch(DetailReader *reader, uint64_t place)
{
    g_autoptr(sqlite3_stmt) row =
        store_query(reader->store,
                    "SELECT start, details FROM detail_rows WHERE run = %d AND start <= %lld"
                    " ORDER BY start DESC LIMIT 1",
                    reader->run, (long long)place);
    if (!store_step(reader->store, row))
        return;
    const void *bytes = sqlite3_column_blob(row, 1);
    reader->start = sqlite3_column_int64(row, 0);
    reader->size = MIN((size_t)sqlite3_column_bytes(row, 1), sizeof reader->bytes);
    if (bytes)
        memcpy(reader->bytes, bytes, reader->size);
}

RecDetail *detail_read(DetailReader *reader, const ProfileTranslation *translation, GError **error)
{
    if (translation->detail - reader->start >= reader->size)
        load_stretch(reader, translation->detail);
    uint64_t offset = translation->detail - reader->start;
    RecDetail *detail = translation->detail && offset < reader->size
                            ? rec_detail_read(reader->bytes + offset, reader->size - offset)
                            : NULL;
    if (!detail) {
        store_fail(reader->store, "the IR and host code of translation %u are missing or damaged",
                   translation->id);
        store_ok(reader->store, error);
    }
    return detail;
}
