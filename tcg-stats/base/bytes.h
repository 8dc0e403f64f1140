/* Reading untrusted little-endian bytes, and writing LEB128. A ByteReader borrows its bytes.
 * Reading past the end gives zeros and sets `failed`, so a caller checks once, when it has
 * finished. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *at;
    size_t left;
    bool failed;
} ByteReader;

static inline ByteReader bytes_reader(const void *data, size_t size)
{
    return (ByteReader){.at = data, .left = size};
}

/* The next `size` bytes, or NULL. */
static inline const void *bytes_take(ByteReader *reader, size_t size)
{
    if (reader->failed || size > reader->left) {
        reader->failed = true;
        reader->left = 0;
        return NULL;
    }
    const uint8_t *taken = reader->at;
    reader->at += size;
    reader->left -= size;
    return taken;
}

/* An unsigned number of at most 8 bytes. */
static inline uint64_t bytes_number(ByteReader *reader, size_t size)
{
    uint64_t number = 0;
    const void *taken = bytes_take(reader, size);
    if (taken)
        memcpy(&number, taken, size);
    return number;
}

static inline uint64_t bytes_leb128(ByteReader *reader)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = bytes_number(reader, 1);
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return number;
}

/* A string with its terminator; "" on failure. */
static inline const char *bytes_string(ByteReader *reader)
{
    size_t length = reader->left ? strnlen((const char *)reader->at, reader->left) : 0;
    const char *string = bytes_take(reader, length + 1);
    return string ? string : "";
}

enum { BYTES_LONGEST_LEB128 = 10 };

/* Returns the end of what it wrote. */
static inline uint8_t *bytes_put_leb128(uint8_t *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out++ = (uint8_t)number;
    return out;
}

static inline void bytes_append_leb128(GString *out, uint64_t number)
{
    uint8_t bytes[BYTES_LONGEST_LEB128];
    g_string_append_len(out, (const char *)bytes, bytes_put_leb128(bytes, number) - bytes);
}

#endif
