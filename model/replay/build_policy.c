/* The scheduler's settings, as slurm.conf states them. */
#include "base/time/timestamp.h"
#include "model/replay/build.h"

double option_number(const struct dataset *data, const char *key, double fallback)
{
    const char *text = site_option(&data->site, key);
    double value;
    return text && span_number(span_of(text), &value) && value >= 0 ? value : fallback;
}

static double option_duration(const struct dataset *data, const char *key, double fallback)
{
    const char *text = site_option(&data->site, key);
    double value;
    return text && duration_parse(span_of(text), MINUTE_S, &value) && value > 0 ? value : fallback;
}

static double scheduler_parameter(const struct dataset *data, const char *key, double fallback)
{
    const char *text = site_option(&data->site, "SchedulerParameters");
    const char *at = text ? strstr(text, key) : NULL;
    struct span rest = span_of(at ? at + strlen(key) : "");
    int64_t value;
    return span_take_whole(&rest, &value) && value > 0 && value < 1000000 ? (double)value
                                                                          : fallback;
}

bool option_says(const struct dataset *data, const char *key, const char *word)
{
    const char *text = site_option(&data->site, key);
    return text && strcasestr(text, word);
}

void plan_read_policy(struct plan *plan, bool plain)
{
    const struct dataset *data = plan->data;
    struct policy *policy = &plan->policy;
    *policy =
        (struct policy){.age = 1000,
                        .max_age_s = WEEK_S,
                        .half_life_s = WEEK_S,
                        .backfill = strcmp(dataset_settings(data)->replay_policy, "fcfs") != 0,
                        .depth = INFINITY,
                        .user_depth = INFINITY,
                        .reservations = 1,
                        .usable = 1,
                        .power_down_s = INFINITY,
                        .boot_s = 5 * MINUTE_S};
    if (plain)
        return;
    policy->backfill = !option_says(data, "SchedulerType", "builtin");
    policy->depth = scheduler_parameter(data, "bf_max_job_test=", 500);
    policy->user_depth = scheduler_parameter(data, "bf_max_job_user=", INFINITY);
    policy->reservations = 20;
    plan->order_stated = site_option(&data->site, "PriorityType");
    if (!option_says(data, "PriorityType", "multifactor"))
        return;
    policy->age = option_number(data, "PriorityWeightAge", 0);
    policy->fairshare = option_number(data, "PriorityWeightFairshare", 0);
    policy->size = option_number(data, "PriorityWeightJobSize", 0);
    policy->partition = option_number(data, "PriorityWeightPartition", 0);
    policy->qos = option_number(data, "PriorityWeightQOS", 0);
    policy->max_age_s = option_duration(data, "PriorityMaxAge", WEEK_S);
    policy->half_life_s = option_duration(data, "PriorityDecayHalfLife", WEEK_S);
    policy->favor_small = option_says(data, "PriorityFavorSmall", "yes");
}

/* Unless slurm.conf states them, backfill's steps of time grow with the time limits: finer ones
 * would cost much and change little. */
void plan_set_pace(struct plan *plan)
{
    enum { SAMPLES = 1000, STEPS = 100 };
    double limits[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        limits[i] = plan->tasks.items[i * plan->tasks.count / SAMPLES].limit_s;
    double step_s = percentile(limits, sort_values(limits, SAMPLES), 0.9) / STEPS;
    step_s = MINUTE_S * lesser(greater(floor(step_s / MINUTE_S), 1), 15);
    plan->policy.resolution_s = scheduler_parameter(plan->data, "bf_resolution=", step_s);
    plan->policy.interval_s =
        scheduler_parameter(plan->data, "bf_interval=", greater(ceil(step_s / 8), 30));
}
