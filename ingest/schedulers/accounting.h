/* What the accounting files of Grid Engine, LSF and PBS share: a line for each attempt, written as
 * it ends. They are read in order, because a line can depend on earlier ones. */
#ifndef INGEST_SCHEDULERS_ACCOUNTING_H
#define INGEST_SCHEDULERS_ACCOUNTING_H

#include "base/util/numbering.h"
#include "ingest/formats.h"
#include "ingest/io/blocks.h"

/* The attempts so far at one job. */
struct job_attempts {
    double plain_end; /* of the one that has the job's plain id */
    double last_start, last_end;
};

struct accounting {
    struct numbering jobs;
    ARRAY(struct job_attempts) attempts;
    struct names host_names;
    ARRAY(const char *) hosts; /* of the line in hand */
    struct span possible_gpus; /* a resource on that line that may be GPUs */
    struct strbuf id, node_list, exit_code;
    void *own; /* the format's */
};

typedef void accounting_fn(struct accounting *accounting, struct span line, struct batch *batch);

/* Calls `parse` for each line that is not blank or a comment, with a clear row. */
int accounting_read(struct input *input, accounting_fn *parse, void *own, struct error *error);
/* Whether one of the first few lines passes the test. */
bool accounting_recognise(const struct input *input, bool (*is_record)(struct span line));

void accounting_add_host(struct accounting *accounting, struct span host);
/* Gives the row the hosts that were added. */
void accounting_set_hosts(struct accounting *accounting, struct batch *batch);
void accounting_set_exit(struct accounting *accounting, struct parsed_row *row, double code,
                         double signal);
/* With the row's start and end set, takes what is left over `running_s` as suspension. */
void accounting_set_running(struct parsed_row *row, double running_s);
/* For a resource that the reader does not know. If it sounds like a count of GPUs and the job has
 * no other, the job's GPUs are missing and not 0. */
void accounting_unknown_resource(struct accounting *accounting, struct span name,
                                 struct span value);

struct attempt_id {
    double job, task; /* the task is missing outside an array */
    bool rerun;       /* the line says that another attempt may follow */
};

/* Adds the row, with its id. These schedulers keep a job's id and submit time when they
 * run it again, so all attempts but one get their end time added to their id, as 12@1740816000. */
void accounting_add_job(struct accounting *accounting, struct attempt_id id, struct batch *batch);

/* A number, or missing. */
static inline double number_in(struct span text)
{
    double value;
    return span_number(text, &value) ? value : MISSING;
}

#endif
