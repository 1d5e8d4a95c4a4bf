#!/bin/sh
# usage: interface.sh QWATT
# Prints every name that a user's script may rely on, one a line and sorted. The tests hold these
# against tests/released/interface.txt, which a release brings up to date.
set -eu
qwatt=$1
root=$(dirname "$0")/..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
log=$root/tests/inputs/mini-cluster/recommended.txt

# columns KIND NAME, with a CSV table on standard input.
columns() { head -n 1 | tr , '\n' | sed "s/^/$1 $2 /"; }

{
    for command in $("$qwatt" --help | awk '/^  [a-z]/ { print $1 }'); do
        "$qwatt" "$command" --help | sed -n "s/^.....  *\(--[a-z-]*\).*/option $command \1/p"
    done
    # The page of tables is made from the program's output, and the tests keep it current.
    awk -F ' [|] ' '/^[|] `/ { gsub(/[|` ]/, "", $1); gsub(/[| ]/, "", $NF)
        print "table", $1, "by", ($3 == "" ? "nothing" : $3)
        for (i = split($NF, names, ","); i; i--) print "column", $1, names[i] }' "$root/docs/tables.md"
    XDG_CACHE_HOME=$work "$qwatt" predict "$log" --quiet --format csv -- --time 1 | columns column predict
    "$qwatt" whatif "$log" --quiet --format csv --change demand=+10% | columns column whatif
    "$qwatt" whatif --keys | sed -n 's/^\([^ =]*\)=.*/scenario \1/p'
    "$qwatt" config | awk '/^\[/ { section = $1; print "setting", section } /^[a-z0-9_]+ *=/ { print "setting", section, $1 }'
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    sed -n 's/^| `\(api[^`]*\)`.*/route \1/p' "$root/docs/dashboard.md"
    "$qwatt" ingest "$log" --quiet --db "$work/store"
    sqlite3 -separator ' ' "$work/store" "SELECT 'store', m.name, c.name
        FROM sqlite_master AS m, pragma_table_info(m.name) AS c"
} | LC_ALL=C sort -u
