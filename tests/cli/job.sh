# shellcheck shell=bash
# qwatt job. The mini-cluster's dump is from a real Slurm, with seff as the oracle.
MINI=$INPUTS/mini-cluster/recommended.txt
T=1743465600 # 2025-04-01

story() { COLUMNS=1000 qwatt job "$@" >story 2>errors || die "job $*: $(cat errors)"; }
record() { qwatt job "$@" --format csv >table 2>errors || die "job $*: $(cat errors)"; }

# row ID USER STATE SUBMIT ELIGIBLE START END LIMIT CPUS MEMORY [CPU-TIME PEAK], with times in hours
row() {
    awk -v OFS='|' -v t=$T 'BEGIN { split(ARGV[1], v, " ")
        print v[1], v[2], "sim", "p", v[3], t + v[4] * 3600, t + v[5] * 3600, t + v[6] * 3600, t + v[7] * 3600,
            v[8] * 60, "cpu=" v[9] ",node=1,mem=" v[10], "n1", v[11], v[12] }' "$*"
}

# Job 3 needs two CPUs for half an hour and asks for eight hours. Two are free from the start, but are
# kept for job 2, which needs all four once job 1 ends at 4:00. So job 3 starts when that ends.
make_site() {
    printf '%s\n' 'NodeName=n1 CPUs=4 RealMemory=64000' 'PartitionName=p Nodes=n1 MaxTime=12:00:00' \
        'SchedulerType=sched/backfill' 'PriorityType=priority/basic' >slurm.conf
    {
        echo 'JobID|User|JobName|Partition|State|Submit|Eligible|Start|End|TimelimitRaw|AllocTRES|NodeList|TotalCPU|MaxRSS'
        row 1 bob COMPLETED 0 0 0 4 4 2 1G
        row 2 carl COMPLETED 0.5 0.5 4 6 2 4 1G
        row 3 ann COMPLETED 0.75 1 6 6.5 8 2 16G 00:54:00 1G
        row 4 dora TIMEOUT 7 7 7 15 8 1 1G
        row 5 emil OUT_OF_MEMORY 7 7 7 8 8 1 3G
    } >log
}

test_a_wait_is_told_as_a_timeline_and_names_nobody_else_unless_asked() {
    make_site
    story 3 log slurm.conf
    has story 'Job 3 (sim) of ann waited 5 h and ran for 30 min.'
    has story '04-01 00:45  15 min: not eligible'
    has story '04-01 01:00  about 2 h 30 min: nodes were free, but were needed for another job before its time limit'
    has story '04-01 03:30  about 30 min: nodes were free, but were kept for a job that was ahead'
    has story '04-01 04:00  about 2 h: waiting for room on n1.'
    has story '1 job was running in its partition or on its nodes. 1 more job started while it waited'
    lacks story bob
    lacks story carl
    story 3 log slurm.conf --names
    has story 'carl (8 CPU-hours), bob (6 CPU-hours)'
    story 3 log slurm.conf --names --anonymous
    lacks story carl
    lacks story ann
}

test_the_next_request_is_tried_on_that_days_queue() {
    make_site
    story 3 log slurm.conf
    # From one run, time is doubled and memory raised by half, and both get a tenth more.
    grep -qx '#SBATCH --time=01:15:00' story
    grep -qx '#SBATCH --mem=1792M' story
    lacks story cpus-per-task
    record 3 log slurm.conf
    expect '' job_id=3 cpu_eff=0.9 next_timelimit_s=4500 sooner_s=17800..18000
    story 4 log slurm.conf
    grep -qx '#SBATCH --time=12:00:00' story
    story 5 log slurm.conf
    grep -qx '#SBATCH --mem=6G' story
    lacks story '--time'
}

test_no_gain_is_claimed_for_a_wait_that_the_simulation_does_not_reproduce() {
    make_site
    sed -i '/^2|/d' log
    story 3 log slurm.conf
    has story 'does not reproduce its wait'
    record 3 log slurm.conf
    expect '' sooner_s=
}

test_use_agrees_with_seff_and_what_was_not_measured_is_not_zero() {
    record 6 "$MINI" --set energy.price=0.5
    expect '' cpu_eff=0.126..0.127 mem_eff=0.0568..0.0569
    story 6 "$MINI"
    has story 'an efficiency of 13%'
    has story 'its peak was 58.2 MB, which is 5.7%'
    story 4 "$MINI"
    has story 'its use was not measured'
    has story 'a node failed'
    story 2 "$MINI"
    has story 'has been running for'
    lacks story 'Next time'
}

test_arrays_tasks_components_attempts_and_pending_jobs() {
    story 37 "$MINI"
    has story 'Job 37 '
    has story ' tasks: '
    record 37_2 "$MINI"
    expect '' job_id=37_2
    story 49_7 "$MINI"
    has story 'Job 49_7 '
    refuses 1 'there is no job 49_8' job 49_8 "$MINI"
    record 44+1 "$MINI"
    expect '' partition=gpu
    story 3.batch "$MINI"
    has story 'Attempt 1'
    has story REQUEUED
    make_site
    story 3 log slurm.conf --now 2025-04-01T05:00
    has story 'has been waiting for 4 h 15 min'
    has story 'Will start'
}

test_a_reused_id_lists_its_jobs_and_an_unknown_one_names_the_period() {
    make_site
    row 3 ann FAILED 2400 2400 2400 2401 8 2 16G >>log
    story 3 log
    has story '2 jobs have had the id 3'
    has story '2025-07-10'
    story 3 log --since 2025-06-01
    has story 'It ended as FAILED'
    qwatt ingest log --db store 2>errors
    for source in log store; do
        refuses 1 'no job 77 in the period that was searched, from 2025-04-01 00:00:00 to 2025-07-10 01:00:00' job 77 $source
    done
    refuses 2 "'log' is no job id" job log
    refuses 2 'no job id was given' job
}

test_a_store_gives_what_its_log_does() {
    qwatt ingest "$SAMPLE" --db store 2>errors
    for id in 1716 6340 21098; do
        story $id "$SAMPLE"
        mv story of_log
        story $id store
        same of_log story
    done
}

test_the_site_files_source_stands_in_for_the_arguments() {
    make_site
    mkdir -p .config/qwatt elsewhere
    echo 'source = ../../log, ../../slurm.conf' >.config/qwatt/site.ini
    cd elsewhere || return
    story 3
    has story 'waiting for room on n1'
    QWATT_CONFIG='' refuses 2 'no source was given' job 3
    refuses 2 'no source was given' ingest --db store
}

test_text_from_the_log_cannot_pass_for_a_directive_or_move_the_cursor() {
    make_site
    sed -i $'/^3|/s/sim/\e[2J#SBATCH/' log
    story 3 log
    lacks story $'\e'
    COLUMNS=60 qwatt job 3 log >story
    [ "$(LC_ALL=C.UTF-8 wc -L <story)" -le 60 ]
}
