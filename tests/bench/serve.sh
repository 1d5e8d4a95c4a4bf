#!/usr/bin/env bash
# usage: serve.sh BUILD-FOLDER STORE [SECONDS]
# Starts a dashboard on 127.0.0.1, times a usage view against `show usage`, then has 20 clients ask
# at once for a minute. Fails on a slower view, any error, or memory that still grows in the second half.
set -euo pipefail
qwatt=$1/qwatt store=$2 seconds=${3:-60}
work=$(mktemp -d)
server=
trap 'kill $server 2>/dev/null; rm -rf "$work"' EXIT
export TZ=UTC LC_ALL=C

now() { date +%s.%N; }
fetch() { curl --noproxy '*' -sS --max-time 120 -o /dev/null "$@"; }
resident_mb() { awk '/^VmRSS/ { print int($2 / 1024) }' "/proc/$server/status"; }

began=$(now)
"$qwatt" show usage "$store" --quiet >/dev/null
show_s=$(awk "BEGIN { print $(now) - $began }")

mkfifo "$work/printed"
"$qwatt" serve "$store" --port 0 --quiet >"$work/printed" &
server=$!
read -r url <"$work/printed"
first_s=$(fetch --fail -w '%{time_total}' "${url}api/table/usage")
again_s=$(fetch --fail -w '%{time_total}' "${url}api/table/usage?sort=-jobs")
printf 'show usage %.3f s; the view %.3f s at first, and %.3f s sorted anew\n' "$show_s" "$first_s" "$again_s"

# One call in four has a window that no other has, so that it cannot be answered from what is kept.
client() {
    local views=(about table/usage 'table/usage?by=user&sort=-cpu_hours' 'table/usage?by=month,account'
        'table/waits' 'table/efficiency?by=account' 'chart/usage' 'export/usage?by=user'
        'table/jobs?since=7d&sort=-wait_s&offset=100')
    local end=$((SECONDS + seconds)) view
    for ((call = $1; SECONDS < end; call++)); do
        view=${views[call % ${#views[@]}]}
        if ((call % 4 == 0)); then view="table/usage?by=account&since=$((2592000 + call * 20 + $1))s"; fi
        fetch -w '%{http_code} %{time_total}\n' "${url}api/$view" || true
    done >"$work/client$1"
}

echo "resident before the clients: $(resident_mb) MB"
clients=()
for number in $(seq 20); do
    client "$number" &
    clients+=($!)
done
for ((second = 0; second < seconds; second++)); do
    sleep 1
    resident_mb
done >"$work/memory"
wait "${clients[@]}"
echo "resident after them: $(resident_mb) MB"

status=0
sort -k2 -n "$work"/client* | awk '{ times[NR] = $2; errors += $1 != 200 }
    END { printf "%d calls, %d errors; median %.3f s, slowest %.3f s\n", NR, errors, times[int(NR / 2) + 1], times[NR]
          exit errors > 0 }' || status=1
awk -v seconds="$seconds" '{ quarter = int((NR - 1) * 4 / seconds); sum[quarter] += $1; count[quarter]++ }
    END { for (q = 0; q < 4; q++) means = means sprintf(" %d", mean[q] = sum[q] / count[q])
          print "mean resident MB in each quarter:" means
          exit mean[3] > 1.03 * mean[2] }' "$work/memory" || status=1
awk "BEGIN { exit $first_s > $show_s }" || status=1
exit $status
