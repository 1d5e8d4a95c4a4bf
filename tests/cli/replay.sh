# shellcheck shell=bash
# The replay and qwatt whatif. Small cases are worked by hand; the others have a known truth.

whatif() { qwatt whatif "$@" --format csv >table 2>errors || die "whatif $*: $(cat errors)"; }

# swf CPUS 'SUBMIT RUN CPUS LIMIT'...
swf() {
    echo "; MaxProcs: $1"
    printf '%s\n' "${@:2}" | awk '{ print NR, $1, 0, $2, $3, -1, -1, $3, $4, -1, 1, 1, 1, -1, 1, 1, -1, -1 }'
}

# Writes ./log from lines of 'USER PARTITION SUBMIT RUN MINUTES CPUS GB [GPU-TYPE]', as if none had
# waited, and ./conf with two nodes of 4 CPUs.
cluster() {
    cat >conf <<END
ClusterName=x
SchedulerParameters=bf_interval=1,bf_resolution=1
NodeName=n1 CPUs=4 RealMemory=8192 Gres=gpu:a:1
NodeName=n2 CPUs=4 RealMemory=8192 Gres=gpu:b:1
PartitionName=one Nodes=n1
PartitionName=two Nodes=n2
PartitionName=both Nodes=n[1-2]
END
    echo 'JobID|User|Account|QOS|Partition|State|Submit|Start|ElapsedRaw|TimelimitRaw|AllocTRES|MaxRSS' >log
    printf '%s\n' "$@" | awk -v OFS='|' '{
        t = 1735689600 + $3; gpu = $8 ? ",gres/gpu=1,gres/gpu:" $8 "=1" : ""
        print NR, $1, "lab", "q" $1, $2, "COMPLETED", t, t, $4, $5, "node=1,cpu=" $6 ",mem=" $7 "G" gpu, ""
        print NR ".batch", "", "lab", "", "", "COMPLETED", t, t, $4, "", "node=1,cpu=" $6, "1G" }' >>log
}

# waits 'WAIT...' ARGUMENT...: the replayed waits, in the order of the jobs.
waits() {
    show replay "${@:2}"
    local got
    got=$(tail -n +2 table | cut -d, -f6 | xargs)
    [ "$got" = "$1" ] || die "waits are $got, not $1"
}

# after USER MEAN_S CHANGE...: that user's mean wait in the scenario.
after() {
    local changes=("${@:3}")
    whatif log conf --set replay.runs=1 --by user "${changes[@]/#/--change=}"
    expect "user=$1" "scenario_mean_s=$2"
}

mean_wait() { show waits "$1" --by none && cell '' mean_s; }

# predicts BEFORE AFTER ARGUMENT...: from the first log alone, the change is right within 25%.
predicts() {
    local range
    range=$(awk -v a="$(mean_wait "$1")" -v b="$(mean_wait "$2")" \
        'BEGIN { if (b < 0.8 * a) print a + 1.25 * (b - a) ".." a + 0.75 * (b - a) }')
    whatif "$1" "${@:3}" --by none
    expect '' "expected_mean_s=${range:?the change is too small to test}" trusted=true
}

simulated() { awk -v jobs=3000 -v gap=1500 "$@" -f "$ROOT/tests/replay/cluster.awk"; }

test_fcfs_stops_at_the_first_job_that_does_not_fit_and_easy_backfills() {
    # Job 2 is due at 100 and leaves 1 CPU spare. Job 3 takes it, 4 would delay job 2, 5 ends in time.
    swf 6 '0 100 3 100' '1 50 5 50' '2 500 1 500' '3 200 1 200' '4 96 2 96' >log
    waits '0 99 98 147 146' log --set replay.policy=fcfs
    waits '0 99 0 147 0' log --set replay.policy=easy
}

test_easy_matches_an_independent_simulator_job_for_job() {
    simulated -v cpus=80 >log
    waits "$(awk '!/^;/ { print $3 }' log | xargs)" log --set replay.policy=easy
}

test_memory_and_the_type_of_gpu_hold_a_job_back() {
    cluster 'a one 0 600 10 1 6' 'a one 10 60 10 1 6' 'a two 20 600 10 1 1 b' 'a both 30 60 1 1 1 b'
    waits '0 590 0 590' log conf
}

test_a_log_without_run_times_is_refused() {
    printf 'JobID|Submit|ReqCPUS|Planned\n1|2025-01-01T00:00:00|1|00:01:00\n' >log
    refuses 1 'run time' show replay log
    refuses 1 'run time' whatif log --change nodes=+1
}

test_nodes_can_be_added_moved_shared_merged_and_removed() {
    cluster 'a one 0 600 10 4 1' 'b one 100 600 10 4 1' 'c two 5000 60 1 1 1 b'
    after b 500 backfill=on
    for change in partition.one.nodes=+1 nodes=+100% partition.one.cpus=8 partition.one.gpus=+1:n2 \
        partition.one.share=n2 partition.one.merge=two partition.one.take=n2; do
        after b 0 "$change"
    done
    expect user=c cannot_run=1 scenario_mean_s=
    after b 500 remove=n2
    expect user=c cannot_run=1
}

test_a_split_keeps_nodes_for_short_jobs() {
    cluster 'a both 0 6000 100 4 1' 'b both 10 6000 100 4 1' 'c both 20 60 1 4 1'
    after c 5980 backfill=on
    after c 0 partition.both.split=n2:5m
    expect user=b scenario_mean_s=5990
}

test_a_time_limit_chains_or_refuses_longer_jobs() {
    # The second link of a's job queues behind b's.
    cluster 'a one 0 1000 20 4 1' 'b one 100 300 5 4 1' 'c one 700 60 1 4 1'
    after b 500 max_time=10m
    expect user=a scenario_mean_s=300
    expect user=c scenario_mean_s=600
    after c 660 max_time=10m restart_time=1m
    after b 0 max_time=10m over_limit=refuse
    expect user=a cannot_run=1 jobs=0
    has errors '1 job of the log cannot run'
}

test_limits_hold_users_and_accounts_back() {
    cluster 'a both 0 600 10 2 1' 'a both 0 600 10 2 1' 'b both 0 600 10 1 1'
    after a 300 user_cpus=3
    expect user=b scenario_mean_s=0
    after a 300 partition.both.user_jobs=1
    after b 600 account_cpus=4
    after b 0 user_cpus=1
    expect user=a cannot_run=2
    waits '0 600 0' log conf --set scheduler.user_cpus=3
}

test_a_limit_replaces_only_the_caps_on_its_own_resource() {
    simulated -v cpus=128 -v cap=32 >log
    for change in user_gpus=4 user_jobs=1000; do
        whatif log --set replay.runs=1 --change $change
        expect '' change_share=-0.05..0.05
    done
    has errors 'user_jobs=1000 leaves other inferred caps'
    whatif log --set replay.runs=1 --change user_cpus=64
    has errors 'user_cpus=64 takes the place of'
    show replay-model log --set scheduler.user_gpus=4
    has table 'cap on a user'
    show replay-model log --set scheduler.user_cpus=32
    lacks table 'cap on a user'
}

test_a_limit_over_all_leaves_a_partitions_own() {
    cluster 'a both 0 600 10 2 1' 'a both 0 600 10 2 1'
    after a 300 partition.both.user_cpus=2 user_cpus=100
    after a 0 partition.both.user_cpus=2 user_cpus=none
}

test_jobs_that_had_whole_nodes_share_by_what_they_asked_for() {
    cluster 'a one 0 600 10 4 1' 'b one 100 600 10 4 1'
    sed -i 's/Nodes=n1$/& OverSubscribe=EXCLUSIVE/' conf
    refuses 1 ReqTRES whatif log conf --change exclusive=no
    sed -i '1s/$/|ReqCPUS/; 2,$s/$/|2/' log
    after b 500 backfill=on
    after b 0 exclusive=no
}

test_a_change_that_does_nothing_says_so() {
    cluster 'a one 0 600 10 4 1' 'b one 100 600 10 4 1' 'b two 100 600 10 4 1'
    for pair in restart_time=1m:max_time over_limit=refuse:max_time boot_time=1m:power_down \
        off_watts=5:power_down priority.half_life=1d:priority.fairshare \
        priority.favor_small=yes:priority.size qos.qa.factor=2:priority.qos priority.qos=9:qos.NAME.factor \
        partition.one.factor=2:priority.partition priority.partition=9:partition.NAME.factor; do
        after b 0 partition.one.nodes=+1 "${pair%:*}"
        has errors "${pair%:*} does nothing without ${pair#*:}"
        lacks errors 'changes no job'
    done
    after b 250 max_time=7d
    has errors "is above every job's limit"
    after b 250 'reservation.old.nodes=n1 2020-01-01 2020-01-02'
    has errors 'changes no job'
    after b 250 priority.qos=9 qos.qa.factor=2
    lacks errors 'does nothing'
    refuses 2 'not in that partition' whatif log conf --change partition.one.remove=n2
    refuses 2 'in no partition' whatif log conf --change remove=n2 --change nodes=+1:n2
}

test_without_nodes_a_new_node_brings_gpus() {
    # Two nodes' worth of CPUs and two GPUs were in use at once, so two more nodes bring two more.
    echo 'JobID|Submit|Start|ElapsedRaw|AllocTRES' >log
    for job in 1 2; do
        echo "$job|1735689600|$((1735689000 + 600 * job))|600|node=2,cpu=8,gres/gpu=2"
    done >>log
    whatif log --set replay.runs=1 --change nodes=+2
    expect '' replayed_mean_s=300 scenario_mean_s=0
    has errors 'capacity is peak use'
}

test_merging_parts_of_a_pool_keeps_their_lowered_days() {
    # Each partition has 4 CPUs, but on the third day neither started the job that waited for it.
    awk 'BEGIN { print "; MaxProcs: 100"; for (day = 0; day < 6; day++) for (p = 1; p <= 3; p++) {
        wait = day == 2 && p < 3 ? 86400 : 0; cpus = p < 3 ? 4 : 50
        if (day != 3 || p == 3) print ++n, day * 86400, wait, 86400, cpus, -1, -1, cpus, 86400, -1, 1, p, 1, -1, 1, p, -1, -1 } }' >log
    whatif log --set replay.runs=1 --change partition.1.merge=2
    expect partition=1 replayed_mean_s=17280 scenario_mean_s=17280
}

test_priority_weights_and_tiers_reorder_the_queue() {
    cluster 'a one 0 900 15 4 1' 'a one 10 600 10 3 1 a' 'b both 20 600 10 4 1 a'
    after b 1480 backfill=on
    after b 880 priority.fairshare=10000
    after b 880 priority.size=10000
    after b 880 partition.both.tier=2
    after b 880 priority.partition=1000 partition.both.factor=2
    after b 880 priority.qos=1000 qos.qb.factor=5
}

test_backfill_needs_apt_requests() {
    cluster 'a one 0 600 10 2 1' 'b one 10 600 10 4 1' 'c one 20 60 60 1 1' 'd two 0 600 10 1 6' \
        'e two 0 600 10 1 6'
    after c 1180 backfill=on
    expect user=e scenario_mean_s=600
    after c 0 time_request=2
    after c 1180 time_request=2 backfill=off
    after e 0 mem_request=1.5
    after e 600 mem_request=1.5 exclusive=yes
}

test_reservations_and_hours_keep_jobs_out() {
    cluster 'a one 0 600 20 1 1' 'b one 0 60 5 1 1'
    after a 3600 'reservation.work.nodes=n1 2025-01-01T00:10 2025-01-01T01:00'
    expect user=b scenario_mean_s=0
    lacks errors 'capacity is peak use'
    after b 28800 hours=8-18
    has errors "'hours=8-18' the queue ends"
}

test_powering_down_saves_idle_energy_and_costs_a_boot() {
    # In 10,601 s the node is off from 600 + 900 s until 10,000 s, and it idles at 360 W.
    cluster 'a one 0 600 10 4 1' 'a one 10000 600 10 4 1'
    whatif log conf --set replay.runs=1 --set energy.idle_watts=360 --change power_down=15m \
        --change boot_time=2m
    expect '' scenario_mean_s=60
    awk -v a="$(cell '' replayed_kwh)" -v b="$(cell '' scenario_kwh)" \
        'BEGIN { exit !(a - b > 0.8499 && a - b < 0.8501) }'
}

# Nodes idle at 360 W, so that 10,000 idle seconds are 1 kWh.
energy() { whatif "$@" --by none --set replay.runs=1 --set energy.idle_watts=360; }

test_a_node_draws_its_idle_power_unless_it_is_down_or_off() {
    # Two nodes for 100,000 s. Their three jobs of 10,000 s draw just the idle power, 360 W.
    cat >log <<END
JobID|Partition|Submit|Start|ElapsedRaw|NCPUS|NNodes|NodeList|ConsumedEnergyRaw
1|p|1735689600|1735689600|10000|4|1|n1|3600000
2|p|1735779600|1735779600|10000|4|1|n1|3600000
3|p|1735779600|1735779600|10000|4|1|n2|3600000
END
    energy log --change power_down=0 --change boot_time=0
    expect '' replayed_kwh=19.999..20.001 scenario_kwh=2.999..3.001
    energy log --change power_down=0 --until 2025-01-01T05:00
    expect '' replayed_kwh=3.599..3.601
    printf 'NodeName|Start|End|State\nn1|2025-01-01T05:00:00|2025-01-01T07:46:40|DOWN\n' >events
    energy log events --change power_down=0 --change boot_time=0 --change off_watts=36
    expect '' replayed_kwh=18.999..19.001 scenario_kwh=4.599..4.601
}

test_the_restarts_of_a_chain_cost_energy() {
    # 2 kWh, half of it above idle. Three links lose 2,000 s, a fifth more.
    cluster
    printf '%s\n' 'JobID|Partition|Submit|Start|ElapsedRaw|NCPUS|NNodes|NodeList|ConsumedEnergyRaw' \
        '1|one|1735689600|1735689600|10000|4|1|n1|7200000' >log
    energy log conf --change max_time=5000s --change restart_time=1000s
    expect '' replayed_kwh=1.999..2.001 scenario_kwh=2.199..2.201
}

test_lifting_a_hidden_cap_is_predicted() {
    simulated -v cpus=128 -v cap=32 >before
    simulated -v cpus=128 >after
    predicts before after --change user_cpus=none
}

test_more_nodes_are_predicted_whatever_the_order() {
    for fair in 0 1; do
        simulated -v cpus=80 -v fair=$fair >before
        simulated -v cpus=96 -v fair=$fair >after
        predicts before after --change nodes=+20%
    done
}

test_stops_do_not_pin_the_waits_that_a_change_would_move() {
    local stops=(-v service=250000)
    simulated "${stops[@]}" -v cpus=90 >before
    simulated "${stops[@]}" -v cpus=108 >after
    show replay-model before
    grep -qE '^full stops,.*"[3-9], for' table
    predicts before after --change nodes=+20%
    simulated "${stops[@]}" -v cpus=128 -v cap=32 >before
    simulated "${stops[@]}" -v cpus=128 >after
    predicts before after --change user_cpus=none
}

test_waits_on_an_empty_cluster_are_not_copied_as_stops() {
    # Three users' jobs wait for hours behind jobs that the log does not hold.
    awk 'BEGIN { print "; MaxProcs: 100"; for (i = 0; i < 300; i++) { burst = int(i / 3)
        print i + 1, burst * 40000, 4000 + burst * 7919 % 20000, 3000, 1, -1, -1, 1, 3600, -1, 1, i % 3 + 1, 1, -1, 1, 1, -1, -1 } }' >log
    whatif log --change cpus=+100%
    expect '' trusted=false replayed_mean_s=0
    has errors 'No job was running during'
    has errors '0 full stops'
}

test_one_users_wait_is_no_stop() {
    simulated -v cpus=80 >log
    echo '9998 9000000 0 60 1 -1 -1 1 60 -1 1 1 1 -1 1 1 -1 -1' >>log
    echo '9999 9000000 9000 60 1 -1 -1 1 60 -1 1 1 1 -1 1 1 -1 -1' >>log
    show replay-model log
    has table '"0, for 0 s'
}

test_a_third_node_on_a_real_slurm_is_predicted() {
    local real=$ROOT/tests/replay
    predicts "$real/slurm-two-nodes.sacct" "$real/slurm-three-nodes.sacct" "$real/slurm.conf" \
        --change partition.cpu.nodes=+1
}

test_the_samples_planted_rules_are_found() {
    show replay-model "$SAMPLE"
    grep -q '^cap on a user,batch,.*64 to 128 CPUs' table
    expect 'partition=daytime key=hours' 'value=0 1 2 3 4 5 6 7 18 19 20 21 22 23'
    show replay-error "$SAMPLE"
    for partition in batch bigmem gpu daytime; do expect partition=$partition replay_error=0..0.1; done
}

test_a_column_of_noise_does_not_override_slurm_conf() {
    show replay-model "$SAMPLE" --since 2025-02-01 --until 2025-03-01
    has table 'as slurm.conf says'
}

test_an_empty_scenario_changes_nothing() {
    : >nothing.ini
    simulated -v cpus=80 -v cap=32 >log
    whatif log --scenario nothing.ini
    expect scenario=nothing change_share=0 change_low=0 change_high=0 gain_share=0 lose_share=0
}

test_a_replay_that_misses_says_so() {
    # The waits are noise: nothing stood in these jobs' way.
    awk 'BEGIN { print "; MaxProcs: 1000"; for (i = 1; i <= 400; i++)
        print i, i * 600, i * 7919 % 3000, 5000, 1, -1, -1, 1, 6000, -1, 1, i, 1, -1, 1, 1, -1, -1 }' >log
    whatif log --change cpus=+20%
    expect '' trusted=false 'verdict=do not trust'
    has errors 'Do not trust'
}

test_the_verdict_covers_the_earlier_half_too() {
    # The later half is replayed exactly; the earlier half waited far longer than it had to.
    simulated -v cpus=80 | awk '!/^;/ && $1 <= 1000 { $2 -= 200000; $3 += 200000 * ($1 % 2); $2 += 200000 * ($1 % 2 == 0) } 1' >log
    whatif log --set replay.policy=easy --change cpus=+20%
    expect '' replay_error=0..0.1 trusted=false
}

test_demand_moves_use_in_proportion() {
    simulated -v cpus=400 >log
    whatif log --sweep demand=-50%,+50%
    local use
    use=$(cell 'scenario=demand=+50%' replayed_utilisation)
    expect 'scenario=demand=+50%' "scenario_utilisation=$(awk "BEGIN { print 1.35 * $use \"..\" 1.65 * $use }")"
    expect "scenario=demand=-50%" jobs=1300..1700 cannot_run=0
}

test_a_sweep_finds_the_first_value_that_meets_the_target() {
    cluster 'a one 0 600 10 4 1' 'a one 0 600 10 4 1' 'a one 0 600 10 4 1'
    # Recorded as they would have run on the one node.
    awk -F'|' -v OFS='|' 'NR > 1 { $8 += (int($1) - 1) * 600 } 1' log >queued
    whatif queued conf --set replay.runs=1 --sweep partition.one.nodes=1..4 --target mean=4m -o out
    expect scenario=partition.one.nodes=2 scenario_mean_s=200
    has errors 'is partition.one.nodes=2'
    has out/whatif-sweep.svg 'Expected wait in one'
    same table out/whatif.csv
}

test_a_sweep_minds_the_jobs_of_other_partitions() {
    cluster 'a one 0 600 10 4 1' 'a one 0 600 10 4 1' 'c two 0 60 1 1 1'
    whatif log conf --sweep partition.one.take=n2 --target mean=1h
    has errors 'No value tried'
    refuses 2 'leave no job' whatif log conf --sweep partition.one.nodes=1,2 --partition two
}

test_the_example_scenarios_run_alike_on_any_threads() {
    local files=("$ROOT"/data-samples/scenarios/*.ini)
    gzip -dc "$SAMPLE/jobs.sacct.gz" | awk "NR <= 6000" >log
    for threads in 1 3; do
        qwatt whatif log "$SAMPLE/slurm.conf" "${files[@]/#/--scenario=}" --set replay.runs=2 \
            --threads $threads --details >"out$threads"
    done
    same out1 out3
    has out1 'Who gains'
}

test_bad_scenarios_are_refused() {
    cluster 'a one 0 600 10 4 1'
    refuses 2 "did you mean 'max_time'" whatif log conf --change max_tim=1h
    refuses 2 "did you mean 'one'" whatif log conf --change partition.onee.nodes=+1
    refuses 2 "no node 'n9'" whatif log conf --change remove=n9
    refuses 2 'there are only 1' whatif log conf --change nodes=-5
    refuses 2 'such as +8' whatif log conf --change nodes=20%
    refuses 2 'no change was given' whatif log conf
    refuses 2 'at most 64' whatif log conf --sweep nodes=1..1000:1
    refuses 1 'real nodes' whatif log --change power_down=5m
    refuses 2 'is a change' show replay log --set scheduler.demand=+5%
    printf '[a]\nbackfill = maybe\n' >bad.ini
    refuses 2 bad.ini:2 whatif log conf --scenario bad.ini
}
