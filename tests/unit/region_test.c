/* What a region's code does not have to do. Each program is compiled with and without some lines,
 * which must add nothing to the hot code, and must still be seen by a fault and by a side exit. */
#include "ir/text.h"
#include "tests/unit/jit_rig.h"
#include "tests/unit/toy_run.h"

enum { TURNS = 200 };

/* A loop that runs while r0 counts down. The lines stand before a load through r2, and a branch
 * that leaves when r0 is r3. After those, the same globals are written again. */
static const char loop[] =
    "b0:\n insn 4, 0x1000\n"
    " count = get.i64 r0\n %s\n"
    " insn 4\n pointer = get.i64 r2\n load.i64 u8, [pointer]\n"
    " stop = get.i64 r3\n branch.i64 eq, count, stop, taken 0x2000, next b1\n"
    "b1:\n insn 4, 0x1008\n"
    " count = get.i64 r0\n zero = const 0\n %s\n"
    " less = sub.i64 count, 1\n set.i64 r0, less\n"
    " pointer = get.i64 r2\n step = get.i64 r4\n"
    " moved = add.i64 pointer, step\n set.i64 r2, moved\n"
    " branch.i64 ne, less, 0, taken b0, next 0x100c\n";

typedef struct {
    const char *name;
    const char *early, *late;
} Case;

static const Case cases[] = {
    {"constant", "five = const 5\n set.i64 r1, five", "set.i64 r1, zero"},
    {"copy", "set.i64 r20, count", "set.i64 r20, zero"},
    {"arithmetic", "shifted = shl.i64 count, 40\n set.i64 r1, shifted", "set.i64 r1, zero"},
    {"flags",
     "other = get.i64 r3\n kind = const 1\n set.i64 flags_left, count\n"
     "set.i64 flags_right, other\n set.i64 flags_kind, kind",
     "set.i64 flags_left, zero\n set.i64 flags_right, zero\n set.i64 flags_kind, zero"},
};

/* Returns the bytes of hot code in the loop's region. */
static unsigned run(const char *switches, const char *early, const char *late, uint64_t stop,
                    uint64_t step)
{
    g_autofree char *text = g_strdup_printf(loop, early, late);
    g_autoptr(GError) error = NULL;
    ir_parse(&toy_program, &toy_guest, text, &error);
    g_assert_no_error(error);
    IrCpu start = {.pc = 0x1000, .globals = {TURNS, 0, TOY_MEMORY, stop, step}};
    ToyEnd wanted, got;
    rig_open(&toy_guest, switches, toy_fetch, NULL);
    toy_interpret(&start, &wanted);
    toy_compile_and_run(&start, &got);
    rig_close();
    g_assert_cmpint(got.exit.kind, ==, step ? JIT_EXIT_FAULT : JIT_EXIT_FETCH);
    g_assert_cmphex(got.cpu.pc, ==, wanted.cpu.pc);
    g_assert_cmpmem(got.cpu.globals, sizeof got.cpu.globals, wanted.cpu.globals,
                    sizeof wanted.cpu.globals);
    g_assert_cmpuint(rig.promotions, ==, 1);
    return rig.promoted_hot_bytes;
}

static void test_unseen(const void *data)
{
    const Case *each = data;
    const char *usual = "hot=20,unroll=off", *plain = "hot=20,unroll=off,inherit=off";
    unsigned without = run(usual, "", each->late, 7, 0);
    g_assert_cmpuint(run(usual, each->early, each->late, 7, 0), ==, without);
    g_assert_cmpuint(run(usual, each->early, each->late, 0, TOY_MEMORY_SIZE / 128), ==, without);
    g_assert_cmpuint(run(plain, each->early, each->late, 7, 0), >,
                     run(plain, "", each->late, 7, 0));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    toy_init();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/region/unseen/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_unseen);
    }
    return g_test_run();
}
