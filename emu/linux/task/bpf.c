#include "emu/linux/task/bpf.h"

#include <glib.h>

typedef struct sock_filter Insn;

/* --- Checking --- */

static bool is_valid_arithmetic(Insn insn)
{
    bool has_constant = BPF_SRC(insn.code) == BPF_K;
    switch (BPF_OP(insn.code)) {
    case BPF_ADD:
    case BPF_SUB:
    case BPF_MUL:
    case BPF_AND:
    case BPF_OR:
    case BPF_XOR:
        return true;
    case BPF_DIV:
        return !has_constant || insn.k != 0;
    case BPF_LSH:
    case BPF_RSH:
        return !has_constant || insn.k < 32;
    case BPF_NEG:
        return has_constant;
    default:
        return false;
    }
}

/* `left` instructions follow it. */
static bool is_valid_jump(Insn insn, size_t left)
{
    if (BPF_OP(insn.code) == BPF_JA)
        return BPF_SRC(insn.code) == BPF_K && insn.k < left;
    return BPF_OP(insn.code) <= BPF_JSET && insn.jt < left && insn.jf < left;
}

static bool reads_scratch(Insn insn)
{
    return insn.code == (BPF_LD | BPF_MEM) || insn.code == (BPF_LDX | BPF_MEM);
}

static bool writes_scratch(Insn insn)
{
    return insn.code == BPF_ST || insn.code == BPF_STX;
}

static bool is_valid_insn(Insn insn, size_t left, size_t input_size)
{
    if (insn.code > UINT8_MAX)
        return false;
    if (reads_scratch(insn) || writes_scratch(insn))
        return insn.k < BPF_MEMWORDS;
    switch (BPF_CLASS(insn.code)) {
    case BPF_LD:
    case BPF_LDX:
        if (insn.code == (BPF_LD | BPF_ABS))
            return insn.k < input_size && insn.k % sizeof(uint32_t) == 0;
        return BPF_SIZE(insn.code) == BPF_W &&
               (BPF_MODE(insn.code) == BPF_IMM || BPF_MODE(insn.code) == BPF_LEN);
    case BPF_ALU:
        return is_valid_arithmetic(insn);
    case BPF_JMP:
        return is_valid_jump(insn, left);
    case BPF_RET:
        return insn.code == BPF_RET || insn.code == (BPF_RET | BPF_A);
    case BPF_MISC:
        return insn.code == BPF_MISC || insn.code == (BPF_MISC | BPF_TXA);
    default:
        return false;
    }
}

static size_t jump_length(Insn insn, bool is_taken)
{
    return BPF_OP(insn.code) == BPF_JA ? insn.k : is_taken ? insn.jt : insn.jf;
}

/* Whether a path reads a scratch word that it has not written. */
static bool reads_unwritten(const Insn *code, size_t length)
{
    g_autofree uint16_t *unwritten = g_new0(uint16_t, length + 1); /* a bit for each word */
    unwritten[0] = UINT16_MAX;
    for (size_t i = 0; i < length; i++) {
        Insn insn = code[i];
        if (reads_scratch(insn) && unwritten[i] >> insn.k & 1)
            return true;
        uint16_t after = unwritten[i] & ~(writes_scratch(insn) ? 1U << insn.k : 0);
        bool jumps = BPF_CLASS(insn.code) == BPF_JMP;
        unwritten[i + 1 + (jumps ? jump_length(insn, true) : 0)] |= after;
        unwritten[i + 1 + (jumps ? jump_length(insn, false) : 0)] |= after;
    }
    return false;
}

bool bpf_is_valid(const Insn *code, size_t length, size_t input_size)
{
    for (size_t i = 0; i < length; i++)
        if (!is_valid_insn(code[i], length - i - 1, input_size))
            return false;
    return length && BPF_CLASS(code[length - 1].code) == BPF_RET && !reads_unwritten(code, length);
}

/* --- Running --- */

static uint32_t load(Insn insn, const uint32_t *scratch, const char *input, size_t input_size)
{
    uint32_t value = insn.k;
    if (BPF_MODE(insn.code) == BPF_ABS)
        memcpy(&value, input + insn.k, sizeof value);
    else if (BPF_MODE(insn.code) == BPF_MEM)
        value = scratch[insn.k];
    else if (BPF_MODE(insn.code) == BPF_LEN)
        value = (uint32_t)input_size;
    return value;
}

static uint32_t compute(Insn insn, uint32_t a, uint32_t operand)
{
    switch (BPF_OP(insn.code)) {
    case BPF_ADD:
        return a + operand;
    case BPF_SUB:
        return a - operand;
    case BPF_MUL:
        return a * operand;
    case BPF_DIV:
        return operand ? a / operand : 0;
    case BPF_AND:
        return a & operand;
    case BPF_OR:
        return a | operand;
    case BPF_XOR:
        return a ^ operand;
    case BPF_LSH:
        return a << operand % 32;
    case BPF_RSH:
        return a >> operand % 32;
    default:
        return -a;
    }
}

static bool holds(Insn insn, uint32_t a, uint32_t operand)
{
    switch (BPF_OP(insn.code)) {
    case BPF_JEQ:
        return a == operand;
    case BPF_JGT:
        return a > operand;
    case BPF_JGE:
        return a >= operand;
    default:
        return a & operand;
    }
}

uint32_t bpf_run(const Insn *code, const void *input, size_t input_size)
{
    uint32_t a = 0, x = 0, scratch[BPF_MEMWORDS] = {0};
    for (;; code++) {
        Insn insn = *code;
        uint32_t operand = BPF_SRC(insn.code) == BPF_X ? x : insn.k;
        if (insn.code == (BPF_ALU | BPF_DIV | BPF_X) && !x)
            return 0;
        switch (BPF_CLASS(insn.code)) {
        case BPF_LD:
            a = load(insn, scratch, input, input_size);
            break;
        case BPF_LDX:
            x = load(insn, scratch, input, input_size);
            break;
        case BPF_ST:
            scratch[insn.k] = a;
            break;
        case BPF_STX:
            scratch[insn.k] = x;
            break;
        case BPF_ALU:
            a = compute(insn, a, operand);
            break;
        case BPF_JMP:
            code += jump_length(insn, holds(insn, a, operand));
            break;
        case BPF_MISC:
            a = x = BPF_MISCOP(insn.code) == BPF_TXA ? x : a;
            break;
        default:
            return BPF_RVAL(insn.code) == BPF_A ? a : insn.k;
        }
    }
}
