/* Showing text that came from a file or a guest, and counts, to a person. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

/* Valid UTF-8 on one line that cannot steer a terminal: each byte of a control character or of
 * invalid UTF-8 becomes \xNN. The caller frees it. */
char *text_plain(const char *text);
/* Writes the same, with each of the bytes in `reserved` also as \xNN. */
void text_put_plain(FILE *out, const char *text, const char *reserved);

/* Appends a JSON string, in which invalid UTF-8 is U+FFFD. Unlike json-glib's, it has < escaped, so
 * that it can sit in an HTML script element. */
void text_append_json(const char *text, GString *out);

/* These take plain text, and count in a terminal's columns. */
unsigned text_width(const char *text);
/* The end of the longest start, and the start of the longest end, that fits in `width`. */
const char *text_head_end(const char *text, unsigned width);
const char *text_tail(const char *text, unsigned width);
/* The lines that it breaks into, at spaces where it can; at least one. `width` is 2 or more. The
 * caller frees the vector. */
GStrv text_wrap(const char *text, unsigned width);

typedef struct {
    char text[sizeof "18,446,744,073,709,551,615"];
} CountText;

/* With thousands separators. Use it within one expression, as text_count(n).text. */
CountText text_count(uint64_t count);

typedef struct {
    char text[sizeof(CountText) + 32];
} AmountText;

/* "1 block", "1,024 blocks", "2 processes". Use it like text_count. */
AmountText text_amount(uint64_t count, const char *noun);

#endif
