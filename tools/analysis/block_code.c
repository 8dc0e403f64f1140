#include "tools/analysis/block_code.h"

CodeReader *code_reader_new(Store *store, const StoreRun *run, const Profile *profile,
                            GError **error)
{
    CodeReader reader = {.profile = profile, .decoder = decoder_find(run, error)};
    if (!reader.decoder)
        return NULL;
    if (run->config.jit) {
        if (!(reader.dialect = ir_dialect_new(run->dialect, error)))
            return NULL;
        reader.details = detail_reader_new(store, run->run);
    }
    return g_memdup2(&reader, sizeof reader);
}

void code_reader_free(CodeReader *reader)
{
    g_clear_pointer(&reader->dialect, ir_dialect_free);
    detail_reader_free(reader->details);
    g_free(reader);
}

static GArray *list_ir(const CodeReader *reader, const BlockCode *code, RecBytes packed,
                       GError **error)
{
    return ir_list(reader->dialect, packed.data, packed.size, code->detail->pc, error);
}

BlockCode *block_code_read(CodeReader *reader, const ProfileTranslation *translation,
                           GError **error)
{
    const ProfileBlock *block = &reader->profile->blocks[translation->block];
    g_autoptr(BlockCode) code = g_new0(BlockCode, 1);
    code->insn_count = block->guest_insns;
    profile_block_insns(reader->profile, block, code->insns);
    for (unsigned i = 0; i < code->insn_count; i++)
        reader->decoder->disassemble(code->insns[i].bytes, code->insns[i].size,
                                     code->insns[i].address, code->guest[i], sizeof code->guest[i]);

    if (!reader->details || !translation->detail) {
        code->ir = g_array_new(false, false, sizeof(IrLine));
        code->ir_opt = g_array_new(false, false, sizeof(IrLine));
        code->host = g_array_new(false, false, sizeof(HostLine));
    } else if (!(code->detail = detail_read(reader->details, translation, error)) ||
               !(code->ir = list_ir(reader, code, code->detail->ir, error)) ||
               !(code->ir_opt = list_ir(reader, code, code->detail->ir_opt, error)) ||
               !(code->host = listing_lines(&code->detail->host, error))) {
        return NULL;
    }
    return g_steal_pointer(&code);
}

void block_code_free(BlockCode *code)
{
    g_clear_pointer(&code->ir, g_array_unref);
    g_clear_pointer(&code->ir_opt, g_array_unref);
    g_clear_pointer(&code->host, g_array_unref);
    g_free(code->detail);
    g_free(code);
}

unsigned block_code_insn_of(const BlockCode *code, const HostLine *line)
{
    unsigned last = code->insn_count - 1;
    if (line->span.op >= code->ir_opt->len)
        return last;
    return MIN(g_array_index(code->ir_opt, IrLine, line->span.op).insn, last);
}
