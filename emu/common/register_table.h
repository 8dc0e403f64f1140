/* A guest's registers as gdb and core files have them. Every RegisterTable is static.
 *
 * In a list of *names* spaces separate the words, and "x0..30" stands for x0 to x30. */
#ifndef EMU_COMMON_REGISTER_TABLE_H
#define EMU_COMMON_REGISTER_TABLE_H

#include "ir/ir.h"

#include <glib.h>

enum { REGISTER_MAX_BYTES = 128 };

/* Registers that are alike, numbered from `first`. They are vectors if `size` is 0, are reached
 * through `get` and `set` if there is a `get`, and are otherwise globals. */
typedef struct {
    const char *feature; /* gdb's name for their group */
    const char *names;
    const char *type; /* as in gdb's target descriptions */
    unsigned size, first;
    uint64_t (*get)(const IrCpu *cpu, unsigned number);
    void (*set)(IrCpu *cpu, unsigned number, uint64_t value);
    uint64_t needs; /* of CpuModel.features */
} RegisterRow;

/* One of a thread's notes in a core file. NT_PRSTATUS's registers follow its other fields. */
typedef struct {
    uint32_t type;
    const char *owner;
    const char *names; /* in which "-" is four bytes of padding */
} RegisterNote;

typedef struct {
    const char *architecture; /* gdb's name */
    /* The first feature has the general registers. Both lists end with zeros. */
    const RegisterRow *rows;
    const RegisterNote *notes; /* NT_PRSTATUS first */
    uint32_t core_flags;       /* e_flags */
    unsigned (*vector_size)(void);
    /* Appends the definition of the vectors' type, in XML. */
    void (*define_vector)(GString *xml);
} RegisterTable;

typedef struct {
    char name[16];
    const RegisterRow *row;
    unsigned number, size;
} Register;

/* An array of the Registers that a processor with these features has, in gdb's order. The caller
 * frees it. */
GArray *registers_list(const RegisterTable *table, uint64_t features);

/* A value is `size` bytes, little-endian. */
void register_read(const Register *reg, const IrCpu *cpu, void *value);
void register_write(const Register *reg, IrCpu *cpu, const void *value);

/* Appends the registers of a note. False if the processor lacks one of them. */
bool registers_append_note(GByteArray *out, const GArray *registers, const RegisterNote *note,
                           const IrCpu *cpu);

#endif
