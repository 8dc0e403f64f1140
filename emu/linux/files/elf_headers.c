#include "emu/linux/files/elf_headers.h"

#include "emu/linux/memory/space.h"

#include <sys/stat.h>
#include <unistd.h>

static ElfVerdict reject(ElfHeaders *elf, ElfVerdict verdict, const char *problem)
{
    g_strlcpy(elf->problem, problem, sizeof elf->problem);
    return verdict;
}

static ElfVerdict reject_truncated(ElfHeaders *elf)
{
    return reject(elf, ELF_DAMAGED, "the ELF file is truncated");
}

static ElfVerdict reject_foreign(ElfHeaders *elf, const Guest *const *guests)
{
    static const char *const names[] = {
        [EM_386] = "x86",   [EM_X86_64] = "x86-64",   [EM_ARM] = "Arm",
        [EM_MIPS] = "MIPS", [EM_PPC] = "PowerPC",     [EM_PPC64] = "PowerPC",
        [EM_S390] = "s390", [EM_AARCH64] = "AArch64", [EM_RISCV] = "RISC-V",
    };
    unsigned machine = elf->header.e_machine;
    bool known = machine < G_N_ELEMENTS(names) && names[machine];
    g_autofree char *name =
        known ? g_strdup(names[machine]) : g_strdup_printf("ELF machine %u", machine);
    g_autoptr(GString) problem = g_string_new(NULL);
    g_string_printf(problem, "built for another processor (%s%s), not for ",
                    elf->guest ? "32-bit " : "", name);
    for (; *guests; guests++)
        g_string_append_printf(problem, "%s%s", (*guests)->ir->name, guests[1] ? " or " : "");
    return reject(elf, ELF_FOREIGN, problem->str);
}

static const Guest *find_guest(const Guest *const *guests, unsigned machine)
{
    while (*guests && (*guests)->machine != machine)
        guests++;
    return *guests;
}

static ElfVerdict read_header(ElfHeaders *elf, const Guest *const *guests)
{
    Elf64_Ehdr *header = &elf->header;
    ssize_t size = pread(elf->fd, header, sizeof *header, 0);
    if (size < SELFMAG || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return reject(elf, ELF_NOT_ELF, "not an ELF file");
    if ((size_t)size < sizeof *header)
        return reject_truncated(elf);
    if (header->e_ident[EI_DATA] == ELFDATA2MSB)
        return reject(elf, ELF_FOREIGN, "built for another processor (a big-endian one)");
    elf->guest = find_guest(guests, header->e_machine);
    if (!elf->guest || header->e_ident[EI_CLASS] != ELFCLASS64)
        return reject_foreign(elf, guests);
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return reject(elf, ELF_DAMAGED, "an ELF file, but not a linked program");
    if (header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phnum > ELF_MAX_SEGMENTS)
        return reject(elf, ELF_DAMAGED, "the ELF program headers are damaged");
    size = (ssize_t)(header->e_phnum * sizeof(Elf64_Phdr));
    if (pread(elf->fd, elf->segments, (size_t)size, (off_t)header->e_phoff) != size)
        return reject_truncated(elf);
    return ELF_GOOD;
}

static ElfVerdict check_loads(ElfHeaders *elf)
{
    const uint64_t largest = UINT64_C(1) << 62;
    struct stat status;
    uint64_t file_size = fstat(elf->fd, &status) == 0 ? (uint64_t)status.st_size : 0;
    elf->start = UINT64_MAX;
    elf->end = 0;
    for (unsigned i = 0; i < elf->header.e_phnum; i++) {
        const Elf64_Phdr *load = &elf->segments[i];
        if (load->p_type != PT_LOAD || !load->p_memsz)
            continue;
        if (load->p_filesz > load->p_memsz || load->p_memsz > largest || load->p_vaddr > largest ||
            (load->p_filesz && (load->p_vaddr - load->p_offset) % GUEST_PAGE))
            return reject(elf, ELF_DAMAGED, "an ELF segment has an impossible size or address");
        if (load->p_filesz &&
            (load->p_offset > file_size || load->p_filesz > file_size - load->p_offset))
            return reject_truncated(elf);
        elf->start = MIN(elf->start, page_down(load->p_vaddr));
        elf->end = MAX(elf->end, page_up(load->p_vaddr + load->p_memsz));
    }
    return elf->end ? ELF_GOOD : reject(elf, ELF_DAMAGED, "the ELF file has nothing to load");
}

static ElfVerdict read_interpreter(ElfHeaders *elf)
{
    const Elf64_Phdr *name = elf_segment(elf, PT_INTERP);
    elf->interpreter[0] = '\0';
    if (!name)
        return ELF_GOOD;
    size_t size = name->p_filesz;
    if (size < 2 || size > sizeof elf->interpreter ||
        pread(elf->fd, elf->interpreter, size, (off_t)name->p_offset) != (ssize_t)size ||
        elf->interpreter[size - 1] != '\0')
        return reject(elf, ELF_DAMAGED, "the name of its dynamic loader is damaged");
    return ELF_GOOD;
}

ElfVerdict elf_read(int fd, const Guest *const *guests, ElfHeaders *elf)
{
    elf->fd = fd;
    ElfVerdict verdict = read_header(elf, guests);
    if (verdict == ELF_GOOD)
        verdict = check_loads(elf);
    return verdict == ELF_GOOD ? read_interpreter(elf) : verdict;
}

const Elf64_Phdr *elf_segment(const ElfHeaders *elf, uint32_t type)
{
    for (unsigned i = 0; i < elf->header.e_phnum; i++)
        if (elf->segments[i].p_type == type)
            return &elf->segments[i];
    return NULL;
}
