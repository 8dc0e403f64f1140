/* Loading a program or a script. One whose dynamic loader is "program" is loaded as that too. */
#include "emu/guest.h"
#include "emu/linux/exec/loader.h"
#include "emu/linux/files/script.h"
#include "emu/linux/memory/space.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <unistd.h>

#define NAME "program"

static ProcessImage image = {.guests = guests, .settings.stack_size = 1 << 20};
static Process process;
static IrCpu cpu;
static Thread thread = {.process = &process, .image = &image, .cpu = &cpu};

void fuzz_start(void)
{
    GError *error = NULL;
    limits_read(&process.limits);
    image.guest = guests[0];
    space_init(image.guest->address_limit, &error);
    g_assert_no_error(error);
    g_assert_true(image.guest->parse_cpu(image.guest->default_cpu, &image.model, NULL));
    JitConfig config = {.guest = image.guest->ir, .options = jit_default_options()};
    space_set_jit(jit_new(&config, &error));
    g_assert_no_error(error);
}

/* The stack outlasts each program here, so none may load over it. */
static uint64_t room(void)
{
    return page_down(space_stack_end() - space_stack_end() / 32);
}

static void load(const Program *program)
{
    char *argv[] = {NAME, "argument", NULL};
    char *environment[] = {"A=1", NULL};
    GError *error = NULL;
    bool loaded =
        program_load(program, &(ProgramStart){NAME, argv, environment}, &image, &thread, &error);
    fuzz_verdict(loaded, &error);
    if (loaded) {
        const uint64_t *stack = guest_pointer(cpu.globals[image.guest->stack_pointer]);
        g_assert_cmpuint((uintptr_t)stack % 16, ==, 0);
        g_assert_cmpuint(stack[0], ==, 2);
        g_assert_cmpstr(guest_pointer(stack[2]), ==, argv[1]);
    }
    space_munmap(0, room());
}

static bool stays_apart(const ElfHeaders *elf)
{
    bool near_stack = elf->end > room() / 2 && elf->end <= space_limit();
    return !near_stack && (!*elf->interpreter || g_str_equal(elf->interpreter, NAME));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Program program;
    GError *error = NULL;
    fuzz_write(NAME, data, size);
    int fd = open(NAME, O_RDONLY | O_CLOEXEC);
    Script script;
    if (script_read(fd, &script) == 1)
        g_assert_true(*script.interpreter && !strpbrk(script.interpreter, " \t\n"));
    if (elf_read(fd, guests, &program.main) != ELF_GOOD || stays_apart(&program.main)) {
        bool opened = program_open(&program, &image, fd, &error) == 0;
        fuzz_verdict(opened, &error);
        if (opened)
            load(&program);
        program_close(&program);
    }
    close(fd);
    return 0;
}
