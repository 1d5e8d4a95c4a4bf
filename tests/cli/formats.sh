# shellcheck shell=bash
MINI=$INPUTS/mini-cluster
HEADER='JobID|State|Submit|Start|End|Elapsed|NCPUS'

# columns NAME...: keeps those columns of ./table, for the rows whose id matches $IDS, in ./kept.
columns() {
    sqlite3 :memory: '.import --csv table t' "SELECT $(IFS=, && echo "$*") FROM t WHERE job_id IN ($IDS)" >kept
}

test_json_gives_the_jobs_of_the_text_dump() {
    local IDS="'3','6','7','9','12','26','37_3','44+0','44+1','48','49_[1-19:3]','55','64'"
    local names=(job_id tasks user partition state submit eligible start wait_s timelimit_s nodes node_list
        cpus gpus gpu_type mem_bytes mem_req_bytes mem_used_bytes energy_reported_j priority)
    show jobs "$MINI/recommended.txt"
    columns "${names[@]}"
    mv kept text
    show jobs "$MINI/sacct.json" --strict
    expect_rows 14
    columns "${names[@]}"
    same text kept
    # Slurm 22.05 says that this job, which failed with 3, exited with 0.
    expect job_id=7 state=FAILED exit_code=
    expect job_id=9 exit_code=0:11
}

test_json_of_later_releases_wraps_its_numbers() {
    show jobs "$INPUTS/sacct-24.11.json" --strict
    expect job_id=20_0 state=FAILED exit_code=3:0 priority=77 timelimit_s= wait_s=60 gpus=2 gpu_type=a100 \
        cpu_used_s=150 mem_eff=0.5 energy_reported_j= energy_j=5000 'name=a "}" b'
}

test_a_requeued_attempt_in_json_is_over_though_its_states_start_with_pending() {
    local flag id=0
    for flag in REQUEUED RESIZING COMPLETING; do
        echo "{\"jobs\": [{\"job_id\": $((++id)), \"state\": {\"current\": [\"PENDING\", \"$flag\"]},
            \"time\": {\"submission\": 1740816000, \"start\": 1740816060, \"end\": 1740816160, \"elapsed\": 100}}]}"
    done >jobs.json
    show jobs jobs.json --strict
    expect job_id=1 state=REQUEUED end=2025-03-01T08:02:40Z
    expect job_id=2 state=RESIZING
    expect job_id=3 state=PENDING
}

test_json_is_read_in_shares_with_true_line_numbers() {
    awk 'BEGIN { print "{\"jobs\": ["; for (i = 1; i <= 20000; i++)
        printf "{\"job_id\": %d, \"nodes\": \"%s\", \"time\": {\"submission\": 1740816000, \"start\": 1740816060, \"elapsed\": 9}},\n",
            i, i == 17000 ? "n[1-" : "n1"; print "{}]}" }' >many.json
    for threads in 1 3; do
        show waits many.json --by none --threads $threads
        expect '' jobs=20000 mean_s=60
        has errors 'many.json:17001: NodeList is unreadable'
        has errors 'many.json:20002: a job lacks the job_id'
    done
}

test_json_that_is_cut_damaged_or_reports_an_error_is_refused() {
    head -n 5 "$MINI/sacct.json" >cut.json
    refuses 1 'cut.json:6: the JSON is cut short' show jobs cut.json
    sed '3s/"job_id":/"job_id"/' "$MINI/sacct.json" >damaged.json
    refuses 1 'damaged.json:3: the JSON of the job that starts here is damaged' show jobs damaged.json
    sed 's/"errors": \[\]/"errors": [{"description": "slurmdbd is down"}]/' "$MINI/sacct.json" >error.json
    refuses 1 'slurmdbd is down' show jobs error.json
    { echo '{"jobs": [' && printf '[%.0s' {1..5000}; } >deep.json
    refuses 1 'deeper than the limit of 32' show jobs deep.json
}

test_jobcomp_survives_names_that_look_like_its_keys() {
    show jobs "$MINI/jobcomp-filetxt.log" --strict
    expect_rows 62
    expect job_id=34 state=COMPLETED 'name=x JobState=FAILED' user=alice
    expect job_id=31 state=COMPLETED elapsed_s=1
    expect 'job_id=3 state=REQUEUED' elapsed_s=5 timelimit_s=600
    expect job_id=37_3 wait_s=0 held_s=7
    expect job_id=44+1 gpus=1
    expect job_id=48 state=CANCELLED start= wait_s=
}

test_jobcomp_and_sacct_together_double_nothing_and_the_better_value_wins() {
    show jobs "$MINI/jobcomp-filetxt.log" "$MINI/recommended.txt"
    # Only jobcomp has job 47, which was cancelled while held.
    expect_rows 68
    expect job_id=55 elapsed_s=8
    expect job_id=25 partition=debug
    expect job_id=17 gpus=4
}

test_every_description_gives_the_nodes() {
    for file in slurm.conf scontrol-node.txt sinfo-N-pipe.txt sinfo.json; do
        show nodes "$MINI/recommended.txt" "$MINI/$file" --strict
        expect_rows 6
        expect node=c04 cpus=8 gpus=0
        expect node=g2 cpus=8 gpus=4
    done
    show nodes "$INPUTS/usage.txt" "$INPUTS/sinfo-24.11.json" --strict
    expect node=n2 cpus=16 gpus=4
    expect node=n3 cpus=8 gpus=0 idle_share=1
}

test_cores_that_are_set_aside_are_no_capacity() {
    printf '%s\n' 'NodeName=a Sockets=2 CoresPerSocket=32 ThreadsPerCore=2 CoreSpecCount=8' \
        'NodeName=b CPUs=16 CpuSpecList=0-1,8' 'NodeName=c CPUs=4 State=CLOUD' >slurm.conf
    printf '%s\n' 'NodeName=d CPUEfctv=104 CPUTot=112 CoreSpecCount=8' 'NodeName=e CPUTot=112 CoreSpecCount=8' >shown
    echo '{"nodes": [{"name": "f", "cpus": 64, "effective_cpus": 56}]}' >nodes.json
    show nodes "$INPUTS/usage.txt" slurm.conf shown nodes.json --strict
    for pair in a=112 b=13 c=4 d=104 e=112 f=56; do expect "node=${pair%=*}" "cpus=${pair#*=}"; done
    has errors 'slurm.conf:3: cloud nodes count as capacity'
}

test_a_partition_that_shares_no_node_in_json_is_exclusive() {
    echo '{"partitions": [{"name": "a", "maximums": {"oversubscribe": {"jobs": 0}}},
        {"name": "b", "maximums": {"oversubscribe": {"jobs": 1}}}, {"name": "c", "maximums": {"shares": 0}}]}' >partitions.json
    qwatt ingest partitions.json --db store 2>errors
    [ "$(sqlite3 store 'SELECT group_concat(name) FROM (SELECT name FROM partitions WHERE exclusive ORDER BY 1)')" = a,c ]
}

test_gres_in_all_its_spellings() {
    {
        echo 'JobID|Submit|NNodes|ReqGRES|AllocGRES'
        printf '%s|1740816000|2|%s|%s\n' 1 PER_NODE:gpu:3 7696487:6 2 PER_JOB:gpu:v100:3 gpu:3 3 PER_TASK:gpu:1 gpu:8 \
            4 gres/gpu:a100=2 gres/gpu=4
    } >log
    show jobs log --strict
    expect job_id=1 gpus_req=6 gpus=6
    expect job_id=2 gpus_req=3 gpu_type=v100
    expect job_id=3 gpus_req= gpus=8
    expect job_id=4 gpus_req=4 gpus=4 gpu_type=a100
}

test_an_export_of_slurms_own_table_has_numbers_for_states_and_resources() {
    {
        echo id_job,id_array_job,id_array_task,state,mem_req,timelimit,time_submit,time_start,time_end,nodelist,tres_alloc,tres_req
        printf '%s,9223372036854777856,4294967295,1740816000,1740816060,1740816160,"%s","%s","%s"\n' \
            1,0,4294967294,3 "['n1', 'n2']" 1=4,2=8192,3=500,4=2,5=4 1=2,2=4096,4=1 \
            2,70000000000,5,1024 '{n3}' 1=2,4=1,1001=2 1=2,1001=2 3,0,4294967294,11 n4 1=2,gres/gpu=2,1002=2 1=2
    } >table.csv
    show jobs table.csv --strict
    expect state=COMPLETED cpus=4 nodes=2 gpus=0 node_list=n1,n2 mem_req_bytes=$((4 << 30)) mem_bytes=$((8 << 30)) \
        energy_reported_j=500 timelimit_s=
    expect state=REQUEUED job_id=70000000000_5 node_list=n3 gpus=
    expect state=OUT_OF_MEMORY gpus=2
    has errors 'TRES numbered over 1000'
    printf '%s\n' ID_JOB,STATE,TIME_SUBMIT 1,6.0,1740816000 2,12,1740816000 >typed.csv
    show jobs typed.csv
    expect '' state=TIMEOUT
    has errors 'typed.csv:3: State is unreadable'
}

# export_with HEADER VALUES: twelve jobs that each waited 90 s and ran for an hour on 4 CPUs.
export_with() {
    echo "job_id,submit_time,start_time,end_time,cpu_num,$1"
    for id in {1..12}; do echo "$id,1740816000,1740816090,1740819690,4,$2"; done
}

test_bare_numbers_that_mean_something_else_are_noticed() {
    export_with queue,duration 90,60 >other.csv
    show jobs other.csv
    expect job_id=1 partition= elapsed_s=3600
    has errors 'queue column holds the wait'
    has errors 'run times are not in seconds'
    export_with time_limit,mem_req 7200,16 >units.csv
    show jobs units.csv
    has errors '--map timelimit_s=COLUMN'
    has errors '--map mem_req_gb=COLUMN'
    show jobs units.csv --map timelimit_s=time_limit --map mem_req_gb=mem_req
    expect job_id=1 time_eff=0.5 mem_req_bytes=$((16 << 30))
    same errors /dev/null
    export_with wallclock_req,mem_req 120,$((16 << 30)) >units.csv
    show jobs units.csv
    has errors '--map TimelimitRaw=COLUMN'
    has errors '--map mem_req_bytes=COLUMN'
    for values in 7,3600,120,16000 7,3600,30-00:00:00,16M; do
        export_with queue,duration,time_limit,mem_req $values >plain.csv
        show jobs plain.csv
        expect job_id=1 partition=7
        same errors /dev/null
    done
}

test_gpu_samples_with_no_header_need_their_columns_named() {
    printf '%s\n' "$HEADER|NodeList|AllocTRES" \
        '1|COMPLETED|2025-03-01T09:00:00|2025-03-01T09:00:00|2025-03-01T10:00:00|01:00:00|1|g1|gres/gpu=1' >log
    printf '2025/03/01 09:%s:00.123, 0, 40 %%, 90 %%\n' 05 15 25 35 45 55 >g1.csv
    refuses 1 'g1.csv:1: GPU samples with no header' show gpu log g1.csv
    refuses 1 'name all their columns' show gpu log g1.csv --input-columns timestamp,utilization.gpu
    show gpu log g1.csv --input-columns timestamp,index,utilization.gpu,utilization.memory --strict
    expect '' gpu_util=0.4
}

test_a_time_limit_that_sinfo_cut_short_has_lost_only_its_seconds() {
    printf '%s\n' 'PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST' 'cpu*         up 180-00:30:      1   idle n1' >sinfo.txt
    qwatt ingest sinfo.txt --db store --strict 2>errors
    [ "$(sqlite3 store 'SELECT max_time_s = 180 * 86400 + 1800 FROM partitions')" = 1 ]
}

test_gpus_that_sinfo_cut_short_are_not_counted() {
    show nodes "$INPUTS/usage.txt" "$MINI/sinfo-N-O.txt"
    has errors 'sinfo-N-O.txt:9: GRES may be cut'
    expect node=g1 gpus=4
    expect node=g2 cpus=8 gpus=
}

test_events_give_down_time_in_both_forms() {
    for file in sacctmgr-event.txt sacctmgr-event-P.txt; do
        show nodes "$MINI/recommended.txt" "$MINI/$file" --strict --since 2026-12-25T11:50 --until 2026-12-25T11:51:40
        expect node=c02 down_share=0.04
        expect node=c01 down_share=0
    done
}

test_all_columns_with_commas_or_line_breaks_lose_no_job() {
    show jobs "$MINI/all-comma.txt" --strict
    expect job_id=26 mem_used_bytes=$((232840 * 1024)) 'node_list=c[01,03]'
    # Its ResvCPURAW counts up to the year 2106.
    expect job_id=48 state=CANCELLED wait_s=
    show jobs "$MINI/all-X.txt" --strict
    expect job_id=31 state=COMPLETED
}

test_dumps_that_lose_something_say_what() {
    show efficiency "$MINI/all-X.txt" || true
    has errors 'as with sacct -X'
    show jobs "$MINI/window-P-T.txt"
    has errors 'as with sacct -T'
    { echo "$HEADER" && for i in 1 2 3 4 5; do
        echo "$i|COMPLETED|2025-02-2${i}T08:00:00|2025-03-01T00:00:00|2025-03-01T01:00:00|01:00:00|1"
    done; } >clipped
    show jobs clipped
    has errors 'as with sacct -T'
    printf '%s\n' 'JobID|State|Submit|ConsumedEnergy' '1|COMPLETED|1740816000|0.00G' >units
    show jobs units
    has errors 'sacct --units'
    expect '' energy_reported_j=
    show jobs "$MINI/window-P.txt" "$MINI/recommended.txt" "$MINI/few-fixed.txt"
    lacks errors 'with sacct -'
}

test_a_log_read_in_the_wrong_zone_says_so() {
    printf '%s\n' "$HEADER" '1|COMPLETED|2025-03-30T01:00:00|2025-03-30T01:30:00|2025-03-30T03:30:00|01:00:00|1' >spring
    show jobs spring
    has errors 'spring:2: End - Start is an hour off Elapsed'
    show jobs spring --log-tz CET-1CEST,M3.5.0,M10.5.0/3
    lacks errors 'an hour off'
    expect '' start=2025-03-30T00:30:00Z end=2025-03-30T01:30:00Z
}

test_a_job_that_two_zones_put_there_twice_is_noticed() {
    show usage "$MINI/jobcomp-filetxt.log" "$MINI/recommended.txt" --log-tz EST5
    has errors 'is there twice, 5 h'
    show usage "$MINI/jobcomp-filetxt.log" "$MINI/recommended.txt"
    lacks errors twice
}

test_tasks_that_an_export_gives_one_id_stay_apart() {
    printf '%s\n' job_id,submit_time,start_time,run_time,state 7,1740816000,17408160{10,10,20},5,COMPLETED \
        8,1740816000,1740816030,5,COMPLETED{,} >export.csv
    show waits export.csv export.csv --by none
    expect '' jobs=4 mean_s=17.5
}

test_a_spreadsheets_numbers_days_and_totals() {
    printf '%s\n' 'JobID;Submit;Start;Elapsed;NCPUS' '1.0;45717,25;45717,5;12,5;1,024' '2.0;45717;45718;99,825.0;2' \
        'Total;;;99837,5;1026' >sheet.csv
    show jobs sheet.csv
    expect_rows 2
    expect job_id=1 submit=2025-03-01T06:00:00Z wait_s=21600 elapsed_s=12.5 cpus=1024
    expect job_id=2 wait_s=86400 elapsed_s=99825
    has errors 'sheet.csv:4: no time and no state'
}

test_day_and_month_are_never_guessed() {
    printf '%s\n' 'JobID,Submit,State' '1,01/03/2025 08:00,COMPLETED' >dates.csv
    refuses 1 'input.date_order=dmy or mdy' show jobs dates.csv
    show jobs dates.csv --set input.date_order=mdy
    expect '' submit=2025-01-03T08:00:00Z
    echo '2,13/03/2025 08:00,COMPLETED' >>dates.csv
    show jobs dates.csv
    expect job_id=1 submit=2025-03-01T08:00:00Z
}

test_logs_without_a_header_or_with_their_own_names() {
    echo '5_1|6|c|cpu|normal|acct|grp|10|ann|11|2025-03-01T08:00:00|2025-03-01T08:00:00|2025-03-01T08:01:00|2025-03-01T09:01:00|01:00:00|0:0|COMPLETED|1|4|4|2Gc|cpu=4|cpu=4|02:00:00|n1|a|b' >xdmod
    show jobs xdmod --strict
    expect job_id=5_1 user=ann wait_s=60 mem_req_bytes=$((8 << 30)) 'name=a|b'
    echo '1740816000;1740816009;3' >bare
    show jobs bare --input-columns Submit,Start,NCPUS
    expect '' wait_s=9 cpus=3
    { echo 'came;went;NCPUS' && cat bare; } >named
    show jobs named --map Submit=came --map Start=went
    expect '' wait_s=9 cpus=3
    show jobs "$INPUTS/two-jobs.swf" --strict
    expect job_id=1 submit=2025-03-01T08:00:00Z wait_s=10 cpus=4 cpu_eff=0.5
    expect job_id=2 state=CANCELLED start=
}

test_a_file_of_only_bad_rows_fails_even_beside_a_good_one() {
    printf '%s\n' "$HEADER" '1|COMPLETED|soon|later|never|1|1' >bad
    refuses 1 'bad: no usable job row' show jobs "$INPUTS/waits.txt" bad
}

test_past_a_limit_the_refusal_names_it() {
    printf '%s\n' 'JobID|State|Submit|NodeList' '1|COMPLETED|1740816000|n[1-999999999]' \
        '2|COMPLETED|9999-01-01T00:00:00|n1' '3_[1-999999999]|PENDING|1740816000|None assigned' >limits
    echo 'NodeName=n[1-999999999] CPUs=1' >nodes.conf
    echo 'NodeName=n1 CPUs=1' >>nodes.conf
    show jobs limits nodes.conf
    expect_rows 1
    has errors 'limits:2: NodeList is past the limit of 200,000 hosts'
    has errors 'limits:3: Submit is past the limit of the years 1970 to 2099'
    has errors 'limits:4: an array of over 10,000,000 tasks'
    has errors 'nodes.conf:1: a list of hosts is past the limit'
    { echo "$HEADER" && head -c 40000000 /dev/zero | tr '\0' 1; } >long
    refuses 1 'a line is longer than the limit of 16 MB' show jobs long
}

test_a_point_that_may_mark_thousands_is_not_read_silently() {
    printf '%s\n' 'JobID;State;Submit;ElapsedRaw' '1;COMPLETED;1740816000;60' '2;COMPLETED;1740816000;3.600' >log
    show jobs log
    has errors "log:3: a point is read as a decimal mark"
    sed -i 's/3\.600/3600.0/' log
    show jobs log
    lacks errors 'decimal mark'
    printf '%s\n' 'job_id;gpu_util;gpu_mem_used_mb' '1;45,5;20.480' >gpus
    printf '%s\n' 'NODELIST|CPUS|MEMORY' 'n1|8|16.000' >nodes
    show jobs log gpus nodes
    has errors "gpus:2: a point is read as a decimal mark"
    has errors "nodes:2: RealMemory is unreadable ('16.000')"
}

test_memory_that_still_has_slurms_per_cpu_flag_is_for_each_cpu() {
    printf '%s\n' 'JobID|Submit|Start|End|NNodes|NCPUS|ReqMem' \
        "1|1740787200|1740787200|1740790800|1|4|$((2 ** 31 + 2048))Mn" \
        '2|1740787200|1740787200|1740790800|2|8|9223372036854776832Mn' >log
    show jobs log --strict
    expect job_id=1 mem_req_bytes=$((8 << 30))
    expect job_id=2 mem_req_bytes=$((8 << 30))
}

test_a_tables_own_words_for_states_cost_no_job() {
    printf '%s\n' job,state,cpu_num,submit_time,wait_time,run_time,outcome 1,0,16,1740787200,60,3600,Pass \
        2,0,16,1740787200,60,7200,Killed 3,0,16,1740787200,60,3600,F >log
    tr , '|' <log >piped
    for file in log piped; do
        show usage $file --by none
        expect '' jobs=3 cpu_hours=64
        show jobs $file --map State=outcome
        expect job_id=1 state=COMPLETED
        expect job_id=2 state=
        has errors "$file:3: State is a word that Slurm does not use"
    done
    show jobs log --map State=outcome --set states.killed=CANCELLED --set states.F=COMPLETED --strict
    expect job_id=2 state=CANCELLED
    expect job_id=3 state=COMPLETED
    refuses 2 "one of Slurm's job states" show jobs log --set states.Killed=gone
}

test_a_map_is_obeyed_or_refused() {
    printf '%s\n' 'JobID|Submit|Start|ElapsedRaw|AllocTRES|took|slots' '1|1740787200|1740787200|60|cpu=8|3600|2' >log
    show usage log --by none --map Elapsed=took --map NCPUS=slots
    expect '' cpu_hours=2
    tail -n 1 log >bare
    show usage bare --by none --input-columns JobID,Submit,Start,a,b,c,d --map Elapsed=c --map NCPUS=d
    expect '' cpu_hours=2
    refuses 2 'same field or column' show jobs log --map NCPUS=slots --map AllocCPUS=took
    refuses 2 'same field or column' show jobs log --map NCPUS=slots --map NNodes=slots
    refuses 2 'follow from its Submit and Start' show jobs log --map WaitTime=took
    refuses 2 'that qwatt reads' show jobs log --map UserCPU=took
    qwatt ingest log --db store --quiet
    for source in store "$INPUTS"/{two-jobs.swf,sacct-24.11.json,pbs.log,mini-cluster/jobcomp-filetxt.log}; do
        refuses 2 'applies to none of the sources' show jobs "$source" --map NCPUS=slots
    done
}

test_delimited_rows_under_a_fixed_width_header_are_read() {
    {
        printf '%12s %6s %19s %19s %8s\n' JobID UID Start End NNodes
        echo '------------ ------ ------------------- ------------------- --------'
        printf '%-12s %6s %19s %19s %8s\n' 1 7 2025-03-01T01:00:00 2025-03-01T02:00:00 1
        printf '2\t7\t2025-03-01T01:00:00\t2025-03-01T02:00:00\t2\n'
        echo '3|7|2025-03-01T01:00:00|2025-03-01T02:00:00|4'
        echo '4 7 2025-03-01T01:00:00 2025-03-01T02:00:00 8'
    } >log
    show usage log --by none --strict
    expect '' jobs=4 node_hours=15
}

test_each_json_document_describes_its_own_cluster() {
    local node='"nodes": [{"name": "n1", "cpus": %d}], "meta": {"slurm": {"cluster": "%s"}}'
    printf '%s\n' 'JobID|Cluster|Submit|Start|End|NCPUS|NodeList' \
        '1|east|1740787200|1740787200|1740790800|1|n1' '1|west|1740787200|1740787200|1740790800|1|n1' >log
    # shellcheck disable=SC2059
    printf "CLUSTER: %s\n{$node}\n" east 8 east west 64 east >headed
    # shellcheck disable=SC2059
    printf "{$node}\n" 8 east 64 west >joined
    for file in headed joined; do
        show nodes log $file
        expect cluster=east cpus=8
        expect cluster=west cpus=64
    done
    echo 'CLUSTER: north' >>headed
    refuses 1 'cut short' show nodes log headed
    show jobs "$INPUTS/sacct-24.11.json"
    mv table whole
    jq -c '.jobs[]' "$INPUTS/sacct-24.11.json" >lines
    show jobs lines
    same table whole
}

test_a_step_with_a_time_limit_and_no_id_is_no_job() {
    printf '%s\n' 'JobName|Submit|Start|End|NCPUS|Timelimit|User' \
        'fit|1740960000|1740963600|1740967200|8|02:00:00|ann' 'solver|1740963600|1740963600|1740967200|8|01:30:00|' \
        'nameless|1740960000|1740963600|1740967200|1|01:30:00|' >log
    show usage log --by none
    expect '' jobs=2 cpu_hours=9
}
