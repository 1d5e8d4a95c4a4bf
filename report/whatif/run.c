/* Running the scenarios side by side. */
#include "base/util/random.h"
#include "features/energy/energy.h"
#include "report/whatif/whatif.h"

static void add_cautions(struct side *side, const struct scenario *scenario,
                         const struct plan *before, const struct plan *after)
{
    for (size_t i = 0; i < scenario->changes.count; i++)
        if (change_caution(&scenario->changes.items[i], before, after, &side->cautions))
            strbuf_addc(&side->cautions, '\n');
}

/* Both sides of a run move each job's run time alike, so an empty scenario changes nothing. */
static int run_once(struct whatif *whatif, size_t index, int run, const struct power *power,
                    struct error *error)
{
    const struct dataset *data = whatif->query->data;
    const struct plan *base = &whatif->plan;
    struct side *side = &whatif->sides[index];
    struct plan plan;
    struct result result;
    plan_copy(&plan, base);
    if (index && scenario_apply(&whatif->scenarios->items[index - 1], &plan, error)) {
        plan_release(&plan);
        return -1;
    }
    uint64_t seed = run ? random_stream(data->context->seed, (uint64_t)run).state | 1 : 0;
    simulate(&plan, (struct trial){.jitter_seed = seed}, &result);
    float *waits_s = side->waits_s[run] = xmalloc(data->count, sizeof(float));
    for (size_t i = 0; i < data->count; i++)
        waits_s[i] = NAN;
    for (size_t i = 0; i < plan.tasks.count; i++) {
        uint32_t job = plan.tasks.items[i].job;
        if (!plan.tasks.items[i].repeat)
            waits_s[job] =
                (float)or_else(result.waits_s[i] + replay_held_s(data, &data->jobs[job]), INFINITY);
    }
    if (!run)
        side->budgets = budgets_of(&plan, &result, power, base->queues.count);
    if (!run && !index)
        whatif->recorded = budgets_recorded(&plan, &result, power);
    if (!run && index)
        add_cautions(side, &whatif->scenarios->items[index - 1], base, &plan);
    result_release(&result);
    plan_release(&plan);
    return 0;
}

int whatif_run(struct whatif *whatif, const struct query *query, const scenario_list *scenarios,
               struct error *error)
{
    const struct dataset *data = query->data;
    *whatif = (struct whatif){query, replay_of(data, INFINITY, error), .scenarios = scenarios,
                              .runs = (int)dataset_settings(data)->replay_runs};
    if (!whatif->replay || energy_check(data, error))
        return -1;
    size_t sides = scenarios->count + 1, count = sides * (size_t)whatif->runs, failed_at = count;
    struct power power;
    plan_copy(&whatif->plan, &whatif->replay->plan);
    plan_narrow(&whatif->plan, query->capacity_from, query->capacity_to);
    power_measure(&power, &whatif->plan);
    patience_measure(&whatif->patience, data);
    whatif->sides = xcalloc(sides, sizeof(*whatif->sides));
    for (size_t i = 0; i < sides; i++)
        whatif->sides[i].waits_s = (float **)xcalloc((size_t)whatif->runs, sizeof(float *));
#pragma omp parallel for num_threads(data->context->threads) schedule(dynamic)
    for (size_t i = 0; i < count; i++) {
        struct error own;
        bool wanted;
#pragma omp critical(whatif_failure)
        wanted = i < failed_at;
        context_progress(data->context, "replaying scenarios", (double)i / (double)count);
        if (!wanted || !run_once(whatif, i % sides, (int)(i / sides), &power, &own))
            continue;
#pragma omp critical(whatif_failure)
        if (i < failed_at) {
            failed_at = i;
            *error = own;
        }
    }
    power_release(&power);
    return failed_at < count ? -1 : 0;
}

void whatif_release(struct whatif *whatif)
{
    for (size_t i = 0; whatif->sides && i <= whatif->scenarios->count; i++) {
        for (int run = 0; run < whatif->runs; run++)
            free(whatif->sides[i].waits_s[run]);
        free((void *)whatif->sides[i].waits_s);
        free(whatif->sides[i].budgets);
        strbuf_release(&whatif->sides[i].cautions);
    }
    free(whatif->sides);
    plan_release(&whatif->plan);
    free(whatif->recorded);
    patience_release(&whatif->patience);
}
