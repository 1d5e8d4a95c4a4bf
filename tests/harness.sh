#!/usr/bin/env bash
# Runs each function named test_* in the given file: in a new folder, stopping at the first command
# that fails. The name is a sentence that says what must hold. Tests use what is defined here.
export TZ=UTC LC_ALL=C
unset USER COLUMNS QWATT_CONFIG
export INPUTS=$ROOT/tests/inputs SAMPLE=$ROOT/data-samples/synthetic

qwatt() { "$BUILD/qwatt" "$@"; }

die() {
    echo "$*" >&2
    exit 1
}

# Runs qwatt show, with CSV in ./table and standard error in ./errors.
show() { qwatt show "$@" --format csv >table 2>errors || die "show $*: $(cat errors)"; }

# expect 'KEY=VALUE ...' COLUMN=VALUE...: in the one row of ./table with those keys ('' for the only
# row), each value is this text, this number (to 1e-6), within LOW..HIGH, or for nothing missing.
expect() {
    local keys=$1
    shift
    KEYS=$keys WANTED=$(printf '%s\037' "$@") awk -f "$ROOT/tests/expect.awk" table
}

# cell 'KEY=VALUE ...' COLUMN: prints it.
cell() { KEYS=$1 PRINT=$2 awk -f "$ROOT/tests/expect.awk" table; }

expect_rows() {
    local rows
    rows=$(COUNT=1 awk -f "$ROOT/tests/expect.awk" table)
    [ "$rows" = "$1" ] || die "expected $1 rows, found $rows"
}

has() { grep -qF -- "$2" "$1" || die "$1 lacks '$2': $(head -c 600 "$1")"; }
lacks() { if grep -rqF -- "$2" "$1"; then die "$1 has '$2'"; fi; }
same() { diff -r "$1" "$2" >differences || die "$1 and $2 differ: $(head -c 600 differences)"; }

# refuses STATUS TEXT ARGUMENT...: qwatt exits so, and its standard error has the text.
refuses() {
    local wanted=$1 text=$2 status=0
    shift 2
    qwatt "$@" >output 2>errors || status=$?
    [ $status = "$wanted" ] || die "qwatt $*: exit $status, not $wanted: $(cat errors)"
    has errors "$text"
}

# shellcheck source=/dev/null
. "$1"
for name in $(compgen -A function test_); do
    folder=$(mktemp -d "$SCRATCH/XXXXXX")
    (
        set -eEo pipefail
        trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
        cd "$folder"
        export HOME=$folder XDG_CONFIG_HOME=$folder/.config XDG_CACHE_HOME=$folder/.cache
        "$name"
    ) >"$folder.log" 2>&1 </dev/null
    status=$?
    sentence="$(basename "$1" .sh): $(tr _ ' ' <<<"${name#test_}")"
    if [ $status = 0 ]; then
        echo "ok $sentence"
    else
        echo "FAIL $sentence"
        tail -n 12 "$folder.log" | sed 's/^/    /'
    fi
    chmod -R u+w "$folder"
    rm -rf "$folder"
done
