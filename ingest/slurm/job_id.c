#include "ingest/slurm/job_id.h"

#include "ingest/slurm/arrays.h"

/* Leaves in `rest` what follows the id. */
static bool take_id(struct span *rest, struct job_id *id)
{
    int64_t whole;
    *id = (struct job_id){MISSING, MISSING};
    if (!span_take_whole(rest, &whole))
        return false;
    id->number = (double)whole;
    struct span after = *rest;
    bool bracket = span_eat(&after, '[');
    if ((bracket || span_eat(&after, '_') || span_eat(&after, '+')) &&
        span_take_whole(&after, &whole) && (!bracket || span_eat(&after, ']'))) {
        id->part = (double)whole;
        *rest = after;
    }
    return true;
}

int job_id_parse(struct job_id *id, const char *text, struct error *error)
{
    struct span rest = span_trim(span_of(text));
    if (take_id(&rest, id) && (!rest.length || span_starts(rest, ".") || span_starts(rest, "_[") ||
                               span_starts(rest, "[]")))
        return 0;
    return misuse(error, "'%.60s' is no job id, such as 1234 or 1234_5", text);
}

bool job_id_names(struct job_id id, const struct job *job)
{
    struct job_id own;
    struct span text = span_of(job->id ? job->id : ""), rest = text;
    take_id(&rest, &own);
    if (!known(id.part))
        return own.number == id.number || job->raw_id == id.number;
    return own.number == id.number && (own.part == id.part || array_tasks_of(text, id.part).has);
}
