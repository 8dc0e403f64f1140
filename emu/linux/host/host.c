#include "emu/linux/host/host.h"
#include "emu/linux/host/signal_kinds.h"

#include <ucontext.h>

#define HIDDEN __attribute__((visibility("hidden")))
extern const char HIDDEN host_call_begun[], host_call_ended[], host_call_cancelled[];
extern const char HIDDEN host_copy_moving[], host_copy_stopped[], host_sigreturn[];

_Static_assert(HOST_RESTART == -512 && SYS_rt_sigreturn == 15, "the assembly below has these");

__asm__(".pushsection .text\n"
        ".globl host_call_unless, host_copy\n"
        ".type host_call_unless, @function\n"
        "host_call_unless:\n"
        "    .cfi_startproc\n"
        "    mov %rdi, %r11\n"
        "    mov %rsi, %rax\n"
        "    mov (%rdx), %rdi\n"
        "    mov 8(%rdx), %rsi\n"
        "    mov 24(%rdx), %r10\n"
        "    mov 32(%rdx), %r8\n"
        "    mov 40(%rdx), %r9\n"
        "    mov 16(%rdx), %rdx\n"
        "    xor %ecx, %ecx\n"
        "host_call_begun:\n"
        "    cmpl $0, (%r11)\n"
        "    jne host_call_cancelled\n"
        "    syscall\n"
        "host_call_ended:\n"
        "    ret\n"
        "host_call_cancelled:\n"
        "    mov $-512, %rax\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size host_call_unless, . - host_call_unless\n"

        ".type host_copy, @function\n"
        "host_copy:\n"
        "    .cfi_startproc\n"
        "    mov %rdx, %rcx\n"
        "host_copy_moving:\n"
        "    rep movsb\n"
        "host_copy_stopped:\n"
        "    mov %rcx, %rax\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size host_copy, . - host_copy\n"

        "    nop\n"
        "host_sigreturn:\n"
        "    mov $15, %rax\n"
        "    syscall\n"
        ".popsection");

int64_t host_call_args(long number, const uint64_t *args)
{
    register uint64_t r10 __asm__("r10") = args[3];
    register uint64_t r8 __asm__("r8") = args[4];
    register uint64_t r9 __asm__("r9") = args[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(args[0]), "S"(args[1]), "d"(args[2]), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static greg_t context_pc(const void *context)
{
    return ((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}

static void resume_at(void *context, const char *label)
{
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] = (greg_t)label;
}

static bool is_before_call(const void *context)
{
    greg_t pc = context_pc(context);
    return pc >= (greg_t)host_call_begun && pc < (greg_t)host_call_ended;
}

/* The syscall instruction leaves its return address in rcx. */
bool host_call_will_restart(const void *context)
{
    return is_before_call(context) && ((const ucontext_t *)context)->uc_mcontext.gregs[REG_RCX];
}

void host_cancel_call(void *context)
{
    if (is_before_call(context))
        resume_at(context, host_call_cancelled);
}

bool host_call_just_ended(const void *context)
{
    return context_pc(context) == (greg_t)host_call_ended;
}

bool host_recover_copy(void *context)
{
    if (context_pc(context) != (greg_t)host_copy_moving)
        return false;
    resume_at(context, host_copy_stopped);
    return true;
}

typedef struct {
    uint64_t handler, flags, restorer, mask;
} HostAction;

void host_set_action(int signal, uintptr_t handler, uint64_t flags)
{
    const uint64_t has_restorer = 0x04000000;
    HostAction action = {handler, flags | SA_SIGINFO | SA_ONSTACK | has_restorer,
                         (uintptr_t)host_sigreturn, ~signal_bit(SIGBUS)};
    host_call(SYS_rt_sigaction, signal, (uintptr_t)&action, 0, sizeof action.mask);
}

bool host_ignores(int signal)
{
    HostAction action = {0};
    host_call(SYS_rt_sigaction, signal, 0, (uintptr_t)&action, sizeof action.mask);
    return action.handler == (uintptr_t)SIG_IGN;
}

uint64_t host_set_mask(int how, uint64_t mask)
{
    uint64_t old = 0;
    host_call(SYS_rt_sigprocmask, how, (uintptr_t)&mask, (uintptr_t)&old, sizeof mask);
    return old;
}
