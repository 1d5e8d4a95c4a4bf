# shellcheck shell=bash
# Statements: hours, billing, energy and its cost, for each account.
T=1743458400 # 2025-03-31T22:00, so that April begins after two hours

# One node of 4 CPUs, which draws 100 W when idle, from 22:00 to 04:00.
#   1: ann of a, 22:00 to 23:00, 0.3 kWh     2: bob of b, 00:00 to 01:00, 0.2 kWh     3: ann of a, 03:00 to 04:00, 0.6 kWh
small_site() {
    printf '%s\n' 'NodeName=n1 CPUs=4 RealMemory=16384' 'PartitionName=p Nodes=n1 TRESBillingWeights="CPU=2,Mem=0.25G"' >slurm.conf
    printf '%s\n' '[energy]' 'idle_watts = 100' 'price = 0.5' 'carbon_intensity = 200' >site.ini
    printf '%s\n' 'JobID|User|Account|Partition|State|Submit|Start|End|AllocTRES|NodeList|ConsumedEnergyRaw' \
        "1|ann|a|p|COMPLETED|$T|$T|$((T + 3600))|billing=7,cpu=4,mem=8G,node=1|n1|1080000" \
        "2|bob|${1-b}|p|COMPLETED|$((T + 7200))|$((T + 7200))|$((T + 10800))|cpu=2,mem=8G,node=1|n1|720000" \
        "3|ann|a|p|COMPLETED|$((T + 18000))|$((T + 18000))|$((T + 21600))|billing=7,cpu=4,mem=8G,node=1|n1|2160000" >log
}

test_each_months_idle_energy_is_shared_by_the_energy_of_its_jobs() {
    small_site
    show statement log slurm.conf --config site.ini --until 2025-04-01T04:00
    # March's idle hour is all a's. April's two are shared 3 to 1.
    expect account=a cpu_hours=8 billing_hours=14 energy_kwh=0.9 idle_kwh=0.25 cost=0.575 co2_kg=0.23
    expect account=b jobs=1 cpu_hours=2 billing_hours=6 energy_kwh=0.2 idle_kwh=0.05 total_kwh=0.25 estimated_kwh=0.05
    has errors 'worked out from TRESBillingWeights'
    show statement log slurm.conf --config site.ini --until 2025-04-01T04:00 --account b
    expect '' idle_kwh=0.05
}

test_billing_is_missing_where_neither_the_log_nor_the_weights_give_it() {
    small_site
    show statement log
    expect account=a billing_hours=14 cost=
    expect account=b billing_hours=
}

test_the_fiscal_year_starts_in_the_month_that_is_set() {
    small_site
    show statement log slurm.conf --config site.ini --until 2025-04-01T04:00 --by quarter
    expect quarter=2025-Q1 energy_kwh=0.3 idle_kwh=0.1
    expect quarter=2025-Q2 energy_kwh=0.8 idle_kwh=0.2
    show statement log slurm.conf --by year --set fiscal_year.start_month=4
    expect year=2024/25 cpu_hours=4
    expect year=2025/26 cpu_hours=6
}

sum_of() { awk -F, -v name="$1" 'NR == 1 { while ($++at != name); next } { sum += $at } END { printf "%.1f\n", sum }' table; }

test_the_samples_rows_add_up_to_the_energy_of_jobs_and_idle_nodes() {
    local jobs idle
    show energy "$SAMPLE"
    jobs=$(sum_of energy_kwh)
    show idle-energy "$SAMPLE"
    idle=$(sum_of idle_kwh)
    for keys in account user,month quarter; do
        show statement "$SAMPLE" --by $keys
        [ "$(sum_of energy_kwh) $(sum_of idle_kwh)" = "$jobs $idle" ] || die "by $keys: $(sum_of energy_kwh) $(sum_of idle_kwh)"
    done
}

test_a_page_shows_no_other_accounts_people_and_its_name_stays_text() {
    small_site '../<b>'
    qwatt statements log slurm.conf --config site.ini -o pages
    [ "$(find . -name '*.html' | grep -c '^./pages/[^/]*$')" = 2 ]
    has pages/a.html ann
    has pages/a.html '1.15 kWh'
    lacks pages/a.html bob
    lacks pages '../<b>'
    [ "$(grep -l '>ann<' pages/*)" = pages/a.html ]
    [ "$(stat -c %a pages/a.html)" = 600 ]
}
