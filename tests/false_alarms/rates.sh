# shellcheck shell=bash
# How often qwatt makes each claim on generated logs. Each function takes a list of seeds first, works in
# the current folder, and prints how many claims were made and how many could have been.

# generate NAME SEED VARIABLE=VALUE...
generate() {
    local folder=$ROOT/tests/false_alarms name=$1 setting variables=(-v "seed=$2")
    for setting in "${@:3}"; do variables+=(-v "$setting"); done
    awk "${variables[@]}" -f "$folder/draws.awk" -f "$folder/$name.awk"
}

csv() { "$BUILD/qwatt" "$1" --tz UTC --format csv --threads 1 --quiet "${@:2}"; }

# pick COLUMN...: those columns of CSV rows, which have no quoted comma before them.
pick() {
    awk -F, -v wanted="$*" 'NR == 1 { n = split(wanted, names, " "); for (i = 1; i <= NF; i++) at[$i] = i; next }
        { for (k = 1; k <= n; k++) printf "%s%s", $at[names[k]], k < n ? "," : "\n" }'
}

tally() { awk -v pattern="$1" '$0 ~ pattern { hits++ } END { print hits + 0, NR }'; }

# on_arrays SEEDS PLANTED COMMAND...: runs it with ./log made for each seed, of varying kind and size.
on_arrays() {
    local seed kinds=(arrays bursts) counts=(80 200 400)
    for seed in $1; do
        generate arrays "$seed" kind="${kinds[seed % 2]}" count="${counts[seed % 3]}" planted="$2" >log
        "${@:3}"
    done
}

rankings_of() { csv show "$1" log | pick partition trusted | uniq; }
models_of() { csv show "$1" log | pick model trusted | grep -vE '^(median|base_rate),'; }
forecast_of() { csv predict log -- -p p0 -c 2 --mem 8G -t 1440 | pick trusted | sed -n 1p; }
correlations_of() {
    csv show correlations log | pick feature spearman_low spearman_high |
        awk -F, '$1 == "mem_req" && $2 != "" { print ($2 > 0 || $3 < 0) ? "true" : "false" }'
}

# rate_of_rankings SEEDS PLANTED TABLE, and so on.
rate_of_rankings() { on_arrays "$1" "$2" rankings_of "$3" | tally true; }
rate_of_models() { on_arrays "$1" "$2" models_of "$3" | tally true; }
rate_of_forecasts() { on_arrays "$1" "$2" forecast_of | tally true; }
rate_of_correlations() { on_arrays "$1" "$2" correlations_of | tally true; }

# suspects_in SEEDS FAULT BUSY: a line for each log, with its suspects.
suspects_in() {
    local seed
    for seed in $1; do
        generate cluster "$seed" nodes=24 days=30 fault="$2" busy="$3" >log
        csv show bad-nodes log | pick node suspect | awk -F, '$2 == "true" { printf "%s ", $1 } END { print "" }'
    done
}

rate_of_blame() { suspects_in "$@" | tally n; }
rate_of_finding_the_node() { suspects_in "$@" | tally '^n05 $'; }

# verdicts_in SEEDS CHANGE_DAY DATE...: a line for each log of 40 weeks and each date. Day 140 is 2025-05-21.
verdicts_in() {
    local seed date
    for seed in $1; do
        generate cluster "$seed" nodes=6 days=280 drift=1 busy=0.6 change="$2" >log
        for date in "${@:3}"; do
            csv show before-after log --at "$date" | pick measure verdict | tr '\n' ' '
            echo
        done
    done
}

rate_of_false_changes() { verdicts_in "$1" 0 2025-0{2,3,4,5,6,7,8,9}-05 | tally 'rose|fell|nearer'; }
rate_of_finding_the_change() { verdicts_in "$1" 140 2025-05-21 | tally '(wait_mean_hours|over_minute_share),fell'; }

# changes_at DAY: the kind and subject of each change in the digest of ./log on that day.
changes_at() { csv digest log --now "$(date -ud "2025-01-01 +$1 days" +%F)" | pick kind subject | tr '\n' ' '; }

# rate_of_alarms SEEDS DRIFT: over 20 quiet weeks of each log.
rate_of_alarms() {
    local seed day
    for seed in $1; do
        generate cluster "$seed" nodes=24 days=204 named=1 busy=0.6 drift="$2" >log
        for day in $(seq 70 7 203); do echo "$(changes_at "$day")."; done
    done | tally ,
}

# rate_of_finding_the_event SEEDS PLANT PATTERN
rate_of_finding_the_event() {
    local seed
    for seed in $1; do
        generate cluster "$seed" nodes=24 days=70 named=1 busy=0.6 plant="$2" >log
        echo "$(changes_at 70)."
    done | tally "$3"
}

# follow_up_of SEED HELPS: the letters of day 200, 2025-07-20, are recorded in ./store.db.
follow_up_of() {
    local helped=
    generate habits "$1" >log
    "$BUILD/qwatt" letters log --tz UTC --now 2025-07-20 -o drafts --replace --quiet
    [ "$2" = 0 ] || helped=$(pick name <drafts/letters.csv | tr '\n' ' ')
    generate habits "$1" helped="$helped" >log
    rm -f store.db
    "$BUILD/qwatt" ingest log --db store.db --quiet
    "$BUILD/qwatt" sent drafts --db store.db --on 2025-07-20 --tz UTC --quiet
    csv show follow-up store.db
}

# rate_of_effects SEEDS HELPS
rate_of_effects() {
    local seed
    for seed in $1; do follow_up_of "$seed" "$2" | pick effect | tail -n 1; done | tally 'better|worse'
}

# worst_energy_error SOURCE...: of any account, against ./truth.
worst_energy_error() {
    csv show statement log slurm.conf "$@" | pick account energy_kwh | tr , ' ' | sort | join - truth |
        awk -v accounts="$(wc -l <truth)" '{ error = ($2 / $3 - 1) ^ 2; if (error > worst) worst = error }
            END { printf "%.4f\n", NR && NR == accounts ? sqrt(worst) : 1 }'
}

with_idle_watts() {
    generate power "$1"
    printf '%s\n' '[idle_watts]' 'c[00-15] = 110' 'm[16-19] = 290' 'g[20-23] = 420' >site.ini
}

# meter_only SEED: the sample's cluster with no energy in its log, in the files that power.awk writes.
meter_only() {
    "$BUILD/generate" --seed "$1" --conf slurm.conf --truth joules --power room.csv >metered
    sed -E '1s/ConsumedEnergy/Unused/g; s/,?energy=[0-9]+//g' metered >log
    awk -F'[|,]' 'NR == FNR { kwh[$1 " " $2] = $3 / 3.6e6; next } { FS = "|" }
        FNR == 1 { n = split($0, names); for (i = 1; i <= n; i++) at[names[i]] = i; next }
        ($1 " " $at["Submit"]) in kwh { sum[$at["Account"]] += kwh[$1 " " $at["Submit"]] }
        END { for (account in sum) print account, sum[account] }' joules log | sort >truth
}

# rate_of_close_energy SEEDS COMMAND...: logs in which the room's power gives every account's energy within 10%.
# The command makes a log from a seed, and may write site.ini.
rate_of_close_energy() {
    local seed
    for seed in $1; do
        : >site.ini
        "${@:2}" "$seed"
        worst_energy_error room.csv --config site.ini
    done | tally '^0\\.0'
}
