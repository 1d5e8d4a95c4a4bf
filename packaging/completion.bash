# Bash completion for qwatt. Every list comes from the program itself.
# shellcheck shell=bash

_qwatt() {
    local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]} words=
    if ((COMP_CWORD == 1)); then
        words=$("$program" --help | awk '/^  [a-z]/ { print $1 }')
    elif [[ $current == -* ]]; then
        words=$("$program" "$command" --help 2>/dev/null | grep -oE '^ +(-., )?--[a-z-]+' | grep -oE -- '--.*')
    elif [[ $previous == show ]]; then
        words=$("$program" show --format csv | sed '1d; s/,.*//')
    elif [[ $previous == export ]]; then
        words='libsvm swf prometheus'
    elif [[ $previous == --set ]]; then
        words=$("$program" config | awk -F'[][ ]' '/^\[/ { section = $2 } /^[a-z]/ { print section "." $1 "=" }')
        compopt -o nospace 2>/dev/null
    elif [[ $previous == --by || $previous == --format || $previous == --method ]]; then
        words=$("$program" show --help | awk -v option="$previous" '/^ +(-., )?--/ { on = $1 == option } on' |
            sed -E 's/.*(: |group by |NAME +)//; s/,| or / /g')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _qwatt qwatt
