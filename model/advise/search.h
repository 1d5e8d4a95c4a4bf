/* The search for plans: combinations of remedies, each of which is simulated. It goes by the waits
 * of half of the weeks only, so that the other half can test what it finds. */
#ifndef MODEL_ADVISE_SEARCH_H
#define MODEL_ADVISE_SEARCH_H

#include "model/advise/remedy.h"

/* A wait to stay within, or a change in the cluster's energy to reach. */
struct goal {
    struct selection jobs;
    struct wait_target target;
    double energy_share; /* such as -0.1; missing for a wait */
    const char *whose;   /* "in gpu", or "" for all the jobs that are chosen */
    const char *name;    /* of that partition or account, or "" */
};

typedef ARRAY(struct goal) goal_list;

/* What a scenario gives for a goal, over all weeks: the expected wait, or the change in energy. */
double goal_figure(const struct goal *goal, const struct experiment *experiment, size_t scenario);
bool goal_is_met(const struct goal *goal, double figure);

struct plan {
    uint8_t steps[MOST_REMEDIES]; /* of each remedy: 0 for none, and 1 for its first */
    unsigned kinds;
    double cost;
    double burden; /* its free changes; more for a strong one, or one that needs users to act */
    bool failed;   /* the cluster cannot take it, or some job could no longer run */
    bool meets;    /* every goal */
    double figure; /* of the first goal that is a wait, or else the expected mean wait; over all
                      weeks */
    /* Over the weeks that the search goes by: */
    double mean_s;
    double score; /* how far it is from the goals, or else its mean wait; the lower the better */
    /* Which of its neighbours have been tried. */
    bool choices_tried, refined;
    uint64_t additions_tried; /* a bit for each remedy */
};

/* Set those up to `done_to`, and zero the rest, to start. */
struct search {
    struct experiment *experiment;
    const struct remedies *remedies;
    struct selection jobs;
    goal_list goals;   /* borrowed; with none, the mean wait is made as short as it can be */
    double budget;     /* INFINITY for none */
    const char *given; /* changes that every plan starts with, or "" */
    double work_share; /* of the usual time, that it may take */
    double done_from, done_to; /* for the line of progress */

    double block_s;    /* the length of the stretches of time that are chosen on or held out */
    double first_time; /* at which the first begins */
    bool *is_held_out; /* by stretch */
    size_t blocks;
    double margin; /* a smaller relative gain may be luck */
    int runs;
    size_t most_plans;
    ARRAY(struct plan) plans; /* all that were tried; the first has no remedy */
    struct numbering numbers;
    struct selection *chosen_on; /* for each goal, and then for `jobs` */
};

/* Divides the weeks, and tries the plan with no remedy. */
void search_init(struct search *search);
void search_release(struct search *search);
/* Those of some jobs that the search goes by, or those that it does not. Free its `jobs`. */
struct selection search_part(const struct search *search, const struct selection *selection,
                             bool held_out);

/* The index of the plan that has these steps, or NO_INDEX if two of them conflict or the time is
 * used up. A new one is not simulated until search_simulate. */
uint32_t search_add(struct search *search, const uint8_t *steps);
/* Simulates the plans from `first` on. */
void search_simulate(struct search *search, size_t first);
/* Looks for the best plan that has only these kinds of remedy, until `until_share` of the time is
 * used, and returns it. */
uint32_t search_best(struct search *search, unsigned kinds, double until_share);
/* Whether a plan serves the goals better than another. Both must be within the budget. */
bool plan_is_better(const struct search *search, const struct plan *a, const struct plan *b);
/* Appends its changes, without the given ones, parted by ';'; or its words, as a list. */
void plan_changes(const struct search *search, const struct plan *plan, struct strbuf *out);
void plan_words(const struct search *search, const struct plan *plan, struct strbuf *out);

/* A loop over a plan's remedies, by index. */
#define EACH_REMEDY(index, search, plan)                                   \
    for (size_t index = 0; index < (search)->remedies->all.count; index++) \
        if ((plan)->steps[index])

static inline const struct remedy_step *plan_step(const struct search *search,
                                                  const struct plan *plan, size_t remedy)
{
    return &search->remedies->all.items[remedy].steps.items[plan->steps[remedy] - 1];
}

#endif
