/* Lists of counts: they come back as they went in, and many that are alike take little room. */
#include "base/counts.h"

typedef struct {
    uint64_t base;
    GString *changes;
} Kept;

typedef struct {
    CountBases bases;
    Kept kept[2000];
    size_t count, bytes;
} Shelf;

static uint64_t put(void *context, uint64_t base, const GString *changes)
{
    Shelf *shelf = context;
    shelf->kept[++shelf->count] =
        (Kept){base, g_string_new_len(changes->str, (gssize)changes->len)};
    shelf->bytes += changes->len;
    return shelf->count;
}

static ByteReader get(void *context, uint64_t handle)
{
    const GString *changes = ((Shelf *)context)->kept[handle].changes;
    return handle ? bytes_reader(changes->str, changes->len) : (ByteReader){0};
}

static void clear(Shelf *shelf, G_GNUC_UNUSED const void *unused)
{
    for (size_t i = 1; i <= shelf->count; i++)
        g_string_free(shelf->kept[i].changes, true);
}

static void assert_same(const GArray *got, const GArray *wanted)
{
    g_assert_cmpmem(got->data, got->len * sizeof(SortKey), wanted->data,
                    wanted->len * sizeof(SortKey));
}

enum { FIRST_UNLIKE = 1 << 30 };

/* Checks that it can be read again. */
static uint64_t keep(Shelf *shelf, const GArray *list, const char *family)
{
    uint64_t handle =
        counts_keep(&(CountShelf){&shelf->bases, put, get, shelf}, list, family, FIRST_UNLIKE);
    uint64_t base = shelf->kept[handle].base;
    g_autoptr(GArray) again = counts_new();
    g_assert_cmpuint(handle, !=, 0);
    g_assert_cmpuint(shelf->kept[base].base, ==, 0);
    g_assert_true(counts_unpack(get(shelf, base), get(shelf, handle), again));
    assert_same(again, list);
    return handle;
}

static GArray *random_list(uint32_t seed, unsigned length)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GArray *list = counts_new();
    for (unsigned i = 0; i < length; i++)
        counts_add(list, g_rand_int_range(random, 0, 2 * (int)length),
                   g_rand_int_range(random, 1, 50));
    counts_tidy(list);
    return list;
}

static void test_any_count_survives(Shelf *shelf, G_GNUC_UNUSED const void *unused)
{
    const uint64_t edges[] = {0, 1, 127, 128, INT64_MAX, (uint64_t)INT64_MAX + 1, UINT64_MAX};
    for (size_t round = 0; round < G_N_ELEMENTS(edges) * G_N_ELEMENTS(edges); round++) {
        g_autoptr(GArray) list = random_list(1, round % 5 ? 100 : 0);
        counts_add(list, 1000, edges[round % G_N_ELEMENTS(edges)]);
        counts_add(list, UINT64_MAX - 1, edges[round / G_N_ELEMENTS(edges)]);
        keep(shelf, list, "");
    }
    for (uint32_t seed = 0; seed < 8; seed++) {
        g_autoptr(GArray) list = random_list(seed, 30000); /* so it is compressed */
        keep(shelf, list, "");
    }
}

/* As a shell's children do, which are one program and take turns at several things. */
static void test_lists_that_recur_take_no_room(Shelf *shelf, G_GNUC_UNUSED const void *unused)
{
    size_t settled = 0;
    for (uint32_t round = 0; round < 600; round++) {
        g_autoptr(GArray) list = random_list(round % 3, 1000);
        keep(shelf, list, "sh");
        settled = round == 100 ? shelf->bytes : settled;
    }
    g_assert_cmpuint(shelf->bytes, ==, settled);
}

static void test_like_lists_take_their_differences(Shelf *shelf, G_GNUC_UNUSED const void *unused)
{
    for (uint32_t round = 0; round < 200; round++) {
        g_autoptr(GArray) list = random_list(1, 5000);
        counts_add(list, round, 1);
        counts_add(list, FIRST_UNLIKE + round, 1);
        counts_tidy(list);
        keep(shelf, list, "cc");
    }
    g_assert_cmpuint(shelf->bytes, <, shelf->kept[1].changes->len + (size_t)200 * 16);
}

static void test_damage_is_noticed(G_GNUC_UNUSED Shelf *shelf, G_GNUC_UNUSED const void *unused)
{
    for (unsigned length = 300; length <= 30000; length *= 100) {
        g_autoptr(GArray) list = random_list(1, length);
        g_autoptr(GString) packed = g_string_new(NULL);
        counts_pack((const SortKey *)list->data, list->len, (ByteReader){0}, packed);
        ByteReader cut = bytes_reader(packed->str, packed->len - 1);
        g_assert_false(counts_unpack((ByteReader){0}, cut, list));
        g_autoptr(GString) changes = g_string_new(NULL);
        g_assert_cmpuint(counts_pack(NULL, 0, cut, changes), ==, SIZE_MAX);
    }
}

static void test_sums(G_GNUC_UNUSED Shelf *shelf, G_GNUC_UNUSED const void *unused)
{
    CountSums sums = {0};
    g_autoptr(GArray) wanted = counts_new();
    for (uint64_t i = 0; i < 20000; i++) {
        uint64_t key = i * i % 4099, count = i % 3 - 1; /* so that some come to nothing */
        count_sums_add(&sums, key, count);
        counts_add(wanted, key, count);
    }
    counts_tidy(wanted);
    g_autoptr(GArray) got = count_sums_take(&sums);
    g_assert_cmpuint(got->len, >, 256);
    assert_same(got, wanted);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(name) g_test_add("/counts/" #name, Shelf, NULL, NULL, test_##name, clear)
    ADD(any_count_survives);
    ADD(lists_that_recur_take_no_room);
    ADD(like_lists_take_their_differences);
    ADD(damage_is_noticed);
    ADD(sums);
    return g_test_run();
}
