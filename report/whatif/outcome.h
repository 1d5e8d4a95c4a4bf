/* What a scenario does to some jobs' waits, and that in words. */
#ifndef REPORT_WHATIF_OUTCOME_H
#define REPORT_WHATIF_OUTCOME_H

#include "model/replay/experiment/experiment.h"
#include "report/groups.h"

struct wait_outcome {
    struct comparison comparison;
    struct fidelity fidelity;
    enum effect effect;
    enum unclarity why;
    double change_s; /* in their total wait */
    char whose[256]; /* "in gpu", "of account physics", or "of all jobs" */
};

struct wait_outcome wait_outcome_of(const struct experiment *experiment, size_t scenario,
                                    const struct selection *selection);

/* Among the groups of a selection: where the most waiting is clearly saved, where the most is
 * clearly added, and where the most moves either way. The first two have EFFECT_NONE if there is no
 * such group. */
struct wait_extremes {
    struct wait_outcome gain, loss, greatest;
    struct wait_outcome
        rise; /* as `loss`, but beyond the noise alone; its `change_s` is 0 if there is none */
};

struct wait_extremes wait_extremes_of(const struct experiment *experiment, size_t scenario,
                                      const struct groups *groups);

/* "from 3 h 19 min to 14 min", by the replay. */
void wait_outcome_add_waits(const struct wait_outcome *outcome, struct strbuf *out);
/* " (-93%; 90% interval -97% to -85%)"; nothing if there was no waiting before. */
void wait_outcome_add_change(const struct wait_outcome *outcome, struct strbuf *out);
/* Why the effect is unclear, as a clause. */
void wait_outcome_add_doubt(const struct wait_outcome *outcome, struct strbuf *out);
/* A share with its sign: +4.2%. */
struct words say_change(double share);

#endif
