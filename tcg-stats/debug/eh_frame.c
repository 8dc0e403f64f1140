#include "debug/eh_frame.h"

#include "base/bytes.h"

#include <dwarf.h>

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };

static uint64_t read_encoded(ByteReader *reader, unsigned encoding)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return bytes_number(reader, 8);
    case DW_EH_PE_udata4:
        return bytes_number(reader, 4);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)bytes_number(reader, 4);
    default:
        reader->failed = true;
        return 0;
    }
}

/* Takes one entry, less its length. */
static ByteReader take_entry(ByteReader *section)
{
    size_t length = bytes_number(section, 4);
    const void *entry = bytes_take(section, length);
    return bytes_reader(entry, entry ? length : 0);
}

/* How the frame entries that share the common entry at the start of `rest` encode addresses. */
static unsigned address_encoding(ByteReader rest)
{
    ByteReader common = take_entry(&rest);
    if (bytes_number(&common, 4) != 0)
        return DW_EH_PE_omit;
    uint64_t version = bytes_number(&common, 1);
    const char *augmentation = bytes_string(&common);
    if (augmentation[0] != 'z')
        return DW_EH_PE_absptr;
    bytes_leb128(&common); /* code alignment */
    bytes_leb128(&common); /* data alignment */
    if (version == 1)      /* the return address register */
        bytes_take(&common, 1);
    else
        bytes_leb128(&common);
    bytes_leb128(&common); /* the size of what follows */

    for (const char *letter = augmentation + 1; *letter && !common.failed; letter++) {
        if (*letter == 'R')
            return bytes_number(&common, 1);
        if (*letter == 'L')
            bytes_take(&common, 1);
        else if (*letter == 'P')
            read_encoded(&common, bytes_number(&common, 1));
    }
    return common.failed ? DW_EH_PE_omit : DW_EH_PE_absptr;
}

void eh_frame_visit(const uint8_t *section, size_t size, uint64_t address, EhFrameVisitor *visit,
                    void *context)
{
    size_t known_common = SIZE_MAX;
    unsigned encoding = DW_EH_PE_omit;
    for (ByteReader rest = bytes_reader(section, size); rest.left;) {
        size_t offset = size - rest.left + 4;
        ByteReader entry = take_entry(&rest);
        size_t back = bytes_number(&entry, 4);
        if (back == 0 || back > offset)
            continue;
        if (offset - back != known_common) {
            known_common = offset - back;
            encoding = address_encoding(bytes_reader(section + known_common, size - known_common));
        }
        uint64_t start = read_encoded(&entry, encoding);
        uint64_t length = read_encoded(&entry, encoding);
        if (entry.failed)
            continue;
        if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
            visit(start + address + offset + 4, length, context);
        else if ((encoding & BASE_MASK) == DW_EH_PE_absptr)
            visit(start, length, context);
    }
}
