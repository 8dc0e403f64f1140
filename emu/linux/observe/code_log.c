#include "emu/linux/observe/code_log.h"

#include "debug/demangle.h"
#include "emu/common/log.h"
#include "emu/linux/memory/space.h"
#include "emu/linux/observe/module.h"
#include "ir/pack.h"
#include "record/code/listing.h"

#include <inttypes.h>

enum { LONGEST_INSN = 16 };

typedef struct {
    size_t size; /* 0 if it is cut */
    char hex[2 * LONGEST_INSN + 1];
    char text[96];
} Instruction;

/* The bytes are shown as one little-endian number, as objdump does. */
static Instruction disassemble(const IrGuest *guest, const uint8_t *bytes, size_t size, uint64_t pc)
{
    Instruction insn = {0};
    insn.size = guest->disassemble(bytes, MIN(size, LONGEST_INSN), pc, insn.text, sizeof insn.text);
    for (size_t i = 0; i < insn.size; i++)
        snprintf(insn.hex + 2 * i, sizeof "ff", "%02x", bytes[insn.size - 1 - i]);
    return insn;
}

char *code_log_describe(const Guest *guest, uint64_t pc)
{
    CodePlace place;
    module_locate(pc, &place);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "0x%" PRIx64, pc);
    g_autofree char *name = demangle(place.function);
    if (*place.function)
        g_string_append_printf(text, " in %s+0x%" PRIx64, name ?: place.function, place.offset);
    if (place.module)
        g_string_append_printf(text, " (%s:0x%" PRIx64 ")", place.module, place.address);
    uint8_t bytes[LONGEST_INSN];
    Instruction insn = disassemble(guest->ir, bytes, space_fetch(pc, bytes, sizeof bytes).size, pc);
    if (insn.size)
        g_string_append_printf(text, ": %s  %s", insn.hex, insn.text);
    MissingExtension missing = guest->missing_extension(bytes, insn.size);
    if (missing.name)
        g_string_append_printf(text, ", which needs %s; %s", missing.name,
                               missing.is_emulated ? "-cpu leaves that out"
                                                   : "that is not emulated");
    return g_string_free(text, false);
}

static bool passes_filter(const Settings *settings, uint64_t pc)
{
    for (unsigned i = 0; i < settings->filter_count; i++)
        if (pc >= settings->filter[i].first && pc <= settings->filter[i].last)
            return true;
    return settings->filter_count == 0;
}

static void print_guest_code(FILE *out, const IrGuest *guest, const RecTranslation *translation)
{
    for (size_t i = 0, offset = 0; i < translation->insn_sizes.size; i++) {
        uint64_t pc = translation->pc + offset;
        Instruction insn = disassemble(guest, translation->guest.data + offset,
                                       translation->guest.size - offset, pc);
        fprintf(out, "0x%016" PRIx64 ":  %-8s  %s\n", pc, insn.hex, insn.text);
        offset += translation->insn_sizes.data[i];
    }
}

static void print_ops(FILE *out, const IrGuest *guest, const char *title, RecBytes packed,
                      uint64_t pc)
{
    static IrDialect *dialect; /* under the JIT's lock */
    if (!dialect) {
        g_autofree char *text = ir_dialect_text(guest);
        dialect = ir_dialect_new(text, NULL);
    }
    g_autoptr(GArray) lines = ir_list(dialect, packed.data, packed.size, pc, NULL);
    g_assert(lines);
    fprintf(out, "\n%s\n", title);
    for (unsigned i = 0; i < lines->len; i++)
        fprintf(out, " %s\n", g_array_index(lines, IrLine, i).text);
}

static void print_host_code(FILE *out, const RecTranslation *translation)
{
    HostCode code = listing_code_of(translation);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    if (!listing_append(text, &code, &error))
        g_string_append_printf(text, "%s\n", error->message);
    fprintf(out, "\nOUT: [size=%u]\n%s", code.hot.size + code.cold.size, text->str);
}

static void log_translation(const IrGuest *guest, const RecRegion *region,
                            const RecTranslation *translation)
{
    LogEntry entry;
    FILE *out = log_begin(&entry);
    CodePlace place;
    module_locate(translation->pc, &place);
    fputs("----------------\n", out);
    if (region->promoted)
        fprintf(out, "REGION: %u\n", region->first_id);
    if (log_enabled(LOG_IN_ASM)) {
        fprintf(out, "IN: %s\n", place.function);
        print_guest_code(out, guest, translation);
    } else {
        fprintf(out, "BLOCK: 0x%" PRIx64 " %s\n", translation->pc, place.function);
    }
    if (log_enabled(LOG_OP))
        print_ops(out, guest, "OP:", translation->ir, translation->pc);
    if (log_enabled(LOG_OP_OPT))
        print_ops(out, guest, "OP after optimization:", translation->ir_opt, translation->pc);
    if (log_enabled(LOG_OUT_ASM))
        print_host_code(out, translation);
    fputc('\n', out);
    log_end(&entry);
}

/* These differ when a block is compiled again in a region; its guest code and first IR do not. */
static bool logs_output(void)
{
    return log_enabled(LOG_OP_OPT) || log_enabled(LOG_OUT_ASM);
}

bool code_log_wants_regions(void)
{
    return log_enabled(LOG_IN_ASM) || log_enabled(LOG_OP) || logs_output();
}

void code_log_region(const ProcessImage *image, const RecRegion *region)
{
    if (!(region->promoted ? logs_output() : code_log_wants_regions()))
        return;
    for (uint32_t i = 0; i < region->translation_count; i++)
        if (passes_filter(&image->settings, region->translations[i].pc))
            log_translation(image->guest->ir, region, &region->translations[i]);
}

bool code_log_wants_entries(void)
{
    return log_enabled(LOG_EXEC) || log_enabled(LOG_CPU);
}

/* The Trace line has QEMU's fields, for the scripts that read its logs. */
void code_log_entry(const Thread *thread, const IrCpu *cpu, uint32_t mode, const void *host_code)
{
    if (!passes_filter(&thread->image->settings, cpu->pc))
        return;
    LogEntry entry;
    FILE *out = log_begin(&entry);
    if (log_enabled(LOG_EXEC)) {
        CodePlace place;
        module_locate(cpu->pc, &place);
        fprintf(out, "Trace %u: %p [%016x/%016" PRIx64 "/%08x/%08x] %s\n", thread->index, host_code,
                0, cpu->pc, mode, 0, place.function);
    }
    if (log_enabled(LOG_CPU))
        thread->image->guest->print_registers(out, cpu, log_enabled(LOG_FPU));
    log_end(&entry);
}
