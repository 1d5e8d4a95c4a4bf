# shellcheck shell=bash
# The report's files, and the command line around them.

# Names that mean something to HTML, SQL, gnuplot, a shell, a terminal, a file system or a spreadsheet.
# shellcheck disable=SC2016 # nothing here is meant to expand
hostile_log() {
    local names=('=1+1' '<b>x</b>' '../x' '`touch ran`' "');DROP TABLE records;--" '@a_b^c&#60;%s\n"' $'\e[31mred' '$(touch ran)')
    echo 'JobID|User|Partition|State|Submit|Start|End|NCPUS|NodeList|ConsumedEnergyRaw|JobName'
    for ((i = 0; i < 160; i++)); do
        local name=${names[i % 8]} at=$((1740816000 + i * 5000))
        echo "$i|$name|$name|FAILED|$at|$((at + i * 20))|$((at + 4000))|$((i % 5 + 1))|n$((i % 3))|$((900000 + i))|$name"
    done
}

test_names_from_logs_stay_text_everywhere() {
    hostile_log >log
    qwatt ingest log --db store
    qwatt report store -o out --set drivers.min_jobs=20 --method paper 2>errors
    lacks errors 'could not be drawn'
    lacks out/index.html '<b>x'
    has out/index.html '&lt;b&gt;x&lt;/b&gt;'
    lacks out/report.md '<b>'
    has out/tables/jobs.csv ",'=1+1,"
    [ -z "$(find . -name ran -o -name x -o -name 'x.*')" ]
    xmllint --noout --huge out/charts/*.svg
    has out/charts/waits.svg 'touch ran'
    qwatt show usage store >text
    lacks text $'\e'
    qwatt show usage store --format json | jq -e '.rows | map(.partition) | index("=1+1")'
}

test_a_report_has_its_page_tables_and_charts_that_can_be_drawn_again() {
    qwatt report "$INPUTS/mini-cluster/recommended.txt" -o out --charts png,pdf 2>errors
    lacks errors 'could not be drawn'
    has out/index.html 'src="data:image/svg+xml;base64,'
    lacks out/index.html 'http:'
    for ending in svg png pdf gp tsv; do [ -s "out/charts/nodes-gantt.$ending" ]; done
    show waits "$INPUTS/mini-cluster/recommended.txt"
    same table out/tables/waits.csv
    lacks out/charts/waits.pdf CreationDate
    mv out/charts/waits.svg first.svg
    (cd out/charts && gnuplot waits.gp)
    same first.svg out/charts/waits.svg
}

test_a_short_log_shows_days_in_place_of_weeks_and_keeps_both_tables() {
    hostile_log >log # nine days
    qwatt report log -o out --quiet
    has out/report.md 'Waits by day'
    lacks out/report.md 'Waits by week'
    has out/tables/waits-by-week.csv 2025-03-03
}

test_a_line_over_time_leaves_out_a_thin_lead_in() {
    {
        echo 'JobID|State|Submit|Start|End|NCPUS'
        echo '1|COMPLETED|2025-01-01T00:00:00|2025-01-31T00:00:00|2025-03-04T00:00:00|1'
        awk 'BEGIN { for (i = 2; i < 900; i++) { at = 1740960000 + i * 3600; print i "|COMPLETED|" at "|" at + 60 "|" at + 120 "|1" } }'
    } >log
    qwatt report log -o out --quiet
    has out/tables/waits-by-week.csv 2025-01-27,1,2592000
    # Monday 3 March is the chart's first week.
    [ "$(sed -n 2p out/charts/waits-by-week.tsv | cut -f2)" = 1740960000 ]
}

test_another_schedulers_log_is_not_sent_to_sacct() {
    printf '%s\n' '; Version: 2.2' '1 0 5 10 4 -1 -1 4 60 -1 1 1 1 -1 1 1 -1 -1' >log.swf
    qwatt ingest log.swf --db store --quiet
    for source in log.swf store; do
        refuses 1 'the log has no node lists' show nodes $source
        lacks errors sacct
    done
    qwatt report store -o out --quiet
    has out/report.md "format is SWF"
    printf '%s\n' 'JobID|State|Start|End' '1|COMPLETED|1740960000|1740960060' >log
    refuses 1 'ask sacct for NodeList' show nodes log
}

test_the_fingerprint_follows_the_jobs_and_not_their_file() {
    fingerprint() { qwatt show sources "$1" 2>&1 | grep -o 'fingerprint is [0-9a-f]*'; }
    local log=$INPUTS/mini-cluster/recommended.txt
    qwatt ingest "$log" --db store --quiet
    [ "$(fingerprint "$log")" = "$(fingerprint store)" ]
    sqlite3 store "UPDATE records SET priority = priority + 1 WHERE id = '6'"
    [ "$(fingerprint "$log")" != "$(fingerprint store)" ]
}

test_without_gnuplot_the_tables_are_written_and_a_note_says_why() {
    PATH=/nonexistent qwatt report "$INPUTS/usage.txt" -o out 2>errors
    has out/index.html 'There are no charts (cannot run gnuplot: it is not on the PATH)'
    has out/tables/usage.csv 'cpu,2,'
}

test_the_same_command_gives_the_same_bytes_at_any_thread_count() {
    for threads in 1 3; do
        qwatt report "$SAMPLE" --since 2025-02-01 --until 2025-02-15 --set window.margin_days=3 \
            --threads $threads -o out$threads --quiet
    done
    same out1 out3
    has out1/tables/sources.csv "$(zcat "$SAMPLE/jobs.sacct.gz" | gzip | tail -c 8 | od -An -N4 -tx4 | tr -d ' ')"
}

test_an_interrupt_leaves_the_earlier_report_whole() {
    qwatt report "$INPUTS/usage.txt" -o out --quiet
    cp -r out before
    mkdir bin
    # This gnuplot ends its caller, which is then in the middle of writing.
    # shellcheck disable=SC2016 # $PPID is for that script
    printf '#!/bin/sh\nkill -TERM $PPID\n' >bin/gnuplot
    chmod +x bin/gnuplot
    status=0
    PATH=$PWD/bin:$PATH qwatt report "$INPUTS/waits.txt" -o out || status=$?
    [ $status = 143 ]
    same before out
}

test_a_store_gives_what_its_log_gives() {
    local log=$INPUTS/mini-cluster/recommended.txt
    qwatt ingest "$log" --db store
    for name in jobs usage waits energy nodes; do
        show $name "$log"
        mv table from-log
        show $name store
        same from-log table
    done
    [ "$(sqlite3 store 'PRAGMA user_version')" -ge 1 ]
    [ "$(sqlite3 store "SELECT wait_s, cpus, submit FROM jobs WHERE job_id = '6'")" = '1|2|2026-12-25 11:50:10' ]
}

test_misuse_exits_2_with_a_suggestion() {
    refuses 2 "did you mean 'waits'" show wiats "$INPUTS/usage.txt"
    refuses 2 "did you mean '--partition'" show waits "$INPUTS/usage.txt" --part cpu
    refuses 2 "did you mean 'wait.from'" show waits "$INPUTS/usage.txt" --set wait.form=submit
    refuses 2 "did you mean 'report'" reprot
    refuses 2 "did you mean 'user'" show waits "$INPUTS/usage.txt" --by usr
    refuses 2 'unknown time zone' show waits "$INPUTS/usage.txt" --tz Mars/Olympus
    refuses 2 '--since takes a time' show waits "$INPUTS/usage.txt" --since 2025
    refuses 2 'no source' show waits
}

test_options_may_come_anywhere() {
    qwatt --by none show --format=csv usage "$INPUTS/usage.txt" --user u1 --user u2 >table
    expect '' cpu_hours=112
}

test_a_full_disk_fails_and_a_closed_pipe_stays_quiet() {
    if qwatt show usage "$INPUTS/usage.txt" >/dev/full 2>errors; then die 'a full disk passed'; fi
    has errors 'No space left'
    { qwatt show jobs "$SAMPLE/jobs.sacct.gz" --format csv --quiet 2>errors || true; } | head -n 1 >first
    [ ! -s errors ]
}

test_the_printed_site_file_changes_nothing_and_a_bad_line_is_named() {
    qwatt config >site.ini
    show energy "$INPUTS/shared-nodes.txt" --by none --config site.ini
    expect '' wasted_kwh=0.16666667
    printf '[waste]\nstates = CANCELLED # only\n' >site.ini
    show energy "$INPUTS/shared-nodes.txt" --by none --config site.ini
    expect '' wasted_kwh=0.05
    printf '[forest]\n\ntrees = many\n' >site.ini
    refuses 2 'site.ini:3: forest.trees takes a number' show waits "$INPUTS/usage.txt" --config site.ini
}

test_each_format_suits_its_reader() {
    qwatt show waits "$INPUTS/waits.txt" >text
    has text '2 h 48 min'
    qwatt show jobs "$INPUTS/waits.txt" --format json >text
    jq -e '.rows[0].start == "2025-03-01T11:00:00Z"' text
    jq -e '.rows | map(select(.job_id == "3"))[0].wait_s == null' text
    qwatt show efficiency "$INPUTS/steps.txt" --format latex >text
    has text 'cpu & 57\% & 57\%'
    qwatt show efficiency "$INPUTS/steps.txt" --format markdown >text
    has text '| cpu | 57% | 57% |'
}

test_no_real_name_is_anywhere_in_an_anonymous_report() {
    { cat "$INPUTS/mini-cluster/recommended.txt"; echo '99|99|mini|alice|physics|cut short'; } >alice.log
    qwatt report alice.log --anonymous --user alice,bob,carol --set groups.physics=alice --by group -o out --quiet 2>errors
    for name in alice bob carol physics gpu_typed node_fail_requeued multi_step; do lacks out "$name"; done
    lacks errors alice
    show usage alice.log --anonymous --by user --user carol
    expect '' gpu_hours=0.07222222 # 260 s: sreport's 245, and 15 more of a job still running
    local pseudonym
    pseudonym=$(cell '' user)
    has out/tables/usage-by-user.csv "$pseudonym"
    show usage alice.log --anonymous --by user --user carol --seed 1 --set privacy.key_file=other-key
    lacks table "$pseudonym"
    [ "$(stat -c %a other-key)" = 600 ]
}
