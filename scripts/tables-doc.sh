#!/bin/sh
# usage: tables-doc.sh QWATT >docs/tables.md
# Prints the manual's page of tables, from the program's own list and its output on the sample.
set -eu
qwatt=$1
sample=$(dirname "$0")/../data-samples/synthetic
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

set -- "$sample" --tz UTC --quiet --since 2025-03-01 --until 2025-03-20 --at 2025-03-10 --set window.margin_days=0 \
    --set node_prices.c01=1
PATH=/nonexistent "$qwatt" report "$@" -o "$work" 2>/dev/null

# Two tables need what the sample lacks: a letter that was sent, and a meter.
"$qwatt" ingest "$sample/slurm.conf" --db "$work/store" --quiet
printf '%s\n' file,name,topics,by,judged_to,anonymous draft,u064,gpu,user,2025-03-02,false >"$work/letters.csv"
"$qwatt" sent "$work/draft" --db "$work/store" --quiet
"$qwatt" show follow-up "$work/store" "$@" --format csv >"$work/tables/follow-up.csv"
printf '%s\n' time,total_kw 2025-03-02T00:00,12 2025-03-02T01:00,12 >"$work/power.csv"
"$qwatt" show meters "$work/power.csv" "$@" --format csv >"$work/tables/meters.csv"

cat <<'END'
# Tables

`qwatt show NAME SOURCE...` prints one, and a report has most of them in `tables/NAME.csv`. A table
with a default grouping takes `--by`, and its keys are then its first columns. A column's name gives
its unit: `_s` seconds, `_j` joules, `_kwh`, `_bytes`, `_hours`; shares and efficiencies run from 0
to 1. Later releases add tables and columns but keep these, so read columns by name.

<!-- Made by scripts/tables-doc.sh; the tests check that it is current. -->

| Table | What it shows | Default `--by` | Columns |
|---|---|---|---|
END
"$qwatt" show --format json | jq -r '.rows[] | [.table, .by // "-", .title + ". " + .about] | join("\t")' |
    while IFS='	' read -r name by about; do
        [ -e "$work/tables/$name.csv" ] || "$qwatt" show "$name" "$@" --format csv >"$work/tables/$name.csv"
        columns=$(head -n 1 "$work/tables/$name.csv" | sed "s/^$by,//; s/,/, /g")
        echo "| \`$name\` | $about | ${by#-} | $columns |"
    done
