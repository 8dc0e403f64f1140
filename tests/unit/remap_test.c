/* Runs the moves between random register maps, and checks that every global arrives. */
#include "tests/unit/toy_guest.h"
#include "x86/core/backend.h"
#include "x86/x86.h"

#include <sys/mman.h>

static void *map_memory(size_t size)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_assert_true(memory != MAP_FAILED);
    return memory;
}

/* Draws on few globals, so that two maps share many and the moves form chains and cycles. */
static RegMap random_map(const X86 *x86)
{
    static const unsigned first[IR_CLASS_COUNT] = {TOY_R0, TOY_F0};
    RegMap map;
    memset(&map, NO_GLOBAL, sizeof map);
    FOR_EACH_CLASS (class) {
        for (unsigned i = 0; i < x86->classes[class].count; i++) {
            unsigned global = first[class] + (unsigned)g_test_rand_int_range(0, 16);
            if (reg_in_map(&map, global) == NO_REG)
                map.global[x86->classes[class].regs[i]] = (uint8_t)global;
        }
    }
    return map;
}

static void test_random_maps(void)
{
    uint8_t *stubs = map_memory(2 * X86_STUB_BYTES), *code = stubs + X86_STUB_BYTES;
    X86 *x86 = x86_new(&toy_guest, (X86Options){.pin = true, .regs = 16}, stubs, NULL);
    X86Frame *frame = map_memory(X86_COUNTERS_OFFSET);
    x86_init_frame(x86, frame);
    x86->ledger.translation = g_new0(RecTranslation, 1);

    for (uint64_t round = 0; round < 2000; round++) {
        RegMap first = random_map(x86), second = random_map(x86);
        x86->as = &x86->halves[X86_HOT];
        *x86->as = (Asm){.at = code};
        emit_remap(x86, &x86->pinned, &first);
        emit_remap(x86, &first, &second);
        asm_call(x86->as, x86->stubs.stop);

        for (unsigned global = 0; global < TOY_GLOBAL_COUNT; global++)
            frame->cpu.globals[global] = round << 40 | global;
        g_assert_cmpint(x86_run(x86, frame, code), ==, X86_LEFT_STOP);
        x86_recover(x86, frame, &second);
        for (unsigned global = 0; global < TOY_GLOBAL_COUNT; global++)
            g_assert_cmphex(frame->cpu.globals[global], ==, round << 40 | global);
    }
    g_free(x86->ledger.translation);
    x86_free(x86);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/remap/random-maps", test_random_maps);
    return g_test_run();
}
