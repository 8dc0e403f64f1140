/* The Callgrind format, with a cost line for each instruction. */
#include "base/text.h"
#include "base/version.h"
#include "store/profile/calls.h"
#include "tools/analysis/edges.h"
#include "tools/analysis/sources.h"
#include "tools/cli/progress.h"
#include "tools/commands/export/export.h"

#include <inttypes.h>

#define UNKNOWN_FILE "???"

typedef enum { NAME_OBJECT, NAME_FILE, NAME_FUNCTION, NAME_KINDS } NameKind;

typedef struct {
    const Export *export;
    Sources *sources;
    GHashTable *numbers[NAME_KINDS]; /* of the names that have been written */
    const CallTree *tree;            /* or NULL */
    GHashTable *busiest;             /* from pair_key to the Edge that is taken most */
    /* The function in hand: */
    uint32_t module;
    const char *file;
    uint64_t retired, samples; /* of all so far */
    Misses misses;
} Writer;

/* A name is spelt out once, and is a number from then on. */
static void put_name(Writer *writer, const char *key, NameKind kind, const char *name)
{
    FILE *out = writer->export->out;
    GHashTable *numbers = writer->numbers[kind];
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
    if (number) {
        fprintf(out, "%s=(%u)\n", key, number);
        return;
    }
    number = g_hash_table_size(numbers) + 1;
    g_hash_table_insert(numbers, (char *)name, GUINT_TO_POINTER(number));
    fprintf(out, "%s=(%u) ", key, number);
    text_put_plain(out, name, "");
    fputc('\n', out);
}

static SourcePlace place_at(const Writer *writer, uint32_t module, uint64_t address)
{
    SourcePlace place;
    bool found = sources_find(writer->sources, module, address, &place);
    return found ? place : (SourcePlace){.path = UNKNOWN_FILE};
}

/* In the function's own file, even if it starts with code inlined from another. */
static SourcePlace home_of(const Writer *writer, const ProfileFunction *function)
{
    SourcePlace frames[SOURCES_MAX_FRAMES];
    unsigned count = sources_frames(writer->sources, function->module, function->address, frames);
    return count ? frames[count - 1] : (SourcePlace){.path = UNKNOWN_FILE};
}

/* Writes the names that identify the next function, or the one that is `called` next. */
static SourcePlace put_function(Writer *writer, bool called, const ProfileFunction *function)
{
    const ProfileModule *module = &writer->export->profile->modules[function->module];
    SourcePlace home = home_of(writer, function);
    put_name(writer, called ? "cob" : "ob", NAME_OBJECT,
             module->path ? module->path : module->name);
    put_name(writer, called ? "cfi" : "fl", NAME_FILE, home.path);
    put_name(writer, called ? "cfn" : "fn", NAME_FUNCTION, function->name);
    return home;
}

/* Returns the line at the address, having switched to its file. Code with no line stays in the
 * file before it. */
static int go_to(Writer *writer, uint64_t address)
{
    SourcePlace place = place_at(writer, writer->module, address);
    if (place.line && place.path != writer->file) {
        writer->file = place.path;
        put_name(writer, "fi", NAME_FILE, place.path);
    }
    return place.line;
}

static MissKind miss_kinds(const Export *export)
{
    return model_is_on(&export->profile->config.model) ? MISS_KIND_COUNT : 0;
}

/* The format lets a last 0 be left out, but callgrind_annotate then trips over it. */
static void put_costs(const Export *export, uint64_t retired, uint64_t samples,
                      const Misses *misses)
{
    fprintf(export->out, " %" PRIu64, retired);
    if (export->profile->config.sample_hz)
        fprintf(export->out, " %" PRIu64, samples);
    for (MissKind kind = 0; kind < miss_kinds(export); kind++)
        fprintf(export->out, " %" PRIu64, misses->of[kind]);
    fputc('\n', export->out);
}

static void put_insn(const ProfileInsn *insn, void *context)
{
    Writer *writer = context;
    if (!insn->executions && !insn->samples && !misses_any(&insn->misses))
        return;
    int line = go_to(writer, insn->address);
    fprintf(writer->export->out, "0x%" PRIx64 " %d", insn->address, line);
    put_costs(writer->export, insn->executions, insn->samples, &insn->misses);
    misses_add(&writer->misses, &insn->misses);
    writer->retired += insn->executions;
    writer->samples += insn->samples;
}

/* --- Calls --- */

/* GLib hashes only the low half, so both indexes go into that. */
static void *pair_key(uint32_t caller, uint32_t callee)
{
    return GSIZE_TO_POINTER(((uint64_t)caller << 32) + (callee ^ caller << 12));
}

static void find_busiest(Writer *writer, GArray *edges)
{
    for (unsigned i = 0; i < edges->len; i++) {
        Edge *edge = &g_array_index(edges, Edge, i);
        ProfileInsn from = edge_origin(writer->export->profile, edge->source);
        void *key = pair_key(from.function, edge->target->function);
        const Edge *best = g_hash_table_lookup(writer->busiest, key);
        bool enters = edge->kind == REC_EDGE_CALL || edge->kind == REC_EDGE_INDIRECT_CALL ||
                      (edge->kind != REC_EDGE_RETURN && from.function != edge->target->function);
        if (enters && (!best || edge->count > best->count))
            g_hash_table_insert(writer->busiest, key, edge);
    }
}

/* Costs are known for a pair of functions, not for each call, so the busiest call gets them all. */
static void put_call(Writer *writer, const CallArc *arc)
{
    const ProfileFunction *functions = writer->export->profile->functions;
    const Edge *edge = g_hash_table_lookup(writer->busiest, pair_key(arc->caller, arc->callee));
    uint64_t address = edge ? edge_origin(writer->export->profile, edge->source).address
                            : functions[arc->caller].address;
    int line = go_to(writer, address);
    SourcePlace callee = put_function(writer, true, &functions[arc->callee]);
    fprintf(writer->export->out, "calls=%" PRIu64 " 0x%" PRIx64 " %d\n0x%" PRIx64 " %d", arc->calls,
            functions[arc->callee].address, callee.line, address, line);
    put_costs(writer->export, arc->inclusive, 0, &(Misses){0});
}

/* --- The file --- */

/* Misses do not have Callgrind's own names, from which a viewer would estimate cycles. */
static void put_header(const Export *export)
{
    static const char *const events[MISS_KIND_COUNT] = {"L1iMisses", "L1dMisses", "LLMisses",
                                                        "Mispredicts"};
    g_autofree char *model = model_text(&export->profile->config.model);
    fputs("# callgrind format\nversion: 1\ncreator: tbstats " TCG_STATS_VERSION "\ncmd: ",
          export->out);
    text_put_plain(export->out, export->call->run->command, "");
    if (model)
        fprintf(export->out, "\ndesc: Model: %s", model);
    fprintf(export->out, "\npositions: instr line\nevents: Ir%s",
            export->profile->config.sample_hz ? " Samples" : "");
    for (MissKind kind = 0; kind < miss_kinds(export); kind++)
        fprintf(export->out, " %s", events[kind]);
    fputc('\n', export->out);
}

static void put_functions(Writer *writer)
{
    const Export *export = writer->export;
    const Profile *profile = export->profile;
    g_auto(Progress) progress = progress_start("writing functions", profile->function_count);
    size_t arc = 0;
    for (uint32_t i = 0; i < profile->function_count; i++) {
        const ProfileFunction *function = &profile->functions[i];
        if (!export->scope->functions[i] ||
            !(function->retired || function->samples || misses_any(&function->misses)))
            continue;
        progress_update(&progress, i);
        fputc('\n', export->out);
        writer->module = function->module;
        writer->file = put_function(writer, false, function).path;
        profile_visit_insns(profile, function, put_insn, writer);
        const CallTree *tree = writer->tree;
        for (; tree && arc < tree->arc_count && tree->arcs[arc].caller <= i; arc++)
            if (tree->arcs[arc].caller == i && tree->arcs[arc].calls)
                put_call(writer, &tree->arcs[arc]);
    }
    fputs("\ntotals:", export->out);
    put_costs(export, writer->retired, writer->samples, &writer->misses);
}

bool export_callgrind(const Export *export, GError **error)
{
    const Invocation *call = export->call;
    g_autoptr(CallTree) tree = NULL;
    g_autoptr(GArray) edges = NULL;
    if (call->run->config.calls &&
        (!(tree = call_tree_load(call->store, export->profile, export->scope->threads, error)) ||
         !(edges = edges_load(export->call->store, export->profile, error))))
        return false;
    g_autoptr(Sources) sources = sources_new(export->profile, call->run->sysroot);
    g_autoptr(GHashTable) busiest = g_hash_table_new(NULL, NULL);
    Writer writer = {.export = export, .sources = sources, .tree = tree, .busiest = busiest};
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        writer.numbers[kind] = g_hash_table_new(g_str_hash, g_str_equal);
    if (edges)
        find_busiest(&writer, edges);
    put_header(export);
    put_functions(&writer);
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        g_hash_table_unref(writer.numbers[kind]);
    return true;
}
