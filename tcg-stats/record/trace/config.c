#include "record/trace/config.h"

#include "base/parse.h"
#include "pt/capture/capture.h"

#include <string.h>

#define DEFAULT_MAX (UINT64_C(32) << 30)
#define MOST_RING (UINT64_C(4) << 30)
enum { LEAST_SIZE = 64 };

static const char *const source_names[] = {
    [REC_PT_SOFT] = "soft",
    [REC_PT_TRAP] = "trap",
    [REC_PT_HW] = "hw",
    [REC_PT_EXTERNAL] = "external",
};

const char *trace_source_name(RecPtSource source)
{
    return source < G_N_ELEMENTS(source_names) ? source_names[source] : NULL;
}

/* `auto` gives REC_PT_NONE. */
static bool parse_mode(const char *word, RecPtConfig *config, GError **error)
{
    for (size_t i = REC_PT_SOFT; i < G_N_ELEMENTS(source_names); i++)
        if (g_str_equal(word, source_names[i]))
            config->source = i;
    if (config->source != REC_PT_NONE || g_str_equal(word, "auto"))
        return true;
    return fail_usage(error, "unknown mode '%s': use auto, soft, trap, hw or external", word);
}

static bool parse_limit(const char *item, uint64_t most, uint64_t *size, GError **error)
{
    if (!parse_size(strchr(item, '=') + 1, size, error)) {
        g_prefix_error(error, "%s: ", item);
        return false;
    }
    if (*size < LEAST_SIZE)
        return fail_usage(error, "%s: the least is %d bytes", item, LEAST_SIZE);
    if (*size > most)
        return fail_usage(error, "%s: the most is %" G_GUINT64_FORMAT "G", item, most >> 30);
    return true;
}

static bool parse_glob(const char *item, char *glob, size_t room, GError **error)
{
    const char *value = strchr(item, '=') + 1;
    size_t length = g_strlcpy(glob, value, room);
    return (length > 0 && length < room) || fail_usage(error, "%.*s takes a glob of 1 to %zu bytes",
                                                       (int)(value - item), item, room - 1);
}

static bool parse_setting(const char *item, RecPtConfig *config, GError **error)
{
    if (g_str_has_prefix(item, "ring="))
        return parse_limit(item, MOST_RING, &config->ring, error);
    if (g_str_has_prefix(item, "max="))
        return parse_limit(item, UINT64_MAX, &config->max, error);
    if (g_str_has_prefix(item, "only="))
        return parse_glob(item, config->only, sizeof config->only, error);
    if (g_str_has_prefix(item, "stop="))
        return parse_glob(item, config->stop, sizeof config->stop, error);
    if (g_str_equal(item, "cyc")) {
        config->cycles = true;
        return true;
    }
    return fail_usage(
        error, "unknown setting '%s': use ring=SIZE, max=SIZE, only=GLOB, stop=GLOB or cyc", item);
}

static bool check_hardware(const RecPtConfig *config, GError **error)
{
    return pt_check_capture((PtCaptureOptions){config->ring, config->cycles}, error);
}

static char *choose_source(RecPtConfig *config)
{
    g_autoptr(GError) why = NULL;
    config->source = check_hardware(config, &why) ? REC_PT_HW : REC_PT_SOFT;
    if (why)
        return g_strdup_printf("-pt auto chose soft: %s", why->message);
    return g_strdup("-pt auto chose hw: this processor has PTWRITE, and we may trace it");
}

static char *perf_line(const RecPtConfig *config)
{
    g_autofree char *buffers = pt_perf_buffers();
    return g_strdup_printf(
        "perf record -e intel_pt/ptw=1,branch=0%s/u -m %s -- tbemu -pt external ...",
        config->cycles ? ",cyc=1" : "", buffers);
}

static bool check_external(const RecPtConfig *config, char **note, GError **error)
{
    if (config->ring || config->max)
        return fail_usage(error, "an external trace's size is up to perf: use its --snapshot or "
                                 "--max-size, not ring= or max=");
    if (*config->stop)
        return fail_usage(error, "stop= cannot end a trace that perf records: use hw or soft");
    g_autofree char *line = perf_line(config);
    g_autoptr(GError) why = NULL;
    if (!pt_check_processor(&why))
        return fail(error, "%s; use -pt soft here, or on a machine with PTWRITE run: %s",
                    why->message, line);
    *note =
        g_strdup_printf("record this run with '%s', then run 'tbstats pt import perf.data'", line);
    return true;
}

static bool check_source(RecPtConfig *config, char **note, GError **error)
{
    g_autoptr(GError) why = NULL;
    switch (config->source) {
    case REC_PT_NONE:
        *note = choose_source(config);
        return true;
    case REC_PT_HW:
        return check_hardware(config, &why) ||
               fail(error, "%s; -pt soft works everywhere", why->message);
    case REC_PT_EXTERNAL:
        return check_external(config, note, error);
    default:
        if (config->cycles)
            return fail_usage(error, "cyc needs the processor's packets: use it with hw or auto");
        if (config->source == REC_PT_TRAP && !pt_kernel->ptwrite_traps())
            return fail(error, "this processor has PTWRITE, so it would not trap; use -pt auto");
        return true;
    }
}

bool trace_config_parse(const char *text, RecPtConfig *config, char **note, GError **error)
{
    *config = (RecPtConfig){0};
    *note = NULL;
    g_auto(GStrv) items = parse_list(text);
    bool ok = parse_mode(items[0] ? items[0] : "", config, error);
    for (size_t i = 1; ok && items[i]; i++)
        ok = parse_setting(items[i], config, error);
    if (!ok || !check_source(config, note, error)) {
        g_prefix_error(error, "-pt %s: ", text);
        return false;
    }
    if (!config->max && !config->ring)
        config->max = DEFAULT_MAX;
    return true;
}
