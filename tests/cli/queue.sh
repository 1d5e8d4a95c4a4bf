# shellcheck shell=bash
# show queue and --now, on one node of four CPUs whose jobs ask for four hours and run for one.
NOON=1743508800 # 2025-04-01 12:00
HEADER='JobID|JobIDRaw|User|JobName|Partition|State|Submit|Eligible|Start|End|ElapsedRaw|TimelimitRaw|NCPUS|ReqCPUS|NNodes|NodeList|Reason|SubmitLine'

# Job 100 has been running for twenty minutes at noon.
make_site() {
    printf '%s\n' 'NodeName=n1 CPUs=4 RealMemory=8000' 'PartitionName=p Nodes=n1 Default=YES' 'PriorityType=priority/basic' >slurm.conf
    echo "$HEADER" >log
    for day in {30..1}; do
        t=$((NOON - day * 86400 + 43200))
        echo "$day|$day|ann|work|p|COMPLETED|$t|$t|$t|$((t + 3600))|3600|240|4|4|1|n1|None|sbatch a" >>log
    done
    t=$((NOON - 1200))
    echo "100|100|ann|work|p|RUNNING|$t|$t|$t|Unknown|1200|240|4|4|1|n1|None|sbatch a" >>log
}

# pending ID SECONDS-AGO [ELIGIBLE [REASON [OPTIONS [CPUS]]]]
pending() {
    echo "$1|${1%_*}|ann|work|p|PENDING|$((NOON - $2))|${3:-$((NOON - $2))}|Unknown|Unknown|0|240|${6:-4}|${6:-4}|1|None assigned|${4:-None}|sbatch ${5:-} a" >>log
}

# starts_in ID LEAST MOST: its median start is so many minutes after noon, and its bound no earlier.
starts_in() {
    local median bound
    median=$(date -d "$(cell "job_id=$1" start_p50)" +%s) bound=$(date -d "$(cell "job_id=$1" start_p90)" +%s)
    ((median >= NOON + $2 * 60 && median <= NOON + $3 * 60 && bound >= median)) ||
        die "$1 starts after $(((median - NOON) / 60)) min, and by $(((bound - NOON) / 60))"
}

test_jobs_start_when_like_jobs_end_and_not_at_their_limits() {
    make_site
    pending 101 900
    pending 102 800
    show queue log slurm.conf
    expect_rows 2
    expect job_id=101 user=ann partition=p reason=nodes waiting_for=n1 basis=simulation
    starts_in 101 37 43
    starts_in 102 94 106
}

test_a_job_that_has_outlasted_all_like_it_may_run_to_its_limit() {
    make_site
    sed -i "/^100|/d" log
    echo "100|100|ann|work|p|RUNNING|$((NOON - 7200))|$((NOON - 7200))|$((NOON - 7200))|Unknown|7200|240|4|4|1|n1|None|sbatch a" >>log
    pending 101 900
    show queue log slurm.conf
    # Any time in the two hours that are left is as likely.
    starts_in 101 45 75
}

test_dependencies_holds_and_begin_times_are_followed() {
    make_site
    pending 101 900 Unknown Dependency --dependency=afterok:100
    pending 102 800 Unknown Dependency -dafterany:101
    pending 103 700 Unknown JobHeldUser --hold
    pending 104 600 Unknown Dependency -dafterany:103
    pending 105 500 $((NOON + 18000)) BeginTime
    pending 106 400 '' PartitionConfig '' 64
    show queue log slurm.conf
    expect job_id=101 reason=dependency 'waiting_for=job 100'
    starts_in 101 37 43
    starts_in 102 94 106
    expect job_id=103 reason=held start_p50= start_p90=
    expect job_id=104 reason=dependency start_p50=
    expect job_id=105 reason=begin_time
    starts_in 105 300 301
    expect job_id=106 start_p50=
    has errors 'is held, or depends on one that is'
    has errors 'fits none of the nodes'
}

test_each_task_of_an_array_has_its_row_and_the_throttle_holds() {
    make_site
    pending '101_[1-5:2%1]' 900 '' None '' 1
    show queue log slurm.conf
    expect_rows 3
    expect job_id=101_3 array_index=3
    starts_in 101_1 37 43
    starts_in 101_3 94 106
    starts_in 101_5 150 170
}

test_a_job_that_waits_beside_free_nodes_is_not_promised_a_start_at_once() {
    make_site
    sed -i '/^100|/s/|4|4|1|n1/|1|1|1|n1/' log
    pending 101 7200 '' None '' 1
    show queue log slurm.conf
    expect job_id=101 basis=past_waits
    starts_in 101 120 120
    has errors 'would start at once by all that is known'
}

test_now_uses_nothing_later() {
    make_site
    pending 101 900
    show queue log slurm.conf
    mv table earlier
    sed -i '/^10[01]|/d' log
    t=$((NOON - 1200))
    cat >>log <<END
100|100|ann|work|p|FAILED|$t|$t|$t|$((NOON + 9000))|10200|240|4|4|1|n1|None|sbatch a
101|101|ann|work|p|COMPLETED|$((NOON - 900))|$((NOON - 900))|$((NOON + 9000))|$((NOON + 9010))|10|240|4|4|1|n1|Licenses|sbatch a
102|102|bob|late|p|COMPLETED|$((NOON + 1))|$((NOON + 1))|$((NOON + 9010))|$((NOON + 9020))|10|240|4|4|1|n1|None|sbatch a
END
    show queue log slurm.conf --now 2025-04-01T12:00
    same <(cut -d, -f1-11 earlier) <(cut -d, -f1-11 table)
    expect job_id=101 slurm_reason=
    qwatt ingest log slurm.conf --db store 2>errors
    mv table of_log
    show queue store --now 2025-04-01T12:00 --threads 1
    same of_log table
    show jobs log --now 2025-04-01T12:00
    expect job_id=100 state=RUNNING elapsed_s=1200 end=
    expect job_id=101 state=PENDING start= node_list=
    lacks table bob
    show queue log slurm.conf
    expect_rows 0
    has errors 'No job was waiting'
    refuses 2 --now show queue log --now soon
    refuses 1 'no job had been submitted by 2020-01-01' show queue log --now 2020-01-01
}

test_sacct_takes_the_live_queue_from_squeue() {
    NOON=$(date +%s)
    make_site
    pending 101 900 '' QOSMaxJobsPerUserLimit
    mkdir bin
    printf '%s\n' "JOBID|JOBID|USER|" \
        "101|101|ann|lab|p|normal|PENDING|$((NOON - 900))|$((NOON - 900))|4:00:00|cpu=4,mem=1G,node=1|50|Resources|(null)|(null)|work|0|(null)|" \
        "102_[1-2]|102|ann|lab|p|normal|PENDING|$((NOON - 800))|N/A|4:00:00|cpu=4,mem=1G,node=1|40|Dependency|(null)|(null)|work|0|afterok:101(unfulfilled)|" |
        tr '|' '\037' >listing
    printf '%s\n' '#!/bin/sh' 'cat listing' >bin/squeue
    printf '%s\n' '#!/bin/sh' 'cat log' >bin/sacct
    chmod +x bin/*
    ln -s /bin/false bin/scontrol && ln -s /bin/false bin/sacctmgr && ln -s /bin/false bin/sshare
    PATH=$PWD/bin:$PATH
    show queue --sacct slurm.conf --set sacct.slice_hours=1000
    expect_rows 3
    expect job_id=101 slurm_reason=Resources
    expect job_id=102_2 reason=dependency 'waiting_for=job 101'
    starts_in 102_1 94 106
    qwatt job 102_1 --sacct slurm.conf --set sacct.slice_hours=1000 >output
    has output 'it waits for job 101'
    ln -sf /bin/false bin/squeue
    show queue --sacct slurm.conf --set sacct.slice_hours=1000
    expect_rows 1
    has errors 'Left out squeue'
}
