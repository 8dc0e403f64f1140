/* Call frame information, from .eh_frame or .debug_frame: how to find a function's caller and its
 * registers. A CallFrames borrows its DwarfFile. */
#ifndef DEBUG_CALL_FRAMES_H
#define DEBUG_CALL_FRAMES_H

#include "debug/dwarf_file.h"

typedef struct CallFrames CallFrames;

CallFrames *call_frames_new(const DwarfFile *file);
void call_frames_free(CallFrames *frames);

enum { FRAME_REGISTERS = 32 };

/* One call's general registers, by their DWARF numbers. */
typedef struct {
    uint64_t pc;
    uint64_t values[FRAME_REGISTERS];
    uint32_t known; /* a bit for each */
} FrameRegisters;

static inline bool frame_knows(const FrameRegisters *frame, uint64_t number)
{
    return number < FRAME_REGISTERS && frame->known >> number & 1;
}

static inline void frame_set(FrameRegisters *frame, unsigned number, uint64_t value)
{
    frame->values[number] = value;
    frame->known |= 1U << number;
}

typedef struct {
    unsigned stack_pointer; /* its number */
    bool (*read)(void *to, uint64_t from, size_t size);
} FrameMachine;

typedef enum {
    CALLER_FOUND,
    CALLER_NONE,        /* it is its thread's outermost frame */
    CALLER_LOST,        /* what the rules need cannot be read */
    CALLER_UNDESCRIBED, /* there are no rules for this code */
} CallerSearch;

/* By the rules for the ELF address `address`. */
CallerSearch call_frames_unwind(const CallFrames *frames, const FrameMachine *machine,
                                uint64_t address, const FrameRegisters *callee,
                                FrameRegisters *caller);

#endif
