#include "tools/analysis/loops.h"

typedef struct {
    uint64_t address;
    uint64_t target; /* of a direct branch or jump, else 0 */
    InsnClass class;
    unsigned search; /* the latest that found it reachable */
} Step;

typedef struct {
    const Decoder *decoder;
    GArray *steps; /* the instructions that were translated, in order */
} Walk;

static void add_step(const ProfileInsn *insn, void *context)
{
    Walk *walk = context;
    Step step = {.address = insn->address, .class = walk->decoder->class(insn)};
    if (step.class == INSN_CALL || !walk->decoder->target(insn, &step.target))
        step.target = 0;
    g_array_append_val(walk->steps, step);
}

static int compare_steps(const void *left, const void *right)
{
    const Step *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static Step *step_at(const GArray *steps, uint64_t address)
{
    return bsearch(&(Step){.address = address}, steps->data, steps->len, sizeof(Step),
                   compare_steps);
}

/* Going forwards only. An indirect jump may lead anywhere. */
static bool leads_to(const GArray *steps, Step *from, const Step *to, unsigned search)
{
    from->search = search;
    for (Step *step = from; step < to; step++) {
        if (step->search != search || step->class == INSN_RETURN)
            continue;
        if (step->class == INSN_JUMP && !step->target)
            return true;
        Step *target = step->target > step->address ? step_at(steps, step->target) : NULL;
        if (target)
            target->search = search;
        if (step->class != INSN_JUMP)
            step[1].search = search;
    }
    return to->search == search;
}

static int compare_lengths(const void *left, const void *right)
{
    const Loop *a = left, *b = right;
    return (a->last - a->first > b->last - b->first) - (a->last - a->first < b->last - b->first);
}

GArray *loops_find(const Profile *profile, const ProfileFunction *function, const Decoder *decoder)
{
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(Step));
    profile_visit_insns(profile, function, add_step, &(Walk){decoder, steps});
    GArray *loops = g_array_new(false, false, sizeof(Loop));
    g_autofree bool *heads = g_new0(bool, steps->len);
    for (unsigned i = steps->len; i-- > 0;) {
        const Step *last = &g_array_index(steps, Step, i);
        Step *first = last->target <= last->address ? step_at(steps, last->target) : NULL;
        bool *is_head = first && last->target ? &heads[first - (Step *)steps->data] : NULL;
        if (is_head && !*is_head && leads_to(steps, first, last, i + 1)) {
            *is_head = true;
            g_array_append_vals(loops, &(Loop){first->address, last->address}, 1);
        }
    }
    g_array_sort(loops, compare_lengths);
    return loops;
}

int loops_innermost(const GArray *loops, uint64_t address)
{
    for (unsigned i = 0; i < loops->len; i++) {
        const Loop *loop = &g_array_index(loops, Loop, i);
        if (address >= loop->first && address <= loop->last)
            return (int)i;
    }
    return -1;
}
