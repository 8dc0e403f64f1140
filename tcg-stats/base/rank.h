/* Statistics on ranks, which a few wild values cannot sway. */
#ifndef BASE_RANK_H
#define BASE_RANK_H

#include <stddef.h>

/* Spearman's correlation, with tied values sharing their mean rank. NaN for fewer than three
 * pairs, or if either side is all one value. */
double rank_correlation(const double *x, const double *y, size_t count);

/* NaN of none. */
double rank_median(const double *values, size_t count);

#endif
