#include "pt/formats/image.h"

#include "pt/packets/marker.h"

#include <string.h>

enum {
    SLOT_UNKNOWN,
    SLOT_VALUE,
    SLOT_OUTSIDE,
    SLOT_SIGNAL,
    SLOT_RESUME,
    SLOT_FATAL,
    SLOT_PHASES,
    SLOT_CALLS = 32,
    SLOT_TRANSLATIONS = SLOT_CALLS + MARKER_CALL_NUMBERS
};
enum { SECTION_TEXT = 1, SECTION_SYMBOLS, SECTION_NAMES, SECTION_COUNT };

static const uint8_t slot_code[] = {0xf3, 0x0f, 0xae, 0xe0, 0x0f, 0x1f, 0x40, 0x00}; /* and a nop */

static uint64_t slot_of(const PtImage *image, const PtEvent *event)
{
    uint64_t payload = event->write.payload;
    if (event->write.size != 4 || (payload >= MARKER_SITE && payload < MARKER_NONCE))
        return SLOT_VALUE;
    if (payload >= MARKER_OUTSIDE && payload <= MARKER_FATAL)
        return SLOT_OUTSIDE + marker_number(payload);
    if (marker_is_call((uint32_t)payload))
        return SLOT_CALLS + payload - MARKER_CALL;
    if (payload >= MARKER_PHASE && marker_number(payload) < SLOT_CALLS - SLOT_PHASES)
        return SLOT_PHASES + marker_number(payload);
    return payload && payload <= image->last_id ? SLOT_TRANSLATIONS + payload : SLOT_UNKNOWN;
}

static uint32_t payload_of(uint64_t slot)
{
    static const uint32_t first[SLOT_PHASES] = {
        0, MARKER_SITE, MARKER_OUTSIDE, MARKER_SIGNAL, MARKER_RESUME, MARKER_FATAL};
    if (slot < SLOT_PHASES)
        return first[slot];
    if (slot < SLOT_CALLS)
        return MARKER_PHASE | (slot - SLOT_PHASES);
    return slot < SLOT_TRANSLATIONS ? MARKER_CALL + (slot - SLOT_CALLS) : slot - SLOT_TRANSLATIONS;
}

static uint64_t slot_count(const PtImage *image)
{
    return (uint64_t)image->last_id + SLOT_TRANSLATIONS + 1;
}

uint64_t pt_image_ip(const PtImage *image, const PtEvent *write)
{
    return PT_IMAGE_ADDRESS + slot_of(image, write) * sizeof slot_code;
}

uint64_t pt_image_code_size(const PtImage *image)
{
    return slot_count(image) * sizeof slot_code;
}

static void append(GByteArray *file, const void *bytes, size_t size)
{
    g_byte_array_append(file, bytes, size);
}

static void pad_to(GByteArray *file, size_t alignment)
{
    while (file->len % alignment)
        append(file, "", 1);
}

static uint32_t add_name(GByteArray *names, const char *name)
{
    uint32_t offset = names->len;
    append(names, name, strlen(name) + 1);
    return offset;
}

static void append_symbols(const PtImage *image, GByteArray *file, GByteArray *names)
{
    g_autoptr(GString) name = g_string_new(NULL);
    append(file, &(Elf64_Sym){0}, sizeof(Elf64_Sym));
    for (uint64_t slot = 0; slot < slot_count(image); slot++) {
        image->name(image->self, payload_of(slot), name);
        if (!name->len)
            continue;
        Elf64_Sym symbol = {
            .st_name = add_name(names, name->str),
            .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
            .st_shndx = SECTION_TEXT,
            .st_value = PT_IMAGE_ADDRESS + slot * sizeof slot_code,
            .st_size = sizeof slot_code,
        };
        append(file, &symbol, sizeof symbol);
    }
}

static Elf64_Ehdr file_header(uint64_t sections_at)
{
    return (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = EM_X86_64,
        .e_version = EV_CURRENT,
        .e_entry = PT_IMAGE_ADDRESS,
        .e_phoff = sizeof(Elf64_Ehdr),
        .e_shoff = sections_at,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = 1,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = SECTION_COUNT,
        .e_shstrndx = SECTION_NAMES,
    };
}

bool pt_image_is_ours(const Elf64_Ehdr *header)
{
    Elf64_Ehdr ours = file_header(header->e_shoff);
    return memcmp(header, &ours, sizeof ours) == 0;
}

static void write_headers(GByteArray *file, uint64_t code_size, uint64_t sections_at)
{
    Elf64_Ehdr header = file_header(sections_at);
    Elf64_Phdr segment = {
        .p_type = PT_LOAD,
        .p_flags = PF_R | PF_X,
        .p_offset = PT_IMAGE_OFFSET,
        .p_vaddr = PT_IMAGE_ADDRESS,
        .p_paddr = PT_IMAGE_ADDRESS,
        .p_filesz = code_size,
        .p_memsz = code_size,
        .p_align = PT_IMAGE_OFFSET,
    };
    memcpy(mempcpy(file->data, &header, sizeof header), &segment, sizeof segment);
}

GByteArray *pt_image_build(const PtImage *image)
{
    GByteArray *file = g_byte_array_new();
    g_autoptr(GByteArray) names = g_byte_array_new();
    Elf64_Shdr sections[SECTION_COUNT] = {{.sh_name = add_name(names, "")}};

    append(file, "", 1);
    pad_to(file, PT_IMAGE_OFFSET);
    sections[SECTION_TEXT] = (Elf64_Shdr){
        .sh_name = add_name(names, ".text"),
        .sh_type = SHT_PROGBITS,
        .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
        .sh_addr = PT_IMAGE_ADDRESS,
        .sh_offset = file->len,
        .sh_size = pt_image_code_size(image),
    };
    for (uint64_t slot = 0; slot < slot_count(image); slot++)
        append(file, slot_code, sizeof slot_code);

    sections[SECTION_SYMBOLS] = (Elf64_Shdr){
        .sh_name = add_name(names, ".symtab"),
        .sh_type = SHT_SYMTAB,
        .sh_offset = file->len,
        .sh_link = SECTION_NAMES,
        .sh_info = 1,
        .sh_addralign = 8,
        .sh_entsize = sizeof(Elf64_Sym),
    };
    append_symbols(image, file, names);
    sections[SECTION_SYMBOLS].sh_size = file->len - sections[SECTION_SYMBOLS].sh_offset;

    sections[SECTION_NAMES] = (Elf64_Shdr){
        .sh_name = add_name(names, ".strtab"), .sh_type = SHT_STRTAB, .sh_offset = file->len};
    sections[SECTION_NAMES].sh_size = names->len;
    append(file, names->data, names->len);

    pad_to(file, 8);
    write_headers(file, pt_image_code_size(image), file->len);
    append(file, sections, sizeof sections);
    return file;
}
