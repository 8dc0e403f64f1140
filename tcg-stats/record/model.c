#include "record/model.h"

#include "base/parse.h"

#include <string.h>

#define X(name) #name,
const char *const miss_kind_names[] = {MISS_KINDS(X)};
#undef X

enum { KIB = 1 << 10, MIB = 1 << 20, LARGEST_CACHE = 256 * MIB, LONGEST_LINE = 256 };

static const char *const keys[MODEL_CACHE_COUNT] = {"l1i=", "l1d=", "ll="};
static const Model usual = {{{64 * KIB, 4, 64}, {64 * KIB, 4, 64}, {MIB, 8, 64}}};

static bool is_power_of_two(uint64_t number)
{
    return __builtin_popcountll(number) == 1;
}

static bool parse_cache(const char *text, ModelCache *cache, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    uint64_t size = 0, ways = 0, line = 0;
    if (g_strv_length(parts) != 3 || !parse_size(parts[0], &size, NULL))
        return fail_usage(error, "a cache is SIZE:WAYS:LINE, such as 32K:8:64");
    if (!parse_number(parts[1], 1, MODEL_MOST_WAYS, &ways, NULL))
        return fail_usage(error, "a cache has 1 to %d ways", MODEL_MOST_WAYS);
    if (!parse_number(parts[2], MODEL_LEAST_LINE, LONGEST_LINE, &line, NULL) ||
        !is_power_of_two(line))
        return fail_usage(error, "a line is a power of two from %d to %d bytes", MODEL_LEAST_LINE,
                          LONGEST_LINE);
    if (size > LARGEST_CACHE || size % (ways * line) || !is_power_of_two(size / (ways * line)))
        return fail_usage(error, "the size must be WAYS x LINE x a power of two, and at most %dM",
                          LARGEST_CACHE / MIB);
    *cache = (ModelCache){(uint32_t)size, (uint32_t)ways, (uint32_t)line};
    return true;
}

static bool parse_word(const char *word, Model *model, GError **error)
{
    for (ModelLevel level = 0; level < MODEL_CACHE_COUNT; level++) {
        if (!g_str_has_prefix(word, keys[level]))
            continue;
        if (parse_cache(word + strlen(keys[level]), &model->caches[level], error))
            return true;
        g_prefix_error(error, "%s: ", word);
        return false;
    }
    return g_str_equal(word, "default") ||
           fail_usage(error, "unknown word '%s': use default, or l1i=, l1d= or ll=SIZE:WAYS:LINE",
                      word);
}

bool model_parse(const char *text, Model *model, GError **error)
{
    Model parsed = model_is_on(model) ? *model : usual;
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    if (!*words)
        return parse_word("", &parsed, error);
    for (char **word = words; *word; word++)
        if (!parse_word(*word, &parsed, error))
            return false;
    const ModelCache *caches = parsed.caches;
    if (caches[MODEL_LL].line < MAX(caches[MODEL_L1I].line, caches[MODEL_L1D].line))
        return fail_usage(error, "the lines of ll must be as long as those of l1i and l1d");
    *model = parsed;
    return true;
}

char *model_text(const Model *model)
{
    if (!model_is_on(model))
        return NULL;
    GString *text = g_string_new(NULL);
    for (ModelLevel level = 0; level < MODEL_CACHE_COUNT; level++) {
        const ModelCache *cache = &model->caches[level];
        uint32_t unit = cache->size % KIB ? 1 : cache->size % MIB ? KIB : MIB;
        const char *suffix = unit == MIB ? "M" : unit == KIB ? "K" : "";
        g_string_append_printf(text, "%s%s%u%s:%u:%u", level ? "," : "", keys[level],
                               cache->size / unit, suffix, cache->ways, cache->line);
    }
    return g_string_free(text, false);
}

bool model_equal(const Model *a, const Model *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}
