/* Grid Engine's accounting file, as in accounting(5) and sge_status(5). Univa's has more fields,
 * and from version 9 each line is JSON. */
#include "ingest/io/json_lookup.h"
#include "ingest/schedulers/accounting.h"
#include "ingest/slurm/values.h"

enum ge_field {
    GE_QUEUE,
    GE_HOST,
    GE_GROUP,
    GE_OWNER,
    GE_NAME,
    GE_JOB,
    GE_ACCOUNT,
    GE_PRIORITY,
    GE_SUBMIT,
    GE_START,
    GE_END,
    GE_FAILED,
    GE_EXIT,
    GE_RU_UTIME = 14,
    GE_RU_STIME,
    GE_RU_MAXRSS,
    GE_PROJECT = 31,
    GE_SLOTS = 34,
    GE_TASK,
    GE_CPU,
    GE_CATEGORY = 39,
    GE_IO_WAIT,
    GE_PE_TASK,
    GE_MAXVMEM,
    GE_RESERVATION,
    GE_QDEL = 46, /* Univa's, and version 9's */
    GE_MAXRSS,
    GE_FIELD_COUNT,
    MOST_PIECES = 160
};

/* The values of `failed` that affect the state, from sge_status(5). */
enum {
    FAILED_BY_SIGNAL = 17,
    FAILED_NO_REPORT = 19,
    FAILED_UNKNOWN_JOB = 21,
    FAILED_MIGRATING = 24,
    FAILED_RESCHEDULING = 25,
    FAILED_BY_LIMIT = 37,
    FAILED_ADDING_GROUP = 38 /* the last before the job starts; later ones are kills */
};

/* A line, split at every colon. */
struct pieces {
    struct span texts[MOST_PIECES];
    double numbers[MOST_PIECES];
    size_t count;
};

struct record {
    struct span texts[GE_FIELD_COUNT];
    double numbers[GE_FIELD_COUNT];
    json_object *json; /* holds the texts of a line of JSON; null for the other kind */
};

static bool all_numbers(const struct pieces *pieces, size_t from, size_t to)
{
    while (from < to && known(pieces->numbers[from]))
        from++;
    return from == to;
}

/* Makes one field of the pieces [from, to). */
static void join(struct record *record, enum ge_field field, const struct pieces *pieces,
                 size_t from, size_t to)
{
    bool present = to <= pieces->count;
    record->texts[field] =
        present ? span_between(pieces->texts[from].at, span_end(pieces->texts[to - 1]))
                : span_of("");
    record->numbers[field] = present && to == from + 1 ? pieces->numbers[from] : MISSING;
}

/* The name, the account and the category can hold colons, so the fields are placed by the runs of
 * numbers that follow them. */
static bool split_colons(struct span line, struct record *record)
{
    struct pieces pieces;
    for (pieces.count = 0; line.length && pieces.count < MOST_PIECES; pieces.count++) {
        pieces.texts[pieces.count] = span_take(&line, ':');
        pieces.numbers[pieces.count] = number_in(pieces.texts[pieces.count]);
    }
    size_t shift = 0, late;
    while (shift + GE_MAXVMEM < pieces.count &&
           !(all_numbers(&pieces, shift + GE_PRIORITY, shift + GE_PROJECT) &&
             all_numbers(&pieces, shift + GE_SLOTS, shift + GE_CATEGORY)))
        shift++;
    for (late = shift; late + GE_MAXVMEM < pieces.count; late++)
        if (known(pieces.numbers[late + GE_IO_WAIT]) && !known(pieces.numbers[late + GE_PE_TASK]) &&
            known(pieces.numbers[late + GE_MAXVMEM]))
            break;
    if (late + GE_MAXVMEM >= pieces.count)
        return false;
    size_t job = shift + GE_JOB;
    while (job > GE_JOB && !known(pieces.numbers[job]))
        job--;
    for (size_t field = 0; field < GE_FIELD_COUNT; field++) {
        size_t at = field + (field < GE_NAME ? 0 : field <= GE_CATEGORY ? shift : late);
        join(record, field, &pieces, at, at + 1);
    }
    join(record, GE_NAME, &pieces, GE_NAME, job);
    join(record, GE_JOB, &pieces, job, job + 1);
    join(record, GE_ACCOUNT, &pieces, job + 1, shift + GE_PRIORITY);
    join(record, GE_CATEGORY, &pieces, shift + GE_CATEGORY, late + GE_IO_WAIT);
    return known(record->numbers[GE_JOB]);
}

/* A line with a `type` is of the reporting file, which also logs the parts of a running job. */
static bool split_json(struct span line, struct record *record)
{
    static const char *const paths[GE_FIELD_COUNT] = {[GE_QUEUE] = "qname",
                                                      [GE_HOST] = "hostname",
                                                      [GE_GROUP] = "group",
                                                      [GE_OWNER] = "owner",
                                                      [GE_NAME] = "job_name",
                                                      [GE_JOB] = "job_number",
                                                      [GE_ACCOUNT] = "account",
                                                      [GE_SUBMIT] = "submission_time",
                                                      [GE_START] = "start_time",
                                                      [GE_END] = "end_time",
                                                      [GE_FAILED] = "failed",
                                                      [GE_EXIT] = "exit_status",
                                                      [GE_RU_UTIME] = "usage.rusage.ru_utime",
                                                      [GE_RU_STIME] = "usage.rusage.ru_stime",
                                                      [GE_RU_MAXRSS] = "usage.rusage.ru_maxrss",
                                                      [GE_PROJECT] = "project",
                                                      [GE_SLOTS] = "slots",
                                                      [GE_TASK] = "task_number",
                                                      [GE_CPU] = "cpu",
                                                      [GE_CATEGORY] = "category",
                                                      [GE_PE_TASK] = "pe_taskid",
                                                      [GE_MAXVMEM] = "maxvmem",
                                                      [GE_RESERVATION] = "arid",
                                                      [GE_QDEL] = "deleted_by",
                                                      [GE_MAXRSS] = "maxrss"};
    const char *cause;
    json_object *job = record->json = lookup_parse(line, &cause);
    /* It was renamed in 9.0.6. */
    json_object *usage = lookup(job, lookup(job, "usage.eusage") ? "usage.eusage" : "usage.usage");
    for (size_t field = 0; field < GE_FIELD_COUNT; field++) {
        bool used = field == GE_CPU || field == GE_MAXVMEM || field == GE_MAXRSS;
        json_object *value = paths[field] ? lookup(used ? usage : job, paths[field]) : NULL;
        record->texts[field] = span_of(value ? json_object_get_string(value) : "");
        record->numbers[field] = number_in(record->texts[field]);
    }
    return known(record->numbers[GE_JOB] + record->numbers[GE_FAILED] + record->numbers[GE_EXIT]) &&
           !lookup(job, "type");
}

/* Even if it fails, release the record's `json`. */
static bool split_record(struct span line, struct record *record)
{
    record->json = NULL;
    if (!span_starts(line, "{"))
        return split_colons(line, record);
    return span_contains(line, "\"qname\"") && split_json(line, record);
}

static bool is_given(struct span text)
{
    return text.length && !span_is(text, "NONE");
}

/* A time in seconds, milliseconds or microseconds, by version. Its size tells which. */
static double instant_of(double time)
{
    return floor(if_positive(time) / (time > 1e14 ? 1e6 : time > 1e11 ? 1e3 : 1));
}

static void read_resource(struct accounting *accounting, struct span name, struct span value,
                          struct batch *batch)
{
    struct parsed_row *row = &batch->row;
    struct quantity size;
    double number;
    bool good = true;
    if (span_is_nocase(value, "INFINITY"))
        return;
    if (span_is(name, "h_rt") || span_is(name, "s_rt")) {
        /* The soft limit also ends a job, after a warning. */
        good = duration_parse(value, 1, &number);
        if (good)
            row_set(row, FIELD_TIMELIMIT,
                    lesser(row_get(row, FIELD_TIMELIMIT), if_positive(number)));
    } else if (list_has("h_vmem,h_rss,h_data,mem_free,m_mem_free,virtual_free,mem", ',', name)) {
        /* Lower-case suffixes are powers of 1000, and capitals of 1024. */
        good = value.length &&
               quantity_parse(value, strchr("kmgt", span_end(value)[-1]) ? 1000 : 1024, 1, &size);
        if (good)
            row_set(row, EXTRA_MEM_PER_CPU,
                    greater(row_get(row, EXTRA_MEM_PER_CPU), if_positive(size.value)));
    } else if (list_has("gpu,gpus,ngpus,gpu_card", ',', name)) {
        number = span_is_nocase(value, "true")            ? 1
                 : span_is_nocase(value, "false")         ? 0
                 : span_take_number(&value, '.', &number) ? if_count(number)
                                                          : MISSING;
        good = known(number);
        row_unset(row, HAS(GPUS));
        row_set(row, FIELD_GPUS, number);
    } else {
        accounting_unknown_resource(accounting, name, value);
    }
    if (!good)
        batch_fault(batch, FAULT_VALUE, value, "the request for %.*s cannot be read",
                    SPAN_BRIEF(name));
}

/* The category is a list of qsub's options. Soft requests may not be granted, and are ignored. */
static void read_category(struct accounting *accounting, struct span rest, struct batch *batch)
{
    bool soft = false;
    row_set(&batch->row, FIELD_GPUS, 0);
    for (struct span word; (word = span_take_word(&rest)).length;) {
        soft = span_is(word, "-soft") || (soft && !span_is(word, "-hard"));
        if (span_is(word, "-I") && span_is(span_take_word(&rest), "y"))
            row_set(&batch->row, FIELD_INTERACTIVE, 1);
        if (!span_is(word, "-l") || soft)
            continue;
        for (struct span list = span_take_word(&rest); list.length;) {
            struct span value = span_take(&list, ','), name = span_take(&value, '=');
            read_resource(accounting, name, value, batch);
        }
    }
}

static enum state state_of(const struct record *record, const struct parsed_row *row)
{
    enum { KILLED = 128 + 9 };
    double failed = record->numbers[GE_FAILED], status = record->numbers[GE_EXIT];
    double given = row_get(row, EXTRA_MEM_PER_CPU) * record->numbers[GE_SLOTS];
    if (failed == 0 && status == 0)
        return STATE_COMPLETED;
    if (failed == FAILED_MIGRATING || failed == FAILED_RESCHEDULING)
        return STATE_REQUEUED;
    if (failed == FAILED_NO_REPORT || failed == FAILED_UNKNOWN_JOB)
        return STATE_NODE_FAIL;
    if (is_given(record->texts[GE_QDEL]))
        return STATE_CANCELLED;
    if (status <= 128 && failed != FAILED_BY_LIMIT)
        return STATE_FAILED;
    if (row_ran_s(row) >= row_get(row, FIELD_TIMELIMIT))
        return STATE_TIMEOUT;
    if (failed != 0 && record->numbers[GE_MAXVMEM] >= given)
        return STATE_OUT_OF_MEMORY;
    if (failed == FAILED_BY_LIMIT)
        return STATE_TIMEOUT;
    /* If the log has no field for who deleted it, a kill within the job's own limits is most likely
     * a qdel. */
    return failed != 0 && status == KILLED && !record->texts[GE_QDEL].length ? STATE_CANCELLED
                                                                             : STATE_FAILED;
}

/* Univa's maxrss if there is one; else the virtual size, as ru_maxrss is of one process only. */
static double peak_bytes(const struct record *record)
{
    return or_else(
        if_positive(record->numbers[GE_MAXRSS]),
        if_positive(greater(record->numbers[GE_MAXVMEM], record->numbers[GE_RU_MAXRSS] * 1024)));
}

/* The tasks of tightly integrated parallel jobs have lines of their own, before their job's. */
struct pe_task {
    uint32_t previous; /* of the same job, or NO_INDEX */
    name_id host;
    double start, cpu_s, bytes;
};

struct file_state {
    struct numbering jobs;
    ARRAY(uint32_t) latest; /* by job: the head of its chain, or NO_INDEX */
    ARRAY(struct pe_task) tasks;
    size_t unclaimed;    /* tasks whose job's line has not come */
    bool virtual_memory; /* some peak was a virtual size */
    bool reserved_usage; /* the file has shown that it logs what was reserved as used */
};

static uint64_t job_key(const struct record *record)
{
    return key_mix(key_mix(0, record->numbers[GE_JOB]), record->numbers[GE_TASK]);
}

static void keep_task(struct accounting *accounting, const struct record *record)
{
    struct file_state *file = accounting->own;
    uint32_t at = numbering_add(&file->jobs, job_key(record));
    if (at == file->latest.count)
        PUSH(file->latest, NO_INDEX);
    PUSH(file->tasks, (struct pe_task){file->latest.items[at],
                                       names_add(&accounting->host_names, record->texts[GE_HOST]),
                                       instant_of(record->numbers[GE_START]),
                                       record->numbers[GE_CPU], peak_bytes(record)});
    file->latest.items[at] = (uint32_t)file->tasks.count - 1;
    file->unclaimed++;
}

/* Adds the usage of a parallel job's tasks to the job's row. CPU time adds up. Tasks on one host
 * may have run in turn, so for memory each host counts its largest. */
static void claim_tasks(struct accounting *accounting, const struct record *record,
                        struct parsed_row *row)
{
    struct file_state *file = accounting->own;
    uint32_t at = numbering_find(&file->jobs, job_key(record));
    if (at == NO_INDEX)
        return;
    struct numbering hosts = {0};
    ARRAY(double) peaks = {0};
    RESERVE(peaks, 1);
    for (uint32_t i = file->latest.items[at]; i != NO_INDEX; i = file->tasks.items[i].previous) {
        const struct pe_task *task = &file->tasks.items[i];
        if (!(task->start >= row_get(row, FIELD_START) - MINUTE_S))
            continue;
        uint32_t host = numbering_add(&hosts, task->host);
        if (host == peaks.count)
            PUSH(peaks, MISSING);
        peaks.items[host] = greater(peaks.items[host], task->bytes);
        accounting_add_host(accounting, span_of(names_text(&accounting->host_names, task->host)));
        row_set(row, FIELD_CPU_USED, add_known(row_get(row, FIELD_CPU_USED), task->cpu_s));
        file->unclaimed--;
    }
    EACH (peak, peaks)
        row_set(row, FIELD_MEM_USED, add_known(row_get(row, FIELD_MEM_USED), *peak));
    file->latest.items[at] = NO_INDEX;
    numbering_release(&hosts);
    free(peaks.items);
}

/* With ACCT_RESERVED_USAGE, `cpu` is the run time times the slots, and `maxvmem` is the limit. That
 * shows when a parallel job's `cpu` is exactly that product, though ru_utime and ru_stime are far
 * less. From then on those are used instead, except for killed jobs, which lack them. */
static void undo_reserved_usage(struct file_state *file, struct record *record)
{
    double *v = record->numbers, counted_s = v[GE_RU_UTIME] + v[GE_RU_STIME];
    double ran_s = instant_of(v[GE_END]) - instant_of(v[GE_START]);
    if (!(fabs(v[GE_CPU] / v[GE_SLOTS] - ran_s) <= 2))
        return;
    file->reserved_usage |=
        ran_s >= 5 * MINUTE_S && v[GE_SLOTS] > 1 && v[GE_FAILED] == 0 && counted_s < v[GE_CPU] / 2;
    if (file->reserved_usage) {
        v[GE_CPU] = v[GE_FAILED] == 0 ? counted_s : MISSING;
        v[GE_MAXVMEM] = v[GE_MAXRSS] = MISSING;
    }
}

static void read_job(struct accounting *accounting, const struct record *record,
                     struct batch *batch)
{
    struct file_state *file = accounting->own;
    struct parsed_row *row = &batch->row;
    const struct span *texts = record->texts;
    const double *v = record->numbers;
    bool own_account = is_given(texts[GE_ACCOUNT]) && !span_is(texts[GE_ACCOUNT], "sge");
    row_set_text(row, FIELD_PARTITION, texts[GE_QUEUE]);
    row_set_text(row, FIELD_USER, texts[GE_OWNER]);
    row_set_text(row, FIELD_NAME, texts[GE_NAME]);
    row_set_text(row, FIELD_ACCOUNT,
                 texts[is_given(texts[GE_PROJECT]) ? GE_PROJECT
                       : own_account               ? GE_ACCOUNT
                                                   : GE_GROUP]);
    if (v[GE_RESERVATION] > 0)
        row_set_text(row, FIELD_RESERVATION, texts[GE_RESERVATION]);
    row_set(row, FIELD_SUBMIT, instant_of(v[GE_SUBMIT]));
    row_set(row, FIELD_START, instant_of(v[GE_START]));
    row_set(row, FIELD_END, instant_of(v[GE_END]));
    row_set(row, FIELD_CPUS, if_count(if_positive(v[GE_SLOTS])));
    row_set(row, FIELD_CPU_USED, if_positive(v[GE_CPU]));
    row_set(row, FIELD_MEM_USED, peak_bytes(record));
    file->virtual_memory |= v[GE_MAXVMEM] > 0 && !(v[GE_MAXRSS] > 0);
    read_category(accounting, texts[GE_CATEGORY], batch);
    accounting_add_host(accounting, texts[GE_HOST]);
    claim_tasks(accounting, record, row);
    accounting_set_hosts(accounting, batch);
    bool signalled = v[GE_FAILED] != 0 && v[GE_EXIT] > 128;
    row_set(row, FIELD_STATE, state_of(record, row));
    row_set_exit(row, signalled ? 0 : v[GE_EXIT], signalled ? v[GE_EXIT] - 128 : 0);
    bool last = v[GE_FAILED] == 0 || v[GE_FAILED] == FAILED_BY_SIGNAL ||
                v[GE_FAILED] == FAILED_BY_LIMIT || v[GE_FAILED] > FAILED_ADDING_GROUP;
    accounting_add_job(accounting, (struct attempt_id){v[GE_JOB], if_positive(v[GE_TASK]), !last},
                       batch);
}

static void parse_line(struct accounting *accounting, struct span line, struct batch *batch)
{
    struct record record;
    if (line.length < 2)
        return;
    if (!split_record(line, &record)) {
        batch_fault(batch, FAULT_REJECTED, line, "not a whole record of a Grid Engine job");
    } else if (is_given(record.texts[GE_PE_TASK])) {
        keep_task(accounting, &record);
        batch->step_rows++;
    } else {
        undo_reserved_usage(accounting->own, &record);
        read_job(accounting, &record, batch);
    }
    json_object_put(record.json);
}

static int read_grid_engine(struct input *input, struct error *error)
{
    struct file_state file = {.unclaimed = 0};
    int status = accounting_read(input, parse_line, &file, error);
    if (file.unclaimed)
        input_notice(input,
                     "some tasks of parallel jobs are left out, as no line for their job follows");
    if (file.virtual_memory)
        input_notice(input, "memory used is the virtual size (maxvmem), which overstates it");
    if (file.reserved_usage)
        input_notice(input,
                     "cpu and maxvmem are what was reserved, as with ACCT_RESERVED_USAGE, so "
                     "ru_utime, ru_stime and ru_maxrss are used, which can understate");
    numbering_release(&file.jobs);
    free(file.latest.items);
    free(file.tasks.items);
    return status;
}

static bool is_record(struct span line)
{
    struct record record;
    bool ours = split_record(line, &record) && !known(record.numbers[GE_QUEUE]);
    json_object_put(record.json);
    return ours;
}

static bool recognise(const struct input *input)
{
    return input_has_record(input, '#', ACCOUNTING_LINES_TRIED, is_record);
}

const struct input_format grid_engine_format = {"Grid Engine", recognise, read_grid_engine};
