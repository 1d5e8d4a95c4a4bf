# shellcheck shell=bash
# Drivers, backtests and skill: on the sample's planted causes, and on small logs made here.
LOG=$SAMPLE/jobs.sacct.gz

# queue_log JOBS [CUT]: a first-come queue on 8 CPUs. Whatever happens from the moment CUT on happens
# otherwise: arrivals ask for other things, and starts, ends and endings move.
queue_log() {
    awk -v jobs="$1" -v cut="${2:-9e9}" '
    function draw(n) { state = state * 16807 % 2147483647; return state % n }
    BEGIN {
        print "JobID|User|Partition|State|Submit|Start|End|NCPUS|Timelimit|Priority|ConsumedEnergyRaw"
        state = 1; now = 1740816000
        for (i = 1; i <= jobs; i++) {
            now += 1 + draw(700); user = draw(5); cpus = 2 ^ draw(3); run = 60 + draw(1400)
            if (now > start) start = now
            for (k = 0; k < cpus; k++) {
                best = -1
                for (c = 0; c < 8; c++)
                    if (taken[c] != i && (best < 0 || busy[c] < busy[best])) best = c
                taken[best] = i
                if (busy[best] > start) start = busy[best]
            }
            for (c = 0; c < 8; c++) if (taken[c] == i) busy[c] = start + run
            s = start; e = start + run; how = "COMPLETED"; priority = 1 + i % 7; watts = 50 * (1 + user)
            if (now >= cut) { user = (user + 1) % 5; cpus = 9 - cpus; priority *= 50 }
            if (s >= cut) s += 977 * (1 + i % 5)
            if (e >= cut) { e += 5000 + 977 * (1 + i % 5); how = "FAILED"; watts = 900 }
            printf "%d|u%d|p|%s|%d|%d|%d|%d|03:00:00|%d|%d\n", i, user, how, now, s, e, cpus, priority, watts * (e - s)
        }
    }'
}

test_what_happens_from_a_moment_on_changes_no_earlier_forecast() {
    queue_log 1500 >log
    show wait-backtest log
    cut -d, -f1,6,7 table >before
    # One moment within a fold, and one where a fold begins; each is an arrival's own second.
    for job in 1130 1201; do
        queue_log 1500 "$(awk -F'|' -v job=$job '$1 == job { print $5 }' log)" >changed
        show wait-backtest changed
        cut -d, -f1,6,7 table >after
        same <(head -n $((job - 750)) before) <(head -n $((job - 750)) after)
        if cmp -s before after; then die "the change reached no forecast"; fi
    done
}

test_the_backtest_forecasts_the_later_half_and_beats_the_baselines() {
    queue_log 3000 >log
    show wait-backtest log --threads 1
    expect_rows 1500
    mv table one
    show wait-backtest log --threads 3
    same one table
    read -r error covered < <(awk -F, 'NR > 1 { d = log(1 + $5) - log(1 + $6); e += d < 0 ? -d : d
        c += $5 <= $7; if ($7 < $6) exit 1 } END { printf "%.8f %.8f\n", e / 1500, c / 1500 }' table)
    # Most jobs start at once, which any bound covers. Of those that are predicted to wait, it covers nine in ten.
    awk -F, 'NR > 1 && $6 >= 60 { jobs++; covered += $5 <= $7 } END { exit !(covered >= 0.86 * jobs && covered <= 0.95 * jobs && jobs > 300) }' table
    show wait-skill log
    expect 'partition= model=boosting' jobs=1500 "log_error=$error" "coverage=$covered" trusted=true
    expect 'partition=p model=boosting' log_error=0..1 "coverage=$covered"
    expect 'partition= model=median' log_error=2..5 trusted=false chosen=false
    for model in ridge svr forest; do expect "partition= model=$model" trusted=true; done
}

test_a_large_log_is_scored_on_a_sample_and_says_so() {
    queue_log 42000 >log
    show failure-skill log --set forecast.sample_jobs=2000
    has errors 'of 21,000 later jobs'
    expect 'partition= model=base_rate' brier=0 trusted=false
}

test_a_users_earlier_jobs_foretell_power() {
    queue_log 1500 | sed 's/$/|1/; 1s/1$/NNodes/' >log
    show power-skill log
    expect 'partition= model=last' log_error=0..0.01
    expect 'partition= model=boosting' log_error=0..0.05 trusted=true
    show power-drivers log
    expect 'partition=p feature=timelimit' importance=0 trusted=true
    show energy-skill log
    expect 'partition= model=boosting' jobs=750 trusted=true
}

test_a_user_who_always_fails_is_foreseen() {
    queue_log 1500 | sed '/|u3|/s/COMPLETED/FAILED/' >log
    show failure-skill log
    expect 'partition= model=boosting' auc=1 brier=0..0.005 trusted=true
    expect 'partition= model=base_rate' brier=0.13..0.19 trusted=false
}

first_driver() { awk -F, -v partition="$1" '$1 == partition { print $2; exit }' table; }

test_planted_drivers_come_first_and_noise_may_be_zero() {
    show wait-drivers "$LOG"
    for planted in bigmem=mem_req gpu=gpus daytime=hour; do
        partition=${planted%=*}
        [ "$(first_driver "$partition")" = "${planted#*=}" ] || die "not first: $planted"
        expect "partition=$partition feature=${planted#*=}" low=0.3..1 trusted=true
    done
    for partition in bigmem gpu daytime batch; do
        expect "partition=$partition feature=priority" low=0 importance=0..0.02
    done
    expect 'partition=debug feature=priority' trusted=false 'verdict=no queue'
    has table 'asking for 4 GPUs rather than'
}

test_effects_and_rules_give_direction_and_size() {
    # Jobs of 4 CPUs wait 999 s and others 9 s, so 100 times as long with the second added.
    awk 'BEGIN { print "JobID|State|Submit|Start|End|NCPUS"
        for (i = 1; i <= 600; i++) { t = 1740816000 + 5003 * i; big = i * i % 7 < 2
            print i "|COMPLETED|" t "|" t + (big ? 999 : 9) "|" t + 2000 "|" (big ? 4 : 1) } }' >log
    show wait-effects log
    has errors 'asking for 4 CPUs rather than 1 goes with a wait 99 times as long'
    show wait-tree log
    expect_rows 2
    has table 'requested CPUs from 4,180,999,999'
    has table 'requested CPUs up to 1,240,9,9'
}

test_on_shuffled_waits_nothing_is_ranked() {
    queue_log 3000 | awk -F'|' -v OFS='|' 'NR == 1 { print; next }
        { line[NR] = $0; wait[NR] = $6 - $5 }
        END { for (i = 2; i <= NR; i++) { $0 = line[i]; run = $7 - $6
            $6 = $5 + wait[2 + i * 1237 % (NR - 1)]; $7 = $6 + run; print } }' >log
    show wait-drivers log
    lacks table true
    has errors 'No skill in p'
    show wait-effects log
    expect_rows 0
}

test_the_paper_method_is_warned_of_when_it_rests_on_array_priority() {
    awk 'function draw(n) { state = state * 16807 % 2147483647; return state % n }
    BEGIN { print "JobID|State|Submit|Start|End|NCPUS|Priority"; state = 1
        for (i = 1; i <= 900; i++) { t = 1740816000 + 9001 * i; wait = draw(5000)
            print "1_" i "|COMPLETED|" t "|" t + wait "|" t + 6000 "|1|" 100 + wait } }' >log
    show wait-drivers-paper log
    expect feature=priority importance=0.99..1 trusted=true
    has errors "An array task's recorded priority includes its age"
    has errors 'it puts priority first, and the holdout method has no skill'
    show wait-drivers log
    expect feature=priority importance=0 trusted=false
    show wait-skill log
    lacks <(cut -d, -f10 table) true
}
