#include "naming/analysis.h"

enum { MAX_INSNS = 100000 };

/* Translates one instruction. A routine's accesses become one load or store, of the element at its
 * first argument. What it stores is unknown, as the value of the instruction's mark is. */
static size_t translate(IrFunc *ir, const IrGuest *guest, const IrSource *source)
{
    ir_reset(ir, guest);
    size_t length = guest->translate(ir, source);
    for (IrOp *op = ir->ops; op < ir->ops + ir->op_count; op++) {
        const IrHelper *helper = op->code == IR_ROUTINE ? &guest->helpers[op->aux] : NULL;
        if (!helper || !helper->memory)
            continue;
        IrAccess access = IR_U8 + __builtin_ctz(MAX(helper->element_size, 1));
        *op = helper->memory & IR_READS
                  ? (IrOp){IR_LOAD, IR_I64, access, {op->arg[0]}, 0}
                  : (IrOp){IR_STORE, IR_I64, access, {op->arg[0], ir->blocks[0].first}, 0};
    }
    return length;
}

static bool read_insn(Analysis *analysis, const Section *section, Extent rest)
{
    IrFunc *ir = analysis->namer->ir;
    IrSource source = {.pc = rest.start + CODE_BIAS,
                       .bytes = section->bytes + (rest.start - section->extent.start),
                       .size = MIN(rest.end, section->extent.end) - rest.start,
                       .max_insns = 1};
    size_t length = translate(ir, analysis->namer->abi->ir, &source);
    if (!length)
        return false;
    const IrBlock *block = &ir->blocks[0];
    Insn insn = {.extent = {rest.start, rest.start + length},
                 .first_op = analysis->ops->len,
                 .op_count = block->end - block->first,
                 .taken = block->taken.pc ? block->taken.pc - CODE_BIAS : 0,
                 .continues = block->next.pc != 0};
    g_array_append_vals(analysis->ops, &ir->ops[block->first], insn.op_count);
    g_array_append_val(analysis->insns, insn);
    return true;
}

bool body_read(Analysis *analysis, Extent code)
{
    GArray *insns = analysis->insns;
    const Section *section = extents_find(analysis->namer->image->sections, code.start);
    if (!section || !section->is_code || !section->bytes)
        return true;
    for (;;) {
        if (insns->len)
            code.start = MAX(code.start, g_array_index(insns, Insn, insns->len - 1).extent.end);
        if (code.start >= MIN(code.end, section->extent.end) || !read_insn(analysis, section, code))
            return true;
        if (insns->len > MAX_INSNS)
            return false;
    }
}

Insn *body_find(const Analysis *analysis, uint64_t address)
{
    Insn *insn = extents_find(analysis->insns, address);
    return insn && insn->extent.start == address ? insn : NULL;
}

Insn *body_case(const Analysis *analysis, uint64_t table, unsigned entry_size, unsigned index)
{
    const Image *image = analysis->namer->image;
    uint64_t address = table + (uint64_t)index * entry_size;
    const Relocation *relocation = extents_find(image->relocations, address);
    int64_t entry;
    if (relocation)
        return body_find(analysis, relocation->value);
    if (entry_size < sizeof(int32_t) || !image_read(image, address, entry_size, &entry))
        return NULL;
    return body_find(analysis, table + entry)
               ?: image->is_fixed ? body_find(analysis, entry)
                                  : NULL;
}

static const IrOp *find_access(const IrOp *ops, unsigned count)
{
    for (const IrOp *op = ops; op < ops + count; op++)
        if (ir_memory(op))
            return op;
    return NULL;
}

const IrOp *body_access(const Analysis *analysis, const Insn *insn)
{
    return find_access(&g_array_index(analysis->ops, IrOp, insn->first_op), insn->op_count);
}

void access_from_op(const IrOp *op, Access *access)
{
    access->size = ir_memory_bytes(op);
    access->reads = ir_memory(op) & IR_READS;
    access->writes = ir_memory(op) & IR_WRITES;
}

bool access_decode(const Abi *abi, IrFunc *scratch, const uint8_t *bytes, size_t size,
                   Access *access)
{
    translate(scratch, abi->ir, &(IrSource){.bytes = bytes, .size = size, .max_insns = 1});
    const IrOp *op = find_access(scratch->ops, scratch->op_count);
    if (op)
        access_from_op(op, access);
    return op;
}

/* Whether a register holds a pointer variable, a pointer that is a piece of a struct, or the
 * address of a struct that was passed by reference. */
static bool holds_pointer(const Analysis *analysis, const Location *location)
{
    const Abi *abi = analysis->namer->abi;
    const Type *type = location->variable->type;
    int global = abi->dwarf_register(location->reg);
    if (global < 0 || global == (int)abi->stack_pointer)
        return false;
    if (location->kind == LOCATION_MEMORY)
        return !type_is_scalar(type) && !location->offset && location->piece_size == type->size;
    Part part;
    Probe probe = {.offset = location->piece_offset, .size = sizeof(uint64_t)};
    return location->kind == LOCATION_REGISTER && location->piece_size == probe.size &&
           type_find_part(type, probe, &part) && part.type && part.type->kind == TYPE_POINTER;
}

static void attach(Analysis *analysis, Location *location)
{
    Insn *end = &g_array_index(analysis->insns, Insn, analysis->insns->len);
    for (Insn *insn = body_find(analysis, location->code.start);
         insn && insn < end && insn->extent.start < location->code.end && --analysis->allowance > 0;
         insn++) {
        if (!insn->pointers)
            insn->pointers = g_ptr_array_new();
        if (insn->pointers->len < MAX_POINTERS)
            g_ptr_array_add(insn->pointers, location);
    }
}

void body_link(Analysis *analysis)
{
    for (unsigned i = 0; i < analysis->insns->len; i++) {
        Insn *insn = &g_array_index(analysis->insns, Insn, i);
        const IrOp *last = &g_array_index(analysis->ops, IrOp, insn->first_op + insn->op_count - 1);
        Insn *target = insn->taken && !ir_is_call(last) ? body_find(analysis, insn->taken) : NULL;
        if (target)
            target->is_target = true;
    }
    GArray *locations = analysis->function ? analysis->function->locations : NULL;
    for (unsigned i = 0; locations && i < locations->len; i++) {
        Location *location = &g_array_index(locations, Location, i);
        if (location->kind != LOCATION_REGISTER)
            g_ptr_array_add(analysis->in_memory, location);
        if (holds_pointer(analysis, location))
            attach(analysis, location);
    }
}
