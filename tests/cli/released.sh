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
test_a_store_of_version_1_opens_whole() {
    zcat "$RELEASED/store-1.db.gz" >store
    show jobs store
    expect_rows 3
    expect job_id=1 user=ann wait_s=600 cpu_eff=0.5 mem_eff=0.25 gpu_util=0.4 energy_reported_j=1230000
    expect job_id=2 state=RUNNING
    expect job_id=3 state=FAILED user=cat priority=5 elapsed_s=300
    show nodes store --since 2025-03-01T08:00 --until 2025-03-01T09:10
    expect node=n2 cpus=8 down_share=0.5
    expect node=n1 gpus=1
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
