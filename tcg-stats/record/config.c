#include "record/config.h"

#include "base/parse.h"

#include <string.h>

#define X(name, plural, singular) plural,
const char *const rec_value_kind_names[] = {REC_VALUE_KINDS(X) NULL};
#undef X

/* Of a word that is KEY=GLOB. */
static bool copy_glob(const char *word, char *glob, size_t room, GError **error)
{
    int key = (int)strcspn(word, "=") + 1;
    size_t length = g_strlcpy(glob, word + key, room);
    return (length && length < room) ||
           fail_usage(error, "%.*s takes a glob of 1 to %zu bytes", key, word, room - 1);
}

/* --- -vartrace --- */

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
    if (g_str_has_prefix(word, "only="))
        return copy_glob(word, config->only, sizeof config->only, error);
    g_autofree char *kinds = g_strjoinv(", ", (char **)rec_value_kind_names);
    return fail_usage(error, "unknown word '%s': use %s, located or only=GLOB", word, kinds);
}

bool rec_values_parse(const char *text, RecValuesConfig *config, GError **error)
{
    g_auto(GStrv) words = parse_list(text);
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

/* --- -count --- */

static const struct {
    const char *key;
    size_t offset;
} count_globs[] = {
    {"in=", offsetof(RecCountConfig, in)},
    {"from=", offsetof(RecCountConfig, from)},
    {"to=", offsetof(RecCountConfig, to)},
};

static bool parse_count_word(const char *word, RecCountConfig *config, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(count_globs); i++) {
        char *glob = (char *)config + count_globs[i].offset;
        if (g_str_has_prefix(word, count_globs[i].key))
            return *glob ? fail_usage(error, "%s is given twice", count_globs[i].key)
                         : copy_glob(word, glob, sizeof config->in, error);
    }
    if (!g_str_equal(word, "paused"))
        return fail_usage(error, "unknown word '%s': use in=GLOB, from=GLOB, to=GLOB or paused",
                          word);
    config->paused = true;
    return true;
}

bool rec_count_parse(const char *text, RecCountConfig *config, GError **error)
{
    g_auto(GStrv) words = parse_list(text);
    for (char **word = words; *word; word++)
        if (!parse_count_word(*word, config, error))
            return false;
    if (*config->from && g_str_equal(config->from, config->to))
        return fail_usage(error, "from= and to= must name different functions");
    return *text || fail_usage(error, "name what to count: in=GLOB, from=GLOB, to=GLOB or paused");
}

char *rec_count_text(const RecCountConfig *config)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(count_globs); i++) {
        const char *glob = (const char *)config + count_globs[i].offset;
        if (*glob)
            g_string_append_printf(text, "%s%s%.*s", text->len ? "," : "", count_globs[i].key,
                                   (int)sizeof config->in - 1, glob);
    }
    if (config->paused)
        g_string_append(text, text->len ? ",paused" : "paused");
    return g_string_free(text, false);
}
