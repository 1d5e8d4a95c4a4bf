/* A Pareto local search (Paquete, Chiarandini and Stützle, 2004). It adds free changes to the best
 * plan one at a time, then adds nodes to each plan that no cheaper one beats, and then does both
 * again until neither finds a new plan. */
#include "model/advise/search.h"

struct walk {
    struct search *search;
    unsigned kinds;
    size_t most_plans;
    int failures[MOST_REMEDIES]; /* how often in a row adding the remedy gained nothing */
    uint64_t gained;             /* a bit for each remedy that ever did */
};

/* Each free change must earn its place by more than luck could. */
static double adjusted_score(const struct search *search, const struct plan *plan)
{
    const double least_share = 0.01;
    return plan->score + plan->burden * (search->margin * plan->score +
                                         least_share * search->plans.items[0].score);
}

static bool is_only_for_energy(const struct search *search)
{
    return !search->remedies->cuts_waits;
}

bool plan_is_better(const struct search *search, const struct plan *a, const struct plan *b)
{
    bool both_meet = search->goals.count && a->meets && b->meets;
    return a->failed || b->failed            ? !a->failed
           : a->meets != b->meets            ? a->meets
           : both_meet && a->cost != b->cost ? a->cost < b->cost
           : both_meet && a->burden != b->burden && !is_only_for_energy(search)
               ? a->burden < b->burden
           : both_meet ? a->mean_s * (1 + search->margin * a->burden) + a->burden <
                             b->mean_s * (1 + search->margin * b->burden) + b->burden
           : adjusted_score(search, a) != adjusted_score(search, b)
               ? adjusted_score(search, a) < adjusted_score(search, b)
               : a->cost < b->cost;
}

static bool is_allowed(const struct walk *walk, const struct plan *plan)
{
    return !plan->failed && !(plan->kinds & ~walk->kinds) && plan->cost <= walk->search->budget;
}

static uint32_t best_plan(const struct walk *walk)
{
    const struct plan *plans = walk->search->plans.items;
    uint32_t best = 0;
    for (uint32_t i = 1; i < walk->search->plans.count; i++)
        if (is_allowed(walk, &plans[i]) && plan_is_better(walk->search, &plans[i], &plans[best]))
            best = i;
    return best;
}

/* The most that a plan may cost and still be of interest. */
static double ceiling_of(const struct walk *walk)
{
    const struct plan *best = &walk->search->plans.items[best_plan(walk)];
    return walk->search->goals.count && best->meets ? best->cost * (1 - 1e-9)
                                                    : walk->search->budget;
}

static bool has_time(const struct walk *walk)
{
    return walk->search->plans.count < walk->most_plans;
}

static bool is_counted(const struct walk *walk, size_t remedy)
{
    return walk->search->remedies->all.items[remedy].stride;
}

/* The plan with another step of one remedy. Its index, or NO_INDEX. */
static uint32_t add_variant(struct walk *walk, struct plan plan, size_t remedy, size_t step)
{
    if (!has_time(walk) ||
        (step && !(walk->kinds >> walk->search->remedies->all.items[remedy].kind & 1)))
        return NO_INDEX;
    plan.steps[remedy] = (uint8_t)step;
    return search_add(walk->search, plan.steps);
}

/* The highest step of a remedy, up to `wanted`, at which the plan costs at most `ceiling`. */
static size_t affordable_step(const struct walk *walk, const struct plan *plan, size_t remedy,
                              size_t wanted, double ceiling)
{
    const struct remedy *own = &walk->search->remedies->all.items[remedy];
    double others =
        plan->cost - (plan->steps[remedy] ? plan_step(walk->search, plan, remedy)->cost : 0);
    size_t step = (size_t)lesser(lesser((double)wanted, (double)own->steps.count), UINT8_MAX);
    while (step > plan->steps[remedy] && others + own->steps.items[step - 1].cost > ceiling)
        step--;
    return step;
}

/* Simulates the new plans, and notes for each remedy whether `tried` with it beat the parent. */
static void simulate_and_note(struct walk *walk, size_t first, uint32_t parent,
                              const uint32_t *tried)
{
    struct search *search = walk->search;
    search_simulate(search, first);
    for (size_t i = 0; i < search->remedies->all.count; i++) {
        if (tried[i] == NO_INDEX)
            continue;
        const struct plan *plan = &search->plans.items[tried[i]];
        bool gained = !plan->failed &&
                      plan->score < search->plans.items[parent].score * (1 - search->margin / 3);
        walk->failures[i] = gained ? 0 : walk->failures[i] + 1;
        walk->gained |= (uint64_t)gained << i;
    }
}

/* Adds, drops or alters one remedy that is not a count of nodes. */
static void try_choices(struct walk *walk, uint32_t index)
{
    struct search *search = walk->search;
    const struct plan plan = search->plans.items[index];
    uint32_t tried[MOST_REMEDIES];
    size_t first = search->plans.count;
    search->plans.items[index].choices_tried = true;
    memset(tried, 0xff, sizeof(tried));
    for (size_t i = 0; i < search->remedies->all.count; i++) {
        size_t steps = search->remedies->all.items[i].steps.count;
        for (size_t step = 0; !is_counted(walk, i) && plan.steps[i] && step <= steps; step++)
            add_variant(walk, plan, i, step);
        if (!is_counted(walk, i) && !plan.steps[i] && !walk->failures[i])
            tried[i] = add_variant(walk, plan, i, steps);
    }
    simulate_and_note(walk, first, index, tried);
}

/* A bit for each count of nodes that is still to be raised in the plan, and that has gained of
 * late. */
static uint64_t untried_additions(const struct walk *walk, const struct plan *plan)
{
    uint64_t wanted = 0;
    for (size_t i = 0; i < walk->search->remedies->all.count; i++)
        wanted |= (uint64_t)(is_counted(walk, i) && walk->failures[i] < 2) << i;
    return wanted & ~plan->additions_tried;
}

/* Doubles each count of nodes, or as near to that as is of interest. */
static void try_additions(struct walk *walk, uint32_t index)
{
    struct search *search = walk->search;
    const struct plan plan = search->plans.items[index];
    double ceiling = ceiling_of(walk);
    uint32_t tried[MOST_REMEDIES];
    size_t first = search->plans.count;
    uint64_t untried = untried_additions(walk, &plan);
    search->plans.items[index].additions_tried |= untried;
    memset(tried, 0xff, sizeof(tried));
    for (size_t i = 0; i < search->remedies->all.count; i++) {
        size_t stride = search->remedies->all.items[i].stride, now = plan.steps[i];
        if (!(untried >> i & 1))
            continue;
        size_t step = affordable_step(walk, &plan, i, now + (now > stride ? now : stride), ceiling);
        if (step > now)
            tried[i] = add_variant(walk, plan, i, step);
    }
    simulate_and_note(walk, first, index, tried);
}

/* Takes away some nodes of one type, and perhaps spends what that frees on another. */
static void refine(struct walk *walk, uint32_t index)
{
    struct search *search = walk->search;
    const struct plan plan = search->plans.items[index];
    double ceiling = ceiling_of(walk);
    bool meets = search->goals.count && plan.meets;
    size_t first = search->plans.count;
    search->plans.items[index].refined = true;
    EACH_REMEDY(i, search, &plan)
    {
        size_t now = plan.steps[i];
        const size_t fewer[] = {now - 1, now * 3 / 4, now / 2, 0};
        for (size_t k = 0; is_counted(walk, i) && k < COUNT_OF(fewer); k++) {
            struct plan less = plan;
            less.steps[i] = (uint8_t)fewer[k];
            less.cost -= plan_step(search, &plan, i)->cost -
                         (fewer[k] ? plan_step(search, &less, i)->cost : 0);
            if (meets || !fewer[k])
                add_variant(walk, less, i, fewer[k]);
            for (size_t other = 0;
                 other < search->remedies->all.count && isfinite(ceiling) && k % 2 == 0; other++) {
                size_t step = search->remedies->all.items[other].kind == REMEDY_BUY && other != i &&
                                      walk->gained >> other & 1
                                  ? affordable_step(walk, &less, other, UINT8_MAX, ceiling)
                                  : 0;
                if (step > plan.steps[other])
                    add_variant(walk, less, other, step);
            }
        }
    }
    search_simulate(search, first);
}

static bool is_dominated(const struct walk *walk, const struct plan *plan)
{
    EACH (other, walk->search->plans)
        if (is_allowed(walk, other) && other->cost <= plan->cost &&
            adjusted_score(walk->search, other) < adjusted_score(walk->search, plan))
            return true;
    return false;
}

/* The best plan to which no nodes have been added yet, among those that no cheaper one beats or,
 * with `dominated`, among all. NO_INDEX if there is none. */
static uint32_t next_to_extend(const struct walk *walk, bool dominated)
{
    const struct search *search = walk->search;
    double ceiling = ceiling_of(walk);
    uint32_t best = NO_INDEX;
    for (uint32_t i = 0; i < search->plans.count; i++) {
        const struct plan *plan = &search->plans.items[i];
        bool wanted = search->remedies->saves_energy ? plan->cost <= ceiling : plan->cost < ceiling;
        if (untried_additions(walk, plan) && is_allowed(walk, plan) && wanted &&
            !(search->goals.count && plan->meets) &&
            (best == NO_INDEX ||
             adjusted_score(search, plan) < adjusted_score(search, &search->plans.items[best])) &&
            (dominated || !is_dominated(walk, plan)))
            best = i;
    }
    return best;
}

static void walk_once(struct walk *walk, bool dominated)
{
    struct search *search = walk->search;
    size_t all = walk->most_plans;
    memset(walk->failures, 0, sizeof(walk->failures));
    /* Each stage leaves time for those after it. */
    walk->most_plans = (search->plans.count + all + 1) / 2;
    for (uint32_t best;
         has_time(walk) && !search->plans.items[best = best_plan(walk)].choices_tried;)
        try_choices(walk, best);
    walk->most_plans = all - (all - search->plans.count) / 5;
    while (has_time(walk)) {
        uint32_t best = best_plan(walk), next = next_to_extend(walk, dominated);
        const struct plan *plan = &search->plans.items[best];
        if (!plan->refined && next != best)
            refine(walk, best);
        else if (next != NO_INDEX)
            try_additions(walk, next);
        else
            break;
    }
    walk->most_plans = all;
}

uint32_t search_best(struct search *search, unsigned kinds, double until_share)
{
    /* A plan that costs less is preferred if it is within luck of the best, or this share of today.
     */
    const double negligible = 0.001;
    struct walk walk = {search, kinds, (size_t)(until_share * (double)search->most_plans), {0}, 0};
    EACH (plan, search->plans) {
        plan->choices_tried = plan->refined = false;
        plan->additions_tried = 0;
    }
    if (search->goals.count && search->plans.items[0].meets)
        return 0;
    for (int dominated = 0; dominated < 2; dominated++) {
        for (size_t before = 0; before < search->plans.count && has_time(&walk);) {
            before = search->plans.count;
            walk_once(&walk, dominated);
        }
    }
    uint32_t best = best_plan(&walk);
    const struct plan *plans = search->plans.items;
    double enough =
        adjusted_score(search, &plans[best]) * (1 + search->margin) + negligible * plans[0].score;
    for (uint32_t i = 0; i < search->plans.count && !(search->goals.count && plans[best].meets);
         i++)
        if (is_allowed(&walk, &plans[i]) && adjusted_score(search, &plans[i]) <= enough &&
            plans[i].cost < plans[best].cost)
            best = i;
    return best;
}
