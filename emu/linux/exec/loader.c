#include "emu/linux/exec/loader.h"
#include "emu/linux/observe/module.h"

#include "emu/linux/files/opened.h"
#include "emu/linux/files/path.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/task/repeatable.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define ANYWHERE UINT64_MAX
#define PIE_BASE UINT64_C(0x1000000)
#define USUAL_STACK (UINT64_C(8) << 20)
#define SMALLEST_STACK (UINT64_C(128) << 10)

static bool open_loader(Program *program, const ProcessImage *image, int *code, GError **error)
{
    const char *name = program->main.interpreter;
    Path path;
    path_look_up(&path, image, AT_FDCWD, name, true);
    int fd = opened_as(open(path.host, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path.host);
    if (fd < 0) {
        *code = errno;
        if (*image->settings.sysroot)
            return fail(error, "cannot open its dynamic loader %s, under -L %s or outside it: %s",
                        name, image->settings.sysroot, g_strerror(*code));
        return fail(error,
                    "cannot open its dynamic loader %s: %s; name the folder that holds the "
                    "guest's libraries with -L, as in -L /usr/%s-linux-gnu",
                    name, g_strerror(*code), program->main.guest->ir->name);
    }
    *code = ELIBBAD;
    const Guest *const same[] = {program->main.guest, NULL};
    return elf_read(fd, same, &program->loader) == ELF_GOOD ||
           fail(error, "its dynamic loader %s: %s", path.host, program->loader.problem);
}

static uint64_t main_bias(const ElfHeaders *elf)
{
    return elf->header.e_type == ET_DYN ? PIE_BASE - elf->start : 0;
}

static bool check_program(Program *program, const ProcessImage *image, int fd, int *code,
                          GError **error)
{
    ElfHeaders *elf = &program->main;
    *code = ENOEXEC;
    if (elf_read(fd, image->guests, elf) != ELF_GOOD)
        return fail(error, "%s", elf->problem);
    *code = ENOMEM;
    if (!space_holds(elf->start + main_bias(elf), elf->end - elf->start))
        return fail(error, "it does not fit below 0x%" PRIx64 ", the end of the address space",
                    space_limit());
    if (!*elf->interpreter)
        return true;
    if (elf->guest == image->guest)
        return open_loader(program, image, code, error);
    ProcessImage next = *image;
    settings_choose_sysroot(&next.settings, elf->guest->ir->name);
    return open_loader(program, &next, code, error);
}

int program_open(Program *program, const ProcessImage *image, int fd, GError **error)
{
    int code = 0;
    program->loader.fd = -1;
    if (check_program(program, image, fd, &code, error))
        return 0;
    program_close(program);
    return -code;
}

void program_close(Program *program)
{
    if (program->loader.fd >= 0)
        close(program->loader.fd);
    program->loader.fd = -1;
}

/* --- Segments --- */

/* A private mapping: at `address` unless that is ANYWHERE, and of the file unless `fd` is -1. */
static int64_t map(const Thread *thread, uint64_t address, uint64_t size, int prot, int fd,
                   uint64_t offset)
{
    int flags = MAP_PRIVATE | (address == ANYWHERE ? 0 : MAP_FIXED) | (fd < 0 ? MAP_ANONYMOUS : 0);
    return module_mmap(thread, (MapRequest){address == ANYWHERE ? 0 : address, size, prot, flags,
                                            fd, .offset = offset});
}

static int64_t map_segment(const Thread *thread, int fd, const Elf64_Phdr *load, uint64_t bias)
{
    int prot = (load->p_flags & PF_R ? PROT_READ : 0) | (load->p_flags & PF_W ? PROT_WRITE : 0) |
               (load->p_flags & PF_X ? PROT_EXEC : 0);
    uint64_t address = load->p_vaddr + bias, start = page_down(address);
    uint64_t file_end = address + load->p_filesz, end = page_up(address + load->p_memsz);
    int64_t result = 0;
    if (load->p_filesz) {
        bool has_zeros = load->p_memsz > load->p_filesz;
        result = map(thread, start, file_end - start, prot | (has_zeros ? PROT_WRITE : 0), fd,
                     page_down(load->p_offset));
        if (has_zeros && !host_failed(result)) {
            memset(guest_pointer(file_end), 0, page_up(file_end) - file_end);
            if (!(prot & PROT_WRITE))
                result = space_mprotect(start, file_end - start, prot);
        }
        start = page_up(file_end);
    }
    if (start < end && !host_failed(result))
        result = map(thread, start, end - start, prot, -1, 0);
    return result;
}

static bool map_file(const Thread *thread, const ElfHeaders *elf, uint64_t bias, GError **error)
{
    for (unsigned i = 0; i < elf->header.e_phnum; i++) {
        const Elf64_Phdr *load = &elf->segments[i];
        int64_t result =
            load->p_type == PT_LOAD && load->p_memsz ? map_segment(thread, elf->fd, load, bias) : 0;
        if (host_failed(result))
            return fail(error, "cannot map the segment at 0x%" PRIx64 ": %s", load->p_vaddr + bias,
                        g_strerror((int)-result));
    }
    return true;
}

/* The loader goes wherever a library would. */
static bool map_loader(const Thread *thread, const ElfHeaders *elf, uint64_t *bias, GError **error)
{
    if (elf->header.e_type == ET_DYN) {
        uint64_t size = elf->end - elf->start;
        int64_t place = map(thread, ANYWHERE, size, PROT_NONE, elf->fd, 0);
        if (host_failed(place))
            return fail(error, "cannot map its dynamic loader: %s", g_strerror((int)-place));
        space_munmap((uint64_t)place, size);
        *bias = (uint64_t)place - elf->start;
    }
    return map_file(thread, elf, *bias, error);
}

static bool map_sigreturn(const Thread *thread, ProcessImage *image, GError **error)
{
    int64_t page = map(thread, ANYWHERE, GUEST_PAGE, PROT_READ | PROT_WRITE, -1, 0);
    if (host_failed(page))
        return fail(error, "cannot map a page: %s", g_strerror((int)-page));
    image->sigreturn = (uint64_t)page;
    memcpy(guest_pointer(image->sigreturn), image->guest->sigreturn_code,
           image->guest->sigreturn_size);
    space_mprotect(image->sigreturn, GUEST_PAGE, PROT_READ | PROT_EXEC);
    return true;
}

/* --- The stack --- */

static bool map_stack(const Thread *thread, const ElfHeaders *elf, GError **error)
{
    const Elf64_Phdr *note = elf_segment(elf, PT_GNU_STACK);
    int prot = PROT_READ | PROT_WRITE | (note && note->p_flags & PF_X ? PROT_EXEC : 0);
    uint64_t size =
        thread->image->settings.stack_size ?: thread->process->limits.of[RLIMIT_STACK].rlim_cur;
    return space_grow_stack(MAX(size, SMALLEST_STACK), prot) ||
           (size == RLIM_INFINITY && space_grow_stack(USUAL_STACK, prot)) ||
           fail(error, "cannot map a stack of %" PRIu64 " bytes", size);
}

typedef struct {
    uint64_t top;
    bool overflowed;
} Stack;

static uint64_t push(Stack *stack, const void *data, size_t size)
{
    stack->top -= size;
    stack->overflowed |= !copy_out(stack->top, data, size);
    return stack->top;
}

static uint64_t push_string(Stack *stack, const char *string)
{
    return push(stack, string, strlen(string) + 1);
}

static uint64_t push_strings(Stack *stack, char **strings)
{
    for (unsigned i = g_strv_length(strings); i-- > 0;)
        push_string(stack, strings[i]);
    return stack->top;
}

/* Pushes the NULL-ended array for strings that push_strings put at `address`. */
static void push_pointers(Stack *stack, char **strings, uint64_t address)
{
    unsigned count = g_strv_length(strings);
    g_autofree uint64_t *pointers = g_new0(uint64_t, count + 1);
    for (unsigned i = 0; i < count; address += strlen(strings[i++]) + 1)
        pointers[i] = address;
    push(stack, pointers, (count + 1) * sizeof *pointers);
}

static uint64_t push_random(Stack *stack, bool seeded)
{
    enum { SIZE = 16 };
    push(stack, guest_pointer(getauxval(AT_RANDOM)), SIZE);
    if (repeatable_is_on() || seeded)
        repeatable_overwrite(stack->top, SIZE);
    return stack->top;
}

static uint64_t headers_address(const ElfHeaders *elf)
{
    for (unsigned i = 0; i < elf->header.e_phnum; i++) {
        const Elf64_Phdr *load = &elf->segments[i];
        if (load->p_type == PT_LOAD && elf->header.e_phoff - load->p_offset < load->p_filesz)
            return load->p_vaddr + elf->header.e_phoff - load->p_offset + main_bias(elf);
    }
    return 0;
}

static bool fill_stack(ProcessImage *image, const ElfHeaders *elf, uint64_t loader_bias,
                       const ProgramStart *start, uint64_t *stack_pointer, GError **error)
{
    const Guest *guest = image->guest;
    Stack stack = {.top = space_stack_end() - sizeof(uint64_t)};
    uint64_t name = image->environment_end = push_string(&stack, start->name);
    image->environment = push_strings(&stack, start->environment);
    image->arguments = push_strings(&stack, start->argv);
    uint64_t platform = guest->platform ? push_string(&stack, guest->platform) : 0;
    stack.top &= ~UINT64_C(15);
    const uint64_t auxv[][2] = {
        {AT_HWCAP, image->model.hwcap},
        {AT_MINSIGSTKSZ, image->model.signal_frame_size + image->model.signal_frame_extra},
        {AT_PAGESZ, GUEST_PAGE},
        {AT_CLKTCK, getauxval(AT_CLKTCK)},
        {AT_PHDR, headers_address(elf)},
        {AT_PHENT, sizeof(Elf64_Phdr)},
        {AT_PHNUM, elf->header.e_phnum},
        {AT_BASE, loader_bias},
        {AT_FLAGS, 0},
        {AT_ENTRY, elf->header.e_entry + main_bias(elf)},
        {AT_UID, getuid()},
        {AT_EUID, geteuid()},
        {AT_GID, getgid()},
        {AT_EGID, getegid()},
        {AT_SECURE, getauxval(AT_SECURE)},
        {AT_RANDOM, push_random(&stack, image->settings.seeded)},
        {guest->has_hwcap2 ? AT_HWCAP2 : AT_IGNORE, image->model.hwcap2},
        {AT_EXECFN, name},
        {platform ? AT_PLATFORM : AT_IGNORE, platform},
        {AT_NULL, 0},
    };
    uint64_t argc = g_strv_length(start->argv);
    if ((argc + g_strv_length(start->environment)) % 2 == 0)
        stack.top -= sizeof(uint64_t); /* so that it ends aligned */
    uint64_t auxv_end = stack.top;
    for (size_t i = G_N_ELEMENTS(auxv); i-- > 0;)
        if (auxv[i][0] != AT_IGNORE)
            image->auxv = push(&stack, auxv[i], sizeof auxv[i]);
    image->auxv_size = auxv_end - image->auxv;
    push_pointers(&stack, start->environment, image->environment);
    push_pointers(&stack, start->argv, image->arguments);
    *stack_pointer = image->bounds.stack_pointer = push(&stack, &argc, sizeof argc);
    return !stack.overflowed || fail(error, "its arguments and environment overflow its stack");
}

/* As in Linux, the data is the last segment's, less its zeros. */
static ImageBounds find_bounds(const ElfHeaders *elf, uint64_t bias)
{
    ImageBounds bounds = {.heap = page_up(elf->end + bias), .limit = space_limit()};
    for (unsigned i = 0; i < elf->header.e_phnum; i++) {
        const Elf64_Phdr *load = &elf->segments[i];
        if (load->p_type != PT_LOAD)
            continue;
        bounds.data = load->p_vaddr + bias;
        bounds.data_end = bounds.data + load->p_filesz;
        if (load->p_flags & PF_X) {
            bounds.code = bounds.code ?: bounds.data;
            bounds.code_end = bounds.data_end;
        }
    }
    return bounds;
}

bool program_load(const Program *program, const ProgramStart *start, ProcessImage *image,
                  Thread *thread, GError **error)
{
    const ElfHeaders *main = &program->main, *loader = &program->loader;
    uint64_t bias = main_bias(main), loader_bias = 0;
    if (!map_file(thread, main, bias, error) || !map_stack(thread, main, error) ||
        (loader->fd >= 0 && !map_loader(thread, loader, &loader_bias, error)) ||
        !map_sigreturn(thread, image, error))
        return false;
    image->bounds = find_bounds(main, bias);
    space_start_heap(image->bounds.heap);
    thread->cpu->pc =
        loader->fd >= 0 ? loader->header.e_entry + loader_bias : main->header.e_entry + bias;
    return fill_stack(image, main, loader_bias, start,
                      &thread->cpu->globals[image->guest->stack_pointer], error);
}
