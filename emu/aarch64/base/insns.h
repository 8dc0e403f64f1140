/* The instructions other than floating point and Advanced SIMD, in the manual's encoding groups.
 * The decoder, the disassembler and the reports' classes all derive from this table.
 *
 *     ROW(name, pattern, operands, form, class, options...)
 *
 * The first row that fits a word is taken, so an alias stands before its instruction, and so do the
 * encodings that are RESERVED. A pattern runs from bit 31 down, and a dot is either bit. The
 * operands are as objdump prints them, and text.c says what stands in angle brackets. The form
 * names the function that translates it. The options are WHEN(a test in decode.c) and
 * NEEDS(an extension). */
#ifndef EMU_AARCH64_BASE_INSNS_H
#define EMU_AARCH64_BASE_INSNS_H

/* clang-format off */
#define A64_IMMEDIATE_ROWS \
    ROW("adr",   "0.. 10000 ................... .....",      "<Xd>, <adr>",                   address_of, INTEGER) \
    ROW("adrp",  "1.. 10000 ................... .....",      "<Xd>, <adr>",                   address_of, INTEGER) \
    ROW("mov",   ".00 100010 0 000000000000 11111 .....",    "<Rd|sp>, <Rn|sp>",              add_immediate, INTEGER) \
    ROW("mov",   ".00 100010 0 000000000000 ..... 11111",    "<Rd|sp>, <Rn|sp>",              add_immediate, INTEGER) \
    ROW("add",   ".00 100010 . ............ ..... .....",    "<Rd|sp>, <Rn|sp>, <imm12>",     add_immediate, INTEGER) \
    ROW("cmn",   ".01 100010 . ............ ..... 11111",    "<Rn|sp>, <imm12>",              add_immediate, INTEGER) \
    ROW("adds",  ".01 100010 . ............ ..... .....",    "<Rd>, <Rn|sp>, <imm12>",        add_immediate, INTEGER) \
    ROW("sub",   ".10 100010 . ............ ..... .....",    "<Rd|sp>, <Rn|sp>, <imm12>",     add_immediate, INTEGER) \
    ROW("cmp",   ".11 100010 . ............ ..... 11111",    "<Rn|sp>, <imm12>",              add_immediate, INTEGER) \
    ROW("subs",  ".11 100010 . ............ ..... .....",    "<Rd>, <Rn|sp>, <imm12>",        add_immediate, INTEGER) \
    \
    RESERVED(    "... 100100 . ...... ...... ..... .....",   WHEN(has_no_mask)) \
    ROW("and",   ".00 100100 . ...... ...... ..... .....",   "<Rd|sp>, <Rn>, <mask>",         logic_immediate, INTEGER) \
    ROW("mov",   ".01 100100 . ...... ...... 11111 .....",   "<Rd|sp>, <mask>",               logic_immediate, INTEGER, WHEN(is_no_wide_move)) \
    ROW("orr",   ".01 100100 . ...... ...... ..... .....",   "<Rd|sp>, <Rn>, <mask>",         logic_immediate, INTEGER) \
    ROW("eor",   ".10 100100 . ...... ...... ..... .....",   "<Rd|sp>, <Rn>, <mask>",         logic_immediate, INTEGER) \
    ROW("tst",   ".11 100100 . ...... ...... ..... 11111",   "<Rn>, <mask>",                  logic_immediate, INTEGER) \
    ROW("ands",  ".11 100100 . ...... ...... ..... .....",   "<Rd>, <Rn>, <mask>",            logic_immediate, INTEGER) \
    \
    RESERVED(    "0.. 100101 1. ................ .....") \
    ROW("mov",   "..0 100101 .. ................ .....",     "<Rd>, <moved>",                 move_wide, INTEGER, WHEN(is_plain_move)) \
    ROW("movn",  ".00 100101 .. ................ .....",     "<Rd>, <imm16>",                 move_wide, INTEGER) \
    ROW("movz",  ".10 100101 .. ................ .....",     "<Rd>, <imm16>",                 move_wide, INTEGER) \
    ROW("movk",  ".11 100101 .. ................ .....",     "<Rd>, <imm16>",                 move_wide, INTEGER) \
    \
    RESERVED(    "1.. 10011. 0 ...... ...... ..... .....") \
    RESERVED(    "0.. 10011. 1 ...... ...... ..... .....") \
    RESERVED(    "0.. 100110 . 1..... ...... ..... .....") \
    RESERVED(    "0.. 10011. . ...... 1..... ..... .....") \
    ROW("asr",   ".00 100110 . ...... ...... ..... .....",   "<Rd>, <Rn>, <immr>",            bit_field, INTEGER, WHEN(reaches_top)) \
    ROW("sxtb",  ".00 100110 . 000000 000111 ..... .....",   "<Rd>, <Wn>",                    bit_field, INTEGER) \
    ROW("sxth",  ".00 100110 . 000000 001111 ..... .....",   "<Rd>, <Wn>",                    bit_field, INTEGER) \
    ROW("sxtw",  "100 100110 1 000000 011111 ..... .....",   "<Rd>, <Wn>",                    bit_field, INTEGER) \
    ROW("sbfiz", ".00 100110 . ...... ...... ..... .....",   "<Rd>, <Rn>, <field>",           bit_field, INTEGER, WHEN(moves_left)) \
    ROW("sbfx",  ".00 100110 . ...... ...... ..... .....",   "<Rd>, <Rn>, <field>",           bit_field, INTEGER) \
    ROW("bfc",   ".01 100110 . ...... ...... 11111 .....",   "<Rd>, <field>",                 bit_field, INTEGER, WHEN(moves_left)) \
    ROW("bfi",   ".01 100110 . ...... ...... ..... .....",   "<Rd>, <Rn>, <field>",           bit_field, INTEGER, WHEN(moves_left)) \
    ROW("bfxil", ".01 100110 . ...... ...... ..... .....",   "<Rd>, <Rn>, <field>",           bit_field, INTEGER) \
    ROW("lsr",   ".10 100110 . ...... ...... ..... .....",   "<Rd>, <Rn>, <immr>",            bit_field, INTEGER, WHEN(reaches_top)) \
    ROW("lsl",   ".10 100110 . ...... ...... ..... .....",   "<Rd>, <Rn>, <left>",            bit_field, INTEGER, WHEN(is_left_shift)) \
    ROW("uxtb",  "010 100110 0 000000 000111 ..... .....",   "<Rd>, <Wn>",                    bit_field, INTEGER) \
    ROW("uxth",  "010 100110 0 000000 001111 ..... .....",   "<Rd>, <Wn>",                    bit_field, INTEGER) \
    ROW("ubfiz", ".10 100110 . ...... ...... ..... .....",   "<Rd>, <Rn>, <field>",           bit_field, INTEGER, WHEN(moves_left)) \
    ROW("ubfx",  ".10 100110 . ...... ...... ..... .....",   "<Rd>, <Rn>, <field>",           bit_field, INTEGER) \
    ROW("ror",   ".00 100111 . 0..... ...... ..... .....",   "<Rd>, <Rn>, <imms>",            extract, INTEGER, WHEN(has_one_source)) \
    ROW("extr",  ".00 100111 . 0..... ...... ..... .....",   "<Rd>, <Rn>, <Rm>, <imms>",      extract, INTEGER)

#define A64_BRANCH_IF(name, bits) \
    ROW("b." name, "01010100 ................... 0" bits,    "<target>",                      branch_if, BRANCH)

#define A64_BRANCH_ROWS \
    ROW("b",     "000101 ..........................",        "<target>",                      jump, JUMP) \
    ROW("bl",    "100101 ..........................",        "<target>",                      jump, CALL) \
    A64_BRANCH_IF("eq", "0000") A64_BRANCH_IF("ne", "0001") A64_BRANCH_IF("cs", "0010") A64_BRANCH_IF("cc", "0011") \
    A64_BRANCH_IF("mi", "0100") A64_BRANCH_IF("pl", "0101") A64_BRANCH_IF("vs", "0110") A64_BRANCH_IF("vc", "0111") \
    A64_BRANCH_IF("hi", "1000") A64_BRANCH_IF("ls", "1001") A64_BRANCH_IF("ge", "1010") A64_BRANCH_IF("lt", "1011") \
    A64_BRANCH_IF("gt", "1100") A64_BRANCH_IF("le", "1101") A64_BRANCH_IF("al", "1110") A64_BRANCH_IF("nv", "1111") \
    ROW("cbz",   ".0110100 ................... .....",       "<Rd>, <target>",                branch_on_zero, BRANCH) \
    ROW("cbnz",  ".0110101 ................... .....",       "<Rd>, <target>",                branch_on_zero, BRANCH) \
    ROW("tbz",   ".0110110 ..... .............. .....",      "<Rd>, <bit>, <target>",         branch_on_bit, BRANCH) \
    ROW("tbnz",  ".0110111 ..... .............. .....",      "<Rd>, <bit>, <target>",         branch_on_bit, BRANCH) \
    ROW("br",    "1101011 0000 11111 000000 ..... 00000",    "<Xn>",                          jump_to, JUMP) \
    ROW("blr",   "1101011 0001 11111 000000 ..... 00000",    "<Xn>",                          jump_to, CALL) \
    ROW("ret",   "1101011 0010 11111 000000 11110 00000",    "",                              jump_to, RETURN) \
    ROW("ret",   "1101011 0010 11111 000000 ..... 00000",    "<Xn>",                          jump_to, RETURN) \
    ROW("svc",   "11010100 000 ................ 000 01",     "<code>",                        system_call, SYSTEM) \
    ROW("brk",   "11010100 001 ................ 000 00",     "<code>",                        breakpoint, SYSTEM) \
    ROW("hlt",   "11010100 010 ................ 000 00",     "<code>",                        undefined, SYSTEM) \
    ROW("udf",   "0000000000000000 ................",        "<udf>",                         undefined, SYSTEM)

/* Pointer authentication and branch target identification are among the hints. */
#define A64_HINT(name, bits, operands) \
    ROW(name,    "1101010100 0 00 011 0010" bits "11111",    operands,                        nothing, SYSTEM)
#define A64_CACHE(name, bits, operands, form, ...) \
    ROW(name,    "1101010100 0 01 011 0111" bits ".....",    operands ", <Xd>",               form, SYSTEM, __VA_ARGS__)
#define A64_READ(bits, operands, form, ...) \
    ROW("mrs",   "1101010100 1 11" bits ".....",             "<Xd>, " operands,               form, SYSTEM, __VA_ARGS__)
#define A64_READ_WRITE(bits, operands, form, ...) \
    A64_READ(bits, operands, form, __VA_ARGS__) \
    ROW("msr",   "1101010100 0 11" bits ".....",             operands ", <Xd>",               form, SYSTEM, __VA_ARGS__)

#define A64_SYSTEM_ROWS \
    ROW("nop",   "1101010100 0 00 011 0010 0000000 11111",   "",                              nothing, INTEGER) \
    A64_HINT("yield",     "0000001", "") A64_HINT("wfe",       "0000010", "") A64_HINT("wfi",     "0000011", "") \
    A64_HINT("sev",       "0000100", "") A64_HINT("sevl",      "0000101", "") A64_HINT("xpaclri", "0000111", "") \
    A64_HINT("pacia1716", "0001000", "") A64_HINT("pacib1716", "0001010", "") \
    A64_HINT("autia1716", "0001100", "") A64_HINT("autib1716", "0001110", "") \
    A64_HINT("esb",       "0010000", "") A64_HINT("psb",  "0010001", "csync") A64_HINT("tsb", "0010010", "csync") \
    A64_HINT("csdb",      "0010100", "") A64_HINT("clearbhb",  "0010110", "") \
    A64_HINT("paciaz",    "0011000", "") A64_HINT("paciasp",   "0011001", "") \
    A64_HINT("pacibz",    "0011010", "") A64_HINT("pacibsp",   "0011011", "") \
    A64_HINT("autiaz",    "0011100", "") A64_HINT("autiasp",   "0011101", "") \
    A64_HINT("autibz",    "0011110", "") A64_HINT("autibsp",   "0011111", "") \
    A64_HINT("bti",       "0100000", "") A64_HINT("bti",      "0100010", "c") \
    A64_HINT("bti",      "0100100", "j") A64_HINT("bti",     "0100110", "jc") \
    A64_HINT("hint",      ".......", "<hint>") \
    \
    ROW("clrex", "1101010100 0 00 011 0011 1111 010 11111",  "",                              clear_exclusive, ATOMIC) \
    ROW("clrex", "1101010100 0 00 011 0011 .... 010 11111",  "<crm>",                         clear_exclusive, ATOMIC) \
    ROW("ssbb",  "1101010100 0 00 011 0011 0000 100 11111",  "",                              nothing, SYSTEM) \
    ROW("pssbb", "1101010100 0 00 011 0011 0100 100 11111",  "",                              nothing, SYSTEM) \
    ROW("dsb",   "1101010100 0 00 011 0011 .... 100 11111",  "<barrier>",                     complete, SYSTEM) \
    ROW("dmb",   "1101010100 0 00 011 0011 .... 101 11111",  "<barrier>",                     order, SYSTEM) \
    ROW("isb",   "1101010100 0 00 011 0011 1111 110 11111",  "",                              nothing, SYSTEM) \
    ROW("isb",   "1101010100 0 00 011 0011 .... 110 11111",  "<crm>",                         nothing, SYSTEM) \
    ROW("msr",   "1101010100 0 00 011 0100 .... 001 11111",  "ssbs, <crm>",                   set_ssbs, SYSTEM, NEEDS(SSBS)) \
    \
    A64_CACHE("dc", "0100 001", "zva",   zero_line) \
    A64_CACHE("dc", "1010 001", "cvac",  clean_line) \
    A64_CACHE("dc", "1011 001", "cvau",  clean_line) \
    A64_CACHE("dc", "1100 001", "cvap",  clean_line, NEEDS(DPB)) \
    A64_CACHE("dc", "1110 001", "civac", clean_line) \
    A64_CACHE("ic", "0101 001", "ivau",  invalidate_line) \
    \
    A64_READ_WRITE("011 0100 0010 000", "nzcv",        move_nzcv) \
    A64_READ_WRITE("011 0100 0010 110", "ssbs",        move_ssbs, NEEDS(SSBS)) \
    A64_READ_WRITE("011 0100 0100 000", "fpcr",        move_fpcr) \
    A64_READ_WRITE("011 0100 0100 001", "fpsr",        move_fpsr) \
    A64_READ_WRITE("011 1101 0000 010", "tpidr_el0",   move_tpidr) \
    A64_READ(      "011 1101 0000 011", "tpidrro_el0", read_zero) \
    A64_READ(      "011 1110 0000 000", "cntfrq_el0",  read_frequency) \
    A64_READ(      "011 1110 0000 010", "cntvct_el0",  read_clock) \
    A64_READ(      "011 0000 0000 001", "ctr_el0",     read_cache_type) \
    A64_READ(      "011 0000 0000 111", "dczid_el0",   read_line_size) \
    A64_READ(      "000 0000 0... ...", "<id>",        read_id)

/* A load or store of one register has a row for each way of addressing. `top` is the size, 111 and
 * V; `opc` says what is done; and the names are those with a scaled and an unscaled offset. */
#define A64_ADDRESSED(scaled, unscaled, top, opc, rt, form, class, ...) \
    ROW(scaled,   top "01" opc "............ ..... .....",      rt ", <address>", form, class, __VA_ARGS__) \
    ROW(scaled,   top "00" opc "1 ..... .1.. 10 ..... .....",   rt ", <address>", form, class, __VA_ARGS__) \
    ROW(unscaled, top "00" opc "0 ......... 00 ..... .....",    rt ", <address>", form, class, __VA_ARGS__)
#define A64_INDEXED(scaled, unscaled, top, opc, rt, class, ...) \
    A64_ADDRESSED(scaled, unscaled, top, opc, rt, transfer, class, __VA_ARGS__) \
    ROW(scaled,   top "00" opc "0 ......... .1 ..... .....",    rt ", <address>", transfer, class, __VA_ARGS__)
#define A64_SINGLE(verb, suffix, size, opc, rt, class) \
    A64_INDEXED(verb "r" suffix, verb "ur" suffix, size "111 0", opc, rt, class) \
    ROW(verb "tr" suffix, size "111 0 00" opc "0 ......... 10 ..... .....", rt ", <address>", transfer, class)
#define A64_SINGLE_FLOAT(size, high, rt) \
    A64_INDEXED("str", "stur", size "111 1", high "0", rt, STORE, NEEDS(FP)) \
    A64_INDEXED("ldr", "ldur", size "111 1", high "1", rt, LOAD, NEEDS(FP))
#define A64_PAIR(top, rts, ...) \
    ROW("stnp",  top "000 0 ....... ..... ..... .....",      rts ", <address>",               transfer, STORE, __VA_ARGS__) \
    ROW("ldnp",  top "000 1 ....... ..... ..... .....",      rts ", <address>",               transfer, LOAD, __VA_ARGS__) \
    ROW("stp",   top "0.. 0 ....... ..... ..... .....",      rts ", <address>",               transfer, STORE, __VA_ARGS__) \
    ROW("ldp",   top "0.. 1 ....... ..... ..... .....",      rts ", <address>",               transfer, LOAD, __VA_ARGS__)

#define A64_ACCESS_ROWS \
    A64_SINGLE("st", "b",  "00", "00", "<Wd>", STORE) A64_SINGLE("ld", "b",  "00", "01", "<Wd>", LOAD) \
    A64_SINGLE("ld", "sb", "00", "10", "<Xd>", LOAD)  A64_SINGLE("ld", "sb", "00", "11", "<Wd>", LOAD) \
    A64_SINGLE("st", "h",  "01", "00", "<Wd>", STORE) A64_SINGLE("ld", "h",  "01", "01", "<Wd>", LOAD) \
    A64_SINGLE("ld", "sh", "01", "10", "<Xd>", LOAD)  A64_SINGLE("ld", "sh", "01", "11", "<Wd>", LOAD) \
    A64_SINGLE("st", "",   "10", "00", "<Wd>", STORE) A64_SINGLE("ld", "",   "10", "01", "<Wd>", LOAD) \
    A64_SINGLE("ld", "sw", "10", "10", "<Xd>", LOAD) \
    A64_SINGLE("st", "",   "11", "00", "<Xd>", STORE) A64_SINGLE("ld", "",   "11", "01", "<Xd>", LOAD) \
    A64_ADDRESSED("prfm", "prfum", "11 111 0", "10", "<prefetch>", nothing, SYSTEM) \
    A64_SINGLE_FLOAT("00", "0", "<bd>") A64_SINGLE_FLOAT("01", "0", "<hd>") A64_SINGLE_FLOAT("10", "0", "<sd>") \
    A64_SINGLE_FLOAT("11", "0", "<dd>") A64_SINGLE_FLOAT("00", "1", "<qd>") \
    \
    ROW("ldr",   "00 011 0 00 ................... .....",    "<Wd>, <address>",               transfer, LOAD) \
    ROW("ldr",   "01 011 0 00 ................... .....",    "<Xd>, <address>",               transfer, LOAD) \
    ROW("ldrsw", "10 011 0 00 ................... .....",    "<Xd>, <address>",               transfer, LOAD) \
    ROW("prfm",  "11 011 0 00 ................... .....",    "<prefetch>, <address>",         nothing, SYSTEM) \
    ROW("ldr",   "00 011 1 00 ................... .....",    "<sd>, <address>",               transfer, LOAD, NEEDS(FP)) \
    ROW("ldr",   "01 011 1 00 ................... .....",    "<dd>, <address>",               transfer, LOAD, NEEDS(FP)) \
    ROW("ldr",   "10 011 1 00 ................... .....",    "<qd>, <address>",               transfer, LOAD, NEEDS(FP)) \
    \
    A64_PAIR("00 101 0", "<Wd>, <Wa>") A64_PAIR("10 101 0", "<Xd>, <Xa>") \
    RESERVED(    "01 101 0 000 . ....... ..... ..... .....") \
    ROW("ldpsw", "01 101 0 0.. 1 ....... ..... ..... .....", "<Xd>, <Xa>, <address>",         transfer, LOAD) \
    A64_PAIR("00 101 1", "<sd>, <sa>", NEEDS(FP)) A64_PAIR("01 101 1", "<dd>, <da>", NEEDS(FP)) \
    A64_PAIR("10 101 1", "<qd>, <qa>", NEEDS(FP))

/* These have a row for a byte, one for a half word, and one for the rest. An M register is as wide
 * as the access. */
#define A64_SIZED(name, bits, operands, ...) \
    ROW(name "b", "00" bits, operands, __VA_ARGS__) \
    ROW(name "h", "01" bits, operands, __VA_ARGS__) \
    ROW(name,     "1." bits, operands, __VA_ARGS__)
#define A64_CAS(order, l, o0) \
    A64_SIZED("cas" order, "001000 1" l "1 ....." o0 "11111 ..... .....", "<Mm>, <Md>, [<Xn|sp>]", compare_and_swap, ATOMIC, NEEDS(LSE)) \
    ROW("casp" order,   "0. 001000 0" l "1 ....0" o0 "11111 ..... ....0", "<Pm>, <Pd>, [<Xn|sp>]", compare_and_swap, ATOMIC, NEEDS(LSE))
#define A64_UPDATE_IN_ORDER(name, ar, opc, rt, operands) \
    A64_SIZED(name, "111000" ar "1 ....." opc "00 ....." rt, operands "[<Xn|sp>]", update, ATOMIC, NEEDS(LSE))
#define A64_UPDATE(name, opc) \
    A64_UPDATE_IN_ORDER(name,      "00", opc, ".....", "<Mm>, <Md>, ") A64_UPDATE_IN_ORDER(name "l",  "01", opc, ".....", "<Mm>, <Md>, ") \
    A64_UPDATE_IN_ORDER(name "a",  "10", opc, ".....", "<Mm>, <Md>, ") A64_UPDATE_IN_ORDER(name "al", "11", opc, ".....", "<Mm>, <Md>, ")
#define A64_ARITHMETIC(name, opc) \
    A64_UPDATE_IN_ORDER("st" name, "00", opc, "11111", "<Mm>, ") A64_UPDATE_IN_ORDER("st" name "l", "01", opc, "11111", "<Mm>, ") \
    A64_UPDATE("ld" name, opc)

#define A64_ATOMIC_ROWS \
    A64_SIZED("stxr",  "001000 000 ..... 0 ..... ..... .....", "<Wm>, <Md>, [<Xn|sp>]",       store_exclusive, ATOMIC) \
    A64_SIZED("stlxr", "001000 000 ..... 1 ..... ..... .....", "<Wm>, <Md>, [<Xn|sp>]",       store_exclusive, ATOMIC) \
    A64_SIZED("ldxr",  "001000 010 ..... 0 ..... ..... .....", "<Md>, [<Xn|sp>]",             load_exclusive, ATOMIC) \
    A64_SIZED("ldaxr", "001000 010 ..... 1 ..... ..... .....", "<Md>, [<Xn|sp>]",             load_exclusive, ATOMIC) \
    ROW("stxp",     "1. 001000 001 ..... 0 ..... ..... .....", "<Wm>, <Md>, <Ma>, [<Xn|sp>]", store_exclusive, ATOMIC) \
    ROW("stlxp",    "1. 001000 001 ..... 1 ..... ..... .....", "<Wm>, <Md>, <Ma>, [<Xn|sp>]", store_exclusive, ATOMIC) \
    ROW("ldxp",     "1. 001000 011 ..... 0 ..... ..... .....", "<Md>, <Ma>, [<Xn|sp>]",       load_exclusive, ATOMIC) \
    ROW("ldaxp",    "1. 001000 011 ..... 1 ..... ..... .....", "<Md>, <Ma>, [<Xn|sp>]",       load_exclusive, ATOMIC) \
    A64_SIZED("stllr", "001000 100 ..... 0 ..... ..... .....", "<Md>, [<Xn|sp>]",             store_release, STORE, NEEDS(LOR)) \
    A64_SIZED("stlr",  "001000 100 ..... 1 ..... ..... .....", "<Md>, [<Xn|sp>]",             store_release, STORE) \
    A64_SIZED("ldlar", "001000 110 ..... 0 ..... ..... .....", "<Md>, [<Xn|sp>]",             load_acquire, LOAD, NEEDS(LOR)) \
    A64_SIZED("ldar",  "001000 110 11111 1 11111 ..... .....", "<Md>, [<Xn|sp>]",             load_acquire, LOAD) \
    A64_SIZED("ldapr", "111000 101 11111 1100 00 ..... .....", "<Md>, [<Xn|sp>]",             load_acquire, LOAD, NEEDS(LRCPC)) \
    A64_CAS("", "0", "0") A64_CAS("l", "0", "1") A64_CAS("a", "1", "0") A64_CAS("al", "1", "1") \
    A64_ARITHMETIC("add",  "0000") A64_ARITHMETIC("clr",  "0001") A64_ARITHMETIC("eor",  "0010") \
    A64_ARITHMETIC("set",  "0011") A64_ARITHMETIC("smax", "0100") A64_ARITHMETIC("smin", "0101") \
    A64_ARITHMETIC("umax", "0110") A64_ARITHMETIC("umin", "0111") A64_UPDATE("swp", "1000")

#define A64_CRC(name, sf, bits, rm) \
    ROW(name, sf "00 11010110 ..... 010" bits "..... .....", "<Wd>, <Wn>, " rm,               crc, INTEGER, NEEDS(CRC32))

#define A64_REGISTER_ROWS \
    RESERVED(    "0.. 01010 .. . ..... 1..... ..... .....") \
    ROW("and",   ".00 01010 .. 0 ..... ...... ..... .....",  "<Rd>, <Rn>, <shifted>",         logic, INTEGER) \
    ROW("bic",   ".00 01010 .. 1 ..... ...... ..... .....",  "<Rd>, <Rn>, <shifted>",         logic, INTEGER) \
    ROW("mov",   ".01 01010 00 0 ..... 000000 11111 .....",  "<Rd>, <Rm>",                    move, INTEGER) \
    ROW("orr",   ".01 01010 .. 0 ..... ...... ..... .....",  "<Rd>, <Rn>, <shifted>",         logic, INTEGER) \
    ROW("mvn",   ".01 01010 .. 1 ..... ...... 11111 .....",  "<Rd>, <shifted>",               logic, INTEGER) \
    ROW("orn",   ".01 01010 .. 1 ..... ...... ..... .....",  "<Rd>, <Rn>, <shifted>",         logic, INTEGER) \
    ROW("eor",   ".10 01010 .. 0 ..... ...... ..... .....",  "<Rd>, <Rn>, <shifted>",         logic, INTEGER) \
    ROW("eon",   ".10 01010 .. 1 ..... ...... ..... .....",  "<Rd>, <Rn>, <shifted>",         logic, INTEGER) \
    ROW("tst",   ".11 01010 .. 0 ..... ...... ..... 11111",  "<Rn>, <shifted>",               logic, INTEGER) \
    ROW("ands",  ".11 01010 .. 0 ..... ...... ..... .....",  "<Rd>, <Rn>, <shifted>",         logic, INTEGER) \
    ROW("bics",  ".11 01010 .. 1 ..... ...... ..... .....",  "<Rd>, <Rn>, <shifted>",         logic, INTEGER) \
    \
    RESERVED(    "0.. 01011 .. 0 ..... 1..... ..... .....") \
    RESERVED(    "... 01011 11 0 ..... ...... ..... .....") \
    ROW("add",   ".00 01011 .. 0 ..... ...... ..... .....",  "<Rd>, <Rn>, <shifted>",         add_shifted, INTEGER) \
    ROW("cmn",   ".01 01011 .. 0 ..... ...... ..... 11111",  "<Rn>, <shifted>",               add_shifted, INTEGER) \
    ROW("adds",  ".01 01011 .. 0 ..... ...... ..... .....",  "<Rd>, <Rn>, <shifted>",         add_shifted, INTEGER) \
    ROW("neg",   ".10 01011 .. 0 ..... ...... 11111 .....",  "<Rd>, <shifted>",               add_shifted, INTEGER) \
    ROW("sub",   ".10 01011 .. 0 ..... ...... ..... .....",  "<Rd>, <Rn>, <shifted>",         add_shifted, INTEGER) \
    ROW("cmp",   ".11 01011 .. 0 ..... ...... ..... 11111",  "<Rn>, <shifted>",               add_shifted, INTEGER) \
    ROW("negs",  ".11 01011 .. 0 ..... ...... 11111 .....",  "<Rd>, <shifted>",               add_shifted, INTEGER) \
    ROW("subs",  ".11 01011 .. 0 ..... ...... ..... .....",  "<Rd>, <Rn>, <shifted>",         add_shifted, INTEGER) \
    \
    RESERVED(    "... 01011 001 ..... ... 11. ..... .....") \
    RESERVED(    "... 01011 001 ..... ... 101 ..... .....") \
    ROW("add",   ".00 01011 001 ..... ... ... ..... .....",  "<Rd|sp>, <Rn|sp>, <extended>",  add_extended, INTEGER) \
    ROW("cmn",   ".01 01011 001 ..... ... ... ..... 11111",  "<Rn|sp>, <extended>",           add_extended, INTEGER) \
    ROW("adds",  ".01 01011 001 ..... ... ... ..... .....",  "<Rd>, <Rn|sp>, <extended>",     add_extended, INTEGER) \
    ROW("sub",   ".10 01011 001 ..... ... ... ..... .....",  "<Rd|sp>, <Rn|sp>, <extended>",  add_extended, INTEGER) \
    ROW("cmp",   ".11 01011 001 ..... ... ... ..... 11111",  "<Rn|sp>, <extended>",           add_extended, INTEGER) \
    ROW("subs",  ".11 01011 001 ..... ... ... ..... .....",  "<Rd>, <Rn|sp>, <extended>",     add_extended, INTEGER) \
    \
    ROW("adc",   ".00 11010000 ..... 000000 ..... .....",    "<Rd>, <Rn>, <Rm>",              add_with_carry, INTEGER) \
    ROW("adcs",  ".01 11010000 ..... 000000 ..... .....",    "<Rd>, <Rn>, <Rm>",              add_with_carry, INTEGER) \
    ROW("ngc",   ".10 11010000 ..... 000000 11111 .....",    "<Rd>, <Rm>",                    add_with_carry, INTEGER) \
    ROW("sbc",   ".10 11010000 ..... 000000 ..... .....",    "<Rd>, <Rn>, <Rm>",              add_with_carry, INTEGER) \
    ROW("ngcs",  ".11 11010000 ..... 000000 11111 .....",    "<Rd>, <Rm>",                    add_with_carry, INTEGER) \
    ROW("sbcs",  ".11 11010000 ..... 000000 ..... .....",    "<Rd>, <Rn>, <Rm>",              add_with_carry, INTEGER) \
    \
    ROW("ccmn",  ".01 11010010 ..... .... 00 ..... 0 ....",  "<Rn>, <Rm>, <nzcv>, <if>",      compare_if, INTEGER) \
    ROW("ccmn",  ".01 11010010 ..... .... 10 ..... 0 ....",  "<Rn>, <imm5>, <nzcv>, <if>",    compare_if, INTEGER) \
    ROW("ccmp",  ".11 11010010 ..... .... 00 ..... 0 ....",  "<Rn>, <Rm>, <nzcv>, <if>",      compare_if, INTEGER) \
    ROW("ccmp",  ".11 11010010 ..... .... 10 ..... 0 ....",  "<Rn>, <imm5>, <nzcv>, <if>",    compare_if, INTEGER) \
    \
    ROW("csel",  ".00 11010100 ..... .... 00 ..... .....",   "<Rd>, <Rn>, <Rm>, <if>",        select, INTEGER) \
    ROW("cset",  ".00 11010100 11111 .... 01 11111 .....",   "<Rd>, <unless>",                set_if, INTEGER, WHEN(changes_if)) \
    ROW("cinc",  ".00 11010100 ..... .... 01 ..... .....",   "<Rd>, <Rn>, <unless>",          increment_if, INTEGER, WHEN(changes_if)) \
    ROW("csinc", ".00 11010100 ..... .... 01 ..... .....",   "<Rd>, <Rn>, <Rm>, <if>",        select, INTEGER) \
    ROW("csetm", ".10 11010100 11111 .... 00 11111 .....",   "<Rd>, <unless>",                set_if, INTEGER, WHEN(changes_if)) \
    ROW("cinv",  ".10 11010100 ..... .... 00 ..... .....",   "<Rd>, <Rn>, <unless>",          select, INTEGER, WHEN(changes_if)) \
    ROW("csinv", ".10 11010100 ..... .... 00 ..... .....",   "<Rd>, <Rn>, <Rm>, <if>",        select, INTEGER) \
    ROW("cneg",  ".10 11010100 ..... .... 01 ..... .....",   "<Rd>, <Rn>, <unless>",          select, INTEGER, WHEN(changes_if)) \
    ROW("csneg", ".10 11010100 ..... .... 01 ..... .....",   "<Rd>, <Rn>, <Rm>, <if>",        select, INTEGER) \
    \
    ROW("udiv",  ".00 11010110 ..... 000010 ..... .....",    "<Rd>, <Rn>, <Rm>",              divide, DIVIDE) \
    ROW("sdiv",  ".00 11010110 ..... 000011 ..... .....",    "<Rd>, <Rn>, <Rm>",              divide, DIVIDE) \
    ROW("lsl",   ".00 11010110 ..... 001000 ..... .....",    "<Rd>, <Rn>, <Rm>",              shift, INTEGER) \
    ROW("lsr",   ".00 11010110 ..... 001001 ..... .....",    "<Rd>, <Rn>, <Rm>",              shift, INTEGER) \
    ROW("asr",   ".00 11010110 ..... 001010 ..... .....",    "<Rd>, <Rn>, <Rm>",              shift, INTEGER) \
    ROW("ror",   ".00 11010110 ..... 001011 ..... .....",    "<Rd>, <Rn>, <Rm>",              shift, INTEGER) \
    A64_CRC("crc32b", "0", "000", "<Wm>") A64_CRC("crc32cb", "0", "100", "<Wm>") \
    A64_CRC("crc32h", "0", "001", "<Wm>") A64_CRC("crc32ch", "0", "101", "<Wm>") \
    A64_CRC("crc32w", "0", "010", "<Wm>") A64_CRC("crc32cw", "0", "110", "<Wm>") \
    A64_CRC("crc32x", "1", "011", "<Xm>") A64_CRC("crc32cx", "1", "111", "<Xm>") \
    \
    ROW("rbit",  ".10 11010110 00000 000000 ..... .....",    "<Rd>, <Rn>",                    reverse_bits, INTEGER) \
    ROW("rev16", ".10 11010110 00000 000001 ..... .....",    "<Rd>, <Rn>",                    reverse_bytes, INTEGER) \
    ROW("rev",   "010 11010110 00000 000010 ..... .....",    "<Rd>, <Rn>",                    reverse_bytes, INTEGER) \
    ROW("rev32", "110 11010110 00000 000010 ..... .....",    "<Rd>, <Rn>",                    reverse_bytes, INTEGER) \
    ROW("rev",   "110 11010110 00000 000011 ..... .....",    "<Rd>, <Rn>",                    reverse_bytes, INTEGER) \
    ROW("clz",   ".10 11010110 00000 000100 ..... .....",    "<Rd>, <Rn>",                    count_zeros, INTEGER) \
    ROW("cls",   ".10 11010110 00000 000101 ..... .....",    "<Rd>, <Rn>",                    count_signs, INTEGER) \
    \
    ROW("mul",    ".00 11011 000 ..... 0 11111 ..... .....", "<Rd>, <Rn>, <Rm>",              multiply, MULTIPLY) \
    ROW("madd",   ".00 11011 000 ..... 0 ..... ..... .....", "<Rd>, <Rn>, <Rm>, <Ra>",        multiply, MULTIPLY) \
    ROW("mneg",   ".00 11011 000 ..... 1 11111 ..... .....", "<Rd>, <Rn>, <Rm>",              multiply, MULTIPLY) \
    ROW("msub",   ".00 11011 000 ..... 1 ..... ..... .....", "<Rd>, <Rn>, <Rm>, <Ra>",        multiply, MULTIPLY) \
    ROW("smull",  "100 11011 001 ..... 0 11111 ..... .....", "<Xd>, <Wn>, <Wm>",              multiply, MULTIPLY) \
    ROW("smaddl", "100 11011 001 ..... 0 ..... ..... .....", "<Xd>, <Wn>, <Wm>, <Xa>",        multiply, MULTIPLY) \
    ROW("smnegl", "100 11011 001 ..... 1 11111 ..... .....", "<Xd>, <Wn>, <Wm>",              multiply, MULTIPLY) \
    ROW("smsubl", "100 11011 001 ..... 1 ..... ..... .....", "<Xd>, <Wn>, <Wm>, <Xa>",        multiply, MULTIPLY) \
    ROW("umull",  "100 11011 101 ..... 0 11111 ..... .....", "<Xd>, <Wn>, <Wm>",              multiply, MULTIPLY) \
    ROW("umaddl", "100 11011 101 ..... 0 ..... ..... .....", "<Xd>, <Wn>, <Wm>, <Xa>",        multiply, MULTIPLY) \
    ROW("umnegl", "100 11011 101 ..... 1 11111 ..... .....", "<Xd>, <Wn>, <Wm>",              multiply, MULTIPLY) \
    ROW("umsubl", "100 11011 101 ..... 1 ..... ..... .....", "<Xd>, <Wn>, <Wm>, <Xa>",        multiply, MULTIPLY) \
    ROW("smulh",  "100 11011 010 ..... 0 ..... ..... .....", "<Xd>, <Xn>, <Xm>",              multiply_high, MULTIPLY) \
    ROW("umulh",  "100 11011 110 ..... 0 ..... ..... .....", "<Xd>, <Xn>, <Xm>",              multiply_high, MULTIPLY)

#define A64_BASE_ROWS \
    A64_IMMEDIATE_ROWS A64_BRANCH_ROWS A64_SYSTEM_ROWS A64_ACCESS_ROWS A64_ATOMIC_ROWS A64_REGISTER_ROWS

/* By the file that translates them. */
#define A64_FORMS(X) \
    X(address_of) X(add_immediate) X(logic_immediate) X(move_wide) X(bit_field) X(extract) \
    \
    X(jump) X(branch_if) X(branch_on_zero) X(branch_on_bit) X(jump_to) X(system_call) X(breakpoint) X(undefined) \
    \
    X(nothing) X(complete) X(order) X(zero_line) X(clean_line) X(invalidate_line) X(set_ssbs) X(move_ssbs) \
    X(move_nzcv) X(move_fpcr) X(move_fpsr) X(move_tpidr) X(read_zero) X(read_frequency) X(read_clock) \
    X(read_cache_type) X(read_line_size) X(read_id) \
    \
    X(transfer) \
    \
    X(load_exclusive) X(store_exclusive) X(clear_exclusive) X(load_acquire) X(store_release) X(compare_and_swap) \
    X(update) \
    \
    X(logic) X(move) X(add_shifted) X(add_extended) X(add_with_carry) X(compare_if) X(select) X(set_if) \
    X(increment_if) X(divide) X(shift) X(crc) X(reverse_bits) X(reverse_bytes) X(count_zeros) X(count_signs) \
    X(multiply) X(multiply_high)
/* clang-format on */

#endif
