# shellcheck shell=bash
MINI=$INPUTS/mini-cluster
HEADER='JobID|State|Submit|Start|End|Elapsed|NCPUS'

ingest() { qwatt ingest --db store "$@" 2>errors || die "ingest $*: $(cat errors)"; }

# many FIRST COUNT: a log of jobs that run for a minute, one every ten minutes from 2020 on.
many() {
    awk -v first="$1" -v count="$2" -v header="$HEADER" 'BEGIN { print header
        for (i = first; i < first + count; i++) { t = 1577836800 + i * 600
            printf "%d|COMPLETED|%d|%d|%d|60|1\n", i + 1, t, t + 5, t + 65 } }'
}

test_a_store_gives_what_its_sources_give_in_any_order_and_after_repeats() {
    local files=("$MINI"/{recommended.txt,window-P.txt,sacct.json,jobcomp-filetxt.log,slurm.conf,sinfo.json,sacctmgr-event-P.txt})
    for table in jobs nodes energy; do qwatt show $table "${files[@]}" --format csv --quiet; done >logs
    for order in '0 1 2 3 4 5 6' '6 5 4 3 2 1 0' '1 5 3 1 6 0 2 4 0 5'; do
        rm -f store
        for i in $order; do ingest "${files[i]}"; done
        for table in jobs nodes energy; do qwatt show $table store --format csv --quiet; done >stored
        same logs stored
    done
    sqlite3 store .dump | grep -v 'INTO sources\|INTO summary' >before
    ingest "${files[@]}"
    has errors 'read 68 jobs, 0 of them new'
    same before <(sqlite3 store .dump | grep -v 'INTO sources\|INTO summary')
}

test_a_later_state_replaces_an_earlier_one_and_clusters_stay_apart() {
    printf '%s\n' "Cluster|$HEADER" {a,b}'|1|RUNNING|1740816000|1740816010|Unknown|5|1' >early
    printf '%s\n' "Cluster|$HEADER" 'a|1|FAILED|1740816000|1740816010|1740816030|20|1' >late
    ingest late
    ingest early
    show jobs store
    expect cluster=a state=FAILED elapsed_s=20
    expect cluster=b state=RUNNING
}

test_tasks_leave_an_old_pending_row_and_the_last_one_ends_it() {
    printf '%s\n' "$HEADER" '50_[1-3%1]|PENDING|1740816000|Unknown|Unknown|0|1' >pending
    printf '%s\n' "$HEADER" '50_'{1,2}'|COMPLETED|1740816000|1740816010|1740816030|20|1' >some
    printf '%s\n' "$HEADER" '50_3|COMPLETED|1740816000|1740816040|1740816050|10|1' >last
    ingest pending some
    show jobs store
    expect state=PENDING tasks=1
    ingest last
    ingest pending
    show jobs store
    expect_rows 3
    show jobs last pending some
    expect_rows 3
}

test_a_submit_time_in_the_repeated_hour_does_not_double_its_job() {
    local zone=(--log-tz "CET-1CEST,M3.5.0,M10.5.0/3")
    printf '%s\n' "$HEADER" '1|RUNNING|2025-10-26T02:10:00|2025-10-26T02:20:00|Unknown|00:05:00|1' >early
    printf '%s\n' "$HEADER" '1|COMPLETED|2025-10-26T02:10:00|2025-10-26T02:20:00|2025-10-26T03:20:00|01:00:00|1' >late
    for order in 'early late' 'late early late'; do
        rm -f store
        for file in $order; do ingest "$file" "${zone[@]}"; done
        show jobs store
        expect '' state=COMPLETED submit=2025-10-26T01:10:00Z
    done
    show jobs early late "${zone[@]}"
    expect '' state=COMPLETED submit=2025-10-26T01:10:00Z
}

test_steps_find_their_jobs_in_the_store_even_with_strict() {
    printf '%s\n' "$HEADER|MaxRSS" '1|COMPLETED|1740816000|1740816010|1740816030|20|1|' >job
    printf '%s\n' "$HEADER|MaxRSS" '1.batch|COMPLETED|1740816010|1740816010|1740816030|20|1|4K' >step
    ingest job
    ingest step --strict
    show jobs store
    expect '' mem_used_bytes=4096
    cp store before
    sed 's/^1\./2./' step | cat - <(many 5 1 | sed '1d; s/$/|/') >orphan
    refuses 1 'orphan:2: a step whose job has no row' ingest orphan --db store --strict
    cmp before store
}

test_sources_with_nothing_usable_fail_and_leave_no_file() {
    echo "$HEADER" >none
    printf '%s\n' "$HEADER" '1.0|COMPLETED|1740816010|1740816010|1740816030|20|1' >orphan
    mkdir empty
    for source in none orphan empty "$INPUTS/not-a-log.txt"; do
        refuses 1 qwatt: ingest "$source" --db store
        [ ! -e store ]
    done
    refuses 2 'only what --sacct asks for' ingest "$INPUTS/waits.txt" --db store --since 2025-03-02
}

test_a_window_loads_only_its_jobs_and_the_long_ones_that_reach_it() {
    { many 0 50000 && echo '9999999|COMPLETED|1577836800|1577836800|1609459200|31622400|1'; } >log
    ingest log
    local window=(--since 2020-07-01 --until 2020-08-01 --set window.margin_days=0)
    show usage log --by none "${window[@]}"
    mv table from-log
    show usage store --by none "${window[@]}"
    same from-log table
    expect '' running_jobs=$((31 * 144 + 1))
    show sources store "${window[@]}"
    # The month, and the long job.
    expect '' job_rows=$((31 * 144 + 1))
}

test_a_killed_ingest_leaves_the_store_as_it_was_or_complete() {
    many 0 1000 >first
    many 500 100000 >second
    # Once the journal is there, and once the store itself is half written.
    for condition in 'test -e store-journal' 'test store -nt stamp'; do
        rm -f store store-journal
        ingest first
        touch -d yesterday store stamp
        "$BUILD/qwatt" ingest second --db store 2>/dev/null &
        until $condition; do kill -0 $! || break; done
        kill -KILL $! || true
        wait $! || true
        show waits store --by none
        [[ $(cell '' jobs) =~ ^(1000|100500)$ ]]
        [ "$(sqlite3 store 'PRAGMA integrity_check')" = ok ]
    done
    ingest second
    has errors 'now holds 100,500'
}

test_a_killed_first_ingest_leaves_no_store_and_the_next_one_works() {
    many 0 100000 >log
    # The limit kills it as the file grows: before any page is written, and after many are.
    for blocks in 1 1000; do
        (
            ulimit -c 0 -f $blocks
            "$BUILD/qwatt" ingest log --db store
        ) && die 'it was not killed'
        [ ! -e store ]
        ingest "$INPUTS/waits.txt"
        has errors 'now holds 5'
        [ "$(echo .store* store*)" = '.store* store' ]
        rm store
    done
}

test_first_ingests_at_once_all_end_up_in_the_store() {
    for i in 0 1 2 3; do many $((i * 5000)) 5000 >log$i; done
    for i in 0 1 2 3; do qwatt ingest log$i --db store --quiet & done
    wait
    [ "$(sqlite3 store 'SELECT count(*) FROM jobs')" = 20000 ]
}

test_a_missing_folder_for_the_store_is_named() {
    touch file
    refuses 1 "no/such/store: the folder 'no/such' does not exist" ingest "$INPUTS/waits.txt" --db no/such/store
    refuses 1 "the folder 'no' does not exist" ingest --sacct --db no/store
    refuses 1 "'file' is not a folder" ingest "$INPUTS/waits.txt" --db file/store
    refuses 1 'that is a folder' ingest "$INPUTS/waits.txt" --db .
}

test_a_full_disk_leaves_the_store_as_it_was() {
    many 0 1000 >first
    many 500 30000 >second
    ingest first
    sqlite3 store .dump >before
    (
        ulimit -f 1000
        trap '' XFSZ
        refuses 1 'the store is as it was' ingest second --db store
        refuses 1 'new' ingest second --db new
    )
    same before <(sqlite3 store .dump)
    [ ! -e new ]
}

test_a_store_is_read_from_a_read_only_folder() {
    mkdir locked
    qwatt ingest "$INPUTS/waits.txt" --db locked/store
    chmod a-w locked locked/store
    # Root ignores permissions unless it gives that power up.
    # shellcheck disable=SC2317 # the harness calls it
    [ "$(id -u)" != 0 ] || qwatt() { setpriv --bounding-set -dac_override --inh-caps -dac_override "$BUILD/qwatt" "$@"; }
    show jobs locked/store
    expect_rows 5
    refuses 1 'locked/store: no permission to write' ingest "$INPUTS/steps.txt" --db locked/store
}

test_others_wait_for_a_writer_or_say_why_not() {
    ingest "$INPUTS/waits.txt"
    mkfifo commands
    sqlite3 store <commands &
    exec 3>commands
    printf '%s\n' 'BEGIN EXCLUSIVE;' '.shell touch held' >&3
    until [ -e held ]; do sleep 0.05; done
    refuses 1 'another program has held the store' show jobs store --set store.patience_s=0.1
    qwatt ingest "$MINI/recommended.txt" --db store 2>errors 3>&- &
    sleep 0.3
    exec 3>&-
    wait
    has errors 'now holds 72'
}

test_a_file_that_is_not_our_store_is_never_altered() {
    cp "$INPUTS/steps.txt" text
    sqlite3 other 'CREATE TABLE records (a); INSERT INTO records VALUES (1)'
    ingest "$INPUTS/waits.txt"
    sqlite3 store 'PRAGMA user_version = 99'
    echo x >short
    cksum text other store short >before
    refuses 1 'text: not a qwatt store' ingest "$INPUTS/waits.txt" --db text
    refuses 1 'short: not a qwatt store' ingest "$INPUTS/waits.txt" --db short
    refuses 1 'other: an SQLite file, but not a qwatt store' ingest "$INPUTS/waits.txt" --db other
    refuses 1 'a store of version 99, from a newer qwatt' ingest "$INPUTS/waits.txt" --db store
    refuses 1 'a store of version 99' show jobs store
    same before <(cksum text other store short)
}

# As a store that was written before some member or table existed.
test_a_column_or_table_that_a_store_lacks_is_read_as_missing_and_added_by_an_ingest() {
    echo 'NodeName=n1 CPUs=8 Gres=gpu:2' >node.conf
    ingest "$INPUTS/waits.txt" node.conf
    sqlite3 store 'DROP TABLE gpu_samples; CREATE TEMP TABLE kept AS SELECT name, cpus FROM nodes;
        DROP TABLE nodes; CREATE TABLE nodes AS SELECT * FROM kept'
    show nodes store
    expect node=n1 cpus=8 gpus=
    ingest node.conf "$INPUTS/g3.csv"
    show nodes store
    expect node=n1 cpus=8 gpus=2
    [ "$(sqlite3 store 'SELECT count(*) FROM gpu_samples')" = $(($(wc -l <"$INPUTS/g3.csv") - 1)) ]
}

test_a_store_with_a_field_from_a_newer_qwatt_is_read_but_not_written() {
    ingest "$INPUTS/waits.txt"
    sqlite3 store 'ALTER TABLE records ADD COLUMN not_yet_known TEXT'
    cp store before
    show jobs store
    expect_rows 5
    refuses 1 "its table 'records' has columns that this qwatt does not know" ingest "$INPUTS/steps.txt" --db store
    cmp before store
}

test_the_queries_in_the_manual_run() {
    ingest "$MINI"/{recommended.txt,slurm.conf,sacctmgr-event-P.txt}
    # shellcheck disable=SC2016 # Markdown's fences
    sed -n '/^```sql/,/^```$/{/^```/!p}' "$ROOT/docs/store.md" | sqlite3 -bail store >answers
    has answers 'c02|2026-12-25 11:50:06|4|test failure'
    has answers '26|0|4|'
}

test_gpu_samples_are_kept_once_and_loaded_only_near_the_window() {
    head -n 3 "$INPUTS/g3.csv" >part.csv
    mkdir start && mv part.csv start/g3.csv
    ingest start "$INPUTS/gpu-use.txt"
    ingest "$INPUTS/g3.csv"
    ingest "$INPUTS/g3.csv" start
    [ "$(sqlite3 store 'SELECT count(*) FROM gpu_samples')" = $(($(wc -l <"$INPUTS/g3.csv") - 1)) ]
    for window in '' '--until 2025-03-01T08:30 --set window.margin_days=0'; do
        # shellcheck disable=SC2086 # several words, or none
        qwatt show jobs "$INPUTS"/{gpu-use.txt,g3.csv} $window >from-logs
        # shellcheck disable=SC2086
        same from-logs <(qwatt show jobs store $window)
    done
}
