/* Loads and stores. Each moves *segments* of one or more fields in order, so that after a fault
 * all before vstart are done, and a load has changed none from there on. */
#include "emu/riscv/vector/execution.h"

#include <glib.h>

enum { PAGE = 4096, MOST_FIELDS = 8 };

typedef struct {
    const Execution *run;
    bool loads;
    Elements data; /* the first field's */
    unsigned fields, end;
} Access;

static Elements field_of(const Access *access, unsigned field)
{
    Elements group = access->data;
    group.bytes += field * group.size;
    return group;
}

static uint64_t address_of(const Access *access, unsigned index)
{
    const Execution *run = access->run;
    uint64_t base = run->call->args[0];
    switch (rvv_row(&run->insn)->shape[RVV_VS2]) {
    case 'x':
        return base + index * run->call->args[1];
    case 'e':
        return base + element_at(run->vs2, index);
    default:
        return base + ((uint64_t)index * access->fields << access->data.width);
    }
}

static bool move(const Access *access, uint64_t address, void *ours, size_t size)
{
    const IrRoutineCall *call = access->run->call;
    unsigned masked = call->cpu->globals[RV_MASKED_BITS];
    uint8_t *theirs = (uint8_t *)((int64_t)(address << masked) >> masked);
    if (call->announce)
        call->announce(call, (uintptr_t)theirs, size);
    if (!(access->loads ? call->copy(ours, theirs, size) : call->copy(theirs, ours, size)))
        return false;
    Elements moved = {ours, size, access->data.width};
    for (size_t i = 0; call->trace && i < size >> moved.width; i++)
        call->trace(call, (uintptr_t)theirs + (i << moved.width), element_at(moved, i),
                    1U << moved.width);
    return true;
}

static bool move_segment(const Access *access, unsigned index)
{
    uint8_t bytes[MOST_FIELDS * sizeof(uint64_t)] = {0};
    Elements segment = {bytes, (size_t)access->fields << access->data.width, access->data.width};
    for (unsigned field = 0; field < access->fields && !access->loads; field++)
        put_element(segment, field, element_at(field_of(access, field), index));
    if (!move(access, address_of(access, index), bytes, segment.size))
        return false;
    for (unsigned field = 0; field < access->fields && access->loads; field++)
        put_element(field_of(access, field), index, element_at(segment, field));
    return true;
}

/* How many elements from `index` on lie side by side in one page, and so fault all or not at all.
 */
static unsigned run_length(const Access *access, unsigned index)
{
    const RvvInsn *insn = &access->run->insn;
    if (insn->masked || access->fields > 1 || rvv_row(insn)->shape[RVV_VS2] != '-')
        return 0;
    unsigned room = PAGE - address_of(access, index) % PAGE;
    return MIN(room >> access->data.width, access->end - index);
}

/* Returns the index of the segment that faulted, or the end. */
static unsigned move_all(const Access *access)
{
    int width = access->data.width;
    unsigned index = access->run->start;
    while (index < access->end) {
        unsigned length = run_length(access, index);
        if (length) {
            uint8_t *ours = access->data.bytes + (index << width);
            if (!move(access, address_of(access, index), ours, length << width))
                break;
        } else if (!is_active(access->run, index)) {
            for (unsigned field = 0; field < access->fields && access->loads; field++)
                pass_over(access->run, field_of(access, field), index);
        } else if (!move_segment(access, index)) {
            break;
        }
        index += MAX(length, 1);
    }
    return index;
}

uint64_t rvv_access(const Execution *run)
{
    const RvvRow *row = rvv_row(&run->insn);
    Access access = {run, row->kind == RVV_LOADS, run->vd, run->insn.count, run->vl};
    access.data.width = MAX(run->vd.width, 0); /* a mask moves as bytes */
    if (row->shape[RVV_VD] == 'r') {
        access.fields = 1;
        access.end = run->vd.size >> access.data.width;
    } else if (row->shape[RVV_VD] == 'm') {
        access.end = (run->vl + 7) / 8;
    }
    if (run->start >= access.end)
        return run->vl;

    unsigned end = move_all(&access);
    if (end < access.end && (run->insn.op != RVV_LOAD_FIRST || end == 0)) {
        run->call->cpu->globals[RV_VSTART] = end;
        run->call->end = IR_ROUTINE_FAULTED;
    } else if (run->insn.op == RVV_LOAD_MASK) {
        end_with_tail(run, run->vd, (size_t)8 * end);
    } else if (access.loads) {
        for (unsigned field = 0; field < access.fields; field++)
            end_with_tail(run, field_of(&access, field), end);
    }
    return end;
}
