/* Loads and stores of structures. Each is one copy, between guest memory and an image of it. */
#include "emu/aarch64/vector/lanes.h"
#include "emu/aarch64/vector/recall.h"
#include "emu/aarch64/vector/run.h"

enum { MOST_BYTES = 4 * A64_VECTOR_BYTES };

/* Where in memory an element of a register belongs, in elements. */
static size_t place_of(const A64vInsn *insn, unsigned listed, unsigned element)
{
    if (insn->walk == A64V_REPEAT)
        return listed;
    return insn->walk == A64V_FIELDS ? element * insn->d.registers + listed
                                     : listed * insn->count + element;
}

static void exchange(IrCpu *cpu, const A64vInsn *insn, uint8_t *image)
{
    bool loads = insn->operation == A64V_LOAD;
    for (unsigned listed = 0; listed < insn->d.registers; listed++) {
        uint8_t *bytes = a64v_listed(cpu, insn->d, listed);
        for (unsigned i = 0; i < insn->count; i++) {
            uint8_t *lane = bytes + ((insn->d.first + i) << insn->size);
            uint8_t *place = image + (place_of(insn, listed, i) << insn->size);
            a64v_copy_lane(loads ? lane : place, loads ? place : lane, insn->size);
        }
        if (loads)
            a64v_clear_above(bytes, insn->d);
    }
}

uint64_t a64v_access(IrRoutineCall *call)
{
    A64vInsn spare;
    const A64vInsn *insn = a64v_recall(call->imm, &spare);
    bool loads = insn->operation == A64V_LOAD;
    uint64_t address = call->args[0];
    size_t size = a64v_access_bytes(insn);
    uint8_t image[MOST_BYTES] = {0}, *theirs = (uint8_t *)address;

    if (!loads)
        exchange(call->cpu, insn, image);
    if (call->announce)
        call->announce(call, address, size);
    if (!(loads ? call->copy(image, theirs, size) : call->copy(theirs, image, size))) {
        call->end = IR_ROUTINE_FAULTED;
        return 0;
    }
    if (loads)
        exchange(call->cpu, insn, image);
    for (size_t i = 0; call->trace && i < size >> insn->size; i++)
        call->trace(call, address + (i << insn->size), a64v_lane(image, insn->size, i),
                    1U << insn->size);
    return 0;
}
