/* A process image is one program in one address space, from an exec to the next. Its threads share
 * it, and so does a borrower. It is written only before the guest starts, and is never freed. */
#ifndef EMU_LINUX_TASK_IMAGE_H
#define EMU_LINUX_TASK_IMAGE_H

#include "emu/common/guest.h"
#include "emu/common/settings.h"
#include "jit/jit.h"

/* Where the program lies, as /proc/PID/stat has it. */
typedef struct {
    uint64_t code, code_end, data, data_end, heap;
    uint64_t stack_pointer; /* its first */
    uint64_t limit;         /* of the address space */
} ImageBounds;

typedef struct {
    Settings settings;
    const Guest *const *guests; /* all that an exec could start; ends with NULL */
    const Guest *guest;
    CpuModel model;
    Jit *jit;
    /* Says more of a signal that dumps core, once the other threads are frozen; or NULL. */
    void (*explain_crash)(Thread *thread, const siginfo_t *info, const char *cause);
    Recorder *recorder;     /* or NULL */
    char program[PATH_MAX]; /* the host's path of the guest program */
    uint64_t sigreturn;     /* the code that signal handlers return to */
    /* What the loader put on the stack, each ending where the next starts. */
    uint64_t arguments, environment, environment_end;
    uint64_t auxv, auxv_size;
    ImageBounds bounds;
    bool is_published; /* the host's kernel has been told of these */
} ProcessImage;

#endif
