#!/bin/sh
# Fails if a folder includes one that is named after it, or if a learner knows of jobs.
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
