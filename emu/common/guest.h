/* All that the emulator knows of a guest processor and its Linux ABI. Guests are 64-bit and
 * little-endian, with 4 KiB pages and Linux's generic system call numbers and structures. Every
 * Guest is static. */
#ifndef EMU_COMMON_GUEST_H
#define EMU_COMMON_GUEST_H

#include "base/error.h"
#include "naming/abi.h"

#include <signal.h>
#include <stdio.h>

typedef struct Syscall Syscall;

/* What a signal frame holds beside the registers. */
typedef struct {
    siginfo_t info;
    uint64_t mask;
    stack_t stack;
} SignalContext;

/* Where a signal frame is and what runs on it. */
typedef struct {
    uint64_t frame, handler, return_address;
} SignalCall;

enum { GUEST_MAX_SIGNAL_FRAME = 8192 };

typedef struct {
    const IrGuest *ir;
    const Abi *abi;
    uint16_t machine; /* e_machine */
    const char *default_sysroot;
    void (*set_clock)(uint64_t (*now)(void));
    void (*print_registers)(FILE *out, const IrCpu *cpu, bool with_floats);

    /* Indexes into IrCpu.globals. A system call's six arguments are consecutive. */
    unsigned stack_pointer, thread_pointer, syscall_number, syscall_args, syscall_result;
    unsigned syscall_size; /* of the instruction */
    /* One of the processor's own system calls, or NULL. */
    const Syscall *(*find_syscall)(uint64_t number);

    /* -cpu. `features` means something only to the guest that parsed it. */
    const char *default_cpu;
    bool (*parse_cpu)(const char *text, uint64_t *features, GError **error);
    void (*print_cpus)(FILE *out);
    uint64_t hwcap;
    void (*print_cpuinfo)(FILE *out, uint64_t features, unsigned processor);

    const void *sigreturn_code;
    size_t sigreturn_size;
    size_t signal_frame_size; /* a multiple of 16 */
    /* Saves `cpu` in a zeroed `frame`, and makes it call the handler. */
    void (*enter_handler)(void *frame, IrCpu *cpu, const SignalContext *context, SignalCall call);
    /* Restores `cpu`, and the context's mask and stack. */
    void (*leave_handler)(const void *frame, IrCpu *cpu, SignalContext *context);
} Guest;

/* Ends with NULL. */
extern const Guest *const guests[];

/* NULL if that processor is not emulated. */
const Guest *guest_for_machine(unsigned machine);

#endif
