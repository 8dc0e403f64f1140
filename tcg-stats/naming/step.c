/* What one instruction does to the known values. */
#include "naming/analysis.h"

#include <string.h>

enum { WORD = 8, MAX_TEXT = 72 };

static uint64_t here(const Analysis *analysis)
{
    return analysis->insn->extent.start;
}

/* The stack */

static bool is_slot(const Value *target)
{
    return target->kind == VALUE_FRAME && !target->stride;
}

static int find_slot(const Analysis *analysis, const Value *target, unsigned size)
{
    for (unsigned i = 0; is_slot(target) && size == WORD && i < analysis->slot_count; i++)
        if (analysis->slots[i].offset == target->offset)
            return (int)i;
    return -1;
}

/* Returns the slot, or -1 if it is not followed. */
static int write_slot(Analysis *analysis, const Value *target, unsigned size, Value value)
{
    for (unsigned i = 0; i < analysis->slot_count; i++)
        if ((uint64_t)wrapping_subtract(analysis->slots[i].offset + WORD - 1, target->offset) <
            size + WORD - 1)
            analysis->state->slots[i] = value_unknown(LOST_LOAD, here(analysis));
    int slot = find_slot(analysis, target, size);
    if (slot < 0 && size == WORD && fits_int32(target->offset) &&
        analysis->slot_count < MAX_SLOTS) {
        slot = (int)analysis->slot_count++;
        analysis->slots[slot] = (Slot){target->offset, -1};
    }
    /* A callee that was given its address may change a number; a pointer at least keeps its type.
     */
    if (slot >= 0)
        analysis->state->slots[slot] =
            value_is_constant(&value) &&
                    value_as_address(analysis->namer->image, value).kind == VALUE_NUMBER
                ? value_unknown(LOST_LOAD, here(analysis))
                : value;
    return slot;
}

/* The frame's bookkeeping comes before any variable that DWARF might claim is there. */
static bool find_bookkeeping(const Analysis *analysis, const Value *target, const Value *contents,
                             Found *found)
{
    if (!is_slot(target) || (contents->kind != VALUE_SAVED && contents->kind != VALUE_CANARY))
        return false;
    *found = (Found){.class = ACCESS_SPILL, .detail = "stack canary", .target = *target};
    if (contents->kind == VALUE_SAVED) {
        found->class = ACCESS_SAVE;
        found->detail = analysis->namer->abi->register_name(contents->id);
    }
    return true;
}

/* Loads */

static Value import(Analysis *analysis, const char *symbol)
{
    const Variable *variable = variables_by_symbol(analysis->namer->variables, symbol);
    Origin origin = {ORIGIN_IMPORT, variable ? variable->type : NULL,
                     variable ? variable->name : symbol, .names_object = true};
    return value_pointer(origin_of(analysis, origin), 0, here(analysis));
}

/* From the thread pointer, to the variable of a relocation. In a library it is only nominal. */
static Value thread_offset(const Analysis *analysis, const Relocation *relocation)
{
    return value_at(VALUE_NUMBER, wrapping_add((int64_t)relocation->value,
                                               analysis->namer->image->thread_offset));
}

static Value read_got(Analysis *analysis, uint64_t address)
{
    const Abi *abi = analysis->namer->abi;
    const Relocation *relocation = extents_find(analysis->namer->image->relocations, address);
    int64_t number;
    if (!relocation && image_read(analysis->namer->image, address, WORD, &number))
        return value_at(VALUE_NUMBER, number);
    if (relocation && relocation->imported && relocation->type == abi->relocate_symbol)
        return import(analysis, relocation->imported);
    if (!relocation || relocation->imported)
        return value_unknown(LOST_LOAD, here(analysis));
    if (relocation->type == abi->relocate_relative || relocation->type == abi->relocate_symbol)
        return value_at(VALUE_STATIC, (int64_t)relocation->value);
    if (relocation->type == abi->relocate_tls_offset)
        return thread_offset(analysis, relocation);
    return value_unknown(LOST_LOAD, here(analysis));
}

static const Origin *pointer_in(Analysis *analysis, const Found *found, OriginKind kind)
{
    const Origin *parent = found->variable ? NULL : found->target.origin;
    Origin origin = {.kind = kind,
                     .text = describe_expression(analysis, found),
                     .variable = parent               ? parent->variable
                                 : found->from_symbol ? NULL
                                                      : found->variable,
                     .parent = parent};
    if (found->variable && found->is_address) {
        origin.type = found->variable->type;
        origin.text = found->variable->name;
        origin.names_object = true;
    } else {
        g_assert(found->part.type);
        origin.type = type_pointee(found->part.type);
        origin.names_object = found->part.type->is_reference;
    }
    if (strlen(origin.text) > MAX_TEXT) {
        origin.text = dwarf_file_printf(analysis->namer->file, "(%s *)", origin.type->name);
        origin.names_object = false;
    }
    return origin_of(analysis, origin);
}

static Value read_pointer(Analysis *analysis, const Found *found)
{
    return value_pointer(pointer_in(analysis, found, ORIGIN_LOAD), 0, here(analysis));
}

static bool is_guard(const Found *found)
{
    const Origin *origin = found->target.origin;
    const char *name = found->variable ? found->variable->name : origin ? origin->text : NULL;
    return !g_strcmp0(name, "__stack_chk_guard");
}

/* What a load from elsewhere than a slot gives. */
static Value contents_of(Analysis *analysis, const Found *found, unsigned size)
{
    const Value *target = &found->target;
    const Type *type = found->part.type;
    if (target->kind == VALUE_STATIC) {
        const Section *section = extents_find(analysis->namer->image->sections, target->offset);
        if (section && section->is_got && !target->stride && size == WORD)
            return read_got(analysis, target->offset);
        if (target->stride && body_case(analysis, target->offset, size, 0))
            return (Value){.kind = VALUE_CASE, .id = size, .offset = target->offset};
    }
    if (found->class > ACCESS_INFERRED)
        return value_unknown(found->class == ACCESS_UNKNOWN ? found->loss : LOST_LOAD,
                             found->target.kind == VALUE_NUMBER ? target->since : here(analysis));
    if (is_guard(found))
        return value_at(VALUE_CANARY, 0);
    if ((type && type->kind == TYPE_POINTER) || found->is_address)
        return read_pointer(analysis, found);
    return value_unknown(found->part.has_rivals ? LOST_UNION : LOST_LOAD, here(analysis));
}

static bool is_home(const Found *found)
{
    return found->location && found->location->is_home;
}

static Value load(Analysis *analysis, const Value *target, Probe probe, Found *found)
{
    int slot = find_slot(analysis, target, probe.size);
    Value kept = slot < 0 ? (Value){0} : analysis->state->slots[slot];
    if (slot >= 0 && kept.kind == VALUE_UNSET && analysis->slots[slot].saves >= 0)
        kept = (Value){.kind = VALUE_SAVED, .id = analysis->slots[slot].saves};
    if (find_bookkeeping(analysis, target, &kept, found))
        return kept;
    lookup(analysis, *target, probe, found);
    Value typed = contents_of(analysis, found, probe.size);
    if (typed.kind == VALUE_NUMBER && typed.loss == LOST_UNION && probe.size == WORD &&
        !probe.is_float) {
        /* If it is ever used as an address, it was a member that is a pointer. */
        Found member;
        probe.is_pointer = true;
        lookup(analysis, *target, probe, &member);
        if (member.part.type && member.part.type->kind == TYPE_POINTER)
            typed = read_pointer(analysis, &member);
    }
    bool prefers_kept = typed.kind == VALUE_NUMBER || value_is_address(&kept);
    return kept.kind != VALUE_UNSET && !is_home(found) && prefers_kept ? kept : typed;
}

/* `source` is the op that gave the value. */
static void store(Analysis *analysis, const Value *target, Probe probe, const IrOp *source,
                  Value value, Found *found)
{
    if (value.kind == VALUE_SAVED && (source->code != IR_GET || source->aux != value.id))
        value = value_unknown(LOST_UNDESCRIBED, 0);
    if (!find_bookkeeping(analysis, target, &value, found))
        lookup(analysis, *target, probe, found);
    bool is_pointer = found->part.type && found->part.type->kind == TYPE_POINTER;
    if (is_pointer)
        pointer_note_walk(analysis, &value, type_pointee(found->part.type));
    bool is_one_pointer = is_pointer && value.id && !found->part.has_rivals;
    stored_note(analysis, &value,
                is_one_pointer ? pointer_in(analysis, found, ORIGIN_STORE) : NULL);
    if (!is_slot(target) || (is_home(found) && find_slot(analysis, target, WORD) < 0))
        return;
    int slot = write_slot(analysis, target, probe.size, value);
    if (slot >= 0 && value.kind == VALUE_SAVED)
        analysis->slots[slot].saves = (int)value.id;
}

static Value access_memory(Analysis *analysis, const IrOp *ops, const IrOp *op, const Value *values)
{
    analysis->access = op;
    Value target = op->arg[0] ? values[op->arg[0]] : value_at(VALUE_NUMBER, 0);
    target.offset = wrapping_add(target.offset, ir_op_info[op->code].flags & IR_IMM ? op->imm : 0);
    Access access;
    access_from_op(op, &access);
    Probe probe = {.size = access.size,
                   .is_float = op->type == IR_F32 || op->type == IR_F64,
                   .in_vector = op->type == IR_VECTOR};
    analysis->reads_case = op->code == IR_LOAD && target.kind == VALUE_STATIC && target.stride &&
                           !body_case(analysis, target.offset, probe.size, 0) &&
                           cases_find(analysis, target.offset);
    Value result = value_unknown(LOST_LOAD, here(analysis));
    Found found;
    if (op->code == IR_STORE)
        store(analysis, &target, probe, &ops[op->arg[1] - 1], values[op->arg[1]], &found);
    else if (op->code == IR_STORE_IF)
        lookup(analysis, target, probe, &found);
    else
        result = load(analysis, &target, probe, &found);
    if (analysis->is_final)
        describe_site(analysis, &found);
    analysis->access = NULL;
    analysis->ordinal++;
    return result;
}

/* Calls */

static bool never_returns(const Namer *namer, const Function *callee, uint64_t address)
{
    static const char *const known[] = {"abort",
                                        "exit",
                                        "_exit",
                                        "__assert_fail",
                                        "__stack_chk_fail",
                                        "longjmp",
                                        "_longjmp",
                                        "siglongjmp",
                                        "__longjmp_chk",
                                        "pthread_exit",
                                        "__cxa_throw",
                                        "__cxa_rethrow",
                                        "_Unwind_Resume",
                                        NULL};
    const Symbol *symbol = symbols_find(namer->symbols, address);
    if (callee || !symbol)
        return callee && callee->never_returns;
    const char *full = namer->symbols->names + symbol->name;
    g_autofree char *name = g_strndup(full, strcspn(full, "@"));
    return g_strv_contains(known, name);
}

/* The number of the main program is 1, which a linker may write in place of a relocation. */
static bool holds_own_module_number(const Namer *namer, uint64_t address)
{
    const Relocation *relocation = extents_find(namer->image->relocations, address);
    if (relocation)
        return relocation->type == namer->abi->relocate_tls_module && !relocation->imported;
    const Section *section = extents_find(namer->image->sections, address);
    int64_t number;
    return section && section->is_got && image_read(namer->image, address, WORD, &number) &&
           number == 1;
}

/* A call that is given a thread-local variable's entry in the GOT is to __tls_get_addr. */
static bool find_thread_variable(const Analysis *analysis, Value *result)
{
    const Abi *abi = analysis->namer->abi;
    const Image *image = analysis->namer->image;
    const Value *entry = &analysis->state->registers[abi->first_argument];
    int64_t offset;
    if (entry->kind != VALUE_STATIC || !holds_own_module_number(analysis->namer, entry->offset) ||
        !image_read(image, entry->offset + WORD, WORD, &offset))
        return false;
    const Relocation *symbol = extents_find(image->relocations, entry->offset + WORD);
    *result = value_at(VALUE_THREAD,
                       symbol ? (int64_t)symbol->value : wrapping_add(offset, abi->tls_bias));
    return true;
}

/* A descriptor's function gives an offset from the thread pointer, and changes nothing else. */
static bool call_descriptor(Analysis *analysis)
{
    const Abi *abi = analysis->namer->abi;
    Value *registers = analysis->state->registers;
    const Value *entry = &registers[abi->first_argument];
    const Relocation *relocation =
        abi->relocate_tls_descriptor && entry->kind == VALUE_STATIC
            ? extents_find(analysis->namer->image->relocations, entry->offset)
            : NULL;
    if (!relocation || relocation->type != abi->relocate_tls_descriptor)
        return false;
    registers[abi->result] = relocation->imported ? value_unknown(LOST_CALL, here(analysis))
                                                  : thread_offset(analysis, relocation);
    return true;
}

static void forget(Analysis *analysis, IrSet globals)
{
    IR_EACH (global, globals & (ir_bit(analysis->namer->abi->register_count) - 1))
        analysis->state->registers[global] = value_unknown(LOST_UNDESCRIBED, here(analysis));
}

/* `target` is 0 if it is unknown. */
static void call(Analysis *analysis, uint64_t target)
{
    Namer *namer = analysis->namer;
    const Function *callee = target ? variables_function(namer->variables, target) : NULL;
    Value result = value_unknown(LOST_CALL, here(analysis));
    if (!find_thread_variable(analysis, &result) && callee &&
        callee->result->kind == TYPE_POINTER) {
        Origin origin = {ORIGIN_CALL, type_pointee(callee->result),
                         dwarf_file_printf(namer->file, "%s()", callee->name),
                         .names_object = callee->result->is_reference};
        result = value_pointer(origin_of(analysis, origin), 0, here(analysis));
    }
    forget(analysis, namer->abi->changed);
    analysis->bound = 0;
    analysis->state->registers[namer->abi->result] = result;
    if (target && never_returns(namer, callee, target))
        analysis->insn->continues = false;
}

/* Registers */

static Value get(Analysis *analysis, unsigned global)
{
    Value *value = &analysis->state->registers[global];
    if (!value->id && ((value->kind == VALUE_NUMBER && value->stride) || stored_is_untyped(value)))
        value->id = analysis->insn->first_op * IR_MAX_GLOBALS + global + 1;
    stored_apply(analysis, value);
    return *value;
}

static Value constant(const Analysis *analysis, int64_t number)
{
    bool is_address = magnitude(wrapping_subtract(number, CODE_BIAS)) < CODE_BIAS / 2;
    Value value =
        is_address ? value_at(VALUE_STATIC, number - CODE_BIAS) : value_at(VALUE_NUMBER, number);
    value.since = here(analysis);
    return value;
}

/* If an op ends two shifts that take the tag off an address, that address. */
static const Value *before_untagging(const Analysis *analysis, const IrOp *op, const Value *values)
{
    if (op->code != IR_SAR || op->type != IR_I64 || op->arg[1] || op->imm != CHAR_BIT)
        return NULL;
    const IrOp *first = &body_ops(analysis, analysis->insn)[op->arg[0] - 1];
    bool matches = first->code == IR_SHL && !first->arg[1] && first->imm == op->imm;
    return matches && value_is_address(&values[first->arg[0]]) ? &values[first->arg[0]] : NULL;
}

static Value compute(Analysis *analysis, const IrOp *op, const Value *values)
{
    const Value *tagged = before_untagging(analysis, op, values);
    if (tagged)
        return *tagged;
    if (op->code == IR_SELECT && value_is_constant(&values[op->arg[2]]) &&
        !values[op->arg[2]].offset && value_is_address(&values[op->arg[1]]))
        return values[op->arg[1]]; /* or null */
    if (op->code == IR_SELECT && value_is_address(&values[op->arg[2]]))
        return flow_merge(analysis, values[op->arg[1]], values[op->arg[2]]);
    Value b = op->arg[1] ? values[op->arg[1]] : value_at(VALUE_NUMBER, op->imm);
    Value a = values[op->arg[0]];
    if (op->code == IR_ADD && a.kind == VALUE_NUMBER && b.kind == VALUE_NUMBER &&
        !a.stride != !b.stride)
        *(a.stride ? &b : &a) = value_as_address(analysis->namer->image, a.stride ? b : a);
    Value result = value_compute(op, a, b, here(analysis));
    /* An index that starts past the object may as well be into what follows a header. */
    if (result.kind == VALUE_POINTER && result.stride && result.origin->type && result.offset <= 0)
        pointer_note_walk(analysis, &result, result.origin->type);
    return result;
}

/* A number that is checked against a bound is an index as it stands, whatever it was made from. */
static void note_bound(Analysis *analysis, const IrOp *operand)
{
    Value *value = operand->code == IR_GET ? &analysis->state->registers[operand->aux] : NULL;
    if (value && value->kind == VALUE_NUMBER && value->stride == 1 && value->offset)
        *value = value_unknown(value->loss, value->since);
}

Value step(Analysis *analysis)
{
    const Insn *insn = analysis->insn;
    const IrOp *ops = body_ops(analysis, insn);
    const Abi *abi = analysis->namer->abi;
    Value *values = g_newa(Value, insn->op_count);
    analysis->ordinal = 0;
    analysis->bound = insn->bound ?: analysis->bound;
    values[0] = value_unknown(LOST_ARITHMETIC, here(analysis));
    pointer_bind(analysis);
    for (unsigned i = 0; i + 1 < insn->op_count; i++) {
        const IrOp *op = &ops[i];
        Value *result = &values[i + 1];
        if (ir_memory(op))
            *result = access_memory(analysis, ops, op, values);
        else if (op->code == IR_GET)
            *result = get(analysis, op->aux);
        else if (op->code == IR_SET)
            analysis->state->registers[op->aux] = values[op->arg[0]];
        else if (op->code == IR_CONST)
            *result = constant(analysis, op->imm);
        else
            *result = op->code == IR_INSN ? values[0] : compute(analysis, op, values);
    }
    forget(analysis, insn->unseen_writes);

    const IrOp *last = &ops[insn->op_count - 1];
    Value jump = insn->taken ? value_at(VALUE_STATIC, (int64_t)insn->taken) : values[last->arg[0]];
    for (unsigned i = 0; last->code == IR_BRANCH && last->aux >= IR_LTU && i < 2 && last->arg[i];
         i++)
        note_bound(analysis, &ops[last->arg[i] - 1]);
    if (last->code == IR_BRANCH)
        cases_note_bound(analysis, values);
    if (last->code == IR_EXIT && last->aux == IR_CAUSE_SYSCALL)
        analysis->state->registers[abi->result] = value_unknown(LOST_CALL, here(analysis));
    if (!ir_is_call(last))
        return jump;
    if (!call_descriptor(analysis))
        call(analysis, jump.kind == VALUE_STATIC && !jump.stride ? jump.offset : 0);
    return values[0];
}
