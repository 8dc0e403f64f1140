/* What the statistics are told of AArch64's floating-point and SIMD instructions. */
#include "emu/aarch64/vector/recall.h"
#include "emu/aarch64/vector/text.h"

#include <glib.h>

static void test_descriptions(void)
{
    static const struct {
        const char *text, *opcode, *extension;
        uint32_t word;
        InsnClass class;
        unsigned elements, bits;
    } cases[] = {
        {"fadd d0, d1, d2", "fadd", "fp", 0x1e622820, INSN_FLOAT, 1, 64},
        {"fcvt s0, h1", "fcvt", "fp", 0x1ee24020, INSN_FLOAT, 1, 16},
        {"add d0, d1, d2", "add", "advsimd", 0x5ee28420, INSN_INTEGER, 1, 64},
        {"fadd v0.4h, v1.4h, v2.4h", "fadd", "fp16", 0x0e421420, INSN_VECTOR, 4, 16},
        {"fcvtl v0.4s, v1.4h", "fcvtl", "advsimd", 0x0e217820, INSN_VECTOR, 4, 32},
        {"umlal2 v0.8h, v1.16b, v2.16b", "umlal", "advsimd", 0x6e228020, INSN_VECTOR, 8, 16},
        {"addv s0, v1.4s", "addv", "advsimd", 0x4eb1b820, INSN_VECTOR, 4, 32},
        {"mov w0, v1.s[1]", "umov", "advsimd", 0x0e0c3c20, INSN_VECTOR, 1, 32},
        {"pmull v0.8h, v1.8b, v2.8b", "pmull", "advsimd", 0x0e22e020, INSN_VECTOR, 8, 16},
        {"pmull v0.1q, v1.1d, v2.1d", "pmull", "pmull", 0x0ee2e020, INSN_VECTOR, 1, 64},
        {"aese v0.16b, v1.16b", "aese", "aes", 0x4e284820, INSN_VECTOR, 16, 8},
        {"ld3 {v0.8b-v2.8b}, [x0]", "ld3", "advsimd", 0x0c404000, INSN_VECTOR_LOAD, 8, 8},
        {"st2 {v0.s, v1.s}[1], [x0]", "st2", "advsimd", 0x0d209000, INSN_VECTOR_STORE, 1, 32},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        A64vInsn insn;
        char text[64];
        g_assert_true(a64v_decode(cases[i].word, &insn));
        a64v_disassemble(&insn, text, sizeof text);
        g_assert_cmpstr(text, ==, cases[i].text);
        InsnDescription description = a64v_describe(&insn);
        g_assert_cmpstr(description.opcode, ==, cases[i].opcode);
        g_assert_cmpstr(description.extension, ==, cases[i].extension);
        g_assert_cmpint(description.class, ==, cases[i].class);
        g_assert_cmpuint(a64v_elements(&insn), ==, cases[i].elements);
        g_assert_cmpuint(8U << (a64v_shape(&insn) >> 3), ==, cases[i].bits);
    }
}

static void test_more_words_than_are_kept(void)
{
    enum { ADD = 0x4ea08400, CHOICES = 1 << 15 };
    unsigned kept = 0;
    for (unsigned i = 0; i < 2 * CHOICES; i++) {
        unsigned d = i % 32, n = i / 32 % 32, m = i / 1024 % 32;
        A64vInsn spare;
        const A64vInsn *insn = a64v_recall(ADD | m << 16 | n << 5 | d, &spare);
        g_assert_true(insn->d.number == d && insn->n.number == n && insn->m.number == m);
        kept += insn != &spare;
    }
    g_assert_cmpuint(kept, >, 1000);
    g_assert_cmpuint(kept, <, CHOICES);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/a64-vector/descriptions", test_descriptions);
    g_test_add_func("/a64-vector/recall", test_more_words_than_are_kept);
    return g_test_run();
}
