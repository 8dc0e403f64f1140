#include "debug/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"

ElfFile *elf_file_borrow(int fd, const char *path, GError **error)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (!elf || elf_kind(elf) != ELF_K_ELF) {
        elf_end(elf);
        (void)fail(error, "%s: not an ELF file", path);
        return NULL;
    }
    ElfFile *file = g_new(ElfFile, 1);
    *file = (ElfFile){.elf = elf,
                      .path = g_strdup(path),
                      .own_fd = -1,
                      .buffers = g_ptr_array_new_with_free_func(g_free)};
    return file;
}

ElfFile *elf_file_open(const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        (void)fail(error, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    ElfFile *file = elf_file_borrow(fd, path, error);
    if (file)
        file->own_fd = fd;
    else
        close(fd);
    return file;
}

void elf_file_drop_descriptor(ElfFile *file)
{
    if (file && file->own_fd >= 0 && elf_cntl(file->elf, ELF_C_FDREAD) == 0) {
        close(file->own_fd);
        file->own_fd = -1;
    }
}

void elf_file_free(ElfFile *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    if (file->own_fd >= 0)
        close(file->own_fd);
    g_ptr_array_unref(file->buffers);
    g_free(file->path);
    g_free(file);
}

bool elf_file_section_at(const ElfFile *file, size_t index, ElfSection *section)
{
    Elf_Scn *found = elf_getscn(file->elf, index);
    if (!found || !gelf_getshdr(found, &section->header))
        return false;
    size_t names;
    section->name = elf_getshdrstrndx(file->elf, &names) == 0
                        ? elf_strptr(file->elf, names, section->header.sh_name)
                        : NULL;
    Elf_Data *data = elf_getdata(found, NULL);
    section->data = data && data->d_buf && data->d_size ? data : NULL;
    return true;
}

bool elf_file_section(const ElfFile *file, const char *name, ElfSection *section)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    for (Elf_Scn *each = NULL; (each = elf_nextscn(file->elf, each));) {
        GElf_Shdr header;
        if (gelf_getshdr(each, &header) &&
            g_strcmp0(elf_strptr(file->elf, names, header.sh_name), name) == 0)
            return elf_file_section_at(file, elf_ndxscn(each), section);
    }
    return false;
}

ElfBytes elf_file_bytes(const ElfFile *file, const char *name)
{
    ElfSection section;
    if (!elf_file_section(file, name, &section) || !section.data)
        return (ElfBytes){.name = name};
    return (ElfBytes){name, section.data->d_buf, section.data->d_size};
}

bool elf_file_set_contents(Elf_Scn *section, const void *bytes, size_t size)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !gelf_getshdr(section, &header))
        return false;
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    header.sh_size = size;
    *data = (Elf_Data){(void *)bytes, ELF_T_BYTE, EV_CURRENT, size, .d_align = 1};
    return gelf_update_shdr(section, &header);
}

/* The headers of a file whose section 1 is of names, and whose others hold one byte for now. */
static GString *compose_headers(const ElfBytes *sections, unsigned count)
{
    enum { FIRST = 2 };
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_version = EV_CURRENT,
        .e_shoff = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = FIRST + count,
        .e_shstrndx = 1};
    g_autofree Elf64_Shdr *table = g_new0(Elf64_Shdr, header.e_shnum);
    size_t table_size = header.e_shnum * sizeof *table;
    g_autoptr(GString) names = g_string_new_len("", 1);
    for (unsigned i = 0; i < count; i++) {
        table[FIRST + i] =
            (Elf64_Shdr){names->len, sections[i].size ? SHT_PROGBITS : SHT_NOBITS, .sh_size = 1};
        g_string_append_len(names, sections[i].name, (gssize)strlen(sections[i].name) + 1);
    }
    table[1] =
        (Elf64_Shdr){0, SHT_STRTAB, .sh_offset = sizeof header + table_size, .sh_size = names->len};
    GString *image = g_string_new_len((const char *)&header, sizeof header);
    g_string_append_len(image, (const char *)table, (gssize)table_size);
    return g_string_append_len(image, names->str, (gssize)names->len);
}

ElfFile *elf_file_compose(const ElfBytes *sections, unsigned count)
{
    GString *image = compose_headers(sections, count);
    ElfFile *file = g_new(ElfFile, 1);
    *file = (ElfFile){.elf = elf_memory(image->str, image->len),
                      .own_fd = -1,
                      .buffers = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(file->buffers, g_string_free(image, false));
    Elf_Scn *section = elf_getscn(file->elf, 1);
    for (unsigned i = 0; i < count && (section = elf_nextscn(file->elf, section)); i++)
        if (sections[i].size)
            elf_file_set_contents(section, sections[i].bytes, sections[i].size);
    return file;
}

static char *in_hex(const char *bytes, size_t size)
{
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", (uint8_t)bytes[i]);
    return g_string_free(hex, false);
}

/* In hex, or NULL. */
static char *read_build_id(const ElfFile *file)
{
    ElfSection notes;
    GElf_Nhdr note;
    size_t name;
    size_t id;
    if (!elf_file_section(file, ".note.gnu.build-id", &notes) || !notes.data ||
        !gelf_getnote(notes.data, 0, &note, &name, &id) || note.n_type != NT_GNU_BUILD_ID ||
        note.n_descsz < 2)
        return NULL;
    return in_hex((const char *)notes.data->d_buf + id, note.n_descsz);
}

char *elf_file_identity(const ElfFile *file)
{
    char *build_id = read_build_id(file);
    if (build_id)
        return build_id;
    size_t size = 0;
    const char *contents = elf_rawfile(file->elf, &size);
    g_autofree char *hash =
        g_compute_checksum_for_data(G_CHECKSUM_SHA1, (const guchar *)contents, size);
    return g_strconcat("sha1:", hash, NULL);
}

/* The CRC-32 that .gnu_debuglink holds. */
static uint32_t checksum(const ElfFile *file)
{
    uint32_t table[256];
    for (uint32_t byte = 0; byte < G_N_ELEMENTS(table); byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
    }
    size_t size = 0;
    const uint8_t *contents = (const uint8_t *)elf_rawfile(file->elf, &size);
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        sum = sum >> 8 ^ table[(sum ^ contents[i]) & 0xff];
    return ~sum;
}

/* The debug file's name and checksum, or NULL. */
static const char *read_debuglink(const ElfFile *file, uint32_t *sum)
{
    ElfSection link;
    if (!elf_file_section(file, ".gnu_debuglink", &link) || !link.data ||
        link.data->d_size <= sizeof *sum)
        return NULL;
    const char *name = link.data->d_buf;
    size_t room = link.data->d_size - sizeof *sum;
    memcpy(sum, name + room, sizeof *sum);
    return memchr(name, '\0', room) ? name : NULL;
}

static void add_build_id_places(GPtrArray *places, const char *build_id, const char *sysroot)
{
    const char *roots[] = {sysroot, ""};
    for (size_t i = !sysroot; i < G_N_ELEMENTS(roots); i++)
        g_ptr_array_add(places, g_strdup_printf("%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug",
                                                roots[i], build_id, build_id + 2));
}

static void add_link_places(GPtrArray *places, const char *path, const char *link,
                            const char *sysroot)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_ptr_array_add(places, g_build_filename(folder, link, NULL));
    g_ptr_array_add(places, g_build_filename(folder, ".debug", link, NULL));
    if (sysroot && g_str_has_prefix(folder, sysroot))
        g_ptr_array_add(
            places, g_build_filename(sysroot, DEBUG_FOLDER, folder + strlen(sysroot), link, NULL));
    g_ptr_array_add(places, g_build_filename(DEBUG_FOLDER, folder, link, NULL));
}

/* The first other file that has the build id or, if that is NULL, the checksum. */
static ElfFile *open_match(const ElfFile *file, const GPtrArray *places, const char *build_id,
                           uint32_t sum)
{
    for (unsigned i = 0; i < places->len; i++) {
        if (strcmp(places->pdata[i], file->path) == 0)
            continue;
        g_autoptr(ElfFile) debug = elf_file_open(places->pdata[i], NULL);
        if (!debug)
            continue;
        g_autofree char *its_id = read_build_id(debug);
        if (build_id ? g_strcmp0(its_id, build_id) == 0 : checksum(debug) == sum)
            return g_steal_pointer(&debug);
    }
    return NULL;
}

ElfFile *elf_file_open_debug(const ElfFile *file, const char *sysroot)
{
    g_autofree char *build_id = read_build_id(file);
    uint32_t sum = 0;
    const char *link = read_debuglink(file, &sum);
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    if (build_id)
        add_build_id_places(places, build_id, sysroot);
    if (link)
        add_link_places(places, file->path, link, sysroot);
    return open_match(file, places, build_id, sum);
}

ElfFile *elf_file_open_supplement(const ElfFile *file, const char *sysroot, const char **name)
{
    ElfSection link;
    *name = NULL;
    if (!elf_file_section(file, ".gnu_debugaltlink", &link) || !link.data)
        return NULL;
    size_t id = strnlen(link.data->d_buf, link.data->d_size) + 1;
    if (id + 2 > link.data->d_size)
        return NULL;
    *name = link.data->d_buf;
    g_autofree char *build_id = in_hex(*name + id, link.data->d_size - id);
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    add_build_id_places(places, build_id, sysroot);
    if (sysroot && g_path_is_absolute(*name))
        g_ptr_array_add(places, g_build_filename(sysroot, *name, NULL));
    g_ptr_array_add(places,
                    g_build_filename(g_path_is_absolute(*name) ? "/" : folder, *name, NULL));
    return open_match(file, places, build_id, 0);
}
