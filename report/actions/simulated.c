/* Actions on waits, from a short search for changes that help the latest jobs. */
#include "model/advise/advice.h"
#include "report/actions/actions.h"
#include "report/whatif/outcome.h"
#include "report/whatif/whatif.h"

/* Those that name a bottleneck. `qwatt advise` tries the other kinds too. */
#define QUICK_REMEDIES \
    (1u << REMEDY_BUY | 1u << REMEDY_LIMITS | 1u << REMEDY_HOURS | 1u << REMEDY_TIME_LIMITS)

static void say_caveat(const struct advice *advice, const struct advised_plan *advised,
                       double all_hours, struct strbuf *out)
{
    const struct search *search = &advice->search;
    const struct experiment *experiment = search->experiment;
    strbuf_addf(out,
                "On weeks that it was not chosen on, the 90%% interval is %s to %s hours. The "
                "replay misses the recorded waiting by %s.",
                say_count(round(-advised->held_out.change.high * all_hours)).text,
                say_count(round(-advised->held_out.change.low * all_hours)).text,
                say_share(replay_fidelity(experiment->replay, &search->jobs).error).text);
    if (experiment->replay->partial)
        strbuf_addf(out, " Only the latest %s were simulated, and the gain is theirs.",
                    say_counted((double)search->jobs.count, "job").text);
    if (experiment->rules_differed)
        strbuf_adds(out, " The gain is over today's rules.");
    EACH_REMEDY(i, search, &advised->plan)
    if (search->remedies->all.items[i].assumes)
        strbuf_addf(out, " Assumed: %s", search->remedies->all.items[i].assumes);
}

static void add_action(const struct advice *advice, const struct advised_plan *advised,
                       const struct groups *partitions, struct findings *findings)
{
    const struct search *search = &advice->search;
    const struct comparison *today = &advice->today.all_weeks, *tested = &advised->held_out;
    double all_hours = comparison_expected(today, WAIT_MEAN) * today->jobs / HOUR_S,
           kwh = -or_else(advised->change_kwh, 0);
    struct wait_extremes extremes =
        wait_extremes_of(search->experiment, advised->scenario, partitions);
    struct strbuf text = {0}, caveat = {0}, changes = {0};
    plan_words(search, &advised->plan, &text);
    plan_changes(search, &advised->plan, &changes);
    say_caveat(advice, advised, all_hours, &caveat);
    if (extremes.rise.change_s > 0) {
        strbuf_addf(&caveat, " The mean wait %s would go ", extremes.rise.whose);
        wait_outcome_add_waits(&extremes.rise, &caveat);
        strbuf_addc(&caveat, '.');
    }
    findings_act(
        findings,
        (struct action){
            .measure = GAIN_WAITING,
            .certainty = CERTAINTY_SIMULATED,
            .share = -comparison_change(tested),
            .amount = -comparison_change(tested) * all_hours,
            .low = -tested->change.high * all_hours,
            .high = -tested->change.low * all_hours,
            .energy = {kwh, kwh, rests_on_nominal_watts(&search->experiment->today) ? kwh : 0},
            .caveat = strbuf_move(&caveat, &findings->texts).at,
            .changes = strbuf_move(&changes, &findings->texts).at},
        "%c%s.", text.data[0] - 'a' + 'A', text.data + 1);
    strbuf_release(&text);
}

static void search_for_actions(struct experiment *experiment, const struct selection *jobs,
                               struct findings *findings)
{
    struct price_list no_prices = {.currency = ""};
    struct remedies remedies = {experiment, &no_prices, QUICK_REMEDIES, .cuts_waits = true};
    struct advice advice = {
        .search = {experiment, &remedies, *jobs, .budget = INFINITY, "", .done_to = 1}};
    struct groups partitions;
    groups_init(&partitions, jobs, &(struct keys){{KEY_PARTITION}, 1});
    EACH_GROUP (group, &partitions)
        PUSH(advice.partitions, group->selection);
    remedies_find(&remedies, jobs);
    advice_find(&advice);
    EACH (advised, advice.ranked)
        if (advised->role == ROLE_BEST && advised->effect == EFFECT_BETTER)
            add_action(&advice, advised, &partitions, findings);
    free(advice.partitions.items);
    advice_release(&advice);
    remedies_release(&remedies);
    groups_release(&partitions);
}

struct simulated_actions simulate_actions(const struct query *query)
{
    struct simulated_actions result = {.findings = {.evidence = bottlenecks_analysis.name}};
    const struct dataset *data = query->data;
    double most_jobs = dataset_settings(data)->action_jobs;
    struct error unused; /* the table replay-error gives the reason */
    const struct replay *replay = most_jobs > 0 && cluster_of(data)->record.clusters.count <= 1
                                      ? replay_of(data, most_jobs, &unused)
                                      : NULL;
    if (!replay)
        return result;
    struct selection jobs = query->selection;
    struct experiment experiment = {0};
    KEEP_JOBS(&jobs, job, known(replay->waits_s[job_index(data, job)]));
    struct fidelity fidelity = replay_fidelity(replay, &jobs);
    result.trusted =
        fidelity.trusted &&
        (fidelity.no_queue ||
         !experiment_init(&experiment, data, most_jobs,
                          (struct interval){query->capacity_from, query->capacity_to}, &unused));
    if (result.trusted && !fidelity.no_queue)
        search_for_actions(&experiment, &jobs, &result.findings);
    experiment_release(&experiment);
    free((void *)jobs.jobs);
    return result;
}
