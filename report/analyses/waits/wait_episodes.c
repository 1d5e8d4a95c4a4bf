/* For groups with too few long waits to fit a model: the periods in which those happened. */
#include "report/analysis.h"
#include "report/thresholds.h"

struct episode {
    double from, to, jobs, longest_s;
};

static void add_episode(const struct groups *groups, const struct group *group,
                        struct episode episode, struct table *table)
{
    if (episode.jobs > 0) {
        group_row(groups, group, table);
        TABLE_NUMBERS(table, episode.from, episode.to, episode.jobs, episode.longest_s);
    }
}

static bool waited_long(const struct selection *selection, const struct job *job)
{
    return job->wait_s > LONG_WAIT_S && selection_holds(selection, job_booked_start(job));
}

static void fill(const struct query *query, const struct groups *groups, struct table *table)
{
    TABLE_COLUMNS(table, {"from", "From", UNIT_TIME}, {"to", "To", UNIT_TIME},
                  {"jobs", "Jobs that waited", UNIT_COUNT},
                  {"longest_s", "Longest wait", UNIT_SECONDS});
    EACH_GROUP (group, groups) {
        double count = 0;
        struct episode episode = {0};
        EACH_JOB (job, &group->selection)
            count += waited_long(&group->selection, job);
        if (count >= dataset_settings(query->data)->drivers_min_waits)
            continue;
        EACH_JOB (job, &group->selection) {
            if (!waited_long(&group->selection, job))
                continue;
            if (episode.jobs == 0 || job_ready(job) > episode.to + EPISODE_GAP_S) {
                add_episode(groups, group, episode, table);
                episode = (struct episode){.from = job_ready(job)};
            }
            episode = (struct episode){fmin(episode.from, job_ready(job)),
                                       fmax(episode.to, job_ready(job) + job->wait_s),
                                       episode.jobs + 1, fmax(episode.longest_s, job->wait_s)};
        }
        add_episode(groups, group, episode, table);
    }
}

const struct analysis wait_episodes_analysis = {
    .name = "wait-episodes",
    .title = "Episodes of waiting",
    .about = "Where too few jobs waited over a minute for a model to explain, the stretches in "
             "which they did.",
    .section = SECTION_WAITS,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(WAIT) | HAS(SUBMIT),
    .by = "partition",
    .order = "longest_s",
    .fill = fill,
};
