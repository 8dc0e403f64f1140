/* The RISC-V decoder and disassembler against GNU objdump. */
#include "emu/riscv/decode.h"
#include "tests/unit/edge_values.h"
#include "tests/unit/riscv_encodings.h"

#include <glib/gstdio.h>
#include <string.h>

enum { SEEDED_WORDS = 60000, TEXT_ROOM = 64 };

typedef struct {
    const char *pattern, *replacement;
} Rewrite;

/* Applied in order to both texts, to take out what is only spelling. */
static const Rewrite rewrites[] = {
    {"\t", " "},
    {" #.*", ""},
    {"([0-9a-f]+) <.*", "0x\\1"},
    {"^\\.(.byte|insn) .*", "illegal"},
    /* Some versions leave the "i" out. */
    {"^(add|and|x?or|s[lr]l|sra|ror|bclr|bext|binv|bset|csrr?[wsc])i(w?) ", "\\1\\2 "},
    {"^(fence .*)unknown$", "\\g<1>0"},
    {"^fence unknown", "fence 0"},
    /* Compressed hints. */
    {"^add (\\w+),\\1,0$", "mv \\1,\\1"},
    {"^c\\.nop ", "li zero,"},
    {"^c\\.li zero,0$", "nop"},
    {"^c\\.(li|lui|mv) ", "\\1 "},
    {"^c\\.add ", "mv "},
    {"^c\\.(...)i64 (.*)", "\\1 \\2,\\2,0x0"},
    {"^c\\.slli ", "sll zero,"},
};

/* Where we mean to differ. Each matches "WORD: OURS | THEIRS". */
static const char *const differences[] = {
    /* Reserved: c.addi16sp by 0, and the rounding modes 5 and 6. */
    "^6101: illegal \\|",
    ": illegal \\| f.*,unknown$",
    /* Privileged. */
    ": illegal \\| ([uhsmd]ret|wfi|sfence\\.vma?)\\b",
    /* The manual has a fence ignore its spare fields, and lets exact conversions round. */
    ": fence.* \\| illegal$",
    ": fcvt\\.(d\\.(s|wu?)|[sd]\\.h) \\w+,\\w+,\\w+ \\| illegal$",
    /* A macro that objdump 2.40 finds in words that are no instruction. */
    ": illegal \\| vmsge\\.vx",
    /* We name only the CSRs that we have. */
    ": (csr.*)0x\\w+(.*) \\| \\1\\w+\\2$",
};

/* Newer than objdump 2.40. `make check-rva23` has one that knows them. */
static const char *const too_new[] = {
    ": czero.* \\| illegal$",
    ": v(andn|ro[lr]|brev8?|rev8|c[lt]z|cpop|wsll)\\.v.* \\| illegal$",
    ": (fli|fm(in|ax)m|fround(nx)?|fl[et]q|fcvtmod|(c\\.)?mop)\\..* \\| illegal$",
    "^[89]...: (lbu|lhu?|s[bh]|[sz]ext\\..|not|mul) .* \\| illegal$",
    ": ntl\\.\\w+ \\| (add zero,|mv )zero,\\w+$",
};

static GRegex *regexes[G_N_ELEMENTS(rewrites)];

static void assert_meant(uint32_t word, const char *ours, const char *theirs)
{
    g_autofree char *line = g_strdup_printf("%x: %s | %s", word, ours, theirs);
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (g_regex_match_simple(differences[i], line, 0, 0))
            return;
    for (size_t i = 0; i < G_N_ELEMENTS(too_new) && !g_getenv("TCG_STATS_NEW_OBJDUMP"); i++)
        if (g_regex_match_simple(too_new[i], line, 0, 0))
            return;
    g_error("objdump disagrees: %s", line);
}

static char *normalise(const char *original)
{
    char *text = g_strdup(original);
    for (size_t i = 0; i < G_N_ELEMENTS(rewrites); i++) {
        g_autofree char *before = text;
        text = g_regex_replace(regexes[i], before, -1, 0, rewrites[i].replacement, 0, NULL);
    }
    return text;
}

static char *run(const char *folder, const char *command)
{
    g_auto(GStrv) argv = g_strsplit(command, " ", 0);
    g_autoptr(GError) error = NULL;
    char *output;
    int status;
    g_spawn_sync(folder, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL, &status,
                 &error);
    g_assert_no_error(error);
    g_assert_cmpint(status, ==, 0);
    return output;
}

static char *objdump(const GArray *words)
{
    g_autoptr(GString) source = g_string_new("start:\n");
    for (unsigned i = 0; i < words->len; i++)
        g_string_append_printf(source, ".insn 0x%x\n", g_array_index(words, uint32_t, i));
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *source_path = g_build_filename(folder, "code.s", NULL);
    g_autofree char *object_path = g_build_filename(folder, "a.out", NULL);
    g_assert_true(g_file_set_contents(source_path, source->str, -1, NULL));
    /* With V, objdump 2.40 takes some compressed instructions for vmsge.vx. */
    g_autofree char *assemble = g_strdup_printf(
        "riscv64-linux-gnu-as -march=rv64gc%s_zba_zbb_zbc_zbs_zfh_zicbom_zicbop_zicboz"
        "_zihintpause_zawrs code.s",
        (g_array_index(words, uint32_t, 0) & 3) == 3 ? "v" : "");
    g_free(run(folder, assemble));
    char *listing = run(folder, "riscv64-linux-gnu-objdump -dz --no-show-raw-insn a.out");
    g_remove(source_path);
    g_remove(object_path);
    g_rmdir(folder);
    return listing;
}

static void compare(const GArray *words)
{
    g_autofree char *listing = objdump(words);
    char *rest = listing;
    uint64_t pc = 0;
    for (unsigned i = 0; i < words->len; i++) {
        const char *theirs = NULL;
        while (!theirs) {
            g_assert_nonnull(rest);
            theirs = strstr(strsep(&rest, "\n"), ":\t");
        }
        const uint32_t *word = &g_array_index(words, uint32_t, i);
        char ours[TEXT_ROOM];
        pc += riscv_disassemble((const uint8_t *)word, sizeof *word, pc, ours, sizeof ours);
        g_autofree char *wanted = normalise(theirs + 2);
        g_autofree char *got = normalise(ours);
        if (!g_str_equal(got, wanted))
            assert_meant(*word, got, wanted);
    }
}

static void test_compressed(void)
{
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t word = 0; word <= UINT16_MAX; word++)
        if ((word & 3) != 3)
            g_array_append_val(words, word);
    compare(words);
}

/* Half are rows of our table, a quarter are one bit away from one, and the rest are any word. */
static void test_full_size(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(uint32_t));
    for (unsigned i = 0; words->len < SEEDED_WORDS; i++) {
        uint32_t word = i % 4 == 0 ? g_rand_int(rand) | 3 : random_riscv_insn(rand);
        if (i % 4 == 1)
            word ^= 4U << random_below(rand, 30);
        bool is_longer = (word & 0x1f) == 0x1f;
        if (!is_longer)
            g_array_append_val(words, word);
    }
    compare(words);
}

static void test_cut_input_and_output(void)
{
    const uint8_t addi[] = {0x13, 0x05, 0x15, 0x80};
    char text[TEXT_ROOM];
    for (size_t size = 0; size < sizeof addi; size++)
        g_assert_cmpuint(riscv_disassemble(addi, size, 0, text, sizeof text), ==, 0);
    g_assert_cmpuint(riscv_disassemble(addi, sizeof addi, 0, text, sizeof text), ==, 4);
    g_assert_cmpstr(text, ==, "addi a0,a0,-2047");
    g_assert_cmpuint(riscv_disassemble(addi, sizeof addi, 0, text, 7), ==, 4);
    g_assert_cmpstr(text, ==, "addi a");
}

static void test_summaries(void)
{
    static const struct {
        uint32_t word;
        size_t length;
        RiscvSummary summary;
    } cases[] = {
        {0x8082, 2, {"jalr", false, 0, "i", INSN_RETURN, 0}},
        {0x8782, 2, {"jalr", false, 0, "i", INSN_JUMP, 0}},        /* jr a5 */
        {0x852e, 2, {"add", false, 0, "i", INSN_INTEGER, 0}},      /* mv a0,a1 */
        {0xdd75, 2, {"beq", true, 0xffc, "i", INSN_BRANCH, 0}},    /* beqz a0,.-4 */
        {0x008000ef, 4, {"jal", true, 0x1008, "i", INSN_CALL, 0}}, /* jal .+8 */
        {0x02b50533, 4, {"mul", false, 0, "m", INSN_MULTIPLY, 0}},
        {0x1005b52f, 4, {"lr.d", false, 0, "a", INSN_ATOMIC, 0}},
        {0x2108, 2, {"fld", false, 0, "d", INSN_LOAD, 0}},
        {0x0eb55533, 4, {"czero.eqz", false, 0, "zicond", INSN_INTEGER, 0}},
        {0x08b56087, 4, {"vlse32.v", false, 0, "v", INSN_VECTOR_LOAD, INSN_MASKED | INSN_STRIDED}},
        {0, 2, {"illegal", false, 0, "i", INSN_SYSTEM, 0}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        RiscvSummary got;
        g_assert_cmpuint(riscv_summarise((const uint8_t *)&cases[i].word, 4, 0x1000, &got), ==,
                         cases[i].length);
        g_assert_cmpstr(got.mnemonic, ==, cases[i].summary.mnemonic);
        g_assert_cmpint(got.has_target, ==, cases[i].summary.has_target);
        g_assert_cmphex(got.target, ==, cases[i].summary.target);
        g_assert_cmpstr(got.extension, ==, cases[i].summary.extension);
        g_assert_cmpint(got.class, ==, cases[i].summary.class);
        g_assert_cmpuint(got.access, ==, cases[i].summary.access);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rewrites); i++)
        regexes[i] = g_regex_new(rewrites[i].pattern, G_REGEX_OPTIMIZE, 0, NULL);
    g_test_add_func("/disassemble/compressed", test_compressed);
    g_test_add_func("/disassemble/full-size", test_full_size);
    g_test_add_func("/disassemble/cut", test_cut_input_and_output);
    g_test_add_func("/disassemble/summaries", test_summaries);
    return g_test_run();
}
