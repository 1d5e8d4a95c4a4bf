# shellcheck shell=bash
# What a job's row means. The mini-cluster's dump is from a real Slurm, with seff and sreport as oracles.
MINI=$INPUTS/mini-cluster/recommended.txt

test_steps_fold_into_jobs_as_seff_has_them() {
    show jobs "$MINI"
    expect_rows 67
    expect job_id=6 cpus=2 elapsed_s=8 cpu_used_s=2.02..2.023 mem_used_bytes=61063168 mem_bytes=1073741824
    expect job_id=39 wait_s=0 held_s=13
    expect job_id=48 state=CANCELLED wait_s= start= elapsed_s=
    expect job_id=2 state=RUNNING end= cpu_eff=
    expect job_id=4 state=NODE_FAIL cpu_used_s=
}

test_hours_equal_sreports() {
    show usage "$MINI" --by account --since 2026-12-25T10:52:23 --until 2026-12-25T11:52:23
    expect account=physics cpu_hours=0.38666667 gpu_hours=0 # 1392 s
    expect account=ml cpu_hours=0.0625 gpu_hours=0.06805556 # 225 s and 245 s
}

test_arrays_heterogeneous_jobs_and_requeues_are_attempts() {
    show jobs "$MINI"
    expect job_id=37_2 array_index=2 tasks=1 held_s=7
    expect 'job_id=49_[1-19:3]' tasks=7 array_index=
    expect job_id=44+1 partition=gpu gpus=1
    expect 'job_id=3 state=REQUEUED' elapsed_s=5
    expect 'job_id=3 state=COMPLETED' held_s=121
    show usage "$INPUTS/requeue.txt" --by user
    expect user=u1 jobs=3 cpu_hours=8
}

test_a_final_name_keeps_its_bars_and_line_breaks() {
    show jobs "$MINI"
    expect job_id=28 'name=pipe|in|name'
    expect job_id=31 name=$'new\nline' cpu_used_s=0.008
    lacks errors rejected
}

test_memory_requests_of_every_release() {
    show jobs "$INPUTS/memory.txt"
    for job in 1 2 3; do expect job_id=$job mem_bytes=$((8 << 30)); done
    expect job_id=4 mem_bytes=$((180 << 30)) mem_req_bytes=
    expect job_id=5 mem_bytes=
    expect job_id=6 mem_bytes=$((1536 << 30))
    expect job_id=7 nodes=1024 cpus=4096
}

test_durations_in_every_form() {
    show jobs "$INPUTS/durations.txt"
    expect job_id=1 cpu_used_s=176400 timelimit_s=86400
    expect job_id=2 cpu_eff=0.5 timelimit_s= time_eff=
    expect job_id=3 cpu_used_s=417.815
}

test_memory_and_cpu_time_come_from_steps() {
    show jobs "$INPUTS/steps.txt"
    expect job_id=1 mem_eff=0.95 cpu_eff=0.5
    expect job_id=2 mem_used_bytes=$((38 << 30)) cpu_used_s=3600
    expect job_id=4 cpu_eff=0.75 mem_eff=0.25
}

test_group_efficiency_is_a_ratio_of_sums() {
    show efficiency "$INPUTS/steps.txt"
    # (8 + 1 + 1 + 6) of (16 + 2 + 2 + 8) hours; (15200 + 38912 + 20480 + 4096) of 138880 MB.
    expect '' cpu_eff=0.57142857 mem_eff=0.56658986 time_eff= cpu_measured_share=1
}

test_zero_cpu_time_without_steps_is_not_measured() {
    show jobs "$INPUTS/allocations-only.txt"
    expect job_id=1 cpu_used_s= cpu_eff= mem_eff=
}

test_gpus_are_counted_once() {
    show jobs "$INPUTS/gpus.txt"
    expect job_id=1 gpus=2 gpu_type=a100
    expect job_id=3 gpus=1 gpu_type=a100_3g.20gb
    expect job_id=4 gpus=4 cpus=36 cpus_req=1
    expect job_id=5 gpus=0
    show jobs "$MINI"
    expect job_id=16 gpus=4 gpu_type=a100+v100
}

test_energy_suffixes_count_in_thousands() {
    show jobs "$INPUTS/energy-suffix.txt"
    expect job_id=1 energy_reported_j=96000
    expect job_id=2 energy_reported_j=1440000
}

test_jobs_that_never_ran_have_no_wait() {
    show waits "$INPUTS/waits.txt"
    expect '' jobs=2 mean_s=7200 p50_s=7200 p90_s=10080 gave_up=2 gave_up_mean_s=43200 still_pending=1
    show waits "$INPUTS/waits.txt" --set wait.from=submit
    expect '' mean_s=19800
    show jobs "$INPUTS/waits.txt"
    expect state=PENDING tasks=800
}

test_a_log_without_ids_or_starts_still_gives_waits_and_allocated_hours() {
    cat >log <<END
CPUTimeRAW|ReqCPUS|ResvCPURAW|Submit|Partition|State
7200|4|400|2024-06-24T12:00:00|a|FAILED
7200|4|400|2024-06-24T12:00:00|a|FAILED
0|1|50|2024-06-24T13:00:00|a|CANCELLED by 5
END
    show waits log log
    expect '' jobs=2 mean_s=100 gave_up=1 gave_up_mean_s=50
    show usage log
    expect '' jobs=3 cpu_hours=4 gpu_hours= mem_gb_hours= users=
    refuses 1 'ElapsedRaw' show efficiency log
}

test_a_negative_wait_is_missing_and_counted() {
    printf '%s\n' 'JobID|State|Submit|Start|End' '1|COMPLETED|1740816100|1740816000|1740816200' \
        '2|COMPLETED|1740816000|1740816030|1740816200' >log
    show waits log
    expect '' jobs=1 mean_s=30
    has errors '1 job started before'
}

test_an_array_is_one_submission() {
    printf '%s\n' 'JobID|State|Submit|Start|End' '1_1|COMPLETED|1740816000|1740816010|1740819000' \
        '1_2|COMPLETED|1740816000|1740817000|1740819000' '1_3|COMPLETED|1740816000|1740818000|1740819000' \
        '5|COMPLETED|1740816001|1740816031|1740819000' >log
    show waits log
    expect '' jobs=4 p50_s=515 submissions=2 first_start_p50_s=20
}

test_hours_are_clipped_to_the_window_and_split_over_days() {
    show usage "$INPUTS/usage.txt" --by day
    expect day=2025-03-01 cpu_hours=64 mem_gb_hours=128 jobs=1 running_jobs=2
    expect day=2025-03-02 cpu_hours=48 jobs=1 running_jobs=1 queueing_jobs=0
    show usage "$INPUTS/usage.txt" --by day --tz Asia/Tokyo --log-tz UTC
    expect day=2025-03-01 cpu_hours=12
    show usage "$INPUTS/usage.txt" --since 2025-03-01T19:00 --until 2025-03-02
    expect '' cpu_hours=28
}

test_a_nodes_idle_share_counts_overlapping_jobs_once() {
    show nodes "$INPUTS/usage.txt" --since 2025-03-01 --until 2025-03-03
    # 112 CPU-hours of 48 hours at the peak of 12 CPUs.
    expect node=n1 idle_share=0.5 cpus=12 inferred=true cpu_share=0.19444444 down_share=
}

test_a_bad_row_is_named_and_costs_no_other() {
    show jobs "$INPUTS/one-bad-row.txt"
    expect_rows 2
    has errors 'one-bad-row.txt:3: fewer fields'
    refuses 1 one-bad-row.txt:3 show jobs "$INPUTS/one-bad-row.txt" --strict
    refuses 1 not-a-log.txt show jobs "$INPUTS/not-a-log.txt"
}

test_line_numbers_hold_across_blocks_and_threads() {
    zcat "$SAMPLE/jobs.sacct.gz" | awk 'NR == 40000 || NR == 90001 { print "7|7|broken" } { print }' >log
    show usage log --by none --threads 2
    has errors 'log:40000: fewer fields'
    has errors 'log:90002'
    expect '' jobs="$(grep -cE '^[0-9_+]+(\[[^|]*)?\|[0-9]+\|synthetic' log)"
}

test_many_threads_keep_a_long_logs_order_and_line_numbers() {
    # Some 20 blocks. The rows have no ids, so only their places tell them apart.
    awk 'BEGIN { print "State|Submit|Start|End|NCPUS|JobName"
        for (line = 2; line <= 200000; line++)
            print "COMPLETED|1740816000|1740816000|1740819600|" (line % 70000 ? 1 : "x") "|n" line }' >log
    for threads in 1 9; do
        show jobs log --threads $threads
        has errors 'log:70000'
        has errors 140000
        mv table table$threads
    done
    same table1 table9
    [ "$(wc -l <table9)" = 199998 ]
    sed -i '90000s/1740816000/Ystday 10:00/; 190000s/1740816000/Tomorr 10:00/' log
    refuses 1 log:90000 show usage log --threads 9
}
