#include "emu/aarch64/signal_frame.h"

#include "emu/aarch64/aarch64.h"
#include "emu/aarch64/isa/extensions.h"
#include "emu/aarch64/isa/fields.h"
#include "emu/linux/memory/access.h"

enum { FPSIMD_MAGIC = 0x46508001, ESR_MAGIC = 0x45535201, RECORD_ALIGN = 16 };

/* A list of records ends with a header of zeros. */
typedef struct {
    uint32_t magic, size;
} RecordHeader;

typedef struct {
    RecordHeader header;
    uint32_t fpsr, fpcr;
    uint8_t vectors[32 * A64_VECTOR_BYTES];
} FloatRecord;

typedef struct {
    RecordHeader header;
    uint64_t syndrome; /* ESR_EL1 */
} FaultRecord;

typedef struct {
    siginfo_t info;
    uint64_t flags, link; /* the ucontext starts here */
    stack_t stack;
    uint64_t mask;
    uint8_t mask_room[120];
    _Alignas(16) uint64_t fault_address;
    uint64_t registers[A64_SP + 1], pc, pstate;
    _Alignas(RECORD_ALIGN) union {
        uint8_t records[4096];
        struct { /* as we write them */
            FloatRecord floats;
            FaultRecord fault;
        };
    };
    uint64_t caller[2]; /* x29 and x30, for unwinders that follow frame pointers */
} Frame;

G_STATIC_ASSERT(sizeof(Frame) == A64_SIGNAL_FRAME_BYTES && offsetof(Frame, records) == 592);

/* --- The syndrome of a fault --- */

enum {
    ESR_LONG_INSN = 1 << 25,
    ESR_WRITE = 1 << 6,
    ESR_UNMAPPED = 0x07, /* these two are of the last level of the page table */
    ESR_FORBIDDEN = 0x0f,
    ESR_MISALIGNED = 0x21,
};

#define ESR_FETCH (UINT64_C(0x20) << 26)
#define ESR_MISALIGNED_PC (UINT64_C(0x22) << 26)
#define ESR_DATA (UINT64_C(0x24) << 26)

static bool only_writes(uint32_t word)
{
    InsnClass class = aarch64_describe((const uint8_t *)&word, sizeof word).class;
    bool is_cas = a64_bit(word, 21) && (a64_bit(word, 23) || !a64_bit(word, 31));
    bool is_exclusive_store = (word & 0x3f400000) == 0x08000000 && !is_cas;
    bool is_dc_zva = (word & 0xffffffe0) == 0xd50b7420;
    return class == INSN_STORE || class == INSN_VECTOR_STORE || is_exclusive_store || is_dc_zva;
}

/* An atomic operation counts as a write only if a read would not have faulted. */
static uint64_t syndrome_of(const siginfo_t *info, uint64_t pc)
{
    uint64_t address = (uintptr_t)info->si_addr;
    bool is_misaligned = info->si_signo == SIGBUS && info->si_code == BUS_ADRALN;
    bool is_forbidden = info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR;
    uint64_t cause = is_misaligned ? ESR_MISALIGNED : is_forbidden ? ESR_FORBIDDEN : ESR_UNMAPPED;
    uint32_t word = 0;
    if (pc % A64_INSN_BYTES)
        return ESR_MISALIGNED_PC | ESR_LONG_INSN;
    if (space_fetch(pc, (uint8_t *)&word, sizeof word).size < sizeof word)
        return ESR_FETCH | ESR_LONG_INSN | cause;
    bool writes = only_writes(word) || (is_forbidden && copy_in(&(char){0}, address, 1));
    return ESR_DATA | ESR_LONG_INSN | (writes ? ESR_WRITE : 0) | cause;
}

/* --- Entering --- */

static void save(Frame *frame, const IrCpu *cpu)
{
    memcpy(frame->registers, cpu->globals, sizeof frame->registers);
    memcpy(frame->caller, &cpu->globals[A64_FP], sizeof frame->caller);
    frame->pc = cpu->pc;
    frame->pstate = a64_nzcv(cpu) | cpu->globals[A64_SSBS];
    frame->floats.header = (RecordHeader){FPSIMD_MAGIC, sizeof frame->floats};
    frame->floats.fpsr = a64_fpsr(cpu);
    frame->floats.fpcr = (uint32_t)cpu->globals[A64_FPCR];
    memcpy(frame->floats.vectors, cpu->vectors, sizeof frame->floats.vectors);
}

void a64_enter_handler(void *memory, IrCpu *cpu, const SignalContext *context, SignalCall call)
{
    Frame *frame = memory;
    const siginfo_t *info = &context->info;
    frame->info = *info;
    frame->stack = context->stack;
    frame->mask = context->mask;
    save(frame, cpu);
    if (context->is_fault && (info->si_signo == SIGSEGV || info->si_signo == SIGBUS)) {
        uint64_t address = a64_untagged((uintptr_t)info->si_addr);
        frame->info.si_addr = guest_pointer(address);
        frame->fault_address = cpu->pc % A64_INSN_BYTES ? 0 : address;
        frame->fault =
            (FaultRecord){{ESR_MAGIC, sizeof frame->fault}, syndrome_of(&frame->info, cpu->pc)};
    }

    cpu->pc = call.handler;
    cpu->globals[A64_X0] = (uint64_t)info->si_signo;
    cpu->globals[A64_X0 + 1] = call.frame + offsetof(Frame, info);
    cpu->globals[A64_X0 + 2] = call.frame + offsetof(Frame, flags);
    cpu->globals[A64_FP] = call.frame + offsetof(Frame, caller);
    cpu->globals[A64_LR] = call.return_address;
    cpu->globals[A64_SP] = call.frame;
    cpu->globals[A64_EXCLUSIVE] = 0;
}

/* --- Leaving --- */

/* A handler may have moved the records. NULL unless there is one of floats, and none unknown. */
static const FloatRecord *find_floats(const Frame *frame)
{
    const FloatRecord *floats = NULL;
    for (size_t at = 0; at < sizeof frame->records && at % RECORD_ALIGN == 0;) {
        const RecordHeader *header = (const void *)&frame->records[at];
        if (!header->magic)
            return header->size ? NULL : floats;
        if (header->size < sizeof *header || header->size > sizeof frame->records - at)
            return NULL;
        if (header->magic == FPSIMD_MAGIC && header->size == sizeof *floats && !floats)
            floats = (const FloatRecord *)header;
        else if (header->magic != ESR_MAGIC)
            return NULL;
        at += header->size;
    }
    return NULL;
}

bool a64_leave_handler(const void *memory, IrCpu *cpu, SignalContext *context)
{
    const uint64_t privileged = 0x3df; /* of PSTATE: the mode, and the masks of interrupts */
    const Frame *frame = memory;
    const FloatRecord *floats = find_floats(frame);
    if (!floats || frame->pstate & privileged || cpu->globals[A64_SP] % 16)
        return false;
    context->stack = frame->stack;
    context->mask = frame->mask;
    memcpy(cpu->globals, frame->registers, sizeof frame->registers);
    memcpy(cpu->vectors, floats->vectors, sizeof floats->vectors);
    cpu->pc = frame->pc;
    a64_set_nzcv(cpu, (uint32_t)frame->pstate);
    a64_set_fpsr(cpu, floats->fpsr);
    a64_set_fpcr(cpu, floats->fpcr);
    cpu->globals[A64_SSBS] = a64_runs(A64_EXT_SSBS) ? frame->pstate & A64_SSBS_BIT : 0;
    cpu->globals[A64_EXCLUSIVE] = 0;
    return true;
}
