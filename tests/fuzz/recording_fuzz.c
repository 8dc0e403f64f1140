/* A recording, through to saving it and loading it again. Its files are sparse, so the input is a
 * series of patches: a byte that chooses the file, a 3-byte offset, a 2-byte length, and bytes. */
#include "base/bytes.h"
#include "record/log/log.h"
#include "store/save/recordings.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "recordings/00000000-0000-4000-8000-000000000000"

/* As in tests/fuzz/seeds.py. */
static const char *const files[] = {"log",         "trace",          "trace.1.buffer",
                                    "trace.1.log", "trace.2.buffer", "trace.2.log"};

static Store *store;

void fuzz_start(void)
{
    store = fuzz_open_store("saved.db");
}

static void unpack(ByteReader patches)
{
    g_mkdir_with_parents(FOLDER, 0700);
    while (patches.left) {
        const char *name = files[bytes_number(&patches, 1) % G_N_ELEMENTS(files)];
        off_t offset = (off_t)bytes_number(&patches, 3);
        size_t size = bytes_number(&patches, 2);
        size = MIN(size, patches.left);
        g_autofree char *path = g_build_filename(FOLDER, name, NULL);
        int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        if (size && pwrite(fd, bytes_take(&patches, size), size, offset) != (ssize_t)size)
            g_error("cannot write %s", path);
        close(fd);
    }
}

static void empty_store(void)
{
    g_auto(GStrv) tables = store_run_tables(store);
    store_begin(store);
    for (char **table = tables; *table; table++)
        store_exec(store, "DELETE FROM \"%w\"", *table);
    g_assert_true(store_commit(store, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    unpack(bytes_reader(data, size));
    g_autoptr(Recording) recording = recording_open(FOLDER, &error);
    g_autoptr(Digest) digest = NULL;
    bool saved = recording && recordings_save(store, FOLDER, recording, &digest, &error);
    fuzz_verdict(saved, &error);
    if (saved) {
        fuzz_read_run(store, recording->config.pt.source ? FUZZ_TRACE : FUZZ_COUNTS);
        empty_store();
    }
    rec_log_remove(FOLDER);
    return 0;
}
