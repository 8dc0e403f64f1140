/* Routines: helpers that do a whole guest instruction in C, for the `routine` op.
 *
 * A routine may read and write IrCpu.vectors and guest memory, and read the globals in
 * IrGuest.routine_reads. It changes no global unless it stops, and then only one of those that is
 * no favourite. It runs under the guest's rounding mode and flags, so it does floating point only
 * through ir/softfloat.h. */
#ifndef IR_ROUTINE_H
#define IR_ROUTINE_H

#include "ir/ir.h"

enum { IR_EXCHANGED_WORDS = 2 };

/* Unless it is done, the instruction does not retire. */
typedef enum {
    IR_ROUTINE_DONE,
    IR_ROUTINE_ILLEGAL,
    IR_ROUTINE_FAULTED, /* with the fault of the last access that failed */
} IrRoutineEnd;

/* One execution of a routine. It belongs to the caller. */
struct IrRoutineCall {
    IrCpu *cpu;
    uint64_t args[2];
    uint32_t imm;
    /* The way to guest memory. False at a fault, before which some bytes may have moved. An
     * aligned copy of 2, 4 or 8 bytes is one access. */
    bool (*copy)(void *to, const void *from, size_t size);
    /* Atomically, if the 16 aligned bytes at `at` are those of `old`, replaces them with
     * those of `fresh`. It leaves what they were in `old`, and is false at a fault. */
    bool (*exchange)(void *at, uint64_t old[2], const uint64_t fresh[2]);
    /* Unless it is NULL, this is told of each element that has been loaded or stored. */
    void (*trace)(const IrRoutineCall *call, uint64_t address, uint64_t value, unsigned size);
    /* The same for an `exchange`. `stored` is NULL if memory held something else. */
    void (*trace_exchange)(const IrRoutineCall *call, uint64_t address, const uint64_t found[2],
                           const uint64_t *stored);
    /* NULL, or to be told before each `copy` which bytes of guest memory it is for. */
    void (*announce)(const IrRoutineCall *call, uint64_t address, size_t size);

    /* These start as zero. */
    unsigned flags; /* the IrFloatFlags that it raises */
    IrRoutineEnd end;
};

#endif
