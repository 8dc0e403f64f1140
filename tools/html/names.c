/* Names on the page. A long one is shortened as on a terminal, and its whole text is kept once. */
#include "tools/html/html.h"

#include "base/names.h"
#include "base/text.h"

enum {
    NAME_WIDTH = 64,          /* columns */
    NAMES_ROOM = 1000 * 1000, /* bytes of whole names */
};

struct WholeNames {
    GHashTable *numbers; /* from 1, by name */
    GString *list;       /* JSON strings, in the order of their numbers */
    size_t left_out;
};

WholeNames *whole_names_new(void)
{
    WholeNames *names = g_new0(WholeNames, 1);
    names->numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    names->list = g_string_new("null");
    return names;
}

void whole_names_free(WholeNames *names)
{
    g_hash_table_unref(names->numbers);
    g_string_free(names->list, true);
    g_free(names);
}

/* Takes the name. Gives 0 if it has no room. */
static unsigned number_of(WholeNames *names, char *name)
{
    void *number;
    if (!g_hash_table_lookup_extended(names->numbers, name, NULL, &number)) {
        size_t start = names->list->len;
        html_text(names->list, name);
        number = GSIZE_TO_POINTER(g_hash_table_size(names->numbers) - names->left_out + 1);
        if (names->list->len > NAMES_ROOM) {
            g_string_truncate(names->list, start);
            names->left_out++;
            number = NULL;
        }
    }
    g_hash_table_insert(names->numbers, name, number);
    return GPOINTER_TO_UINT(number);
}

void html_name(const Page *page, GString *out, const char *name)
{
    g_autofree char *plain = text_plain(name);
    g_autofree char *brief = name_fit(plain, NAME_WIDTH);
    if (g_str_equal(brief, plain)) {
        html_short_text(out, plain);
        return;
    }
    /* The blocks of a function share its name, less their offsets. */
    const char *offset = g_strrstr(plain, "+0x");
    offset = offset ? offset : strchr(plain, '\0');
    html_put(out, "[");
    html_short_text(out, brief);
    html_count(out, number_of(page->names, g_strndup(plain, offset - plain)));
    html_short_text(out, offset);
    g_string_append_c(out, ']');
}

void html_add_names(const Page *page)
{
    html_put(html_key(page->data, "names"), "[%s]", page->names->list->str);
    html_count(html_key(page->data, "namesLeftOut"), page->names->left_out);
}
