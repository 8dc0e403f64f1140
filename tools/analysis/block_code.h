/* One translation of a block at every stage: guest instructions, IR before and after optimisation,
 * and host code, each line tied to the guest instruction that it is for. It borrows the Profile. */
#ifndef TOOLS_ANALYSIS_BLOCK_CODE_H
#define TOOLS_ANALYSIS_BLOCK_CODE_H

#include "ir/pack.h"
#include "store/profile/detail.h"
#include "tools/analysis/decoder.h"

/* What reading many translations of a run can share. */
typedef struct {
    const Profile *profile;
    const Decoder *decoder;
    IrDialect *dialect; /* these two are NULL if the run has no translation statistics */
    DetailReader *details;
} CodeReader;

CodeReader *code_reader_new(Store *store, const StoreRun *run, const Profile *profile,
                            GError **error);
void code_reader_free(CodeReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeReader, code_reader_free)

typedef struct {
    unsigned insn_count;
    ProfileInsn insns[IR_MAX_INSNS]; /* with the counts of all the block's translations */
    char guest[IR_MAX_INSNS][DECODER_TEXT];
    RecDetail *detail;   /* or NULL, and then the arrays are empty */
    GArray *ir, *ir_opt; /* of IrLine */
    GArray *host;        /* of HostLine */
} BlockCode;

BlockCode *block_code_read(CodeReader *reader, const ProfileTranslation *translation,
                           GError **error);
void block_code_free(BlockCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlockCode, block_code_free)

/* The index of the guest instruction that a line of host code is for. */
unsigned block_code_insn_of(const BlockCode *code, const HostLine *line);

#endif
