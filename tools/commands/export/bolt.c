/* BOLT's .fdata: a line for each transfer from one instruction to another, with its count. */
#include "base/text.h"
#include "tools/analysis/decoder.h"
#include "tools/analysis/edges.h"
#include "tools/analysis/linkage.h"
#include "tools/cli/progress.h"
#include "tools/commands/export/export.h"

#include <inttypes.h>

typedef struct {
    const Export *export;
    uint32_t module;
    const Linkage *linkage;
    const Decoder *decoder;
    GHashTable *labels; /* the addresses that a branch in the same function leads to */
    GArray *transfers;
} Bolt;

typedef struct {
    uint64_t from, to, count;
    uint32_t from_function, to_function;
} Transfer;

/* --- Finding the transfers --- */

static bool in_module(const Bolt *bolt, uint32_t function)
{
    return bolt->export->profile->functions[function].module == bolt->module;
}

/* BOLT's blocks end at every label, even if its branch never ran, so this reads the file. */
static void find_labels(Bolt *bolt, const ProfileFunction *function)
{
    const uint8_t *code = linkage_code(bolt->linkage, function->address, function->size);
    for (uint64_t offset = 0; code && offset < function->size;) {
        char text[DECODER_TEXT];
        ProfileInsn insn = {.address = function->address + offset, .bytes = code + offset};
        insn.size = bolt->decoder->disassemble(insn.bytes, function->size - offset, insn.address,
                                               text, sizeof text);
        uint64_t target;
        if (!insn.size)
            break;
        if (bolt->decoder->target(&insn, &target) && target - function->address < function->size)
            g_hash_table_add(bolt->labels, GSIZE_TO_POINTER(target));
        offset += insn.size;
    }
}

/* From an instruction that is no branch to the next. Our blocks run on through labels, where BOLT
 * wants a count; anywhere else it would take one as a sign of a stale profile. */
static void add_step(Bolt *bolt, const ProfileInsn *from, uint64_t count)
{
    const ProfileFunction *function = &bolt->export->profile->functions[from->function];
    Transfer step = {from->address, from->address + from->size, count, from->function,
                     from->function};
    if (in_module(bolt, from->function) && step.to - function->address < function->size &&
        g_hash_table_contains(bolt->labels, GSIZE_TO_POINTER(step.to)))
        g_array_append_val(bolt->transfers, step);
}

/* To BOLT, flow continues after a call as if nothing had happened, so a return is no transfer. */
static void add_edges(Bolt *bolt, const GArray *edges)
{
    for (unsigned i = 0; i < edges->len; i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        ProfileInsn from = edge_origin(bolt->export->profile, edge->source);
        Transfer transfer = {from.address, edge->target->address, edge->count, from.function,
                             edge->target->function};
        uint64_t taken;
        if (edge->kind == REC_EDGE_FALLTHROUGH && !bolt->decoder->target(&from, &taken))
            add_step(bolt, &from, edge->count);
        else if (edge->kind != REC_EDGE_RETURN &&
                 (in_module(bolt, transfer.from_function) || in_module(bolt, transfer.to_function)))
            g_array_append_val(bolt->transfers, transfer);
    }
}

/* `resumed` is the block after this one's call, or NULL. */
static void add_steps(Bolt *bolt, const ProfileBlock *block, const ProfileBlock *resumed)
{
    ProfileInsn insns[IR_MAX_INSNS];
    profile_block_insns(bolt->export->profile, block, insns);
    const ProfileInsn *last = &insns[block->guest_insns - 1];
    for (const ProfileInsn *insn = insns; insn < last; insn++)
        add_step(bolt, insn, insn[1].executions);
    if (resumed)
        add_step(bolt, last, MIN(last->executions, resumed->executions));
}

static void add_blocks(Bolt *bolt, const bool *calls)
{
    const Profile *profile = bolt->export->profile;
    for (size_t i = 0; i < profile->block_count; i++) {
        const ProfileBlock *block = &profile->blocks[i];
        if (!in_module(bolt, block->function))
            continue;
        uint64_t end = block->address + block->guest_bytes;
        size_t next = profile_first_block(profile, bolt->module, end);
        bool resumes =
            calls[i] && next < profile->block_count && profile->blocks[next].address == end;
        add_steps(bolt, block, resumes ? &profile->blocks[next] : NULL);
    }
}

/* --- Writing them --- */

static int compare_transfers(const void *left, const void *right)
{
    const Transfer *a = left;
    const Transfer *b = right;
    const uint64_t keys[][2] = {{a->from_function, b->from_function},
                                {a->from, b->from},
                                {a->to_function, b->to_function},
                                {a->to, b->to}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

/* BOLT calls the Nth local symbol of a name NAME/N, and a backslash escapes a space or itself. */
static void put_place(const Bolt *bolt, uint32_t index, uint64_t address)
{
    FILE *out = bolt->export->out;
    const ProfileFunction *function = &bolt->export->profile->functions[index];
    const LinkSymbol *symbol =
        in_module(bolt, index) ? linkage_at(bolt->linkage, function->address) : NULL;
    if (!symbol) {
        fputs("0 [unknown] 0 ", out);
        return;
    }
    g_autofree char *plain = text_plain(symbol->name);
    if (g_str_has_suffix(plain, "@plt"))
        memcpy(strrchr(plain, '@'), "@PLT", sizeof "@PLT");
    fputs("1 ", out);
    for (const char *at = plain; *at; at++) {
        if (*at == ' ' || *at == '\\')
            fputc('\\', out);
        fputc(*at, out);
    }
    if (symbol->local)
        fprintf(out, "/%u", symbol->local);
    fprintf(out, " %" PRIx64 " ", address - function->address);
}

static void put_transfers(const Bolt *bolt)
{
    g_array_sort(bolt->transfers, compare_transfers);
    const Transfer *transfers = (const Transfer *)bolt->transfers->data;
    for (unsigned i = 0; i < bolt->transfers->len;) {
        const Transfer *first = &transfers[i];
        uint64_t count = 0;
        for (; i < bolt->transfers->len && compare_transfers(first, &transfers[i]) == 0; i++)
            count += transfers[i].count;
        if (!count)
            continue;
        put_place(bolt, first->from_function, first->from);
        put_place(bolt, first->to_function, first->to);
        fprintf(bolt->export->out, "0 %" PRIu64 "\n", count);
    }
}

bool export_bolt(const Export *export, GError **error)
{
    const Profile *profile = export->profile;
    int module = 0;
    for (size_t i = 1; i < profile->part_count && !scope_options.module; i++)
        if (profile->parts[i].program != profile->parts[0].program)
            return fail(error, "the runs are of several programs: choose one with --module");
    if (scope_options.module &&
        !linkage_choose_module(profile, scope_options.module, &module, error))
        return false;
    if (module < 0 || !profile->module_count)
        return fail(error, "no such ELF file ran in %s", profile_name(profile).text);
    g_autoptr(Linkage) linkage =
        linkage_open_module(&profile->modules[module], export->call->run->sysroot, error);
    const Decoder *decoder = linkage ? decoder_find(export->call->run, error) : NULL;
    g_autoptr(GArray) edges =
        decoder ? edges_load(export->call->store, export->profile, error) : NULL;
    if (!edges)
        return false;
    g_autoptr(GArray) transfers = g_array_new(false, false, sizeof(Transfer));
    g_autofree bool *calls = edges_calling_blocks(profile, edges);
    g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
    Bolt bolt = {export, module, linkage, decoder, labels, transfers};
    g_auto(Progress) progress = progress_start("reading functions", profile->function_count);
    for (uint32_t i = 0; i < profile->function_count; i++) {
        progress_update(&progress, i);
        if (in_module(&bolt, i))
            find_labels(&bolt, &profile->functions[i]);
    }
    add_edges(&bolt, edges);
    add_blocks(&bolt, calls);
    put_transfers(&bolt);
    if (!export->call->run->config.calls)
        command_warn("no indirect targets are known for %s: tbemu -calls would add them",
                     profile_name(profile).text);
    return true;
}
