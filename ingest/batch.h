/* Where a reader puts the jobs, steps and faults that it finds. Each thread fills a batch without
 * locking, and batches are committed to the ingest in the input's order. */
#ifndef INGEST_BATCH_H
#define INGEST_BATCH_H

#include "ingest/ingest.h"
#include "ingest/row.h"

struct batch {
    struct input *input;
    struct parsed_row row; /* clear it, fill it, then add it as a job or a step */
    size_t line;     /* the current line, counted from 1 after each commit; the reader updates it */
    bool failed;     /* batch_fail was called: stop reading */
    bool own_states; /* the reader sets this if an unknown state is no sign of a damaged row */

    /* The rest is for batch.c. */
    char fatal[400];
    size_t fatal_line;
    job_list jobs;
    bool open;                     /* the last job can still take steps */
    ARRAY(struct step) open_steps; /* its steps so far */
    orphan_list orphans;
    fault_list faults;
    size_t step_rows;
    struct arena texts, steps;
    struct cached_name *cache; /* avoids most locking of the shared pool of names */
};

void batch_init(struct batch *batch, struct input *input);
void batch_release(struct batch *batch);

/* Adds `row` as a job, after row_infer. False if it was rejected, which is recorded as a fault. */
bool batch_add_job(struct batch *batch);
/* Adds a job with every field missing, for the caller to fill in. */
struct job *batch_add_blank(struct batch *batch);
/* Sets one of that job's name or text fields to a cleaned copy of `text`. */
void batch_set_text(struct batch *batch, struct job *job, enum field field, struct span text);
/* The last job added, if it can still take steps; else null. */
struct job *batch_open_job(struct batch *batch);
/* Adds a step to that job. */
void batch_add_step(struct batch *batch, const struct step *step);
/* Says that no more steps follow for it. */
void batch_close_job(struct batch *batch);
/* Adds `row` as a step of a job whose own row is elsewhere. */
void batch_add_orphan(struct batch *batch, struct span job_id, int32_t step_id);

/* Records a fault at the current line. Faults are grouped by their cause, so put the offending
 * value in `example` and not in the format. */
void batch_fault(struct batch *batch, enum severity severity, struct span example,
                 const char *format, ...) PRINTF_LIKE(4);
/* For a fault that makes the whole input unreadable. */
void batch_fail(struct batch *batch, const char *format, ...) PRINTF_LIKE(2);

/* Moves everything to the ingest, and advances the input by `line` lines. Call it from one thread
 * at a time. After batch_fail it fails, naming the file and line. */
int batch_commit(struct batch *batch, struct error *error);

#endif
