# shellcheck shell=bash
# Output files: each replaces the earlier one whole or not at all, and nothing else is touched.

# on_full_disk KIB ARGUMENT...: qwatt fails, since no file can grow past that size.
on_full_disk() {
    local limit=$1 status=0
    shift
    (ulimit -f "$limit" && qwatt "$@" 2>&1) | cat >errors || status=$?
    [ $status = 1 ] || die "qwatt $*: exit $status on a full disk: $(cat errors)"
    has errors 'cannot write'
}

# Forty jobs of one CPU each, which queue for two CPUs.
queue_log() {
    echo 'JobID|User|Partition|State|Submit|Start|End|NCPUS|Timelimit'
    awk 'BEGIN { for (i = 0; i < 40; i++) { at = 1740787200 + int(i / 2) * 600
        print i + 1 "|ann|batch|COMPLETED|1740787200|" at "|" at + 600 "|1|00:20:00" } }'
}

WHATIF=(whatif log --set replay.runs=1 --set replay.policy=easy --quiet -o out)

test_on_a_full_disk_whatif_keeps_its_earlier_files() {
    queue_log >log
    qwatt "${WHATIF[@]}" --change cpus=+1 >/dev/null
    cp -r out before
    on_full_disk 0 "${WHATIF[@]}" --change cpus=+2
    same before out
    # Now the table and the script fit, but not the image.
    on_full_disk 5 "${WHATIF[@]}" --change cpus=+2
    same before/whatif-waits.svg out/whatif-waits.svg
    [ "$(ls -A before)" = "$(ls -A out)" ]
}

test_on_a_full_disk_a_report_keeps_the_earlier_one() {
    qwatt report "$INPUTS/usage.txt" -o out --quiet
    cp -r out before
    for limit in 0 6; do
        on_full_disk $limit report "$INPUTS/waits.txt" -o out --quiet
        same before out
    done
}

idle_gpu_log() {
    echo 'JobID|User|State|Start|ElapsedRaw|AllocTRES|TRESUsageInTot'
    for i in 1 2 3 4; do
        echo "$i|$1|COMPLETED|$((1740787200 + i * 86400))|7200|gres/gpu=1|"
        echo "$i.batch||COMPLETED|$((1740787200 + i * 86400))|7200|gres/gpu=1|gres/gpuutil=5"
    done
}

test_earlier_drafts_stay_unless_all_the_new_ones_can_be_written() {
    idle_gpu_log ann >ann.log
    idle_gpu_log bob >bob.log
    qwatt letters ann.log -o out --quiet
    echo mine | tee out/bob.eml >out/notes.txt
    cp -r out before
    on_full_disk 0 letters ann.log -o out --replace
    same before out
    refuses 1 'is in the way' letters bob.log -o out --replace
    same before out
    rm out/bob.eml
    qwatt letters bob.log -o out --replace --quiet
    [ "$(cd out && find . -type f | sort | xargs)" = './bob.eml ./letters.csv ./notes.txt' ]
}

test_a_replaced_file_keeps_its_mode_and_a_link_stays_a_link() {
    queue_log >log
    mkdir out elsewhere
    ln -s ../elsewhere/table.csv out/whatif.csv
    (umask 027 && qwatt "${WHATIF[@]}" --change cpus=+1 >/dev/null)
    [ "$(stat -c %a elsewhere/table.csv)" = 640 ]
    chmod 604 elsewhere/table.csv
    qwatt "${WHATIF[@]}" --change cpus=+2 >/dev/null
    [ -L out/whatif.csv ]
    has elsewhere/table.csv cpus=+2
    [ "$(stat -c %a elsewhere/table.csv)" = 604 ]
    qwatt report log -o report --quiet
    chmod 600 report/tables/jobs.csv
    mv report/index.html elsewhere
    ln -s ../elsewhere/index.html report
    qwatt report log -o report --quiet --seed 7
    [ "$(stat -c %a report/tables/jobs.csv)" = 600 ]
    has elsewhere/index.html 'with seed 7'
}

test_a_link_to_standard_output_writes_there() {
    queue_log >log
    mkdir out
    ln -s /dev/stdout out/whatif.csv
    echo first >printed
    qwatt "${WHATIF[@]}" --change cpus=+1 --format csv >>printed
    has printed first
    [ "$(grep -c '^scenario,' printed)" = 2 ]
    [ "$(qwatt "${WHATIF[@]}" --change cpus=+1 --format csv | grep -c '^scenario,')" = 2 ]
}

# After a first report in ./out, on a log with GPUs and with PNG charts.
second_report_removes_only_the_first() {
    local own=(notes.txt tables/mine.csv tables/waits-by-qos.csv tables/old/waits.csv charts/mine.svg charts/waits.pdf)
    mkdir out/tables/old
    for file in "${own[@]}"; do echo mine >"out/$file"; done
    cp out/charts/waits.gp out/charts/waits-wide.gp
    echo annotated >>out/tables/gpu.csv
    touch -d '+1 minute' out/tables/gpu.csv
    qwatt report "$INPUTS/usage.txt" -o out --quiet
    for file in "${own[@]}"; do has "out/$file" mine; done
    has out/tables/gpu.csv annotated
    (cd out && rm "${own[@]}" charts/waits-wide.gp tables/gpu.csv && rmdir tables/old)
    qwatt report "$INPUTS/usage.txt" -o fresh --quiet
    diff -r -x .qwatt-files fresh out
}

test_a_report_removes_what_the_last_one_wrote_and_nothing_else() {
    qwatt report "$INPUTS/mini-cluster/recommended.txt" -o out --charts png --quiet
    second_report_removes_only_the_first
}

test_a_report_with_no_list_of_its_files_is_known_by_its_page() {
    qwatt report "$INPUTS/mini-cluster/recommended.txt" -o out --charts png --quiet
    rm out/.qwatt-files
    second_report_removes_only_the_first
}

test_a_report_does_not_overwrite_a_file_that_no_report_wrote() {
    qwatt report "$INPUTS/usage.txt" -o out --quiet
    echo mine >out/tables/usage-by-state.csv
    cp -r out before
    refuses 1 "usage-by-state.csv' is not from a qwatt report" report "$INPUTS/usage.txt" -o out --by state
    same before out
    mkdir -p mine/tables
    refuses 1 'not from a qwatt report' report "$INPUTS/usage.txt" -o mine
}
