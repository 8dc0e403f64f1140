/* The version that both programs print and every run records. */
#ifndef BASE_VERSION_H
#define BASE_VERSION_H

#define TCG_STATS_VERSION "0.1.0"

#endif
