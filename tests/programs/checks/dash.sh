#!/bin/dash
# runs: dash yes head wc sed
set -eu
[ "$(yes | head -n 100000 | wc -c)" = 200000 ]
i=0
while [ "$i" -lt 20 ]; do
    i=$(seq "$i" 99 | sed -n 2p)
done
printf '#!/bin/dash -e\necho "$%s"\n' 1 >script
chmod +x script
[ "$(./script word)" = word ]
[ "$( (ulimit -n 16 && uname -m) )" = "$(gcc -dumpmachine | sed 's/-.*//')" ]
