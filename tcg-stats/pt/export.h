/* Writing events for other tools. Every format holds the same packets, with a timestamp for each
 * marker, and reads back as the same events. A PtExport borrows all that it points to. */
#ifndef PT_EXPORT_H
#define PT_EXPORT_H

#include "base/error.h"
#include "pt/image.h"
#include "pt/reader.h"

typedef struct {
    PtReader *reader;
    PtImage image;
    const char *path;
    const char *program; /* the threads' name */
    const char *source;  /* what truly made the trace, as in "soft" */
    bool per_cpu;        /* for a bundle */
    /* Results: */
    uint64_t writes;
    bool interpolated;
} PtExport;

/* `path`, and the image as `path`.elf. */
bool pt_export_perf(PtExport *export, GError **error);
/* The folder `path`. */
bool pt_export_bundle(PtExport *export, GError **error);
/* `path`, with the threads one after another in pieces that each start at a PSB. */
bool pt_export_raw(PtExport *export, GError **error);

#endif
