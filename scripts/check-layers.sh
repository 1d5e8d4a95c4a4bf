#!/bin/sh
# usage: check-layers.sh FOLDER..., the lowest layer first.
# Fails if a folder includes a header of a later one, or if model/learn includes one about jobs.
set -eu
status=0
while [ $# -gt 1 ]; do
    folder=$1
    shift
    if grep -rnE "#include \"($(echo "$*" | tr ' ' '|'))/" "$folder"; then status=1; fi
done
if grep -rnE '#include "(features/|cluster/|ingest/|base/data/(dataset|job)\.h|model/(forecast|replay)/)' model/learn; then
    status=1
fi
[ $status = 0 ] || echo "These includes go against the order of the folders." >&2
exit $status
