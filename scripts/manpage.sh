#!/bin/sh
# usage: manpage.sh QWATT TEMPLATE
# Prints the manual page: the template, with the program's own help in place of @COMMANDS@ and
# @TABLES@, so that the two cannot differ.
set -eu
qwatt=$1

escaped() { sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/^[.']/\\\\\&&/"; }

commands() {
    for command in $("$qwatt" --help | awk '/^  [a-z]/ { print $1 }'); do
        "$qwatt" "$command" --help | escaped | awk '
            NR == 1 { sub(/^usage: /, ""); print ".SS " $0; next }
            /^  (\\-., |    )\\-\\-/ {
                sub(/^ +/, "")
                match($0, /\\-\\-[^ ]+( [A-Z][^ a-z]*)? /)
                print ".TP\n.B " substr($0, 1, RSTART + RLENGTH - 2)
                $0 = substr($0, RSTART + RLENGTH)
            }
            NF { sub(/^ +/, ""); print }'
    done
}

tables() {
    "$qwatt" show --format markdown | escaped | awk -F' *[|] *' 'NR > 2 { print ".TP\n.B " $2 "\n" $4 }'
}

while IFS= read -r line; do
    case $line in
    @COMMANDS@) commands ;;
    @TABLES@) tables ;;
    *) printf '%s\n' "$line" | sed "s/@VERSION@/$("$qwatt" --version)/" ;;
    esac
done <"$2"
