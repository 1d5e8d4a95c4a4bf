#include "model/advise/advice.h"

enum { MOST_SINGLES = 5, MOST_MINOR = 3, MOST_RUNNERS_UP = 3 };
/* A remedy is advised at its mildest step that has this share of the gain of its best. */
#define ENOUGH_GAIN 0.75
/* A free change comes first only if it has this share of the best single change's gain; or, if it
 * is not aimed at what jobs waited for, ENOUGH_GAIN. */
#define MAJOR_GAIN 0.4
/* With no goal, a plan must take this much off some partition's mean wait. */
#define WORTHWHILE_S (5 * MINUTE_S)

struct finalist {
    uint32_t plan;
    enum plan_role role;
};

typedef ARRAY(struct finalist) finalist_list;

static void put_forward(finalist_list *finalists, uint32_t plan, enum plan_role role)
{
    EACH (other, *finalists)
        if (other->plan == plan)
            return;
    PUSH(*finalists, (struct finalist){plan, role});
}

static double gain_of(const struct search *search, uint32_t plan)
{
    return plan == NO_INDEX || search->plans.items[plan].failed
               ? -INFINITY
               : or_else(1 - ratio(search->plans.items[plan].mean_s, search->plans.items[0].mean_s),
                         0);
}

static uint32_t add_single(struct search *search, size_t remedy, size_t step)
{
    uint8_t steps[MOST_REMEDIES] = {0};
    steps[remedy] = (uint8_t)lesser((double)step, UINT8_MAX);
    return search_add(search, steps);
}

static size_t strongest_step(const struct remedy *remedy)
{
    return remedy->usual_steps ? remedy->usual_steps : remedy->steps.count;
}

/* Tries each remedy at its strongest and, if that gains, at milder steps. `picks` gets the plan
 * that is advised for each, or NO_INDEX. */
static void pick_singles(struct search *search, uint32_t *picks)
{
    const struct remedy *remedies = search->remedies->all.items;
    size_t count = search->remedies->all.count;
    index_array tried[MOST_REMEDIES] = {{0}};
    for (size_t i = 0; i < count; i++)
        picks[i] = add_single(search, i, strongest_step(&remedies[i]));
    search_simulate(search, 1);
    size_t first = search->plans.count;
    for (size_t i = 0; i < count; i++) {
        /* Lending half of some nodes may help where lending all does harm. */
        bool promising = gain_of(search, picks[i]) > search->margin ||
                         remedies[i].kind == REMEDY_SHARE || remedies[i].kind == REMEDY_MOVE;
        for (size_t step = remedies[i].stride ? remedies[i].stride : 1;
             promising && step < strongest_step(&remedies[i]);
             step = remedies[i].stride ? 2 * step : step + 1)
            PUSH(tried[i], add_single(search, i, step));
        PUSH(tried[i], picks[i]);
    }
    search_simulate(search, first);
    for (size_t i = 0; i < count; i++) {
        double most = search->margin;
        EACH (plan, tried[i])
            most = greater(most, gain_of(search, *plan));
        picks[i] = NO_INDEX;
        for (size_t k = tried[i].count; k--;)
            if (gain_of(search, tried[i].items[k]) > greater(ENOUGH_GAIN * most, search->margin))
                picks[i] = tried[i].items[k];
        free(tried[i].items);
    }
}

/* Joins the finalists in turn, and keeps each that still gains. */
static uint32_t combine(struct search *search, const finalist_list *finalists)
{
    uint32_t together = finalists->items[0].plan;
    for (size_t k = 1; k < finalists->count; k++) {
        uint8_t steps[MOST_REMEDIES];
        size_t first = search->plans.count;
        for (size_t i = 0; i < MOST_REMEDIES; i++)
            steps[i] = search->plans.items[together].steps[i] |
                       search->plans.items[finalists->items[k].plan].steps[i];
        uint32_t both = search_add(search, steps);
        search_simulate(search, first);
        together =
            gain_of(search, both) > gain_of(search, together) + search->margin ? both : together;
    }
    return together;
}

/* The free changes that gain much, by gain; then purchases, by gain for their cost. */
static void find_singles(struct search *search, finalist_list *finalists)
{
    size_t count = search->remedies->all.count, minor = 0;
    uint32_t picks[MOST_REMEDIES];
    double keys[MOST_REMEDIES], most = 0;
    search->most_plans =
        (size_t)greater((double)search->most_plans, 2.0 * (double)count + 2 * MOST_SINGLES);
    search->most_plans -= MOST_SINGLES;
    pick_singles(search, picks);
    search->most_plans += MOST_SINGLES;
    for (size_t i = 0; i < count; i++) {
        double gain = gain_of(search, picks[i]),
               cost = picks[i] == NO_INDEX ? MISSING : search->plans.items[picks[i]].cost;
        keys[i] = cost == 0 ? -gain : cost / gain;
        most = greater(most, gain);
    }
    uint32_t *order = order_by(keys, count);
    struct numbering subjects = {0};
    finalist_list lesser_ones = {0};
    for (size_t k = 0; k < count && picks[order[k]] != NO_INDEX && finalists->count < MOST_SINGLES;
         k++) {
        uint32_t plan = picks[order[k]], unseen = subjects.count;
        uint64_t subject = search->remedies->all.items[order[k]].subject;
        bool is_free = search->plans.items[plan].cost == 0;
        if (subject && numbering_add(&subjects, subject) != unseen)
            continue;
        double needed = search->remedies->all.items[order[k]].fits_cause ? MAJOR_GAIN : ENOUGH_GAIN;
        if (is_free &&
            (gain_of(search, plan) < needed * most || finalists->count == MOST_SINGLES - 2)) {
            if (minor++ < MOST_MINOR)
                put_forward(&lesser_ones, plan, ROLE_MINOR);
        } else {
            put_forward(finalists, plan, ROLE_BEST);
        }
    }
    if (finalists->count > 1)
        put_forward(finalists, combine(search, finalists), ROLE_TOGETHER);
    EACH (one, lesser_ones)
        put_forward(finalists, one->plan, one->role);
    free(lesser_ones.items);
    numbering_release(&subjects);
    free(order);
}

/* The plans that meet the goals at the next higher costs. */
static void add_runners_up(const struct search *search, uint32_t best, finalist_list *finalists)
{
    const struct plan *plans = search->plans.items;
    for (int i = 0; i < MOST_RUNNERS_UP && best != NO_INDEX; i++) {
        uint32_t next = NO_INDEX;
        for (uint32_t k = 0; k < search->plans.count; k++)
            if (!plans[k].failed && plans[k].meets && plans[k].cost <= search->budget &&
                (plans[k].cost > plans[best].cost ||
                 plans[k].figure < plans[best].figure * (1 - search->margin)) &&
                plan_is_better(search, &plans[best], &plans[k]) &&
                (next == NO_INDEX || plan_is_better(search, &plans[k], &plans[next])))
                next = k;
        if ((best = next) != NO_INDEX)
            put_forward(finalists, next, ROLE_RUNNER_UP);
    }
}

static void find_best(struct search *search, finalist_list *finalists)
{
    const unsigned buying = 1u << REMEDY_BUY;
    bool has_choices = search->remedies->kinds & ~buying;
    uint32_t best = search_best(search, EVERY_REMEDY, has_choices ? 0.6 : 1);
    uint32_t without_users = search->plans.items[best].kinds & REMEDIES_OF_USERS
                                 ? search_best(search, EVERY_REMEDY & ~REMEDIES_OF_USERS, 0.8)
                                 : best;
    uint32_t only_nodes =
        search->plans.items[without_users].kinds & ~buying && !search->remedies->saves_energy
            ? search_best(search, buying, 1)
            : without_users;
    best = search_best(search, EVERY_REMEDY, 1);
    put_forward(finalists, best, ROLE_BEST);
    if (without_users && search->plans.items[best].kinds & REMEDIES_OF_USERS)
        put_forward(finalists, without_users, ROLE_WITHOUT_USERS);
    if (only_nodes && search->plans.items[only_nodes].kinds == buying &&
        search->plans.items[best].kinds != buying)
        put_forward(finalists, only_nodes, ROLE_ONLY_NODES);
    uint32_t only_free = search_best(search, EVERY_REMEDY & ~buying, 0);
    if (only_free && search->plans.items[best].cost > 0)
        put_forward(finalists, only_free, ROLE_ONLY_FREE);
    if (search->goals.count && search->plans.items[best].meets &&
        search->runs < search->experiment->baseline_runs)
        add_runners_up(search, best, finalists);
}

/* Over all jobs, a change may be smaller than the replay's error and yet be clear in the partition
 * that it is for. Returns whether it is worthwhile in any. */
static bool test_plan(const struct advice *advice, struct advised_plan *advised)
{
    const struct search *search = &advice->search;
    const struct experiment *experiment = search->experiment;
    struct selection held_out = search_part(search, &search->jobs, true);
    struct fidelity fidelity = replay_fidelity(experiment->replay, &search->jobs);
    advised->all_weeks = experiment_compare(experiment, advised->scenario, &search->jobs);
    advised->held_out = experiment_compare(experiment, advised->scenario, &held_out);
    advised->effect = comparison_effect(&advised->held_out, &fidelity, &advised->why);
    free((void *)held_out.jobs);
    advised->meets = true;
    EACH (goal, search->goals)
        advised->meets &= goal_is_met(goal, goal_figure(goal, experiment, advised->scenario));
    advised->change_kwh = experiment_change_kwh(experiment, advised->scenario);
    if (!experiment->today.on_nodes && advised->plan.kinds >> REMEDY_BUY & 1) {
        advised->change_kwh = 0;
        EACH_REMEDY(i, search, &advised->plan)
        advised->change_kwh += plan_step(search, &advised->plan, i)->watts *
                               (experiment->workload.period.to - experiment->workload.period.from) /
                               JOULES_PER_KWH;
    }
    bool worthwhile = false;
    EACH (partition, advice->partitions) {
        struct comparison own = experiment_compare(experiment, advised->scenario, partition);
        worthwhile |=
            own.figures[SIDE_REPLAYED][WAIT_MEAN] - own.figures[SIDE_SCENARIO][WAIT_MEAN] >=
            WORTHWHILE_S;
        if (advised->effect != EFFECT_UNCLEAR || !(advised->held_out.change.high < 0))
            continue;
        held_out = search_part(search, partition, true);
        own = experiment_compare(experiment, advised->scenario, &held_out);
        fidelity = replay_fidelity(experiment->replay, partition);
        double saved_s =
            (own.figures[SIDE_REPLAYED][WAIT_MEAN] - own.figures[SIDE_SCENARIO][WAIT_MEAN]) *
            own.jobs;
        double all_saved_s = (advised->held_out.figures[SIDE_REPLAYED][WAIT_MEAN] -
                              advised->held_out.figures[SIDE_SCENARIO][WAIT_MEAN]) *
                             advised->held_out.jobs;
        if (comparison_effect(&own, &fidelity, NULL) == EFFECT_BETTER && saved_s >= all_saved_s / 2)
            advised->effect = EFFECT_BETTER;
        free((void *)held_out.jobs);
    }
    return worthwhile;
}

/* Plans that meet the goals come first; with no goals, those whose gain is clear. The order is
 * otherwise kept. A runner-up takes the place of a best plan that fails. */
static void rank(struct advice *advice)
{
    struct advised_plan *plans = advice->ranked.items;
    size_t count = advice->ranked.count, kept = 0;
    bool has_goals = advice->search.goals.count, met = false;
    double *keys = xmalloc(count, sizeof(*keys));
    for (size_t i = 0; i < count; i++)
        keys[i] = has_goals ? (plans[i].meets ? plans[i].plan.cost : INFINITY)
                            : advice_is_open_ended(advice) && plans[i].effect != EFFECT_BETTER;
    uint32_t *order = order_by(keys, count);
    advice->ranked.items = xmalloc(count, sizeof(*plans));
    for (size_t i = 0; i < count; i++) {
        struct advised_plan plan = plans[order[i]];
        bool failed_best =
            has_goals && plan.role == ROLE_BEST && plan.plan.meets && !plan.meets && met;
        bool pointless =
            has_goals && met && !plan.meets &&
            (plan.plan.cost >= advice->ranked.items[0].plan.cost || plan.effect != EFFECT_BETTER);
        advice->nodes_alone_fail |= pointless && plan.role == ROLE_ONLY_NODES;
        if (!failed_best && !pointless && (plan.role != ROLE_RUNNER_UP || (plan.meets && !met)))
            advice->ranked.items[kept++] = plan;
        met |= plan.meets;
    }
    advice->ranked.count = advice->ranked.capacity = kept;
    free(order);
    free(keys);
    free(plans);
}

static void add_scenario(struct advice *advice, const struct plan *plan)
{
    const struct search *search = &advice->search;
    struct strbuf changes = {0};
    struct error unused; /* the search has simulated these changes */
    strbuf_addf(&changes, "%s%s", search->given, *search->given ? ";" : "");
    plan_changes(search, plan, &changes);
    scenarios_add(&advice->scenarios, changes.data, &unused);
    strbuf_release(&changes);
}

void advice_find(struct advice *advice)
{
    const double search_share = 0.85; /* of the time */
    struct search *search = &advice->search;
    struct experiment *experiment = search->experiment;
    finalist_list finalists = {0};
    struct error unused;
    double done_to = search->done_to;
    search->done_to = search->done_from + search_share * (done_to - search->done_from);
    experiment->task = "trying plans";
    search_init(search);
    (advice_is_open_ended(advice) ? find_singles : find_best)(search, &finalists);
    add_scenario(advice, &search->plans.items[0]);
    EACH (finalist, finalists)
        add_scenario(advice, &search->plans.items[finalist->plan]);
    experiment->task = "testing the best plans";
    experiment->done_from = search->done_to;
    experiment->done_to = done_to;
    experiment_run(experiment, &advice->scenarios, experiment->baseline_runs, &unused);
    advice->today = (struct advised_plan){.plan = search->plans.items[0]};
    if (experiment->cancelled)
        finalists.count = 0;
    else
        test_plan(advice, &advice->today);
    for (size_t i = 0; i < finalists.count; i++) {
        struct advised_plan advised = {search->plans.items[finalists.items[i].plan],
                                       finalists.items[i].role, .scenario = i + 1};
        if (!test_plan(advice, &advised) && !search->goals.count)
            continue;
        if (advised.role != ROLE_MINOR)
            PUSH(advice->ranked, advised);
        else if (advised.effect == EFFECT_BETTER)
            PUSH(advice->minor, advised);
    }
    rank(advice);
    free(finalists.items);
}

void advice_release(struct advice *advice)
{
    search_release(&advice->search);
    scenarios_release(&advice->scenarios);
    free(advice->ranked.items);
    free(advice->minor.items);
}
