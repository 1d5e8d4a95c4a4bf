#include "features/features.h"

#include "tests/unit/support.h"

static void check(const struct dataset *data, uint32_t job, const char *names, const double *wanted)
{
    struct feature_set set = features_select(data, names, KNOWN_AT_SUBMISSION);
    struct matrix x = features_matrix(data, &set, &job, 1);
    size_t named = 1;
    for (const char *c = names; *c; c++)
        named += *c == ',';
    assert_int_equal(set.count, named);
    for (size_t i = 0; i < set.count; i++)
        if (known(wanted[i]) ? !(fabs(x.values[i] - wanted[i]) < 0.01) : known(x.values[i]))
            fail_msg("job %u: %s is %g, not %g", job + 1, set.items[i]->name, x.values[i],
                     wanted[i]);
    free(x.values);
}

#define CHECK(job, names, ...) check(&fixture.data, (job)-1, names, (const double[]){__VA_ARGS__})
#define AT(time) "2025-03-03T" time ":00|"

// clang-format off
static const char log_text[] =
    "JobID|User|Partition|State|Submit|Eligible|Start|End|NCPUS|Timelimit|Priority\n"
    "1|ann|a|COMPLETED|" AT("08:00") AT("08:00") AT("08:00") AT("09:00") "8|02:00:00|10\n"
    "2|bob|a|COMPLETED|" AT("08:10") AT("08:10") AT("09:00") AT("09:30") "4|01:00:00|500\n"
    "3|ann|a|CANCELLED|" AT("08:20") AT("08:20") "None|" AT("08:50") "2|01:00:00|20\n"
    "4|ann|a|CANCELLED|" AT("08:25") "Unknown|" "None|" AT("08:55") "2|01:00:00|0\n"
    "5|bob|b|FAILED|" AT("08:26") AT("08:40") AT("09:20") AT("09:25") "1|01:00:00|30\n"
    "6|ann|a|COMPLETED|" AT("08:30") AT("08:30") AT("09:10") AT("09:40") "4|01:00:00|100\n"
    "7_0|bob|a|COMPLETED|" AT("09:00") AT("09:00") AT("09:30") AT("09:45") "1|01:00:00|900\n"
    "7_1|bob|a|COMPLETED|" AT("09:00") AT("09:00") AT("09:40") AT("09:50") "1|01:00:00|999\n"
    "9|bob|a|COMPLETED|" AT("09:26") AT("09:26") AT("09:50") AT("09:55") "1|01:00:00|40\n";
// clang-format on

TEST(a_job_sees_the_queue_as_it_was_just_before_its_second)
{
    struct fixture fixture;
    fixture_load(&fixture, (const char *[]){log_text, NULL});
    CHECK(1, "cluster_queued,cluster_running,user_last_wait", 0, 0, MISSING);
    /* Job 3 gave up later, but was queued. Job 4 was held, and job 5 not yet eligible. */
    CHECK(6, "cluster_queued,cluster_queued_cpus,cluster_queued_work,cluster_queue_age", 2, 6,
          6 * 3600, 900);
    CHECK(6, "user_queued,user_running_cpus,partition_spare_cpus,partition_cpus_ahead", 1, 8, -4,
          4);
    /* By its limit job 1 ends at 10:00, which is in the five minutes up to 10:05. */
    CHECK(6, "partition_fits_by_limits,partition_smaller_queued,user_last_wait", 95 * 60, 2, 0);
    CHECK(5, "cluster_queued,partition_queued,held,eligible_weekday", 3, 0, 14 * 60, 0);
    /* Job 1 ends and job 2 starts in the array's own second. */
    CHECK(7, "partition_queued,partition_running_cpus,burst_place,user_last_wait", 2, 8, 0,
          MISSING);
    CHECK(8, "partition_queued,burst_place,array_index,submit_priority", 3, 1, 1, 30);
    CHECK(9, "partition_running_cpus,user_last_wait,user_last_failed,submit_priority", 8, 40 * 60,
          1, 40);
    fixture_release(&fixture);
}

/* Models are trained on a matrix, and `predict` gives them a row from features_from_queue. */
TEST(a_forecast_is_given_the_same_values_as_its_model_was_trained_on)
{
    struct fixture fixture;
    struct queue_sweep sweep;
    fixture_load(&fixture, (const char *[]){log_text, NULL});
    struct feature_set set = features_for_forecast(&fixture.data, 0);
    uint32_t last = (uint32_t)fixture.data.count - 1;
    struct matrix x = features_matrix(&fixture.data, &set, &last, 1);
    float values[FEATURE_COUNT];
    sweep_init(&sweep, &fixture.data, false);
    struct queue_request request = sweep_to_job(&sweep, last);
    features_from_queue(&sweep.queue, &request, &fixture.context.zone, values);
    assert_near(values[FEATURE_timelimit], 3600, 0);
    assert_false(known(values[FEATURE_elapsed]) || known(values[FEATURE_priority]));
    for (size_t i = 0; i < set.count; i++) {
        float value = values[set.items[i]->id];
        assert_int_equal(set.items[i]->known_at, KNOWN_AT_SUBMISSION);
        if (known(value) ? value != x.values[i] : known(x.values[i]))
            fail_msg("%s is %g, not %g", set.items[i]->name, value, x.values[i]);
    }
    sweep_release(&sweep);
    free(x.values);
    fixture_release(&fixture);
}

RUN_TESTS(CASE(a_job_sees_the_queue_as_it_was_just_before_its_second),
          CASE(a_forecast_is_given_the_same_values_as_its_model_was_trained_on))
