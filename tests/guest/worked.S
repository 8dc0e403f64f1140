// Functions of one block each, small enough to work out their statistics by hand;
// tests/cli/test_metrics.py has the working.
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) ret; .size name, . - name

FUNCTION(_start)
        .irp function, folded, in_memory, crowded, extended, classify, indexed
        mv a0, sp
        li a1, 0
        call \function
        .endr
        li a0, 0
        li a7, 93
        ecall
        .size _start, . - _start

FUNCTION(folded)
        addi a0, a0, 1
        addi a0, a0, 2
END(folded)

FUNCTION(in_memory)
        add s9, s10, s11
END(in_memory)

FUNCTION(crowded)
        addi s9, a0, 1
        addi s10, a0, 2
        addi s11, a0, 3
        sd a0, -8(sp)
        li s9, 0
        li s10, 0
        li s11, 0
END(crowded)

FUNCTION(extended)
        lw a0, 0(sp)
        sext.w a0, a0
END(extended)

FUNCTION(classify)
        fclass.d a0, fa0
END(classify)

FUNCTION(indexed)
        slli a1, a1, 32
        srli a1, a1, 29
        add a1, a1, a0
END(indexed)
