/* The account of one job, an array or one task, for `qwatt job` and the dashboard: why it waited,
 * what it used, how it ended, and what to ask for next time. */
#ifndef REPORT_JOB_STORY_H
#define REPORT_JOB_STORY_H

#include "base/data/table.h"
#include "report/query.h"

struct job_story {
    struct strbuf headline; /* one or two sentences */
    /* The columns section, item and text. An item is "" where the text stands alone. It has no rows
     * if several jobs had the id. */
    struct table facts;
    struct table records; /* the table `jobs` for those with the id, with a few more columns */
};

/* Among the query's jobs. Other users are named only `with_names`. Release it either way. */
int job_story_init(struct job_story *story, const struct query *query, const char *id,
                   bool with_names, struct error *error);
void job_story_release(struct job_story *story);
/* As plain text or as Markdown. */
void job_story_write(const struct job_story *story, enum format format, size_t width,
                     struct strbuf *out);

#endif
