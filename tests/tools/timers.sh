# shellcheck shell=bash
# The systemd units and the cron example, as `make install` leaves them.

install_here() {
    env -u MAKEFLAGS make -s -C "$ROOT" install BUILD="$BUILD" -o "$BUILD/qwatt" PREFIX="$PWD/usr"
    units=$PWD/usr/lib/systemd/system
}

test_systemd_finds_no_fault_in_the_units() {
    install_here
    systemd-analyze verify --man=false "$units"/* >said 2>&1
    lacks said qwatt
}

# sacct_of LOG: an sacct that prints it, and no other tool of Slurm's.
sacct_of() {
    mkdir bin
    printf '#!/bin/sh\ncase $* in *--helpformat* | -e) head -n 1 %s | tr "|" " " ;; *) cat %s ;; esac\n' "$1" "$1" >bin/sacct
    chmod +x bin/sacct
}

# run_commands COUNT: runs those on standard input, with /var/lib as ./var.
run_commands() {
    mkdir -p var/qwatt
    sed "s|/var/lib|$PWD/var|g" >commands
    [ "$(wc -l <commands)" = "$1" ]
    PATH=$PWD/bin:$PATH sh -e commands
    promtool check metrics <var/qwatt/metrics/qwatt.prom
    has var/qwatt/metrics/qwatt.prom qwatt_started_jobs
}

test_the_commands_of_the_units_and_of_the_cron_example_run() {
    install_here
    sacct_of "$INPUTS/mini-cluster/recommended.txt"
    mkdir -p var/qwatt/metrics
    sed -n 's/^ExecStart=//p' "$units"/qwatt-{ingest,digest}.service | run_commands 3
    ls var/qwatt/digests/*.eml
    rm var/qwatt/jobs.db var/qwatt/metrics/*
    grep '^[0-9]' usr/share/qwatt/qwatt.cron | cut -d' ' -f7- | run_commands 2
}
