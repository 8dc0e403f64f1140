#!/bin/dash
# runs: git
set -eu
export GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.org
export GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@example.org
git init -q -b main origin
echo hello >origin/file
git -C origin add file
git -C origin commit -qm first
[ "$(git -C origin rev-parse HEAD:file)" = ce013625030ba8dba906f756967f9e9ca394464a ]
seq 5000 >origin/file
git -C origin commit -qam second
git -C origin gc -q
git clone -q --no-local origin clone
git -C clone fsck
[ "$(git -C clone log --format=%s | tr '\n' ' ')" = 'second first ' ]
[ "$(git -C clone grep -c 77)" = file:95 ]
