#include "pt/analysis/fold.h"

#include <string.h>

/* Loops are compared over this many items. */
enum { VIEW = 4 * PT_FOLD_LONGEST_LOOP };

typedef struct {
    PtFoldReader *earlier;
    void *self;
    GArray *items; /* the latest first */
    size_t at;
} Tail;

/* Makes `count` items ready if there are so many, and returns how many are. */
static size_t look_back(Tail *tail, size_t count)
{
    if (tail->items->len - tail->at < count) {
        g_array_remove_range(tail->items, 0, tail->at);
        tail->at = 0;
        while (tail->items->len < count && tail->earlier(tail->self, tail->items))
            continue;
    }
    return MIN(count, tail->items->len - tail->at);
}

static const uint32_t *view(const Tail *tail)
{
    return &g_array_index(tail->items, uint32_t, tail->at);
}

/* The length of the shortest loop among those that go back furthest, or 1. */
static size_t choose_length(const uint32_t *items, size_t count, size_t longest)
{
    size_t best = 1;
    size_t best_reach = 0;
    for (size_t length = 1; length <= longest && 2 * length <= count; length++) {
        size_t reach = length;
        while (reach < count && items[reach] == items[reach - length])
            reach++;
        if (reach >= 2 * length && reach > best_reach) {
            best = length;
            best_reach = reach;
        }
    }
    return best;
}

static void reverse(GArray *rows)
{
    PtFoldRow *row = (PtFoldRow *)(void *)rows->data;
    for (size_t i = 0, end = rows->len; i + 1 < end; i++, end--) {
        PtFoldRow kept = row[i];
        row[i] = row[end - 1];
        row[end - 1] = kept;
    }
}

GArray *pt_fold(PtFoldReader *earlier, void *self, size_t rows)
{
    GArray *folded = g_array_new(false, false, sizeof(PtFoldRow));
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(uint32_t));
    Tail tail = {earlier, self, items, 0};
    for (size_t count; folded->len < rows && (count = look_back(&tail, VIEW));) {
        size_t length =
            choose_length(view(&tail), count, MIN(rows - folded->len, PT_FOLD_LONGEST_LOOP));
        uint32_t body[PT_FOLD_LONGEST_LOOP];
        memcpy(body, view(&tail), length * sizeof *body);
        uint64_t repeats = 0;
        for (; look_back(&tail, length) == length &&
               !memcmp(body, view(&tail), length * sizeof *body);
             tail.at += length)
            repeats++;
        for (size_t i = 0; i < length; i++)
            g_array_append_vals(folded, &(PtFoldRow){body[i], length - 1 - i, length, repeats}, 1);
    }
    reverse(folded);
    return folded;
}
