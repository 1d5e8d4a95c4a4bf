# shellcheck shell=bash
# What `make install` puts in place, and what set-up does.

test_the_installed_program_reports_from_any_folder() {
    env -u MAKEFLAGS make -s -C "$ROOT" install BUILD="$BUILD" -o "$BUILD/qwatt" DESTDIR="$PWD/stage" PREFIX=/opt/q
    stage/opt/q/bin/qwatt report "$INPUTS/usage.txt" -o out --quiet
    [ -s out/charts/waits.svg ]
    [ -s stage/opt/q/share/qwatt/synthetic/jobs.sacct.gz ]
    for word in '.B \-\-input\-columns A,B,...' '.B \-o, \-\-output DIR' '.SS qwatt ingest' '.B wait\-causes'; do
        has stage/opt/q/share/man/man1/qwatt.1 "$word"
    done
    env -u MAKEFLAGS make -s -C "$ROOT" uninstall DESTDIR="$PWD/stage" PREFIX=/opt/q
    [ -z "$(find stage -type f)" ]
}

# completes WANTED WORD...
completes() {
    local wanted=$1
    shift
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _qwatt "$BUILD/qwatt" "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
    [ "${COMPREPLY[*]}" = "$wanted" ] || die "$* completes to '${COMPREPLY[*]}'"
}

test_bash_completes_commands_tables_options_and_values() {
    # shellcheck source=packaging/completion.bash
    . "$ROOT/packaging/completion.bash"
    completes report qwatt rep
    completes wait-causes qwatt show wait-cau
    completes --output qwatt report --ou
    completes 'node none' qwatt show usage --by no
    completes markdown qwatt show usage --format m
}

test_set_up_names_what_is_missing_and_without_root_prints_the_command() {
    mkdir -p bin scripts/packages
    cp "$ROOT/scripts/setup.sh" scripts/
    printf '%s\n' 'cmd:sh dash bash' 'cmd:no-such-program deb-name rpm-name' >scripts/packages/trial
    for program in sh dirname; do ln -s "$(command -v $program)" bin/; done
    printf '#!/bin/sh\necho 1000\n' >bin/id
    printf '#!/bin/sh\necho "$*" >>calls\n' >bin/dnf
    chmod +x bin/id bin/dnf
    if PATH=$PWD/bin sh scripts/setup.sh trial >said 2>&1; then die 'it passed with a package missing'; fi
    has said 'Missing packages: rpm-name'
    has said 'dnf install -y rpm-name'
    [ ! -e calls ]
    printf '#!/bin/sh\necho 0\n' >bin/id
    mv bin/dnf bin/apt-get
    PATH=$PWD/bin sh scripts/setup.sh trial >said
    has calls 'install -y --no-install-recommends deb-name'
}
