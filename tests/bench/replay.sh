#!/usr/bin/env bash
# usage: replay.sh BUILD-FOLDER
# Times the replay with every rule against the first release's, which had few, and shows how its
# time grows with the log, and what advice on 100,000 jobs takes. The first release is built from git's history.
set -euo pipefail
FIRST_RELEASE=5fc944b
build=$1 here=$(dirname "$0") sample=data-samples/synthetic
# shellcheck source=tests/bench/measure.sh
. "$here/measure.sh"
whatif=(whatif --quiet --tz UTC --format csv)

if [ ! -x "$build/first-release/build/qwatt" ]; then
    mkdir -p "$build/first-release"
    git archive $FIRST_RELEASE | tar -x -C "$build/first-release"
    MAKEFLAGS='' make -s -j"$(nproc)" -C "$build/first-release" >/dev/null
fi

# The sample, with a tree of fair shares, limits and preemption.
mkdir "$work/policy"
sed 's/Fairshare=0/Fairshare=5000/; $a AccountingStorageEnforce=limits' $sample/slurm.conf >"$work/policy/slurm.conf"
printf '%s\n' 'Name|Priority|Preempt|MaxTRESPU' 'normal|10|scavenger|' 'scavenger|0||' 'batch|0||cpu=128' >"$work/policy/qos.txt"
"$build/qwatt" show usage $sample --by account,user --format csv --quiet | awk -F, '
    NR == 1 { print "Cluster|Account|ParentName|User|Share|GrpTRES\nsynthetic|root|||1|"; next }
    !seen[$1]++ { print "synthetic|" $1 "|root||" NR "|cpu=1024" }
    { print "synthetic|" $1 "||" $2 "|1|" }' >"$work/policy/associations.txt"
sources=("$sample/jobs.sacct.gz" "$sample/events.txt" --change nodes=+2)
row 'whatif with every rule' "$(best_of 3 "$build/qwatt" "${whatif[@]}" "${sources[@]}" "$work/policy")" \
    'the first release' "$(best_of 3 "$build/first-release/build/qwatt" "${whatif[@]}" "${sources[@]}" $sample/slurm.conf)"

# Advice, against one what-if of the same log.
"$build/generate" --seed 1 --jobs 100000 --conf "$work/slurm.conf" >"$work/jobs.sacct"
sources=("$work/jobs.sacct" "$work/slurm.conf")
one=$(best_of 2 "$build/qwatt" "${whatif[@]}" "${sources[@]}" --change nodes=+2)
for question in '' '--goal p90=30m' '--budget 5'; do
    # shellcheck disable=SC2086 # an option and its value
    row "advise $question" "$(best_of 1 "$build/qwatt" advise --quiet --tz UTC "${sources[@]}" $question)" 'one whatif' "$one"
done

for shape in backlog nodes years; do
    for jobs in 5000 50000; do
        awk -v shape=$shape -v jobs=$jobs -f "$here/queue.awk" >"$work/log"
        best_of 2 "$build/qwatt" "${whatif[@]}" "$work/log" --change cpus=+10%
    done | xargs | awk -v shape=$shape '{
        printf "whatif on %-8s %.2f s for 5,000 jobs, %.2f s for 50,000: %.1f times as long\n", shape, $1, $3, $3 / $1 }'
done
