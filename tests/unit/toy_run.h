/* Runs toy_program to its end, in the interpreter or through the rig's JIT. Memory's bytes first
 * count up from 0. The one system call adds 1 to r0. */
#ifndef TESTS_UNIT_TOY_RUN_H
#define TESTS_UNIT_TOY_RUN_H

#include "jit/jit.h"
#include "tests/unit/toy_guest.h"

typedef struct {
    IrCpu cpu;
    JitExit exit;
    unsigned syscalls;
    uint8_t memory[TOY_MEMORY_SIZE];
} ToyEnd;

/* Maps the memory, and calls rig_init. */
void toy_init(void);

/* JitHooks.fetch. */
size_t toy_fetch(uint64_t pc, uint8_t *bytes, size_t room, JitCodeInfo *info);

/* If set, hears of each block that the interpreter has run. */
extern void (*toy_block_ran)(uint64_t pc, unsigned retired);

void toy_interpret(const IrCpu *start, ToyEnd *end);
/* Discards the code of earlier programs first. */
void toy_compile_and_run(const IrCpu *start, ToyEnd *end);

#endif
