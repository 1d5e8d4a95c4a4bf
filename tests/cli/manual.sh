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
    [ -s advice/advice.html ]
    has output '\begin{tabular}'
    [ -s waits.libsvm ]
    grep -rq u064 drafts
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
