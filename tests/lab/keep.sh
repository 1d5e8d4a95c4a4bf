#!/bin/sh
# usage: keep.sh OUT NAME...
# Copies finished runs into runs/, compressed, where the tests read them. Of `today`, the snapshots
# are kept as well: one file for each command, with the time as its first column.
set -e
out=$1 runs=$(dirname "$0")/runs
shift
for name; do
    mkdir -p "$runs/$name"
    cp -r "$out/$name/config" "$runs/$name"
    gzip -9n <"$out/$name/jobs.sacct" >"$runs/$name/jobs.sacct.gz"
    [ "$name" = today ] || continue
    mkdir -p "$runs/$name/snapshots"
    for command in squeue sprio sshare; do
        awk 'FNR == 1 { parts = split(FILENAME, path, "/"); if (NR == 1) print "TIME|" $0; next }
            { print path[parts - 1] "|" $0 }' "$out/$name"/snapshots/*/$command.txt |
            gzip -9n >"$runs/$name/snapshots/$command.txt.gz"
    done
done
