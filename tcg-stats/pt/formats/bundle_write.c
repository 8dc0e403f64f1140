/* An LLDB trace bundle. Every path in it is relative, so it can be moved. */
#include "pt/capture/perf_format.h"
#include "pt/formats/tracks.h"

#include <errno.h>
#include <json-glib/json-glib.h>

#define IMAGE_FILE "guest.elf"
#define THREAD_FILE "thread-%d.pt"
#define CPU_FILE "cpu-%d.pt"
#define SWITCH_FILE "cpu-%d.switches"

/* LLDB wants a switch in, a slice's first PSB and a switch out at three different times. */
enum { SLICE_MARGIN = 3 };

/* Who is on a cpu, and when they were last seen there. */
typedef struct {
    int32_t pid, tid;
    uint64_t last;
    GByteArray *switches; /* not yet written */
} Cpu;

typedef struct {
    PtExport *export;
    const char *folder;
    PtTracks tracks;
    GArray *cpus;   /* of Cpu, by the index of its track */
    GTree *threads; /* from pid << 32 | tid to one more than the index of its last track */
    uint64_t time;  /* of the last event */
    GError *error;
} Bundle;

static void put_file(Bundle *bundle, const char *name, bool append, const void *bytes, size_t size)
{
    if (bundle->error)
        return;
    g_autofree char *path = g_build_filename(bundle->folder, name, NULL);
    FILE *file = fopen(path, append ? "ae" : "we");
    bool written = file && (!size || fwrite(bytes, size, 1, file) == 1);
    if (!file || fclose(file) != 0 || !written)
        (void)fail(&bundle->error, "%s: %s", name, g_strerror(errno));
}

static void write_switches(Bundle *bundle, const PtTrack *track)
{
    GByteArray *switches = g_array_index(bundle->cpus, Cpu, track->index).switches;
    g_autofree char *name = g_strdup_printf(SWITCH_FILE, track->key);
    put_file(bundle, name, track->offset, switches->data, switches->len);
    g_byte_array_set_size(switches, 0);
}

static void write_track(void *self, PtTrack *track)
{
    Bundle *bundle = self;
    g_autofree char *name =
        g_strdup_printf(bundle->export->per_cpu ? CPU_FILE : THREAD_FILE, track->key);
    put_file(bundle, name, track->offset, track->encoder.bytes->data, track->encoder.bytes->len);
    if (bundle->export->per_cpu)
        write_switches(bundle, track);
}

/* --- Events --- */

static void *thread_key(const PtContext *context)
{
    return GSIZE_TO_POINTER((uint64_t)context->pid << 32 | (uint32_t)context->tid);
}

static int compare_keys(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void add_switch(Cpu *cpu, bool out, uint64_t time)
{
    PerfSwitch record = {
        {PERF_RECORD_SWITCH_CPU_WIDE, out ? PERF_RECORD_MISC_SWITCH_OUT : 0, sizeof record},
        .pid = cpu->pid,
        .tid = cpu->tid,
        .time = time,
    };
    g_byte_array_append(cpu->switches, (const uint8_t *)&record, sizeof record);
}

static void end_slice(Cpu *cpu)
{
    if (cpu->last)
        add_switch(cpu, true, cpu->last + 1);
}

/* Starts a slice if the event needs one, which can make it and later events a few ns later. */
static void place_on_cpu(Bundle *bundle, PtTrack *track, bool moved, PtEvent *event)
{
    if (track->index == bundle->cpus->len)
        g_array_append_vals(bundle->cpus, &(Cpu){.switches = g_byte_array_new()}, 1);
    Cpu *cpu = &g_array_index(bundle->cpus, Cpu, track->index);
    bool new_slice = moved || cpu->tid != event->context.tid;
    bundle->time = MAX(event->time, bundle->time + (new_slice ? SLICE_MARGIN : 0));
    event->time = bundle->time;
    if (event->kind == PT_EVENT_GAP)
        event->gap.end = MAX(event->gap.end, event->time);
    if (new_slice) {
        end_slice(cpu);
        cpu->pid = event->context.pid;
        cpu->tid = event->context.tid;
        add_switch(cpu, false, event->time - 1);
        track->encoder.since_header = 0;
    }
    cpu->last = event->time;
}

static void write_events(Bundle *bundle)
{
    bool per_cpu = bundle->export->per_cpu;
    for (PtEvent event; !bundle->error && pt_tracks_next(&bundle->tracks, &event);) {
        const PtContext *context = &event.context;
        PtTrack *track =
            pt_tracks_find(&bundle->tracks, per_cpu ? MAX(context->cpu, 0) : context->tid, context);
        void *place = GUINT_TO_POINTER(track->index + 1);
        bool moved = g_tree_lookup(bundle->threads, thread_key(context)) != place;
        if (moved)
            g_tree_insert(bundle->threads, thread_key(context), place);
        if (per_cpu)
            place_on_cpu(bundle, track, moved, &event);
        pt_tracks_put(&bundle->tracks, track, &event);
    }
    pt_tracks_flush(&bundle->tracks);
    for (unsigned i = 0; i < bundle->cpus->len; i++) {
        Cpu *cpu = &g_array_index(bundle->cpus, Cpu, i);
        end_slice(cpu);
        write_switches(bundle, bundle->tracks.all->pdata[i]);
        g_byte_array_unref(cpu->switches);
    }
}

/* --- trace.json --- */

static JsonObject *add_object(JsonArray *array)
{
    JsonObject *object = json_object_new();
    json_array_add_object_element(array, object);
    return object;
}

static JsonObject *object_member(JsonObject *parent, const char *name)
{
    JsonObject *object = json_object_new();
    json_object_set_object_member(parent, name, object);
    return object;
}

static JsonArray *array_member(JsonObject *parent, const char *name)
{
    JsonArray *array = json_array_new();
    json_object_set_array_member(parent, name, array);
    return array;
}

/* Takes `text`. */
static void text_member(JsonObject *parent, const char *name, char *text)
{
    json_object_set_string_member(parent, name, text);
    g_free(text);
}

/* Returns its list of threads. */
static JsonArray *describe_process(JsonObject *process, int32_t pid)
{
    json_object_set_int_member(process, "pid", pid);
    json_object_set_string_member(process, "triple", "x86_64-*-linux");
    JsonObject *module = add_object(array_member(process, "modules"));
    json_object_set_string_member(module, "systemPath", IMAGE_FILE);
    json_object_set_string_member(module, "file", IMAGE_FILE);
    text_member(module, "loadAddress", g_strdup_printf("%#x", PT_IMAGE_ADDRESS));
    return array_member(process, "threads");
}

static void describe_threads(const Bundle *bundle, JsonArray *processes)
{
    JsonArray *threads = NULL;
    int32_t last_pid = 0;
    for (GTreeNode *node = g_tree_node_first(bundle->threads); node;
         node = g_tree_node_next(node)) {
        uint64_t key = GPOINTER_TO_SIZE(g_tree_node_key(node));
        int32_t pid = (int32_t)(key >> 32);
        if (!threads || pid != last_pid)
            threads = describe_process(add_object(processes), pid);
        last_pid = pid;
        JsonObject *thread = add_object(threads);
        json_object_set_int_member(thread, "tid", (int32_t)key);
        if (!bundle->export->per_cpu)
            text_member(thread, "iptTrace", g_strdup_printf(THREAD_FILE, (int32_t)key));
    }
}

static void describe_cpus(const Bundle *bundle, JsonArray *cpus)
{
    for (unsigned i = 0; i < bundle->tracks.all->len; i++) {
        const PtTrack *track = bundle->tracks.all->pdata[i];
        JsonObject *cpu = add_object(cpus);
        json_object_set_int_member(cpu, "id", track->key);
        text_member(cpu, "iptTrace", g_strdup_printf(CPU_FILE, track->key));
        text_member(cpu, "contextSwitchTrace", g_strdup_printf(SWITCH_FILE, track->key));
    }
}

static void put_json(Bundle *bundle, const char *name, JsonObject *object)
{
    g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), object);
    g_autofree char *json = json_to_string(root, true);
    g_autofree char *text = g_strconcat(json, "\n", NULL);
    put_file(bundle, name, false, text, strlen(text));
}

static void write_description(Bundle *bundle)
{
    g_autoptr(JsonObject) root = json_object_new();
    json_object_set_string_member(root, "type", "intel-pt");
    JsonObject *cpu = object_member(root, "cpuInfo"); /* an Alder Lake, which libipt knows */
    json_object_set_string_member(cpu, "vendor", "GenuineIntel");
    json_object_set_int_member(cpu, "family", 6);
    json_object_set_int_member(cpu, "model", 151);
    json_object_set_int_member(cpu, "stepping", 2);
    describe_threads(bundle, array_member(root, "processes"));
    if (bundle->export->per_cpu)
        describe_cpus(bundle, array_member(root, "cpus"));
    JsonObject *clock = object_member(root, "tscPerfZeroConversion");
    json_object_set_int_member(clock, "timeMult", 1);
    json_object_set_int_member(clock, "timeShift", 0);
    json_object_set_int_member(clock, "timeZero", 0);
    put_json(bundle, "trace.json", root);
}

static void write_source(Bundle *bundle)
{
    g_autoptr(JsonObject) root = json_object_new();
    json_object_set_string_member(root, "source", bundle->export->source);
    json_object_set_string_member(root, "times",
                                  bundle->export->interpolated ? "interpolated" : "measured");
    json_object_set_string_member(
        root, "note",
        "tbstats wrote this bundle. The cpuInfo in trace.json, " IMAGE_FILE
        " and any context switches are made up for LLDB.");
    put_json(bundle, "source.json", root);
}

bool pt_export_bundle(PtExport *export, const char *folder, GError **error)
{
    Bundle bundle = {
        .export = export,
        .folder = folder,
        .tracks = {export, PT_STYLE_FLOW, write_track, .self = &bundle},
        .cpus = g_array_new(false, false, sizeof(Cpu)),
        .threads = g_tree_new(compare_keys),
    };
    pt_tracks_init(&bundle.tracks);
    g_autoptr(GByteArray) image = pt_image_build(&export->image);
    put_file(&bundle, IMAGE_FILE, false, image->data, image->len);
    write_events(&bundle);
    write_source(&bundle);
    write_description(&bundle);
    pt_tracks_clear(&bundle.tracks);
    g_array_unref(bundle.cpus);
    g_tree_unref(bundle.threads);
    if (bundle.error)
        g_propagate_error(error, bundle.error);
    return !bundle.error;
}
