#include "tests/unit/jit_rig.h"

#include "ir/pack.h"

#include <capstone/capstone.h>

JitRig rig;

static csh capstone;
static cs_insn *decoded;
static IrDialect *dialect;

static void on_fault(int number, siginfo_t *info, void *context)
{
    if (rig.catching) {
        rig.fault = *info;
        siglongjmp(rig.caught, 1);
    }
    if (!rig.thread || !jit_handle_fault(rig.thread, info, context))
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

void rig_init(void)
{
    static char stack[1 << 18];
    g_assert_no_errno(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        g_assert_no_errno(sigaction(faults[i], &action, NULL));
    g_assert_cmpint(cs_open(CS_ARCH_X86, CS_MODE_64, &capstone), ==, CS_ERR_OK);
    decoded = cs_malloc(capstone);
}

/* Takes `size` bytes from the front of `code`, which must be whole instructions, and counts them.
 */
static unsigned take_insns(RecBytes *code, size_t size)
{
    g_assert_cmpuint(size, <=, code->size);
    code->size -= size;
    unsigned count = 0;
    for (uint64_t address = 0; size; count++)
        if (!cs_disasm_iter(capstone, &code->data, &size, &address, decoded))
            g_error("Capstone cannot decode the %zu bytes from %02x", size, *code->data);
    return count;
}

/* Returns the number of ops, and gives that of ops and marks. */
static unsigned count_ops(const RecTranslation *translation, RecBytes packed, unsigned *line_count)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) lines = ir_list(dialect, packed.data, packed.size, translation->pc, &error);
    g_assert_no_error(error);
    unsigned marks = 0, unusual = 0;
    for (unsigned i = 0; i < lines->len; i++) {
        marks += g_array_index(lines, IrLine, i).is_mark;
        unusual += g_array_index(lines, IrLine, i).is_unusual;
    }
    g_assert_cmpuint(marks, ==, translation->insn_sizes.size);
    *line_count = lines->len;
    return lines->len - marks - unusual;
}

static void check_translation(const RecTranslation *translation)
{
    const RecMetrics *claimed = &translation->metrics;
    unsigned lines;
    g_assert_cmpuint(claimed->ops, ==, count_ops(translation, translation->ir, &lines));
    g_assert_cmpuint(claimed->ops_opt, ==, count_ops(translation, translation->ir_opt, &lines));

    RecBytes hot = translation->hot;
    RecBytes cold = translation->cold;
    RecMetrics found = {0};
    for (unsigned i = 0; i < translation->span_count; i++) {
        const RecSpan *span = &translation->spans[i];
        g_assert_cmpuint(span->op, <, lines);
        unsigned counted = take_insns(span->cold ? &cold : &hot, span->bytes);
        g_assert_cmpuint(span->insns, ==, counted);
        if (rec_role_is_probe(span->role)) {
            found.probe_bytes += span->bytes;
        } else {
            found.host_insns += counted;
            found.host_bytes += span->bytes;
            found.cold_bytes += span->cold ? span->bytes : 0;
        }
    }
    g_assert_cmpuint(hot.size, ==, 0);
    g_assert_cmpuint(cold.size, ==, 0);
    g_assert_cmpuint(claimed->host_insns, ==, found.host_insns);
    g_assert_cmpuint(claimed->host_bytes, ==, found.host_bytes);
    g_assert_cmpuint(claimed->cold_bytes, ==, found.cold_bytes);
    g_assert_cmpuint(claimed->probe_bytes, ==, found.probe_bytes);
}

static void translated(const RecRegion *region)
{
    for (unsigned i = 0; i < region->translation_count; i++) {
        check_translation(&region->translations[i]);
#define X(name) rig.totals.name += region->translations[i].metrics.name;
        REC_METRICS(X)
#undef X
        rig.promoted_hot_bytes += region->promoted ? region->translations[i].hot.size : 0;
    }
    rig.translations += region->translation_count;
    rig.promotions += region->promoted;
    if (rig.interrupt_when_translated)
        jit_interrupt(rig.thread);
}

void rig_open(const IrGuest *guest, const char *switches, RigFetch *fetch, Recorder *recorder)
{
    JitConfig config = {
        .guest = guest,
        .options = jit_default_options(),
        .hooks = {.fetch = fetch, .translated = translated},
        .recorder = recorder,
        .nochain = g_str_equal(switches, "nochain"),
    };
    config.options.verify = true;
    g_autoptr(GError) error = NULL;
    if (*switches && !config.nochain)
        jit_parse_options(&config.options, switches, &error);
    g_assert_no_error(error);

    rig = (JitRig){.jit = jit_new(&config, &error)};
    g_assert_no_error(error);
    rig.thread = jit_thread_new(rig.jit, NULL);
    g_assert_nonnull(rig.thread);
    g_autofree char *text = ir_dialect_text(guest);
    dialect = ir_dialect_new(text, NULL);
}

void rig_close(void)
{
    ir_dialect_free(dialect);
    jit_thread_free(g_steal_pointer(&rig.thread));
    jit_free(g_steal_pointer(&rig.jit));
}
