/* Each pass of the optimiser, on the cases in tests/opt/PASS.ir. A case is a "##" line, IR, a line
 * "=> PASS..." with the passes to run, and the IR that they must make. Without the file's own pass
 * they must make something else. */
#include "ir/text.h"
#include "opt/opt.h"
#include "tests/unit/toy_guest.h"

static char *optimise(const char *text, char **names, const char *without)
{
    OptPasses passes = {0};
#define X(name) \
    passes.name = g_strv_contains((const char **)names, #name) && !g_str_equal(#name, without);
    OPT_PASSES(X)
#undef X
    g_autoptr(GError) error = NULL;
    ir_parse(&toy_program, &toy_guest, text, &error);
    g_assert_no_error(error);
    Opt *opt = opt_new();
    opt_run(opt, &toy_program, passes);
    opt_free(opt);
    return g_strchomp(ir_print(&toy_program));
}

static void check_case(const char *pass, const char *text)
{
    g_auto(GStrv) sides = g_strsplit(strchr(text, '\n'), "\n=> ", 2);
    g_assert_nonnull(sides[1]);
    g_auto(GStrv) after = g_strsplit(sides[1], "\n", 2);
    g_auto(GStrv) names = g_strsplit(after[0], " ", 0);
    g_autofree char *with = optimise(sides[0], names, "");
    g_autofree char *without = optimise(sides[0], names, pass);
    g_assert_cmpstr(with, ==, g_strchomp(after[1]));
    g_assert_cmpstr(without, !=, with);
}

static void test_pass(const void *pass)
{
    g_autofree char *path = g_strconcat("tests/opt/", pass, ".ir", NULL);
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) cases = g_strsplit(text, "## ", 0);
    g_assert_cmpuint(g_strv_length(cases), >, 1);
    for (char **each = cases + 1; *each; each++)
        check_case(pass, *each);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define X(name) g_test_add_data_func("/opt/" #name, #name, test_pass);
    OPT_PASSES(X)
#undef X
    return g_test_run();
}
