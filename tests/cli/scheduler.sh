# shellcheck shell=bash
# Each of Slurm's rules that the replay follows, in a case small enough to work by hand.

# conf LINE...: writes site/slurm.conf. Its nodes have 4 CPUs, and backfill runs at once.
conf() {
    mkdir -p site
    printf '%s\n' ClusterName=x SchedulerParameters=bf_interval=1,bf_resolution=1 AccountingStorageEnforce=limits \
        'NodeName=DEFAULT CPUs=4 RealMemory=8192' "$@" >site/slurm.conf
}
one_node() { conf NodeName=n1 'PartitionName=p Nodes=n1' "$@"; }
two_nodes() { conf 'NodeName=n[1-2]' 'PartitionName=p Nodes=n[1-2]' "$@"; }
qos() { printf '%s\n' "Name|Priority|GraceTime|Preempt|PreemptMode|Flags|UsageFactor|$1" "${@:2}" >site/qos.txt; }
accounts() { printf '%s\n' "Cluster - 'x'" "Parent - 'root'" "$@" >site/accounts.cfg; }

# jobs 'KEY=VALUE ...'...: writes ./log. Times are seconds from its start. Unless a job says otherwise,
# it is ann's, has 4 CPUs of one node for 600 s with a limit of just that, and is recorded as not waiting.
jobs() {
    echo 'JobID|User|Account|QOS|Partition|State|Submit|Eligible|Start|End|TimelimitRaw|ReqTRES|AllocTRES|Reservation|SubmitLine' >log
    printf '%s\n' "$@" | awk -v OFS='|' '{
        split("", j); j["id"] = NR; j["user"] = "ann"; j["account"] = "lab"; j["qos"] = "normal"; j["in"] = "p"
        j["state"] = "COMPLETED"; j["run"] = 600; j["cpus"] = 4; j["nodes"] = 1; options = ""
        for (i = 1; i <= NF; i++) if ($i ~ /^-/) options = options " " $i; else { split($i, pair, "="); j[pair[1]] = pair[2] }
        t = 1735689600; eligible = "eligible" in j ? j["eligible"] : j["at"]; start = "start" in j ? j["start"] : eligible
        tres = "cpu=" j["cpus"] ",node=" j["nodes"] ("gpu" in j ? ",gres/gpu=1" : ""); ran = j["state"] != "CANCELLED"
        print j["id"], j["user"], j["account"], j["qos"], j["in"], j["state"], t + j["at"], t + eligible, ran ? t + start : "None",
            t + start + j["run"], "limit" in j ? j["limit"] : int((j["run"] + 59) / 60), tres (j["wants"] ? ",gres/gpu:" j["wants"] "=1" : ""),
            ran ? tres ("gpu" in j ? ",gres/gpu:" j["gpu"] "=1" : "") : "", j["reservation"], "sbatch" options " run.sh" }' >>log
}

# waits 'WAIT...': the replayed waits, in order of submission.
waits() {
    show replay log site
    local got
    got=$(tail -n +2 table | cut -d, -f6 | xargs)
    [ "$got" = "$1" ] || die "waits are $got, not $1"
}

whatif() { qwatt whatif log site --set replay.runs=1 "$@" --format csv >table 2>errors || die "whatif $*: $(cat errors)"; }

# after USER MEAN_S CHANGE...: that user's mean wait in the scenario.
after() {
    local changes=("${@:3}")
    whatif --by user "${changes[@]/#/--change=}"
    expect "user=$1" "scenario_mean_s=$2"
}

test_each_weight_can_put_the_later_job_first() {
    jobs at=0 at=10 'at=20 user=bob qos=high in=q cpus=3 --nice=0'
    for weight in PriorityWeightQOS=9 PriorityWeightPartition=9 PriorityWeightAssoc=9 PriorityWeightFairshare=9 \
        'PriorityWeightJobSize=9 PriorityFavorSmall=yes'; do
        # shellcheck disable=SC2086 # the last is two settings
        one_node 'PartitionName=q Nodes=n1 PriorityJobFactor=2' $weight
        qos MaxJobsPU 'normal|0||||||' 'high|5||||||'
        accounts "Account - 'lab'" "Parent - 'lab'" "User - 'ann'" "User - 'bob':Priority=3"
        waits '0 1190 580'
    done
    one_node 'PartitionName=q Nodes=n1' PriorityWeightAge=9
    waits '0 590 1180'
    jobs at=0 'at=10 cpus=3' at=20
    one_node PriorityWeightTRES=CPU=9
    waits '0 1190 580'
    jobs at=0 'at=10 --nice=5' at=20
    one_node PriorityWeightAge=9
    waits '0 1190 580'
}

# Ann and Bob share the account a, and Cy has b. Ann has run for 600 s, and Cy then runs for 400.
fair_share_case() {
    jobs 'at=0 account=a' 'at=600 user=cy account=b run=400' 'at=610 user=bob account=a' 'at=620 user=cy account=b'
    one_node PriorityWeightFairshare=1000 PriorityCalcPeriod=1 "${@:2}"
    accounts "Account - 'a':Fairshare=$1" "Account - 'b':Fairshare=10" "Parent - 'a'" "User - 'ann'" "User - 'bob'" \
        "Parent - 'b'" "User - 'cy'"
}

test_fair_tree_ranks_by_account_before_user() {
    fair_share_case 10 # a has used 60% on half the shares, so Cy goes before Bob, who has used nothing
    waits '0 0 990 380'
    after bob 390 account.a.Fairshare=20
    fair_share_case 20 # a has used 60% on two thirds
    waits '0 0 390 980'
}

test_the_classic_factor_weighs_a_user_with_their_account() {
    # Bob's effective usage is 0.3 on 0.25 of the shares, and Cy's is 0.4 on 0.5.
    fair_share_case 10 PriorityFlags=NO_FAIR_TREE
    waits '0 0 990 380'
    # 0.3 on 0.3125, and 0.4 on 0.375.
    fair_share_case 17 PriorityFlags=NO_FAIR_TREE
    waits '0 0 390 980'
}

test_usage_decays_and_is_billed_by_weight_and_usage_factor() {
    fair_share_case 10 PriorityDecayHalfLife=2 # Ann's 600 s are three half-lives older than Cy's 400
    waits '0 0 390 980'
    fair_share_case 10
    sed -i '3s/|normal|/|dear|/' log
    qos MaxJobsPU 'normal|0|||||1|' 'dear|0|||||2|'
    waits '0 0 390 980'
    fair_share_case 10 'PartitionName=q Nodes=n1 TRESBillingWeights=CPU=2'
    sed -i '3s/|p|/|q|/' log
    waits '0 0 390 980'
}

test_the_first_definition_of_a_limit_wins_and_not_the_smallest() {
    jobs 'at=0 cpus=1' 'at=0 cpus=1' 'at=0 cpus=1' 'at=0 cpus=1'
    conf NodeName=n1 'PartitionName=p Nodes=n1 QOS=part'
    accounts "Account - 'lab'" "Parent - 'lab'" "User - 'ann':MaxJobs=1"
    qos MaxJobsPU 'normal|0||||||' 'part|0||||||'
    waits '0 600 1200 1800'
    qos MaxJobsPU 'normal|0||||||2' 'part|0||||||'
    waits '0 0 600 600'
    qos MaxJobsPU 'normal|0||||||2' 'part|0||||||3'
    waits '0 0 0 600'
    qos MaxJobsPU 'normal|0||||OverPartQOS||2' 'part|0||||||3'
    waits '0 0 600 600'
    sed -i 's/Enforce=limits/Enforce=associations/' site/slurm.conf
    waits '0 0 0 0'
}

test_a_group_limit_binds_at_every_level_and_blocks_no_other_job() {
    jobs 'at=0 cpus=2' 'at=10 cpus=2 user=bob account=other' 'at=20 cpus=1 user=cy account=free'
    one_node SchedulerType=sched/builtin
    accounts "Account - 'faculty':GrpTRES=cpu=3" "Account - 'free'" "Parent - 'faculty'" "Account - 'lab':GrpTRES=cpu=4" \
        "Account - 'other'" "Parent - 'lab'" "User - 'ann'" "Parent - 'other'" "User - 'bob'" "Parent - 'free'" "User - 'cy'"
    waits '0 590 0'
    after cy 580 slurm.assoc_limit_stop=yes
    after bob 0 account.faculty.GrpTRES=cpu=4
}

test_a_limit_on_running_minutes_frees_as_they_pass() {
    jobs 'at=0 cpus=1 run=3600' 'at=0 cpus=1 run=3600'
    one_node
    qos GrpTRESRunMins 'normal|0||||||cpu=90'
    waits '0 1800'
}

test_a_limit_on_one_type_of_gpu_leaves_the_other_alone() {
    jobs 'at=0 cpus=1 gpu=a wants=a' 'at=0 cpus=1 gpu=a wants=a' 'at=0 cpus=1 gpu=b wants=b'
    conf 'NodeName=n1 Gres=gpu:a:2,gpu:b:1' 'PartitionName=p Nodes=n1'
    qos MaxTRESPU 'normal|0||||||gres/gpu:a=1'
    waits '0 600 0'
}

test_a_job_that_asked_for_any_gpu_takes_any_card_but_no_slice() {
    jobs 'at=0 gpu=a wants=a' 'at=10 gpu=a' 'at=20 gpu=a'
    conf 'NodeName=n1 Gres=gpu:a:1' 'NodeName=n2 Gres=gpu:b:1' 'NodeName=n3 Gres=gpu:a_1g.5gb:7' 'PartitionName=p Nodes=n[1-3]'
    waits '0 0 580'
}

test_a_blocked_partition_withholds_its_nodes_from_the_main_scheduler() {
    jobs 'at=0' 'at=10 nodes=2 cpus=8' 'at=20 in=q run=60'
    two_nodes 'PartitionName=q Nodes=n2' SchedulerType=sched/builtin
    waits '0 590 1180'
    two_nodes 'PartitionName=q Nodes=n2'
    waits '0 590 0'
}

test_backfill_keeps_to_its_interval_window_and_depths() {
    jobs 'at=0' 'at=10 nodes=2 cpus=8' 'at=20 run=60'
    two_nodes
    after ann "$(((590 + 280) / 3))" slurm.bf_interval=300
    after ann 590 slurm.bf_max_job_test=1
    after ann 590 slurm.bf_max_job_user=1
    after ann 590 slurm.bf_max_job_part=1
    jobs 'at=0' 'at=10 nodes=2 cpus=8 user=bob' 'at=20 run=1200'
    after bob 590 slurm.bf_window=10
    after bob 1210 slurm.bf_window=9
    after bob 1210 slurm.bf_min_age_reserve=60
}

test_a_job_takes_the_tightest_fit_or_under_lln_the_least_loaded_node() {
    # When job 4 comes, n1 is empty and n2 has one CPU free. Job 5 needs a whole node.
    jobs 'at=0 run=60' 'at=0 cpus=3' 'at=100 cpus=1' 'at=110 user=bob'
    two_nodes
    waits '0 0 0 0'
    after bob 490 partition.p.LLN=yes
    conf 'NodeName=n1 Weight=1' 'NodeName=n2 Weight=2' 'PartitionName=p Nodes=n[1-2]'
    waits '0 0 0 490'
}

test_oversubscribe_exclusive_and_maxcpuspernode() {
    jobs 'at=0 cpus=2' 'at=10 cpus=2' 'at=20 cpus=2'
    conf NodeName=n1 'PartitionName=p Nodes=n1 OverSubscribe=FORCE:2'
    waits '0 0 0'
    conf NodeName=n1 'PartitionName=p Nodes=n1 OverSubscribe=EXCLUSIVE'
    waits '0 590 1180'
    conf NodeName=n1 'PartitionName=p Nodes=n1 MaxCPUsPerNode=3'
    waits '0 590 1180'
    one_node
    waits '0 0 580'
    jobs 'at=0 cpus=2' 'at=10 cpus=2 --exclusive'
    waits '0 590'
}

test_a_sleeping_node_must_boot_unless_it_is_exempt() {
    jobs 'at=0 run=60' 'at=1000'
    one_node SuspendProgram=/bin/true SuspendTime=600
    waits '0 300'
    one_node SuspendProgram=/bin/true SuspendTime=600 SuspendExcNodes=n1
    waits '0 0'
}

# Bob's job of the higher tier comes 100 s into Ann's.
preemption_case() {
    jobs 'at=0' 'at=100 in=urgent user=bob run=200'
    conf NodeName=n1 "PartitionName=p Nodes=n1 $1" 'PartitionName=urgent Nodes=n1 PriorityTier=2' \
        PreemptType=preempt/partition_prio PreemptMode=REQUEUE
}

test_preemption_by_partition_requeues_and_loses_the_work() {
    preemption_case ''
    waits '79 0' # she is eligible again at 221, and he ends at 300
    whatif --change partition.p.PreemptMode=OFF
    expect partition=p replayed_lost_cpu_hours=0.111111 scenario_lost_cpu_hours=0
    expect partition=urgent scenario_mean_s=500
    preemption_case GraceTime=60
    waits '79 60'
    preemption_case PreemptMode=CANCEL
    waits '0 0'
    after bob 200 slurm.PreemptExemptTime=5
}

test_preemption_by_qos_takes_only_the_jobs_that_are_needed() {
    jobs 'at=0 cpus=2 qos=low' 'at=0 cpus=2 user=cy' 'at=100 cpus=2 qos=high user=bob run=200'
    one_node PreemptType=preempt/qos PreemptMode=REQUEUE
    qos MaxJobsPU 'low|1|||cluster|||' 'normal|2|||cluster|||' 'high|3||low,normal|cluster|||'
    waits '79 0 0'
    after cy 79 qos.high.Preempt=normal
    after bob 500 qos.high.Preempt=
}

test_recorded_attempts_are_one_job_that_is_preempted_afresh() {
    preemption_case ''
    jobs 'id=1 at=0 run=100 limit=10 state=PREEMPTED' 'id=2 at=100 in=urgent user=bob run=200' 'id=1 at=100 eligible=150 start=300'
    waits '0 150 0' # the log shows a delay of 50 s
    whatif --change partition.p.PreemptMode=OFF
    expect partition=p recorded_lost_cpu_hours=0.111111 scenario_mean_s=0
    expect partition=urgent scenario_mean_s=500
}

test_no_job_runs_into_a_reservation_but_its_own() {
    jobs 'at=0 run=60' 'at=100' 'at=110 user=bob reservation=class run=60'
    one_node
    printf '%s\n' 'Cluster|Name|TRES|TimeStart|TimeEnd|NodeName|Flags' \
        'x|class|cpu=4|2025-01-01T00:10:00|2025-01-01T00:20:00|n1|SPEC_NODES' >site/reservations.txt
    waits '0 1100 490'
}

test_a_job_starts_in_the_first_of_its_partitions_that_has_room() {
    jobs at=0 'at=10 --partition=p,q' 'at=20 in=q'
    conf 'NodeName=n[1-2]' 'PartitionName=p Nodes=n1' 'PartitionName=q Nodes=n2'
    waits '0 0 590'
}

test_when_a_job_starts_sooner_so_does_the_one_that_depends_on_it() {
    # As recorded, job 3 became eligible at 1200. If job 2 need not wait, job 3 has the node when Cy comes.
    for option in --dependency=afterok:2 ''; do
        jobs 'at=0 user=bob run=3000 in=other' 'at=0 start=600' "at=1 eligible=1200 $option" 'at=700 user=cy start=1800'
        conf 'NodeName=n[1-2]' 'PartitionName=p Nodes=n1' 'PartitionName=other Nodes=n2'
        waits '0 0 0 500'
    done
    show replay-model log site
    expect rule=dependencies source=inferred 'value=1 job'
    # Another user's job is no reason to infer one.
    jobs 'at=0 start=600' 'at=1 eligible=1200 user=bob' 'at=700 user=cy start=1800'
    waits '0 100 0'
}

test_an_array_keeps_to_its_throttle() {
    one_node
    jobs 'id=1_0 at=0 cpus=1 start=5000 --array=0-2%2' 'id=1_1 at=0 cpus=1 start=5000 --array=0-2%2' \
        'id=1_2 at=0 cpus=1 eligible=5600 --array=0-2%2' 'id=9 at=700 user=bob start=6200'
    waits '0 0 0 500'
}

test_a_job_that_never_ran_holds_its_place_until_it_is_cancelled() {
    jobs at=0 'at=10 nodes=2 cpus=8 state=CANCELLED run=290 limit=10' 'at=20 run=1200'
    two_nodes
    waits '0 280'
}

test_each_moment_has_the_rules_of_its_date_and_a_change_is_measured_from_today() {
    jobs 'at=0 cpus=1' 'at=0 cpus=1 start=600' 'at=172800 cpus=1' 'at=172800 cpus=1'
    one_node
    qos MaxJobsPU 'normal|0||||||1'
    mv site/qos.txt site/qos-2024-12-31.txt
    qos MaxJobsPU 'normal|0||||||2'
    mv site/qos.txt site/qos-2025-01-02.txt
    waits '0 600 0 0'
    whatif --change qos.normal.MaxJobsPerUser=2
    expect '' recorded_mean_s=150 replayed_mean_s=0 change_hours=0 expected_mean_s=0
    has errors 'The rules changed within the log'
}

test_the_samples_cap_since_march_is_no_gain() {
    qwatt whatif "$SAMPLE" --change partition.batch.user_cpus=128 --set replay.runs=1 --format csv >table 2>errors
    expect partition=batch change_share=-0.01..0.01 replay_error=0..0.05
}

test_a_proposal_is_compared_with_today_and_says_what_differs() {
    jobs at=0 at=10 'at=20 cpus=1'
    one_node SlurmctldDebug=info
    qos MaxJobsPU 'normal|0||||||'
    cp -r site new
    whatif --proposed new
    expect '' change_hours=0
    has errors 'does not differ'
    sed -i 's/=n1/=n[1-3]/; s/=info/=debug/; $a TopologyPlugin=topology/tree' new/slurm.conf
    whatif --proposed new/slurm.conf
    expect '' replayed_mean_s=590 scenario_mean_s=0 scenario_cpus=12
    has errors 'New nodes: n[2-3]'
    has errors 'partition p, Nodes: n[1-3], was n1'
    has errors 'changes TopologyPlugin, which the replay does not model'
    sed -i '2s/$/2/' new/qos.txt
    whatif --proposed new
    expect '' scenario_mean_s=193.333333
    has errors 'QOS normal, MaxJobsPerUser: 2, was unset'
    qwatt whatif log site --proposed new >text 2>errors
    has text 'The proposal differs'
}

test_a_proposal_that_cannot_be_used_is_refused() {
    jobs at=0 at=10
    one_node
    mkdir new
    printf '%s\n' 'Name|Priority|GraceTime|Preempt|PreemptMode|Flags|UsageFactor|MaxJobsPU' 'normal|0||||||2' >new/qos.txt
    refuses 2 'sacctmgr show qos' whatif log site --proposed new
    sed -i 's/|2$/|two/' new/qos.txt
    refuses 1 'qos.txt:2' whatif log site --proposed new
    refuses 2 log whatif log site --proposed log
    refuses 2 "not a value that Slurm takes" whatif log site --change qos.normal.MaxJobsPerUser=two
    refuses 2 "no account 'nobody'" whatif log site --change account.nobody.Fairshare=2
}

test_settings_that_are_not_modelled_are_named_in_one_note() {
    jobs at=0 at=10
    one_node TopologyPlugin=topology/tree Licenses=matlab:2 PriorityFlags=INCR_ONLY,ACCRUE_ALWAYS SlurmctldDebug=info
    qos GrpWall 'normal|0||||||10:00:00'
    show replay-error log site
    grep 'Not modelled' errors >note
    [ "$(wc -l <note)" = 1 ]
    for name in TopologyPlugin Licenses PriorityFlags=INCR_ONLY GrpWall; do has note $name; done
    for name in ACCRUE_ALWAYS SlurmctldDebug; do lacks note $name; done
}
