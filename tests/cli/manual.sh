# shellcheck shell=bash
# The manual is true of the program.

test_the_readmes_examples_run() {
    mkdir build
    ln -s "$BUILD/qwatt" build/
    ln -s "$ROOT/data-samples" .
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    sed -n '/^```sh$/,/^```$/p' "$ROOT/README.md" | sed '1d; $d' >examples
    sh -e examples >output 2>errors || die "$(tail -n 3 errors)"
    has output 'Only they have 4 GPUs'
    [ -s qwatt.prom ]
    has output '\begin{tabular}'
    [ -s waits.libsvm ]
    grep -rq u064 drafts
}

# Each command of a `console` block prints the lines under it, in that order; "..." stands for any others.
test_the_walk_throughs_show_what_the_program_prints() {
    local line
    ln -s "$ROOT/data-samples" .
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    sed -n '/^```console$/,/^```$/p' "$ROOT"/docs/*.md >blocks
    has blocks '$ qwatt advise'
    while IFS= read -r line; do
        case $line in
        '```'* | ...) ;;
        '$ '*) eval "${line#$ }" >output 2>errors </dev/null || die "$line: $(cat errors)" ;;
        *)
            grep -nxF -m1 -- "$line" output >found || die "not printed: $line"
            sed -i "1,$(cut -d: -f1 found)d" output
            ;;
        esac
    done <blocks
    [ -s advice/advice.html ]
    [ -s drafts/u064.eml ]
    grep -A1 '^The cheapest' "$ROOT/README.md" | same - <(grep -A1 '^The cheapest' blocks)
}

test_the_page_of_tables_is_current() {
    sh "$ROOT/scripts/tables-doc.sh" "$BUILD/qwatt" >tables.md
    same "$ROOT/docs/tables.md" tables.md
}

test_every_link_and_command_of_the_manual_exists() {
    local page target command
    for page in "$ROOT/README.md" "$ROOT"/docs/*.md; do
        for target in $(grep -oE '\]\([^)#:]+' "$page" | cut -c3- || true); do
            [ -e "$(dirname "$page")/$target" ] || die "$page links to $target"
        done
    done
    for command in $(qwatt --help | awk '/^  [a-z]/ { print $1 }'); do
        has "$ROOT/docs/commands.md" "\`qwatt $command"
    done
}
