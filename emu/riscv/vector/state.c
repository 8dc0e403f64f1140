#include "emu/riscv/vector/state.h"

#include <glib.h>
#include <string.h>

G_STATIC_ASSERT((RVV_VXSAT + 1) * RV_MAX_VLEN / 8 <= IR_VECTOR_BYTES);

static size_t register_bytes(void)
{
    return (size_t)RVV_REGISTERS * rvv_vlenb();
}

static bool has_ones(const uint8_t *bytes, size_t size)
{
    return bytes[0] || memcmp(bytes, bytes + 1, size - 1) != 0;
}

bool rvv_vxsat(const IrCpu *cpu)
{
    return has_ones(cpu->vectors + register_bytes(), rvv_vlenb());
}

void rvv_set_vxsat(IrCpu *cpu, bool vxsat)
{
    memset(rvv_register(cpu, RVV_VXSAT), vxsat, rvv_vlenb());
}

/* --- Signal frames --- */

enum { RECORD_MAGIC = 0x53465457 };

/* The registers follow, and then a header of zeros that ends the list of records. */
typedef struct {
    uint32_t magic, size;
    uint64_t vstart, vl, vtype, vcsr, vlenb;
    uint64_t registers; /* their address */
} Record;

size_t rvv_record_extra(void)
{
    return (sizeof(Record) + register_bytes() + RVV_HEADER_BYTES + 15) & ~(size_t)15;
}

bool rvv_is_used(const IrCpu *cpu)
{
    const uint64_t *globals = cpu->globals;
    return globals[RV_VL] || globals[RV_VTYPE] || globals[RV_VSTART] || globals[RV_VXRM] ||
           has_ones(cpu->vectors, register_bytes() + rvv_vlenb());
}

bool rvv_has_record(const void *header)
{
    const uint32_t expected[] = {RECORD_MAGIC, sizeof(Record) + register_bytes()};
    return memcmp(header, expected, sizeof expected) == 0;
}

void rvv_save(const IrCpu *cpu, void *header, uint64_t address)
{
    Record *record = header;
    *record = (Record){.magic = RECORD_MAGIC,
                       .size = sizeof *record + register_bytes(),
                       .vstart = cpu->globals[RV_VSTART],
                       .vl = cpu->globals[RV_VL],
                       .vtype = cpu->globals[RV_VTYPE],
                       .vcsr = cpu->globals[RV_VXRM] << RVV_VXRM_SHIFT | rvv_vxsat(cpu),
                       .vlenb = rvv_vlenb(),
                       .registers = address + sizeof *record};
    memcpy(record + 1, cpu->vectors, register_bytes());
}

/* A handler may have written anything, so each field is taken as its instruction would take it. */
void rvv_restore(IrCpu *cpu, const void *header)
{
    const Record *record = &(Record){0};
    if (rvv_has_record(header)) {
        record = header;
        memcpy(cpu->vectors, record + 1, register_bytes());
    } else {
        memset(cpu->vectors, 0, register_bytes());
    }
    uint64_t vlmax = rvv_type(record->vtype).vlmax;
    cpu->globals[RV_VTYPE] = vlmax ? record->vtype : RVV_VILL;
    cpu->globals[RV_VL] = MIN(record->vl, vlmax);
    cpu->globals[RV_VSTART] = record->vstart & (rv_config.vlen - 1);
    cpu->globals[RV_VXRM] = record->vcsr >> RVV_VXRM_SHIFT & RVV_VXRM_MASK;
    rvv_set_vxsat(cpu, record->vcsr & 1);
}
