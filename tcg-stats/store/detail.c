#include "store/detail.h"

#include "store/rows.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#include <zstd.h>

enum { COMPRESSION_LEVEL = 1, LARGEST_FRAME = 1 << 20 };

/* --- Saving --- */

struct DetailPacker {
    int fd;
    const SortKey *stretches; /* see REC_LIST_DETAILS */
    size_t count;
    GBytes **frames; /* NULL for a stretch that could not be read */
    _Atomic size_t next;
    pthread_t helper;
    bool helped;
};

/* Reads with pread: through the mapping, every page would count as this process's memory. */
static void *pack_stretches(void *argument)
{
    DetailPacker *packer = argument;
    size_t room = ZSTD_compressBound(LARGEST_FRAME);
    g_autofree void *plain = g_malloc(LARGEST_FRAME);
    g_autofree void *packed = g_malloc(room);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    for (size_t i; context && (i = packer->next++) < packer->count;) {
        size_t size = MIN(packer->stretches[i].index, LARGEST_FRAME);
        if (pread(packer->fd, plain, size, (off_t)packer->stretches[i].key) != (ssize_t)size)
            continue;
        size = ZSTD_compressCCtx(context, packed, room, plain, size, COMPRESSION_LEVEL);
        if (!ZSTD_isError(size))
            packer->frames[i] = g_bytes_new(packed, size);
    }
    ZSTD_freeCCtx(context);
    return NULL;
}

DetailPacker *detail_packer_start(const Recording *recording)
{
    const GArray *stretches = recording->lists[REC_LIST_DETAILS];
    DetailPacker *packer = g_new0(DetailPacker, 1);
    packer->fd = recording->fd;
    packer->stretches = (const SortKey *)stretches->data;
    packer->count = stretches->len;
    packer->frames = g_new0(GBytes *, packer->count);

    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    packer->helped =
        packer->count > 1 && pthread_create(&packer->helper, NULL, pack_stretches, packer) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return packer;
}

void detail_packer_finish(DetailPacker *packer, Store *store, int run)
{
    pack_stretches(packer);
    if (packer->helped)
        pthread_join(packer->helper, NULL);

    g_auto(Rows) rows = rows_new(store, "detail_rows", run, 2, 0);
    for (size_t i = 0; i < packer->count; i++) {
        g_autoptr(GBytes) frame = packer->frames[i];
        if (!frame) {
            store_fail(store, "cannot read and compress the recording's IR and host code");
            continue;
        }
        rows_number(&rows, packer->stretches[i].key);
        rows_blob(&rows, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame));
    }
    g_free(packer->frames);
    g_free(packer);
}

/* --- Reading --- */

struct DetailReader {
    Store *store;
    int run;
    uint64_t start;
    size_t size;
    uint8_t plain[LARGEST_FRAME];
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

static void load_frame(DetailReader *reader, uint64_t place)
{
    g_autoptr(sqlite3_stmt) row =
        store_query(reader->store,
                    "SELECT start, frame FROM detail_rows WHERE run = %d AND start <= %lld"
                    " ORDER BY start DESC LIMIT 1",
                    reader->run, (long long)place);
    if (!store_step(reader->store, row))
        return;
    const void *frame = sqlite3_column_blob(row, 1);
    size_t size =
        ZSTD_decompress(reader->plain, sizeof reader->plain, frame, sqlite3_column_bytes(row, 1));
    reader->start = sqlite3_column_int64(row, 0);
    reader->size = ZSTD_isError(size) ? 0 : size;
}

RecDetail *detail_read(DetailReader *reader, const ProfileTranslation *translation, GError **error)
{
    if (translation->detail - reader->start >= reader->size)
        load_frame(reader, translation->detail);
    uint64_t offset = translation->detail - reader->start;
    RecDetail *detail = translation->detail && offset < reader->size
                            ? rec_detail_read(reader->plain + offset, reader->size - offset)
                            : NULL;
    if (!detail) {
        store_fail(reader->store, "the IR and host code of translation %u are missing or damaged",
                   translation->id);
        store_ok(reader->store, error);
    }
    return detail;
}
