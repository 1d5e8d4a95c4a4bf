# shellcheck shell=bash
# A report's paper/ folder, through LaTeX.

compile() {
    (cd "$1/paper" && pdflatex -halt-on-error -interaction=batchmode -no-shell-escape paper.tex >/dev/null &&
        pdflatex -halt-on-error -interaction=batchmode -no-shell-escape paper.tex >/dev/null) || die "$(grep -A4 '^!' "$1/paper/paper.log")"
    pdftotext "$1/paper/paper.pdf" - | tr '\n' ' ' >text
}

test_the_samples_paper_compiles_with_the_runs_own_settings_and_nothing_too_wide() {
    qwatt report "$SAMPLE" --since 45d --seed 77 -o out --quiet
    compile out
    has text 'seed 77'
    has text 'Table 1:'
    has text 'Figure 1:'
    lacks text '??'
    lacks out/paper/paper.log 'Overfull \hbox'
    grep -q toprule out/paper/waits.tex
}

test_names_from_logs_stay_text() {
    sed 's/|cpu|/|a_b$%\&#\\input{x}^~|/' "$INPUTS/waits.txt" >log
    qwatt report log -o out --quiet
    compile out
    has text 'input{x}'
}
