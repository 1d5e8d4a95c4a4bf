/* What each user and account has running and has used, for limits and fair share. */
#ifndef MODEL_REPLAY_LEDGER_H
#define MODEL_REPLAY_LEDGER_H

#include "model/replay/plan.h"

struct ledger {
    const struct plan *plan;
    struct account *accounts; /* by counter, and one more for everybody */
    struct numbering caps;    /* the plan's, by whom they bind and week */
    bool has_limits;          /* stated ones */
    bool spans_queues;        /* some hold over all queues */
};

void ledger_init(struct ledger *ledger, const struct plan *plan);
void ledger_release(struct ledger *ledger);
/* A task starts (1) or ends (-1). */
void ledger_book(struct ledger *ledger, const struct task *task, double now, int sign);
/* Whether starting it would keep its owner within every limit. */
bool ledger_allows(struct ledger *ledger, const struct task *task, double now);
/* Slurm's classic factor, 2^(-use / share), with equal shares: 1 for a user who ran nothing. */
double ledger_fair_share(struct ledger *ledger, const struct task *task, double now);

#endif
