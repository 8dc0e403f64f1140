/* The code cache's memory, at its edges. */
#include "jit/internal.h"

/* A time sample at the first byte of cold code asks about the byte before, in the area of promoted
 * regions. */
static void test_empty_area(void)
{
    Cache cache = {0};
    g_assert_true(cache_init(&cache, 1 << 20, NULL));
    const Region *region;
    g_assert_null(cache_find_point(&cache, cache.areas[AREA_COLD].base - 1, &region));
    cache_destroy(&cache);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cache/empty-area", test_empty_area);
    return g_test_run();
}
