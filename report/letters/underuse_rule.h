/* The rule that decides who repeatedly leaves GPUs, CPUs or memory unused. `qwatt letters`, the
 * tables `underuse` and `gpu-underuse`, and their findings apply it. See docs/letters.md. */
#ifndef REPORT_LETTERS_UNDERUSE_RULE_H
#define REPORT_LETTERS_UNDERUSE_RULE_H

#include "features/exemptions.h"
#include "features/gpu/gpu.h"
#include "report/analysis.h"

/* The resource that is judged, as in the setting letters.topics. */
enum topic { TOPIC_GPU, TOPIC_CPU, TOPIC_MEMORY, TOPIC_COUNT };

struct topic_info {
    const char *name, *label, *unit;
    const char *why_not_applicable, *why_unreliable; /* for --explain */
};

extern const struct topic_info topics[TOPIC_COUNT];

/* The topics that letters.topics names, in its order. Returns how many, or -1. */
int topics_chosen(const struct settings *settings, enum topic chosen[TOPIC_COUNT],
                  struct error *error);

/* How one job counts. From USE_EXEMPT on, it has a reliable measurement. */
enum use_verdict {
    USE_NOT_APPLICABLE, /* as for the GPU use of a job with no GPU */
    USE_TOO_SHORT,
    USE_UNMEASURED,
    USE_UNRELIABLE, /* low, but the log may understate it */
    USE_EXEMPT,
    USE_FINE,
    USE_LOW,
    USE_VERDICT_COUNT
};

struct job_use {
    enum use_verdict verdict;
    double share;     /* of the resource that it used, 0 to 1; the most that it can have been */
    double hours;     /* held, in the topic's unit */
    bool upper_bound; /* the real share may be lower */
};

/* The rule for one topic, and the jobs that it applies to. */
struct underuse_rule {
    enum topic topic;
    struct query query; /* narrowed to the jobs that ended in the last letters.days */
    bool fell_back;     /* no job was measured in those days, so the window is an earlier one */
    bool measured;      /* some job in the window was measured */
    double low_use;     /* a job's use is low under this share */
    double most_jobs,
        most_hours; /* someone is listed for more low jobs and unused hours than these */
    const struct gpu_uses *uses;
    struct exemptions exemptions;
};

void underuse_init(struct underuse_rule *rule, const struct query *query, enum topic topic);
void underuse_release(struct underuse_rule *rule);
struct job_use underuse_judge(const struct underuse_rule *rule, const struct job *job);
/* The window: "from 2025-03-07 to 2025-05-05", or "in the log". */
struct words underuse_period(const struct underuse_rule *rule);
/* Adds notes on what makes the rule less reliable for this log. */
void underuse_note_caveats(const struct dataset *data, struct table *table);

/* The sums over the jobs of one user or group. */
struct underuse_sums {
    double jobs[USE_VERDICT_COUNT];
    struct fraction low; /* hours used, over hours held, by the jobs of low use */
    double unused_hours; /* by those jobs */
    bool upper_bound;    /* their real use may be lower */
    bool listed;         /* over both thresholds, and so due a letter */
};

struct underuse_sums underuse_sum(const struct underuse_rule *rule, const struct selection *jobs);

#endif
