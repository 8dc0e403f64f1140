#include "emu/linux/exec/stack_end.h"

#include <string.h>
#include <unistd.h>

/* A sanitizer starts from there, and little else does. */
static bool has_preinit_array(const ElfHeaders *elf)
{
    Elf64_Dyn entries[64];
    const Elf64_Phdr *dynamic = elf_segment(elf, PT_DYNAMIC);
    ssize_t size = dynamic ? pread(elf->fd, entries, MIN(sizeof entries, dynamic->p_filesz),
                                   (off_t)dynamic->p_offset)
                           : 0;
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *entries; i++)
        if (entries[i].d_tag == DT_PREINIT_ARRAY)
            return true;
    return false;
}

static bool segment_has(int fd, const Elf64_Phdr *segment, const char *text)
{
    char bytes[16 << 10];
    size_t length = strlen(text);
    for (uint64_t at = 0; at < segment->p_filesz; at += sizeof bytes - length) {
        ssize_t size = pread(fd, bytes, sizeof bytes, (off_t)(segment->p_offset + at));
        if (size <= 0)
            return false;
        if (memmem(bytes, (size_t)size, text, length))
            return true;
    }
    return false;
}

/* The program names the library's entry, or holds the very message that is to be avoided. */
static bool links_thread_sanitizer(const ElfHeaders *elf)
{
    for (unsigned i = 0; i < elf->header.e_phnum; i++) {
        const Elf64_Phdr *load = &elf->segments[i];
        if (load->p_type == PT_LOAD && !(load->p_flags & PF_W) &&
            (segment_has(elf->fd, load, "__tsan_init") ||
             segment_has(elf->fd, load, "ThreadSanitizer: unsupported VMA")))
            return true;
    }
    return false;
}

static bool has_thread_sanitizer(const ElfHeaders *elf, char **environment)
{
    const char *preloaded = g_environ_getenv(environment, "LD_PRELOAD") ?: "";
    return strstr(preloaded, "libtsan.so") || strstr(preloaded, "libclang_rt.tsan") ||
           (has_preinit_array(elf) && links_thread_sanitizer(elf));
}

uint64_t stack_end_for(const ElfHeaders *elf, char **environment)
{
    const Guest *guest = elf->guest;
    return guest->smaller_address_limit && has_thread_sanitizer(elf, environment)
               ? guest->smaller_address_limit
               : guest->address_limit;
}
