/* What the files of `tbstats vars` share: a run's traced values, with their names and types. A Vars
 * owns all that it points to. */
#ifndef TOOLS_COMMANDS_VARS_VARS_H
#define TOOLS_COMMANDS_VARS_VARS_H

#include "naming/bare_signature.h"
#include "store/trace/records.h"
#include "tools/analysis/data_names.h"
#include "tools/analysis/scope.h"
#include "tools/analysis/sources.h"
#include "tools/analysis/traced_run.h"

/* An instruction at which values are traced. */
typedef struct {
    RecValueKind kind;
    const ProfileFunction *function;
    uint64_t address;
    SourcePlace source; /* its path is NULL if it has none */
    GArray *variables;  /* of Variable: those that the options choose */
} Spot;

typedef struct {
    const Spot *spot;
    const char *name;
    const char *scope; /* the function that it belongs to, or NULL */
    const Type *type;  /* or NULL */
    unsigned bit_offset, bit_size;
    bool by_reference;
    unsigned first_word, piece_count; /* in its site's record */
    Piece pieces[MAX_PIECES];         /* only their offsets and sizes count */
    void *user;                       /* for a visitor; NULL at first */
} Variable;

/* Little-endian bytes, zero from `size` on. A bit field is already taken out and extended. */
typedef struct {
    uint64_t words[MAX_PIECES];
    unsigned size;
} Value;

typedef struct {
    PtChoice window;
    char *kinds, *variable, *address;
    gboolean callers;
} VarsOptions;

typedef struct {
    Scope *scope;
    const Profile *profile;
    StoreTrace *trace;
    ValueSites *sites;
    DataNames *names;
    Sources *sources;
    BareSignature bare;
    const VarsOptions *options;
    uint32_t kinds;    /* chosen, a bit for each RecValueKind */
    uint64_t address;  /* of --address */
    GHashTable *spots; /* by site */
    GStringChunk *strings;
} Vars;

/* Opens the call's run. It borrows the options. */
Vars *vars_open(Invocation *call, const VarsOptions *options, GError **error);
void vars_free(Vars *vars);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vars, vars_free)

/* Returns whether to go on. */
typedef bool VarsVisitor(const Spot *spot, const ValueRecord *record, void *context);

/* Visits, in order, the records that have a chosen variable. Warns if the trace has gaps. */
bool vars_visit(Vars *vars, VarsVisitor *visit, void *context, GError **error);

Value vars_value(const Variable *variable, const ValueRecord *record);

/* Appends it as its type says, and after a pointer the symbol that it leads to in that process. */
void vars_print(const Vars *vars, GString *out, const Variable *variable, const Value *value,
                uint32_t process);

/* Fills a cell with what vars_print gave. */
void vars_value_cell(Table *table, const char *text, Format format);

/* "arg", "read" and so on. */
const char *vars_kind_name(RecValueKind kind);

static inline bool vars_is_access(RecValueKind kind)
{
    return kind == REC_VALUE_READS || kind == REC_VALUE_WRITES;
}

/* Fills the cells module, addr, function, file and line. In text the file is its last name. */
void vars_spot_cells(const Vars *vars, Table *table, const Spot *spot, Format format);

/* With --callers: each as "handle at server.c:68", the innermost first. The caller frees them. */
GStrv vars_callers(const Vars *vars, const ValueRecord *record);

/* The reports. */
bool vars_print_summary(Vars *vars, bool by_site, uint64_t limit, Format format, GError **error);
bool vars_print_stats(Vars *vars, Format format, GError **error);

#endif
