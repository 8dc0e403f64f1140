#include "emu/riscv/linux_abi.h"

#include "emu/linux/access.h"
#include "emu/linux/syscall.h"
#include "emu/riscv/psabi.h"
#include "emu/riscv/riscv.h"

#include <elf.h>
#include <inttypes.h>

/* --- The processor --- */

/* Features are the bits of riscv_hwprobe's IMA_EXT_0 key. */
#define FEATURE_FD (UINT64_C(1) << 0)
#define FEATURE_C (UINT64_C(1) << 1)
#define FEATURE_ZBA (UINT64_C(1) << 3)
#define FEATURE_ZBB (UINT64_C(1) << 4)
#define FEATURE_ZBS (UINT64_C(1) << 5)
#define FEATURE_ZICOND (UINT64_C(1) << 35)
#define FEATURES_GC (FEATURE_FD | FEATURE_C)
#define FEATURES_RV64 (FEATURES_GC | FEATURE_ZBA | FEATURE_ZBB | FEATURE_ZBS | FEATURE_ZICOND)

typedef struct {
    const char *name;
    uint64_t features;
} NamedFeatures;

/* In the order of an ISA string. */
static const NamedFeatures extensions[] = {
    {"zicond", FEATURE_ZICOND},
    {"zba", FEATURE_ZBA},
    {"zbb", FEATURE_ZBB},
    {"zbs", FEATURE_ZBS},
    {NULL, 0},
};

/* Programs choose their code by these, so only `max` may ever gain an extension. */
static const NamedFeatures models[] = {
    {"rv64", FEATURES_RV64},
    {"any", FEATURES_RV64},
    {"max", FEATURES_RV64},
    {"rv64gc", FEATURES_GC},
    {"sifive-u54", FEATURES_GC},
    {"shakti-c", FEATURES_GC},
    {NULL, 0},
};

static uint64_t features_named(const NamedFeatures *table, const char *name)
{
    while (table->name && g_ascii_strcasecmp(table->name, name) != 0)
        table++;
    return table->features;
}

static bool switch_extension(const char *setting, uint64_t *features, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    uint64_t feature = parts[0] ? features_named(extensions, parts[0]) : 0;
    if (!feature)
        return fail_usage(error, "-cpu: '%s' names no extension that can be switched", setting);
    if (!parts[1] || g_strv_contains((const char *[]){"on", "true", NULL}, parts[1]))
        *features |= feature;
    else if (g_strv_contains((const char *[]){"off", "false", NULL}, parts[1]))
        *features &= ~feature;
    else
        return fail_usage(error, "-cpu: %s takes on or off, not '%s'", parts[0], parts[1]);
    return true;
}

static bool parse_cpu(const char *text, uint64_t *features, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    *features = parts[0] ? features_named(models, parts[0]) : 0;
    if (!*features)
        return fail_usage(error, "-cpu: unknown processor '%s'; '-cpu help' lists them", text);
    for (char **setting = parts + 1; *setting; setting++)
        if (!switch_extension(*setting, features, error))
            return false;
    return true;
}

static void print_isa(FILE *out, uint64_t features)
{
    fputs("rv64imafdc_zicntr_zicsr_zifencei", out);
    for (const NamedFeatures *extension = extensions; extension->name; extension++)
        if (features & extension->features)
            fprintf(out, "_%s", extension->name);
    fputc('\n', out);
}

static void print_cpus(FILE *out)
{
    for (const NamedFeatures *model = models; model->name; model++) {
        fprintf(out, "%-12s", model->name);
        print_isa(out, model->features);
    }
}

static void print_cpuinfo(FILE *out, uint64_t features, unsigned processor)
{
    fprintf(out, "processor\t: %u\nhart\t\t: %u\nisa\t\t: ", processor, processor);
    print_isa(out, features);
    fputs("mmu\t\t: sv39\nmvendorid\t: 0x0\nmarchid\t\t: 0x0\nmimpid\t\t: 0x0\n\n", out);
}

static void print_registers(FILE *out, const IrCpu *cpu)
{
    fprintf(out, " pc       %016" PRIx64 "\n fcsr     %016x\n", cpu->pc, riscv_fcsr(cpu));
    for (unsigned i = 0; i < RV_FRM; i++) {
        char name[16];
        snprintf(name, sizeof name, "%c%u/%s", i < RV_F0 ? 'x' : 'f', i % RV_F0,
                 riscv_guest.globals[i].name);
        fprintf(out, " %-8s %016" PRIx64 "%s", name, cpu->globals[i], i % 4 == 3 ? "\n" : "");
    }
}

/* --- System calls --- */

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

static const Syscall *find_syscall(uint64_t number)
{
    enum { FIRST = 258 };
    static const Syscall calls[] = {
        {"riscv_hwprobe", "xuuxx", sys_riscv_hwprobe, 0, 0},
        {"riscv_flush_icache", "xxx", sys_riscv_flush_icache, 0, 0},
    };
    return number - FIRST < G_N_ELEMENTS(calls) ? &calls[number - FIRST] : NULL;
}

/* --- Signal frames --- */

/* Unwinders know a signal frame by these two instructions: li a7, 139 and ecall. */
static const uint32_t sigreturn_code[] = {0x08b00893, 0x00000073};

typedef struct {
    siginfo_t info;
    uint64_t flags, link; /* the ucontext starts here */
    stack_t stack;
    uint64_t mask;
    uint8_t mask_room[120];
    _Alignas(16) uint64_t registers[RV_FRM]; /* pc in the place of x0, then f0 to f31 */
    uint32_t fcsr;
    uint8_t quad_room[268];
} Frame;

G_STATIC_ASSERT(sizeof(Frame) == 1088 && offsetof(Frame, registers) == 128 + 176);

static void enter_handler(void *memory, IrCpu *cpu, const SignalContext *context, SignalCall call)
{
    Frame *frame = memory;
    frame->info = context->info;
    frame->stack = context->stack;
    frame->mask = context->mask;
    memcpy(frame->registers, cpu->globals, sizeof frame->registers);
    frame->registers[RV_X0] = cpu->pc;
    frame->fcsr = riscv_fcsr(cpu);

    cpu->pc = call.handler;
    cpu->globals[RV_RA] = call.return_address;
    cpu->globals[RV_SP] = call.frame;
    cpu->globals[RV_A0] = (uint64_t)context->info.si_signo;
    cpu->globals[RV_A0 + 1] = call.frame + offsetof(Frame, info);
    cpu->globals[RV_A0 + 2] = call.frame + offsetof(Frame, flags);
    cpu->globals[RV_RESERVED_ADDRESS] = 0;
}

static void leave_handler(const void *memory, IrCpu *cpu, SignalContext *context)
{
    const Frame *frame = memory;
    context->stack = frame->stack;
    context->mask = frame->mask;
    memcpy(cpu->globals, frame->registers, sizeof frame->registers);
    cpu->pc = frame->registers[RV_X0] & ~UINT64_C(1);
    cpu->globals[RV_X0] = 0;
    cpu->globals[RV_RESERVED_ADDRESS] = 0;
    riscv_set_fcsr(cpu, frame->fcsr);
}

#define HWCAP(letter) (1U << ((letter) - 'a'))

const Guest riscv_linux = {
    .ir = &riscv_guest,
    .abi = &riscv_abi,
    .machine = EM_RISCV,
    .default_sysroot = "/etc/qemu-binfmt/riscv64",
    .set_clock = riscv_set_clock,
    .print_registers = print_registers,
    .stack_pointer = RV_SP,
    .thread_pointer = RV_TP,
    .syscall_number = RV_A7,
    .syscall_args = RV_A0,
    .syscall_result = RV_A0,
    .syscall_size = 4,
    .find_syscall = find_syscall,
    .default_cpu = "rv64",
    .parse_cpu = parse_cpu,
    .print_cpus = print_cpus,
    .hwcap = HWCAP('i') | HWCAP('m') | HWCAP('a') | HWCAP('f') | HWCAP('d') | HWCAP('c'),
    .print_cpuinfo = print_cpuinfo,
    .sigreturn_code = sigreturn_code,
    .sigreturn_size = sizeof sigreturn_code,
    .signal_frame_size = sizeof(Frame),
    .enter_handler = enter_handler,
    .leave_handler = leave_handler,
};
