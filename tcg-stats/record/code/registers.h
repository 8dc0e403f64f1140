/* What -vartrace regs records, at REC_REGS_SITE. */
#ifndef RECORD_CODE_REGISTERS_H
#define RECORD_CODE_REGISTERS_H

#include "ir/ir.h"

/* How many globals are recorded as registers. A guest that has its floats in the vector globals has
 * the first word of each of those too. */
static inline unsigned rec_register_count(const IrGuest *guest)
{
    for (unsigned i = 0; i < guest->global_count; i++)
        if (guest->globals[i].class == IR_CLASS_FLOAT)
            return guest->global_count;
    return guest->global_count + (guest->vector_bytes ? IR_VECTOR_GLOBALS : 0);
}

#endif
