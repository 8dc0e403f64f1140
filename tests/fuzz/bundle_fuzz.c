/* An LLDB bundle: its trace.json, a zero byte, and the file "switches". */
#include "tests/fuzz/fuzz.h"

#include <sanitizer/lsan_interface.h>
#include <string.h>

void fuzz_start(void)
{
    __lsan_disable(); /* json-glib leaks what it has parsed of some texts */
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t length = strnlen((const char *)data, size);
    /* Keep to the scratch folder: no slash, not even an escaped one. */
    if (memchr(data, '/', length) || memmem(data, length, "\\u", 2) ||
        memmem(data, length, "\\0", 2) || memmem(data, length, "\\5", 2))
        return -1;
    size_t rest = MIN(length + 1, size);
    fuzz_write("trace.json", data, length);
    fuzz_write("switches", data + rest, size - rest);
    fuzz_read_trace("trace.json", size);
    return 0;
}
