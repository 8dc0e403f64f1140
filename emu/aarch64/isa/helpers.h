/* The C functions that generated code calls, as indexes into IrGuest.helpers. */
#ifndef EMU_AARCH64_ISA_HELPERS_H
#define EMU_AARCH64_ISA_HELPERS_H

enum {
    A64_HELP_CLOCK,
    A64_HELP_READ_FPSR,
    A64_HELP_WRITE_FPSR,
    A64_HELP_CRC,
    A64_HELP_SWAP_PAIR,
    A64_HELP_STORE_PAIR,
    A64_HELP_READ_WORD, /* of IrCpu.vectors, at the offset in its first argument */
    A64_HELP_VECTOR,
    A64_HELP_VECTOR_LOADS, /* by the size of the elements */
    A64_HELP_VECTOR_STORES = A64_HELP_VECTOR_LOADS + 4,
    A64_HELPER_COUNT = A64_HELP_VECTOR_STORES + 4
};

#endif
