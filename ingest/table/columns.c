#include "ingest/table/columns.h"

#include "base/text/hostlist.h"
#include "ingest/slurm/submit_line.h"
#include "ingest/slurm/values.h"

#define PARSER(name)                                                                        \
    static enum cell_status name(struct parsed_row *row, const struct input_column *column, \
                                 struct span text)

/* For a text that could not be parsed: that is no fault if it is a word such as "Unknown". */
static enum cell_status unless_missing(struct span text)
{
    return means_missing(text) ? CELL_READ : CELL_UNREADABLE;
}

PARSER(read_name)
{
    row_set_text(row, column->field, text);
    return CELL_READ;
}

PARSER(read_nothing)
{
    (void)row, (void)column, (void)text;
    return CELL_READ;
}

/* A job that has not started lists every partition that it may run in. That is marked inexact, so
 * that a later record's one partition wins the merge. */
PARSER(read_partition)
{
    if (span_find(text, ',')) {
        row->inexact[0] |= HAS(PARTITION);
        row_set_text(row, FIELD_PARTITIONS_REQ, text);
    }
    return read_name(row, column, text);
}

PARSER(read_id)
{
    if (!is_digit(text.at[0]) && !is_letter(text.at[0]))
        return CELL_UNREADABLE;
    for (size_t i = 0; i < text.length; i++)
        if (is_blank(text.at[i]))
            return CELL_UNREADABLE;
    return read_name(row, column, text);
}

PARSER(read_raw_id)
{
    int64_t number;
    if (!span_take_whole(&text, &number) || (text.length && text.at[0] != '.'))
        return CELL_UNREADABLE;
    row_set(row, column->field, (double)number);
    return CELL_READ;
}

/* Words that other logs use, and whose meaning is not in doubt. */
static enum state state_of_synonym(struct span text)
{
    static const char *const synonyms[STATE_COUNT] = {
        [STATE_PENDING] = "queued,waiting,pend",
        [STATE_RUNNING] = "run",
        [STATE_COMPLETED] = "complete,done,pass,passed,success,succeeded,successful",
        [STATE_FAILED] = "fail,failure,error",
        [STATE_TIMEOUT] = "timed_out,timed out,timedout"};
    for (int state = 0; state < STATE_COUNT; state++)
        for (struct span rest = span_of(synonyms[state] ? synonyms[state] : ""); rest.length;)
            if (span_equals_nocase(span_take(&rest, ','), text))
                return state;
    return STATE_UNKNOWN;
}

PARSER(read_state)
{
    enum state state = state_parse(text);
    state = state ? state : state_of_synonym(text);
    if (!state)
        return unless_missing(text);
    row_set(row, column->field, state);
    return CELL_READ;
}

/* As Slurm's database has it: a state in the low byte, and flags above. */
PARSER(read_state_code)
{
    enum { REQUEUE = 1 << 10, RESIZING = 1 << 13, REVOKED = 1 << 19 };
    static const enum state states[] = {STATE_PENDING,   STATE_RUNNING,   STATE_SUSPENDED,
                                        STATE_COMPLETED, STATE_CANCELLED, STATE_FAILED,
                                        STATE_TIMEOUT,   STATE_NODE_FAIL, STATE_PREEMPTED,
                                        STATE_BOOT_FAIL, STATE_DEADLINE,  STATE_OUT_OF_MEMORY};
    double number;
    if (!span_number(text, &number))
        return read_state(row, column, text);
    uint32_t code = number >= 0 && number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
    if (code != number || code % 256 >= COUNT_OF(states))
        return CELL_UNREADABLE;
    row_set(row, column->field,
            code & RESIZING  ? STATE_RESIZING
            : code & REQUEUE ? STATE_REQUEUED
            : code & REVOKED ? STATE_REVOKED
                             : states[code % 256]);
    return CELL_READ;
}

PARSER(read_time)
{
    struct timestamp time;
    switch (timestamp_parse(text, row->zone, row->date_order, &time)) {
    case TIMESTAMP_OK:
        row_set(row, column->field, time.instant);
        row->again[column->field] = time.again;
        row->repeated_hour |= time.again != time.instant ? FIELD_BIT(column->field) : 0;
        return CELL_READ;
    case TIMESTAMP_NO_DATE:
        return CELL_NO_DATE;
    case TIMESTAMP_AMBIGUOUS:
        return CELL_AMBIGUOUS_DATE;
    case TIMESTAMP_OUT_OF_RANGE:
        /* Slurm's "never" is 2^32 - 1, in 2106. */
        if (!means_missing(text) && fabs(time.instant - UINT32_MAX) > DAY_S)
            return CELL_OVER_LIMIT;
        break;
    default:
        if (!means_missing(text))
            return CELL_UNREADABLE;
    }
    if (column->field == FIELD_START)
        row_set(row, FIELD_RAN, 0);
    return CELL_READ;
}

PARSER(read_duration)
{
    double seconds;
    if (!duration_parse(text, column->unit, &seconds)) {
        if (!grouped_number(text, false, &seconds))
            return unless_missing(text);
        seconds *= column->unit;
    }
    bool is_wait = column->field == EXTRA_SUBMIT_TO_START || column->field == FIELD_WAIT;
    if (seconds < 0 && !is_wait)
        return unless_missing(text);
    bool unlimited = column->field == FIELD_TIMELIMIT && (seconds == 0 || seconds >= 2e9);
    if (!unlimited && seconds < 1e18)
        row_set(row, column->field, seconds);
    return CELL_READ;
}

PARSER(read_number)
{
    double number;
    if (!span_number(text, &number) && !grouped_number(text, false, &number))
        return unless_missing(text);
    row_set(row, column->field, number);
    return CELL_READ;
}

PARSER(read_count)
{
    struct quantity count;
    if ((!quantity_parse(text, 1024, 1, &count) && !grouped_number(text, true, &count.value)) ||
        count.value > floor(count.value))
        return unless_missing(text);
    if (count.value > 1e9)
        return CELL_OVER_LIMIT;
    /* 0 CPUs or nodes is missing: sacct prints it for "not allocated", and with --units. */
    if (count.value > 0 || column->unit == 0)
        row_set_inexact(row, column->field, count.value, count.inexact);
    return CELL_READ;
}

static enum cell_status read_positive(struct parsed_row *row, int field, struct span text,
                                      double step, double unit)
{
    struct quantity amount;
    if (!quantity_parse(text, step, unit, &amount)) {
        if (!grouped_number(text, false, &amount.value))
            return unless_missing(text);
        amount = (struct quantity){amount.value * unit, false};
    }
    if (amount.value > 0)
        row_set_inexact(row, field, amount.value, amount.inexact);
    return CELL_READ;
}

PARSER(read_bytes)
{
    return read_positive(row, column->field, text, 1024, column->unit);
}

PARSER(read_energy)
{
    return read_positive(row, column->field, text, 1000, column->unit);
}

/* Up to Slurm 20.11 it ends in c, for each CPU, or n, for each node. */
PARSER(read_req_mem)
{
    char per = text.at[text.length - 1];
    int field = per == 'c' ? EXTRA_MEM_PER_CPU : per == 'n' ? EXTRA_MEM_PER_NODE : column->field;
    if (field != column->field && means_missing(text))
        return CELL_READ;
    text.length -= field != column->field;
    double flagged_bytes = flagged_text_bytes_per_cpu(text);
    /* A bare number of that size may as well be bytes: 2 GB is 2^31 of them. */
    if (known(flagged_bytes) && (span_ends(text, "M") || field != column->field ||
                                 text.length > strlen("2147483648") || row->from_database)) {
        row_set(row, EXTRA_MEM_PER_CPU, if_positive(flagged_bytes));
        return CELL_READ;
    }
    return read_positive(row, field, text, 1024, column->unit);
}

PARSER(read_tres)
{
    return tres_parse(row, column->field, text, true) ? CELL_READ : unless_missing(text);
}

/* ReqGRES is for each node, unless it has a prefix such as PER_JOB: (Slurm 19.05 and 20.02). */
PARSER(read_gres)
{
    struct span type;
    double count, total = 0;
    bool for_job = column->field == EXTRA_GPUS_PER_NODE && span_starts(text, "PER_JOB:");
    if (span_starts(text, "PER_TASK:") || span_starts(text, "PER_SOCKET:"))
        return CELL_READ;
    for (bool first = true; gres_take_gpus(&text, &type, &count); total += count) {
        if (type.length)
            row_add_gpu_type(row, type, first, column->field == EXTRA_GPUS_PER_NODE);
        first &= !type.length;
    }
    row_set(row, for_job ? FIELD_GPUS_REQ : column->field, total);
    return CELL_READ;
}

PARSER(read_node_list)
{
    if (span_starts(text, "None ") || span_is(text, "(null)"))
        row_set(row, FIELD_RAN, 0);
    if (span_starts(text, "None") || text.at[0] == '(')
        return CELL_READ;
    long count = span_find(text, '[') || text.length > HOST_NAME_LIMIT ? hostlist_count(text) : 1;
    if (count < 0 || count > HOSTLIST_LIMIT)
        return count < 0 ? CELL_UNREADABLE : CELL_OVER_LIMIT;
    return read_name(row, column, text);
}

PARSER(read_exit_code)
{
    return is_digit(text.at[0]) || text.at[0] == '-' ? read_name(row, column, text)
                                                     : unless_missing(text);
}

PARSER(read_reason)
{
    return span_is(text, "None") ? CELL_READ : read_name(row, column, text);
}

/* Other comments are private text that no analysis uses. */
PARSER(read_comment)
{
    return span_starts(text, "JS1:") ? read_name(row, column, text) : CELL_READ;
}

PARSER(read_submit_line)
{
    (void)column;
    submit_line_read(row, text);
    return CELL_READ;
}

enum {
    ESSENTIAL = COLUMN_ESSENTIAL,
    STEP = COLUMN_STEP,
    FREE_TEXT = COLUMN_FREE_TEXT,
    LIST = COLUMN_LIST,
    JOB_ONLY = COLUMN_JOB_ONLY,
    FILLED = COLUMN_FILLED,
    UNUSED = COLUMN_UNUSED,
    AMBIGUOUS = COLUMN_AMBIGUOUS,
    LAZY = COLUMN_LAZY
};

#define NO_OWN_COLUMN "", NULL, 0, 0
#define OWN_COLUMN(field, sacct, others, parse, unit, traits) \
    {sacct "," others, parse, field, unit, traits},
#define FIELD(number, name, type, member, rule, label, sacct, ...) \
    OWN_COLUMN(FIELD_##name, sacct, __VA_ARGS__)

const struct input_column input_columns[] = {
#include "base/data/fields.def"

    {"State,slurm_state_code", read_state_code, FIELD_STATE, 0, ESSENTIAL | FILLED},
    {"ArrayJobID,id_array_job", read_number, EXTRA_ARRAY_JOB, 0, 0},
    {"ArrayTaskID,id_array_task", read_count, EXTRA_ARRAY_TASK, 0, 0},
    {"HetJobID,PackJobID", read_count, EXTRA_HET_JOB, 1, 0},
    {"HetJobOffset,PackJobOffset", read_count, EXTRA_HET_OFFSET, 0, 0},

    {"Elapsed,RunTime,ElapsedTime,duration,wallclock_used,WallDuration,wallclock", read_duration,
     FIELD_ELAPSED, 1, ESSENTIAL | FILLED | AMBIGUOUS},
    {"ElapsedRaw,elapsed_s,elapsed_seconds,runtime_seconds", read_duration, FIELD_ELAPSED, 1,
     ESSENTIAL | FILLED},
    {"wallclock_req,timelimit_s,ReqTime,RequestedTime,walltime_req", read_duration, FIELD_TIMELIMIT,
     1, AMBIGUOUS},
    {"Timelimit", read_duration, FIELD_TIMELIMIT, MINUTE_S, JOB_ONLY | AMBIGUOUS},
    {"TimelimitRaw", read_duration, FIELD_TIMELIMIT, MINUTE_S, JOB_ONLY},
    {"WaitTime,wait,wait_s,QueueTime,QueueWait,WaitDuration", read_duration, EXTRA_SUBMIT_TO_START,
     1, 0},
    {"Planned,Reserved", read_duration, FIELD_WAIT, 1, 0},
    {"PlannedCPU,ResvCPU", read_duration, EXTRA_WAIT_CPU, 1, 0},
    {"PlannedCPURAW,ResvCPURAW", read_duration, EXTRA_WAIT_CPU, 1, 0},

    {"ReqCPUS,cpus_req,processors_req,cores_req,num_cores_req,num_cpus_req,cpus_requested,"
     "cores_requested",
     read_count, FIELD_CPUS_REQ, 1, FILLED},
    {"ReqNodes,nodes_req,num_nodes_req,nodes_requested", read_count, FIELD_NODES_REQ, 1, FILLED},
    {"ReqGPUS,gpus_req,num_gpus_req,gpus_requested", read_count, FIELD_GPUS_REQ, 0, 0},
    {"mem_req_gb,req_mem_gb", read_bytes, FIELD_MEM_REQ, BYTES_PER_GB, 0},
    {"ReqMem,mem_req,memory_req,RequestedMemory", read_req_mem, FIELD_MEM_REQ, BYTES_PER_MB,
     AMBIGUOUS},
    {"mem_req_bytes", read_bytes, FIELD_MEM_REQ, 1, 0},
    {"ReqGRES,gres,gres_req", read_gres, EXTRA_GPUS_PER_NODE, 0, LIST},
    {"NCPUS,cpus,cores,NumCPUs,ProcCnt,processors,cpus_alloc,num_cores_alloc,num_cpus_alloc,"
     "processors_used,cores_used,cpu_num",
     read_count, FIELD_CPUS, 1, ESSENTIAL | FILLED},
    {"AllocCPUS", read_count, FIELD_CPUS, 1, ESSENTIAL | FILLED},
    {"NNodes,NumNodes,NodeCnt,NodeCount,nodes_alloc,num_nodes_alloc,nodes_used,node_num,nodes",
     read_count, FIELD_NODES, 1, ESSENTIAL | FILLED},
    {"AllocNodes", read_count, FIELD_NODES, 1, FILLED},
    {"NGPUS,gpus,NumGPUs,AllocGPUS,gpus_alloc,num_gpus_alloc,gpu_num,gpu_count", read_count,
     FIELD_GPUS, 0, 0},
    {"gpu_type", read_name, FIELD_GPU_TYPE, 0, 0},
    {"mem_bytes", read_bytes, FIELD_MEM, 1, 0},
    {"AllocGRES,gres_alloc", read_gres, FIELD_GPUS, 0, LIST},
    {"ReqTRES,tres_req", read_tres, TRES_REQUESTED, 0, LIST},
    {"AllocTRES,tres_alloc", read_tres, TRES_ALLOCATED, 0, LIST},
    {"NodeList,hosts,HostList,ExecHost", read_node_list, FIELD_NODE_LIST, 0, LIST | FILLED},

    {"NTasks", read_count, EXTRA_NTASKS, 1, STEP},
    {"CPUTime", read_duration, FIELD_CPU_ALLOC, 1, FILLED},
    {"CPUTimeRAW", read_duration, FIELD_CPU_ALLOC, 1, FILLED},
    {"TotalCPU,cpu_used,cpu_used_s", read_duration, FIELD_CPU_USED, 1, STEP | FILLED | LAZY},
    {"MaxRSS,mem_used_bytes", read_bytes, FIELD_MEM_USED, 1, STEP | LAZY},
    {"TRESUsageInTot", read_tres, TRES_USED, 0, STEP | LIST},
    {"ConsumedEnergy", read_energy, FIELD_ENERGY, 1, STEP | LAZY},
    {"ConsumedEnergyRaw,energy_reported_j,energy_j,joules,consumed_energy_raw_joules", read_energy,
     FIELD_ENERGY, 1, STEP | LAZY},

    {"TRESUsage*", read_tres, TRES_OTHER, 0, UNUSED | LIST},
    {"Comment,SystemComment,WorkDir,Extra,Container,StdIn,StdOut,StdErr,WCKey,command",
     read_nothing, 0, 0, UNUSED | FREE_TEXT},
    {"Licenses,QOSREQ", read_nothing, 0, 0, UNUSED | LIST},
    {"GID,AssocID,DBIndex,QOSRAW,WCKeyID,ReservationId,Restarts", read_number, FIELD_POSITION, 0,
     UNUSED},
    {"UserCPU,SystemCPU,AveCPU,MinCPU", read_duration, FIELD_POSITION, 1, UNUSED},
};

const size_t input_column_count = COUNT_OF(input_columns);

bool column_spelled(struct span name, struct span spelling)
{
    for (;; name = span_skip(name, 1), spelling = span_skip(spelling, 1)) {
        while (span_eat(&name, ' ') || span_eat(&name, '_') || span_eat(&name, '-') ||
               span_eat(&spelling, '_'))
            continue;
        if (span_is(spelling, "*") || !name.length || !spelling.length)
            return span_is(spelling, "*") || name.length == spelling.length;
        if ((name.at[0] | 32) != (spelling.at[0] | 32))
            return false;
    }
}

const struct input_column *column_find(struct span name, int *rank)
{
    for (size_t i = 0; i < input_column_count; i++) {
        struct span rest = span_of(input_columns[i].spellings);
        for (int place = 0; rest.length && input_columns[i].parse; place++) {
            if (!column_spelled(name, span_take(&rest, ',')))
                continue;
            if (rank)
                *rank = place;
            return &input_columns[i];
        }
    }
    return NULL;
}

struct span column_name(const struct input_column *column)
{
    struct span spellings = span_of(column->spellings);
    return span_take(&spellings, ',');
}

bool column_is_time(const struct input_column *column)
{
    return column->parse == read_time;
}

bool column_is_state(const struct input_column *column)
{
    return column->parse == read_state || column->parse == read_state_code;
}

bool columns_compete(const struct input_column *a, const struct input_column *b)
{
    return a->field == b->field && (a->parse == read_tres) == (b->parse == read_tres) &&
           !((a->traits | b->traits) & UNUSED);
}

int column_of_map(const char *map, const struct input_column **column, struct span *theirs,
                  struct error *error)
{
    *theirs = span_of(map);
    struct span ours = span_trim(span_take(theirs, '='));
    *theirs = span_trim(*theirs);
    *column = column_find(ours, NULL);
    if (!theirs->length)
        return misuse(error, "--map takes FIELD=COLUMN, not '%s'", map);
    if (!*column || (*column)->traits & UNUSED)
        return misuse(error,
                      "--map names the field '%.*s', which is none of sacct's that qwatt reads",
                      SPAN_BRIEF(ours));
    return 0;
}

/* The site's own words come first, since a letter such as F may not mean what it does in Slurm. */
static bool read_own_state(struct batch *batch, const struct input_column *column, struct span text)
{
    EACH (word, dataset_settings(batch->input->ingest->data)->own_states) {
        if (span_is_nocase(text, word->key)) {
            row_set(&batch->row, FIELD_STATE, state_parse(span_of(word->value)));
            return true;
        }
    }
    if (column->parse(&batch->row, column, text) == CELL_READ)
        return true;
    if (batch->own_states)
        batch_fault(batch, FAULT_VALUE, text,
                    "State is a word that Slurm does not use; say what it means, as in --set "
                    "states.WORD=CANCELLED");
    return batch->own_states;
}

static void report(struct batch *batch, const struct input_column *column, struct span text,
                   enum cell_status status)
{
    enum severity severity = column->traits & ESSENTIAL ? FAULT_REJECTED : FAULT_VALUE;
    struct span name = column_name(column);
    if (status == CELL_NO_DATE)
        batch_fail(batch,
                   "%.*s is '%.*s', with no date or year; run sacct again with "
                   "SLURM_TIME_FORMAT=%%s",
                   SPAN_BRIEF(name), SPAN_BRIEF(text));
    else if (status == CELL_AMBIGUOUS_DATE)
        batch_fail(batch,
                   "%.*s is '%.*s', in which day and month could be either way round; say "
                   "which with --set input.date_order=dmy or mdy",
                   SPAN_BRIEF(name), SPAN_BRIEF(text));
    else if (status == CELL_OVER_LIMIT)
        batch_fault(batch, severity, text, "%.*s is past the limit of %s", SPAN_BRIEF(name),
                    column_is_time(column)        ? "the years 1970 to 2099"
                    : column->parse == read_count ? "1,000,000,000"
                                                  : "200,000 hosts");
    else
        batch_fault(batch, severity, text, "%.*s is unreadable", SPAN_BRIEF(name));
}

/* Keeps what is certain of a truncated value. False if it must be parsed as a whole one. */
static bool read_truncated(struct batch *batch, const struct input_column *column, struct span text)
{
    struct parsed_row *row = &batch->row;
    struct span name = column_name(column);
    if (column->parse == read_state || means_missing(text) || span_starts(text, "None "))
        return column->parse(row, column, text) == CELL_READ;
    batch_fault(batch, FAULT_NOTICE, text,
                "%.*s was cut to its column's width; sacct -P cuts nothing", SPAN_BRIEF(name));
    if (column->parse == read_tres) {
        const char *comma = memrchr(text.at, ',', text.length);
        if (comma)
            tres_parse(row, column->field, span_between(text.at, comma), false);
    } else if (column->parse == read_name || column->parse == read_id ||
               column->parse == read_partition || column->parse == read_reason) {
        read_name(row, column, text);
        row->inexact[0] |= FIELD_BIT(column->field);
    } else {
        return !column_is_time(column);
    }
    return true;
}

bool column_read(struct batch *batch, const struct input_column *column, struct span text,
                 bool truncated)
{
    /* A blank is a missing value, but a blank GRES means no GPU, and a blank Start no run. */
    if (!text.length) {
        if (column->parse == read_gres)
            read_gres(&batch->row, column, text);
        else if (column->parse == read_time && column->field == FIELD_START)
            read_time(&batch->row, column, span_of("None"));
        return true;
    }
    if (truncated && read_truncated(batch, column, text))
        return true;
    if (column->field == FIELD_STATE && read_own_state(batch, column, text))
        return true;
    enum cell_status status = column->parse(&batch->row, column, text);
    if (status == CELL_READ)
        return true;
    report(batch, column, text, status);
    return !(column->traits & ESSENTIAL);
}

bool column_read_mapped(struct batch *batch, const struct input_column *column, struct span text,
                        bool truncated)
{
    if (column->parse != read_tres && column->field < FIELD_COUNT)
        row_unset(&batch->row, FIELD_BIT(column->field));
    return column_read(batch, column, text, truncated);
}
