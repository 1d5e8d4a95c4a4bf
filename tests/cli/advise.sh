# shellcheck shell=bash
# Bottlenecks, advice and growth, on clusters from an independent simulator with a known cure.

planted() { "$ROOT/tests/advise/planted.py" "$1" "${SEED:-1}" site "${@:2}"; }
advise() { qwatt advise "$@" --format csv >table 2>errors || die "advise $*: $(cat errors)"; }
whatif() { qwatt whatif "$@" --format csv >table 2>errors || die "whatif $*: $(cat errors)"; }

test_the_samples_bottlenecks_are_named() {
    show bottlenecks "$SAMPLE"
    expect 'partition=gpu subject=g[07-08]' kind=nodes share=0.95..1 'detail=Only they have 4 GPUs.'
    expect 'partition=bigmem subject=m05' kind=nodes share=0.95..1 'detail=Only it has over 512 GB of memory.'
    grep -q "^batch,limit,the cap on a user's CPUs,.*128 when last seen, and 64 to 128" table
}

test_a_stated_limit_and_a_reservation_are_named() {
    local run=$ROOT/tests/lab/runs/today
    show bottlenecks "$run/jobs.sacct.gz" "$run/config"
    has table 'gpu,limit,QOS normal: MaxTRESPerUser=gres/gpu=6,'
    has table 'gpu,limit,account a5: GrpTRES=cpu=160,'
    expect 'partition=batch kind=reservation' subject=repair inferred=false
    lacks table 'stood unused'
}

test_a_wide_job_is_told_from_a_time_limit_that_was_too_long() {
    local t=1740960000
    printf '%s\n' 'NodeName=n[1-2] CPUs=4' 'PartitionName=p Nodes=n[1-2]' >slurm.conf
    printf '%s\n' 'JobID|User|Partition|State|Submit|Start|End|NCPUS|NNodes|NodeList|TimelimitRaw' \
        "1|a|p|COMPLETED|$t|$t|$((t + 21600))|4|1|n1|360" \
        "2|b|p|COMPLETED|$t|$((t + 21600))|$((t + 25200))|8|2|n[1-2]|60" \
        "3|c|p|COMPLETED|$((t + 7200))|$((t + 25200))|$((t + 54000))|4|1|n1|540" \
        "4|d|p|COMPLETED|$((t + 7200))|$((t + 25200))|$((t + 28800))|4|1|n2|540" >log
    show bottlenecks log slurm.conf
    # Job 3 would have run past hour 6 throughout, and job 4 only in the last hour before it.
    expect kind=wide_job waiting_hours=5.0 'subject=earlier jobs, most of 8 CPUs or more'
    expect kind=time_limit waiting_hours=3.0
    expect kind=nodes waiting_hours=8.0 'subject=n[1-2]' share=0.5
}

test_jobs_that_the_log_leaves_out_are_inferred_and_hidden_holds_are_not_taken_for_them() {
    awk -v cpus=128 -v jobs=4000 -v gap=700 -v seed=3 -f "$ROOT/tests/replay/cluster.awk" >whole
    show wait-causes whole --by none
    expect cause=reservation_or_outage share=0..0.001
    awk '/^;/ || $12 != 1' whole >log
    show wait-causes log --by none
    expect cause=unknown share=0..0.05
    expect cause=reservation_or_outage share=0.4..0.9 "inferred_hours=$(cell cause=reservation_or_outage waiting_hours)"
    # A tenth of the submissions were held for up to 12 hours, on a cluster with room to spare.
    awk -v cpus=128 -v jobs=4000 -v gap=1500 -v seed=3 -f "$ROOT/tests/replay/cluster.awk" |
        awk '!/^;/ && $2 > 50000 && $2 % 10 == 0 { held = $2 * 7 % 43200; $2 -= held; $3 += held } 1' >log
    show wait-causes log --by none
    expect cause=reservation_or_outage share=0..0.1
}

test_the_first_advice_is_the_planted_cure() {
    local kind cure
    for SEED in 1 2; do
        while read -r kind cure; do
            planted "$kind"
            advise site
            expect rank=1 effect=better change_share=-1..-0.7
            [[ $(cell rank=1 changes) =~ $cure ]] || die "$kind: $(cell rank=1 changes)"
        done <<'END'
gpus ^partition.gpu.nodes=\+1:h1$
memory ^partition.main.nodes=\+1:m1$
cap ^partition.main.user_cpus=(24|none)$
max-time ^partition.main.(share|take)=s
long-limits ^time_request=1.5$
END
    done
}

test_with_no_bottleneck_there_is_nothing_to_gain() {
    for SEED in 1 2 3; do
        planted none
        advise site
        expect_rows 0
        has errors 'There is nothing to gain'
    done
    advise site --budget 10
    expect_rows 0
    advise site --goal p90=1h -o out
    expect '' changes= cost=0 meets_goal=true effect=none
    has out/advice.html 'Nothing needs to change'
}

test_advice_is_within_a_twentieth_of_an_exhaustive_search() {
    planted mixed 6
    "$ROOT/tests/advise/exhaustive.py" "$BUILD/qwatt" site
}

test_the_whatif_command_repeats_a_plan() {
    planted mixed
    advise site --goal mean=10m --without requests,weights
    local command mean change
    command=$(cell rank=1 whatif) mean=$(cell rank=1 expected_mean_s) change=$(cell rank=1 all_weeks_change_share)
    expect rank=1 meets_goal=true expected_mean_s=0..600 cost_unit=nodes
    has errors 'Cost is in nodes'
    eval "$command --by none --format csv" >table
    expect '' "expected_mean_s=$mean" "change_share=$change"
}

test_a_plans_lines_for_slurm_conf_give_what_it_promised() {
    planted gpus
    advise site
    local mean
    mean=$(cell rank=1 expected_mean_s)
    qwatt advise site >text
    has text 'NodeName=new1 CPUs=16 RealMemory=65536 Gres=gpu:4 Weight=3'
    { grep -v PartitionName=gpu site/slurm.conf && sed -nE 's/^ +((Node|Partition)Name=)/\1/p' text; } >slurm.conf
    whatif site --proposed slurm.conf --by none
    expect '' "expected_mean_s=$mean"
    advise "$SAMPLE" --only limits
    has table 'sacctmgr modify qos where name=batch set MaxTRESPerUser=cpu=256'
}

test_a_goal_that_no_plan_meets_is_said_to_be_so() {
    planted gpus
    advise site --goal partition.gpu.p90=1m --budget 0 --only buy
    expect '' meets_goal=false cost=0
    has errors 'No plan that was tried within a budget of 0 gives a p90 wait of at most 1 min in gpu'
    advise site --goal p90=30m --by account
    expect rank=1 meets_goal=true
    has errors 'for each account'
}

test_prices_choose_the_cheaper_type_and_give_the_yearly_cost() {
    planted gpus
    printf '%s\n' '[h1]' 'price = 50,000' 'life = 5' 'watts = 1 kW' >prices
    advise site --prices prices --goal partition.gpu.mean=30m --only buy --set energy.price=0.2 --set energy.carbon_intensity=500
    # A kilowatt for 8,766 hours.
    expect rank=1 changes=partition.gpu.nodes=+1:h1:watts=1000 cost=50000 yearly_kwh=8700..8830 \
        yearly_co2_kg=4350..4415 yearly_cost=11740..11766
    printf '%s\n' '[cheap]' 'like = h1' 'speed = 1' 'price = 30k' '[small]' 'like = h1' 'gpus = 2' 'speed = 1' 'price = 9k' >>prices
    advise site --prices prices --goal partition.gpu.mean=30m --only buy
    expect rank=1 cost=30000 'plan=buy 1 node of type cheap'
}

test_a_price_may_be_written_as_people_write_it() {
    local price
    planted gpus 2
    for price in 50000 50,000 '50 000' 50k 0.05M "\$50,000.00" '50000 EUR' '€50000' "50'000"; do
        printf '\xef\xbb\xbf[h1]\r\nPrice = %s\r\n' "$price" >prices
        advise site --prices prices --budget 60k --only buy
        expect rank=1 cost=50000
    done
}

test_a_faster_node_shortens_the_jobs_on_it() {
    local t=1740960000
    printf '%s\n' 'NodeName=n1 CPUs=4' 'PartitionName=p Nodes=n1' >slurm.conf
    printf '%s\n' 'JobID|Partition|State|Submit|Start|End|NCPUS|NodeList' "1|p|COMPLETED|$t|$t|$((t + 1200))|4|n1" \
        "2|p|COMPLETED|$t|$((t + 1200))|$((t + 2400))|4|n1" "3|p|COMPLETED|$t|$((t + 2400))|$((t + 3600))|4|n1" >log
    # The second job takes 300 s on the new node, and the third follows it.
    whatif log slurm.conf --set replay.runs=1 --change nodes=+1:n1:speed=4
    expect '' scenario_mean_s=100
    whatif log slurm.conf --set replay.runs=1 --change nodes=+1:n1:cpus=8
    expect '' scenario_mean_s=0 scenario_cpus=12
}

test_an_energy_goal_powers_down_or_retires_what_is_not_needed() {
    planted none
    advise site --goal energy=-20%
    expect rank=1 meets_goal=true change_kwh=-1e9..-1
    [[ $(cell rank=1 changes) =~ ^(power_down|remove)=[^\;]*$ ]]
}

test_what_cannot_be_read_is_refused_before_the_log_is_opened() {
    local text message
    for text in p90 p95=2h p90=soon gpu.p90=2h; do refuses 2 '--goal takes' advise nowhere --goal $text; done
    refuses 2 'write 120m or 120h' advise nowhere --goal p90=120
    refuses 2 'energy=-10%' advise nowhere --goal energy=10
    refuses 2 '--budget takes an amount' advise nowhere --budget -5
    refuses 2 'a number of nodes' advise nowhere --budget 200k
    refuses 2 'no kind of change' advise nowhere --only buy --without buy
    refuses 2 'needs a goal' advise nowhere --growth 20%
    refuses 2 '--growth takes' advise nowhere --goal p90=1h --growth 0.2
    refuses 2 "did you mean 'limits'" advise nowhere --without limit
    while IFS='|' read -r text message; do
        printf '%b\n' "$text" >prices
        refuses 2 "$message" advise nowhere --prices prices
    done <<'END'
[c1]\nprice = 9.000|prices:2: price is '9.000', in which the point may mark thousands or decimals
[c1]\nprice = 1,5|prices:2: price takes an amount
[c1]\nprice = 0|prices:2: a price must be more than 0
[c1]\nprize = 9|prices:2: unknown key 'prize'; did you mean 'price'?
[c1]\nprice = 9\nprice = 8|prices:3: [c1] gives price twice
[c1]\nprice = 9\nlife = long|prices:3: life takes
[c1]\nprice = 9\nmemory = 512|prices:3: memory takes a value such as 512G
[c1]\nprice = 9 GBP\n[c2]\nprice = $9|prices:4: price is in $, and the other amounts are in GBP
[c1]\nlife = 5|[c1] has no price
[new]\nprice = 9\nlike = c1|state its speed
price = 9|prices:1: 'price' comes before any [section]
type,price|prices:1: expected [section]
END
    planted gpus 1
    printf '[h9]\nprice = 9\n' >prices
    refuses 2 'prices: [h9]: there is no such node' advise site --prices prices
    refuses 2 "did you mean 'gpu'" advise site --goal partition.gpus.p90=1h
}

test_advice_is_the_same_at_any_thread_count() {
    planted mixed 4
    qwatt advise site --budget 3 --threads 1 -o one >one.txt 2>&1
    qwatt advise site --budget 3 --threads 11 -o many >many.txt 2>&1
    same one.txt many.txt
    same one many
}

test_the_committees_page_keeps_names_as_text() {
    planted gpus
    sed -i 's/|a1|/|<b>a1|/' site/jobs.sacct
    qwatt advise site -o out >text
    has out/advice.html 'account &lt;b&gt;a1'
    lacks out/advice.html '<b>a1'
    has out/advice.html 'How far to trust it'
    [ "$(grep -c '<img' out/advice.html)" = 2 ]
    has out/plans.csv 'partition.gpu.nodes=+2:h1,2,'
}

test_an_untrusted_replay_is_the_first_thing_said() {
    planted gpus
    # Every job is recorded as having waited a day more, beside free nodes.
    awk -F'|' -v OFS='|' 'NR > 1 { $6 -= 86400; $7 -= 86400 } 1' site/jobs.sacct >log
    qwatt advise log site/slurm.conf >text
    head -n 1 text | grep -q '^Do not act on this'
    lacks text better
}

test_a_planted_trend_is_found_and_a_short_log_has_none() {
    planted memory 40 0.5
    advise site --goal p90=3d --growth trend
    expect partition=main growth_low=0.1..0.5 growth_high=0.5..1.2
    planted memory 10
    refuses 1 'too short to show a trend' advise site --goal p90=1h --growth trend
}

test_a_stated_growth_gives_the_month_in_which_whatif_misses_the_goal() {
    planted gpus
    advise site --goal partition.gpu.mean=6h --growth 20%
    local headroom month
    headroom=$(cell '' headroom_share)
    # The log's middle is 2025-02-10.
    month=$(awk -v rise="$headroom" 'BEGIN { printf "%d", 1739145600 + log(1 + rise) / log(1.2) * 31557600 }')
    expect '' "missed_in=$(date -d "@$month" +%Y-%m)" changes=partition.gpu.nodes=+1:h1 headroom_share=0.05..0.5
    [[ $(cell '' missed_from) < $(cell '' missed_to) ]]
    whatif site --change "demand=+$(awk -v rise="$headroom" 'BEGIN { printf "%.0f", 100 * rise }')%"
    expect partition=gpu expected_mean_s=16000..29000
}

test_a_whatif_opens_with_its_effect_and_names_the_bottleneck_that_it_misses() {
    planted gpus
    COLUMNS=300 qwatt whatif site --change partition.gpu.nodes=+1:g1 >text
    head -n 1 text | grep -q 'no noticeable difference'
    has text 'It misses the bottleneck: 100% of the waiting in gpu was for h1. Only it has 4 GPUs. Try --change partition.gpu.nodes=+1:h1.'
    whatif site --change partition.gpu.nodes=+1:h1
    expect partition=gpu effect=better
    expect partition=main effect=none
    has errors 'would cut the mean wait in gpu'
    lacks errors 'misses the bottleneck'
    whatif site --change demand=+30%
    expect partition=gpu effect=worse
    whatif site --change remove=h1
    expect partition=gpu effect=unclear
    has errors 'could no longer run'
}

test_a_change_within_the_replays_error_is_unclear() {
    awk -v cpus=128 -v jobs=3000 -v gap=900 -v seed=3 -f "$ROOT/tests/replay/cluster.awk" |
        awk '!/^;/ { more = int($3 / 2); $2 -= more; $3 += more } 1' >log
    whatif log --set replay.policy=easy --set replay.trust_error=1 --sweep cpus=+1,+64
    expect scenario=cpus=+1 effect=unclear
    expect scenario=cpus=+64 effect=better
}

test_sweeps_take_a_node_make_a_grid_and_find_the_greatest_demand() {
    planted gpus 4
    whatif site --by none --sweep partition.gpu.nodes=+0..+2:h1 --sweep demand=+0%,+50% -o out
    expect_rows 6
    has table 'partition.gpu.nodes=+2:h1 demand=+50%,'
    has out/whatif-sweep.svg 'demand=+50%'
    whatif site --change partition.gpu.nodes=+1:h1 --sweep demand=+0%,+20%,+300% --target mean=1h
    has errors 'The greatest demand that keeps the mean wait within 1 h, with every job able to run, is demand=+20%'
}

test_powering_down_is_explained_and_priced() {
    planted none
    whatif site --change power_down=5m --change boot_time=20m --set energy.price=0.25
    expect '' effect=worse change_kwh=-1e9..-1 "change_cost=$(awk -v kwh="$(cell '' change_kwh)" 'BEGIN { printf "%.6f", kwh / 4 }')"
    has errors 'A job waits for a node that is off to boot'
}

test_a_filter_does_not_hide_who_loses() {
    planted gpus
    advise site --partition main --goal energy=-25% --only retire
    [[ $(cell rank=1 changes) != *h1* ]]
    advise "$SAMPLE" --partition batch --only share,move
    [[ $(cell rank=1 losers) == 'Who loses most: the mean wait in '* ]]
}

test_a_users_own_limit_is_raised_in_that_account_alone_also_under_pseudonyms() {
    planted cap
    echo AccountingStorageEnforce=limits >>site/slurm.conf
    printf 'Name|Priority\nnormal|0\n' >site/qos.txt
    { printf '%s\n' 'Cluster|Account|ParentName|User|Share|GrpTRES' 'x|root|||1|' 'x|other|root||1|' x\|a{0,1,2}'|root||1|'
        for user in {0..11}; do printf '%s\n' "x|a$((user % 3))||u$user|1|cpu=12" "x|other||u$user|1|cpu=500"; done; } >site/associations.txt
    advise site --only limits
    [[ $(cell rank=1 changes) =~ ^user\.a[0-2]/u[0-9]+\.GrpTRES=cpu= ]]
    grep -qE 'sacctmgr modify user where name=u[0-9]+ account=a[0-2] set GrpTRES=cpu=' table
    local mean
    mean=$(cell rank=1 expected_mean_s)
    advise site --only limits --anonymous
    expect rank=1 "expected_mean_s=$mean"
    lacks table account=a1
}

test_advice_is_for_one_cluster() {
    planted memory
    advise site
    local mean
    mean=$(cell rank=1 expected_mean_s)
    awk -F'|' -v OFS='|' 'NR == 1 { print $0, "Cluster"; next } { print $0, "alpha" } NR % 9 == 0 { print $0, "beta" }' site/jobs.sacct >log
    refuses 2 'name one with --cluster' advise log site/slurm.conf
    advise log site/slurm.conf --cluster alpha
    expect rank=1 changes=partition.main.nodes=+1:m1 "expected_mean_s=$mean"
}

test_the_nearest_section_gives_the_price_and_a_missing_one_is_in_the_answer() {
    planted gpus
    printf '%s\n' '[partition:gpu]' 'price = 20k' '[h1]' 'price = 70k' >prices
    advise site --prices prices
    expect rank=1 cost=70000
    printf '%s\n' '[c1]' 'price = 9k' >prices
    qwatt advise site --prices prices --quiet >text
    has text 'nothing to gain from what was tried'
    has text 'has no price for them: h1'
}

test_the_order_of_two_purchases_does_not_matter() {
    planted mixed
    sed -i 's/ Weight=.//' site/slurm.conf
    whatif site --change partition.main.nodes=+1:c1 --change partition.main.nodes=+1:m1 --by none
    local mean
    mean=$(cell '' scenario_mean_s)
    whatif site --change partition.main.nodes=+1:m1 --change partition.main.nodes=+1:c1 --by none
    expect '' "scenario_mean_s=$mean"
}

test_a_goal_may_be_typed_in_several_ways() {
    local goal
    planted none 2
    for goal in p50=90m 'median<1h30m' 'P50 <= 1.5 hours' p50=1:30:00; do
        advise site --goal "$goal"
        has errors 'a p50 wait of at most 1 h 30 min'
    done
}
