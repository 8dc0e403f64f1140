/* For -jit verify: shows that lowering wrote nothing that an image would move wrongly. */
#include "x86/core/backend.h"
#include "x86/image.h"
#include "x86/x86.h"

/* The image of the region as another process might emit it: at other addresses, with other links'
 * indexes and with its constants elsewhere. NULL if it can have none. */
static X86Image *emit_elsewhere(X86 *x86, const IrFunc *func, X86Plan *plan, X86Spot spot,
                                const RecTranslation *translations)
{
    enum { HOT_SKEW = 64, COLD_SKEW = 192, LINK_SKEW = 7 };
    g_autofree RecTranslation *copies =
        g_memdup2(translations, func->block_count * sizeof *translations);
    spot.start[X86_HOT] += HOT_SKEW;
    spot.start[X86_COLD] += COLD_SKEW;
    spot.first_link += LINK_SKEW;
    bool was_movable = plan->movable;
    plan->first_link += LINK_SKEW;
    plan->movable = true;

    VectorPool pool = vector_pool_begin_trial(&x86->pool);
    X86Code code = x86_emit(x86, func, plan, spot.start, copies);
    X86Image *image = g_malloc(x86_image_room(x86, &code));
    if (image)
        x86_image_write(x86, &code, spot, image);
    vector_pool_end_trial(&x86->pool, pool);
    plan->first_link -= LINK_SKEW;
    plan->movable = was_movable;
    return image;
}

static GBytes *contents_of(const X86Code *code, const X86Spot *spot)
{
    GByteArray *all = g_byte_array_new();
    for (int half = 0; half < 2; half++)
        g_byte_array_append(all, spot->start[half], (guint)(code->end[half] - spot->start[half]));
    for (const X86Fix *fix = code->fixes; fix < code->fixes + code->fix_count; fix++)
        g_byte_array_append(all, (const uint8_t *)&fix->imm, sizeof fix->imm);
    return g_byte_array_free_to_bytes(all);
}

X86Code x86_emit_checked(X86 *x86, const IrFunc *func, X86Plan *plan, const X86Spot *spot,
                         RecTranslation *translations)
{
    g_autofree X86Image *image =
        plan->sites ? NULL : emit_elsewhere(x86, func, plan, *spot, translations);
    X86Code code = x86_emit(x86, func, plan, spot->start, translations), placed;
    if (!image)
        return code;
    g_autoptr(GBytes) emitted = contents_of(&code, spot);
    x86_image_place(x86, image, spot, &placed);
    g_autoptr(GBytes) moved = contents_of(&placed, spot);
    if (!g_bytes_equal(emitted, moved))
        g_error("the region at %#" G_GINT64_MODIFIER "x changes when it is moved",
                func->blocks[0].pc);
    return code;
}
