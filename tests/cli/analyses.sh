# shellcheck shell=bash
# The analyses find what is planted in the sample (data-samples/README.md), and nothing in its noise.
LOG=$SAMPLE/jobs.sacct.gz

test_the_paper_method_finds_the_planted_drivers_and_not_the_noise() {
    show wait-drivers "$LOG" --method paper --set forest.trees=30
    expect 'partition=bigmem feature=mem_req' importance=0.7..1 trusted=true coefficient=0.3..1.2
    expect 'partition=gpu feature=gpus' importance=0.7..1 trusted=true
    expect 'partition=daytime feature=hour' importance=0.7..1 trusted=true
    for partition in bigmem gpu daytime; do
        expect "partition=$partition feature=priority" importance=0..0.05 coefficient=-0.1..0.1
    done
    expect 'partition=long feature=priority' trusted=false 'verdict=no skill'
    expect 'partition=debug feature=priority' trusted=false 'verdict=no queue'
}

test_correlations_follow_arithmetic() {
    # The wait is the square of the CPUs, for 1 to 40. r = 5330 * 41 / sqrt(5330 * 9527518).
    awk 'BEGIN { print "JobID|State|Submit|Start|End|NCPUS"
        for (i = 1; i <= 40; i++) print i "|COMPLETED|1740816000|" 1740816000 + i * i "|1740820000|" i }' >log
    show correlations log
    expect feature=cpus spearman=1 pearson=0.9697..0.9698
    expect feature=hour spearman= pearson=
}

test_one_partition_holds_most_of_the_waste() {
    show waste "$LOG" --by none
    expect cause=TIMEOUT share_of_waste=0.2..0.9
    show energy "$LOG" --set waste.chains=wasted
    # 69% of the generator's true 2,418 kWh.
    expect partition=long wasted_kwh=1585..1752
}

test_a_family_is_a_request_where_the_log_has_no_names() {
    cat >log <<END
ConsumedEnergyRaw|CPUTimeRAW|ReqCPUS|ReqMem|Submit|Partition|State
3600000|36000|4|2G|2024-06-24T12:00:00|a|FAILED
7200000|72000|4|2G|2024-06-24T13:00:00|a|FAILED
3600000|36000|1|2G|2024-06-24T14:00:00|a|TIMEOUT
14400000|72000|1|2G|2024-06-24T15:00:00|a|COMPLETED
END
    qwatt report log -o out 2>errors
    has out/report.md 'One family of jobs (a: 4 CPUs, 2 GB) holds 75% of the waste'
    has out/report.md 'waste is 12% of all energy and not 50%'
    has out/report.md 'may count a node more than once'
    has out/report.md 'ask sacct for Start'
}

test_time_to_failure_sorts_failures_by_run_time() {
    show time-to-failure "$INPUTS/shared-nodes.txt" --by none
    expect '' 'bucket=to 6 h' jobs=2 wasted_kwh=0.16666667
}

test_the_generator_remakes_the_sample() {
    "$BUILD/generate" >log
    zcat "$LOG" | cmp - log
}
