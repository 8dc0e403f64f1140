/* perf.data. */
#include "pt/capture/perf_format.h"
#include "tests/fuzz/fuzz.h"

void fuzz_start(void)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < strlen(PERF_MAGIC) || memcmp(data, PERF_MAGIC, strlen(PERF_MAGIC)) != 0)
        return -1;
    fuzz_write("perf.data", data, size);
    fuzz_read_trace("perf.data", size);
    return 0;
}
