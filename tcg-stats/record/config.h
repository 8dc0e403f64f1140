/* What a run records, as its command line chose. All of it is plain data. */
#ifndef RECORD_CONFIG_H
#define RECORD_CONFIG_H

#include "record/model.h"

#include <stdint.h>

/* What the JIT emits at each block entry. */
typedef enum {
    REC_MARKERS_NONE,
    REC_MARKERS_STORES,  /* 02 12 and the 4-byte id, through an 8-byte store at the cursor */
    REC_MARKERS_PTWRITE, /* mov eax, id; ptwrite eax */
} RecMarkers;

/* These values are stored: add at the end. */
typedef enum { REC_PT_NONE, REC_PT_SOFT, REC_PT_TRAP, REC_PT_HW, REC_PT_EXTERNAL } RecPtSource;

typedef struct {
    RecPtSource source;
    uint64_t ring;  /* keep only each thread's last so many bytes; 0 keeps all */
    uint64_t max;   /* stop tracing after so many bytes */
    char only[256]; /* a glob of function names, or empty */
    char stop[256]; /* likewise, of those at which the trace ends */
    bool cycles;    /* hardware: time every marker, with CYC packets */
} RecPtConfig;

/* These values are stored: add at the end. `locals` widens or replaces `reads` and `writes`, and is
 * no site's own kind. */
#define REC_VALUE_KINDS(X)          \
    X(ARGS, "args", "arg")          \
    X(RETURNS, "returns", "return") \
    X(READS, "reads", "read")       \
    X(WRITES, "writes", "write")    \
    X(LOCALS, "locals", "local")    \
    X(REGS, "regs", "reg")

#define X(name, ...) REC_VALUE_##name,
typedef enum { REC_VALUE_KINDS(X) REC_VALUE_KIND_COUNT } RecValueKind;
#undef X

/* As -vartrace spells them. It ends with NULL. */
extern const char *const rec_value_kind_names[];

typedef struct {
    uint32_t kinds; /* a bit for each RecValueKind */
    bool located;   /* only sites that DWARF covers */
    char only[256]; /* a glob of function names, or empty */
} RecValuesConfig;

/* Parses the value of -vartrace. */
bool rec_values_parse(const char *text, RecValuesConfig *config, GError **error);

/* Whether a set of kinds takes in sites of this kind. */
bool rec_values_include(uint32_t kinds, RecValueKind kind, bool local);

/* The part of a run that is counted. Each is a glob of function names, or empty. */
typedef struct {
    char in[256], from[256], to[256];
    bool paused; /* at first */
} RecCountConfig;

/* Adds the value of -count. */
bool rec_count_parse(const char *text, RecCountConfig *config, GError **error);
/* As -count takes it, which is "" for the whole run. The caller frees it. */
char *rec_count_text(const RecCountConfig *config);

static inline bool rec_count_is_partial(const RecCountConfig *config)
{
    return *config->in || *config->from || *config->to || config->paused;
}

/* The same in every process of a run. */
typedef struct {
    bool jit;           /* translation statistics, IR and host code */
    bool exec;          /* execution counters */
    uint32_t sample_hz; /* 0 for no time samples */
    RecPtConfig pt;
    bool calls;   /* indirect targets and call stacks */
    uint64_t bbv; /* the instructions in each basic-block vector, or 0 for none */
    RecValuesConfig values;
    RecCountConfig count;
    Model model;
} RecConfig;

/* Whether its threads look for `tbstats control`, which they do at each tick of a timer. */
static inline bool rec_can_be_controlled(const RecConfig *config)
{
    return config->sample_hz || rec_count_is_partial(&config->count);
}

#endif
