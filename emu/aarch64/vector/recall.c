#include "emu/aarch64/vector/recall.h"

#include <glib.h>
#include <stdatomic.h>

enum { SLOT_BITS = 12, TRIES = 4, FREE = 0, CLAIMED = 1 /* neither is an instruction */ };

/* A slot is written once, so a reader needs no lock. */
static struct Slot {
    _Atomic uint32_t bits;
    A64vInsn insn;
} slots[(1 << SLOT_BITS) + TRIES];

const A64vInsn *a64v_recall(uint32_t bits, A64vInsn *spare)
{
    struct Slot *first = &slots[bits * 0x9e3779b9U >> (32 - SLOT_BITS)];
    for (struct Slot *slot = first; slot < first + TRIES; slot++)
        if (slot->bits == bits)
            return &slot->insn;
    if (!a64v_decode(bits, spare))
        g_assert_not_reached();
    for (struct Slot *slot = first; slot < first + TRIES; slot++) {
        if (slot->bits == FREE &&
            atomic_compare_exchange_strong(&slot->bits, &(uint32_t){FREE}, CLAIMED)) {
            slot->insn = *spare;
            slot->bits = bits;
            break;
        }
    }
    return spare;
}
