/* A block's IR as a few bytes for each op, for the recording and the store. A *dialect* is the text
 * that names a build's ops and a guest's globals and helpers; kept beside packed IR, it lets any
 * later build list that IR whatever its own op table is. */
#ifndef IR_PACK_H
#define IR_PACK_H

#include "base/error.h"
#include "ir/ir.h"

enum { IR_MAX_PACKED_BLOCK = IR_MAX_BLOCK_OPS * 24 + 32 };

/* Writes the block without its nops, and returns the size. Runs for every translation. */
size_t ir_pack(const IrFunc *func, const IrBlock *block, uint8_t *out);

/* The caller frees the text. */
char *ir_dialect_text(const IrGuest *guest);

typedef struct IrDialect IrDialect;

IrDialect *ir_dialect_new(const char *text, GError **error);
void ir_dialect_free(IrDialect *dialect);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IrDialect, ir_dialect_free)

/* A global's name, or NULL if the dialect has none such. */
const char *ir_dialect_global(const IrDialect *dialect, unsigned global);

typedef struct {
    bool is_mark;       /* an `insn` mark, which is not an op */
    bool is_unusual;    /* it is in a later arm */
    unsigned insn;      /* the index in the block of its guest instruction */
    const char *name;   /* the op's name, owned by the dialect */
    const char *helper; /* the helper's name, or NULL; owned by the dialect */
    char text[96];      /* the whole line, in the text form */
} IrLine;

/* An array of IrLine, one for each packed op or mark, for the block at `pc`. Damaged input gives
 * NULL and an error. */
GArray *ir_list(const IrDialect *dialect, const uint8_t *packed, size_t size, uint64_t pc,
                GError **error);
/* The same with every text empty, which is several times faster. */
GArray *ir_outline(const IrDialect *dialect, const uint8_t *packed, size_t size, GError **error);

#endif
