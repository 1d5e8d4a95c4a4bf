#!/usr/bin/env bash
# usage: run.sh BUILD-FOLDER
# Times qwatt against a peer for each task, in one run. JOBS sizes the generated log; LOG names
# another log instead; PEER names another notebook.
set -euo pipefail
build=$1
# shellcheck source=tests/bench/measure.sh
. "$(dirname "$0")/measure.sh"
log=${LOG:-$work/log}
[ -n "${LOG:-}" ] || "$build/generate" --jobs "${JOBS:-1000000}" >"$log"
qwatt=("$build/qwatt" --quiet --tz UTC)

echo "$(du -m "$log" | cut -f1) MB of log, $(nproc) CPUs"
columns=$(head -n 1 "$log" | awk -F'|' '{ print NF }')
row 'show usage' "$(best_of 3 "${qwatt[@]}" show usage "$log")" \
    "cut -f$columns" "$(best_of 3 cut -d'|' -f"$columns" "$log")"
row 'ingest --db' "$(best_of 2 "${qwatt[@]}" ingest "$log" --db "$work/made")" \
    'sqlite3 .import' "$(best_of 1 sqlite3 "$work/made" '.separator |' ".import '$log' jobs")"
notebook=$(best_of 1 /usr/bin/python3 "${PEER:-$(dirname "$0")/peer.py}" "$log")
drivers=$(for table in wait-drivers energy-drivers; do
    best_of 1 "${qwatt[@]}" show $table "$log" --method paper
done | awk '{ seconds += $1; if ($2 > kb) kb = $2 } END { print seconds, kb }')
row 'both drivers, paper method' "$drivers" notebook "$notebook"
row 'the whole report' "$(best_of 1 "${qwatt[@]}" report "$log" -o "$work/made")" notebook "$notebook"
