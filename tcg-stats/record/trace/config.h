/* The -pt option. */
#ifndef RECORD_TRACE_CONFIG_H
#define RECORD_TRACE_CONFIG_H

#include "record/config.h"

/* Parses "MODE[,ring=SIZE][,max=SIZE][,only=GLOB]", resolves `auto`, and refuses a source that
 * cannot work on this machine. On success *note is NULL, or one line for the log that the caller
 * frees: why `auto` chose as it did, or how to record an `external` trace. */
bool trace_config_parse(const char *text, RecPtConfig *config, char **note, GError **error);

/* "soft", "trap", "hw" or "external"; NULL for REC_PT_NONE. */
const char *trace_source_name(RecPtSource source);

#endif
