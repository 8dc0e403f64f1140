/* Chaining: patches the jumps between regions, and remembers them so that they can be undone. */
#include "jit/internal.h"

/* Another processor fetches a changed displacement whole only from within one aligned quadword. */
static void repoint(Jit *jit, const Link *link, const uint8_t *target, bool reachable)
{
    if (reachable && link->displacement % 8 > 4)
        stop_threads(jit);
    asm_relink(jit->cache.mapping + link->displacement, target);
}

/* A chain of jumps to ever higher addresses soon ends, so those may skip the target's poll. A tree
 * of such calls can take for ever, so a call may not. Where the target follows at once, polling is
 * cheaper than jumping. */
static void attach(Jit *jit, Link *link, Region *target, bool reachable)
{
    bool follows = jit->cache.mapping + link->displacement + sizeof(int32_t) == target->entry;
    bool skips = link->kind == X86_LINK_JUMP && link->forwards && !follows;
    repoint(jit, link, skips ? target->polled : target->entry, reachable);
    link->patched = true;
    link->next = target->incoming;
    target->incoming = 1 + (uint32_t)(link - jit->cache.links);
}

static bool may_patch(const Jit *jit, const Link *link)
{
    bool leads_to_code = link->kind == X86_LINK_JUMP || link->kind == X86_LINK_CALL;
    return jit->config.options.chain && leads_to_code && !link->patched;
}

void link_patch(Jit *jit, Link *link, Region *target)
{
    if (may_patch(jit, link))
        attach(jit, link, target, true);
}

void links_adopt(Jit *jit, const Region *region, const X86Code *code)
{
    Cache *cache = &jit->cache;
    const Block *head = region->members[0].block;
    for (unsigned i = 0; i < code->link_count; i++) {
        Link *link = &cache->links[cache->link_count++];
        const X86Link *made = &code->links[i];
        *link = (Link){
            .pc = made->pc,
            .displacement = (uint32_t)(made->displacement - cache->mapping),
            .stub = (uint32_t)(made->stub - cache->mapping),
            .kind = made->kind,
            .cause = made->cause,
            .forwards = made->pc > head->pc,
        };
        bool chains = may_patch(jit, link) && !(head->mode & MODE_STEP);
        const Block *target = chains ? block_find(cache, link->pc, head->mode) : NULL;
        if (target && is_live(target->region))
            attach(jit, link, target->region, false);
    }
}

void links_redirect(Jit *jit, Region *from, Region *to)
{
    while (from->incoming) {
        Link *link = &jit->cache.links[from->incoming - 1];
        from->incoming = link->next;
        link->patched = false;
        if (to)
            attach(jit, link, to, true);
        else
            repoint(jit, link, jit->cache.mapping + link->stub, true);
    }
    unsigned slot = x86_jump_slot(jit->config.guest, from->members[0].block->pc);
    for (unsigned i = 0; i < jit->threads->len; i++) {
        const uint8_t *old = from->checked;
        atomic_compare_exchange_strong(&thread_at(jit, i)->frame->jumps[slot], &old,
                                       to ? to->checked : x86_no_entry(jit->x86));
    }
}
