/* Compresses packets to an ordinary zstd frame. zstd does the coding, and we find the matches: a
 * trace is long repeats of few markers, which a general search cuts short and reads too slowly. */
#ifndef PT_PACKETS_COMPRESS_H
#define PT_PACKETS_COMPRESS_H

#include <stddef.h>

/* It lies in the caller's PT_COMPRESSOR_SIZE bytes, of which it touches few, and allocates nothing,
 * so both functions are safe in a signal handler. */
typedef struct PtCompressor PtCompressor;

enum { PT_COMPRESSOR_SIZE = 16 << 20 };

void pt_compressor_init(PtCompressor *compressor);

/* The room that the frame of `size` bytes can need. */
#define PT_FRAME_ROOM(size) ((size) + (size) / 128 + 1024)

/* Returns the frame's size. `size` is at most PT_CHUNK_MOST. */
size_t pt_compress(PtCompressor *compressor, void *frame, const void *packets, size_t size);

#endif
