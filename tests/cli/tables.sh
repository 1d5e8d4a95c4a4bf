# shellcheck shell=bash
# Single tables, on logs made so that their values follow from arithmetic.
MONDAY=1740960000 # 2025-03-03T00:00:00Z

# usage: waits_log SUBMIT:WAIT... in seconds, with SUBMIT counted from MONDAY.
waits_log() {
    local id=0 job submit start
    echo 'JobID|State|Submit|Start|End|NCPUS'
    for job; do
        submit=$((MONDAY + ${job%:*})) start=$((MONDAY + ${job%:*} + ${job#*:}))
        echo "$((++id))|COMPLETED|$submit|$start|$((start + 10))|1"
    done
}

test_a_wait_on_a_buckets_edge_goes_in_the_next_bucket() {
    waits_log 0:0 1:9 2:10 3:1800 4:1800 5:3600 6:7200 7:604800 >log
    show wait-distribution log --by none
    expect_rows 8
    tr ' ' _ <table >joined && mv joined table
    expect bucket=under_10_s jobs=2 share=0.25 waiting_hours=0.0025
    expect bucket=to_1_min jobs=1
    expect bucket=to_1_h jobs=2 waiting_hours=1
    expect bucket=to_4_h jobs=2 waiting_hours=3
    expect bucket=to_1_week jobs=0 share=0
    expect bucket=longer jobs=1 share=0.125 waiting_hours=168
}

test_long_waits_over_an_hour_apart_are_separate_episodes() {
    # The second is submitted an hour after the first starts, and the fourth 3,601 s after the second.
    waits_log 0:600 4200:1200 6000:60 9001:120 >log
    show wait-episodes log
    expect_rows 2
    expect from=2025-03-03T00:00:00Z to=2025-03-03T01:30:00Z jobs=2 longest_s=1200
    expect from=2025-03-03T02:30:01Z to=2025-03-03T02:32:01Z jobs=1 longest_s=120
    show wait-episodes log --set drivers.min_waits=3
    expect_rows 0
}

test_underuse_lists_only_those_over_both_thresholds() {
    # Each job holds 40 CPUs for 10 hours, and uses 40 of those 400 CPU-hours, or 300.
    local id=0 job
    echo 'JobID|User|State|Submit|Start|End|NCPUS|TotalCPU' >log
    for job in ada:40 ada:40 ada:40 ada:40 ada:300 bob:40 bob:40 bob:40 eve:300; do
        echo "$((++id))|${job%:*}|COMPLETED|$MONDAY|$MONDAY|$((MONDAY + 36000))|40|${job#*:}:00:00" >>log
    done
    show underuse log
    expect_rows 2
    expect user=ada resource=cpu jobs=5 low_jobs=4 low_use=0.1 unused_hours=1440 listed=true
    expect user=bob low_jobs=3 unused_hours=1080 listed=false
    show underuse log --set letters.cpu_hours=1440
    expect user=ada listed=false
}

test_faults_count_rows_by_cause_and_name_the_first_line() {
    {
        waits_log 0:0 1:0
        printf '%s\n' '3|COMPLETED' '4|COMPLETED' "5|COMPLETED|$MONDAY|$MONDAY|$MONDAY|many"
    } >log
    show faults log
    expect_rows 2
    expect rows=2 'outcome=row rejected'
    expect rows=1 'outcome=row rejected'
    has table 'log:4: fewer fields'
    has table 'log:6: NCPUS'
}

test_fields_give_coverage_and_what_a_missing_column_would_unlock() {
    printf '%s\n' 'JobID|User|State' '1|ada|COMPLETED' '2|ada|COMPLETED' '3|bob|FAILED' '4||FAILED' >log
    show fields log
    expect sacct=User coverage=0.75 unlocks=
    expect sacct=State coverage=1
    expect sacct=ExitCode coverage=0 unlocks=exit-codes
}

test_job_flow_accounts_for_every_job() {
    # Of 40 jobs, the first 4 never ran, the next 6 failed, and the last 5 have no reading.
    awk -v at=$MONDAY 'BEGIN { print "JobID|State|Submit|Start|End|NCPUS|ConsumedEnergyRaw"
        for (i = 1; i <= 40; i++) print i "|" (i <= 4 ? "CANCELLED" : i <= 10 ? "FAILED" : "COMPLETED") "|" at "|" \
            (i <= 4 ? "None" : at + 60) "|" at + 660 "|1|" (i <= 4 || i > 35 ? "" : 60000) }' >log
    show job-flow log --set drivers.min_jobs=20
    expect '' jobs=40 never_ran=4 no_wait=0 with_wait=36 wait_modelled=36 \
        completed_metered=25 energy_modelled=25 failed_metered=6 failed_energy_modelled=0
}

test_the_estimator_is_exact_where_energy_follows_cpu_time() {
    # Every job runs for an hour at 50 W a CPU. The last two, of 2 and 1 CPUs, have no reading.
    awk -v at=$MONDAY 'BEGIN { print "JobID|Partition|State|Submit|Start|End|NCPUS|ConsumedEnergyRaw"
        for (i = 1; i <= 102; i++) { t = at + 3600 * i; cpus = 1 + i % 2
            print i "|p|COMPLETED|" t "|" t "|" t + 3600 "|" cpus "|" (i <= 100 ? 50 * cpus * 3600 : "") } }' >log
    show energy-estimator log
    expect estimator=partition jobs=2 estimated_kwh=0.15 tested_jobs=100 job_error=0..1e-9 total_error=-1e-9..1e-9
    expect estimator=nominal jobs=0
}

test_replay_history_averages_each_weeks_waits() {
    # On one CPU, n jobs of 10 minutes that arrive together wait 0, 10, 20... minutes.
    awk -v at=$MONDAY 'BEGIN { print "JobID|State|Submit|Start|End|NCPUS|Timelimit"
        for (day = 0; day < 14; day++) for (i = 0; i < (day < 7 ? 3 : 5); i++) { t = at + 86400 * day
            print ++id "|COMPLETED|" t "|" t + 600 * i "|" t + 600 * (i + 1) "|1|00:10:00" } }' >log
    show replay-history log
    expect week=2025-03-03 jobs=21 recorded_s=600 replayed_s=600
    expect week=2025-03-10 jobs=35 recorded_s=1200 replayed_s=1200
}

# Jobs whose CPUs (1 or 4), memory (1 or 8 GB), run time and state are drawn independently. One that
# completes takes 100 kJ for each GB, and one that fails 100 kJ for each CPU.
energy_log() {
    awk -v at=$MONDAY 'function draw(n) { state = state * 16807 % 2147483647; return state % n }
    BEGIN { print "JobID|State|Submit|Start|End|NCPUS|ReqMem|ConsumedEnergyRaw"; state = 1
        for (i = 1; i <= 1200; i++) {
            t = at + 20011 * i; cpus = draw(2) ? 4 : 1; gb = draw(2) ? 8 : 1; failed = draw(2)
            print i "|" (failed ? "FAILED" : "COMPLETED") "|" t "|" t "|" t + 1000 + draw(19000) "|" cpus "|" gb "G|" \
                1e5 * (failed ? cpus : gb) } }'
}

test_energy_drivers_are_the_one_feature_that_sets_the_energy() {
    energy_log >log
    for table in energy-drivers energy-drivers-paper; do
        show $table log
        expect feature=mem_req importance=0.99..1 trusted=true r2=0.99..1 "jobs=$(grep -c COMPLETED log)"
        expect feature=cpus importance=0..0.01
    done
    show failed-energy-drivers log
    expect feature=cpus importance=0.95..1 trusted=true "jobs=$(grep -c FAILED log)"
    expect feature=mem_req importance=0..0.01
}

test_energy_effects_give_the_ratio_of_the_energies() {
    energy_log >log
    show energy-effects log
    awk -v large="$(cell "feature=mem_req value=$((8 << 30))" factor)" \
        -v small="$(cell "feature=mem_req value=$((1 << 30))" factor)" \
        'BEGIN { exit !(small > 0 && large / small > 7.8 && large / small < 8.2) }'
}

test_failure_drivers_find_the_request_that_always_fails() {
    energy_log | sed '/|8G|/s/COMPLETED/FAILED/; /|1G|/s/FAILED/COMPLETED/' >log
    show failure-drivers log
    expect feature=mem_req importance=0.99..1 trusted=true r2=0.99..1
    expect feature=cpus importance=0..0.01
}
