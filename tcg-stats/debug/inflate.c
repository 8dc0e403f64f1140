#include "debug/inflate.h"

#include <zstd.h>

enum { COMPRESSED_BY_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which glibc 2.36 lacks */

uint64_t inflate_size(const ElfFile *file)
{
    uint64_t size = 0;
    for (Elf_Scn *each = NULL; (each = elf_nextscn(file->elf, each));) {
        GElf_Chdr header;
        if (gelf_getchdr(each, &header) && !g_uint64_checked_add(&size, size, header.ch_size))
            return UINT64_MAX;
    }
    return size;
}

static const char *inflate_zstd(ElfFile *file, Elf_Scn *section, size_t size)
{
    const Elf_Data *data = elf_getdata(section, NULL);
    size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    char *contents = g_malloc(size);
    g_ptr_array_add(file->buffers, contents);
    size_t result = ZSTD_decompress(contents, size, (const char *)data->d_buf + skipped,
                                    data->d_size - skipped);
    if (result != size)
        return "a section cannot be decompressed";
    return elf_file_set_contents(section, contents, size) ? NULL : elf_errmsg(-1);
}

const char *inflate_sections(ElfFile *file)
{
    const char *trouble = NULL;
    for (Elf_Scn *each = NULL; !trouble && (each = elf_nextscn(file->elf, each));) {
        GElf_Chdr header;
        if (!gelf_getchdr(each, &header))
            continue;
        if (header.ch_type == COMPRESSED_BY_ZSTD)
            trouble = inflate_zstd(file, each, header.ch_size);
        else if (elf_compress(each, 0, 0) < 0)
            trouble = elf_errmsg(-1);
    }
    return trouble;
}
