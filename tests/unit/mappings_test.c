/* The table of mappings, against a plain array of pages. */
#include "emu/linux/memory/mappings.h"

#include <sys/mman.h>

enum { PAGES = 48, STEPS = 20000 };

typedef struct {
    bool mapped, was_code;
    int prot;
} Page;

static bool same_page(Page a, Page b)
{
    return a.mapped == b.mapped && a.was_code == b.was_code && a.prot == b.prot;
}

static void change(Mappings *table, Page *pages, uint64_t start, uint64_t end)
{
    enum { PUT, REMOVE, PROTECT } kind = g_test_rand_int_range(PUT, PROTECT + 1);
    int prot = g_test_rand_bit() ? PROT_EXEC : PROT_READ;
    bool had_code = false;
    for (Page *page = &pages[start]; page < &pages[end]; page++) {
        had_code |= page->was_code;
        if (kind == REMOVE)
            *page = (Page){0};
        else if (kind == PUT || page->mapped)
            *page = (Page){true, prot == PROT_EXEC || (kind == PROTECT && page->was_code), prot};
    }
    bool answer = kind == PUT      ? mappings_put(table, (Mapping){start, end, .prot = prot})
                  : kind == REMOVE ? mappings_remove(table, start, end)
                                   : mappings_protect(table, start, end, prot);
    g_assert_cmpint(answer, ==, had_code);
}

static void check_pages(const Mappings *table, const Page *pages)
{
    size_t runs = 0, mapped = 0;
    for (uint64_t i = 1; i < PAGES; i++) {
        const Mapping *mapping = mappings_at(table, i);
        Page found = mapping ? (Page){true, mapping->was_code, mapping->prot} : (Page){0};
        g_assert_true(same_page(found, pages[i]));
        runs += pages[i].mapped && !same_page(pages[i], pages[i - 1]);
        mapped += pages[i].mapped;
    }
    MAPPINGS_EACH (mapping, table, 0, PAGES)
        runs--;
    g_assert_cmpuint(runs, ==, 0);
    g_assert_cmpuint(table->bytes, ==, mapped);
}

static void check_searches(const Mappings *table, const Page *pages, uint64_t low, uint64_t high)
{
    uint64_t size = g_test_rand_int_range(1, 5), gap = 0, free_run = 0, reach = low;
    for (uint64_t i = low; i < high; i++) {
        free_run = pages[i].mapped ? 0 : free_run + 1;
        gap = free_run >= size ? i + 1 - size : gap;
        reach += reach == i && pages[i].mapped;
    }
    g_assert_cmpuint(mappings_find_gap(table, low, high, size), ==, gap);
    g_assert_cmpuint(mappings_reach(table, low, high), ==, reach);
    g_assert_cmpint(mappings_are_free(table, low, high), ==, free_run == high - low);
}

static void test_random_changes(void)
{
    Mappings table = {0};
    Page pages[PAGES] = {0};
    for (int step = 0; step < STEPS; step++) {
        int start = g_test_rand_int_range(1, PAGES);
        int end = g_test_rand_int_range(start, MIN(start + 16, PAGES)) + 1;
        check_searches(&table, pages, start, end);
        change(&table, pages, start, end);
        check_pages(&table, pages);
    }
    mappings_remove(&table, 0, PAGES);
}

static void test_a_growing_mapping_keeps_its_gap(void)
{
    const uint64_t gap = MAPPINGS_STACK_GAP;
    Mappings table = {0};
    mappings_put(&table, (Mapping){8 * gap, 9 * gap, .grows = true});
    mappings_put(&table, (Mapping){gap, 2 * gap, .prot = PROT_READ});
    g_assert_cmpuint(mappings_find_gap(&table, 1, 9 * gap, gap), ==, 6 * gap);
    g_assert_cmpuint(mappings_floor(&table, 8 * gap), ==, 2 * gap);
    mappings_extend(&table, 8 * gap, 4 * gap);
    g_assert_cmpuint(mappings_find_gap(&table, 1, 9 * gap, gap), ==, 2 * gap);
    g_assert_cmpuint(mappings_find_gap(&table, 1, 9 * gap, gap + 1), ==, 0);
    mappings_remove(&table, 0, 9 * gap);
}

/* A search that looked at each hole would make 2^35 steps here, and a list as many moves. */
static void test_many_holes(void)
{
    const uint64_t holes = 1 << 18, top = 8 * holes;
    Mappings table = {0};
    for (uint64_t i = 1; i <= holes; i++)
        mappings_put(&table, (Mapping){top - 2 * i, top - 2 * i + 1, .prot = PROT_READ});
    for (uint64_t i = 1; i <= holes; i++)
        g_assert_cmpuint(mappings_find_gap(&table, 1, top, 2), ==, top - 2 * holes - 2);
    mappings_remove(&table, 0, top);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mappings/random-changes", test_random_changes);
    g_test_add_func("/mappings/growing", test_a_growing_mapping_keeps_its_gap);
    g_test_add_func("/mappings/many-holes", test_many_holes);
    return g_test_run();
}
