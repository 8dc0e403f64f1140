#!/bin/bash
# runs: bash sort uniq sed tr
set -euo pipefail
words=$(printf '%s\n' b a c a b a | sort | uniq -c | sed 's/ //g' | tr '\n' ' ')
[[ $words == '3a 2b 1c ' ]]
diff <(seq 1 50 | sort -rn) <(seq 50 -1 1)
caught=no
trap 'caught=yes' USR1
kill -USR1 $$
[[ $caught == yes ]]
sleep 30 &
kill $!
status=0
wait $! || status=$?
((status == 143))
coproc tr '[:lower:]' '[:upper:]'
echo shout >&"${COPROC[1]}"
exec {from}<&"${COPROC[0]}"
to=${COPROC[1]}
exec {to}>&-
read -r line <&"$from"
[[ $line == SHOUT ]]
