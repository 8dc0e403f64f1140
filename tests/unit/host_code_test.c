/* The emitter's figures and spans against Capstone, for RISC-V code: random, and that of the cross
 * compiler's libraries. The rig does the checking.
 *
 * Each block is translated and then interrupted. If it runs first, its registers are zero and
 * nothing is mapped near it, so it can only fault. */
#include "emu/riscv/riscv.h"
#include "tests/unit/jit_rig.h"
#include "tests/unit/riscv_encodings.h"

#include <elf.h>
#include <string.h>

enum { ORIGIN = 0x10000, RANDOM_BYTES = 60000, LIBRARY_BYTES = 100000 };

static const char *const switch_sets[] = {"", "regs=3,v3=off", "opt=off,pin=off,hardfp=off,hot=0"};

static const uint8_t *code;
static size_t code_size;

static size_t fetch(uint64_t pc, uint8_t *bytes, size_t room, JitCodeInfo *info)
{
    if (pc - ORIGIN >= code_size)
        return 0;
    if (info)
        *info = (JitCodeInfo){.origin = {REC_ANONYMOUS, pc}};
    size_t size = MIN(room, code_size - (pc - ORIGIN));
    memcpy(bytes, code + (pc - ORIGIN), size);
    return size;
}

static size_t block_size(size_t offset)
{
    static IrFunc func;
    ir_reset(&func, &riscv_guest);
    IrSource source = {ORIGIN + offset, 0, code + offset, code_size - offset,
                       .max_insns = IR_MAX_INSNS};
    return riscv_guest.translate(&func, &source);
}

static void translate_all(const uint8_t *bytes, size_t size)
{
    code = bytes;
    code_size = size;
    for (size_t i = 0; i < G_N_ELEMENTS(switch_sets); i++) {
        rig_open(&riscv_guest, switch_sets[i], fetch, NULL);
        rig.interrupt_when_translated = true;
        unsigned blocks = 0;
        for (size_t at = 0, length; (length = block_size(at)); at += length, blocks++) {
            /* The previous block's interrupt may still be waiting. */
            unsigned before = rig.translations;
            for (unsigned tries = 0; tries < 2 && rig.translations == before; tries++) {
                *jit_cpu(rig.thread) = (IrCpu){.pc = ORIGIN + at};
                jit_run(rig.thread);
            }
        }
        g_test_message("%u translations, %u host instructions", rig.translations,
                       rig.totals.host_insns);
        g_assert_cmpuint(rig.translations, >=, blocks);
        g_assert_cmpuint(rig.totals.cold_bytes, >, 0);
        rig_close();
    }
}

static void test_random(void)
{
    static uint8_t bytes[RANDOM_BYTES];
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    random_riscv_code(rand, bytes, sizeof bytes);
    translate_all(bytes, sizeof bytes);
}

static const Elf64_Shdr *text_section(const char *image)
{
    const Elf64_Ehdr *header = (const void *)image;
    const Elf64_Shdr *sections = (const void *)(image + header->e_shoff);
    const char *names = image + sections[header->e_shstrndx].sh_offset;
    for (unsigned i = 0; i < header->e_shnum; i++)
        if (g_str_equal(names + sections[i].sh_name, ".text"))
            return &sections[i];
    g_assert_not_reached();
}

static void test_library(const void *name)
{
    g_autofree char *command = g_strconcat("riscv64-linux-gnu-gcc -print-file-name=", name, NULL);
    g_autofree char *path = NULL;
    g_autofree char *image = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_spawn_command_line_sync(command, &path, NULL, NULL, &error) ||
        !g_file_get_contents(g_strchomp(path), &image, NULL, &error))
        g_error("%s", error->message);
    const Elf64_Shdr *text = text_section(image);
    translate_all((const uint8_t *)image + text->sh_offset, MIN(text->sh_size, LIBRARY_BYTES));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rig_init();
    g_test_add_func("/host-code/random", test_random);
    g_test_add_data_func("/host-code/libc", "libc.so.6", test_library);
    g_test_add_data_func("/host-code/libm", "libm.so.6", test_library);
    return g_test_run();
}
