#include "base/rank.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    double value;
    size_t index;
} Item;

static int by_value(const void *left, const void *right)
{
    const Item *a = left;
    const Item *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

static Item *sorted(const double *values, size_t count)
{
    Item *items = g_new(Item, count);
    for (size_t i = 0; i < count; i++)
        items[i] = (Item){values[i], i};
    qsort(items, count, sizeof *items, by_value);
    return items;
}

/* Less their mean. */
static double *ranks(const double *values, size_t count)
{
    g_autofree Item *items = sorted(values, count);
    double *result = g_new0(double, count);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && items[end].value == items[first].value)
            end++;
        for (size_t i = first; i < end; i++)
            result[items[i].index] = ((double)(first + end) - (double)count) / 2;
    }
    return result;
}

double rank_correlation(const double *x, const double *y, size_t count)
{
    if (count < 3)
        return NAN;
    g_autofree double *a = ranks(x, count);
    g_autofree double *b = ranks(y, count);
    double ab = 0;
    double aa = 0;
    double bb = 0;
    for (size_t i = 0; i < count; i++) {
        ab += a[i] * b[i];
        aa += a[i] * a[i];
        bb += b[i] * b[i];
    }
    return aa > 0 && bb > 0 ? ab / sqrt(aa * bb) : NAN;
}

double rank_median(const double *values, size_t count)
{
    if (count == 0)
        return NAN;
    g_autofree Item *items = sorted(values, count);
    return (items[(count - 1) / 2].value + items[count / 2].value) / 2;
}
