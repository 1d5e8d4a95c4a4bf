/* What the readers of Grid Engine, LSF and PBS share. Their accounting files have a line for each
 * attempt at a job, written as it ends. They are read on one thread, because a line can depend on
 * earlier ones. */
#ifndef INGEST_SCHEDULERS_ACCOUNTING_H
#define INGEST_SCHEDULERS_ACCOUNTING_H

#include "base/util/numbering.h"
#include "ingest/formats.h"
#include "ingest/io/blocks.h"

struct accounting;
typedef void accounting_fn(struct accounting *accounting, struct span line, struct batch *batch);

/* The state of reading one file. */
struct accounting {
    accounting_fn *parse;
    void *own; /* the state that is particular to the format */
    struct numbering jobs;
    ARRAY(struct job_attempts) attempts; /* by the job's number in `jobs` */
    struct names host_names;
    ARRAY(const char *) hosts;   /* of the current line */
    struct span possible_gpus;   /* an unknown resource on that line that may be GPUs */
    struct strbuf id, node_list; /* storage for the row's texts */
};

/* How many lines to test when recognising one of these formats. */
enum { ACCOUNTING_LINES_TRIED = 5 };

/* Calls `parse` for each line that is not blank or a comment, with the batch's row cleared. */
int accounting_read(struct input *input, accounting_fn *parse, void *own, struct error *error);

void accounting_add_host(struct accounting *accounting, struct span host);
/* Sets the row's node list and node count from the hosts that were added. */
void accounting_set_hosts(struct accounting *accounting, struct batch *batch);
/* Given the time that the job ran, counts the rest of the row's End - Start as suspension. */
void accounting_set_running(struct parsed_row *row, double running_s);
/* For a resource that the reader does not know. If its name suggests GPUs and the job has no
 * others, the job's GPU count is missing and not 0. */
void accounting_unknown_resource(struct accounting *accounting, struct span name,
                                 struct span value);

struct attempt_id {
    double job, task; /* the task is missing outside an array */
    bool rerun;       /* the line says that another attempt may follow */
};

/* Adds the row as a job with this id. These schedulers keep a job's id and submit time when they
 * run it again, so all attempts but one get their end time added to their id, as 12@1740816000. */
void accounting_add_job(struct accounting *accounting, struct attempt_id id, struct batch *batch);

/* The text as a number, or missing. */
static inline double number_in(struct span text)
{
    double value;
    return span_number(text, &value) ? value : MISSING;
}

#endif
