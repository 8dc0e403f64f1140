#!/bin/dash
# runs: zstd
set -eu
seq 2000000 >numbers
zstd -q -T2 -5 -B1M numbers
zstd -dc numbers.zst | cmp - numbers
