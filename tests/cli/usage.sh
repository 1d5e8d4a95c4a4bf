# shellcheck shell=bash
# The utilisation reports, against arithmetic.
T=1740787200 # 2025-03-01 00:00 UTC
DAY=(--since 2025-03-01 --until 2025-03-02)

# Turns rows whose first three columns are hours from T (submit, start, end) into a log.
log_of() {
    awk -F'|' -v OFS='|' -v t=$T -v more="$1" 'BEGIN { print "JobID|Submit|Start|End|" more }
        { for (i = 1; i <= 3; i++) if ($i ~ /^[0-9]/) $i = sprintf("%.0f", t + $i * 3600); print NR, $0 }' >log
}

# Partition all has both nodes, and small shares n2 with it.
overlapping() {
    printf '%s\n' 'NodeName=n[1-2] CPUs=10 RealMemory=10240' 'PartitionName=all Nodes=n[1-2]' \
        'PartitionName=small Nodes=n2' >slurm.conf
    log_of 'User|Partition|State|NCPUS|ReqMem|NodeList' <<END
0|0|12|u1|all|COMPLETED|10|2G|n[1-2]
0|6|12|u2|small|FAILED|4|1G|n2
2|18|24|u2|all|COMPLETED|2|1G|n1
END
}

test_shares_of_capacity_and_the_unused_add_up() {
    overlapping
    show cluster-usage log slurm.conf "${DAY[@]}"
    expect partition=all running_jobs=2 cpu_hours=132 cpu_share=0.275 cpu_use_share=0.84615385 node_share=0.275 inferred=false
    expect 'partition=(unused)' cpu_hours=324 cpu_share=0.675 cpu_use_share= mem_gb_hours=444
    has errors 'This covers 2025-03-01 00:00:00 to 2025-03-02 00:00:00'
}

test_jobs_that_a_filter_hides_are_not_unused_capacity() {
    overlapping
    show cluster-usage log slurm.conf "${DAY[@]}" --partition small --by day,user
    expect 'day=2025-03-01 user=u2' cpu_share=0.1 cpu_use_share=1
    expect 'day=2025-03-01 cpu_hours=60' 'user=(filtered out)' cpu_share=0.25
    expect 'user=(unused)' cpu_share=0.65
}

test_a_day_with_no_job_is_all_unused() {
    log_of 'Partition|NCPUS' <<<$'0|0|12|a|4\n48|48|60|a|8'
    show cluster-usage log --by day,partition
    expect 'day=2025-03-02 partition=(unused)' cpu_hours=192 cpu_share=1 inferred=true
    has errors 'Capacity (CPUs) is inferred'
}

test_without_start_times_shares_are_of_use() {
    printf '%s\n' 'Submit|Partition|State|CPUTimeRAW' "$T|a|COMPLETED|3600" "$T|b|COMPLETED|10800" >log
    show cluster-usage log
    expect_rows 2
    expect partition=b cpu_share= cpu_use_share=0.75 gpu_hours=
}

test_a_partitions_utilisation_counts_every_job_on_its_nodes() {
    overlapping
    show demand log slurm.conf "${DAY[@]}"
    expect partition=small cpus=10 cpu_share=0.35 own_cpu_share=0.1 waiting_cpu_share=0.1 cpu_demand=0.45
    expect partition=all cpus=20 cpu_share=0.325 waiting_cpu_share=0.06666667
    show demand log slurm.conf "${DAY[@]}" --by node --user u2
    expect node=n1 cpu_share=0.3 own_cpu_share=0.05
    show demand log "${DAY[@]}"
    expect partition=small cpus=9 inferred=true
}

test_an_exclusive_partition_counts_whole_nodes() {
    overlapping
    sed -i 's/small Nodes=n2/& OverSubscribe=EXCLUSIVE/' slurm.conf
    show usage log slurm.conf
    expect partition=small node_hours=6
    expect partition=all node_hours=13.2
}

test_queueing_is_clipped_to_the_window_and_has_a_depth() {
    overlapping
    show queueing log --by none "${DAY[@]}"
    expect '' queueing_jobs=2 queueing_hours=22 mean_depth=0.91666667 peak_depth=2
    show queueing log --by none --since 2025-03-01T06:00 --until 2025-03-01T10:00
    expect '' queueing_hours=4 mean_depth=1 peak_depth=1
}

test_held_jobs_queue_but_add_no_depth_and_pending_arrays_count_each_task() {
    cat >log <<END
JobID|State|Submit|Eligible|Start|End|NCPUS
1|COMPLETED|$T|$((T + 3600))|$((T + 7200))|$((T + 14400))|1
2|PENDING|$T|Unknown|Unknown|Unknown|1
3_[1-10]|PENDING|$((T + 10800))|$((T + 10800))|Unknown|Unknown|1
END
    show queueing log --by none --until 2025-03-01T04:00
    expect '' queueing_hours=2 unstarted_hours=14 mean_depth=2.75 peak_depth=10
}

test_idle_time_counts_once_while_jobs_wait_and_not_while_down() {
    overlapping
    show idle-while-waiting log slurm.conf "${DAY[@]}"
    expect partition=all nodes=2 idle_node_hours=18 idle_waiting_node_hours=12 idle_waiting_share=0.25
    expect partition=small nodes=1 waiting_share=0.25 idle_node_hours=12 idle_waiting_node_hours=0
    printf '%s\n' 'NodeName|TimeStart|TimeEnd|State|Reason' 'n2|2025-03-01T14:00:00|2025-03-01T20:00:00|DOWN|disk' >events
    show idle-while-waiting log slurm.conf events "${DAY[@]}" --by none
    expect '' nodes=2 waiting_share=0.75 idle_node_hours=12 idle_waiting_node_hours=8
}

test_cloud_cost_is_by_share_of_cores_and_booked_at_the_end() {
    overlapping
    printf '%s\n' '[node_prices]' 'n1 = 1' 'n[1-2] = 3' >site.ini
    show cloud-cost log slurm.conf --config site.ini --by day
    expect day=2025-03-01 jobs=2 cost=31.2
    expect day=2025-03-02 jobs=1 cost=1.2
    show cloud-cost log slurm.conf --config site.ini --by node
    expect node=n2 cost=25.2
    show cloud-cost log slurm.conf --set node_prices.partition:small=2
    expect partition=small cost=4.8
    expect partition=all cost= unpriced_jobs=2
    refuses 1 '[node_prices]' show cloud-cost log
    refuses 2 "node_prices.n1 must be a number" show cloud-cost log --set node_prices.n1=cheap
}

test_ended_jobs_are_counted_and_put_in_buckets() {
    log_of 'User|State|NCPUS|Timelimit|TotalCPU|ReqMem|MaxRSS' <<END
0|0|10|u1|COMPLETED|1|20:00:00|00:06:00|4G|1G
0|1|2|u2|FAILED|10|01:00:00|00:30:00|4G|4G
0|0|0.5|u2|CANCELLED|2|100:00:00|00:06:00|4G|
0|0|Unknown|u3|RUNNING|2|100:00:00||4G|
END
    show jobs-completed log --by none
    expect '' jobs=3 succeeded=1 cancelled=1 other=1 users=2
    show idle-jobs log --by none
    expect '' measured_jobs=3 under_2_jobs=1 under_10_jobs=2 under_10_cpu_hours=20
    show runtimes log --by none
    expect cpu_hours=1 'bucket=10 min to 1 h' jobs=1
    show expansion log --by none
    expect jobs=1 'bucket=2 to 5'
    show time-used log --by user
    expect 'user=u1 jobs=1' 'bucket=50 to 75%'
    show memory-used log --by user
    expect 'user=u2 jobs=1' 'bucket=100% or more' share=1
    show job-summary log --set summary.rows=2
    expect_rows 2
    expect job_id=2 expansion=2 queue_hours=1 run_hours=1 cpu_used_hours=0.5 mem_req_gb=4
    has errors 'the first 2 of 3 jobs'
    show job-summary log --by user,day
    expect_rows 3
    expect 'user=u2 job_id=2' expansion=2
    [ "$(head -n 1 table | cut -d, -f1-6)" = user,day,job_id,array_index,cluster,account ]
}

test_slot_equivalents_match_the_worked_examples() {
    show slots "$INPUTS/slots.txt"
    expect group=eight active_days=1 set_day_mean=0.33333333 set_day_sd= set_div_mean=1
    expect group=sixteen set_day_mean=1.33333333
    expect group=allday set_day_mean=1 set_div_mean=1 suggested_slots=1
    expect group=burst set_day_mean=1 set_div_mean=6 jobs_per_day=24 suggested_slots=6
    expect group=straddle set_day_mean=1.5 set_day_sd=0.70710678 suggested_slots=3 'basis=day mean + SD'
    # Six hours are 1.5 over two divisions.
    log_of 'Account|NCPUS' <<<'0|0|6|a|1'
    show slots log
    expect '' set_div_mean=0.75
}

test_slots_follow_the_settings_and_leave_out_interactive_jobs() {
    log_of 'User|JobName|NCPUS|ReqMem' <<<$'0|0|12|u1|sim|1|8G\n0|0|12|u2|sim|1|1G\n0|0|12|u2|qlogin|9|1G'
    show slots log --set groups.lab=u1,u2 --set slots.memory_gb=2 --set slots.division_hours=8
    expect group=lab set_day_mean=2.5 set_div_mean=3.75
}

test_a_short_day_is_still_one_day_of_slots() {
    printf '%s\n' 'Account|Submit|Start|End|NCPUS' 'a|2025-03-30T00:00:00|2025-03-30T00:00:00|2025-03-31T00:00:00|3' >log
    show slots log --tz Europe/London
    expect '' active_days=1 set_day_mean=3 set_div_mean=3 set_div_sd=0
}

# Wesleyan's June 2018: 72 nodes of 1,192 cores, of which 256 are rarely used; 24 GPUs; 600 hours.
test_cpu_against_gpu_matches_the_worked_example() {
    cat >slurm.conf <<END
NodeName=hp[1-32] Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=12288
NodeName=n[1-34] Sockets=2 CoresPerSocket=12 ThreadsPerCore=2 RealMemory=180224
NodeName=g[1-6] Sockets=2 CoresPerSocket=10 ThreadsPerCore=1 RealMemory=177493 Gres=gpu:k20:4
PartitionName=hp12 Nodes=hp[1-32]
END
    log_of 'Partition|State|AllocTRES|NodeList' <<END
0|0|500|cpu|COMPLETED|cpu=864|n[1-18]
0|0|283|cpu|FAILED|cpu=16|n19
0|0|359|gpu|COMPLETED|cpu=8,gres/gpu=8|g[1-2]
600|600|601|hp12|COMPLETED|cpu=8|hp1
END
    printf '%s\n' '[hardware]' 'rarely_used = partition:hp12' '[node_teraflops]' 'hp* = 0.25' '* = 0.75' \
        '[gpu_teraflops]' 'k20 = 1.0416667' '[gpu_gigabytes]' 'k* = 6' >site.ini
    show cpu-vs-gpu log slurm.conf --config site.ini --since 2025-03-01 --until 2025-03-26
    expect metric=devices cpu=72 gpu=24 ratio=3
    expect metric=cores cpu=1192 gpu=
    expect metric=memory_gb cpu=7407.9..7408.1 gpu=144 ratio=51..52
    expect metric=teraflops cpu=38 gpu=25.0 ratio=1.52
    expect metric=jobs cpu=2 gpu=1
    expect metric=available_hours cpu=715200 gpu=14400 ratio=49.5..50
    expect metric=job_hours cpu=221136 gpu=2872 ratio=76.9..77
    expect metric=used_share cpu=0.305..0.315 gpu=0.195..0.205
    expect metric=available_hours_without_rare cpu=561600 ratio=39
    expect metric=used_share_without_rare cpu=0.385..0.395
    # July 2017, of 744 hours.
    show cpu-vs-gpu log slurm.conf --config site.ini --since 2025-03-01 --until 2025-04-01
    expect metric=available_hours cpu=886848 gpu=17856
    expect metric=available_hours_without_rare cpu=696384
    expect metric=job_hours_without_rare cpu=221136
    expect metric=job_hours cpu=221144
    show cpu-gpu-hours log
    expect month=2025-03 cpu_hours=439408 gpu_hours=2872 total_hours=442280
}

test_charts_show_twenty_series_then_other_then_the_unused() {
    seq 25 | awk '{ print "0|0|" $1 + 10 "|u" $1 "|1" }' | log_of 'User|NCPUS'
    qwatt report log -o out --by day,user 2>errors
    head -n 1 out/charts/cluster-usage-by-day-user-cpu_hours.tsv >series
    has series $'"u7"\t"u6"\t"other"\t"(unused)"'
    has out/tables/cluster-usage-by-day-user.csv 2025-03-01,u1,
}

test_the_planted_cap_leaves_batch_a_third_full() {
    show demand "$SAMPLE"
    expect partition=batch cpus=384 cpu_share=0.305..0.32
}

# hourly NODE FIRST_DAY LAST_DAY: the node is busy in each hour of those days.
hourly() {
    awk -v node="$1" -v from="$2" -v to="$3" 'BEGIN { for (hour = 24 * from; hour < 24 * to; hour++) {
        at = 1740960000 + hour * 3600; print substr(node, 2) * 10000 + hour "|COMPLETED|" at "|" at "|" at + 3600 "|4|" node } }'
}

test_shares_of_capacity_warn_of_added_nodes_and_of_a_hole_in_the_log() {
    local header='JobID|State|Submit|Start|End|NCPUS|NodeList'
    { echo "$header"; hourly n1 0 60; hourly n2 0 60; } >whole
    { echo "$header"; hourly n1 0 60; hourly n2 30 60; } >grown
    { echo "$header"; hourly n1 0 20; hourly n1 40 60; } >holed
    echo 'NodeName=n[1-2] CPUs=4' >slurm.conf
    for name in nodes demand cluster-usage; do
        show $name whole
        lacks errors 'counts as idle'
        show $name grown slurm.conf
        has errors "1 node ran nothing for weeks at the start or the end of the period, which is 25% of all nodes' time"
        show $name grown slurm.conf --since 2025-04-02
        lacks errors 'counts as idle'
        show $name holed
        has errors 'No job was submitted from 2025-03-22 to 2025-04-12'
    done
}

test_an_untyped_gpu_has_the_type_of_its_node() {
    printf '%s\n' 'NodeName=g1 CPUs=8 Gres=gpu:a100:2' 'NodeName=g2 CPUs=8 Gres=gpu:t4:1,gpu:v100:1' >slurm.conf
    printf '%s\n' 'JobID|State|Start|End|NodeList|AllocTRES' \
        '1|COMPLETED|1740960000|1740963600|g1|cpu=1,gres/gpu=2' \
        '2|COMPLETED|1740960000|1740963600|g2|cpu=1,gres/gpu=1' \
        '3|COMPLETED|1740960000|1740963600|g1|cpu=4' >log
    qwatt ingest log slurm.conf --db store --quiet
    show usage store --by gpu_type
    expect gpu_type=a100 jobs=1 gpu_hours=2
    expect gpu_type= jobs=2 gpu_hours=1
}

# Four nodes of one CPU run day-long jobs back to back, staggered by six hours, for the given days.
# Jobs that end later are left out, or with "live" listed as running.
staggered() {
    awk -v days="$1" -v live="$2" 'BEGIN { print "JobID|State|Submit|Start|End|NCPUS|NodeList"
        for (i = 0; i < 4 * days; i++) { at = 1740960000 + i * 21600; ended = i + 4 <= 4 * days
            if (ended || live) print i + 1 "|" (ended ? "COMPLETED" : "RUNNING") "|" at "|" at "|" (ended ? at + 86400 : "Unknown") "|1|n" i % 4 }
        print "999|COMPLETED|" at + 21590 "|" at + 21590 "|" at + 21600 "|1|n0" }'
}

test_a_log_of_ended_jobs_only_does_not_pass_its_last_day_for_idle() {
    staggered 30 '' >ended
    show nodes ended --since 2025-03-04
    # Counted to the end, n1 would seem idle for 18 hours.
    expect node=n1 idle_share=0..0.005
    has errors 'to 2025-04-01 0'
    staggered 30 live >all
    show nodes all --since 2025-03-04
    expect node=n1 idle_share=0..0.0001
    has errors 'to 2025-04-02 00:00:01'
}

test_a_wait_with_no_start_time_is_split_over_the_days_that_it_lasted() {
    printf '%s\n' 'JobID|State|Submit|Reserved|CPUTimeRAW' '1|COMPLETED|2025-03-01T20:00:00|1-06:00:00|3600' >log
    show queueing log --by day
    expect day=2025-03-01 queueing_hours=4
    expect day=2025-03-02 queueing_hours=24
    expect day=2025-03-03 queueing_hours=2
    show queueing log --since 2025-03-02 --until 2025-03-03
    expect '' queueing_hours=24
    show usage log --by day
    expect day=2025-03-01 jobs=1 cpu_hours=1
    expect day=2025-03-02 jobs=0 cpu_hours=0 queueing_jobs=1
}
