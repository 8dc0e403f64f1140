/* A trace in someone's file: perf.data, an LLDB bundle or a raw stream. A PtInput owns its streams
 * and the files that they point into. */
#ifndef PT_FORMATS_INPUT_H
#define PT_FORMATS_INPUT_H

#include "base/error.h"
#include "pt/decode/stream.h"

typedef struct {
    GPtrArray *streams;
    GPtrArray *buffers; /* of GBytes */
    char *path;
    char *missing;         /* the perf options that it was recorded without, or NULL */
    uint64_t lost_records; /* that the kernel had no room for: context switches and the like */
} PtInput;

/* Tells the format by the contents. A bundle is named by its folder or by its trace.json. */
PtInput *pt_input_open(const char *path, GError **error);
void pt_input_free(PtInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtInput, pt_input_free)

/* The time of its first event, or 0. Call it before anything else reads the streams. */
uint64_t pt_input_start(const PtInput *input);

/* Yields false with "no PTWRITE packets", and how to get some. */
bool pt_input_lacks_writes(const PtInput *input, GError **error);

/* The reader of each format, for pt_input_open. */
bool pt_read_perf(PtInput *input, const uint8_t *data, size_t size, GError **error);
bool pt_read_bundle(PtInput *input, const char *text, size_t size, GError **error);

#endif
