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
    has errors 'too few nodes have all that it asks of each'
}
