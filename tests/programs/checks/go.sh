#!/bin/dash
# runs: shfmt age
set -eu
[ "$(echo 'if a;then b;fi' | shfmt)" = 'if a; then b; fi' ]
yes 'for i in a b; do echo x | cat; done' | head -n 30000 >long
shfmt long >formatted
cmp formatted long
age-keygen -o key 2>/dev/null
age -e -i key long | age -d -i key | cmp - long
