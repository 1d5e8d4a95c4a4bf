/* What the parts of a job's story share. */
#ifndef REPORT_JOB_TELLER_H
#define REPORT_JOB_TELLER_H

#include "model/forecast/queue/start_times.h"
#include "report/analysis.h"
#include "report/job/story.h"

struct teller {
    const struct dataset *data;
    const struct zone *zone;
    struct table *facts;
    const char *section;
    bool with_names;
    struct selection records; /* of the job: every attempt of every task */
    struct selection latest;  /* the last attempt of each task */
    struct selection like; /* other ended jobs of its family, with as many CPUs, GPUs and nodes */
    const struct job *first, *last; /* of `latest` */
    double tasks;
    /* What the parts find, for the table of records. */
    struct other_request next;
    double sooner_s;
    struct table queue; /* the rows of the table `queue` for its waiting records */
};

void tell(struct teller *teller, const char *item, const char *format, ...) PRINTF_LIKE(3);
/* The same with a text, unless it is empty. It releases the text. */
void tell_text(struct teller *teller, const char *item, struct strbuf *text);

void tell_wait(struct teller *teller, const struct query *query);
void tell_use(struct teller *teller);
void tell_ending(struct teller *teller);
void tell_next_time(struct teller *teller);

#endif
