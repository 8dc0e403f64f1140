#include "emu/aarch64/base/routines.h"

#include "emu/aarch64/base/decode.h"
#include "emu/aarch64/isa/registers.h"
#include "ir/eval.h"

#include <glib.h>
#include <string.h>

/* --- Atomics --- */

typedef struct {
    uint64_t words[2];
} Quad;

IrAtomic a64_atomic_of(uint32_t word)
{
    static const IrAtomic atomics[] = {IR_ATOMIC_ADD,  IR_ATOMIC_AND, IR_ATOMIC_XOR,
                                       IR_ATOMIC_OR,   IR_ATOMIC_MAX, IR_ATOMIC_MIN,
                                       IR_ATOMIC_MAXU, IR_ATOMIC_MINU};
    return a64_bit(word, 15) ? IR_ATOMIC_SWAP : atomics[a64_field(word, 12, 3)];
}

/* What to store over `old`, which is `size` bytes long. False if nothing. */
static bool replace(const IrRoutineCall *call, Quad old, unsigned size, Quad *fresh)
{
    const uint64_t *globals = call->cpu->globals;
    if (a64_base_row(call->imm)->form != A64_FORM_update) {
        *fresh = (Quad){{call->args[1], globals[A64_SECOND_HALF]}};
        return !memcmp(old.words, &globals[A64_EXPECTED], size);
    }
    unsigned spare = 64 - 8 * size;
    uint64_t result = ir_eval_atomic(a64_atomic_of(call->imm), false, old.words[0] << spare,
                                     call->args[1] << spare);
    *fresh = (Quad){{result >> spare}};
    return true;
}

/* One that stores nothing writes back what it found, and so faults where any other would. */
uint64_t a64_run_atomic(IrRoutineCall *call)
{
    bool is_exclusive = a64_base_row(call->imm)->form == A64_FORM_store_exclusive, stores;
    unsigned size = 1U << (a64_atomic_size(call->imm) + a64_is_atomic_pair(call->imm));
    uint64_t address = call->args[0];
    Quad old = {0}, guess, fresh;
    if (is_exclusive && !address)
        return false;
    if (call->announce)
        call->announce(call, address, size);
    bool reached = call->copy(old.words, (const void *)address, size);
    do {
        guess = old;
        stores = replace(call, old, size, &fresh);
        reached = reached && call->exchange((void *)address, old.words,
                                            stores ? fresh.words : guess.words, size);
    } while (reached && memcmp(old.words, guess.words, size) != 0);

    call->end = reached ? IR_ROUTINE_DONE : IR_ROUTINE_FAULTED;
    for (unsigned at = 0; reached && stores && call->trace && at < size; at += 8)
        call->trace(call, address + at, fresh.words[at / 8], MIN(size, 8));
    memcpy(&call->cpu->vectors[A64_HIGH_WORD_AT], &old.words[1], sizeof old.words[1]);
    return is_exclusive ? stores : old.words[0];
}

/* --- The rest --- */

uint64_t a64_run_crc(IrRoutineCall *call)
{
    static const uint32_t polynomial = 0xedb88320;
    unsigned bits = 8U << a64_field(call->imm, 10, 2);
    uint64_t sum = (uint32_t)call->args[0] ^ (call->args[1] & a64_low_bits(bits));
    while (bits--)
        sum = sum >> 1 ^ (sum & 1 ? polynomial : 0);
    return sum;
}

uint64_t a64_read_fpsr(IrRoutineCall *call)
{
    return a64_fpsr(call->cpu) & ~(uint32_t)A64_FPSR_IEEE;
}

uint64_t a64_write_fpsr(IrRoutineCall *call)
{
    a64_set_fpsr(call->cpu, (uint32_t)call->args[0]);
    return 0;
}

uint64_t a64_read_word(IrRoutineCall *call)
{
    uint64_t word;
    memcpy(&word, &call->cpu->vectors[call->args[0]], sizeof word);
    return word;
}
