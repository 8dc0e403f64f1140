#include "naming/image.h"

#include <stdlib.h>
#include <string.h>

static unsigned entry_count(const ElfSection *section, size_t entry_size)
{
    return section->data ? section->data->d_size / entry_size : 0;
}

static void add_section(Image *image, const ElfSection *from)
{
    const GElf_Shdr *header = &from->header;
    Elf *elf = image->file->module->elf;
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    const char *name = elf_strptr(elf, names, header->sh_name) ?: "";
    Section section = {
        .extent = {header->sh_addr, header->sh_addr + header->sh_size},
        .bytes = from->data && from->data->d_size >= header->sh_size ? from->data->d_buf : NULL,
        .is_code = header->sh_flags & SHF_EXECINSTR,
        .is_constant = !(header->sh_flags & SHF_WRITE) || g_str_equal(name, ".data.rel.ro"),
        .is_got = g_str_has_prefix(name, ".got"),
    };
    if (header->sh_flags & SHF_ALLOC && !(header->sh_flags & SHF_TLS) && header->sh_size)
        g_array_append_val(image->sections, section);
}

static void add_symbols(Image *image, const ElfFile *file, const ElfSection *table)
{
    GElf_Sym entry;
    image->has_all_symbols |= table->header.sh_type == SHT_SYMTAB && table->data;
    for (unsigned i = 0; i < entry_count(table, sizeof entry); i++) {
        if (!gelf_getsym(table->data, i, &entry) || entry.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(file->elf, table->header.sh_link, entry.st_name);
        if (!name)
            continue;
        if (!g_strcmp0(name, image->abi->global_pointer_symbol))
            image->global_pointer = entry.st_value;
        unsigned type = GELF_ST_TYPE(entry.st_info);
        /* Clang gives its literals symbols. */
        if ((type != STT_OBJECT && type != STT_TLS) || !entry.st_size || name[0] == '.')
            continue;
        if (strchr(name, '@'))
            name = dwarf_file_printf(image->file, "%.*s", (int)strcspn(name, "@"), name);
        DataSymbol symbol = {{entry.st_value, entry.st_value + entry.st_size}, {.name = name}};
        g_array_append_val(type == STT_TLS ? image->thread_data : image->data, symbol);
    }
}

static void add_relocations(Image *image, const ElfSection *table)
{
    const ElfFile *file = image->file->module;
    ElfSection symbols = {0};
    elf_file_section_at(file, table->header.sh_link, &symbols);
    GElf_Rela entry;
    for (unsigned i = 0; i < entry_count(table, sizeof entry); i++) {
        if (!gelf_getrela(table->data, i, &entry))
            continue;
        Relocation relocation = {
            {entry.r_offset, entry.r_offset + 1}, GELF_R_TYPE(entry.r_info), entry.r_addend, NULL};
        GElf_Sym symbol;
        if (GELF_R_SYM(entry.r_info) &&
            gelf_getsym(symbols.data, GELF_R_SYM(entry.r_info), &symbol)) {
            relocation.value += symbol.st_value;
            if (symbol.st_shndx == SHN_UNDEF)
                relocation.imported =
                    elf_strptr(file->elf, symbols.header.sh_link, symbol.st_name) ?: "?";
        }
        g_array_append_val(image->relocations, relocation);
    }
}

static void read_file(Image *image, const ElfFile *file)
{
    bool is_module = file == image->file->module;
    ElfSection section;
    for (size_t i = 1; elf_file_section_at(file, i, &section); i++) {
        unsigned type = section.header.sh_type;
        if (type == SHT_SYMTAB || type == SHT_DYNSYM)
            add_symbols(image, file, &section);
        if (is_module && type == SHT_RELA && section.header.sh_flags & SHF_ALLOC)
            add_relocations(image, &section);
        if (is_module)
            add_section(image, &section);
    }
}

static int64_t find_thread_offset(Elf *elf, const Abi *abi)
{
    GElf_Phdr segment;
    for (int i = 0; abi->tls_header && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_TLS)
            return (int64_t)CLAMP(segment.p_align, abi->tls_header, INT32_MAX);
    return abi->tls_header;
}

Image *image_new(DwarfFile *file, const Abi *abi)
{
    Image *image = g_new0(Image, 1);
    GElf_Ehdr header;
    image->file = file;
    image->abi = abi;
    image->is_fixed = gelf_getehdr(file->module->elf, &header) && header.e_type == ET_EXEC;
    image->thread_offset = find_thread_offset(file->module->elf, abi);
    image->sections = g_array_new(false, false, sizeof(Section));
    image->data = g_array_new(false, false, sizeof(DataSymbol));
    image->thread_data = g_array_new(false, false, sizeof(DataSymbol));
    image->relocations = g_array_new(false, false, sizeof(Relocation));
    image->eh_frame = dwarf_getcfi_elf(file->module->elf);
    read_file(image, file->module);
    if (file->separate)
        read_file(image, file->separate);
    extents_sort(image->sections);
    extents_sort(image->data);
    extents_sort(image->thread_data);
    extents_sort(image->relocations);
    return image;
}

void image_free(Image *image)
{
    dwarf_cfi_end(image->eh_frame);
    g_array_unref(image->sections);
    g_array_unref(image->data);
    g_array_unref(image->thread_data);
    g_array_unref(image->relocations);
    g_free(image);
}

bool image_read(const Image *image, uint64_t address, unsigned size, int64_t *number)
{
    const Section *section = extents_find(image->sections, address);
    if (!section || !section->bytes || section->extent.end - address < size)
        return false;
    uint64_t bits = 0;
    memcpy(&bits, section->bytes + (address - section->extent.start), size);
    *number = (int64_t)(bits << (64 - 8 * size)) >> (64 - 8 * size);
    return true;
}

bool image_frame_rule(const Image *image, uint64_t address, int *global, int64_t *offset)
{
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(image->eh_frame, address, &frame) != 0 &&
        dwarf_cfi_addrframe(dwarf_getcfi(image->file->dwarf), address, &frame) != 0)
        return false;
    Dwarf_Op *ops;
    size_t count;
    *global = -1;
    if (dwarf_frame_cfa(frame, &ops, &count) == 0 && count == 1 && ops->atom == DW_OP_bregx) {
        *global = image->abi->dwarf_register(ops->number);
        *offset = (int32_t)ops->number2;
    }
    free(frame);
    return *global >= 0;
}
