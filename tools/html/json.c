#include "tools/html/html.h"

#include "base/text.h"

#include <inttypes.h>

enum { LONGEST_SHORT_TEXT = 400 }; /* bytes */

GString *html_separate(GString *out)
{
    if (out->len && !strchr("[{:", out->str[out->len - 1]))
        g_string_append_c(out, ',');
    return out;
}

GString *html_key(GString *out, const char *key)
{
    html_text(out, key);
    return g_string_append_c(out, ':');
}

void html_put(GString *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_string_append_vprintf(html_separate(out), format, args);
    va_end(args);
}

void html_count(GString *out, uint64_t count)
{
    html_put(out, "%" PRIu64, count);
}

static void add_text(GString *out, const char *text, size_t longest)
{
    if (!text) {
        html_put(out, "null");
        return;
    }
    g_autofree char *plain = text_plain(text);
    if (strlen(plain) > longest) {
        *g_utf8_prev_char(plain + longest + 1) = '\0';
        g_autofree char *head = plain;
        plain = g_strconcat(head, "\u2026", NULL);
    }
    text_append_json(plain, html_separate(out));
}

void html_text(GString *out, const char *text)
{
    add_text(out, text, SIZE_MAX);
}

void html_short_text(GString *out, const char *text)
{
    add_text(out, text, LONGEST_SHORT_TEXT);
}
