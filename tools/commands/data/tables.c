#include "tools/commands/data/tables.h"

#include "tools/cli/progress.h"

const char *const data_groupings[] = {"field", "variable", "type", "class", "reason", "site", NULL};

typedef struct {
    DataReport *report;
    DataNames *names;
    const bool *functions;
    Progress *progress;
} Collector;

static void collect(const ProfileInsn *insn, void *context)
{
    Collector *collector = context;
    DataReport *report = collector->report;
    if (!insn->executions || (collector->functions && !collector->functions[insn->function]))
        return;
    progress_update(collector->progress, insn->function);
    const Misses *misses = &insn->misses;
    DataSite site = {
        data_names_access(collector->names, insn),
        &report->profile->functions[insn->function],
        insn->executions,
        {misses->of[MISS_l1d_misses], misses->of[MISS_ll_misses] - misses->ll_fetches}};
    for (; site.access; site.access = site.access->next) {
        g_array_append_val(report->sites, site);
        report->accesses += site.executions;
        site.misses = (DataMisses){0}; /* they are known only for the whole instruction */
    }
}

DataReport *data_report_new(DataNames *names, const Profile *profile, const bool *functions)
{
    DataReport *report = g_new(DataReport, 1);
    *report =
        (DataReport){.profile = profile, .sites = g_array_new(false, false, sizeof(DataSite))};
    g_auto(Progress) progress = progress_start("naming accesses", profile->function_count);
    profile_visit_insns(profile, NULL, collect, &(Collector){report, names, functions, &progress});
    return report;
}

void data_report_free(DataReport *report)
{
    if (!report)
        return;
    g_array_unref(report->sites);
    g_free(report);
}

/* A row is told from the others by its text. */
enum { MAX_TEXTS = 8 };

typedef struct {
    const char *texts[MAX_TEXTS];
    uint64_t address; /* of a site */
    uint64_t accesses, reads, writes, sites;
    DataMisses misses;
    uint64_t key; /* that it is sorted by */
} Row;

/* Each fills in a row's text from a site, or returns false if the site belongs in no row. */

static bool by_field(const DataSite *site, Row *row)
{
    row->texts[0] = site->access->field;
    return site->access->field;
}

static bool by_variable(const DataSite *site, Row *row)
{
    row->texts[0] = site->access->object;
    row->texts[1] = site->access->scope;
    return site->access->object;
}

static bool by_type(const DataSite *site, Row *row)
{
    row->texts[0] = site->access->type_name;
    return site->access->type_name;
}

static bool by_class(const DataSite *site, Row *row)
{
#define X(name, text, meaning) meaning,
    static const char *const meanings[] = {ACCESS_CLASSES(X)};
#undef X
    row->texts[0] = access_class_name(site->access->class);
    row->texts[1] = meanings[site->access->class];
    return true;
}

static bool by_reason(const DataSite *site, Row *row)
{
    row->texts[0] = site->access->detail;
    return site->access->class == ACCESS_UNKNOWN;
}

static bool by_site(const DataSite *site, Row *row)
{
    const Access *access = site->access;
    *row = (Row){{site->function->name, access_class_name(access->class),
                  access->expression ?: access->detail, access->field, access->type_name},
                 .address = access->address};
    return true;
}

static const struct {
    bool (*fill)(const DataSite *site, Row *row);
    const char *name, *title, *columns, *optional;
    unsigned text_count;
} groupings[] = {
    [DATA_BY_FIELD] = {by_field, "fields", "Fields", "field", "sites module", 1},
    [DATA_BY_VARIABLE] = {by_variable, "variables", "Variables", "variable function",
                          "sites module", 2},
    [DATA_BY_TYPE] = {by_type, "types", "Types", "type", "sites module", 1},
    [DATA_BY_CLASS] = {by_class, "classes", "Classes", "class meaning", "sites meaning", 2},
    [DATA_BY_REASON] = {by_reason, "reasons", "Why accesses are unknown", "reason", "sites", 1},
    [DATA_BY_SITE] = {by_site, "sites", "Sites", "addr function class name field type",
                      "sites module type field", 5},
};

static unsigned hash_row(const void *key)
{
    const Row *row = key;
    unsigned hash = row->address;
    for (unsigned i = 0; i < MAX_TEXTS; i++)
        hash = hash * 31 + (row->texts[i] ? g_str_hash(row->texts[i]) : 0);
    return hash;
}

static int compare_texts(const Row *a, const Row *b)
{
    int order = (a->address > b->address) - (a->address < b->address);
    for (unsigned i = 0; i < MAX_TEXTS && !order; i++)
        order = g_strcmp0(a->texts[i], b->texts[i]);
    return order;
}

static gboolean same_row(const void *a, const void *b)
{
    return compare_texts(a, b) == 0;
}

static int busiest_first(const void *left, const void *right)
{
    const Row *a = *(const Row *const *)left;
    const Row *b = *(const Row *const *)right;
    return a->key == b->key ? compare_texts(a, b) : a->key < b->key ? 1 : -1;
}

static GPtrArray *total_rows(const DataReport *report, DataGrouping by)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_row, same_row);
    for (unsigned i = 0; i < report->sites->len; i++) {
        const DataSite *site = &g_array_index(report->sites, DataSite, i);
        Row key = {0};
        if (!groupings[by].fill(site, &key))
            continue;
        if (by != DATA_BY_CLASS)
            key.texts[MAX_TEXTS - 1] = report->profile->modules[site->function->module].name;
        Row *row = g_hash_table_lookup(known, &key);
        if (!row) {
            row = g_memdup2(&key, sizeof key);
            g_ptr_array_add(rows, row);
            g_hash_table_add(known, row);
        }
        row->accesses += site->executions;
        row->reads += site->access->reads ? site->executions : 0;
        row->writes += site->access->writes ? site->executions : 0;
        row->sites++;
        row->misses.l1d += site->misses.l1d;
        row->misses.ll += site->misses.ll;
        row->key = (uint64_t[]){row->accesses, row->misses.l1d, row->misses.ll}[report->sort];
    }
    g_ptr_array_sort(rows, busiest_first);
    return rows;
}

void data_add_name(const DataReport *report, Table *table, const char *name)
{
    g_autofree char *shorter = name && report->abbreviates ? data_abbreviate(name) : NULL;
    table_text(table, shorter ?: name);
}

void data_miss_columns(const DataReport *report, Table *table)
{
    if (!model_is_on(&report->profile->config.model))
        return;
    table_column(table, miss_kind_names[MISS_l1d_misses]);
    table_column(table, miss_kind_names[MISS_ll_misses]);
}

void data_add_misses(const DataReport *report, Table *table, bool applies, DataMisses misses)
{
    if (!model_is_on(&report->profile->config.model))
        return;
    table_count_if(table, applies, misses.l1d);
    table_count_if(table, applies, misses.ll);
}

Table *data_table(const DataReport *report, DataGrouping by, uint64_t limit)
{
    g_autoptr(GPtrArray) rows = total_rows(report, by);
    g_autofree char *columns = g_strconcat("share reads writes sites ", groupings[by].columns,
                                           by == DATA_BY_CLASS ? "" : " module", NULL);
    Table *table = table_new(TABLE_ROWS, groupings[by].name, groupings[by].title, columns);
    data_miss_columns(report, table);
    table_optional(table, groupings[by].optional);
    for (unsigned i = 0; i < MIN(rows->len, limit); i++) {
        const Row *row = rows->pdata[i];
        table_percent(table, (double)row->accesses, (double)report->accesses);
        table_count(table, row->reads);
        table_count(table, row->writes);
        table_count(table, row->sites);
        if (by == DATA_BY_SITE)
            table_address(table, row->address);
        for (unsigned text = 0; text < groupings[by].text_count; text++)
            data_add_name(report, table, row->texts[text]);
        if (by != DATA_BY_CLASS)
            table_text(table, row->texts[MAX_TEXTS - 1]);
        data_add_misses(report, table, true, row->misses);
    }
    return table;
}
