#include "ingest/store/records.h"

#include "ingest/merge/finalize.h"

int64_t record_first_key(double submit)
{
    return (int64_t)(known(submit) ? lesser(greater(floor(submit), 0), LAST_INSTANT)
                                   : 2 * LAST_INSTANT) *
           KEYS_PER_SECOND;
}

/* As JSON, so that SQL can open it: [[id, inexact, value...], ...], without trailing nulls. */
static void pack_steps(struct strbuf *out, const struct job *job)
{
    for (uint32_t i = 0; i < job->step_count; i++) {
        const struct step *step = &job->steps[i];
        int count = STEP_VALUE_COUNT;
        while (count && !known(step->values[count - 1]))
            count--;
        strbuf_adds(out, i ? "],[" : "[[");
        strbuf_add_number(out, step->id, 15);
        strbuf_addc(out, ',');
        strbuf_add_number(out, step->inexact, 15);
        for (int k = 0; k < count; k++) {
            strbuf_addc(out, ',');
            if (known(step->values[k]))
                strbuf_add_number(out, step->values[k], 15);
            else
                strbuf_adds(out, "null");
        }
    }
    if (job->step_count)
        strbuf_adds(out, "]]");
}

static double take_value(struct span *rest)
{
    double value = MISSING;
    if (span_starts(*rest, "null"))
        *rest = span_skip(*rest, strlen("null"));
    else if (!span_take_number(rest, '.', &value))
        value = MISSING;
    span_eat(rest, ',');
    return value;
}

static bool unpack_steps(struct span rest, struct batch *batch)
{
    span_eat(&rest, '[');
    while (span_eat(&rest, '[')) {
        double id = take_value(&rest), inexact = take_value(&rest);
        if (!(fabs(id) <= INT32_MAX && inexact >= 0 && inexact <= UINT32_MAX))
            return false;
        struct step step = {(int32_t)id, (uint32_t)inexact, {0}};
        for (int k = 0; k < STEP_VALUE_COUNT; k++)
            step.values[k] = span_starts(rest, "]") ? MISSING : take_value(&rest);
        batch_add_step(batch, &step);
        span_eat(&rest, ']');
        span_eat(&rest, ',');
    }
    return !rest.length || span_is(rest, "]");
}

void record_prepare(struct sql_value *values, const struct job *job, const struct names *names,
                    struct strbuf *scratch, struct arena *texts)
{
    *values++ = sql_integer(record_first_key(job->submit));
    *values++ = sql_number(job_is_over(job) ? ceil(record_last_time(job)) : MISSING);
    for (int field = 0; field < FIELD_COUNT; field++)
        *values++ = job_fields[field].type <= TYPE_FLOAT ? sql_number(job_number(job, field))
                                                         : sql_text(job_text(job, field, names));
    strbuf_cut(scratch, 0);
    pack_steps(scratch, job);
    *values++ = sql_integer((int64_t)job->inexact);
    *values++ = sql_integer((int64_t)job->inherited[0]);
    *values++ = sql_integer((int64_t)job->inherited[1]);
    *values = sql_text(arena_text(texts, scratch->data, scratch->length));
}

static struct span text_of(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    return text ? (struct span){text, (size_t)sqlite3_value_bytes(value)} : span_of("");
}

void record_read(sqlite3_stmt *statement, uint64_t fields, struct batch *batch)
{
    int column = 0;
    struct job *job = batch_add_blank(batch);
    for (uint64_t left = fields & ~HAS(STEPS); left; left &= left - 1) {
        enum field field = __builtin_ctzll(left);
        sqlite3_value *value = sqlite3_column_value(statement, column++);
        if (sqlite3_value_type(value) == SQLITE_NULL)
            continue;
        if (job_fields[field].type <= TYPE_FLOAT)
            job_set_number(job, field, sqlite3_value_double(value));
        else if (field == FIELD_STATE)
            job->state = state_parse(text_of(value));
        else
            batch_set_text(batch, job, field, text_of(value));
    }
    if (!(fields & HAS(STEPS)))
        return;
    job->inexact = (uint64_t)sqlite3_column_int64(statement, column++);
    job->inherited[0] = (uint64_t)sqlite3_column_int64(statement, column++);
    job->inherited[1] = (uint64_t)sqlite3_column_int64(statement, column++);
    struct span steps = text_of(sqlite3_column_value(statement, column));
    if (!unpack_steps(steps, batch))
        batch_fault(batch, FAULT_VALUE, steps, "a job's steps are unreadable");
}
