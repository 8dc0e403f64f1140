#include "emu/linux/observe/module.h"
#include "base/descriptors.h"
#include "base/file_identity.h"
#include <sys/mman.h>

#include "emu/linux/files/elf_headers.h"
#include "emu/linux/files/path.h"
#include "emu/linux/host/host.h"
#include "emu/linux/observe/text_copies.h"

#include <fnmatch.h>

/* Under the space's lock. */
static Module *modules;

static const Elf64_Phdr *code_segment(const ElfHeaders *elf, uint64_t offset, uint64_t size)
{
    for (unsigned i = 0; i < elf->header.e_phnum; i++) {
        const Elf64_Phdr *load = &elf->segments[i];
        if (load->p_type == PT_LOAD && load->p_flags & PF_X && load->p_offset < offset + size &&
            offset < load->p_offset + load->p_filesz)
            return load;
    }
    return NULL;
}

/* A JIT compiler maps its jitdump file as code, so that a profiler learns of it. */
static void note_jitdump(const ProcessImage *image, int fd)
{
    char path[PATH_MAX];
    if (image->recorder && path_of_descriptor(fd, path) &&
        fnmatch("jit-*.dump", basename(path), 0) == 0)
        rec_jitdump(image->recorder, path);
}

/* The module of which `size` bytes at `offset` in the file are being mapped, and the ELF address
 * of the first. NULL if they hold no code of an ELF file. */
static Module *module_for(const Thread *thread, int fd, uint64_t offset, uint64_t size,
                          uint64_t *elf_address)
{
    const ProcessImage *image = thread->image;
    ElfHeaders elf;
    char path[PATH_MAX];
    const Elf64_Phdr *code =
        elf_read(fd, image->guests, &elf) == ELF_GOOD ? code_segment(&elf, offset, size) : NULL;
    if (!code) {
        note_jitdump(image, fd);
        return NULL;
    }
    *elf_address = code->p_vaddr - code->p_offset + offset;
    bool is_known = path_of_descriptor(fd, path);
    if (!is_known)
        g_strlcpy(path, "unknown", sizeof path);
    /* The recording is read from outside any chroot of the guest's. */
    g_autofree char *outer = g_strconcat(is_known ? thread->process->root ?: "" : "", path, NULL);
    uint32_t id = image->recorder ? rec_module(image->recorder, fd, outer) : REC_ANONYMOUS;
    uint64_t file = file_identity(fd);

    space_lock();
    Module *module = modules;
    while (module && (module->id != id || module->file != file || strcmp(module->path, path) != 0))
        module = module->next;
    if (!module) {
        module = g_new(Module, 1);
        *module = (Module){.path = g_strdup(path),
                           .sysroot = settings_sysroot(&image->settings),
                           .id = id,
                           .file = file,
                           .next = modules};
        modules = module;
    }
    space_unlock();
    return module;
}

int64_t module_mmap(const Thread *thread, MapRequest request)
{
    if (!(request.flags & MAP_ANONYMOUS) && request.prot & PROT_EXEC &&
        !text_copies_is_one(&request))
        request.module = module_for(thread, request.fd, request.offset, page_up(request.size),
                                    &request.elf_address);
    int64_t address = space_mmap(request, limits_quota(&thread->process->limits));
    if (request.module && !host_failed(address))
        text_copies_expect(&request, request.module->path, address);
    return address;
}

bool module_find(uint64_t pc, Mapping *mapping)
{
    return space_find(pc, mapping) && (mapping->module || text_copies_find(pc, mapping));
}

size_t module_fetch(uint64_t pc, uint8_t *bytes, size_t room, JitCodeInfo *info)
{
    FetchedCode code = space_fetch(pc, bytes, room);
    if (code.size && !code.mapping.module)
        text_copies_find(pc, &code.mapping);
    const Module *module = code.mapping.module;
    uint32_t id = module ? module->id : REC_ANONYMOUS;
    if (info)
        *info = (JitCodeInfo){.origin = {id, id == REC_ANONYMOUS ? pc : pc - code.mapping.bias},
                              .file = module ? hash_mix(module->file, code.mapping.bias) : 0,
                              .can_change = code.can_change,
                              .is_shared = code.is_shared};
    return code.size;
}

static void read_symbols(void *data)
{
    Module *module = data;
    module->symbols = symbols_open(module->path, module->sysroot, NULL);
}

static const Symbols *symbols_of(Module *module)
{
    space_lock();
    if (!module->symbols_read)
        with_spare_descriptors(read_symbols, module);
    module->symbols_read = true;
    space_unlock();
    return module->symbols;
}

const Symbols *module_symbols_at(uint64_t pc, RecOrigin *origin)
{
    Mapping mapping;
    bool in_module = module_find(pc, &mapping);
    *origin = in_module ? (RecOrigin){mapping.module->id, pc - mapping.bias}
                        : (RecOrigin){REC_ANONYMOUS, pc};
    return in_module ? symbols_of(mapping.module) : NULL;
}

void module_locate(uint64_t pc, CodePlace *place)
{
    Mapping mapping;
    *place = (CodePlace){.address = pc, .function = ""};
    if (!module_find(pc, &mapping))
        return;
    place->module = basename(mapping.module->path);
    place->address = pc - mapping.bias;
    const Symbols *symbols = symbols_of(mapping.module);
    const Symbol *function = symbols ? symbols_find(symbols, place->address) : NULL;
    if (function) {
        place->function = symbols_name(symbols, function, &place->scratch);
        place->offset = place->address - function->address;
    }
}
