#include "emu/linux/files/host_program.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <limits.h>
#include <unistd.h>

bool host_program_is(int fd)
{
    Elf64_Ehdr header;
    return pread(fd, &header, sizeof header, 0) == sizeof header &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           (header.e_machine == EM_X86_64 || header.e_machine == EM_386);
}

static int check_headers(Elf *elf, int fd)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return 0;
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        return -ENOEXEC;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_INTERP)
            continue;
        char loader[PATH_MAX + 1] = "";
        if (pread(fd, loader, MIN(segment.p_filesz, PATH_MAX), (off_t)segment.p_offset) <= 0)
            return 0;
        return faccessat(AT_FDCWD, loader, X_OK, AT_EACCESS) == 0 ? 0 : -errno;
    }
    return 0;
}

int host_program_check(int fd)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    int result = check_headers(elf, fd);
    elf_end(elf);
    return result;
}

void host_program_trim_environment(char **environment)
{
    char **kept = environment;
    for (char **variable = environment; *variable; variable++)
        if (!g_str_has_prefix(*variable, "LD_") ||
            g_strv_contains((const char *const *)environ, *variable))
            *kept++ = *variable;
    *kept = NULL;
}
