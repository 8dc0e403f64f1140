#include "emu/aarch64/base/routines.h"

#include "emu/aarch64/base/decode.h"
#include "emu/aarch64/isa/registers.h"

#include <glib.h>
#include <string.h>

uint64_t a64_exchange_pair(IrRoutineCall *call)
{
    const uint64_t *expected = &call->cpu->globals[A64_EXPECTED];
    uint64_t address = call->args[0], old[2] = {expected[0], expected[1]};
    uint64_t fresh[2] = {call->args[1], call->cpu->globals[A64_SECOND_HALF]};
    bool is_exclusive = a64_base_row(call->imm)->form == A64_FORM_store_exclusive;
    if (is_exclusive && !address)
        return false;
    if (call->announce)
        call->announce(call, address, sizeof old);
    bool reached = call->exchange((void *)address, old, fresh);
    bool stored = reached && !memcmp(old, expected, sizeof old);

    call->end = reached ? IR_ROUTINE_DONE : IR_ROUTINE_FAULTED;
    if (reached && call->trace_exchange)
        call->trace_exchange(call, address, old, stored ? fresh : NULL);
    memcpy(&call->cpu->vectors[A64_HIGH_WORD_AT], &old[1], sizeof old[1]);
    return is_exclusive ? stored : old[0];
}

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
