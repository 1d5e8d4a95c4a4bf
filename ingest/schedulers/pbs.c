/* The accounting logs of PBS Professional, OpenPBS and Torque: time;type;job;key=value ... */
#include "ingest/schedulers/accounting.h"
#include "ingest/slurm/values.h"
#include "ingest/table/columns.h"

/* The keys that are read. */
#define PBS_KEYS(KEY)                           \
    KEY(USER, "user")                           \
    KEY(GROUP, "group")                         \
    KEY(ACCOUNT, "account")                     \
    KEY(PROJECT, "project")                     \
    KEY(NAME, "jobname")                        \
    KEY(QUEUE, "queue")                         \
    KEY(CREATED, "ctime")                       \
    KEY(ELIGIBLE, "etime")                      \
    KEY(START, "start")                         \
    KEY(END, "end")                             \
    KEY(EXIT, "Exit_status")                    \
    KEY(HOSTS, "exec_host")                     \
    KEY(VNODES, "exec_vnode")                   \
    KEY(RUN_COUNT, "run_count")                 \
    KEY(EXEC_GPUS, "exec_gpus")                 \
    KEY(RESERVATION, "resvID")                  \
    KEY(CPUS, "Resource_List.ncpus")            \
    KEY(PROCS, "Resource_List.procs")           \
    KEY(CRAY_WIDTH, "Resource_List.mppwidth")   \
    KEY(CRAY_DEPTH, "Resource_List.mppdepth")   \
    KEY(CRAY_PER_NODE, "Resource_List.mppnppn") \
    KEY(NODE_COUNT, "Resource_List.nodect")     \
    KEY(NODES, "Resource_List.nodes")           \
    KEY(NGPUS, "Resource_List.ngpus")           \
    KEY(GPUS, "Resource_List.gpus")             \
    KEY(GPU, "Resource_List.gpu")               \
    KEY(SELECT, "Resource_List.select")         \
    KEY(MEM, "Resource_List.mem")               \
    KEY(MEM_EACH, "Resource_List.pmem")         \
    KEY(LIMIT, "Resource_List.walltime")        \
    KEY(CPU_USED, "resources_used.cput")        \
    KEY(MEM_USED, "resources_used.mem")         \
    KEY(RAN, "resources_used.walltime")         \
    KEY(KWH, "resources_used.energy")           \
    KEY(JOULES, "resources_used.energy_used")
#define AS_ENUM(name, text) PBS_##name,
#define AS_TEXT(name, text) text,

enum pbs_key { PBS_KEYS(AS_ENUM) PBS_KEY_COUNT };
static const char *const keys[] = {PBS_KEYS(AS_TEXT)};

struct record {
    char type;
    struct span id, message;
    struct span values[PBS_KEY_COUNT];
    struct span possible_energy; /* the name of a site's own resource that may be energy */
};

/* One --map. */
struct mapped_key {
    const struct input_column *column;
    struct span name;
    struct span value; /* in the current record */
    bool seen;         /* in any record */
};

/* The state of reading one file. */
struct reader {
    struct numbering deleted; /* the ids of the jobs that were */
    ARRAY(struct mapped_key) maps;
};

/* The time at the start of a line is local, and repeats what the message has as epoch seconds. */
static bool split_record(struct span line, struct record *record)
{
    static const char shape[] = "00/00/0000 00:00:00;";
    if (line.length < strlen(shape) + 2 || !span_starts_like(line, shape))
        return false;
    line = span_skip(line, strlen(shape));
    struct span type = span_take(&line, ';');
    record->type = *type.at;
    record->id = span_take(&line, ';');
    record->message = line;
    return type.length == 1 && is_letter(record->type);
}

/* A value is quoted, or runs on over words that have no '='. */
static struct span take_value(struct span *rest)
{
    char quote = (char)(rest->length ? rest->at[0] : 0);
    for (size_t i = 1; (quote == '"' || quote == '\'') && i < rest->length; i++) {
        if (rest->at[i] == quote && (i + 1 == rest->length || rest->at[i + 1] == ' ')) {
            struct span value = {rest->at + 1, i - 1};
            *rest = span_skip(*rest, i + 1);
            return value;
        }
    }
    struct span value = span_take(rest, ' ');
    for (struct span ahead = *rest, word;
         (word = span_take_word(&ahead)).length && !span_find(word, '='); *rest = ahead)
        value = span_between(value.at, span_end(word));
    return value;
}

static void split_message(struct accounting *accounting, struct record *record)
{
    struct reader *reader = accounting->own;
    for (int key = 0; key < PBS_KEY_COUNT; key++)
        record->values[key] = span_of("");
    record->possible_energy = span_of("");
    EACH (map, reader->maps)
        map->value = span_of("");
    for (struct span rest = record->message; rest.length;) {
        struct span name = span_trim(span_take(&rest, '=')), value = take_value(&rest);
        int key = 0;
        while (key < PBS_KEY_COUNT &&
               !(name.length && *name.at == *keys[key] && span_is(name, keys[key])))
            key++;
        bool mapped = false;
        EACH (map, reader->maps) {
            if (span_equals_nocase(map->name, name)) {
                map->value = value;
                map->seen = mapped = true;
            }
        }
        if (key < PBS_KEY_COUNT)
            record->values[key] = value;
        else if (!mapped && span_starts(name, "Resource_List."))
            accounting_unknown_resource(accounting, name, value);
        else if (!mapped && (span_contains(name, "energy") || span_contains(name, "joule")) &&
                 number_in(value) > 0)
            record->possible_energy = name;
    }
}

/* A key's value in seconds, bytes or as it is. Missing if absent; with a fault if unreadable. */
static double value_of(const struct record *record, enum pbs_key key, struct batch *batch)
{
    struct span text = record->values[key];
    struct quantity size;
    double value = MISSING;
    if (!text.length)
        return MISSING;
    if (key == PBS_MEM || key == PBS_MEM_EACH || key == PBS_MEM_USED)
        value = quantity_parse(text, 1024, 1, &size) ? size.value : MISSING;
    else if (key != PBS_LIMIT && key != PBS_CPU_USED && key != PBS_RAN)
        value = number_in(text);
    else if (!duration_parse(text, 1, &value))
        value = MISSING;
    if (!known(value))
        batch_fault(batch, FAULT_VALUE, text, "%s cannot be read", keys[key]);
    return value;
}

static double count_of(const struct record *record, enum pbs_key key, struct batch *batch)
{
    return if_count(if_positive(value_of(record, key, batch)));
}

/* Counts the CPUs or GPUs in n1/0*4+n2/0-2,5+n2/7. With `accounting`, keeps the hosts too. */
static double read_slots(struct accounting *accounting, struct span rest)
{
    double slots = 0;
    while (rest.length) {
        struct span indices = span_take(&rest, '+'), host = span_take(&indices, '/');
        if (accounting)
            accounting_add_host(accounting, host);
        do {
            struct span range = span_take(&indices, ',');
            int64_t low = 0, other;
            span_take_whole(&range, &low);
            if (span_eat(&range, '*') && span_take_whole(&range, &other))
                slots += (double)other;
            else if (span_eat(&range, '-') && span_take_whole(&range, &other) && other >= low)
                slots += (double)(other - low + 1);
            else
                slots++;
        } while (indices.length);
    }
    return if_count(if_positive(slots));
}

/* Sums a property over Torque's 2:ppn=8:gpus=1+n5:ppn=4, or PBS Professional's 2:ncpus=8+ncpus=4 or
 * (n1:ncpus=8)+(n2:ncpus=4). `names` is a comma list; `usual` is for parts that lack the property.
 */
static double sum_nodes(struct span rest, const char *names, double usual)
{
    double sum = 0;
    while (rest.length) {
        struct span part = span_take(&rest, '+'), ahead = part;
        double nodes = or_else(number_in(span_take(&ahead, ':')), 1), each = usual;
        while (part.length) {
            struct span value = span_take(&part, ':');
            if (list_has(names, ',', span_take(&value, '=')) && value.length)
                each = number_in(span_take(&value, span_find(value, '#') ? '#' : ')'));
        }
        sum += nodes * each;
    }
    return if_count(sum);
}

/* The GPUs in such a list. It also notes any other property that may be GPUs. */
static double count_gpus(struct accounting *accounting, struct span list)
{
    for (struct span rest = list; rest.length;) {
        for (struct span part = span_take(&rest, '+'); part.length;) {
            struct span value = span_take(&part, ':'), name = span_take(&value, '=');
            accounting_unknown_resource(accounting, name, span_take(&value, ')'));
        }
    }
    return sum_nodes(list, "gpus,gpu,ngpus", 0);
}

/* Under Cray's ALPS, the hosts and what was used are those of the script on a login node. */
static void read_cray_size(const struct record *record, struct batch *batch)
{
    struct parsed_row *row = &batch->row;
    double width = count_of(record, PBS_CRAY_WIDTH, batch);
    if (!known(width))
        return;
    row_unset(row, HAS(CPUS) | HAS(NODES) | HAS(NODES_REQ) | HAS(NODE_LIST) | HAS(CPU_USED) |
                       HAS(MEM_USED));
    row_set(row, FIELD_CPUS_REQ,
            if_count(width * or_else(count_of(record, PBS_CRAY_DEPTH, batch), 1)));
    row_set(row, FIELD_NODES_REQ, ceil(width / count_of(record, PBS_CRAY_PER_NODE, batch)));
}

/* PBS's walltime can be longer than from start to end: it is scaled by a node's $wallmult, or
 * includes earlier runs. CPU time and the limit are scaled down alike, to keep the efficiencies. */
static void undo_scaling(double counted_s, struct batch *batch)
{
    enum { GREATEST_FACTOR = 50 };
    struct parsed_row *row = &batch->row;
    double passed_s = row_ran_s(row), factor = counted_s / passed_s;
    if (!(counted_s > passed_s + MINUTE_S && factor > 1.02 && factor < GREATEST_FACTOR))
        return;
    row_set(row, FIELD_CPU_USED, round(row_get(row, FIELD_CPU_USED) / factor));
    row_set(row, FIELD_TIMELIMIT, floor(row_get(row, FIELD_TIMELIMIT) / factor));
    batch_fault(batch, FAULT_NOTICE, NO_EXAMPLE,
                "walltime is longer than from start to end, as with $wallmult, so CPU time and the "
                "limit are scaled down alike");
}

static void read_resources(struct accounting *accounting, const struct record *record,
                           struct batch *batch)
{
    struct parsed_row *row = &batch->row;
    const struct span *texts = record->values;
    /* Some sites log the list of nodes in place of their count. */
    bool count_is_list = span_find(texts[PBS_NODE_COUNT], ':');
    struct span nodes =
        texts[count_is_list && !span_find(texts[PBS_NODES], ':') ? PBS_NODE_COUNT : PBS_NODES];
    double cpus =
        greater(greater(count_of(record, PBS_CPUS, batch), count_of(record, PBS_PROCS, batch)),
                if_positive(sum_nodes(nodes, "ppn", 1)));
    cpus = or_else(cpus, if_positive(sum_nodes(texts[PBS_SELECT], "ncpus", 1)));
    double gpus = if_count(
        or_else(value_of(record, PBS_NGPUS, batch),
                or_else(value_of(record, PBS_GPUS, batch), value_of(record, PBS_GPU, batch))));
    static const enum pbs_key lists[] = {PBS_NODES, PBS_NODE_COUNT, PBS_SELECT, PBS_VNODES};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        gpus = greater(gpus, count_gpus(accounting, texts[lists[i]]));
    row_set(row, FIELD_CPUS_REQ, cpus);
    row_set(row, FIELD_CPUS, greater(read_slots(accounting, texts[PBS_HOSTS]), cpus));
    accounting_set_hosts(accounting, batch);
    row_set(row, FIELD_GPUS_REQ, gpus);
    row_set(row, FIELD_GPUS, or_else(read_slots(NULL, texts[PBS_EXEC_GPUS]), gpus));
    row_set(row, FIELD_NODES_REQ,
            count_is_list ? if_positive(sum_nodes(texts[PBS_NODE_COUNT], "", 1))
                          : count_of(record, PBS_NODE_COUNT, batch));
    row_set(row, FIELD_MEM_REQ,
            if_positive(or_else(value_of(record, PBS_MEM, batch),
                                value_of(record, PBS_MEM_EACH, batch) * row_get(row, FIELD_CPUS))));
    row_set(row, FIELD_TIMELIMIT, if_positive(value_of(record, PBS_LIMIT, batch)));
    row_set(row, FIELD_CPU_USED, if_positive(value_of(record, PBS_CPU_USED, batch)));
    row_set(row, FIELD_MEM_USED, if_positive(value_of(record, PBS_MEM_USED, batch)));
    row_set(row, FIELD_ENERGY,
            if_positive(or_else(value_of(record, PBS_KWH, batch) * JOULES_PER_KWH,
                                value_of(record, PBS_JOULES, batch))));
    read_cray_size(record, batch);
}

/* If PBS lost the start time it logs start=0, and the walltime then gives it. */
static void read_running(const struct record *record, struct batch *batch)
{
    struct parsed_row *row = &batch->row;
    double counted_s = if_positive(value_of(record, PBS_RAN, batch));
    double start = row_get(row, FIELD_END) - counted_s;
    if (!row_has(row, FIELD_START) && start >= row_get(row, FIELD_SUBMIT))
        row_set(row, FIELD_START, start);
    undo_scaling(counted_s, batch);
    accounting_set_running(row, counted_s);
}

/* Negative exit codes are the scheduler's. From -10 on, Torque and PBS Professional differ. */
static enum state state_of(const struct record *record, double status, bool deleted,
                           const struct parsed_row *row)
{
    enum { TERMINATED = 256 + 15 };
    static const enum state torque[] = {[3] = STATE_REQUEUED,
                                        [4] = STATE_NODE_FAIL,
                                        [10] = STATE_OUT_OF_MEMORY,
                                        [11] = STATE_TIMEOUT,
                                        [12] = STATE_TIMEOUT};
    static const enum state professional[] = {
        [3] = STATE_REQUEUED,       [4] = STATE_NODE_FAIL,      [11] = STATE_REQUEUED,
        [12] = STATE_REQUEUED,      [14] = STATE_NODE_FAIL,     [20] = STATE_NODE_FAIL,
        [26] = STATE_OUT_OF_MEMORY, [27] = STATE_OUT_OF_MEMORY, [28] = STATE_TIMEOUT,
        [29] = STATE_TIMEOUT};
    size_t code = status < 0 && status > -1e3 ? (size_t)-status : 0;
    bool is_torque = !record->values[PBS_VNODES].length && !record->values[PBS_RUN_COUNT].length;
    enum state coded = is_torque && code < COUNT_OF(torque) ? torque[code]
                       : code < COUNT_OF(professional)      ? professional[code]
                                                            : STATE_UNKNOWN;
    if (record->type == 'R')
        return coded == STATE_NODE_FAIL ? coded : STATE_REQUEUED;
    if (!row_has(row, FIELD_START))
        return status < 0 && !deleted ? STATE_FAILED : STATE_CANCELLED;
    if (coded || status == 0)
        return coded ? coded : STATE_COMPLETED;
    if (status > 128 && row_ran_s(row) >= row_get(row, FIELD_TIMELIMIT))
        return STATE_TIMEOUT;
    if (deleted || status == TERMINATED)
        return STATE_CANCELLED;
    return known(status) ? STATE_FAILED : STATE_UNKNOWN;
}

/* Reads 12.server, 12[3].server and 12-3.server. False for anything else. */
static bool read_id(struct span text, struct attempt_id *id, struct parsed_row *row)
{
    int64_t job, task;
    if (!span_take_whole(&text, &job))
        return false;
    *id = (struct attempt_id){(double)job, MISSING, false};
    if (span_eat(&text, '[') || span_eat(&text, '-')) {
        if (!span_take_whole(&text, &task))
            return false;
        id->task = (double)task;
        span_eat(&text, ']');
    }
    if (span_eat(&text, '.'))
        row_set_text(row, FIELD_CLUSTER, text);
    return true;
}

/* False if the row is rejected. A record without the key keeps what PBS's own keys gave. */
static bool read_mapped_keys(const struct reader *reader, const struct record *record,
                             struct batch *batch)
{
    EACH (map, reader->maps)
        if (map->value.length && !column_read_mapped(batch, map->column, map->value, false))
            return false;
    if (record->possible_energy.length && !row_has(&batch->row, FIELD_ENERGY))
        batch_fault(batch, FAULT_NOTICE, record->possible_energy,
                    "a resource may be energy, and is not read; if it is the job's joules, add "
                    "--map ConsumedEnergyRaw=NAME");
    return true;
}

static void parse_line(struct accounting *accounting, struct span line, struct batch *batch)
{
    struct reader *reader = accounting->own;
    struct numbering *deleted = &reader->deleted;
    struct parsed_row *row = &batch->row;
    struct record record;
    struct attempt_id id;
    const struct span *texts = record.values;
    if (!split_record(line, &record)) {
        batch_fault(batch, FAULT_REJECTED, line, "not a PBS record, time;type;job;message");
        return;
    }
    if (record.type == 'D')
        numbering_add(deleted, span_hash(record.id));
    /* The record of a whole array repeats its tasks. */
    if ((record.type != 'E' && record.type != 'R') || span_contains(record.id, "[]"))
        return;
    split_message(accounting, &record);
    row_set(row, FIELD_SUBMIT, if_positive(value_of(&record, PBS_CREATED, batch)));
    row_set(row, FIELD_ELIGIBLE, if_positive(value_of(&record, PBS_ELIGIBLE, batch)));
    row_set(row, FIELD_START, if_positive(value_of(&record, PBS_START, batch)));
    row_set(row, FIELD_END, if_positive(value_of(&record, PBS_END, batch)));
    if (record.type == 'R' && !(row_has(row, FIELD_START) && row_has(row, FIELD_END))) {
        batch_fault(batch, FAULT_NOTICE, NO_EXAMPLE,
                    "a run that was requeued has no times, and is left out");
        return;
    }
    if (!read_id(record.id, &id, row) || !row_has(row, FIELD_SUBMIT) || !row_has(row, FIELD_END)) {
        batch_fault(batch, FAULT_REJECTED, line, "a PBS job needs an id, a ctime and an end");
        return;
    }
    bool own_project =
        texts[PBS_PROJECT].length && !span_is(texts[PBS_PROJECT], "_pbs_project_default");
    row_set_text(row, FIELD_USER, texts[PBS_USER]);
    row_set_text(row, FIELD_NAME, texts[PBS_NAME]);
    row_set_text(row, FIELD_PARTITION, texts[PBS_QUEUE]);
    row_set_text(row, FIELD_RESERVATION, texts[PBS_RESERVATION]);
    row_set_text(row, FIELD_ACCOUNT,
                 texts[texts[PBS_ACCOUNT].length ? PBS_ACCOUNT
                       : own_project             ? PBS_PROJECT
                                                 : PBS_GROUP]);
    read_resources(accounting, &record, batch);
    read_running(&record, batch);
    double status = value_of(&record, PBS_EXIT, batch);
    enum state state =
        state_of(&record, status, numbering_find(deleted, span_hash(record.id)) != NO_INDEX, row);
    row_set(row, FIELD_STATE, state);
    row_set_exit(row, status > 256 ? 0 : status, status > 256 ? status - 256 : 0);
    id.rerun = record.type == 'R' || state == STATE_REQUEUED;
    if (read_mapped_keys(reader, &record, batch))
        accounting_add_job(accounting, id, batch);
}

static int find_maps(struct reader *reader, const struct input *input, struct error *error)
{
    EACH (map, input->ingest->options->maps) {
        struct mapped_key key = {.seen = false};
        if (column_of_map(*map, &key.column, &key.name, error))
            return -1;
        if (span_starts(column_name(key.column), "JobID"))
            return misuse(error, "%s: --map cannot name the id of a PBS job", input->name);
        PUSH(reader->maps, key);
    }
    return 0;
}

static int read_pbs(struct input *input, struct error *error)
{
    struct reader reader = {.deleted = {0}};
    int status = find_maps(&reader, input, error);
    status = status ? status : accounting_read(input, parse_line, &reader, error);
    for (size_t i = 0; i < reader.maps.count; i++)
        input->ingest->maps_used[i] |= reader.maps.items[i].seen;
    numbering_release(&reader.deleted);
    free(reader.maps.items);
    return status;
}

static bool is_record(struct span line)
{
    struct record record;
    return split_record(line, &record) &&
           (!record.message.length || span_find(record.message, '=') || record.type == 'L' ||
            record.type == 'A');
}

static bool recognise(const struct input *input)
{
    return input_has_record(input, '#', ACCOUNTING_LINES_TRIED, is_record);
}

const struct input_format pbs_format = {"PBS", recognise, read_pbs};
