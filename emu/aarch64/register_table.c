#include "emu/aarch64/register_table.h"

#include "emu/aarch64/isa/registers.h"

#include <elf.h>

enum { PC, CPSR, FPSR, FPCR };

static uint64_t get_special(const IrCpu *cpu, unsigned number)
{
    const uint64_t values[] = {
        [PC] = cpu->pc,
        [CPSR] = a64_nzcv(cpu) | cpu->globals[A64_SSBS],
        [FPSR] = a64_fpsr(cpu),
        [FPCR] = cpu->globals[A64_FPCR],
    };
    return values[number];
}

static void set_special(IrCpu *cpu, unsigned number, uint64_t value)
{
    static void (*const setters[])(IrCpu *, uint32_t) = {
        [CPSR] = a64_set_nzcv, [FPSR] = a64_set_fpsr, [FPCR] = a64_set_fpcr};
    if (number == PC)
        cpu->pc = value;
    else
        setters[number](cpu, (uint32_t)value);
}

static unsigned vector_size(void)
{
    return A64_VECTOR_BYTES;
}

/* As gdb has it for a real processor, as in $v0.d.f[1]. */
static void define_vector(GString *xml)
{
    static const char sizes[] = "dshbq";
    static const struct {
        unsigned bits;
        const char *real;
    } lanes[] = {
        {64, "ieee_double"}, {32, "ieee_single"}, {16, "ieee_half"}, {8, NULL}, {128, NULL}};
    g_autoptr(GString) all = g_string_new("<union id='aarch64v'>");
    for (size_t i = 0; sizes[i]; i++) {
        g_autoptr(GString) one = g_string_new(NULL);
        for (const char *kind = lanes[i].real ? "fus" : "us"; *kind; kind++) {
            g_autofree char *integer =
                g_strdup_printf("%sint%u", *kind == 'u' ? "u" : "", lanes[i].bits);
            g_string_append_printf(xml, "<vector id='v%c%c' type='%s' count='%u'/>", sizes[i],
                                   *kind, *kind == 'f' ? lanes[i].real : integer,
                                   8 * A64_VECTOR_BYTES / lanes[i].bits);
            g_string_append_printf(one, "<field name='%c' type='v%c%c'/>", *kind, sizes[i], *kind);
        }
        g_string_append_printf(xml, "<union id='vn%c'>%s</union>", sizes[i], one->str);
        g_string_append_printf(all, "<field name='%c' type='vn%c'/>", sizes[i], sizes[i]);
    }
    g_string_append_printf(xml, "%s</union>", all->str);
}

#define FEATURE(name) "org.gnu.gdb.aarch64." name

/* clang-format off */
static const RegisterRow rows[] = {
    {FEATURE("core"), "x0..30", "int", 8, .first = A64_X0},
    {FEATURE("core"), "sp", "data_ptr", 8, .first = A64_SP},
    {FEATURE("core"), "pc", "code_ptr", 8, .first = PC, .get = get_special, .set = set_special},
    {FEATURE("core"), "cpsr", "int", 4, .first = CPSR, .get = get_special, .set = set_special},
    {FEATURE("fpu"), "v0..31", "aarch64v", .size = 0},
    {FEATURE("fpu"), "fpsr fpcr", "int", 4, .first = FPSR, .get = get_special, .set = set_special},
    {FEATURE("tls"), "tpidr", "data_ptr", 8, .first = A64_TPIDR},
    {0},
};

static const RegisterNote notes[] = {
    {NT_PRSTATUS, "CORE", "x0..30 sp pc cpsr -"},
    {NT_FPREGSET, "CORE", "v0..31 fpsr fpcr - -"},
    {NT_ARM_TLS, "LINUX", "tpidr"},
    {0},
};
/* clang-format on */

const RegisterTable aarch64_register_table = {
    .architecture = "aarch64",
    .rows = rows,
    .notes = notes,
    .vector_size = vector_size,
    .define_vector = define_vector,
};
