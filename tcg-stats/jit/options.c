#include "jit/options.h"

#include "base/parse.h"

#include <string.h>

typedef enum { SWITCH, NUMBER, SIZE } Kind;

static const struct Option {
    const char *name;
    Kind kind;
    uint32_t initial, least, most;
    const char *help;
    size_t offset;
} table[] = {
#define X(name, kind, initial, least, most, help) \
    {#name, kind, initial, least, most, help, offsetof(JitOptions, name)},
    JIT_OPTIONS(X)
#undef X
};

JitOptions jit_default_options(void)
{
#define X(name, kind, initial, ...) .name = (initial),
    return (JitOptions){JIT_OPTIONS(X)};
#undef X
}

static bool parse_value(const struct Option *option, const char *text, uint64_t *value,
                        GError **error)
{
    if (option->kind == NUMBER)
        return parse_number(text, option->least, option->most, value, error);
    if (option->kind == SIZE)
        return parse_size(text, value, error) &&
               ((*value >= option->least && *value <= option->most) ||
                fail_usage(error, "'%s' is not from %uK to %uM", text, option->least >> 10,
                           option->most >> 20));
    *value = !g_ascii_strcasecmp(text, "on") || !strcmp(text, "1");
    return *value || !g_ascii_strcasecmp(text, "off") || !strcmp(text, "0") ||
           fail_usage(error, "'%s' is neither on nor off", text);
}

static bool parse_item(JitOptions *options, const char *item, GError **error)
{
    size_t length = strcspn(item, "=");
    for (const struct Option *option = table; option < table + G_N_ELEMENTS(table); option++) {
        if (strlen(option->name) != length || strncmp(option->name, item, length) != 0)
            continue;
        uint64_t value;
        if (!item[length])
            return fail_usage(error, "%s needs a value: %s=%s", item, item,
                              option->kind == SWITCH ? "on or off" : "N");
        if (!parse_value(option, item + length + 1, &value, error)) {
            g_prefix_error(error, "%s: ", option->name);
            return false;
        }
        G_STRUCT_MEMBER(uint32_t, options, option->offset) = (uint32_t)value;
        return true;
    }
    return fail_usage(error, "there is no key '%.*s'; \"-jit help\" lists them", (int)length, item);
}

bool jit_parse_options(JitOptions *options, const char *text, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++)
        if (!parse_item(options, g_strstrip(*item), error))
            return false;
    return true;
}

char *jit_options_help(void)
{
    GString *text = g_string_new("-jit KEY=VALUE,...  The keys, with their defaults:\n");
    for (const struct Option *option = table; option < table + G_N_ELEMENTS(table); option++) {
        char setting[32];
        if (option->kind == SWITCH)
            g_snprintf(setting, sizeof setting, "%s=%s", option->name,
                       option->initial ? "on" : "off");
        else if (option->kind == SIZE)
            g_snprintf(setting, sizeof setting, "%s=%uM", option->name, option->initial >> 20);
        else
            g_snprintf(setting, sizeof setting, "%s=%u", option->name, option->initial);
        g_string_append_printf(text, "  %-13s %s\n", setting, option->help);
    }
    return g_string_free(text, false);
}
