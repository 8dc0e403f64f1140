#include "tools/analysis/decoder.h"

#include "emu/aarch64/aarch64.h"
#include "emu/aarch64/psabi.h"
#include "emu/linux/syscall/table.h"
#include "emu/riscv/psabi.h"
#include "emu/riscv/riscv.h"
#include "store/save/save_insns.h"

static const char *riscv_opcode(const ProfileInsn *insn)
{
    return riscv_describe(insn->bytes, insn->size).opcode;
}

static const char *riscv_extension(const ProfileInsn *insn)
{
    return riscv_describe(insn->bytes, insn->size).extension;
}

static InsnClass riscv_class(const ProfileInsn *insn)
{
    return riscv_describe(insn->bytes, insn->size).class;
}

static unsigned riscv_access(const ProfileInsn *insn)
{
    RiscvSummary summary = {0};
    riscv_summarise(insn->bytes, insn->size, insn->address, &summary);
    return summary.access;
}

static bool riscv_target(const ProfileInsn *insn, uint64_t *address)
{
    RiscvSummary summary = {0};
    riscv_summarise(insn->bytes, insn->size, insn->address, &summary);
    *address = summary.target;
    return summary.has_target;
}

static const char *aarch64_opcode(const ProfileInsn *insn)
{
    return aarch64_describe(insn->bytes, insn->size).opcode;
}

static const char *aarch64_extension(const ProfileInsn *insn)
{
    return aarch64_describe(insn->bytes, insn->size).extension;
}

static InsnClass aarch64_class(const ProfileInsn *insn)
{
    return aarch64_describe(insn->bytes, insn->size).class;
}

/* NEON has no masks, strides or vectors of offsets. */
static unsigned aarch64_access(const ProfileInsn *insn G_GNUC_UNUSED)
{
    return 0;
}

static bool aarch64_insn_target(const ProfileInsn *insn, uint64_t *address)
{
    return aarch64_target(insn->bytes, insn->size, insn->address, address);
}

static const Decoder decoders[] = {
    {"riscv64", riscv_disassemble, riscv_opcode, riscv_extension, riscv_class, riscv_access,
     riscv_target, &riscv_abi, riscv_describe},
    {"aarch64", aarch64_disassemble, aarch64_opcode, aarch64_extension, aarch64_class,
     aarch64_access, aarch64_insn_target, &aarch64_abi, aarch64_describe},
};

const Decoder *decoder_find(const StoreRun *run, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(decoders); i++)
        if (g_str_equal(decoders[i].arch, run->arch))
            return &decoders[i];
    (void)fail(error, "run %d is of a %s program, whose code this version cannot read", run->run,
               run->arch);
    return NULL;
}

const char *decoder_system_call(unsigned number)
{
#define NAME(number, name) [number] = #name,
#define ROW(number, name, ...) NAME(number, name)
    static const char *const generic[] = {SYSCALLS(ROW, ROW, ROW) MISSING_SYSCALLS(NAME)};
#undef ROW
#undef NAME
    const char *name = number < G_N_ELEMENTS(generic) ? generic[number] : NULL;
    for (size_t i = 0; !name && i < G_N_ELEMENTS(decoders); i++)
        name = decoders[i].abi->own_call(number);
    return name;
}

void decoder_teach_saving(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(decoders); i++)
        save_insns_learn(decoders[i].arch, decoders[i].describe);
}
