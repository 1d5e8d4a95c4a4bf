#!/usr/bin/env bash
# usage: run.sh FUZZER SECONDS [TARGET...]
# Fuzzes each target in turn, or all. The corpus and any finding are kept beside the fuzzer.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
fuzzer=$1 seconds=$2 work=$(dirname "$1")
shift 2
targets=("$@")
[ $# -gt 0 ] || mapfile -t targets < <("$fuzzer")

mkdir -p "$work/seeds/values"
for packer in gzip xz zstd bzip2; do
    $packer -c <"$root/tests/inputs/steps.txt" >"$work/seeds/$packer"
done
tar -C "$root/tests/inputs" -b1 -cf "$work/seeds/tar" waits.txt two-nodes.conf
zip -qj - "$root/tests/inputs/waits.txt" >"$work/seeds/zip"
iconv -t UTF-16 "$root/tests/inputs/waits.txt" >"$work/seeds/utf16"
split -l1 "$root/tests/fuzz/values.txt" "$work/seeds/values/"
truncate -s -1 "$work"/seeds/values/*

status=0
for target in "${targets[@]}"; do
    log=$work/$target.log longest=4096
    [ "$target" != values ] || longest=300
    mkdir -p "$work/corpus/$target"
    if FUZZ_TARGET=$target "$fuzzer" -max_total_time="$seconds" -max_len=$longest -timeout=120 \
        -artifact_prefix="$work/$target-" "$work/corpus/$target" "$work/seeds" \
        "$root/tests/inputs" "$root/tests/fuzz/seeds" >"$log" 2>&1; then
        echo "ok $target: $(tail -n 1 "$log")"
    else
        echo "FAIL $target: see $log"
        status=1
    fi
done
exit $status
