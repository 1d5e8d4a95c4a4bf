/* Advice: the few plans that a search puts forward, each simulated in full and tested on the weeks
 * that it was not chosen on. */
#ifndef MODEL_ADVISE_ADVICE_H
#define MODEL_ADVISE_ADVICE_H

#include "model/advise/search.h"

/* Why a plan is put forward. */
enum plan_role {
    ROLE_BEST,          /* for the goals or the budget, or as a single change */
    ROLE_WITHOUT_USERS, /* the best that needs no user to act */
    ROLE_ONLY_NODES,    /* the best that changes no rule */
    ROLE_ONLY_FREE,
    ROLE_RUNNER_UP, /* it is shown only if the best fails the full simulation */
    ROLE_TOGETHER,  /* the single changes combined */
    ROLE_MINOR,     /* a free change that gains little beside the others; it has no rank */
};

struct advised_plan {
    struct plan plan;
    enum plan_role role;
    size_t scenario; /* in the experiment */
    struct comparison all_weeks, held_out;
    enum effect effect; /* on the held-out weeks */
    enum unclarity why;
    bool meets;        /* every goal, by all the runs */
    double change_kwh; /* over the experiment's period; or missing */
};

/* Set the search's own members and `partitions`, and zero the rest, to start. */
struct advice {
    struct search search;
    ARRAY(struct selection) partitions; /* borrowed: the search's jobs, by partition */
    struct scenarios scenarios;         /* the first changes nothing */
    struct advised_plan today;
    ARRAY(struct advised_plan) ranked;
    ARRAY(struct advised_plan) minor;
    bool nodes_alone_fail; /* no plan that only buys nodes was found to meet the goals */
};

/* With neither goals nor a budget it ranks single changes. Afterwards, the experiment holds the
 * runs of `scenarios`. If it is cancelled, nothing is ranked. */
void advice_find(struct advice *advice);
void advice_release(struct advice *advice);

static inline bool advice_is_open_ended(const struct advice *advice)
{
    return !advice->search.goals.count && isinf(advice->search.budget);
}

#endif
