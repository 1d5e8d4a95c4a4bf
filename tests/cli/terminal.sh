# shellcheck shell=bash
# Text for people: its width, the choice of rows and columns, and what comes first.
RUN=$ROOT/tests/lab/runs/today

widest() { LC_ALL=C.UTF-8 wc -L <"$1"; }

test_every_table_fits_the_terminal_and_says_what_it_left_out() {
    for name in $(qwatt show --format csv | sed '1d; s/,.*//'); do
        qwatt show "$name" "$INPUTS/mini-cluster/recommended.txt" >text 2>errors || continue
        [ "$(widest text)" -le 100 ] || die "$name is $(widest text) wide"
    done
    COLUMNS=60 qwatt show energy "$RUN/jobs.sacct.gz" >text 2>errors
    [ "$(widest text)" -le 60 ]
    has errors 'Left out for lack of room: '
    COLUMNS=60 qwatt show energy "$RUN/jobs.sacct.gz" --columns all >text 2>errors
    [ "$(widest text)" -gt 100 ]
    lacks errors 'lack of room'
}

test_columns_sort_and_top_work_in_every_format() {
    printf '%s\n' 'JobID|User|State|ElapsedRaw|NCPUS' '1|ann|COMPLETED|3600|9' '2|bob|COMPLETED|3600|100' '3|cat|COMPLETED|3600|20' >log
    show usage log --by user --columns user,cpu_hours --sort -cpu_hours --top 2
    same table <(printf '%s\n' user,cpu_hours bob,100 cat,20)
    [ "$(qwatt show usage log --by user --sort cpu_hours --top 1 --format json | jq -c '[.rows[].user]')" = '["ann"]' ]
    refuses 2 cpu_hours show usage log --sort cpu_hour
}

test_a_what_if_of_one_change_takes_thirty_lines_at_most_and_repeats_no_note() {
    qwatt whatif "$SAMPLE" --change partition.gpu.nodes=+1:g07 >text 2>&1
    [ "$(wc -l <text)" -le 30 ]
    [ -z "$(grep '^qwatt: ' text | sort | uniq -d)" ]
}

test_the_samples_actions_name_what_was_planted_and_are_ranked_by_their_share() {
    show actions "$SAMPLE"
    for planted in 'node c05' 'CPUs in batch' 'like g07' 'like m05' u064; do has table "$planted"; done
    qwatt show actions "$SAMPLE" --format json | jq -e '[.rows[].share] | . == (sort | reverse)'
}

test_a_cluster_with_no_queue_and_no_failure_gets_no_action_about_them() {
    awk 'BEGIN { print "JobID|User|Partition|State|Submit|Start|End|NCPUS"
        for (i = 1; i <= 2000; i++) printf "%d|u%d|p|COMPLETED|%d|%d|%d|4\n", i, i % 7, 1.7e9 + i * 1800, 1.7e9 + i * 1800, 1.7e9 + i * 1800 + 3000 }' >log
    show actions log
    expect_rows 0
}
