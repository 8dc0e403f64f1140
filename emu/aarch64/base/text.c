#include "emu/aarch64/base/text.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

typedef struct {
    GString *text;
    uint32_t word;
    uint64_t pc;
} Writer;

#define PUT(writer, ...) g_string_append_printf((writer)->text, __VA_ARGS__)

static unsigned field(const Writer *w, unsigned low, unsigned width)
{
    return a64_field(w->word, low, width);
}

/* --- Registers --- */

static void put_register(Writer *w, char letter, unsigned number, bool may_be_sp)
{
    if (number != A64_ZR || (letter != 'w' && letter != 'x'))
        PUT(w, "%c%u", letter, number);
    else if (may_be_sp)
        PUT(w, letter == 'w' ? "wsp" : "sp");
    else
        PUT(w, "%czr", letter);
}

static char letter_for(bool is_wide)
{
    return is_wide ? 'x' : 'w';
}

/* `name` is a kind, a field, and maybe "|sp". The kinds are W and X; R, as `sf` says; M, as wide as
 * an atomic access, and P, two of those; and b, h, s, d and q. */
static void put_named_register(Writer *w, const char *name)
{
    char kind = name[0], letter = g_ascii_tolower(kind);
    unsigned low = name[1] == 'd'   ? A64_RD
                   : name[1] == 'n' ? A64_RN
                   : name[1] == 'a' ? A64_RA
                                    : A64_RM;
    unsigned number = a64_register(w->word, low);
    if (kind == 'R')
        letter = letter_for(a64_width(w->word) == 64);
    else if (kind == 'M' || kind == 'P')
        letter = letter_for(a64_atomic_size(w->word) == 3);
    put_register(w, letter, number, name[2] == '|');
    if (kind == 'P') {
        PUT(w, ", ");
        put_register(w, letter, number + 1, false);
    }
}

static void put_shifted(Writer *w)
{
    static const char *const shifts[] = {"lsl", "lsr", "asr", "ror"};
    put_named_register(w, "Rm");
    if (field(w, 22, 2) || field(w, 10, 6))
        PUT(w, ", %s #%u", shifts[field(w, 22, 2)], field(w, 10, 6));
}

static const char *const extensions[] = {"uxtb", "uxth", "uxtw", "uxtx",
                                         "sxtb", "sxth", "sxtw", "sxtx"};

static void put_extended(Writer *w)
{
    unsigned option = field(w, 13, 3), count = field(w, 10, 3), wide = field(w, 31, 1);
    bool has_sp =
        field(w, A64_RN, 5) == A64_ZR || (field(w, A64_RD, 5) == A64_ZR && !field(w, 29, 1));
    bool only_shifts = has_sp && option == 2 + wide;
    put_named_register(w, wide && option % 4 == 3 ? "Xm" : "Wm");
    if (!only_shifts || count)
        PUT(w, ", %s", only_shifts ? "lsl" : extensions[option]);
    if (count)
        PUT(w, " #%u", count);
}

/* --- Addresses --- */

static void put_index(Writer *w, unsigned size)
{
    unsigned option = field(w, 13, 3), is_scaled = field(w, 12, 1);
    PUT(w, ", ");
    put_named_register(w, option & 1 ? "Xm" : "Wm");
    if (option != 3 || is_scaled)
        PUT(w, ", %s", option == 3 ? "lsl" : extensions[option]);
    if (is_scaled)
        PUT(w, " #%u", size);
}

static void put_address(Writer *w)
{
    A64Transfer transfer = a64_transfer(w->word);
    if (transfer.addressing == A64_LITERAL) {
        PUT(w, "0x%" PRIx64, w->pc + (uint64_t)transfer.offset);
        return;
    }
    PUT(w, "[");
    put_named_register(w, "Xn|sp");
    if (transfer.addressing == A64_INDEX)
        put_index(w, transfer.size);
    if (transfer.addressing == A64_AFTER)
        PUT(w, "], #%" PRId64, transfer.offset);
    else if (transfer.addressing == A64_BEFORE)
        PUT(w, ", #%" PRId64 "]!", transfer.offset);
    else if (transfer.offset)
        PUT(w, ", #%" PRId64 "]", transfer.offset);
    else
        PUT(w, "]");
}

static void put_target(Writer *w)
{
    PUT(w, "0x%" PRIx64, a64_target(w->word, w->pc));
}

static void put_adr(Writer *w)
{
    PUT(w, "0x%" PRIx64, a64_address_of(w->word, w->pc));
}

/* --- Immediates --- */

static void put_imm12(Writer *w)
{
    PUT(w, "#0x%x%s", field(w, 10, 12), field(w, 22, 1) ? ", lsl #12" : "");
}

static void put_imm16(Writer *w)
{
    PUT(w, "#0x%x", field(w, 5, 16));
    if (field(w, 21, 2))
        PUT(w, ", lsl #%u", 16 * field(w, 21, 2));
}

static void put_mask(Writer *w)
{
    PUT(w, "#0x%" PRIx64, a64_mask(w->word));
}

static void put_moved(Writer *w)
{
    PUT(w, "#0x%" PRIx64, a64_moved(w->word));
}

static void put_field(Writer *w)
{
    A64BitField bits = a64_bit_field(w->word);
    PUT(w, "#%u, #%u", bits.from + bits.to, bits.length);
}

static void put_left(Writer *w)
{
    PUT(w, "#%u", a64_bit_field(w->word).to);
}

static void put_bit(Writer *w)
{
    PUT(w, "#%u", field(w, 31, 1) << 5 | field(w, 19, 5));
}

/* --- Names --- */

static const char *const conditions[] = {"eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc",
                                         "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"};

static void put_if(Writer *w)
{
    PUT(w, "%s", conditions[field(w, 12, 4)]);
}

static void put_unless(Writer *w)
{
    PUT(w, "%s", conditions[field(w, 12, 4) ^ 1]);
}

static void put_barrier(Writer *w)
{
    static const char *const names[] = {NULL,    "oshld", "oshst", "osh",   NULL,    "nshld",
                                        "nshst", "nsh",   NULL,    "ishld", "ishst", "ish",
                                        NULL,    "ld",    "st",    "sy"};
    unsigned option = field(w, 8, 4);
    if (names[option])
        PUT(w, "%s", names[option]);
    else
        PUT(w, "#0x%02x", option);
}

static void put_prefetch(Writer *w)
{
    static const char *const purposes[] = {"pld", "pli", "pst"};
    unsigned purpose = field(w, 3, 2), level = field(w, 1, 2);
    if (purpose == 3 || level == 3)
        PUT(w, "#0x%02x", field(w, 0, 5));
    else
        PUT(w, "%sl%u%s", purposes[purpose], level + 1, field(w, 0, 1) ? "strm" : "keep");
}

static void put_id(Writer *w)
{
    /* clang-format off */
    static const char *const names[8][8] = {
        {"midr", [5] = "mpidr", "revidr"},
        {"id_pfr0", "id_pfr1", "id_dfr0", "id_afr0", "id_mmfr0", "id_mmfr1", "id_mmfr2", "id_mmfr3"},
        {"id_isar0", "id_isar1", "id_isar2", "id_isar3", "id_isar4", "id_isar5", "id_mmfr4", "id_isar6"},
        {"mvfr0", "mvfr1", "mvfr2", [4] = "id_pfr2", "id_dfr1", "id_mmfr5"},
        {"id_aa64pfr0", "id_aa64pfr1", [4] = "id_aa64zfr0", "id_aa64smfr0"},
        {"id_aa64dfr0", "id_aa64dfr1", [4] = "id_aa64afr0", "id_aa64afr1"},
        {"id_aa64isar0", "id_aa64isar1", "id_aa64isar2"},
        {"id_aa64mmfr0", "id_aa64mmfr1", "id_aa64mmfr2"},
    };
    /* clang-format on */
    unsigned crm = field(w, 8, 3), op2 = field(w, 5, 3);
    if (names[crm][op2])
        PUT(w, "%s_el1", names[crm][op2]);
    else
        PUT(w, "s3_0_c0_c%u_%u", crm, op2);
}

/* --- Operands by name --- */

/* clang-format off */
static const struct {
    const char *name;
    void (*put)(Writer *w); /* or NULL, for a plain field: */
    uint8_t low, width;
    bool is_decimal;
} operands[] = {
    {"shifted", .put = put_shifted}, {"extended", .put = put_extended}, {"address", .put = put_address},
    {"target", .put = put_target},   {"adr", .put = put_adr},           {"imm12", .put = put_imm12},
    {"imm16", .put = put_imm16},     {"mask", .put = put_mask},         {"moved", .put = put_moved},
    {"field", .put = put_field},     {"left", .put = put_left},         {"bit", .put = put_bit},
    {"if", .put = put_if},           {"unless", .put = put_unless},     {"barrier", .put = put_barrier},
    {"id", .put = put_id},           {"prefetch", .put = put_prefetch},
    {"immr", NULL, 16, 6, true},     {"imms", NULL, 10, 6, true},       {"udf", NULL, 0, 16, true},
    {"code", NULL, 5, 16, false},    {"hint", NULL, 5, 7, false},       {"crm", NULL, 8, 4, false},
    {"imm5", NULL, 16, 5, false},    {"nzcv", NULL, 0, 4, false},
};
/* clang-format on */

static void put_operand(Writer *w, const char *name, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operands); i++) {
        if (strncmp(operands[i].name, name, length) != 0 || operands[i].name[length])
            continue;
        if (operands[i].put)
            operands[i].put(w);
        else
            PUT(w, operands[i].is_decimal ? "#%u" : "#0x%x",
                field(w, operands[i].low, operands[i].width));
        return;
    }
    put_named_register(w, name);
}

void a64_base_text(const A64Row *row, uint32_t word, uint64_t pc, char *text, size_t room)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    Writer writer = {whole, word, pc};
    PUT(&writer, "%s%s", row->name, *row->operands ? " " : "");
    for (const char *at = row->operands; *at; at++) {
        if (*at != '<') {
            g_string_append_c(whole, *at);
            continue;
        }
        size_t length = strcspn(++at, ">");
        put_operand(&writer, at, length);
        at += length;
    }
    g_strlcpy(text, whole->str, room);
}
