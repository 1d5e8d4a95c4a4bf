#!/usr/bin/env bash
# usage: run.sh BUILD-FOLDER
# Starts a throw-away Slurm and runs checks.sh against it. All of it lives in its own network, mount
# and PID namespaces: it has loopback only, changes no account or cgroup, and ends with this script.
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/../.." && pwd)
BUILD=$(cd "$1" && pwd)
export ROOT BUILD PATH=/usr/sbin:/usr/bin:/sbin:/bin TZ=UTC

if [ $$ != 1 ]; then
    [ "$(id -u)" = 0 ] || { echo "make test-slurm needs root, to make namespaces" >&2 && exit 1; }
    SCRATCH=$(mktemp -d)
    export SCRATCH
    trap 'rm -rf "$SCRATCH"' EXIT
    unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc bash "$0" "$BUILD" ||
        { tail -n 5 "$SCRATCH"/log/* >&2 && exit 1; }
    exit
fi

# await SECONDS COMMAND...
await() {
    local end=$((SECONDS + $1))
    shift
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < end)) || { echo "timed out on $*: $("$@" 2>&1)" >&2 && exit 1; }
        sleep 0.3
    done
}
export -f await

configure() {
    mkdir -p "$SCRATCH"/{etc,log,state,db,work,dev} "$SCRATCH"/spool/{c1,c2,g1}
    chmod 755 "$SCRATCH"
    chmod 1777 "$SCRATCH/work"
    { cat /etc/passwd && echo 'alice:x:61001:61000::/nonexistent:/bin/bash'; } >"$SCRATCH/etc/passwd"
    { cat /etc/group && echo hpc:x:61000:; } >"$SCRATCH/etc/group"
    echo '127.0.0.1 localhost head c1 c2 g1 f1' >"$SCRATCH/etc/hosts"
    for card in 0 1 2 3; do mknod "$SCRATCH/dev/gpu$card" c 1 3; done
    for file in "$ROOT"/tests/slurm/*.conf; do
        sed "s#@DIR@#$SCRATCH#" "$file" >"$SCRATCH/etc/$(basename "$file")"
    done
    # From 24.11, Slurm can do without cgroups altogether.
    if [ "$(slurmd -V | tr -dc 0-9 | head -c 4)" -ge 2411 ]; then
        echo CgroupPlugin=disabled >"$SCRATCH/etc/cgroup.conf"
    fi
    chmod 600 "$SCRATCH/etc/slurmdbd.conf"
}

isolate() {
    ip link set lo up
    # Slurm's look-ups do not count 127.0.0.1 as a sign that IPv4 exists.
    ip addr add 127.0.0.2/8 dev lo
    hostname head
    for file in passwd group hosts; do mount --bind "$SCRATCH/etc/$file" "/etc/$file"; done
    mount --bind "$SCRATCH/etc" /etc/slurm
    mount -t tmpfs -o mode=755 tmpfs /run
    mkdir /run/munge /run/devices
    mount --bind /sys/devices /run/devices
    mount -t tmpfs -o mode=755 tmpfs /sys
    mkdir /sys/devices
    mount --bind /run/devices /sys/devices
}

nodes_are_idle() { [ "$(sinfo -hN -t idle -o '%N %t' | grep -v '\*' | sort -u | wc -l)" = 3 ]; }

start() {
    local db=(--no-defaults --user=root --datadir="$SCRATCH/db" --innodb-log-file-size=16M
        --innodb-flush-log-at-trx-commit=0)
    head -c 128 /dev/urandom >/run/munge/key
    chmod 400 /run/munge/key
    munged -F -f --key-file=/run/munge/key --seed-file=/run/munge/seed --pid-file=/run/munge/pid &
    mariadb-install-db "${db[@]}" --skip-test-db
    mariadbd "${db[@]}" --socket=/run/mysql.sock --bind-address=127.0.0.1 --skip-grant-tables &
    await 120 mariadb-admin --no-defaults -S /run/mysql.sock ping

    # sreport sees only whole hours, so slurmdbd gets a zone in which one ends a minute from now.
    HOUR_END=$(($(date +%s) + 60))
    local offset=$(((3600 - HOUR_END % 3600) % 3600))
    HOUR_ZONE=$(printf 'MCT-0:%02d:%02d' $((offset / 60)) $((offset % 60)))
    export HOUR_END HOUR_ZONE
    TZ=$HOUR_ZONE slurmdbd -D &
    await 120 sacctmgr -n show cluster
    sacctmgr -i add cluster mini
    sacctmgr -i add account physics
    sacctmgr -i add user alice Account=physics
    slurmctld -D &
    await 120 scontrol show config
    for node in c1 c2 g1; do slurmd -D -N $node & done
    await 120 nodes_are_idle
}

configure
isolate
start >"$SCRATCH/log/start" 2>&1
bash "$ROOT/tests/harness.sh" "$ROOT/tests/slurm/checks.sh" | tee "$SCRATCH/results"
sacct --version
[ ! -e "$SCRATCH/figures" ] || cat "$SCRATCH/figures"
grep -q '^ok' "$SCRATCH/results" && ! grep -q '^FAIL' "$SCRATCH/results"
