# shellcheck shell=bash
# One history on the cluster that run.sh starts, so the tests run in the order of their names.
STORE=$SCRATCH/jobs.db

# job NAME SCRIPT SBATCH-OPTION...: prints its id.
job() {
    (cd "$SCRATCH/work" &&
        setpriv --reuid alice --regid hpc --clear-groups sbatch --parsable -J "$1" "${@:3}" --wrap "$2")
}
recorded() { sacct -a -n -X -P -D --name="$1" -o State | grep -q "^$2"; }
id_of() { squeue -h -n "$1" -o %A; }
hour_is_over() { [ "$(date +%s)" -gt $((HOUR_END + 1)) ]; }

test_1_a_first_ingest_takes_live_jobs_and_the_nodes() {
    job lasting 'srun sleep 2; srun sleep 3000' -w c1 -c2
    job stopped 'sleep 3000' -p gpu --gres=gpu:a100:3
    job blocked 'srun sleep 3' -p gpu --gres=gpu:2
    job $'pipe|and\nline' 'exit 3' -w c1
    job array 'sleep 2' -w c1 --array=0-3
    job requeued 'sleep 3000' -w c1
    job paused 'sleep 12' -w c1
    job lost 'sleep 3000' -w c2 -n4 --no-requeue
    for name in lasting stopped requeued lost; do await 60 recorded $name RUNNING; done
    await 60 recorded blocked PENDING
    qwatt ingest --sacct --db "$STORE" --strict
    show jobs "$STORE"
    expect name=stopped state=RUNNING gpus=3 gpu_type=a100 end=
    expect name=blocked state=PENDING
    show nodes "$STORE"
    expect node=g1 cpus=8 gpus=4
}

test_2_a_second_ingest_refreshes_them_and_doubles_nothing() {
    local paused
    paused=$(id_of paused)
    if [ -n "$paused" ] && scontrol suspend "$paused"; then
        sleep 3
        scontrol resume "$paused"
    fi
    scontrol requeue "$(id_of requeued)"
    scancel "$(id_of stopped)"
    scontrol update nodename=c2 state=down reason='bad|dimm'
    sleep 3
    scontrol update nodename=c2 state=resume
    for name in blocked paused; do await 90 recorded $name COMPLETED; done
    await 90 hour_is_over
    # With no overlap, only asking by id finds the jobs that ended before the resumed period.
    sqlite3 "$STORE" "UPDATE clusters SET asked_until = $(date +%s) - 1"
    qwatt ingest --sacct --db "$STORE" --strict --set sacct.overlap_hours=0
    show jobs "$STORE"
    expect name=stopped state=CANCELLED
    expect name=blocked state=COMPLETED gpus=2
    expect name=lost state=NODE_FAIL cpus=4
    expect 'name=requeued state=REQUEUED' cpus=1
    qwatt ingest --sacct --db "$STORE" --strict
    show jobs "$STORE" --state RUNNING,COMPLETED,FAILED,CANCELLED,NODE_FAIL,REQUEUED
    expect_rows 11
    show nodes "$STORE"
    expect node=c2 down_share=0.001..0.5
}

test_3_cpu_and_gpu_hours_equal_those_of_sreport() {
    local from to cpu_s gpu_s window=(--since $((HOUR_END - 3600)) --until "$HOUR_END")
    from=$(TZ=$HOUR_ZONE date -d "@$((HOUR_END - 3600))" +%FT%T)
    to=$(TZ=$HOUR_ZONE date -d "@$HOUR_END" +%FT%T)
    TZ=$HOUR_ZONE sacctmgr -i rollup "$from" "$to"
    TZ=$HOUR_ZONE sreport -nP -t seconds -T cpu,gres/gpu cluster utilization start="$from" end="$to" \
        format=TresName,Allocated >report
    cpu_s=$(sed -n 's/^cpu|//p' report) gpu_s=$(sed -n 's/^gres.gpu|//p' report)
    ((cpu_s > 0 && gpu_s > 0))
    for source in --sacct "$STORE"; do
        show usage "$source" --by none "${window[@]}"
        awk -v cpu="$(cell '' cpu_hours)" -v gpu="$(cell '' gpu_hours)" \
            'BEGIN { printf "%.2f %.2f\n", cpu * 3600, gpu * 3600 }' >ours
        has ours "$cpu_s.00 $gpu_s.00"
    done
    echo "sreport and qwatt: $cpu_s CPU-seconds, $gpu_s GPU-seconds" >"$SCRATCH/figures"
}

test_4_slices_of_seconds_give_the_same_jobs_as_one_call() {
    local ended=(--state "COMPLETED,FAILED,CANCELLED,NODE_FAIL,REQUEUED")
    qwatt ingest --sacct --db sliced.db --since $((HOUR_END - 70)) --set sacct.slice_hours=0.002
    show jobs sliced.db "${ended[@]}"
    mv table sliced
    show jobs "$STORE" "${ended[@]}"
    same sliced table
}
