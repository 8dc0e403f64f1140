/* Frames made from our matches, read back by zstd. */
#include "pt/packets/chunk.h"
#include "pt/packets/compress.h"
#include "pt/packets/packet.h"

/* Returns the frame's size. Exact allocations let a sanitizer see any read past the end. */
static size_t round_trip(const uint8_t *bytes, size_t size)
{
    static PtCompressor *compressor;
    if (!compressor)
        pt_compressor_init(compressor = g_malloc(PT_COMPRESSOR_SIZE));
    g_autofree void *packets = g_memdup2(bytes, size);
    g_autofree void *frame = g_malloc(PT_FRAME_ROOM(size));
    size_t stored = pt_compress(compressor, frame, packets, size);
    g_autoptr(GByteArray) back = g_byte_array_new();
    g_assert_true(pt_chunk_expand(frame, stored, back));
    g_assert_cmpmem(back->data, back->len, bytes, size);
    return stored;
}

/* A loop of 20 blocks that skips one in every `odds`, and writes a value as often. */
static uint8_t *walk(int odds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(odds);
    uint8_t *bytes = g_malloc(PT_CHUNK_MOST + PT_MARKER_SIZE + PT_VALUE_SIZE);
    uint32_t block = 0;
    for (uint8_t *out = bytes; out < bytes + PT_CHUNK_MOST;) {
        block = (block + 1 + !g_rand_int_range(random, 0, odds)) % 20;
        out = pt_put_ptw(out, 1000 + block, 4, false);
        if (!g_rand_int_range(random, 0, odds))
            out = pt_put_ptw(out, g_rand_int(random), 8, false);
    }
    return bytes;
}

static void test_sizes(void)
{
    g_autofree uint8_t *bytes = walk(8);
    const size_t zstd_block = 128 << 10;
    for (size_t size = 1; size < 400; size++)
        round_trip(bytes, size);
    for (size_t size = zstd_block - 2; size < zstd_block + 200; size++)
        round_trip(bytes, size);
}

static void test_markers_shrink(void)
{
    g_autofree uint8_t *bytes = walk(100);
    g_assert_cmpuint(round_trip(bytes, PT_CHUNK_MOST), <, PT_CHUNK_MOST / 30);
}

/* Nothing but matches, more matches than there is room for, and none. */
static void test_extremes(void)
{
    g_autofree uint8_t *bytes = g_malloc0(PT_CHUNK_MOST);
    g_assert_cmpuint(round_trip(bytes, PT_CHUNK_MOST), <, 1000);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < PT_CHUNK_MOST; i += 10)
        bytes[i] = g_rand_int(random);
    round_trip(bytes, PT_CHUNK_MOST);
    for (size_t i = 0; i < PT_CHUNK_MOST; i++)
        bytes[i] = g_rand_int(random);
    round_trip(bytes, PT_CHUNK_MOST);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sizes", test_sizes);
    g_test_add_func("/markers-shrink", test_markers_shrink);
    g_test_add_func("/extremes", test_extremes);
    return g_test_run();
}
