/* New failure loops, and nodes that have gone bad. */
#include "model/stats/node_failures.h"
#include "report/analyses/energy/energy_sums.h"
#include "report/digest/checks.h"

enum { LOOP_ATTEMPTS = 5, SLOW_FAULT_WEEKS = 4 };
/* A user's rate of failure is drawn towards everyone's, as if by this many jobs. */
#define PRIOR_JOBS 10

struct loop_sums {
    double jobs, earlier_jobs; /* all that failed, and those that did so before the week */
    struct energy_sums week;
};

/* Whether the same work had failed in a loop before the week. */
static bool is_old_loop(const struct digest *digest, const struct outcomes *outcomes,
                        const struct loop_sums *sums, size_t index)
{
    const struct job *jobs = digest->data->jobs;
    uint64_t family = job_family(&jobs[outcomes->streaks.items[index].last]);
    for (size_t i = 0; i < outcomes->streaks.count; i++) {
        const struct streak *streak = &outcomes->streaks.items[i];
        if (streak->attempts * sums[i].earlier_jobs >= LOOP_ATTEMPTS * sums[i].jobs &&
            job_family(&jobs[streak->last]) == family)
            return true;
    }
    return false;
}

/* How many runs this long are expected in a week, if jobs fail one by one at the user's rate. */
static double loop_chance(const struct digest *digest, const struct outcomes *outcomes,
                          uint32_t index)
{
    const struct dataset *data = digest->data;
    const struct streak *streak = &outcomes->streaks.items[index];
    struct fraction own = {0}, all = {0};
    for (size_t i = 0; i < data->count; i++) {
        if (!job_ran(&data->jobs[i]) || outcomes->streak_of_job[i] == index)
            continue;
        fraction_add(&all, outcomes->of_job[i] == OUTCOME_WASTED, 1);
        if (data->jobs[i].user == data->jobs[streak->last].user)
            fraction_add(&own, outcomes->of_job[i] == OUTCOME_WASTED, 1);
    }
    double rate =
        (own.above + PRIOR_JOBS * or_else(fraction_value(all), 0)) / (own.below + PRIOR_JOBS);
    /* Only a loop that is still going is reported, and each kind of job has at most one. */
    struct numbering families = {0};
    EACH_JOB (job, &digest->weeks[0].selection)
        numbering_add(&families, job_family(job));
    double chance = families.count * pow(rate, streak->attempts);
    numbering_release(&families);
    return chance;
}

static void add_loop(struct digest *digest, const struct streak *streak,
                     const struct energy_sums *sums)
{
    const struct dataset *data = digest->data;
    const struct job *last = &data->jobs[streak->last];
    const char *user = dataset_name(data, last->user);
    PUSH(digest->changes,
         (struct week_change){
             CHANGE_LOOP, user,
             arena_format(&digest->texts,
                          "%s's job \"%s\" has failed %s in a row since %s, last as %s, and wasted "
                          "%s this week.",
                          short_name(digest, user),
                          short_name(digest, dataset_name(data, last->name)),
                          say_counted(streak->attempts, "time").text,
                          say_date(&data->context->zone, data->jobs[streak->first].submit).text,
                          state_name(last->state), say_energy(data, energy_sums_wasted(sums)).text),
             last->state == STATE_OUT_OF_MEMORY ? "Tell them that it needs more memory (--mem)."
             : last->state == STATE_TIMEOUT
                 ? "Tell them that it needs a longer limit (--time), or checkpoints."
                 : "Ask them to stop resubmitting it, and offer help with its error output.",
             evidence(digest, "resubmit-loops --since 7d", "user", user),
             or_else(total_sum(sums->wasted), 0)});
}

void check_loops(struct digest *digest)
{
    const struct dataset *data = digest->data;
    const struct group week = {.selection = digest->weeks[0].selection};
    struct energy_adder adder;
    if (analysis_check(&resubmit_loops_analysis, data, &(struct error){0}) ||
        energy_adder_init(&adder, data, &(struct error){0}))
        return;
    const struct outcomes *outcomes = outcomes_of(data);
    struct loop_sums *sums = xcalloc(outcomes->streaks.count, sizeof(*sums));
    digest->checked[CHANGE_LOOP] = true;
    for (size_t i = 0; i < data->count; i++) {
        if (outcomes->streak_of_job[i] == NO_INDEX)
            continue;
        sums[outcomes->streak_of_job[i]].jobs++;
        sums[outcomes->streak_of_job[i]].earlier_jobs += data->jobs[i].end < week.selection.from;
    }
    EACH_JOB (job, &week.selection)
        if (outcomes->streak_of_job[job_index(data, job)] != NO_INDEX)
            energy_sums_add(&sums[outcomes->streak_of_job[job_index(data, job)]].week, &adder,
                            &week, job);
    for (uint32_t i = 0; i < outcomes->streaks.count; i++) {
        const struct streak *streak = &outcomes->streaks.items[i];
        if (!streak->is_chain && streak->attempts >= LOOP_ATTEMPTS &&
            streak->finisher == NO_INDEX && sums[i].week.wasted_jobs > 0 &&
            !is_old_loop(digest, outcomes, sums, i) &&
            loop_chance(digest, outcomes, i) < DIGEST_CHANCE)
            add_loop(digest, streak, &sums[i].week);
    }
    free(sums);
}

/* The test of bad-nodes on some weeks, of which the latest is `ago` weeks back. For the caller to
 * free. */
static struct node_failures *test_weeks(struct digest *digest, size_t ago, size_t weeks)
{
    struct request request = digest->weeks[0].request;
    struct query query;
    request.since = arena_format(&digest->texts, "%zuw", ago + weeks);
    request.until = ago ? arena_format(&digest->texts, "%zuw", ago) : NULL;
    query_init(&query, digest->data, &request, &(struct error){0});
    struct node_failures *records = node_failures_of(&query.selection);
    query_release(&query);
    return records;
}

static void add_node(struct digest *digest, const struct node *node,
                     const struct node_failures *record, size_t weeks)
{
    PUSH(digest->changes,
         (struct week_change){
             CHANGE_NODE, node->name,
             arena_format(
                 &digest->texts,
                 "Node %s failed %s of its %s %s, where its job mix explains %s. It hit %s.",
                 short_name(digest, node->name), say_count(record->failed).text,
                 say_counted(record->jobs, "job").text,
                 weeks > 1 ? "in the last four weeks" : "this week",
                 say_count(round(record->expected)).text, say_counted(record->users, "user").text),
             known(record->day)
                 ? arena_format(&digest->texts,
                                "Read its logs of %s, and drain it if jobs still fail.",
                                say_date(&digest->data->context->zone, record->day).text)
                 : "Drain it, and test its memory, disks and mounts.",
             arena_format(&digest->texts, "bad-nodes --since %zud", 7 * weeks),
             record->failed - record->expected});
}

void check_nodes(struct digest *digest)
{
    if (analysis_check(&bad_nodes_analysis, digest->data, &(struct error){0}))
        return;
    const struct cluster *cluster = cluster_of(digest->data);
    struct node_failures *week = test_weeks(digest, 0, 1),
                         *month = test_weeks(digest, 0, SLOW_FAULT_WEEKS),
                         *week_before = test_weeks(digest, 1, 1),
                         *month_before = test_weeks(digest, 1, SLOW_FAULT_WEEKS);
    digest->checked[CHANGE_NODE] = true;
    for (size_t i = 0; i < cluster->nodes.count; i++) {
        if (week[i].suspect && !week_before[i].suspect)
            add_node(digest, &cluster->nodes.items[i], &week[i], 1);
        else if (month[i].suspect && !month_before[i].suspect && !week_before[i].suspect &&
                 week[i].failed > week[i].expected)
            add_node(digest, &cluster->nodes.items[i], &month[i], SLOW_FAULT_WEEKS);
    }
    free(week);
    free(month);
    free(week_before);
    free(month_before);
}
