/* An instruction's text and description, from whichever part of the table has it. */
#include "emu/aarch64/aarch64.h"
#include "emu/aarch64/base/text.h"
#include "emu/aarch64/vector/text.h"

#include <glib.h>
#include <string.h>

/* One that is cut short reads as an undefined one. */
static uint32_t word_of(const uint8_t *bytes, size_t size)
{
    uint32_t word = UINT32_MAX;
    if (size >= sizeof word)
        memcpy(&word, bytes, sizeof word);
    return word;
}

static bool decode_vector(uint32_t word, A64vInsn *insn)
{
    return a64v_owns(word) && a64v_decode(word, insn);
}

size_t aarch64_disassemble(const uint8_t *bytes, size_t size, uint64_t pc, char *text, size_t room)
{
    uint32_t word = word_of(bytes, size);
    const A64Row *row = a64_base_row(word);
    A64vInsn insn;
    if (size < A64_INSN_BYTES)
        return 0;
    if (row)
        a64_base_text(row, word, pc, text, room);
    else if (decode_vector(word, &insn))
        a64v_disassemble(&insn, text, room);
    else
        g_snprintf(text, room, ".inst 0x%08x", word);
    return A64_INSN_BYTES;
}

InsnDescription aarch64_describe(const uint8_t *bytes, size_t size)
{
    uint32_t word = word_of(bytes, size);
    const A64Row *row = a64_base_row(word);
    A64vInsn insn;
    if (row)
        return (InsnDescription){row->name, a64_extension_names[row->extension], row->class};
    if (decode_vector(word, &insn))
        return a64v_describe(&insn);
    return (InsnDescription){"undefined", a64_extension_names[A64_EXT_BASE], INSN_SYSTEM};
}

bool aarch64_target(const uint8_t *bytes, size_t size, uint64_t pc, uint64_t *target)
{
    uint32_t word = word_of(bytes, size);
    const A64Row *row = a64_base_row(word);
    *target = a64_target(word, pc);
    return row && (row->form == A64_FORM_jump || row->class == INSN_BRANCH);
}
