/* What the writers of `tbstats export` are given. Each is one file, and one row in export.c. An
 * Export borrows all that it points to. */
#ifndef TOOLS_COMMANDS_EXPORT_EXPORT_H
#define TOOLS_COMMANDS_EXPORT_EXPORT_H

#include "tools/analysis/scope.h"
#include "tools/analysis/traced_run.h"

#include <stdio.h>

typedef struct {
    Invocation *call;
    const Scope *scope;
    const Profile *profile; /* the scope's */
    FILE *out;              /* checked for errors by the caller */
    /* Options: */
    PtChoice choice;
    uint64_t slices;
    uint64_t max_size; /* 0 for no limit */
    bool all_sources;
} Export;

typedef bool Exporter(const Export *export, GError **error);
Exporter export_callgrind, export_folded, export_lcov, export_bolt, export_bbv, export_perfetto;

#endif
