#include "ingest/batch.h"

#include "base/text/text.h"
#include "ingest/checks.h"
#include "ingest/merge/merge.h"

#include <stdio.h>

enum { CACHED_NAMES = 1 << 13 };

struct cached_name {
    struct span text;
    name_id id;
};

void batch_init(struct batch *batch, struct input *input)
{
    const struct context *context = input->ingest->data->context;
    const char *order = context->settings.date_order;
    *batch = (struct batch){.input = input, .cache = xcalloc(CACHED_NAMES, sizeof(*batch->cache))};
    batch->row.zone = &context->log_zone;
    if (strcmp(order, "auto") != 0)
        batch->row.date_order = strcmp(order, "dmy") ? DATE_ORDER_MDY : DATE_ORDER_DMY;
}

void batch_release(struct batch *batch)
{
    struct ingest *ingest = batch->input->ingest;
    pthread_mutex_lock(&ingest->naming);
    arena_adopt(&ingest->data->texts, &batch->texts);
    arena_adopt(&ingest->steps, &batch->steps);
    pthread_mutex_unlock(&ingest->naming);
    free(batch->jobs.items);
    free(batch->open_steps.items);
    free(batch->orphans.items);
    free(batch->faults.items);
    free(batch->cache);
}

static name_id intern(struct batch *batch, struct span text)
{
    struct cached_name *cached = &batch->cache[span_hash(text) % CACHED_NAMES];
    if (!span_equals(cached->text, text)) {
        struct ingest *ingest = batch->input->ingest;
        pthread_mutex_lock(&ingest->naming);
        cached->id = names_add(&ingest->data->names, text);
        cached->text = span_of(dataset_name(ingest->data, cached->id));
        pthread_mutex_unlock(&ingest->naming);
    }
    return cached->id;
}

void batch_set_text(struct batch *batch, struct job *job, enum field field, struct span text)
{
    if (job_fields[field].type == TYPE_NAME)
        *(name_id *)job_member(job, field) = intern(batch, text);
    else
        *(const char **)job_member(job, field) = text_clean_copy(&batch->texts, text);
}

void batch_close_job(struct batch *batch)
{
    struct job *job = batch_open_job(batch);
    if (job && batch->open_steps.count)
        merge_steps(job, batch->open_steps.items, batch->open_steps.count, &batch->steps);
    batch->open_steps.count = 0;
    batch->open = false;
}

struct job *batch_open_job(struct batch *batch)
{
    return batch->open ? &batch->jobs.items[batch->jobs.count - 1] : NULL;
}

struct job *batch_add_blank(struct batch *batch)
{
    batch_close_job(batch);
    PUSH(batch->jobs, job_blank);
    batch->open = true;
    batch_open_job(batch)->line = (uint32_t)batch->line;
    return batch_open_job(batch);
}

bool batch_add_job(struct batch *batch)
{
    struct parsed_row *row = &batch->row;
    batch_close_job(batch);
    bool running_with_end =
        row_get(row, FIELD_STATE) == STATE_RUNNING && row_get(row, FIELD_END) > DAY_S;
    const char *refusal = row_infer(row);
    if (refusal) {
        batch_fault(batch, FAULT_REJECTED, NO_EXAMPLE, "%s", refusal);
        return false;
    }
    check_row(batch, running_with_end);
    struct job *job = batch_add_blank(batch);
    job->inexact = row->inexact[0] & row->have[0];
    for (uint64_t left = row->have[0]; left; left &= left - 1) {
        enum field field = __builtin_ctzll(left);
        if (job_fields[field].type == TYPE_DOUBLE)
            *(double *)job_member(job, field) = row->values[field];
        else if (job_fields[field].type < TYPE_NAME)
            job_set_number(job, field, row->values[field]);
        else
            batch_set_text(batch, job, field, row->texts[field]);
    }
    /* Up to Slurm 21.08 sacct prints a job's only step on the job's own row. */
    if (row_has(row, EXTRA_GPU_UTIL) || row_has(row, EXTRA_USAGE_CPU)) {
        row_unset(row, HAS(MEM_USED) | HAS(ENERGY));
        PUSH(batch->open_steps, row_as_step(row, 0));
    }
    return true;
}

void batch_add_step(struct batch *batch, const struct step *step)
{
    batch->step_rows++;
    if (step->id == STEP_INTERACTIVE)
        batch_open_job(batch)->interactive = 1;
    if (batch->input->ingest->options->fields & HAS(STEPS))
        PUSH(batch->open_steps, *step);
}

void batch_add_orphan(struct batch *batch, struct span job_id, int32_t step_id)
{
    const struct parsed_row *row = &batch->row;
    batch->step_rows++;
    PUSH(batch->orphans,
         (struct orphan_step){.job_id = text_clean_copy(&batch->texts, job_id),
                              .cluster = intern(batch, row_text(row, FIELD_CLUSTER)),
                              .start =
                                  or_else(row_get(row, FIELD_START), row_get(row, FIELD_SUBMIT)),
                              .source = batch->input->source,
                              .line = batch->line,
                              .step = row_as_step(row, step_id)});
}

void batch_fault(struct batch *batch, enum severity severity, struct span example,
                 const char *format, ...)
{
    struct fault fault = fault_at(batch->input->source, batch->line, severity, example, "");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault.cause, sizeof(fault.cause), format, arguments);
    va_end(arguments);
    faults_add(&batch->faults, &fault, 0);
}

void batch_fail(struct batch *batch, const char *format, ...)
{
    if (batch->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(batch->fatal, sizeof(batch->fatal), format, arguments);
    va_end(arguments);
    batch->fatal_line = batch->line;
    batch->failed = true;
}

int batch_commit(struct batch *batch, struct error *error)
{
    struct input *input = batch->input;
    struct ingest *ingest = input->ingest;
    struct source *source = input_source(input);
    if (batch->failed)
        return fail(error, "%s:%zu: %s", input->name, input->lines + batch->fatal_line,
                    batch->fatal);
    batch_close_job(batch);
    RESERVE(ingest->jobs, ingest->jobs.count + batch->jobs.count);
    for (size_t i = 0; i < batch->jobs.count; i++) {
        struct job *job = &ingest->jobs.items[ingest->jobs.count++];
        *job = batch->jobs.items[i];
        job->source = job->origin = input->source;
        job->line += job->line ? (uint32_t)input->lines : 0;
        source->job_rows++;
        if (!job_is_identified(job))
            job->position = or_else(job->position, (double)source->job_rows);
    }
    EACH (orphan, batch->orphans) {
        orphan->line += input->lines;
        PUSH(ingest->orphans, *orphan);
    }
    EACH (fault, batch->faults) {
        faults_add(&ingest->data->provenance.faults, fault, input->lines);
        source->rejected_rows += fault->severity == FAULT_REJECTED ? fault->count : 0;
    }
    source->step_rows += batch->step_rows;
    input->lines += batch->line;
    batch->jobs.count = batch->orphans.count = batch->faults.count = 0;
    batch->step_rows = batch->line = 0;
    return 0;
}
