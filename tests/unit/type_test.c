/* Values printed by their types, parts of objects, and the places of arguments. */
#include "debug/type_part.h"
#include "emu/riscv/psabi.h"

#define SCALAR(id, its_kind, its_name, bytes, sign) \
    static const Type id = {.kind = (its_kind),     \
                            .name = (its_name),     \
                            .plain = &(id),         \
                            .size = (bytes),        \
                            .align = (bytes),       \
                            .is_signed = (sign)}
#define RECORD(id, its_kind, bytes, ...)              \
    static const Field id##_fields[] = {__VA_ARGS__}; \
    static const Type id = {.kind = (its_kind),       \
                            .name = #id,              \
                            .record = #id,            \
                            .plain = &(id),           \
                            .size = (bytes),          \
                            .align = 8,               \
                            .fields = id##_fields,    \
                            .count = G_N_ELEMENTS(id##_fields)}
#define FIELD(name, type, offset)   \
    {                               \
        name, &(type), offset, 0, 0 \
    }

SCALAR(int_type, TYPE_INTEGER, "int", 4, true);
SCALAR(size_type, TYPE_INTEGER, "size_t", 8, false);
SCALAR(wide_type, TYPE_INTEGER, "__int128", 16, true);
SCALAR(char_type, TYPE_CHAR, "char", 1, false);
SCALAR(byte_type, TYPE_CHAR, "int8_t", 1, true);
SCALAR(bool_type, TYPE_BOOL, "bool", 1, false);
SCALAR(float_type, TYPE_FLOAT, "float", 4, false);
SCALAR(double_type, TYPE_FLOAT, "double", 8, false);
SCALAR(quad_type, TYPE_FLOAT, "long double", 16, false);
SCALAR(pointer_type, TYPE_POINTER, "void *", 8, false);

static const Enumerator colours[] = {{"NONE", UINT64_MAX}, {"RED", 1}};
static const Type colour = {
    .kind = TYPE_ENUM, .size = 4, .is_signed = true, .count = 2, .enumerators = colours};
static const Type four_ints = {.kind = TYPE_ARRAY, .size = 16, .align = 4, .element = &int_type};

RECORD(point, TYPE_STRUCT, 8, FIELD("x", float_type, 0), FIELD("y", float_type, 4));
RECORD(mixed, TYPE_STRUCT, 16, FIELD("i", int_type, 0), FIELD("d", double_type, 8));
RECORD(bits, TYPE_STRUCT, 4, {"low", &int_type, 0, 0, 3}, {"high", &int_type, 1, 2, 4});
RECORD(either, TYPE_UNION, 4, FIELD("f", float_type, 0), FIELD("i", int_type, 0));
RECORD(big, TYPE_STRUCT, 24, FIELD("at", point, 0), FIELD("list", four_ints, 8));

static void check_print(const Type *type, uint64_t low, uint64_t high, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const uint64_t bytes[] = {low, high};
    type_print(text, type, bytes, sizeof bytes);
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_print(void)
{
    check_print(&int_type, 0x12345678ffffffff, 0, "-1");
    check_print(&size_type, UINT64_MAX, 0, "18446744073709551615");
    check_print(&wide_type, -2, -1, "-2");
    check_print(&wide_type, 5, 1, "0x10000000000000005");
    check_print(&char_type, 'A', 0, "65 'A'");
    check_print(&char_type, '\n', 0, "10");
    check_print(&byte_type, 'A', 0, "65");
    check_print(&bool_type, 1, 0, "true");
    check_print(&bool_type, 7, 0, "7");
    check_print(&float_type, 0xffffffff3dcccccd, 0, "0.1");
    check_print(&double_type, 0x3fd3333333333334, 0, "0.30000000000000004");
    check_print(&quad_type, 0, 0x3fff800000000000, "1.5");
    check_print(&pointer_type, 0x1f40, 0, "0x1f40");
    check_print(&colour, 0xffffffff, 0, "NONE");
    check_print(&colour, 9, 0, "9");
    check_print(&bits, 0x0c07, 0, "{low = -1, high = 3}");
    check_print(&big, 0x3f800000, 0x200000001, "{at = {x = 1, y = 0}, list = {1, 2, ?, ?}}");
    check_print(NULL, 0x102, 0, "0x102");

    g_assert_cmpint(type_extend(&int_type, 0x3800, 10, 4), ==, -2);
}

static void check_part(const Type *type, Probe probe, const char *expected)
{
    Part part;
    g_assert_cmpstr(type_find_part(type, probe, &part) ? part.path : NULL, ==, expected);
}

static void test_parts(void)
{
    check_part(&big, (Probe){.offset = 4, .size = 4}, ".at.y");
    check_part(&big, (Probe){.size = 8}, ".at.{x,y}");
    check_part(&big, (Probe){.offset = 16, .size = 4}, ".list[2]");
    check_part(&big, (Probe){.offset = 8, .stride = 4, .size = 4}, ".list[]");
    check_part(&big, (Probe){.offset = 4, .stride = 4, .size = 4}, NULL);
    check_part(&big, (Probe){.offset = 8, .stride = 2, .size = 4}, NULL);
    check_part(&big, (Probe){.offset = 24, .size = 4}, NULL);
    check_part(&mixed, (Probe){.offset = 4, .size = 4}, NULL);
    check_part(&bits, (Probe){.size = 4}, ".{low|high}");
    check_part(&bits, (Probe){.offset = 1, .size = 1}, ".high");
    check_part(&either, (Probe){.size = 4}, ".{f|i}");
    check_part(&either, (Probe){.size = 4, .is_float = true}, ".f");
}

/* `types` is the result's, then the parameters', then NULL. */
static void check_places(const Type *const *types, const char *expected)
{
    Parameter parameters[16];
    Signature signature = {.parameters = parameters, .result.type = *types++};
    for (; *types; types++)
        parameters[signature.count++] = (Parameter){.type = *types};
    riscv_abi.place(&signature);
    parameters[signature.count] = signature.result;

    g_autoptr(GString) text = g_string_new(NULL);
    for (const Parameter *each = parameters; each <= parameters + signature.count; each++) {
        g_string_append(text, each == parameters + signature.count ? "-> " : "");
        g_string_append(text, each->by_reference ? "*" : "");
        for (const Piece *piece = each->pieces; piece < each->pieces + each->piece_count; piece++) {
            g_string_append(text, piece == each->pieces ? "" : ":");
            if (piece->on_stack)
                g_string_append_printf(text, "%d(sp)", (int)piece->stack_offset);
            else
                g_string_append(text, riscv_abi.ir->globals[piece->global].name);
        }
        g_string_append_c(text, ' ');
    }
    g_assert_cmpstr(g_strchomp(text->str), ==, expected);
}

#define PLACES(expected, ...) check_places((const Type *[]){__VA_ARGS__, NULL}, expected)

static void test_places(void)
{
    const Type *i = &int_type;
    const Type *d = &double_type;
    PLACES("fa0:fa1 a0:fa2 *a1 a2 a3:a4 -> a0:fa0", &mixed, &point, &mixed, &big, &either,
           &quad_type);
    PLACES("a1 a2 a3 a4 a5 a6 a7:0(sp) 8(sp) 16(sp) 32(sp):40(sp) 48(sp):56(sp) ->", &big, i, i, i,
           i, i, i, &wide_type, i, i, &wide_type, &mixed);
    PLACES("fa0 fa1 fa2 fa3 fa4 fa5 fa6 a0 fa7 a1 -> fa0", d, d, d, d, d, d, d, d, &point, d, d);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/print", test_print);
    g_test_add_func("/parts", test_parts);
    g_test_add_func("/places", test_places);
    return g_test_run();
}
