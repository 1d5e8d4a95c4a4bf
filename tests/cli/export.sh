# shellcheck shell=bash
# The feature matrix, and jobs in other tools' formats.

test_the_feature_table_has_a_row_for_each_job() {
    show features "$INPUTS/usage.txt"
    expect job_id=2 wait_s=21600 cpus=8 mem_req=$((16 << 30)) submits_1h=0 submits_3h=1 hour=12 weekday=5 elapsed=7200
    has errors 'not known at submission'
}

test_libsvms_own_tool_trains_on_the_export() {
    qwatt export libsvm "$INPUTS/mini-cluster/recommended.txt" >data 2>errors
    show waits "$INPUTS/mini-cluster/recommended.txt" --by none
    expect '' jobs="$(wc -l <data)" mean_s="$(awk '{ sum += $1 } END { printf "%.7f", sum / NR }' data)"
    svm-train -q -s 3 data model
    has model epsilon_svr
    refuses 1 'no selected job has an energy reading' export libsvm "$INPUTS/usage.txt" --target energy
}

test_no_exported_feature_is_from_after_submission() {
    qwatt export libsvm "$INPUTS/mini-cluster/recommended.txt" >data 2>errors
    has errors ':mem_req '
    lacks errors ':elapsed'
    lacks errors ':priority '
}

test_swf_has_the_formats_fields_and_reads_back() {
    qwatt export swf "$INPUTS/usage.txt" >log.swf 2>errors
    has log.swf '; UnixStartTime: 1740823200'
    has log.swf '2 7200 21600 7200 8 -1 -1 8 -1 2097152 0 2 -1 -1 -1 1 -1 -1'
    show usage log.swf --by none
    expect '' cpu_hours=112 mem_gb_hours=224 users=2
}
