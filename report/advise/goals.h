/* Goals as the command line words them, and the jobs that each is about. */
#ifndef REPORT_ADVISE_GOALS_H
#define REPORT_ADVISE_GOALS_H

#include "model/advise/search.h"
#include "report/groups.h"

/* [partition.NAME.|account.NAME.]p90=2h, or energy=-10%. */
struct stated_goal {
    enum key key; /* KEY_PARTITION or KEY_ACCOUNT; KEY_COUNT if it names none */
    const char *subject;
    struct wait_target target;
    double energy_share; /* or missing */
};

/* Zero it to start. */
struct goals {
    ARRAY(struct stated_goal) stated;
    goal_list all;
    struct groups by_key, partitions, accounts; /* which own the goals' jobs */
    struct arena texts;
};

int goals_parse(struct goals *goals, const char *text, struct error *error);
/* Makes `all`. A goal that names no partition or account holds for each group of `by`. It fails for
 * a name that has no jobs. */
int goals_resolve(struct goals *goals, const struct query *query, const struct keys *by,
                  struct error *error);
bool goals_have_energy(const struct goals *goals);
/* "a p90 wait of at most 2 h in gpu and 10% less energy". */
void goals_describe(const struct goals *goals, struct strbuf *out);
void goals_release(struct goals *goals);

#endif
