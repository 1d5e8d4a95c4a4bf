/* The output of squeue and sprio, which is recognised only to be passed over. It looks like a table
 * of jobs, but its start times are estimates, and its jobs would seem to run for ever. */
#include "ingest/formats.h"

/* Headings, always in capitals, that only those two print. */
#define OWN_TITLES                                                                               \
    "NODELIST(REASON),ST,TIME_LEFT,TRES_PER_NODE,EXEC_HOST,SCHEDNODES,ACCRUE_TIME,PENDING_TIME," \
    "FAIRSHARE,JOBSIZE,MIN_TMP_DISK,OVER_SUBSCRIBE"
/* Those that a log of jobs could have too. */
#define OTHER_TITLES                                                                            \
    "JOBID,ARRAY_JOB_ID,ARRAY_TASK_ID,CLUSTER,PARTITION,NAME,USER,UID,GROUP,ACCOUNT,QOS,STATE," \
    "REASON,PRIORITY,NICE,TIME,TIME_LIMIT,TIME_LIMI,SUBMIT_TIME,ELIGIBLE_TIME,START_TIME,END_"  \
    "TIME,"                                                                                     \
    "CPUS,MIN_CPUS,MIN_MEMORY,NODES,NODELIST,TASKS,TRES,TRES_ALLOC,GRES,FEATURES,DEPENDENCY,"   \
    "RESERVATION,"                                                                              \
    "COMMAND,COMMENT,WORK_DIR,LICENSES,AGE,ASSOC,SITE"

/* Headings and states hold no blank, so any of these divides them. */
static struct span take_word(struct span *rest)
{
    while (rest->length && strchr(" \t|,;\"", *rest->at))
        *rest = span_skip(*rest, 1);
    struct span word = {rest->at, 0};
    while (word.length < rest->length && !strchr(" \t|,;\"", word.at[word.length]))
        word.length++;
    *rest = span_skip(*rest, word.length);
    return word;
}

/* squeue lists a job for only minutes after it has ended, and only if it is asked to. */
static bool is_mostly_unfinished(struct span rows)
{
    size_t unfinished = 0, count = 0;
    while (rows.length) {
        struct span line = span_take_line(&rows);
        count += span_trim(line).length > 0;
        unfinished += span_contains(line, "PENDING") || span_contains(line, "RUNNING") ||
                      span_contains(line, "SUSPENDED") || span_contains(line, "COMPLETING") ||
                      span_contains(line, "CONFIGURING");
    }
    return 2 * unfinished >= count;
}

static bool is_listing(struct span header, struct span rows)
{
    size_t own = 0, other = 0, unknown = 0;
    bool has_id = false, has_state = false, has_end = false;
    for (struct span title; (title = take_word(&header)).length;) {
        own += list_has(OWN_TITLES, ',', title);
        other += list_has(OTHER_TITLES, ',', title);
        unknown += !list_has(OWN_TITLES "," OTHER_TITLES, ',', title);
        has_id |= span_is(title, "JOBID");
        has_state |= span_is(title, "STATE");
        has_end |= span_is(title, "END_TIME");
    }
    if (!has_id || (!own && (unknown || other < 2)))
        return false;
    return own || (has_state ? is_mostly_unfinished(rows) : !has_end);
}

/* The date, or with -M the cluster's name, may come before the header. */
static bool recognise(const struct input *input)
{
    const struct read_options *options = input->ingest->options;
    struct span rest = input->head;
    if (!input->stream->optional && (options->columns || options->maps.count))
        return false;
    for (int tried = 0; tried < 3 && rest.length; tried++) {
        struct span line = span_take_line(&rest);
        if (is_listing(line, rest))
            return true;
    }
    return false;
}

/* A folder may have hundreds of them, whose notices would hide any other. */
static int pass_over(struct input *input, struct error *error)
{
    const struct source *sources = input->ingest->data->provenance.sources.items;
    (void)error;
    for (size_t i = input->source; i--;)
        if (sources[i].format == input_source(input)->format)
            return 0;
    input_notice(input, "passed over, like any other output of squeue or sprio, which shows one "
                        "moment and is no log of jobs");
    return 0;
}

const struct input_format queue_listing_format = {"squeue or sprio", recognise, pass_over};
