#!/bin/sh
# usage: study.sh SITE OUT NAME...
# Runs SITE/jobs.tsv once for each NAME, in turn, with SITE/changes/NAME.sed applied to the site's files.
# A run that is already complete in OUT is kept. SPEED and JOBS override the speed and the workload.
set -e
site=$1 out=$2
shift 2
for name; do
    [ -f "$out/$name/config/slurm.conf" ] && continue
    changed=$(mktemp -d)
    for file in slurm.conf setup.sh; do sed -f "$site/changes/$name.sed" "$site/$file" > "$changed/$file"; done
    rm -rf "${out:?}/$name"
    "$(dirname "$0")/run.py" "$changed" "${JOBS:-$site/jobs.tsv}" "$out/$name" "${SPEED:-360}"
done
