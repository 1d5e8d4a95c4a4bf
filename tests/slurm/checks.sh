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
    job blocked 'srun sleep 3' -p gpu --gres=gpu:2 -C 'old|new' --nice=7
    job $'pipe|and\nline' 'exit 3' -w c1
    job array 'sleep 2' -w c1 --array=0-3
    job requeued 'sleep 3000' -w c1
    job paused 'sleep 12' -w c1
    job lost 'sleep 3000' -w c2 -n4 --no-requeue
    for name in lasting stopped requeued lost; do await 60 recorded $name RUNNING; done
    await 60 recorded blocked PENDING
    qwatt ingest --sacct --db "$STORE" --strict 2>errors
    lacks errors 'Left out'
    [ "$(sqlite3 "$STORE" "SELECT constraints, nice FROM records WHERE name = 'blocked'")" = 'old|new|7' ]
    [ "$(sqlite3 "$STORE" "SELECT mem_bytes / 1048576 FROM nodes WHERE name = 'g1'")" = 15000 ]
    show jobs "$STORE"
    expect name=stopped state=RUNNING gpus=3 gpu_type=a100 end=
    expect name=blocked state=PENDING
    show nodes "$STORE"
    expect node=g1 cpus=8 gpus=4
    expect_rows 3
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

test_3_cpu_gpu_and_billing_hours_equal_those_of_sreport() {
    local from to cpu_s gpu_s billing_s window=(--since $((HOUR_END - 3600)) --until "$HOUR_END")
    from=$(TZ=$HOUR_ZONE date -d "@$((HOUR_END - 3600))" +%FT%T)
    to=$(TZ=$HOUR_ZONE date -d "@$HOUR_END" +%FT%T)
    TZ=$HOUR_ZONE sacctmgr -i rollup "$from" "$to"
    TZ=$HOUR_ZONE sreport -nP -t seconds -T cpu,gres/gpu,billing cluster utilization start="$from" end="$to" \
        format=TresName,Allocated >report
    cpu_s=$(sed -n 's/^cpu|//p' report) gpu_s=$(sed -n 's/^gres.gpu|//p' report) billing_s=$(sed -n 's/^billing|//p' report)
    ((cpu_s > 0 && gpu_s > 0 && billing_s > cpu_s))
    for source in --sacct "$STORE"; do
        show usage "$source" --by none "${window[@]}"
        awk -v cpu="$(cell '' cpu_hours)" -v gpu="$(cell '' gpu_hours)" \
            'BEGIN { printf "%.2f %.2f\n", cpu * 3600, gpu * 3600 }' >ours
        has ours "$cpu_s.00 $gpu_s.00"
    done
    # Without the billing TRES, the weights of slurm.conf must give the same.
    sacct -a -D -P --noconvert -S now-1hours -o JobID,Account,Partition,State,Submit,Start,End,ElapsedRaw,Suspended,AllocTRES |
        sed 's/billing=[0-9]*,//' >unbilled
    for source in "$STORE" unbilled; do
        show statement "$source" /etc/slurm/slurm.conf --by account "${window[@]}"
        awk -v cpu="$(cell '' cpu_hours)" -v gpu="$(cell '' gpu_hours)" -v billing="$(cell '' billing_hours)" \
            'BEGIN { printf "%.2f %.2f %.2f\n", cpu * 3600, gpu * 3600, billing * 3600 }' >ours
        has ours "$cpu_s.00 $gpu_s.00 $billing_s.00"
    done
    echo "sreport and qwatt: $cpu_s CPU-seconds, $gpu_s GPU-seconds, $billing_s billing-seconds" >"$SCRATCH/figures"
}

test_4_slices_of_seconds_give_the_same_jobs_as_one_call() {
    local ended=(--state "COMPLETED,FAILED,CANCELLED,NODE_FAIL,REQUEUED")
    qwatt ingest --sacct --db sliced.db --since $((HOUR_END - 70)) --set sacct.slice_hours=0.002
    show jobs sliced.db "${ended[@]}"
    mv table sliced
    show jobs "$STORE" "${ended[@]}"
    same sliced table
}

# rules CONDITION SOURCE...: prints those of the sources' rules as "subject key=value".
rules() {
    rm -f rules.db
    qwatt ingest "${@:2}" --db rules.db --strict 2>errors || die "$(cat errors)"
    sqlite3 rules.db "SELECT subject || ' ' || key || '=' || value FROM rules WHERE $1" | sort
}
# all_in FILE: every line of the input is in it, and there are some.
all_in() {
    sort >wanted
    [ -s wanted ]
    same <(comm -23 wanted "$1") /dev/null
}

test_5_the_policy_that_was_set_is_fetched_and_every_dump_of_it_agrees() {
    local qos=(Priority=7 GraceTime=00:01:30 Preempt=normal PreemptExemptTime=00:02:00 PreemptMode=REQUEUE Flags=DenyOnLimit
        UsageFactor=0.5 UsageThreshold=0.25 GrpTRES=cpu=11 GrpTRESMins=cpu=12 GrpTRESRunMins=cpu=13 GrpJobs=14 GrpJobsAccrue=15
        GrpSubmitJobs=16 GrpWall=17:00:00 MaxTRESPerJob=mem=18G MaxTRESPerNode=cpu=19 MaxTRESMinsPerJob=cpu=20 MaxWall=21-00:00:00
        'MaxTRESPerUser=cpu=22,gres/gpu:a100=2' MaxJobsPerUser=23 MaxSubmitJobsPerUser=24 MaxJobsAccruePerUser=25
        MaxTRESPerAccount=node=26 MaxJobsPerAccount=27 MaxSubmitJobsPerAccount=28 MaxJobsAccruePerAccount=29
        MaxTRESRunMinsPerUser=cpu=30 MaxTRESRunMinsPerAccount=cpu=31 MinTRESPerJob=cpu=2 MinPrioThreshold=33 LimitFactor=1.5)
    local account=(Parent=physics Fairshare=40 Priority=41 GrpJobs=42 GrpJobsAccrue=43 'GrpTRES=cpu=44,gres/gpu:a100=3'
        GrpTRESMins=cpu=45 GrpTRESRunMins=cpu=46 GrpSubmitJobs=47 GrpWall=2-00:48:00 MaxJobs=49 MaxJobsAccrue=50 MaxSubmitJobs=51
        'MaxTRESPerJob=cpu=52,node=2' MaxTRESPerNode=cpu=53 MaxTRESMinsPerJob=cpu=54 MaxWall=00:55:00 'QOS=high,normal' DefaultQOS=high)
    local start=$(($(date +%s) + 86400))
    # sacctmgr takes some of these only in other spellings.
    printf '%s\n' "${qos[@]}" | sed -E 's/^GraceTime=.*/GraceTime=90/; s/(RunMinsP)er(.)[a-z]*/\1\2/; s/PrioThreshold/PrioThresh/' |
        xargs sacctmgr -i add qos high
    sacctmgr -i add account optics "${account[@]}"
    sacctmgr -i add user alice Account=optics Partition=gpu Fairshare=parent MaxTRESPerJob=cpu=3
    sacctmgr -i modify user where Name=alice Account=optics Partition=gpu set QOS-=normal
    scontrol create reservation ReservationName=class Users=alice Nodes='c[1-2]' Flags=IGNORE_JOBS \
        StartTime="$(date -d @$start +%FT%T)" Duration=60
    await 30 sh -c 'sacctmgr -nP show reservation start=now end=now+2days | grep class'
    rules 1 --sacct --since 1h >fetched
    lacks errors 'Left out'
    printf '%s\n' "${qos[@]/#/high }" "${account[@]/#/optics|| }" 'optics|alice|gpu '{Fairshare=parent,QOS=high,MaxJobs=49} \
        "class|$start "{"End=$((start + 3600))",'Nodes=c[1-2]',Users=alice,TRES=cpu=16} ' PrivateData=jobs' | all_in fetched
    grep -q '^physics|alice| RawUsage=' fetched

    rules 1 /etc/slurm/slurm.conf | grep -E '^[a-z]|Time|Priority|KillWait|Select|DefMem|SchedulerPar' | all_in fetched
    sacctmgr -Q dump mini file="$PWD/dump"
    same <(rules "kind = 'association'" dump) <(rules "kind = 'association'" --sacct --since 1h)
    for command in 'sacctmgr -P show qos' 'sacctmgr -p show assoc tree' 'scontrol -o show reservation' \
        'sacctmgr show reservation start=now end=now+2days' 'scontrol -o show partition'; do
        $command >shown
        rules 1 shown | all_in fetched
    done
    sshare -a -l -m >shares
    rules "key = 'Parent' OR key = 'Fairshare' AND subject != 'root||'" shares | all_in fetched
    sacctmgr show qos >narrow
    qwatt ingest narrow --db narrow.db 2>errors
    has errors "MaxTRESPerUser was cut to its column's width"
}

test_6_a_user_is_told_of_private_data() {
    cp "$BUILD/qwatt" "$SCRATCH/work"
    XDG_CONFIG_HOME=/nonexistent setpriv --reuid alice --regid hpc --clear-groups \
        "$SCRATCH/work/qwatt" show usage --sacct --since 1h --set window.margin_days=0 2>errors
    has errors 'slurmdbd.conf has PrivateData=jobs'
}

test_7_an_older_job_with_the_same_id_is_not_fetched() {
    local year=$((365 * 86400)) id
    id=$(id_of lasting)
    mariadb --no-defaults -S /run/mysql.sock slurm_acct_db -e "UPDATE mini_job_table SET id_job = $id,
        time_submit = time_submit - $year, time_eligible = time_eligible - $year, time_start = time_start - $year,
        time_end = time_end - $year WHERE job_name = 'lost'"
    sacct -n -D -X --jobs="$id" -o JobName | grep -q lost
    qwatt ingest --sacct --db recent.db --since $(($(date +%s) - 5))
    show jobs recent.db
    expect name=lasting state=RUNNING
    lacks table lost
}

test_8_a_node_that_slurm_powers_down_is_asleep_and_not_down() {
    scontrol update nodename=g1 state=power_down
    await 90 sh -c 'sacctmgr -nP show event nodes=g1 format=Reason | grep "Powered down"'
    sleep 2
    job last true -w c1
    await 60 recorded last COMPLETED
    show nodes --sacct --since 1h --set window.margin_days=0
    expect node=g1 down_share=0
    expect_rows 3
    show idle-energy --sacct --since 1h --set window.margin_days=0
    expect node_type=g1 asleep_hours=0.0002..0.1
}

test_9_the_live_queue_has_what_only_squeue_knows() {
    local first second held
    scancel --user alice
    first=$(job first 'sleep 3000' -w c1 --exclusive -t 30)
    await 60 recorded first RUNNING
    second=$(job second true -w c1 --exclusive -t 30)
    job tasks true --array=1-2 --dependency="afterok:$second" -t 10 >array
    held=$(job held true --hold)
    await 60 recorded second PENDING
    await 90 sh -c 'squeue -h -n tasks -o %r | grep Dependency'
    show queue --sacct --since 1h --set window.margin_days=0 --strict
    expect_rows 4
    expect "job_id=$(cat array)_2" reason=dependency "waiting_for=job $second" slurm_reason=Dependency
    expect "job_id=$held" reason=held slurm_reason=JobHeldUser start_p50=
    [ -n "$(cell "job_id=$second" start_p50)" ]
    qwatt job "$first" --sacct --strict >story
    has story 'has been running'
    qwatt job "$held" --sacct --strict >story
    has story 'has been waiting'
}
