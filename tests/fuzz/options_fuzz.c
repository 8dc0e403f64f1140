/* tbemu's command line, one word on each line. */
#include "emu/guest.h"
#include "emu/options.h"
#include "pt/capture/kernel.h"
#include "tests/fuzz/fuzz.h"

static PtCpuid no_features(G_GNUC_UNUSED uint32_t leaf)
{
    return (PtCpuid){0};
}

static bool always(void)
{
    return true;
}

static uint64_t usual_limit(void)
{
    return 8 << 20;
}

/* So that -pt means the same on every machine, and opens no event. */
void fuzz_start(void)
{
    static const PtKernel plain = {
        .cpuid = no_features, .ptwrite_traps = always, .lockable = usual_limit};
    pt_kernel = &plain;
}

/* What the store says of a run must give its options again, but for the values of -E. */
static void check_quoting(const Launch *launch, char **words)
{
    g_auto(GStrv) again = NULL;
    if (!*launch->as_given)
        return;
    g_assert_true(g_shell_parse_argv(launch->as_given, NULL, &again, NULL));
    for (unsigned i = 0; again[i]; i++) {
        bool may_be_hidden = i && g_str_has_suffix(words[i - 1], "-E");
        if (!may_be_hidden || !g_str_has_suffix(again[i], "=..."))
            g_assert_cmpstr(again[i], ==, words[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *options = g_strndup((const char *)data, size);
    g_autofree char *line = g_strjoin("\n", "tbemu", options, "program", NULL);
    g_auto(GStrv) argv = g_strsplit(line, "\n", -1);
    Launch launch;
    GError *error = NULL;
    bool accepted = options_parse(argv, &launch, &error);
    fuzz_verdict(accepted, &error);
    if (accepted && !launch.nothing_to_run) {
        check_quoting(&launch, argv + 1);
        for (unsigned i = 0; i < launch.settings.filter_count; i++)
            g_assert_cmpuint(launch.settings.filter[i].first, <=, launch.settings.filter[i].last);
        CpuModel model;
        for (const Guest *const *guest = guests; *guest; guest++)
            fuzz_verdict((*guest)->parse_cpu(launch.settings.cpu, &model, &error), &error);
    }
    g_strfreev(launch.environment);
    g_free(launch.pt_note);
    g_free(launch.as_given);
    return 0;
}
