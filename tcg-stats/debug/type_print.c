#include "debug/type.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PARTS = 32 }; /* of one value that are printed */

static uint64_t low_bits(uint64_t raw, unsigned bits)
{
    return bits < 64 ? raw & ((UINT64_C(1) << bits) - 1) : raw;
}

uint64_t type_extend(const Type *type, uint64_t raw, unsigned bit_offset, unsigned bit_size)
{
    unsigned bits = bit_size ?: type ? MIN(type->size, 8) * 8 : 64;
    uint64_t value = bit_offset < 64 ? low_bits(raw >> bit_offset, bits) : 0;
    if (type && type->is_signed && bits && bits < 64 && value >> (bits - 1))
        value |= UINT64_MAX << bits;
    return value;
}

static void print_integer(GString *out, const Type *type, uint64_t value)
{
    if (type->is_signed)
        g_string_append_printf(out, "%" PRId64, (int64_t)value);
    else
        g_string_append_printf(out, "%" PRIu64, value);
}

/* With the fewest digits that read back as the same number. */
static void print_real(GString *out, double value, bool single)
{
    char text[32];
    for (int digits = single ? 6 : 15; digits <= 17; digits++) {
        g_snprintf(text, sizeof text, "%.*g", digits, value);
        if (single ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value)
            break;
    }
    g_string_append(out, text);
}

static void print_float(GString *out, const Type *type, uint64_t value)
{
    float single;
    double wide;
    memcpy(&single, &value, sizeof single);
    memcpy(&wide, &value, sizeof wide);
    if (type->size == sizeof single || type->size == sizeof wide)
        print_real(out, type->size == sizeof single ? single : wide, type->size == sizeof single);
    else
        g_string_append_printf(out, "0x%" PRIx64, value);
}

static void print_enum(GString *out, const Type *type, uint64_t value)
{
    for (unsigned i = 0; i < type->count; i++)
        if (type_extend(type, type->enumerators[i].value, 0, 0) == value) {
            g_string_append(out, type->enumerators[i].name);
            return;
        }
    print_integer(out, type, value);
}

static void print_scalar(GString *out, const Type *type, uint64_t value)
{
    if (type->kind == TYPE_FLOAT) {
        print_float(out, type, value);
    } else if (type->kind == TYPE_ENUM) {
        print_enum(out, type, value);
    } else if (type->kind == TYPE_POINTER) {
        g_string_append_printf(out, "0x%" PRIx64, value);
    } else if (type->kind == TYPE_BOOL && value <= 1) {
        g_string_append(out, value ? "true" : "false");
    } else {
        print_integer(out, type, value);
        /* int8_t and its kin are numbers. */
        if (type->kind == TYPE_CHAR && strstr(type->name, "char") && value >= ' ' && value <= '~')
            g_string_append_printf(out, " '%c'", (int)value);
    }
}

static void print_hex(GString *out, const uint8_t *bytes, size_t size)
{
    while (size > 1 && !bytes[size - 1])
        size--;
    g_string_append_printf(out, "0x%x", size ? bytes[size - 1] : 0);
    while (size-- > 1)
        g_string_append_printf(out, "%02x", bytes[size - 1]);
}

static void print_wide(GString *out, const Type *type, const uint8_t *bytes)
{
    __float128 real;
    int64_t halves[2];
    memcpy(&real, bytes, sizeof real);
    memcpy(halves, bytes, sizeof halves);
    if (type->kind == TYPE_FLOAT)
        g_string_append_printf(out, "%.18Lg", (long double)real);
    else if (halves[1] == (type->is_signed ? halves[0] >> 63 : 0))
        print_integer(out, type, halves[0]);
    else
        print_hex(out, bytes, sizeof halves);
}

typedef struct {
    GString *out;
    const uint8_t *bytes;
    size_t size;
    unsigned parts;
} Printer;

static void print_at(Printer *printer, const Field *place);

static void print_parts(Printer *printer, const Type *type, uint64_t offset)
{
    bool is_array = type->kind == TYPE_ARRAY;
    uint64_t count = is_array ? type->size / MAX(type->element->size, 1) : type->count;
    g_string_append_c(printer->out, '{');
    for (uint64_t i = 0; i < count; i++) {
        g_string_append(printer->out, i ? ", " : "");
        if (printer->parts++ >= MAX_PARTS) {
            g_string_append(printer->out, "...");
            break;
        }
        Field part = is_array ? (Field){.type = type->element, .offset = i * type->element->size}
                              : type->fields[i];
        part.offset += offset;
        if (part.name)
            g_string_append_printf(printer->out, "%s = ", part.name);
        print_at(printer, &part);
    }
    g_string_append_c(printer->out, '}');
}

static void print_at(Printer *printer, const Field *place)
{
    const Type *type = place->type;
    uint64_t size = field_size(place);
    uint64_t raw = 0;
    if (type->kind == TYPE_ARRAY || type_is_record(type)) {
        print_parts(printer, type, place->offset);
    } else if (!size || place->offset + size > printer->size) {
        g_string_append_c(printer->out, '?');
    } else if (type_is_scalar(type) && size <= sizeof raw) {
        memcpy(&raw, printer->bytes + place->offset, size);
        print_scalar(printer->out, type,
                     type_extend(type, raw, place->bit_offset, place->bit_size));
    } else if (type_is_scalar(type) && size == 2 * sizeof raw) {
        print_wide(printer->out, type, printer->bytes + place->offset);
    } else {
        print_hex(printer->out, printer->bytes + place->offset, size);
    }
}

void type_print(GString *out, const Type *type, const void *bytes, size_t size)
{
    if (type && type->kind != TYPE_OPAQUE)
        print_at(&(Printer){out, bytes, size, 0}, &(Field){.type = type});
    else
        print_hex(out, bytes, size);
}
