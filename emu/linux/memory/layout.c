#include "emu/linux/memory/layout.h"

#include "emu/linux/host/host.h"

#include <sys/mman.h>

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
#define TIB (UINT64_C(1) << 40)

#define LOWEST_ADDRESS UINT64_C(0x10000)
#define LOW_AREA_END (2 * GIB)
#define LARGEST_LOW_MAPPING (512 * MIB)
/* Haskell's runtime asks for less and less until it gets a place, and for ever if that is lower. */
#define HUGE_MAPPING_FLOOR (8 * GIB)
/* ThreadSanitizer takes no more than the top 8 GiB for the stack and the mappings under it. */
#define USUAL_STACK_ROOM (2 * GIB)
#define LARGEST_STACK_ROOM (16 * GIB)

/* Each is safe from the host however it randomises, so the choice does not vary. */
static const uint64_t limits[] = {
    85 * TIB,           /* just under a PIE */
    4 * TIB,            /* under the libraries too, which an unlimited stack pushes down */
    LOW_AREA_END - MIB, /* what the shadow memory leaves, in a build with a sanitizer */
    GIB,
};

static bool host_leaves_free(uint64_t limit)
{
    uint64_t size = limit - LOWEST_ADDRESS;
    int64_t probe = host_call(SYS_mmap, LOWEST_ADDRESS, size, PROT_NONE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
    if (!host_failed(probe))
        host_call(SYS_munmap, probe, size);
    return probe != -EEXIST;
}

bool layout_init(Layout *layout, uint64_t stack_end, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        if (host_leaves_free(limits[i])) {
            *layout = (Layout){.limit = limits[i], .stack_end = MIN(stack_end, limits[i])};
            layout_fit_stack(layout, 0);
            return true;
        }
    }
    return fail(error, "the guest's addresses are in use; tbemu must be linked as a PIE");
}

void layout_fit_stack(Layout *layout, uint64_t size)
{
    uint64_t room = MAX(MIN(size, LARGEST_STACK_ROOM) + MAPPINGS_STACK_GAP, USUAL_STACK_ROOM);
    layout->stack_room = (layout->stack_end - MIN(room, layout->stack_end / 16)) & -MIB;
}

uint64_t layout_stack_start(const Layout *layout, uint64_t size)
{
    uint64_t most = layout->stack_end - layout->stack_room - MAPPINGS_STACK_GAP;
    return layout->stack_end - MIN(size, most);
}

uint64_t layout_place(const Layout *layout, const Mappings *table, uint64_t hint, uint64_t size,
                      bool low)
{
    if (hint >= LOWEST_ADDRESS && hint < layout->limit && size <= layout->limit - hint &&
        mappings_find_gap(table, hint, hint + size, size))
        return hint;
    uint64_t top = layout->stack_room, address = 0;
    if (low && size <= LARGEST_LOW_MAPPING)
        address = mappings_find_gap(table, LOWEST_ADDRESS, MIN(top, LOW_AREA_END), size);
    uint64_t bottom = size >= HUGE_MAPPING_FLOOR ? HUGE_MAPPING_FLOOR : LOWEST_ADDRESS;
    return address ?: mappings_find_gap(table, bottom, top, size)
                          ?: mappings_find_gap(table, layout->stack_end, layout->limit, size);
}
