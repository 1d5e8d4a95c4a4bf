# shellcheck shell=bash
# Waste forensics find what is planted, and raise no false alarm.

header() { echo 'JobID|User|JobName|State|Submit|Eligible|Start|End|Timelimit|NCPUS|ReqMem|NodeList|ConsumedEnergyRaw'; }

# row ID USER STATE SUBMITTED STARTED [LIMIT_H [GB]]: an hour and 1 kWh on a node of its own.
# Times are minutes, and it is eligible when submitted.
row() {
    local submit=$((1740787200 + $4 * 60)) start=$((1740787200 + $5 * 60))
    echo "$1|$2|sim|$3|$submit|$submit|$start|$((start + 3600))|0${6:-1}:00:00|4|${7:-8}G|n$1|3600000"
}

# node_log 'AWK CONDITION': 8 users run 3 jobs a day on each of 10 nodes for 20 days. A job fails
# if the condition holds, and else now and then.
node_log() {
    awk 'BEGIN { print "JobID|User|Partition|State|Submit|Start|End|NCPUS|NodeList"
        for (day = 0; day < 20; day++) for (node = 0; node < 10; node++) for (user = 0; user < 8; user++)
            for (k = 0; k < 3; k++) {
                seed = (seed * 1103 + 12345) % 65521; luck = seed / 65521; list = "n" node; skip = 0
                failed = '"$1"'
                at = 1740787200 + day * 86400 + k * 600
                if (!skip) print ++id "|u" user "|p|" (failed || luck < 0.03 ? "FAILED" : "COMPLETED") \
                    "|" at "|" at "|" at + 60 "|2|" list
            } }'
}

suspects() { awk -F, '$2 == "true" { printf "%s ", $1 }' table; }

test_the_planted_node_loops_and_chain_are_found_and_nothing_else() {
    qwatt ingest "$SAMPLE/jobs.sacct.gz" --db store
    show bad-nodes store
    expect suspect=true node=c05 exit_code=0:7 failed_share=0.2..0.22 expected_share=0.01..0.03
    show resubmit-loops store
    expect_rows 2
    expect user=u063 attempts=7 cause=OUT_OF_MEMORY 'change=memory 16 GB to 64 GB' completed_job_id=10277
    expect user=u062 attempts=5 cause=TIMEOUT worked_timelimit_s=28800 completed_job_id=26924
    show checkpoint-chains store
    expect '' user=u061 attempts=8 completed_job_id=14800
}

test_a_node_is_not_blamed_for_its_users_or_for_a_bad_day() {
    local innocent=(
        0
        'user == 0 && node == 3'                      # one user's trouble
        '(skip = user < 4 && node > 1) || user < 4'   # users who always fail keep to two nodes
        'day == 7'                                    # the whole cluster fails
    )
    for condition in "${innocent[@]}"; do
        node_log "$condition" >log
        show bad-nodes log
        [ -z "$(suspects)" ] || die "$condition: $(suspects)"
    done
}

test_a_node_that_fails_for_one_day_is_found() {
    node_log 'node == 4 && day == 7' >log
    show bad-nodes log
    expect suspect=true node=n4 day=2025-03-08 users=8
}

test_a_bad_nodes_partner_in_wide_jobs_is_cleared() {
    node_log '(node == 4 && luck < 0.6) || (node == 5 && k < 2 && (list = "n[4-5]") && luck < 0.6)' >log
    show bad-nodes log
    [ "$(suspects)" = 'n4 ' ]
}

test_a_very_bad_node_does_not_hide_a_less_bad_one() {
    node_log 'node < 3 || (node == 8 && luck < 0.3)' >log
    show bad-nodes log
    [ "$(suspects | tr ' ' '\n' | sort | xargs)" = 'n0 n1 n2 n8' ]
    expect node=n5 expected_share=0.02..0.04
}

test_a_loop_needs_resubmission_after_a_failure() {
    {
        header
        for i in 1 2 3; do row $i again OUT_OF_MEMORY $((i * 100)) $((i * 100)); done
        row 4 again COMPLETED 400 400 1 32
        for i in 5 6 7 8; do row $i together FAILED 0 $((i * 100)); done
        for i in 9 10 11; do row $i stuck FAILED $((i * 100)) $((i * 100)); done
        for i in 12 13 14; do row $i monthly FAILED $((i * 43200)) $((i * 43200)); done
        for i in 15 16 18 19; do row $i mixed FAILED $((i * 100)) $((i * 100)); done
        row 17 mixed COMPLETED 1700 1700
    } >log
    for filter in '' --state=FAILED,OUT_OF_MEMORY; do
        show resubmit-loops log $filter
        expect_rows 2
        expect user=again attempts=3 wasted_kwh=3 worked_mem_bytes=34359738368 completed_job_id=4
        expect user=stuck 'change=no completed run followed' completed_job_id=
    done
}

test_chains_are_shown_apart_in_every_table() {
    {
        header
        for i in 1 2 3; do row $i chain TIMEOUT $((i * 60)) $((i * 60)); done
        for i in 4 5 6; do row $i queued TIMEOUT 0 $((i * 60)); done
        for i in 7 8 9; do row $i raised TIMEOUT $((i * 60)) $((i * 60)); done
        row 10 raised COMPLETED 600 600 4
    } >log
    show checkpoint-chains log
    expect '' user=chain energy_kwh=3
    show resubmit-loops log
    expect '' user=raised 'change=limit 1 h to 4 h'
    for name in energy waste waste-owners time-to-failure; do
        show $name log --by none
        expect '' wasted_kwh=6 apart_kwh=3
        has errors 'Not counted as waste: 3 kWh of timeouts'
    done
    show failure-families log
    expect failed=0 "family=chain's sim" wasted_kwh=0 apart_kwh=3
    show energy log --by none --set waste.chains=wasted
    expect '' wasted_kwh=9 apart_kwh=0
}

test_the_site_file_excuses_a_family() {
    {
        header
        for i in 1 2 3; do row $i ann FAILED $((i * 100)) $((i * 100)); done
        row 4 ann FAILED 400 400 1 16
        row 5 bo FAILED 0 0
    } >log
    printf '[excused]\nann-sweep = user=ann name=s* mem_gb=8 state=FAILED\nnobody = cpus=5\n' >site.ini
    for name in energy waste waste-owners time-to-failure; do
        show $name log --by none --config site.ini
        expect '' wasted_kwh=2 apart_kwh=3
    done
    show resubmit-loops log --config site.ini
    expect_rows 0
    show failure-families log
    show energy log --by none --set "excused.top=$(cell failed=4 conditions)"
    expect '' wasted_kwh=1 apart_kwh=4
    qwatt report log --anonymous --set 'excused.ann=user=ann name=sim' -o out --quiet
    has out/report.md '4 kWh of failures that the site file excuses'
    if grep -rw ann out; then die 'a real name is in the report'; fi
    refuses 2 "unknown condition 'usr'; did you mean 'user'" show waste log --set excused.x=usr=ann
    refuses 2 'cpus takes a number' show waste log --set excused.x=cpus=many
}

test_owners_are_ranked_with_how_few_make_most_of_the_waste() {
    {
        header
        for i in 1 2 3 4 5 6 7 8; do row $i big FAILED 0 0; done
        row 9 small TIMEOUT 0 0
        row 10 tiny FAILED 0 0
    } >log
    show waste-owners log
    expect user=small cumulative_share=0.9 cause=TIMEOUT
    has errors 'Of 3 users with failures, 1 makes 80% of the waste'
}

test_exit_codes_are_split_and_explained() {
    printf 'JobID|State|Submit|ExitCode|CPUTimeRAW\n' >log
    printf '%s|1740787200|%s|360000\n' '1|FAILED' 139:0 '2|FAILED' 0:9 '3|TIMEOUT' 1:0 '4|FAILED' 1:0 >>log
    show exit-codes log
    expect exit_code=139:0 code=139 signal=0 'meaning=SIGSEGV: segmentation fault' wasted_kwh=1
    expect exit_code=0:9 signal=9 share_of_waste=0.25
    expect state=TIMEOUT 'meaning=ended by Slurm'
    # Up to Slurm 25.05, sacct shows 139 as 11.
    sed -i s/139:0/11:0/ log
    show exit-codes log
    expect exit_code=11:0 "meaning=the program's own error; or code 139 (SIGSEGV: segmentation fault)"
    has errors 'takes 128 off'
}

test_a_requeue_costs_the_attempt_and_the_delay() {
    { header && row 1 ann REQUEUED 0 0 && row 1 ann COMPLETED 60 90 && row 2 bo PREEMPTED 0 0; } >log
    show requeues log --by none
    expect cause=REQUEUED attempts=1 cpu_hours=4 wasted_kwh=1 restarted=1 restart_mean_s=1800
    expect cause=PREEMPTED restarted=0 restart_mean_s=
}

test_a_completed_job_is_idle_only_if_all_that_it_held_was() {
    cat >log <<END
JobID|User|State|Submit|Elapsed|AllocTRES|TotalCPU|MaxRSS|ConsumedEnergyRaw
1|idle|COMPLETED|1740787200|01:00:00|cpu=20,mem=8G|01:00:00|1G|3600000
2|busy|COMPLETED|1740787200|01:00:00|cpu=20,mem=8G|19:00:00|1G|3600000
3|memory|COMPLETED|1740787200|01:00:00|cpu=20,mem=8G|01:00:00|7G|3600000
4|gpu|COMPLETED|1740787200|01:00:00|cpu=20,mem=8G,gres/gpu=1|01:00:00|1G|3600000
END
    show idle-completed log
    expect '' user=idle cpu_hours=20 cpu_eff=0.05 energy_kwh=1 share_of_energy=0.25
    show idle-completed log --set letters.exempt_users=idle
    expect_rows 0
}

test_a_failure_is_counted_in_one_day_and_its_energy_in_both() {
    { header && row 1 ann PREEMPTED 1425 1425; } >log
    for name in energy waste waste-owners time-to-failure; do
        show $name log --by day
        expect day=2025-03-01 jobs=0 running_jobs=1 wasted_kwh=0.25
        expect day=2025-03-02 jobs=1 wasted_kwh=0.75
    done
}

test_a_chain_is_one_even_if_slurm_lost_its_cpu_time() {
    { header && for i in 1 2 3; do row $i chain TIMEOUT $((i * 60)) $((i * 60)); done; } |
        sed '1s/$/|TotalCPU/; 2,$s/$/|00:00.004/' >log
    show checkpoint-chains log
    expect '' user=chain energy_kwh=3
    cut -d'|' -f1,2,4- log >nameless
    show waste nameless
    expect '' wasted_kwh=3
    has errors 'chains cannot be told from the rest'
}

test_findings_name_estimates_and_blame_no_user_for_preemption() {
    {
        header
        for i in 1 2 3 4; do row $i victim PREEMPTED 0 0; done
        for i in 5 6 7 8; do row $i victim PREEMPTED 0 0 | sed 's/3600000$//'; done
        row 9 small FAILED 0 0
        row 10 tiny FAILED 0 0
    } >log
    show waste-owners log
    expect user=victim wasted_kwh=8 estimated_kwh=4 cause=PREEMPTED
    qwatt report log -o out --quiet
    has out/report.md '8 kWh (50% estimated). It is victim'
    has out/report.md 'chiefly in jobs that were preempted'
    has out/report.md 'need not be the user'
    lacks out/report.md 'Ask its owner'
}

test_a_restart_that_the_log_cannot_show_is_not_none() {
    { header && row 1 ann REQUEUED 0 0; } | cut -d'|' -f1-5,9- >log
    show requeues log
    expect '' attempts=1 restarted=
}

test_a_job_that_fails_after_the_window_is_counted_with_its_energy() {
    # Half of the job's hour, and so half of its 1 kWh, is in the window.
    { header && row 1 ann NODE_FAIL 30 30 && row 2 ann COMPLETED 30 30; } | sed '1s/$/|ExitCode/; 2,$s/$/|1:0/' >log
    local window=(log --since 2025-03-01T00:00 --until 2025-03-01T01:00)
    show failure-families "${window[@]}"
    expect '' failed=1 completed=1 wasted_kwh=0.5
    has errors '1 job ran in the window and failed after it'
    for name in waste-owners exit-codes time-to-failure; do
        show $name "${window[@]}"
        expect '' jobs=1 wasted_kwh=0.5
    done
    show requeues "${window[@]}"
    expect '' attempts=1 wasted_kwh=0.5
    show bad-nodes "${window[@]}"
    expect node=n1 failed=1 wasted_kwh=0.5
    show waste "${window[@]}"
    expect '' jobs=0 running_jobs=1 wasted_kwh=0.5
    show energy "${window[@]}"
    expect '' jobs=0 running_jobs=2 energy_kwh=1
}
