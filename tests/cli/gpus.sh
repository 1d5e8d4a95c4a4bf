# shellcheck shell=bash
# GPU telemetry and what is made of it. Times are on 2025-03-01, and expected values are arithmetic.
HEADER='JobID|User|State|Start|End|NodeList|AllocTRES|TRESUsageInTot|AdminComment'

# job ID USER FROM_HOUR TO_HOUR NODES TRES [USAGE [COMMENT]]
job() {
    local times="2025-03-01T$3:00:00|2025-03-01T$4:00:00"
    [ -e log ] || echo "$HEADER" >log
    echo "$1|$2|COMPLETED|$times|$5|$6||${8-}" >>log
    [ -z "${7-}" ] || echo "$1.batch||COMPLETED|$times|$5|$6|$7|" >>log
}

# polls FROM_HOUR TO_HOUR PERCENT...: every ten minutes, a card for each. Each holds 10 of 40 GB.
polls() {
    awk -v from="$1" -v to="$2" -v uses="${*:3}" 'BEGIN { cards = split(uses, use, " ")
        print "timestamp, index, utilization.gpu [%], memory.used [MiB], memory.total [MiB]"
        for (m = from * 60; m < to * 60; m += 10) for (i = 1; i <= cards; i++)
            printf "2025/03/01 %02d:%02d:00.00%d, %d, %s, 10240 MiB, 40960 MiB\n",
                m / 60, m % 60, i, i - 1, use[i] (use[i] ~ /^[0-9]/ ? " %" : "") }'
}

jobstats() { echo "JS1:$(gzip -n | base64 -w0)"; }

test_no_gpu_not_measured_and_zero_are_three_things() {
    show gpu "$INPUTS/gpu-use.txt" --by user
    expect user=u1 gpu_hours=8 gpu_util=0.99 upper_bound_share=1 gpu_mem_eff=0.03125
    expect user=u2 gpu_hours=4 gpu_util=0.25 unused_gpu_hours=3 gpu_mem_eff=0.25 upper_bound_share=0
    expect user=u3 gpu_hours=2 gpu_util= unused_gpu_hours= unmeasured_gpu_hours=2
    expect user=u4 gpu_util=0 unused_gpu_hours=2 unmeasured_gpu_hours=0
    has errors 'upper bound'
    job 1 a 09 11 n1 cpu=4 gres/gpuutil=0
    show jobs log
    expect '' gpu_util=
    refuses 1 'the log shows no GPU' show gpu log
}

test_hours_are_clipped_to_the_window() {
    show gpu "$INPUTS/gpu-use.txt" --by user --since 2025-03-01T10:30
    expect user=u2 gpu_hours=1 unused_gpu_hours=0.75
}

test_a_recent_window_with_no_gpu_job_falls_back_and_says_so() {
    job 1 a 01 02 g1 gres/gpu=2 gres/gpuutil=100
    job 2 a 20 21 n1 cpu=1
    show gpu log --since 3h
    expect '' gpu_hours=2 gpu_util=0.5
    has errors 'the latest such window'
    refuses 1 'no GPU job matches' show gpu log --since 2025-03-01T19:00
}

test_zeros_on_slices_and_on_a_dead_meter_accuse_nobody() {
    for id in 1 2 3 4 5; do
        job "1$id" a 09 11 g1 gres/gpu:a100_1g.10gb=1 gres/gpuutil=0,gres/gpumem=0
        job "2$id" b 09 11 g2 gres/gpu:t4=1 gres/gpuutil=0
        job "3$id" c 09 11 g3 gres/gpu:v100=1 gres/gpuutil=0
    done
    job 40 d 09 11 g4 gres/gpu:v100=1 gres/gpuutil=90
    show gpu log --by user
    expect user=a gpu_util= gpu_mem_eff= slice_hours=10
    expect user=b gpu_util=0 slice_hours=0
    has errors 'never reads above zero'
    show gpu-underuse log
    expect '' user=c low_jobs=5 unused_hours=10 listed=true
}

test_a_slurm_that_records_one_card_of_several_accuses_nobody() {
    for id in 1 2 3 4; do job "$id" a 09 11 "g$id" gres/gpu=16 gres/gpuutil=99; done
    job 21 b 09 11 g21 gres/gpu=1 gres/gpuutil=80
    show gpu-underuse log
    expect_rows 0
    job 22 b 09 11 g22 gres/gpu=2 gres/gpuutil=190
    show gpu-underuse log
    expect '' user=a listed=true
}

test_card_memory_comes_from_a_name_or_the_site_file_and_is_otherwise_missing() {
    job 1 a 09 10 g1 gres/gpu:a100_80gb=2 gres/gpuutil=50,gres/gpumem=40G
    job 2 b 09 10 g2 gres/gpu:l40=1 gres/gpuutil=50,gres/gpumem=12G
    job 3 c 09 10 g3 gres/gpu:h100_80gb_3g.40gb=1 gres/gpuutil=50,gres/gpumem=10G
    show gpu log --by user
    expect user=a gpu_mem_eff=0.25
    expect user=b gpu_mem_eff=
    expect user=c gpu_mem_eff=0.25 slice_hours=1
    show gpu log --by user --set gpu_memory.L40=48
    expect user=b gpu_mem_eff=0.25
    refuses 2 'gpu_memory.l40 takes a number of GB' show gpu log --set gpu_memory.l40=lots
}

test_a_type_with_two_sizes_of_card_is_not_guessed() {
    for gb in 40 80; do
        job $gb a 09 10 g$gb gres/gpu:a100=1 '' "$(jobstats <<<"{\"nodes\":{\"g\":{\"gpu_utilization\":{\"0\":50},
            \"gpu_used_memory\":{\"0\":1},\"gpu_total_memory\":{\"0\":$((gb << 30))}}}}")"
    done
    job 3 b 11 12 g40 gres/gpu:a100=1 gres/gpuutil=50,gres/gpumem=10G
    job 4 c 11 12 g9 gres/gpu:a100=1 gres/gpuutil=50,gres/gpumem=10G
    show gpu log --by user
    expect user=b gpu_mem_eff=0.25
    expect user=c gpu_mem_eff=
}

test_damaged_and_huge_jobstats_comments_are_counted_and_not_used() {
    local good='{"nodes":{"g":{"gpu_utilization":{"0":30}}}}' whole
    whole=$(jobstats <<<"$good")
    job 1 a 09 10 g1 gres/gpu=1 '' "$whole"
    job 2 a 09 10 g2 gres/gpu=1 gres/gpuutil=70 "${whole:0:60}"
    job 3 a 09 10 g3 gres/gpu=1 '' "$({ head -c 5000000 /dev/zero | tr '\0' ' ' && echo "$good"; } | jobstats)"
    job 4 a 09 10 g4 gres/gpu=1 '' "$(jobstats <<<'[1]')"
    job 5 a 09 10 g5 gres/gpu=1 '' "$(jobstats <<<'{"nodes":{"a":null,"b":{"gpu_utilization":{"0":"9"}}}}')"
    job 6 a 09 10 g6 gres/gpu=2 '' "$whole"
    job 7 a 09 10 g7 gres/gpu=1 '' JS1:Short
    show jobs log
    expect job_id=1 gpu_util=0.3
    expect job_id=2 gpu_util=0.7
    for id in 3 4 5 6 7; do expect job_id=$id gpu_util=; done
    show gpu log
    has errors 'damaged or cut short: 3 jobs'
    show gpu-coverage log
    expect source=none_damaged jobs=2
    expect source=gpuutil jobs=1
}

test_only_samples_taken_during_the_job_count_however_often_they_are_given() {
    job 1 a 09 11 g1 gres/gpu=2 gres/gpuutil=200
    { polls 8 9 100 100 && polls 9 10 20 40 && polls 10 11 40 60 && polls 11 12 100 100; } >g1.csv
    polls 9 10 20 40 | gzip >g1-2025-03-01.csv.gz
    show gpu log g1.csv g1-2025-03-01.csv.gz --strict
    expect '' gpu_util=0.4 gpu_mem_eff=0.25 upper_bound_share=0
    lacks errors 'were not used'
    show gpu-nodes log g1.csv g1-2025-03-01.csv.gz --until 2025-03-01T11:00
    expect node=g1 polls=12
}

test_samples_read_the_same_however_they_are_written() {
    job 1 a 09 11 g1 gres/gpu=2
    polls 9 11 20 60 >plain
    mkdir nounits host prefixed noindex semicolons
    sed '2,$s/ \(%\|MiB\)//g' plain >nounits/g1.log
    sed '1s/$/, hostname/; 2,$s/$/, G1.example.org/' plain >host/all.csv
    sed 's/^/g1,/' plain >prefixed/all.csv
    cut -d, -f1,3- plain >noindex/g1.csv
    { echo 'GPU samples' && sed 's/, /;/g; s/0 %/0,0 %/; s/$/\r/' plain; } >semicolons/g1.csv
    for folder in nounits host prefixed noindex semicolons; do
        show gpu log $folder --strict
        expect '' gpu_util=0.4 gpu_mem_eff=0.25
    done
}

test_samples_that_say_nothing_are_not_zero() {
    job 1 a 09 11 g1 gres/gpu=1
    job 2 b 09 11 g2 gres/gpu=1
    job 3 c 09 19 g3 gres/gpu=1
    { polls 9 10 '[N/A]' && polls 10 11 50; } >g1.csv
    polls 9 11 '[N/A]' >g2.csv
    polls 9 10 0 | tee g3.csv >elsewhere.csv
    show gpu log ./*.csv --by user --strict
    expect user=a gpu_util=0.5
    expect user=b gpu_util=
    expect user=c gpu_util=
    has errors 'too little of the run'
    has errors 'the first is elsewhere'
}

test_bad_samples_name_their_line() {
    job 1 a 09 11 g1 gres/gpu=1
    polls 9 11 50 | sed '3s/50 %/lots/; 4s/^2025/never/; 5s/, 10240.*//' >g1.csv
    show gpu log g1.csv
    expect '' gpu_util=0.5
    for line in 3 4 5; do has errors "g1.csv:$line"; done
    cut -d, -f2- g1.csv >timeless.csv
    refuses 1 'add timestamp' show gpu log timeless.csv
}

test_a_card_on_a_shared_node_is_not_guessed() {
    job 1 a 09 10 g1 gres/gpu=1
    job 2 b 09 10 g1 gres/gpu=1
    job 3 c 10 11 g1 gres/gpu=1
    job 4 d 10 11 g1 cpu=4
    job 5 e 11 12 g1 gres/gpu=1
    job 6 f 11 12 g1 gres/gpu=1
    job 7 g 12 13 g1 gres/gpu=1
    { polls 9 10 90 0 && polls 10 11 0 70 && polls 11 12 0 0 && polls 12 13 50 50; } >g1.csv
    show gpu log g1.csv --by user
    expect user=a gpu_util=
    expect user=b gpu_util=
    expect user=c gpu_util=0.7 gpu_mem_eff=0.25
    expect user=e gpu_util=0
    expect user=g gpu_util=
    has errors 'own cards are unknown: 3 jobs'
    show gpu-nodes log g1.csv
    expect node=g1 gpus=2 gpu_hours=6 polls=24 all_idle_share=0.25
}

test_a_job_of_two_nodes_needs_samples_of_both() {
    job 1 a 09 11 'g[1-2]' gres/gpu=2,node=2
    polls 9 11 20 >g1.csv
    polls 9 11 80 >g2.csv
    show gpu log g1.csv
    expect '' gpu_util=
    show gpu log g1.csv g2.csv
    expect '' gpu_util=0.5
}

test_a_table_of_jobs_gives_use_in_percent_or_as_a_share() {
    job 1 a 09 11 g1 gres/gpu=2 gres/gpuutil=200
    job 2 b 09 11 g2 gres/gpu=1
    printf 'job_id,user,gpu_util,gpu_mem_used_gb,gpu_mem_total_gb\n1,a,40,20,80\n2,b,1,,\n9,c,5,,\n' >percent.csv
    printf 'JobID;GPU util;watts\n1.0;0,4;250\n2.0;0,01;60\n' >shares.csv
    for file in shares.csv percent.csv; do
        show gpu log $file $file --by user
        expect user=a gpu_util=0.4
        expect user=b gpu_util=0.01
    done
    expect user=a gpu_mem_eff=0.25
    has errors '1 row of per-job GPU use matched no job'
    printf 'job_id,gpu_util\n2,80\n' >other.csv
    show gpu log percent.csv other.csv --by user
    expect user=b gpu_util=
}

test_a_log_with_a_column_of_gpu_use_is_still_a_log() {
    printf 'JobID,User,Submit,Start,End,NCPUS,gpu_util\n1,a,1740816000,1740816060,1740819660,4,50\n' >log.csv
    show jobs log.csv
    expect job_id=1 wait_s=60
    printf 'JobID,User,ElapsedRaw,NCPUS,gpu_util\n1,a,60,4,50\n' >log.csv
    show jobs log.csv
    expect job_id=1 elapsed_s=60
    printf 'JobID|Partition|JobName|ElapsedRaw\n1|gpu|utilization.gpu|60\n' >log
    show jobs log
    expect job_id=1 name=utilization.gpu
}

test_stranded_gpus_go_to_those_out_of_balance() {
    echo 'NodeName=g1 CPUs=32 RealMemory=131072 Gres=gpu:4' >slurm.conf
    job 1 a 09 12 g1 cpu=20,mem=8G,gres/gpu=1,node=1
    job 2 b 10 12 g1 cpu=8,mem=8G,gres/gpu=1,node=1
    job 3 c 10 12 g1 cpu=4,mem=8G,node=1
    job 4 d 13 14 g1 cpu=8,mem=128G,gres/gpu=1,node=1
    show gpu-balance log slurm.conf
    expect user=a balance=0.375 hoarding_jobs=1 stranded_gpu_hours=3
    expect user=b balance=0 stranded_gpu_hours=0
    expect user=c balance=0.125 jobs_without_gpu=1 stranded_gpu_hours=1
    expect user=d balance=0.75 stranded_gpu_hours=3
    show gpu-nodes log slurm.conf --since 2025-03-01T11:00
    expect node=g1 stranded_gpu_hours=5 all_idle_share=
    refuses 1 'slurm.conf' show gpu-balance log
}

test_a_smaller_card_must_hold_the_peak_and_a_slice_the_work_too() {
    job 1 a 09 11 g1 gres/gpu:a100_80gb=1 gres/gpuutil=90,gres/gpumem=5G
    job 2 b 09 11 g2 gres/gpu:a100_80gb=1 gres/gpuutil=10,gres/gpumem=5G
    job 3 c 09 11 g3 gres/gpu:a100_80gb=1 gres/gpuutil=90,gres/gpumem=31G
    job 4 d 09 11 g4 gres/gpu:v100_32gb=1
    job 5 d 09 11 g5 gres/gpu:1g.10gb=1
    show gpu-fit log
    expect user=a fitting_gpu_hours=2 smaller_type=v100_32gb
    expect user=b smaller_type=1g.10gb
    expect user=c fitting_jobs=0 smaller_type=
}

test_waits_for_gpus_leave_other_jobs_out() {
    show gpu-waits "$INPUTS/gpus.txt" --by none
    expect '' jobs=4 p50_s=3600
}

test_the_sample_has_one_user_of_idle_gpus() {
    show gpu-underuse "$SAMPLE"
    expect '' user=u064 low_jobs=34 low_use=0..0.06 listed=true
    show gpu "$SAMPLE" --by gpu_type
    expect gpu_type=a100_1g.10gb gpu_util= unused_gpu_hours=
}

test_steps_that_may_have_run_side_by_side_accuse_nobody() {
    # Four steps keep four cards at 30% or 2%. The busiest step alone gives 7.5% or 0.5%.
    for id in 1 2 3 4; do
        for who in 1:busy:30 2:idle:2; do
            IFS=: read -r tens user percent <<<"$who"
            job "$tens$id" "$user" 09 11 "g$tens$id" gres/gpu:a100_80gb=4 gres/gpuutil=0
            for step in 0 1 2 3; do
                tail -n 1 log | sed "s/^[^|]*/$tens$id.$step/; s/gpuutil=[^|]*/gpuutil=$percent,gres\/gpumem=9G/" >row
                cat row >>log
            done
        done
    done
    job 30 other 09 11 g30 gres/gpu:t4_16gb=2 gres/gpuutil=190
    show gpu-underuse log
    expect '' user=idle low_use=0.02 upper_bound=true unused_hours=31.36 listed=true
    show gpu log --by user
    expect user=busy gpu_util=0.075
    has errors 'For 8 jobs of several steps'
    show gpu-fit log
    expect user=idle fitting_jobs=0
}

test_a_busy_card_with_no_memory_reading_fits_nothing() {
    job 1 a 09 11 g1 gres/gpu:a100_80gb=1 gres/gpuutil=90,gres/gpumem=0
    show gpu log
    expect '' gpu_util=0.9 gpu_mem_eff=
}

test_gpu_hours_that_the_log_cannot_tell_are_not_zero() {
    echo 'NodeName=g1 CPUs=32 RealMemory=131072 Gres=gpu:4' >slurm.conf
    printf 'JobID|State|Submit|AllocTRES\n1|COMPLETED|2025-03-01T09:00:00|gres/gpu=1\n' >log
    show gpu log
    expect '' jobs=1 gpu_hours= slice_hours= unmeasured_gpu_hours=
    refuses 1 'NodeList, Start and End' show gpu-nodes log slurm.conf
}

test_a_job_is_counted_once_however_the_window_cuts_it() {
    echo 'NodeName=g1 CPUs=32 RealMemory=131072 Gres=gpu:4' >slurm.conf
    job 1 a 09 11 g1 cpu=8,gres/gpu:a100_80gb=1,node=1 cpu=04:00:00,gres/gpuutil=50,gres/gpumem=5G
    for name in gpu gpu-coverage gpu-fit gpu-balance unused-requests; do
        show $name log slurm.conf --until 2025-03-01T10:00
        expect '' jobs=0 running_jobs=1
        show $name log slurm.conf --since 2025-03-01T10:00
        expect '' jobs=1
    done
}
