/* The layout of a jitdump file, in which a JIT compiler tells perf of the code that it makes. A
 * header is followed by records, each starting with a DumpRecord. */
#ifndef DEBUG_JITDUMP_H
#define DEBUG_JITDUMP_H

#include <stdint.h>

enum { DUMP_MAGIC = 0x4a695444, DUMP_VERSION = 1 };

typedef struct {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
} DumpHeader;

enum { DUMP_CODE_LOAD, DUMP_CODE_MOVE };

typedef struct {
    uint32_t kind, size;
    uint64_t time;
} DumpRecord;

/* The name and the code follow it. */
typedef struct {
    DumpRecord record;
    uint32_t pid, tid;
    uint64_t address, code_address, code_size, index;
} DumpLoad;

typedef struct {
    DumpRecord record;
    uint32_t pid, tid;
    uint64_t address, old_code_address, code_address, code_size, index;
} DumpMove;

#endif
