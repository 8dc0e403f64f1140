#include "emu/riscv/syscalls.h"

#include "emu/linux/access.h"
#include "emu/linux/syscall.h"

typedef struct {
    int64_t key;
    uint64_t value;
} Probe;

static Probe answer_probe(int64_t key)
{
    enum { VENDOR, ARCHITECTURE, IMPLEMENTATION, BASE, EXTENSIONS, PERFORMANCE, ZERO_BLOCK };
    enum { HIGHEST_ADDRESS = 7, MISALIGNED_SCALAR = 9, BASE_IMA = 1, MISALIGNED_FAST = 3 };
    switch (key) {
    case VENDOR:
    case ARCHITECTURE:
    case IMPLEMENTATION:
    case ZERO_BLOCK:
        return (Probe){key, 0};
    case BASE:
        return (Probe){key, BASE_IMA};
    case EXTENSIONS:
        return (Probe){key, emu.cpu_features};
    case PERFORMANCE:
    case MISALIGNED_SCALAR:
        return (Probe){key, MISALIGNED_FAST};
    case HIGHEST_ADDRESS:
        return (Probe){key, space_limit() - 1};
    default:
        return (Probe){-1, 0};
    }
}

static int64_t sys_riscv_hwprobe(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    if ((uint32_t)args[4])
        return -EINVAL;
    for (uint64_t i = 0; i < args[1]; i++) {
        uint64_t address = args[0] + i * sizeof(Probe);
        Probe probe;
        if (!copy_in(&probe, address, sizeof probe))
            return -EFAULT;
        probe = answer_probe(probe.key);
        if (!copy_out(address, &probe, sizeof probe))
            return -EFAULT;
    }
    return 0;
}

/* Linux ignores the range too, and programs have come to rely on that. */
static int64_t sys_riscv_flush_icache(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    const uint64_t this_thread_only = 1;
    if (args[2] & ~this_thread_only)
        return -EINVAL;
    jit_sync_code(emu.jit);
    if (args[0] < args[1])
        jit_sync_read_only(emu.jit, args[0], args[1]);
    return 0;
}

const Syscall *riscv_find_syscall(uint64_t number)
{
    enum { FIRST = 258 };
    static const Syscall calls[] = {
        {"riscv_hwprobe", "xuuxx", sys_riscv_hwprobe, 0, 0},
        {"riscv_flush_icache", "xxx", sys_riscv_flush_icache, 0, 0},
    };
    return number - FIRST < G_N_ELEMENTS(calls) ? &calls[number - FIRST] : NULL;
}
