/* What a run keeps of a crash. Both structs borrow their strings, of which "" stands for none. */
#ifndef RECORD_CRASH_H
#define RECORD_CRASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One call in a backtrace. */
typedef struct {
    uint64_t pc;      /* at run time. In a caller it is the return address */
    uint64_t address; /* the same in its module */
    const char *module, *function, *file;
    uint32_t line; /* or 0 */
    bool inlined;  /* into the next frame, whose pc it shares */
} RecFrame;

typedef struct {
    const char *cause;
    const char *registers;  /* as "pc=0x10400 ra=0x103f2" */
    const RecFrame *frames; /* the innermost first */
    size_t frame_count;
} RecCrash;

#endif
