/* IR is compiled and run, and must end as it does in the interpreter, under each -jit switch.
 *
 * The programs are seeded random ones, and those of tests/ir/, whose folder boxing/ has those
 * for the other float policy. There a line such as
 *
 *     #: r0=5 f1=0x3ff0000000000000 round=2 -> r1=6 flags=1 pc=0x1008
 *
 * gives a start and what must be so at the end. Other globals start as 0, but `mem` points to a
 * page whose bytes count up from 0. With "-m slow" there are many more random programs, and with
 * "--verbose" each is printed first. */
#include "ir/text.h"
#include "tests/unit/jit_rig.h"
#include "tests/unit/toy_run.h"

#include <inttypes.h>
#include <string.h>

enum { QUICK_PROGRAMS = 150, SLOW_PROGRAMS = 5000 };

/* A hot count of 3 makes most loops run both as lone blocks and as a region. */
static const char *const stresses[] = {
    "",
    "hot=0",
    "nochain",
    "regs=3,hot=3",
    "regs=5,hot=0",
    "regs=3,v3=off,opt=off,hot=3",
    "cache=16K,hot=3",
};

static void note(GString *text, const char *name, uint64_t got, uint64_t wanted)
{
    if (got != wanted)
        g_string_append_printf(text, "%s is 0x%" PRIx64 ", not 0x%" PRIx64 "\n", name, got, wanted);
}

static void note_exit(GString *text, const JitExit *got, const JitExit *wanted)
{
    note(text, "the kind of exit", got->kind, wanted->kind);
    if (wanted->kind == JIT_EXIT_CAUSE)
        note(text, "the cause", got->cause, wanted->cause);
    if (wanted->kind == JIT_EXIT_FAULT) {
        note(text, "the signal", got->signal, wanted->signal);
        note(text, "the signal's code", got->code, wanted->code);
    }
    if (wanted->address)
        note(text, "the exit's address", got->address, wanted->address);
}

/* Runs toy_program both ways, and returns how the JIT's end differs, or NULL. */
static char *differences(const IrCpu *start, ToyEnd *wanted)
{
    ToyEnd got;
    toy_interpret(start, wanted);
    toy_compile_and_run(start, &got);

    GString *text = g_string_new(NULL);
    note_exit(text, &got.exit, &wanted->exit);
    note(text, "the number of system calls", got.syscalls, wanted->syscalls);
    note(text, "pc", got.cpu.pc, wanted->cpu.pc);
    note(text, "flags", got.cpu.float_flags, wanted->cpu.float_flags);
    note(text, "round", got.cpu.float_round, wanted->cpu.float_round);
    for (unsigned i = 0; i < TOY_GLOBAL_COUNT; i++)
        note(text, toy_guest.globals[i].name, got.cpu.globals[i], wanted->cpu.globals[i]);
    for (unsigned i = 0; i < IR_VECTOR_BYTES; i++)
        if (got.cpu.vectors[i] != wanted->cpu.vectors[i])
            g_string_append_printf(text, "byte %u of vector %u is 0x%x, not 0x%x\n",
                                   i % toy_vector_bytes, i / toy_vector_bytes, got.cpu.vectors[i],
                                   wanted->cpu.vectors[i]);
    for (unsigned i = 0; i < TOY_MEMORY_SIZE; i++)
        note(text, "a byte of memory", got.memory[i], wanted->memory[i]);
    return g_string_free(text, text->len == 0);
}

static bool is_used(IrRef ref)
{
    for (unsigned user = ref + 1; user < toy_program.op_count; user++) {
        const IrOp *op = &toy_program.ops[user];
        if (op->arg[0] == ref || op->arg[1] == ref || op->arg[2] == ref)
            return true;
    }
    return false;
}

/* Removes the ops that the difference does not need. */
static void shrink(const IrCpu *start)
{
    for (IrRef ref = toy_program.op_count - 1; ref > 0; ref--) {
        IrOp op = toy_program.ops[ref];
        if (ir_is_mark(&op) || ir_family(&op) == IR_FAMILY_ARM ||
            ir_op_info[op.code].flags & IR_ENDS || is_used(ref) ||
            (op.code == IR_SET && op.aux == TOY_FUEL))
            continue;
        toy_program.ops[ref] = (IrOp){.code = IR_NOP};
        g_autofree char *text = differences(start, &(ToyEnd){0});
        if (!text)
            toy_program.ops[ref] = op;
    }
}

static void print_program(const IrCpu *start)
{
    g_autofree char *text = ir_print(&toy_program);
    g_printerr("%s# float mode %u\n#: round=%u", text, toy_program.float_mode, start->float_round);
    for (unsigned i = 0; i < TOY_GLOBAL_COUNT; i++)
        g_printerr(" %s=0x%" PRIx64, toy_guest.globals[i].name, start->globals[i]);
    g_printerr(" ->\n");
}

static void assert_same_end(const char *name, const IrCpu *start, ToyEnd *end)
{
    if (g_test_verbose())
        print_program(start);
    g_autofree char *first = differences(start, end);
    if (!first)
        return;
    shrink(start);
    print_program(start);
    g_autofree char *shrunk = differences(start, end);
    g_error("%s, shrunk as above, ends wrongly:\n%s", name, shrunk ? shrunk : first);
}

static void run_random(const char *switches, const IrFloatPolicy *floats)
{
    toy_may_use_vectors = __builtin_cpu_supports("avx2") && !strstr(switches, "v3=off");
    toy_vector_bytes = IR_ROW_BYTES << (g_str_hash(switches) + floats->boxes_with_ones) % 2;
    if (!toy_may_use_vectors && !floats->boxes_with_ones)
        toy_vector_bytes = IR_ROW_BYTES;
    toy_guest.floats = *floats;
    rig_open(&toy_guest, switches, toy_fetch, NULL);
    unsigned exits[JIT_EXIT_INTERRUPT + 1] = {0};
    bool ended_each_way = false;
    for (unsigned i = 0; i < (g_test_slow() || !ended_each_way ? SLOW_PROGRAMS : QUICK_PROGRAMS);
         i++) {
        g_autoptr(GRand) rand =
            g_rand_new_with_seed(g_str_hash(switches) + 2 * i + floats->boxes_with_ones);
        g_autofree char *name = g_strdup_printf("program %u", i);
        IrCpu start;
        ToyEnd end;
        toy_randomise(rand, &start);
        assert_same_end(name, &start, &end);
        exits[end.exit.kind]++;
        ended_each_way = exits[JIT_EXIT_CAUSE] && exits[JIT_EXIT_FAULT] && exits[JIT_EXIT_FETCH];
    }
    g_assert_true(ended_each_way);
    if (strstr(switches, "regs=3"))
        g_assert_cmpuint(rig.totals.spills, >, 0);
    if (strstr(switches, "hot=3") && !strstr(switches, "regions=off"))
        g_assert_cmpuint(rig.promotions, >, 0);
    rig_close();
}

static void test_random(const void *switches)
{
    run_random(switches, &toy_boxing_floats);
    run_random(switches, &toy_floats);
}

static void assign(IrCpu *cpu, const char *assignment)
{
    g_auto(GStrv) sides = g_strsplit(assignment, "=", 2);
    g_assert_nonnull(sides[1]);
    uint64_t value = g_ascii_strtoull(sides[1], NULL, 0);
    if (g_str_equal(sides[0], "pc")) {
        cpu->pc = value;
    } else if (g_str_equal(sides[0], "flags")) {
        cpu->float_flags = value;
    } else if (g_str_equal(sides[0], "round")) {
        cpu->float_round = value;
    } else {
        unsigned global = 0;
        while (!g_str_equal(sides[0], toy_guest.globals[global].name))
            g_assert_cmpuint(++global, <, TOY_GLOBAL_COUNT);
        cpu->globals[global] = value;
    }
}

static void run_case(const char *path, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 0);
    IrCpu start = {.pc = toy_program.blocks[0].pc, .globals[TOY_MEM] = TOY_MEMORY};
    char **word = words + 1;
    for (; *word && !g_str_equal(*word, "->"); word++)
        assign(&start, *word);
    g_assert_nonnull(*word);

    ToyEnd end;
    assert_same_end(path, &start, &end);
    while (*++word) {
        IrCpu wanted = end.cpu;
        assign(&wanted, *word);
        if (memcmp(&wanted, &end.cpu, offsetof(IrCpu, float_round) + 1) != 0)
            g_error("%s: %s is not so after \"%s\"", path, *word, line);
    }
}

static void run_file(const char *path)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &text, NULL, &error) ||
        !ir_parse(&toy_program, &toy_guest, text, &error))
        g_error("%s: %s", path, error->message);
    g_assert_nonnull(strstr(text, "\n#: "));
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, "#: "))
            run_case(path, *line);
}

static void run_folder(const char *switches, const char *name, const IrFloatPolicy *floats)
{
    toy_guest.floats = *floats;
    rig_open(&toy_guest, switches, toy_fetch, NULL);
    g_autoptr(GDir) folder = g_dir_open(name, 0, NULL);
    g_assert_nonnull(folder);
    for (const char *file; (file = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(name, file, NULL);
        if (g_str_has_suffix(file, ".ir"))
            run_file(path);
    }
    g_assert_cmpuint(rig.translations, >, 0);
    rig_close();
}

static void test_files(const void *switches)
{
    run_folder(switches, "tests/ir", &toy_floats);
    run_folder(switches, "tests/ir/boxing", &toy_boxing_floats);
}

static void add_tests(const char *switches)
{
    const char *name = *switches ? switches : "default";
    g_autofree char *files = g_strconcat("/jit/files/", name, NULL);
    g_autofree char *random = g_strconcat("/jit/random/", name, NULL);
    g_test_add_data_func(files, switches, test_files);
    g_test_add_data_func(random, switches, test_random);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    toy_init();
    for (size_t i = 0; i < G_N_ELEMENTS(stresses); i++)
        add_tests(stresses[i]);
#define X(name, kind, ...)            \
    if (g_str_equal(#kind, "SWITCH")) \
        add_tests(#name "=off,hot=3");
    JIT_OPTIONS(X)
#undef X
    return g_test_run();
}
