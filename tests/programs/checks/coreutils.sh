#!/bin/dash
# runs: sha256sum factor cp stat timeout dd date sort find
set -eu
[ "$(printf abc | sha256sum | cut -c 1-16)" = ba7816bf8f01cfea ]
[ "$(factor 600851475143)" = '600851475143: 71 839 1471 6857' ]
mkdir -p a/b
dd if=/dev/zero of=a/b/file bs=4k count=25 status=none
ln -s b/file a/link
touch -d '2001-02-03 04:05:06 UTC' a/b/file
cp -a a copy
[ "$(stat -L -c '%s %Y' copy/link)" = '102400 981173106' ]
[ "$(date -u -r copy/b/file +%F)" = 2001-02-03 ]
[ "$(find copy | wc -l)" = 4 ]
rm -r a copy
timeout 0.2 sleep 30 || [ $? = 124 ]
[ "$(seq 300000 | shuf | sort -n --parallel=2 | md5sum)" = "$(seq 300000 | md5sum)" ]
