/* A run's memory accesses, totalled. A DataReport borrows the DataNames, and the caller frees each
 * Table. */
#ifndef TOOLS_COMMANDS_DATA_TABLES_H
#define TOOLS_COMMANDS_DATA_TABLES_H

#include "tools/analysis/data_names.h"
#include "tools/cli/table.h"

/* Of accesses to data, with -model. */
typedef struct {
    uint64_t l1d, ll;
} DataMisses;

typedef enum { DATA_SORT_ACCESSES, DATA_SORT_L1D_MISSES, DATA_SORT_LL_MISSES } DataSort;

typedef struct {
    const Access *access;
    const ProfileFunction *function;
    uint64_t executions;
    DataMisses misses;
} DataSite;

typedef struct {
    const Profile *profile;
    GArray *sites; /* DataSite, for each that ran, by module and address */
    uint64_t accesses;
    bool abbreviates; /* long C++ names in its tables; the caller may set this */
    DataSort sort;    /* and this */
} DataReport;

/* `functions` says by index which to keep to, or is NULL. */
DataReport *data_report_new(DataNames *names, const Profile *profile, const bool *functions);
void data_report_free(DataReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataReport, data_report_free)

typedef enum {
    DATA_BY_FIELD,
    DATA_BY_VARIABLE,
    DATA_BY_TYPE,
    DATA_BY_CLASS,
    DATA_BY_REASON,
    DATA_BY_SITE,
} DataGrouping;

/* The words for them, and then NULL. */
extern const char *const data_groupings[];

/* Fills a cell with a name, or with a null. */
void data_add_name(const DataReport *report, Table *table, const char *name);

/* With -model, these add the columns l1d_misses and ll_misses, and their cells. */
void data_miss_columns(const DataReport *report, Table *table);
void data_add_misses(const DataReport *report, Table *table, bool applies, DataMisses misses);

/* The `limit` busiest rows. */
Table *data_table(const DataReport *report, DataGrouping by, uint64_t limit);

/* The fields of the struct or union of that name, or of the busiest if it is NULL, with holes and
 * cache lines. NULL if none was accessed. The bar beside each field is for text alone. */
Table *data_layout(const DataReport *report, const char *name, bool with_bars);

#endif
