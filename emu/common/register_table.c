#include "emu/common/register_table.h"

#include <stdlib.h>
#include <string.h>

static GStrv expand(const char *names)
{
    g_auto(GStrv) words = g_strsplit(names, " ", -1);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (char **word = words; *word; word++) {
        const char *dots = strstr(*word, "..");
        if (!dots) {
            g_strv_builder_add(all, *word);
            continue;
        }
        int stem = (int)strcspn(*word, G_CSET_DIGITS);
        for (long i = strtol(*word + stem, NULL, 10); i <= strtol(dots + 2, NULL, 10); i++) {
            g_autofree char *name = g_strdup_printf("%.*s%ld", stem, *word, i);
            g_strv_builder_add(all, name);
        }
    }
    return g_strv_builder_end(all);
}

GArray *registers_list(const RegisterTable *table, uint64_t features)
{
    GArray *list = g_array_new(false, false, sizeof(Register));
    for (const RegisterRow *row = table->rows; row->names; row++) {
        g_auto(GStrv) names = expand(row->names);
        for (unsigned i = 0; names[i] && !(row->needs & ~features); i++) {
            Register reg = {"", row, row->first + i, row->size ?: table->vector_size()};
            g_strlcpy(reg.name, names[i], sizeof reg.name);
            g_array_append_val(list, reg);
        }
    }
    return list;
}

void register_read(const Register *reg, const IrCpu *cpu, void *value)
{
    const RegisterRow *row = reg->row;
    if (!row->size) {
        memcpy(value, cpu->vectors + (size_t)reg->number * reg->size, reg->size);
        return;
    }
    uint64_t word = row->get ? row->get(cpu, reg->number) : cpu->globals[reg->number];
    memcpy(value, &word, reg->size);
}

void register_write(const Register *reg, IrCpu *cpu, const void *value)
{
    const RegisterRow *row = reg->row;
    if (!row->size) {
        memcpy(cpu->vectors + (size_t)reg->number * reg->size, value, reg->size);
        return;
    }
    uint64_t word = 0;
    memcpy(&word, value, reg->size);
    if (!row->get)
        cpu->globals[reg->number] = word;
    else if (row->set)
        row->set(cpu, reg->number, word);
}

static const Register *find(const GArray *registers, const char *name)
{
    for (unsigned i = 0; i < registers->len; i++)
        if (strcmp(g_array_index(registers, Register, i).name, name) == 0)
            return &g_array_index(registers, Register, i);
    return NULL;
}

bool registers_append_note(GByteArray *out, const GArray *registers, const RegisterNote *note,
                           const IrCpu *cpu)
{
    g_auto(GStrv) names = expand(note->names);
    for (char **name = names; *name; name++) {
        uint8_t value[REGISTER_MAX_BYTES] = {0};
        const Register *reg = find(registers, *name);
        if (reg)
            register_read(reg, cpu, value);
        else if (strcmp(*name, "-") != 0)
            return false;
        g_byte_array_append(out, value, reg ? reg->size : sizeof(uint32_t));
    }
    return true;
}
