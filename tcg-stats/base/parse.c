#include "base/parse.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* Returns the text after the number, or NULL if there is no number or it overflows. */
static const char *leading_number(const char *text, uint64_t *number)
{
    if (!g_ascii_isdigit(text[0]))
        return NULL;
    char *rest;
    errno = 0;
    *number = g_ascii_strtoull(text, &rest, g_ascii_strncasecmp(text, "0x", 2) ? 10 : 16);
    return errno ? NULL : rest;
}

bool parse_size(const char *text, uint64_t *size, GError **error)
{
    static const char units[] = "kmgt";
    uint64_t number;
    const char *rest = leading_number(text, &number);
    if (rest) {
        rest += strspn(rest, " ");
        const char *unit = *rest ? strchr(units, g_ascii_tolower(*rest)) : NULL;
        unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
        rest += unit != NULL;
        bool ends =
            !*rest || !g_ascii_strcasecmp(rest, "b") || (unit && !g_ascii_strcasecmp(rest, "ib"));
        if (ends && number <= UINT64_MAX >> shift) {
            *size = number << shift;
            return true;
        }
    }
    return fail_usage(error, "'%s' is not a size such as 4096, 64K or 16M", text);
}

bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number, GError **error)
{
    uint64_t value;
    const char *rest = leading_number(text, &value);
    if (!rest || *rest || value < least || value > most)
        return fail_usage(error, "'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text,
                          least, most);
    *number = value;
    return true;
}

char **parse_list(const char *text)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (bool more = *text; more;) {
        size_t length = strcspn(text, ",");
        while (g_str_has_prefix(text + length, ", ") && strcspn(text, "(<") < length)
            length += 1 + strcspn(text + length + 1, ",");
        g_autofree char *word = g_strndup(text, length);
        g_strv_builder_add(words, word);
        more = text[length];
        text += length + 1;
    }
    return g_strv_builder_end(words);
}
