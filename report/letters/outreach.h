/* Who leaves a resource unused again and again: the one rule behind letters, their tables and
 * their findings. */
#ifndef REPORT_LETTERS_OUTREACH_H
#define REPORT_LETTERS_OUTREACH_H

#include "features/exemptions.h"
#include "features/gpu/gpu.h"
#include "report/groups.h"

enum topic { TOPIC_GPU, TOPIC_CPU, TOPIC_MEMORY, TOPIC_COUNT };

struct topic_info {
    const char *name, *label, *unit;
    const char *beside;  /* why a job may be beside the point */
    const char *doubted; /* why its reading may be too low */
};

extern const struct topic_info topics[TOPIC_COUNT];

enum verdict {
    VERDICT_BESIDE,
    VERDICT_SHORT,
    VERDICT_UNMEASURED,
    VERDICT_DOUBTED,
    VERDICT_EXEMPT,
    VERDICT_FINE,
    VERDICT_LOW,
    VERDICT_COUNT
};

struct reading {
    enum verdict verdict;
    double use;   /* 0 to 1; the most that it can have been */
    double hours; /* held, in the topic's unit */
    bool bound;   /* the use is an upper bound */
};

/* One topic's rule, and the jobs that it looks at. */
struct outreach {
    enum topic topic;
    struct query query; /* narrowed to the jobs that ended in the recent window */
    bool fell_back;     /* the most recent window had no measured job, so this is an earlier one */
    bool measured;      /* some job in it was */
    double low_use, most_jobs, most_hours;
    const struct gpu_uses *uses;
    struct exemptions exemptions;
};

void outreach_init(struct outreach *outreach, const struct query *query, enum topic topic);
void outreach_release(struct outreach *outreach);
struct reading outreach_read(const struct outreach *outreach, const struct job *job);
/* "from 2025-03-07 to 2025-05-05", or "in the log". */
struct words outreach_period(const struct outreach *outreach);

/* Notes what keeps this log's jobs from being judged as the site would wish. */
void outreach_note_caveats(const struct dataset *data, struct table *table);

/* The record of one user or group. */
struct record {
    double jobs[VERDICT_COUNT];
    struct fraction low; /* used and held by the jobs of low use */
    double unused_hours; /* by them */
    bool bound;
    bool listed;
};

struct record outreach_record(const struct outreach *outreach, const struct selection *jobs);

/* The topics that letters.topics names, in its order. Returns how many, or -1. */
int topics_chosen(const struct settings *settings, enum topic chosen[TOPIC_COUNT],
                  struct error *error);

#endif
