#include "emu/riscv/vector/layout.h"

#include <glib.h>

enum { HALF = 1, SINGLE, DOUBLE, LARGEST_EMUL = 3, MOST_REGISTERS = 8 };

static int widest(void)
{
    return rv_runs(RV_EXT_ZVE64X) ? DOUBLE : SINGLE;
}

RvvType rvv_type(uint64_t vtype)
{
    RvvType type = {.sew = (int)(vtype >> 3 & 7),
                    .lmul = (int)((vtype & 7) ^ 4) - 4,
                    .tail_agnostic = vtype >> 6 & 1,
                    .mask_agnostic = vtype >> 7 & 1};
    if (vtype >> 8 || type.sew > widest() || type.sew > widest() + type.lmul)
        return (RvvType){0};
    type.vlmax = (rvv_vlenb() << LARGEST_EMUL) >> (type.sew + LARGEST_EMUL - type.lmul);
    return type;
}

static RvvGroup group_of(const RvvInsn *insn, RvvType type, char letter, unsigned first)
{
    int width = type.sew;
    switch (letter) {
    case 'm':
        return (RvvGroup){first, 1, RVV_MASK_WIDTH, 0};
    case 's':
    case 'S':
        return (RvvGroup){first, 1, type.sew + (letter == 'S'), 0};
    case 'r':
        width = insn->op == RVV_MV_WHOLE ? type.sew : insn->width;
        return (RvvGroup){first, insn->count, width, __builtin_ctz(insn->count)};
    case 'v':
        break;
    case 'w':
        width++;
        break;
    case '2':
    case '4':
    case '8':
        width -= __builtin_ctz(letter - '0');
        break;
    case 'h':
    case 'e':
        width = letter == 'h' ? HALF : insn->width;
        break;
    default:
        return (RvvGroup){.width = width};
    }
    int emul = type.lmul + width - type.sew;
    return (RvvGroup){first, 1U << MAX(emul, 0), width, emul};
}

static bool exists(RvvGroup group, char letter)
{
    return !group.registers || letter == 'm' ||
           (group.width >= 0 && group.width <= widest() && ABS(group.emul) <= LARGEST_EMUL &&
            group.first % group.registers == 0);
}

static bool overlap(RvvGroup a, RvvGroup b)
{
    return MAX(a.first, b.first) < MIN(a.first + a.registers, b.first + b.registers);
}

/* The overlaps that the manual allows are those in which no element is written before it is read.
 */
static bool may_write_over(RvvGroup result, RvvGroup source)
{
    if (!overlap(result, source) || result.width == source.width)
        return true;
    if (result.width < source.width)
        return result.first == source.first;
    return source.emul >= 0 && source.first + source.registers == result.first + result.registers;
}

static bool may_write(const RvvInsn *insn, RvvGroup result, const RvvGroup *groups, bool apart)
{
    char letter = rvv_row(insn)->shape[RVV_VD];
    for (int i = RVV_VS2; i <= RVV_VS1; i++)
        if (apart ? overlap(result, groups[i]) : !may_write_over(result, groups[i]))
            return false;
    return !insn->masked || !result.registers || result.first || (letter == 'm' && !apart);
}

/* The manual reserves reading one register as elements of two widths, of which a mask's is one. A
 * processor may still run such an instruction, and we run those that QEMU does, by not asking.
 * `from_vd` is what is read there. */
static bool may_read(const RvvInsn *insn, RvvGroup from_vd, const RvvGroup *groups)
{
    const RvvGroup sources[] = {from_vd,
                                groups[RVV_VS2],
                                groups[RVV_VS1],
                                {.registers = insn->masked, .width = RVV_MASK_WIDTH}};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        for (size_t j = 0; j < i; j++)
            if (overlap(sources[i], sources[j]) && sources[i].width != sources[j].width)
                return false;
    return true;
}

static bool has_floats_of(const RvvInsn *insn, int width)
{
    if (width == HALF)
        return rv_runs(rvv_has(insn, RVV_ZVFHMIN) ? RV_EXT_ZVFHMIN : RV_EXT_ZVFH);
    return width > HALF && rv_runs(width == SINGLE ? RV_EXT_ZVE32F : RV_EXT_ZVE64D);
}

static bool has_floats(const RvvInsn *insn, const RvvGroup *groups)
{
    const char *shape = rvv_row(insn)->shape;
    const bool holds_floats[] = {[RVV_VD] = shape[RVV_VD] != 'm' && !rvv_has(insn, RVV_TO_INT),
                                 [RVV_VS2] = shape[RVV_VS2] != '-' && !rvv_has(insn, RVV_FROM_INT),
                                 [RVV_VS1] = shape[RVV_VS1] != '-'};
    for (int i = 0; i < RVV_OPERAND_COUNT; i++)
        if (holds_floats[i] && !has_floats_of(insn, groups[i].width))
            return false;
    return true;
}

static bool can_compute(const RvvInsn *insn, RvvType type, const RvvGroup *groups)
{
    if (rvv_is_float(insn) && !has_floats(insn, groups))
        return false;
    if (rvv_has(insn, RVV_HIGH) && type.sew == DOUBLE && !rv_runs(RV_EXT_V))
        return false;
    char result = rvv_row(insn)->shape[RVV_VD];
    if (result == 's' || result == 'S')
        return true;
    RvvGroup vd = groups[RVV_VD];
    bool is_let_off =
        result == 'm' || insn->op == RVV_ADC || insn->op == RVV_SBC || insn->op == RVV_COMPRESS;
    if (!is_let_off && !may_read(insn, rvv_has(insn, RVV_READS_VD) ? vd : (RvvGroup){0}, groups))
        return false;
    return may_write(insn, vd, groups, rvv_has(insn, RVV_APART));
}

static bool can_access(const RvvInsn *insn, const RvvGroup *groups)
{
    RvvGroup data = groups[RVV_VD];
    data.registers *= insn->count;
    if (data.registers > MOST_REGISTERS || data.first + data.registers > RVV_REGISTERS)
        return false;
    if (rvv_row(insn)->kind == RVV_STORES)
        return !groups[RVV_VS2].registers || may_read(insn, groups[RVV_VD], groups);
    return may_read(insn, (RvvGroup){0}, groups) && may_write(insn, data, groups, insn->count > 1);
}

bool rvv_lay_out(const RvvInsn *insn, RvvType type, RvvGroup groups[RVV_OPERAND_COUNT])
{
    const RvvRow *row = rvv_row(insn);
    const uint8_t firsts[] = {[RVV_VD] = insn->vd, [RVV_VS2] = insn->vs2, [RVV_VS1] = insn->vs1};
    for (int i = 0; i < RVV_OPERAND_COUNT; i++) {
        char letter = (char)(i == RVV_VS1 && rvv_has_scalar(insn) ? '-' : row->shape[i]);
        groups[i] = group_of(insn, type, letter, firsts[i]);
        if (!exists(groups[i], letter))
            return false;
    }
    if (!rv_runs(rvv_extension(insn)))
        return false;
    if (row->kind == RVV_COMPUTES)
        return type.vlmax && can_compute(insn, type, groups);
    return row->shape[RVV_VD] == 'r' || (type.vlmax && can_access(insn, groups));
}
