# shellcheck shell=bash
# Claims are rare where there is nothing, and usual where something is planted. `make false-alarms`
# measures the same on more logs.
# shellcheck source=tests/false_alarms/rates.sh
. "$ROOT/tests/false_alarms/rates.sh"

# expect_rate LEAST MOST TOTAL COMMAND...: it counts from LEAST to MOST claims, of TOTAL.
expect_rate() {
    local counted
    counted=$("${@:4}")
    ((${counted% *} >= $1 && ${counted% *} <= $2 && ${counted#* } == $3)) || die "${*:4}: ${counted/ / of }"
}

test_rankings_of_noise_in_arrays_are_not_trusted_and_planted_ones_are() {
    for table in wait-drivers failure-drivers power-drivers; do
        expect_rate 0 1 30 rate_of_rankings '3 6 9' 0 $table
        expect_rate 6 10 10 rate_of_rankings 2 1 $table
    done
    expect_rate 0 1 30 rate_of_rankings '3 6 9' 0 wait-drivers-paper
    expect_rate 6 10 10 rate_of_rankings 2 1 wait-drivers-paper
}

test_a_model_that_knows_only_a_bursts_earlier_jobs_has_no_skill() {
    expect_rate 0 1 55 rate_of_models 3 0 wait-skill
    expect_rate 0 0 2 rate_of_forecasts '3 6' 0
    expect_rate 1 1 1 rate_of_forecasts 3 1
}

test_the_interval_of_a_correlation_allows_for_arrays() {
    expect_rate 0 2 30 rate_of_correlations '3 6 9' 0
    expect_rate 9 10 10 rate_of_correlations 2 1
}

test_no_node_is_blamed_for_an_outage_and_a_bad_one_is_found() {
    expect_rate 0 0 4 rate_of_blame '1 6 7 8' outage 0.95
    expect_rate 1 1 1 rate_of_finding_the_node 1 node 0.95
    expect_rate 1 1 1 rate_of_finding_the_node 1 hole 0.95
}

test_drift_is_no_change_and_more_nodes_are_one() {
    expect_rate 0 1 8 rate_of_false_changes 1
    expect_rate 1 2 2 rate_of_finding_the_change '1 2'
}

test_a_change_must_stand_out_from_placebo_dates() {
    # Every fourth Monday the wait steps between 1 and 2 hours. On day 112 it goes up by `step` more.
    stepping_log() {
        awk -v step="$1" 'BEGIN { print "JobID|State|Submit|Start|End|NCPUS"
            for (i = 0; i < 225 * 8; i++) {
                at = 1736121600 + i * 10800; day = int(i / 8)
                wait = 3600 * (1 + int(day / 28) % 2 + (day >= 112) * step) + i * 7919 % 600
                print i "|COMPLETED|" at "|" at + wait "|" at + wait + 60 "|1" } }'
    }
    stepping_log 0.2 >log
    show before-after log --at 2025-04-28
    expect measure=wait_mean_hours change=-0.85..-0.75 'verdict=no clear change' placebo_share=0.2..1
    has errors 'times as wide'
    stepping_log 5 >log
    show before-after log --at 2025-04-28
    expect measure=wait_mean_hours change=3.9..4.1 verdict=rose
}

test_letters_with_no_effect_show_none_though_the_worst_cases_improve() {
    follow_up_of 1 0 >table
    expect name= like_change=0.03..0.2 change=-0.05..0.05 effect=unclear
    # 30 points were planted, less what would pass 100%.
    follow_up_of 1 1 >table
    expect name= change=0.24..0.34 effect=better
}
