/* An ELF file open for reading through libelf, and the way to its separate debug file. What these
 * functions return points into the ElfFile, unless they say that the caller frees it. */
#ifndef DEBUG_ELF_FILE_H
#define DEBUG_ELF_FILE_H

#include "base/error.h"

#include <gelf.h>

typedef struct {
    Elf *elf;
    char *path;
    int own_fd;         /* closed with it, or -1 */
    GPtrArray *buffers; /* freed with it */
} ElfFile;

ElfFile *elf_file_open(const char *path, GError **error);
/* `fd` stays the caller's, and must outlive the result. */
ElfFile *elf_file_borrow(int fd, const char *path, GError **error);
/* Closes its own descriptor, if it has one; the contents stay in memory. `file` may be NULL. */
void elf_file_drop_descriptor(ElfFile *file);
void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

typedef struct {
    const char *name; /* or NULL */
    GElf_Shdr header;
    Elf_Data *data; /* NULL if the section has no contents in this file */
} ElfSection;

bool elf_file_section(const ElfFile *file, const char *name, ElfSection *section);
bool elf_file_section_at(const ElfFile *file, size_t index, ElfSection *section);

/* A section's contents. */
typedef struct {
    const char *name;
    const uint8_t *bytes;
    size_t size;
} ElfBytes;

/* Of size 0 if there is no such section. */
ElfBytes elf_file_bytes(const ElfFile *file, const char *name);

/* Gives a section other contents, which are not compressed, and which it borrows. */
bool elf_file_set_contents(Elf_Scn *section, const void *bytes, size_t size);

/* A 64-bit file in memory of those sections that are not empty. It borrows their contents. */
ElfFile *elf_file_compose(const ElfBytes *sections, unsigned count);

/* The build id in hex, else "sha1:" and a hash of the contents. The caller frees it. */
char *elf_file_identity(const ElfFile *file);

/* The debug file that matches by build id or .gnu_debuglink, or NULL. It is sought beside the file
 * and in /usr/lib/debug, under `sysroot` first if that is not NULL. */
ElfFile *elf_file_open_debug(const ElfFile *file, const char *sysroot);

/* The file to which dwz moved what several files' DWARF has in common, or NULL. `name` becomes the
 * one that .gnu_debugaltlink gives, or NULL if the file needs none. */
ElfFile *elf_file_open_supplement(const ElfFile *file, const char *sysroot, const char **name);

#endif
