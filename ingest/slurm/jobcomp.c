/* The log of Slurm's jobcomp/filetxt plugin: a line of Key=value for each attempt that ended.
 * Nothing is escaped, so a name or a folder can hold blanks, line breaks and text like a key. */
#include "ingest/formats.h"
#include "ingest/io/blocks.h"
#include "ingest/table/columns.h"

enum { MOST_LINES_IN_RECORD = 200 };

/* Each key, and the column of sacct's that reads its value. Tres and Gres are the request. */
static const char *const keys[][2] = {{"JobId", "JobID"},
                                      {"UserId", "User"},
                                      {"Name", "JobName"},
                                      {"JobState", "State"},
                                      {"Partition", "Partition"},
                                      {"TimeLimit", "TimelimitRaw"},
                                      {"StartTime", "Start"},
                                      {"EndTime", "End"},
                                      {"NodeList", "NodeList"},
                                      {"NodeCnt", "NNodes"},
                                      {"ProcCnt", "NCPUS"},
                                      {"ReservationName", "Reservation"},
                                      {"Gres", "ReqGRES"},
                                      {"Tres", "ReqTRES"},
                                      {"Account", "Account"},
                                      {"QOS", "QOS"},
                                      {"Cluster", "Cluster"},
                                      {"SubmitTime", "Submit"},
                                      {"EligibleTime", "Eligible"},
                                      {"ArrayJobId", "ArrayJobID"},
                                      {"ArrayTaskId", "ArrayTaskID"},
                                      {"HetJobId", "HetJobID"},
                                      {"HetJobOffset", "HetJobOffset"},
                                      {"PackJobId", "HetJobID"},
                                      {"PackJobOffset", "HetJobOffset"},
                                      {"ExitCode", "ExitCode"},
                                      {"Procs", "NCPUS"}};

enum { KEY_USER = 1, KEY_NAME, KEY_STATE, KEY_END = 7, KEY_COUNT = COUNT_OF(keys) };

static bool starts_job(const void *context, struct span line)
{
    int64_t id;
    (void)context;
    if (!span_starts(line, "JobId="))
        return false;
    line = span_skip(line, strlen("JobId="));
    return span_take_whole(&line, &id) && span_starts(line, " UserId=");
}

static const char *find_first(struct span text, const char *key)
{
    return memmem(text.at, text.length, key, strlen(key));
}

static const char *find_last(struct span text, const char *key)
{
    const char *last = NULL;
    for (const char *at; (at = find_first(text, key)); last = at)
        text = span_between(at + 1, span_end(text));
    return last;
}

static void take_values(struct span rest, struct span *values)
{
    size_t next = 0;
    for (struct span word; (word = span_take_word(&rest)).length;) {
        struct span key = span_take(&word, '=');
        for (size_t tried = 0; tried < KEY_COUNT; tried++, next = (next + 1) % KEY_COUNT) {
            if (span_is(key, keys[next][0])) {
                values[next] = word;
                break;
            }
        }
    }
}

/* Finds each key's value. Name and WorkDir are free text, so the keys are sought around them. False
 * if the record is not whole. */
static bool split_record(struct span record, struct span *values)
{
    const char *name = find_first(record, " Name="), *end = span_end(record);
    const char *folder = name ? find_last(span_between(name, end), " WorkDir=") : NULL;
    const char *state =
        name ? find_last(span_between(name, folder ? folder : end), " JobState=") : NULL;
    if (!state)
        return false;
    take_values(span_between(record.at, name), values);
    take_values(span_between(state, folder ? folder : end), values);
    const char *tail = folder ? find_last(span_between(folder, end), " ReservationName=") : NULL;
    if (tail)
        take_values(span_between(tail, end), values);
    values[KEY_NAME] = span_trim(span_between(name + strlen(" Name="), state));
    if (values[KEY_USER].length)
        values[KEY_USER] = span_take(&values[KEY_USER], '(');
    /* A requeued attempt is logged in the state that it went back to. */
    if (span_is(values[KEY_STATE], "PENDING"))
        values[KEY_STATE] = span_of("REQUEUED");
    return values[KEY_END].length >= strlen("1700000000") && span_end(values[KEY_END]) < end;
}

static void read_record(const struct input_column *const *columns, struct span record,
                        struct batch *batch)
{
    struct span values[KEY_COUNT] = {0};
    struct parsed_row *row = &batch->row;
    if (!starts_job(NULL, record) || !split_record(record, values)) {
        batch_fault(batch, FAULT_REJECTED, record, "not a whole jobcomp record");
        return;
    }
    row_clear(row);
    for (size_t i = 0; i < KEY_COUNT; i++)
        if (values[i].at && !column_read(batch, columns[i], values[i], false))
            return;
    if (!row_has(row, FIELD_SUBMIT))
        batch_fault(batch, FAULT_VALUE, NO_EXAMPLE,
                    "SubmitTime is absent: old versions leave it out, or cut long lines");
    /* End - Start includes any suspension, so it is inexact, and sacct's Elapsed wins a merge. */
    if (!row->repeated_hour)
        row_set_inexact(row, FIELD_ELAPSED, row_get(row, FIELD_END) - row_get(row, FIELD_START),
                        true);
    batch_add_job(batch);
}

/* Whether the next line is more of this record, after a line break in its name or folder.
 * SubmitTime comes after both. */
static bool continues(struct span record, struct span rest)
{
    struct span next = span_take_line(&rest);
    return !starts_job(NULL, next) && starts_job(NULL, record) &&
           !span_contains(record, " SubmitTime=");
}

static void parse_block(const void *context, struct span block, struct batch *batch)
{
    while (block.length && !batch->failed) {
        struct span record = span_take_line(&block);
        size_t more = 0;
        for (; block.length && more < MOST_LINES_IN_RECORD && continues(record, block); more++)
            record = span_between(record.at, span_end(span_take_line(&block)));
        batch->line++;
        if (span_trim(record).length && record.at[0] != '#')
            read_record(context, record, batch);
        batch->line += more;
    }
}

static int read_jobcomp(struct input *input, struct error *error)
{
    const struct input_column *columns[KEY_COUNT];
    for (size_t i = 0; i < KEY_COUNT; i++)
        columns[i] = column_find(span_of(keys[i][1]), NULL);
    return blocks_read(input, &(struct block_parser){starts_job, parse_block, columns, false},
                       error);
}

/* A rotated log may start in the middle of a record. */
static bool recognise(const struct input *input)
{
    struct span rest = input->head;
    for (int tried = 0; tried < 10; tried++)
        if (starts_job(NULL, span_take_line(&rest)))
            return true;
    return false;
}

const struct input_format jobcomp_format = {"jobcomp/filetxt", recognise, read_jobcomp};
