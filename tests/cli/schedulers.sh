# shellcheck shell=bash
# The accounting files of Grid Engine, LSF and PBS, written here from each format's manual.
T=1740787200 # 2025-03-01 00:00 UTC
GB=1073741824

# One line of Grid Engine's, with NAME=VALUE for what differs. Times are seconds from T.
ge() {
    local host=n1 name=sim job=1 account=sge submit=0 start=100 end=1100 failed=0 status=0 slots=1 task=0 \
        cpu=500.0 category=NONE pe_task=NONE vmem=$GB project=NONE ms='' more=''
    (($#)) && local "$@"
    echo "all.q:$host:staff:u1:$name:$job:$account:0:$((T + submit))$ms:$((T + start))$ms:$((T + end))$ms:$failed:$status:$((end - start))$ms:1.0:2.0:1024:0:0:0:0:0:0:0:0:0:0:0:0:0:0:$project:dept:NONE:$slots:$task:$cpu:0.1:0.2:$category:0.000000:$pe_task:$vmem:0:0$more"
}

# The same as version 9's JSON. `group` is what holds its use, and `more` other members.
ge_json() {
    local job=1 host=n1 failed=0 status=0 slots=1 task=0 cpu=500.0 category='' group=eusage more=''
    (($#)) && local "$@"
    echo "{\"job_number\":$job,\"task_number\":$task,\"start_time\":$((T + 100))999999,\"end_time\":$((T + 1100))000001,\"owner\":\"u1\",\"group\":\"staff\",\"account\":\"sge\",\"qname\":\"all.q\",\"hostname\":\"$host\",\"slots\":$slots,\"job_name\":\"a:\\\"b\",\"submission_time\":${T}000000,$more\"category\":\"$category\",\"failed\":$failed,\"exit_status\":$status,\"usage\":{\"rusage\":{\"ru_maxrss\":1},\"$group\":{\"cpu\":$cpu,\"maxvmem\":9e9,\"maxrss\":$GB.0}}}"
}

# The same for LSF 10.1. With tail='' it is LSF 5's, and with event='' too, OpenLava's.
lsf() {
    local job=1 cpus=1 start=$((T + 100)) end=1100 request='' asked=0 hosts='1 "n1"' status=64 name=sim wait_status=0 \
        index=0 reason=0 limit=-1 ran=1000 joules=0.0 ineligible=-1 tail=yes version=10.1 event='"" ' slots=''
    (($#)) && local "$@"
    echo -n "\"JOB_FINISH\" \"$version\" $((T + end)) $job 500 0 $cpus $T 0 0 $start \"u1\" \"normal\" \"$request\" \"\" \"\" \"login\" \"/a b\" \"\" \"\" \"\" \"f\" $asked $hosts $status 60.0 \"$name\" \"echo \"\"a\"\" 1 \"\"\" 400.0 100.0 1 0 -1 0 0 0 0 0 0 0 -1 0 0 0 0 0 -1 \"\" \"p1\" $wait_status 1 \"\" $event$index 1048576 0 \"\" \"\""
    echo "${tail:+ \"\" \"\" 0 \"\" $reason \"\" -1 \"\" \"\" \"\" \"\" -1 \"\" \"\" 0 \"\" 0 \"\" \"\" 1 1032 \"0\" 0 $limit 4194304 10 \"select[type == any] $request\" \"\" -1 \"\" -1 0 \"\" 0 0 \"\" $ran \"/\" 0 \"\" $joules 0.00 0.00 0.00 0.00 ${slots:-$hosts} $ineligible 0 0 0 0 0}"
}

# pbs TYPE ID START END KEY=VALUE...
pbs() {
    echo "03/01/2025 12:00:00;$1;$2.head;user=u1 group=staff queue=work ctime=$T qtime=$T etime=$T start=$((T + $3)) end=$((T + $4)) ${*:5}"
}

test_grid_engine_jobs_have_their_requests_and_use() {
    {
        echo '# Version: 8.1.9'
        ge slots=4 cpu=3000 project=p1 'category=-U a -l gpu=2,h_rt=2000,h_vmem=2G -soft -l gpu=8 -pe smp 4'
        ge job=2 account=grant 'category=-l mem_free=1g -I y'
        ge job=3
    } >log
    show jobs log
    expect job_id=1 user=u1 account=p1 partition=all.q state=COMPLETED wait_s=100 elapsed_s=1000 cpus=4 gpus=2 \
        node_list=n1 mem_req_bytes=$((8 * GB)) mem_eff=0.125 cpu_eff=0.75 time_eff=0.5
    expect job_id=2 account=grant mem_req_bytes=1000000000 gpus=0
    expect job_id=3 account=staff mem_req_bytes= timelimit_s=
    has errors maxvmem
    show usage log --by interactive
    expect interactive=true jobs=1
}

test_univa_has_milliseconds_and_says_who_was_deleted() {
    {
        ge ms=999 'more=:NONE:NONE:4096:0:login:/home:qsub -l h_rt=1:00:00 x:1000.0:0'
        ge ms=000 job=2 failed=100 status=137 more=:NONE:u1@login:0:0:login:/home:qsub
        ge ms=000 job=3 failed=100 status=137 more=:NONE:NONE:0:0:login:/home:qsub
    } >log
    show jobs log
    expect job_id=1 submit=2025-03-01T00:00:00Z elapsed_s=1000 mem_used_bytes=4096
    expect job_id=2 state=CANCELLED exit_code=0:9
    expect job_id=3 state=FAILED
}

test_grid_engine_9_writes_json_lines() {
    {
        ge_json host=n2 slots=4 cpu=2500 'more="pe_taskid":"1.n2",'
        ge_json slots=4 'more="pe_taskid":"NONE","project":"p1","arid":7,' 'category=-scope global -hard -l gpu=2,h_rt=2000'
        ge_json job=2 task=3 group=usage
        ge_json job=3 failed=37 'more="deleted_by":"u1@login",'
        ge_json job=4 | cut -c -200
    } >accounting.jsonl
    show jobs accounting.jsonl
    expect_rows 3
    expect job_id=1 'name=a:"b' account=p1 wait_s=100 elapsed_s=1000 cpus=4 gpus=2 'node_list=n[1-2]' cpu_eff=0.75 \
        time_eff=0.5 mem_used_bytes=$((2 * GB))
    expect job_id=2_3 account=staff cpu_used_s=500 mem_used_bytes=$GB
    expect job_id=3 state=CANCELLED
    has errors 'accounting.jsonl:5: not a whole record'
    ge_json 'more="type":"acct",' >reporting.jsonl
    refuses 1 'not in any format' show jobs reporting.jsonl
}

test_gpus_under_a_sites_own_name_are_missing_and_not_zero() {
    { ge 'category=-l gpu_v100=2' && ge job=2 'category=-l gpu_c=7,gpus=1' && ge job=3 'category=-l gpu_v100=0'; } >ge.log
    { lsf 'request=rusage[gpu_v100=2]' && lsf job=2 'request=rusage[ngpus=1:gpu_c=7]' && lsf job=3; } >lsf.log
    {
        pbs E 1 0 9 Resource_List.gpu_v100=2
        pbs E 2 0 9 Resource_List.gpu_c=7 Resource_List.ngpus=1
        pbs E 3 0 9 Resource_List.gpu_v100=0
    } >pbs.log
    for file in ge.log lsf.log pbs.log; do
        show jobs $file
        expect job_id=1 gpus=
        expect job_id=2 gpus=1
        expect job_id=3 gpus=0
        has errors "$file:1: a resource may be GPUs"
    done
}

test_grid_engine_endings_become_states() {
    {
        ge job=1 status=2
        ge job=2 failed=100 status=137 'category=-l h_rt=1000'
        ge job=3 failed=37 status=137 'category=-l h_rt=9000,h_vmem=1G'
        ge job=4 failed=100 status=137
        ge job=5 failed=100 status=139
        ge job=6 failed=26 start=-$T end=-$T
        ge job=7 failed=100 status=138 'category=-l h_rt=1300,s_rt=1000'
    } >log
    show jobs log
    expect job_id=1 state=FAILED exit_code=2:0
    expect job_id=2 state=TIMEOUT
    expect job_id=3 state=OUT_OF_MEMORY
    expect job_id=4 state=CANCELLED
    expect job_id=5 state=FAILED exit_code=0:11
    expect job_id=6@0 state=FAILED start= wait_s= elapsed_s=
    expect job_id=7 state=TIMEOUT timelimit_s=1000
}

test_what_grid_engine_reserved_is_not_taken_for_use() {
    {
        ge job=1 slots=4 cpu=3990
        ge job=2 slots=4 cpu=4000
        ge job=3 slots=4 cpu=4004 failed=100 status=137
    } >log
    show jobs log
    expect job_id=1 cpu_used_s=3990 mem_used_bytes=$GB
    expect job_id=2 cpu_used_s=3 mem_used_bytes=$((GB / 1024))
    expect job_id=3 cpu_used_s=
    has errors ACCT_RESERVED_USAGE
}

test_colons_in_a_jobs_own_text_move_no_field() {
    ge name=a:7:b account=x:y job=9 slots=2 'category=-l h_rt=1:00:00,arch=a:b' >log
    ge name=c:d account=42 job=10 >>log
    show jobs log
    expect job_id=9 name=a:7:b account=x:y cpus=2 timelimit_s=3600 mem_used_bytes=$GB
    expect job_id=10 name=c:d account=42 wait_s=100
}

test_parallel_tasks_join_their_job_and_array_tasks_stay_apart() {
    {
        ge host=n2 slots=8 pe_task=1.n2 cpu=3000 submit=-$T
        ge host=n3 slots=8 pe_task=1.n3 cpu=2500 submit=-$T
        ge slots=8
        ge job=2 task=1
        ge job=2 task=2
    } >log
    show jobs log
    expect_rows 3
    expect job_id=1 nodes=3 'node_list=n[1-3]' cpus=8 cpu_used_s=6000 mem_used_bytes=$((3 * GB))
    expect job_id=2_2 array_index=2
}

test_reruns_stay_apart_however_the_file_is_cut_or_repeated() {
    ge failed=25 status=99 >first
    ge start=1500 end=4500 >second
    cat first second >log
    show jobs log
    expect "job_id=1@$((T + 1100))" state=REQUEUED wait_s=100
    expect job_id=1 state=COMPLETED wait_s=400
    cat log log >twice
    qwatt ingest second --db store 2>errors
    qwatt ingest log --db store 2>errors
    for sources in 'second first' 'twice first' store; do
        read -ra files <<<"$sources"
        show usage "${files[@]}"
        expect '' jobs=2 cpu_hours=1.11111111
    done
}

test_lsf_jobs_have_their_requests_and_use() {
    {
        lsf cpus=3 'asked=2 "x" "y"' 'hosts=3 "n1" "n1" "n2"' 'name=say ""hi"" now' limit=4000 joules=7200.0 ineligible=40 \
            'request=rusage[mem=2048.00:ngpus_physical=2.00]'
        lsf job=2 cpus=32 'hosts=2 "16*n1" "16*n2"' 'request=rusage[mem=1GB/task]' index=3 'name=a[3]' ran=400
        lsf job=3 tail= 'request=rusage[mem=512]' status=32 wait_status=512
    } >log
    show jobs log
    expect job_id=1 user=u1 account=p1 partition=normal state=COMPLETED 'name=say "hi" now' cpus=3 nodes=2 gpus=4 \
        wait_s=60 held_s=40 time_eff=0.25 cpu_used_s=500 mem_eff=0.25 energy_reported_j=7200
    expect job_id=2_3 name=a cpus=32 'node_list=n[1-2]' mem_req_bytes=$((32 * GB)) elapsed_s=400 timelimit_s= energy_reported_j=
    expect job_id=3 state=FAILED exit_code=2:0 mem_req_bytes=$((GB / 2))
}

test_openlava_and_older_lsfs_have_other_fields() {
    {
        lsf version=2.0 tail= event= index=4
        lsf job=2 version=2.0 tail= event= 'asked="clean up" 0'
        lsf job=3 version=7.06
        lsf job=4 version=9.12 limit=4000 joules=7200.0 | sed 's/ 0.00 0.00 .*//'
    } >log
    show jobs log --strict
    expect job_id=1_4 state=COMPLETED account=p1 cpu_used_s=500 mem_used_bytes=$GB
    expect job_id=2 node_list=n1 mem_used_bytes=$GB
    expect job_id=3 cpu_used_s=500 mem_used_bytes=
    expect job_id=4 timelimit_s=4000 energy_reported_j=7200
}

test_an_lsf_task_can_hold_several_slots() {
    lsf 'slots=4 "n1" "n1" "n1" "n1"' 'request=rusage[mem=1024/task] affinity[core(4)]' ineligible=40 >log
    show jobs log
    expect '' cpus=4 cpus_req=1 cpu_eff=0.125 mem_req_bytes=$GB wait_s=60
}

test_lsf_endings_become_states() {
    {
        echo "\"JOB_RESIZE\" \"10.1\" $T 1"
        lsf job=1 status=32 reason=5 wait_status=35840
        lsf job=2 status=32 reason=16 wait_status=9
        lsf job=3 status=32 reason=14 start=0 hosts=0
        lsf job=4 status=32 wait_status=256
        lsf job=4 start=$((T + 1300)) end=2300
    } >log
    show jobs log
    expect job_id=1 state=TIMEOUT exit_code=140:0
    expect job_id=2 state=OUT_OF_MEMORY exit_code=0:9
    expect job_id=3 state=CANCELLED start= cpus_req=1
    expect job_id=4 state=FAILED
    expect "job_id=4@$((T + 2300))" state=COMPLETED wait_s=200
}

test_pbs_professional_jobs_have_their_requests_and_use() {
    show jobs "$INPUTS/pbs.log"
    expect_rows 2
    expect job_id=7 account=p1 partition=work wait_s=1800 held_s=1800 cpus=8 'node_list=n[1-2]' gpus=2 cpu_eff=0.75 mem_eff=0.25
    expect job_id=8 account=g state=TIMEOUT
    pbs E 1 0 3600 'jobname="a;b queue=x" project=p2 exec_host=n1/0*2 Exit_status=0 resources_used.energy=0.5' >log
    show jobs log
    expect '' 'name=a;b queue=x' partition=work account=p2 energy_reported_j=1800000
}

test_torque_has_its_own_hosts_requests_and_codes() {
    {
        pbs E 1 0 100 'jobname=two words exec_host=n1/0-2,5+n2/0+n2/1 Resource_List.nodes=1:ppn=4:gpus=2+n2:ppn=2' \
            'Resource_List.pmem=1gb Exit_status=-11 resources_used.cput=300 resources_used.energy_used=0'
        pbs E 2 0 100 Exit_status=-10 exec_gpus=n1-gpu/0+n1-gpu/1 resources_used.energy_used=500
        pbs E 3 0 100 Exit_status=271 Resource_List.walltime=00:01:30
        pbs E 4 0 100 Exit_status=271 Resource_List.walltime=01:00:00
        echo '03/01/2025 12:00:00;D;5.head;requestor=u1@login'
        pbs E 5 0 100 Exit_status=143
        pbs E 6 0 100 Exit_status=143
    } >log
    show jobs log
    expect job_id=1 'name=two words' state=TIMEOUT cpus=6 nodes=2 gpus=2 mem_req_bytes=$((6 * GB)) cpu_eff=0.5 energy_reported_j=
    expect job_id=2 state=OUT_OF_MEMORY gpus=2 energy_reported_j=500
    expect job_id=3 state=TIMEOUT
    expect job_id=4 state=CANCELLED exit_code=0:15
    expect job_id=5 state=CANCELLED
    expect job_id=6 state=FAILED
}

test_pbs_times_and_sizes_that_are_not_what_they_seem() {
    {
        pbs E 1 0 1000 Exit_status=0 exec_host=n1/0 Resource_List.walltime=6000 resources_used.cput=2400 resources_used.walltime=3000
        pbs E 2 -$T 1000 Exit_status=0 exec_host=n1/0 resources_used.walltime=00:10:00
        pbs E 3 0 1000 Exit_status=0 exec_host=login/0 Resource_List.ncpus=1 Resource_List.nodect=1 Resource_List.mppwidth=64 \
            Resource_List.mppdepth=2 Resource_List.mppnppn=16 resources_used.cput=6 resources_used.mem=4mb
        pbs E 4 0 1000 Exit_status=0 exec_host=n1/0-7 Resource_List.procs=8
    } >log
    show jobs log
    expect job_id=1 elapsed_s=1000 cpu_eff=0.8 time_eff=0.5
    has errors 'log:1: walltime is longer'
    expect job_id=2 state=COMPLETED wait_s=400 elapsed_s=600
    expect job_id=3 cpus=128 nodes=4 node_list= cpu_used_s= mem_used_bytes=
    expect job_id=4 cpus_req=8
}

test_pbs_counts_each_run_and_each_array_task_once() {
    {
        pbs S 1 100 0
        pbs R 1 100 1000 Exit_status=-11 run_count=1
        pbs E 1 1500 2000 Exit_status=0 run_count=2
        pbs E '2[0]' 0 100 Exit_status=0
        pbs E '2[1]' 0 100 Exit_status=0
        pbs E '2[]' 0 100 Exit_status=0
        pbs R 3 100 200 Exit_status=-14 run_count=1
        pbs E 3 100 900 Exit_status=-14 run_count=1
    } >log
    show jobs log
    expect_rows 5
    expect "job_id=1@$((T + 1000))" state=REQUEUED elapsed_s=900
    expect job_id=1 wait_s=500
    expect job_id=2_0 array_index=0
    expect "job_id=3@$((T + 200))" state=NODE_FAIL
}

test_a_cut_line_is_rejected_by_file_and_line() {
    { ge && ge job=2 | cut -c -90; } >ge.log
    { lsf && lsf job=2 | cut -c -150; } >lsf.log
    { pbs E 1 0 9 Exit_status=0 && pbs E 2 0 9 | cut -c -90; } >pbs.log
    for file in ge.log lsf.log pbs.log; do
        show jobs $file
        expect_rows 1
        refuses 1 $file:2 show jobs $file --strict
    done
}

test_pbs_gpus_in_each_form_that_sites_log() {
    {
        pbs E 1 0 100 Resource_List.nodect=2:ppn=24:gpu=4
        pbs E 2 0 100 Resource_List.nodes=1:ppn=4:gpu=2
        pbs E 3 0 100 Resource_List.gpu=3
        pbs E 4 0 100 Resource_List.select=2:ncpus=8:ngpus=2+ncpus=4:ngpus=1
        pbs E 5 0 100 'exec_vnode=(n1:ncpus=8:ngpus=2)+(n2:ncpus=8:ngpus=4)'
        pbs E 6 0 100 Resource_List.select=1:ncpus=8:v100_gpu=2
        pbs E 7 0 100 Resource_List.nodect=1 Resource_List.nodes=gpu:ppn=2
    } >log
    show jobs log --strict
    expect job_id=1 gpus=8 cpus=48 nodes=2
    expect job_id=2 gpus=2
    expect job_id=3 gpus=3
    expect job_id=4 gpus=5 cpus=20
    expect job_id=5 gpus=6
    expect job_id=6 gpus=
    expect job_id=7 gpus=0
}

test_a_sites_own_pbs_resources_can_be_mapped() {
    pbs E 1 0 3600 resources_used.x-site-energy=1800000 Resource_List.a100_gpus=2 >log
    show jobs log
    expect '' energy_reported_j= gpus=
    has errors "may be energy, and is not read"
    show jobs log --map ConsumedEnergyRaw=resources_used.x-site-energy --map NGPUS=Resource_List.a100_gpus
    expect '' energy_reported_j=1800000 gpus=2
    lacks errors 'may be'
}

test_lsf_leaves_out_suspension_without_an_effective_request() {
    lsf start=$T end=36000 ran=7200 hosts='1 "4*n1"' | sed 's/"select[^"]*"/""/' >log
    show usage log --by none
    expect '' cpu_hours=8
}

test_a_job_may_use_more_than_its_slots_but_not_more_than_its_node() {
    { ge slots=8 && ge job=2 cpu=6000 && ge job=3 cpu=60000; } >log
    show jobs log
    expect job_id=2 cpu_eff=6
    expect job_id=3 cpu_eff=
}
