/* tbstats cfg: the blocks around one block, for Graphviz. */
#include "base/names.h"
#include "base/parse.h"
#include "base/text.h"
#include "tools/analysis/decoder.h"
#include "tools/analysis/edges.h"
#include "tools/analysis/locate.h"
#include "tools/cli/command.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { DEFAULT_DEPTH = 2, DEFAULT_BLOCKS = 40, LONGEST_NAME = 60, LISTED_INSNS = 16 };

/* From a call to the block that it returns to. No count says how often it did. */
#define RESUMES "resumes"

static char *depth_option, *blocks_option;
static gboolean brief_option;

typedef struct {
    uint32_t source, target;
    const char *kind;
    uint64_t count;
} Arrow;

typedef struct {
    unsigned ring;   /* its distance from the centre plus one, or 0 if it is not drawn */
    uint64_t traced; /* departures whose target is known */
    unsigned unseen; /* edges to or from blocks that are not drawn */
} Node;

typedef struct {
    const Profile *profile;
    const Decoder *decoder;
    GArray *edges; /* the most taken first */
    Node *nodes;   /* by block */
    uint64_t most_retired, most_taken;
    bool full; /* blocks within the depth were left out */
} Graph;

/* --- Choosing the blocks --- */

static void add_resumption(Graph *graph, uint32_t source)
{
    const Profile *profile = graph->profile;
    const ProfileBlock *block = &profile->blocks[source];
    uint32_t module = profile_function_of(profile, block)->module;
    uint64_t after = block->address + block->guest_bytes;
    size_t end = profile_first_block(profile, module, after + 1);
    for (size_t i = profile_first_block(profile, module, after); i < end; i++) {
        uint64_t most = MIN(block->executions, profile->blocks[i].executions);
        g_array_append_vals(graph->edges, &(Arrow){source, i, RESUMES, most}, 1);
    }
}

static int most_taken_first(const void *left, const void *right)
{
    const Arrow *a = left;
    const Arrow *b = right;
    return (a->count < b->count) - (a->count > b->count);
}

static bool load_edges(Graph *graph, Store *store, GError **error)
{
    const Profile *profile = graph->profile;
    g_autoptr(GArray) edges = edges_load(store, profile, error);
    if (!edges)
        return false;
    for (unsigned i = 0; i < edges->len; i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        Arrow arrow = {edge->source - profile->blocks, edge->target - profile->blocks,
                       edge_kind_name(edge->kind), edge->count};
        graph->nodes[arrow.source].traced += arrow.count;
        g_array_append_val(graph->edges, arrow);
    }
    g_autofree bool *calls = edges_calling_blocks(profile, edges);
    for (uint32_t i = 0; i < profile->block_count; i++)
        if (calls[i])
            add_resumption(graph, i);
    g_array_sort(graph->edges, most_taken_first);
    return true;
}

/* Draws the neighbours of a ring, while there is room. Returns how many. */
static uint64_t add_ring(Graph *graph, unsigned ring, uint64_t room)
{
    uint64_t added = 0;
    for (unsigned i = 0; i < graph->edges->len; i++) {
        const Arrow *edge = &g_array_index(graph->edges, Arrow, i);
        Node *source = &graph->nodes[edge->source];
        Node *target = &graph->nodes[edge->target];
        Node *next = source->ring == ring ? target : target->ring == ring ? source : NULL;
        if (!next || next->ring)
            continue;
        if ((graph->full = added == room))
            break;
        next->ring = ring + 1;
        added++;
    }
    return added;
}

static void choose_blocks(Graph *graph, uint32_t centre, uint64_t depth, uint64_t room)
{
    graph->nodes[centre].ring = 1;
    uint64_t added = 1;
    for (unsigned ring = 1; ring <= depth && added && !graph->full; ring++) {
        room -= added;
        added = add_ring(graph, ring, room);
    }
    for (unsigned i = 0; i < graph->edges->len; i++) {
        const Arrow *edge = &g_array_index(graph->edges, Arrow, i);
        Node *source = &graph->nodes[edge->source];
        Node *target = &graph->nodes[edge->target];
        source->unseen += !target->ring;
        target->unseen += !source->ring;
        if (source->ring && target->ring)
            graph->most_taken = MAX(graph->most_taken, edge->count);
    }
    for (size_t i = 0; i < graph->profile->block_count; i++)
        if (graph->nodes[i].ring)
            graph->most_retired = MAX(graph->most_retired, graph->profile->blocks[i].retired);
}

static bool is_chosen(const Graph *graph, const Arrow *edge)
{
    return graph->nodes[edge->source].ring && graph->nodes[edge->target].ring;
}

/* Whether a chosen block has an indirect exit whose targets were not recorded. */
static bool has_unknown_exit(const Graph *graph, uint32_t index)
{
    const ProfileBlock *block = &graph->profile->blocks[index];
    const Node *node = &graph->nodes[index];
    return node->ring && block->indirect && !node->traced && block->executions;
}

/* --- Listing them, for CSV and JSON --- */

static Table *list_blocks(const Graph *graph, Format format)
{
    const Profile *profile = graph->profile;
    Table *table = table_new(TABLE_ROWS, "blocks", NULL,
                             "block module addr function distance executions retired");
    for (uint32_t i = 0; i < profile->block_count; i++) {
        if (!graph->nodes[i].ring)
            continue;
        locate_block_cells(table, profile, i, format);
        table_id(table, graph->nodes[i].ring - 1);
        table_count(table, profile->blocks[i].executions);
        table_count(table, profile->blocks[i].retired);
    }
    return table;
}

static Table *list_edges(const Graph *graph)
{
    const Profile *profile = graph->profile;
    Table *table = table_new(TABLE_ROWS, "edges", NULL, "source target kind count");
    for (unsigned i = 0; i < graph->edges->len; i++) {
        const Arrow *edge = &g_array_index(graph->edges, Arrow, i);
        if (!is_chosen(graph, edge))
            continue;
        table_id(table, edge->source + 1);
        table_id(table, edge->target + 1);
        table_text(table, edge->kind);
        table_count_if(table, !g_str_equal(edge->kind, RESUMES), edge->count);
    }
    for (uint32_t i = 0; i < profile->block_count; i++) {
        if (!has_unknown_exit(graph, i))
            continue;
        table_id(table, i + 1);
        table_null(table);
        table_text(table, edge_kind_name(profile->blocks[i].indirect));
        table_count(table, edge_origin(profile, &profile->blocks[i]).executions);
    }
    return table;
}

static void print_tables(const Graph *graph, Format format)
{
    g_autoptr(Table) blocks = list_blocks(graph, format);
    g_autoptr(Table) edges = list_edges(graph);
    table_print_all((Table *[]){blocks, edges}, 2, edges, format);
}

/* --- Drawing them --- */

/* For inside quotes, where dot also expands \N and the like, and HTML's entities. */
static void print_text(const char *text)
{
    g_autofree char *plain = text_plain(text);
    g_autofree char *brief = name_fit(plain, LONGEST_NAME);
    for (const char *at = brief; *at; at++) {
        if (*at == '&')
            fputs("&amp;", stdout);
        else
            printf("%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    }
}

static void print_code(const Graph *graph, const ProfileBlock *block)
{
    ProfileInsn insns[IR_MAX_INSNS];
    profile_block_insns(graph->profile, block, insns);
    unsigned count = block->guest_insns;
    fputs("\\l", stdout);
    for (unsigned i = 0; i < count; i++) {
        if (count > LISTED_INSNS && i == LISTED_INSNS - 2) {
            printf("(%u more)\\l", count - 1 - i);
            i = count - 1;
        }
        char text[DECODER_TEXT];
        graph->decoder->disassemble(insns[i].bytes, insns[i].size, insns[i].address, text,
                                    sizeof text);
        printf("%" PRIx64 ": ", insns[i].address);
        print_text(text);
        fputs("\\l", stdout);
    }
}

static void print_node(const Graph *graph, uint32_t index)
{
    const ProfileBlock *block = &graph->profile->blocks[index];
    const Node *node = &graph->nodes[index];
    uint64_t offset = block->address - profile_function_of(graph->profile, block)->address;
    printf("    tb%u [label=\"tb:%u  +0x%" PRIx64 "\\lexecutions: %s\\l", index + 1, index + 1,
           offset, text_count(block->executions).text);
    if (node->unseen)
        printf("edges not drawn: %s\\l", text_count(node->unseen).text);
    if (!brief_option)
        print_code(graph, block);
    double heat = (double)block->retired / (double)MAX(graph->most_retired, 1);
    printf("\", fillcolor=\"0.07 %.2f 1\"%s];\n", heat / 2, node->ring == 1 ? ", penwidth=3" : "");
}

/* Blocks are in order of function. */
static void print_nodes(const Graph *graph)
{
    const Profile *profile = graph->profile;
    const ProfileFunction *open = NULL;
    for (uint32_t i = 0; i < profile->block_count; i++) {
        if (!graph->nodes[i].ring)
            continue;
        const ProfileFunction *function = profile_function_of(profile, &profile->blocks[i]);
        if (function != open) {
            printf("%s  subgraph cluster_%u {\n    label=\"", open ? "  }\n" : "", i + 1);
            print_text(function->name);
            fputs("\\n", stdout);
            print_text(profile->modules[function->module].name);
            puts("\";");
        }
        open = function;
        print_node(graph, i);
    }
    puts("  }");
}

static void print_edge(const Graph *graph, const Arrow *edge)
{
    printf("  tb%u -> tb%u [label=\" %s", edge->source + 1, edge->target + 1, edge->kind);
    if (g_str_equal(edge->kind, RESUMES))
        puts("\", style=dashed];");
    else
        printf("\\n %s\", penwidth=%.1f];\n", text_count(edge->count).text,
               1 + 3 * sqrt((double)edge->count / (double)MAX(graph->most_taken, 1)));
}

static bool print_unknown_exit(const Graph *graph, uint32_t index)
{
    const ProfileBlock *block = &graph->profile->blocks[index];
    if (!has_unknown_exit(graph, index))
        return false;
    printf("  out%u [label=\"?\", shape=circle, style=dotted];\n", index + 1);
    printf("  tb%u -> out%u [label=\" %s\\n %s\", style=dotted];\n", index + 1, index + 1,
           edge_kind_name(block->indirect),
           text_count(edge_origin(graph->profile, block).executions).text);
    return true;
}

static void print_graph(const Graph *graph)
{
    puts("digraph cfg {\n"
         "  graph [fontname=monospace, fontsize=11, color=gray70, labeljust=l];\n"
         "  node [fontname=monospace, fontsize=10, shape=box, style=filled];\n"
         "  edge [fontname=monospace, fontsize=9, color=gray30];");
    print_nodes(graph);
    for (unsigned i = 0; i < graph->edges->len; i++) {
        const Arrow *edge = &g_array_index(graph->edges, Arrow, i);
        if (is_chosen(graph, edge))
            print_edge(graph, edge);
    }
    bool unknown = false;
    for (uint32_t i = 0; i < graph->profile->block_count; i++)
        unknown |= print_unknown_exit(graph, i);
    if (unknown)
        puts("  label=\"? is a target that tbemu -calls records\";");
    puts("}");
}

static bool run_cfg(Invocation *call, GError **error)
{
    uint64_t depth = DEFAULT_DEPTH;
    uint64_t room = DEFAULT_BLOCKS;
    if (depth_option && !parse_number(depth_option, 0, INT32_MAX, &depth, NULL))
        return fail_usage(error, "--depth takes a number of edges, not '%s'", depth_option);
    if ((blocks_option && !command_row_limit(blocks_option, &room, error)) ||
        !command_open_run(call, error))
        return false;
    if (!call->run->config.exec)
        return command_lacks(call, "edge counts", "-d tb-stats", error);
    const Decoder *decoder = decoder_find(call->run, error);
    g_autoptr(Profile) profile = decoder ? profile_load(call->store, call->run, error) : NULL;
    const ProfileBlock *centre = profile ? locate_block(profile, call->args[0], error) : NULL;
    if (!centre)
        return false;
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(Arrow));
    g_autofree Node *nodes = g_new0(Node, profile->block_count);
    Graph graph = {.profile = profile, .decoder = decoder, .edges = edges, .nodes = nodes};
    if (!load_edges(&graph, call->store, error))
        return false;
    choose_blocks(&graph, centre - profile->blocks, depth, room);
    if (call->format == FORMAT_TABLE && !table_stdout_style(call->format).markdown)
        print_graph(&graph);
    else
        print_tables(&graph, call->format);
    if (graph.full)
        command_warn("only the %" PRIu64 " nearest and hottest blocks are drawn; -n draws more",
                     room);
    return true;
}

const Command cfg_command = {
    .name = "cfg",
    .arguments = "BLOCK",
    .summary = "draw the blocks around one, with edge counts, for Graphviz",
    .help = LOCATE_BLOCK_HELP
    "\n\n"
    "A block that retired more instructions is darker. A dashed edge leads from a\n"
    "call to the block that it returns to. JSON lists the blocks and the edges, and\n"
    "CSV the edges.",
    .examples = "  tbstats cfg main | dot -Tsvg >main.svg\n"
                "  tbstats cfg tb:412 --depth 5 --brief | dot -Tpng >loop.png",
    .takes = TAKES_ALL,
    .min_args = 1,
    .max_args = 1,
    .options =
        (const GOptionEntry[]){
            {"depth", 0, 0, G_OPTION_ARG_FILENAME, &depth_option,
             "follow N edges, forwards and back (default 2)", "N"},
            {"blocks", 'n', 0, G_OPTION_ARG_FILENAME, &blocks_option,
             "at most N blocks (default 40; 0 for all)", "N"},
            {"brief", 0, 0, G_OPTION_ARG_NONE, &brief_option, "leave out the instructions", NULL},
            G_OPTION_ENTRY_NULL,
        },
    .run = run_cfg,
};
