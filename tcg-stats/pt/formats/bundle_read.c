/* An LLDB trace bundle: trace.json, and the files that it names. */
#include "base/bytes.h"
#include "base/parse.h"
#include "pt/capture/perf_format.h"
#include "pt/formats/input.h"
#include "pt/formats/load.h"

#include <float.h>
#include <json-glib/json-glib.h>
#include <math.h>

enum { MOST_DEPTH = 64, MOST_SIZE = 64 << 20 };
#define MOST_EXACT_REAL ((UINT64_C(1) << DBL_MANT_DIG) - 1)

/* The first error sticks, and later questions get zeros and empty lists. */
typedef struct {
    PtInput *input;
    PtRates rates;
    GError *error;
} Bundle;

/* A value, which may be absent, and its name for messages. */
typedef struct {
    JsonNode *node;
    char name[96];
} Field;

static void complain(Bundle *bundle, const Field *field, const char *wanted)
{
    if (!bundle->error)
        (void)fail(&bundle->error, field->node ? "%s must be %s" : "%s is missing: it must be %s",
                   field->name[0] ? field->name : "the top level", wanted);
}

static Field member(Bundle *bundle, const Field *object, const char *name)
{
    Field field = {0};
    g_snprintf(field.name, sizeof field.name, "%s%s%s", object->name, object->name[0] ? "." : "",
               name);
    if (object->node && JSON_NODE_HOLDS_OBJECT(object->node))
        field.node = json_object_get_member(json_node_get_object(object->node), name);
    else
        complain(bundle, object, "an object");
    if (field.node && JSON_NODE_HOLDS_NULL(field.node))
        field.node = NULL;
    return field;
}

static unsigned length(Bundle *bundle, const Field *array)
{
    if (!array->node || !JSON_NODE_HOLDS_ARRAY(array->node))
        complain(bundle, array, "an array");
    return bundle->error ? 0 : json_array_get_length(json_node_get_array(array->node));
}

static Field element(const Field *array, unsigned index)
{
    Field field = {json_array_get_element(json_node_get_array(array->node), index), ""};
    g_snprintf(field.name, sizeof field.name, "%s[%u]", array->name, index);
    return field;
}

static GType type_of(const Field *field)
{
    return field->node ? json_node_get_value_type(field->node) : G_TYPE_INVALID;
}

static const char *text(Bundle *bundle, const Field *field)
{
    if (type_of(field) == G_TYPE_STRING)
        return json_node_get_string(field->node);
    complain(bundle, field, "a string");
    return "";
}

static uint64_t number(Bundle *bundle, const Field *object, const char *name, uint64_t most)
{
    Field field = member(bundle, object, name);
    uint64_t value = 0;
    if (type_of(&field) == G_TYPE_STRING &&
        parse_number(text(bundle, &field), 0, most, &value, NULL))
        return value;
    if (type_of(&field) == G_TYPE_INT64 && (uint64_t)json_node_get_int(field.node) <= most)
        return json_node_get_int(field.node);
    double real = type_of(&field) == G_TYPE_DOUBLE ? json_node_get_double(field.node) : -1;
    if (real >= 0 && real <= (double)MIN(most, MOST_EXACT_REAL) && real == floor(real))
        return (uint64_t)real;
    g_autofree char *wanted = g_strdup_printf("a whole number from 0 to %" G_GUINT64_FORMAT, most);
    complain(bundle, &field, wanted);
    return 0;
}

static ByteReader file(Bundle *bundle, const Field *field)
{
    const char *name = text(bundle, field);
    if (bundle->error)
        return bytes_reader(NULL, 0);
    g_autofree char *folder = g_path_get_dirname(bundle->input->path);
    g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "" : folder, name, NULL);
    GBytes *bytes = pt_load_file(bundle->input->buffers, path, &bundle->error);
    if (bytes)
        return bytes_reader(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_prefix_error(&bundle->error, "%s: ", field->name);
    return bytes_reader(NULL, 0);
}

/* --- The schema --- */

static PtStream *add_stream(Bundle *bundle, const Field *trace)
{
    ByteReader packets = file(bundle, trace);
    PtStream *stream = pt_stream_of_bytes(packets.at, packets.left);
    stream->rates = bundle->rates;
    g_ptr_array_add(bundle->input->streams, stream);
    return stream;
}

static void read_process(Bundle *bundle, const Field *process)
{
    int32_t pid = (int32_t)number(bundle, process, "pid", INT32_MAX);
    Field threads = member(bundle, process, "threads");
    for (unsigned i = 0; i < length(bundle, &threads); i++) {
        Field thread = element(&threads, i);
        int32_t tid = (int32_t)number(bundle, &thread, "tid", INT32_MAX);
        Field trace = member(bundle, &thread, "iptTrace");
        if (trace.node)
            add_stream(bundle, &trace)->context = (PtContext){pid, tid, .cpu = PT_UNKNOWN};
    }
}

/* If the first record is a switch out, its thread ran from the start. */
static void read_switches(PtStream *stream, ByteReader records)
{
    PerfSwitch record;
    while (records.left >= sizeof record) {
        memcpy(&record, records.at, sizeof record);
        if (record.header.size < sizeof record.header || !bytes_take(&records, record.header.size))
            return;
        bool out = record.header.misc & PERF_RECORD_MISC_SWITCH_OUT;
        if (record.header.type != PERF_RECORD_SWITCH_CPU_WIDE)
            continue;
        PtSwitch change = {0, record.pid, record.tid, stream->context.cpu, 0};
        if (out && !stream->switches)
            pt_stream_add_switch(stream, change);
        change.time = record.time;
        change.tid = out ? PT_UNKNOWN : record.tid;
        pt_stream_add_switch(stream, change);
    }
}

static void read_cpu(Bundle *bundle, const Field *cpu)
{
    int32_t id = (int32_t)number(bundle, cpu, "id", INT32_MAX);
    Field trace = member(bundle, cpu, "iptTrace");
    Field switches = member(bundle, cpu, "contextSwitchTrace");
    PtStream *stream = add_stream(bundle, &trace);
    stream->context.cpu = id;
    read_switches(stream, file(bundle, &switches));
}

static void read_machine(Bundle *bundle, const Field *root, bool needs_clock)
{
    Field cpu = member(bundle, root, "cpuInfo");
    Field vendor = member(bundle, &cpu, "vendor");
    text(bundle, &vendor);
    number(bundle, &cpu, "family", UINT16_MAX);
    number(bundle, &cpu, "model", UINT8_MAX);
    number(bundle, &cpu, "stepping", UINT8_MAX);

    Field clock = member(bundle, root, "tscPerfZeroConversion");
    if (!clock.node && !needs_clock)
        return;
    bundle->rates.mult = number(bundle, &clock, "timeMult", UINT32_MAX);
    bundle->rates.shift = number(bundle, &clock, "timeShift", 63);
    bundle->rates.zero = number(bundle, &clock, "timeZero", UINT64_MAX);
}

static void read_root(Bundle *bundle, const Field *root)
{
    Field type = member(bundle, root, "type");
    if (!g_str_equal(text(bundle, &type), "intel-pt"))
        complain(bundle, &type, "\"intel-pt\"");
    Field cpus = member(bundle, root, "cpus");
    Field processes = member(bundle, root, "processes");
    read_machine(bundle, root, cpus.node);
    for (unsigned i = 0; (processes.node || !cpus.node) && i < length(bundle, &processes); i++) {
        Field process = element(&processes, i);
        read_process(bundle, &process);
    }
    for (unsigned i = 0; cpus.node && i < length(bundle, &cpus); i++) {
        Field cpu = element(&cpus, i);
        read_cpu(bundle, &cpu);
    }
    if (!bundle->error && !bundle->input->streams->len)
        (void)fail(&bundle->error, "no thread or cpu has an iptTrace");
}

/* The parser recurses. It also takes comments and single quotes, in which depth could hide, and
 * keeps only the last of several texts. */
static bool check_outline(const char *text, size_t size, GError **error)
{
    int depth = 0, line = 1;
    bool quoted = false, ended = false;
    for (size_t i = 0; i < size; i++) {
        line += text[i] == '\n';
        if (text[i] == '\0')
            return fail(error, "not valid JSON at line %d: a zero byte (save it as UTF-8)", line);
        if (quoted) {
            quoted = text[i] != '"';
            i += text[i] == '\\';
            continue;
        }
        if (strchr("'/#", text[i]))
            return fail(error, "not valid JSON at line %d: JSON has no %s", line,
                        text[i] == '\'' ? "single quotes" : "comments");
        if (ended && !g_ascii_isspace(text[i]))
            return fail(error, "not valid JSON at line %d: more follows its end", line);
        quoted = text[i] == '"';
        if ((text[i] == '[' || text[i] == '{') && ++depth > MOST_DEPTH)
            return fail(error, "JSON is nested more than %d deep", MOST_DEPTH);
        if (text[i] == ']' || text[i] == '}')
            ended = --depth <= 0;
    }
    return true;
}

bool pt_read_bundle(PtInput *input, const char *text, size_t size, GError **error)
{
    static const char byte_order_mark[] = {'\xef', '\xbb', '\xbf'};
    if (size >= sizeof byte_order_mark &&
        memcmp(text, byte_order_mark, sizeof byte_order_mark) == 0) {
        text += sizeof byte_order_mark;
        size -= sizeof byte_order_mark;
    }
    if (size > MOST_SIZE)
        return fail(error, "more than %d MiB of JSON", MOST_SIZE >> 20);
    if (!check_outline(text, size, error))
        return false;
    g_autoptr(JsonParser) parser = json_parser_new_immutable();
    g_autoptr(GError) syntax = NULL;
    if (!json_parser_load_from_data(parser, text, (gssize)size, &syntax)) {
        static const char nameless[] = "<data>:"; /* and then LINE:COLUMN */
        if (g_str_has_prefix(syntax->message, nameless))
            return fail(error, "not valid JSON at line %s", syntax->message + strlen(nameless));
        return fail(error, "not valid JSON: %s", syntax->message);
    }

    Bundle bundle = {.input = input};
    read_root(&bundle, &(Field){json_parser_get_root(parser), ""});
    if (bundle.error)
        g_propagate_error(error, bundle.error);
    return !bundle.error;
}
