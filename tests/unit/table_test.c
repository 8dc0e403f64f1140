#include "tools/cli/table.h"

static Table *sample(void)
{
    Table *table = table_new(TABLE_ROWS, "rows", NULL, "name count share addr");
    table_text(table, "a_rather_long_function_name");
    table_count(table, 1234567);
    table_percent(table, 1, 3);
    table_address(table, 0x1f);
    table_text(table, "\xe6\xbc\xa2"); /* two columns wide */
    table_count_if(table, false, 0);
    table_percent(table, 0, 0);
    table_address(table, 0);
    table_optional(table, "addr share");
    return table;
}

static void expect(const Table *table, TableStyle style, const char *expected)
{
    g_autoptr(GString) out = g_string_new(NULL);
    table_render(table, style, out);
    g_assert_cmpstr(out->str, ==, expected);
}

static void test_formats(void)
{
    g_autoptr(Table) table = sample();
    expect(table, (TableStyle){.format = FORMAT_TABLE},
           "name                             count   share  addr\n"
           "a_rather_long_function_name  1,234,567  33.33%  0x1f\n"
           "\xe6\xbc\xa2                                   -       -   0x0\n");
    expect(table, (TableStyle){.format = FORMAT_CSV},
           "name,count,share,addr\na_rather_long_function_name,1234567,33.33,0x1f\n"
           "\xe6\xbc\xa2,,,0x0\n");
    expect(
        table, (TableStyle){.format = FORMAT_JSON},
        "[\n  {\"name\": \"a_rather_long_function_name\", \"count\": 1234567, \"share\": 33.33, "
        "\"addr\": \"0x1f\"},\n"
        "  {\"name\": \"\xe6\xbc\xa2\", \"count\": null, \"share\": null, \"addr\": \"0x0\"}\n]\n");
}

static void test_fitting(void)
{
    g_autoptr(Table) table = sample();
    expect(table, (TableStyle){.width = 50},
           "name                             count   share\n"
           "a_rather_long_function_name  1,234,567  33.33%\n"
           "\xe6\xbc\xa2                                   -       -\n");
    expect(table, (TableStyle){.width = 25},
           "name                count\n"
           "a_rather_lon..  1,234,567\n"
           "\xe6\xbc\xa2                      -\n");
}

static void test_commands_keep_their_program(void)
{
    g_autoptr(Table) table = table_new(TABLE_ROWS, "runs", NULL, "command");
    table_text(table, "/a/long/sysroot/bin/lua a/b.lua");
    table_text(table, "/a/long/sysroot/bin/lua a/long/script.lua");
    table_text(table, "./lua a/much/longer/script.lua");
    expect(table, (TableStyle){.width = 18},
           "command\n../bin/lua a/b.lua\n..lua a/long/scr..\n./lua a/much/lon..\n");
}

static void test_any_text_stays_plain(void)
{
    g_autoptr(Table) table = table_new(TABLE_ROWS, "rows", NULL, "x");
    table_text(table, "=\"a\",\n<b>\033[m\xff");
    expect(table, (TableStyle){.format = FORMAT_TABLE}, "x\n=\"a\",\\x0a<b>\\x1b[m\\xff\n");
    expect(table, (TableStyle){.format = FORMAT_CSV}, "x\n\"'=\"\"a\"\",\\x0a<b>\\x1b[m\\xff\"\n");
    expect(table, (TableStyle){.format = FORMAT_JSON},
           "[\n  {\"x\": \"=\\\"a\\\",\\u000a\\u003cb>\\u001b[m\xef\xbf\xbd\"}\n]\n");
}

static void test_flushing(void)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, 0);
        g_test_trap_assert_passed();
        g_test_trap_assert_stdout(
            "*  n\n100\n  1\nn\n100\n1\n[\n  {\"n\": 100},\n  {\"n\": 1}\n]\n*");
        return;
    }
    for (Format format = FORMAT_TABLE; format <= FORMAT_JSON; format++) {
        g_autoptr(Table) table = table_new(TABLE_ROWS, "rows", NULL, "n");
        table_id(table, 100);
        table_flush(table, format);
        table_id(table, 1);
        table_flush(table, format);
        table_print(table, format);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/table/formats", test_formats);
    g_test_add_func("/table/fitting", test_fitting);
    g_test_add_func("/table/any_text_stays_plain", test_any_text_stays_plain);
    g_test_add_func("/table/commands_keep_their_program", test_commands_keep_their_program);
    g_test_add_func("/table/flushing", test_flushing);
    return g_test_run();
}
