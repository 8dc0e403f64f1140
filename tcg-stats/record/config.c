#include "record/config.h"

#include <string.h>

#define X(name, plural, singular) plural,
const char *const rec_value_kind_names[] = {REC_VALUE_KINDS(X) NULL};
#undef X

static bool parse_word(const char *word, RecValuesConfig *config, GError **error)
{
    for (RecValueKind kind = 0; kind < REC_VALUE_KIND_COUNT; kind++) {
        if (g_str_equal(word, rec_value_kind_names[kind])) {
            config->kinds |= 1U << kind;
            return true;
        }
    }
    if (g_str_equal(word, "located")) {
        config->located = true;
        return true;
    }
    if (g_str_has_prefix(word, "only=")) {
        size_t length = g_strlcpy(config->only, word + strlen("only="), sizeof config->only);
        return (length && length < sizeof config->only) ||
               fail_usage(error, "only= takes a glob of 1 to %zu bytes", sizeof config->only - 1);
    }
    g_autofree char *kinds = g_strjoinv(", ", (char **)rec_value_kind_names);
    return fail_usage(error, "unknown word '%s': use %s, located or only=GLOB", word, kinds);
}

bool rec_values_parse(const char *text, RecValuesConfig *config, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++)
        if (!parse_word(*word, config, error))
            return false;
    g_autofree char *kinds = g_strjoinv(", ", (char **)rec_value_kind_names);
    return config->kinds || fail_usage(error, "name what to trace: %s", kinds);
}

bool rec_values_include(uint32_t kinds, RecValueKind kind, bool local)
{
    const uint32_t accesses = 1U << REC_VALUE_READS | 1U << REC_VALUE_WRITES;
    if (!local)
        return kinds & 1U << kind;
    return kinds & 1U << REC_VALUE_LOCALS && (kinds & 1U << kind || !(kinds & accesses));
}
