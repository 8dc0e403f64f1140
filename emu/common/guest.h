/* All that the emulator knows of a guest processor and its Linux ABI. Guests are 64-bit and
 * little-endian, with 4 KiB pages and Linux's generic system call numbers and structures. Every
 * Guest is static. */
#ifndef EMU_COMMON_GUEST_H
#define EMU_COMMON_GUEST_H

#include "base/error.h"
#include "emu/common/register_table.h"
#include "emu/common/system_call.h"
#include "ir/insn_class.h"
#include "naming/abi.h"

#include <signal.h>
#include <stdio.h>

/* One of a guest's processors, as -cpu describes it. */
typedef struct {
    uint64_t features;         /* these mean something only to the Guest that made them */
    uint64_t hwcap, hwcap2;    /* for AT_HWCAP and AT_HWCAP2 */
    size_t signal_frame_size;  /* a multiple of 16, up to GUEST_MAX_SIGNAL_FRAME */
    size_t signal_frame_extra; /* the most that it is told a frame may grow by */
} CpuModel;

/* What a signal frame holds beside the registers. */
typedef struct {
    siginfo_t info;
    uint64_t mask;
    stack_t stack;
    bool is_fault; /* the instruction at pc raised the signal; no process sent it */
} SignalContext;

/* Where a signal frame is and what runs on it. */
typedef struct {
    uint64_t frame, handler, return_address;
} SignalCall;

enum { GUEST_MAX_SIGNAL_FRAME = 8192 };

/* The flags of open that Linux lets each processor number. */
typedef enum {
    OPEN_DIRECT,
    OPEN_LARGE_FILE,
    OPEN_DIRECTORY,
    OPEN_NO_FOLLOW,
    OPEN_FLAG_COUNT,
} OpenFlag;

/* Why an instruction is illegal. */
typedef struct {
    const char *name; /* of an extension that it needs, or NULL */
    bool is_emulated; /* so it is -cpu that leaves it out */
} MissingExtension;

typedef struct {
    const IrGuest *ir;
    const Abi *abi;
    const RegisterTable *registers;
    InsnDescriber *describe;
    uint16_t machine;       /* e_machine */
    uint64_t address_limit; /* where a process's stack ends, if the host has such addresses */
    /* If it has not: another that the guest's Linux can have, for ThreadSanitizer, which runs with
     * no other. Else 0. */
    uint64_t smaller_address_limit;
    const char *platform; /* for AT_PLATFORM, or NULL */
    bool has_hwcap2;
    void (*set_clock)(uint64_t (*now)(void));
    void (*print_registers)(FILE *out, const IrCpu *cpu, bool with_floats);

    /* Indexes into IrCpu.globals. A system call's six arguments are consecutive. */
    unsigned stack_pointer, thread_pointer, syscall_number, syscall_args, syscall_result;
    unsigned syscall_size; /* of the instruction */
    /* One of the processor's own system calls, or NULL. */
    const Syscall *(*find_syscall)(uint64_t number);
    /* Does one of its own options of prctl, or gives -ENOSYS for any other. */
    SyscallHandler *prctl;
    const uint32_t *open_flags; /* the value of each OpenFlag, or NULL for the generic ones */
    /* How many top bits of an address are a tag to the calls that only name pages, such as
     * mprotect. For the other calls see access_tag_bits. */
    unsigned page_tag_bits;

    /* -cpu. */
    const char *default_cpu;
    bool (*parse_cpu)(const char *text, CpuModel *model, GError **error);
    void (*print_cpus)(FILE *out);
    void (*print_cpuinfo)(FILE *out, const CpuModel *model, unsigned processor);
    MissingExtension (*missing_extension)(const uint8_t *bytes, size_t size);

    bool has_restorer;            /* in its struct sigaction */
    size_t smallest_signal_stack; /* MINSIGSTKSZ */
    const void *sigreturn_code;   /* for handlers without a restorer */
    size_t sigreturn_size;
    /* How much longer a frame is than signal_frame_size, by the state to save and by the frame's
     * start. Both are NULL if no frame is. */
    size_t (*extra_to_save)(const IrCpu *cpu);
    size_t (*extra_saved)(const void *frame);
    /* Saves `cpu` in a zeroed `frame`, and makes it call the handler. */
    void (*enter_handler)(void *frame, IrCpu *cpu, const SignalContext *context, SignalCall call);
    /* Restores `cpu`, and the context's mask and stack. False if Linux would refuse the frame. */
    bool (*leave_handler)(const void *frame, IrCpu *cpu, SignalContext *context);
} Guest;

#endif
