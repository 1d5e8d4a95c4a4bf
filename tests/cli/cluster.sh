# shellcheck shell=bash
# Every table sees the same cluster.

T=1740960000

# job ID CLUSTER USER SUBMIT START END CPUS NODE, with times in hours from 3 March 2025.
job() { echo "$1|$2|$3|p|COMPLETED|$((T + $4 * 3600))|$((T + $5 * 3600))|$((T + $6 * 3600))|1|$7|$8"; }
header() { echo 'JobID|Cluster|User|Partition|State|Submit|Start|End|NNodes|NCPUS|NodeList'; }

test_a_partition_that_spans_a_stated_machine_has_its_size() {
    {
        printf '%s\n' '; MaxProcs: 100' "; UnixStartTime: $T"
        for i in 0 1 2; do echo "$((i + 1)) 0 $((i * 3600)) 3600 8 -1 -1 8 3600 -1 1 $((i + 1)) 1 -1 1 1 -1 -1"; done
    } >log.swf
    show demand log.swf
    expect partition=1 cpus=100 inferred=false
    show wait-causes log.swf
    expect cause=partition_full waiting_hours=0
    lacks errors 'Capacity is inferred'
    show replay-model log.swf
    has table '100 CPUs'
}

test_partitions_of_one_name_in_two_clusters_are_apart() {
    { header; job 1 east ann 0 0 2 8 e1; job 2 east bob 1 2 3 8 e1; job 1 west cy 5 5 6 64 w1; } >log
    show wait-causes log
    expect cause=partition_full waiting_hours=1 share=1
    cut -d'|' -f1-10 log >pools
    show wait-causes pools
    expect cause=partition_full waiting_hours=1 share=1
    # The clusters never ran at the same time, but their sizes still add up.
    show demand pools --by none
    expect '' cpus=72
}

test_a_node_that_has_yet_to_run_its_first_job_is_idle_in_every_table() {
    { header; job 1 c ann 0 0 10 8 n1; job 2 c bob 0 9 10 8 n2; } >log
    show idle-while-waiting log --until 2025-03-03T10:00
    expect '' idle_node_hours=9
    show idle-energy log --until 2025-03-03T10:00
    expect '' idle_hours=9
    show nodes log --until 2025-03-03T10:00
    expect node=n2 idle_share=0.9
}

test_a_node_that_was_added_is_no_capacity_before_it_came() {
    # For 60 days n1 runs a job in the first hour of every two; n2 does so from day 30.
    {
        header
        for ((hour = 0; hour < 1440; hour += 2)); do
            job $((hour + 1)) c ann $hour $hour $((hour + 1)) 8 n1
            [ $hour -lt 720 ] || job $((hour + 2)) c bob $hour $hour $((hour + 1)) 8 n2
        done
    } >log
    local window=(--since 2025-03-03 --until 2025-05-01T22:00) # 1,438 hours, of which n2 has 718
    show demand log "${window[@]}"
    expect '' cpus=11.99443672 cpu_share=0.5
    has errors 'It is inferred that 1 node came or left'
    show demand log --by month "${window[@]}"
    expect month=2025-03 cpus=8 cpu_share=0.5
    show nodes log "${window[@]}"
    expect node=n2 idle_share=0.5 cpu_share=0.5
    show idle-energy log "${window[@]}"
    expect '' idle_hours=1078
    show idle-while-waiting log "${window[@]}"
    expect '' idle_node_hours=1078
}

test_a_limit_in_the_site_file_is_a_cause_of_waiting() {
    printf '%s\n' 'NodeName=n1 CPUs=16' 'PartitionName=p Nodes=n1' >slurm.conf
    { header; job 1 c ann 0 0 3 4 n1; job 2 c ann 0 3 4 4 n1; } | sed '1s/$/|Reason/; 2,$s/$/|Dependency/' >log
    show wait-causes log slurm.conf
    expect cause=unknown waiting_hours=3
    show wait-causes log slurm.conf --set scheduler.user_cpus=6
    expect cause=limit waiting_hours=3
    show wait-causes log slurm.conf --set scheduler.partition.other.user_cpus=6
    has errors "A rule is left out: in the settings of [scheduler]: partition.other.user_cpus=6: unknown partition"
}

test_without_node_lists_a_described_partition_can_still_be_full() {
    printf '%s\n' 'NodeName=n[1-2] CPUs=4' 'PartitionName=p Nodes=n[1-2]' >slurm.conf
    { header; job 1 c ann 0 0 2 8 -; job 2 c bob 0 2 3 1 -; } | cut -d'|' -f1-8,10 >log
    show wait-causes log slurm.conf
    expect cause=partition_full waiting_hours=2
}

test_predict_refuses_a_job_that_no_one_node_can_hold() {
    printf '%s\n' 'NodeName=wide CPUs=64 RealMemory=65536' 'NodeName=deep CPUs=8 RealMemory=524288' \
        'PartitionName=p Nodes=wide,deep' >slurm.conf
    { header; for i in $(seq 100); do job "$i" c ann "$i" "$i" $((i + 1)) 4 wide; done; } >log
    qwatt predict log slurm.conf -- -p p -c 32 --mem 32G -t 60 >output 2>errors
    lacks errors 'cannot run'
    qwatt predict log slurm.conf -- -p p -c 32 --mem 256G -t 60 >output 2>errors
    has errors 'no node has all that it asks of each'
}

# event NODE FROM TO STATE REASON, with times in hours; TO may be Unknown.
event() { echo "$1|$((T + $2 * 3600))|$([ "$3" = Unknown ] && echo Unknown || echo $((T + $3 * 3600)))|$4|${5:-}"; }

test_a_sleeping_node_is_idle_but_draws_no_idle_power() {
    { header; job 1 elm ann 0 0 10 8 n1; job 2 elm ann 8 8 10 8 n6; } >log
    printf '%s\n' 'NodeName=n[1-6] CPUs=8' 'PartitionName=p Nodes=ALL' >conf
    {
        echo 'NodeName|TimeStart|TimeEnd|State|Reason'
        event n2 2 Unknown 'IDLE~'
        event n3 0 1 IDLE+CLOUD+POWERED_DOWN
        event n3 1 2 POWERING_UP
        event n3 2 4 MAINT 'Powered down after SuspendTimeout'
        event n4 0 5 'DOWN~' 'Powered down after SuspendTimeout'
        event n5 0 6 'IDLE~'
        event n5 1 2 IDLE+DRAIN+POWERED_DOWN
        event n6 5 Unknown 'IDLE~'
    } >events
    local window=(--since "$T" --until $((T + 36000)))
    show nodes log conf events "${window[@]}"
    for pair in n2=0 n3=0 n4=0.5 n5=0.1 n6=0; do expect "node=${pair%=*}" "down_share=${pair#*=}"; done
    expect node=n2 idle_share=1
    # Idle: 10 + 10 + 5 + 9 + 8 hours. Asleep: 8 + 4 + 0 + 5 + 3.
    show idle-energy log conf events "${window[@]}" --set 'idle_watts.n[1-6]=100'
    expect '' idle_hours=42 asleep_hours=20 idle_kwh=2.2
}

test_a_future_node_counts_only_while_it_is_there() {
    { header; job 1 elm ann 0 0 10 8 n1; job 2 elm ann 6 6 8 8 came; job 3 elm ann 0 0 1 8 left; } >log
    printf '%s\n' 'NodeName=n1,left,planned CPUs=8' 'NodeName=came,spare[1-2] CPUs=8 State=FUTURE' 'PartitionName=p Nodes=ALL' >conf
    {
        echo 'NodeName|TimeStart|TimeEnd|State|Reason'
        event came 1 3 FUTR Future
        event came 3 6 FUTR Future
        event left 2 Unknown FUTURE 'Set to State=FUTURE'
        event planned 0 Unknown 'FUTR*'
        event spare1 0 Unknown FUTR
    } >events
    local window=(--since "$T" --until $((T + 36000)))
    show nodes log conf events "${window[@]}"
    expect_rows 3
    expect node=came idle_share=0.5 down_share=0 cpu_share=0.5 inferred=false
    expect node=left idle_share=0.5 down_share=0
    has errors 'The time for which 2 nodes had the state FUTURE is not counted'
    show nodes log conf
    expect_rows 4
}

test_what_is_set_aside_for_the_system_is_not_for_jobs_whatever_sinfo_says() {
    printf '%s\n' 'JobID|User|Partition|State|Submit|Start|End|AllocTRES|NodeList' \
        "1|ann|p|COMPLETED|$T|$T|$((T + 3600))|cpu=1,mem=32000M,node=1|n1" \
        "2|bob|p|COMPLETED|$T|$((T + 3600))|$((T + 7200))|cpu=1,mem=32000M,node=1|n1" >log
    echo 'NodeName=n1 CPUs=8 CoreSpecCount=2 RealMemory=64000 MemSpecLimit=4000' >conf
    echo 'NodeName=n1 CPUEfctv=6 CPUTot=8 RealMemory=64000 MemSpecLimit=4000' >shown
    echo '{"nodes": [{"name": "n1", "cpus": 8, "effective_cpus": 6, "real_memory": 64000, "specialized_memory": 4000}]}' >json
    printf '%s\n' 'NODELIST|CPUS|MEMORY' 'n1|8|64000' >sinfo-2025-04-01
    for description in conf shown json; do
        show wait-causes log $description sinfo-2025-04-01
        expect cause=unknown waiting_hours=0
        lacks errors differ
        show nodes log $description sinfo-2025-04-01
        expect node=n1 cpus=6
    done
    show wait-causes log sinfo-2025-04-01
    expect cause=unknown waiting_hours=1
}
