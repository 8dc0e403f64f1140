/* Loads and stores of structures. rows.h explains the columns. */
#ifndef EMU_AARCH64_VECTOR_ROWS_MEMORY_H
#define EMU_AARCH64_VECTOR_ROWS_MEMORY_H

/* clang-format off */
/* Of whole vectors. The size is in bits 11:10. */
#define A64V_STRUCTURE_ROWS(X, g) \
    X(g, "ld1",       "0.001100 .10..... 0111..",   "bhsd",     "1v[",  EACH,   LOAD,          0) \
    X(g, "ld1",       "0.001100 .10..... 1010..",   "bhsd",     "2v[",  EACH,   LOAD,          0) \
    X(g, "ld1",       "0.001100 .10..... 0110..",   "bhsd",     "3v[",  EACH,   LOAD,          0) \
    X(g, "ld1",       "0.001100 .10..... 0010..",   "bhsd",     "4v[",  EACH,   LOAD,          0) \
    X(g, "ld2",       "0.001100 .10..... 1000..",   "bhsd",     "2v[",  FIELDS, LOAD,          0) \
    X(g, "ld3",       "0.001100 .10..... 0100..",   "bhsd",     "3v[",  FIELDS, LOAD,          0) \
    X(g, "ld4",       "0.001100 .10..... 0000..",   "bhsd",     "4v[",  FIELDS, LOAD,          0) \
    X(g, "st1",       "0.001100 .00..... 0111..",   "bhsd",     "1v[",  EACH,   STORE,         0) \
    X(g, "st1",       "0.001100 .00..... 1010..",   "bhsd",     "2v[",  EACH,   STORE,         0) \
    X(g, "st1",       "0.001100 .00..... 0110..",   "bhsd",     "3v[",  EACH,   STORE,         0) \
    X(g, "st1",       "0.001100 .00..... 0010..",   "bhsd",     "4v[",  EACH,   STORE,         0) \
    X(g, "st2",       "0.001100 .00..... 1000..",   "bhsd",     "2v[",  FIELDS, STORE,         0) \
    X(g, "st3",       "0.001100 .00..... 0100..",   "bhsd",     "3v[",  FIELDS, STORE,         0) \
    X(g, "st4",       "0.001100 .00..... 0000..",   "bhsd",     "4v[",  FIELDS, STORE,         0) \
    X(g, "ld1r",      "0.001101 .10..... 1100..",   "bhsd",     "1v[",  REPEAT, LOAD,          0) \
    X(g, "ld2r",      "0.001101 .11..... 1100..",   "bhsd",     "2v[",  REPEAT, LOAD,          0) \
    X(g, "ld3r",      "0.001101 .10..... 1110..",   "bhsd",     "3v[",  REPEAT, LOAD,          0) \
    X(g, "ld4r",      "0.001101 .11..... 1110..",   "bhsd",     "4v[",  REPEAT, LOAD,          0)

/* Of one lane. The size is in bits 15:14, and bit 10 makes a word a doubleword. */
#define A64V_LANE_ROWS(X, g) \
    X(g, "ld1",       "0.001101 .10..... ..0...",   "bhsd",     "1L[",  FIELDS, LOAD,          0) \
    X(g, "ld2",       "0.001101 .11..... ..0...",   "bhsd",     "2L[",  FIELDS, LOAD,          0) \
    X(g, "ld3",       "0.001101 .10..... ..1...",   "bhsd",     "3L[",  FIELDS, LOAD,          0) \
    X(g, "ld4",       "0.001101 .11..... ..1...",   "bhsd",     "4L[",  FIELDS, LOAD,          0) \
    X(g, "st1",       "0.001101 .00..... ..0...",   "bhsd",     "1L[",  FIELDS, STORE,         0) \
    X(g, "st2",       "0.001101 .01..... ..0...",   "bhsd",     "2L[",  FIELDS, STORE,         0) \
    X(g, "st3",       "0.001101 .00..... ..1...",   "bhsd",     "3L[",  FIELDS, STORE,         0) \
    X(g, "st4",       "0.001101 .01..... ..1...",   "bhsd",     "4L[",  FIELDS, STORE,         0)
/* clang-format on */

#endif
