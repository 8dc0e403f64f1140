#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/commands/order/order.h"

/* lld's file has no escapes. It trims each line, and takes one that starts with # for a comment. */
static bool lld_can_read(const char *symbol)
{
    g_autofree char *plain = text_plain(symbol);
    return g_str_equal(g_strstrip(plain), symbol) && symbol[0] != '#';
}

void order_write_lld(const GPtrArray *entries, FILE *out)
{
    for (unsigned i = 0; i < entries->len; i++) {
        const OrderEntry *entry = entries->pdata[i];
        if (lld_can_read(entry->symbol))
            fprintf(out, "%s\n", entry->symbol);
        else
            command_warn("an order file cannot hold the symbol '%s'", entry->symbol);
    }
}

/* The sections that -ffunction-sections may put the function in. A byte that could mean something
 * else in a script becomes the wildcard for one byte. */
static void write_sections(const char *symbol, FILE *out)
{
    static const char *const kinds[] = {"", "startup.", "hot.", "unlikely.", "exit."};
    g_autofree char *pattern =
        g_strcanon(g_strdup(symbol), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$", '?');
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        fprintf(out, "%s.text.%s%s", i ? " " : "", kinds[i], pattern);
}

/* A section is named after the function's definition, which may be any of its aliases. */
void order_write_ld(const GPtrArray *entries, FILE *out)
{
    fputs("SECTIONS\n{\n  .text.ordered :\n  {\n", out);
    for (unsigned i = 0; i < entries->len; i++) {
        const OrderEntry *entry = entries->pdata[i];
        fputs("    *(", out);
        write_sections(entry->symbol, out);
        for (unsigned alias = 0; alias < entry->aliases->len; alias++) {
            fputs("\n      ", out);
            write_sections(entry->aliases->pdata[alias], out);
        }
        fputs(")\n", out);
    }
    fputs("  }\n}\nINSERT BEFORE .text;\n", out);
}
