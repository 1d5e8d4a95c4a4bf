/* Where a reader puts its rows. Each thread has a batch, and commits it in the input's order. */
#ifndef INGEST_BATCH_H
#define INGEST_BATCH_H

#include "ingest/ingest.h"
#include "ingest/row.h"

struct batch {
    struct input *input;
    struct parsed_row row; /* clear it, fill it, then add it as a job or a step */
    size_t line; /* of the row in hand, from 1 at the last commit: the reader keeps it up */
    bool failed; /* nothing more should be read */

    char fatal[400]; /* why not */
    size_t fatal_line;
    job_list jobs;
    ARRAY(struct step) open_steps; /* of the last job, while more may follow */
    bool open;
    orphan_list orphans;
    fault_list faults;
    size_t step_rows;
    struct arena texts, steps;
    struct cached_name *cache; /* spares the lock on the shared names */
};

void batch_init(struct batch *batch, struct input *input);
void batch_release(struct batch *batch);

/* Adds the row as a job, or rejects it; says which. */
bool batch_add_job(struct batch *batch);
/* Adds a job that needs no completing, with names from batch_name and texts from batch_text. */
void batch_add_record(struct batch *batch, const struct job *job);
/* The last job added, if it can still take steps. */
struct job *batch_open_job(struct batch *batch);
/* Adds a step to that job. */
void batch_add_step(struct batch *batch, const struct step *step);
/* No more steps follow for it. */
void batch_close_job(struct batch *batch);
/* Adds the row as a step of a job that is somewhere else in the input. */
void batch_add_orphan(struct batch *batch, struct span job_id, int32_t step_id);

name_id batch_name(struct batch *batch, struct span text);
const char *batch_text(struct batch *batch, struct span text);

/* Records a fault at the line in hand. Keep row values out of the cause, which names its kind. */
void batch_fault(struct batch *batch, enum severity severity, struct span example,
                 const char *format, ...) PRINTF_LIKE(4);
/* For a fault that makes the whole input unreadable. */
void batch_fail(struct batch *batch, const char *format, ...) PRINTF_LIKE(2);

/* Moves all rows to the ingest, and counts `line` lines as used up. One thread at a time. Fails,
 * with the file and line, after batch_fail. */
int batch_commit(struct batch *batch, struct error *error);

#endif
