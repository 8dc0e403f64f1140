#include "base/text.h"
#include "tools/commands/order/order.h"

enum { PAGE_BYTES = 4096 };

struct OrderCheck {
    const char *program;
    Linkage *linkage;
    char *build_id;             /* of the first run's module */
    GHashTable *before, *after; /* sets of page numbers */
};

OrderCheck *order_check_new(const char *program, GError **error)
{
    OrderCheck check = {.program = program, .linkage = linkage_open(program, NULL, error)};
    if (!check.linkage)
        return NULL;
    check.before = g_hash_table_new(NULL, NULL);
    check.after = g_hash_table_new(NULL, NULL);
    return g_memdup2(&check, sizeof check);
}

void order_check_free(OrderCheck *check)
{
    linkage_free(check->linkage);
    g_hash_table_unref(check->before);
    g_hash_table_unref(check->after);
    g_free(check->build_id);
    g_free(check);
}

typedef struct {
    OrderCheck *check;
    bool counted; /* the run has counts */
    const ProfileFunction *function;
    const LinkSymbol *moved;
} Move;

/* Relaxation can shrink a function when it is linked again, so an offset may lie past its end. */
static void touch(const ProfileInsn *insn, void *context)
{
    const Move *move = context;
    uint64_t last_offset = move->moved->size - 1;
    const uint64_t ends[] = {insn->address, insn->address + insn->size - 1};
    for (size_t i = 0; (insn->executions || !move->counted) && i < G_N_ELEMENTS(ends); i++) {
        uint64_t moved = move->moved->address + MIN(ends[i] - move->function->address, last_offset);
        g_hash_table_add(move->check->before, GSIZE_TO_POINTER(ends[i] / PAGE_BYTES));
        g_hash_table_add(move->check->after, GSIZE_TO_POINTER(moved / PAGE_BYTES));
    }
}

void order_check_add_run(OrderCheck *check, const Profile *profile, uint32_t module)
{
    if (!check->build_id)
        check->build_id = g_strdup(profile->modules[module].build_id);
    if (g_strcmp0(check->build_id, profile->modules[module].build_id) != 0)
        return;
    for (size_t i = 0; i < profile->function_count; i++) {
        const ProfileFunction *function = &profile->functions[i];
        Move move = {check, profile->config.exec, function,
                     linkage_named(check->linkage, function->symbol, function->size)};
        if (function->module == module && move.moved)
            profile_visit_insns(profile, function, touch, &move);
    }
}

/* The length of the longest series of them that does not fall. It overwrites the addresses. */
static size_t longest_ascent(uint64_t *addresses, size_t count)
{
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        size_t low = 0;
        for (size_t high = length; low < high;) {
            size_t middle = low + (high - low) / 2;
            if (addresses[middle] <= addresses[i])
                low = middle + 1;
            else
                high = middle;
        }
        addresses[low] = addresses[i];
        length = MAX(length, low + 1);
    }
    return length;
}

Table *order_check_table(const OrderCheck *check, const GPtrArray *entries)
{
    g_autofree uint64_t *addresses = g_new(uint64_t, entries->len);
    size_t found = 0;
    for (unsigned i = 0; i < entries->len; i++) {
        const OrderEntry *entry = entries->pdata[i];
        const LinkSymbol *symbol = linkage_named(check->linkage, entry->symbol, entry->size);
        if (symbol)
            addresses[found++] = symbol->address;
    }
    size_t in_order = longest_ascent(addresses, found);

    Table *record = table_new(TABLE_RECORD, "verify", NULL, NULL);
    table_text(table_field(record, "program"), check->program);
    table_count(table_field(record, "symbols"), entries->len);
    table_count(table_field(record, "found"), found);
    table_count(table_field(record, "in_order"), in_order);
    table_count_if(table_field(record, "pages_before"), found, g_hash_table_size(check->before));
    table_count_if(table_field(record, "pages_after"), found, g_hash_table_size(check->after));
    if (found < entries->len)
        table_note(record, "the pages leave out %s that the program lacks%s",
                   text_amount(entries->len - found, "symbol").text,
                   found ? "" : "; is it stripped?");
    if (in_order < found)
        table_note(record, "a linker can order only code that was built with -ffunction-sections");
    return record;
}
