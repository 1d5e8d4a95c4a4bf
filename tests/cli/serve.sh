# shellcheck shell=bash
# The dashboard's server. Each test starts its own, on a free port of 127.0.0.1.

# Sets $server, its process id, and $url, which ends in the token and a slash.
serve() {
    rm -f printed
    mkdir -p temporary
    mkfifo printed
    TMPDIR=$PWD/temporary "$BUILD/qwatt" serve --port 0 "$@" >printed 2>server-errors &
    server=$!
    trap 'kill $server 2>/dev/null || true; tail -n 4 server-errors' EXIT
    read -r url <printed || die "no URL: $(cat server-errors)"
}

# It must end with status 0, which under a sanitizer also means no leak, and leave no file.
stop() {
    kill "-${1:-TERM}" "$server"
    wait "$server" || die "the server ended with $?: $(cat server-errors)"
    trap - EXIT
    [ -z "$(ls -A temporary)" ]
}

fetch() { curl --noproxy '*' -sS --globoff --path-as-is --max-time 100 "$@"; }
get() { fetch --fail "$url$1"; }

# answers STATUS TEXT URL [CURL-OPTION...]: the reply is an error in JSON that has the text.
answers() {
    local status
    status=$(fetch -o reply -w '%{http_code}' "${@:3}")
    [ "$status" = "$1" ] || die "$3: status $status, not $1: $(head -c 300 reply)"
    jq -r .error reply >message
    has message "$2"
}

# Repeats a command until it succeeds.
eventually() {
    for _ in $(seq 600); do
        if "$@" >/dev/null; then return; fi
        sleep 0.1
    done
    die "never: $*"
}

about_has() { get api/about | jq -e "$1"; }

# Job i of 1 to N runs on i CPUs for an hour, on day i of March. Its user is u1, u2 or u0 by turns.
small_log() {
    echo 'JobID|User|Account|Partition|State|Submit|Start|End|NCPUS|JobName'
    for ((i = 1; i <= $1; i++)); do
        local at=$((1740787200 + (i - 1) * 86400))
        echo "$i|u$((i % 3))|a$((i % 2))|p$((i % 2))|COMPLETED|$at|$((at + 60))|$((at + 3660))|$i|j$i"
    done
}

test_every_table_is_what_show_prints_or_fails_as_show_does() {
    local log=$INPUTS/mini-cluster/recommended.txt
    serve "$log"
    qwatt show --format json | jq -r '.rows[].table' >names
    get api/about >about
    jq -r '.tables[].name' about >served
    same names served
    while read -r name; do
        if qwatt show "$name" "$log" --format csv >table 2>errors; then
            get "api/export/$name" >exported
            same table exported
            # The page opens a table in this order.
            get "api/table/$name?sort=$(jq -r ".tables[] | select(.name == \"$name\").order // empty" about)" >page
            jq -e '(.rows | length) == (.shown | length)' page
        else
            fetch "${url}api/table/$name" | jq -r .error >message
            has errors "$(cat message)"
        fi
    done <names
    stop
}

# Code that asks for a column that some grouping lacks would abort the server.
test_every_table_and_its_charts_can_be_made_under_any_grouping() {
    local tables keys='none,user,state,node,gpu_type,day,week%2Cpartition,user%2Cmonth'
    for log in mini-cluster/recommended.txt gpu-use.txt energy-readings.txt; do
        serve "$INPUTS/$log"
        tables=$(get api/about | jq -r '[.tables[] | select(.by).name] | join(",")')
        curl --noproxy '*' -sS "${url}api/table/{$tables}?by={$keys}" >replies
        jq -se 'all(.error or .charts) and any(.charts | length > 0)' replies
        stop
    done
}

test_groupings_windows_and_filters_select_as_on_the_command_line() {
    small_log 9 >log
    serve log
    get 'api/export/usage?by=user&since=2025-03-03&until=2025-03-09&partition=p1&qos=' >table
    expect_rows 3
    expect user=u0 cpu_hours=3
    expect user=u1 cpu_hours=7
    expect user=u2 cpu_hours=5
    get 'api/table/usage?by=none&since=2025-03-08+12:00' | jq -e '.rows[0].cpu_hours == 9'
    get 'api/export/usage?format=markdown' >exported
    qwatt show usage log --format markdown >table
    same table exported
    stop INT
}

test_pages_are_cut_from_the_sorted_table() {
    small_log 12 >log
    serve log
    get 'api/table/jobs?sort=-cpus&offset=2&limit=3' | jq -e '.total == 12 and [.rows[].cpus] == [10, 9, 8]'
    get 'api/table/jobs?sort=name&offset=8' | jq -e '[.rows[].name] == ["j9", "j10", "j11", "j12"]'
    get 'api/table/jobs?limit=2' | jq -e '[.rows[].job_id] == ["1", "2"]'
    get 'api/table/jobs?offset=99' | jq -e '.rows == [] and .total == 12'
    get 'api/table/waits' | jq -e '.shown[0][.columns | map(.name) | index("mean_s")] == "1 min"'
    stop
}

test_a_chart_is_the_reports_own_or_that_of_a_chosen_metric() {
    small_log 9 >log
    qwatt report log -o out --quiet
    serve log
    get "api/chart/waits?chart=$(get api/table/waits | jq -r '.charts[0].name')" >served.svg
    same served.svg out/charts/waits.svg
    get api/table/usage | jq -e '.metrics | index("cpu_hours") and (index("gpu_hours") | not)'
    get 'api/chart/usage?by=user&metric=cpu_hours' >metric.svg
    has metric.svg 'Allocated CPU-hours by user'
    has metric.svg '>18<' # u0: 3 + 6 + 9
    get 'api/chart/usage?format=png' >picture
    has picture PNG
    stop
}

test_a_bad_parameter_gets_a_400_that_names_it() {
    small_log 4 >log
    serve log
    local usage=${url}api/table/usage
    answers 400 "unknown parameter 'usr'; did you mean 'user'" "$usage?usr=u1"
    answers 400 "'user' is given twice" "$usage?user=u1&user=u2"
    answers 400 'since takes a time' "$usage?since=yesterday"
    answers 400 'is not before --until' "$usage?since=2025-03-03&until=2025-03-02"
    answers 400 "by key 'colour'" "$usage?by=colour"
    answers 400 "state 'FINE'" "$usage?state=FINE"
    answers 400 "sort: unknown column 'cpu_hour'" "$usage?sort=-cpu_hour"
    answers 400 'limit takes a whole number' "$usage?limit=10001"
    answers 400 'offset takes a whole number' "$usage?offset=-1"
    answers 400 "takes no --by" "${url}api/table/jobs?by=user"
    answers 400 "metric: the column 'partition' cannot" "${url}api/chart/usage?metric=partition"
    answers 400 "chart: this view has none named '../x'" "${url}api/chart/usage?chart=../x"
    answers 400 'format takes svg' "${url}api/chart/usage?format=gp"
    answers 400 "unknown format 'xls'" "${url}api/export/usage?format=xls"
    answers 400 "unknown parameter 'ÿ" "$usage?%ff%22=1"
    answers 404 "did you mean 'waits'" "${url}api/table/wiats"
    answers 422 'QOS' "$usage?by=qos"
    stop
}

test_it_listens_on_loopback_and_wants_its_token_and_its_own_name() {
    small_log 4 >log
    serve log --allow-host login1
    [[ $url =~ ^(http://127\.0\.0\.1:([0-9]+))/([0-9a-f]{32})/$ ]]
    local root=${BASH_REMATCH[1]} port=${BASH_REMATCH[2]} token=${BASH_REMATCH[3]}
    grep -q "0100007F:$(printf %04X "$port") 00000000:0000 0A" /proc/net/tcp
    for path in '' api/about "${token%?}/api/about" "${token%?}x/api/about" "${token}0/api/about"; do
        answers 403 token "$root/$path"
    done
    for host in other.example localhost.other.example "127.0.0.1.example:$port" ''; do
        answers 403 Host "${url}api/about" --http1.0 -H "Host:$host" # in HTTP/1.1 libmicrohttpd may refuse first
    done
    for host in localhost:9000 '[::1]:9000' LOGIN1; do fetch --fail -H "Host: $host" "$url" >page; done
    answers 405 read-only "${url}api/about" -d x=1
    for path in log ../log "$PWD/log" cli/server/dashboard.js api/about/; do answers 404 route "$url$path"; done
    fetch --head "$url" >headers
    has headers "Content-Security-Policy: default-src 'none'"
    has headers 'Referrer-Policy: no-referrer'
    lacks page '://'
    refuses 1 'Address already in use; --port 0' serve log --port "$port"
    refuses 2 '--bind takes an IP address' serve log --bind 'no address'
    stop
    serve log
    [[ $url != */$token/ ]]
    stop
}

test_a_url_can_narrow_the_command_lines_selection_but_not_widen_it() {
    small_log 9 >log
    serve log --user u1,u2 --state COMPLETED --since 2025-03-02 --until 2025-03-08
    get 'api/table/usage?by=none' | jq -e '.rows[0].cpu_hours == 2 + 4 + 5 + 7'
    get 'api/table/usage?by=none&user=u1&since=2025-03-05&state=cd' | jq -e '.rows[0].cpu_hours == 7'
    answers 400 "user 'u0' is outside" "${url}api/table/usage?user=u1,u0"
    answers 400 "user 'u*' is outside" "${url}api/table/usage?user=u*"
    answers 400 "state 'FAILED' is outside" "${url}api/table/usage?state=FAILED"
    answers 400 'since is before' "${url}api/table/usage?since=2025-03-01"
    answers 400 'until is after' "${url}api/table/usage?until=2025-03-09"
    about_has '.keys[] | select(.name == "user") | .values == ["u1", "u2"]'
    stop
}

test_an_anonymous_server_does_not_tell_whose_a_pseudonym_is() {
    small_log 9 | sed 's/|u1|/|alice|/' >log
    serve log --anonymous --user alice,u2
    get api/about >about
    lacks about alice
    answers 400 'only the pseudonyms' "${url}api/table/usage?user=alice"
    answers 400 'no user, account or job-name' "${url}api/predict?job-name=j1"
    local pseudonym
    pseudonym=$(get 'api/table/usage?by=user&sort=cpu_hours' | jq -r '.rows[0].user')
    get "api/table/usage?by=none&user=$pseudonym" | jq -e '.rows[0].cpu_hours == 1 + 4 + 7'
    stop
}

test_a_forecast_is_what_predict_prints() {
    small_log 90 >log
    serve log
    qwatt predict log --user u1 --format json -- -p p1 -t 1:00:00 -c 4 | jq .rows >printed-rows
    get 'api/predict?partition=p1&user=u1&time=1:00:00&cpus-per-task=4&mem=' | jq .rows >served-rows
    same printed-rows served-rows
    jq -e '.[0].partition == "p1" and .[0].predicted_s == 60' served-rows
    answers 400 time "${url}api/predict?time=soon"
    answers 400 "partition 'p2'" "${url}api/predict?partition=p2"
    answers 400 "unknown parameter 'wrap'" "${url}api/predict?wrap=x"
    stop
}

test_a_newer_store_is_picked_up_and_a_broken_one_is_not() {
    small_log 3 >log
    qwatt ingest log --db store
    serve store
    get 'api/table/usage?by=none' | jq -e '.rows[0].cpu_hours == 6'
    small_log 5 >log
    qwatt ingest log --db store
    eventually about_has '.jobs == 5'
    get 'api/table/usage?by=none' | jq -e '.rows[0].cpu_hours == 15'
    head -c 5000 store >broken
    mv broken store
    eventually about_has .trouble
    get 'api/table/usage?by=none' | jq -e '.rows[0].cpu_hours == 15'
    stop
}

# A gnuplot that counts its runs, and holds each until the file `go` is there.
slow_gnuplot() {
    mkdir bin
    printf '#!/bin/sh\necho >>"%s/runs"\nuntil [ -e "%s/go" ]; do sleep 0.1; done\nexec "%s" "$@"\n' \
        "$PWD" "$PWD" "$(command -v gnuplot)" >bin/gnuplot
    chmod +x bin/gnuplot
}

test_slow_work_blocks_no_other_page_and_is_done_once() {
    small_log 9 >log
    slow_gnuplot
    PATH=$PWD/bin:$PATH serve log
    get api/chart/usage >first &
    local waiting=$!
    eventually test -e runs
    get 'api/table/usage?sort=jobs' | jq -e '.total == 2'
    get api/table/waits | jq -e '.total == 2'
    touch go
    wait $waiting
    get 'api/chart/usage?by=partition' >second
    same first second
    [ "$(wc -l <runs)" = 1 ]
    stop
}

test_answers_stay_right_while_many_clients_overflow_the_caches() {
    small_log 20 >log
    serve log
    local clients=()
    for client in 0 1 2 3; do
        # 150 different windows each, all of which hold just the first 3 + client jobs.
        curl --noproxy '*' -sS --fail \
            "${url}api/table/{usage,waits,energy}?by=none&until=2025-03-0$((3 + client))T12:[10-59]" >"replies$client" &
        clients+=($!)
    done
    for client in 0 1 2 3; do
        wait "${clients[client]}"
        jq -se "length == 150 and all(.rows[0].jobs == 3 + $client)" "replies$client"
    done
    stop
}

test_clients_share_one_result_while_the_store_is_read_again() {
    small_log 20 >log
    qwatt ingest log --db store
    serve store
    local clients=() sorts=(cpus -cpus job_id -job_id) jobs=(1 10 1 10)
    for client in 0 1 2 3; do
        # All ask for jobs 1 to 10, in different orders, until the server has read the new store.
        (
            until about_has '.jobs == 25' >/dev/null; do
                curl --noproxy '*' -sS --fail "${url}api/table/jobs?until=2025-03-11&sort=${sorts[client]}&limit=[1-20]" |
                    jq -se "all(.rows[0].cpus == ${jobs[client]})"
                get api/chart/usage >"chart$client"
                touch "started$client"
            done
        ) &
        clients+=($!)
    done
    for client in 0 1 2 3; do eventually test -e "started$client"; done
    small_log 25 >log
    qwatt ingest log --db store
    for client in 0 1 2 3; do wait "${clients[client]}"; done
    stop
}

test_a_job_a_what_if_and_advice_are_what_their_commands_print() {
    local run=$INPUTS/../lab/runs/today
    serve "$run/jobs.sacct.gz" "$run/config"
    get 'api/job?id=30' | jq -r .headline >headline
    COLUMNS=1000 qwatt job 30 "$run/jobs.sacct.gz" "$run/config" >story
    has story "$(cat headline)"
    same <(get 'api/whatif?change=nodes%3D%2B2' | jq -S .rows) \
        <(qwatt whatif "$run/jobs.sacct.gz" "$run/config" --change nodes=+2 --format json | jq -S .rows)
    answers 400 colour "${url}api/whatif?change=colour%3Dblue"
    answers 400 soon "${url}api/advise?goal=p90%3Dsoon"
    stop
}

task_is() { get "api/progress?task=$1" | jq -e "$2"; }

test_slow_work_tells_its_progress_is_bounded_and_ends_when_its_client_goes() {
    local clients=()
    serve "$SAMPLE" --threads 1
    # Two run and sixteen wait.
    for task in $(seq 18); do
        curl --noproxy '*' -s "${url}api/advise?goal=p90%3D${task}m&task=$task" >/dev/null &
        clients+=($!)
        eventually task_is "$task" '.task != null'
    done
    task_is 18 '.task == "waiting for other requests"'
    answers 503 '' "${url}api/advise"
    get api/table/usage | jq -e '.total == 6'
    kill "${clients[@]}"
    for task in 18 1 2; do eventually task_is $task '.task == null'; done
    stop
}
