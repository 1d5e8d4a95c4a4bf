#include "report/advise/question.h"

int advice_question_read_money(struct advice_question *question, const struct settings *settings,
                               const char *prices, const char *budget, struct error *error)
{
    question->prices.currency = settings->currency;
    if ((prices && price_list_read(&question->prices, prices, error)) ||
        (budget &&
         money_parse(&question->prices, "--budget", span_of(budget), &question->budget, error)))
        return -1;
    return budget && !prices && strspn(budget, "0123456789") != strlen(budget)
               ? misuse(error, "without --prices, --budget is a number of nodes, not '%s'", budget)
               : 0;
}

int advice_question_check(struct advice_question *question, const struct query *query,
                          struct error *error)
{
    const struct cluster *cluster = cluster_of(query->data);
    struct interval period = {query->capacity_from, query->capacity_to};
    if (cluster->record.clusters.count > 1)
        return misuse(error, "the log has jobs of several clusters; name one with --cluster");
    if (!question->prices.all.count && isfinite(question->budget) &&
        question->budget > 3.0 * (double)cluster->nodes.count + 1000 && cluster->on_nodes)
        return misuse(error,
                      "without --prices, --budget is a number of nodes, and %.0f is far more than "
                      "the cluster has",
                      question->budget);
    if (price_list_check(&question->prices, cluster, error) ||
        goals_resolve(&question->goals, query, &question->by, error))
        return -1;
    if (goals_have_energy(&question->goals) && !cluster->on_nodes)
        return fail(error, "a goal for energy needs real nodes: ask sacct for NodeList, or name "
                           "slurm.conf as a source");
    if (question->of_growth && !known(question->growth) && !can_show_trend(period))
        return fail(error,
                    "the log is too short to show a trend: it covers %.0f weeks, and a trend needs "
                    "%.0f; state one, as in --growth 20%%",
                    floor((period.to - period.from) / WEEK_S),
                    FEWEST_TREND_VALUES * TREND_PERIOD_S / WEEK_S);
    return 0;
}

static void find_advice(struct advice_question *question, const struct query *query)
{
    const struct goals *goals = &question->goals;
    struct remedies *remedies = &question->remedies;
    *remedies = (struct remedies){&question->experiment,
                                  &question->prices,
                                  question->kinds,
                                  goals->all.count,
                                  .cuts_waits = goals->all.count != goals_have_energy(goals) ||
                                                !goals->all.count,
                                  .saves_energy = goals_have_energy(goals)};
    question->advice.search =
        (struct search){&question->experiment,
                        remedies,
                        remedies->cuts_waits ? query->selection : question->everyone.selection,
                        goals->all,
                        question->budget,
                        "",
                        1,
                        0,
                        1,
                        .block_s = 0};
    EACH_GROUP (group, &goals->partitions)
        PUSH(question->advice.partitions, group->selection);
    remedies_find(remedies, &query->selection);
    advice_find(&question->advice);
}

int advice_question_answer(struct advice_question *question, const struct query *query,
                           const char *whatif_command, struct error *error)
{
    if (query_init(&question->everyone, query->data,
                   &(struct request){.since = query->request.since, .until = query->request.until},
                   error) ||
        experiment_init(&question->experiment, query->data, INFINITY,
                        (struct interval){query->capacity_from, query->capacity_to}, error))
        return -1;
    question->report =
        (struct advice_report){query, &question->everyone.selection, &question->goals,
                               &question->prices, .whatif_command = whatif_command};
    if (question->of_growth) {
        question->forecast = (struct growth){&question->experiment, &question->prices,
                                             question->goals.all, .stated = question->growth};
        growth_find(&question->forecast);
        growth_report_make(&question->report, &question->forecast);
        return 0;
    }
    find_advice(question, query);
    if (question->experiment.cancelled)
        return fail(error, "the search was cancelled");
    advice_report_make(&question->report, &question->advice);
    return 0;
}

void advice_question_release(struct advice_question *question)
{
    advice_report_release(&question->report);
    growth_release(&question->forecast);
    free(question->advice.partitions.items);
    advice_release(&question->advice);
    remedies_release(&question->remedies);
    experiment_release(&question->experiment);
    query_release(&question->everyone);
    goals_release(&question->goals);
    price_list_release(&question->prices);
}
