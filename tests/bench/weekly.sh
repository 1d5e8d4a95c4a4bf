#!/usr/bin/env bash
# usage: weekly.sh BUILD-FOLDER
# Times a night's ingest, and the digest after it, on a store of ten million jobs against one of a million.
# Both hold the same cluster: the large one has ten times as long a history.
set -euo pipefail
build=$1
# shellcheck source=tests/bench/measure.sh
. "$(dirname "$0")/measure.sh"
export XDG_CACHE_HOME=$work/cache
qwatt=("$build/qwatt" --quiet --tz UTC)

# jobs_before FROM TO: the FROMth to the TOth job before the end, at 10,000 a day on 400 nodes.
jobs_before() {
    awk -v from="$1" -v to="$2" 'BEGIN {
        print "JobID|User|Account|Partition|State|Submit|Start|End|NCPUS|NodeList|TimelimitRaw|ConsumedEnergyRaw|JobName"
        for (i = from; i > to; i--) {
            submit = 1767225600 - int(i * 8.64); start = submit + i * 7919 % 1800; run = 60 + i * 104729 % 3000
            printf "%d|u%d|a%d|p%d|%s|%d|%d|%d|8|n%03d|120|%d|job%d\n", 20000000 - i, i % 211, i % 211 % 20, i % 4,
                i % 29 ? "COMPLETED" : "FAILED", submit, start, start + run, i % 400, 200 * run, i % 7
        } }'
}

jobs_before 10000 0 >"$work/night"
for millions in 1 10; do
    for ((part = millions; part > 0; part--)); do
        jobs_before $((part * 1000000 + 10000)) $((part * 1000000 - 990000)) | "${qwatt[@]}" ingest - --db "$work/store$millions"
    done
    ingests[millions]=$(best_of 1 "${qwatt[@]}" ingest "$work/night" --db "$work/store$millions")
    digests[millions]=$(best_of 2 "${qwatt[@]}" digest "$work/store$millions")
done
row 'ingest, ten million' "${ingests[10]}" 'one million' "${ingests[1]}"
row 'digest, ten million' "${digests[10]}" 'one million' "${digests[1]}"
