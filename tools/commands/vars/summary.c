/* tbstats vars --by: each variable's count, range and commonest values, in bounded memory. */
#include "base/sort.h"
#include "base/text.h"
#include "tools/commands/vars/vars.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_COUNTED = 4096, COMMONEST = 3 };

typedef struct {
    Value value;
    uint64_t count;
} Counted;

typedef struct {
    const Variable *variable; /* the first that was met, in `process` */
    uint32_t process;
    uint64_t count;
    bool ranged;
    Value least, most;
    GHashTable *values; /* a set of Counted */
    bool thinned;       /* it has had too many values, so their counts are lower bounds */
} Tally;

typedef struct {
    bool by_site;
    GHashTable *by_key;
    GPtrArray *tallies; /* in the order in which they were met */
} Summary;

static unsigned hash_value(const void *item)
{
    const Value *value = item;
    return (value->words[0] ^ value->words[1] * 31) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

static gboolean same_value(const void *a, const void *b)
{
    return !memcmp(((const Value *)a)->words, ((const Value *)b)->words,
                   sizeof(uint64_t[MAX_PIECES]));
}

static void free_tally(void *item)
{
    Tally *tally = item;
    g_hash_table_unref(tally->values);
    g_free(tally);
}

static Tally *find_tally(Summary *summary, const Variable *variable, uint32_t process)
{
    const Spot *spot = variable->spot;
    g_autofree char *key = g_strdup_printf(
        "%d %u %" PRIx64 "\n%s\n%s\n%s", spot->kind,
        spot->kind == REC_VALUE_REGS && !summary->by_site ? 0 : spot->function->module,
        summary->by_site ? spot->address : 0, variable->scope ?: "", variable->name,
        variable->type ? variable->type->name : "");
    Tally *tally = g_hash_table_lookup(summary->by_key, key);
    if (!tally) {
        tally = g_new(Tally, 1);
        *tally = (Tally){variable, process,
                         .values = g_hash_table_new_full(hash_value, same_value, g_free, NULL)};
        g_hash_table_insert(summary->by_key, g_steal_pointer(&key), tally);
        g_ptr_array_add(summary->tallies, tally);
    }
    return tally;
}

/* NaN for a value that has no order. A long double holds any 64-bit integer. */
static long double number_of(const Variable *variable, const Value *value)
{
    const Type *type = variable->type;
    if (!value->size || value->size > sizeof(uint64_t) || (type && !type_is_scalar(type)))
        return NAN;
    if (!type || variable->by_reference)
        return value->words[0];
    if (type->kind == TYPE_FLOAT) {
        union {
            uint64_t bits;
            float single;
            double whole;
        } real = {value->words[0]};
        return type->size == sizeof(double)  ? real.whole
               : type->size == sizeof(float) ? real.single
                                             : NAN;
    }
    uint64_t number = type_extend(type, value->words[0], 0, 0);
    return type->is_signed ? (long double)(int64_t)number : (long double)number;
}

static gboolean count_down(void *item, G_GNUC_UNUSED void *same, G_GNUC_UNUSED void *unused)
{
    return !--((Counted *)item)->count;
}

/* Misra and Gries's summary: a value that finds no room cancels one count of every other. */
static void add_value(Tally *tally, const Value *value)
{
    long double number = number_of(tally->variable, value);
    if (!isnan(number)) {
        if (!tally->ranged || number < number_of(tally->variable, &tally->least))
            tally->least = *value;
        if (!tally->ranged || number > number_of(tally->variable, &tally->most))
            tally->most = *value;
        tally->ranged = true;
    }
    tally->count++;
    Counted *counted = g_hash_table_lookup(tally->values, value);
    if (counted) {
        counted->count++;
    } else if (g_hash_table_size(tally->values) < MOST_COUNTED) {
        g_hash_table_add(tally->values, g_memdup2(&(Counted){*value, 1}, sizeof(Counted)));
    } else {
        g_hash_table_foreach_remove(tally->values, count_down, NULL);
        tally->thinned = true;
    }
}

static bool add_record(const Spot *spot, const ValueRecord *record, void *context)
{
    for (unsigned i = 0; i < spot->variables->len; i++) {
        Variable *variable = &g_array_index(spot->variables, Variable, i);
        if (!variable->user)
            variable->user = find_tally(context, variable, record->context.process);
        Value value = vars_value(variable, record);
        add_value(variable->user, &value);
    }
    return true;
}

/* --- The table --- */

static int commoner_first(const void *one, const void *other)
{
    const Counted *a = one;
    const Counted *b = other;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return (a->value.words[0] > b->value.words[0]) - (a->value.words[0] < b->value.words[0]);
}

static void add_commonest(const Vars *vars, Table *table, const Tally *tally)
{
    g_autoptr(GList) values = g_list_sort(g_hash_table_get_keys(tally->values), commoner_first);
    g_autoptr(GString) text = g_string_new(NULL);
    const GList *each = values;
    for (int i = 0; i < COMMONEST && each; i++, each = each->next) {
        const Counted *counted = each->data;
        if (tally->thinned && counted->count == 1)
            break;
        g_string_append(text, i ? ", " : "");
        vars_print(vars, text, tally->variable, &counted->value, tally->process);
        g_string_append_printf(text, " (%" PRIu64 "%s)", counted->count, tally->thinned ? "+" : "");
    }
    table_text(table, text->len ? text->str : NULL);
}

static void add_bound(const Vars *vars, Table *table, const Tally *tally, const Value *bound,
                      Format format)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (tally->ranged) {
        vars_print(vars, text, tally->variable, bound, tally->process);
        vars_value_cell(table, text->str, format);
    } else {
        table_null(table);
    }
}

static void add_tally(const Vars *vars, Table *table, const Tally *tally, bool by_site,
                      Format format)
{
    const Variable *variable = tally->variable;
    const Spot *spot = variable->spot;
    table_text(table, vars_kind_name(spot->kind));
    if (by_site) {
        vars_spot_cells(vars, table, spot, format);
    } else {
        table_text(table, spot->kind == REC_VALUE_REGS
                              ? NULL
                              : vars->profile->modules[spot->function->module].name);
        table_text(table, variable->scope);
    }
    table_text(table, variable->name);
    table_text(table, variable->type ? variable->type->name : NULL);
    table_count(table, tally->count);
    table_count_if(table, !tally->thinned, g_hash_table_size(tally->values));
    add_bound(vars, table, tally, &tally->least, format);
    add_bound(vars, table, tally, &tally->most, format);
    add_commonest(vars, table, tally);
}

static Table *new_table(const Vars *vars, bool by_site, Format format)
{
    const char *place = format == FORMAT_TABLE ? "addr function source" : "addr function file line";
    g_autofree char *columns =
        g_strdup_printf("kind module %s variable type count distinct min max commonest",
                        by_site ? place : "function");
    Table *table = table_new(TABLE_ROWS, "variables", NULL, columns);
    table_optional(table, "module distinct type");
    scope_hide_sole_module(vars->scope, table);
    return table;
}

bool vars_print_summary(Vars *vars, bool by_site, uint64_t limit, Format format, GError **error)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func(free_tally);
    if (!vars_visit(vars, add_record, &(Summary){by_site, by_key, tallies}, error))
        return false;
    g_autofree SortKey *order = g_new(SortKey, tallies->len);
    for (size_t i = 0; i < tallies->len; i++)
        order[i] = (SortKey){~((const Tally *)tallies->pdata[i])->count, i};
    sort_keys(order, tallies->len);

    g_autoptr(Table) table = new_table(vars, by_site, format);
    size_t shown = MIN(limit, tallies->len);
    for (size_t i = 0; i < shown; i++)
        add_tally(vars, table, tallies->pdata[order[i].index], by_site, format);
    if (format == FORMAT_TABLE)
        table_note(table, "%s of %s in run %d, by count; `tbstats vars --variable NAME` lists one",
                   text_count(shown).text, text_count(tallies->len).text, vars->profile->run);
    table_print(table, format);
    return true;
}
