/* The tables of `tbstats show region:ID`, which the page also has. */
#ifndef TOOLS_COMMANDS_SHOW_REGION_H
#define TOOLS_COMMANDS_SHOW_REGION_H

#include "store/profile/regions.h"
#include "tools/analysis/block_code.h"
#include "tools/analysis/scope.h"

#define REGION_PREFIX "region:"

typedef struct {
    Table *about, *blocks, *exits;
} RegionTables;

typedef struct {
    const Scope *scope;
    const Regions *regions;
    const CodeReader *reader;
    Format format;
    uint64_t rows; /* the most blocks to list, and the most exits */
} RegionReport;

/* `head` is the region's first translation. */
RegionTables region_tables_new(const RegionReport *report, const ProfileTranslation *head);
void region_tables_clear(RegionTables *tables);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RegionTables, region_tables_clear)

/* The head of the region that the text after REGION_PREFIX names. */
const ProfileTranslation *region_find_head(const Profile *profile, const char *id, GError **error);

/* A cell for each of DISPATCH_COUNTS. In text a count of 0 is blank. */
void region_dispatch_cells(Table *table, const Regions *regions, const Dispatches *counts,
                           Format format);

#endif
