/* The scheduler's settings, as slurm.conf states them. */
#include "base/time/timestamp.h"
#include "cluster/build.h"
#include "cluster/request.h"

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

/* Unless slurm.conf states them, backfill's steps of time grow with the jobs' time limits: finer
 * steps would cost much and change little. */
static void set_backfill_steps(struct cluster *cluster)
{
    enum { SAMPLES = 1000, STEPS_PER_LIMIT = 100, MOST_MINUTES = 15 };
    const struct dataset *data = cluster->data;
    double limits[SAMPLES];
    for (size_t i = 0; i < SAMPLES && data->count; i++)
        limits[i] = job_limit_s(cluster, i * data->count / SAMPLES);
    double usual_s = percentile(limits, sort_values(limits, data->count ? SAMPLES : 0), 0.9);
    double step_s =
        MINUTE_S * lesser(greater(floor(usual_s / STEPS_PER_LIMIT / MINUTE_S), 1), MOST_MINUTES);
    cluster->policy.resolution_s = scheduler_parameter(data, "bf_resolution=", step_s);
    cluster->policy.interval_s =
        scheduler_parameter(data, "bf_interval=", greater(ceil(step_s / 8), 30));
}

void cluster_read_policy(struct cluster *cluster)
{
    const struct dataset *data = cluster->data;
    struct policy *policy = &cluster->policy;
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
    if (cluster->textbook)
        return;
    set_backfill_steps(cluster);
    cluster->schedules_memory = !site_option(&data->site, "SelectTypeParameters") ||
                                option_says(data, "SelectTypeParameters", "memory");
    policy->backfill = !option_says(data, "SchedulerType", "builtin");
    policy->depth = scheduler_parameter(data, "bf_max_job_test=", 500);
    policy->user_depth = scheduler_parameter(data, "bf_max_job_user=", INFINITY);
    policy->reservations = 20;
    cluster->order_basis = site_option(&data->site, "PriorityType") ? BASIS_STATED : BASIS_UNKNOWN;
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
