#include "naming/analysis.h"

#include <string.h>

enum { MAX_INSNS = 100000, WORD = 8 };

/* Makes a scalar access of an op that accesses memory otherwise. A routine's is of the
 * element at its first argument, and what it stores is unknown, as the value of the instruction's
 * mark is. A vector's is of its first word, and keeps the type IR_VECTOR. */
static IrOp as_scalar(const IrFunc *ir, IrOp op, IrRef mark)
{
    const IrHelper *helper = op.code == IR_ROUTINE ? &ir->guest->helpers[op.aux] : NULL;
    if (op.code == IR_VLOAD || op.code == IR_VSTORE) {
        op.code = op.code == IR_VLOAD ? IR_LOAD : IR_STORE;
        op.aux = IR_U8 + __builtin_ctz(MIN(op.aux, WORD));
    } else if (op.code == IR_STORE && ir->ops[op.arg[1]].code == IR_VLOW) {
        op.type = IR_VECTOR;
        op.arg[1] = ir->ops[op.arg[1]].arg[0];
    } else if (helper && helper->memory & IR_LOCKS) {
        op = (IrOp){helper->memory & IR_READS ? IR_CAS : IR_STORE_IF,
                    IR_I64,
                    0,
                    {op.arg[0], mark, mark},
                    0};
    } else if (helper && helper->memory) {
        IrAccess access = IR_U8 + __builtin_ctz(MAX(helper->element_size, 1));
        op = helper->memory & IR_READS ? (IrOp){IR_LOAD, IR_I64, access, {op.arg[0]}, 0}
                                       : (IrOp){IR_STORE, IR_I64, access, {op.arg[0], mark}, 0};
    }
    return op;
}

/* Translates one instruction, with a scalar op for each access and each further word of one. */
static size_t translate(IrFunc *ir, const IrGuest *guest, const IrSource *source)
{
    ir_reset(ir, guest);
    size_t length = guest->translate(ir, source);
    if (!length)
        return 0;
    IrBlock *block = &ir->blocks[0];
    unsigned end = block->end;
    IrOp *ops = g_newa(IrOp, end);
    IrRef *moved = g_newa0(IrRef, end);
    memcpy(ops, ir->ops, end * sizeof *ops);
    ir->op_count = block->first;
    for (unsigned ref = block->first; ref < end; ref++) {
        for (size_t i = 0; i < G_N_ELEMENTS(ops->arg); i++)
            ops[ref].arg[i] = moved[ops[ref].arg[i]];
        IrOp op = as_scalar(ir, ops[ref], block->first);
        moved[ref] = ir_emit(ir, op);
        if (ops[ref].code == IR_ROUTINE && ir_memory(&op) & IR_LOCKS) {
            op.arg[0] = ir_emit(ir, (IrOp){IR_ADD, IR_I64, 0, {op.arg[0]}, WORD});
            ir_emit(ir, op);
        }
        for (unsigned at = WORD; op.type == IR_VECTOR && ir_memory(&op) && at < ops[ref].aux;
             at += WORD)
            ir_emit(ir, (IrOp){op.code,
                               op.type,
                               op.aux,
                               {op.arg[0], op.arg[1] ? block->first : 0},
                               op.imm + at});
    }
    block->end = ir->op_count;
    return length;
}

static bool read_insn(Analysis *analysis, const Section *section, Extent rest)
{
    const Abi *abi = analysis->namer->abi;
    IrFunc *ir = analysis->namer->ir;
    IrSource source = {.pc = rest.start + CODE_BIAS,
                       .bytes = section->bytes + (rest.start - section->extent.start),
                       .size = MIN(rest.end, section->extent.end) - rest.start,
                       .max_insns = 1};
    size_t length = translate(ir, abi->ir, &source);
    if (!length)
        return false;
    const IrBlock *block = &ir->blocks[0];
    Insn insn = {.extent = {rest.start, rest.start + length},
                 .first_op = analysis->ops->len,
                 .op_count = block->end - block->first,
                 .taken = block->taken.pc ? block->taken.pc - CODE_BIAS : 0,
                 .unseen_writes = abi->unseen_writes ? abi->unseen_writes(source.bytes) : 0,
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

Insn *body_next(const Analysis *analysis, Insn *insn)
{
    bool is_last = insn == &g_array_index(analysis->insns, Insn, analysis->insns->len - 1);
    return insn->continues && !is_last && insn[1].extent.start == insn->extent.end ? insn + 1
                                                                                   : NULL;
}

void access_from_op(const IrOp *op, Access *access)
{
    access->size = ir_memory_bytes(op);
    access->reads = ir_memory(op) & IR_READS;
    access->writes = ir_memory(op) & IR_WRITES;
}

unsigned access_decode(const Abi *abi, IrFunc *scratch, const uint8_t *bytes, size_t size,
                       Access accesses[MAX_ACCESSES])
{
    unsigned count = 0;
    translate(scratch, abi->ir, &(IrSource){.bytes = bytes, .size = size, .max_insns = 1});
    for (unsigned i = 0; i < scratch->op_count && count < MAX_ACCESSES; i++)
        if (ir_memory(&scratch->ops[i]))
            access_from_op(&scratch->ops[i], &accesses[count++]);
    return count;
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
        const IrOp *last = body_last_op(analysis, insn);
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
