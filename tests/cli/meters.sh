# shellcheck shell=bash
# Power meters outside Slurm.
# shellcheck source=tests/false_alarms/rates.sh
. "$ROOT/tests/false_alarms/rates.sh"
T=1740787200

# Two nodes for ten hours from 2025-03-01. Each draws 100 W when idle, and with a job:
#   1: n1, hours 0 to 2, 300 W     2: n1, hours 4 to 6, 400 W     3: n2, hours 8 to 10, 300 W
two_nodes() {
    printf '%s\n' 'NodeName=n[1-2] CPUs=8' >slurm.conf
    printf '%s\n' 'JobID|Account|State|Submit|Start|End|NCPUS|NodeList' \
        "1|a|COMPLETED|$T|$T|$((T + 7200))|8|n1" "2|b|COMPLETED|$((T + 14400))|$((T + 14400))|$((T + 21600))|8|n1" \
        "3|a|COMPLETED|$((T + 28800))|$((T + 28800))|$((T + 36000))|8|n2" >log
}

# counters: lines of time, node and joules so far, every five minutes.
counters() {
    awk -v t=$T 'BEGIN { for (s = 0; s <= 36000; s += 300) {
        printf "%d,n1,%d\n%d,n2,%d\n", t + s, one, t + s, two
        one += 300 * (s < 7200 ? 300 : s >= 14400 && s < 21600 ? 400 : 100); two += 300 * (s >= 28800 ? 300 : 100) } }'
}

expect_true_energy() {
    show jobs log slurm.conf "$@"
    expect job_id=1 energy_j=2140000..2180000 energy_source=meter
    expect job_id=2 energy_j=2860000..2900000
    expect job_id=3 energy_j=2140000..2180000
}

test_each_nodes_meter_gives_its_jobs_energy_and_its_idle_power() {
    two_nodes
    { echo time,node,energy_j && counters; } >power.csv
    expect_true_energy power.csv
    show idle-energy log slurm.conf power.csv
    expect '' idle_w=98..102 basis=meters idle_hours=14..14.001
    show meters log slurm.conf power.csv
    expect meter=n1 metered_kwh=2 jobs_kwh=1.39..1.41 idle_kwh=0.59..0.61 unexplained_kwh=-0.02..0.02
    expect meter=n2 metered_kwh=1.4 covered_share=0.999..1
}

test_the_same_readings_give_the_same_in_other_shapes_and_from_a_store() {
    two_nodes
    counters | awk -F, 'BEGIN { print "Timestamp;n1 energy (kWh);n2 energy (kWh)\r" }
        NR % 2 { one = $3; next } { row = sprintf("%s;%.6f;%.6f\r", $1, one / 3.6e6, $3 / 3.6e6); gsub(/\./, ",", row); print row }' >wide.csv
    expect_true_energy wide.csv
    counters | jq -Rn '[inputs | split(",")] | group_by(.[1]) | {status: "success", data: {resultType: "matrix", result:
        map({metric: {__name__: "node_energy_joules_total", instance: (.[0][1] + ".example.org:9100")},
             values: map([(.[0] | tonumber), .[2]])})}}' >range.json
    expect_true_energy range.json
    qwatt ingest log slurm.conf wide.csv --db store --quiet
    qwatt ingest wide.csv --db store --quiet
    show meters store
    expect meter=n1 metered_kwh=1.9999..2.0001
}

test_a_spreadsheets_title_capitals_and_thousands_are_read_and_an_ambiguous_point_is_not() {
    two_nodes
    printf '%s\n' 'Readings, March;;' ';;' 'Time;N1 (W);N2 (W)' "$T;1.200,0;150,5" "$((T + 3600));1 200;150,5" >power.csv
    show meters log slurm.conf power.csv
    expect meter=N1 metered_kwh=1.2
    expect meter=N2 metered_kwh=0.1505
    printf '%s\n' 'time;n1_w' "$T;950" "$((T + 3600));1.200" >power.csv
    refuses 1 "power.csv:3: the point in '1.200' could mark" show meters log slurm.conf power.csv
}

test_a_gap_and_a_reset_are_missing_and_not_zero() {
    two_nodes
    # n1 has no reading between hours 4 and 6, and n2's counter starts again from zero in its fourth hour.
    counters | awk -F, -v OFS=, -v t=$T 'BEGIN { print "time,node,energy_j" }
        $2 == "n2" && $1 > t + 10800 { $3 -= 1100000 } !($2 == "n1" && $1 > t + 14400 && $1 < t + 21600)' >power.csv
    show meters log slurm.conf power.csv
    expect meter=n1 covered_share=0.799..0.801 metered_kwh=1.2
    expect meter=n2 covered_share=0.991..0.992 metered_kwh=1.3916..1.3917
    show jobs log slurm.conf power.csv
    # Like jobs drew 300 W.
    expect job_id=2 energy_source=estimated energy_j=2100000..2220000
}

test_what_stated_idle_power_and_the_jobs_do_not_explain_is_shown() {
    two_nodes
    counters | awk -F, -v t=$T 'BEGIN { print "time,rack1_j" } NR % 2 { one = $3; next }
        { print $1 "," one + $3 + 20 * ($1 - t) }' >power.csv
    refuses 1 'under [meters]' show meters log slurm.conf power.csv
    printf '%s\n' '[meters]' 'rack1 = n[1-2]' '[energy]' 'idle_watts = 100' >site.ini
    show meters log slurm.conf power.csv --config site.ini
    expect meter=rack1 nodes=2 metered_kwh=3.6 idle_kwh=1.4 unexplained_kwh=0.05..0.25
    awk -v a="$(cell '' jobs_kwh)" -v b="$(cell '' unexplained_kwh)" 'BEGIN { exit (a + b - 2.2) ^ 2 > 1e-12 }'
}

test_a_unit_that_cannot_be_right_is_refused() {
    two_nodes
    { echo time,node,energy_kwh && counters; } >power.csv
    refuses 1 "power.csv: the meter 'n1': its unit cannot be right" show energy log slurm.conf power.csv
    { echo time,node,value && counters; } >power.csv
    refuses 1 'power.csv:2: these look like power readings, but nothing states their unit' show energy log slurm.conf power.csv
    expect_true_energy power.csv --set meter.unit=J
    printf '%s\n' time,node,power_w "$T,n1,100" "$((T + 60)),n1,-50" >power.csv
    refuses 1 "power.csv:3: a meter's reading is negative" show energy log slurm.conf power.csv
}

test_a_clock_that_cannot_be_right_is_refused() {
    two_nodes
    counters | awk -F, -v OFS=, 'BEGIN { print "time,node,energy_j" } { $1 -= 1e8; print }' >power.csv
    refuses 1 'its clock cannot be right, or it is of another time' show energy log slurm.conf power.csv
    generate power 1
    awk -F, -v OFS=, 'NR > 1 { $1 += 5 * 3600 } 1' room.csv >late.csv
    refuses 1 'its power rises and falls 5 h after the jobs' show energy log slurm.conf late.csv
}

test_the_total_power_alone_gives_each_accounts_energy_within_a_tenth() {
    [ "$(rate_of_close_energy 1 meter_only)" = '1 1' ]
    [ "$(rate_of_close_energy 1 with_idle_watts)" = '1 1' ]
    show statement log slurm.conf room.csv --config site.ini
    lacks errors 'divided by their size'
    show statement log slurm.conf room.csv
    has errors 'divided by their size'
}
