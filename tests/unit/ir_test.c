/* The text form, the verifier, the packed form and how the interpreter leaves. */
#include "ir/interp.h"
#include "ir/pack.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "tests/unit/toy_guest.h"

#include <string.h>

enum { PROGRAMS = 200 };

static IrFunc func;

static const char sample[] = "b0:\n"
                             "    insn 4, 0x1000\n"
                             "    v0 = get.i64 r0\n"
                             "    v1 = load.f32 u32, [v0 + -8]\n"
                             "    v2 = ftoint.f32 zero, v1, s32\n"
                             "    v3 = helper mix, v2\n"
                             "    set.i64 r1, v3\n"
                             "    insn 2, 0x1004\n"
                             "    store.i64 u8, [0x10000000], v3\n"
                             "    branch.i64 ltu, v3, -0x1001, taken b1, next 0x1006\n"
                             "b1:\n"
                             "    insn 4, 0x2000\n"
                             "    call taken b0, next 0x2004\n";

/* The refs of the sample's first block. */
enum { MARK = 1, GET, LOAD, FTOINT, HELPER, SET, SECOND_MARK, STORE, BRANCH };

static void parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    ir_parse(&func, &toy_guest, text, &error);
    g_assert_no_error(error);
}

static void assert_error_has(const GError *error, const char *part)
{
    if (!error || !strstr(error->message, part))
        g_error("expected \"%s\", got \"%s\"", part, error ? error->message : "no error");
}

static void test_sample(void)
{
    parse(sample);
    g_assert_cmpint(func.ops[LOAD].imm, ==, -8);
    g_assert_cmpint(func.ops[FTOINT].imm, ==, IR_S32);
    g_assert_cmpint(func.ops[STORE].arg[1], ==, HELPER);
    g_assert_cmphex(func.blocks[0].taken.pc, ==, 0x2000);
    g_assert_cmpint(func.blocks[0].next.block, ==, IR_OUTSIDE);
    g_autofree char *text = ir_print(&func);
    g_assert_cmpstr(text, ==, sample);
}

static void assert_same_op(const IrOp *a, const IrOp *b)
{
    g_assert_true(a->code == b->code && a->type == b->type && a->aux == b->aux);
    g_assert_cmpmem(a->arg, sizeof a->arg, b->arg, sizeof b->arg);
    g_assert_cmpint(a->imm, ==, b->imm);
}

static void test_round_trip(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    unsigned seen[IR_CODE_COUNT] = {[IR_TRAP] = 1U << IR_VOID, [IR_NOP] = 1U << IR_VOID};
    for (unsigned i = 0; i < PROGRAMS; i++) {
        toy_guest.floats = i % 2 ? toy_floats : toy_boxing_floats;
        toy_vector_bytes = IR_ROW_BYTES << i / 2 % 2;
        toy_randomise(rand, &(IrCpu){0});
        g_autofree char *text = ir_print(&toy_program);
        parse(text);
        g_assert_cmpuint(func.op_count, ==, toy_program.op_count);
        for (unsigned ref = 1; ref < func.op_count; ref++) {
            assert_same_op(&func.ops[ref], &toy_program.ops[ref]);
            seen[func.ops[ref].code] |= 1U << func.ops[ref].type;
        }
        g_autofree char *again = ir_print(&func);
        g_assert_cmpstr(again, ==, text);
    }
    toy_vector_bytes = sizeof(IrVector);
    for (IrCode code = 0; code < IR_CODE_COUNT; code++)
        g_assert_cmphex(seen[code], ==, ir_op_info[code].types);
}

#define START "b0:\ninsn 4, 16\ni = get.i64 r0\nf = get.f64 f0\n"
#define END "\nnext next 20"

static void test_bad_text(void)
{
    static const char *const cases[][2] = {
        {"", "cannot have 0 blocks"},
        {"b1:", "line 1: expected b0:, not `b1:`"},
        {START, "b0 has no last op"},
        {START "frob i", "line 5: expected an op"},
        {START "add i, i", "expected an op and its type, not `add`"},
        {START "add.f32 i, i", "expected an op and its type, not `add.f32`"},
        {START "add.i64 i", "expected a number at the end of the line"},
        {START "add.i64 i, j", "expected a value of this block, not `j`"},
        {START "add.i64 i, 0x10000000000000000", "expected a number"},
        {START "neg.i64 i, i", "expected the end of the line"},
        {START "get.i64 r99", "not `r99`"},
        {START "sext 264, i", "not from 0 to 255"},
        {START "load.i64 u8, [i + 1", "expected ]"},
        {START "x = fence", "`fence` has no result"},
        {START "i = const 1", "`i` is already a value"},
        {START "jump taken bx", "expected a block"},
        {START "jump taken b0\nb1:\ninsn 4, 32\nreturn i", "line 8: expected a value"},
        /* These parse, and the verifier objects. */
        {START "jump taken b1", "an edge leads to no block"},
        {"b0:\nfence" END, "does not start with a mark"},
        {START "insn 4, 24" END, "does not follow on"},
        {START "insn 0" END, "has no bytes"},
        {START "insn 255" END, "too long"},
        {START "add.i64 i, f" END, "op 4 (add): an operand has the wrong class"},
        {START "fneg.f64 i" END, "an operand has the wrong class"},
        {START "set.f64 f0, i" END, "an operand has the wrong class"},
        {START "get.f64 r0" END, "the global has the wrong class"},
        {START "vadd u8, f, f" END, "an operand has the wrong class"},
        {START "w = get.vec vr0\n fneg.f64 w" END, "an operand has the wrong class"},
        {START "w = get.vec vr0\n vmul u8, w, w" END, "it cannot have those lanes"},
        {START "w = get.vec vr0\n vextract u64, w, 4" END, "its imm is out of range"},
        {START "vload 3, [i]" END, "that many bytes"},
        {START "assume.i64 eq, i, 0" END, "within an arm"},
        {START "otherwise" END, "needs an assume"},
        {START "assume.i64 eq, i, 0\n otherwise\n rejoin" END, "lacks an instruction"},
        {START "assume.i64 eq, i, 0\n otherwise\n again 0, 16\n neg.i64 i" END, "in another arm"},
        {START "addscaled 4, i, i" END, "the scale"},
        {START "zext 24, i" END, "the width"},
        {START "load.f32 u64, [i]" END, "does not suit the type"},
        {START "fma.f64 up, f, f, f, 4" END, "the signs"},
        {START "ftoint.f64 up, f, s16" END, "32 or 64 bits"},
        {START "set.i64 r1, i\nload.i64 u8, [i]" END, "can stop after"},
        {START "leaveif i\nfence" END, "follows the instruction's leaveif"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(ir_parse(&func, &toy_guest, cases[i][0], &error));
        assert_error_has(error, cases[i][1]);
    }
}

static void test_too_much_text(void)
{
    g_autoptr(GString) ops = g_string_new(START);
    for (unsigned i = 0; i < IR_MAX_OPS; i++)
        g_string_append(ops, "fence\n");
    g_autoptr(GError) error = NULL;
    g_assert_false(ir_parse(&func, &toy_guest, ops->str, &error));
    assert_error_has(error, "too many ops");

    g_autoptr(GString) blocks = g_string_new(NULL);
    for (unsigned i = 0; i <= IR_MAX_BLOCKS; i++)
        g_string_append_printf(blocks, "b%u:\ninsn 4, 16\ntrap illegal\n", i);
    g_clear_error(&error);
    g_assert_false(ir_parse(&func, &toy_guest, blocks->str, &error));
    assert_error_has(error, "no room for another block");
}

static void assert_rejected(const char *part)
{
    g_autoptr(GError) error = NULL;
    g_assert_false(ir_verify(&func, &error));
    assert_error_has(error, part);
}

#define REJECTS(change, part) (parse(sample), (change), assert_rejected(part))

/* Faults that the text form cannot express. */
static void test_bad_ir(void)
{
    REJECTS(func.ops[GET].code = IR_CODE_COUNT, "code is unknown");
    REJECTS(func.ops[GET].type = IR_I32, "cannot have that type");
    REJECTS(func.ops[GET].type = 200, "cannot have that type");
    REJECTS(func.ops[GET].aux = TOY_GLOBAL_COUNT + IR_VECTOR_GLOBALS, "out of range");
    REJECTS(func.ops[HELPER].aux = 1, "is a routine");
    REJECTS(func.ops[HELPER].aux = 2, "out of range");
    REJECTS(func.ops[BRANCH].aux = IR_COND_COUNT, "out of range");
    REJECTS(func.ops[FTOINT].aux = IR_ROUND_COUNT, "out of range");
    REJECTS(func.ops[HELPER].arg[0] = 0, "missing");
    REJECTS(func.ops[HELPER].arg[2] = GET, "too many operands");
    REJECTS(func.ops[HELPER].arg[0] = HELPER, "not made earlier");
    REJECTS(func.ops[HELPER].arg[0] = MARK, "has no value");
    REJECTS(func.ops[GET].code = IR_NOP, "has no value");
    REJECTS(func.ops[MARK].code = IR_NOP, "does not start with a mark");
    REJECTS(func.ops[SET] = func.ops[BRANCH], "must end the block");
    REJECTS(func.ops[BRANCH].code = IR_NOP, "cannot end a block");
    REJECTS((func.ops[BRANCH + 2] = (IrOp){IR_RETURN, IR_I64, 0, {GET}, 0}), "not made earlier");
    REJECTS(func.blocks[1].end = func.op_count + 1, "range of ops");
    REJECTS(func.blocks[0].pc++, "does not follow on");
    REJECTS(func.blocks[0].taken.pc++, "differ in address");
    REJECTS(func.ops[BRANCH + 2].code = IR_NEXT, "unused edge");
}

static IrDialect *toy_dialect(void)
{
    g_autofree char *text = ir_dialect_text(&toy_guest);
    IrDialect *dialect = ir_dialect_new(text, NULL);
    g_assert_nonnull(dialect);
    return dialect;
}

static uint8_t packed[IR_MAX_PACKED_BLOCK];

/* Leaves only the first block in `func`, and packs it. */
static size_t pack_first_block(void)
{
    func.block_count = 1;
    func.blocks[0].taken.block = func.blocks[0].next.block = IR_OUTSIDE;
    return ir_pack(&func, &func.blocks[0], packed);
}

static GArray *list_as_printed(const IrDialect *dialect)
{
    GArray *lines = ir_list(dialect, packed, pack_first_block(), func.blocks[0].pc, NULL);
    g_assert_nonnull(lines);
    g_autoptr(GString) listed = g_string_new("b0:\n");
    for (unsigned i = 0; i < lines->len; i++)
        g_string_append_printf(listed, "    %s\n", g_array_index(lines, IrLine, i).text);
    g_autofree char *printed = ir_print(&func);
    g_assert_cmpstr(listed->str, ==, printed);
    return lines;
}

static void test_listing(void)
{
    g_autoptr(IrDialect) dialect = toy_dialect();
    parse(sample);
    func.ops[SET].code = IR_NOP;
    g_assert_true(ir_verify(&func, NULL));
    g_autoptr(GArray) lines = list_as_printed(dialect);
    g_assert_cmpuint(lines->len, ==, BRANCH - 1);

    const IrLine *line = &g_array_index(lines, IrLine, HELPER - 1);
    g_assert_true(!line->is_mark && line->insn == 0);
    g_assert_cmpstr(line->name, ==, "helper");
    g_assert_cmpstr(line->helper, ==, "mix");
    g_assert_true(line[1].is_mark && line[1].insn == 1);
    g_assert_true(!line[2].helper && line[2].insn == 1);
    /* Each mark and the get take 1; load and ftoint 4; helper 3; store 9; branch 6, and edges 3. */
    g_assert_cmpuint(pack_first_block(), ==, 3 + 2 * 4 + 3 + 9 + 6 + 3);
}

static void test_random_listings(void)
{
    g_autoptr(IrDialect) dialect = toy_dialect();
    g_autoptr(GRand) rand = g_rand_new_with_seed(2);
    for (unsigned i = 0; i < PROGRAMS; i++) {
        toy_randomise(rand, &(IrCpu){0});
        func = toy_program;
        g_array_unref(list_as_printed(dialect));
    }
}

static void test_other_dialect(void)
{
    g_autoptr(IrDialect) dialect = ir_dialect_new("tcg-stats ir 1\n"
                                                  "words lane low high\n"
                                                  "op splat v128 v k lane  0\n"
                                                  "op insn  -  number number 0\n"
                                                  "op halt  !    0\n"
                                                  "short 0 2\n",
                                                  NULL);
    const uint8_t bytes[] = {1, 4, 0, 1, 0, 3, 3, 2};
    g_autoptr(GArray) lines = ir_list(dialect, bytes, sizeof bytes, 16, NULL);
    g_assert_cmpstr(g_array_index(lines, IrLine, 0).text, ==, "insn 4, 16");
    g_assert_cmpstr(g_array_index(lines, IrLine, 1).text, ==, "v0 = splat.v128 high, -2");
    g_assert_cmpstr(g_array_index(lines, IrLine, 2).text, ==, "v1 = splat.v128 low, v0");
}

static void test_damaged_dialects(void)
{
    static const char *const texts[] = {
        "",
        "tcg-stats ir 2\n",
        "tcg-stats ir 1\nwords\n",
        "tcg-stats ir 1\nop add\n",
        "tcg-stats ir 1\nop add i64 i iiii   0\n",
        "tcg-stats ir 1\nop add i64 i ii   4\n",
        "tcg-stats ir 1\nshort 0 1\n",
        "tcg-stats ir 1\nop add i64 i ii   0\nshort 1 1\n",
        "tcg-stats ir 1\nop add i64 i ii   0\nshort 0 516\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(ir_dialect_new(texts[i], &error));
        assert_error_has(error, "IR dialect");
    }
}

static bool lists(const IrDialect *dialect, size_t size)
{
    g_autofree uint8_t *exact = g_memdup2(packed, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) lines = ir_list(dialect, exact, size, 0x1000, &error);
    g_assert_true(!lines != !error);
    g_autoptr(GArray) outline = ir_outline(dialect, exact, size, NULL);
    g_assert_cmpuint(outline ? outline->len : 0, ==, lines ? lines->len : 0);
    for (unsigned i = 0; lines && outline && i < lines->len; i++) {
        const IrLine *full = &g_array_index(lines, IrLine, i);
        const IrLine *bare = &g_array_index(outline, IrLine, i);
        g_assert_true(bare->name == full->name && bare->insn == full->insn && !bare->text[0]);
    }
    return lines != NULL;
}

static void test_damaged_blocks(void)
{
    g_autoptr(IrDialect) dialect = toy_dialect();
    parse(sample);
    size_t size = pack_first_block();
    for (size_t cut = 0; cut < size; cut++)
        g_assert_false(lists(dialect, cut));

    const uint8_t changes[][2] = {
        {0, 255},                          /* an unknown op */
        {1, packed[1] + TOY_GLOBAL_COUNT}, /* an unknown global */
        {4, 2},                            /* an operand from before the block */
        {8, 0},                            /* a missing operand */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        pack_first_block();
        packed[changes[i][0]] = changes[i][1];
        g_assert_false(lists(dialect, size));
    }

    for (unsigned i = 0; i < size * 256; i++) {
        pack_first_block();
        packed[i / 256] = i % 256;
        lists(dialect, size);
    }
}

static void test_outcomes(void)
{
    static const struct {
        const char *ops;
        uint64_t pc;
        IrOutcome outcome;
    } cases[] = {
        {"next next 20", 20, {.by = IR_NEXT, .retired = 1}},
        {"call taken 64, next 20", 64, {.by = IR_CALL, .retired = 1}},
        {"callto i, next 20", 4, {.by = IR_CALL_TO, .retired = 1}},
        {"exit syscall, next b0", 16, {IR_EXIT, IR_CAUSE_SYSCALL, 0, 1}},
        {"insn 2\ntrap breakpoint", 20, {IR_TRAP, IR_CAUSE_BREAKPOINT, 0, 1}},
        {"trapif misaligned, i, i" END, 16, {IR_TRAP_IF, IR_CAUSE_MISALIGNED, 5, 0}},
        {"leaveif i\ninsn 4\njump taken 64", 20, {.by = IR_LEAVE_IF, .retired = 1}},
        {"j = sub.i64 i, 1\nset.i64 r0, j\nbranch.i64 ne, j, 0, taken b0, next 20",
         20,
         {.by = IR_BRANCH, .retired = 5}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(START, cases[i].ops, NULL);
        parse(text);
        IrCpu cpu = {.globals = {5}};
        IrOutcome outcome = ir_interpret(&func, &cpu);
        g_assert_cmpuint(cpu.pc, ==, cases[i].pc);
        g_assert_cmpmem(&outcome, sizeof outcome, &cases[i].outcome, sizeof outcome);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    toy_may_use_vectors = true;
    toy_vector_bytes = sizeof(IrVector);
    g_test_add_func("/ir/text/sample", test_sample);
    g_test_add_func("/ir/text/round-trip", test_round_trip);
    g_test_add_func("/ir/text/bad", test_bad_text);
    g_test_add_func("/ir/text/too-much", test_too_much_text);
    g_test_add_func("/ir/verify/bad", test_bad_ir);
    g_test_add_func("/ir/pack/listing", test_listing);
    g_test_add_func("/ir/pack/random", test_random_listings);
    g_test_add_func("/ir/pack/other-dialect", test_other_dialect);
    g_test_add_func("/ir/pack/damaged-dialects", test_damaged_dialects);
    g_test_add_func("/ir/pack/damaged-blocks", test_damaged_blocks);
    g_test_add_func("/ir/interp/outcomes", test_outcomes);
    return g_test_run();
}
