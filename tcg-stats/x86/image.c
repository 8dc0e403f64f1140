#include "x86/image.h"

#include "x86/core/backend.h"

#include <assert.h>

/* A byte of a region: twice its offset in its half, plus the half. */
typedef uint32_t Position;

#define NOWHERE UINT32_MAX

/* What a field is measured from. The image has it less that. */
typedef enum {
    BY_STUBS, /* also the fixed part of the pool of constants */
    BY_OTHER_HALF,
    BY_COUNTER_PLACE,
    BY_COUNTER,
    BY_LINK,
    BY_CONSTANT, /* the next of the image's */
    BY_NOTHING,
} Basis;

typedef struct {
    uint32_t position : 24, basis : 8;
} Relocation;

typedef struct {
    uint64_t pc;
    uint32_t displacement : 24, kind : 8;
    uint32_t stub : 24, cause : 8;
} ImageLink;

/* The Parts follow it. */
struct X86Image {
    _Alignas(uint64_t) uint32_t size[2];
    Position entry, polled, checked;
    uint32_t fix_count;
    uint16_t point_count[2], link_count, relocation_count;
    bool uses_pool, has_constant_fixes;
};

/* In order. The constants are one for each relocation that needs one, and then for each fix. */
typedef struct {
    ImageLink *links;
    X86Point *points[2];
    X86Fix *fixes;
    uint8_t *code[2];
    uint8_t *relocations, *constants; /* neither is aligned */
} Parts;

static inline Parts parts_of(const X86Image *image)
{
    Parts parts = {.links = (ImageLink *)(image + 1)};
    parts.points[X86_HOT] = (X86Point *)(parts.links + image->link_count);
    parts.points[X86_COLD] = parts.points[X86_HOT] + image->point_count[X86_HOT];
    parts.fixes = (X86Fix *)(parts.points[X86_COLD] + image->point_count[X86_COLD]);
    parts.code[X86_HOT] = (uint8_t *)(parts.fixes + image->fix_count);
    parts.code[X86_COLD] = parts.code[X86_HOT] + image->size[X86_HOT];
    parts.relocations = parts.code[X86_COLD] + image->size[X86_COLD];
    parts.constants = parts.relocations + image->relocation_count * sizeof(Relocation);
    return parts;
}

typedef uint32_t Bases[2][BY_NOTHING]; /* by the half that a field is in */

/* That of a constant still lacks its address. */
static void find_bases(const X86 *x86, const X86Spot *spot, Bases bases)
{
    for (int half = 0; half < 2; half++) {
        uint32_t *of = bases[half], here = (uint32_t)(uintptr_t)spot->start[half];
        of[BY_STUBS] = (uint32_t)(uintptr_t)x86->pool.base - here;
        of[BY_OTHER_HALF] = (uint32_t)(uintptr_t)spot->start[!half] - here;
        of[BY_COUNTER_PLACE] = spot->first_counter * (uint32_t)sizeof(uint64_t);
        of[BY_COUNTER] = spot->first_counter;
        of[BY_LINK] = spot->first_link;
        of[BY_CONSTANT] = -here;
    }
}

static int32_t read_field(const uint8_t *field)
{
    int32_t value;
    memcpy(&value, field, sizeof value);
    return value;
}

static void add_to_field(uint8_t *field, uint32_t amount)
{
    uint32_t value = (uint32_t)read_field(field) + amount;
    memcpy(field, &value, sizeof value);
}

static bool is_constant_fix(const X86Fix *fix)
{
    return fix->type == IR_VECTOR && fix->from[0] == X86_FROM_IMM;
}

uint64_t x86_image_layout(const X86 *x86)
{
    uint64_t stubs = (uint64_t)(x86->pool.base - x86->stubs.wrong_return);
    return stubs << 32 | x86->vector_bytes << 1 | x86->options.v3;
}

/* --- Writing --- */

typedef struct {
    const X86 *x86;
    const X86Code *code;
    X86Spot spot;
    X86Image *image;
    Parts parts;
} Writer;

static bool is_in_half(const Writer *writer, const uint8_t *address, int half)
{
    return address >= writer->spot.start[half] && address <= writer->code->end[half];
}

static Position position_of(const Writer *writer, const uint8_t *address)
{
    int half = !is_in_half(writer, address, X86_HOT);
    return address ? (Position)(address - writer->spot.start[half]) << 1 | half : NOWHERE;
}

static const uint8_t *target_of(const Field *field)
{
    return field->at + sizeof(int32_t) + field->tail + read_field(field->at);
}

static Basis basis_of(const Writer *writer, const Field *field, int half)
{
    if (field->kind == FIELD_FRAME)
        return read_field(field->at) >= counter_at(0).value ? BY_COUNTER_PLACE : BY_NOTHING;
    if (field->kind != FIELD_RELATIVE)
        return field->kind == FIELD_LINK ? BY_LINK : BY_COUNTER;
    const uint8_t *target = target_of(field), *pool = writer->x86->pool.base;
    if (is_in_half(writer, target, half))
        return BY_NOTHING;
    if (is_in_half(writer, target, !half))
        return BY_OTHER_HALF;
    assert(target >= pool - X86_STUB_BYTES && target < pool + X86_POOL_BYTES);
    return vector_constant_at(&writer->x86->pool, target) ? BY_CONSTANT : BY_STUBS;
}

/* Returns its address. */
static uintptr_t write_constant(Writer *writer, const uint8_t *within)
{
    const IrVector *constant = vector_constant_at(&writer->x86->pool, within);
    writer->parts.constants = mempcpy(writer->parts.constants, constant, sizeof *constant);
    return (uintptr_t)constant;
}

static void write_relocations(Writer *writer)
{
    const Fields *fields = &writer->x86->fields;
    const Field *constants[ASM_MAX_FIELDS];
    unsigned constant_count = 0;
    Bases bases;
    find_bases(writer->x86, &writer->spot, bases);
    uint8_t *out = writer->parts.relocations;
    for (const Field *field = fields->items; field < fields->items + fields->count; field++) {
        Position position = position_of(writer, field->at);
        int half = position & 1;
        Basis basis = basis_of(writer, field, half);
        if (basis == BY_NOTHING)
            continue;
        out = mempcpy(out, &(Relocation){position, basis}, sizeof(Relocation));
        writer->image->relocation_count++;
        add_to_field(writer->parts.code[half] + (position >> 1), -bases[half][basis]);
        if (basis == BY_CONSTANT)
            constants[constant_count++] = field;
    }
    writer->parts.constants = out;
    for (unsigned i = 0; i < constant_count; i++) {
        Position position = position_of(writer, constants[i]->at);
        add_to_field(writer->parts.code[position & 1] + (position >> 1),
                     -(uint32_t)write_constant(writer, target_of(constants[i])));
    }
}

static void write_fixes(Writer *writer)
{
    for (unsigned i = 0; i < writer->code->fix_count; i++) {
        X86Fix fix = writer->code->fixes[i];
        if (is_constant_fix(&fix)) {
            fix.imm -= (int64_t)write_constant(writer, (const uint8_t *)fix.imm);
            writer->image->has_constant_fixes = true;
        }
        writer->parts.fixes[i] = fix;
    }
}

size_t x86_image_room(const X86 *x86, const X86Code *code)
{
    if (x86->fields.count > ASM_MAX_FIELDS)
        return 0;
    size_t size = sizeof(X86Image) + code->link_count * sizeof(ImageLink) +
                  code->fix_count * (sizeof(X86Fix) + sizeof(IrVector)) +
                  x86->fields.count * (sizeof(Relocation) + sizeof(IrVector));
    for (int half = 0; half < 2; half++)
        size += (size_t)(code->end[half] - x86->ledger.start[half]) +
                code->point_count[half] * sizeof(X86Point);
    return size;
}

size_t x86_image_write(const X86 *x86, const X86Code *code, X86Spot spot, X86Image *image)
{
    Writer writer = {.x86 = x86, .code = code, .spot = spot, .image = image};
    *image = (X86Image){
        .size = {code->end[X86_HOT] - spot.start[X86_HOT],
                 code->end[X86_COLD] - spot.start[X86_COLD]},
        .entry = position_of(&writer, code->entry),
        .polled = position_of(&writer, code->polled),
        .checked = position_of(&writer, code->checked),
        .fix_count = code->fix_count,
        .point_count = {code->point_count[X86_HOT], code->point_count[X86_COLD]},
        .link_count = code->link_count,
        .uses_pool = x86->pool.known != NULL,
    };
    writer.parts = parts_of(image);
    for (unsigned i = 0; i < code->link_count; i++) {
        const X86Link *link = &code->links[i];
        writer.parts.links[i] =
            (ImageLink){link->pc, position_of(&writer, link->displacement), link->kind,
                        position_of(&writer, link->stub), link->cause};
    }
    for (int half = 0; half < 2; half++) {
        memcpy(writer.parts.points[half], code->points[half],
               code->point_count[half] * sizeof(X86Point));
        memcpy(writer.parts.code[half], spot.start[half], image->size[half]);
    }
    write_relocations(&writer);
    write_fixes(&writer);
    return (size_t)(writer.parts.constants - (uint8_t *)image);
}

/* --- Placing --- */

static uint8_t *address_at(const X86Spot *spot, Position position)
{
    return spot->start[position & 1] + (position >> 1);
}

/* Puts the image's next constant in the pool, and returns its address there. */
static uintptr_t place_constant(X86 *x86, Parts *parts)
{
    IrVector value;
    memcpy(&value, parts->constants, sizeof value);
    parts->constants += sizeof value;
    return (uintptr_t)vector_constant(x86, &value);
}

static void relocate(X86 *x86, const X86Image *image, Parts *parts, const X86Spot *spot)
{
    Bases bases;
    find_bases(x86, spot, bases);
    for (size_t i = 0; i < image->relocation_count; i++) {
        Relocation each;
        memcpy(&each, parts->relocations + i * sizeof each, sizeof each);
        unsigned half = each.position & 1, offset = each.position >> 1;
        uint32_t value = (uint32_t)read_field(parts->code[half] + offset) + bases[half][each.basis];
        if (each.basis == BY_CONSTANT)
            value += (uint32_t)place_constant(x86, parts);
        memcpy(spot->start[half] + offset, &value, sizeof value);
    }
}

static const X86Fix *place_fixes(X86 *x86, const X86Image *image, Parts *parts)
{
    GArray *copy = g_array_set_size(x86->ledger.fixes, 0);
    X86Fix *fixes = (X86Fix *)g_array_append_vals(copy, parts->fixes, image->fix_count)->data;
    for (X86Fix *fix = fixes; fix < fixes + image->fix_count; fix++)
        if (is_constant_fix(fix))
            fix->imm += (int64_t)place_constant(x86, parts);
    return fixes;
}

void x86_image_place(X86 *x86, const X86Image *image, const X86Spot *spot, X86Code *code)
{
    Parts parts = parts_of(image);
    for (int half = 0; half < 2; half++) {
        code->end[half] = mempcpy(spot->start[half], parts.code[half], image->size[half]);
        code->points[half] = parts.points[half];
        code->point_count[half] = image->point_count[half];
    }
    for (unsigned i = 0; i < image->link_count; i++) {
        const ImageLink *link = &parts.links[i];
        x86->links[i] = (X86Link){link->pc, address_at(spot, link->displacement),
                                  address_at(spot, link->stub), link->kind, link->cause};
    }
    if (image->uses_pool)
        vector_end_of_ones(x86);
    relocate(x86, image, &parts, spot);
    code->entry = address_at(spot, image->entry);
    code->polled = address_at(spot, image->polled);
    code->checked = image->checked == NOWHERE ? NULL : address_at(spot, image->checked);
    code->links = x86->links;
    code->link_count = image->link_count;
    code->fixes = image->has_constant_fixes ? place_fixes(x86, image, &parts) : parts.fixes;
    code->fix_count = image->fix_count;
    code->in_image = !image->has_constant_fixes;
}
