#include "debug/go_table.h"

#include "base/bytes.h"

/* The offsets count from the section's start. */
typedef struct {
    uint32_t magic;
    uint8_t unused[3], pointer_size;
    uint64_t function_count, file_count;
    uint64_t text; /* the address that functions' starts count from */
    uint64_t names, units, files, lines, functions;
} Header;

/* Go 1.18 and 1.20 differ in the last bit, and in nothing that is read here. */
#define MAGIC UINT32_C(0xfffffff1)

static ByteReader skip(ByteReader reader, uint64_t offset)
{
    bytes_take(&reader, offset);
    return reader;
}

/* At `functions`, each has its start and the offset from there of its record, and the end of the
 * last follows. A record repeats the start, and then has the offset of its name in `names`. */
void go_table_visit(const uint8_t *section, size_t size, GoFunctionVisitor *visit, void *context)
{
    Header header;
    if (size < sizeof header)
        return;
    memcpy(&header, section, sizeof header);
    if ((header.magic | 1) != MAGIC || header.pointer_size != sizeof(uint64_t) || !header.text)
        return;
    ByteReader names = skip(bytes_reader(section, size), header.names);
    ByteReader records = skip(bytes_reader(section, size), header.functions), list = records;
    uint64_t start = bytes_number(&list, sizeof(uint32_t));
    for (uint64_t i = 0; i < header.function_count; i++) {
        ByteReader record = skip(records, bytes_number(&list, sizeof(uint32_t)) + sizeof(uint32_t));
        ByteReader text = skip(names, bytes_number(&record, sizeof(uint32_t)));
        const char *name = bytes_string(&text);
        uint64_t end = bytes_number(&list, sizeof(uint32_t));
        if (list.failed || record.failed || text.failed || end < start)
            return;
        if (end > start)
            visit(header.text + start, end - start, name, context);
        start = end;
    }
}
