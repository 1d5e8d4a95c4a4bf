# shellcheck shell=bash
# qwatt predict, on a log whose waits and energy follow from the request.

# In "gpu", 4 GPUs wait 2 h and fewer 10 s; "cpu" waits 5 min and "short" none. A GPU or a job of
# CPUs draws 100 W for half an hour.
make_log() {
    awk -v jobs="${1:-900}" 'function draw(n) { state = state * 16807 % 2147483647; return state % n }
    BEGIN { print "JobID|User|Partition|State|Submit|Start|End|Timelimit|ReqTRES|AllocTRES|ConsumedEnergyRaw"
        state = 1
        for (i = 1; i <= jobs; i++) {
            t = 1740816000 + 10007 * i; kind = draw(4); gpus = kind < 2 ? 4 ^ kind : 0
            wait = gpus == 4 ? 7200 : gpus ? 10 : kind == 2 ? 300 : 0
            tres = "cpu=" 2 ^ draw(4) ",mem=" 2 ^ draw(6) "G,node=1" (gpus ? ",gres/gpu=" gpus : "")
            printf "%d|u%d|%s|COMPLETED|%d|%d|%d|%s|%s|%s|%d\n", i, draw(3),
                gpus ? "gpu" : kind == 2 ? "cpu" : "short", t, t + wait, t + wait + 1800,
                kind == 3 ? "01:00:00" : "08:00:00", tres, tres, 180000 * (gpus ? gpus : 1)
        } }' >log
}

predict() { qwatt predict --format csv "$@" >table 2>errors || die "predict $*: $(cat errors)"; }

test_the_forecast_follows_the_request() {
    make_log
    predict log --user u1 -- --partition gpu --gpus 4 --time 8:00:00
    expect partition=gpu predicted_s=5000..10000 p90_s=7200..20000 energy_j=600000..800000 trusted=true
    expect_rows 1
    has table GPUs
    predict log --user u1 -- -p gpu --gres=gpu:1 -t 480
    expect partition=gpu predicted_s=7..14 energy_j=160000..200000 energy_source=modelled
}

test_other_partitions_are_offered_only_if_they_could_run_it() {
    make_log
    predict log -- -p cpu -c 2 -t 30
    expect_rows 2
    expect partition=cpu asked=true predicted_s=100..500
    expect partition=short asked=false predicted_s=0..5
    predict log -- -p cpu -c 2 -t 2:00:00
    expect_rows 1
}

test_options_add_up_as_in_sbatch() {
    make_log
    predict log -- -pgpu -N2 --ntasks-per-node=3 -c 2 --gres gpu:a100:2 --mem 1500 -t 1-2 -o out
    has errors '2 nodes, 12 CPUs and 4 GPUs, with 2.93 GB of memory and a time limit of 1 d 2 h'
    predict log -- -p gpu -n 16 --gpus-per-task 1 --mem-per-cpu=2G -t 1:30 --exclusive
    has errors '4 nodes, 16 CPUs and 16 GPUs, with 32 GB of memory and a time limit of 2 min'
    has errors 'no account of --exclusive'
}

test_a_script_is_read_as_far_as_its_first_command_and_the_command_line_wins() {
    make_log
    printf '%s\n' '#!/bin/sh' '#SBATCH -p gpu --gpus=1 # --gpus=2' '' '#SBATCH -J "a b" -t 60' \
        '##SBATCH -c 4' 'srun work' '#SBATCH -c 8' >job.sh
    predict log -- job.sh --its-own-option
    has errors '1 CPU and 1 GPU'
    predict log -- --gpus 4 job.sh
    has errors '4 GPUs'
    has errors 'time limit of 1 h.'
    sed -i 's/-t 60/-t soon/' job.sh
    refuses 2 "job.sh:4: sbatch's -t cannot take 'soon'" predict log -- job.sh
}

test_bad_requests_are_refused() {
    make_log
    refuses 2 "did you mean '--partition'" predict log -- --partion gpu
    refuses 2 "unknown partition 'gpus'; did you mean 'gpu'" predict log -- -p gpus
    refuses 2 "--mem cannot take 'lots'" predict log -- --mem lots
    refuses 2 "--nodes cannot take '0'" predict log -- --nodes 0
    refuses 2 "--gres cannot take 'gpu:-1'" predict log -- --gres gpu:-1
    refuses 2 '--time needs a value' predict log -- --time
    refuses 2 'no job was given' predict log
    refuses 1 'too few for a forecast' predict log --at 2025-03-02 -- -c 1
}

test_a_strange_job_and_a_stale_log_are_said_to_be_so() {
    make_log
    predict log --at 2026-01-01 -- -p gpu --gpus 1 --mem 900G
    expect partition=gpu familiar=false trusted=false
    has errors 'unlike any seen in gpu: it asks for more memory a node (900 GB)'
    has errors 'The log is stale'
    predict log --at 2025-05-01 -- -p gpu --gpus 1
    lacks errors stale
    printf '%s\n' 'NodeName=g1 CPUs=8 RealMemory=64000 Gres=gpu:4' 'PartitionName=gpu Nodes=g1' >slurm.conf
    predict log slurm.conf -- -p gpu --gpus 8
    expect partition=gpu predicted_s= p90_s=
    has errors 'cannot run in gpu'
}

test_a_forecast_for_a_moment_knows_nothing_later() {
    make_log
    predict log --at 2025-04-20 -- -p gpu --gpus 4
    mv table whole
    make_log 600
    predict log --at 2025-04-20 -- -p gpu --gpus 4
    same whole table
}

cache_files() { stat -c '%i %a' "$XDG_CACHE_HOME"/qwatt/*; }

test_the_cache_is_private_reused_and_never_trusted_when_stale_or_damaged() {
    make_log
    qwatt ingest log --db store 2>errors >output
    predict store -- -p cpu
    mv table first
    cache_files >kept
    has kept ' 600'
    predict store -- -p cpu
    same first table
    predict store --at 2026-01-01 -- -p gpu --gpus 1
    same kept <(cache_files)
    for file in "$XDG_CACHE_HOME"/qwatt/*; do
        printf 'damage' | dd of="$file" bs=1 seek=60000 conv=notrunc 2>errors
    done
    predict store -- -p cpu
    same first table
    if cmp -s kept <(cache_files); then die 'a damaged cache was kept'; fi
    predict store --set forecast.training_jobs=100 -- -p cpu
    [ "$(cache_files | wc -l)" = 2 ] || die 'a setting did not make its own entry'
    make_log 1000
    qwatt ingest log --db store 2>errors >output
    predict store -- -p cpu
    has errors 'submitted at 2025-06-25'
    XDG_CACHE_HOME=/dev/null/none predict store -- -p cpu
}

test_a_request_is_judged_by_the_nodes_that_could_run_it() {
    predict "$SAMPLE" -- -p gpu --gres gpu:3
    # As four GPUs do, it fits only g07 and g08, where jobs wait for hours.
    expect partition=gpu can_run=true predicted_s=10000..100000 'sooner_with=2 GPUs (1 s)'
    predict "$SAMPLE" -- -p bigmem --mem 600G
    expect partition=bigmem predicted_s=1000..100000
    for gres in gpu:v100:4 gpu:h100:1; do
        predict "$SAMPLE" -- -p gpu --gres $gres
        expect partition=gpu can_run=false predicted_s= trusted=false
    done
    for option in --qos=gold --account=nobody; do
        predict "$SAMPLE" -- -p batch $option
        expect partition=batch trusted=false can_run=
        has errors 'No job in the log has run with the'
    done
    # The 146 such jobs have a median of 13.9 MJ.
    predict "$SAMPLE" -- -p gpu --gres gpu:4 -t 8:00:00
    expect partition=gpu energy_j=9e6..2e7 energy_low_j=1e6..1.39e7 energy_high_j=1.39e7..4e7
}

test_an_array_runs_so_many_tasks_at_a_time_and_the_user_is_the_callers() {
    make_log
    USER=u1 predict log -- -p short -c 8 -t 60 --array 1-20:2%1
    has errors 'For the user u1'
    # Nine more of half an hour each.
    expect partition=short last_task_s=16200..16220
    USER=stranger predict log -- -p short
    has errors 'No user was named'
    refuses 2 "--array cannot take '5-1'" predict log -- --array 5-1
}

test_a_later_ingest_leaves_the_models_beside_the_store() {
    make_log
    qwatt ingest log --db store --set forecast.refit_jobs=500 2>errors
    [ ! -e store.forecast ]
    make_log 1000
    chmod 640 store
    qwatt ingest log --db store --set forecast.refit_jobs=500 2>errors
    [ "$(stat -c %a store.forecast)" = 640 ]
    predict store --set forecast.refit_jobs=500 -- -p cpu
    [ ! -e "$XDG_CACHE_HOME/qwatt" ]
    mv table shared
    chmod g+w store.forecast
    predict store --set forecast.refit_jobs=500 -- -p cpu
    [ -e "$XDG_CACHE_HOME/qwatt" ]
    same shared table
}

test_an_energy_with_no_like_jobs_has_no_range_and_no_job_outlasts_its_limit() {
    # 100 jobs of 2 CPUs, which draw 100 W for three hours; the log has no time limits, and only some readings.
    awk 'BEGIN { print "JobID|State|Submit|Start|End|NCPUS|ConsumedEnergyRaw"
        for (i = 1; i <= 100; i++) printf "%d|COMPLETED|%d|%d|%d|2|%s\n", i, 1.7e9 + i * 2e4, 1.7e9 + i * 2e4, 1.7e9 + i * 2e4 + 10800, i % 4 ? "" : 1080000 }' >log
    qwatt predict log --format csv -- -c 2 -t 60 >table
    expect '' energy_j=359900..360100 energy_high_j=359900..360100
    sed -i '1~5!s/|1080000$/|/' log
    qwatt predict log --format csv -- -c 64 -t 60 >table
    expect '' energy_low_j= energy_high_j=
}
