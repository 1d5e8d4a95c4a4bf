/* Priorities against those of a real Slurm: the lab's run of `today`, with sprio every four hours.
 * Usage is charged as the jobs really ran, so no error of the replay comes into it. */
#include "cluster/events.h"
#include "ingest/load.h"
#include "model/replay/sim/priority.h"

#include "tests/unit/support.h"

#include <zlib.h>

#define RUN "tests/lab/runs/today/"

struct past_usage {
    struct fixture fixture;
    struct workload workload;
    struct priorities priorities;
    job_events events;
    size_t charged; /* how many of them */
};

static void history_init(struct past_usage *history)
{
    struct read_options options = {.fields = EVERY_FIELD};
    struct dataset *data = &history->fixture.data;
    struct error error;
    *history = (struct past_usage){.fixture.context = {.threads = 1}};
    settings_init(&history->fixture.context.settings);
    dataset_init(data, &history->fixture.context);
    PUSH(options.sources, RUN "jobs.sacct.gz");
    PUSH(options.sources, RUN "config");
    if (load_dataset(data, &options, &error) ||
        workload_build(&history->workload, cluster_of(data), MISSING, &error))
        fail_msg("%s", error.message);
    free((void *)options.sources.items);
    priorities_init(&history->priorities, &history->workload, cluster_of(data), data->first);
    job_events_of(data, INDEX_LIST(request_set_of(cluster_of(data))->started), &history->events);
}

static void charge_until(struct past_usage *history, double now)
{
    const struct request_set *set = request_set_of(history->priorities.cluster);
    for (const struct job_event *event;
         history->charged < history->events.count &&
         (event = &history->events.items[history->charged])->time <= now;
         history->charged++) {
        uint32_t association = set->association_of_job[event->job];
        double rate =
            priorities_rate(&history->priorities, association, set->request_of_job[event->job]);
        priorities_charge(&history->priorities, association, event->sign * rate, event->time);
    }
    priorities_update(&history->priorities, now);
}

/* The job with this id that was waiting then, unless it is of an array or was requeued. */
static const struct sim_job *waiting_job(const struct past_usage *history, struct span id,
                                         double now)
{
    EACH (job, history->workload.jobs) {
        const struct job *recorded = &history->fixture.data.jobs[job->recorded];
        double number;
        if (!job->is_task && span_number(id, &number) && recorded->raw_id == number &&
            time_within(now, recorded->eligible, recorded->start))
            return job;
    }
    return NULL;
}

TEST(priorities_agree_with_sprio)
{
    struct past_usage history;
    ARRAY(double) misses = {0};
    char line[256];
    history_init(&history);
    gzFile file = gzopen(RUN "snapshots/sprio.txt.gz", "r");
    while (gzgets(file, line, sizeof(line))) {
        struct span rest = span_of(line), time = span_take(&rest, '|'), id = span_take(&rest, '|');
        double now, priority;
        span_take(&rest, '|');
        if (!span_number(time, &now) || !span_number(span_take(&rest, '|'), &priority))
            continue;
        const struct sim_job *job = waiting_job(&history, id, now);
        if (!job)
            continue;
        charge_until(&history, now);
        double age_s = now - history.fixture.data.jobs[job->recorded].eligible;
        PUSH(misses, fabs(priority_of(&history.priorities, job, job->request, age_s) - priority));
    }
    gzclose(file);
    sort_values(misses.items, misses.count);
    assert_true(misses.count > 400);
    /* Of up to 15,500 points. Slurm's figures are up to five minutes old, in which age gains 2.3.
     * One place in the order of the 31 users' fair shares is worth 323. */
    assert_near(percentile(misses.items, misses.count, 1), 0, 5);
    free(misses.items);
    free(history.events.items);
    priorities_release(&history.priorities);
    workload_release(&history.workload);
    fixture_release(&history.fixture);
}

RUN_TESTS(CASE(priorities_agree_with_sprio))
