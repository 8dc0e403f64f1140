#include "base/text.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

/* Format characters include those that reverse the direction of what follows. */
static bool is_plain(gunichar character)
{
    if (!g_unichar_validate(character))
        return false;
    GUnicodeType type = g_unichar_type(character);
    return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
           type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *text_plain(const char *text)
{
    GString *plain = g_string_new(NULL);
    while (*text) {
        if (g_ascii_isprint(*text) || is_plain(g_utf8_get_char_validated(text, -1))) {
            const char *next = g_utf8_next_char(text);
            g_string_append_len(plain, text, next - text);
            text = next;
        } else {
            g_string_append_printf(plain, "\\x%02x", (guchar)*text++);
        }
    }
    return g_string_free(plain, false);
}

void text_put_plain(FILE *out, const char *text, const char *reserved)
{
    g_autofree char *plain = text_plain(text);
    for (const char *at = plain; *at; at++) {
        size_t length = strcspn(at, reserved);
        fwrite(at, 1, length, out);
        at += length;
        if (!*at)
            break;
        fprintf(out, "\\x%02x", (guchar)*at);
    }
}

void text_append_json(const char *text, GString *out)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_c(out, '"');
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '"' || character == '\\')
            g_string_append_c(g_string_append_c(out, '\\'), *at);
        else if (character == '<' || (character <= G_MAXUINT16 && !g_unichar_isprint(character)))
            g_string_append_printf(out, "\\u%04x", character);
        else
            g_string_append_unichar(out, character);
    }
    g_string_append_c(out, '"');
}

static unsigned character_width(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    if (character < 0x80)
        return 1;
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

unsigned text_width(const char *text)
{
    unsigned width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

const char *text_head_end(const char *text, unsigned width)
{
    for (; *text && character_width(text) <= width; text = g_utf8_next_char(text))
        width -= character_width(text);
    return text;
}

const char *text_tail(const char *text, unsigned width)
{
    for (unsigned left = text_width(text); left > width; text = g_utf8_next_char(text))
        left -= character_width(text);
    return text;
}

GStrv text_wrap(const char *text, unsigned width)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    do {
        const char *end = text_head_end(text, width);
        const char *space = *end ? memrchr(text, ' ', end + 1 - text) : NULL;
        end = space && space > text ? space : end;
        g_autofree char *line = g_strndup(text, end - text);
        g_strv_builder_add(lines, line);
        text = end + strspn(end, " ");
    } while (*text);
    return g_strv_builder_end(lines);
}

CountText text_count(uint64_t count)
{
    CountText grouped = {""};
    char digits[sizeof grouped.text];
    int length = g_snprintf(digits, sizeof digits, "%" PRIu64, count);
    char *out = grouped.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return grouped;
}

AmountText text_amount(uint64_t count, const char *noun)
{
    AmountText amount;
    const char *plural = g_str_has_suffix(noun, "s") ? "es" : "s";
    g_snprintf(amount.text, sizeof amount.text, "%s %s%s", text_count(count).text, noun,
               count == 1 ? "" : plural);
    return amount;
}
