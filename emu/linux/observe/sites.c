#include "emu/linux/observe/sites.h"

#include "debug/demangle.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/observe/calls.h"
#include "emu/linux/observe/module.h"
#include "naming/bare_signature.h"
#include "naming/naming.h"

/* From a Module to its Namer, or to NULL. Under the JIT's lock. */
static GHashTable *namers;

/* NULL for anonymous code and for a file that cannot be read, of which tbstats will warn. */
static Namer *namer_at(const Abi *abi, uint64_t pc)
{
    Mapping mapping;
    RecOrigin origin;
    const Symbols *symbols = module_symbols_at(pc, &origin);
    if (!symbols || !module_find(pc, &mapping))
        return NULL;
    if (!namers)
        namers = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(namers, mapping.module))
        g_hash_table_insert(namers, mapping.module,
                            namer_open(abi, mapping.module->path, symbols->build_id,
                                       mapping.module->sysroot, NULL));
    return g_hash_table_lookup(namers, mapping.module);
}

/* Registers that a function saves for its caller are no variables, and are never traced. */
static bool describe_access(const Abi *abi, uint64_t pc, const CodePlace *place, RecSite *site)
{
    Namer *namer = namer_at(abi, pc);
    const Access *access =
        namer ? access_after(namer_access(namer, place->address), rec_site_ordinal(site)) : NULL;
    if (!access)
        return true;
    site->flags |=
        (access->located ? REC_SITE_LOCATED : 0) | (access->on_stack ? REC_SITE_LOCAL : 0);
    return access->class != ACCESS_SAVE;
}

static bool starts_function(uint64_t pc, const CodePlace *place)
{
    return *place->function && !place->offset && !strstr(place->function, ".cold") &&
           !(calls_locate(pc).flags & REC_CALL_STUB);
}

static bool describe_pieces(const Abi *abi, uint64_t pc, const CodePlace *place, RecSite *site,
                            RecWord *words)
{
    bool arguments = site->kind == REC_VALUE_ARGS;
    if (arguments && !starts_function(pc, place))
        return false;
    Namer *namer = namer_at(abi, pc);
    const Signature *signature = namer ? namer_signature(namer, place->address) : NULL;
    BareSignature bare;
    if (signature) {
        site->flags |= REC_SITE_LOCATED;
    } else {
        bare_signature_init(&bare, abi);
        signature = &bare.signature;
    }
    const Parameter *first = arguments ? signature->parameters : &signature->result;
    for (unsigned i = 0; i < (arguments ? signature->count : signature->has_result); i++) {
        const Piece *piece = first[i].pieces;
        for (; piece < first[i].pieces + first[i].piece_count && site->words < REC_MAX_WORDS;
             piece++)
            words[site->words++] = (RecWord){piece->on_stack, piece->is_high, piece->global,
                                             (int32_t)piece->stack_offset};
    }
    return site->words;
}

bool sites_choose(const ProcessImage *image, uint64_t pc, RecSite *site, RecWord *words)
{
    const RecValuesConfig *config = &rec_config(image->recorder)->values;
    if (!rec_values_include(config->kinds, site->kind, false) &&
        (words || !rec_values_include(config->kinds, site->kind, true)))
        return false;
    const Abi *abi = image->guest->abi;
    CodePlace place;
    module_locate(pc, &place);
    if (*config->only && !demangle_matches(config->only, place.function))
        return false;
    return (words ? describe_pieces(abi, pc, &place, site, words)
                  : describe_access(abi, pc, &place, site)) &&
           rec_values_include(config->kinds, site->kind, site->flags & REC_SITE_LOCAL) &&
           (site->flags & REC_SITE_LOCATED || !config->located);
}

/* --- System calls --- */

/* The call counts as a write by its instruction, which no variable locates. */
bool sites_want_call(const Thread *thread)
{
    if (!thread->rec)
        return false;
    const RecValuesConfig *config = &rec_config(thread->image->recorder)->values;
    if (!rec_values_include(config->kinds, REC_VALUE_WRITES, false) || config->located)
        return false;
    if (!*config->only)
        return true;
    CodePlace place;
    module_locate(thread->cpu->pc - thread->image->guest->syscall_size, &place);
    return demangle_matches(config->only, place.function);
}

/* Each page has its own record, so a ring that begins within a long write loses little of it. */
void sites_trace_call(const Thread *thread, const char *name, uint64_t address, uint64_t size)
{
    uint8_t bytes[GUEST_PAGE];
    RecSyscallWrite write = {.translation = thread->call_translation, .address = address};
    memcpy(write.name, name, MIN(strlen(name), sizeof write.name));
    for (; size; write.address += write.size, size -= write.size) {
        write.size = MIN(size, GUEST_PAGE - write.address % GUEST_PAGE);
        if (!copy_in(bytes, write.address, write.size))
            return;
        rec_trace_syscall_write(thread->rec, write, bytes);
    }
}
