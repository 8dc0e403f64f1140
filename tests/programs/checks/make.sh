#!/bin/dash
# runs: make cc1 as ld program
set -eu
echo 'double sqrt(double); double root(double x) { return sqrt(x); }' >root.c
cat >program.c <<'C'
#include <stdio.h>
double root(double);
int main(void) { printf("%.4f %d\n", root(2), 8 * __SIZEOF_POINTER__); }
C
cat >Makefile <<'MAKE'
CC = gcc
CFLAGS = -O2
LDLIBS = -lm
output: program ; ./program >$@
program: program.o root.o
MAKE
make -s -j2
[ "$(cat output)" = '1.4142 64' ]
