/* What a run recorded with -vartrace: its sites, and the records in its trace. A ValueSites owns
 * its arrays and borrows its Profile. */
#ifndef STORE_TRACE_RECORDS_H
#define STORE_TRACE_RECORDS_H

#include "pt/decode/reader.h"
#include "record/code/site.h"
#include "store/trace/callers.h"

/* What a process adds to the ELF addresses of a module. */
typedef struct {
    uint32_t process, module;
    uint64_t bias;
} ModuleBias;

typedef struct {
    const Profile *profile;
    GArray *sites;     /* of RecSite, by id. Each has a translation and an instruction that exist */
    GArray *biases;    /* of ModuleBias, by process */
    GHashTable *loops; /* the blocks, by id, that loop back to their function's first instruction */
    GHashTable *recursions; /* those that call themselves */
    uint8_t *exits; /* NULL, or from callers_load_exits if records are to have their callers */
} ValueSites;

ValueSites *value_sites_load(Store *store, const Profile *profile, GError **error);
void value_sites_free(ValueSites *sites);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ValueSites, value_sites_free)

/* The site's instruction, with its counts within its block. */
ProfileInsn value_site_insn(const Profile *profile, const RecSite *site);

/* One pass through a site. A write has two words, its address and what memory then held. What
 * a system call wrote comes as such writes, by a made-up site whose id is REC_SYSCALL_SITE. */
typedef struct {
    RecSite site; /* for the registers it is made up, and its words are the globals */
    PtContext context;
    uint64_t time;
    const GArray *callers;              /* as in Callers */
    char syscall[REC_SYSCALL_NAME + 1]; /* its name, for that site */
    uint64_t words[1 + IR_MAX_GLOBALS];
} ValueRecord;

/* Returns whether to go on. */
typedef bool ValueVisitor(const ValueRecord *record, void *context);

/* Visits the whole records of a trace in order, and returns the number of gaps that it met. It
 * leaves out conditional writes that failed, and arguments met again by a loop. */
uint64_t values_visit(const ValueSites *sites, PtReader *reader, unsigned global_count,
                      ValueVisitor *visit, void *context);

#endif
