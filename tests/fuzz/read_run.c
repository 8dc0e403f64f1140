#include "emu/riscv/riscv.h"
#include "ir/pack.h"
#include "store/profile/calls.h"
#include "store/profile/detail.h"
#include "store/trace/records.h"
#include "store/trace/timed.h"
#include "tests/fuzz/fuzz.h"

Store *fuzz_open_store(const char *path)
{
    GError *error = NULL;
    Store *store = store_open(path, STORE_WRITABLE, &error);
    g_assert_no_error(error);
    store_exec(store, "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY");
    return store;
}

static void visit_insn(const ProfileInsn *insn, void *context)
{
    const Profile *profile = context;
    char text[96];
    g_assert_cmpuint(insn->function, <, profile->function_count);
    riscv_disassemble(insn->bytes, insn->size, insn->address, text, sizeof text);
}

static void take_lines(GArray *lines, GError **error)
{
    fuzz_verdict(lines, error);
    if (lines)
        g_array_unref(lines);
}

static void read_details(Store *store, const StoreRun *run, const Profile *profile)
{
    GError *error = NULL;
    g_autoptr(IrDialect) dialect = ir_dialect_new(run->dialect, &error);
    fuzz_verdict(dialect, &error);
    g_autoptr(DetailReader) reader = detail_reader_new(store, run->run);
    for (size_t i = 0; dialect && i < profile->translation_count; i++) {
        g_autofree RecDetail *detail = detail_read(reader, &profile->translations[i], &error);
        fuzz_verdict(detail, &error);
        if (!detail)
            continue;
        take_lines(ir_list(dialect, detail->ir.data, detail->ir.size, detail->pc, &error), &error);
        take_lines(ir_outline(dialect, detail->ir_opt.data, detail->ir_opt.size, &error), &error);
        take_lines(listing_lines(&detail->host, &error), &error);
    }
}

static void visit_interval(const Interval *interval, void *context)
{
    const Profile *profile = context;
    for (size_t i = 0; i < interval->block_count; i++)
        g_assert_cmpuint(interval->blocks[i].block, <, profile->block_count);
}

static void read_calls(Store *store, Profile *profile)
{
    GError *error = NULL;
    if (profile->config.calls) {
        g_autoptr(CallTree) tree = call_tree_load(store, profile, NULL, &error);
        fuzz_verdict(tree, &error);
    }
    if (profile->config.bbv)
        fuzz_verdict(intervals_visit(store, profile, NULL, visit_interval, profile, &error),
                     &error);
}

static bool visit_value(const ValueRecord *record, G_GNUC_UNUSED void *context)
{
    g_assert_cmpuint(record->site.words, <=, G_N_ELEMENTS(record->words));
    return true;
}

static void read_trace(Store *store, const Profile *profile)
{
    GError *error = NULL;
    g_autoptr(StoreTrace) trace = store_trace_open(store, profile->run);
    pt_profile_free(pt_profile_new(profile, trace, 0, UINT64_MAX));
    fuzz_verdict(store_ok(store, &error), &error);
    g_autoptr(ValueSites) sites = value_sites_load(store, profile, &error);
    fuzz_verdict(sites, &error);
    if (!sites)
        return;
    for (unsigned i = 0; i < sites->sites->len; i++)
        value_site_insn(profile, &g_array_index(sites->sites, RecSite, i));
    g_autoptr(GPtrArray) streams = store_trace_streams(trace, 0);
    g_autoptr(PtReader) reader = pt_reader_new(streams);
    sites->exits = callers_load_exits(store, profile);
    values_visit(sites, reader, RV_GLOBAL_COUNT, visit_value, NULL);
    fuzz_verdict(store_ok(store, &error), &error);
}

static void narrow_to_first_thread(Store *store, Profile *profile)
{
    GError *error = NULL;
    g_autofree bool *chosen = g_new0(bool, profile->thread_count + 1);
    chosen[0] = true;
    fuzz_verdict(profile_narrow(profile, store, chosen, &error), &error);
}

void fuzz_read_run(Store *store, FuzzParts parts)
{
    GError *error = NULL;
    g_autoptr(StoreRun) run = store_find_run(store, NULL, &error);
    g_autoptr(Profile) profile = run ? profile_load(store, run, &error) : NULL;
    fuzz_verdict(profile, &error);
    if (!profile)
        return;
    profile_visit_insns(profile, NULL, visit_insn, profile);
    if (parts & FUZZ_DETAILS)
        read_details(store, run, profile);
    read_calls(store, profile);
    if (parts & FUZZ_TRACE)
        read_trace(store, profile);
    narrow_to_first_thread(store, profile);
}
