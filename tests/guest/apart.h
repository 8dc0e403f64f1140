/* Keeps a function whole: not inlined, cloned or merged, and called by the psABI. */
#ifndef APART_H
#define APART_H

#if __has_attribute(noipa)
#define APART __attribute__((noipa))
#else
#define APART __attribute__((noinline))
#endif

#endif
