/* Dividing the weeks, and simulating and scoring plans. */
#include "model/advise/search.h"

/* The search may simulate this many jobs in all. That is a count and not a time, so that the same
 * log gives the same advice on any machine. */
#define SIMULATED_JOBS 12e6
enum { FEWEST_PLANS = 40, MOST_PLANS = 800, PLANS_AT_ONCE = 8 };

double goal_figure(const struct goal *goal, const struct experiment *experiment, size_t scenario)
{
    if (known(goal->energy_share))
        return ratio(experiment_change_kwh(experiment, scenario) * JOULES_PER_KWH,
                     experiment->baseline.use[experiment->today.used_partitions].joules);
    struct comparison comparison = experiment_compare(experiment, scenario, &goal->jobs);
    return comparison_expected(&comparison, goal->target.figure);
}

bool goal_is_met(const struct goal *goal, double figure)
{
    return known(goal->energy_share) ? figure <= goal->energy_share
                                     : !(figure > goal->target.wait_s);
}

static size_t block_of(const struct search *search, const struct job *job)
{
    return (size_t)lesser(greater(job_ready(job) - search->first_time, 0) / search->block_s,
                          (double)search->blocks - 1);
}

/* The stretches are ranked by their waiting under today's rules and dealt out in turn, so that both
 * halves have busy and quiet ones. */
static void divide_weeks(struct search *search)
{
    enum { FEWEST_BLOCKS = 8, WEEKS_IN_YEAR = 52 };
    const float *waits_s = search->experiment->baseline.waits_s[0];
    double first = INFINITY, last = -INFINITY;
    EACH_JOB (job, &search->jobs) {
        if (isfinite(waits_s[job_index(search->jobs.data, job)])) {
            first = lesser(first, job_ready(job));
            last = greater(last, job_ready(job));
        }
    }
    double span_s = last >= first ? last - first + 1 : 1;
    search->first_time = isfinite(first) ? first : 0;
    search->block_s =
        span_s > WEEKS_IN_YEAR * WEEK_S ? 2 * WEEK_S : lesser(WEEK_S, span_s / FEWEST_BLOCKS);
    search->blocks = (size_t)ceil(span_s / search->block_s);
    search->is_held_out = xcalloc(search->blocks, sizeof(bool));
    double *keys = xcalloc(search->blocks, sizeof(*keys));
    EACH_JOB (job, &search->jobs)
        if (isfinite(waits_s[job_index(search->jobs.data, job)]))
            keys[block_of(search, job)] -= waits_s[job_index(search->jobs.data, job)];
    uint32_t *order = order_by(keys, search->blocks);
    for (size_t i = 0; i < search->blocks; i++)
        search->is_held_out[order[i]] = i % 4 == 1 || i % 4 == 2;
    free(order);
    free(keys);
}

struct selection search_part(const struct search *search, const struct selection *selection,
                             bool held_out)
{
    uint32_t *jobs = xmalloc(selection->count, sizeof(*jobs));
    struct selection part = {selection->data, jobs, 0, selection->from, selection->to};
    EACH_JOB (job, selection)
        if (search->is_held_out[block_of(search, job)] == held_out)
            jobs[part.count++] = (uint32_t)job_index(selection->data, job);
    return part;
}

/* The scatter of the total wait over the baseline's runs, which differ only by chance. */
static double margin_of(const struct search *search)
{
    const double least = 0.03, most = 0.2;
    const struct experiment *experiment = search->experiment;
    const struct selection *jobs = &search->chosen_on[search->goals.count];
    double sum = 0, squares = 0, runs = experiment->baseline_runs;
    for (int run = 0; run < experiment->baseline_runs; run++) {
        double total_s = 0;
        for (size_t i = 0; i < jobs->count; i++)
            total_s += isfinite(experiment->baseline.waits_s[run][jobs->jobs[i]])
                           ? experiment->baseline.waits_s[run][jobs->jobs[i]]
                           : 0;
        sum += total_s;
        squares += total_s * total_s;
    }
    double deviation = sqrt(greater(ratio(squares - sum * sum / runs, runs - 1), 0) / search->runs);
    return lesser(greater(2 * ratio(deviation, sum / runs), least), most);
}

void search_init(struct search *search)
{
    double jobs = (double)search->experiment->workload.jobs.count;
    int all_runs = search->experiment->baseline_runs;
    search->runs = SIMULATED_JOBS / (jobs * all_runs) >= MOST_PLANS / 2.0 ? all_runs : 1;
    search->most_plans = (size_t)greater(
        search->work_share * lesser(SIMULATED_JOBS / (jobs * search->runs), MOST_PLANS),
        FEWEST_PLANS);
    search->experiment->skips_failures = true;
    divide_weeks(search);
    search->chosen_on = xmalloc(search->goals.count + 1, sizeof(*search->chosen_on));
    for (size_t i = 0; i <= search->goals.count; i++)
        search->chosen_on[i] = search_part(
            search, i < search->goals.count ? &search->goals.items[i].jobs : &search->jobs, false);
    search->margin = margin_of(search);
    search_add(search, (uint8_t[MOST_REMEDIES]){0});
    search_simulate(search, 0);
}

void search_release(struct search *search)
{
    for (size_t i = 0; search->chosen_on && i <= search->goals.count; i++)
        free((void *)search->chosen_on[i].jobs);
    free(search->chosen_on);
    free(search->is_held_out);
    free(search->plans.items);
    numbering_release(&search->numbers);
}

uint32_t search_add(struct search *search, const uint8_t *steps)
{
    const struct remedy *remedies = search->remedies->all.items;
    struct plan plan = {0};
    memcpy(plan.steps, steps, sizeof(plan.steps));
    EACH_REMEDY(i, search, &plan)
    {
        for (size_t other = 0; other < i; other++)
            if (plan.steps[other] && remedies[i].subject &&
                remedies[i].subject == remedies[other].subject)
                return NO_INDEX;
        plan.kinds |= 1u << remedies[i].kind;
        plan.cost += plan_step(search, &plan, i)->cost;
        if (remedies[i].kind != REMEDY_BUY)
            plan.burden += (REMEDIES_OF_USERS >> remedies[i].kind & 1 ? 2 : 1) +
                           (remedies[i].stride ? 0 : 0.1 * (plan.steps[i] - 1));
    }
    uint64_t key = span_hash((struct span){(const char *)plan.steps, sizeof(plan.steps)});
    if (search->plans.count >= search->most_plans)
        return numbering_find(&search->numbers, key);
    uint32_t index = numbering_add(&search->numbers, key);
    if (index == search->plans.count)
        PUSH(search->plans, plan);
    return index;
}

void plan_changes(const struct search *search, const struct plan *plan, struct strbuf *out)
{
    struct strbuf list = {0};
    EACH_REMEDY(i, search, plan)
    {
        for (struct span rest = span_of(plan_step(search, plan, i)->changes); rest.length;) {
            struct span change = span_take(&rest, ';');
            if (!list_has(strbuf_text(&list), ';', change))
                strbuf_addf(&list, "%s%.*s", list.length ? ";" : "", (int)change.length, change.at);
        }
    }
    strbuf_adds(out, strbuf_text(&list));
    strbuf_release(&list);
}

void plan_words(const struct search *search, const struct plan *plan, struct strbuf *out)
{
    size_t count = 0, said = 0;
    EACH_REMEDY(i, search, plan)
    count++;
    EACH_REMEDY(i, search, plan)
    {
        said++;
        strbuf_addf(out, "%s%s",
                    said == 1      ? ""
                    : said < count ? ", "
                    : count > 2    ? ", and "
                                   : " and ",
                    plan_step(search, plan, i)->words);
    }
    if (!count)
        strbuf_adds(out, "change nothing");
}

/* A goal that is met adds nothing to the score. One that is not adds a fixed part, and its figure
 * as a share of today's. A percentile may stay flat while the waits fall, so the mean counts a
 * little. */
static void score_plan(const struct search *search, size_t scenario, struct plan *plan)
{
    const double unmet = 0.25, of_mean = 0.25, of_all_jobs = 0.05;
    const struct experiment *experiment = search->experiment;
    plan->failed |= experiment_scenario(experiment, scenario)->failed ||
                    experiment_cannot_run(experiment, scenario) > 0;
    if (plan->failed)
        return;
    struct comparison all =
        experiment_compare(experiment, scenario, &search->chosen_on[search->goals.count]);
    plan->mean_s = or_else(all.figures[SIDE_SCENARIO][WAIT_MEAN], 0);
    plan->score = (search->goals.count ? of_all_jobs : 1) * plan->mean_s /
                  greater(all.figures[SIDE_REPLAYED][WAIT_MEAN], MINUTE_S);
    plan->figure = MISSING;
    plan->meets = true;
    for (size_t i = 0; i < search->goals.count; i++) {
        const struct goal *goal = &search->goals.items[i];
        double figure = goal_figure(goal, experiment, scenario);
        if (!known(goal->energy_share))
            plan->figure = or_else(plan->figure, figure);
        if (goal_is_met(goal, figure))
            continue;
        plan->meets = false;
        if (known(goal->energy_share)) {
            plan->score += unmet + 4 * (figure - goal->energy_share) / -goal->energy_share;
            continue;
        }
        struct comparison own = experiment_compare(experiment, scenario, &search->chosen_on[i]);
        const double *before = own.figures[SIDE_REPLAYED], *after = own.figures[SIDE_SCENARIO];
        plan->score +=
            unmet + or_else(after[goal->target.figure] + of_mean * after[WAIT_MEAN], 0) /
                        greater(before[goal->target.figure] + of_mean * before[WAIT_MEAN],
                                greater(goal->target.wait_s, 1));
    }
    if (!known(plan->figure))
        plan->figure =
            goal_figure(&(struct goal){search->jobs, {.figure = WAIT_MEAN}, MISSING, "", ""},
                        experiment, scenario);
}

void search_simulate(struct search *search, size_t first)
{
    struct experiment *experiment = search->experiment;
    double each = (search->done_to - search->done_from) / (double)search->most_plans;
    size_t at_once = (size_t)greater(PLANS_AT_ONCE, experiment->data->context->threads);
    for (size_t count; first < search->plans.count; first += count) {
        struct plan *plans = search->plans.items + first;
        struct scenarios scenarios = {0};
        struct error unused;
        count = search->plans.count - first < at_once ? search->plans.count - first : at_once;
        for (size_t i = 0; i < count; i++) {
            struct strbuf changes = {0};
            strbuf_addf(&changes, "%s%s", search->given, *search->given ? ";" : "");
            plan_changes(search, &plans[i], &changes);
            plans[i].failed = scenarios_add(&scenarios, changes.data, &unused);
            strbuf_release(&changes);
        }
        experiment->done_from = search->done_from + each * (double)first;
        experiment->done_to = experiment->done_from + each * (double)count;
        experiment_run(experiment, &scenarios, search->runs, &unused);
#pragma omp parallel for num_threads(experiment->data->context->threads) schedule(dynamic)
        for (size_t i = 0; i < count; i++)
            score_plan(search, i, &plans[i]);
        experiment->scenarios = NULL;
        scenarios_release(&scenarios);
    }
}
