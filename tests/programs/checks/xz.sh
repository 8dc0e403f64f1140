#!/bin/dash
# runs: xz
set -eu
seq 600000 >numbers
xz -T2 -1 --block-size=256KiB -k numbers
xz -T2 -dc numbers.xz | cmp - numbers
