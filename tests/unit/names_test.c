#include "base/names.h"
#include "base/text.h"
#include "debug/demangle.h"

static void test_demangle(void)
{
    static const char *const cases[][2] = {
        {"_ZN3foo3barEi", "foo::bar(int)"},
        {"_Z3maxIiET_S0_S0_", "max<int>(int, int)"},
        {"_Znwm@plt", "operator new(unsigned long)@plt"},
        {"_ZN4core3fmt5write17h3f1a9c0b7d2e6854E", "core::fmt::write"},
        {"_ZN39_$LT$a..Rows$u20$as$u20$core..Clone$GT$5clone17h3f1a9c0b7d2e6854E",
         "<a::Rows as core::Clone>::clone"},
        {"_RNvNtCs1234_5shape4area6circle", "shape::area::circle"},
        {"main", NULL},
        {"i", NULL},
        {"_Z", NULL},
        {"_ZN3foo", NULL},
        {"_Reset", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = demangle(cases[i][0]);
        g_assert_cmpstr(name, ==, cases[i][1]);
    }
}

/* Each parameter is a pair of the one before. */
static char *doubling_symbol(int doublings)
{
    GString *symbol = g_string_new("_Z1f1pIiiE");
    for (int i = 0; i < doublings; i++) {
        char last = (char)(i < 10 ? '0' + i : 'A' + i - 10);
        g_string_append_printf(symbol, "S_IS%c_S%c_E", last, last);
    }
    return g_string_free(symbol, false);
}

static void test_endless_name(void)
{
    g_autofree char *small = doubling_symbol(1);
    g_autofree char *name = demangle(small);
    g_assert_cmpstr(name, ==, "f(p<int, int>, p<p<int, int>, p<int, int> >)");
    g_autofree char *huge = doubling_symbol(35);
    g_assert_null(demangle(huge));
}

static void test_bare(void)
{
    static const char *const cases[][2] = {
        {"main", "main"},
        {"std::list<int, alloc<int> >::sort(bool (*)(int)) const [clone .cold]", "std::list::sort"},
        {"Point::operator<(Point const&) const", "Point::operator<"},
        {"Less::operator()(int)", "Less::operator()"},
        {"Box<int>::operator->()", "Box::operator->"},
        {"(anonymous namespace)::run(int)", "(anonymous namespace)::run"},
        {"<a::Rows as core::Clone>::clone", "<a::Rows as core::Clone>::clone"},
        {"<Table<(u8, u8)>>::grow::<hasher<u8>::{closure#0}>", "<Table>::grow"},
        {"sort::<(u8, u8), <u8 as Ord>::lt>::{closure#0}", "sort::{closure#0}"},
        {"entry::<impl Map<K, V>>::get", "entry::<impl Map>::get"},
        {"name[abi:cxx11](int)", "name"},
        {"operator new(unsigned long)@plt", "operator new@plt"},
        {"odd)>((", "odd)>"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *bare = name_bare(cases[i][0]);
        g_assert_cmpstr(bare, ==, cases[i][1]);
    }
    g_assert_true(name_abbreviates("list::sort", "std::list<int>::sort()"));
    g_assert_true(name_abbreviates("sort(int)", "std::list<int>::sort(int)"));
    g_assert_false(name_abbreviates("ort", "std::list<int>::sort()"));
    g_assert_false(name_abbreviates("list", "std::list<int>::sort()"));
}

static void test_fit(void)
{
    const char *name = "std::list<pair<int, long> >::sort(bool)+0x1c";
    static const struct {
        unsigned width;
        const char *text;
    } cases[] = {
        {42, "std::list<pair<..> >::sort(bool)+0x1c"},
        {30, "std::list<..>::sort(..)+0x1c"},
        {22, "std::list::sort+0x1c"},
        {12, "..:sort+0x1c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *brief = name_fit(name, cases[i].width);
        g_assert_cmpstr(brief, ==, cases[i].text);
    }
    g_autofree char *wide = name_fit("関数の長い名前です+0x4", 12);
    g_assert_cmpstr(wide, ==, "関数..+0x4");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/names/demangle", test_demangle);
    g_test_add_func("/names/endless", test_endless_name);
    g_test_add_func("/names/bare", test_bare);
    g_test_add_func("/names/fit", test_fit);
    return g_test_run();
}
