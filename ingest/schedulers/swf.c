/* The Standard Workload Format of the Parallel Workloads Archive, version 2. */
#include "ingest/formats.h"
#include "ingest/io/blocks.h"
#include "ingest/slurm/values.h"

enum swf_field {
    SWF_JOB,
    SWF_SUBMIT,
    SWF_WAIT,
    SWF_RUN,
    SWF_CPUS,
    SWF_CPU_EACH_S,
    SWF_USED_KB_EACH,
    SWF_CPUS_REQ,
    SWF_LIMIT,
    SWF_REQ_KB_EACH,
    SWF_STATUS,
    SWF_USER,
    SWF_GROUP,
    SWF_PROGRAM,
    SWF_QUEUE,
    SWF_PARTITION,
    SWF_FIELD_COUNT = 18
};

/* Fills `texts` and `values`; -1, the format's "unknown", becomes empty and missing. */
static bool split_record(struct span line, struct span *texts, double *values)
{
    for (int i = 0; i < SWF_FIELD_COUNT; i++) {
        texts[i] = span_take_word(&line);
        if (!span_number(texts[i], &values[i]))
            return false;
        if (values[i] < 0) {
            texts[i].length = 0;
            values[i] = MISSING;
        }
    }
    return !span_trim(line).length;
}

/* Codes 2 to 4 are parts of a job that was checkpointed, which also has a line of its own. */
static void parse_line(void *context, struct span line, struct batch *batch)
{
    struct span texts[SWF_FIELD_COUNT];
    double v[SWF_FIELD_COUNT];
    struct parsed_row *row = &batch->row;
    if (span_starts(span_trim(line), ";"))
        return;
    if (!split_record(line, texts, v) || !known(v[SWF_SUBMIT])) {
        batch_fault(batch, FAULT_REJECTED, line, "not the 18 numbers of an SWF job");
        return;
    }
    double status = v[SWF_STATUS];
    if (status >= 2 && status <= 4)
        return;
    double cpus =
        or_else(if_count(if_positive(v[SWF_CPUS_REQ])), if_count(if_positive(v[SWF_CPUS])));
    double measured_cpus = or_else(if_count(if_positive(v[SWF_CPUS])), cpus);
    row_clear(row);
    row_set_text(row, FIELD_ID, texts[SWF_JOB]);
    row_set(row, FIELD_SUBMIT, *(const double *)context + floor(v[SWF_SUBMIT]));
    row_set(row, EXTRA_SUBMIT_TO_START, v[SWF_WAIT]);
    row_set(row, FIELD_ELAPSED, v[SWF_RUN]);
    row_set(row, FIELD_CPUS_REQ, cpus);
    row_set(row, FIELD_CPUS, cpus);
    row_set(row, FIELD_TIMELIMIT, if_positive(v[SWF_LIMIT]));
    row_set(row, FIELD_CPU_USED, v[SWF_CPU_EACH_S] * measured_cpus);
    row_set(row, FIELD_MEM_USED, if_positive(v[SWF_USED_KB_EACH]) * 1024 * measured_cpus);
    row_set(row, FIELD_MEM_REQ, if_positive(v[SWF_REQ_KB_EACH]) * 1024 * cpus);
    if (known(status))
        row_set(row, FIELD_STATE,
                status == 1   ? STATE_COMPLETED
                : status == 5 ? STATE_CANCELLED
                              : STATE_FAILED);
    if (status == 5 && !(v[SWF_RUN] > 0))
        row_set(row, FIELD_RAN, 0);
    row_set_text(row, FIELD_USER, texts[SWF_USER]);
    row_set_text(row, FIELD_ACCOUNT, texts[SWF_GROUP]);
    row_set_text(row, FIELD_NAME, texts[SWF_PROGRAM]);
    row_set_text(row, FIELD_QOS, texts[SWF_QUEUE]);
    row_set_text(row, FIELD_PARTITION, texts[SWF_PARTITION]);
    batch_add_job(batch);
}

/* Keeps the header's machine size for the replay, and returns the time of the log's second 0. */
static double read_header(struct input *input)
{
    struct site *site = &input->ingest->data->site;
    double origin = 0;
    for (struct span rest = input->head; span_starts(span_trim(rest), ";");) {
        struct span line = span_trim(span_take_line(&rest));
        span_eat(&line, ';');
        struct span key = span_trim(span_take(&line, ':')), value = span_trim(line);
        if (span_is(key, "UnixStartTime") && !span_number(value, &origin))
            origin = 0;
        if (span_is(key, "MaxProcs") || span_is(key, "MaxNodes"))
            PUSH(site->rules, (struct site_rule){"", "header", "", site_text(site, key),
                                                 site_text(site, value), 0});
    }
    return floor(origin);
}

static int read_swf(struct input *input, struct error *error)
{
    job_list *jobs = &input->ingest->jobs;
    size_t first = input->first_job;
    double origin = read_header(input);
    if (lines_read(input, parse_line, &origin, false, error))
        return -1;
    /* If all jobs have one partition, SWF's queue is the nearest thing to Slurm's partitions. */
    bool varies = false;
    for (size_t i = first; i < jobs->count; i++)
        varies |= jobs->items[i].partition != jobs->items[first].partition;
    for (size_t i = first; !varies && i < jobs->count; i++)
        if (jobs->items[i].qos)
            jobs->items[i].partition = jobs->items[i].qos;
    return 0;
}

static bool is_record(struct span line)
{
    struct span texts[SWF_FIELD_COUNT];
    double values[SWF_FIELD_COUNT];
    return split_record(line, texts, values);
}

static bool recognise(const struct input *input)
{
    return input_has_record(input, ';', 3, is_record);
}

const struct input_format swf_format = {"SWF", recognise, read_swf};
