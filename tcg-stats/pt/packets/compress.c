#define ZSTD_STATIC_LINKING_ONLY
#include "pt/packets/compress.h"

#include "base/hash.h"
#include "pt/packets/chunk.h"
#include "pt/packets/packet.h"

#include <emmintrin.h>
#include <zstd.h>

enum {
    LONG_SPAN = 16 * PT_MARKER_SIZE,
    SLOT_BITS = 13,
    SHORTEST = 8,
    STRIDE = 64, /* bytes compared at once */
    MARGIN = LONG_SPAN + STRIDE,
    MOST_SEQUENCES = PT_CHUNK_MOST / 16,
};

/* Each table has where the bytes with a hash were last seen: of LONG_SPAN bytes, or of one word. */
struct PtCompressor {
    ZSTD_CCtx *zstd;
    uint32_t long_seen[1 << SLOT_BITS], short_seen[1 << SLOT_BITS];
    ZSTD_Sequence sequences[MOST_SEQUENCES + PT_CHUNK_MOST / ZSTD_BLOCKSIZE_MAX];
    _Alignas(uint64_t) uint8_t zstd_memory[];
};

static inline uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint32_t exchange(uint32_t *table, uint64_t key, uint32_t at)
{
    uint32_t *slot = &table[hash_bits(key, SLOT_BITS)];
    uint32_t before = *slot;
    *slot = at;
    return before;
}

/* An earlier place that may have the same bytes as `at`. A match ends in the low byte of an id, so
 * that is where the next starts, and a word from there holds most of two ids. */
static inline uint32_t candidate(PtCompressor *compressor, const uint8_t *bytes, uint32_t at)
{
    uint64_t first = word_at(bytes + at), all = first;
#pragma GCC unroll 16
    for (size_t i = 2 * PT_MARKER_SIZE; i < LONG_SPAN; i += 2 * PT_MARKER_SIZE)
        all = (all << 11 | all >> 53) + word_at(bytes + at + i);
    uint32_t far = exchange(compressor->long_seen, all, at),
             near = exchange(compressor->short_seen, first, at);
    return word_at(bytes + far) == first ? far : near;
}

static inline uint64_t equal_bits(const uint8_t *a, const uint8_t *b, int offset)
{
    __m128i equal = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(a + offset)),
                                   _mm_loadu_si128((const __m128i *)(b + offset)));
    return (uint64_t)_mm_movemask_epi8(equal) << offset;
}

/* Reads up to STRIDE bytes past `most`. */
static inline uint32_t match_length(const uint8_t *a, const uint8_t *b, uint32_t most)
{
    for (uint32_t length = 0; length < most; length += STRIDE, a += STRIDE, b += STRIDE) {
        uint64_t differ = ~(equal_bits(a, b, 0) | equal_bits(a, b, 16) | equal_bits(a, b, 32) |
                            equal_bits(a, b, 48));
        if (differ)
            return MIN(length + __builtin_ctzll(differ), most);
    }
    return most;
}

/* Describes one zstd block, [start, end), with matches that end by `limit`. */
static ZSTD_Sequence *match_block(PtCompressor *compressor, ZSTD_Sequence *out,
                                  const uint8_t *bytes, uint32_t start, uint32_t end,
                                  uint32_t limit)
{
    uint32_t covered = start;
    for (uint32_t at = MAX(start, 1); at < limit && out < compressor->sequences + MOST_SEQUENCES;) {
        uint32_t from = candidate(compressor, bytes, at);
        uint32_t length = match_length(bytes + at, bytes + from, limit - at);
        if (length < SHORTEST) {
            at += PT_MARKER_SIZE;
            continue;
        }
        for (; at > covered && from && bytes[at - 1] == bytes[from - 1]; at--, from--)
            length++;
        *out++ = (ZSTD_Sequence){at - from, at - covered, length, 0};
        covered = at += length;
    }
    *out++ = (ZSTD_Sequence){.litLength = end - covered};
    return out;
}

static size_t match_all(PtCompressor *compressor, const uint8_t *bytes, uint32_t size)
{
    memset(compressor->long_seen, 0, sizeof compressor->long_seen);
    memset(compressor->short_seen, 0, sizeof compressor->short_seen);
    ZSTD_Sequence *out = compressor->sequences;
    for (uint32_t start = 0; start < size; start += ZSTD_BLOCKSIZE_MAX) {
        uint32_t end = MIN(start + ZSTD_BLOCKSIZE_MAX, size);
        out = match_block(compressor, out, bytes, start, end, MIN(end, size - MIN(size, MARGIN)));
    }
    return out - compressor->sequences;
}

void pt_compressor_init(PtCompressor *compressor)
{
    ZSTD_CCtx *zstd =
        ZSTD_initStaticCCtx(compressor->zstd_memory, PT_COMPRESSOR_SIZE - sizeof *compressor);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, -1);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, ZSTD_HASHLOG_MIN);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_windowLog, (int)g_bit_storage(PT_CHUNK_MOST - 1));
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_contentSizeFlag, true);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_blockDelimiters, ZSTD_sf_explicitBlockDelimiters);
    compressor->zstd = zstd;
}

size_t pt_compress(PtCompressor *compressor, void *frame, const void *packets, size_t size)
{
    g_assert(size <= PT_CHUNK_MOST);
    size_t stored =
        ZSTD_compressSequences(compressor->zstd, frame, PT_FRAME_ROOM(size), compressor->sequences,
                               match_all(compressor, packets, size), packets, size);
    if (ZSTD_isError(stored))
        g_error("zstd: %s", ZSTD_getErrorName(stored));
    ZSTD_CCtx_reset(compressor->zstd, ZSTD_reset_session_only);
    return stored;
}
