/* The version that both programs print, every run records and the Makefile reads. */
#ifndef BASE_VERSION_H
#define BASE_VERSION_H

#define TCG_STATS_VERSION "2.0.0"

#endif
