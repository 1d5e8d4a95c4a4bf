# shellcheck shell=bash
# Timing a command, for the benchmarks. It makes the folder $work, which goes when the script ends.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# best-of RUNS COMMAND...: prints the least seconds, and that run's peak memory in kB.
best_of() {
    local runs=$1
    shift
    for ((; runs > 0; runs--)); do
        rm -rf "$work/made"
        /usr/bin/time -o "$work/time" -f '%e %M' "$@" >/dev/null
        cat "$work/time"
    done | sort -n | sed -n 1p
}

# row TASK 'SECONDS KB' PEER 'SECONDS KB'
row() {
    echo "$2 $4" | awk -v task="$1" -v peer="$3" '{
        printf "%-28s %7.2f s %6.0f MB   %-18s %7.2f s %6.0f MB   %6.1f times as fast\n",
            task, $1, $2 / 1024, peer, $3, $4 / 1024, $3 / ($1 > 0 ? $1 : 0.01) }'
}
