/* What the fuzz targets share. Each runs in a scratch folder that tests/fuzz/run has prepared. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "pt/formats/input.h"
#include "store/db/store.h"

/* libFuzzer's entry points. The first gives -1 for an input that is not to be kept. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerInitialize(int *argc, char ***argv);

/* Each target defines this, for what it does once. */
void fuzz_start(void);

void fuzz_write(const char *path, const void *data, size_t size);

/* Checks that a refusal says why. Clears the error. */
void fuzz_verdict(bool accepted, GError **error);

/* Reads the trace at `path` as `pt dump` does, and for one `size` in eight, since that is slow,
 * checks that importing keeps every write. */
void fuzz_read_trace(const char *path, size_t size);

/* A store whose writes are not synced or journalled on disk. */
Store *fuzz_open_store(const char *path);

typedef enum { FUZZ_COUNTS = 0, FUZZ_DETAILS = 1, FUZZ_TRACE = 2 } FuzzParts;

/* Loads the store's latest run as the reports do: its counts, and the slower `parts` too. Any of
 * them may be refused. */
void fuzz_read_run(Store *store, FuzzParts parts);

#endif
