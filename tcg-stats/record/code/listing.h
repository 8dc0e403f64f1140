/* A translation's host code as text, for the logs and for tbstats. Capstone is loaded at the first
 * call, because linking it would add milliseconds to every start of the emulator. */
#ifndef RECORD_CODE_LISTING_H
#define RECORD_CODE_LISTING_H

#include "base/error.h"
#include "record/code/region.h"

/* The bytes need not be at the addresses where they ran. */
typedef struct {
    RecBytes hot, cold;
    uint64_t hot_address, cold_address;
    const RecSpan *spans;
    uint32_t span_count;
} HostCode;

typedef struct {
    uint64_t address;
    RecBytes bytes; /* points into the HostCode's */
    RecSpan span;   /* the one that it lies in */
    char text[96];  /* in Intel syntax; "(bad)" for bytes that are no instruction */
} HostLine;

/* For a translation that is still in the code cache. */
HostCode listing_code_of(const RecTranslation *translation);

/* An array of HostLine, one for each instruction: the hot code and then the cold. Gives NULL and an
 * error if Capstone cannot be loaded or the spans overrun the code. Any thread may call it. */
GArray *listing_lines(const HostCode *code, GError **error);

/* Appends a line for each instruction: its address, its bytes, its text and any special role. */
bool listing_append(GString *out, const HostCode *code, GError **error);

/* "op", "entry", "exit", "counter" or "marker". */
const char *listing_role_name(RecRole role);

#endif
