/* The JOB_FINISH records of LSF's and OpenLava's lsb.acct. */
#include "ingest/schedulers/accounting.h"
#include "ingest/slurm/values.h"

/* Field positions from the start of a record. Two lists of hosts follow, each after its length. */
enum {
    LSF_VERSION = 1,
    LSF_END,
    LSF_JOB,
    LSF_CPUS = 6,
    LSF_SUBMIT,
    LSF_BEGIN,
    LSF_START = 10,
    LSF_USER,
    LSF_QUEUE,
    LSF_REQUEST,
    LSF_ASKED_HOSTS = 22
};

/* Field positions from the end of those lists. Old versions stop before LSF_REASON; so does
 * OpenLava, which also lacks LSF_TIME_EVENT. */
enum {
    LSF_STATUS,
    LSF_NAME = 2,
    LSF_USER_S = 4,
    LSF_SYSTEM_S,
    LSF_PROJECT = 24,
    LSF_EXIT,
    LSF_TIME_EVENT = 28,
    LSF_INDEX,
    LSF_PEAK_KB,
    LSF_RESERVATION = 34,
    LSF_REASON = 38
};

/* Field positions from effectiveResReq. */
enum { LIMIT_BEFORE = 3, RUN_TIME_AFTER = 10, NETWORKS_AFTER = 12 };

/* The strings and numbers from effectiveResReq on, in LSF 9.1 and 10.1. */
#define TAIL_SHAPE "ssnsnnsnnsnsn"

enum { STATUS_DONE = 0x40 };

struct token {
    struct span text; /* inside any quotes, with inner ones still doubled */
    bool quoted;
};

struct record {
    ARRAY(struct token) tokens;
    struct strbuf name;
    bool memory_requests, energy; /* some job had them */
};

/* False if a quote is never closed. */
static bool split_record(struct span rest, struct record *record)
{
    record->tokens.count = 0;
    while ((rest = span_trim(rest)).length) {
        if (!span_eat(&rest, '"')) {
            PUSH(record->tokens, (struct token){span_take_word(&rest), false});
            continue;
        }
        const char *from = rest.at, *quote;
        do {
            quote = span_find(rest, '"');
            if (!quote)
                return false;
            rest = span_between(quote + 1, span_end(rest));
        } while (span_eat(&rest, '"'));
        PUSH(record->tokens, (struct token){span_between(from, quote), true});
    }
    return true;
}

static struct span text_at(const struct record *record, size_t at)
{
    return at < record->tokens.count ? record->tokens.items[at].text : span_of("");
}

static double number_at(const struct record *record, size_t at)
{
    return at < record->tokens.count && !record->tokens.items[at].quoted
               ? number_in(record->tokens.items[at].text)
               : MISSING;
}

/* Whether the tokens from `at` match `shape`, in which s is a string and n a number. */
static bool has_shape(const struct record *record, size_t at, const char *shape)
{
    for (; *shape; shape++, at++)
        if (at >= record->tokens.count ||
            (*shape == 's' ? !record->tokens.items[at].quoted : !known(number_at(record, at))))
            return false;
    return true;
}

/* The place after a list whose length is at `at`; past the end if there is no such list. */
static size_t skip_list(const struct record *record, size_t at, size_t width)
{
    double count = number_at(record, at);
    return count >= 0 && count < (double)record->tokens.count ? at + 1 + width * (size_t)count
                                                              : record->tokens.count;
}

/* In the list whose length is at `list`, a host is named once for each slot, or as 16*host. Returns
 * the slots. */
static double read_hosts(struct accounting *accounting, size_t list, size_t end)
{
    double slots = 0;
    for (size_t at = list + 1; at < end && has_shape(accounting->own, at, "s"); at++) {
        struct span host = text_at(accounting->own, at), rest = host;
        int64_t count;
        bool counted = span_take_whole(&rest, &count) && span_eat(&rest, '*');
        accounting_add_host(accounting, counted ? rest : host);
        slots += counted ? (double)count : 1;
    }
    return if_count(if_positive(slots));
}

/* Reads rusage[mem=4096:ngpus_physical=2/task]. An amount is for each host unless it says. */
static void read_request(struct accounting *accounting, struct span request, struct batch *batch)
{
    struct record *record = accounting->own;
    struct parsed_row *row = &batch->row;
    const char *found = memmem(request.at, request.length, "rusage[", strlen("rusage["));
    struct span rest =
        found ? span_between(found + strlen("rusage["), span_end(request)) : NO_EXAMPLE;
    double gpus = 0;
    for (rest = span_take(&rest, ']'); rest.length && !span_starts(rest, "|");) {
        size_t length = 0;
        while (length < rest.length && !strchr(":,|", rest.at[length]))
            length++;
        struct span per = {rest.at, length}, name = span_trim(span_take(&per, '='));
        struct span value = span_trim(span_take(&per, '/'));
        struct quantity size;
        rest = span_skip(rest, length + (length < rest.length && rest.at[length] != '|'));
        double times = span_starts(per, "task")  ? row_get(row, FIELD_CPUS)
                       : span_starts(per, "job") ? 1
                                                 : row_get(row, FIELD_NODES);
        if (span_is(name, "mem") && quantity_parse(value, 1024, BYTES_PER_MB, &size)) {
            row_set(row, FIELD_MEM_REQ, if_positive(size.value * times));
            record->memory_requests |= !per.length;
        } else if (span_is(name, "mem")) {
            batch_fault(batch, FAULT_VALUE, value, "the request for mem cannot be read");
        } else if (span_starts(name, "ngpus")) {
            gpus = if_count(number_in(value) * times);
        } else {
            accounting_unknown_resource(accounting, name, value);
        }
    }
    row_set(row, FIELD_GPUS, gpus);
}

/* What follows the fixed fields differs between versions, and is placed by effectiveResReq. Returns
 * that field's place; past the end if there is none. If it is empty, as it may be, it is known by
 * the strings and numbers around it. */
static size_t find_effective_request(const struct record *record, size_t at)
{
    for (size_t place = at; place < record->tokens.count; place++)
        if (has_shape(record, place - LIMIT_BEFORE, "nnnssn") &&
            span_contains(text_at(record, place), "select["))
            return place;
    while (at < record->tokens.count && !has_shape(record, at - LIMIT_BEFORE, "nnn" TAIL_SHAPE))
        at++;
    return at;
}

/* Reads the fields around effectiveResReq, which is at `at`. Each group is used only if its strings
 * and numbers come as in LSF 9.1 and 10.1. */
static void read_tail(struct accounting *accounting, size_t at, struct parsed_row *row)
{
    struct record *record = accounting->own;
    row_set(row, FIELD_TIMELIMIT, if_positive(number_at(record, at - LIMIT_BEFORE)));
    if (!has_shape(record, at, TAIL_SHAPE))
        return;
    accounting_set_running(row, number_at(record, at + RUN_TIME_AFTER));
    at = skip_list(record, at + NETWORKS_AFTER, 2);
    if (!has_shape(record, at, "sn"))
        return;
    row_set(row, FIELD_ENERGY, if_positive(number_at(record, at + 1)));
    record->energy |= row_has(row, FIELD_ENERGY);
    if (!has_shape(record, at, "snnnnnn"))
        return;
    /* A task holds several slots under affinity[core(4)], and an exclusive job all its hosts'. */
    size_t slots = at + strlen("snnnnn");
    at = skip_list(record, slots, 1);
    row_set(row, FIELD_CPUS, greater(row_get(row, FIELD_CPUS), read_hosts(accounting, slots, at)));
    double ineligible_s = number_at(record, at);
    double requeued = if_positive(number_at(record, skip_list(record, at + 1, 3)));
    double eligible =
        greater(greater(ineligible_s >= 0 ? row_get(row, FIELD_SUBMIT) + ineligible_s : MISSING,
                        row_get(row, FIELD_ELIGIBLE)),
                requeued <= row_get(row, FIELD_START) ? requeued : MISSING);
    if (!(eligible > row_get(row, FIELD_START)))
        row_set(row, FIELD_ELIGIBLE, eligible);
}

/* By the TERM_ codes of lsbatch.h. */
static enum state state_of(double status, double reason, const struct parsed_row *row)
{
    static const enum state by_reason[] = {
        [1] = STATE_PREEMPTED,      [2] = STATE_PREEMPTED,      [3] = STATE_PREEMPTED,
        [5] = STATE_TIMEOUT,        [6] = STATE_DEADLINE,       [8] = STATE_CANCELLED,
        [9] = STATE_CANCELLED,      [10] = STATE_REQUEUED,      [11] = STATE_REQUEUED,
        [12] = STATE_TIMEOUT,       [13] = STATE_REQUEUED,      [14] = STATE_CANCELLED,
        [15] = STATE_CANCELLED,     [16] = STATE_OUT_OF_MEMORY, [19] = STATE_NODE_FAIL,
        [20] = STATE_OUT_OF_MEMORY, [23] = STATE_CANCELLED,     [31] = STATE_PREEMPTED};
    if (fmod(floor(status / STATUS_DONE), 2) == 1)
        return STATE_COMPLETED;
    size_t code = reason > 0 && reason < 1e3 ? (size_t)reason : 0;
    if (code < COUNT_OF(by_reason) && by_reason[code])
        return by_reason[code];
    return row_has(row, FIELD_START) ? STATE_FAILED : STATE_CANCELLED;
}

/* Undoubles its quotes, and drops an array task's [3]. */
static struct span plain_name(struct record *record, struct span name, bool task)
{
    const char *bracket = task && name.length ? memrchr(name.at, '[', name.length) : NULL;
    name = bracket ? span_between(name.at, bracket) : name;
    strbuf_cut(&record->name, 0);
    for (size_t i = 0; i < name.length; i += 1 + (name.at[i] == '"'))
        strbuf_addc(&record->name, name.at[i]);
    return span_of(strbuf_text(&record->name));
}

/* LSF 7 has been seen to give it in MB and not kB, with nothing to tell which, so there it is
 * missing. */
static double peak_bytes(const struct record *record, size_t at)
{
    return span_starts(text_at(record, LSF_VERSION), "7.")
               ? MISSING
               : if_positive(number_at(record, at) * 1024);
}

static void parse_line(struct accounting *accounting, struct span line, struct batch *batch)
{
    struct record *record = accounting->own;
    struct parsed_row *row = &batch->row;
    bool whole = split_record(line, record);
    if (has_shape(record, 0, "ssn") && !span_is(text_at(record, 0), "JOB_FINISH"))
        return;
    /* Some OpenLavas add a job's post-execution command before the hosts. */
    size_t asked = LSF_ASKED_HOSTS + has_shape(record, LSF_ASKED_HOSTS, "s");
    size_t hosts = skip_list(record, asked, 1), at = skip_list(record, hosts, 1);
    bool openlava = has_shape(record, at + LSF_TIME_EVENT, "n");
    if (!whole || !has_shape(record, 0, "ssnnnnnnnnnsssssssssss") ||
        !has_shape(record, at, "nnssnn") ||
        !has_shape(record, at + LSF_PROJECT, openlava ? "snnsnnn" : "snnssnnn")) {
        batch_fault(batch, FAULT_REJECTED, line, "not a whole JOB_FINISH record of LSF");
        return;
    }
    double task = if_positive(number_at(record, at + LSF_INDEX - openlava));
    /* What OpenLava's forks add after this is their own. */
    if (openlava)
        record->tokens.count = at + LSF_PEAK_KB;
    double submit = if_positive(number_at(record, LSF_SUBMIT)),
           begin = number_at(record, LSF_BEGIN);
    double start = if_positive(number_at(record, LSF_START));
    double user_s = number_at(record, at + LSF_USER_S), status = number_at(record, at + LSF_EXIT);
    row_set_text(row, FIELD_USER, text_at(record, LSF_USER));
    row_set_text(row, FIELD_PARTITION, text_at(record, LSF_QUEUE));
    row_set_text(row, FIELD_ACCOUNT, text_at(record, at + LSF_PROJECT));
    row_set_text(row, FIELD_RESERVATION, text_at(record, at + LSF_RESERVATION));
    row_set_text(row, FIELD_NAME, plain_name(record, text_at(record, at + LSF_NAME), known(task)));
    row_set(row, FIELD_SUBMIT, submit);
    row_set(row, FIELD_ELIGIBLE, begin > submit && !(begin > start) ? begin : MISSING);
    row_set(row, FIELD_START, start);
    row_set(row, FIELD_END, if_positive(number_at(record, LSF_END)));
    row_set(row, FIELD_CPUS_REQ, if_count(if_positive(number_at(record, LSF_CPUS))));
    row_set(row, FIELD_CPUS,
            or_else(read_hosts(accounting, hosts, at), row_get(row, FIELD_CPUS_REQ)));
    accounting_set_hosts(accounting, batch);
    row_set(row, FIELD_CPU_USED,
            user_s >= 0 ? if_positive(user_s + fmax(number_at(record, at + LSF_SYSTEM_S), 0))
                        : MISSING);
    row_set(row, FIELD_MEM_USED, peak_bytes(record, at + LSF_PEAK_KB - openlava));
    size_t effective = find_effective_request(record, at + LSF_REASON);
    read_request(accounting,
                 text_at(record, text_at(record, effective).length ? effective : LSF_REQUEST),
                 batch);
    if (effective < record->tokens.count)
        read_tail(accounting, effective, row);
    enum state state =
        state_of(number_at(record, at + LSF_STATUS), number_at(record, at + LSF_REASON), row);
    row_set(row, FIELD_STATE, state);
    if (status >= 0)
        row_set_exit(row, floor(status / 256), fmod(status, 128));
    accounting_add_job(accounting,
                       (struct attempt_id){number_at(record, LSF_JOB), task,
                                           state == STATE_REQUEUED || state == STATE_PREEMPTED ||
                                               state == STATE_NODE_FAIL},
                       batch);
}

static int read_lsf(struct input *input, struct error *error)
{
    struct record record = {.energy = false};
    int status = accounting_read(input, parse_line, &record, error);
    if (record.memory_requests)
        input_notice(input, "rusage[mem=N] is read as LSF's default, MB for each host");
    if (record.energy)
        input_notice(input, "serial_job_energy is read as joules");
    free(record.tokens.items);
    strbuf_release(&record.name);
    return status;
}

static bool is_record(struct span line)
{
    struct span type = span_take_word(&line);
    return list_has("\"JOB_FINISH\",\"JOB_RESIZE\",\"EVENT_ADRSV_FINISH\"", ',', type) &&
           span_starts(span_trim(line), "\"");
}

static bool recognise(const struct input *input)
{
    return input_has_record(input, '#', ACCOUNTING_LINES_TRIED, is_record);
}

const struct input_format lsf_format = {"LSF", recognise, read_lsf};
