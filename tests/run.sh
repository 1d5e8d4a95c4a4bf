#!/usr/bin/env bash
# usage: run.sh BUILD-FOLDER [WORD]
# Runs the unit tests and the command-line tests, or the files of them with WORD in their names.
# SUITE=tools runs those of tests/tools/ instead.
set -u
ROOT=$(cd "$(dirname "$0")/.." && pwd)
BUILD=$(cd "$1" && pwd)
SCRATCH=$(mktemp -d)
export ROOT BUILD SCRATCH
trap 'rm -rf "$SCRATCH"' EXIT

# Prints a line for each test that starts with "ok" or "FAIL".
run_file() {
    local name output status
    name=$(basename "$1")
    case $1 in
    *.sh) output=$(bash "$ROOT/tests/harness.sh" "$1" 2>&1) ;;
    *) output=$(cd "$ROOT" && "$BUILD/tests/unit/${name%.c}" 2>&1) ;;
    esac
    status=$?
    output=$(sed -E -e '/^\[ (RUN| PASSED) |^\[=|^\[  FAILED  \] ([0-9]|.*listed below)/d' \
        -e "s/^\[       OK \]/ok ${name%.c}:/; s/^\[  FAILED  \]/FAIL ${name%.c}:/" <<<"$output" |
        awk '!/^FAIL/ || !seen[$0]++')
    if [ $status != 0 ] && ! grep -q '^FAIL' <<<"$output"; then
        output+=$'\n'"FAIL $name: ended with status $status"
    fi
    echo "$output" >"$SCRATCH/$name.result"
    printf '%-28s %s ok\n' "$name" "$(grep -c '^ok' <<<"$output")"
    grep -v '^ok' <<<"$output" | grep . || true
}
export -f run_file

folders=("$ROOT/tests/cli" "$ROOT/tests/unit")
[ -z "${SUITE:-}" ] || folders=("$ROOT/tests/$SUITE")
# shellcheck disable=SC2016 # $1 is for the inner shell
find "${folders[@]}" \( -name '*.sh' -o -name '*_test.c' \) -name "*${2:-}*" -print0 |
    sort -z | xargs -0 -r -n1 -P"$(nproc)" bash -c 'run_file "$1"' -

passed=$(cat "$SCRATCH"/*.result | grep -c '^ok')
failed=$(cat "$SCRATCH"/*.result | grep -c '^FAIL')
echo "$passed passed, $failed failed"
[ "$failed" = 0 ] && [ "$passed" -gt 0 ]
