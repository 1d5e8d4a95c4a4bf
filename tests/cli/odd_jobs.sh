# shellcheck shell=bash
# Records that cannot be taken as they stand: suspended, resized, runaway and federated jobs, values
# that cannot be true, and wrong dates.
T=1740787200 # 2025-03-01
GB=$((1 << 30))
HEADER='JobID|Cluster|User|Partition|State|Submit|Start|End|ElapsedRaw|Suspended|TimelimitRaw|NNodes|NCPUS|AllocTRES|TotalCPU|MaxRSS|ConsumedEnergyRaw|NodeList'

# row ID USER START END KEY=VALUE...: times are in hours from T. An END of - is none.
row() {
    local state=COMPLETED submit=$3 paused=0 ran='' limit=6000 nodes=1 cpus=8 list=n1 cpu_s='' rss='' joules='' \
        tres='' cluster=c end=Unknown start=$((T + $3 * 3600))
    (($# > 4)) && local "${@:5}"
    [ "$4" = - ] || end=$((T + $4 * 3600))
    echo "$1|$cluster|$2|p|$state|$((T + submit * 3600))|$start|$end|$(((${ran:-$4 - $3 - paused}) * 3600))|$((paused * 3600))|$limit|$nodes|$cpus|cpu=$cpus$tres|$cpu_s|$rss|$joules|$list"
}

describe() { printf '%s\n' 'NodeName=n[1-2] CPUs=8 RealMemory=16384 Gres=gpu:2' 'PartitionName=p Nodes=n[1-2]' "$@" >conf; }
without() { awk -F'|' -v OFS='|' -v at="$1" '{ $at = ""; print }' "$2"; }

# A 200 W node. Ann's job is suspended twice, for Bob's and for Cy's, whose own is suspended for Di's.
suspended_log() {
    echo "$HEADER"
    row 1 ann 22 74 paused=48 joules=$((52 * 720000)) tres=,gres/gpu=1
    row 2 bob 24 48 joules=$((24 * 720000))
    row 3 cy 49 73 paused=4 joules=$((24 * 720000))
    row 4 di 50 54 joules=$((4 * 720000))
}

test_a_suspended_job_gives_up_its_cpus_and_its_part_of_the_meter() {
    suspended_log >log
    without 10 log >no-column
    qwatt ingest log --db store --quiet
    for source in log no-column store; do
        show energy $source --by user
        expect user=ann energy_kwh=0.8
        expect user=bob energy_kwh=4.8
        expect user=cy energy_kwh=4.0
        expect user=di energy_kwh=0.8
        show nodes $source
        expect node=n1 cpus=8 cpu_share=0.999..1
        # It keeps its GPU.
        show usage $source --by day --user ann
        expect day=2025-03-01 cpu_hours=16 node_hours=2 gpu_hours=2
        expect day=2025-03-02 cpu_hours=0 node_hours=0 gpu_hours=24
        expect day=2025-03-03 cpu_hours=8 gpu_hours=24
        has errors 'does not say when jobs were suspended'
    done
}

test_suspension_is_placed_without_node_lists_and_under_gang_scheduling() {
    suspended_log | without 18 - >log
    show cluster-usage log --by day
    expect day=2025-03-02 cpu_hours=192 cpu_share=1
    { echo "$HEADER" && row 1 ann 0 9 paused=4 && row 2 bob 1 10 paused=4; } >gang
    show nodes gang
    expect node=n1 cpus=8 cpu_share=0.999..1
}

test_a_suspension_a_second_shorter_than_its_cause_doubles_no_node() {
    { echo "$HEADER" && row 1 ann 0 10 paused=8 | sed 's/|7200|28800|/|7201|28799|/' && row 2 bob 1 9; } >log
    show nodes log
    expect node=n1 cpus=8
}

# Ann's job shrinks and grows, keeping its first Start. Bob's loses a node, and starts anew.
resized_log() {
    echo "$HEADER"
    row 1 ann 4 14 submit=0 state=RESIZING nodes=2 cpus=16 'list=n[1-2]' cpu_s=$((100 * 3600))
    row 1 ann 4 15 submit=14 state=RESIZING
    row 1 ann 4 17 submit=15 nodes=2 cpus=16 'list=n[1-2]' limit=$((26 * 60))
    row 2 bob 26 27 submit=24 state=RESIZING nodes=2 cpus=16 'list=n[1-2]'
    row 2 bob 27 29 state=FAILED joules=$((4 * 3600000))
}

test_a_resized_job_waits_once_ends_once_and_has_the_hours_of_each_size() {
    resized_log >log
    qwatt ingest log --db store --quiet
    for source in log store; do
        show usage $source --by user
        expect user=ann jobs=1 running_jobs=1 cpu_hours=$((160 + 8 + 32))
        expect user=bob jobs=1 cpu_hours=32
        show waits $source --by user
        expect user=ann jobs=1 mean_s=14400
        expect user=bob jobs=1 mean_s=7200
        lacks errors 'started before'
        show jobs-completed $source --by none
        expect '' jobs=2 succeeded=1 other=1
        show efficiency $source --user ann --by none
        expect '' jobs=1 cpu_eff=0.5 time_eff=0.5
        show waste $source --by none
        expect cause=FAILED jobs=1 wasted_kwh=4.0
        show nodes $source
        expect node=n1 cpus=8
    done
}

test_the_parts_of_a_resized_job_in_jobcomp_are_not_taken_for_repeats() {
    part() {
        echo "JobId=1 UserId=ann(1) GroupId=g(1) Name=x JobState=$1 Partition=p TimeLimit=600 StartTime=2025-03-01T$2:00:00" \
            "EndTime=2025-03-01T$3:00:00 NodeList=n1 NodeCnt=1 ProcCnt=$4 WorkDir=/ ReservationName= SubmitTime=2025-03-01T00:00:00 ExitCode=0:0"
    }
    { part RESIZING 01 03 8 && part COMPLETED 03 04 4; } >log
    show usage log log --by none
    expect '' jobs=1 cpu_hours=20
    show queueing log --by none
    expect '' queueing_hours=1
}

test_a_runaway_job_counts_until_its_limit_or_until_others_had_its_node() {
    describe
    others() { row 2 bob 216 240 joules=17280000 && row 3 bob 696 720 joules=17280000; }
    { echo "$HEADER" && row 1 ann 0 - state=RUNNING ran=720 limit=60 && others; } >log
    show usage log --by user
    expect user=ann cpu_hours=8
    has errors 'log:2: it is still running long past its time limit'
    show energy log --by user
    expect user=bob energy_kwh=9.6
    for limit in UNLIMITED $((400 * 60)); do
        { echo "$HEADER" && row 1 ann 0 - state=RUNNING ran=720 limit="$limit" && others; } >long
        show usage long conf --by user
        expect user=ann cpu_hours=$((216 * 8))
    done
    show nodes long
    expect node=n1 cpus=8
    { echo "$HEADER" && row 1 ann 0 - state=RUNNING ran=720 limit=60 list=n2 && others; } >alone
    describe OverTimeLimit=UNLIMITED
    show usage alone conf --by user
    expect user=ann cpu_hours=$((720 * 8))
}

test_a_federated_job_counts_once_whatever_its_copies_say() {
    copy() { row "$1" ann 0 "$2" start=None ran=0 'list=None assigned' "${@:3}"; }
    {
        echo "$HEADER"
        copy 67108900 1 cluster=east state=REVOKED
        row 67108900 ann 1 - submit=0 ran=2 cluster=west state=RUNNING
        copy 67108901 - cluster=east state=PENDING
        copy 67108901 - cluster=west state=PENDING
        copy 67108902 1 cluster=east state=CANCELLED
        copy 67108902 1 cluster=west state=CANCELLED
    } >log
    without 2 log >nameless
    for source in log nameless; do
        show waits $source --by none
        expect '' jobs=1 gave_up=1 still_pending=1
    done
    { echo "$HEADER" && copy 7 - cluster=east state=PENDING && copy 7 - cluster=west state=PENDING && row 8 bob 0 1; } >apart
    show waits apart --by none
    expect '' still_pending=2
}

test_values_that_no_machine_could_have_are_listed_and_left_out() {
    {
        echo "$HEADER"
        row 1 ann 0 5 cpu_s=7200 rss=1G tres=,mem=4G,gres/gpu=1
        row 2 ann 5 6 cpus=2 cpu_s=$((46 * 3600))
        row 3 ann 6 7 tres=,mem=2P,gres/gpu=65534 rss=3P
        row 4 ann 7 8 cpus=4000000 joules=1000000000000
        row 5 ann 8 9 nodes=65534 limit=2000000000
    } >log
    show efficiency log --by none
    expect '' cpu_eff=0.05 mem_eff=0.25 time_eff=0.02
    show usage log --by none
    expect '' cpu_hours=58 gpu_hours=5 mem_gb_hours=20 node_hours=9
    show faults log
    for cause in '3: its CPU time' '4: its memory' '4: its count of GPUs' '4: its peak' '5: its count of CPUs' \
        '5: its energy' '6: it has more nodes'; do
        has table "log:$cause"
    done
    refuses 1 'With --strict' show jobs log --strict
}

test_stated_sizes_bound_a_job_unless_many_exceed_them() {
    describe
    {
        echo "$HEADER"
        row 1 ann 0 1 tres=,mem=16G,gres/gpu=2
        row 2 ann 1 2 cpus=32 tres=,mem=100G,gres/gpu=7 rss=90G
    } >log
    without 18 log >unlisted
    for source in log unlisted; do
        show jobs $source conf
        expect job_id=1 cpus=8 gpus=2 mem_bytes=$((16 * GB))
        expect job_id=2 cpus= gpus= mem_bytes= mem_used_bytes=
        has errors 'more than its nodes are stated to have'
    done
    show jobs log --strict
    { echo "$HEADER" && for id in 1 2 3; do row $id ann $id $((id + 1)) cpus=16; done; } >threads
    show usage threads conf --by none --strict
    expect '' cpu_hours=48
    has errors 'the description is probably wrong'
}

# 200 jobs of an hour, one after another, each after an hour's wait. Job 100 has the given times.
dated_log() {
    echo 'JobID|User|State|Submit|Start|End|ElapsedRaw|TimelimitRaw|NCPUS|NodeList'
    awk -v T=$T -v OFS='|' "BEGIN { for (id = 1; id <= 200; id++) {
        submit = T + id * 3600; start = submit + 3600; end = start + 3600; ran = 3600; state = \"COMPLETED\"
        if (id == 100) { $1 }
        print id, \"ann\", state, sprintf(\"%.0f|%.0f|%s|%.0f\", submit, start, end ? sprintf(\"%.0f\", end) : \"Unknown\", ran), 120, 8, \"n1\" } }"
}

test_one_wrong_date_is_listed_and_stretches_nothing() {
    local month=$((30 * 86400)) wrong
    for wrong in 'submit = 86400' 'start = 90000' 'start = 90000; ran = end - start' 'end = 4070908800' \
        'end = 4070908800; ran = end - start' 'submit = 86400; start = 90000; end = 93600' \
        'submit = 4070908800; start = submit; end = start + ran' 'submit = 4070908800' 'start = 4070908800' \
        "submit -= $month" "end += $month" "end += $month; ran += $month" "ran += $month" \
        "submit += 2 * $month; start = submit; end = start + ran" \
        'submit = start = 1e9; end = 0; ran = T - start; state = "RUNNING"'; do
        echo "$wrong"
        dated_log "$wrong" >log
        rm -f store
        qwatt ingest log --db store --quiet
        show faults log
        expect_rows 1
        has table 'log:101: '
        for source in log store; do
            show usage $source --by none
            expect '' cpu_hours=1592..1600
            show waits $source --by none
            expect '' jobs=199..200 mean_s=3600
            show nodes $source
            expect node=n1 cpu_share=0.98..1
            show usage $source --by none --since 1d
            expect '' cpu_hours=191.9..192
        done
    done
}

test_a_job_with_one_wrong_date_still_holds_its_node() {
    for wrong in 'submit = 86400' 'end = 4070908800; ran = end - start'; do
        dated_log "$wrong" >log
        show wait-causes log --by none
        # Only the first job waits beside an empty node.
        expect cause=partition_full waiting_hours=198..199
        show nodes log
        expect node=n1 cpus=8 idle_share=0..0.005
    done
}

test_old_and_long_jobs_that_may_be_true_are_kept() {
    {
        dated_log ''
        echo "0|bob|COMPLETED|$((T - 60 * 86400))|$T|$((T + 3600))|3600|120|8|n2"
        echo "900|cy|COMPLETED|$((T + 3600))|$((T + 3600))|$((T + 3600 + 400 * 86400))|$((400 * 86400))|$((500 * 1440))|1|n3"
    } >log
    show jobs log --strict
    expect user=bob wait_s=$((60 * 86400))
    expect user=cy elapsed_s=$((400 * 86400))
    show faults log
    expect_rows 0
}

test_a_runaway_job_does_not_stretch_the_log_to_the_day_of_the_dump() {
    dated_log 'end = 0; ran = 100 * 86400; state = "RUNNING"' >log
    qwatt ingest log --db store --quiet
    for source in log store; do
        show usage $source --by none --since 1d
        expect '' cpu_hours=191.9..192
        has errors runaway
    done
}
