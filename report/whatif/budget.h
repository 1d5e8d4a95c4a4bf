/* What a replay had and used: CPUs, their time, and energy. */
#ifndef REPORT_WHATIF_BUDGET_H
#define REPORT_WHATIF_BUDGET_H

#include "model/replay/simulate.h"

/* What one partition, or all, had and used. */
struct budget {
    double cpus;
    double busy_s; /* CPU-seconds of every job on its nodes */
    double joules; /* its jobs' above idle power, and its part of its nodes' idle power */
};

/* What does not depend on the scenario. */
struct power {
    double *idle_w;   /* by the machine's node */
    double *active_j; /* by job: its energy above idle power, within the plan's period */
};

void power_measure(struct power *power, const struct plan *plan);
void power_release(struct power *power);

/* These return a budget for each of the log's queues and a last for all, for the caller to free. */
struct budget *budgets_of(const struct plan *plan, const struct result *result,
                          const struct power *power, size_t queues);
/* The log's own past, counted as a replay's result is. */
struct budget *budgets_recorded(const struct plan *plan, const struct result *result,
                                const struct power *power);

#endif
