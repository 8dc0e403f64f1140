#include "pt/formats/input.h"

#include "pt/capture/perf_format.h"
#include "pt/decode/decoder.h"
#include "pt/formats/load.h"
#include "pt/packets/packet.h"

/* A folder is a bundle, or what perf record --kcore makes. */
static char *main_file(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_strdup(path);
    g_autofree char *bundle = g_build_filename(path, "trace.json", NULL);
    g_autofree char *perf = g_build_filename(path, "data", NULL);
    bool is_perf =
        !g_file_test(bundle, G_FILE_TEST_EXISTS) && g_file_test(perf, G_FILE_TEST_EXISTS);
    return g_strdup(is_perf ? perf : bundle);
}

static bool read_contents(PtInput *input, const uint8_t *data, size_t size, GError **error)
{
    if (size == 0)
        return fail(error, "the file is empty");
    if (size >= strlen(PERF_MAGIC) && memcmp(data, PERF_MAGIC, strlen(PERF_MAGIC)) == 0)
        return pt_read_perf(input, data, size, error);
    if (pt_find_psb(data, data + size)) {
        g_ptr_array_add(input->streams, pt_stream_of_bytes(data, size));
        return true;
    }
    if (g_str_has_suffix(input->path, ".json") || memchr(data, '{', MIN(size, 8)))
        return pt_read_bundle(input, (const char *)data, size, error);
    return fail(error, "not perf.data, an LLDB bundle or Intel PT packets with a PSB");
}

static void unref_bytes(void *bytes)
{
    g_bytes_unref(bytes);
}

PtInput *pt_input_open(const char *path, GError **error)
{
    g_autoptr(PtInput) input = g_new(PtInput, 1);
    *input = (PtInput){pt_streams_new(), g_ptr_array_new_with_free_func(unref_bytes),
                       .path = main_file(path)};
    GBytes *bytes = pt_load_file(input->buffers, input->path, error);
    if (!bytes)
        return NULL;
    if (!read_contents(input, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error)) {
        g_prefix_error(error, "%s: ", input->path);
        return NULL;
    }
    for (unsigned i = 0; i < input->streams->len; i++)
        pt_stream_sort_switches(input->streams->pdata[i]);
    return g_steal_pointer(&input);
}

void pt_input_free(PtInput *input)
{
    g_ptr_array_unref(input->streams);
    g_ptr_array_unref(input->buffers);
    g_free(input->path);
    g_free(input->missing);
    g_free(input);
}

uint64_t pt_input_start(const PtInput *input)
{
    uint64_t start = 0;
    for (unsigned i = 0; i < input->streams->len; i++) {
        g_autoptr(PtDecoder) decoder = pt_decoder_new(input->streams->pdata[i], true);
        PtEvent event = {0};
        while (!event.time && pt_decoder_next(decoder, &event))
            continue;
        if (event.time && (!start || event.time < start))
            start = event.time;
        pt_stream_rewind_pieces(input->streams->pdata[i]);
    }
    return start;
}

bool pt_input_lacks_writes(const PtInput *input, GError **error)
{
    if (!input->missing)
        return fail(error,
                    "%s: no PTWRITE packets: the program ran no ptwrite, or they were not "
                    "recorded (perf record -e " PERF_PT_EVENT " does)",
                    input->path);
    return fail(
        error,
        "%s: no PTWRITE packets: it was recorded without %s (use perf record -e " PERF_PT_EVENT ")",
        input->path, input->missing);
}
