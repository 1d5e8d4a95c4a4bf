# shellcheck shell=bash
# Energy, its estimates, idle nodes, money and CO2, against arithmetic and the generator's truth.
SHARED=$INPUTS/shared-nodes.txt

# An hour on each of two nodes with no meter: 8 CPUs and 16 GB, and 4 CPUs with a 2/7 slice.
unmetered_log() {
    cat <<END
JobID|State|Submit|Start|End|AllocTRES|NodeList
1|FAILED|2025-03-01T00:00:00|2025-03-01T00:00:00|2025-03-01T01:00:00|cpu=8,mem=16G,node=1|n1
2|COMPLETED|2025-03-01T00:00:00|2025-03-01T00:00:00|2025-03-01T01:00:00|cpu=4,gres/gpu=1,gres/gpu:a100_2g.20gb=1,node=1|g1
END
}

test_the_waste_of_another_seed_is_within_5_percent_of_the_truth() {
    "$BUILD/generate" --seed 2 --jobs 12000 --truth truth >log
    show jobs log
    # The true joules of the attempts in wasted states, as a range of kWh.
    range=$(awk -F, 'FNR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
        FILENAME == "truth" { joules[$1, ++seen[$1]] = $3; next }
        $at["start"] != "" && $1 != "" { own = joules[$1, ++used[$1]] }
        $at["start"] != "" && $at["state"] !~ /COMPLETED|CANCELLED|RUNNING/ { sum += own / 3.6e6 }
        END { print 0.95 * sum ".." 1.05 * sum }' truth <(sed 's/"[^"]*"//g' table))
    show energy log --by none --set waste.chains=wasted
    expect '' "wasted_kwh=$range" apart_kwh=0
}

test_the_samples_waste_and_idle_power_are_the_generators() {
    show energy "$SAMPLE" --by none
    # Within 5% of 2,418 kWh, and 1% of 25,906.
    expect '' wasted_kwh=2297..2539 energy_kwh=25647..26165
    show idle-energy "$SAMPLE"
    expect nodes=13 idle_w=125..135 basis=readings
    expect node_type=m05 idle_w=330..350
}

test_reported_stands_beside_corrected_with_the_shares_of_each_kind() {
    show energy "$INPUTS/energy-readings.txt" --by none
    # Of 19,212 CPU-hours, jobs 2 and 4 have 4 each; the reading of job 4 means a megawatt.
    expect '' jobs=4 metered_jobs=2 estimated_share=0.0004164064 set_aside_share=0.0002082032 \
        wasted_kwh=0.2 reported_wasted_kwh= reported_kwh=4951.11111
    has errors 'Set aside and estimated instead: 1 reading of over 20,000 W a node'
}

test_nominal_watts_count_physical_cores_and_parts_of_a_card() {
    unmetered_log >log
    show jobs log
    expect job_id=1 energy_j=309456 energy_source=estimated # (80 + 16 * 0.3725) * 3600
    expect job_id=2 energy_j=401142..401143                 # (40 + 250 * 2 / 7) * 3600
    echo 'NodeName=n1 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 CPUs=16' >slurm.conf
    show jobs log slurm.conf --set energy.threads_per_core=4
    expect job_id=1 energy_j=165456 # 4 cores
    expect job_id=2 energy_j=293142..293143
    show energy log --by none
    expect '' reported_kwh= metered_share=0 estimated_share=1 avoidable_kwh=0.055874 # 65% of job 1
    has errors 'every figure is an estimate'
    has errors 'idle power is not known'
}

test_what_nothing_can_be_said_of_is_missing_and_not_zero() {
    printf 'JobID|State|Submit\n1|FAILED|2025-03-01T00:00:00\n' >log
    show energy log --by none
    expect '' energy_kwh= wasted_kwh= completed_kwh= avoidable_kwh= apart_kwh=
}

test_only_the_waste_above_idle_power_is_avoidable() {
    show energy "$SHARED" --by none --set energy.idle_watts=50
    expect '' wasted_kwh=0.16666667 avoidable_kwh=0.125
    # Job 3 has a third of n1, and job 5 half of n2.
    show waste "$SHARED" --by none --set energy.idle_watts=50 --set 'idle_watts.n[2-3]=250'
    expect cause=FAILED avoidable_kwh=0.05
    expect cause=OUT_OF_MEMORY avoidable_kwh=0
    refuses 2 'idle_watts.n1 must be a number' show energy "$SHARED" --set idle_watts.n1=lots
}

test_idle_nodes_draw_power_except_while_they_are_down() {
    cat >log <<END
JobID|State|Submit|Start|End|NCPUS|NodeList
1|COMPLETED|2025-03-01T00:00:00|2025-03-01T00:00:00|2025-03-01T02:00:00|1|n1
2|COMPLETED|2025-03-01T00:00:00|2025-03-01T01:00:00|2025-03-01T01:30:00|1|n1
3|COMPLETED|2025-03-01T08:00:00|2025-03-01T08:00:00|2025-03-01T10:00:00|1|n1
END
    show idle-energy log --set energy.idle_watts=100 --until 2025-03-01T10:00
    expect '' idle_hours=6 idle_kwh=0.6 sleep_kwh=0.55 'basis=site file'
    has errors 'down counts as idle'
    printf 'Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User\n|n1|2025-03-01T04:00:00|2025-03-01T06:00:00|DOWN|fan|root\n' >events
    show idle-energy log events --set energy.idle_watts=100 --until 2025-03-01T10:00
    expect '' idle_hours=4 idle_kwh=0.4 sleep_kwh=0.35
}

test_money_and_co2_follow_the_site_file_and_say_what_they_assume() {
    printf '[energy]\nprice = 30\ncurrency = EUR\npue = 1.5\ncarbon_intensity = 200\n' >site.ini
    show energy "$SHARED" --by none --config site.ini
    expect '' energy_kwh=0.8 cost=36 wasted_cost=7.5 co2_kg=0.24 wasted_co2_kg=0.05
    has errors 'a PUE of 1.5, which the kWh leave out; a price of 30 EUR a kWh; 200 g CO2e a kWh'
    qwatt report "$SHARED" --config site.ini -o out --quiet
    has out/report.md '0.167 kWh (7.50 EUR, about 0.0500 kg CO2e)'
    show energy "$SHARED"
    lacks table cost
}

test_hourly_carbon_intensity_is_applied_hour_by_hour() {
    printf 'Datetime (UTC),Zone,Carbon intensity\n2025-03-01 01:00:00,X,500\n2025-03-01 00:00:00,X,100\n' >grid.csv
    # Job 3 used 1/15 kWh in the first hour, and job 5 used 0.1 kWh in the second.
    show waste "$SHARED" --by none --set energy.carbon_file=grid.csv
    expect cause=FAILED wasted_co2_kg=0.00666667
    expect cause=OUT_OF_MEMORY wasted_co2_kg=0.05
    echo '2025-03-01T00:00:00Z,100' >grid.csv
    show waste "$SHARED" --by none --set energy.carbon_file=grid.csv --set energy.carbon_intensity=300
    expect cause=OUT_OF_MEMORY wasted_co2_kg=0.03
    has errors 'by the hour for 50% of the log'
    echo '2025-03-01T01:00:00Z,dirty' >>grid.csv
    refuses 1 "grid.csv:2: 'dirty' is no carbon intensity" show energy "$SHARED" --set energy.carbon_file=grid.csv
    refuses 1 absent.csv show energy "$SHARED" --set energy.carbon_file=absent.csv
}

test_energy_is_ranked_against_cpu_time_and_called_allocated_when_it_is() {
    awk 'BEGIN { print "JobID|State|Submit|CPUTimeRAW|ReqCPUS|ConsumedEnergyRaw"
        for (i = 1; i <= 9; i++) print i "|COMPLETED|1740816000|" 100 * i "|" 10 - i "|" i * i }' >log
    show energy-scaling log
    expect '' jobs=9 cpu_time=1 cpus=-1 mem_req=
    qwatt show energy-scaling log >text
    has text 'Allocated CPU time'
}

test_the_work_of_unseen_gpus_is_not_taken_for_idle_power() {
    # The log names no GPU, and the node draws 1,000 W and 10 W a busy CPU.
    awk 'BEGIN { print "JobID|State|Start|End|NCPUS|NodeList|ConsumedEnergyRaw"
        for (i = 0; i < 40; i++) { cpus = i % 2 ? 10 : 30; at = 1740787200 + 200 * i
            print i + 1 "|COMPLETED|" at "|" at + 100 "|" cpus "|g1|" (1000 + 10 * cpus) * 100 } }' >log
    echo 'NodeName=g1 CPUs=32' >slurm.conf
    show idle-energy log slurm.conf
    expect '' idle_w=1000 basis=readings
    echo 'NodeName=g1 CPUs=32 Gres=gpu:4' >slurm.conf
    show idle-energy log slurm.conf
    expect '' idle_w=420 'basis=assumed share of readings' # 35% of 1,200
}

test_reported_waste_reads_at_least_only_where_it_is_no_more() {
    qwatt show waste "$INPUTS/energy-readings.txt" --format markdown --columns all >text
    has text 'Reported waste, at least'
    # Job 3 reports all of a node that it shared with two others.
    qwatt show waste "$SHARED" --format markdown --columns all >text
    has text 'Reported waste'
    lacks text 'at least'
}

test_without_counts_of_cpus_the_readings_do_not_show_idle_power() {
    # Jobs run alone at 200 W, or in pairs at 300 W.
    awk 'BEGIN { print "JobID|State|Start|End|NodeList|ConsumedEnergyRaw"
        for (i = 0; i < 40; i++) for (k = 0; k <= i % 2; k++) { at = 1740787200 + 200 * i
            print ++id "|COMPLETED|" at "|" at + 100 "|n1|" (i % 2 ? 300 : 200) * 100 } }' >log
    show idle-energy log
    expect '' idle_w=87.5 'basis=assumed share of readings' # 35% of 250
}

# Thirty jobs of 100 cores for an hour, which is 1 kWh each by nominal watts. One in three fails.
kilowatt_log() {
    awk 'BEGIN { print "JobID|User|Partition|State|Submit|Start|End|NCPUS|NodeList|Timelimit|ConsumedEnergyRaw"
        for (i = 0; i < 30; i++) { at = 1740787200 + i * 4 * 3600
            print i "|ann|old|" (i % 3 ? "COMPLETED" : "FAILED") "|" at "|" at "|" at + 3600 "|100|n1|01:00:00|" } }'
}

test_a_figure_from_nominal_watts_is_a_range_wherever_it_is_said() {
    local tariff=(--set energy.price=0.5 --set energy.currency=EUR --set energy.carbon_intensity=200)
    kilowatt_log >log
    show energy log "${tariff[@]}"
    expect '' energy_kwh=30 nominal_kwh=30 energy_low_kwh=3 energy_high_kwh=90 wasted_low_kwh=1 \
        avoidable_high_kwh=19.5 cost_low=1.5 cost_high=45 wasted_cost_high=15 co2_low_kg=0.6 wasted_co2_high_kg=6
    has errors 'taken to be 0.1 to 3 times'
    show failure-families log --set energy.nominal_low=0.5 --set energy.nominal_high=2
    expect '' wasted_kwh=10 wasted_low_kwh=5 wasted_high_kwh=20
    show jobs log
    expect job_id=1 energy_j=3600000 energy_low_j=360000 energy_high_j=10800000
    qwatt predict log --format csv -- -n 100 -t 60 >table
    expect '' energy_j=3600000 energy_low_j=360000 energy_high_j=10800000
    qwatt report log -o out "${tariff[@]}" --quiet
    has out/report.md '3 to 90 kWh'
    has out/report.md 'used 1 to 30 kWh (estimated from nominal watts, 0.50 to 15.00 EUR, about 0.200 to 6 kg CO2e)'
    # No headline or finding has a bare figure.
    grep -E '^(1\.|-) ' out/report.md | sed -E 's/[0-9.,]+ to [0-9.,]+ (kWh|EUR|kg)//g' >bare
    has bare 'If they stayed powered on'
    if grep -E '[0-9] (kWh|EUR|kg)' bare; then die 'a figure has no range'; fi
}

test_only_the_part_from_nominal_watts_widens_a_range() {
    { kilowatt_log && echo '99|bob|new|COMPLETED|1740787200|1740787200|1740790800|4|m1|01:00:00|36000000'; } >log
    show energy log --by none
    expect '' energy_kwh=40 nominal_kwh=30 energy_low_kwh=13 energy_high_kwh=100
    show energy log --partition new
    lacks table _low
}
