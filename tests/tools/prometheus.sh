# shellcheck shell=bash
# Metrics for Prometheus, against its own tools. Both servers listen on 127.0.0.1.
T=1740787200

# small_log PARTITION: jobs of 4 CPUs that wait 10 and 30 minutes and run for an hour, and one that is pending.
small_log() {
    printf '%s\n' 'JobID|Partition|State|Submit|Start|End|NCPUS|ConsumedEnergyRaw' \
        "1|$1|COMPLETED|$T|$((T + 600))|$((T + 4200))|4|3000" "2|$1|FAILED|$T|$((T + 1800))|$((T + 5400))|4|1000" \
        "3|$1|PENDING|$((T + 1400))|Unknown|Unknown|4|" >log
}

test_the_gauges_are_in_base_units_and_what_is_unknown_has_no_series() {
    small_log 'a"b\c'
    qwatt export prometheus log -o metrics.prom
    promtool check metrics <metrics.prom
    for line in 'pending_jobs 1' 'longest_pending_seconds 4000' 'wait_mean_seconds 1200' 'allocated_cpu_seconds 28800' \
        'job_energy_joules 4000' 'wasted_energy_joules 1000'; do
        grep -qxF "qwatt_${line% *}{partition=\"a\\\"b\\\\c\"} ${line#* }" metrics.prom || die "no $line: $(cat metrics.prom)"
    done
    has metrics.prom "qwatt_data_end_timestamp_seconds $((T + 5400))"
    lacks metrics.prom gpu_utilization
    cp metrics.prom before
    refuses 1 absent export prometheus absent -o metrics.prom
    same before metrics.prom
}

test_labels_are_bounded_and_no_job_is_lost() {
    awk -v t=$T 'BEGIN { print "JobID|User|Partition|State|Submit|Start|End|NCPUS"
        for (i = 1; i <= 300; i++) print i "|someone|p" i "|COMPLETED|" t "|" t + 1 "|" t + 61 "|1" }' >log
    qwatt export prometheus log >metrics.prom
    [ "$(awk '/^qwatt_started_jobs/ { series++; jobs += $2 } END { print series, jobs }' metrics.prom)" = '51 300' ]
    lacks metrics.prom someone
}

test_the_alert_rules_fire_when_they_should_and_name_only_real_metrics() {
    cp "$ROOT/packaging/alerts.yml" "$ROOT/tests/tools/alerts-test.yml" .
    promtool test rules alerts-test.yml
    qwatt export prometheus "$SAMPLE" >metrics.prom
    promtool check metrics <metrics.prom
    grep -oE 'qwatt_[a-z0-9_]+' alerts.yml | while read -r name; do has metrics.prom "# TYPE $name gauge"; done
}

free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }

test_a_real_prometheus_scrapes_them_from_node_exporter() {
    local exporter_at prometheus_at
    small_log batch
    mkdir textfile
    qwatt export prometheus log -o textfile/qwatt.prom
    exporter_at=127.0.0.1:$(free_port) prometheus_at=127.0.0.1:$(free_port)
    "$(command -v prometheus-node-exporter node_exporter)" --web.listen-address="$exporter_at" \
        --collector.disable-defaults --collector.textfile --collector.textfile.directory=textfile &
    servers=($!)
    echo "scrape_configs: [{job_name: node, scrape_interval: 1s, static_configs: [{targets: ['$exporter_at']}]}]" >scrape.yml
    prometheus --config.file=scrape.yml --storage.tsdb.path=data --web.listen-address="$prometheus_at" &
    servers+=($!)
    trap 'kill "${servers[@]}"; wait' EXIT
    for _ in $(seq 300); do
        curl --noproxy '*' -sfg "http://$prometheus_at/api/v1/query?query=qwatt_wait_mean_seconds" |
            jq -r '.data.result[] | .metric.partition + " " + .value[1]' >scraped || true
        [ ! -s scraped ] || break
        sleep 0.2
    done
    has scraped 'batch 1200'
}
