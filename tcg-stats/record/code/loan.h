/* A region is recorded once, with the counters of the address space that made it. A space that
 * borrows the region gives it counters of its own, and a loan says which those stand for. */
#ifndef RECORD_CODE_LOAN_H
#define RECORD_CODE_LOAN_H

#include <stdint.h>

typedef struct {
    uint32_t first, count; /* in the borrower's space */
    uint32_t lender;       /* a space, from rec_space */
    uint32_t lenders_first;
} RecLoan;

#endif
