# shellcheck shell=bash
# What users have written and stored against earlier releases still works.
RELEASED=$ROOT/tests/released

test_no_released_name_is_gone() {
    sh "$ROOT/scripts/interface.sh" "$BUILD/qwatt" >now
    comm -23 "$RELEASED/interface.txt" now >gone
    [ ! -s gone ] || die "no longer there: $(cat gone)"
}

# The store has three jobs of 1 March 2025, two nodes of 8 CPUs, an outage and five polls of a GPU.
#   1: 4 CPUs and a GPU from 08:10 to 09:10, 2 CPU-hours used, 2 GB of 8, "1.23M" joules (rounded)
#   2: running since 09:00
#   3: failed; its user and priority come from an earlier dump, made while it ran
expect_whole_store() {
    show jobs "$1"
    expect_rows 3
    expect job_id=1 user=ann wait_s=600 cpu_eff=0.5 mem_eff=0.25 gpu_util=0.4 energy_reported_j=1230000
    expect job_id=2 state=RUNNING
    expect job_id=3 state=FAILED user=cat priority=5 elapsed_s=300
    show nodes "$1" --since 2025-03-01T08:00 --until 2025-03-01T09:10
    expect node=n2 cpus=8 down_share=0.5
    expect node=n1 gpus=1
}

version_of() { sqlite3 "$1" 'PRAGMA user_version'; }

# A log that adds some 3 MB to a store.
many_jobs() {
    awk 'BEGIN { print "JobID|State|Submit|Start|End"
        for (i = 10; i < 30010; i++) printf "%d|COMPLETED|%d|%d|%d\n", i, 1.6e9 + i, 1.6e9 + i, 1.7e9 }'
}

test_a_store_of_each_version_opens_whole_and_reading_does_not_change_it() {
    for packed in "$RELEASED"/store-*.db.gz; do
        zcat "$packed" >store
        expect_whole_store store
        zcat "$packed" | cmp - store
    done
}

test_a_store_of_version_1_opens_without_permission_to_write() {
    mkdir locked
    zcat "$RELEASED/store-1.db.gz" >locked/store
    chmod a-w locked locked/store
    # Root ignores permissions unless it gives that power up.
    # shellcheck disable=SC2317 # the harness calls it
    [ "$(id -u)" != 0 ] || qwatt() { setpriv --bounding-set -dac_override --inh-caps -dac_override "$BUILD/qwatt" "$@"; }
    expect_whole_store locked/store
    refuses 1 'no permission to write' ingest "$INPUTS/waits.txt" --db locked/store
}

test_an_ingest_migrates_version_1_to_the_schema_of_a_new_store_and_loses_nothing() {
    zcat "$RELEASED/store-1.db.gz" >old
    cp old store
    printf '%s\n' 'NodeName=n1 CPUs=8' >node.conf
    qwatt ingest node.conf --db store --quiet
    qwatt ingest old --db new --quiet
    [ "$(version_of store)" -gt 1 ]
    [ "$(version_of store)" = "$(version_of new)" ]
    [ -e "$RELEASED/store-$(version_of new).db.gz" ]
    local schema='SELECT m.type, m.name, c.name FROM sqlite_master AS m
        LEFT JOIN pragma_table_info(m.name) AS c ORDER BY 1, 2, 3'
    same <(sqlite3 store "$schema") <(sqlite3 new "$schema")
    local rows='SELECT * FROM jobs; SELECT * FROM steps; SELECT rough, borrowed FROM records'
    same <(sqlite3 old "$rows") <(sqlite3 store "$rows")
    expect_whole_store store
}

# Bits in a store are by the fields' numbers, and a new store has its fields' columns in that order.
test_no_field_has_changed_its_number() {
    qwatt ingest "$INPUTS/waits.txt" --db new --quiet
    local fields="SELECT name FROM pragma_table_info('records')
        WHERE cid < (SELECT cid FROM pragma_table_info('records') WHERE name = 'rough')"
    for packed in "$RELEASED"/store-*.db.gz; do
        zcat "$packed" >store
        sqlite3 store "$fields" >released
        has released energy_reported_j
        same released <(sqlite3 new "$fields LIMIT $(wc -l <released)")
    done
}

test_a_migration_that_fails_leaves_the_store_as_it_was() {
    zcat "$RELEASED/store-1.db.gz" | tee before >store
    printf '%s\n' 'JobID|State|Submit|Start|End' '7.0|COMPLETED|1740816010|1740816010|1740816030' \
        '8|COMPLETED|1740816010|1740816010|1740816030' >orphan
    refuses 1 'a step whose job has no row' ingest orphan --db store --strict
    cmp before store
    PATH=/nowhere "$BUILD/qwatt" ingest --sacct --db store 2>errors && die 'there is no sacct'
    has errors 'sacct: '
    cmp before store
    many_jobs >log
    (
        ulimit -f 1000
        trap '' XFSZ
        refuses 1 'the store is as it was' ingest log --db store
    )
    cmp before store
}

test_a_migration_that_is_killed_leaves_the_store_as_it_was() {
    zcat "$RELEASED/store-1.db.gz" | tee before >store
    many_jobs >log
    # While another program reads the store, the ingest can migrate it but cannot commit.
    mkfifo commands
    sqlite3 store <commands >/dev/null &
    exec 3>commands
    printf '%s\n' 'BEGIN; SELECT count(*) FROM records;' '.shell touch held' >&3
    until [ -e held ]; do sleep 0.05; done
    "$BUILD/qwatt" ingest log --db store 3>&- &
    until [ -s store-journal ]; do
        kill -0 $!
        sleep 0.05
    done
    kill -KILL $!
    exec 3>&-
    wait
    expect_whole_store store
    cmp before store
    qwatt ingest log --db store 2>errors
    has errors 'now holds 30,003'
}

test_a_store_of_version_1_remembers_what_was_rounded_and_takes_more_jobs() {
    zcat "$RELEASED/store-1.db.gz" >store
    printf '%s\n' 'JobID|Priority|State|Submit|Start|End|NCPUS|ConsumedEnergyRaw' \
        '1|7|COMPLETED|2025-03-01T08:00:00|2025-03-01T08:10:00|2025-03-01T09:10:00|4|1226000' \
        '2|9|TIMEOUT|2025-03-01T08:30:00|2025-03-01T09:00:00|2025-03-01T10:00:00|2|' \
        '3|4|FAILED|2025-03-01T08:40:00|2025-03-01T09:00:00|2025-03-01T09:05:00|1|' >log
    qwatt ingest log --db store --quiet
    show jobs store
    expect_rows 3
    expect job_id=1 energy_reported_j=1226000
    expect job_id=2 state=TIMEOUT user=bob
    expect job_id=3 priority=4
}
