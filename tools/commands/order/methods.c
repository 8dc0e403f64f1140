#include "base/sort.h"
#include "tools/commands/order/order.h"

static void entry_free(void *item)
{
    OrderEntry *entry = item;
    g_free(entry->symbol);
    g_ptr_array_unref(entry->successors);
    g_ptr_array_unref(entry->aliases);
    g_free(entry);
}

Ordering *ordering_new(void)
{
    Ordering ordering = {g_ptr_array_new_with_free_func(entry_free),
                         g_hash_table_new(g_str_hash, g_str_equal), g_ptr_array_new()};
    return g_memdup2(&ordering, sizeof ordering);
}

void ordering_free(Ordering *ordering)
{
    g_ptr_array_unref(ordering->starts);
    g_hash_table_unref(ordering->by_symbol);
    g_ptr_array_unref(ordering->entries);
    g_free(ordering);
}

/* A linker cannot move a stub, nor find a function that has no symbol. */
static bool can_be_ordered(const ProfileFunction *function)
{
    return !linkage_is_nameless(function) && !g_str_has_suffix(function->symbol, "@plt") &&
           !g_str_equal(function->symbol, ".plt") && !g_str_equal(function->symbol, ".iplt");
}

static OrderEntry *entry_for(Ordering *ordering, const ProfileFunction *function)
{
    OrderEntry *entry = g_hash_table_lookup(ordering->by_symbol, function->symbol);
    if (entry)
        return entry;
    entry = g_new(OrderEntry, 1);
    *entry = (OrderEntry){g_strdup(function->symbol), function->size, 0, g_ptr_array_new(),
                          g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(ordering->entries, entry);
    g_hash_table_insert(ordering->by_symbol, entry->symbol, entry);
    return entry;
}

static void add_aliases(OrderEntry *entry, const LinkSymbol *symbol)
{
    for (; symbol; symbol = symbol->alias)
        if (!g_str_equal(symbol->name, entry->symbol) &&
            !g_ptr_array_find_with_equal_func(entry->aliases, symbol->name, g_str_equal, NULL))
            g_ptr_array_add(entry->aliases, g_strdup(symbol->name));
}

/* A function that was only entered in the middle has no first call, and comes last. */
void ordering_add_run(Ordering *ordering, const Profile *profile, uint32_t module,
                      const Linkage *linkage)
{
    g_autofree SortKey *order = g_new(SortKey, profile->function_count);
    size_t count = 0;
    for (size_t i = 0; i < profile->function_count; i++) {
        const ProfileFunction *function = &profile->functions[i];
        if (function->module == module && (function->first_call || function->retired) &&
            can_be_ordered(function))
            order[count++] = (SortKey){function->first_call ? function->first_call : UINT32_MAX, i};
    }
    sort_keys(order, count);
    GPtrArray *successors = ordering->starts;
    for (size_t i = 0; i < count; i++) {
        const ProfileFunction *function = &profile->functions[order[i].index];
        OrderEntry *entry = entry_for(ordering, function);
        entry->calls += function->calls;
        add_aliases(entry, linkage ? linkage_at(linkage, function->address) : NULL);
        g_ptr_array_add(successors, entry);
        successors = entry->successors;
    }
}

static void place_all(GPtrArray *arranged, GHashTable *placed, const GPtrArray *entries)
{
    for (unsigned i = 0; i < entries->len; i++)
        if (g_hash_table_add(placed, entries->pdata[i]))
            g_ptr_array_add(arranged, entries->pdata[i]);
}

/* Breadth first, so that the runs advance together from where they part. */
static GPtrArray *arrange_fairly(const Ordering *ordering)
{
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    GPtrArray *arranged = g_ptr_array_new();
    place_all(arranged, placed, ordering->starts);
    for (unsigned i = 0; i < arranged->len; i++)
        place_all(arranged, placed, ((const OrderEntry *)arranged->pdata[i])->successors);
    return arranged;
}

static int by_calls(const void *left, const void *right)
{
    const OrderEntry *a = *(OrderEntry *const *)left;
    const OrderEntry *b = *(OrderEntry *const *)right;
    return (a->calls < b->calls) - (a->calls > b->calls);
}

static int by_symbol(const void *left, const void *right)
{
    return strcmp((*(OrderEntry *const *)left)->symbol, (*(OrderEntry *const *)right)->symbol);
}

GPtrArray *ordering_arrange(const Ordering *ordering, OrderMethod method)
{
    if (method == ORDER_call_order_fair)
        return arrange_fairly(ordering);
    GPtrArray *arranged = g_ptr_array_new();
    g_ptr_array_extend(arranged, ordering->entries, NULL, NULL);
    if (method != ORDER_call_order)
        g_ptr_array_sort(arranged, method == ORDER_frequency ? by_calls : by_symbol);
    return arranged;
}
