#include "ingest/slurm/squeue.h"

#include "base/util/numbering.h"
#include "ingest/table/columns.h"

/* ASCII's unit separator, as features and names may have a | in them. */
#define SEPARATOR '\x1f'

/* Each of squeue's fields, and the column of sacct's that reads its value. For a pending job,
 * tres-alloc is the request. The last two have no such column, and the name is free text. */
static const char *const fields[][2] = {{"JobArrayID", "JobID"},
                                        {"JobID", "JobIDRaw"},
                                        {"UserName", "User"},
                                        {"Account", "Account"},
                                        {"Partition", "Partition"},
                                        {"QOS", "QOS"},
                                        {"State", "State"},
                                        {"SubmitTime", "Submit"},
                                        {"EligibleTime", "Eligible"},
                                        {"TimeLimit", "Timelimit"},
                                        {"tres-alloc", "ReqTRES"},
                                        {"PriorityLong", "Priority"},
                                        {"Reason", "Reason"},
                                        {"Reservation", "Reservation"},
                                        {"Feature", "Constraints"},
                                        {"Name", "JobName"},
                                        {"Nice", NULL},
                                        {"Dependency", NULL}};

enum { NICE = COUNT_OF(fields) - 2, DEPENDENCY };

static void read_row(struct batch *batch, const struct input_column *const *columns,
                     struct span line, const char *cluster)
{
    struct span values[COUNT_OF(fields)], rest = line;
    double nice;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!span_find(rest, SEPARATOR)) {
            batch_fault(batch, FAULT_REJECTED, line, "not a whole row of squeue's");
            return;
        }
        values[i] = span_trim(span_take(&rest, SEPARATOR));
        values[i].length = span_is(values[i], "(null)") ? 0 : values[i].length;
    }
    row_clear(&batch->row);
    for (size_t i = 0; i < NICE; i++)
        if (!column_read(batch, columns[i], values[i], false))
            return;
    if (span_number(values[NICE], &nice) && nice != 0)
        row_set(&batch->row, FIELD_NICE, nice);
    row_set_text(&batch->row, FIELD_DEPENDENCY, values[DEPENDENCY]);
    row_set_text(&batch->row, FIELD_CLUSTER, span_of(cluster));
    batch_add_job(batch);
}

static int read_rows(struct ingest *ingest, struct span rows, const char *cluster,
                     struct error *error)
{
    const struct input_column *columns[NICE];
    struct input input = {.ingest = ingest, .name = "squeue"};
    struct batch batch;
    size_t first = ingest->jobs.count;
    for (size_t i = 0; i < NICE; i++)
        columns[i] = column_find(span_of(fields[i][1]), NULL);
    input.source = ingest_add_source(ingest, input.name, "squeue");
    batch_init(&batch, &input);
    span_take_line(&rows);
    for (batch.line = 2; rows.length; batch.line++)
        read_row(&batch, columns, span_take_line(&rows), cluster);
    int status = batch_commit(&batch, error);
    batch_release(&batch);
    for (size_t i = first; i < ingest->jobs.count; i++)
        PUSH(ingest->listed, ingest->jobs.items[i]);
    return status;
}

int squeue_fetch(struct command_runner *runner, const char *cluster, struct error *error)
{
    struct strbuf format = {0}, output = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        strbuf_addf(&format, "%s%s:%c", i ? "," : "--Format=", fields[i][0], SEPARATOR);
    int status =
        command_capture(runner,
                        (struct command_line){{"squeue", "--all", "--states=PENDING", format.data}},
                        &output, error) ||
        read_rows(runner->ingest, strbuf_span(&output), cluster, error);
    strbuf_release(&format);
    strbuf_release(&output);
    return status ? -1 : 0;
}

static uint64_t key_of(const struct job *job)
{
    return key_mix(key_mix(0, job->raw_id), job->submit);
}

void squeue_override(struct ingest *ingest)
{
    static const enum field live[] = {FIELD_REASON,    FIELD_PRIORITY, FIELD_DEPENDENCY,
                                      FIELD_PARTITION, FIELD_QOS,      FIELD_TIMELIMIT,
                                      FIELD_ELIGIBLE,  FIELD_NICE};
    struct numbering keys = {0};
    EACH (job, ingest->listed)
        ingest->listed.items[numbering_add(&keys, key_of(job))] = *job;
    for (size_t i = 0; keys.count && i < ingest->jobs.count; i++) {
        struct job *job = &ingest->jobs.items[i];
        uint32_t at = job->state == STATE_PENDING ? numbering_find(&keys, key_of(job)) : NO_INDEX;
        for (size_t k = 0; at != NO_INDEX && k < COUNT_OF(live); k++)
            job_copy_field(job, &ingest->listed.items[at], live[k]);
    }
    numbering_release(&keys);
}
