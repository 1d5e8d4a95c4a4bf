#!/bin/sh
# usage: check-headers.sh 'HEADER...' COMPILER FLAG...
# Fails unless each header compiles alone, and all of them together.
set -eu
headers=$1
shift

status=0
for group in $headers "$headers"; do
    # A header of only macros would be an empty file, which ISO C forbids: hence the typedef.
    # shellcheck disable=SC2086 # the last group is all of the headers
    { printf '#include "%s"\n' $group && echo 'typedef int not_empty;'; } | "$@" -fsyntax-only -xc - || status=1
done
[ $status = 0 ] || echo "A header lacks an include, or two headers define the same name." >&2
exit $status
