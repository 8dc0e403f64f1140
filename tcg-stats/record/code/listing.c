#include "record/code/listing.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>

#define CAPSTONE_LIBRARY "libcapstone.so." G_STRINGIFY(CS_API_MAJOR)

/* Loaded once and kept. */
static struct {
    GMutex lock;
    csh handle;
    cs_insn *insn; /* NULL until loaded */
    __typeof__(cs_disasm_iter) *decode;
} capstone;

static bool load_capstone(GError **error)
{
    if (capstone.insn)
        return true;
    void *library = dlopen(CAPSTONE_LIBRARY, RTLD_LAZY);
    if (!library)
        return fail(error, "cannot list host code: %s", dlerror());
    __typeof__(cs_open) *start = dlsym(library, "cs_open");
    __typeof__(cs_malloc) *new_insn = dlsym(library, "cs_malloc");
    capstone.decode = dlsym(library, "cs_disasm_iter");
    if (start && new_insn && capstone.decode &&
        start(CS_ARCH_X86, CS_MODE_64, &capstone.handle) == CS_ERR_OK)
        capstone.insn = new_insn(capstone.handle);
    return capstone.insn || fail(error, "cannot list host code: " CAPSTONE_LIBRARY " lacks x86-64");
}

/* Decodes `ptwrite REGISTER`, which Capstone 4 cannot: f3, an optional REX, 0f ae, then ModRM with
 * mod 3 and reg 4. Returns its length, or 0. */
static size_t decode_ptwrite(const uint8_t *bytes, size_t size, HostLine *line)
{
    enum { REX = 0x40, REX_W = 8, REX_B = 1 };
    static const char *const low[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    unsigned rex = size > 1 && (bytes[1] & 0xf0) == REX ? bytes[1] : 0;
    size_t length = rex ? 5 : 4;
    if (size < length || bytes[0] != 0xf3 || bytes[length - 3] != 0x0f ||
        bytes[length - 2] != 0xae || (bytes[length - 1] & 0xf8) != 0xe0)
        return 0;
    unsigned number = bytes[length - 1] & 7;
    if (rex & REX_B)
        g_snprintf(line->text, sizeof line->text, "ptwrite r%u%s", number + 8,
                   rex & REX_W ? "" : "d");
    else
        g_snprintf(line->text, sizeof line->text, "ptwrite %c%s", rex & REX_W ? 'r' : 'e',
                   low[number]);
    return length;
}

/* Fills in the text of the instruction that starts the line's bytes, and returns its length. */
static size_t decode(HostLine *line)
{
    const uint8_t *bytes = line->bytes.data;
    size_t size = line->bytes.size;
    uint64_t address = line->address;
    size_t length = rec_role_is_probe(line->span.role) ? decode_ptwrite(bytes, size, line) : 0;
    if (length)
        return length;
    const cs_insn *insn = capstone.insn;
    if (!capstone.decode(capstone.handle, &bytes, &size, &address, capstone.insn)) {
        g_strlcpy(line->text, "(bad)", sizeof line->text);
        return 1;
    }
    g_snprintf(line->text, sizeof line->text, "%s%s%s", insn->mnemonic, insn->op_str[0] ? " " : "",
               insn->op_str);
    return insn->size;
}

static bool list_part(GArray *lines, const HostCode *code, bool cold, GError **error)
{
    RecBytes part = cold ? code->cold : code->hot;
    uint64_t address = cold ? code->cold_address : code->hot_address;
    uint32_t offset = 0;
    for (uint32_t i = 0; i < code->span_count; i++) {
        RecSpan span = code->spans[i];
        if (span.cold != cold)
            continue;
        uint32_t end = offset + span.bytes;
        if (end > part.size)
            return fail(error, "cannot list host code: its record is damaged");
        while (offset < end) {
            HostLine line = {address + offset, {part.data + offset, end - offset}, span, ""};
            line.bytes.size = decode(&line);
            offset += line.bytes.size;
            g_array_append_val(lines, line);
        }
    }
    return true;
}

HostCode listing_code_of(const RecTranslation *translation)
{
    return (HostCode){
        .hot = translation->hot,
        .cold = translation->cold,
        .hot_address = (uintptr_t)translation->hot.data,
        .cold_address = (uintptr_t)translation->cold.data,
        .spans = translation->spans,
        .span_count = translation->span_count,
    };
}

GArray *listing_lines(const HostCode *code, GError **error)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(HostLine));
    g_mutex_lock(&capstone.lock);
    bool listed = load_capstone(error) && list_part(lines, code, false, error) &&
                  list_part(lines, code, true, error);
    g_mutex_unlock(&capstone.lock);
    return listed ? g_steal_pointer(&lines) : NULL;
}

const char *listing_role_name(RecRole role)
{
    static const char *const names[] = {
        [REC_ROLE_OP] = "op",           [REC_ROLE_ENTRY] = "entry",   [REC_ROLE_EXIT] = "exit",
        [REC_ROLE_COUNTER] = "counter", [REC_ROLE_MARKER] = "marker", [REC_ROLE_VALUE] = "value",
    };
    return role < G_N_ELEMENTS(names) ? names[role] : "probe";
}

static void append_line(GString *out, const HostLine *line)
{
    enum { BYTES_WIDTH = 22, TEXT_WIDTH = 44 };
    g_string_append_printf(out, "0x%08" PRIx64 ":  ", line->address);
    for (uint32_t i = 0; i < line->bytes.size; i++)
        g_string_append_printf(out, "%02x", line->bytes.data[i]);
    g_string_append_printf(out, "%*s  ", MAX(BYTES_WIDTH - 2 * (int)line->bytes.size, 0), "");
    if (line->span.role == REC_ROLE_OP && !line->span.cold)
        g_string_append_printf(out, "%s\n", line->text);
    else
        g_string_append_printf(out, "%-*s ; %s%s\n", TEXT_WIDTH, line->text,
                               line->span.cold ? "cold " : "", listing_role_name(line->span.role));
}

bool listing_append(GString *out, const HostCode *code, GError **error)
{
    g_autoptr(GArray) lines = listing_lines(code, error);
    for (unsigned i = 0; lines && i < lines->len; i++)
        append_line(out, &g_array_index(lines, HostLine, i));
    return lines != NULL;
}
