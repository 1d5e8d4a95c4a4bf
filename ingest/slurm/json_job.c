/* A job in `sacct --json`, from Slurm 21.08 on. */
#include "ingest/slurm/json_objects.h"
#include "ingest/slurm/values.h"

#include <stdio.h>

static const char *const texts[JSON_TEXT_COLUMNS][2] = {{"cluster", "Cluster"},
                                                        {"user", "User"},
                                                        {"account", "Account"},
                                                        {"partition", "Partition"},
                                                        {"qos", "QOS"},
                                                        {"name", "JobName"},
                                                        {"state.current", "State"},
                                                        {"state.reason", "Reason"},
                                                        {"nodes", "NodeList"},
                                                        {"constraints", "Constraints"},
                                                        {"submit_line", "SubmitLine"},
                                                        {"comment.administrator", "AdminComment"}};

void json_find_columns(const struct input_column *columns[JSON_TEXT_COLUMNS])
{
    for (size_t i = 0; i < JSON_TEXT_COLUMNS; i++)
        columns[i] = column_find(span_of(texts[i][1]), NULL);
}

static double count_at(json_object *object, const char *path)
{
    return if_count(floor(lookup_number(object, path)));
}

static double cpu_seconds(json_object *object)
{
    double seconds = lookup_number(object, "time.total.seconds") +
                     or_else(lookup_number(object, "time.total.microseconds"), 0) / 1e6;
    return floor(seconds * 1000 + 1e-6) / 1000;
}

/* Writes the list as sacct's text has it, so that one parser reads both. In JSON, the CPU time used
 * is in milliseconds. */
static void read_tres(struct batch *batch, json_object *list, enum tres_kind kind,
                      struct arena *scratch)
{
    struct strbuf text = {0};
    for (size_t i = 0; i < lookup_length(list); i++) {
        json_object *entry = json_object_array_get_idx(list, i);
        struct span type = lookup_text(entry, "type"), name = lookup_text(entry, "name");
        double count = lookup_number(entry, "count");
        if (known(count))
            strbuf_addf(&text, "%s%s%s%s=%.0f", text.length ? "," : "", type.at,
                        name.length ? "/" : "", name.at,
                        kind == TRES_USED && span_is(type, "cpu") ? floor(count / 1000) : count);
    }
    struct span kept = strbuf_move(&text, scratch);
    if (kept.length && !tres_parse(&batch->row, kind, kept, true))
        batch_fault(batch, FAULT_VALUE, kept, "a TRES list is unreadable");
}

/* Appends the tasks of a mask such as 0x92492 as sacct's text has them: 1-19:3. */
static void add_masked_tasks(struct strbuf *out, struct span digits)
{
    ARRAY(size_t) tasks = {0};
    for (size_t task = 0; task < digits.length * 4; task++) {
        char digit = digits.at[digits.length - 1 - task / 4];
        if ((is_digit(digit) ? digit - '0' : (digit & 7) + 9) >> task % 4 & 1)
            PUSH(tasks, task);
    }
    size_t stride = tasks.count > 2 ? tasks.items[1] - tasks.items[0] : 1;
    for (size_t i = 1; i < tasks.count; i++)
        stride = tasks.items[i] - tasks.items[i - 1] == stride ? stride : 1;
    for (size_t from = 0, to; from < tasks.count; from = to) {
        for (to = from + 1; to < tasks.count && tasks.items[to] == tasks.items[to - 1] + stride;)
            to++;
        strbuf_addf(out, "%s%zu", from ? "," : "", tasks.items[from]);
        if (to - from > 1)
            strbuf_addf(out, "-%zu", tasks.items[to - 1]);
        if (stride > 1)
            strbuf_addf(out, ":%zu", stride);
    }
    free(tasks.items);
}

static void read_ids(struct parsed_row *row, json_object *job, struct arena *scratch)
{
    enum { MOST_MASK_DIGITS = 10000000 / 4 };
    double raw_id = floor(lookup_number(job, "job_id"));
    double array = if_positive(lookup_number(job, "array.job_id"));
    double throttle = lookup_number(job, "array.limits.max.running.tasks");
    struct span tasks = lookup_text(job, "array.task");
    struct strbuf id = {0};
    row_set(row, FIELD_RAW_ID, raw_id);
    row_set(row, FIELD_ARRAY_THROTTLE, if_positive(if_count(throttle)));
    row_set(row, EXTRA_ARRAY_JOB, array);
    row_set(row, EXTRA_ARRAY_TASK, count_at(job, "array.task_id"));
    row_set(row, EXTRA_HET_JOB, lookup_number(job, "het.job_id"));
    row_set(row, EXTRA_HET_OFFSET, count_at(job, "het.job_offset"));
    if (known(array) && tasks.length) {
        strbuf_addf(&id, "%.0f_[", array);
        if (!span_starts(tasks, "0x"))
            strbuf_adds(&id, tasks.at);
        else if (tasks.length < MOST_MASK_DIGITS)
            add_masked_tasks(&id, span_skip(tasks, 2));
        if (throttle > 0 && !span_find(tasks, '%'))
            strbuf_addf(&id, "%%%.0f", throttle);
        strbuf_addc(&id, ']');
    } else {
        strbuf_addf(&id, "%.0f", raw_id);
    }
    row_set_text(row, FIELD_ID, strbuf_move(&id, scratch));
}

/* Up to 23.02 a FAILED job's exit code is lost and shown as 0, so that is read as missing. */
static void read_exit_code(struct parsed_row *row, json_object *job)
{
    json_object *exit = lookup(job, "exit_code");
    double code = or_else(count_at(exit, "return_code"), 0);
    double signal = or_else(count_at(exit, "signal.id"), count_at(exit, "signal.signal_id"));
    signal = span_is(lookup_text(exit, "status"), "SUCCESS") ? 0 : or_else(signal, 0);
    if (exit && (code > 0 || signal > 0 || row_get(row, FIELD_STATE) != STATE_FAILED))
        row_set_exit(row, code, signal);
}

/* From 23.11 the state is a list, in which a requeued attempt is ["PENDING", "REQUEUED"]. */
static void read_state_flags(struct parsed_row *row, json_object *states)
{
    for (size_t i = 1; i < lookup_length(states); i++) {
        enum state flag = state_parse(lookup_text(json_object_array_get_idx(states, i), ""));
        if (flag == STATE_REQUEUED || flag == STATE_RESIZING || flag == STATE_REVOKED)
            row_set(row, FIELD_STATE, flag);
    }
}

static void read_flags(struct parsed_row *row, json_object *flags)
{
    static const char *const spellings[][2] = {{"STARTED_ON_SUBMIT", "SchedSubmit"},
                                               {"STARTED_ON_SCHEDULE", "SchedMain"},
                                               {"STARTED_ON_BACKFILL", "SchedBackfill"}};
    for (size_t i = 0; i < lookup_length(flags); i++)
        for (size_t k = 0; k < COUNT_OF(spellings); k++)
            if (span_is(lookup_text(json_object_array_get_idx(flags, i), ""), spellings[k][0]))
                row_set_text(row, FIELD_FLAGS, span_of(spellings[k][1]));
}

/* False if a time is past the limit. 0 is "not yet". */
static bool read_times(struct parsed_row *row, json_object *time)
{
    static const struct {
        const char *key;
        enum field field;
    } times[] = {{"submission", FIELD_SUBMIT},
                 {"eligible", FIELD_ELIGIBLE},
                 {"start", FIELD_START},
                 {"end", FIELD_END}};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        double instant = if_positive(floor(lookup_number(time, times[i].key)));
        if (instant >= LAST_INSTANT)
            return false;
        row_set(row, times[i].field, instant);
    }
    if (!row_has(row, FIELD_START))
        row_set(row, FIELD_RAN, 0);
    row_set(row, FIELD_ELAPSED, lookup_number(time, "elapsed"));
    row_set(row, FIELD_SUSPENDED, lookup_number(time, "suspended"));
    row_set(row, FIELD_TIMELIMIT, if_positive(count_at(time, "limit")) * MINUTE_S);
    return true;
}

/* 0, "batch", {"step_id": "batch"} or "12.batch", by version. */
static int32_t read_step_id(json_object *step, int32_t fallback)
{
    json_object *id = lookup(step, "step.id");
    double component =
        or_else(count_at(step, "step.het.component"), count_at(step, "step.id.step_het_component"));
    id = lookup(id, "step_id") ? lookup(id, "step_id") : id;
    struct span name = lookup_text(id, "");
    double number = count_at(id, "");
    if (span_find(name, '.'))
        span_take(&name, '.');
    char numbered[32];
    if (known(number) || span_number(name, &number)) {
        snprintf(numbered, sizeof(numbered), "%.0f+%.0f", number, or_else(component, 0));
        name = span_of(numbered);
    }
    return step_id_parse(name, fallback);
}

/* In a step, `tres.requested` is what it used: sacct's TRESUsageIn. */
static void read_step(struct batch *batch, json_object *object, int32_t place,
                      struct arena *scratch)
{
    struct parsed_row *row = &batch->row;
    row_clear(row);
    read_tres(batch, lookup(object, "tres.requested.max"), TRES_USED, scratch);
    double max_rss = row_get(row, EXTRA_USAGE_MEM);
    row_clear(row);
    read_tres(batch, lookup(object, "tres.requested.total"), TRES_USED, scratch);
    row_set(row, FIELD_MEM_USED, max_rss);
    row_set(row, EXTRA_NTASKS, if_positive(count_at(object, "tasks.count")));
    row_set(row, FIELD_CPU_USED, cpu_seconds(object));
    row_set(row, FIELD_ENERGY, if_positive(lookup_number(object, "statistics.energy.consumed")));
    struct step step = row_as_step(row, read_step_id(object, (1 << 30) + place));
    batch_add_step(batch, &step);
}

static bool add_job(json_object *job, const struct input_column *const *columns,
                    struct batch *batch, struct arena *scratch)
{
    struct parsed_row *row = &batch->row;
    row_clear(row);
    if (!known(lookup_number(job, "job_id")) || !lookup(job, "time")) {
        batch_fault(batch, FAULT_REJECTED, NO_EXAMPLE,
                    "a job lacks the job_id and time that sacct --json gives");
        return false;
    }
    if (!read_times(row, lookup(job, "time"))) {
        batch_fault(batch, FAULT_REJECTED, NO_EXAMPLE,
                    "a time is past the limit of the years 1970 to 2099");
        return false;
    }
    for (size_t i = 0; i < JSON_TEXT_COLUMNS; i++)
        if (!column_read(batch, columns[i], span_trim(lookup_text(job, texts[i][0])), false))
            return false;
    if (!row_has(row, FIELD_USER))
        row_set_text(row, FIELD_USER, lookup_text(job, "association.user"));
    row_set_text(row, FIELD_RESERVATION, lookup_text(job, "reservation.name"));
    read_state_flags(row, lookup(job, "state.current"));
    read_ids(row, job, scratch);
    read_exit_code(row, job);
    read_flags(row, lookup(job, "flags"));
    row_set(row, FIELD_PRIORITY, lookup_number(job, "priority"));
    row_set(row, FIELD_CPUS_REQ, if_positive(count_at(job, "required.CPUs")));
    row_set(row, FIELD_NODES, if_positive(count_at(job, "allocation_nodes")));
    row_set(row, FIELD_CPU_USED, cpu_seconds(job));
    read_tres(batch, lookup(job, "tres.requested"), TRES_REQUESTED, scratch);
    read_tres(batch, lookup(job, "tres.allocated"), TRES_ALLOCATED, scratch);
    return batch_add_job(batch);
}

void json_read_job(json_object *job, const struct input_column *const *columns, struct batch *batch)
{
    struct arena scratch = {0};
    json_object *steps = lookup(job, "steps");
    if (add_job(job, columns, batch, &scratch))
        for (size_t i = 0; i < lookup_length(steps); i++)
            read_step(batch, json_object_array_get_idx(steps, i), (int32_t)i, &scratch);
    arena_release(&scratch);
}
