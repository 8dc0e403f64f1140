#include "emu/riscv/register_table.h"

#include "emu/riscv/isa/extensions.h"
#include "emu/riscv/riscv.h"
#include "emu/riscv/translate.h"
#include "emu/riscv/vector/state.h"

#include <elf.h>

enum { NOTE_OF_VECTORS = 0x901, FLAGS_MASK = (1 << RV_FRM_SHIFT) - 1 };

static uint64_t get_zero(const IrCpu *cpu G_GNUC_UNUSED, unsigned number G_GNUC_UNUSED)
{
    return 0;
}

static uint64_t get_pc(const IrCpu *cpu, unsigned number G_GNUC_UNUSED)
{
    return cpu->pc;
}

static void set_pc(IrCpu *cpu, unsigned number G_GNUC_UNUSED, uint64_t value)
{
    cpu->pc = value & ~UINT64_C(1);
}

/* fflags, frm and fcsr. */
static const struct {
    uint32_t shift, mask;
} fcsr_fields[] = {{0, FLAGS_MASK}, {RV_FRM_SHIFT, RV_FRM_MASK}, {0, UINT8_MAX}};

static uint64_t get_fcsr(const IrCpu *cpu, unsigned number)
{
    return riscv_fcsr(cpu) >> fcsr_fields[number].shift & fcsr_fields[number].mask;
}

static void set_fcsr(IrCpu *cpu, unsigned number, uint64_t value)
{
    uint32_t shift = fcsr_fields[number].shift, mask = fcsr_fields[number].mask << shift;
    riscv_set_fcsr(cpu, (riscv_fcsr(cpu) & ~mask) | ((uint32_t)value << shift & mask));
}

enum { VSTART, VXSAT, VXRM, VCSR, VL, VTYPE, VLENB };

static uint64_t get_vector_csr(const IrCpu *cpu, unsigned number)
{
    const uint64_t *globals = cpu->globals;
    const uint64_t values[] = {
        [VSTART] = globals[RV_VSTART], [VXSAT] = rvv_vxsat(cpu),
        [VXRM] = globals[RV_VXRM],     [VCSR] = globals[RV_VXRM] << RVV_VXRM_SHIFT | rvv_vxsat(cpu),
        [VL] = globals[RV_VL],         [VTYPE] = globals[RV_VTYPE],
        [VLENB] = rvv_vlenb(),
    };
    return values[number];
}

/* Each is taken as its instruction would take it. */
static void set_vector_csr(IrCpu *cpu, unsigned number, uint64_t value)
{
    uint64_t *globals = cpu->globals;
    if (number == VSTART)
        globals[RV_VSTART] = value & (rv_config.vlen - 1);
    if (number == VXSAT || number == VCSR)
        rvv_set_vxsat(cpu, value & 1);
    if (number == VXRM || number == VCSR)
        globals[RV_VXRM] = (number == VCSR ? value >> RVV_VXRM_SHIFT : value) & RVV_VXRM_MASK;
    if (number == VTYPE)
        globals[RV_VTYPE] = rvv_type(value).vlmax ? value : RVV_VILL;
    globals[RV_VL] = MIN(number == VL ? value : globals[RV_VL], rvv_type(globals[RV_VTYPE]).vlmax);
}

static unsigned vector_size(void)
{
    return rvv_vlenb();
}

/* The fields have the names that QEMU gives them. */
static void define_vector(GString *xml)
{
    static const char fields[] = "qlwsb";
    g_autoptr(GString) all = g_string_new("<union id='riscv_vector'>");
    for (unsigned i = 0, bits = 128; fields[i]; i++, bits /= 2) {
        g_string_append_printf(xml, "<vector id='lanes%u' type='uint%u' count='%u'/>", bits, bits,
                               rv_config.vlen / bits);
        g_string_append_printf(all, "<field name='%c' type='lanes%u'/>", fields[i], bits);
    }
    g_string_append_printf(xml, "%s</union>", all->str);
}

#define INTEGERS "t0..2 fp s1 a0..7 s2..11 t3..6"
#define FLOATS "ft0..7 fs0..1 fa0..7 fs2..11 ft8..11"
#define FEATURE(name) "org.gnu.gdb.riscv." name

/* clang-format off */
static const RegisterRow rows[] = {
    {FEATURE("cpu"), "zero", "int", 8, .get = get_zero},
    {FEATURE("cpu"), "ra", "code_ptr", 8, .first = RV_RA},
    {FEATURE("cpu"), "sp gp tp", "data_ptr", 8, .first = RV_SP},
    {FEATURE("cpu"), "t0..2", "int", 8, .first = RV_TP + 1},
    {FEATURE("cpu"), "fp", "data_ptr", 8, .first = RV_A0 - 2},
    {FEATURE("cpu"), "s1 a0..7 s2..11 t3..6", "int", 8, .first = RV_A0 - 1},
    {FEATURE("cpu"), "pc", "code_ptr", 8, .get = get_pc, .set = set_pc},
    {FEATURE("fpu"), FLOATS, "ieee_double", 8, .first = RV_F0},
    {FEATURE("fpu"), "fflags frm fcsr", "int", 4, .get = get_fcsr, .set = set_fcsr},
    {FEATURE("vector"), "v0..31", "riscv_vector", .needs = RV_WITH(ZVE32X)},
    {FEATURE("csr"), "vstart vxsat vxrm vcsr vl vtype vlenb", "int", 8,
     .get = get_vector_csr, .set = set_vector_csr, .needs = RV_WITH(ZVE32X)},
    {0},
};

static const RegisterNote notes[] = {
    {NT_PRSTATUS, "CORE", "pc ra sp gp tp " INTEGERS},
    {NT_FPREGSET, "CORE", FLOATS " fcsr -"},
    {NOTE_OF_VECTORS, "LINUX", "vstart vl vtype vcsr vlenb v0..31"},
    {0},
};
/* clang-format on */

const RegisterTable riscv_register_table = {
    .architecture = "riscv:rv64",
    .rows = rows,
    .notes = notes,
    .core_flags = EF_RISCV_RVC | EF_RISCV_FLOAT_ABI_DOUBLE,
    .vector_size = vector_size,
    .define_vector = define_vector,
};
