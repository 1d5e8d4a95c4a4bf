#!/usr/bin/env bash
# usage: against_slurm.sh BUILD-FOLDER FOLDER SEED...
# Runs each seed's workload of sleeps twice under each setup, on the throw-away Slurm of
# tests/slurm/, and prints the real change in mean wait beside what qwatt predicts from one log.
# It needs root and about 25 minutes. Logs stay in FOLDER, and are only made where missing.
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/../.." && pwd)
BUILD=$(cd "${1:?usage: $0 BUILD-FOLDER FOLDER SEED...}" && pwd)
mkdir -p "$2"
FOLDER=$(cd "$2" && pwd)
shift 2

# Lines of 'SUBMIT_S USER CPUS RUN_S MINUTES', for a little more than three nodes can do.
workload() {
    awk -v seed="$1" '
        function draw() { state = state * 16807 % 2147483647; return state / 2147483647 }
        BEGIN {
            state = 654321 + 104729 * seed
            for (job = 0; job < 150; job++) {
                time += -3.8 * log(draw())
                printf "%.1f u%d %d %d %d\n", time, 3 * draw() ^ 1.4, 2 ^ int(3.7 * draw()),
                    10 + 40 * draw(), 1 + 1.5 * draw()
            }
        }'
}

conf() {
    grep -vE '^(PartitionName=cpu|AccountingStorageEnforce)' "$ROOT/tests/slurm/slurm.conf"
    echo AccountingStorageEnforce=associations,limits,qos
    grep ^Priority "$ROOT/tests/replay/slurm.conf"
    [ "$1" != builtin ] || echo SchedulerType=sched/builtin
    echo "PartitionName=cpu Default=YES Nodes=c[1-2]$([ "$1" = two ] || echo ,g1)"
}

# record SEED SETUP RUN: tests/slurm/run.sh, in a copy with our slurm.conf and checks.
record() {
    local log=$FOLDER/$1/$2-$3.sacct copy
    [ ! -s "$log" ] || return 0
    copy=$(mktemp -d)
    mkdir "$copy/tests"
    cp -r "$ROOT"/tests/{slurm,harness.sh} "$copy/tests"
    cp "$FOLDER/$1/$2.conf" "$copy/tests/slurm/slurm.conf"
    cp "$ROOT/tests/replay/submit.sh" "$copy/tests/slurm/checks.sh"
    chmod 755 "$copy"
    # The databases have like process ids, so they must not share a folder for temporary files.
    (TMPDIR=$copy JOBS=$FOLDER/$1/jobs SETUP=$2 LOG=$log bash "$copy/tests/slurm/run.sh" "$BUILD" >&2 || :
        rm -r "$copy") &
    # Many databases starting at once would time out, and slow the jobs of the others.
    sleep 8
}

# figure COLUMN ARGUMENT...
figure() {
    "$BUILD/qwatt" "${@:2}" --by none --tz UTC --quiet --format csv |
        KEYS='' PRINT=$1 awk -f "$ROOT/tests/expect.awk"
}

# compare SEED FROM TO CHANGE
compare() {
    local at=$FOLDER/$1 waits=() predicted=()
    for run in 1 2; do
        for setup in "$2" "$3"; do waits+=("$(figure mean_s show waits "$at/$setup-$run.sacct")"); done
        predicted+=("$(figure change_share whatif "$at/$2-$run.sacct" "$at/$2.conf" --change "$4")")
    done
    echo "$@" "${waits[@]}" "${predicted[@]}" | awk '{
        real = ($6 + $8) / ($5 + $7) - 1; predicted = ($9 + $10) / 2
        printf "%-5s %-8s %-8s %5.1f %5.1f  %5.1f %5.1f  %+5.0f%% %+8.0f%% %+5.0f%%\n", $1, $2, $3,
            $5, $7, $6, $8, 100 * real, 100 * predicted, 100 * (predicted / real - 1) }'
}

for seed; do
    mkdir -p "$FOLDER/$seed"
    [ -s "$FOLDER/$seed/jobs" ] || workload "$seed" >"$FOLDER/$seed/jobs"
    for setup in two three cap8 cap10 builtin; do
        conf $setup >"$FOLDER/$seed/$setup.conf"
        for run in 1 2; do record "$seed" $setup $run; done
    done
done
wait
echo 'seed  from     to       before (s)   after (s)      real predicted   miss'
for seed; do
    compare "$seed" two three partition.cpu.share=g1
    compare "$seed" three two remove=g1
    for cap in 8 10; do
        compare "$seed" three cap$cap user_cpus=$cap
        compare "$seed" cap$cap three user_cpus=none
    done
    compare "$seed" three builtin backfill=off
done
