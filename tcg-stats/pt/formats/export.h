/* Writing events for other tools. Every format holds the same packets, with a timestamp for each
 * marker, and reads back as the same events. A PtExport borrows all that it points to. */
#ifndef PT_FORMATS_EXPORT_H
#define PT_FORMATS_EXPORT_H

#include "base/error.h"
#include "pt/decode/reader.h"
#include "pt/formats/image.h"

#include <stdio.h>

typedef struct {
    PtReader *reader;
    PtImage image;
    const char *program; /* the threads' name */
    const char *source;  /* what truly made the trace, as in "soft" */
    bool per_cpu;        /* for a bundle */
    /* Results: */
    uint64_t writes;
    bool interpolated;
} PtExport;

/* For these two, the caller checks `out` for errors. */

/* `out` must be seekable. perf will look for pt_image_build's file at `image_path`. */
void pt_export_perf(PtExport *export, FILE *out, const char *image_path);
/* The threads one after another, in pieces that each start at a PSB. */
void pt_export_raw(PtExport *export, FILE *out);

/* Fills a folder that exists. An error names the file within it. */
bool pt_export_bundle(PtExport *export, const char *folder, GError **error);

#endif
