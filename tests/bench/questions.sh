#!/usr/bin/env bash
# usage: questions.sh BUILD-FOLDER
# Times the daily questions on a store of a million jobs, against reading a few columns of all of it.
set -euo pipefail
build=$1
# shellcheck source=tests/bench/measure.sh
. "$(dirname "$0")/measure.sh"
export XDG_CACHE_HOME=$work/cache
qwatt=("$build/qwatt" --quiet --tz UTC)
"$build/generate" --jobs "${JOBS:-1000000}" --conf "$work/slurm.conf" >"$work/log"
"${qwatt[@]}" ingest "$work/log" "$work/slurm.conf" --db "$work/store" 2>/dev/null

# A night on which 10,000 jobs are left waiting: copies of the latest, submitted over its last hour.
tail -n 60000 "$work/log" | awk -F'|' -v OFS='|' -v header="$(head -n 1 "$work/log")" '
    $1 !~ /[.[]/ && $12 ~ /^[0-9]/ { rows[count++] = $0; if ($10 > last) last = $10 }
    END { print header
        for (i = 0; i < 10000; i++) {
            $0 = rows[count - 1 - i % count]
            $1 = $2 = 90000000 + i; $8 = "PENDING"; $10 = $11 = last - 3600 + int(i * 0.36)
            $12 = $13 = "Unknown"; $14 = $22 = 0; $18 = "None"; $27 = $28 = $32 = $35 = ""; $33 = "None assigned"
            print
        } }' >"$work/night"
waited=$(tail -n 600000 "$work/log" | awk -F'|' '$1 !~ /[._]/ && $8 == "COMPLETED" && $12 - $11 > 7200 && !found++ { print $1 }')

peer=$(best_of 1 "${qwatt[@]}" show usage "$work/store" 2>/dev/null)
row "a night's ingest" "$(best_of 1 "${qwatt[@]}" ingest "$work/night" --db "$work/store")" 'show usage' "$peer"
row 'predict, straight after it' "$(best_of 1 "${qwatt[@]}" predict "$work/store" -- -p gpu --gpus 4)" 'show usage' "$peer"
row 'job' "$(best_of 3 "${qwatt[@]}" job "$waited" "$work/store")" 'show usage' "$peer"
row 'queue, with 10,000 waiting' "$(best_of 2 "${qwatt[@]}" show queue "$work/store" 2>/dev/null)" 'show usage' "$peer"
