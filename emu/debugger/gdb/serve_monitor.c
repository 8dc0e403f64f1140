/* gdb's `monitor` commands. They read the run's recording as tbstats reads one that is live. */
#include "emu/debugger/gdb/session.h"

#include "base/parse.h"
#include "base/text.h"
#include "debug/demangle.h"
#include "debug/line_map.h"
#include "pt/decode/reader.h"
#include "pt/packets/marker.h"
#include "record/read/trace.h"
#include "store/save/digest.h"

#include <inttypes.h>

enum { DEFAULT_ROWS = 20, MOST_ROWS = 10000, CHUNKS_KEPT = 3 };

typedef struct {
    const ProcessImage *image;
    const Profile *profile;
    uint64_t rows, tid;
    GString *out;
} Query;

static char *name_of(const ProfileFunction *function)
{
    g_autofree char *name = demangle(function->name);
    return text_plain(name ?: function->name);
}

/* --- top --- */

static bool show_top(const Query *query, GError **error)
{
    const Profile *profile = query->profile;
    if (!profile->config.exec)
        return fail(error, "this run has no counts; start tbemu with -d tb-stats");
    g_autofree SortKey *order = g_new(SortKey, profile->function_count);
    for (size_t i = 0; i < profile->function_count; i++)
        order[i] = (SortKey){~profile->functions[i].retired, i};
    sort_keys(order, profile->function_count);
    g_string_append_printf(query->out, "%s so far\n%15s coverage  function\n",
                           text_amount(profile->retired, "instruction").text, "retired");
    for (size_t i = 0; i < MIN(query->rows, profile->function_count) && ~order[i].key; i++) {
        const ProfileFunction *function = &profile->functions[order[i].index];
        g_autofree char *name = name_of(function);
        g_autofree char *module = text_plain(profile->modules[function->module].name);
        g_string_append_printf(
            query->out, "%15s %7.2f%%  %s (%s)\n", text_count(function->retired).text,
            100.0 * (double)function->retired / (double)profile->retired, name, module);
    }
    return true;
}

/* --- last --- */

typedef struct {
    int32_t tid;
    GPtrArray *frames; /* of GBytes: the thread's last chunks */
} Tail;

static void keep_chunk(void *self, const PtContext *thread, const PtChunk *chunk)
{
    Tail *tail = self;
    if (thread->tid != tail->tid)
        return;
    if (tail->frames->len == CHUNKS_KEPT)
        g_ptr_array_remove_index(tail->frames, 0);
    g_ptr_array_add(tail->frames, g_bytes_new(chunk->frame, chunk->frame_size));
}

/* A gap empties the list, since what came before it did not lead here. */
static void append_translations(GBytes *frame, GArray *ids)
{
    g_autoptr(GByteArray) packets = g_byte_array_new();
    if (!pt_chunk_expand(g_bytes_get_data(frame, NULL), g_bytes_get_size(frame), packets))
        return;
    g_autoptr(GPtrArray) streams = pt_streams_new();
    g_ptr_array_add(streams, pt_stream_of_bytes(packets->data, packets->len));
    g_autoptr(PtReader) reader = pt_reader_new(streams);
    for (PtEvent event; pt_reader_next(reader, &event);) {
        if (event.kind == PT_EVENT_GAP)
            g_array_set_size(ids, 0);
        if (event.kind == PT_EVENT_WRITE && event.write.size == sizeof(uint32_t) &&
            event.write.payload < MARKER_SITE)
            g_array_append_vals(ids, &(uint32_t){(uint32_t)event.write.payload}, 1);
    }
}

static void free_map(void *map)
{
    if (map)
        line_map_free(map);
}

static void append_source(const Query *query, GHashTable *maps, const ProfileBlock *block)
{
    const ProfileModule *module = profile_module_of(query->profile, block);
    if (module->path && !g_hash_table_contains(maps, module))
        g_hash_table_insert(maps, (void *)module,
                            line_map_open(module->path, module->build_id,
                                          settings_sysroot(&query->image->settings), NULL));
    LineMap *map = g_hash_table_lookup(maps, module);
    LineFrame line;
    if (!map || !line_map_find(map, block->address, &line))
        return;
    g_autofree char *file = text_plain(basename(line.file));
    g_string_append_printf(query->out, " at %s:%d", file, line.line);
}

static void append_block(const Query *query, GHashTable *maps, const ProfileBlock *block)
{
    const ProfileFunction *function = profile_function_of(query->profile, block);
    g_autofree char *name = name_of(function);
    g_autofree char *module = text_plain(profile_module_of(query->profile, block)->name);
    g_string_append_printf(query->out, "%s:0x%" PRIx64 "  %s+0x%" PRIx64, module, block->address,
                           name, block->address - function->address);
    append_source(query, maps, block);
    g_string_append_c(query->out, '\n');
}

static bool show_last(const Query *query, GError **error)
{
    const Profile *profile = query->profile;
    if (profile->config.pt.source == REC_PT_NONE)
        return fail(error, "this run has no trace; start tbemu with -pt soft,ring=1M");
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    uint32_t nonce;
    if (!trace_read(query->image->settings.recording,
                    &(PtChunkSink){keep_chunk, &(Tail){(int32_t)query->tid, frames}}, &nonce,
                    error))
        return false;
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
    for (unsigned i = 0; i < frames->len; i++)
        append_translations(frames->pdata[i], ids);
    if (!ids->len)
        return fail(error, "the trace has no blocks that lead to where thread %" PRIu64 " is",
                    query->tid);
    unsigned count = MIN(query->rows, ids->len);
    g_string_append_printf(query->out, "The last %s of thread %" PRIu64 ", the oldest first:\n",
                           text_amount(count, "block").text, query->tid);
    g_autoptr(GHashTable) maps = g_hash_table_new_full(NULL, NULL, NULL, free_map);
    for (unsigned i = ids->len - count; i < ids->len; i++) {
        const ProfileTranslation *translation =
            profile_translation(profile, g_array_index(ids, uint32_t, i));
        if (translation)
            append_block(query, maps, &profile->blocks[translation->block]);
    }
    return true;
}

/* --- Commands --- */

static const struct {
    const char *name, *arguments, *help, *needs;
    unsigned most_arguments;
    bool (*show)(const Query *query, GError **error);
} commands[] = {
    {"last", "[N [TID]]", "the last N blocks of the thread that stopped, or of another",
     "-pt soft,ring=1M", 2, show_last},
    {"top", "[N]", "the N functions that have run the most instructions so far", "-d tb-stats", 1,
     show_top},
};

static bool run_command(Session *session, size_t index, char **words, GError **error)
{
    const char *folder = session->image->settings.recording;
    Query query = {session->image, NULL, DEFAULT_ROWS, session->stop.tid, session->console};
    if (g_strv_length(words) > commands[index].most_arguments)
        return fail(error, "usage: monitor %s %s", commands[index].name, commands[index].arguments);
    if (words[0] && (!parse_number(words[0], 1, MOST_ROWS, &query.rows, error) ||
                     (words[1] && !parse_number(words[1], 1, INT32_MAX, &query.tid, error))))
        return false;
    if (!*folder)
        return fail(error, "nothing is being recorded; start tbemu with %s", commands[index].needs);
    g_autoptr(Recording) recording = recording_open(folder, error);
    if (!recording)
        return false;
    recording_read(recording);
    g_autoptr(Digest) digest = digest_new(recording, NULL, error);
    query.profile = digest ? digest->profile : NULL;
    return digest && commands[index].show(&query, error);
}

void serve_monitor(Session *session, const Request *request)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) error = NULL;
    size_t index = g_shell_parse_argv(request->data->str, NULL, &words, NULL) ? 0 : SIZE_MAX;
    while (index < G_N_ELEMENTS(commands) && strcmp(words[0], commands[index].name) != 0)
        index++;
    for (size_t i = 0; index >= G_N_ELEMENTS(commands) && i < G_N_ELEMENTS(commands); i++)
        g_string_append_printf(session->console, "monitor %-4s %-9s  %s\n", commands[i].name,
                               commands[i].arguments, commands[i].help);
    if (index < G_N_ELEMENTS(commands) && !run_command(session, index, words + 1, &error))
        g_string_append_printf(session->console, "tbemu: %s\n", error->message);
    session_reply(session, true);
}
